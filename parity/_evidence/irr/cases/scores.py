"""irr's indices for quantitative and ordinal ratings."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from parity._evidence.score_data import GRID, IDENTICAL, OPPOSED, SHROUT_FLEISS, WEAK, drawn
from parity._rsession.expressions import Call, r_function
from parity.validation._internal import CLOSED_FORM, Case, Contract

icc, finn, robinson, kendall, meancor, meanrho, iota, inter_intra = (
    r_function(f"irr::{name}")
    for name in ("icc", "finn", "robinson", "kendall", "meancor", "meanrho", "iota", "relInterIntra")
)

FORMS = [("oneway", "consistency"), ("twoway", "consistency"), ("twoway", "agreement")]
CONSTANT = np.ones((3, 3))
TEXT = SHROUT_FLEISS.astype(int).astype(str)
LEVELS = ["low", "mid", "high"]
ORDERED = pd.DataFrame(
    {
        rater: pd.Categorical.from_codes(codes, pd.Index(LEVELS), ordered=True)
        for rater, codes in {"a": [0, 1, 2, 0, 1, 2], "b": [0, 2, 2, 1, 1, 1]}.items()
    }
)


def _common(function: str, *args: float) -> Iterator[Case]:
    """Inputs that every function of a subjects × raters table meets."""
    awkward = {
        "frame": pd.DataFrame(SHROUT_FLEISS, columns=list("abcd")),
        "logical": SHROUT_FLEISS > [7, 2, 4, 7],
        "constant": CONSTANT,
        "constant-rater": np.column_stack([WEAK, np.full(5, 3)]),
        "one-subject": SHROUT_FLEISS[:1],
        "one-rater": SHROUT_FLEISS[:, :1],
        "no-complete-subject": np.array([[1, np.nan], [np.nan, 2], [3, np.nan]]),
        "numbers-as-text": TEXT,
        "ordered-factors": ORDERED,
    }
    for name, ratings in (GRID | awkward).items():
        yield Case(name, Call(f"irr::{function}", (ratings, *args)))


def icc_cases() -> Iterator[Case]:
    yield from _common("icc")
    yield Case("at-the-pole", icc([[1, 2], [1, 3], [2, 1]], "twoway", "agreement", "average"))
    edges = {"identical": IDENTICAL, "opposed": OPPOSED, "weak": WEAK, "constant": CONSTANT}
    for (name, ratings), (model, kind), unit in product((GRID | edges).items(), FORMS, ("single", "average")):
        yield Case(f"{name}-{model}-{kind}-{unit}", icc(ratings, model, kind, unit))
    for (model, kind), unit in product(FORMS, ("single", "average")):
        options = {"model": model, "type": kind, "unit": unit, "r0": 0.2, "conf.level": 0.9}
        yield Case(f"r0-{model}-{kind}-{unit}", icc(SHROUT_FLEISS, **options))
    yield Case("shifted", icc([[9.4, 10.4], [9.4, 10.4], [1.3, 2.3], [8.3, 9.3]], "twoway"))
    yield Case("shifted-agreement", icc(IDENTICAL + np.array([0, 1]), "twoway", "agreement", r0=0.3))
    yield Case("equal-subject-means", icc([[1, 3], [2, 2], [3, 1]], unit="average"))
    yield Case("equal-subject-means-agreement", icc([[1, 4], [3, 2], [1, 4]], "twoway", "agreement"))
    yield Case(
        "negative-average", icc(OPPOSED + np.arange(4)[:, None] % 2, "twoway", "agreement", "average", 0.2)
    )
    yield Case("initials", icc(SHROUT_FLEISS, "t", "c", "a"))
    yield Case("oneway-agreement", icc(SHROUT_FLEISS, "oneway", "agreement"))
    yield Case("negative-r0", icc(SHROUT_FLEISS, r0=-0.1))
    yield Case("r0-of-one", icc(SHROUT_FLEISS, r0=1))
    yield Case("r0-of-one-agreement", icc(SHROUT_FLEISS, "twoway", "agreement", r0=1))
    yield Case("small-units", icc(SHROUT_FLEISS / 2**40, "twoway"))
    yield Case("level-as-percent", icc(SHROUT_FLEISS, **{"conf.level": 95}))
    for name in ("model", "type", "unit"):
        yield Case(f"unknown-{name}", icc(SHROUT_FLEISS, **{name: "mixed"}))


def finn_cases() -> Iterator[Case]:
    yield from _common("finn", 10)
    for name, ratings in GRID.items():
        yield Case(f"{name}-twoway", finn(ratings, **{"s.levels": 10, "model": "twoway"}))
    yield Case("identical", finn(IDENTICAL, 4))
    yield Case("identical-twoway", finn([[-4, -4], [3, 3], [5, 5]], 7, "twoway"))
    yield Case("worse-than-guessing", finn(OPPOSED, 4, "o"))
    yield Case("one-level", finn(SHROUT_FLEISS, 1))
    yield Case("no-levels", finn(SHROUT_FLEISS))
    yield Case("unknown-model", finn(SHROUT_FLEISS, 10, "mixed"))


def robinson_cases() -> Iterator[Case]:
    yield from _common("robinson")
    yield Case("shifted", robinson(IDENTICAL + np.array([0, 10])))
    yield Case("identical-subjects", robinson([[1.4, 2.5]] * 3))
    yield Case("opposed", robinson(OPPOSED))


def kendall_cases() -> Iterator[Case]:
    yield from _common("kendall")
    extra = {"ordered-factors": ORDERED, "constant": CONSTANT, "opposed": OPPOSED}
    for name, ratings in (GRID | extra).items():
        yield Case(f"{name}-corrected", kendall(ratings, correct=True))
    yield Case("identical-with-ties", kendall([[1, 1], [1, 1], [2, 2], [3, 3]]))
    yield Case("one-rater-past-nine", kendall([["8", "1"], ["9", "3"], ["10", "2"]]))
    yield Case("letters", kendall([["a", "b"], ["b", "a"], ["d", "c"], ["c", "d"]]))


def _mean_cases(function: str) -> Iterator[Case]:
    yield from _common(function)
    mean = r_function(f"irr::{function}")
    for name, ratings in GRID.items():
        yield Case(f"{name}-plain", mean(ratings, fisher=False))
    four, five = [1, 2, 3, 4], [1, 2, 3, 4, 5]
    by_rater = {
        "two-raters": [[1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 6, 5]],
        "three-subjects": [[1, 2, 3], [1, 3, 2]],
        "perfect-pair": [four, four, [2, 1, 4, 3]],
        "perfect-pair-kept": [five, five, [3, 1, 5, 2, 4]],
        "three-perfect-pairs": [four, four, four, [2, 1, 4, 4]],
        "reversed-pair": [four, four[::-1], [2, 1, 4, 3]],
        "negative": [five, [4, 5, 2, 3, 1], [3, 1, 5, 2, 4]],
        "only-perfect": [four, four],
    }
    for name, rows in by_rater.items():
        yield Case(name, mean(np.transpose(rows)))
    yield Case("perfect-pair-plain", mean(np.transpose(by_rater["perfect-pair"]), False))


def iota_cases() -> Iterator[Case]:
    first, second = drawn(4, 12, 3), 5 * drawn(5, 12, 3, decimals=0)
    labels = [first // 2, second // 10]
    for name, standardize in (("", False), ("-standardized", True)):
        yield Case(f"one-variable{name}", iota([SHROUT_FLEISS], standardize=standardize))
        yield Case(f"two-variables{name}", iota([first, second], standardize=standardize))
        yield Case(f"constant-variable{name}", iota([first, first * 0], standardize=standardize))
        yield Case(f"nominal{name}", iota(labels, "nominal", standardize))
        frames = [pd.DataFrame(each, columns=list("abc")) for each in (first, second)]
        yield Case(f"frames{name}", iota(frames, "q", standardize))
    yield Case("named-list", iota({"height": first, "weight": second}))
    yield Case("frame-and-matrix-standardized", iota([first, pd.DataFrame(second)], standardize=True))
    yield Case("factors", iota([ORDERED]))
    yield Case("text", iota([TEXT], "n"))
    yield Case("one-category", iota([CONSTANT], "nominal"))
    yield Case("nominal-with-constant-variable", iota([labels[0], first * 0], "nominal"))
    gaps = np.array([[1, 1, 1], [1, 1, 2], [2, 2, 2], [2, 3, 3], [1, 2, np.nan], [3, np.nan, 3]])
    yield Case("missing-nominal", iota([gaps], "nominal"))
    yield Case("missing", iota([gaps]))
    yield Case("unequal-shapes", iota([SHROUT_FLEISS, SHROUT_FLEISS[:4]]))
    yield Case("text-as-quantitative", iota([np.array([["a", "a"], ["b", "b"], ["a", "b"]])]))
    yield Case("one-rater", iota([first[:, :1]]))
    yield Case("not-a-list", iota(SHROUT_FLEISS))
    yield Case("unknown-scale", iota([first], "ordinal"))


def inter_intra_cases() -> Iterator[Case]:
    for seed, (n, k, m) in enumerate([(8, 3, 2), (12, 2, 3), (20, 4, 2), (5, 2, 4)]):
        scores = (
            drawn(seed, n, k).repeat(m, axis=1) + drawn(seed + 9, n * k * m, 1).reshape(n, -1) / 4
        ).round(2)
        yield Case(f"{k}-raters-{m}-repeats", inter_intra(scores, k))
    options = {"raterLabels": ["x", "y"], "rho0inter": 0.5, "rho0intra": 0.7, "conf.level": 0.9}
    yield Case("options", inter_intra(scores, nrater=2, **options))
    yield Case("frame", inter_intra(pd.DataFrame(SHROUT_FLEISS, columns=list("abcd")), 2))
    yield Case("one-rater", inter_intra(SHROUT_FLEISS))
    yield Case("exact-repeats", inter_intra([[-2, -2, -2, -2], [-4, -3, -3, -3], [3, 3, 3, 3]], 2))
    level = [[14, 13, 13, 14, 14, 13, 14, 14], [15, 14, 14, 14, 13, 12, 14, 12]]
    yield Case("close-subject-means", inter_intra(level, 2))
    yield Case("identical-subjects", inter_intra([[9.57, 8.6, 9.5, 8.9, 7.32, 8.32, 8.55, 9.02]] * 3, 2))
    yield Case("error-cancels", inter_intra([[1, 2, 3, 4, 4, 3], [1, 3, 4, 3, 4, 1]], 3))
    yield Case("all-cancels", inter_intra([[1.4, 2.5, 1.4, 1.4]] + [[1.4, 2.5, 2.5, 2.5]] * 3, 2))
    yield Case("no-repeats", inter_intra(SHROUT_FLEISS, 4))
    yield Case("uneven-repeats", inter_intra(drawn(6, 8, 6), 4))


_TAIL = {"p.value": CLOSED_FORM.tail()}
_ONE_MINUS_CDF = {"p.value": CLOSED_FORM.one_minus_cdf()}

CONTRACTS = [
    Contract("irr::icc", icc_cases, tolerances=_TAIL),
    Contract("irr::finn", finn_cases, tolerances=_TAIL),
    Contract("irr::robinson", robinson_cases),
    Contract("irr::kendall", kendall_cases, tolerances=_TAIL),
    Contract("irr::meancor", lambda: _mean_cases("meancor"), tolerances=_ONE_MINUS_CDF),
    Contract("irr::meanrho", lambda: _mean_cases("meanrho"), tolerances=_ONE_MINUS_CDF),
    Contract("irr::iota", iota_cases),
    Contract(
        "irr::relInterIntra", inter_intra_cases, tolerances={"value$pvalue": CLOSED_FORM.one_minus_cdf()}
    ),
]
