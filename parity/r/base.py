"""Twins of base R, and of the tests and the linear models in its stats package."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.r._base.classical_tests import kruskal_test, shapiro_test, t_test, wilcox_test
from parity.r._base.generalized_model import glm
from parity.r._base.linear_model import lm, summary
from parity.r._base.model_methods import AIC, BIC, confint, confint_default, logLik, predict, residuals, vcov
from parity.r._base.multiple_tests import p_adjust
from parity.r._base.tests_of_correlation import cor_test
from parity.r._base.tests_of_counts import binom_test, chisq_test, mcnemar_test
from parity.r._base.tests_of_groups import bartlett_test, friedman_test, ks_test, pairwise_t_test, var_test
from parity.r._base.tests_of_proportions import fisher_test, prop_test
from parity.r._base.variance_analysis import TukeyHSD, anova, aov
from parity.r._data.factors import as_data_frame_table, cut, factor, interaction, set_levels, table
from parity.r._data.merging import merge
from parity.r._data.names import make_names, make_unique
from parity.r._data.text import as_character, as_matrix, format, paste, sprintf
from parity.r._language import vectors
from parity.r._language.draws import rnorm, runif, sample
from parity.r._language.random_stream import STREAM
from parity.r._objects.editing import modifyList
from parity.r._objects.twin import twin

__all__ = [
    "AIC",
    "BIC",
    "TukeyHSD",
    "anova",
    "aov",
    "as_character",
    "as_data_frame_table",
    "as_matrix",
    "bartlett_test",
    "binom_test",
    "chisq_test",
    "confint",
    "confint_default",
    "cor_test",
    "cut",
    "factor",
    "fisher_test",
    "format",
    "friedman_test",
    "glm",
    "interaction",
    "kruskal_test",
    "ks_test",
    "lm",
    "logLik",
    "make_names",
    "make_unique",
    "mcnemar_test",
    "merge",
    "modifyList",
    "p_adjust",
    "pairwise_t_test",
    "paste",
    "predict",
    "prop_test",
    "residuals",
    "rnorm",
    "round",
    "runif",
    "sample",
    "set_levels",
    "set_random_seed",
    "set_seed",
    "shapiro_test",
    "sprintf",
    "summary",
    "t_test",
    "table",
    "var_test",
    "vcov",
    "wilcox_test",
]


@twin
def set_seed(seed: int) -> None:
    """`set.seed`: from here on, the twins draw the random numbers that R draws."""
    if not abs(seed) < 2**31:
        raise InputError(f"`seed` must be an integer that R can hold, below 2**31 in size; got {seed!r}.")
    STREAM.seed(int(seed))


@twin
def set_random_seed(state: Sequence[int]) -> None:
    """`.Random.seed <- state`: take up R's stream at any point, such as after draws that have no twin."""
    if len(state) != 626 or state[0] % 100 != 3 or state[0] // 10_000 != 1:
        raise UnsupportedError(
            Argument("state"), " must be that of R's default generator: Mersenne-Twister with Rejection."
        )
    STREAM.state = [int(word) for word in state[1:]]


@twin
def round(x: Any, digits: int = 0) -> Any:
    """`round`: the nearer of the two neighbours with so many decimals, or else the even one.

    NumPy gives 9.4 for the first value here, and Python 7.5 for the second.

    >>> round([9.35, 7.45], 1).tolist()
    [9.3, 7.4]
    """
    if isinstance(x, pd.DataFrame):
        return x.apply(round, digits=digits)
    values, scale = np.asarray(x), 10.0**digits
    if values.dtype.kind in "iub" and digits >= 0:
        return x
    values = vectors.as_numbers(values)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.floor(values * scale)
        below, above = steps / scale, np.ceil(values * scale) / scale
        down, up = values - below, above - values
        rounded = np.where((down < up) | ((down == up) & (steps % 2 == 0)), below, above)
    rounded = np.where(abs(steps) < 1e15, rounded, values)  # Beyond that, there are no digits to drop.
    return pd.Series(rounded, x.index, name=x.name) if isinstance(x, pd.Series) else rounded[()]


def __dir__() -> list[str]:
    return __all__
