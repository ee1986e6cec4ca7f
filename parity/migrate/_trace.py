"""Run a user's script in R, and read back the calls that it made."""

import re
import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parity._rsession.environment import PRIVATE
from parity._rsession.expressions import Call, Code, Unnamed, to_r
from parity._rsession.packages import TWINNED
from parity._rsession.session import Reply, Session, value_of
from parity._rsession.values import decode
from parity.errors import InputError
from parity.migrate._script import Script, packages
from parity.r._internal import FUNCTIONS, OPERATORS, factor_codes
from parity.validation._internal import Contract, ask, contracts_of, python_function, tidied

MOST_CALLS = 10_000
MOST_VALUES = 10_000_000
PROVED_PARTS = ["statistic", "parameter", "p.value", "conf.int", "estimate", "coefficients", "sigma"]
PROVED_PARTS += ["r.squared", "adj.r.squared", "fstatistic", "deviance", "null.deviance", "aic", "dispersion"]
PROVED_PARTS += ["table", "overall", "byClass"]
"""The components by which a classical test or a linear model is held to R's."""
STOPPED = "R stopped here, and nothing after it was run"
_R_FILES = ("describe.R", "meta.R", "script.R", "outputs.R", "statements.R", "parts.R", "tracer.R")
_PASSABLE = [
    "abs",
    "sqrt",
    "exp",
    "log",
    "log2",
    "log10",
    "tanh",
    "atanh",
    "plogis",
    "qlogis",
    "pnorm",
    "qnorm",
]
"""R's functions that scripts pass by name, as in `transf = exp`."""
_SHARED_METHODS = {"rma.peto": "rma.mh"}
_COLUMN_LISTS = ("leftcols", "rightcols")
_RETURN_EVERY_COLUMN = ("escalc", "conv.wald", "to.long")

Encoded = Any
"""A value as the worker writes it in JSON."""


@dataclass(frozen=True)
class TracedCall:
    """One call. `arguments` are the descriptions that tracer.R gives; `number` counts from 1."""

    number: int
    package: str
    name: str
    line: int
    source: str
    has_twin: bool
    dispatched: bool
    target: str | None = None
    scalars: str | None = None
    """The values of the loop variables that it names."""
    picked: Sequence[Sequence[str]] = ()
    """The components that the script takes from its result, each as a path of names."""
    printed: Sequence[Sequence[str]] = ()
    """The components that the script prints, likewise. An empty path stands for the whole result."""
    settings: Sequence[str] = ()
    """The settings that can change results, such as `options(contrasts)`, that were not R's defaults."""
    classes: Sequence[str] = ()
    arguments: Sequence[Mapping[str, Any]] = ()
    unread: Sequence[str] = ()
    """The arguments that fall into the `...` of R's function, such as misspelt ones."""
    unevaluated: Sequence[str] = ()
    """The arguments whose evaluation fails, which R lets pass if it does not use them."""
    loose_formula: bool = False
    """A formula uses something that is no column and cannot be made one."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The terms of its formulas that the twin gets in other words, such as `dat$age`, with those words."""
    spread: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The terms that are matrices, each with the names of the columns that the twin gets in its place."""
    state: int | None = None
    """Among the trace's values, the random state before a call that drew random numbers."""
    error: str | None = None

    @property
    def function(self) -> str:
        return f"{self.package}::{self.name}"

    @property
    def contract(self) -> Contract:
        return contract_of(self.function, tuple(self.classes))


class Omission(NamedTuple):
    """Something that the R script does outside the captured calls, and that the Python script does not."""

    line: int
    source: str
    reason: str


class Change(NamedTuple):
    """A variable that a statement changed."""

    name: str
    number: int
    """That of its new value, among those that R kept."""
    result: int | None
    """The number of the call whose result it is."""
    notes: Any
    """What `escalc` noted on it."""
    groups: Sequence[str]
    is_computed: bool
    """Whether it holds anything but data as read or typed."""
    classes: Sequence[str] = ()


class Statement(NamedTuple):
    """One statement at the top level of the script, or of a file that the script sources."""

    line: int
    source: str
    above: Sequence[str]
    """The lines between it and the statement before."""
    after: str | None
    """The comment that ends its last line."""
    folder: Path
    """R's working directory after it."""
    calls: slice
    changes: Sequence[Change]
    printed: Sequence[int]
    """The numbers of what it printed, among the values that R kept."""
    is_shown: bool
    """Whether R printed its own value."""
    draws: bool
    """Whether it makes a plot that no twin draws."""
    state: int | None
    """Among the values that R kept, the random state before it, if it draws random numbers."""
    annotations: Sequence[Mapping[str, Any]]
    """The text and lines that it adds to a twin's plot. For text, the numbers of its `x` and its `y`."""
    skipped: Sequence[str]
    """What R was kept from doing, such as installing a package."""
    results: Sequence[Sequence[Any]]
    """What it prints of the results of calls: each a call's number, and a path of names."""
    lost: Sequence[Omission]
    """The other results that it prints or saves, which are lost unless it is translated."""
    errors: Sequence[Omission]

    @property
    def has_failed(self) -> bool:
        return bool(self.errors)

    @property
    def has_results(self) -> bool:
        return bool(self.results or self.lost)

    @property
    def omissions(self) -> list[Omission]:
        return [*self.lost, *self.errors]

    @property
    def first_line(self) -> str:
        return self.source.partition("\n")[0].strip()[:200]


