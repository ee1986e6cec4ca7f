"""R's tests of counts, with R's defaults and R's names for the results."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats
from parity.errors import InputError
from parity.r._base.hypothesis_test import Alternative, HypothesisTest, scipy_side
from parity.r._objects.twin import twin


def whole_counts(name: str, counts: Any) -> Any:
    values = np.asarray(counts, dtype=float)
    if not np.all(np.isfinite(values) & (values >= 0) & (values == np.round(values))):
        raise InputError(Argument(name), " must hold counts: whole numbers that are not negative.")
    return values.astype(int)


@twin
def binom_test(
    x: Any,
    n: int | None = None,
    p: float = 0.5,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
) -> HypothesisTest:
    """`binom.test`, of `x` successes in `n` trials. `x` may instead hold the successes and the failures.

    >>> print(round(binom_test(7, 20).p_value, 4))
    0.2632
    """
    counts = whole_counts("x", x).ravel()
    if len(counts) != 2 and (len(counts) != 1 or n is None):
        raise InputError(
            Argument("x"), " must be the successes, with `n`, or the successes and the failures."
        )
    successes, trials = int(counts[0]), int(counts.sum() if len(counts) == 2 else whole_counts("n", n).item())
    if not 0 <= p <= 1 or trials < max(successes, 1):
        raise InputError(
            "binom_test() needs `p` between 0 and 1, and a trial for every success, one at least."
        )
    found = scipy.stats.binomtest(successes, trials, p, scipy_side(alternative))
    return HypothesisTest(
        "Exact binomial test",
        statistic=successes,
        parameter=trials,
        p_value=found.pvalue,
        conf_int=np.array(found.proportion_ci(conf_level)),
        estimate=found.statistic,
    )


def counts_of(x: Any, y: ColumnLike | None) -> Floats:
    counts = np.squeeze(np.asarray(x if y is None else pd.crosstab(np.asarray(x), np.asarray(y)), float))
    if not (np.all((counts >= 0) & (counts < np.inf)) and counts.any() and counts.ndim in (1, 2)):
        raise InputError(Argument("x"), " must be a vector or a matrix of counts, not all of them 0.")
    if y is not None and counts.ndim == 1:
        raise InputError(Argument("x"), " and `y` must each have two values or more.")
    return counts


@twin
def chisq_test(
    x: Any, y: ColumnLike | None = None, correct: bool = True, p: ColumnLike | None = None
) -> HypothesisTest:
    """`chisq.test`: of independence in a table or of two variables, or of a vector against the shares `p`.

    >>> print(round(chisq_test([[12, 5], [7, 9]]).p_value, 4))
    0.2276
    """
    counts = counts_of(x, y)
    expected: Any = scipy.stats.contingency.expected_freq(counts)
    statistic: float
    p_value: float
    if counts.ndim == 1:
        shares = np.full(len(counts), 1 / len(counts)) if p is None else np.asarray(p, dtype=float)
        if shares.shape != counts.shape or shares.min() <= 0 or abs(shares.sum() - 1) > 1e-8:
            raise InputError(Argument("p"), " must hold a positive share for each count, and add up to 1.")
        expected, df = counts.sum() * shares, len(counts) - 1
        statistic, p_value = scipy.stats.chisquare(counts, expected)
    elif not (counts.any(axis=0).all() and counts.any(axis=1).all()):
        warn_degenerate("A row or a column of the table is empty, so the test is undefined.")
        statistic, p_value, df = np.nan, np.nan, (len(counts) - 1) * (len(counts.T) - 1)
    else:
        statistic, p_value, df, _ = scipy.stats.chi2_contingency(counts, correction=correct)
    return HypothesisTest(
        "Pearson's chi-squared test", statistic=statistic, parameter=df, p_value=p_value, expected=expected
    )


@twin
def mcnemar_test(x: Any, y: ColumnLike | None = None, correct: bool = True) -> HypothesisTest:
    """`mcnemar.test`: of symmetry in a square table, or of two ratings of the same subjects.

    >>> print(round(mcnemar_test([[12, 5], [1, 9]]).p_value, 4))
    0.2207
    """
    counts = counts_of(x, y)
    if counts.shape != (len(counts),) * 2:
        raise InputError(Argument("x"), " must be a square table, or have as many categories as `y`.")
    upper = np.triu_indices(len(counts), 1)
    differences, totals = np.abs(counts - counts.T)[upper], (counts + counts.T)[upper]
    if not totals.all():
        warn_degenerate("Two categories are never confused, so the test is undefined.")
        totals[totals == 0] = np.nan
    statistic = np.sum((differences - (correct and len(counts) == 2 and differences.any())) ** 2 / totals)
    p_value = scipy.stats.chi2.sf(statistic, len(totals))
    return HypothesisTest("McNemar's test", statistic=statistic, parameter=len(totals), p_value=p_value)
