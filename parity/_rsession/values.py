"""R's values in Python: read from the worker's JSON, and converted by the twins' conventions."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from parity._rsession.expressions import BY_ROW, MATRIX
from parity._rsession.literals import zone_name
from parity.r._internal import RList

Labels = list[str] | None

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


class Array(NamedTuple):
    """A vector, matrix, table or data frame, in column order. Far cheaper to make than a DataFrame."""

    values: Sequence[Any]
    shape: tuple[int, ...]
    labels: tuple[Labels, ...]


def _elements(node: dict[str, Any]) -> list[Any]:
    """JSON has no infinity, so doubles spell it as text. NA and NaN are null."""
    if node["type"] == "double":
        return [float(value) if isinstance(value, str) else value for value in node["values"]]
    return node["values"]


def _fields(node: dict[str, Any], convert: Any) -> Any:
    items = [convert(item) for item in node["values"]]
    if "names" not in node:
        return items
    return dict(zip(distinct(node["names"]), items, strict=True))


def distinct(labels: Sequence[Any]) -> list[str]:
    """Labels as text, with the position standing in for an empty one and added to a repeated one."""
    found: dict[str, None] = {}
    for position, label in enumerate(labels, start=1):
        text = f"{label:.15g}" if isinstance(label, float) else str(label)
        text = str(position) if label is None or not text else text
        while text in found:
            text += f"#{position}"
        found[text] = None
    return list(found)


def decode(node: Any) -> Any:
    """The worker's JSON as dicts, lists, scalars and `Array`s. What is not data, such as a call, is None."""
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "list":
            return _fields(node, decode) if "dim" not in node else _array(node, map(decode, node["values"]))
        case "data.frame":
            columns = [decode(column) for column in node["values"]]
            if all(isinstance(column, Array) and len(column.shape) == 1 for column in columns):
                values = [value for column in columns for value in column.values]
                return Array(values, (node["nrow"], len(columns)), (node.get("rows"), node["names"]))
            return _fields(node, decode)
        case "other":
            return None
    return _array(node, _elements(node))


def _array(node: dict[str, Any], values: Any) -> Array:
    values = list(values)
    if "dim" in node:
        return Array(values, tuple(node["dim"]), tuple(node.get("dimnames") or [None] * len(node["dim"])))
    return Array(values, (len(values),), (node.get("names"),))


def _times(node: dict[str, Any]) -> Any:
    """Dates as `datetime.date`, and times and durations as pandas has them, to the microsecond."""
    values = [None if value is None or math.isinf(value) else value for value in _elements(node)]
    if node["time"] == "date":
        dates = [None if day is None else date(1970, 1, 1) + timedelta(math.floor(day)) for day in values]
        return np.array(dates, dtype=object)
    unit = 10**6 * _SECONDS[node.get("units", "secs")]
    microseconds = [None if value is None else round(Fraction(value) * unit) for value in values]
    if node["time"] == "duration":
        return pd.TimedeltaIndex(np.array(microseconds, "timedelta64[us]")).array
    times = pd.DatetimeIndex(np.array(microseconds, "datetime64[us]"), tz="UTC")
    return times.tz_convert(zone_name(node["zone"])).array


def _vector(node: dict[str, Any]) -> Any:
    if "time" in node:
        return _times(node)
    values = _elements(node)
    if node["type"] == "factor":
        return pd.Categorical(values, categories=node["levels"], ordered=node["ordered"])
    # Nothing but NA is logical in R, whatever it stands for, so that stays NaN.
    has_gaps = None in values and any(value is not None for value in values)
    if node["type"] == "character" or (node["type"] == "logical" and has_gaps):
        return np.array(values, dtype=object)
    if node["type"] == "double" or None in values:
        return np.array([math.nan if value is None else value for value in values], dtype=float)
    return np.array(values, dtype=bool if node["type"] == "logical" else int)


def to_python(node: Any) -> Any:
    """The worker's JSON as a twin would return it: mappings, DataFrames, Series, arrays and scalars."""
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "list":
            fields = _fields(node, to_python)
            return RList(fields) if isinstance(fields, dict) else fields
        case "data.frame":
            columns = _fields(node, _column)
            return _with_notes(pd.DataFrame(columns, index=node.get("rows") or range(node["nrow"])), node)
        case "other":
            return None
    vector = _vector(node)
    shape, labels = _array(node, vector)[1:]
    if len(shape) == 1:
        if labels[0] is not None or "notes" in node:
            return _with_notes(pd.Series(vector, index=labels[0]), node)
        return vector.tolist()[0] if shape == (1,) else vector
    array = np.asarray(vector, dtype=object if "time" in node else None).reshape(shape, order="F")
    if len(shape) == 2 and any(axis is not None for axis in labels):
        frame = pd.DataFrame(array, index=labels[0], columns=labels[1])
        frame.attrs[MATRIX] = True
        return frame
    return array


def _with_notes(effects: Any, node: dict[str, Any]) -> Any:
    """What R's `escalc` noted about effects, in `attrs`, as its twin leaves it."""
    for name, noted in node.get("notes", {}).items():
        effects.attrs[name] = dict(zip(effects.index, noted, strict=True)) if name in BY_ROW else noted
    return effects


def _column(node: Any) -> Any:
    """A matrix or a frame within a frame has one of its rows in each cell."""
    if _is_column(node):
        return _vector(node)
    cells = to_python(node)
    return list(cells.to_numpy() if isinstance(cells, pd.DataFrame) else cells)


def _is_column(node: Any) -> bool:
    """A matrix of one column, such as `scale` gives, counts as one."""
    return node["type"] not in ("list", "data.frame") and math.prod(node.get("dim", [])[1:]) == 1
