"""Translate a call to a function that has a twin.

R's own run of the call shows its package, and the whole names of its arguments. An argument that has no
translation is frozen at the value that R gave it.
"""

import inspect
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

import pandas as pd

from parity.errors import InputError, UnsupportedError
from parity.migrate._steps import PLOTS, Step, StepArgument
from parity.migrate._trace import twin_names
from parity.migrate._translate import conditions, definitions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import models
from parity.migrate._translate.functions.text import f_string
from parity.migrate._translate.rewriting import DOTS, unpiped, with_dots
from parity.migrate._translate.table import arguments_of, matched, spellings
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, parse
from parity.validation._internal import call_source, literal

_LOG = logging.getLogger(__name__)
_SYNONYMS = {"resid": "residuals", "coefficients": "coef", "fitted.values": "fitted"}
_METHOD = re.compile(r"(?<!^rma)\.(rma(\.\w+)?|meta|default|escalc)$")
_FUNCTIONS = ("transf", "atransf", "statistic")
_IN_MODELS_DATA: tuple[str, ...] = ("cluster", "order", "slab")
_OF_EACH_STUDY = (*_IN_MODELS_DATA, "ilab", "shade", "pch", "psize", "col", "colout", "bg", "label")
_OF_EACH_STUDY += ("sortvar", "studlab")
_CONDITIONS = ("subset", "include")


class Twin(NamedTuple):
    package: str
    name: str
    step: Step | None = None
    """One of R's runs of the call."""
    is_only_run: bool = False


def _is_run_of(step: Step, call: Node) -> bool:
    """Whether R's source for a step is this call. A pipe shows there as a dot."""
    with suppress(InputError, UnsupportedError):
        run = parse(step.traced.source)
        pairs = zip(run.parts, call.parts, strict=False)
        return run.labels == call.labels and all(str(a) in (".", str(unpiped(b))) for a, b in pairs)
    return False


def find(t: Translator, call: Node) -> Twin | None:
    package, _, name = call.value.rpartition("::")
    if name not in ("settings.meta", "confint.default"):  # These stand for no generic.
        name = _METHOD.sub("", _SYNONYMS.get(name, name))
    if name in models.GENERICS and call.parts and models.is_model(t, call.parts[0]):
        return Twin("base", name)
    call = with_dots(call, [])
    runs = [outcome.step for outcome in t.script.calls if outcome.step and outcome.traced.name == name]
    exact = [step for step in runs if _is_run_of(step, call)]
    homes = [home for home in t.script.packages if name.replace(".", "_") in twin_names(home)]
    if not homes:
        return None
    is_generic = name in spellings() or name == "update"
    if is_generic and not exact and not (call.parts and _is_result(t, call.parts[0])):
        return None
    if fitting := exact or [step for step in runs if _given(step, call) is not None]:
        return Twin(fitting[0].traced.package, name, fitting[0], len(fitting) == 1)
    return Twin(package if package in homes else homes[-1], name)


def _is_result(t: Translator, node: Node) -> bool:
    try:
        return t.translate(node).is_result
    except UnsupportedError:
        return False


def _given(step: Step, call: Node) -> dict[str, Node] | None:
    """The call's arguments under the names that R matched them to, or None if this step is not its run."""
    labels = [about["label"] or f"{index}" for index, about in enumerate(step.traced.arguments)]
    found, left = matched(arguments_of(call), labels)
    return None if left else found


def _columns(t: Translator, data: Py | None, node: Node) -> bool:
    """Whether an argument names a column of `data`, other than as `d$x` does."""
    if data is None or node.is_operator("~") or node.is_call("function"):
        return False
    if node.kind == "name":
        return node.value in data.value
    if node.is_call("get"):  # R looks the name up in `data` first.
        return True
    return any(_columns(t, data, part) for part in (node.parts[:1] if node.value == "$" else node.parts))


def _columns_for(term: Node, step: Step) -> Sequence[str]:
    """The names of the columns that the twin gets in place of a term, if it gets any."""
    single = {text: [name] for text, name in step.traced.renamed.items() if re.fullmatch(r"[\w.]+", name)}
    made, spelt = {**single, **step.traced.spread}, str(term).replace(" ", "")
    return next((names for text, names in made.items() if text.replace(" ", "") == spelt), ())


