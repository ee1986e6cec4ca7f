"""Read what a migration recorded: the script's data, and R's numbers."""

import runpy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from copy import copy
from functools import wraps
from importlib import import_module
from inspect import isfunction
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd

from parity._rsession.packages import PINS, TWINNED, Release, nearest_recorded
from parity._rsession.values import to_python
from parity.validation import register, stored
from parity.validation.cells import flatten, for_json
from parity.validation.verdicts import ABSENT

DATA = "captured data"
EXPECTED = "expected results"
_SINKS: list[ExitStack] = []


def load_data(path: str | Path) -> dict[str, Any]:
    """The data that R passed to its calls, by name: DataFrames, arrays and Series."""
    return {name: to_python(node) for name, node in stored.load(Path(path), DATA)["data"].items()}


def load_expected(path: str | Path) -> dict[str, Any]:
    """For each result of `run_script`, the cells that `assert_as_recorded` holds it to."""
    document = stored.load(Path(path), EXPECTED)
    versions = {"versions": document.get("versions", {})}
    return {name: versions | expected for name, expected in document["results"].items()}


def call_name(function: str, count: int) -> str:
    """The name under which the result of a script's call is recorded, such as `metafor.rma, call 2`."""
    return f"{function}, call {count}"


@contextmanager
def twins_through(
    hook: Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any],
) -> Iterator[None]:
    """Hand each call that a script makes to a twin to `hook`, with its name and arguments.

    What a twin calls in its turn, such as a bootstrap's statistic, is not handed over.
    """
    is_busy = False

    def handed_over(name: str, twin: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(twin)
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            nonlocal is_busy
            if is_busy:
                return twin(*args, **kwargs)
            is_busy = True
            try:
                return hook(name, twin, args, kwargs)
            finally:
                is_busy = False

        return stand_in

    with ExitStack() as stack:
        for package in TWINNED:
            module = import_module(f"parity.r.{package}")
            for name in module.__all__:
                if isfunction(twin := getattr(module, name)):
                    stack.enter_context(patch.object(module, name, handed_over(f"{package}.{name}", twin)))
        yield


@contextmanager
def results_of_calls() -> Iterator[dict[str, Any]]:
    """Collect the result of each call to a twin that is made within, under its `call_name`."""
    results, counts = {}, Counter[str]()

    def record(function: str, twin: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = twin(*args, **kwargs)
        counts[function] += 1
        results[call_name(function, counts[function])] = copy(result)  # The script may go on to change it.
        return result

    with twins_through(record):
        yield results


def sink(path: Path | None = None, *, append: bool = False) -> None:
    """As R's `sink`: send what is printed to a file, or with no path end the latest such diversion."""
    if path is not None:
        _SINKS.append(diversion := ExitStack())
        file = diversion.enter_context(path.open("a" if append else "w", encoding="utf-8"))
        diversion.enter_context(redirect_stdout(file))
    elif _SINKS:
        _SINKS.pop().close()


def run_script(path: str | Path) -> dict[str, Any]:
    """Run a migrated script. Returns its variables, and the result of each call that it made to a twin."""
    # A script sets how pandas prints, which must not outlast it.
    whole_tables = pd.option_context("display.max_columns", None, "display.max_rows", None)
    try:
        with results_of_calls() as results, whole_tables:
            return runpy.run_path(str(path)) | results
    finally:
        while _SINKS:
            sink()


def _advice(versions: Mapping[str, str]) -> Iterator[str]:
    """What to do if R's numbers are those of a release that the twins have stopped following."""
    held_to = nearest_recorded(versions)
    older = [Release(name, versions[name]) for name in PINS if held_to[name] != PINS[name].version]
    if older:
        followed = ", ".join(f"{name} {PINS[name].version}" for name, _ in older)
        yield f"These are the numbers of {', '.join(map(str, older))}, and the twins follow {followed}."
        for entry in register.load().differences:
            if entry.arguments and entry.holds_in(held_to):
                arguments = ", ".join(f"{name}={value!r}" for name, value in entry.arguments.items())
                yield f"  {entry.title}: add `{arguments}` to a call that computes it."
        yield "  Or run `parity migrate` again, which writes such arguments and reports any other change."


def assert_as_recorded(result: Any, expected: Mapping[str, Any]) -> None:
    """Each cell must be R's, or the `proved` value where R's was shown to be imprecise or wrong."""
    __tracebackhide__ = True
    cells = flatten(result)
    faults = []
    for path, cell in expected["cells"].items():
        ours, right = for_json(cells.get(path, ABSENT)), cell.get("proved", cell["r"])
        numbers = isinstance(ours, float | int) and isinstance(right, float | int)
        if not (abs(ours - right) <= cell["tolerance"] if numbers else ours == right):
            faults.append(f"  {path}: {ours!r}, but expected {right!r} within {cell['tolerance']:.3g}")
    if faults:
        advice = _advice(expected.get("versions", {}))
        raise AssertionError("\n".join([f"Line {expected['line']}: {expected['call']}", *faults, *advice]))