@dataclass
class Trace:
    calls: list[TracedCall]
    statements: Sequence[Statement]
    folder: Path
    """R's working directory at the start."""
    kept: Callable[[int], Encoded]
    """A value that a statement left in a variable, or printed. R is asked for it when it is first wanted."""
    omissions: Sequence[Omission]
    """Files that a notebook includes, and that were not run."""
    values: dict[int, Encoded] = field(default_factory=dict)
    replies: dict[int, Reply] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    def sources_of(self, call: TracedCall) -> list[TracedCall]:
        """The calls whose results are its arguments."""
        return [self.calls[about["result"] - 1] for about in call.arguments if "result" in about]

    def restated(self, call: TracedCall) -> TracedCall | None:
        """The call of the model that this one summarizes. A summary has its model's components."""
        if call.name != "summary" or {"rma", "metainf", "metacum"}.isdisjoint(call.classes):
            return None
        return next(iter(self.sources_of(call)), None)


def twin_names(package: str) -> list[str]:
    """The Python names of a package's twins."""
    module = import_module(f"parity.r.{package}")
    return [name for name in module.__all__ if callable(getattr(module, name))]


@cache
def contract_of(function: str, classes: tuple[str, ...] = ()) -> Contract:
    """The contract for a call: its method's own, or else that of the same twin under any of its names."""
    contracts = contracts_of(function.partition("::")[0])
    for name in (*(f"{function}.{_SHARED_METHODS.get(name, name)}" for name in classes), function):
        if name in contracts:
            return contracts[name]
    twin = python_function(function)
    aliases = (contract for contract in contracts.values() if python_function(contract.function) is twin)
    return next(aliases, None) or Contract(function, tuple)


def _numbered(call: TracedCall) -> list[int]:
    found = [call.state, *(argument.get("value") for argument in call.arguments)]
    return [number for number in found if number is not None]


def _texts(trace: Trace, call: TracedCall) -> list[str]:
    """Those of its arguments that may name columns."""
    listed = (
        about["value"] for about in call.arguments if about["label"] in _COLUMN_LISTS and "value" in about
    )
    texts = [str(about[key]) for about in call.arguments for key in ("text", "in_data") if key in about]
    return [*texts, *(str(trace.values[number]) for number in listed)]


def _drop_unused_columns(trace: Trace) -> None:
    """A data frame that only ever serves as `data` keeps the columns that the calls name, and no others."""
    named: dict[int, list[str]] = {}
    # An analysis of the package meta keeps its data, in which later calls find columns too.
    of_analyses = [text for call in trace.calls if call.package == "meta" for text in _texts(trace, call)]
    of_results = [each.source for each in trace.statements if re.search(r"\$data\b", each.source)]
    for call in trace.calls:
        texts = of_analyses if call.package == "meta" else _texts(trace, call)
        texts = texts and [*texts, *of_results]  # A script may take a column from a result's `data`.
        for about in (about for about in call.arguments if "value" in about):
            is_looked_up = about["label"] == "data" and call.name not in _RETURN_EVERY_COLUMN
            named.setdefault(about["value"], []).extend(texts if is_looked_up and texts else ["."])
    for number, texts in named.items():
        node, text = trace.values[number], " ".join(texts)
        if isinstance(node, dict) and node["type"] == "data.frame" and not mentions(text, "."):
            kept = [index for index, name in enumerate(node["names"]) if mentions(text, name)]
            node |= {part: [node[part][index] for index in kept] for part in ("names", "values")}


def _keep_levels(trace: Trace, session: Session) -> None:
    """Text in a formula becomes a factor where R, in the user's locale, sorts it otherwise than twins do."""
    texts = (str(about.get("text")) for call in trace.calls for about in call.arguments)
    formulas = " ".join({text for text in texts if "~" in text})
    for number, node in trace.values.items():
        if not isinstance(node, dict) or node["type"] != "data.frame":
            continue
        for name, column in zip(node["names"], node["values"], strict=True):
            if column["type"] == "character" and mentions(formulas, name):
                source = Code('as.list(levels(factor(getOption("parity.value")($1)[[$2]])))', (number, name))
                levels = decode(value_of(session.ask(to_r(source))))
                if levels != factor_codes(np.array(column["values"], dtype=object))[1]:
                    column |= {"type": "factor", "levels": levels, "ordered": False}


def mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", text) is not None


def _relabelled(node: Encoded, renamed: Mapping[str, str]) -> Encoded:
    """R's result, with the coefficients named after the columns that the twin gets."""
    if not renamed or not isinstance(node, str | list | dict):
        return node
    if isinstance(node, str):
        terms = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
        return re.sub(terms, lambda term: renamed[term[0]], node)
    if isinstance(node, list):
        return [_relabelled(item, renamed) for item in node]
    return {part: item if part == "type" else _relabelled(item, renamed) for part, item in node.items()}