def _made_columns(t: Translator, term: Node, names: Sequence[str], step: Step) -> dict[str, Py]:
    """The columns that stand for a term. If it has no translation, they alone are frozen at R's values."""
    try:
        whole = t.translate(term)
        if whole.is_factor and str(term) in step.traced.spread:
            raise UnsupportedError("its factor has contrasts of its own")
    except UnsupportedError:
        data = next((a.definition for a in step.arguments if a.name == "data"), None)
        if data is None or sum(o.traced.source == step.traced.source for o in t.script.calls) > 1:
            raise
        if (written := f"{', '.join(names)} = {str(term)[:80]}") not in t.script.frozen:
            t.script.frozen.append(written)
        columns = dict(zip(data.node["names"], data.node["values"], strict=True))
        return {name: t.py(t.script.captured.keep(name, columns[name])) for name in names}
    if len(names) == 1:
        return {names[0]: whole}
    return {name: t.py(f"{whole.array}[:, {j}]") for j, name in enumerate(names)}


def _formula(t: Translator, node: Node, data: Py | None, added: dict[str, Py], step: Step | None) -> None:
    """Twins look a formula's variables up in `data`, so those that R finds elsewhere are added to it."""
    within = t if data is None else t.within(data)
    if step and (names := _columns_for(node, step)):
        added |= _made_columns(within, node, names, step)
    elif node.kind == "name" and node.value != "." and not within.is_column(node.value):
        value = t.translate(node)
        if value.size > 1 and (data is None or not data.is_table or value.size == len(data.value)):
            added[node.value] = value
        elif value.is_name:
            raise UnsupportedError(f"its formula uses the constant `{node.value}`")
    else:
        for part in node.parts:
            _formula(t, part, data, added, step)


def _named_column(t: Translator, formula: Node, data: Py | None) -> Py | None:
    """The variable that names the one column of a formula such as `~ d[[name]]` or `~ get(name)`."""
    term, *others = formula.parts
    if data is None or others or not (term.value == "[[" or term.is_call("get")):
        return None
    name = t.translate(term.parts[-1])
    return name if name.is_name and name.is_scalar and name.value in data.value else None


def _beyond_analysis(t: Translator, data: StepArgument | None, step: Step) -> dict[str, Py]:
    """The variables of a `metareg` that R found in the workspace, and not in the data of the analysis."""
    terms = {name: term for term, name in step.traced.renamed.items()}
    for term, names in step.traced.spread.items():
        terms |= {name: f"{term}[, {j}]" for j, name in enumerate(names, start=1)}
    return {name: t.translate(parse(terms.get(name, name))) for name in (data.expression if data else ())}


def _data_of_analysis(t: Translator, twin: Twin, given: dict[str, Node]) -> Py | None:
    """meta's `update` looks its arguments up in the data of the analysis."""
    if (twin.package, twin.name) != ("meta", "update") or "data" in given:
        return None
    analysis = t.translate(next(iter(given.values())))
    return t.py(f'{analysis}["data"]') if analysis.is_name and "data" in analysis.value else None


def _data_of_model(t: Translator, label: str, given: dict[str, Node]) -> Py | None:
    """The data of a model or an analysis, in which its methods look up an argument for each study."""
    if label not in _OF_EACH_STUDY or not _is_result(t, subject := next(iter(given.values()))):
        return None
    model = t.translate(subject)
    return (
        t.py(f'{model}["data"]')
        if model.is_name and isinstance(model.value.get("data"), pd.DataFrame)
        else None
    )


def _argument(t: Translator, label: str, node: Node, data: Py | None, given: dict[str, Node]) -> Py:
    if label in _FUNCTIONS and node.kind != "constant":
        if label != "statistic":
            return definitions.as_argument(t, node, [t.py("0.5")], label)
        resampled = t.translate(next(iter(given.values()))).vector
        rows = t.py(f"np.arange(len({resampled}))", counts_from_zero=True)
        return definitions.as_argument(t, node, [resampled, rows], label)
    if data is not None and _columns(t, data, node):
        if node.kind == "name":
            return t.constant(node.value)
        t = t.within(data)
    elif label in _IN_MODELS_DATA and node.kind == "name" and not t.scope.has(t.script.variable(node.value)):
        return (
            t.translate(node) if t.is_column(node.value) or node.value in t.known else t.constant(node.value)
        )
    elif _columns(t, own := _data_of_model(t, label, given), node) and own:
        t = t.within(own)
    if label in _CONDITIONS and node.kind == "operator" and node.value not in ("-", ":"):
        names = [part.value for part in node.walk() if part.kind == "name"]
        is_unknown = not any(
            t.is_local(x) or t.is_column(x) or t.scope.has(t.script.variable(x)) for x in names
        )
        if is_unknown and _is_result(t, next(iter(given.values()))):  # The twin looks in the model's data.
            return t.constant(str(node))
        return conditions.where(t, node)
    return t.translate(node).unwrapped


def _frozen(t: Translator, label: str, node: Node, argument: StepArgument) -> str:
    if (written := f"{label} = {str(node)[:80]}") not in t.script.frozen:
        t.script.frozen.append(written)
    definition = argument.definition
    return t.script.captured.keep(definition.wish, definition.node) if definition else argument.source


