"""Translate the script's own functions, and functions that are passed as arguments."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from parity.errors import UnsupportedError
from parity.migrate._translate import statements
from parity.migrate._translate.expressions import Py, Traits
from parity.migrate._translate.rewriting import DOT, NULL, embraced, guarded, with_dots
from parity.migrate._translate.script import UserFunction, root_of
from parity.migrate._translate.table import Dots, arguments_of, matched
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node, parse

_STATEMENTS = ("for", "while", "return", "stop", "<-", "<<-", "{", "tryCatch", "try")
_UNDER_WAY = ["# It is being translated."]


def _parameters(function: Node) -> dict[str, Node]:
    """Each parameter's default, which is EMPTY if it has none."""
    pairs = zip(function.keys[:-1], function.parts, strict=False)
    return {name: default for name, default in pairs if name != "..."}


def definition(
    t: Translator, variable: str, function: Node, samples: Mapping[str, Py]
) -> tuple[list[str], Traits]:
    """The `def` of a function, given what one call passes to it, and the traits of what it returns."""
    inner = replace(t.inner(), frame=None, known={}, left_out={})
    target = t.script.target
    body, header, start = function.parts[-1], [], []
    parameters = _parameters(function)
    for name, sample in samples.items():
        inner.bind(t.script.variable(name), sample.value, sample.traits)
    options = t.script.spare("options", "further")
    if "..." in function.keys:
        inner.known["..."] = inner.bind(options, samples["..."].value if "..." in samples else {})
    changed = {
        root_of(node.parts[0]) for node in body.walk() if node.is_operator("<-") and node.parts[0].parts
    }
    for name, default in parameters.items():
        parameter = t.script.variable(name)
        if f"match.arg({name})" in str(body) and default.is_call("c"):
            default = default.parts[0]  # R takes the first of the choices.
        elif f"missing({name})" in str(body) and default == EMPTY:
            default = NULL
        value = None if default == EMPTY else inner.translate(default)
        if value and name not in samples:
            inner.bind(parameter, value.value)
        if value and value.is_literal and not isinstance(value.value, list):
            header.append(f"{parameter}={value.source}")
        elif value or any("=" in earlier for earlier in header):
            header.append(f"{parameter}=None")
            start += [f"if {parameter} is None:", f"    {parameter} = {value.source}"] if value else []
        else:
            header.append(parameter)
        if name in changed and hasattr(inner.scope.get(parameter), "copy"):
            start.append(f"{parameter} = {parameter}.copy()")
    header += [f"**{options}"] if "..." in function.keys else []
    lines = statements.block(inner, body, "return")
    t.script.target = target
    shared = {t.script.variable(root_of(node.parts[0])) for node in body.walk() if node.is_operator("<<-")}
    # R reads a global variable until the function gives it a value of its own. Python must be told to.
    copied = (inner.scope.borrowed & inner.scope.keys() & inner.traits.maps[0].keys()) - shared
    start += [f"{name} = globals()[{name!r}]" for name in sorted(copied)]
    start[:0] = [f"global {', '.join(sorted(shared))}"] if shared else []
    for name in shared & inner.scope.keys():
        t.scope[name] = copy(inner.scope[name])
    lines = statements.indented([*start, *lines])
    return [f"def {variable}({', '.join(header)}):", *lines], inner.traits.maps[0].get("return", Traits())


def _defined(t: Translator, name: str, samples: Mapping[str, Py]) -> UserFunction:
    function, variable = t.functions[name], t.script.variable(name)
    home = (t.outermost or t) if function is t.script.functions.get(name) else t
    if function.lines == _UNDER_WAY:
        raise UnsupportedError(f"`{name}` calls itself")
    if not function.lines:
        function.lines[:] = _UNDER_WAY
        try:
            lines, function.returns = definition(home, variable, function.syntax, samples)
        finally:
            function.lines.clear()
        function.lines[:] = lines
    if variable not in home.scope:
        home.run("\n".join(function.lines))
    return function


