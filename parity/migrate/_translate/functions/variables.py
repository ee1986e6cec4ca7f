"""Variables and columns whose names the script computes."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def _in_python(t: Translator, name: Py) -> str:
    name = name.scalar
    if t.script.variable(name.value) != name.value.replace(".", "_"):
        raise UnsupportedError(f"`{name.value}` has another name in Python")
    return f"{name}.replace('.', '_')" if "." in name.value else name.source


def by_name(t: Translator, name: Py) -> str:
    """The source of the global variable of that name."""
    if name.is_literal:
        return t.script.variable(name.value)
    return f"globals()[{_in_python(t, name)}]"


@translates("get", "sym", "as.name", "as.symbol")
def _get(t: Translator, x: Py) -> str:
    return f"{t.frame}[{x.scalar}]" if t.is_column(x.scalar.value) else by_name(t, x)


@translates("exists")
def _exists(t: Translator, x: Py) -> str:
    if t.outermost and x.is_literal and t.script.variable(x.value) in t.scope:
        return f"{t.script.variable(x.value)!r} in locals()"
    return f"{repr(t.script.variable(x.value)) if x.is_literal else _in_python(t, x)} in globals()"


@translates("match.arg")
def _chosen(t: Translator, arg: Py, choices: Node | None = None, several_ok: bool = False) -> Py:
    """The function's definition has made the first choice its default."""
    return arg


@translates("missing")
def _missing(t: Translator, x: Py) -> str:
    """The function's definition has made None its default."""
    return f"{x} is None"
