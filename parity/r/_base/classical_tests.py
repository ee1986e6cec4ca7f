"""R's tests of location and of normality, with R's defaults and R's names for the results."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats
from parity.errors import InputError
from parity.r._base.hypothesis_test import (
    Alternative,
    HypothesisTest,
    floats,
    pairs,
    present,
    require,
    scipy_side,
    whole_name,
)
from parity.r._language import formulas, vectors
from parity.r._language.evaluation import evaluate
from parity.r._language.syntax import parse
from parity.r._objects.twin import twin

_EXACT_BELOW = 50


def by_group(x: Any, groups: Any) -> list[Floats]:
    levels = pd.Series(vectors.factor(vectors.as_vector(groups)))
    return [floats(part) for _, part in pd.Series(floats(x)).dropna().groupby(levels, observed=True)]


def by_formula(formula: Any, data: pd.DataFrame | None) -> list[Floats]:
    return by_group(formulas.response(formula, data), evaluate(parse(formula).parts[1], data))


def samples_of(x: Any, y: Any, data: pd.DataFrame | None, paired: bool) -> tuple[Floats, Floats | None]:
    """One sample or two, without what is missing. Pairs are one sample of differences."""
    if formulas.is_formula(x):
        samples = by_formula(x, data)
        if len(samples) != 2 or paired:
            raise InputError(f"The formula {x!r} must divide the values into two independent groups.")
        return samples[0], samples[1]
    if paired:
        return np.subtract(*pairs(x, y)), None
    return present(x), None if y is None else present(y)


@twin
def t_test(
    x: ColumnLike | str,
    y: ColumnLike | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    data: pd.DataFrame | None = None,
) -> HypothesisTest:
    """`t.test`, of one sample, of pairs, or of two samples. `x` may be a formula such as `"score ~ group"`.

    >>> print(round(t_test([1, 2, 4], [3, 5, 9]).p_value, 4))
    0.1914
    """
    first, second = samples_of(x, y, data, paired)
    least = 1 if var_equal and second is not None else 2
    require(least, "x", first)
    require(least, "y", second)
    if not np.ptp(first) and (second is None or not np.ptp(second)):
        raise InputError("The values do not vary, so their mean has no standard error.")
    if second is None:
        found = scipy.stats.ttest_1samp(first - mu, 0, alternative=scipy_side(alternative))
    else:
        found = scipy.stats.ttest_ind(
            first - mu, second, equal_var=var_equal, alternative=scipy_side(alternative)
        )
    of_two = "Two Sample" if var_equal else "Welch Two Sample"
    return HypothesisTest(
        f"{'Paired' if paired else 'One Sample' if second is None else of_two} t-test",
        alternative=whole_name(alternative),
        statistic=found.statistic,
        parameter=float(found.df),
        p_value=found.pvalue,
        conf_int=np.array(found.confidence_interval(conf_level)) + mu,
        estimate=first.mean() if second is None else np.array([first.mean(), second.mean()]),
    )


@twin
def wilcox_test(
    x: ColumnLike | str,
    y: ColumnLike | None = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    *,
    data: pd.DataFrame | None = None,
) -> HypothesisTest:
    """`wilcox.test`. As in R 4.5, the p-value is exact for fewer than 50 values without ties or zeros.

    >>> print(round(wilcox_test([1, 2, 4], [3, 5, 9]).p_value, 4))
    0.2
    """
    first, second = samples_of(x, y, data, paired)
    require(1, "x", first)
    require(1, "y", second)
    first, side = first - mu, scipy_side(alternative)
    is_small = max(len(first), 0 if second is None else len(second)) < _EXACT_BELOW
    ranked = np.append(abs(first), 0) if second is None else np.append(first, second)
    is_exact = (is_small if exact is None else exact) and pd.Index(ranked).is_unique
    method: Any = "exact" if is_exact else "asymptotic"
    if second is not None:
        found = scipy.stats.mannwhitneyu(first, second, correct, side, method=method)
        return HypothesisTest("Wilcoxon rank sum test", statistic=found.statistic, p_value=found.pvalue)
    first = first[first != 0]
    if not first.size:  # The statistic has no variance, and only a one-sided correction moves it from 0.
        p_value = 1.0 if correct and side != "two-sided" else np.nan
        return HypothesisTest("Wilcoxon signed rank test", statistic=0.0, p_value=p_value)
    return HypothesisTest(
        "Wilcoxon signed rank test",
        statistic=scipy.stats.rankdata(abs(first))[first > 0].sum(),
        p_value=scipy.stats.wilcoxon(first, correction=correct, alternative=side, method=method).pvalue,
    )


@twin
def kruskal_test(
    x: ColumnLike | str, g: ColumnLike | None = None, *, data: pd.DataFrame | None = None
) -> HypothesisTest:
    """`kruskal.test`, of the values `x` in the groups `g`. `x` may be a formula such as `"score ~ group"`.

    >>> print(round(kruskal_test([1, 2, 4, 3, 5, 9], list("aaabbb")).p_value, 4))
    0.1266
    """
    samples = by_formula(x, data) if formulas.is_formula(x) else by_group(x, g)
    if len(samples) < 2:
        raise InputError("kruskal_test() needs values in two groups or more.")
    statistic, p_value = scipy.stats.kruskal(*samples)
    return HypothesisTest(
        "Kruskal-Wallis rank sum test", statistic=statistic, parameter=len(samples) - 1, p_value=p_value
    )


@twin
def shapiro_test(x: ColumnLike) -> HypothesisTest:
    """`shapiro.test`, of normality.

    >>> print(round(shapiro_test([1, 2, 4]).statistic, 4))
    0.9643
    """
    values = present(x)
    if not (3 <= len(values) <= 5000 and np.ptp(values)):
        raise InputError(Argument("x"), " needs 3 to 5,000 values, and they must vary.")
    found = scipy.stats.shapiro(values)
    return HypothesisTest("Shapiro-Wilk normality test", statistic=found.statistic, p_value=found.pvalue)
