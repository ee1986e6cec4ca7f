"""`delta`, `Delta`, `multiDelta` and `Kappa`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.rating_data import PAST_NINE, draw, grid, table_of
from parity._rsession.expressions import Code, labelled_matrix, r_function
from parity.validation._internal import CLOSED_FORM, LOOSE_SOLVER, LOOSE_SOLVER_SE, Case, Contract
from parity.validation.papers.inputs import GOAT_SETS, goats

delta = r_function("DeltaMAN::delta")
Delta = r_function("DeltaMAN::Delta")
multiDelta = r_function("DeltaMAN::multiDelta")
Kappa = r_function("DeltaMAN::Kappa")

THREE = np.array([[18, 3, 4], [6, 20, 2], [1, 5, 23]])
TWO = np.array([[15, 3], [7, 21]])
NOT_CONVERGED = [[3, 0, 0], [0, 4, 0], [1, 2, 2]]
ON_BOUND = np.array([[13, 0, 1], [1, 18, 1], [0, 0, 12]])
CLEAN_ROW = [[20, 1, 1], [0, 17, 0], [1, 1, 21]]


def labelled(table: Any, rows: list[Any] | None, columns: list[Any]) -> Code:
    frame = pd.DataFrame(table, index=rows, columns=columns)
    if rows is None or isinstance(rows[0], str):
        return labelled_matrix(frame)
    return Code("`rownames<-`(as.matrix($1), $2)", (frame, rows), python=lambda same, _: same)


def pairs(first: Any, second: Any) -> pd.DataFrame:
    return pd.DataFrame({"a": first, "b": second})


def raw(table: Any) -> pd.DataFrame:
    return pairs(*np.indices(np.shape(table)).reshape(2, -1).repeat(np.ravel(table), axis=1))


def delta_tables() -> Iterator[Case]:
    for (name, table), standard, fixed in product({"3x3": THREE, "2x2": TWO}.items(), *[(False, True)] * 2):
        yield Case(name + "-standard" * standard + "-fixed" * fixed, delta(table, standard, fixed))
    tables = {
        "upper-root": [[25, 9, 8], [7, 30, 1], [9, 2, 20]],
        "fit-test": [[40, 12, 9, 7], [6, 35, 14, 8], [11, 7, 30, 9], [8, 13, 6, 45]],
        "small-expected-counts": [[100, 2, 3], [3, 100, 2], [2, 3, 100]],
        "empty-class": [[5, 0, 1, 2], [0, 0, 0, 0], [2, 0, 6, 1], [1, 0, 3, 7]],
        "skipped-class": [[5, 1, 1], [0, 0, 0], [2, 1, 6]],
        "one-class-in-all-disagreements": [[9, 2, 1], [3, 8, 0], [2, 0, 7]],
        "perfect": np.diag([10, 10, 10]),
        "perfect-2x2": [[5, 0], [0, 7]],
        "one-way-2x2": [[5, 2], [0, 4]],
        "one-pair": [[0, 1], [0, 0]],
        "halves": THREE + 0.5,
        "tenths": THREE + 0.1,
        "not-converged": NOT_CONVERGED,
        "root-on-bound": ON_BOUND,
        "correction-skipped": [[13, 0, 0], [0, 15, 0], [4, 3, 4]],
        "never-agreed-2x2": [[68, 1], [1, 0]],
        "cyclic": [[0, 0, 1], [1, 0, 0], [0, 1, 0]],
        "large": THREE * 1000,
        "clean-row": CLEAN_ROW,
        "certain-kappa": np.diag([1, 6, 15]),
        "one-class": [[5, 0], [0, 0]],
        "negative": THREE - 2,
        "missing-count": [[5, np.nan], [1, 4]],
        "proportions": (THREE / THREE.sum()).round(4),
    }
    yield from (Case(name, delta(table)) for name, table in tables.items())
    yield Case("solver-options", delta(THREE, rawdata=False, tol=1e-10, mxits=500))
    yield Case("not-square", delta(THREE[:, :2], rawdata=False))
    yield Case("labelled", delta(labelled(THREE, ["a", "b", "c"], ["a", "b", "c"])))
    yield Case("shifted-labels", delta(labelled(TWO, ["a", "b"], ["b", "c"])))
    yield Case("yes-no", delta(labelled(TWO, ["yes", "no"], ["yes", "no"])))
    yield Case("column-missing", delta(labelled(THREE[:, :2], ["a", "b", "c"], ["a", "b"]), rawdata=False))
    yield Case("columns-alone-labelled", delta(labelled(TWO, None, ["no", "yes"])))


def delta_cases() -> Iterator[Case]:
    yield from delta_tables()
    for indicator, pasture in GOAT_SETS:
        yield Case(
            f"goats-{indicator}-{pasture}", delta(goats(indicator, pasture)[:, :2]), paper="torsiello2026"
        )
    yield Case("raw-5-classes", delta(draw(1, 80, 2, 5, 0.1)))
    yield Case("raw-past-nine", delta(pairs(*PAST_NINE.T)))
    yield Case("raw-square", delta([[1, 1, 2], [2, 1, 2], [3, 2, 1]], rawdata=True))
    yield Case(
        "raw-identifier", delta(raw(THREE // 2).assign(id=lambda frame: frame.index)[["a", "id", "b"]])
    )
    yield Case("raw-text", delta(raw(THREE // 2).map(["b", "C", "a"].__getitem__)))
    yield Case("raw-logical", delta(raw(TWO // 3).astype(bool)))
    scale = pd.CategoricalDtype(["low", "mid", "high"])
    yield Case("raw-factors", delta(raw(THREE // 2).map(scale.categories.__getitem__).astype(scale)))
    skipping = pairs(["low", "high", "mid", "low"], ["low", "high", "low", "high"])
    yield Case("raw-factors-skipping", delta(skipping.astype(scale)))
    yield Case("raw-factors-one-level-each", delta(pairs(["low"] * 3, ["high"] * 3).astype(scale)))
    with_a_gap = pairs(["low", "high", "mid", "low"], ["low", "high", None, "high"])
    yield Case("raw-factors-with-a-gap", delta(with_a_gap.astype(scale)))
    two_each = pairs(["low", "high", "high", "low"], ["low", "high"] * 2)
    yield Case("raw-factors-two-levels-each", delta(two_each.astype(scale)))
    yield Case("factor-and-text", delta(pairs(pd.Categorical(list("aabb")), list("abbb"))))
    yield Case("class-of-incomplete-pair", delta(pairs([1, 1, 2, 2, 3], [1, 2, 2, 2, np.nan])))
    yield Case("matrix-with-gaps", delta([[1, 1], [1, 3], [3, 1], [4, 1], [np.nan, 2]]))
    yield Case("one-class-in-complete-pairs", delta([[np.nan, 3], [4, 4], [np.nan, 4]]))
    yield Case("three-raters", delta(draw(2, 12, 3, 3)))
    yield Case("four-columns", delta(draw(2, 12, 4, 3)))
    yield Case("one-column", delta(draw(2, 12, 1, 3)))


def alias_cases() -> Iterator[Case]:
    yield Case(
        "every-argument", Delta(THREE, standard=True, fixedRows=True, rawdata=False, tol=1e-9, mxits=200)
    )
    yield Case("raw", Delta(raw(THREE // 2)))
    yield Case("one-class", Delta([[5, 0], [0, 0]]))


def multi_cases() -> Iterator[Case]:
    for indicator, pasture in GOAT_SETS:
        frame = pd.DataFrame(goats(indicator, pasture), columns=["r1", "r2", "r3"])
        yield Case(f"goats-{indicator}-{pasture}", multiDelta(frame, "Delta"), paper="torsiello2026")
    frame = pd.DataFrame(draw(3, 90, 4, 3, 0.05), columns=["gold", "a", "b", "c"])
    yield Case("all-measures", multiDelta(frame))
    yield Case("two-measures", multiDelta(frame, **{"which.measure": ["Consistency", "Agreement"]}))
    yield Case("solver-options", multiDelta(frame, "Predictivity", tol=1e-10, mxits=300))
    yield Case("matrix", multiDelta(draw(4, 40, 3, 4), "Delta"))
    yield Case("text", multiDelta(raw(TWO).map(["no", "yes"].__getitem__)))
    yield Case("not-converged", multiDelta(raw(NOT_CONVERGED)))
    yield Case("root-on-bound", multiDelta(raw(ON_BOUND)))
    yield Case("clean-row", multiDelta(raw(CLEAN_ROW)))
    yield Case("factor-and-text", multiDelta(pairs(pd.Categorical(list("aabb")), list("abbb"))))
    yield Case("class-of-incomplete-pair", multiDelta(pairs([2, 3, 1], [2, np.nan, 1])))
    yield Case("matrix-not-converged", multiDelta(raw(NOT_CONVERGED).to_numpy(), "Delta"))
    yield Case("unknown-measure", multiDelta(frame, "Agr"))
    yield Case("one-column", multiDelta(frame[["gold"]]))
    yield Case("one-class", multiDelta(pairs([1, 1, 1], [1, 1, 1])))


def kappa_cases() -> Iterator[Case]:
    for (name, ratings), power in zip(grid(raters=2).items(), [0, 1, 2, 0.5] * 3, strict=True):
        yield Case(f"{name}-r{power}", Kappa(table_of(ratings), r=power))
    for side, level in (("two.sided", 0.9), ("less", 0.95), ("greater", 0.99)):
        yield Case(side, Kappa(THREE, 1, side, level, True))
    yield Case(
        "labelled", Kappa(labelled(THREE, ["lo", "mid", "hi"], ["lo", "mid", "hi"]), r=2, partial=True)
    )
    yield Case("other-labels", Kappa(labelled(TWO, ["A+", "A-"], ["B+", "B-"])))
    yield Case("shifted-labels", Kappa(labelled([[3, 0], [0, 3]], [1, 2], [2, 3])))
    yield Case(
        "reversed-columns", Kappa(labelled(THREE, ["a", "b", "c"], ["c", "b", "a"]), r=1, partial=True)
    )
    yield Case("column-missing", Kappa(labelled(THREE[:, :2], ["a", "b", "c"], ["a", "c"]), r=1))
    yield Case("shifted-labels-partial", Kappa(labelled([[24, 17], [11, 25]], [1, 2], [2, 3]), partial=True))
    yield Case("unclipped", Kappa([[9, 1], [0, 10]]))
    yield Case("fractions", Kappa(THREE / 8))
    yield Case("empty-class", Kappa([[5, 0, 1], [0, 0, 0], [2, 0, 6]], r=1, partial=True))
    yield Case("perfect", Kappa(np.diag([1, 6, 15])))
    yield Case("perfect-partial", Kappa(np.diag([18, 19, 1]), partial=True))
    yield Case("one-class", Kappa([[5, 0], [0, 0]]))
    yield Case("one-cell", Kappa([[5]]))
    yield Case("abbreviated-alternative", Kappa(TWO, alternative="l"))
    yield Case("abbreviated-and-reversed", Kappa(labelled(TWO, ["a", "b"], ["b", "a"]), alternative="l"))
    yield Case("unknown-alternative", Kappa(TWO, alternative="lower"))
    yield Case("not-square", Kappa(THREE[:, :2]))
    yield Case("power-too-high", Kappa(THREE, r=3))


_SOLVED = {
    "Kappa": CLOSED_FORM,
    "Data": CLOSED_FORM,
    "asymptoticDelta": CLOSED_FORM,
    "GOF$Observed": CLOSED_FORM,
    "*$SE*": LOOSE_SOLVER_SE,
    "cov": LOOSE_SOLVER_SE,
    "*": LOOSE_SOLVER,
}
_DIAGNOSTICS = {
    "problem.parameters$B$iterations": "an iteration count",
    "problem.parameters$B$tol": "the last step of R's solver",
    "problem.parameters$info": "the working values of R's solver",
    "problem.parameters$analyzedData": "a copy of Data$Analyzed",
}

CONTRACTS = [
    Contract("DeltaMAN::delta", delta_cases, excluded=_DIAGNOSTICS, tolerances=_SOLVED),
    Contract("DeltaMAN::Delta", alias_cases, excluded=_DIAGNOSTICS, tolerances=_SOLVED),
    Contract("DeltaMAN::multiDelta", multi_cases, tolerances=_SOLVED),
    Contract("DeltaMAN::Kappa", kappa_cases),
]
