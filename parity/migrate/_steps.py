"""Turn a traced call into a step: its Python source, and the same call as the suite would hold it."""

import inspect
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from parity._rsession.expressions import Call, Code, Unnamed, paired
from parity._rsession.values import decode, to_python
from parity.errors import InputError, UnsupportedError
from parity.migrate import _functions as functions
from parity.migrate._trace import Encoded, Trace, TracedCall
from parity.r import base
from parity.r._internal import lookup
from parity.validation._internal import Case, Contract, Names, call_source, literal, python_function

_LONGEST_LITERAL = 12
PLOTS = (
    *("forest", "funnel", "regplot", "bubble", "plot", "baujat"),
    *("labbe", "llplot", "qqnorm", "radial", "galbraith", "drapery"),
)
_ADDITIONS_TO_PLOTS = ("addpoly",)

# Arguments that a twin may lack without any number changing: they steer printing or solvers.
_QUIET = {"digits", "verbose", "progbar", "control", "time", "parallel", "ncpus", "cl", "graphs"}
# The arguments that say what a plot shows. Any other sets its labels or its looks.
_SUBSTANCE = {
    "x",
    "y",
    "TE",
    "seTE",
    "vi",
    "sei",
    "ni",
    "ci.lb",
    "ci.ub",
    "pi.lb",
    "pi.ub",
    "subset",
    "level",
}
_SUBSTANCE |= {"transf", "atransf", "targs", "backtransf", "yaxis", "mod", "pred", "xvals", "data", "measure"}
_SUBSTANCE |= {"yi", "ai", "bi", "ci", "di", "n1i", "n2i", "add", "to", "rob", "data.pooled"}


class Definition(NamedTuple):
    """A statement that a step needs first: captured data, with its `node`, or a translated function."""

    variable: str
    source: str
    node: Encoded = None
    wish: str = ""
    """The name that the script has for the data."""


class StepArgument(NamedTuple):
    name: str
    positional: bool
    source: str
    expression: Any
    definition: Definition | None = None
    uses: str | None = None
    """The variable of the earlier result that it comes from."""
    seed: int | Sequence[int] | None = None
    """The random state from which `expression` gives that result."""
    frozen: str | None = None
    """R's source for it, where Python has only the values that this gave."""
    obstacle: str | None = None
    """Why Python cannot have it. The call carries over only if R does not use it."""