def _arguments(t: Translator, twin: Twin, given: dict[str, Node]) -> Iterator[tuple[str, str]]:
    """Each argument's name, and its source."""
    known = {argument.name: argument for argument in twin.step.arguments} if twin.step else {}
    sources: dict[str, str] = {}
    data, added = _data_of_analysis(t, twin, given), dict[str, Py]()
    for label, node in sorted(given.items(), key=lambda item: item[0] != "data"):
        run = known.get(label)
        if twin.step and label in twin.step.dropped:
            continue
        try:
            formulas = [
                part for part in (node, *node.parts) if part.is_operator("~") and label not in _FUNCTIONS
            ]
            if twin.step and run and label == "formula" and (formulas or twin.is_only_run):
                sources[label] = run.source
                added |= _beyond_analysis(t, known.get("data"), twin.step)
            elif formulas and node is formulas[0] and (column := _named_column(t, node, data)):
                sources[label] = f_string(["~ ", (column, "")])
            elif formulas and (node is formulas[0] or node.is_call("list")):
                for formula in formulas if data or twin.name != "update" else ():  # It has the model's data.
                    _formula(t, formula, data, added, twin.step)
                texts = [str(formula) for formula in formulas]
                sources[label] = run.source if run else literal(texts if node.is_call("list") else texts[0])
            elif run and run.source == literal(str(node)) and (node.kind == "name" or node.is_operator("-")):
                sources[label] = run.source  # A column, which may be one of a model's data.
            elif run and _columns(t, data, node) and not (data and data.is_name) and run.source[0] in "'\"":
                sources[label] = run.source  # The twin reads R's expression, so `data` is written only once.
            else:
                value = _argument(t, label, node, data, given)
                sources[label] = value.source
                data = value if label == "data" and (value.is_table or value.is_list) else data
        except UnsupportedError as error:
            _LOG.debug("The argument %s: %s", label, error)
            if (
                not (twin.is_only_run or (twin.step and twin.step.draws))
                or run is None
                or run.uses
                or (run.definition and run.definition.node is None)
            ):
                raise
            sources[label] = _frozen(t, label, node, run)
            data = t.py(sources[label]) if label == "data" else data
    if added:
        columns = ", ".join(f"{name!r}: {value.array}" for name, value in added.items())
        sources["data"] = (
            f"pd.DataFrame({{{columns}}})" if data is None else f"{data}.assign(**{{{columns}}})"
        )
    # The plan may have added an argument, to give the result of the user's version of the package, or a
    # name that R read from the call's source.
    traced = twin.step.traced.arguments if twin.step else ()
    written = {about["label"] for about in traced if "implied" not in about}
    sources |= {label: run.source for label, run in known.items() if label not in written}
    yield from ((label, sources[label]) for label in dict.fromkeys([*given, *sources]) if label in sources)


def call(t: Translator, node: Node, twin: Twin) -> Py:
    if twin.package == "base":
        return models.method(t, twin.name, node)
    t.script.has_plot |= twin.name in PLOTS
    passes_dots = DOTS in node.parts
    node = with_dots(node, [])
    function = f"{twin.package}.{twin.name.replace('.', '_')}"
    given = _given(twin.step, node) if twin.step else None
    if twin.step and given is not None:
        order = [argument.name or f"{index}" for index, argument in enumerate(twin.step.arguments)]
        by_position = [name for name, run in zip(order, twin.step.arguments, strict=True) if run.positional]
        if order and order[0] in node.labels and not (twin.step.traced.dispatched or twin.step.draws):
            by_position = [name for name in by_position if name.isdigit()]  # As the author named the first.
    else:
        module = import_module(f"parity.r.{twin.package}")
        parameters = inspect.signature(getattr(module, twin.name.replace(".", "_"))).parameters
        order = [name.replace("_", ".") for name, p in parameters.items() if p.kind is not p.VAR_KEYWORD]
        given, left = matched(arguments_of(node), order)
        given |= {label or f"{index}": part for index, (label, part) in enumerate(left)}
        by_position = order[: next((i for i, label in enumerate(node.labels) if label), len(node.parts)) or 1]
        twin = twin._replace(step=None)
    as_written = [name for part in node.parts for name in given if given[name] is part]
    given = {name: given[name] for name in (*by_position, *as_written, *given) if name in given}
    arguments = [("" if name in by_position else name, x) for name, x in _arguments(t, twin, given)]
    source = call_source(function, arguments)
    return t.py(f"{source[:-1]}, **{t.translate(DOTS)})" if passes_dots else source)
