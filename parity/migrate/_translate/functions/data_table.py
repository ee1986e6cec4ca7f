"""data.table's `d[i, j, by]`, as the verbs of dplyr that it stands for."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.across import substituted
from parity.migrate._translate.functions.statistics import SUMMARIES
from parity.migrate._translate.table import Dots, arguments_of, call_of, matched, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node, parse

_SYMBOLS = {".N": parse("n()"), ".GRP": parse("cur_group_id()")}
_MISSING = parse("NA")


def _is_list(node: Node) -> bool:
    return node.is_call(".") or node.is_call("list")


def _names_a_column(t: Translator, frame: Py, node: Node) -> bool:
    """By a bare name that is no variable's, as only a data.table allows."""
    if node.kind == "name":
        is_variable = node.value in t.known or t.scope.has(t.script.variable(node.value))
        return (node.value in frame.value or node.value in _SYMBOLS) and not is_variable
    parts = node.parts[:1] if node.value == "$" else node.parts
    return any(_names_a_column(t, frame, part) for part in parts)


def is_query(t: Translator, frame: Py, indices: Dots) -> bool:
    is_loaded = any(str(node.value).startswith("data.table") for node in t.script.nodes)
    return (
        is_loaded and frame.is_frame and not t.frame and any(_names_a_column(t, frame, x) for _, x in indices)
    )


def _parts(indices: Dots) -> tuple[Node, Node, Dots]:
    """The rows, the columns, and the groups as dplyr's `.by`."""
    found, left = matched(indices, ["i", "j", "by"])
    if left:
        raise UnsupportedError("data.table's subscripts have a translation only with `i`, `j` and `by`")
    groups = [(".by", by._replace(value="c") if _is_list(by) else by)] if (by := found.get("by")) else []
    return found.get("i", EMPTY), substituted(found.get("j", EMPTY), _SYMBOLS), groups


def query(t: Translator, table: Node, indices: Dots) -> Py:
    rows, columns, groups = _parts(indices)
    if rows.is_call("order"):
        table = call_of("arrange", [("", table), *arguments_of(rows)])
    elif rows != EMPTY:
        table = Node("call", "filter", (table, rows))
    if columns == EMPTY:
        return t.translate(table)
    if not (groups or _is_list(columns)):
        return t.translate(Node("call", "with", (table, columns)))
    values = [
        (label or (x.value if x.kind == "name" else "N" if x.is_call("n") else f"V{j}"), x)
        for j, (label, x) in enumerate(arguments_of(columns) if _is_list(columns) else [("", columns)], 1)
    ]
    if not groups and all(x.kind == "name" for _, x in values):
        return t.translate(call_of("select", [("", table), *values]))
    is_one_row = all(x.kind == "call" and x.value in ("n", *SUMMARIES) for _, x in values)
    return t.translate(call_of("summarise" if is_one_row else "reframe", [("", table), *values, *groups]))


def as_assignment(t: Translator, node: Node) -> Node:
    """`d[i, x := value]` as an assignment to `d`, and any other statement as it is."""
    if node.kind != "subscript" or not any(part.value == ":=" and part.parts for part in node.parts[1:]):
        return node
    table, (rows, change, groups) = node.parts[0], _parts(arguments_of(node)[1:])
    values = arguments_of(change) if change.kind == "call" else [(change.parts[0].value, change.parts[1])]
    if any(label == "(" for label, _ in values) or (rows != EMPTY and groups):
        raise UnsupportedError("`:=` has no translation for computed names, or for some rows in groups")
    if rows != EMPTY:
        old = {name: Node("name", name) for name in t.translate(table).value}
        values = [
            (
                name,
                call_of(
                    "case_when",
                    [("", Node("operator", "~", (rows, x))), (".default", old.get(name, _MISSING))],
                ),
            )
            for name, x in values
        ]
    return Node("operator", "<-", (table, call_of("mutate", [("", table), *values, *groups])))


@translates("as.data.table", "setDT", "copy")
def _as_data_table(t: Translator, x: Node) -> Py:
    return t.translate(Node("call", "as.data.frame", (x,)))


@translates("uniqueN")
def _count_distinct(t: Translator, x: Node) -> Py:
    return t.translate(Node("call", "n_distinct", (x,)))
