"""How dplyr works on each group of a frame's rows."""

import keyword
import re
from collections.abc import Callable

from parity.errors import UnsupportedError
from parity.migrate._translate import control
from parity.migrate._translate.expressions import EACH_ROW, Py
from parity.migrate._translate.functions import across, selecting
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node

_OF_EACH_ROW = {
    "is.na",
    "ifelse",
    "if_else",
    "case_when",
    "sqrt",
    "log",
    "exp",
    "abs",
    "round",
    "paste",
    "paste0",
    "sprintf",
    "as.numeric",
    "as.character",
    "coalesce",
    "replace_na",
    "grepl",
    "gsub",
    "str_detect",
    "recode",
}


def rows_at_hand(t: Translator) -> Py:
    if t.frame is None:
        raise UnsupportedError("it is used outside a verb of dplyr")
    return t.frame


def grouped(frame: Py, groups: tuple[str, ...], options: str = "") -> str:
    if groups == EACH_ROW:
        return f"{frame}.groupby(level=0)"
    options += "" if frame.traits.sorts_groups else ", sort=False"
    return f"{frame}.groupby({list(groups)}, dropna=False, observed=True{options})"


def keyword_argument(name: str, source: str) -> str:
    return (
        f"{name}={source}"
        if type(name) is str and name.isidentifier() and not keyword.iskeyword(name)
        else f"**{{{name!r}: {source}}}"
    )


def by_group(
    t: Translator, frame: Py, verb: Callable[[Translator, Py], Py], *, keeps_order: bool = True
) -> Py:
    """A verb that is applied to each group's rows in turn."""
    if not frame.traits.groups or not len(frame.value):
        return verb(t, frame)
    variable, number = t.script.spare("group", "part"), t.script.spare("group_number")

    def on(sample: object) -> Py:
        inner = t.inner()
        inner.known["group number"] = inner.bind(number, 1)
        return verb(inner, inner.bind(variable, sample))

    whole = frame if frame.value.index.is_monotonic_increasing and frame.value.index.is_unique else None
    groups = grouped(whole or frame.like(f"{frame}.reset_index(drop=True)"), frame.traits.groups)
    each = control.on_a_sample((rows for _, rows in t.py(groups).value), on)
    loop = (
        f"{number}, (_, {variable}) in enumerate({groups}, 1)"
        if number in each.source
        else f"_, {variable} in {groups}"
    )
    return frame.like(f"pd.concat({each} for {loop}){'.sort_index()' * keeps_order}")


def _is_of_each_row(node: Node) -> bool:
    if node.kind == "call" and re.match(r"(purrr::)?map2?(_|$)", node.value):
        return True
    if node.is_call("c") or node.kind == "subscript":
        return all(part.kind == "constant" for part in node.parts)
    return (node.kind != "call" or node.value in _OF_EACH_ROW) and all(map(_is_of_each_row, node.parts))


def in_each_group(t: Translator, frame: Py, nodes: list[Node], verb: Callable[[Translator, Py], Py]) -> Py:
    return verb(t, frame) if all(map(_is_of_each_row, nodes)) else by_group(t, frame, verb)


def with_by(t: Translator, data: Py, parts: Dots) -> tuple[Py, Dots]:
    """The frame in the groups of `.by`, which keep the order of their first rows, and the other arguments."""
    if by := dict(parts).get(".by"):
        data = t.py(data.source, groups=tuple(selecting.columns(t, data, by)), sorts_groups=False)
    return data, [part for part in parts if part[0] not in (".by", ".groups")]


def row_for_each_group(t: Translator, data: Py, entries_of: Callable[[Translator, Py], str]) -> str:
    variable, groups = t.script.spare("group", "part"), data.traits.groups

    def on(sample: object) -> str:
        inner = t.inner()
        return entries_of(inner, inner.bind(variable, sample))

    entries = control.on_a_sample((rows for _, rows in t.py(grouped(data, groups)).value), on)
    keys = "".join(f"{name!r}: {variable}[{name!r}].iloc[0], " for name in groups)
    rows = t.py(f"pd.DataFrame([{{{keys}{entries}}} for _, {variable} in {grouped(data, groups)}])")
    return with_levels(rows, data).source


def with_levels(rows: Py, data: Py) -> Py:
    """The columns that name the groups stay factors."""
    columns = {name: data.to(f"{data}[{name!r}]") for name in data.traits.groups}
    types = ", ".join(f"{name!r}: {x}.dtype" for name, x in columns.items() if x.is_factor)
    return rows.to(f"{rows}.astype({{{types}}})") if types else rows


def of_each_group(t: Translator, data: Py, results: Callable[[Translator, Py], Py]) -> Py:
    def keyed(inner: Translator, rows: Py) -> Py:
        keys = "".join(f"{name!r}: {rows}[{name!r}].iloc[0], " for name in data.traits.groups)
        return rows.to(f"pd.DataFrame({{{keys}**{results(inner, rows)}}})")

    stacked = t.py(f"{by_group(t, data, keyed, keeps_order=False)}.reset_index(drop=True)")
    return data.like(with_levels(stacked, data).source)


@translates("n")
def _n(t: Translator) -> str:
    return f"len({rows_at_hand(t)})"


@translates("row_number")
def _row_number(t: Translator, x: Py | None = None) -> str:
    return f"np.arange(1, len({rows_at_hand(t)}) + 1)" if x is None else f"{x.series}.rank(method='first')"


@translates("cur_group_id")
def _cur_group_id(t: Translator) -> str:
    if "group number" not in t.known:
        raise UnsupportedError("it is used outside a group")
    return t.known["group number"].source


@translates("rowwise")
def _rowwise(t: Translator, data: Py) -> Py:
    return t.py(data.source, groups=EACH_ROW)


@translates("ungroup")
def _ungroup(t: Translator, data: Py, columns: Dots) -> Py:
    dropped = selecting.selection(t, data, columns) if columns else data.traits.groups
    return selecting.in_groups(data, [name for name in data.traits.groups if name not in dropped])


@translates("n_groups")
def _n_groups(t: Translator, data: Py) -> str:
    return f"{grouped(data, data.traits.groups)}.ngroups"


@translates("group_keys")
def _group_keys(t: Translator, data: Py) -> str:
    return f"{grouped(data, data.traits.groups, ', as_index=False')}.size().drop(columns='size')"


@translates("cur_data", "cur_data_all", "pick", "across", "c_across")
def _current_rows(t: Translator, columns: Dots) -> Py:
    """Within an expression, these give some columns of the rows at hand."""
    if len(columns) > 1 and (columns[1][1].is_operator("~") or columns[1][1].is_call("function")):
        return t.translate(
            call_of("tibble", across.written_out(t, rows_at_hand(t), [("", call_of("across", columns))]))
        )
    return selecting.chosen(t, rows_at_hand(t), columns) if columns else rows_at_hand(t)


def _of_several(name: str) -> None:
    @translates(name)
    def spelling(t: Translator, parts: Dots) -> Py:
        return t.translate(across.written_out(t, rows_at_hand(t), [("", call_of(name, parts))])[0][1])


_of_several("if_any")
_of_several("if_all")
