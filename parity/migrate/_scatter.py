"""Find the digits of R's that say nothing, because they change with the last bits of its input."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats
from parity.validation._internal import Answer, Case, Cell, Scalar, map_data, map_numbers

_LAST_BITS = 1e-15
_RERUNS = 8
_LARGE = 300
_SLIGHT, _NEAR_ZERO = 1e-5, 1e-8
"""No difference above both of these, relatively and absolutely, is put down to R's scatter."""
_REACH = 10
"""Ours may lie this many times as far from R's value as a rerun of R's does."""


def _number(value: Scalar) -> float:
    return value if isinstance(value, int | float) else math.nan


def _has_large(values: Any, least: float) -> bool:
    return (
        np.asarray(values).dtype.kind == "i"
        and not isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
        and bool(np.max(np.asarray(values), initial=0) >= least)
    )


def _jittered(case: Case, rerun: int) -> Case:
    """With the last bits of its data changed. Whole numbers stay, and equal numbers stay equal.

    In every other rerun the large whole numbers change too, for R loses digits to the gamma function of a
    sample's size.
    """
    least = _LARGE if rerun % 2 else math.inf

    def jitter(numbers: Floats) -> Floats:
        moved = numbers * (1 + _LAST_BITS * np.sin(1e4 * (rerun + 1) * numbers))
        return np.where((numbers == np.round(numbers)) & (numbers < least), numbers, moved)

    def widened(data: Any) -> Any:
        if isinstance(data, pd.DataFrame):
            return data.astype(
                dict.fromkeys([name for name, x in data.items() if _has_large(x, least)], float)
            )
        return np.asarray(data, float) if np.ndim(data) == 1 and _has_large(data, least) else data

    return replace(case, call=map_data(case.call, lambda data: map_numbers(widened(data), jitter)))


def _no_worse(pairs: Mapping[str, tuple[float, float]], covered: set[str]) -> set[str]:
    """A cell may round alike in every rerun. It counts if another of its component scatters further."""
    gaps = {path: abs(ours - rs) / max(abs(ours), abs(rs)) for path, (ours, rs) in pairs.items()}
    widest = {path.partition("[")[0]: gaps[path] for path in sorted(covered, key=gaps.__getitem__)}
    return {path for path, gap in gaps.items() if gap <= min(widest.get(path.partition("[")[0], 0), _SLIGHT)}


def within_scatter(
    cells: Sequence[Cell], case: Case, theirs: Answer, in_r: Callable[[Case], Answer | None]
) -> set[str]:
    """The paths of those `cells` whose difference from `theirs` R's own scatter covers."""
    pairs = {cell.path: (_number(cell.ours), _number(theirs.cells.get(cell.path))) for cell in cells}
    if not pairs or not all(math.isclose(*x, rel_tol=_SLIGHT, abs_tol=_NEAR_ZERO) for x in pairs.values()):
        return set()
    covered: set[str] = set()
    for rerun in range(_RERUNS):
        if len(covered) < len(pairs) and (again := in_r(_jittered(case, rerun))):
            moves = {path: abs(_number(again.cells.get(path)) - rs) for path, (_, rs) in pairs.items()}
            covered |= {path for path, (ours, rs) in pairs.items() if abs(ours - rs) <= _REACH * moves[path]}
            covered |= _no_worse(pairs, covered)
    return covered
