"""The twin of `psych::reverse.code`, and psych's keys."""

from typing import Any

import numpy as np
import pandas as pd

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats, TableLike
from parity.errors import InputError, UnsupportedError
from parity.r._objects.scores import read_numbers
from parity.r._objects.twin import twin
from parity.ratings._internal import as_frame


def item_names(frame: Any) -> list[str] | None:
    """The names of the columns, unless they are only numbered."""
    if frame is None or isinstance(frame.columns, pd.RangeIndex):
        return None
    return list(map(str, frame.columns))


def signs_of(keys: Any, names: list[str]) -> Floats:
    """1 or −1 for each item, from those signs or from the names of the items to reverse."""
    if keys is None:
        return np.ones(len(names))
    given = np.ravel(keys)
    if given.dtype.kind not in "biuf":
        if unknown := [str(key) for key in given if key not in names]:
            warn_degenerate(f"`keys` names {unknown}, which are no items. As in R, they are not used.")
        return np.where(np.isin(names, given), -1.0, 1.0)
    if len(given) != len(names):
        raise InputError(
            Argument("keys"), f" must have a sign for each of {len(names)} items; got {len(given)}."
        )
    if (np.abs(given) != 1).any():
        raise UnsupportedError(
            "Numbers are supported as ", Argument("keys"), f" only if 1 or -1; got {keys!r}."
        )
    return given.astype(float)


@twin
def reverse_code(
    keys: Any,
    items: TableLike,
    mini: ColumnLike | float | None = None,
    maxi: ColumnLike | float | None = None,
) -> pd.DataFrame:
    """`psych::reverse.code`: the items, with those that `keys` reverses taken from `mini + maxi`.

    The limits default to each item's own lowest and highest score. A reversed item's name gains a `-`.

    >>> reverse_code([1, -1], pd.DataFrame({"a": [1, 2], "b": [2, 5]}), mini=1, maxi=5).to_dict("list")
    {'a': [1.0, 2.0], 'b-': [4.0, 1.0]}
    """
    frame = as_frame(items)
    if frame is None or (names := item_names(frame)) is None:
        raise UnsupportedError("reverse_code() supports ", Argument("items"), " only with named columns.")
    scores, signs = read_numbers(frame, "items"), signs_of(keys, names)
    lowest = np.fmin.reduce(scores) if mini is None else np.asarray(mini, dtype=float)
    highest = np.fmax.reduce(scores) if maxi is None else np.asarray(maxi, dtype=float)
    if not {lowest.size, highest.size} <= {1, len(names)}:
        raise InputError(Argument("mini"), " and `maxi` must each be one number, or one for each item.")
    columns = [name + "-" * bool(sign < 0) for name, sign in zip(names, signs, strict=True)]
    keyed = np.where(signs < 0, lowest + highest - scores, scores)
    if np.any(np.abs(keyed) > 999):
        raise UnsupportedError(
            "reverse_code() does not support ", Argument("items"), " beyond 999, which R drops."
        )
    return pd.DataFrame(keyed, frame.index, columns)
