"""Joins, in base R and in dplyr."""

from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.functions.frames import as_frame, rownames_to_column
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.subscripts import from_zero
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def _keys(t: Translator, x: Py, y: Py, by: Node | None) -> tuple[list[str], Py]:
    """The names of the keys, and `y` with its keys under those names."""
    if by is None:
        return [name for name in x.value if name in y.value], y
    if by.is_call("join_by"):
        pairs = {
            str(part.parts[0] if part.parts else part): str(part.parts[-1] if part.parts else part)
            for part in by.parts
        }
    elif by.is_call("c") and all(part.kind == "constant" for part in by.parts):
        pairs = {label or part.value: part.value for label, part in zip(by.labels, by.parts, strict=True)}
    else:
        pairs = {name: name for name in selecting.names_in(t.translate(by))}
    renamed = {theirs: own for own, theirs in pairs.items() if own != theirs}
    return list(pairs), y.like(f"{y}.rename(columns={renamed})") if renamed else y


def _join(how: str) -> None:
    @translates(f"{how}_join")
    def spelling(
        t: Translator,
        x: Py,
        y: Py,
        by: Node | None = None,
        *,
        suffix: Py | None = None,
        relationship: str = "",
        na_matches: str = "na",
        multiple: str = "all",
        keep: bool = False,
    ) -> Py:
        keys, y = _keys(t, x, y, by)
        if multiple != "all":
            y = t.py(f"{y}.drop_duplicates({keys}{', keep=' + repr('last') if multiple == 'last' else ''})")
        if how in ("semi", "anti"):
            is_matched = f"rows.set_index({keys}).index.isin({y}.set_index({keys}).index)"
            return x.like(f"{x}.loc[lambda rows: {'~' * (how == 'anti')}{is_matched}]")
        shared = (set(x.value) & set(y.value)) - set(keys)
        options = f"on={keys}" + f", suffixes={suffix or ('.x', '.y')}" * bool(shared)
        if how in ("left", "inner"):
            return x.like(f"{x}.merge({y}, how={how!r}, {options})")
        return x.through(f"dplyr.{how}_join", f", {y}, by={keys}{keywords(suffix=suffix)}")


for _how in ("left", "inner", "right", "full", "semi", "anti"):
    _join(_how)


@translates("merge")
def _merge(
    t: Translator,
    x: Py,
    y: Py,
    by: Py | None = None,
    by_x: Py | None = None,
    by_y: Py | None = None,
    all: Py | None = None,
    all_x: Py | None = None,
    all_y: Py | None = None,
    sort: Py | None = None,
    suffixes: Py | None = None,
) -> Py:
    x, y = as_frame(x), as_frame(y)
    if by is not None and by.is_scalar and by.value in ("row.names", 0):
        x, y = (t.py(rownames_to_column(t, frame, "Row.names")) for frame in (x, y))
        by = t.constant("Row.names")
    if by is not None and not by.is_text:
        by, by_x, by_y = None, by, by
    by_x, by_y = (
        key if key is None or key.is_text else t.py(f"list({frame}.columns[{from_zero(key).listed}])")
        for key, frame in ((by_x, x), (by_y, y))
    )
    options = keywords(
        by=by, by_x=by_x, by_y=by_y, all=all, all_x=all_x, all_y=all_y, sort=sort, suffixes=suffixes
    )
    return t.py(x.through("base.merge", f", {y}{options}").source)


@translates("match_df")
def _matching_rows(t: Translator, x: Node, y: Node, on: Node | None = None) -> Py:
    return t.translate(Node("call", "semi_join", (x, y, *filter(None, [on]))))
