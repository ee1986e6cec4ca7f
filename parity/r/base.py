"""Twins of base R, and of the tests and the linear model in its stats package."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.r._base.classical_tests import kruskal_test, shapiro_test, t_test, wilcox_test
from parity.r._base.linear_model import confint, lm, summary
from parity.r._base.multiple_tests import p_adjust
from parity.r._base.tests_of_correlation import cor_test
from parity.r._base.tests_of_counts import binom_test, chisq_test, mcnemar_test
from parity.r._base.variance_analysis import anova, aov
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
    "anova",
    "aov",
    "as_character",
    "as_data_frame_table",
    "as_matrix",
    "binom_test",
    "chisq_test",
    "confint",
    "cor_test",
    "cut",
    "factor",
    "format",
    "interaction",
    "kruskal_test",
    "lm",
    "make_names",
    "make_unique",
    "mcnemar_test",
    "merge",
    "modifyList",
    "p_adjust",
    "paste",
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
