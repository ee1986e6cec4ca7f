"""Twins of tidyr's pivots, which keep rows and columns in their order where pandas sorts them."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from parity.errors import InputError
from parity.r._data.factors import factor
from parity.r._data.names import Names, listed
from parity.r._data.text import paste
from parity.r._objects.twin import twin

__all__ = ["complete", "pivot_longer", "pivot_wider"]


def _groups(data: pd.DataFrame, keys: list[str], *, sort: bool) -> tuple[Any, pd.DataFrame]:
    """The number of each row's group, and the keys of the groups."""
    if not keys:
        return np.zeros(len(data), dtype=int), pd.DataFrame(index=range(1))
    numbers = data.groupby(keys, sort=sort, dropna=False, observed=True).ngroup().to_numpy()
    return numbers, data[keys].iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)


@twin
def pivot_wider(
    data: pd.DataFrame,
    *,
    id_cols: Names | None = None,
    names_from: Names = "name",
    values_from: Names = "value",
    names_prefix: str = "",
    names_sep: str = "_",
    names_glue: str | None = None,
    names_sort: bool = False,
    values_fill: Any = None,
    values_fn: Callable[[Any], Any] | None = None,
) -> pd.DataFrame:
    """`pivot_wider`: a column for each name, in the order of their first rows.

    >>> long = pd.DataFrame({"item": [2, 2, 1], "rater": ["b", "a", "b"], "score": [5, 4, 3]})
    >>> pivot_wider(long, names_from="rater", values_from="score", values_fill=0)
       item  b  a
    0     2  5  4
    1     1  3  0
    """
    names, values = listed(names_from), listed(values_from)
    keys = [x for x in (data.columns if id_cols is None else listed(id_cols)) if x not in names + values]
    rows, wide = _groups(data, keys, sort=False)
    places, headers = _groups(data, names, sort=names_sort)
    columns = {}
    for value in values:
        cells = data[value].set_axis(pd.MultiIndex.from_arrays([places, rows]))
        if values_fn is not None:
            cells = cells.groupby(level=[0, 1]).agg(values_fn)
        elif not cells.index.is_unique:
            raise InputError(
                f"Several rows give the same cell of `{value}`; give `values_fn` to combine them."
            )
        fill = values_fill.get(value) if isinstance(values_fill, Mapping) else values_fill
        labels = names_prefix + paste(*(headers[name] for name in names), sep=names_sep)
        if names_glue is not None:
            parts = re.split(r"\{(.*?)\}", names_glue.replace("{.value}", value))
            labels = paste(*(headers[x] if index % 2 else x for index, x in enumerate(parts)), sep="")
        elif len(values) > 1:
            labels = value + names_sep + labels
        for place, label in enumerate(labels):
            columns[label] = cells[place].reindex(wide.index, fill_value=np.nan if fill is None else fill)
    return pd.concat([wide, pd.DataFrame(columns)], axis=1)


def _parts_of(name: str, count: int, sep: str | int | None, pattern: str | None) -> list[str | None]:
    parts: Sequence[str] = [name]
    if pattern is not None:
        parts = found.groups() if (found := re.search(pattern, name)) else ()
    elif sep is not None:
        parts = re.split(sep, name) if isinstance(sep, str) else [name[:sep], name[sep:]]
    return [*parts, *[None] * count][:count]


@twin
def pivot_longer(
    data: pd.DataFrame,
    cols: Names,
    *,
    names_to: Names = "name",
    values_to: str = "value",
    names_prefix: str = "",
    names_sep: str | int | None = None,
    names_pattern: str | None = None,
    values_drop_na: bool = False,
) -> pd.DataFrame:
    """`pivot_longer`: row by row, where `melt` goes column by column. `.value` in `names_to` names a column.

    >>> pivot_longer(pd.DataFrame({"item": [1], "a": [5], "b": [4]}), ["a", "b"])
       item name  value
    0     1    a      5
    1     1    b      4
    """
    data, labels = data.reset_index(drop=True), listed(names_to)
    blocks: dict[tuple[Any, ...], dict[Any, Any]] = {}
    values = []
    for column in listed(cols):
        name = re.sub(f"^{names_prefix}", "", column)
        parts = dict(zip(labels, _parts_of(name, len(labels), names_sep, names_pattern), strict=True))
        values.append(parts.pop(".value", values_to))
        blocks.setdefault(tuple(parts.values()), parts)[values[-1]] = data[column]
    long = pd.concat(pd.DataFrame(block) for block in blocks.values()).sort_index(kind="stable")
    if values_drop_na:
        long = long.dropna(subset=list(set(values)), how="all")
    others = data.drop(columns=listed(cols)).loc[long.index]
    return pd.concat([others.reset_index(drop=True), long.reset_index(drop=True)], axis=1)


@twin
def complete(data: pd.DataFrame, *columns: Names, fill: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """`complete`: a row for each combination of the columns' values. A list of columns is as `nesting`.

    >>> complete(pd.DataFrame({"a": [1, 2], "b": [1, 2], "n": [7, 8]}), "a", "b", fill={"n": 0})["n"].tolist()
    [7.0, 0.0, 0.0, 8.0]
    """
    grid = pd.DataFrame(index=range(1))
    for names in columns:
        seen = data[listed(names)].drop_duplicates()
        if isinstance(names, str) and isinstance(dtype := data[names].dtype, pd.CategoricalDtype):
            seen = pd.concat([seen, pd.DataFrame({names: pd.Series(dtype.categories, dtype=dtype)})])
        grid = grid.merge(seen.drop_duplicates().sort_values(listed(names), key=factor), how="cross")
    return grid.merge(data, how="left").fillna(dict(fill or {}))


def __dir__() -> list[str]:
    return __all__
