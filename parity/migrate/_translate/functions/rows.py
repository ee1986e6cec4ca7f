"""dplyr's verbs that choose and order rows."""

from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import across, selecting
from parity.migrate._translate.functions.columns import assigned, with_keys
from parity.migrate._translate.functions.grouping import by_group, in_each_group, with_by
from parity.migrate._translate.subscripts import rows_of, subscript
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("filter")
def _filter(t: Translator, data: Py, tests: Dots) -> Py:
    rows, tests = with_by(t, data, tests)
    nodes = [node for _, node in across.written_out(t, rows, tests)]
    return data.like(
        in_each_group(t, rows, nodes, lambda t, frame: selecting.rows_where(t, frame, nodes)).source
    )


@translates("arrange")
def _arrange(t: Translator, data: Py, keys: Dots) -> Py:
    """A key that is no column is one while the rows are sorted."""
    by_groups = any(label == ".by_group" and t.translate(node).value for label, node in keys)
    ascending, computed = dict.fromkeys(data.traits.groups if by_groups else (), True), Dots()
    for node in (node for label, node in keys if label != ".by_group"):
        is_descending = (
            node.is_call("desc")
            or node.is_call("dplyr::desc")
            or (node.is_operator("-") and len(node.parts) == 1)
        )
        key = node.parts[0] if is_descending else node
        key = (
            Node("name", selecting.columns(t, data, key)[0])
            if key.parts and selecting.is_selection(key)
            else key
        )
        if key.kind != "name" or key.value not in data.value:
            computed.append((f"sort_key_{len(computed) + 1}", key))
            key = Node("name", computed[-1][0])
        ascending[key.value] = not is_descending
    order = "" if all(ascending.values()) else f", ascending={list(ascending.values())}"
    source = f"{assigned(t, data, computed)}.sort_values({list(ascending)}{order}, kind='stable')"
    return data.like(source + f".drop(columns={list(dict(computed))})" * bool(computed))


@translates("distinct")
def _distinct(t: Translator, data: Py, columns: Dots) -> Py:
    keeps_all = any(label == ".keep_all" and t.translate(node).value for label, node in columns)
    data, keys = with_keys(t, data, [part for part in columns if part[0] != ".keep_all"])
    names = list(dict.fromkeys([*data.traits.groups, *keys])) if keys else []
    if keeps_all or not names:
        return data.like(f"{data}.drop_duplicates({names or ''})")
    return data.like(f"{data}[{names}].drop_duplicates()")


@translates("slice")
def _slice(t: Translator, data: Py, places: Dots) -> Py:
    """dplyr passes over places beyond the last row."""
    node = places[0][1] if len(places) == 1 else call_of("c", places)

    def picked(t: Translator, frame: Py) -> Py:
        rows = subscript(t.within(frame), node, frame)
        return frame.like(f"{frame}.iloc[{rows.source}]") if rows.is_slice else rows_of(frame, rows)

    return by_group(t, data, picked, keeps_order=False)


def _end(name: str) -> None:
    @translates(f"slice_{name}")
    def spelling(t: Translator, data: Py, *, n: Py | None = None) -> Py:
        return by_group(t, data, lambda t, frame: frame.like(f"{frame}.{name}({n or 1})"), keeps_order=False)


def _extremes(name: str, method: str) -> None:
    @translates(name)
    def spelling(
        t: Translator, data: Py, order_by: Node, *, n: Py | None = None, with_ties: bool = True
    ) -> Py:
        keyed, (column,) = with_keys(t, data, [("", order_by)])
        call = f"{method}({n or 1}, {column!r}, keep={'all' if with_ties else 'first'!r})"
        call += f".drop(columns={column!r})" * (column not in data.value)
        return by_group(t, keyed, lambda t, frame: frame.like(f"{frame}.{call}"), keeps_order=False)


_end("head")
_end("tail")
_extremes("slice_min", "nsmallest")
_extremes("slice_max", "nlargest")


@translates("top_n")
def _top_n(t: Translator, data: Py, n: int, wt: Node | None = None) -> Py:
    key = wt or Node("name", data.value.columns[-1])
    rank = Node("call", "min_rank", (Node("call", "desc", (key,)) if n > 0 else key,))
    return _filter(t, data, [("", Node("operator", "<=", (rank, Node("constant", float(abs(n))))))])
