"""Factors, and the tables that count their levels."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any, Literal

import numpy as np
import pandas as pd

from parity._core.types import ColumnLike
from parity.errors import InputError, UnsupportedError
from parity.r._data.text import beside, paste
from parity.r._language import vectors
from parity.r._objects.twin import twin


@twin
def factor(
    x: ColumnLike,
    levels: ColumnLike | None = None,
    labels: ColumnLike | None = None,
    *,
    ordered: bool | None = None,
) -> "pd.Series[Any]":
    """`factor`: a categorical Series whose levels are text, in R's order, where pandas puts capitals first.

    >>> factor(["b", "C", "a"]).cat.categories.tolist()
    ['a', 'b', 'C']
    """
    coded = vectors.factor(vectors.as_vector(x), levels)
    result = beside(coded if ordered is None else coded.set_categories(coded.categories, ordered), x)
    if labels is not None and len(vectors.texts(labels)) != len(coded.categories):
        raise InputError(f"`factor()` needs a label for each of the {len(coded.categories)} levels.")
    return result if labels is None else set_levels(result, labels)


def _as_factor(x: Any) -> "pd.Series[Any]":
    return beside(x, x) if isinstance(getattr(x, "dtype", None), pd.CategoricalDtype) else factor(x)


@twin
def set_levels(x: ColumnLike, levels: Any) -> "pd.Series[Any]":
    """`levels(x) <- levels`: rename the levels in order, or by a mapping. Those that share a name merge.

    >>> set_levels(factor(["a", "b", "c"]), {"c": "a"}).tolist()
    ['a', 'b', 'a']
    """
    old = _as_factor(x).cat
    if isinstance(levels, Mapping):
        levels = [levels.get(level, level) for level in old.categories]
    if np.size(levels) < len(old.categories):
        raise InputError(f"The factor has {len(old.categories)} levels; got {np.size(levels)} names.")
    names = pd.Series(vectors.texts(levels)).mask(np.atleast_1d(pd.isna(levels)).tolist())
    places, distinct = pd.factorize(names)
    return beside(pd.Categorical.from_codes(np.append(places, -1)[old.codes], distinct, old.ordered), x)


@twin
def interaction(*factors: ColumnLike, drop: bool = False, sep: str = ".") -> "pd.Series[Any]":
    """`interaction`: a level for each combination of levels, of which the first changes fastest.

    >>> interaction(["a", "b"], [1, 2]).cat.categories.tolist()
    ['a.1', 'b.1', 'a.2', 'b.2']
    """
    parts = [_as_factor(x) for x in factors]
    levels = [sep.join(names[::-1]) for names in product(*(x.cat.categories for x in reversed(parts)))]
    combined = factor(paste(*parts, sep=sep), levels)
    return combined.cat.remove_unused_categories() if drop else combined


def _intervals(breaks: Sequence[float], include_lowest: bool, right: bool) -> list[str]:
    """The ends have three digits, or as many more as tell them apart."""
    spellings = ([f"{end:.{digits}g}".replace("inf", "Inf") for end in breaks] for digits in range(3, 18))
    ends = next(texts for texts in spellings if len(set(texts)) == len(texts))
    ends = [" Inf" if end == "Inf" and "-Inf" in ends else end for end in ends]
    names = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if include_lowest:
        closed = 0 if right else -1
        names[closed] = f"[{names[closed][1:-1]}]"
    return names


@twin
def cut(
    x: ColumnLike,
    breaks: ColumnLike,
    labels: ColumnLike | None = None,
    *,
    include_lowest: bool = False,
    right: bool = True,
) -> "pd.Series[Any]":
    """`cut`: the interval of each value, as a factor.

    >>> cut([1, 5], [0, 2, 10]).tolist()
    ['(0,2]', '(2,10]']
    """
    values, ends = vectors.as_numbers(x), np.sort(np.atleast_1d(vectors.as_numbers(breaks)))
    if len(ends) < 2:
        raise UnsupportedError("`cut()` needs the breaks themselves, and not their number.")
    if len(set(ends)) < len(ends):
        raise InputError("`breaks` must differ from each other.")
    places = np.searchsorted(ends, values, side="left" if right else "right")
    if include_lowest:
        places[values == ends[0 if right else -1]] = 1 if right else len(ends) - 1
    names = _intervals(ends.tolist(), include_lowest, right) if labels is None else labels
    return factor(beside(places, x), np.arange(1, len(ends)), names)


@twin
def table(*factors: ColumnLike, useNA: Literal["no", "ifany", "always"] = "no", dnn: Any = None) -> Any:
    """`table`: the counts of one variable as a Series, or of two as a DataFrame. `dnn` names the variables.

    The variables are paired by position. A factor keeps the levels that do not occur.

    >>> table(["b", "a", "b", None]).to_dict()
    {'a': 1, 'b': 2}
    """
    parts = [_as_factor(x).cat for x in factors]
    if len(parts) not in (1, 2):
        raise UnsupportedError(f"`table()` supports one variable or two; got {len(parts)}.")
    if len(parts[0].codes) != len(parts[-1].codes):
        raise InputError("The variables of a table must be of one length.")
    counts = np.zeros([len(part.categories) + 1 for part in parts], dtype=int)  # What is missing comes last.
    np.add.at(counts, tuple(part.codes.to_numpy() for part in parts), 1)
    axes = []
    for part, name in zip(parts, [None, None] if dnn is None else vectors.texts(dnn), strict=False):
        shows_missing = useNA == "always" or (useNA == "ifany" and bool((part.codes < 0).any()))
        axes.append(pd.Index([*part.categories, *[None] * shows_missing], dtype=object, name=name or None))
    counts = counts[tuple(slice(len(axis)) for axis in axes)]
    if len(axes) == 1:
        return pd.Series(counts, axes[0], name="count")
    return pd.DataFrame(counts, axes[0], axes[1])


@twin
def as_data_frame_table(x: Any, responseName: str = "Freq") -> pd.DataFrame:
    """`as.data.frame` of a table: a row for each cell, down the columns.

    >>> as_data_frame_table(table(["b", "a", "b"]))
      Var1  Freq
    0    a     1
    1    b     2
    """
    places = np.unravel_index(np.arange(x.size), x.shape, order="F")
    columns = {
        axis.name or f"Var{number}": factor(axis[place], axis.dropna())
        for number, (axis, place) in enumerate(zip(x.axes, places, strict=True), start=1)
    }
    return pd.DataFrame({**columns, responseName: np.ravel(x, "F")})
