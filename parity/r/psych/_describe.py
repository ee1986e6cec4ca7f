"""The twins of `psych::describe` and `psych::describeBy`."""

import math
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import scipy

from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats
from parity.errors import InputError, UnsupportedError
from parity.r._language import formulas, vectors
from parity.r._objects.twin import RList, twin


def _frame(x: Any) -> pd.DataFrame:
    """The variables, under the names that R gives to those of a vector or a bare matrix."""
    frame = pd.DataFrame(x if np.ndim(x) == 2 else {0: pd.Series(x)})
    if np.ndim(x) < 2 or isinstance(frame.columns, pd.RangeIndex):
        return frame.set_axis([f"X{i + 1}" for i in range(frame.shape[1])], axis=1)
    return frame


def _is_coded(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) or vectors.is_text(vectors.as_vector(column))


def _as_factor(column: Any) -> pd.Categorical:
    values = vectors.as_vector(column)
    return values if isinstance(values, pd.Categorical) else vectors.factor(values)


def _numbers(column: "pd.Series[Any]") -> Floats:
    """Text and factors count as the numbers of their levels."""
    if column.dtype.kind in "mM":
        raise UnsupportedError(f"describe() does not support dates, as in {column.name!r}.")
    if not _is_coded(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes = _as_factor(column).codes
    return np.where(codes < 0, np.nan, codes + 1.0)


def _shape(x: Floats, kind: int) -> dict[str, float]:
    """Joanes and Gill's (1998) three estimates of skewness and of excess kurtosis."""
    n = np.float64(len(x))
    m2, m3, m4 = (np.mean((x - x.mean()) ** power) for power in (2, 3, 4))
    with np.errstate(divide="ignore", invalid="ignore"):
        skew, kurtosis = (m3 / m2**1.5, m4 / m2**2) if np.ptp(x) else (math.nan, math.nan)
        if kind == 2:
            skew *= np.sqrt(n * (n - 1)) / (n - 2)
            kurtosis = 3 + (n - 1) * ((n + 1) * (kurtosis - 3) + 6) / ((n - 2) * (n - 3))
        elif kind == 3:
            skew, kurtosis = skew * (1 - 1 / n) ** 1.5, kurtosis * (1 - 1 / n) ** 2
    return {"skew": skew, "kurtosis": kurtosis - 3}


def _statistics(values: Floats, trim: float, kind: int, shares: Floats) -> dict[str, float]:
    x = values[~np.isnan(values)]
    if not x.size:
        return {"n": 0, "min": math.inf, "max": -math.inf, "range": -math.inf}
    sd, median = x.std(ddof=1) if len(x) > 1 else math.nan, np.median(x)
    found = {"n": len(x), "mean": x.mean(), "sd": sd, "se": sd / math.sqrt(len(x)), "median": median}
    found |= {"trimmed": scipy.stats.trim_mean(x, trim), "mad": 1.4826 * np.median(np.abs(x - median))}
    found |= {"min": x.min(), "max": x.max(), "range": np.ptp(x), "IQR": scipy.stats.iqr(x)}
    return found | _shape(x, kind) | {f"Q{share:g}": np.quantile(x, share) for share in shares}


@twin
def describe(
    x: Any,
    na_rm: bool = True,
    *,
    skew: bool = True,
    ranges: bool = True,
    trim: float = 0.1,
    type: int = 3,
    fast: bool | None = None,
    quant: ColumnLike | None = None,
    IQR: bool = False,
) -> pd.DataFrame:
    """`psych::describe`: a row of statistics for each variable. Text and factors are numbered, and get a `*`.

    As in R, a logical column beside others is only counted.

    >>> describe([1, 2, 6]).loc["X1", ["n", "mean", "median"]].tolist()
    [3.0, 3.0, 2.0]
    """
    frame = _frame(x) if na_rm else _frame(x).dropna()
    if type not in (1, 2, 3) or not 0 <= trim < 0.5:
        raise InputError(Argument("type"), " must be 1, 2 or 3, and `trim` at least 0 and below 0.5.")
    if frame.empty:
        raise UnsupportedError("describe() does not support data without rows or columns.")
    if type == 1 and skew and frame.shape[1] > 1 and frame.isna().any(axis=None):
        raise UnsupportedError(
            "describe() does not support ",
            Argument("type"),
            " 1 for a table with gaps, where R's kurtosis is wrong.",
        )
    shares = np.array([] if quant is None else quant, dtype=float, ndmin=1)
    is_starred = np.ndim(x) < 2 or frame.shape[1] > 1
    names = [f"{name}{'*' * (is_starred and _is_coded(column))}" for name, column in frame.items()]
    rows = [_statistics(_numbers(column), trim, type, shares) for _, column in frame.items()]
    for place, (_, column) in enumerate(frame.items()):
        if is_starred and np.ndim(x) == 2 and vectors.is_logical(vectors.as_vector(column)):
            rows[place] = _statistics(np.array([]), trim, type, shares) | {"n": column.count()}
    columns = ["n", "mean", "sd"]
    if ranges:
        columns += ["median", *["trimmed", "mad"] * (skew and not fast), "min", "max", "range"]
    columns += [*["skew", "kurtosis"] * skew, "se", *["IQR"] * IQR, *(f"Q{share:g}" for share in shares)]
    table = pd.DataFrame(rows, names, columns)
    table.insert(0, "vars", range(1, len(table) + 1))
    return table


class DescriptionsByGroup(RList):
    """What `psych::describeBy` returns: each group's table, or None for a group without subjects."""

    __slots__ = ()

    def __repr__(self) -> str:
        tables = {name: table for name, table in self.items() if table is not None}
        return "\n\n".join(f"group: {name}\n{table.round(2).to_string()}" for name, table in tables.items())


def _variables_and_groups(x: Any, group: Any, data: pd.DataFrame | None) -> tuple[pd.DataFrame, list[Any]]:
    if formulas.is_formula(x):
        left, right = (formulas.term_labels(f"~ {side}")[0] for side in x.split("~"))
        if data is None or not {*left, *right} <= set(data):
            raise UnsupportedError(
                "describeBy() supports a formula only of the columns of ", Argument("data"), "."
            )
        return data[left], [data[name] for name in right]
    frame = _frame(x).apply(_numbers) if np.ndim(x) == 2 else _frame(x)
    if np.size(group) < len(frame) and all(name in frame for name in np.ravel(group).tolist()):
        return frame, [frame[name] for name in np.ravel(group)]
    if group is None or isinstance(group, str):
        raise UnsupportedError(
            "describeBy() supports ", Argument("group"), " only as groups, or as columns of `x`."
        )
    if isinstance(group, dict | pd.DataFrame):
        return frame, [values for _, values in group.items()]
    return frame, list(group) if isinstance(group, list) and np.ndim(group[0]) else [group]


@twin
def describeBy(
    x: Any,
    group: Any = None,
    mat: bool = False,
    type: int = 3,
    digits: int = 15,
    data: pd.DataFrame | None = None,
    **options: Any,
) -> DescriptionsByGroup | pd.DataFrame:
    """`psych::describeBy`: `describe`, with its `options`, within each group or each crossing of groups.

    `x` may be a formula such as `"a + b ~ site"`. With `mat`, the result is one table.

    >>> describeBy([1, 2, 6, 8], list("aabb"), mat=True)["mean"].tolist()
    [1.5, 7.0]
    """
    frame, groups = _variables_and_groups(x, group, data)
    factors = list(map(_as_factor, groups))
    if any(len(factor) != len(frame) for factor in factors):
        raise InputError(Argument("group"), f" must have a value for each of {len(frame)} subjects.")
    tables: dict[tuple[str, ...], pd.DataFrame | None] = {}
    for backwards in product(*(factor.categories for factor in reversed(factors))):
        levels = backwards[::-1]
        part = frame[np.all([factor == level for factor, level in zip(factors, levels, strict=True)], axis=0)]
        tables[tuple(vectors.texts(list(levels)))] = (
            describe(part, type=type, **options) if len(part) else None
        )
    if not mat:
        return DescriptionsByGroup({", ".join(levels): table for levels, table in tables.items()})
    first = next(table for table in tables.values() if table is not None)
    rows: dict[str, dict[Any, Any]] = {}
    for variable, (number, (levels, table)) in product(first.index, enumerate(tables.items(), start=1)):
        labels = {"item": str(len(rows) + 1)} | {f"group{i + 1}": level for i, level in enumerate(levels)}
        rows[f"{variable}{number}"] = labels | ({} if table is None else table.loc[variable].to_dict())
    return pd.DataFrame(list(rows.values()), list(rows)).round(digits)
