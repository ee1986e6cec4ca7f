"""R's tests of Pearson's, Spearman's and Kendall's correlations."""

from itertools import permutations
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy
from numpy.polynomial.polynomial import polyval2d

from parity._core.types import ColumnLike, Floats
from parity.r._base.hypothesis_test import Alternative, HypothesisTest, pairs, require, scipy_side, whole_name
from parity.r._objects.twin import match_arg, twin

_MOST_ENUMERATED, _MOST_BY_SERIES, _MOST_EXACT_FOR_TAU = 9, 1290, 49
# Best and Roberts's (1975) Edgeworth series for Spearman's rho: rows are powers of z², columns of 1 / n.
_SERIES = [
    [0.2274, 0.2531, 0.1745],
    [-0.0758, 0.1033, 0.3932],
    [0, -0.0879, -0.0151],
    [0, 0.0072, -0.0831],
    [0, 0, 0.0131],
    [0, 0, -0.00046],
]


def _rho_reaches(squares: int, n: int) -> float:
    """The chance that two rankings have at most this sum of squared differences."""
    if n <= _MOST_ENUMERATED:
        orders = np.array(list(permutations(range(n))))
        return float(np.mean(np.sum((orders - np.arange(n)) ** 2, axis=1) <= squares))
    z = (6 * (squares + 1) / (n**3 - n) - 1) * np.sqrt(n - 1)
    correction = z / n * polyval2d(z**2, 1 / n, _SERIES) * np.exp(-(z**2) / 2)
    return float(np.clip(scipy.stats.norm.cdf(z) - correction, 0, 1))


def _spearman(first: Floats, second: Floats, side: Any, is_exact: bool) -> HypothesisTest:
    n = len(first)
    rho, p_value = map(float, scipy.stats.spearmanr(first, second, alternative=side))
    squares = (n**3 - n) * (1 - rho) / 6
    if is_exact and n <= _MOST_BY_SERIES:
        above, below = (_rho_reaches(round(s), n) for s in (squares, (n**3 - n) / 3 - squares))
        p_value = {"greater": above, "less": below}.get(side, min(2 * min(above, below), 1))
    return HypothesisTest("Spearman's rho", statistic=squares, p_value=p_value, estimate=rho)


def _kendall(first: Floats, second: Floats, side: Any, is_exact: bool) -> HypothesisTest:
    """The statistic counts the concordant pairs if the test is exact, and is otherwise z."""
    n = len(first)
    method: Any = "exact" if is_exact else "asymptotic"
    tau, p_value = scipy.stats.kendalltau(first, second, method=method, alternative=side)
    if is_exact:
        statistic = round((tau + 1) * n * (n - 1) / 4)
    else:
        statistic = np.sign(tau) * scipy.stats.norm.isf(
            scipy.stats.kendalltau(first, second, method="asymptotic").pvalue / 2
        )
    return HypothesisTest("Kendall's tau", statistic=statistic, p_value=p_value, estimate=float(tau))


@twin
def cor_test(
    x: ColumnLike,
    y: ColumnLike,
    alternative: Alternative = "two.sided",
    method: Literal["pearson", "kendall", "spearman"] = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
) -> HypothesisTest:
    """`cor.test`. As in R, a test of ranks is exact, or nearly so, in a small sample without ties.

    >>> round(cor_test([1, 2, 4, 5], [3, 5, 9, 8]).estimate, 4)
    0.9282
    """
    first, second = pairs(x, y)
    n, side = len(first), scipy_side(alternative)
    method = match_arg("method", method, ("pearson", "kendall", "spearman"))
    require(3 if method == "pearson" else 2, "x", first)
    may_be_exact = exact is not False and pd.Index(first).is_unique and pd.Index(second).is_unique
    if method == "spearman":
        return _spearman(first, second, side, may_be_exact)
    if method == "kendall":
        return _kendall(first, second, side, may_be_exact and (bool(exact) or n <= _MOST_EXACT_FOR_TAU))
    found = scipy.stats.pearsonr(first, second, alternative=side)
    return HypothesisTest(
        "Pearson's product-moment correlation",
        alternative=whole_name(alternative),
        statistic=found.statistic * np.sqrt((n - 2) / (1 - found.statistic**2)),
        parameter=n - 2,
        p_value=found.pvalue,
        conf_int=np.array(found.confidence_interval(conf_level)) if n > 3 else None,
        estimate=float(found.statistic),
    )
