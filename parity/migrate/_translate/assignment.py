"""Translate an assignment to a part of a variable, such as `d$x[i] <- 0` or `names(d) <- labels`."""

from contextlib import suppress

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py, Scope, Traits, tidy
from parity.migrate._translate.functions.text import f_string
from parity.migrate._translate.functions.vectors import element, masked
from parity.migrate._translate.rewriting import NULL
from parity.migrate._translate.script import root_of
from parity.migrate._translate.subscripts import Subscript, subscript
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node

_LABELS = ("names", "colnames", "rownames", "row.names", "levels")


def to_part(t: Translator, target: Node, value: Node) -> list[str]:
    variable = t.translate(Node("name", root_of(target))).source
    target, value = _simpler(target, value)
    if t.py(variable).is_result:
        target, value = _whole_component(target, value)
    is_element = target.value in ("$", "[[") and t.py(variable).is_list
    new = element(t, value) if is_element else t.translate(value)
    if new.source == "None" and is_element and value != NULL:  # R keeps a plot there, and deletes nothing.
        lines = [f"{t.translate(target.parts[0])}[{_key(t, target)}] = None"]
    else:
        lines = _lines(t, target, new)
    part = target.parts[0]
    while part.parts and part.parts[0].parts:
        part = part.parts[0]
    if part.value in ("$", "[[") and t.py(variable).is_list and not t.py(variable).is_result:
        with suppress(UnsupportedError):  # Another variable may hold the same frame.
            if (frame := t.translate(part)).is_table:
                lines.insert(0, f"{frame.source} = {frame}.copy()")
    return [t.run(tidy(line), changes=variable) for line in lines]


def _key(t: Translator, target: Node) -> str:
    whole, index = target.parts
    return repr(index.value) if target.value == "$" else subscript(t, index, t.translate(whole)).source


def _simpler(target: Node, value: Node) -> tuple[Node, Node]:
    """pandas cannot assign to a part of a part. `d[rows, ]$x` is `d[rows, "x"]`."""
    inner = target.parts[0]
    if target.kind != "subscript" or inner.kind != "subscript" or inner.value != "[":
        return target, value
    if target.value == "$" and inner.parts[2:] == (EMPTY,):
        return inner._replace(parts=(*inner.parts[:2], Node("constant", target.parts[1].value))), value
    if target.value == "[" and len(target.parts) == 2:
        return inner, Node("call", "replace", (inner, target.parts[1], value))
    raise UnsupportedError("it assigns to a part of a part")


def _whole_component(target: Node, value: Node) -> tuple[Node, Node]:
    """A result is never changed in place, so `m$data$x <- v` gives it a new `data`."""
    inner = target.parts[0]
    if inner.kind == "name":
        return target, value
    if target.value == "[" and len(target.parts) == 2:
        return _whole_component(inner, Node("call", "replace", (inner, target.parts[1], value)))
    if target.value != "$" or inner.parts[0].kind != "name":
        raise UnsupportedError("it assigns to a part of a result's component")
    return inner, Node("call", "transform", (inner, value), ("", target.parts[1].value))


