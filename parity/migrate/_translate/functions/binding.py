"""Binding vectors and tables, side by side or one below another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._translate import control
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.frames import as_frame, frame_of, side_by_side
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, is_text, tibble_names


def _of_one_type(t: Translator, parts: Dots) -> list[tuple[str, Py]]:
    """The parts of a matrix. A vector is named after its variable, and a factor gives its numbers."""
    names = [label or (node.value if node.kind == "name" else "") for label, node in parts]
    values = [t.translate(node).codes for _, node in parts]
    if any(x.is_text for x in values) and not any(x.is_frame for x in values):
        values = [x if x.value is None else x.text for x in values]
    return list(zip(names, values, strict=True))


def _with_own_names(t: Translator, parts: list[tuple[str, Py]]) -> str:
    """Side by side. Where no part has a name, the columns are numbered."""
    is_nameless = not any(name or x.is_table for name, x in parts)
    numbered: list[Any] = list(enumerate(x for _, x in parts))
    return side_by_side(t, numbered if is_nameless else parts).source


def _is_frame(x: Py) -> bool:
    return x.is_frame or x.is_result


@translates("cbind")
def _cbind(t: Translator, columns: Dots) -> Py:
    parts = _of_one_type(t, columns)
    if any(_is_frame(x) for _, x in parts):
        return frame_of(t, columns, "")
    if t.frame and all(x.source == t.py(f"{t.frame}[{name!r}]").source for name, x in parts):
        return t.py(f"{t.frame}[{[name for name, _ in parts]!r}]", is_matrix=True)
    if parts[0][1].value is None or not parts[0][1].size:  # A matrix that grows from nothing.
        first, rest = parts[0][1], ", ".join(str(x) for _, x in parts[1:])
        return t.py(
            f"np.column_stack([{rest}] if {first} is None or not len({first}) else [{first}, {rest}])"
        )
    named = [(name, x if x.is_table and x.value.shape[1] > 1 else x.simplest.vector) for name, x in parts]
    if any(name or x.has_names or x.is_table for name, x in named) and not any(
        np.ndim(x.value) == 2 and not x.is_table for _, x in named
    ):
        return t.py(_with_own_names(t, named), is_matrix=True)
    listed = ", ".join(str(x) for _, x in parts)
    is_ragged = any(x.is_scalar for _, x in parts)
    return t.py(f"np.column_stack({f'np.broadcast_arrays({listed})' if is_ragged else f'[{listed}]'})")


@translates("cbind.data.frame")
def _cbind_frames(t: Translator, columns: Dots, *, stringsAsFactors: Node | None = None) -> Py:
    return frame_of(t, columns, "")


@translates("bind_cols")
def _bind_cols(t: Translator, columns: Dots) -> Py:
    if len(columns) == 1 and (parts := t.translate(columns[0][1])).is_list:
        return beside_each_other(parts)
    numbered = [
        (label or ("" if t.translate(x).is_table else f"...{j}"), x)
        for j, (label, x) in enumerate(columns, 1)
    ]
    return frame_of(t, numbered, "", tibble_names)


def beside_each_other(parts: Py) -> Py:
    """A list of frames, or of named columns, as one frame."""
    items = parts.to(f"list({parts}.values())") if isinstance(parts.value, dict) else parts
    if isinstance(items.value[0], pd.DataFrame):
        return parts.to(f"pd.concat([part.reset_index(drop=True) for part in {items}], axis=1)")
    is_row = all(np.ndim(item) == 0 for item in items.value)
    return parts.to(f"pd.DataFrame([{parts}])" if is_row else f"pd.DataFrame({parts})")


def _as_row(name: str, x: Py, frame: Py) -> Py:
    """A vector or a list as a row of a frame. A list goes by its names, and a vector by position."""
    if x.is_table or x.value is None:
        return x
    if x.is_result or isinstance(x.value, dict):
        return as_frame(x)
    if x.is_matrix:
        return x.to(f"pd.DataFrame({x}, columns={frame}.columns)")
    if not frame.value.shape[1]:
        raise UnsupportedError("R names the columns after the values of the first row")
    index = keywords(index=repr([name]) if name else None)
    row = x if x.is_scalar else f"[{x.listed}]"
    return x.to(f"pd.DataFrame({row}{index or ', index=[0]' * x.is_scalar}, columns={frame}.columns)")


def _concatenated(t: Translator, listed: str, frames: Sequence[Any], options: str) -> Py:
    """A column has one type in R: text if any part of it is, and otherwise a factor if the first part is."""
    stacked, tables = (
        t.py(f"pd.concat({listed}{options})"),
        [x for x in frames if isinstance(x, pd.DataFrame)],
    )
    changes = []
    for name, column in stacked.value.items() if stacked.value.columns.is_unique else ():
        first = next((x[name] for x in tables if name in x and len(x)), column)
        if first.dtype == "category" and column.dtype != "category":
            levels = [
                v for x in tables if name in x for v in getattr(x[name].dtype, "categories", x[name].dropna())
            ]
            changes.append(f"{name!r}: lambda df: base.factor(df[{name!r}], {list(dict.fromkeys(levels))})")
        elif column.dtype == object and is_text(column) and pd.api.types.infer_dtype(column) != "string":
            changes.append(f"{name!r}: lambda df: base.as_character(df[{name!r}])")
    return t.py(f"{stacked}.assign(**{{{', '.join(changes)}}})") if changes else stacked


@translates("rbind", "rbind.data.frame")
def _rbind(
    t: Translator, rows: Dots, *, stringsAsFactors: Node | None = None, make_row_names: bool = True
) -> Py:
    parts = _of_one_type(t, rows)
    if any(x.is_table or x.is_list for _, x in parts):
        frame = next((x for _, x in parts if x.is_table), parts[0][1])
        tables = [_as_row(label, x, frame) for (label, _), (_, x) in zip(rows, parts, strict=True)]
        keeps_names = make_row_names and any(x.has_names for x in tables)
        listed = f"[{', '.join(map(str, tables))}]"
        stacked = _concatenated(
            t, listed, [x.value for x in tables], ", ignore_index=True" * (not keeps_names)
        )
        return t.py(stacked.source, is_matrix=frame.is_matrix, is_tibble=frame.traits.is_tibble)
    if parts[0][1].value is None or not parts[0][1].size:  # A matrix that grows from nothing.
        first, rest = parts[0][1], ", ".join(str(x) for _, x in parts[1:])
        if len(parts) == 2 and (row := parts[1][1]).has_names:
            both = f"[pd.DataFrame({first}), {row}.to_frame().T]"
            return t.py(f"pd.concat({both}, ignore_index=True)", is_matrix=True)
        return t.py(f"np.vstack([{rest}] if {first} is None or not len({first}) else [{first}, {rest}])")
    if any(name or x.has_names for name, x in parts) and not any(x.is_matrix for _, x in parts):
        return t.py(f"{_with_own_names(t, [(name, x.vector) for name, x in parts])}.T", is_matrix=True)
    return t.py(f"np.vstack([{', '.join(str(x) for _, x in parts)}])")


def below_each_other(t: Translator, parts: Py, name: str | None = None) -> Py:
    """A list of frames or of rows as one frame. A column of that `name` tells which part each row is from."""
    is_named = isinstance(parts.value, dict)
    items = t.py(f"{parts}.values()") if is_named else parts
    first = next((item for item in items.value if item is not None), None)
    if first is None:
        return t.py(f"pd.concat([pd.DataFrame(), *{items}], ignore_index=True)")
    if not isinstance(first, pd.DataFrame):
        if is_named and not isinstance(first, Mapping) and not t.inner().bind("part", first).has_names:
            return beside_each_other(parts)
        row = as_frame(t.inner().bind("part", first)) if isinstance(first, Mapping) else "part.to_frame().T"
        each = f"{row} for name, part in {parts}.items()" if is_named else f"{row} for part in {parts}"
        parts = t.py(f"{{name: {each} if part is not None}}" if is_named else f"[{each} if part is not None]")
        items = t.py(f"{parts}.values()") if is_named else parts
    if name is None:
        return _concatenated(t, items.source, list(items.value), ", ignore_index=True")
    if not (is_named and all(isinstance(key, str) for key in parts.value)):
        parts = t.py(f"{{str(number): part for number, part in enumerate({items}, 1)}}")
    stacked = _concatenated(t, parts.source, list(parts.value.values()), f", names=[{name!r}]")
    return t.py(f"{stacked}.reset_index(level=0).reset_index(drop=True)")


@translates("bind_rows", "list_rbind", "rbindlist", "rbind.fill")
def _bind_rows(t: Translator, frames: Dots) -> Py:
    """Its options are not among the parameters, as a frame may have their names."""
    name = next((node.value for label, node in frames if label in (".id", "names_to", "idcol")), None)
    frames = [part for part in frames if part[0] not in (".id", "names_to", "idcol", "fill", "use.names")]
    values = [t.translate(node) for _, node in frames]
    if len(values) == 1 and values[0].is_list and not values[0].is_result:
        return below_each_other(t, values[0], name)
    tables = [t.py(f"{x}.to_frame().T") if x.is_series else as_frame(x) if x.is_list else x for x in values]
    if name is None or not all(label for label, _ in frames):
        return below_each_other(t, t.py(f"[{', '.join(map(str, tables))}]"), name)
    entries = (f"{label!r}: {x}" for (label, _), x in zip(frames, tables, strict=True))
    return below_each_other(t, t.py(f"{{{', '.join(entries)}}}"), name)


@translates("add_row")
def _add_row(
    t: Translator, data: Py, columns: Dots, *, before: Py | None = None, after: Py | None = None
) -> Py:
    row = t.translate(call_of("tibble", columns))
    if not (place := after or (before and t.py(f"{before} - 1"))):
        return below_each_other(t, t.py(f"[{data}, {row}]"))
    return t.py(f"{data}.pipe(lambda df: pd.concat([df[:{place}], {row}, df[{place}:]], ignore_index=True))")


@translates("do.call")
def _do_call(t: Translator, what: Node, args: Node) -> Py:
    name = str(what).strip('"').rpartition(":")[2]
    if args.is_call("list"):
        return t.translate(args._replace(value=name))
    if name == "c":
        return t.translate(Node("call", "unlist", (args,)))
    parts, items = t.translate(args), control.elements(t, args)
    first = t.inner().bind("part", next((item for item in items.value if item is not None), None))
    if name in ("bind_rows", "rbind.fill", "rbind.data.frame") or (
        name == "rbind" and (first.is_frame or first.value is None)
    ):
        return below_each_other(t, parts)
    if name == "rbind" and first.is_matrix:
        return t.py(f"pd.concat({items})" if first.is_table else f"np.vstack(list({items}))", is_matrix=True)
    if name in ("cbind", "bind_cols", "data.frame", "cbind.data.frame") and (
        first.is_table or name != "cbind"
    ):
        return parts if parts.is_frame else t.py(beside_each_other(parts).source, is_matrix=first.is_matrix)
    if name in ("rbind", "cbind") and not first.is_list:
        listed = f"list({items})" if first.has_names else f"[np.atleast_1d(part) for part in {items}]"
        index = keywords(index=None if isinstance(parts.value, list) else f"list({parts})")
        rows = f"pd.DataFrame({listed}{index})"
        return t.py(f"{rows}{'.T' * (name == 'cbind')}", is_matrix=True)
    if (
        isinstance(parts.value, dict)
        and all(isinstance(key, str) for key in parts.value)
        and name not in ("rbind", "cbind")
    ):
        return t.translate(
            call_of(
                name, [(key, Node("subscript", "[[", (args, Node("constant", key)))) for key in parts.value]
            )
        )
    raise UnsupportedError(f"`do.call` has no translation for `{name}`")
