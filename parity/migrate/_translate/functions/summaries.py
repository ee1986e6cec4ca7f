"""dplyr's verbs that group rows, and summarise the groups."""

from parity.migrate._translate import definitions
from parity.migrate._translate.expressions import EACH_ROW, Py
from parity.migrate._translate.functions import across, selecting
from parity.migrate._translate.functions.columns import with_keys
from parity.migrate._translate.functions.grouping import (
    grouped,
    keyword_argument,
    of_each_group,
    row_for_each_group,
    rows_at_hand,
    with_by,
)
from parity.migrate._translate.functions.statistics import SUMMARIES
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("group_by")
def _group_by(t: Translator, data: Py, columns: Dots) -> Py:
    """A group that is no column becomes one."""
    options = {label: t.translate(node).value for label, node in columns if label in (".add", ".drop")}
    data, names = with_keys(t, data, [part for part in columns if part[0] not in options])
    return selecting.in_groups(
        data, list(dict.fromkeys([*data.traits.groups * options.get(".add", False), *names]))
    )


def _aggregation(frame: Py, node: Node) -> str | None:
    """What `agg` takes, for a summary that pandas has. Those skip what is missing, unless they are told."""
    if node.is_call("n"):
        return repr((frame.traits.groups[0], "size"))
    is_plain = node.kind == "call" and node.value in SUMMARIES and node.parts[0].kind == "name"
    skips = node.labels == ("", "na.rm") and str(node.parts[1]) in ("TRUE", "T")
    if not is_plain or (column := node.parts[0].value) not in frame.value.select_dtypes("number"):
        return None
    if skips:
        return repr((column, SUMMARIES[node.value]))
    return (
        f"({column!r}, lambda x: x.{SUMMARIES[node.value]}(skipna=False))" if len(node.parts) == 1 else None
    )


def _builds_on_itself(columns: Dots) -> bool:
    """Whether a later one uses an earlier one, which hides any column of that name."""
    names = [label for label, _ in columns]
    return any(
        part.kind == "name" and part.value in names[:index]
        for index, (_, node) in enumerate(columns)
        for part in node.walk()
    )


def _row(t: Translator, frame: Py, columns: Dots) -> str:
    """The entries of one row of summaries."""
    t, columns = t.within(frame), [(label or str(node), node) for label, node in columns]
    if not _builds_on_itself(columns) and all(definitions.is_expression(node) for _, node in columns):
        return ", ".join(f"{name!r}: {t.translate(_one_value(node))}" for name, node in columns)
    steps = [Node("operator", "<-", (Node("name", name), _one_value(node))) for name, node in columns]
    row = call_of("list", [(name, Node("name", name)) for name in dict(columns)])
    return (
        f"**{definitions.as_call(t, Node('call', '{', (*steps, row)), f'{t.script.target}_row'.lstrip('_'))}"
    )


def _one_value(node: Node) -> Node:
    if not node.is_call("{"):
        return Node("call", "(one value)", (node,))
    *first, last = (part for part in node.parts if part.kind != "comment")
    return node._replace(parts=(*first, _one_value(last)))


@translates("(one value)")
def _single(t: Translator, x: Py) -> Py:
    """A list of one value makes a cell of that value."""
    return (
        t.py(x.source[1:-1])
        if x.is_list and x.size == 1 and x.source.startswith("[") and " for " not in x.source
        else x.scalar
    )


@translates("reframe")
def _reframe(t: Translator, data: Py, summaries: Dots) -> str:
    """Any number of rows for each group."""
    data, columns = with_by(t, data, summaries)
    columns = across.written_out(t, data, columns)
    rows = columns[0][1] if len(columns) == 1 and not columns[0][0] else call_of("tibble", columns)
    if not data.traits.groups:
        return t.within(data).translate(rows).source
    return of_each_group(t, data, lambda inner, group: inner.within(group).translate(rows)).source


@translates("summarise", "summarize")
def _summarise(t: Translator, data: Py, summaries: Dots) -> Py:
    if any(not label and node.value in ("{", "tibble", "data.frame") for label, node in summaries):
        return t.py(_reframe(t, data, summaries))
    data, columns = with_by(t, data, summaries)
    columns = across.written_out(t, data, selecting.labelled(t, columns))
    kept = next((node.value for label, node in summaries if label == ".groups"), "drop_last")
    groups = data.traits.groups
    if not groups:
        one_row = selecting.in_columns(
            t, data, lambda t: t.py(f"pd.DataFrame([{{{_row(t, rows_at_hand(t), columns)}}}])")
        )
        return t.py(one_row if data.is_name else f"{data}.pipe({one_row})")
    left = {"drop": (), "keep": groups}.get(kept, groups[:-1]) if data.traits.sorts_groups else ()
    plain = [_aggregation(data, node) for _, node in columns]
    if plain and all(plain) and groups != EACH_ROW and not _builds_on_itself(columns):
        named = ", ".join(
            keyword_argument(label or str(node), str(x))
            for (label, node), x in zip(columns, plain, strict=True)
        )
        return t.py(f"{grouped(data, groups, ', as_index=False')}.agg({named})", groups=left)
    return t.py(row_for_each_group(t, data, lambda inner, group: _row(inner, group, columns)), groups=left)


@translates("count", "tally")
def _count(
    t: Translator, data: Py, columns: Dots, *, sort: bool = False, name: str = "n", wt: Node | None = None
) -> Py:
    keyed = _group_by(t, data, columns)
    name = "nn" if name == "n" and name in keyed.traits.groups else name
    groups = tuple(dict.fromkeys([*data.traits.groups, *keyed.traits.groups]))
    if not groups:
        total = f"len({data})" if wt is None else f"{data}[{wt.value!r}].sum()"
        return t.py(f"pd.DataFrame({{{name!r}: [{total}]}})")
    counts = ".size()" if wt is None else f"[{wt.value!r}].sum()"
    order = f".sort_values({name!r}, ascending=False, kind='stable')" * sort
    return data.like(f"{grouped(keyed, groups)}{counts}.reset_index(name={name!r}){order}")


@translates("add_count", "add_tally")
def _add_count(t: Translator, data: Py, columns: Dots, *, name: str = "n") -> Py:
    keyed, names = with_keys(t, data, columns)
    rows = t.inner().bind(selecting.row_variable(t), keyed.value)
    sizes = f"{grouped(rows, tuple(dict.fromkeys([*data.traits.groups, *names])))}.transform('size')"
    return data.like(f"{keyed}.assign({keyword_argument(name, f'lambda {rows.source}: {sizes}')})")
