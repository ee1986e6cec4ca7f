"""Groups of rows as frames of their own: in a list, or nested in a column."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from parity.migrate._translate import definitions
from parity.migrate._translate.expressions import EACH_ROW, Py
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.functions.grouping import (
    grouped,
    of_each_group,
    row_for_each_group,
    with_by,
    with_levels,
)
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("nest", "group_nest")
def _nest(t: Translator, data: Py, columns: Dots) -> Py:
    """A column that holds each group's rows, in the order of their first ones."""
    was_grouped, (name, inner) = data.traits.groups, ("data", [])
    data, columns = with_by(t, data, columns)
    if columns:
        name, inner = columns[0][0] or name, list(selecting.selection(t, data, [("", x) for _, x in columns]))
    keys = tuple(key for key in data.value if key not in inner) if inner else data.traits.groups
    data = t.py(data.source, groups=keys, sorts_groups=False)
    nested = row_for_each_group(t, data, lambda _, group: f"{name!r}: {group}.drop(columns={list(keys)})")
    return t.py(nested, groups=was_grouped)


@translates("unnest")
def _unnest(t: Translator, data: Py, cols: Node | None = None) -> Py:
    nested = (name for name, cells in data.value.items() if not pd.api.types.is_scalar(cells.iloc[0]))
    (name,) = selecting.columns(t, data, cols) if cols else nested
    if not hasattr(data.value[name].iloc[0], "columns"):
        return data.like(f"{data}.explode({name!r}, ignore_index=True).infer_objects()")
    row = t.script.spare("row", "record")
    cells = {x: f"{row}[{x!r}]" for x in data.value if x != name}
    if any(np.ndim(cell) or isinstance(cell, Mapping) for cell in data.value.drop(columns=name).iloc[0]):
        # pandas repeats only single values by itself.
        cells = {x: f"[{cell}] * len({row}[{name!r}])" for x, cell in cells.items()}
    entries = ", ".join(f"**{row}[{x!r}]" if x == name else f"{x!r}: {cells[x]}" for x in data.value)
    rows = f"pd.concat([pd.DataFrame({{{entries}}}) for _, {row} in {data}.iterrows()], ignore_index=True)"
    return data.like(with_levels(t.py(rows), data).source)


@translates("group_split")
def _group_split(t: Translator, data: Py, columns: Dots) -> str:
    groups = data.traits.groups or tuple(selecting.selection(t, data, columns))
    return f"[rows for _, rows in {grouped(data, groups)}]"


@translates("group_map")
def _group_map(t: Translator, data: Py, f: Node, *, keep: bool = False) -> Py:
    inner = t.knowing({"the groups": t.py(_group_split(t, data, []))})
    return inner.translate(Node("call", "map", (Node("name", "the groups"), f)))


@translates("group_modify", "do")
def _group_modify(t: Translator, data: Py, functions: Dots) -> Py:
    """A frame of results for each group, after the columns that name the group.

    A named argument of `do` gives one value for each group, which may be a model.
    """
    (label, f), *others = functions
    if label not in ("", ".f"):

        def cells(inner: Translator, rows: Py) -> str:
            return ", ".join(f"{name!r}: {inner.knowing({'.': rows}).translate(x)}" for name, x in functions)

        return t.py(row_for_each_group(t, data, cells), groups=EACH_ROW)
    if not f.is_operator("~") and not f.is_call("function") and f.kind != "name":
        f = Node("operator", "~", (f,))

    def results(inner: Translator, rows: Py) -> Py:
        takes_keys = Node("name", ".y") in f.walk() or (
            f.is_call("function") and len(f.keys) > 2 and f.keys[1] != "..."
        )
        keys = rows.to(f"{rows}[{list(data.traits.groups)}].head(1)")
        return definitions.applied(inner, f, [rows, keys][: 1 + takes_keys], others)

    return of_each_group(t, data, results)
