"""Choosing a frame's rows and columns by their bare names, as `subset` and dplyr do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from parity.migrate._translate import conditions, definitions
from parity.migrate._translate.expressions import ComputedName, Py
from parity.migrate._translate.functions.text import f_string
from parity.migrate._translate.rewriting import embraced
from parity.migrate._translate.subscripts import from_zero
from parity.migrate._translate.table import Dots, arguments_of
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node

_PATTERNS = {"starts_with": "^{}", "ends_with": "{}$", "contains": "{}", "matches": "{}"}
_WRAPPERS = ("all_of", "any_of", "one_of", "sym", "syms", "as.name")


def row_variable(t: Translator) -> str:
    return t.script.spare("df", "frame", "rows")


def in_columns(t: Translator, frame: Py, translate: Callable[[Translator], Py]) -> str:
    """An expression in a frame's columns. Unless the frame is a variable, it is a function of the frame."""
    if frame.is_name:
        return translate(t.within(frame)).source
    inner = t.inner()
    variable = inner.bind(row_variable(t), frame.value, frame.traits)
    value = translate(inner.within(variable))
    return (
        f"lambda {variable.source}: {value}"
        if re.search(rf"\b{variable.source}\b", value.source)
        else value.source
    )


def rows_where(t: Translator, frame: Py, tests: Sequence[Node]) -> Py:
    if not tests:
        return frame
    condition = reduce(lambda left, right: Node("operator", "&", (left, right)), tests)
    mask = in_columns(t, frame, lambda inner: conditions.where(inner, condition).beside(inner.frame or frame))
    if frame.is_name and t.py(mask).is_scalar:  # Such as `n() > 2`, which keeps all rows or none.
        mask = f"np.full(len({frame}), {mask})"
    return frame.like(f"{frame}{'' if frame.is_name else '.loc'}[{mask}]")


def _function(node: Node) -> str:
    return str(node.value).rpartition(":")[2] if node.kind == "call" else ""


def _variable_in(node: Node) -> Node | None:
    """The expression that gives the names, in `all_of(x)`, `.data[[x]]`, `{{ x }}`, `!!sym(x)` and so on."""
    if _function(node) in _WRAPPERS and len(node.parts) == 1:
        inner = node.parts[0]
    elif node.value == "[[" and node.parts[0] == Node("name", ".data"):
        inner = node.parts[1]
    elif node.is_operator("!") and node.parts[0].is_operator("!"):
        inner = node.parts[0].parts[0]
        inner = inner.parts[0] if inner.is_operator("!") else inner
    elif not (inner := embraced(node) or EMPTY).value:
        return None
    return _variable_in(inner) or inner


def is_selection(node: Node) -> bool:
    """Whether an argument of a verb such as `group_by` names columns, and computes none."""
    is_named = node.kind in ("name", "constant") or _function(node) in (
        "c",
        "across",
        "pick",
        "vars",
        "everything",
    )
    return is_named or _variable_in(node) is not None or str(node).startswith(".data$")


def names_in(x: Py) -> list[str]:
    """The names that an expression gives. In source they stand as that expression, unless it is constant."""
    x = x.simplest
    if x.is_literal:
        return list(x.listed.value)
    if x.is_scalar:
        return [ComputedName(x.value, x.source)]
    return [ComputedName(name, f"{x.listed}[{place}]") for place, name in enumerate(x.listed.value)]


def name_of(t: Translator, node: Node) -> str:
    """The name of a new column: bare, quoted, or computed as on the left of `:=`."""
    if variable := _variable_in(node):
        return names_in(t.translate(variable))[0]
    if node.kind == "constant" and "{" in node.value:
        text = Node("constant", node.value.replace("{{", "{").replace("}}", "}"))
        return names_in(t.translate(Node("call", "glue", (text,))))[0]
    return str(node.value)


def labelled(t: Translator, parts: Dots) -> Dots:
    """The arguments of a verb, with the names that `:=` gives."""
    return [(name_of(t, x.parts[0]), x.parts[1]) if x.is_operator(":=") else (label, x) for label, x in parts]


def _pattern(t: Translator, call: Node) -> Py:
    """The regular expression for `starts_with` and its like."""
    given, form = t.translate(call.parts[0]), _PATTERNS[_function(call)]
    options = dict(arguments_of(call))
    flag = "(?i)" * ("ignore.case" not in options or t.translate(options["ignore.case"]).value)
    if given.is_literal or not given.is_scalar:
        texts = given.listed.value if _function(call) == "matches" else map(re.escape, given.listed.value)
        return t.constant(flag + "|".join(map(form.format, texts)))
    before, after = (flag + form).split("{}")
    text = given if _function(call) == "matches" else t.py(f"re.escape({given})")
    return t.py(f_string([before, (text, ""), after]))


