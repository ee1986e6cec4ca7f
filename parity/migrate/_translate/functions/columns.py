"""dplyr's verbs that make, choose and rename columns."""

from functools import partial

from parity.errors import UnsupportedError
from parity.migrate._translate import definitions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import across, selecting
from parity.migrate._translate.functions.grouping import (
    in_each_group,
    keyword_argument,
    rows_at_hand,
    with_by,
)
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node

_SEES_ALL_COLUMNS = (".data", "across", "c_across", "pick", "cur_data", "if_any", "if_all", "get", "sym")


def assigned(t: Translator, frame: Py, columns: Dots) -> Py:
    """One `assign`, whose later columns may use its earlier ones."""
    start, arguments = frame, list[tuple[str, str]]()
    for label, node in columns:
        if not label and node.kind == "name":
            continue
        label = label or str(node)
        if node == Node("name", "NULL"):
            frame = start = frame.like(f"{frame}.drop(columns={label!r})")
            arguments = []
            continue

        def column(inner: Translator, node: Node = node) -> Py:
            x = inner.translate(node).simplest
            if x.is_list:  # pandas would make a table of a list of frames.
                items = f"list({x}.values())" if isinstance(x.value, dict) else x
                return x.to(f"pd.Series({items}, {rows_at_hand(inner)}.index, object)")
            if x.is_factor and x.size < len(rows_at_hand(inner).value):
                return x.to(f"{x}.repeat(len({rows_at_hand(inner)})).array")
            return (
                x.scalar
                if x.size == 1 and not (x.is_series and len(rows_at_hand(inner).value) == 1)
                else x
                if x.is_literal
                else x.beside(rows_at_hand(inner))
            )

        is_plain = start.is_name and not any(
            part.value in dict(arguments) or (arguments and part.value in _SEES_ALL_COLUMNS)
            for part in node.walk()
        )
        if label in dict(arguments):
            start, arguments = frame, []
        source = selecting.in_columns(t, start if is_plain and start.is_name else frame, column)
        arguments.append((label, source))
        frame = start.like(
            f"{start}.assign({', '.join(keyword_argument(*argument) for argument in arguments)})"
        )
    return frame


@translates("mutate", "add_column")
def _mutate(t: Translator, data: Py, columns: Dots) -> Py:
    options = {label: node for label, node in columns if label in (".before", ".after", ".keep")}
    made, parts = with_by(
        t, data, selecting.labelled(t, [part for part in columns if part[0] not in options])
    )
    done = Dots()
    while parts:  # `across` may choose among the columns that are made before it.
        count = next(
            (i for i, (label, node) in enumerate(parts) if i and not label and node.parts), len(parts)
        )
        step, parts = across.written_out(t, made, parts[:count]), parts[count:]
        made = in_each_group(t, made, [node for _, node in step], partial(assigned, columns=step))
        done += step
    made = data.like(made.source)
    used = {part.value for _, node in done for part in node.walk() if part.kind == "name"}
    keep = options.pop(".keep", Node("constant", "all")).value
    dropped = [x for x in data.value if keep not in ("all", "used" if x in used else "unused")]
    if dropped := [x for x in dropped if x not in dict(done) and x not in data.traits.groups]:
        made = made.like(f"{made}.drop(columns={dropped})")
    new = [("", Node("name", name)) for name, _ in done if name not in data.value]
    return _relocate(t, made, new + list(options.items())) if options else made


@translates("transmute")
def _transmute(t: Translator, data: Py, columns: Dots) -> Py:
    columns = across.written_out(t, data, selecting.labelled(t, columns))
    names = [("", Node("name", label) if label else node) for label, node in columns]
    return selecting.chosen(t, _mutate(t, data, columns), names)


@translates("select")
def _select(t: Translator, data: Py, columns: Dots) -> Py:
    return selecting.chosen(t, data, columns)


@translates("select_if")
def _select_if(t: Translator, data: Py, predicate: Node) -> Py:
    return selecting.chosen(t, data, [("", Node("call", "where", (predicate,)))])


@translates("rename")
def _rename(t: Translator, data: Py, columns: Dots) -> Py:
    found = selecting.selection(t, data, columns)
    groups = [found.get(name, name) for name in data.traits.groups]
    return selecting.in_groups(data.like(f"{data}.rename(columns={found})"), groups)


@translates("rename_with", "rename_all")
def _rename_with(t: Translator, data: Py, fn: Node, cols: Node | None = None) -> Py:
    renaming = definitions.as_argument(
        t, across.as_functions(fn)[0][1], [t.constant(data.value.columns[0])], "renamed"
    )
    if cols is None:
        return data.like(f"{data}.rename(columns={renaming})")
    names = {name: renaming.value(name) for name in selecting.columns(t, data, cols)}
    return data.like(f"{data}.rename(columns={names})")


@translates("rename_at")
def _rename_at(t: Translator, data: Py, vars: Node, funs: Node) -> Py:
    return _rename_with(t, data, funs, vars)


@translates("pull")
def _pull(t: Translator, data: Py, var: Node | None = None, name: Node | None = None) -> str:
    if name is not None:
        data = t.py(f"{data}.set_index({selecting.columns(t, data, name)[0]!r}, drop=False)")
    return f"{data}.iloc[:, -1]" if var is None else f"{data}[{selecting.columns(t, data, var)[0]!r}]"


@translates("relocate")
def _relocate(t: Translator, data: Py, columns: Dots) -> Py:
    moved = list(selecting.selection(t, data, [part for part in columns if not part[0]]))
    others, place = [name for name in data.value if name not in moved], 0
    for label, node in (part for part in columns if part[0]):
        if label not in (".before", ".after"):
            raise UnsupportedError("`relocate` has no translation that renames")
        place = others.index(next(iter(selecting.selection(t, data, [("", node)])))) + (label == ".after")
    return data.like(f"{data}[{others[:place] + moved + others[place:]}]")


@translates("modify_at")
def _modify_at(t: Translator, data: Py, at: Node, f: Node) -> Py:
    return _mutate(t, data, [("", Node("call", "across", (at, f)))])


@translates("modify_if")
def _modify_if(t: Translator, data: Py, p: Node, f: Node) -> Py:
    return _modify_at(t, data, Node("call", "where", (p,)), f)


def with_keys(t: Translator, data: Py, keys: Dots) -> tuple[Py, list[str]]:
    """The frame with a column for each key that is computed, and the names of all the keys."""
    names = []
    for label, node in selecting.labelled(t, keys):
        if not label and selecting.is_selection(node):
            names += selecting.columns(t, data, node)
        else:
            names.append(label or str(node))
            data = assigned(t, data, [(names[-1], node)])
    return data, names
