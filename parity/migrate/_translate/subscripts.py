"""R's subscripts, as what Python picks with."""

from typing import Literal, NamedTuple

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node

_CONDITIONS = (*conditions.OPPOSITE, "&", "|", "!")


class Subscript(NamedTuple):
    kind: Literal["all", "mask", "names", "positions", "but"]
    """`but` gives the positions to leave out."""
    source: str = ":"
    is_single: bool = False
    is_slice: bool = False

    @property
    def several(self) -> str:
        """The source of a subscript that keeps its axis, even if it picks one element."""
        return f"[{self.source}]" if self.is_single else self.source


def from_zero(x: Py) -> Py:
    if x.traits.counts_from_zero:
        return x
    if x.is_literal or (x.source.startswith("np.array([") and x.to(x.source[8:]).is_literal):
        places = np.array(x.value, dtype=int) - 1
        return x.to(repr((places[places >= 0] if places.ndim else places).tolist()))  # R passes over a 0.
    x = x.simplest
    if x.is_factor:
        return x.to(f"{x.series}.cat.codes.to_numpy()")
    if x.is_scalar:
        return x.to(f"{x} - 1" if isinstance(x.value, int | np.integer) else f"int({x}) - 1")
    return x.to(f"{x.array} - 1" if x.array.value.dtype.kind == "i" else f"{x.array}.astype(int) - 1")


def _bare(node: Node) -> Node:
    return _bare(node.parts[0]) if node.is_operator("(") else node


def subscript(t: Translator, node: Node, whole: Py) -> Subscript:
    """A mask is fit to pick from the rows of `whole`."""
    node = _bare(node)
    if node == EMPTY:
        return Subscript("all")
    if node.is_call("which") and len(node.parts) == 1:
        return Subscript("mask", conditions.where(t, node.parts[0]).beside(whole).source)
    if node.is_operator("-") and len(node.parts) == 1:
        left_out = from_zero(t.positions(node.parts[0]))
        return Subscript("but", left_out.source, left_out.is_scalar)
    if node.is_operator(":") and np.all(np.diff(t.translate(node).value) > 0):
        first, last = (t.translate(part).scalar for part in node.parts)
        if first.value > 0 or first.source == "0":
            start = "0" if first.source == "0" else from_zero(first).source
            end = last.source if isinstance(last.value, int | np.integer) else f"int({last.source})"
            return Subscript("positions", f"{'' if start == '0' else start}:{end}", is_slice=True)
    x = None if node.kind == "operator" and node.value in _CONDITIONS else t.positions(node).unwrapped
    if x is None or x.is_logical:
        return Subscript("mask", conditions.where(t, node).beside(whole).source)
    if x.is_list:
        raise UnsupportedError("it has a list as a subscript")
    if x.is_text:
        x = x.simplest
        return Subscript(
            "names", x.source if x.is_scalar or isinstance(x.value, list) else f"list({x})", x.is_scalar
        )
    if not x.is_factor and np.all(np.asarray(x.value) < 0) and x.size:
        return Subscript(
            "but",
            from_zero(
                t.constant(np.negative(x.value).tolist()) if x.is_literal else x.to(f"-{x.vector}")
            ).source,
            x.is_scalar,
        )
    x = from_zero(x)
    return Subscript("positions", x.source, x.is_scalar)


def rows_of(whole: Py, rows: Subscript) -> Py:
    """Some rows of a table, or some elements of a Series."""
    match rows.kind:
        case "all":
            return whole
        case "mask" if 0 < whole.to(rows.source).size < len(whole.value):
            return whole.like(f"{whole}[np.resize({rows.source}, len({whole}))]")
        case "mask":
            return whole.like(f"{whole}[{rows.source}]")
        case "names" if whole.is_series and whole.value.index.is_unique:  # A lookup, which may find nothing.
            return whole.like(f"{whole}.reindex({rows.several})")
        case "names":
            return whole.like(f"{whole}.loc[{rows.several}]")
        case "but" if whole.is_name and whole.value.index.is_unique:
            return whole.like(f"{whole}.drop({whole}.index[{rows.source}])")
        case "but":
            return whole.like(f"{whole}.iloc[lambda rows: np.delete(np.arange(len(rows)), {rows.source})]")
    places = whole.to(f"np.r_[{rows.source}]" if rows.is_slice else rows.several)
    if np.max(places.value, initial=-1) >= len(whole.value):  # R makes rows of NA.
        return whole.like(f"{whole}.reset_index(drop=True).reindex({places})")
    return whole.like(f"{whole}.iloc[{rows.several}]")


def columns_of(whole: Py, columns: Subscript, *, drop: bool) -> Py:
    """With `drop`, a single column is a Series."""
    source = columns.source if drop else columns.several
    to = whole.to if drop and columns.is_single and columns.kind != "but" else whole.like
    match columns.kind:
        case "all":
            return whole
        case "mask":
            mask = whole.to(source)
            return to(f"{whole}.loc[:, {mask if mask.has_names and mask.is_series else mask.array}]")
        case "names":
            return to(f"{whole}[{source}]")
        case "but" if whole.is_name:
            return to(f"{whole}.drop(columns={whole}.columns[{columns.source}])")
        case "but":
            return to(f"{whole}.loc[:, lambda rows: rows.columns.delete({columns.source})]")
    return to(f"{whole}.iloc[:, {source}]")
