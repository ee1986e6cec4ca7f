"""R's `merge`, whose order of rows pandas has no option for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from parity.r._data.factors import factor
from parity.r._data.names import Names, listed
from parity.r._data.text import paste
from parity.r._objects.twin import twin


def _shell_order(keys: Sequence[int]) -> list[int]:
    """The order that Shell's sort gives with the gaps 1, 4, 13 and so on. It shuffles ties just as R does."""
    order, gaps = list(range(len(keys))), [1]
    while gaps[-1] <= len(keys) // 9:
        gaps.append(3 * gaps[-1] + 1)
    for gap in reversed(gaps):
        for start in range(gap):
            order[start::gap] = sorted(order[start::gap], key=keys.__getitem__)
    return order


def _rows_by_key(keys: Sequence[str], numbers: dict[str, int]) -> dict[int, list[int]]:
    """The rows that have each shared key, by its number. Those that have none are under 0."""
    numbered, rows = [numbers.get(key, 0) for key in keys], defaultdict(list)
    for row in _shell_order(numbered):
        rows[numbered[row]].append(row)
    return rows


def _rows(frame: pd.DataFrame, rows: list[int]) -> pd.DataFrame:
    """Row −1 is missing throughout."""
    return frame.reset_index(drop=True).reindex(rows).reset_index(drop=True)


@twin
def merge(
    x: pd.DataFrame,
    y: pd.DataFrame,
    by: Names | None = None,
    *,
    by_x: Names | None = None,
    by_y: Names | None = None,
    all: bool = False,
    all_x: bool = False,
    all_y: bool = False,
    sort: bool = True,
    suffixes: Sequence[str] = (".x", ".y"),
) -> pd.DataFrame:
    """`merge`: a join with the keys first, under their names in `x`, and with R's order of rows.

    >>> doses = pd.DataFrame({"arm": ["b", "a"], "dose": [2, 1]})
    >>> merge(pd.DataFrame({"n": [9, 8], "arm": ["b", "a"]}), doses)
      arm  n  dose
    0   a  8     1
    1   b  9     2
    """
    shared = [name for name in x.columns if name in y.columns] if by is None else by
    keys, others = (listed(shared if names is None else names) for names in (by_x, by_y))
    if not keys:
        return y.merge(x, how="cross")[[*x.columns, *y.columns]]
    own, theirs = (
        paste(*(frame[name] for name in names), sep="\r").tolist()
        for frame, names in ((x, keys), (y, others))
    )
    in_both = set(own) & set(theirs)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(own), start=1) if key in in_both}
    left, right = _rows_by_key(own, numbers), _rows_by_key(theirs, numbers)
    pairs = [(i, j) for number in numbers.values() for i in left[number] for j in right[number]]
    pairs += [(i, -1) for i in left[0] if all or all_x]
    alone = right[0] if all or all_y else []
    joined: Any = x[keys].iloc[[i for i, _ in pairs]].reset_index(drop=True)
    if alone:
        joined = pd.concat([joined, y[others].iloc[alone].set_axis(keys, axis=1)], ignore_index=True)
    pairs += [(-1, j) for j in alone]
    of_x = _rows(x.drop(columns=keys), [i for i, _ in pairs])
    of_y = _rows(y.drop(columns=others), [j for _, j in pairs])
    of_x = of_x.rename(columns={name: name + suffixes[0] for name in of_y.columns if name in of_x.columns})
    of_y = of_y.rename(columns={name: name + suffixes[1] for name in x.columns if name in of_y.columns})
    joined = pd.concat([joined, of_x, of_y], axis=1)
    if not sort:
        return joined
    if any(-1 in pair for pair in pairs) or (len(keys) == 1 and joined[keys[0]].dtype.kind in "ifb"):
        return joined.sort_values(keys, key=factor, kind="stable", ignore_index=True)
    as_text = factor([own[i] for i, _ in pairs])  # Where every row has a match, R pastes the keys.
    return _rows(joined, as_text.sort_values(kind="stable").index.tolist())
