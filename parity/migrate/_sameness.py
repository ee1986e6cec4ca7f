"""Whether a value that Python computed or printed is the one that R had.

Values count, and so do the names of columns and the levels of factors. Types do not: R has no scalars, and
pandas no missing integers.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from parity._rsession.values import decode
from parity.migrate._trace import PROVED_PARTS, Encoded
from parity.r._internal import BaseResult, RList, TukeyComparisons, texts
from parity.validation._internal import Cells, Scalar, flatten

RESULT = "(result)"
OTHER = "(other)"
EDITED = "(edited)"
"""It marks a result and the components that the script has assigned to it."""
COMPUTED = 1e-9
"""The relative difference that is allowed between two ways of doing the same arithmetic."""
PRINTED = 1e-6
"""R prints seven digits."""

_TOKEN = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|([^\W\d_]+)")
_ROW_NUMBER = re.compile(r"(?<=\[)\d+(?=[,\]])")
_LINE_ENDS = re.compile(r"[\r\n]+")
_NAN = re.compile(r"\b(nan|NaN)\b")
_MISSING = ("na", "nan", "none")


def is_close(ours: Scalar, theirs: Scalar, relative: float = COMPUTED) -> bool:
    if isinstance(ours, float | int) and isinstance(theirs, float | int):
        return math.isclose(ours, theirs, rel_tol=relative, abs_tol=1e-12)
    return ours == theirs


def marker(node: Encoded, kind: str) -> Any:
    """What statements.R put in place of a twin's result, or of something that is no data."""
    is_marked = isinstance(node, dict) and node["type"] == "list" and node.get("names") == [kind]
    return node["values"][0] if is_marked else None


def calls_behind(node: Encoded, results: Mapping[int, Any]) -> list[int]:
    """The numbers of the calls among `results` that gave this value in R. Equal calls give equal values."""
    numbers = marker(node, RESULT)
    return [number for number in decode(numbers) if number in results] if numbers else []


def is_data(node: Encoded) -> bool:
    if not isinstance(node, dict) or node["type"] not in ("list", "data.frame"):
        return True
    return not marker(node, RESULT) and not marker(node, OTHER) and all(map(is_data, node["values"]))


def _same_vector(ours: Any, node: Encoded) -> bool:
    if isinstance(ours, Mapping):
        ours = list(ours.values())
    theirs = decode(node)
    right = theirs.values if isinstance(node, dict) else [theirs]
    own = np.asarray(ours, dtype=object)
    if isinstance(node, dict) and min(node.get("dim", [0])) > 1 and own.shape != tuple(node["dim"]):
        return False
    if isinstance(node, dict) and node["type"] == "factor":
        dtype = getattr(ours, "dtype", None)
        if not isinstance(dtype, pd.CategoricalDtype) or texts(dtype.categories) != node["levels"]:
            return False
        own = np.where(pd.isna(own), np.array(None), texts(own))
    values = np.where(pd.isna(own), np.array(None), own).ravel("F").tolist()
    if own.size == 1 and isinstance(values[0], str) and isinstance(right[0], str):
        return same_tokens(values[0], right[0])
    return len(values) == len(right) and (values == right or all(map(same_cell, map(_plain, values), right)))


def same_cell(ours: Scalar, theirs: Scalar) -> bool:
    """R's readers change the ends of lines within text, and spell a number among text with 17 digits.

    Where an f-string has a missing number, it says nan, and R says NA.
    """
    if not (isinstance(ours, str) and isinstance(theirs, str)):
        return is_close(ours, theirs)
    with suppress(ValueError):
        if len(theirs) > 15 and "." in theirs:
            return float(ours) == float(theirs)
    return _LINE_ENDS.split(_NAN.sub("NA", ours)) == _LINE_ENDS.split(_NAN.sub("NA", theirs))


def _plain(value: Any) -> Scalar:
    """A value as a cell holds it: a date is text, and what is missing is None."""
    return value if isinstance(value, str) else next(iter(flatten(value).values()), None)


def _to_four_digits(x: Any) -> float:
    return float(format(x, ".4f" if abs(x) < 1 else ".4g"))


def _proved_parts(value: Any) -> Any:
    """What statements.R keeps of a classical test or a linear model. Any other value is kept whole."""
    if isinstance(value, TukeyComparisons):
        return {term: table.map(_to_four_digits) for term, table in value.items()}
    is_partly_kept = isinstance(value, BaseResult)
    return {name: value[name] for name in PROVED_PARTS if name in value} if is_partly_kept else value


