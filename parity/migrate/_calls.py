"""Hold the calls that a translated statement makes to twins to those that R made.

Each call has been checked cell by cell, on the arguments that R had. A translated call must give that result
again. It then returns R's own numbers, so that what the script computes from them can be held to R's values
exactly, even where R rounds or its solver stops early.
"""

import io
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from copy import copy
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._replay import Outcome
from parity.migrate._sameness import is_close, paired_cells, same_argument, same_cell
from parity.migrate._steps import Step
from parity.r._internal import RList, VcovCR
from parity.validation._internal import Cells, Scalar, answer_of

_LOG = logging.getLogger(__name__)
_SAME_RESULT = 1e-7
"""Arguments that differ in their last digit can end a solver's search a step apart."""

Mode = Literal["draft", "check", "replay"]
"""A replay makes a call on R's own arguments, which has been checked already."""


class Made(NamedTuple):
    """A call that the Python script makes. It has no `outcome` if R's tracer passes such calls over."""

    function: str
    outcome: Outcome | None = None
    paths: Mapping[str, str] = {}
    """For each cell of the outcome, its path in this call's result."""


class _AsInR(RList):
    """A twin's result, with R's numbers in its components. `native` is the result itself."""

    def __getitem__(self, name: str) -> Any:
        """A result may find names that it does not list: meta's `TE.fixed` is its `TE.common`."""
        if name in self._components:
            return self._components[name]
        value = self.native[name]
        same = (listed for listed in self if _is_same_number(self.native[listed], value))
        return value if (found := next(same, None)) is None else self[found]

    def _edited(self, changes: dict[str, Any]) -> RList:
        edited = self.native._edited(changes)
        return _AsInR({**self._components, **{name: edited[name] for name in changes}}, edited)

    def __contains__(self, name: object) -> bool:
        return name in self.native

    def __getattr__(self, name: str) -> Any:
        return self.native.formatted if name == "formatted" else super().__getattr__(name)


def _is_same_number(first: Any, second: Any) -> bool:
    return first is second or (isinstance(first, float) and isinstance(second, float) and first == second)


def _unwrapped(value: Any) -> Any:
    if type(value) is list:
        return list(map(_unwrapped, value))
    return _unwrapped(value.native) if isinstance(value, _AsInR) else value


def _substituted(value: Any, numbers: Mapping[float, float]) -> Any:
    def exchanged(item: Any) -> Any:
        return _substituted(item, numbers)

    if isinstance(value, float):
        return type(value)(numbers.get(value, value))
    if isinstance(value, RList):
        return _AsInR({name: exchanged(item) for name, item in value.items()}, value)
    if isinstance(value, pd.DataFrame):
        changed = value.copy()
        for index in range(value.shape[1]):
            changed.isetitem(index, exchanged(value.iloc[:, index]))
        if isinstance(value, VcovCR):  # Later calls need its fit.
            changed = VcovCR(changed)
            changed.native = value.native
        return changed
    if isinstance(value, pd.Series) and (value.dtype == object or value.dtype.kind == "f"):
        return value.map(exchanged)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        array, differs = value.copy(), np.isin(value, list(numbers))
        array[differs] = [numbers[own] for own in value[differs].tolist()]
        return array
    return tuple(map(exchanged, value)) if type(value) is tuple else value