def _inlined(t: Translator, function: Node, given: dict[str, Py], dots: Dots) -> Py:
    """A function that passes values on by position, as to `sprintf`, is written out where it is used."""
    if (body := _expression_of(function)) is None:
        raise UnsupportedError("it passes `...` by position to a function of several statements")
    defaults = {name: t.translate(x) for name, x in _parameters(function).items() if name not in given}
    values = {f"dot {index}": t.translate(node) for index, (_, node) in enumerate(dots)}
    named = [(label, Node("name", name)) for (label, _), name in zip(dots, values, strict=True)]
    return replace(t, frame=None, known=defaults | given | values).translate(with_dots(body, named))


def call(t: Translator, node: Node) -> Py:
    """A call to one of the script's own functions."""
    syntax = t.functions[node.value].syntax
    parameters, keys = list(_parameters(syntax)), [*syntax.keys[:-1], "..."]
    before_dots = keys[: keys.index("...")]
    found, left = matched(arguments_of(node), before_dots, parameters[len(before_dots) :])
    if left and "..." not in syntax.keys:
        raise UnsupportedError(f"`{node.value}` gets arguments that it does not name")
    for column in filter(None, map(embraced, syntax.walk())):  # Python passes the name of a column as text.
        if (bare := found.get(column.value)) and bare.kind == "name":
            found[column.value] = Node("constant", bare.value)
    samples = {name: t.translate(found[name]).simplest for name in parameters if name in found}
    if not all(label for label, _ in left):
        return _inlined(t, syntax, samples, left)
    options = {label: t.translate(value) for label, value in left}
    passed = t.py(f"{{{', '.join(f'{label!r}: {x}' for label, x in options.items())}}}")
    function = _defined(t, node.value, samples | ({"...": passed} if options else {}))
    arguments: list[str] = []
    for index, (name, sample) in enumerate(samples.items()):
        in_place = parameters[index] == name and not any(name.startswith(key) for key in node.labels if key)
        is_positional = in_place and not any(re.match(r"\w+=", earlier) for earlier in arguments)
        arguments.append(str(sample) if is_positional else f"{t.script.variable(name)}={sample}")
    arguments += [f"{label.replace('.', '_')}={x}" for label, x in options.items()]
    return replace(t.py(f"{t.script.variable(node.value)}({', '.join(arguments)})"), traits=function.returns)


def as_function(t: Translator, node: Node) -> Node:
    """purrr writes a function as a formula in `.x`, and guards one with `possibly`."""
    if node.is_call("possibly") or node.is_call("purrr::possibly"):
        function = as_function(t, node.parts[0])
        if function.kind == "name":
            own = (
                t.functions[function.value].syntax
                if function.value in t.functions
                else parse("function(x) x")
            )
            passed = Node("call", function.value, tuple(Node("name", name) for name in own.keys[:-1]))
            function = own._replace(parts=(*own.parts[:-1], passed))
        return guarded(node, function)
    if node.is_operator("~") and len(node.parts) == 1:
        name = "." if DOT in node.walk() and Node("name", ".x") not in node.walk() else ".x"
        second = (".y",) if Node("name", ".y") in node.walk() else ()
        return Node("call", "function", (EMPTY,) * (1 + len(second)) + node.parts, (name, *second, ""))
    return Node("name", node.value) if node.kind == "constant" else node


def _expression_of(function: Node) -> Node | None:
    """The body of a function, if that is one expression."""
    body = function.parts[-1]
    while (body.is_call("{") or body.is_call("return")) and len(body.parts) == 1:
        body = body.parts[0]
    return body if is_expression(body) else None


def is_expression(node: Node) -> bool:
    """Whether Python can write it without a statement."""
    if node.is_call("{") and len(node.parts) == 1:
        return is_expression(node.parts[0])
    return (node.kind in ("constant", "name") or node.value not in _STATEMENTS) and all(
        map(is_expression, node.parts)
    )


