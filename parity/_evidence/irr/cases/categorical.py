"""irr's coefficients for categorical ratings."""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.rating_data import (
    DEGENERATE,
    NA,
    PAST_NINE,
    SMALL,
    SMALL_INCOMPLETE,
    as_factors,
    draw,
    grid,
    label_variants,
    relabelled,
)
from parity._rsession.expressions import Call, Code, labelled_matrix, r_function
from parity.validation._internal import CLOSED_FORM, Case, Contract
from parity.validation.papers.inputs import GOAT_SETS, goats, sun_appendix

agree = r_function("irr::agree")
kappa2 = r_function("irr::kappa2")
kappam_fleiss = r_function("irr::kappam.fleiss")
kappam_light = r_function("irr::kappam.light")
kripp_alpha = r_function("irr::kripp.alpha")

_SPELLINGS = [["a", "A"], ["b", "b "], ["a", "a"], ["b", "b"], ["", ""], ["a", ""]]


def _goat_cases(call: Callable[[Any], Call]) -> Iterator[Case]:
    for indicator, pasture in GOAT_SETS:
        yield Case(f"goats-{indicator}-{pasture}", call(goats(indicator, pasture)), paper="torsiello2026")


def _usual_cases(call: Callable[[Any], Call], raters: int | None = None) -> Iterator[Case]:
    yield Case("small", call(SMALL[:, :raters]))
    yield Case("small-incomplete", call(SMALL_INCOMPLETE[:, :raters]))
    for name, ratings in grid(raters=raters).items():
        yield Case(name, call(ratings))
    for name, ratings in DEGENERATE.items():
        yield Case(name, call(ratings[:, :raters]))
    yield Case("equal-to-15-digits", call(np.array([[0.1 + 0.2, 0.3], [1, 1], [1, 0.3], [2, 2]])))
    yield Case("negative-and-equal-to-15-digits", call(-np.array([[0.1 + 0.2, 0.3], [1, 1], [1, 0.3]])))
    yield Case("case-padding-and-empty-text", call(np.array(_SPELLINGS)))


def _label_cases(call: Callable[[Any], Call], raters: int = 3) -> Iterator[Case]:
    for name, ratings in label_variants(draw(20, 14, raters, 3, 0.05)).items():
        yield Case(name, call(ratings))


def agree_cases() -> Iterator[Case]:
    yield from _goat_cases(agree)
    yield from _usual_cases(agree)
    yield from _label_cases(lambda ratings: agree(ratings, 1))
    for (name, ratings), tolerance in zip(grid(complete=True).items(), cycle([1, 2, 0.5])):
        yield Case(f"{name}-within-{tolerance}", agree(ratings, tolerance=tolerance))
    yield Case("text-never-agreeing", agree([["a", "b"], ["b", "a"], ["a", "b"]]))
    yield Case("text-always-agreeing", agree([["a", "a"], ["b", "b"]]))
    yield Case("text-returning-to-a-label", agree([["a", "b", "a"], ["b", "a", "b"]]))
    yield Case("decimal-tolerance", agree([[0.1, 0.2], [0.7, 0.8], [1, 1.1]], 0.1))
    yield Case("no-complete-labels", agree([["a", None], [None, "b"]]))
    yield Case("negative-tolerance", agree(SMALL, -1))


def kappa2_cases() -> Iterator[Case]:
    cells = Code(
        "cbind(rep(c(1, 1, 2, 2), t($1)), rep(c(1, 2, 1, 2), t($1)))",
        (np.array(sun_appendix()),),
        python=lambda table: np.repeat([[1, 1], [1, 2], [2, 1], [2, 2]], table.ravel(), axis=0),
    )
    yield Case("sun-appendix", kappa2(cells), paper="sun2011")
    yield from _goat_cases(lambda ratings: kappa2(ratings[:, :2]))
    yield from _usual_cases(kappa2, raters=2)
    yield from _label_cases(lambda ratings: kappa2(ratings, "equal"), raters=2)
    for (name, ratings), weight in zip(grid(raters=2).items(), cycle(["equal", "squared"])):
        yield Case(f"{name}-{weight}", kappa2(ratings, weight=weight))
    four = [[1, 4], [2, 2], [3, 3], [4, 1], [1, 1], [2, 3]]
    skipped = [["a", "a"], ["c", "b"], ["d", "d"], ["a", "b"], ["c", "d"], ["d", "d"]]
    factors = as_factors(PAST_NINE, ["low", "mid", "high"], ordered=True)
    yield Case("eight-to-ten", kappa2(PAST_NINE, "equal"))
    yield Case("eight-to-ten-unweighted", kappa2(PAST_NINE))
    yield Case("low-mid-high", kappa2(factors, "equal"))
    yield Case("low-mid-high-sorted", kappa2(factors, "equal", **{"sort.levels": True}))
    yield Case("category-of-one-rater", kappa2(skipped, "equal"))
    yield Case("category-of-one-rater-sorted", kappa2(skipped, "equal", True))
    for name, (first, second) in {"interlock": ("acd", "abd"), "leave-a-choice": ("dba", "dca")}.items():
        columns = {
            "x": pd.Categorical.from_codes([0, 1, 2, 0, 1], pd.Index(list(first)), ordered=True),
            "y": pd.Categorical.from_codes([0, 1, 2, 1, 2], pd.Index(list(second)), ordered=True),
        }
        yield Case(f"levels-that-{name}", kappa2(pd.DataFrame(columns), "equal"))
    yield Case("category-of-the-first-rater", kappa2([row[::-1] for row in skipped], "equal"))
    yield Case("penalties-on-text", kappa2(skipped, [0, 1, 2, 2]))
    yield Case("one-penalty-on-text", kappa2(skipped, [0, 1, 1, 1]))
    yield Case("one-text-column", kappa2(pd.DataFrame({"a": [1, 2, 10, 1], "b": ["1", "2", "10", "1"]})))
    yield Case("uneven-codes", kappa2(relabelled(PAST_NINE, [1, 2, 5]), "squared"))
    yield Case("abbreviated", kappa2(four, "sq"))
    yield Case("penalties", kappa2(four, [0, 1, 2, 7]))
    yield Case("penalties-shifted", kappa2(four, [1, 1.5, 4, 4]))
    yield Case("penalties-circular", kappa2(four, [0, 1, 2, 1]))
    yield Case("penalties-too-few", kappa2(four, [0, 1, 2]))
    yield Case("penalties-equal", kappa2(four, [1, 1, 1, 1]))
    yield Case("unknown-weight", kappa2(four, "linear"))
    yield Case("one-category-weighted", kappa2(DEGENERATE["one-category"], "equal"))
    yield Case("constant-rater-six-subjects", kappa2([[1, 1]] + [[1, 2]] * 5))
    yield Case("three-raters", kappa2(SMALL))
    yield Case("no-shared-subject", kappa2([[1, NA], [NA, 2]]))
    yield Case("tiny-p-value", kappa2([[1, 1], [2, 2]] * 50))


