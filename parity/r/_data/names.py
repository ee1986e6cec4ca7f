"""The names that R gives to columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from parity.r._language import vectors
from parity.r._objects.twin import twin

Names = str | Sequence[str]

_RESERVED = {"if", "else", "repeat", "while", "function", "for", "next", "break", "in"}
_RESERVED |= {"TRUE", "FALSE", "NULL", "NA", "Inf", "NaN"}


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _syntactic(text: str) -> str:
    name = text if re.match(r"[^\W\d_]|\.(?!\d)", text) else f"X{text}"
    return re.sub(r"[^\w.]", ".", name) + "." * (name in _RESERVED)


@twin
def make_unique(names: Any, sep: str = ".") -> list[str]:
    """`make.unique`: a name that has come before gets a number.

    >>> make_unique(["a", "b", "a"])
    ['a', 'b', 'a.1']
    """
    given = vectors.texts(names)
    taken, counts, result = set(given), Counter[str](), []
    for stem in given:
        name = stem
        while counts[stem] and (name := f"{stem}{sep}{counts[stem]}") in taken:
            counts[stem] += 1
        counts[stem] += 1
        taken.add(name)
        result.append(name)
    return result


@twin
def make_names(names: Any, unique: bool = False) -> list[str]:
    """`make.names`: names that R's code can use without quotes, as `read.csv` makes them.

    >>> make_names(["Study name", "2nd"])
    ['Study.name', 'X2nd']
    """
    given = vectors.texts(names)
    made = [_syntactic(name) for name in given]
    if not unique:
        return made
    order = sorted(range(len(made)), key=lambda j: made[j] != given[j])  # A name that was fine stays.
    by_place = dict(zip(order, make_unique([made[j] for j in order]), strict=True))
    return [by_place[j] for j in range(len(made))]


def tibble_names(names: Iterable[str]) -> list[str]:
    """The tidyverse numbers the columns that have no name, or share one."""
    stems = [re.sub(r"(\.\.\.\d+)+$", "", name) for name in names]
    counts = Counter(stems)
    return [stem if stem and counts[stem] == 1 else f"{stem}...{j}" for j, stem in enumerate(stems, start=1)]