def _names(t: Translator, frame: Py, node: Node) -> list[str]:
    """The columns that one selection names today."""
    columns, name = list(frame.value), _function(node)
    if node.kind == "name" and node.value in columns:
        return [node.value]
    if node.value == "$" and node.parts[0] == Node("name", ".data"):
        return [node.parts[1].value]
    if variable := _variable_in(node):
        node = variable
    elif name in ("c", "vars", "across", "pick") or node.is_operator("(") or node.is_operator("|"):
        return list(selection(t, frame, [("", part) for part in node.parts]))
    elif node.is_operator("!") or (node.is_operator("-") and len(node.parts) == 1):
        return [name for name in columns if name not in _names(t, frame, node.parts[0])]
    elif node.is_operator("&"):
        return [name for name in _names(t, frame, node.parts[0]) if name in _names(t, frame, node.parts[1])]
    elif node.is_operator(":") and all(ends := [_names(t, frame, end) for end in node.parts]):
        first, last = (columns.index(end[0]) for end in ends)
        return columns[first : last + 1] if first <= last else columns[last : first + 1][::-1]
    elif name in ("everything", "last_col") and not node.parts:
        return columns if name == "everything" else columns[-1:]
    elif name == "where":
        tests = (definitions.applied(t, node.parts[0], [t.py(f"{frame}[{x!r}]")]) for x in columns)
        return [column for column, test in zip(columns, tests, strict=True) if test.value]
    elif name in _PATTERNS:
        return [column for column in columns if re.search(_pattern(t, node).value, column)]
    elif name == "num_range":
        node = node._replace(value="paste0")
    picks = replace(t, frame=None).translate(node)
    if picks.is_text or picks.is_factor:
        return [column for column in names_in(picks) if column in columns]
    places = [int(place) for place in picks.listed.value if place]
    if places and places[0] < 0:
        return [column for place, column in enumerate(columns, start=1) if -place not in places]
    if picks.is_scalar and not picks.is_literal and t.outermost and frame.is_name:
        return names_in(t.py(f"{frame}.columns[{from_zero(picks)}]"))
    return [columns[place - 1] for place in places]


def selection(t: Translator, frame: Py, parts: Dots) -> dict[str, str]:
    """The chosen columns, with their new names. One name for several columns is numbered."""
    found: dict[str, str] = {}
    for index, (label, node) in enumerate(labelled(t, parts)):
        if node.is_operator("-") and len(node.parts) == 1:
            left_out = _names(t, frame, node.parts[0])
            start = found if index else {name: name for name in frame.value}
            found = {old: new for old, new in start.items() if old not in left_out}
        elif node.is_call("c") and any(node.labels):
            found |= selection(t, frame, arguments_of(node))
        else:
            names = _names(t, frame, node)
            for number, name in enumerate(names, start=1):
                found[name] = (
                    f"{label}{number}" if label and len(names) > 1 else label or found.get(name, name)
                )
    return found


def columns(t: Translator, frame: Py, *nodes: Node) -> list[str]:
    return list(selection(t, frame, [("", node) for node in nodes]))


def listed(t: Translator, frame: Py, parts: Dots) -> str:
    """The source of the chosen names. A variable that holds them may hold any number."""
    if len(parts) == 1 and not parts[0][0] and _function(parts[0][1]) != "any_of":
        node = _variable_in(parts[0][1]) or parts[0][1]
        is_variable = node.kind == "name" and (node.value not in frame.value or node is not parts[0][1])
        if is_variable and (x := replace(t, frame=None).translate(node)).is_text:
            return x.listed.source
    return repr(list(selection(t, frame, parts)))


def chosen(t: Translator, frame: Py, parts: Dots) -> Py:
    """A grouped frame keeps the columns of its groups."""
    found = selection(t, frame, parts)
    kept = [name for name in frame.traits.groups if name in frame.value and name not in found]
    renamed = {old: new for old, new in found.items() if old != new}
    groups = tuple(renamed.get(name, name) for name in frame.traits.groups)
    if parts and not kept and all(node.is_operator("-") for _, node in parts):
        return frame.like(f"{frame}.drop(columns={listed(t, frame, [('', x.parts[0]) for _, x in parts])})")
    if len(parts) == 1 and _function(parts[0][1]) in _PATTERNS and not (kept or renamed):
        return frame.like(f"{frame}.filter(regex={_pattern(t, parts[0][1])})")
    names = [*kept, *found] if kept else listed(t, frame, parts)
    source = f"{frame}[{names}]" + f".rename(columns={renamed})" * bool(renamed)
    return in_groups(frame.like(source), groups)


def in_groups(frame: Py, groups: Sequence[str]) -> Py:
    return replace(frame, traits=replace(frame.traits, groups=tuple(groups)))
