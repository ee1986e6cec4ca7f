"""Translate R's expressions."""

import math
import re
from collections import ChainMap
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py, Scope, Traits, tidy
from parity.migrate._translate.rewriting import DOT, PIPES, unpiped, unswitched
from parity.migrate._translate.script import ScriptState, UserFunction
from parity.migrate._translate.table import OTHER_PLOT, NotNeededError, spell, spellings
from parity.r._internal import Node
from parity.validation._internal import literal

_PREDEFINED = {
    "T": "True",
    "F": "False",
    "NULL": "None",
    "pi": "np.pi",
    "Inf": "np.inf",
    "NA_character_": "None",
}
_PREDEFINED |= dict.fromkeys(("NaN", "NA_real_", "NA_integer_"), "np.nan")
_PREDEFINED |= {"letters": repr(list("abcdefghijklmnopqrstuvwxyz"))}
_PREDEFINED |= {"LETTERS": _PREDEFINED["letters"].upper()}
_DRAWS = re.compile(r"^gg|(?i:plot|grob|viewport)|^(grid|dev|geom|scale|theme|facet|coord|showtext|font)[._]")
"""Names of functions that draw. A result that one of them prints or saves is still missed, and reported."""


@dataclass
class Translator:
    """Translates within one scope of the script."""

    script: ScriptState
    scope: Scope
    traits: ChainMap[str, Traits]
    functions: ChainMap[str, UserFunction]
    known: dict[str, Py] = field(default_factory=dict)
    """R's names that stand for an expression, such as the `.` of a pipe."""
    frame: Py | None = None
    """The data frame whose columns hide the variables, as in `filter` or `with`."""
    hiding: set[str] = field(default_factory=set)
    """The names that were given values within that frame, and so hide its columns in turn."""
    left_out: dict[str, UnsupportedError] = field(default_factory=dict)
    """The variables whose assignments have no translation, each with the error that any use of it raises."""
    before: dict[str, list[str]] = field(default_factory=dict)
    """Lines that must come before the statement, such as a function that it needs, by what they define."""
    statement_scope: Scope | None = None
    outermost: "Translator | None" = None

    @classmethod
    def at_top(cls, script: ScriptState, variables: dict[str, Any]) -> Self:
        return cls(script, Scope(variables), ChainMap({}, script.traits), ChainMap({}, script.functions))

    def inner(self) -> Self:
        """For a function, a lambda or a comprehension."""
        return replace(
            self,
            scope=Scope(self.scope),
            traits=self.traits.new_child(),
            functions=self.functions.new_child(),
            known=dict(self.known),
            hiding=set(self.hiding),
            left_out=dict(self.left_out),
            outermost=self.outermost or self,
        )

    def within(self, frame: Py) -> Self:
        return replace(self, frame=frame, hiding=set())

    def knowing(self, values: dict[str, Py]) -> Self:
        """With names, such as no script has, that stand for expressions which are translated already."""
        return replace(self, known=self.known | values)

    def bind(self, variable: str, value: Any, traits: Traits | None = None) -> Py:
        """Give a Python variable a value in the draft."""
        self.scope[variable], self.traits[variable] = value, traits or Traits()
        return Py(variable, self.scope, self.traits[variable])

    def run(self, source: str, *, changes: str | None = None) -> str:
        """Run a statement in the draft. One that `changes` a variable in place gets a copy of it."""
        if changes:
            self.scope[changes] = copy(self.py(changes).value)
        try:
            exec(source, self.scope)
        except Exception as error:
            raise UnsupportedError(f"its translation fails ({type(error).__name__}: {error})") from None
        return source

    def hoist(self, variable: str, lines: list[str]) -> None:
        """Put lines before the statement."""
        self.before[variable] = lines
        exec("\n".join(lines), self.statement_scope)

    def py(self, source: str, **traits: Any) -> Py:
        return Py(tidy(source), self.scope, Traits(**traits))

    def constant(self, value: Any) -> Py:
        return self.py(literal(value))

    def translate(self, node: Node) -> Py:
        return self.positions(node).in_r

    def positions(self, node: Node) -> Py:
        """As `translate`, but the result may count from zero."""
        if node.kind == "constant":
            return self.constant(math.nan if node.value != node.value else node.value)
        if node.kind == "name":
            return self._name(node.value)
        if node.kind == "operator" and node.value in PIPES:
            return self._piped(node)
        return self._call(unswitched(node))

    def is_column(self, name: str) -> bool:
        return self.frame is not None and name in self.frame.value and name not in self.hiding

    def is_local(self, name: str) -> bool:
        """Whether a name has a value only within the statement, as that of a lambda's parameter has."""
        if name in self.known:
            return True
        scope: Any = self.scope
        while scope is not self.statement_scope and isinstance(scope, Scope):
            if self.script.variable(name) in scope:
                return True
            scope = scope.outer
        return False

    def _name(self, name: str) -> Py:
        if self.frame is not None and self.is_column(name):
            return self.py(f"{self.frame}[{name!r}]")
        if name == ".data" and self.frame is not None:
            return self.frame
        if name in self.known:
            return replace(self.known[name], scope=self.scope)
        if name in self.left_out:
            raise self.left_out[name]
        if self.scope.has(variable := self.script.variable(name)):
            return Py(variable, self.scope, self.traits.get(variable, Traits()))
        for frame in self.script.attached:
            if name in self.scope[frame]:
                return self.py(f"{frame}[{name!r}]")
        if name in _PREDEFINED:
            return self.py(_PREDEFINED[name])
        if name in self.script.figures:
            raise NotNeededError(OTHER_PLOT)
        raise UnsupportedError(f"it uses `{name}`, which Python does not have")

    def _piped(self, pipe: Node) -> Py:
        if pipe.value == "|>" or DOT not in pipe.parts[1].walk():
            return self.positions(unpiped(pipe))
        # Within the left side, a dot is that of a function or a pipe around this one.
        left, step = self.translate(pipe.parts[0]), unpiped(pipe._replace(parts=(DOT, pipe.parts[1])))
        result = replace(self, known={**self.known, ".": left}).positions(step)
        if left.is_name or not left.is_table or result.source.count(left.source) < 2:
            return result
        inner = self.inner()
        piped = inner.known["."] = inner.bind(self.script.spare("table", "piped"), left.value, left.traits)
        source = f"{left}.pipe(lambda {piped.source}: {inner.positions(step)})"
        return Py(tidy(source), self.scope, result.traits)

    def _call(self, call: Node) -> Py:
        # These two build on the translator, which in turn meets their calls.
        from parity.migrate._translate import definitions, twins

        name = call.value.rpartition(":")[2] if call.kind == "call" else call.value
        if call.value in self.functions:
            return definitions.call(self, call)
        if call.kind == "call" and (twin := twins.find(self, call)):
            return twins.call(self, call, twin)
        if name not in spellings() and _DRAWS.search(name):
            raise NotNeededError(OTHER_PLOT)
        if name not in spellings():
            raise UnsupportedError(f"`{name}` has no translation")
        return spell(self, name, call)
