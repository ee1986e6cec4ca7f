"""R's tests of equal proportions: Fisher's exact one, and the one by chi-squared."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import comb, prod
from typing import Any

import numpy as np
import scipy

from parity._core.messages import Argument
from parity._core.types import ColumnLike
from parity.errors import InputError, LimitError
from parity.r._base.hypothesis_test import Alternative, HypothesisTest, scipy_side
from parity.r._base.tests_of_counts import counts_of, whole_counts
from parity.r._objects.twin import twin

_MOST_STEPS = 5_000_000
_TIE = 1e-7  # R counts a table as no likelier if it is so within this share.


def _columns(total: int, left: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Each way to fill a column with this total, from what is left of the rows."""
    if len(left) == 1:
        yield (total,)
        return
    for first in range(max(0, total - sum(left[1:])), min(total, left[0]) + 1):
        yield from ((first, *rest) for rest in _columns(total - first, left[1:]))


def _ways(column: Any) -> int:
    """The multinomial coefficient, to whose product over the columns a table's chance is proportional."""
    return prod(comb(sum(column[i:]), count) for i, count in enumerate(column))


def _exact_p_value(table: Any) -> float:
    """The chance of the tables with these margins that are no likelier, built up a column at a time."""
    table = table if len(table) <= len(table.T) else table.T
    *totals, _ = sorted(table.sum(axis=0).tolist())
    states, steps = {tuple(sorted(table.sum(axis=1).tolist())): Counter({1: 1})}, 0
    for total in totals:
        following = defaultdict[tuple[int, ...], Counter[int]](Counter)
        for left, partial in states.items():
            for column in _columns(total, left):
                if (steps := steps + len(partial) + 10) > _MOST_STEPS:
                    raise LimitError("The table is too large for an exact test. Use chisq_test().")
                ways, target = (
                    _ways(column),
                    following[tuple(sorted(a - b for a, b in zip(left, column, strict=True)))],
                )
                for so_far, count in partial.items():
                    target[so_far * ways] += count
        states = following
    observed = prod(map(_ways, table.T.tolist()))
    tables = [
        (_ways(left) * ways, count) for left, partial in states.items() for ways, count in partial.items()
    ]
    as_rare = sum(ways * count for ways, count in tables if ways - observed <= observed // round(1 / _TIE))
    return float(as_rare / _ways(table.sum(axis=1).tolist()))


@twin
def fisher_test(
    x: Any, y: ColumnLike | None = None, *, alternative: Alternative = "two.sided", conf_level: float = 0.95
) -> HypothesisTest:
    """`fisher.test`, of a table or of two variables. A 2 × 2 table also has its conditional odds ratio.

    R finds that ratio and its limits to only about four digits. The twin gives them in full.

    >>> print(round(fisher_test([[12, 5], [7, 9]]).p_value, 4))
    0.1663
    """
    table, side = whole_counts("x", counts_of(x, y)), scipy_side(alternative)
    if table.ndim < 2:
        raise InputError(Argument("x"), " must have two rows and two columns or more.")
    if table.shape != (2, 2):  # As in R, there is then no side to test.
        return HypothesisTest("Fisher's exact test", p_value=_exact_p_value(table))
    ratio = scipy.stats.contingency.odds_ratio(table)
    return HypothesisTest(
        "Fisher's exact test",
        p_value=scipy.stats.fisher_exact(table, side).pvalue,
        conf_int=np.array(ratio.confidence_interval(conf_level, side), dtype=float),
        estimate=np.nan_to_num(ratio.statistic, posinf=np.inf),
    )


def _wilson(share: float, n: float, z: float) -> float:
    """Wilson's limit, which is the upper one for a positive z."""
    if not 0 < share < 1 and (share <= 0) == (z < 0):
        return float(z > 0)
    return float(
        (share + z**2 / (2 * n) + z * np.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2)) / (1 + z**2 / n)
    )


@twin
def prop_test(
    x: Any,
    n: Any = None,
    p: float | None = None,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HypothesisTest:
    """`prop.test`: of one share against `p`, or that several are equal. `x` may hold successes and failures.

    >>> prop_test(7, 20).conf_int.round(3).tolist()
    [0.163, 0.591]
    """
    counts = np.array(x, dtype=float, ndmin=2)
    if n is not None and np.size(n) == counts.size:
        counts = np.transpose([counts.ravel(), np.ravel(n) - counts.ravel()])
    elif n is not None or counts.shape[1] != 2:
        raise InputError(Argument("x"), " must be successes, with as many `n`, or successes and failures.")
    trials, k, side = counts.sum(axis=1), len(counts), scipy_side(alternative)
    if not (np.all(counts >= 0) and np.all(trials > 0)) or (p is not None and (k > 1 or not 0 < p < 1)):
        raise InputError(
            "prop_test() needs a trial for every success, and takes a `p` within (0, 1) for one share."
        )
    shares = counts[:, 0] / trials
    null = counts[:, 0].sum() / trials.sum() if k > 1 else 0.5 if p is None else p
    expected = np.outer(trials, [null, 1 - null])
    yates = min(0.5, abs(counts - expected)[0, 0]) if correct and k <= 2 else 0
    with np.errstate(invalid="ignore"):  # Without a success, or a failure, there is no test.
        statistic = np.sum((abs(counts - expected) - yates) ** 2 / expected)
    p_value, limits = scipy.stats.chi2.sf(statistic, max(k - 1, 1)), None
    if k <= 2:
        z = scipy.stats.norm.ppf((1 + conf_level) / 2 if side == "two-sided" else conf_level)
        difference = shares[0] - (null if k == 1 else shares[1])
        if k == 1:
            limits = np.array([_wilson(shares[0] + s * yates / trials[0], trials[0], s * z) for s in (-1, 1)])
        else:
            half = z * np.sqrt(np.sum(shares * (1 - shares) / trials)) + yates * np.sum(1 / trials)
            limits = np.clip([difference - half, difference + half], -1, 1)
        if side != "two-sided":
            limits = np.array([1 - k, limits[1]] if side == "less" else [limits[0], 1])
            p_value = scipy.stats.norm.sf(
                np.sign(difference) * np.sqrt(statistic) * (-1 if side == "less" else 1)
            )
    return HypothesisTest(
        "Test of proportions",
        statistic=statistic,
        parameter=max(k - 1, 1),
        p_value=p_value,
        conf_int=limits,
        estimate=shares if k > 1 else shares[0],
    )
