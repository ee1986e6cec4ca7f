"""An R call held as data, and written out as R source."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from parity._core.frames import as_pandas
from parity._rsession import literals
from parity._rsession.literals import argument_name, can_name_an_argument

MATRIX = "r_matrix"
"""Set in a DataFrame's `attrs`, it says that R had it as a matrix."""

BY_ROW = ("ni", "slab")
"""Beside a `measure` in `attrs`, these map row labels to what `escalc` noted about each effect."""

_SHOWN_IN_BRIEF = 24
_OPTIONS_OF_DATA_FRAME = {"row.names", "check.rows", "check.names", "fix.empty.names", "stringsAsFactors"}


@dataclass(frozen=True, eq=False)
class Call:
    """`package::function(*args, **kwargs)`, with R's argument names. An argument may be a `Call` itself."""

    function: str
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    retraced: "Call | None" = None
    """What stands for this call when solvers are tightened; see `Contract.retrace`."""

    def replacing(self, **kwargs: Any) -> "Call":
        """The same call with these arguments added or replaced."""
        return Call(self.function, self.args, {**self.kwargs, **kwargs})

    def argument(self, name: str, position: int | None = None, default: Any = None) -> Any:
        """The argument that was given by `name` or at `position`."""
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.kwargs.get(name, default)


@dataclass(frozen=True, eq=False)
class Code:
    """R source in which `$1`, `$2`, ... stand for `values`. `python(*values)` is what a twin gets for it."""

    source: str
    values: tuple[Any, ...] = ()
    python: Callable[..., Any] | None = None


class InputQuery(Code):
    """R code that only reads a call's input, so that any version of its packages may run it."""


class Unnamed(list[Any]):
    """An R list without names, where a plain list would be taken for a vector or a matrix."""


def r_function(name: str) -> Callable[..., Call]:
    """A maker of calls: `rma = r_function("metafor::rma")`, then `rma(yi, vi, method="DL")`."""
    return lambda *args, **kwargs: Call(name, args, kwargs)


def paired(source: str, python: Any) -> Code:
    """An argument that the two languages spell differently, such as a function."""
    return Code(source, python=lambda: python)


def unquoted(text: str) -> Code:
    """A formula or a column name: bare in R, text for the twin."""
    return paired(text, text)


def labelled_matrix(frame: pd.DataFrame) -> Code:
    """A DataFrame that R gets as a matrix with row and column names."""
    return Code("as.matrix($1)", (frame,), python=lambda same: same)


def to_r(value: Any, *, brief: bool = False) -> str:
    """R source for a value. With `brief`, long data shrink to a placeholder that gives their size.

    Numbers become doubles. None is NULL, but NA inside a vector, as NaN is. A list of scalars is a vector,
    a list of such lists a matrix by rows, and a mapping or any other list an R list.
    """
    write = partial(to_r, brief=brief)
    match value:
        case None:
            return "NULL"
        case Call():
            return _call(value.function, [write(arg) for arg in value.args], value.kwargs, write)
        case Code() if not value.values:
            return value.source
        case Code():
            return re.sub(r"\$(\d+)", lambda slot: write(value.values[int(slot[1]) - 1]), value.source)
        case Mapping() if not all(can_name_an_argument(str(name)) for name in value):
            return f"setNames({write(Unnamed(value.values()))}, {write([str(name) for name in value])})"
        case Mapping():
            return _call("list", [], value, write)
        case pd.DataFrame() if value.attrs.get(MATRIX) and not brief:
            labels = [None if isinstance(axis, pd.RangeIndex) else list(axis) for axis in value.axes]
            return f"structure({write(value.to_numpy())}, dimnames = list({', '.join(map(write, labels))}))"
        case pd.DataFrame():
            return f"<data frame {len(value)} x {value.shape[1]}>" if brief else _data_frame(value)
        case pd.Series():
            vector = write(value.array) if brief else _noted(value)
            if isinstance(value.index, pd.RangeIndex):
                return vector
            return f"setNames({vector}, {write([str(label) for label in value.index])})"
        case pd.Categorical():
            levels = write(value.categories.tolist())
            return f"{'ordered' if value.ordered else 'factor'}({write(value.tolist())}, levels = {levels})"
        case pd.api.extensions.ExtensionArray() | pd.Index():
            return write(value.tolist())
        case np.ndarray() if value.dtype.kind in "mM":  # Their `tolist` may give bare nanoseconds.
            return _array(list(value.ravel()), value.shape, brief)
        case np.ndarray():
            return _array(value.ravel().tolist(), value.shape, brief)
        case list() | tuple() | range():
            return _sequence(value, brief)
    converted = as_pandas(value, date_as_object=True)
    return literals.scalar(value) if converted is value else write(converted)


