"""`concordance`, `wlin.conc` and `wquad.conc`, on R's random stream."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from parity._evidence.rating_data import SMALL, SMALL_INCOMPLETE, counts_of, grid
from parity._rsession.expressions import Call, r_function
from parity.validation._internal import CLOSED_FORM, Case, Contract
from parity.validation.papers.inputs import GOAT_SETS, goats

concordance = r_function("raters::concordance")
wlin_conc = r_function("raters::wlin.conc")
wquad_conc = r_function("raters::wquad.conc")


FOUR = counts_of(SMALL)
TIED = [[3, 1, 0], [0, 4, 0], [1, 1, 2], [2, 2, 0], [0, 1, 3], [1, 2, 1], [2, 1, 1]]


def _goats(function: Callable[..., Call], indicators: tuple[str, ...], suffix: str = "") -> Iterator[Case]:
    for indicator, pasture in GOAT_SETS:
        if indicator in indicators:
            call = function(counts_of(goats(indicator, pasture).astype(float)))
            yield Case(f"goats-{indicator}-{pasture}{suffix}", call, paper="torsiello2026", seed=1)


def _at_random(seed: int, subjects: int, raters: int, categories: int) -> list[list[int]]:
    """Counts with no agreement, whose Monte Carlo p-value is far from 0 and so depends on every draw."""
    ratings = np.random.RandomState(seed).randint(categories, size=(subjects, raters))
    return [np.bincount(row, minlength=categories).tolist() for row in ratings]


def shared_cases(function: Callable[..., Call], tests: tuple[str, ...]) -> Iterator[Case]:
    for seed, ((name, ratings), test) in enumerate(zip(grid().items(), cycle(tests))):
        counts = counts_of(ratings)
        counts = counts[counts.sum(1) > 1]
        yield Case(f"{name}-{test}", function(counts, test, 60, (0.05, 0.1, 0.2)[seed % 3]), seed=seed)
    for seed, design in enumerate([(9, 3, 2), (8, 5, 6), (6, 9, 7), (5, 12, 10), (4, 70, 2), (3, 900, 3)]):
        call = function(_at_random(seed, *design), test="MC", B=80)
        yield Case("random-{}x{}-q{}".format(*design), call, seed=seed)
    calls = {
        "defaults": function(FOUR),
        "data-frame": function(pd.DataFrame(FOUR, columns=["a", "b", "c"]), B=50),
        "unequal-raters": function(counts_of(SMALL_INCOMPLETE), "MC", 100),
        "ties": function(TIED, "MC", 200),
        "unused-category": function(np.pad(FOUR, ((0, 0), (0, 2))), B=50),
        "default-resamples": function(TIED, "MC"),
        "perfect": function([[3, 0], [0, 3], [3, 0]], B=20),
        "one-category": function([[3, 0], [3, 0]]),
        "one-resample": function(FOUR, B=1),
        "no-resamples": function(FOUR, B=0),
        "one-subject": function([[2, 1, 0]], B=20),
        "one-column": function([[3], [3]]),
        "single-rating": function([*FOUR.tolist(), [1, 0, 0]]),
        "unrated-subject": function([*FOUR.tolist(), [0, 0, 0]]),
        "missing-count": function([*FOUR.tolist(), [2, np.nan, 0]]),
        "unknown-test": function(FOUR, test="mc"),
    }
    yield from (Case(name, call, seed=1) for name, call in calls.items())


def concordance_cases() -> Iterator[Case]:
    yield from _goats(concordance, ("UA", "BCS"))
    yield from shared_cases(concordance, ("Normal", "Chisq", "MC", "Default"))
    yield Case("limit-out-of-range", concordance([[2, 1], [1, 2], [2, 1], [1, 2]]), seed=1)
    yield Case("normal-test", concordance(FOUR, "Normal"), seed=1)
    yield Case("normal-test-unequal-raters", concordance(counts_of(SMALL_INCOMPLETE), "Normal", 50), seed=1)
    yield Case("chi-square-unequal-raters", concordance(counts_of(SMALL_INCOMPLETE), "Chisq", 50), seed=1)
    yield Case("one-category-tested", concordance([[0, 3], [0, 3], [0, 3]], "Chisq", 20), seed=1)


def wlin_cases() -> Iterator[Case]:
    yield from _goats(wlin_conc, ("BCS",), "-linear")
    yield from shared_cases(wlin_conc, ("Default", "MC"))


_PVALUES = dict.fromkeys(("Statistic[pvalue]", "Fleiss[Pr(>|z|)]"), CLOSED_FORM.one_minus_cdf())

CONTRACTS = [
    Contract("raters::concordance", concordance_cases, tolerances=_PVALUES),
    Contract("raters::wlin.conc", wlin_cases),
    Contract("raters::wquad.conc", partial(shared_cases, wquad_conc, ("MC", "Default"))),
]
