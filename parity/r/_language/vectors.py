"""R's vectors and factors, held as NumPy arrays and Categoricals. Logicals with NA are objects."""

from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats, Ints
from parity.errors import InputError, UnsupportedError
from parity.r._language.as_character import as_text
from parity.r._language.collation import collation_key


def as_array(values: Any) -> Any:
    """An array of at least one dimension, in which logicals with NA stay logicals."""
    if isinstance(values, list | tuple) and is_logical(objects := np.array(values, dtype=object)):
        return objects
    return np.atleast_1d(values)


def as_vector(values: Any) -> Any:
    """A column as a Categorical, or as an array of text, logicals or numbers."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(values)
    if isinstance(values, pd.DataFrame | str):
        return values
    array = as_array(values) if isinstance(values, list | tuple) else np.asarray(values)
    if array.dtype.kind == "O" and not (is_text(array) or is_logical(array)):
        return as_numbers(array)
    return array


def is_text(values: Any) -> bool:
    """R's `is.character`."""
    array = np.asarray(values)
    return array.dtype.kind == "U" or (
        array.dtype.kind == "O" and any(isinstance(x, str) for x in array.flat)
    )


def is_logical(values: Any) -> bool:
    """R's `is.logical`."""
    array = np.asarray(values)
    return array.dtype.kind == "b" or (
        array.dtype.kind == "O" and pd.api.types.infer_dtype(array.ravel()) == "boolean"
    )


def as_numbers(values: Any) -> Floats:
    """Numbers or logicals as floats, with NaN for NA."""
    if isinstance(values, pd.Categorical) or is_text(values):
        raise InputError("it needs numbers, not text or a factor.")
    array = np.asarray(values)
    return (np.where(pd.isna(array), np.nan, array) if array.dtype.kind == "O" else array).astype(float)


def texts(values: Any) -> list[str]:
    """R's `as.character`, with "NA" for a missing value."""
    return [
        "NA" if pd.isna(x) else as_text(x) for x in np.atleast_1d(np.asarray(values, dtype=object)).tolist()
    ]


def factor_codes(x: Any, levels: Any = None) -> tuple[Ints, list[str]]:
    """Each value's level, or −1 if it has none; and the levels that occur, in R's order and as text."""
    codes, found = pd.factorize(x if isinstance(x, pd.Categorical) else np.atleast_1d(x))
    distinct = found.tolist()
    if levels is not None:
        wanted = texts(levels)
    elif isinstance(x, pd.Categorical):
        wanted = texts(x.categories[np.unique(x.codes[x.codes >= 0])])
    else:
        wanted = texts(sorted(distinct, key=(lambda v: collation_key(str(v))) if is_text(distinct) else None))
    position = {level: j for j, level in enumerate(dict.fromkeys(wanted))}
    return np.array([*(position.get(text, -1) for text in texts(distinct)), -1])[codes], list(position)


def factor(x: Any, levels: Any = None, labels: Any = None, *, ordered: bool | None = None) -> pd.Categorical:
    """R's `factor`."""
    codes, found = factor_codes(x, levels)
    names: Any = found if labels is None else texts(labels)
    if len(names) != len(found):
        error = UnsupportedError if len(names) == 1 else InputError  # R numbers a single label.
        raise error(f"`factor()` needs a label for each of the {len(found)} levels; got {len(names)}.")
    if len(set(names)) < len(names):
        raise UnsupportedError("`factor()` does not support repeated `labels`; merge the levels first.")
    return pd.Categorical.from_codes(
        codes, names, ordered=bool(getattr(x, "ordered", False) if ordered is None else ordered)
    )