def is_same(ours: Any, node: Encoded, results: Mapping[int, Any]) -> bool:
    """`results` are Python's results of the calls to twins, by their numbers."""
    if marker(node, RESULT):
        return any(ours is results[number] for number in calls_behind(node, results))
    if edited := marker(node, EDITED):
        changes = edited["values"][1]
        pairs = zip(changes["names"], changes["values"], strict=True)
        return isinstance(ours, RList) and all(is_same(ours.get(name), new, results) for name, new in pairs)
    if marker(node, OTHER) == "error":
        return isinstance(ours, Exception)
    if marker(node, OTHER) == "figure":
        return ours is None
    ours = _proved_parts(ours)
    if node is None or (isinstance(node, dict) and not node["values"] and node["type"] != "data.frame"):
        return ours is None or (
            isinstance(ours, Mapping | Sequence | np.ndarray | pd.Series) and not len(ours)
        )
    if not isinstance(node, dict) or node["type"] not in ("list", "data.frame"):
        return not isinstance(ours, RList) and ours is not None and _same_vector(ours, node)
    if node["type"] == "data.frame":
        if node["nrow"] == len(node["names"]) == 1 and np.isscalar(ours):  # One cell of a tibble.
            return is_same(ours, node["values"][0], results)
        if (
            not isinstance(ours, pd.DataFrame)
            or list(ours.columns) != node["names"]
            or len(ours) != node["nrow"]
        ):
            return False
        parts = [ours.iloc[:, index] for index in range(ours.shape[1])] if len(ours) else []
        return all(
            is_same(part, column, results) for part, column in zip(parts, node["values"], strict=False)
        )
    if isinstance(ours, pd.Series) and not marker(node, OTHER):  # A column of lists.
        ours, node = list(ours), {"type": "list", "values": node["values"]}
    if marker(node, OTHER) or not isinstance(ours, Mapping | list):
        return False
    if "names" in node and (not isinstance(ours, Mapping) or texts(list(ours)) != node["names"]):
        return False
    items = list(ours.values()) if isinstance(ours, Mapping) else ours
    return len(items) == len(node["values"]) and all(
        map(is_same, items, node["values"], [results] * len(items))
    )


def tokens(value: Any) -> Iterator[Scalar]:
    """The numbers and words in something that is printed, without its layout or its labels."""
    value = _proved_parts(value)
    if isinstance(value, RList):
        yield RESULT
    elif isinstance(value, str):
        for number, word in _TOKEN.findall(value):
            yield float(number) if number else "na" if word.lower() in _MISSING else word.lower()
    elif pd.api.types.is_scalar(value) or not isinstance(value, Iterable):
        is_plain = (
            not pd.isna(value) and isinstance(value, float | int | np.number) and not isinstance(value, bool)
        )
        yield from [float(value)] if is_plain and math.isfinite(value) else tokens(str(_plain(value)))
    else:
        items = value.values() if isinstance(value, Mapping) else value
        for item in (
            items if isinstance(value, Mapping | list) else np.asarray(value, dtype=object).ravel("F")
        ):
            yield from tokens(item)


def same_tokens(ours: Any, theirs: Any, relative: float = PRINTED) -> bool:
    own, right = list(tokens(ours)), list(tokens(theirs))
    return len(own) == len(right) and all(is_close(a, b, relative) for a, b in zip(own, right, strict=True))


def _as_printed(node: Encoded) -> Any:
    if marker(node, RESULT) or marker(node, EDITED):
        return RList({})
    if marker(node, OTHER) == "figure":
        return None
    if not isinstance(node, dict):
        return [] if node is None else node
    return (
        list(map(_as_printed, node["values"]))
        if node["type"] in ("list", "data.frame")
        else decode(node).values
    )


def has_numbers(node: Encoded) -> bool:
    return any(isinstance(token, float) for token in tokens(_as_printed(node)))


def prints_the_same(ours: list[Any], nodes: Sequence[Encoded]) -> bool:
    return same_tokens(ours, list(map(_as_printed, nodes)))


def same_argument(ours: Any, theirs: Any) -> bool:
    """For a plot, whose drawing is not compared. Estimates in its arguments may be R's, or ours."""
    return callable(theirs) if callable(ours) else same_tokens(ours, theirs, 1e-3)


def paired_cells(first: Cells, second: Cells) -> dict[str, str] | None:
    """For each path in one result, that of the same cell in another, whose rows may have other numbers."""

    def counted(cells: Cells) -> list[str]:
        return [path for path, x in cells.items() if not ("@" in path and re.fullmatch(r"[\d |#.]+", str(x)))]

    ours, theirs = counted(first), counted(second)
    is_alike = [_ROW_NUMBER.sub("", path) for path in ours] == [_ROW_NUMBER.sub("", path) for path in theirs]
    return dict(zip(ours, theirs, strict=True)) if is_alike else None
