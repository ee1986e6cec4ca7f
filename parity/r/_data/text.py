"""Values as the text that R makes of them."""

import math
import re
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from parity.errors import InputError
from parity.r._language import vectors
from parity.r._language.as_character import as_text
from parity.r._objects.twin import twin

_FIELD = re.compile(r"%(?:(\d+)\$)?([-+ 0#]*)(\d*)(\.\d*)?([dieEfgGs%])")


def beside(values: Any, *others: Any) -> "pd.Series[Any]":
    """The values as a Series, with the rows of the first of `others` that is one of their length."""
    rows = (x.index for x in others if isinstance(x, pd.Series) and len(x) == len(values))
    return pd.Series(values, index=next(rows, None))


def _recycled(columns: list[Any]) -> "zip[tuple[Any, ...]]":
    longest = max(map(len, columns))
    return zip(*(np.resize(np.array(column, dtype=object), longest) for column in columns), strict=True)


@twin
def as_character(x: Any) -> Any:
    """`as.character`: a value, or a Series or a table of them, as R writes it. What is missing stays so.

    >>> as_character([1.0, 0.1 + 0.2, True]).tolist()
    ['1', '0.3', 'TRUE']
    """
    cells = np.asarray(x, dtype=object)
    values = [str(v).removesuffix(" 00:00:00") if isinstance(v, pd.Timestamp) else v for v in cells.flat]
    text = np.where(pd.isna(cells.ravel()), np.array(None), vectors.texts(values))
    if isinstance(x, pd.DataFrame):
        return pd.DataFrame(text.reshape(x.shape), x.index, x.columns)
    return beside(text, x) if cells.ndim == 1 else text.reshape(cells.shape)[()]


@twin
def paste(*parts: Any, sep: str = " ") -> "pd.Series[str]":
    """`paste`: the parts' values side by side, as R writes them, and recycled.

    >>> paste(["Smith", "Li"], [2001.0, None], sep=", ").tolist()
    ['Smith, 2001', 'Li, NA']
    """
    columns = [vectors.texts(part) for part in parts]
    rows = _recycled([column or [""] for column in columns]) if any(columns) else ()
    return beside([sep.join(row) for row in rows], *parts)


def _filled(template: str, values: tuple[Any, ...]) -> str:
    waiting = list(values)

    def field(found: re.Match[str]) -> str:
        place, flags, width, precision, kind = found.groups("")
        if kind == "%":
            return "%"
        if not (place or waiting):
            raise InputError(f"There are too few values for {template!r}.")
        value = values[int(place) - 1] if place else waiting.pop(0)
        if kind != "s" and not pd.isna(value) and math.isfinite(value):
            return f"%{flags}{width}{precision}{kind}" % value
        return f"%{flags}{width}{precision * (kind == 's')}s" % vectors.texts(value)[0]

    return _FIELD.sub(field, template)


@twin
def sprintf(fmt: Any, *values: Any) -> Any:
    """`sprintf`: a text for each row of the values, which are recycled. Single values give a single text.

    >>> sprintf("%s: %.2f", ["Smith", "Li"], [0.5, None]).tolist()
    ['Smith: 0.50', 'Li: NA']
    """
    columns = [np.ravel(np.asarray(x, dtype=object), "F") for x in (fmt, *values)]
    rows = _recycled(columns) if all(map(len, columns)) else ()
    texts = [_filled(row[0], row[1:]) for row in rows]
    return beside(texts, *values) if any(map(np.ndim, (fmt, *values))) else texts[0]


def _common_format(numbers: list[float], digits: int, nsmall: int, scientific: bool | None, mark: str) -> str:
    """The one format that shows each number to so many significant digits, in the narrower notation."""
    parts = [f"{abs(number):.{digits - 1}e}".split("e") for number in numbers]
    figures = [(len(mantissa.replace(".", "").rstrip("0")) or 1, int(power)) for mantissa, power in parts]
    decimals = max(0, *(count - power - 1 for count, power in figures))
    exponential = f".{max(count for count, _ in figures) - 1}e"
    if scientific is None:
        fixed, other = (max(len(f"{x:{form}}") for x in numbers) for form in (f".{decimals}f", exponential))
        scientific = fixed > other
    return exponential if scientific else f"{mark}.{max(decimals, nsmall)}f"


@twin
def format(
    x: Any,
    *,
    digits: int = 7,
    nsmall: int = 0,
    width: int = 0,
    big_mark: str = "",
    scientific: bool | None = None,
    trim: bool = False,
) -> Any:
    """`format`: values as texts of one width, and numbers with the same decimals. A frame goes by columns.

    >>> format([0.5, -12.25, None], digits=2).tolist()
    ['  0.5', '-12.2', '   NA']
    >>> format(1200, big_mark=",", width=6)
    '  1,200'
    """
    if isinstance(x, pd.DataFrame):
        options: Any = {"digits": digits, "nsmall": nsmall, "width": width, "big_mark": big_mark}
        return x.apply(format, **options, scientific=scientific, trim=trim)
    cells = np.asarray(x, dtype=object)
    values, texts = cells.ravel().tolist(), vectors.texts(cells.ravel())
    is_text = vectors.is_text(cells)
    is_number = [isinstance(v, Real) and not isinstance(v, bool) and math.isfinite(v) for v in values]
    if any(is_number) and not is_text:
        numbers = [value for value, counts in zip(values, is_number, strict=True) if counts]
        is_whole = all(isinstance(number, Integral) for number in numbers)
        notation = False if is_whole and scientific is None else scientific
        form = _common_format(numbers, int(digits), int(nsmall), notation, "," * bool(big_mark))
        texts = [
            f"{value + 0.0:{form}}".replace(",", big_mark) if counts else as_text(text)
            for value, counts, text in zip(values, is_number, texts, strict=True)
        ]
        if big_mark:  # R adds the marks to the width.
            width += len(big_mark) * max(text.count(big_mark) for text in texts)
    widest = max([int(width), *(len(text) for text in texts if is_text or not trim)])
    texts = [text.ljust(widest) if is_text else text.rjust(widest) for text in texts]
    return beside(texts, x) if cells.ndim == 1 else np.array(texts, dtype=object).reshape(cells.shape)[()]


@twin
def as_matrix(x: pd.DataFrame) -> pd.DataFrame:
    """`as.matrix` of a frame that has text: its numbers become text too, as `format` writes them.

    >>> as_matrix(pd.DataFrame({"rater": ["a", "b"], "score": [9, 10]}))["score"].tolist()
    [' 9', '10']
    """
    return x.apply(lambda y: format(y).mask(y.isna()) if y.dtype.kind in "if" else as_character(y))