def _call(function: str, args: list[str], kwargs: Mapping[Any, Any], write: Callable[[Any], str]) -> str:
    named = [f"{argument_name(str(name))} = {write(value)}" for name, value in kwargs.items()]
    return f"{function}({', '.join(args + named)})"


def _is_vector(items: Any) -> bool:
    return (
        type(items) is not Unnamed
        and isinstance(items, list | tuple | range)
        and all(map(pd.api.types.is_scalar, items))
    )


def _sequence(items: Sequence[Any], brief: bool) -> str:
    if _is_vector(items):
        return _array(items, (len(items),), brief)
    if type(items) is not Unnamed and all(_is_vector(row) and len(row) == len(items[0]) for row in items):
        return _array([item for row in items for item in row], (len(items), len(items[0])), brief)
    return f"list({', '.join(to_r(item, brief=brief) for item in items)})"


def _array(items: Sequence[Any], shape: tuple[int, ...], brief: bool) -> str:
    """`items` run by rows."""
    if brief and len(items) > _SHOWN_IN_BRIEF:
        return f"<{' x '.join(map(str, shape))} values>"
    vector = literals.vector(items)
    if len(shape) < 2:
        return vector
    if vector.startswith((".Date", ".POSIXct", ".difftime")):  # `matrix` would leave bare numbers.
        positions = np.arange(len(items)).reshape(shape).ravel(order="F").tolist()
        return f"structure({literals.vector([items[i] for i in positions])}, dim = {to_r(shape)})"
    if len(shape) == 2:
        return f"matrix({vector}, {shape[0]}, {shape[1]}, byrow = TRUE)"
    return f"aperm(array({vector}, {to_r(shape[::-1])}))"


def _noted(effects: "pd.Series[Any]") -> str:
    """A vector, with the attributes that `escalc` would have given it."""
    notes = effects.attrs
    if "measure" not in notes:
        return to_r(effects.array)
    by_row = {name: [notes[name].get(row) for row in effects.index] for name in BY_ROW if name in notes}
    return to_r(Call("structure", (effects.array,), {"measure": notes["measure"], **by_row}))


def _columns(frame: pd.DataFrame) -> list[str]:
    """Plain numbers and text are taken all at once, as pandas is slow to hand out a column."""
    if "measure" not in frame.attrs and all(each.kind in "biuf" or each == "str" for each in frame.dtypes):
        return list(map(literals.vector, frame.to_numpy(dtype=object).T.tolist()))
    effects = frame.attrs.get("column", "yi")
    return [_noted(column) if name == effects else to_r(column.array) for name, column in frame.items()]


def _data_frame(frame: pd.DataFrame) -> str:
    effects = frame.attrs.get("column", "yi")
    names, columns = list(map(str, frame.columns.tolist())), _columns(frame)
    is_named_later = any(name in _OPTIONS_OF_DATA_FRAME or not can_name_an_argument(name) for name in names)
    parts = [
        f"{'column' if is_named_later else argument_name(name)} = {column}"
        for name, column in zip(names, columns, strict=True)
    ]
    if not pd.api.types.is_integer_dtype(frame.index):
        parts.append(f"row.names = {to_r([str(label) for label in frame.index])}")
    elif len(frame) and not names:
        parts.append(f"row.names = seq_len({len(frame)})")
    source = f"data.frame({', '.join([*parts, 'check.names = FALSE'])})"
    if is_named_later:
        source = f"setNames({source}, {to_r(names)})"
    if "measure" not in frame.attrs:
        return source
    roles = f"yi.names = {to_r(effects)}, vi.names = {to_r(frame.attrs.get('variance', 'vi'))}"
    return f'structure({source}, class = c("escalc", "data.frame"), {roles})'
