"""dplyr's ways to say one thing of many columns, written out for each column."""

from collections.abc import Mapping

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.table import Dots, arguments_of, call_of, matched, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def substituted(node: Node, values: Mapping[str, Node]) -> Node:
    if node.kind == "name":
        return values.get(node.value, node)
    if node.is_operator("%>%"):  # The dot on its right is its own.
        others = {name: value for name, value in values.items() if name != "."}
        return node._replace(parts=(substituted(node.parts[0], values), substituted(node.parts[1], others)))
    if node.kind == "call" and node.value.endswith("cur_column"):
        return Node("constant", next(iter(values.values())).value)
    return node._replace(parts=tuple(substituted(part, values) for part in node.parts))


def _of_column(function: Node, column: str, dots: Dots) -> Node:
    value = Node("name", column)
    if function.is_operator("~"):
        return substituted(function.parts[0], {".x": value, ".": value})
    if function.is_call("function"):
        return substituted(function.parts[-1], {function.keys[0]: value})
    function = Node("name", function.value) if function.kind == "constant" else function
    if function.kind != "name":
        raise UnsupportedError(f"`across` has no translation with `{function}`")
    return Node("call", function.value, (value, *(x for _, x in dots)), ("", *(label for label, _ in dots)))


def as_functions(given: Node) -> Dots:
    """One function or a list of them. The older `funs` takes calls, as formulas without their tilde."""
    if given.is_call("funs"):
        return [(k, Node("operator", "~", (x,)) if x.parts else x) for k, x in arguments_of(given)]
    return arguments_of(given) if given.is_call("list") else [("", given)]


def _across(t: Translator, frame: Py, call: Node) -> Dots:
    found, dots = matched(arguments_of(call), [".cols", ".fns"], [".names", ".by function"])
    chosen = selecting.selection(t, frame, [("", found.get(".cols", Node("call", "everything")))])
    given = found.get(".fns", Node("name", "identity"))
    functions = as_functions(given)
    pattern = (
        found[".names"].value if ".names" in found else "{.col}_{.fn}" if given.is_call("list") else "{.col}"
    )
    pattern = pattern.replace("{col}", "{.col}").replace("{fn}", "{.fn}")
    pairs = [(x, f) for x in chosen if x not in frame.traits.groups for f in enumerate(functions, start=1)]
    if ".by function" in found:  # `summarise_at` and its like go through the columns for each function.
        pairs.sort(key=lambda pair: pair[1][0])
    return [
        (
            column
            if pattern == "{.col}"
            else pattern.replace("{.col}", column).replace("{.fn}", label or str(number)),
            _of_column(function, column, dots),
        )
        for column, (number, (label, function)) in pairs
    ]


def written_out(t: Translator, frame: Py, parts: Dots) -> Dots:
    """The arguments of a verb, without `across`, `if_any` or `if_all`."""
    found: Dots = []
    for label, node in parts:
        name = node.value.rpartition(":")[2] if node.kind == "call" else ""
        if name == "across" and not label:
            found += _across(t, frame, node)
        elif name in ("if_any", "if_all"):
            condition, *others = (test for _, test in _across(t, frame, node))
            for test in others:
                condition = Node("operator", "|" if name == "if_any" else "&", (condition, test))
            found.append((label, condition))
        else:
            found.append((label, node))
    return found


def _as_across(t: Translator, verb: str, suffix: str, data: Py, parts: Dots) -> Node:
    """The arguments of `mutate_at` and its like, as `across` takes them."""
    leading = [".funs"] if suffix == "all" else [".vars" if suffix == "at" else ".predicate", ".funs"]
    found, dots = matched(parts, leading, [".vars_predicate"])
    chosen = Node("call", "where", (found[".predicate"],)) if suffix == "if" else found.get(".vars")
    chosen = chosen or Node("call", "everything")
    given = found.get(".funs") or found.get(".vars_predicate")
    if given is None:
        return chosen
    if verb == "filter":
        name = "if_any" if given.is_call("any_vars") else "if_all"
        return Node("call", name, (chosen, Node("operator", "~", given.parts)))
    functions = as_functions(given)
    if len(functions) == 1 and not functions[0][0]:
        return call_of("across", [("", chosen), ("", functions[0][1]), *dots])
    named = call_of("list", [(label or str(function), function) for label, function in functions])
    names = "{.fn}" if len(selecting.columns(t, data, chosen)) == 1 else "{.col}_{.fn}"
    return call_of(
        "across",
        [("", chosen), ("", named), *dots, (".names", Node("constant", names)), (".by function", named)],
    )


def _scoped(verb: str, suffix: str) -> None:
    @translates(f"{verb}_{suffix}")
    def spelling(t: Translator, data: Py, parts: Dots) -> Py:
        columns = [("", _as_across(t, verb, suffix, data, parts))]
        return t.knowing({"the frame": data}).translate(
            call_of(verb, [("", Node("name", "the frame")), *columns])
        )


for _verb in ("mutate", "transmute", "summarise", "summarize", "filter", "group_by"):
    for _suffix in ("at", "if", "all"):
        _scoped(_verb, _suffix)
