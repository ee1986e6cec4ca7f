"""The one table of the R functions and operators that migration translates. `functions/` fills it.

An entry is a Python function. It takes the translator, then R's arguments under R's names, with `_` for `.`,
and returns Python source. Each parameter's annotation says how it wants its argument:

- `Py`: translated.
- `Node`: as R's syntax.
- `bool`, `int`, `float` or `str`: as a constant.
- `Dots`: all the other arguments, in order, with their names, as R's syntax.

An argument that the entry does not have means that the call has no translation.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from parity.errors import UnsupportedError
from parity.migrate._translate import functions
from parity.migrate._translate.expressions import Py
from parity.r._internal import EMPTY, Node

if TYPE_CHECKING:
    from parity.migrate._translate.translator import Translator

Dots = list[tuple[str, Node]]
Spelling = Callable[..., Py | str]
S = TypeVar("S", bound=Spelling)

_SPELLINGS: dict[str, Spelling] = {}
OTHER_PLOT = "It belongs to a plot that no twin draws."


class NotNeededError(UnsupportedError):
    """The code gives no result: it sets R up, looks at data, or belongs to a plot that no twin draws."""


def translates(*names: str) -> Callable[[S], S]:
    def enter(spelling: S) -> S:
        assert not _SPELLINGS.keys() & names, names
        _SPELLINGS.update(dict.fromkeys(names, spelling))
        return spelling

    return enter


@cache
def spellings() -> dict[str, Spelling]:
    for module in iter_modules(functions.__path__):
        import_module(f"{functions.__name__}.{module.name}")
    return _SPELLINGS


def arguments_of(call: Node) -> Dots:
    """A last argument that is empty counts only in a subscript."""
    given = list(zip(call.labels, call.parts, strict=True))
    return given[:-1] if call.kind == "call" and given[-1:] == [("", EMPTY)] else given


def call_of(name: str, arguments: Dots) -> Node:
    return Node("call", name, tuple(node for _, node in arguments), tuple(label for label, _ in arguments))


def matched(
    given: Dots, leading: Sequence[str], trailing: Sequence[str] = ()
) -> tuple[dict[str, Node], Dots]:
    """Arguments by parameter, and those left over. R goes by whole names, then their starts, then position.

    The `trailing` parameters, which follow R's `...`, need their whole names.
    """
    found = {label: node for label, node in given if label in (*leading, *trailing)}
    others = []
    for label, node in given:
        if label and label not in found:
            begun = [name for name in leading if name.startswith(label) and name not in found]
            if len(begun) == 1:
                found[begun[0]] = node
                continue
        if label not in found:
            others.append((label, node))
    open_names = [name for name in leading if name not in found]
    left = []
    for label, node in others:
        if not label and open_names:
            found[open_names.pop(0)] = node
        else:
            left.append((label, node))
    return found, left


def _converted(t: "Translator", node: Node, wanted: Any) -> Any:
    kinds = get_args(wanted) or (wanted,)
    if Node in kinds:
        return node
    argument = t.translate(node).unwrapped
    if argument.source == "None" and type(None) in kinds:
        return None
    if Py in kinds:
        return argument
    if not argument.is_literal or not isinstance(argument.value, (*kinds, int) if float in kinds else kinds):
        raise UnsupportedError(f"`{node}` is supported there only as a constant")
    return argument.value


def spell(t: "Translator", name: str, call: Node) -> Py:
    """The translation of a call by the entry for `name`."""
    spelling = spellings()[name]
    parameters = list(inspect.signature(spelling).parameters.values())[1:]
    dots = next((parameter for parameter in parameters if parameter.annotation is Dots), None)
    by_name = {p.name.rstrip("_"): p for p in parameters if p is not dots}
    leading = [key for key, p in by_name.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    given = arguments_of(call)
    # Among the dots, names keep their own spelling. The tidyverse starts many names with a dot.
    spelt = [
        (key if (key := label.lstrip(".").replace(".", "_")) in by_name or not dots else label, x)
        for label, x in given
    ]
    if dots and leading[:1] == ["data"] and given and not given[0][0]:
        # R calls it `.data`, so that a column may be named `d` or `data`.
        found, left = matched(spelt[1:], leading[1:], [key for key in by_name if key not in leading])
        found["data"] = given[0][1]
    else:
        found, left = matched(spelt, leading, [key for key in by_name if key not in leading])
    lacking = [key for key, p in by_name.items() if p.default is p.empty and key not in found]
    if lacking or (left and not dots):
        odd = next((f"`{label}`" for label, _ in left if label), "these arguments")
        raise UnsupportedError(f"`{name}` has no translation with {odd}")
    arguments = {
        by_name[key].name: _converted(t, node, by_name[key].annotation) for key, node in found.items()
    }
    result = spelling(t, **arguments, **({dots.name: left} if dots else {}))
    return result if isinstance(result, Py) else t.py(result)
