"""Translate R's statements: blocks, assignments and values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate import assignment, conditions, control, definitions
from parity.migrate._translate.expressions import Py, tidy
from parity.migrate._translate.functions import data_table, reading, variables, writing
from parity.migrate._translate.rewriting import in_turn, unpiped, unswitched
from parity.migrate._translate.script import UserFunction, root_of
from parity.migrate._translate.table import NotNeededError, arguments_of
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node
from parity.validation._internal import comment

Use = Literal["drop", "print", "return"]
"""What becomes of a statement's value."""

_JUMPS = {"next": "continue", "break": "break"}
_WRAPPERS = ("suppressWarnings", "suppressMessages", "suppressPackageStartupMessages", "try", "tryCatch")
_EFFECTS = ("print", "cat", "message", "show", "pander", "assign", "return", "stop", *_JUMPS)
_SAVES = re.compile(r"write|save(RDS)?$|fwrite$|export$|dput$|dump$|capture\.output$")
_COPIED = (np.ndarray, list, dict)


def indented(lines: Sequence[str]) -> list[str]:
    """The body of a compound statement."""
    has_code = any(not line.lstrip().startswith("#") for line in lines)
    return [f"    {line}" for line in (*lines, *(() if has_code else ("pass",)))]


def comment_of(node: Node) -> str:
    return comment(node.value.lstrip("#'").strip())


def is_ggplot(node: Node) -> bool:
    """Whether a statement builds such a plot. The comments on its layers are left out with it."""
    if _is_assignment(node):
        return is_ggplot(node.parts[1])
    return node.is_operator("+") and any(part.is_call("ggplot") for part in node.walk())


def block(t: Translator, node: Node, use: Use = "drop") -> list[str]:
    """A statement, or those of a block. Those that are not needed are left out."""
    parts = node.parts if node.is_call("{") else (node,)
    last = max((index for index, part in enumerate(parts) if part.kind != "comment"), default=None)
    pieces = []
    for index, part in enumerate(parts):
        if part.kind == "comment":
            if not is_ggplot(next((later for later in parts[index:] if later.kind != "comment"), part)):
                pieces.append([comment_of(part)])
        elif function := defined_by(t, part):
            pieces.append(function.lines)  # Its first call fills them in.
        else:
            try:
                pieces.append(statement(t, part, use if index == last else "drop"))
            except UnsupportedError as error:
                is_value = use != "drop" and index == last
                if not _can_be_left_out(t, part, error, is_value=is_value):
                    raise
                targets = (root_of(node.parts[0]) for node in part.walk() if _is_assignment(node))
                t.left_out |= dict.fromkeys(targets, error)
                pieces.append([comment(f"Not needed: {str(part)[:70]}")])
    return [line for piece in pieces for line in piece]


def _can_be_left_out(t: Translator, node: Node, error: UnsupportedError, *, is_value: bool) -> bool:
    """Whether a block may do without a statement that has no translation. The proof then shows if it can."""
    words = {str(part.value).rpartition(":")[2] for part in node.walk() if part.kind in ("call", "name")}
    calls = {part.value.rpartition(":")[2] for part in node.walk() if part.kind == "call"}
    if any(map(_SAVES.match, calls)):
        return False
    if isinstance(error, NotNeededError):
        return True
    serves_others = _is_assignment(node) or not words.isdisjoint(t.left_out)
    has_effects = is_value or not words.isdisjoint(_EFFECTS) or "<<-" in str(node)
    return t.script.may_skip_assignments and serves_others and not has_effects


def defined_by(t: Translator, node: Node) -> UserFunction | None:
    """The function that a statement defines, if it does."""
    if not (node.is_operator("<-") and node.parts[0].kind == "name" and node.parts[1].kind == "call"):
        return None
    if not (syntax := definitions.as_function(t, node.parts[1])).is_call("function"):
        return None
    function = t.functions[node.parts[0].value] = UserFunction(syntax)
    return function


def statement(t: Translator, node: Node, use: Use) -> list[str]:
    t = replace(t, before={}, statement_scope=t.scope)
    if node.kind == "call" and node.parts and _is_inner_assignment(node):
        first = statement(t, node.parts[0], "drop")
        return first + statement(t, node._replace(parts=(node.parts[0].parts[0], *node.parts[1:])), use)
    if steps := in_turn(node, Node("name", "piped table")):
        return block(t, Node("call", "{", tuple(steps)), use if not _is_assignment(node) else "drop")
    lines = _lines(t, unpiped(node) if not node.is_operator("%>%") or "." not in str(node) else node, use)
    return [*chain.from_iterable(t.before.values()), *lines]


