"""A case's ratings as plain Python values, read without the code that is under test."""

import math
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.oracles.inputs import given
from parity._rsession.expressions import Call

# The order of the ASCII signs in an English locale. They come before digits and letters.
_SIGNS = "\t\n _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


@dataclass(frozen=True)
class Labels:
    """`rows` holds numbers, or else text throughout, with None for a missing rating."""

    rows: list[list[Any]]
    levels: list[str] | None
    """Those of the factors, if every column is a factor and one order suits them all."""
    is_text: bool
    mixed: bool
    """Whether numeric columns stand beside text ones."""

    def complete(self) -> list[list[Any]]:
        return [row for row in self.rows if None not in row]


def text(label: Any) -> str:
    """As R writes it: in 15 digits at most, and with an exponent only where that is shorter."""
    if isinstance(label, bool | np.bool_):
        return str(label).upper()
    if not isinstance(label, Real) or not math.isfinite(label):
        return str(label)
    digits = Decimal(f"{label or 0:.15g}").normalize()
    mantissa, _, exponent = f"{digits:e}".partition("e")
    return min(f"{digits:f}", f"{mantissa}e{int(exponent):+03}", key=len)


def number(label: Any) -> float | None:
    try:
        return float(label) if np.isfinite(float(label)) else None
    except ValueError:
        return None


def found_in(rows: list[list[Any]]) -> set[Any]:
    return {label for row in rows for label in row} - {None}


def spell_numbers(labels: set[Any]) -> bool:
    numbers = {number(label) for label in labels}
    return None not in numbers and len(numbers) == len(labels)


def _dictionary_place(label: Any) -> tuple[Any, ...]:
    """Letters decide first, then their accents, and last their case, small before capital."""
    spelt = unicodedata.normalize("NFKD", text(label))
    bare = [char for char in spelt.casefold() if not unicodedata.combining(char)]
    letters = [(char.isalnum(), (_SIGNS + char).index(char), char) for char in bare]
    return letters, spelt.casefold(), spelt.swapcase()


def alphabetical(labels: set[Any]) -> list[Any]:
    return sorted(labels, key=_dictionary_place)


def right_order(labels: set[Any], levels: list[str] | None) -> list[Any]:
    """Numbers by size, a factor by its levels, and text by the alphabet."""
    if not any(isinstance(label, str) for label in labels):
        return sorted(labels)
    return [level for level in levels if level in labels] if levels else alphabetical(labels)


def _common_order(orders: list[list[str]]) -> list[str] | None:
    """Of the orders that keep every one of these, the first by the alphabet."""
    if all(order == orders[0] for order in orders):
        return orders[0]
    for merged in permutations(alphabetical(set().union(*orders))):
        if all(sorted(order, key=merged.index) == order for order in orders):
            return list(merged)
    return None


@lru_cache(maxsize=8)
def labels_of(call: Call) -> Labels:
    """The call's first argument."""
    data = given(call.argument("x" if call.function == "irr::kripp.alpha" else "ratings", 0))
    types = data.dtypes.tolist() if isinstance(data, pd.DataFrame) else []
    cells = np.asarray(data, dtype=object)
    rows = np.where(pd.isna(cells), None, cells).tolist()  # type: ignore[call-overload]
    kinds = {isinstance(label, str) for row in rows for label in row if label is not None}
    factors = bool(types) and all(
        isinstance(each, pd.CategoricalDtype) and (each == types[0] or each.ordered) for each in types
    )
    if is_text := factors or True in kinds:
        rows = [[None if label is None else text(label) for label in row] for row in rows]
    elif call.function.startswith("irr::k"):  # these make factors, which keep 15 digits
        rows = [[float(text(label)) if isinstance(label, float) else label for label in row] for row in rows]
    levels = _common_order([list(map(text, each.categories)) for each in types]) if factors else None
    return Labels(rows, levels, is_text, len(kinds) == 2)