def _lines(t: Translator, target: Node, new: Py) -> list[str]:
    if target.kind == "call" and target.value in _LABELS:
        return _labels(t, target, new)
    if target.value in ("storage.mode", "mode", "class") and new.source in ("'numeric'", "'double'"):
        whole = t.translate(target.parts[0])
        return [f"{whole.source} = {whole}.astype(float)"]
    if target.is_call("dimnames"):
        whole, axes = t.translate(target.parts[0]), new if isinstance(new.value, list) else f"{new}.values()"
        return [f"{whole.source} = pd.DataFrame({whole.array}, *{axes})"]
    if target.is_call("diag"):
        if (whole := t.translate(target.parts[0])).is_table:
            return [f"{whole.source} = {whole}.mask(np.eye(len({whole}), dtype=bool), {new.scalar})"]
        return [f"{whole}[np.diag_indices_from({whole})] = {new.simplest.array}"]
    if target.kind != "subscript":
        raise UnsupportedError(f"`{target.value}<-` has no translation")
    inner, *indices = target.parts
    if target.value == "$":
        indices = [Node("constant", indices[0].value)]
    if inner.kind == "call" and inner.value in _LABELS:
        return _some_labels(t, inner, indices[0], new)
    if column := _column(t, inner):
        frame, name = column
        return _cells(frame, subscript(t, indices[0], frame), name, new)
    whole = t.translate(inner)
    if whole.is_result and target.value != "[":
        return [f"{whole.source} = base.modifyList({whole}, {{{t.translate(indices[0])}: {new.unwrapped}}})"]
    if whole.is_table and (len(indices) == 2 or whole.is_frame or t.translate(indices[0]).is_table):
        return _in_table(
            t, whole, [EMPTY, EMPTY, *indices][-2:], new, by_mask=target.value == "[" and len(indices) == 1
        )
    picks = [subscript(t, index, whole) for index in indices]
    if picks[0].kind == "but" and len(picks) == 1:
        picks = [_all_but(whole, picks[0])]
    if any(pick.kind == "but" for pick in picks):
        raise UnsupportedError("it assigns to all but some rows or columns of a matrix")
    place = ", ".join(pick.source for pick in picks)
    if new.source == "None" and whole.is_list:
        return [f"del {whole}[{place}]"]
    if whole.is_list or (target.value != "[" and isinstance(whole.value, list)):
        return [f"{whole}[{place}] = {new if target.value != '[' else new.simplest.array}"]
    return _in_vector(whole, picks[0], place, new.simplest)


def _all_but(whole: Py, left_out: Subscript) -> Subscript:
    return Subscript("positions", f"np.delete(np.arange(len({whole})), {left_out.source})")


def _fitted(old: Py, new: Py) -> tuple[Py, Py]:
    """Both in the one type that R gives a vector to hold its new values. pandas and NumPy must be told."""
    if (
        old.is_factor
        and new.is_literal
        and new.is_scalar
        and new.text.value not in old.series.value.cat.categories
    ):
        return old, new.to("np.nan")  # R warns that it is no level.
    if old.is_factor:
        return old, new if new.is_text or new.is_factor or new.source == "np.nan" else new.text
    new = new.codes
    if new.is_text:
        is_narrow = isinstance(old.value, np.ndarray) and old.value.dtype.kind == "U"
        return old.to(f"{old}.astype(object)") if is_narrow else old.text, new
    if old.is_text:
        return old, new if new.source == "np.nan" else new.text
    if isinstance(old.value, list):
        return old, new
    own, theirs = np.asarray(old.value).dtype.kind, np.asarray(new.value).dtype.kind
    if own == "f" and theirs == "b":
        return old, new.to(f"1.0 * {new}")
    return old.to(f"{old}.astype(float)") if own in "ib" and theirs != own else old, new


def _in_vector(whole: Py, pick: Subscript, place: str, new: Py) -> list[str]:
    """Only a Series grows as R's vectors do, and takes names."""
    is_one = pick.is_single and pick.kind == "positions"
    is_new = is_one and (whole.is_scalar or whole.to(pick.source).value >= whole.size)
    is_plain = is_one and not is_new
    needs_series = is_new or pick.kind == "names" or (isinstance(whole.value, list) and not is_plain)
    old, new = _fitted(whole.series if needs_series or whole.is_scalar else whole, new)
    lines = [f"{whole.source} = {old}"] if old.source != whole.source else []
    by = "" if not old.is_series else ".iloc" if pick.kind == "positions" and not is_new else ".loc"
    return [*lines, f"{whole}{by}[{place}] = {new.array}"]


