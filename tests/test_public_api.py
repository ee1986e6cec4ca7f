"""What `dir`, `help` and an editor show."""

import doctest
import inspect
import re
from importlib import import_module

import pytest

NATIVE = [f"parity.{name}" for name in ("agreement", "meta", "latent", "simulation", "plots")]
TWINS = [
    f"parity.r.{name}"
    for name in (
        "DeltaMAN",
        "base",
        "graphics",
        "dplyr",
        "readxl",
        "caret",
        "DescTools",
        "tidyr",
        "boot",
        "clubSandwich",
        "irr",
        "irrCAC",
        "meta",
        "metafor",
        "poLCA",
        "psych",
        "raters",
        "vcd",
    )
]


def public(packages, kind):
    return [
        pytest.param(member, id=f"{package.removeprefix('parity.')}.{name}")
        for package in packages
        for name in getattr(import_module(package), "__all__", ())
        if kind(member := getattr(import_module(package), name))
    ]


def is_function(member):
    return callable(member) and not inspect.isclass(member)


def section(member, heading):
    found = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", inspect.getdoc(member), re.M | re.S)
    assert found, f"The docstring has no section {heading}."
    return found[1]


def described(text):
    """The names that head the entries of a section."""
    heads = (line.partition(" : ")[0] for line in text.splitlines() if re.match(r"[\w*]", line))
    return {name for head in heads for name in re.findall(r"\w+", head)}


@pytest.mark.parametrize(
    "package", ["parity", "parity.files", "parity.libraries", "parity.ratings", "parity.r", *NATIVE, *TWINS]
)
def test_dir_shows_the_public_names_and_nothing_else(package):
    module = import_module(package)
    assert dir(module) == sorted(module.__all__)
    assert all(hasattr(module, name) for name in module.__all__)


@pytest.mark.parametrize("function", public(NATIVE, is_function))
def test_a_native_function_is_documented_in_full(function):
    assert described(section(function, "Parameters")) == set(inspect.signature(function).parameters)
    assert section(function, "Returns").strip()
    assert doctest.DocTestParser().get_examples(section(function, "Examples"))
    if function.__name__ != "save":  # It is no method of statistics.
        assert re.search(r"\b(18|19|20)\d\d\b", section(function, "References"))


@pytest.mark.parametrize("function", public(NATIVE, is_function))
def test_a_native_function_states_its_types(function):
    for name, parameter in inspect.signature(function).parameters.items():
        annotation = inspect.formatannotation(parameter.annotation).strip("'")
        assert parameter.annotation is not parameter.empty, name
        assert parameter.kind is not parameter.VAR_POSITIONAL, name
        assert annotation not in ("Any", "typing.Any", "object"), name
        if name in ("method", "model", "test", "interval", "level", "kind", "scale", "measure", "estimator"):
            assert annotation not in ("str", "str | None"), f"`{name}` is a choice, and needs a Literal."


@pytest.mark.parametrize("result", public(NATIVE, inspect.isclass))
def test_a_result_describes_its_attributes(result):
    documentation = "\n".join(inspect.getdoc(kind) or "" for kind in result.__mro__[:-1])
    fields = {name for kind in result.__mro__ for name in vars(kind).get("__annotations__", ())}
    members = {name for name in {*fields, *dir(result)} - {*dir(tuple)} if not name.startswith("_")}
    undescribed = {
        name
        for name in members
        if not re.search(rf"\b{name}\b", documentation)
        and (name in fields or not inspect.getdoc(getattr(result, name)))
    }
    assert undescribed == set()


@pytest.mark.parametrize("function", public(TWINS, is_function))
def test_a_twin_has_a_docstring_and_a_real_signature(function):
    assert inspect.getdoc(function)
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    assert kinds[-2:] != [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD] or len(kinds) > 3
