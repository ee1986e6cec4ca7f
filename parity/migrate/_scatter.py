"""Find the digits of R's that say nothing, because they change with the last bits of its input."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from parity._core.types import Floats
from parity.validation._internal import Answer, Case, Cell, Scalar, map_data, map_numbers

_LAST_BITS = 1e-15
_RERUNS = 4
_SLIGHT, _NEAR_ZERO = 1e-5, 1e-8
"""No difference above both of these, relatively and absolutely, is put down to R's scatter."""
_REACH = 10
"""Ours may lie this many times as far from R's value as a rerun of R's does."""


def _number(value: Scalar) -> float:
    return value if isinstance(value, int | float) else math.nan


def _jittered(case: Case, rerun: int) -> Case:
    """With the last bits of its data changed. Whole numbers stay, and equal numbers stay equal."""

    def jitter(numbers: Floats) -> Floats:
        moved = numbers * (1 + _LAST_BITS * np.sin(1e4 * (rerun + 1) * numbers))
        return np.where(numbers == np.round(numbers), numbers, moved)

    return replace(case, call=map_data(case.call, lambda data: map_numbers(data, jitter)))


def within_scatter(
    cells: Sequence[Cell], case: Case, theirs: Answer, in_r: Callable[[Case], Answer | None]
) -> set[str]:
    """The paths of those `cells` whose difference from `theirs` R's own scatter covers."""
    pairs = {cell.path: (_number(cell.ours), _number(theirs.cells.get(cell.path))) for cell in cells}
    if not pairs or not all(math.isclose(*x, rel_tol=_SLIGHT, abs_tol=_NEAR_ZERO) for x in pairs.values()):
        return set()
    reruns = [answer for rerun in range(_RERUNS) if (answer := in_r(_jittered(case, rerun)))]
    return {
        path
        for path, (ours, rs) in pairs.items()
        if any(abs(ours - rs) <= _REACH * abs(_number(again.cells.get(path)) - rs) for again in reruns)
    }
