"""R's logic, which has three values: TRUE, FALSE and NA.

Most conditions only choose rows or branches, and then what counts is where they are TRUE, or where they are
FALSE. Both are plain booleans. A condition whose values are kept becomes pandas' nullable kind.
"""

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, texts

OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_NEVER_MISSING = ("%in%", "is.na", "is.null", "complete.cases", "duplicated", "grepl", "is.finite")


def paired(left: Py, right: Py) -> tuple[Py, Py]:
    """Two operands, so that Python pairs their elements as R does: by position, and recycled."""
    left, right = left.simplest.vector, right.simplest.vector
    if left.is_scalar or right.is_scalar:
        return left, right
    dimensions = np.ndim(left.value), np.ndim(right.value)
    if dimensions[0] > dimensions[1]:
        return left, right.to(f"np.resize({right.array}, {left}.shape[::-1]).T")
    if dimensions[0] < dimensions[1]:
        return paired(right, left)[::-1]
    if left.is_table and right.is_table:
        return left, right.array
    if 1 < right.size < left.size:
        return left, right.to(f"np.resize({right}, len({left}))")
    if 1 < left.size < right.size:
        return paired(right, left)[::-1]
    if left.size == right.size:
        return left, right.beside(left)
    return (left.array, right) if left.size < right.size else (left, right.array)


def _as_labels(x: Py) -> Py:
    if x.is_literal:
        return x.to(repr(texts(float(x.value) if type(x.value) is int else x.value)[0]))
    return x.text


def _compared(t: Translator, node: Node) -> tuple[Py, Py]:
    """R compares a number with text, or with a factor, as text."""
    left, right = paired(*map(t.translate, node.parts))
    if (left.is_factor and right.is_scalar) or (left.is_table and right.is_text):
        return left, _as_labels(right)
    if not any(x.is_text or x.is_factor for x in (left, right)) or (left.is_frame and node.value == "=="):
        return left, right
    if node.value not in ("==", "!="):
        raise UnsupportedError("it asks for the order of text, which depends on R's locale")
    return _as_labels(left), _as_labels(right)


def _present(x: Py) -> str:
    return f"{x}.notna()" if x.is_series or x.is_table else f"pd.notna({x})"


def is_never_missing(node: Node) -> bool:
    if node.kind == "operator" and node.value in ("(", "!", "&", "|"):
        return all(map(is_never_missing, node.parts))
    return node.kind in ("call", "operator") and node.value.rpartition(":")[2] in _NEVER_MISSING


def negated(x: Py) -> Py:
    if x.is_scalar:
        return x.to(f"not {x}")
    return x.to(x.source.removesuffix(".isna()") + ".notna()" if _is_isna(x) else f"~{x.vector}")


def _is_isna(x: Py) -> bool:
    return x.source.endswith(".isna()") and not any(mark in x.source for mark in "&|~")


def joined(left: Py, mark: str, right: Py) -> Py:
    if left.is_scalar and right.is_scalar:
        return left.to(f"{left} {'and' if mark == '&' else 'or'} {right}")
    left, right = paired(left, right)
    return left.to(f"{left} {mark} {right}")


def where(t: Translator, node: Node, truth: bool = True) -> Py:
    """Where a condition is TRUE, or where it is FALSE."""
    mark = node.value if node.kind == "operator" else ""
    if mark in ("(", "!"):
        return where(t, node.parts[0], truth == (mark == "("))
    if mark in ("&", "|", "&&", "||"):
        left, right = (where(t, part, truth) for part in node.parts)
        if len(mark) == 2:
            return t.py(f"{left.scalar} {'and' if truth == (mark == '&&') else 'or'} {_guarded(right)}")
        return joined(left, "&" if truth == (mark == "&") else "|", right)
    if mark in OPPOSITE:
        left, right = _compared(t, node)
        mark = mark if truth else OPPOSITE[mark]
        # Python finds a missing value unequal to everything. With any other mark it is False, as wanted.
        unsure = [x for x in (left, right) if mark == "!=" and not x.is_scalar and not x.is_literal]
        return t.py(" & ".join([f"({left} {mark} {right})", *map(_present, unsure)]))
    x = t.translate(node).vector
    if not (x.is_logical or x.is_text or x.is_factor or x.is_list or x.value is None):
        return t.py(f"abs({x}) {'>' if truth else '=='} 0")  # Any number but 0 is TRUE.
    if not x.is_logical:
        raise UnsupportedError(f"`{node}` is no condition")
    if x.is_table:
        return t.py(f"{x}.isin([{truth}])")
    if x.is_scalar or is_never_missing(node) or (not x.is_series and x.value.dtype == bool):
        return x if truth else negated(x)
    return t.py(f"{x.series}.isin([{truth}])")


def _guarded(x: Py) -> Py:
    """The right side of `&&` may have no value, where the left side keeps R from asking for it."""
    try:
        return x.scalar
    except UnsupportedError:
        return x


def single(t: Translator, node: Node) -> Py:
    """The condition of an `if`."""
    return where(t, node).scalar


def kept(t: Translator, node: Node) -> Py:
    """A comparison as a value, which is missing where an operand is."""
    left, right = _compared(t, node)

    def nullable(x: Py) -> str:
        if x.is_factor:
            return f"{x}.astype('string')"
        return f"{x}.convert_dtypes()" if x.is_series else str(x)

    return t.py(f"{nullable(left)} {node.value} {nullable(right)}")
