"""Picking from vectors, lists and tables: `[`, `[[` and `$`."""

from dataclasses import replace

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import data_table
from parity.migrate._translate.subscripts import Subscript, columns_of, rows_of, subscript
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node

_MATRICES = ("confid", "vb", "fit.stats", "coefficients")


@translates("$")
def _component(t: Translator, whole: Node, name: Node) -> Py:
    """R also takes the start of a name, if only one begins so. dplyr's `.env` holds what is no column."""
    if whole == Node("name", ".env"):
        return replace(t, frame=None).translate(Node("name", name.value))
    is_hidden = whole.kind == "name" and t.is_column(whole.value) and t.translate(whole).value.dtype != object
    x = (replace(t, frame=None) if is_hidden else t).translate(whole)  # A plain column has no parts.
    wanted = name.value
    if isinstance(x.value, Exception) and wanted == "message":
        return t.py(f"str({x})")
    if x.is_scalar and wanted == "raw_alpha":  # psych wraps each of Feldt's numbers in a frame.
        return x
    if not (x.is_table or x.is_list):
        raise UnsupportedError(f"it picks `{wanted}` from something that has no parts in Python")
    if wanted not in x.value:
        begun = [key for key in x.value if str(key).startswith(wanted)]
        tested = (node.parts[0] for node in t.script.nodes if node.is_call("is.null"))
        may_be_absent = x.is_frame or any(part.parts == (whole, name) for part in tested)
        if may_be_absent and (not begun or x.traits.is_tibble):
            return t.py(f"{x}.get({wanted!r})")
        if len(begun) != 1:
            raise UnsupportedError(f"Python's value has no part `{wanted}`")
        wanted = begun[0]
    if x.has_names and len(x.value) == 1 and not x.is_name:
        return t.py(f"{x}[{wanted!r}].item()")  # In R, the row's name does not come with it.
    return t.py(
        f"{x}[{wanted!r}]", is_matrix=x.is_result and wanted in _MATRICES and np.ndim(x.value[wanted]) == 2
    )


@translates("[[")
def _element(t: Translator, x: Py, index: Node) -> str | Py:
    pick = subscript(t, index, x)
    if not pick.is_single or pick.kind == "but":
        raise UnsupportedError("it picks several elements with `[[`")
    if x.is_frame:
        return columns_of(x, pick, drop=True)
    if x.is_list and not isinstance(x.value, list):
        is_keyed = pick.kind == "names" or not any(isinstance(key, str) for key in x.value)
        return f"{x}[{pick.source}]" if is_keyed else f"list({x}.values())[{pick.source}]"
    return f"{x}[{pick.source}]" if x.is_list else _of_vector(x, pick)


def _of_vector(x: Py, pick: Subscript) -> Py:
    is_direct = pick.kind == "positions" and (pick.is_single or pick.is_slice)
    if isinstance(x.value, list) and is_direct:
        return x.like(f"{x}[{pick.source}]")
    if x.is_table and x.value.shape[1] == 1 and pick.kind == "positions" and pick.is_single:
        return x.to(f"{x}.iloc[{pick.source}, 0]")
    x = x.like(f"np.atleast_1d({x})") if x.is_scalar else x.flat
    if x.is_series and pick.is_single and pick.kind != "but":
        place = x.to(pick.source).value
        if place not in x.value.index if pick.kind == "names" else place >= x.size:
            return x.to(
                f"{x if pick.kind == 'names' else f'{x}.reset_index(drop=True)'}.get({pick.source}, np.nan)"
            )
        return x.to(f"{x}{'.iloc' if pick.kind == 'positions' else ''}[{pick.source}]")
    if x.is_series:
        return rows_of(x, pick)
    if pick.kind == "names":
        raise UnsupportedError("it picks by name from values that have no names in Python")
    return x.like(f"np.delete({x}, {pick.source})" if pick.kind == "but" else f"{x}[{pick.source}]")


def _of_list(x: Py, pick: Subscript) -> str:
    if pick.kind == "but":
        pick = Subscript("positions", f"np.delete(np.arange(len({x})), {pick.source})")
    if isinstance(x.value, list) and pick.is_slice:
        return f"{x}[{pick.source}]"
    if isinstance(x.value, list):
        return f"[{x}[i] for i in np.arange(len({x}))[{pick.several}]]"
    names = pick.several if pick.kind == "names" else f"np.array(list({x}))[{pick.several}].tolist()"
    return f"{{name: {x}[name] for name in {names}}}"


def _of_array(x: Py, rows: Subscript, columns: Subscript, drop: bool) -> Py:
    if "names" in (rows.kind, columns.kind):
        raise UnsupportedError("it picks by name from a matrix that has no names in Python")
    if rows.is_single and columns.is_single and "but" not in (rows.kind, columns.kind):
        return x.to(f"{x}[{rows.source}, {columns.source}]")
    for axis, pick in ((1, columns), (0, rows)):
        source = pick.source if drop else pick.several
        if pick.kind == "but":
            x = x.to(f"np.delete({x}, {pick.source}, axis={axis})")
        elif pick.kind != "all":
            x = x.to(f"{x}[{':, ' * axis}{source}]")
    return x