@dataclass(frozen=True)
class Step:
    traced: TracedCall
    variable: str
    arguments: Sequence[StepArgument]
    state: Sequence[int] | None
    """R's `.Random.seed` before a call that draws random numbers."""
    dropped: tuple[str, ...] = ()
    """Arguments that were left out, because they change no number."""
    control: Any = None
    """R's settings for its solver, if they are among those. A clean R needs them to give the same result."""
    added: tuple[str, ...] = ()
    """Arguments that were added, as Python source, to give the result of the version that R ran."""
    retraced: Call | None = None
    restates: "Step | None" = None
    """The model that it summarizes."""

    @property
    def contract(self) -> Contract:
        """How its result is compared with R's."""
        return (self.restates or self).traced.contract

    @property
    def opens_figure(self) -> bool:
        return self.traced.name in PLOTS

    @property
    def draws(self) -> bool:
        return self.opens_figure or self.traced.name in _ADDITIONS_TO_PLOTS

    @property
    def definitions(self) -> list[Definition]:
        return [argument.definition for argument in self.arguments if argument.definition]

    @property
    def frozen(self) -> list[str]:
        """The arguments that R worked out and Python has as fixed values, as R's source."""
        return [f"{a.name} = {a.frozen}" if a.name else a.frozen for a in self.arguments if a.frozen]

    @property
    def source(self) -> str:
        arguments = [("" if a.positional else a.name, a.source) for a in self.arguments]
        function = f"{self.traced.package}.{self.traced.name.replace('.', '_')}"
        return call_source(function, arguments, f"{self.variable} = ")

    @property
    def call(self) -> Call:
        args = tuple(argument.expression for argument in self.arguments if argument.positional)
        kwargs = {
            argument.name: argument.expression for argument in self.arguments if not argument.positional
        }
        kwargs |= {} if self.control is None else {"control": self.control}
        return Call(self.traced.contract.function, args, kwargs, self.retraced)

    @property
    def case(self) -> Case:
        """The case whose result it has."""
        seed = self.state or next((argument.seed for argument in self.arguments if argument.seed), None)
        is_restated = self.restates and not self.definitions  # Those would hold the script's edits.
        return (
            self.restates.case if self.restates and is_restated else Case(self.variable, self.call, seed=seed)
        )

    @property
    def expression(self) -> Call | Code:
        """The call as an argument of a later one, with the random state that it started from."""
        return Code(f"{{{self.case.seeding}$1}}", (self.call,)) if self.case.seed else self.call

    def can_spare(self, name: str) -> bool:
        """Whether it may go without an argument that its twin refuses, provided that its result holds."""
        is_look = self.draws and name not in _SUBSTANCE and name != self.arguments[0].name
        return name in _QUIET or name in self.traced.unread or is_look

    def without(self, name: str) -> "Step":
        """The arguments after it then go by name."""
        place = [argument.name for argument in self.arguments].index(name)
        later = (a._replace(positional=not a.name) for a in self.arguments[place + 1 :])
        kept = [*self.arguments[:place], *later]
        control = self.arguments[place].expression if name == "control" else self.control
        return replace(self, arguments=kept, dropped=(*self.dropped, name), control=control)

    def adding(self, values: Mapping[str, Any]) -> "Step":
        kept = [argument for argument in self.arguments if argument.name not in values]
        new = [StepArgument(name, False, literal(value), value) for name, value in values.items()]
        return replace(self, arguments=[*kept, *new], added=tuple(f"{a.name}={a.source}" for a in new))


def _as_literal(value: Any) -> Any:
    """Short plain values as Python's own types. Raises `TypeError` for what belongs in the data file."""
    if isinstance(value, np.ndarray) and value.ndim == 1 and len(value) <= _LONGEST_LITERAL:
        return [_as_literal(item) for item in value.tolist()]
    if isinstance(value, list) and len(value) <= _LONGEST_LITERAL:  # list(2, 3) holds two vectors.
        return Unnamed(item if isinstance(item, list | dict) else [item] for item in map(_as_literal, value))
    if isinstance(value, Mapping):
        return {name: _as_literal(item) for name, item in value.items()}
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if value is None or isinstance(value, float | int | str):
        return value
    raise TypeError


def _measure_of(effects: Any) -> str | None:
    """What `escalc` noted on them. R keeps that through arithmetic, and models read it."""
    return getattr(effects, "attrs", {}).get("measure")


def _gives(about: Mapping[str, Any], data: Any, value: Any) -> bool:
    """Whether the twins' reader of expressions gets R's value from R's source, to the last digit or two."""
    try:
        computed = lookup(about["in_data"], data)
    except (InputError, UnsupportedError):
        return False
    if about["label"] == "yi" and _measure_of(computed) != _measure_of(value):
        return False
    ours, theirs = np.asarray(computed), np.asarray(value)
    if ours.shape != theirs.shape or not np.array_equal(pd.isna(ours), missing := pd.isna(theirs)):
        return False
    ours, theirs = ours[~missing], theirs[~missing]
    if ours.dtype.kind == theirs.dtype.kind == "f":
        return np.allclose(ours, theirs, rtol=1e-14, atol=0)
    return bool(ours.tolist() == theirs.tolist())


