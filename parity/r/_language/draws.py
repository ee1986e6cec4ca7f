"""`sample`, `runif` and `rnorm`, on R's random stream."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from parity._core.types import Floats
from parity.errors import InputError
from parity.r._language.random_stream import STREAM
from parity.r._objects.twin import twin

_FIRST_BITS = 2**27


def _without_replacement(n: int, size: int) -> list[int]:
    """The last element that is left takes the place of the one that is drawn."""
    left, drawn = list(range(n)), []
    for _ in range(size):
        place = STREAM.indices(len(left), 1)[0]
        drawn.append(left[place])
        left[place] = left[-1]
        left.pop()
    return drawn


@twin
def sample(x: Any, size: int | None = None, replace: bool = False) -> Any:
    """`sample`: some of the elements of `x`, or of its rows, or of the numbers from 1 to `x`.

    >>> STREAM.seed(1)
    >>> sample(5).tolist()
    [1, 4, 3, 5, 2]
    """
    x = np.arange(1, int(x) + 1) if np.ndim(x) == 0 else x
    size = len(x) if size is None else int(size)
    if size > len(x) and not (replace and len(x)):
        raise InputError(
            f"A sample of {size} cannot be drawn from {len(x)}{' without replacement' * (not replace)}."
        )
    places = STREAM.indices(len(x), size) if replace else _without_replacement(len(x), size)
    return x.iloc[places] if isinstance(x, pd.Series | pd.DataFrame) else np.asarray(x)[places]


@twin
def runif(n: int, min: Any = 0, max: Any = 1) -> Floats:
    """`runif`: uniform numbers between two bounds."""
    low, high = np.resize(min, int(n)), np.resize(max, int(n))
    return low + (high - low) * STREAM.uniform(int(n))


@twin
def rnorm(n: int, mean: Any = 0, sd: Any = 1) -> Floats:
    """`rnorm`: normal quantiles of uniform numbers, each of which is made of two."""
    first, second = STREAM.uniform(2 * int(n)).reshape(-1, 2).T
    standard = special.ndtri((np.floor(_FIRST_BITS * first) + second) / _FIRST_BITS)
    return np.resize(mean, int(n)) + np.resize(sd, int(n)) * standard