def _lines(t: Translator, node: Node, use: Use) -> list[str]:
    node = data_table.as_assignment(t, unswitched(node))
    if node.is_operator("%<>%"):
        node = Node("operator", "<-", (node.parts[0], node._replace(value="%>%")))
    if node.is_operator("(") and _is_assignment(node.parts[0]):
        node = node.parts[0]
    if _is_assignment(node):
        lines = _assignment(t, node)
        return lines if use == "drop" else lines + _used(t, t.translate(node.parts[0]), use)
    if node.kind == "name" and node.value in _JUMPS:
        return [_JUMPS[node.value]]
    if node.kind == "call" and node.value in _WRAPPERS and node.parts:
        return control.attempt(t, node, lambda t, part: block(t, part, use))
    if node.is_call("{"):
        return block(t, node, use)
    if node.is_call("with") and len(node.parts) == 2 and (data := t.translate(node.parts[0])).is_name:
        return block(t.within(data), node.parts[1], use)
    if node.is_call("invisible") and len(node.parts) == 1:
        return _lines(t, node.parts[0], "return" if use == "return" else "drop")
    if node.is_call("cat") and "file" in node.labels:
        return writing.cat_to_file(t, node)
    if node.is_call("assign") and len(node.parts) == 2 and not t.outermost:
        name, value = map(t.translate, node.parts)
        return [t.run(tidy(f"{variables.by_name(t, name)} = {value}"))]
    if node.is_call("return"):
        return _lines(t, node.parts[0], "return") if node.parts else ["return None"]
    if node.is_call("stop"):
        parts = tuple(part for label, part in arguments_of(node) if not label)
        return [f"raise ValueError({t.translate(Node('call', 'paste0', parts)).source})"]
    if node.is_call("stopifnot"):
        return _assertions(t, node)
    if node.is_call("load") and len(node.parts) == 1:
        return reading.load(t, t.translate(node.parts[0]))
    if node.is_call("if"):
        return control.branches(t, node, lambda branch: block(t, branch, use))
    if node.is_call("for"):
        return control.loop(t, *node.parts)
    if node.is_call("while"):
        return [f"while {conditions.single(t, node.parts[0]).source}:", *indented(block(t, node.parts[1]))]
    return _used(t, t.translate(node), use)


def _assertions(t: Translator, call: Node) -> list[str]:
    try:
        tests = [conditions.where(t, part) for part in call.parts]
    except UnsupportedError as error:
        raise NotNeededError(f"It only checks the data, and {error}.") from None
    return [tidy(f"assert {test if test.is_scalar else f'np.all({test})'}") for test in tests]


def _used(t: Translator, value: Py, use: Use) -> list[str]:
    if use == "return":
        t.traits["return"] = value.traits
    if use == "drop" or value.source.startswith("print("):
        return [] if value.is_name or value.is_literal else [value.source]
    return [tidy(f"print({value})") if use == "print" else f"return {value.source}"]


def _is_assignment(node: Node) -> bool:
    return node.is_operator("<-") or node.is_operator("<<-")


def _is_inner_assignment(call: Node) -> bool:
    """Whether it keeps a value while it shows it, as `summary(fit <- rma(...))` does."""
    return call.value in ("summary", "print") and _is_assignment(call.parts[0])


def _assignment(t: Translator, node: Node) -> list[str]:
    target, value = node.parts
    name = root_of(target)
    variable = t.script.variable(name)
    if node.value == "<<-" and t.outermost and not (t.outermost.scope.has(variable)):
        raise UnsupportedError("it assigns with `<<-` to a variable that is not global")
    t.script.target = variable
    if _is_assignment(value):
        return _assignment(t, value) + _assignment(t, node._replace(parts=(target, value.parts[0])))
    value = unswitched(value)
    if value.is_call("stop") or value.is_call("return") or str(value) in _JUMPS:
        return _lines(t, value, "drop")
    if value.is_call("{"):
        return block(t, _assigning(node, value))
    if value.is_call("if") and not definitions.is_expression(value):
        return control.branches(t, value, lambda branch: block(t, _assigning(node, branch)))
    if value.kind == "call" and value.value in _WRAPPERS:
        return control.attempt(t, value, lambda t, part: block(t, _assigning(node, part)))
    if target.parts:
        return assignment.to_part(t, target, value)
    new = _empty(t, name, value) or t.positions(value)
    if isinstance(
        t.left_out.get(name), NotNeededError
    ):  # A name such as `p` may serve a plot, and then a number.
        del t.left_out[name]
    if (
        new.is_name
        and new.source != variable
        and (new.is_table or new.is_series or type(new.value) in _COPIED)
    ):
        new = new.like(f"{new}.copy()")
    t.traits[variable] = new.traits
    t.known.pop(name, None)
    t.hiding.add(name)
    is_unchanged = new.source == variable and (not t.outermost or value.is_call("match.arg"))
    return [] if is_unchanged else [t.run(f"{variable} = {new.source}")]


def _assigning(node: Node, value: Node) -> Node:
    """The block `value`, with the assignment `node` moved to its last statement."""
    if not value.is_call("{"):
        return node._replace(parts=(node.parts[0], value))
    *first, last = (part for part in value.parts if part.kind != "comment")
    return value._replace(parts=(*first, _assigning(node, last)))


def _empty(t: Translator, name: str, value: Node) -> Py | None:
    """What stands for an empty start, such as `list()`, depends on how the script goes on to fill it."""
    starts = ("c", "list", "numeric", "character", "vector")
    if value != Node("name", "NULL") and not (
        value.kind == "call" and value.value in starts and not value.parts
    ):
        return None
    later = t.script.assignments(name)
    if parts := [target for target, _ in later if target.parts]:
        is_vector = not value.is_call("list") and all(target.value == "[" for target in parts)
        return t.py("pd.Series(dtype=float)" if is_vector else "{}")
    return t.py(
        "[]" if any(new.is_call("c") or new.is_call("append") for _, new in later if new.parts) else "None"
    )
