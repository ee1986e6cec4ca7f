"""Every public function, option and result field of the native API has evidence in `parity verify`.

The native cases are run with a watch on the API, which notes what the code under `_evidence` calls and reads.
"""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable
from functools import cached_property, wraps
from importlib import import_module
from pathlib import Path

import pytest

from parity import _evidence, agreement, latent, meta, simulation
from parity.validation.published import paper_keys
from parity.validation.selection import Selection
from parity.validation.suite import verify

PACKAGES = (agreement, meta, latent, simulation)
EVIDENCE = str(Path(_evidence.__file__).parent)

TEXT = """name names key keys title labels notes goal categories classes raters measure coefficient source
    restricted general method test estimator side scale interval out_of_range left_out"""
PARTS = """model studies solution quantity design fit effects filling full reduced summary levels
    marginal random_terms moderators reported back_transform"""
NO_NUMBER = {*TEXT.split(), *PARTS.split()}
"""Fields that hold names and sentences, or the input and parts whose own numbers are compared."""

WITHOUT_EVIDENCE = {
    item: reason
    for reason, items in {
        "is a name": "Coefficient.weights meta.kappa_variance(labels)",
        "repeats an argument": "HeterogeneityIntervals.confidence_level",
        "holds the input, or the solver's state": "CountFit.counts CountFit.estimates CountFit.structure",
        "says what kind of model it is": "FittedModel.assumes_independence FittedModel.from_counts "
        "FittedModel.is_robust FittedModel.tested",
        "describes our own search, which R does not take": "LatentFit.n_best LatentFit.n_discarded "
        "LatentFit.n_iterations LatentFit.n_starts",
    }.items()
    for item in items.split()
}
"""The rest that is not compared, each with its reason."""

OPTIONS = (simulation.Design, meta.RandomEffect)
"""Classes whose fields are options, and not results."""

PUBLIC = [(package, name, getattr(package, name)) for package in PACKAGES for name in package.__all__]
FUNCTIONS = [each for each in PUBLIC if inspect.isfunction(each[2]) or each[2] in OPTIONS]
RESULTS = [part for _, _, part in PUBLIC if dataclasses.is_dataclass(part) and part not in OPTIONS]


def label(package, name):
    return f"{package.__name__.removeprefix('parity.')}.{name}"


def choices(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for part in typing.get_args(annotation) for choice in choices(part)]


def choices_of(function, parameter):
    annotation = parameter.annotation
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, vars(sys.modules[function.__module__]))
        except NameError:  # a type of pandas, which is imported for the type checker alone
            return []
    return choices(annotation)


def attributes(result):
    names = {field.name for field in dataclasses.fields(result)}
    names |= {
        name for name, part in inspect.getmembers(result) if isinstance(part, property | cached_property)
    }
    return {name for name in names if not name.startswith("_")}


def owner(result, name):
    """The public class that first has an attribute, so that a subclass need not repeat its evidence."""
    return next(
        base for base in reversed(result.__mro__) if base in RESULTS and name in attributes(base)
    ).__name__


def wanted():
    """What needs evidence. A choice that several functions offer for one option needs it from one of them."""
    for package, name, function in FUNCTIONS:
        yield label(package, name), None
        for option, parameter in inspect.signature(function).parameters.items():
            if option != "progress":
                yield f"{label(package, name)}({option})", None
            for choice in choices_of(function, parameter):
                yield f"{label(package, option)}={choice!r}", None
    for result in RESULTS:
        for attribute in attributes(result):
            yield f"{owner(result, attribute)}.{attribute}", attribute


def is_from_evidence():
    return sys._getframe(2).f_code.co_filename.startswith(EVIDENCE)


def watched_function(package, name, seen: set) -> Callable:
    function = getattr(package, name)
    signature = inspect.signature(function)

    @wraps(function, updated=())
    def watched(*args, **options):
        result = function(*args, **options)  # A refusal is no evidence for a number.
        if is_from_evidence():
            bound = signature.bind(*args, **options)
            bound.apply_defaults()
            seen.add(label(package, name))
            for option, value in bound.arguments.items():
                default = signature.parameters[option].default
                if not (type(value) is type(default) and value == default):
                    seen.add(f"{label(package, name)}({option})")
                if isinstance(value, str | bool):
                    seen.add(f"{label(package, option)}={value!r}")
        return result

    return watched


@pytest.fixture(scope="module")
def seen():
    found, read = set(), set()

    def watched_attribute(self, name):
        if is_from_evidence():
            read.add((type(self), name))
        return object.__getattribute__(self, name)

    for key in paper_keys():  # Imported under the watch, a paper would keep the watched functions.
        import_module(f"parity.validation.papers.{key}")
    with pytest.MonkeyPatch.context() as patch:
        for package, name, _ in FUNCTIONS:
            patch.setattr(package, name, watched_function(package, name, found))
        for result in RESULTS:
            patch.setattr(result, "__getattribute__", watched_attribute)
        verify(Selection(packages=["parity"]))
    return found | {f"{owner(kind, name)}.{name}" for kind, name in read if name in attributes(kind)}


def test_every_function_option_and_field_has_evidence(seen):
    lacking = {item for item, name in wanted() if item not in seen and name not in NO_NUMBER}
    lacking -= WITHOUT_EVIDENCE.keys()
    assert not lacking, f"`parity verify` has no evidence for: {' '.join(sorted(lacking))}"


def test_no_exemption_is_stale(seen):
    assert sorted(WITHOUT_EVIDENCE.keys() - ({item for item, _ in wanted()} - seen)) == []
    assert sorted(NO_NUMBER - {name for _, name in wanted()}) == []