def parameter_names(t: Translator, function: Node, wishes: Sequence[str]) -> list[str]:
    """The variables under which a function that is passed as an argument gets its values."""
    function = as_function(t, function)
    if function.is_call("function") and len(own := list(_parameters(function))) >= len(wishes):
        pairs = zip(own, wishes, strict=False)  # purrr's `.x` says nothing of what it holds.
        return [t.script.spare(wish) if name[0] == "." else t.script.variable(name) for name, wish in pairs]
    return [t.script.spare(wish, f"one_{wish}") for wish in wishes]


def applied(t: Translator, function: Node, values: Sequence[Py], dots: Dots = []) -> Py:  # noqa: B006
    """What a function that is passed as an argument gives for `values`, followed by further arguments."""
    function = as_function(t, function)
    if function.is_call("function") and not dots and (body := _expression_of(function)):
        given = dict(zip(_parameters(function), values, strict=False))
        return replace(t, known=t.known | given, hiding=t.hiding | given.keys()).translate(body)
    if function.is_call("function"):
        wish = f"{t.script.target or 'result'}_for_{next(iter(_parameters(function)), 'each').strip('.')}"
        return _through_helper(t, function, values, dots, wish)
    given = {f"value {index}": value for index, value in enumerate(values)}
    parts = (*(Node("name", name) for name in given), *(node for _, node in dots))
    labels = ("",) * len(given) + tuple(label for label, _ in dots)
    if function.kind != "name":
        raise UnsupportedError(f"it applies `{function}`, which has no translation")
    kind = "subscript" if function.value in ("[", "[[") else "call"
    return replace(t, known=t.known | given).translate(Node(kind, function.value, parts, labels))  # type: ignore[arg-type]


def _through_helper(t: Translator, function: Node, values: Sequence[Py], dots: Dots, wish: str) -> Py:
    """Define a function before the statement, and call it. It is given the local values that it uses."""
    own, body = function.keys[:-1], function.parts[-1]
    names = dict.fromkeys(node.value for node in body.walk() if node.kind == "name")
    used = [name for name in names if name not in (*own, "...") and (t.is_local(name) or t.is_column(name))]
    function = function._replace(
        parts=(*function.parts[:-1], *[EMPTY] * len(used), body), keys=(*own, *used, "")
    )
    name = t.script.helper(function, wish)
    helper = t.functions[name] = UserFunction(function)
    inner = replace(t.inner(), outermost=t.outermost)
    result = applied(inner, Node("name", name), values, [*dots, *((x, Node("name", x)) for x in used)])
    t.hoist(name, helper.lines)
    return result


def as_call(t: Translator, body: Node, wish: str) -> Py:
    """Statements that stand within an expression, as a call to a function that holds them."""
    if t.frame is None:
        return _through_helper(t, Node("call", "function", (body,), ("",)), [], [], wish)
    rows = t.script.spare("group", "part")
    body = Node("call", "with", (Node("name", rows), body))
    function = Node("call", "function", (EMPTY, body), (rows, ""))
    return _through_helper(replace(t, frame=None), function, [t.frame], [], wish)


def as_argument(t: Translator, function: Node, samples: Sequence[Py], wish: str) -> Py:
    """A function that a twin will call, with values like `samples`."""
    if function.is_call("function") and not _expression_of(function):
        name = t.script.helper(function, wish)
        hoisted = t.functions[name] = UserFunction(function)
        passed = as_argument(t, Node("name", name), samples, wish)
        t.hoist(name, hoisted.lines)
        return passed
    if function.kind == "name" and function.value in t.functions:
        parameters = _parameters(t.functions[function.value].syntax)
        _defined(t, function.value, dict(zip(parameters, samples, strict=False)))
        return t.py(t.script.variable(function.value))
    inner = t.inner()
    names = parameter_names(t, function, ["x", "i"][: len(samples)])
    values = [inner.bind(name, x.value, x.traits) for name, x in zip(names, samples, strict=True)]
    body = applied(inner, function, values).source
    direct = re.fullmatch(rf"([\w.]+)\({', '.join(names)}\)", body)
    return t.py(direct[1] if direct else f"lambda {', '.join(names)}: {body}")