class Planner:
    """Names each result and each piece of data once. `carried` holds the steps that later ones may use."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.names = Names()
        self.carried: dict[int, Step] = {}
        self._definitions: dict[Any, Definition] = {}
        self._values: dict[int, Any] = {}
        self._used_as = {
            about["result"]: about["symbol"]
            for call in reversed(trace.calls)
            for about in call.arguments
            if "result" in about and "symbol" in about and "component" not in about
        }

    def data(self, number: int, wish: str) -> Definition:
        if number not in self._definitions:
            variable = self.names.take(wish)
            source = f"{variable} = captured[{literal(variable)}]"
            self._definitions[number] = Definition(variable, source, self._trace.values[number], wish)
        return self._definitions[number]

    def _value(self, number: int) -> Any:
        if number not in self._values:
            self._values[number] = to_python(self._trace.values[number])
        return self._values[number]

    def _data_argument(self, blank: StepArgument, about: Mapping[str, Any], call: TracedCall) -> StepArgument:
        value = self._value(about["value"])
        data = next((other for other in call.arguments if other["label"] == "data"), {})
        if "in_data" in about and "value" in data and _gives(about, self._value(data["value"]), value):
            return blank._replace(source=literal(about["in_data"]), expression=value)
        try:
            plain = _as_literal(value)
        except TypeError:
            pass
        else:
            if isinstance(plain, str) and blank.name in ("slab", "studlab"):  # Not the name of a column.
                plain = [plain]
            if "symbol" not in about or not isinstance(value, np.ndarray):
                return blank._replace(source=literal(plain), expression=plain, frozen=about.get("written"))
        definition = self.data(about["value"], about.get("symbol") or blank.name or "values")
        # Beside `data`, values would seem to follow it. Alone, they are plainly captured.
        frozen = about.get("written") if data and about is not data else None
        return blank._replace(
            source=definition.variable, expression=value, definition=definition, frozen=frozen
        )

    def _result_argument(
        self, blank: StepArgument, about: Mapping[str, Any], call: TracedCall
    ) -> StepArgument:
        earlier = self.carried[about["result"]]
        source = earlier.variable + (f"[{literal(about['component'])}]" if "component" in about else "")
        expression = self._value(about["value"]) if "value" in about else earlier.expression
        if about.get("loses_labels") and call.name.startswith("transf."):
            source += ".to_numpy()"  # R's column has no names, where pandas keeps those of the rows.
        if "component" in about and (earlier.contract.tighten or earlier.retraced):  # It moves with a solver.
            expression = Code("$1[[$2]]", (earlier.expression, about["component"]), operator.getitem)
        elif (
            about.keys().isdisjoint({"value", "component"})
            and call.state is None
            and len(self._trace.sources_of(call)) == 1
        ):
            # A bare call, as in the suite's cases, is what the register's conditions can read.
            blank, expression = blank._replace(seed=earlier.case.seed), earlier.call
        return blank._replace(source=source, expression=expression, uses=earlier.variable)

    def _edited_argument(self, blank: StepArgument, about: Mapping[str, Any]) -> StepArgument:
        """An earlier result, to whose components the script has assigned."""
        if (earlier := self.carried.get(about["result"])) is None:
            raise self._not_carried(about)
        changes = self.data(about["value"], "changes")
        parts = (earlier.expression, dict(self._value(about["value"])))
        return blank._replace(
            source=f"base.modifyList({earlier.variable}, {changes.variable})",
            expression=Code("replace($1, names($2), $2)", parts, base.modifyList),
            definition=changes,
            uses=earlier.variable,
        )

    def _not_carried(self, about: Mapping[str, Any]) -> UnsupportedError:
        line = self._trace.calls[about["result"] - 1].line
        return UnsupportedError(f"It uses the result of line {line}, which did not carry over.")

    def _list_argument(self, blank: StepArgument, results: Mapping[str, int] | list[int]) -> StepArgument:
        """A list of earlier results, with or without names."""
        named = results if isinstance(results, Mapping) else {}
        numbers = list(results.values() if isinstance(results, Mapping) else results)
        if not set(numbers) <= self.carried.keys():
            raise UnsupportedError(f"`{blank.name}` holds a result that did not carry over.")
        steps = [self.carried[number] for number in numbers]
        expression = Code(
            f"setNames(list({', '.join(f'${j + 2}' for j in range(len(steps)))}), $1)",
            (list(named) or None, *(step.expression for step in steps)),
        )
        source = f"[{', '.join(step.variable for step in steps)}]"
        if named:
            pairs = (f"{literal(name)}: {step.variable}" for name, step in zip(named, steps, strict=True))
            source = f"{{{', '.join(pairs)}}}"
        return blank._replace(source=source, expression=expression)

    def _function_argument(
        self, blank: StepArgument, about: Mapping[str, Any], call: TracedCall
    ) -> StepArgument:
        data = self._value(call.arguments[0]["value"]) if "value" in call.arguments[0] else None
        resampled = data if blank.name == "statistic" else None
        key = repr((about["parameters"], about["body"], type(resampled), getattr(resampled, "ndim", 0)))
        if key not in self._definitions:
            variable = self.names.take(about.get("symbol") or blank.name)
            try:
                source = functions.definition(variable, about["parameters"], about["body"], resampled)
            except UnsupportedError as error:
                raise UnsupportedError(f"`{blank.name}` cannot be translated: {error}.") from None
            self._definitions[key] = Definition(variable, source)
        definition = self._definitions[key]
        code = Code(about["code"])
        return blank._replace(source=definition.variable, expression=code, definition=definition)

    def _argument(self, about: Mapping[str, Any], positional: bool, call: TracedCall) -> StepArgument:
        blank = StepArgument(about["label"], positional, "", None)
        if "is_edited" in about:
            return self._edited_argument(blank, about)
        if about.get("result") in self.carried:
            return self._result_argument(blank, about, call)
        if "results" in about:
            return self._list_argument(blank, about["results"])
        if "value" in about:
            return self._data_argument(blank, about, call)
        if "text" in about:
            return blank._replace(
                source=literal(about["text"]), expression=paired(about["code"], about["text"])
            )
        if "known" in about:
            source = functions.known_function(about["known"])
            return blank._replace(source=source, expression=paired(about["known"], None))
        if "body" in about:
            return self._function_argument(blank, about, call)
        if "unknown" in about:
            raise UnsupportedError(f"`{blank.name}` cannot be translated: it uses `{about['unknown']}`.")
        if "result" in about:
            raise self._not_carried(about)
        what = about.get("symbol") or blank.name
        raise UnsupportedError(f"`{what}` is an R object of class {about['class']} that no twin made.")

    def step(self, call: TracedCall) -> Step:
        """Raises `UnsupportedError`, whose message says why the call cannot carry over."""
        if not call.has_twin:
            raise UnsupportedError(f"{call.function} has no twin.")
        if call.loose_formula:
            raise UnsupportedError("A term of its formula cannot be made a column of its data.")
        parameters = list(inspect.signature(python_function(call.function)).parameters)
        arguments: list[StepArgument] = []
        for index, about in enumerate(call.arguments):
            in_place = about["label"].replace(".", "_") in parameters[index : index + 1]
            if index == 0:
                positional = call.dispatched or in_place
            else:
                positional = in_place and not about["named"] and arguments[-1].positional
            try:
                arguments.append(self._argument(about, positional or not about["label"], call))
            except UnsupportedError as error:
                if index == 0 or not about["label"]:
                    raise
                arguments.append(StepArgument(about["label"], positional, "", None, obstacle=str(error)))
        state = None if call.state is None else list(decode(self._trace.values[call.state]).values)
        subject = arguments[0].source if arguments and arguments[0].source.isidentifier() else "result"
        wish = call.target or self._used_as.get(call.number) or f"{call.name}_{subject}"
        restates = self.carried[model.number] if (model := self._trace.restated(call)) else None
        return Step(call, self.names.take(wish), arguments, state, restates=restates)