def _column(t: Translator, node: Node) -> tuple[Py, str] | None:
    """The frame and the source of the name, if `node` is a column such as `d$x`."""
    if node.kind != "subscript" or node.value == "[" or not (frame := t.translate(node.parts[0])).is_frame:
        return None
    if node.value == "$":
        return frame, repr(node.parts[1].value)
    return frame, _names(frame, subscript(t, node.parts[1], frame))


def _names(frame: Py, columns: Subscript) -> str:
    """R names a new column after its place."""
    place = frame.to(columns.source) if columns.kind == "positions" and columns.is_single else None
    if place and place.value >= frame.value.shape[1]:
        return (
            repr(f"V{place.value + 1}")
            if place.is_literal
            else f_string(["V", (place.to(f"{place} + 1"), "")])
        )
    return columns.source if columns.kind == "names" else f"{frame}.columns[{columns.source}]"


def _filling(frame: Py, new: Py) -> Py:
    """Values for whole columns, recycled to the frame's length."""
    new = new.simplest
    if new.is_scalar or new.is_list:
        return new
    if new.is_factor and new.size == 1:
        return new.to(f"{new.series}.repeat(len({frame})).array")
    if new.size == 1 and len(frame.value) > 1:
        return new.scalar
    if np.ndim(new.value) == 1 and new.size < len(frame.value):
        return new.to(f"np.resize({new}, len({frame}))")
    return new if isinstance(new.value, list) else new.beside(frame)


def _in_table(t: Translator, frame: Py, indices: list[Node], new: Py, *, by_mask: bool) -> list[str]:
    if by_mask and indices[1] != EMPTY and indices[1].kind != "constant" and t.translate(indices[1]).is_table:
        return [f"{frame.source} = {masked(frame, conditions.where(t, indices[1]), new)}"]
    rows, columns = (subscript(t, index, frame) for index in indices)
    if frame.is_matrix and frame.is_text != new.is_text and new.source != "np.nan":  # It has one type.
        as_text = [] if frame.is_text else [f"{frame.source} = {frame.text}"]
        labels = ":" if rows.kind == "all" else _row_labels(frame, rows)
        return [*as_text, f"{frame}.loc[{labels}, {_names(frame, columns)}] = {new.simplest.text.array}"]
    if columns.kind == "but":
        columns = columns._replace(kind="names", source=f"{frame}.columns.delete({columns.source})")
    names = f"{frame}.columns" if columns.kind == "all" else _names(frame, columns)
    if new.source == "None":
        return [f"{frame.source} = {frame}.drop(columns={names}, errors='ignore')"]
    if rows.kind != "all":
        return _cells(frame, rows, ":" if columns.kind == "all" else names, new)
    if isinstance(new.value, dict):
        new = new.to(f"pd.DataFrame({new})")
    new = new if new.is_frame and new.value.index.equals(frame.value.index) else _filling(frame, new)
    return [f"{frame}[{names}] = {new}"]


def _with_copy(frame: Py) -> Scope:
    """A scope in which a change to the frame can be tried."""
    if not frame.is_name:
        raise UnsupportedError("it assigns to several columns of a frame within a list")
    scope = Scope(frame.scope)
    scope[frame.source] = frame.value.copy()
    return scope


def _is_all_text(new: Py) -> bool:
    """As `c` makes a row, and `list` does not."""
    return not new.is_table and not new.is_list and all(isinstance(x, str | None) for x in new.listed.value)


def _row_labels(frame: Py, rows: Subscript) -> str:
    rows = _all_but(frame, rows) if rows.kind == "but" else rows
    is_new = rows.kind == "positions" and rows.is_single and frame.to(rows.source).value >= len(frame.value)
    return rows.source if rows.kind != "positions" or is_new else f"{frame}.index[{rows.source}]"