def kappam_fleiss_cases() -> Iterator[Case]:
    yield from _goat_cases(kappam_fleiss)
    for case in _goat_cases(lambda ratings: kappam_fleiss(ratings, exact=True)):
        yield Case(f"{case.name}-exact", case.call, paper=case.paper)
    yield from _usual_cases(lambda ratings: kappam_fleiss(ratings, detail=True))
    yield from _label_cases(lambda ratings: kappam_fleiss(ratings, detail=True))
    for name, ratings in {**grid(complete=True), "small-incomplete": SMALL_INCOMPLETE}.items():
        yield Case(f"{name}-exact", kappam_fleiss(ratings, exact=True))
    columns = {"a": [1, 2, 1, 2, 10], "b": ["1", "2", "2", "2", None], "c": [1, 2, 1, 1, 2]}
    yield Case("wide-number-in-a-dropped-row", kappam_fleiss(pd.DataFrame(columns), detail=True))
    yield Case(
        "factors-in-their-own-order",
        kappam_fleiss(as_factors(SMALL, list("cab"), ordered=False), detail=True),
    )
    yield Case("exact-with-detail", kappam_fleiss(SMALL, True, True))
    yield Case("one-category-exact", kappam_fleiss(DEGENERATE["one-category"], exact=True))


def kappam_light_cases() -> Iterator[Case]:
    yield from _goat_cases(kappam_light)
    yield from _usual_cases(kappam_light)
    yield from _label_cases(kappam_light)
    yield Case("identical-raters", kappam_light([[value] * 3 for value in range(1, 11)]))
    yield Case("two-constant-raters", kappam_light([[1, 1, 1], [1, 1, 2], [1, 1, 2]]))


def kripp_alpha_cases() -> Iterator[Case]:
    yield from _goat_cases(lambda ratings: kripp_alpha(ratings.T))
    for case in _goat_cases(lambda ratings: kripp_alpha(ratings.T, "ordinal")):
        if "BCS" in case.name:
            yield Case(f"{case.name}-ordinal", case.call, paper=case.paper)
    yield from _usual_cases(lambda ratings: kripp_alpha(ratings.T))
    for (name, ratings), method in zip(grid().items(), cycle(["ordinal", "interval", "ratio"])):
        yield Case(f"{name}-{method}", kripp_alpha(ratings.T, method=method))
    gaps = SMALL_INCOMPLETE.T
    for method in ("nominal", "ordinal", "interval", "ratio"):
        yield Case(f"uneven-{method}", kripp_alpha(relabelled(gaps, [0, 2.5, 10]), method))
        yield Case(f"text-{method}", kripp_alpha(relabelled(gaps, ["b", "A", "c"]), method))
        yield Case(f"numbers-as-text-{method}", kripp_alpha(relabelled(gaps, ["8", "9", "10"]), method))
    scores = np.random.RandomState(5).gamma(4, size=(2, 8)).round(2)
    yield Case("continuous", kripp_alpha(scores, "interval"))
    yield Case("negative-ratio", kripp_alpha(-gaps, "ratio"))
    yield Case("ratio-with-both-signs", kripp_alpha(gaps - 2, "ratio"))
    yield Case("value-rated-once", kripp_alpha([[1, 2, 9, 4, 1], [1, 4, NA, 4, 2]], "ordinal"))
    yield Case("labelled", kripp_alpha(labelled_matrix(pd.DataFrame(gaps, list("abc")).add_prefix("item"))))
    yield Case("abbreviated", kripp_alpha(gaps, "int"))
    yield Case("unknown-method", kripp_alpha(gaps, "circular"))
    yield Case("no-pair", kripp_alpha([[1, NA], [NA, 2]]))


_TEST = {"p.value": CLOSED_FORM.one_minus_cdf()}

CONTRACTS = [
    Contract("irr::agree", agree_cases),
    Contract("irr::kappa2", kappa2_cases, tolerances=_TEST),
    Contract(
        "irr::kappam.fleiss", kappam_fleiss_cases, tolerances=_TEST | {"detail": CLOSED_FORM.rounded(3)}
    ),
    Contract("irr::kappam.light", kappam_light_cases, tolerances=_TEST),
    Contract("irr::kripp.alpha", kripp_alpha_cases),
]
