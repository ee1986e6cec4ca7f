"""R's tests that compare groups by their variances, their distributions or their ranks, or pair by pair."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from parity._core.messages import Argument
from parity._core.types import ColumnLike, TableLike
from parity.errors import InputError, UnsupportedError
from parity.r._base.classical_tests import by_formula, by_group, samples_of, t_test
from parity.r._base.hypothesis_test import Alternative, HypothesisTest, floats, require, scipy_side
from parity.r._base.multiple_tests import Method, p_adjust
from parity.r._base.result import BaseResult
from parity.r._language import formulas, vectors
from parity.r._objects.twin import twin


@twin
def var_test(
    x: ColumnLike | str,
    y: ColumnLike | None = None,
    ratio: float = 1,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    *,
    data: pd.DataFrame | None = None,
) -> HypothesisTest:
    """`var.test`: the F test of two variances. `x` may be a formula such as `"score ~ group"`.

    >>> print(round(var_test([1, 2, 4], [3, 5, 9]).p_value, 4))
    0.4
    """
    first, second = samples_of(x, y, data, paired=False)
    second, side = np.array([]) if second is None else second, scipy_side(alternative)
    require(2, "x", first)
    require(2, "y", second)
    estimate, df = first.var(ddof=1) / second.var(ddof=1), np.array([len(first), len(second)]) - 1
    below, above = scipy.stats.f.cdf(estimate / ratio, *df), scipy.stats.f.sf(estimate / ratio, *df)
    tails = {"less": [1, 1 - conf_level], "greater": [conf_level, 0]}
    with np.errstate(divide="ignore"):
        limits = estimate / scipy.stats.f.ppf(
            tails.get(side, [(1 + conf_level) / 2, (1 - conf_level) / 2]), *df
        )
    return HypothesisTest(
        "F test of two variances",
        statistic=estimate / ratio,
        parameter=df,
        p_value={"less": below, "greater": above}.get(side, 2 * min(below, above)),
        conf_int=limits,
        estimate=estimate,
    )


@twin
def bartlett_test(
    x: ColumnLike | str, g: ColumnLike | None = None, *, data: pd.DataFrame | None = None
) -> HypothesisTest:
    """`bartlett.test`, of equal variances in the groups `g`. `x` may be a formula."""
    samples = by_formula(x, data) if formulas.is_formula(x) else by_group(x, g)
    if len(samples) < 2 or min(map(len, samples)) < 2:
        raise InputError("bartlett_test() needs two groups or more, each with two values or more.")
    statistic, p_value = scipy.stats.bartlett(*samples)
    return HypothesisTest("Bartlett's test", statistic=statistic, parameter=len(samples) - 1, p_value=p_value)


@twin
def friedman_test(y: TableLike) -> HypothesisTest:
    """`friedman.test`, of a matrix of blocks × treatments. Blocks with a gap are left out.

    >>> print(friedman_test([[1, 2, 4], [3, 5, 9], [2, 1, 3], [1, 4, 5]]).statistic)
    6.5
    """
    if isinstance(y, str):
        raise UnsupportedError(
            "friedman_test() supports ", Argument("y"), " as a matrix, and not as a formula."
        )
    ranks = pd.DataFrame(np.asarray(y, dtype=float)).dropna().rank(axis=1).to_numpy()
    if min(ranks.shape) < 2:
        raise InputError(Argument("y"), " needs two complete blocks and two treatments, or more.")
    deviations, df = ranks - ranks.mean(), ranks.shape[1] - 1
    statistic = df * np.sum(deviations.sum(axis=0) ** 2) / (np.sum(deviations**2) or np.nan)
    return HypothesisTest(
        "Friedman's test", statistic=statistic, parameter=df, p_value=scipy.stats.chi2.sf(statistic, df)
    )


def _smirnov_p_value(m: int, n: int, is_step: Any, reached: int) -> float:
    """The share of all orders of the pooled values in which m n |F − G| reaches this, at a distinct value."""
    taken, chances, p_value = np.arange(m + 1), np.eye(1, m + 1)[0], 0.0
    for count, may_stop in enumerate(is_step):
        to_first = chances * (m - taken) / (m + n - count)
        chances = chances * (n - count + taken) / (m + n - count) + np.roll(to_first, 1)
        if may_stop:
            is_reached = abs(taken * n - (count + 1 - taken) * m) >= reached
            p_value += chances[is_reached].sum()
            chances[is_reached] = 0
    return min(p_value, 1.0)


@twin
def ks_test(
    x: ColumnLike | str, y: Any = None, *normal: float, data: pd.DataFrame | None = None
) -> HypothesisTest:
    """`ks.test`, two-sided: of two samples, or with `y="pnorm"` against a normal mean and deviation.

    As in R, it is exact for fewer than 100 values without ties, and for two samples of under 10,000 pairs.
    """
    if isinstance(y, str) and y != "pnorm":
        raise UnsupportedError(
            "ks_test() supports a distribution as ", Argument("y"), " only if it is 'pnorm'."
        )
    first, second = samples_of(x, None if isinstance(y, str) else y, data, paired=False)
    require(1, "x", first)
    require(1, "y", second)
    if second is None:
        if y is None:
            raise InputError("ks_test() needs ", Argument("y"), ": a second sample, or 'pnorm'.")
        method: Any = "exact" if len(first) < 100 and pd.Index(first).is_unique else "asymp"
        statistic, p_value = scipy.stats.ks_1samp(first, scipy.stats.norm(*normal).cdf, method=method)
    else:
        m, n, pooled = len(first), len(second), np.sort(np.append(first, second))
        statistic = scipy.stats.ks_2samp(first, second, method="asymp").statistic
        if m * n < 10_000:
            p_value = _smirnov_p_value(m, n, np.diff(pooled, append=np.inf) > 0, round(statistic * m * n))
        else:
            p_value = scipy.stats.kstwobign.sf(statistic * np.sqrt(m * n / (m + n)))
    return HypothesisTest("Kolmogorov-Smirnov test", statistic=statistic, p_value=p_value)


class PairwiseTests(BaseResult):
    """R's `pairwise.htest`."""

    def __repr__(self) -> str:
        return f"P-values of pairwise t-tests\n{self['p.value'].to_string(na_rep='-')}"