def _cells(frame: Py, rows: Subscript, names: str, new: Py) -> list[str]:
    labels = _row_labels(frame, rows)
    new = new.simplest if new.size != 1 else new.scalar
    lines = [f"{frame}.loc[{labels}, {names}] = {new if isinstance(new.value, list) else new.array}"]
    if names == ":" and rows.is_single and labels == rows.source and not _is_all_text(new):
        return [f"{frame}.loc[{labels}] = {new.to(f'{new}.iloc[0]') if new.is_table else new}"]
    if names == ":" or not frame.to(names).is_scalar:
        try:
            exec(lines[0], _with_copy(frame))
        except TypeError:  # The values do not fit the types of the columns.
            whole = frame.source
            lines = [f"{whole} = {whole}.astype(object)", *lines, f"{whole} = {whole}.infer_objects()"]
        if _is_all_text(new) and names == ":":  # A vector of text turns every column into text.
            return [f"{frame.source} = base.as_character({frame})", f"{frame}.loc[{labels}, :] = {new}"]
        return lines
    if frame.to(names).value not in frame.value:  # R recycles the first value of a new column.
        lines = [f"{frame}.loc[{labels}, {names}] = {new.codes.array}"] if new.is_factor else lines
        return [f"{frame}[{names}] = {new}"] if rows.source == "0" and len(frame.value) else lines
    column = frame.to(f"{frame}[{names}]")
    old, new = _fitted(column, new)
    lines = [f"{frame}.loc[{labels}, {names}] = {new if isinstance(new.value, list) else new.array}"]
    return lines if old.source == column.source else [f"{column.source} = {old}", *lines]


def _labels(t: Translator, target: Node, new: Py) -> list[str]:
    whole = t.translate(target.parts[0])
    if target.value == "levels":
        if isinstance(new.value, dict):  # For each new level, the old ones that it stands for.
            olds = f"{{old: new for new, olds in {new}.items() for old in np.atleast_1d(olds)}}"
            return [f"{whole.source} = base.factor(base.as_character({whole}).map({olds}), list({new}))"]
        return [f"{whole.source} = base.set_levels({whole}, {new})"]
    axis = (
        "columns" if target.value == "colnames" or (target.value == "names" and whole.is_table) else "index"
    )
    if new.source == "None":
        return (
            [f"{whole.source} = {whole}.reset_index(drop=True)"]
            if axis == "index" and not whole.is_list
            else []
        )
    if new.is_frame:  # One row, in which what is missing is the text NA.
        new = new.to(f"base.paste({new}.iloc[0])")
    listed = new.text.listed
    if whole.is_frame and axis == "columns" and new.size < whole.value.shape[1]:
        raise UnsupportedError("it leaves some columns without a name")
    if whole.is_list:
        items = f"{whole}.values()" if isinstance(whole.value, dict) else whole
        return [f"{whole.source} = dict(zip({listed}, {items}))"]
    if whole.is_table or whole.is_series:
        return [f"{whole}.{axis} = {listed}"]
    t.traits[whole.source] = Traits(is_matrix=whole.is_matrix)
    return [f"{whole.source} = pd.{'DataFrame' if whole.is_matrix else 'Series'}({whole}, {axis}={listed})"]


def _some_labels(t: Translator, labels: Node, index: Node, new: Py) -> list[str]:
    is_by_name = index.is_operator("==") and index.parts[0] == labels
    picked = index.parts[1] if is_by_name else Node("subscript", "[", (labels, index))
    whole, old = t.translate(labels.parts[0]), t.translate(picked)
    if old.size == 1 and new.size == 1:
        renaming = f"{{{old.scalar}: {new.scalar}}}"
    elif new.size == 1:
        renaming = f"dict.fromkeys({old}, {new.scalar})"
    else:
        renaming = f"dict(zip({old}, {new}))"
    if labels.value == "levels":
        return [f"{whole.source} = base.set_levels({whole}, {renaming})"]
    axis = "columns" if whole.is_table and labels.value in ("names", "colnames") else "index"
    return [f"{whole.source} = {whole}.rename({axis}={renaming})"]
