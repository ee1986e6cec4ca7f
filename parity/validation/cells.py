"""Flatten any result, R's or ours, to cells: one scalar at one path.

A list gives `name` or `parent$name`, an unnamed list `parent[1]`, a vector `name[2]` or `name[label]`, and a
matrix or data frame `name[row,column]`. An axis with several labels also gives their order, as `name@rows`,
`name@columns` or `name@names`. NULL gives no cell; NA and NaN give the value None.
"""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import product
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from parity._rsession.literals import TIMES
from parity._rsession.values import Array, Labels, distinct

Scalar = float | int | bool | str | None
Cells = dict[str, Scalar]
T = TypeVar("T")

_SCALARS = (float, int, str, np.generic, type(pd.NA))
_NUMBER = re.compile(r"-?(?:Inf|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|NaN|NA")


def flatten(value: Any) -> Cells:
    cells: Cells = {}
    _visit(value, "", cells)
    return cells


def _visit(value: Any, path: str, cells: Cells) -> None:
    if value is None:
        return
    if type(value) is Array:
        _visit_array(value, path, cells)
    elif isinstance(value, TIMES):
        cells[path or "value"] = _time_text(value)
    elif isinstance(value, _SCALARS):
        cells[path or "value"] = _scalar(value)
    elif isinstance(value, Mapping):
        for name, item in value.items():
            _visit(item, f"{path}${name}" if path else str(name), cells)
    else:
        _visit_array(_as_array(value), path, cells)


def _scalar(value: Any) -> Scalar:
    if isinstance(value, np.generic):
        value = value.item()
    return None if value is pd.NA or value != value else value


def _time_text(value: Any) -> str | None:
    """One text for one moment, whatever its type or zone. A time without a zone is taken as UTC."""
    if pd.isna(value):
        return None
    if isinstance(value, timedelta | np.timedelta64):
        return str(pd.Timedelta(value).round("us"))
    time = pd.Timestamp(value)
    return str((time.tz_convert(None) if time.tz else time).round("us")).removesuffix(" 00:00:00")


def for_json(value: Scalar) -> Scalar:
    """JSON has no infinity, so it is spelt as R spells it."""
    return ("Inf" if value > 0 else "-Inf") if isinstance(value, float) and math.isinf(value) else value


def show(value: Scalar) -> str:
    """A value as a report prints it, with every digit."""
    return "NA" if value is None else str(value)


def _labels(index: "pd.Index[Any]") -> Labels:
    return None if isinstance(index, pd.RangeIndex) else index.tolist()


def _listed(array: "np.ndarray[Any, Any]") -> list[Any]:
    """In column order. For times, `tolist` may give bare nanoseconds."""
    flat = array.ravel(order="F")
    return list(flat) if flat.dtype.kind in "mM" else flat.tolist()


def _as_array(value: Any) -> Array:
    match value:
        case pd.DataFrame():
            values = _listed(value.to_numpy())
            return Array(values, value.shape, (_labels(value.index), _labels(value.columns)))
        case pd.Series():
            return Array(value.tolist(), value.shape, (_labels(value.index),))
        case np.ndarray():
            return Array(_listed(value), value.shape, (None,) * value.ndim)
        case list() | tuple() | range() | pd.Index() | pd.api.extensions.ExtensionArray():
            return Array(list(value), (len(value),), (None,))
    raise TypeError(f"A {type(value).__name__} cannot be compared cell by cell.")


def _paths(path: str, axes: Sequence[Sequence[str]]) -> list[str]:
    """Those of an array's cells, in column order."""
    return [f"{path}[{','.join(reversed(index))}]" for index in product(*reversed(axes))]


@lru_cache(maxsize=4096)
def _positions(path: str, shape: tuple[int, ...]) -> list[str]:
    """The paths of an array without labels. A single value needs no position."""
    if math.prod(shape) == 1:
        return [path or "value"]
    return _paths(path, [list(map(str, range(1, size + 1))) for size in shape])


def _visit_array(array: Array, path: str, cells: Cells) -> None:
    if not any(array.labels):
        paths = _positions(path, array.shape)
    else:
        axes = [
            list(map(str, range(1, size + 1))) if labels is None else distinct(labels)
            for size, labels in zip(array.shape, array.labels, strict=True)
        ]
        axis_names = ["names"] if len(axes) == 1 else ["rows", "columns"]
        for name, labels, axis in zip(axis_names, array.labels, axes, strict=False):
            if labels is not None and len(axis) > 1:
                cells[f"{path}@{name}"] = " | ".join(axis)
        paths = _paths(path, axes)
    for where, value in zip(paths, array.values, strict=True):
        if type(value) in (float, int, str, bool):
            cells[where] = value if value == value else None
        elif value is None:
            cells[where] = None
        else:
            _visit(value, where, cells)


@lru_cache(maxsize=4096)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern covers the cells below what it names: `beta` covers `beta[1,1]`, but not `beta.f`."""
    groups = "|".join(f"({'.*'.join(map(re.escape, pattern.split('*')))})" for pattern in patterns)
    return re.compile(rf"(?:{groups or '(?!)'})(?=[\[$@]|\Z)", re.DOTALL)


@lru_cache(maxsize=1 << 16)
def first_match(patterns: tuple[str, ...], path: str) -> str | None:
    """The first of `patterns` that covers a cell."""
    found = _compiled(patterns).match(path)
    return patterns[found.lastindex - 1] if found and found.lastindex else None


def lookup(rules: Mapping[str, T], path: str, default: T) -> T:
    pattern = first_match(tuple(rules), path)
    return default if pattern is None else rules[pattern]


def without(cells: Cells, patterns: tuple[str, ...]) -> Cells:
    if not patterns:
        return cells
    return {path: value for path, value in cells.items() if first_match(patterns, path) is None}


def with_numbers_read(cells: Cells, patterns: tuple[str, ...]) -> Cells:
    """Read the numbers out of text: "(0.1,1)" at `ci` gives `ci[1]` and `ci[2]`, and "0.1" stays at `ci`."""
    if not patterns:
        return cells
    read: Cells = {}
    for path, value in cells.items():
        found = _NUMBER.findall(value) if isinstance(value, str) and first_match(patterns, path) else []
        if found and "@" not in path:
            _visit([None if text == "NA" else float(text) for text in found], path, read)
        else:
            read[path] = value
    return read