@twin
def pairwise_t_test(
    x: ColumnLike,
    g: ColumnLike,
    p_adjust_method: Method = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
) -> PairwiseTests:
    """`pairwise.t.test`, two-sided. Unless the groups are paired, they share one deviation by default."""
    if paired and pool_sd:
        raise InputError(Argument("pool.sd"), " does not go with paired tests.")
    groups = pd.Series(floats(x)).groupby(pd.Series(vectors.factor(vectors.as_vector(g))), observed=True)
    means, sizes = groups.mean(), groups.count().where(lambda count: count > 0)
    df = (sizes - 1).sum()
    variance = (groups.var() * (sizes - 1)).sum() / (df or np.nan)
    levels = list(means.index)
    table = pd.DataFrame(np.nan, levels[1:], levels[:-1])
    for a, b in combinations(levels, 2):
        if paired or pool_sd is False:
            table.loc[b, a] = t_test(groups.get_group(b), groups.get_group(a), paired=paired)["p.value"]
        else:
            with np.errstate(divide="ignore", invalid="ignore"):  # The values may not vary.
                t = (means[a] - means[b]) / np.sqrt(variance * (1 / sizes[a] + 1 / sizes[b]))
            table.loc[b, a] = 2 * scipy.stats.t.sf(abs(t), df)
    table.iloc[:, :] = p_adjust(table.to_numpy().ravel(), p_adjust_method).reshape(table.shape)
    return PairwiseTests({"p.value": table})
