"""The twin of readxl's reader, which finds a sheet's table and its types otherwise than pandas does."""

import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from parity.errors import InputError, UnsupportedError
from parity.r._data.names import tibble_names
from parity.r._objects.twin import twin

__all__ = ["read_excel"]

_DAY_ZERO = datetime(1899, 12, 30)
_STORED_NUMBER = re.compile(rb'<c(?: [rs]="\w+"| t="n")*>(?:<f[^<]*(?:</f>)?)?<v>([-+.\dEe]+)</v>')
_RANGE = re.compile(r"(?:'?(.+?)'?!)?([A-Z]+)(\d+):([A-Z]+)(\d+)")


def _number(cell: Any) -> float:
    """Excel counts a date in days."""
    if isinstance(cell, time):
        cell = datetime.combine(_DAY_ZERO, cell)
    if isinstance(cell, date):
        return (pd.Timestamp(cell) - _DAY_ZERO) / pd.Timedelta(days=1)
    return float(pd.to_numeric(cell, errors="coerce") if isinstance(cell, str) else cell)


def _spellings(path: str | PathLike[str]) -> dict[float, str]:
    """How a workbook spells its numbers, such as 1.1000000000000001, which readxl keeps among text."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as workbook:
        sheets = [workbook.read(name) for name in workbook.namelist() if "worksheets/sheet" in name]
    return {float(found): found.decode() for sheet in sheets for found in _STORED_NUMBER.findall(sheet)}


def _text(cell: Any, spellings: Mapping[float, str]) -> str:
    if isinstance(cell, str | bool):
        return str(cell).upper() if isinstance(cell, bool) else cell
    return spellings.get(number := _number(cell), f"{number:.17g}")


def _guess(cells: "pd.Series[Any]") -> str:
    """The most general type of any cell. Text stays text, even if it looks like a number."""
    kinds = set(map(type, cells.dropna()))
    if str in kinds:
        return "text"
    if kinds == {bool}:
        return "logical"
    return "date" if kinds and all(issubclass(kind, date) for kind in kinds) else "numeric"


def _typed(cells: "pd.Series[Any]", kind: str, text: Callable[[Any], str]) -> "pd.Series[Any]":
    if kind == "text":
        return cells.map(text, na_action="ignore")
    if kind == "date":
        return pd.to_datetime(cells, errors="coerce")
    if kind not in ("numeric", "logical"):
        raise UnsupportedError(f"`col_types` does not support {kind!r}.")
    numbers = cells.map(_number, na_action="ignore").astype(float)
    if kind == "logical":
        return numbers.map(bool, na_action="ignore")
    is_whole = (numbers % 1 == 0).all() and (numbers.abs() < 2**31).all()
    return numbers.astype(int) if is_whole else numbers


def _place(letters: str) -> int:
    """That of a column, from 0."""
    return int(np.polyval([ord(letter) - ord("A") + 1 for letter in letters], 26)) - 1


def _cells(path: str | PathLike[str], sheet: int | str, area: str | None, skip: int) -> pd.DataFrame:
    """Those of an area, or else of the least rectangle that holds everything below the skipped rows."""
    if area is not None and not (corners := _RANGE.fullmatch(area.replace("$", ""))):
        raise UnsupportedError(f'`range` must be such as "B3:D87"; got {area!r}.')
    sheet = (corners[1] if area and corners else None) or (sheet if isinstance(sheet, str) else sheet - 1)
    cells = pd.read_excel(
        path, sheet, header=None, dtype=object, keep_default_na=False, na_values=[""], engine="calamine"
    )
    if area and corners:
        rows, columns = range(int(corners[3]) - 1, int(corners[5])), map(_place, corners.group(2, 4))
        return cells.reindex(index=rows, columns=range(next(columns), next(columns) + 1))
    cells = cells.iloc[skip:]
    down, across = np.nonzero(cells.notna())
    return cells.iloc[down.min() : down.max() + 1, across.min() : across.max() + 1] if len(down) else cells


@twin
def read_excel(
    path: str | PathLike[str],
    sheet: int | str = 1,
    range: str | None = None,
    *,
    col_names: bool | Sequence[str] = True,
    col_types: str | Sequence[str] = "guess",
    na: str | Sequence[str] = "",
    trim_ws: bool = True,
    skip: int = 0,
    n_max: int | None = None,
    guess_max: int = 1000,
) -> pd.DataFrame:
    """`read_excel`: one sheet, counted from 1. Text is trimmed, and only `na` and blanks are missing."""
    marks = ["", *([na] if isinstance(na, str) else na)]
    missing = {*marks, *pd.to_numeric(pd.Series(marks), errors="coerce").dropna()}
    text = partial(_text, spellings=_spellings(path))

    def cleaned(cell: Any) -> Any:
        cell = cell.strip(" \t") if trim_ws and isinstance(cell, str) else cell
        return np.nan if pd.isna(cell) or cell in missing else cell

    columns = [list(map(cleaned, cells)) for _, cells in _cells(path, sheet, range, skip).items()]
    kinds = [col_types] * len(columns) if isinstance(col_types, str) else list(col_types)
    if isinstance(col_names, bool):
        firsts = [cells.pop(0) if col_names else np.nan for cells in columns]
        col_names = ["" if pd.isna(cell) else text(cell) for cell in firsts]
    if not len(kinds) == len(col_names) == len(columns):
        raise InputError(f"The sheet has {len(columns)} columns, and each needs one name and one type.")
    names, typed = [], []
    for name, kind, cells in zip(col_names, kinds, columns, strict=True):
        if kind != "skip":
            column = pd.Series(cells[:n_max], dtype=object)
            names.append(name)
            typed.append(_typed(column, _guess(column[:guess_max]) if kind == "guess" else kind, text))
    return pd.DataFrame(dict(zip(tibble_names(names), typed, strict=True)))


def __dir__() -> list[str]:
    return __all__