def _run_tracer(
    path: Path, script: Script, arguments: Sequence[str], session: Session, keep_going: bool
) -> dict[str, Any]:
    """What tracer.R returns."""
    source = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _R_FILES)
    settings = {
        "most_calls": MOST_CALLS,
        "most_values": MOST_VALUES,
        "proved_parts": PROVED_PARTS,
        "evaluated_by_twins": [*FUNCTIONS, *OPERATORS],
        "passable_functions": _PASSABLE,
    }
    tracer = f"local(envir = list2env({to_r(settings)}, parent = baseenv()), {{{source}}})"
    twins = {package: twin_names(package) for package in TWINNED}
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "code.R")
        code.write_text(script.code, encoding="utf-8")
        given: tuple[Any, ...] = (str(path), str(code), Unnamed(script.chunks), arguments, twins)
        given += (script.encoding, keep_going, packages(path, script.encoding))
        found: dict[str, Any] = decode(value_of(session.ask(to_r(Call(tracer, given)))))
    return found


def _lost(lost: Mapping[str, Any]) -> Omission:
    if lost["saves"]:
        reason = "It saves results to a file, which the Python script does not write."
    else:
        reason = "It prints values that R computed outside the calls that have twins."
    return Omission(lost["line"], lost["source"], reason)


def _statement(about: dict[str, Any], stopped: bool) -> Statement:
    """`stopped` says that R ran nothing after it."""
    source = about["source"].partition("\n")[0].strip()[:200]
    reason = STOPPED if stopped else "It fails in R"
    error = about.pop("error")
    about |= {
        "folder": Path(about["folder"]),
        "calls": slice(*about["calls"]),
        "changes": [Change(**change) for change in about["changes"]],
        "lost": list(dict.fromkeys(map(_lost, about["lost"]))),
        "errors": [Omission(about["line"], source, f"{reason}: {error['message']}")] if error else [],
    }
    return Statement(**about)


def _included(script: Script) -> Iterator[Omission]:
    for chunk in script.chunks:
        for option in chunk.keys() & {"child", "file"}:
            source = f"{option} = {chunk[option]}"
            yield Omission(chunk["line"], source, "The file that this chunk includes was not run.")


def _how_to_install(path: Path, absent: Sequence[str | None], session: Session) -> str:
    if not (names := list(dict.fromkeys(filter(None, absent)))):
        return ""
    if session.launcher.description == PRIVATE:
        remedy = f"parity setup-r --for {shlex.quote(str(path))}"
    else:
        remedy = f"install.packages({to_r(names)})"
    return f". R lacks {', '.join(names)}; to install what the script loads, run `{remedy}`"


def run(path: Path, script: Script, arguments: Sequence[str], session: Session, *, keep_going: bool) -> Trace:
    """The session serves the trace alone from here on: its packages are traced, and the script has run."""
    found = _run_tracer(path, script, arguments, session, keep_going)
    if found["failure"] is not None:
        where = "could not be read" if found["line"] is None else f"stopped in R at line {found['line']}"
        raise InputError(f"{path} {where}: {found['failure']}")
    records = found["statements"]
    if error := next((record["error"] for record in records if record["error"]), None):
        error["message"] += _how_to_install(path, [*found["absent"], error["package"]], session)
    if found["stopped"] and all("error" in call for call in found["calls"]):
        last = records[-1]
        raise InputError(f"{path} stopped in R at line {last['line']}: {last['error']['message']}")

    @cache
    def kept(number: int) -> Encoded:
        return value_of(session.ask(f'getOption("parity.kept")({number})'))

    statements = [_statement(record, found["stopped"] and record is records[-1]) for record in records]
    trace = Trace([], statements, Path(found["folder"]), kept, list(_included(script)))
    trace.versions = {"R": session.r_version} | dict(found["versions"])
    for number, about in enumerate(found["calls"], start=1):
        del about["method"]
        call = TracedCall(number, **about)
        inherited = {term: name for source in trace.sources_of(call) for term, name in source.renamed.items()}
        trace.calls.append(call := replace(call, renamed={**inherited, **call.renamed}))
        for index in set(_numbered(call)) - set(trace.values):
            trace.values[index] = value_of(session.ask(f'getOption("parity.value")({index})'))
            if (notes := found["notes"][index - 1]) and isinstance(trace.values[index], dict):
                trace.values[index]["notes"] = notes
        if call.error is not None:
            trace.replies[number] = {"error": call.error}
        elif call.has_twin:
            contract = (trace.restated(call) or call).contract
            result = Code(f'getOption("parity.result")({number})')
            trace.replies[number] = _relabelled(
                ask(session, to_r(tidied(contract, result)), contract), call.renamed
            )
    _drop_unused_columns(trace)
    _keep_levels(trace, session)
    return trace
