"""irrCAC's coefficients, from raw ratings, from distributions and from cross-tables."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.rating_data import (
    DEGENERATE,
    NA,
    SMALL,
    SMALL_INCOMPLETE,
    counts_of,
    grid,
    label_variants,
    relabelled,
    table_of,
)
from parity._rsession.expressions import Call, labelled_matrix, r_function
from parity.validation._internal import CLOSED_FORM, Case, Contract
from parity.validation.papers.inputs import GOAT_SETS, goats, sun_appendix

Maker = Callable[..., Call]

FAMILIES = ("linear", "quadratic", "ordinal", "radical", "ratio", "circular", "bipolar")
CUSTOM = [[1, 0.75, 0.125], [0.75, 1, 0.5], [0.125, 0.5, 1]]
ASYMMETRIC = [[1, 0.75, 0], [0.25, 1, 0.5], [0.125, 0, 1]]
TABLE = [[15, 4, 3], [5, 21, 4], [0, 1, 25]]

_label_variants = cache(lambda: label_variants(grid()["8x3-q3"]))


def _goat_sets() -> Iterator[tuple[str, Any]]:
    for indicator, pasture in GOAT_SETS:
        yield f"goats-{indicator}-{pasture}", goats(indicator, pasture)


def _option_cases(call: Maker, data: Any) -> Iterator[Case]:
    """The options that all three forms share, on three categories."""
    yield Case("custom-weights", call(data, CUSTOM))
    yield Case("asymmetric-weights", call(data, ASYMMETRIC))
    yield Case("diagonal-below-one", call(data, (np.array(CUSTOM) - np.diag([0, 0.25, 0])).tolist()))
    yield Case("identity-matrix", call(data, np.eye(3)))
    yield Case("weights-too-small", call(data, np.eye(2)))
    yield Case("level-and-population", call(data, conflev=0.8, N=200))
    yield Case("level-in-percent", call(data, conflev=95))
    yield Case("population-too-small", call(data, N=3))


def _subject_cases(call: Maker, shape: Callable[[Any], Any]) -> Iterator[Case]:
    """What the raw and the distribution forms share. `shape` turns raw ratings into their input."""
    yield Case("small", call(shape(SMALL)))
    yield Case("small-incomplete", call(shape(SMALL_INCOMPLETE)))
    for (name, ratings), family in zip(grid().items(), cycle(FAMILIES)):
        yield Case(name, call(shape(ratings)))
        yield Case(f"{name}-{family}", call(shape(ratings), family, conflev=0.9, N=500))
    for name, ratings in DEGENERATE.items():
        yield Case(name, call(shape(ratings)))
    yield from _option_cases(call, shape(grid()["8x3-q3"]))
    yield Case("census", call(shape(SMALL), N=4))
    yield Case("unrated-subjects-and-population", call(shape(np.vstack([SMALL, SMALL * NA])), N=8))
    yield Case("one-category-linear", call(shape(DEGENERATE["one-category"]), "linear"))
    yield Case("misspelt-weights", call(shape(SMALL), "Quadratic"))


def raw_cases(call: Maker) -> Iterator[Case]:
    for name, ratings in _goat_sets():
        yield Case(name, call(ratings), paper="torsiello2026")
        if "BCS" in name:
            yield Case(f"{name}-linear", call(ratings, weights="linear"), paper="torsiello2026")
    yield from _subject_cases(call, lambda ratings: ratings)
    for name, ratings in _label_variants().items():
        yield Case(name, call(ratings, "linear"))
    yield Case("case-and-padding", call([["a", "A"], ["b", "b "], ["a", " b"], ["b", ""], ["B", "b"]]))
    yield Case("one-category-in-three-spellings", call([["B", "b"], ["b ", "b"], ["B", "B"]]))
    yield Case("text-beside-decimals", call(pd.DataFrame({"a": [1, 1.5, 2, 1], "b": ["1", "1.5", "2", "1"]})))
    yield Case("ratio-with-zero", call([[0, 1], [1, 1], [8, 9], [9, 9], [0, 0]], "ratio"))
    yield Case("ratio-with-both-signs", call(SMALL - 2, "ratio"))
    yield Case("nothing-rated", call(SMALL * NA))
    words = relabelled(SMALL, ["low", "mid", "high"])
    for name, ratings, weights, labels in [
        ("unused", SMALL, "unweighted", [1, 2, 3, 4, 5]),
        ("unused-quadratic", SMALL_INCOMPLETE + 1, "quadratic", [1, 2, 3, 4, 5]),
        ("descending", SMALL, "linear", [4, 3, 2, 1]),
        ("own-order", SMALL, "linear", [2, 1, 3]),
        ("uneven", relabelled(SMALL, [1, 2, 5]), "linear", [1, 2, 5]),
        ("uneven-ordinal", relabelled(SMALL, [1, 2, 5]), "ordinal", [1, 2, 5]),
        ("text", words, "linear", ["none", "Low", "mid", "high"]),
        ("text-matrix", words, CUSTOM, ["low", "mid", "high"]),
        ("as-text", SMALL, "linear", ["1", "2", "3", "7"]),
        ("one-used", DEGENERATE["one-category"], "unweighted", [1, 2, 3]),
        (
            "one-used-with-gaps",
            [[NA, 1, 1, NA, 1], [1, NA, 1, 1, 1], [NA, 1, 1, NA, 1]],
            "unweighted",
            [1, 2],
        ),
        ("incomplete", SMALL, "unweighted", [1, 2]),
        ("repeated", SMALL, "unweighted", [1, 2, 2, 3]),
    ]:
        yield Case(f"labels-{name}", call(ratings, weights, **{"categ.labels": labels}))


def dist_cases(call: Maker) -> Iterator[Case]:
    for name, ratings in _goat_sets():
        yield Case(name, call(counts_of(ratings)), paper="torsiello2026")
    yield from _subject_cases(call, counts_of)
    counts = counts_of(SMALL)
    numbered, worded = (
        pd.DataFrame(counts, columns=names) for names in (["1", "2", "4"], ["lo", "mid", "hi"])
    )
    yield Case("data-frame", call(worded, "quadratic"))
    yield Case("empty-column", call(np.column_stack([counts, np.zeros(4)]), "linear"))
    yield Case("ratio-with-zero", call(counts, "ratio", [0, 1, 2]))
    yield Case("negative-count", call(counts - np.eye(4, 3, 1)))
    yield Case("fractional-count", call(counts + 0.5))
    yield Case("missing-count", call(np.vstack([counts, [1, NA, 2]])))
    for name, table, categ in [
        ("uneven", counts, [1, 2, 5]),
        ("descending", counts, [5, 2, 1]),
        ("text", counts, ["lo", "mid", "hi"]),
        ("unused-last", worded, ["lo", "mid", "hi", "top"]),
        ("unused-inside", numbered, [1, 2, 3, 4]),
        ("named-in-another-order", numbered, [4, 1, 2]),
        ("other-order", worded, ["mid", "lo", "hi"]),
        ("other-names", worded, [1, 2, 3, 4]),
        ("unused-unnamed", counts, [1, 2, 3, 4]),
        ("too-few", counts, [1, 2]),
    ]:
        yield Case(f"categ-{name}", call(table, "linear", categ))


def table_cases(call: Maker) -> Iterator[Case]:
    yield Case("sun-appendix", call(sun_appendix()), paper="sun2011")
    for (name, ratings), family in zip(grid().items(), cycle(FAMILIES)):
        table = table_of(ratings)
        weights = r_function(f"irrCAC::{family}.weights")(range(1, len(table) + 1))
        yield Case(name, call(table))
        yield Case(f"{name}-{family}", call(table, weights, conflev=0.9, N=500))
    for name in (
        "opposed",
        "one-category",
        "constant-rater",
        "disjoint-raters",
        "one-subject",
        "two-subjects",
    ):
        yield Case(name, call(table_of(DEGENERATE[name])))
    yield from _option_cases(call, TABLE)
    yield Case("below-chance", call([[1, 4], [4, 1]]))
    yield Case("perfect", call(np.diag([18, 19, 1])))
    yield Case("lopsided", call([[45, 0], [1, 0]]))
    yield Case("fractional", call(np.array(TABLE) + 0.25))
    yield Case("proportions", call([[0.5, 0.125], [0.125, 0.25]]))
    yield Case("large", call(np.array(TABLE) * 1e6))
    yield Case("empty", call(np.zeros((2, 2))))
    yield Case("negative-count", call([[5, -1], [2, 7]]))
    yield Case("missing-count", call([[5, NA], [2, 7]]))
    yield Case("not-square", call(TABLE[:2]))
    yield Case("weights-by-name", call(TABLE, "linear"))
    for name, rows, columns in [
        ("same", "abc", "abc"),
        ("unrelated", "abc", "xyz"),
        ("as-data-frames-spell-them", ["1", "b c", "d"], ["X1", "b.c", "d"]),
        ("other-order", "abc", "cab"),
    ]:
        yield Case(f"names-{name}", call(labelled_matrix(pd.DataFrame(TABLE, list(rows), list(columns)))))
    yield Case("names-shifted", call(pd.DataFrame([[3, 0], [0, 3]], ["1", "2"], ["2", "3"])))


_P_VALUE = CLOSED_FORM.one_minus_cdf()
_INTERVAL = CLOSED_FORM.rounded(3)


def _raw_contract(name: str) -> Contract:
    rounded = ["coeff.se"] if name == "pa.coeff.raw" else ["coeff.val", "coeff.se"]
    tolerances = {f"est[1,{column}]": CLOSED_FORM.rounded(5) for column in rounded}
    return Contract(
        f"irrCAC::{name}",
        partial(raw_cases, r_function(f"irrCAC::{name}")),
        tolerances=tolerances | {"est[1,conf.int]": _INTERVAL, "est[1,p.value]": _P_VALUE},
        text_numbers=("est[1,conf.int]",),
    )


def _dist_contract(name: str) -> Contract:
    return Contract(
        f"irrCAC::{name}",
        partial(dist_cases, r_function(f"irrCAC::{name}")),
        tolerances={"[1,conf.int]": _INTERVAL, "[1,p.value]": _P_VALUE},
        text_numbers=("[1,conf.int]",),
    )


def _table_contract(name: str) -> Contract:
    return Contract(
        f"irrCAC::{name}",
        partial(table_cases, r_function(f"irrCAC::{name}")),
        tolerances={"[1,coeff.ci]": _INTERVAL, "[1,coeff.pval]": _P_VALUE.significant(4)},
        text_numbers=("[1,coeff.ci]", "[1,coeff.pval]"),
    )


_POOLED = ("pa.coeff", "bp.coeff", "gwet.ac1", "fleiss.kappa", "krippen.alpha")

CONTRACTS = [
    *(_raw_contract(f"{name}.raw") for name in (*_POOLED, "conger.kappa")),
    *(_dist_contract(f"{name}.dist") for name in _POOLED),
    *(
        _table_contract(f"{name}.table")
        for name in ("pa2", "bp2", "gwet.ac1", "scott2", "kappa2", "krippen2")
    ),
]
