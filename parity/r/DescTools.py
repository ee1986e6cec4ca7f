"""The twin of DescTools' `CCC`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from parity._core.checks import check_level
from parity._core.messages import Argument
from parity._core.types import ColumnLike
from parity.errors import InputError, UnsupportedError
from parity.r._base.hypothesis_test import pairs, require
from parity.r._objects.twin import twin

__all__ = ["CCC"]


@twin
def CCC(
    x: ColumnLike, y: ColumnLike, ci: str = "z-transform", conf_level: float = 0.95, na_rm: bool = False
) -> dict[str, Any]:
    """`DescTools::CCC`: Lin's concordance correlation with its limits, its shifts, and the differences.

    >>> CCC([1, 2, 4, 5, 7], [3, 5, 6, 6, 9])["rho.c"]["est"].round(3).item()
    0.643
    """
    first, second = pairs(x, y)
    if ci != "z-transform" or (len(first) < len(np.asarray(x)) and not na_rm):
        raise UnsupportedError(
            "CCC() supports only the default ", Argument("ci"), ", and gaps only with `na.rm`."
        )
    require(3, "x", first)
    if not (np.ptp(first) and np.ptp(second)):
        raise InputError("CCC() needs values that vary.")
    r, scale = np.corrcoef(first, second)[0, 1], second.std() / first.std()
    shift = (second.mean() - first.mean()) / np.sqrt(first.std() * second.std())
    accuracy = 2 / (scale + 1 / scale + shift**2)
    rho, rest = r * accuracy, 1 - (r * accuracy) ** 2
    # Lin's (2000) variance of Fisher's z.
    terms = (1 - r**2) * rest + 2 * rho * (1 - rho) * shift**2 * r - rho**2 * shift**4 / 2
    error = accuracy * np.sqrt(terms / (len(first) - 2)) / (rest or np.nan)
    half = stats.norm.ppf((1 + check_level(conf_level, "conf.level")) / 2) * error
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(rho) + np.array([-half, half]))
    return {
        "rho.c": pd.DataFrame({"est": [rho], "lwr.ci": low, "upr.ci": high}),
        "s.shift": scale,
        "l.shift": shift,
        "C.b": accuracy,
        "blalt": pd.DataFrame({"mean": (first + second) / 2, "delta": first - second}),
    }


def __dir__() -> list[str]:
    return __all__