def _with_rows_of_na(t: Translator, x: Py, condition: Node) -> Py | None:
    """Where a condition is missing, R gives a row of NA. Python does so only if R's data have such a row."""
    if condition.kind != "operator" or condition.value not in (*conditions.OPPOSITE, "&", "|", "!", "("):
        return None
    try:
        is_true, is_false = (conditions.where(t, condition, truth).beside(x) for truth in (True, False))
    except UnsupportedError:
        return None
    if np.all(np.asarray(is_true.value) | np.asarray(is_false.value)):
        return None
    return x.like(f"{x}.where({is_true})[~{is_false}]")


def _sorted_by_columns(frame: Py, variable: Node, rows: Node) -> Py | None:
    """`d[order(d$a, -d$b), ]` is a sort."""
    if not rows.is_call("order") or any(rows.labels):
        return None
    ascending = [not key.is_operator("-") or len(key.parts) > 1 for key in rows.parts]
    keys = [key if is_up else key.parts[0] for key, is_up in zip(rows.parts, ascending, strict=True)]
    if not all(
        key.value == "$" and key.parts[0] == variable and key.parts[1].value in frame.value for key in keys
    ):
        return None
    names = [key.parts[1].value for key in keys]
    options = "" if all(ascending) else f", ascending={ascending}"
    options += ", key=base.factor" * any(frame.to(f"{frame}[{name!r}]").is_text for name in names)
    return frame.like(f"{frame}.sort_values({names}, kind='stable'{options})")


def _is_table_of_metafor(x: Py) -> bool:
    return x.is_result and "slab" in x.value and "measure" not in x.value


@translates("[")
def _part(t: Translator, x: Node, indices: Dots, *, drop: bool = True) -> str | Py:
    whole = t.positions(x)
    if data_table.is_query(t, whole, indices):
        return data_table.query(t, x, indices)
    nodes = [node for _, node in indices] or [EMPTY]
    if len(nodes) > 2:
        raise UnsupportedError("it has more than two subscripts")
    if _is_table_of_metafor(whole) and len(nodes) == 1:  # One subscript picks its rows.
        nodes.append(EMPTY)
    if whole.is_result and len(nodes) == 2:
        whole = t.py(f"metafor.as_data_frame({whole})")
    if len(nodes) == 2 and whole.is_frame and "measure" in whole.value.attrs:
        t = t.within(whole)  # The subscripts of escalc's result may name its columns.
    if whole.is_frame and len(nodes) == 2 and (in_order := _sorted_by_columns(whole, x, nodes[0])):
        whole, nodes = in_order, [EMPTY, nodes[1]]
    picks = [subscript(t, node, whole) for node in nodes]
    if len(picks) == 1:
        if whole.is_frame:
            return columns_of(whole, picks[0], drop=False)
        if picks[0].kind == "mask" and t.py(picks[0].source).is_matrix and whole.is_matrix:
            return f"{whole.array}.T[{t.py(picks[0].source).array}.T]"
        if whole.is_list:
            return _of_list(whole, picks[0])
        return (whole.is_series and _with_rows_of_na(t, whole, nodes[0])) or _of_vector(whole, picks[0])
    rows, columns = picks
    if whole.is_series and x.is_call("scale") and columns.is_single:  # R has a matrix of one column.
        return rows_of(whole, rows)
    if not whole.is_table:
        return _of_array(
            whole if whole.is_matrix else whole.to(f"np.atleast_2d({whole})"), rows, columns, drop
        )
    if drop and rows.is_single and rows.kind != "but" and (whole.is_matrix or columns.is_single):
        if columns.is_single and rows.kind == columns.kind:
            return f"{whole}.{'loc' if rows.kind == 'names' else 'iloc'}[{rows.source}, {columns.source}]"
        return (
            _of_vector(columns_of(whole, columns, drop=True), rows)
            if columns.is_single
            else _row(whole, rows, columns)
        )
    drop = drop and not whole.traits.is_tibble
    return columns_of(_with_rows_of_na(t, whole, nodes[0]) or rows_of(whole, rows), columns, drop=drop)


def _row(matrix: Py, row: Subscript, columns: Subscript) -> str:
    return (
        f"{columns_of(matrix, columns, drop=False)}.{'loc' if row.kind == 'names' else 'iloc'}[{row.source}]"
    )


def _end(name: str) -> None:
    @translates(name)
    def spelling(t: Translator, x: Py, n: Py | None = None) -> str | Py:
        x = t.py(f"metafor.as_data_frame({x})") if _is_table_of_metafor(x) else x
        count = "6" if n is None else n.source
        if x.is_table or x.is_series:
            return x.like(f"{x}.{name}({count})")
        return f"{x}[:{count}]" if name == "head" else f"{x}[-({count}):]"


_end("head")
_end("tail")


@translates("pluck", "extract2", "getElement", "use_series")
def _pluck(t: Translator, x: Node, places: Dots) -> Py:
    for _, place in places:
        x = Node("subscript", "[[", (x, place))
    return t.translate(x)
