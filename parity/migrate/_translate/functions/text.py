"""Putting text together, and printing it."""

import ast
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import Dots, NotNeededError, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node
from parity.validation._internal import call_source

_FORMAT = re.compile(r"%([-+ 0]*\d*(?:\.\d+)?)([dieEfgGs%])")

Piece = str | tuple[Py, str]
"""Text, or a value with its format."""


def f_string(pieces: Sequence[Piece]) -> str:
    parts: list[ast.expr] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(ast.Constant(piece))
            continue
        value, form = ast.parse(piece[0].source, mode="eval").body, piece[1]
        if not form and isinstance(value, ast.JoinedStr):
            parts += value.values
        elif not form and isinstance(value, ast.Constant) and isinstance(value.value, str):
            parts.append(value)
        else:
            parts.append(ast.FormattedValue(value, -1, ast.JoinedStr([ast.Constant(form)]) if form else None))
    if all(isinstance(part, ast.Constant) for part in parts):
        return repr("".join(str(part.value) for part in parts if isinstance(part, ast.Constant)))
    try:
        return ast.unparse(ast.JoinedStr(parts))
    except ValueError:
        raise UnsupportedError("its text cannot be written as an f-string") from None


def piece_of(x: Py, digits: int) -> Piece:
    """R writes a whole number without a decimal point, and any other to so many digits."""
    x = x.scalar
    if isinstance(x.value, bool | np.bool_):
        return x.text, ""
    if not isinstance(x.value, float):
        return x, ""
    is_rounded = x.source.startswith(("base.round(", "np.round("))
    return x, "g" if is_rounded and abs(x.value) < 100 else f".{digits}g"


def _joined(values: Sequence[Py], sep: Py, digits: int) -> str:
    pieces = [piece for x in values for piece in ((sep, ""), piece_of(x, digits))]
    return f_string(pieces[1:])


def is_single(x: Py) -> bool:
    """A column of one row is no single value: other data may have more."""
    return x.simplest.is_scalar or (x.size == 1 and not x.is_series)


@translates("paste")
def _paste(t: Translator, parts: Dots, *, sep: Py | None = None, collapse: Py | None = None) -> str:
    values = [x for x in (t.translate(node) for _, node in parts) if x.value is not None]
    sep = sep or t.constant(" ")
    if all(map(is_single, values)) and (collapse is None or len(values) > 1):
        return _joined(values, sep, 15)
    if collapse and len(values) == 1 and isinstance(values[0].value, list) and values[0].is_text:
        return f"{collapse}.join({values[0]})"
    listed = ", ".join(str(x.simplest.flat if x.is_matrix else x.simplest) for x in values)
    pasted = f"base.paste({listed}{'' if sep.value == ' ' and sep.is_literal else f', sep={sep}'})"
    return pasted if collapse is None else f"{collapse}.join({pasted})"


@translates("str_c")
def _join_present(t: Translator, parts: Dots, *, sep: Py | None = None, collapse: Py | None = None) -> str:
    """Unlike `paste`, it is missing where a part is."""
    pasted = t.py(_paste(t, parts, sep=sep or t.constant(""), collapse=collapse))
    columns = [x for x in (t.translate(node) for _, node in parts) if x.is_series and x.size == pasted.size]
    if not (pasted.is_series and columns):
        return pasted.source
    return f"{pasted}.mask({' | '.join(f'{x}.isna()' for x in columns)})"


@translates("paste0")
def _paste0(t: Translator, parts: Dots, *, collapse: Py | None = None) -> str:
    return _paste(t, parts, sep=t.constant(""), collapse=collapse)


def _fits_f_string(x: Py) -> bool:
    """Python spells what is missing, and the logicals, in its own way."""
    return is_single(x) and not x.is_logical and not pd.isna(x.scalar.value)


@translates("sprintf")
def _sprintf(t: Translator, fmt: Py, parts: Dots) -> str:
    values = [t.translate(node) for _, node in parts]
    if "*" in "".join(
        re.findall(r"%[-+ 0-9.*]*", str(fmt.value))
    ):  # Python's `%` takes a width from the values too.
        return f"{fmt.scalar} % ({''.join(f'{x.scalar}, ' for x in values)})"
    if not (fmt.is_literal and fmt.is_scalar and "$" not in fmt.value and all(map(_fits_f_string, values))):
        return f"base.sprintf({', '.join(str(x.simplest) for x in (fmt, *values))})"
    waiting = [x.scalar for x in values]
    texts, pieces = _FORMAT.split(fmt.value), list[Piece]()
    for text, flags, kind in zip(texts[::3], texts[1::3], texts[2::3], strict=False):
        if kind == "%":
            pieces += [text, "%"]
            continue
        if not waiting:
            raise UnsupportedError("`sprintf` has too few values")
        x = waiting.pop(0)
        flags = flags.replace("-", "<") if "-" in flags or kind != "s" or not flags else f">{flags}"
        whole = "d" if isinstance(x.value, int) else ".0f"
        pieces += [
            text,
            piece_of(x, 15)
            if kind == "s" and not x.is_text
            else (x, flags + {"d": whole, "i": whole, "s": ""}.get(kind, kind)),
        ]
    return f_string([*pieces, texts[-1]])


@translates("print", "show", "print.data.frame")
def _print(t: Translator, x: Py, looks: Dots) -> str:
    if any(label == "file" for label, _ in looks):
        raise UnsupportedError("it prints to a file")
    if x.value is None:
        raise NotNeededError("It prints nothing, or a plot that no twin draws.")
    if looks and x.is_result and hasattr(x.value, "formatted"):
        given = [(label, t.translate(node).source) for label, node in looks if label]
        return f"print({call_source(f'{x}.formatted', given)})"
    return f"print({x})"


@translates("cat")
def _cat(t: Translator, parts: Dots, *, sep: Py | None = None, fill: bool = False) -> str:
    if any(label in ("file", "append") for label, _ in parts):
        raise UnsupportedError("it writes text to a file")
    values = [x for x in (t.translate(node) for _, node in parts) if x.value is not None]
    sep = sep or t.constant(" ")
    ends_line = bool(values) and values[-1].is_literal and str(values[-1].value).endswith("\n")
    if ends_line:
        rest = values.pop().value[:-1]
        values += [t.constant(rest)] if rest else []
    if all(map(is_single, values)):
        text = t.py(_joined(values, sep, 7))
        if not ends_line and re.search(r"\\n['\"]$", text.source) and not text.source[:-3].endswith("\\"):
            text, ends_line = t.py(text.source[:-3] + text.source[-1]), True
        listed = text.source
    else:
        listed = ", ".join(str(x.scalar) if is_single(x) else f"*{x.flat}" for x in values)
        listed += "" if sep.value == " " else f", sep={sep}"
    return f"print({listed}{'' if ends_line or fill else ', end=' + repr('')})"


@translates("message")
def _message(t: Translator, parts: Dots) -> str:
    return _cat(t, parts, sep=t.constant(""), fill=True)


@translates("toString")
def _to_string(t: Translator, x: Node) -> str:
    return _paste(t, [("", x)], collapse=t.constant(", "))