class CallChecker:
    """Stands between the script and the twins. In a draft it checks nothing, and draws nothing."""

    def __init__(self) -> None:
        self.results: dict[int, Any] = {}
        """Python's result for each of R's calls, by its number."""
        self.made: list[Made] = []
        self._waiting: list[tuple[Outcome, Step]] = []
        self._mode: Mode = "draft"
        self._ours: dict[float, float] = {}
        """For each of R's numbers that the script has been given, the twin's own."""

    def expect(self, outcomes: Sequence[Outcome], mode: Mode) -> None:
        self._waiting = [(outcome, outcome.step) for outcome in outcomes if outcome.step]
        self._mode, self.made = mode, []

    @property
    def leaves_a_plot_out(self) -> bool:
        return any(step.draws for _, step in self._waiting)

    def __call__(
        self, function: str, twin: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        with redirect_stdout(io.StringIO()):  # What a twin prints by itself is no part of the report.
            return self._call(function, twin, args, kwargs)

    def _call(
        self, function: str, twin: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        name = function.partition(".")[2]
        has_rs_numbers = any(isinstance(argument, _AsInR) for argument in args)
        args, kwargs = tuple(map(_unwrapped, args)), {label: _unwrapped(x) for label, x in kwargs.items()}
        alike = [pair for pair in self._waiting if name in (pair[0].traced.name.replace(".", "_"), "update")]
        if not alike:
            result = twin(*args, **kwargs)
            self.made.append(Made(function))
            in_r = {own: rs for rs, own in self._ours.items()}
            return _substituted(result, in_r) if has_rs_numbers and name == "as_data_frame" else result
        first, step = alike[0]
        if self._mode == "draft":
            return copy(first.result) if step.draws or len(alike) == 1 else twin(*args, **kwargs)
        if self._mode == "replay":
            return self._accept(
                Made(function, first, {path: path for path in first.answer}), copy(first.result)
            )
        if step.draws:
            given = [*args, *(kwargs[label] for label in sorted(kwargs))]
            columns = {about.get("symbol") for about in first.traced.arguments}  # Those of the model's data.
            pairs = zip(given, first.arguments, strict=False)
            is_same = all(same_argument(a, b) or (isinstance(a, str) and a in columns) for a, b in pairs)
            if len(given) != len(first.arguments) or not is_same:
                raise UnsupportedError("its translation gives the plot other arguments than R did")
            return self._accept(Made(function, first), first.result)
        args, kwargs = self._with_our_numbers(step, args, kwargs)
        result = twin(*args, **kwargs)
        cells = answer_of(step.contract, lambda: result).cells
        for outcome, step in alike:
            if (paths := _paths(cells, outcome, step)) is not None:
                made = Made(function, outcome, paths)
                return self._accept(made, result, {old: cells[new] for old, new in paths.items()})
        raise UnsupportedError(f"its translation gives `{name}` other arguments than R did")

    def _with_our_numbers(
        self, step: Step, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """An argument such as `fit$tau2` was checked with the twin's own number."""
        picked = {a.name.replace(".", "_") for a in step.arguments if a.source.startswith(f"{a.uses}[")}
        names = [argument.name.replace(".", "_") for argument in step.arguments]

        def ours(name: str, value: Any) -> Any:
            return _unwrapped(value) if name not in picked else _substituted(value, self._ours)

        args = (*map(ours, names, args), *args[len(names) :])
        return args, {name: ours(name, value) for name, value in kwargs.items()}

    def _accept(self, made: Made, result: Any, cells: Cells | None = None) -> Any:
        """The result with R's numbers in place of those of its `cells`."""
        assert made.outcome
        self._waiting = [pair for pair in self._waiting if pair[0] is not made.outcome]
        self.made.append(made)
        numbers, zeros = _differences(made.outcome, cells or made.outcome.answer)
        self._ours |= {rs: own for own, rs in numbers.items()}
        result = _substituted(result, numbers) if numbers else result
        if isinstance(result, RList) and zeros:
            result = _AsInR(
                {k: _substituted(x, zeros[k]) if k in zeros else x for k, x in result.items()}, result
            )
        self.results[made.outcome.traced.number] = result
        return result


def _differences(outcome: Outcome, cells: Cells) -> tuple[dict[float, float], dict[str, dict[float, float]]]:
    """R's number for each of ours that differs. A zero says nothing of its cell, so those go by component."""
    numbers, zeros = {}, {}
    for checked in outcome.cells:
        own, rs = cells.get(checked.cell.path), checked.cell.reference
        if (
            isinstance(own, float)
            and isinstance(rs, float | int)
            and not math.isclose(own, rs, rel_tol=1e-13)
        ):
            if own:
                numbers[own] = float(rs)
            elif not is_close(own, rs):
                zeros[checked.cell.path.partition("[")[0]] = {0.0: float(rs)}
    return numbers, zeros


def _is_alike(ours: Scalar, theirs: Scalar) -> bool:
    return is_close(ours, theirs, _SAME_RESULT) or same_cell(ours, theirs)


def _paths(cells: Cells, outcome: Outcome, step: Step) -> dict[str, str] | None:
    """If these are the cells of the outcome's result: the path among them of each of its own."""

    def without_design(every: Cells) -> Cells:
        """R and pandas label the rows of some frames otherwise. The coefficients hold the design."""
        return {path: x for path, x in every.items() if not path.startswith(("X[", "X@"))}

    paths = paired_cells(outcome.answer, cells) or paired_cells(
        without_design(outcome.answer), without_design(cells)
    )
    if paths is None:
        return None
    # Where R's subscripts lose what escalc noted, pandas keeps it.
    has_labels = any(argument.name == "slab" for argument in step.arguments)
    noted = ("measure",) if has_labels else ("measure", "slab")
    paths = {old: new for old, new in paths.items() if not old.startswith(noted)}
    unlike = [old for old, new in paths.items() if not _is_alike(cells[new], outcome.answer[old])]
    if unlike:
        _LOG.debug("Cells unlike those of line %d: %s", outcome.traced.line, unlike[:5])
    return None if unlike else paths
