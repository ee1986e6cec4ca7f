"""Making data frames in base R and in tibble, and asking about them."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, make_names


def as_frame(x: Py, prefix: str = "V") -> Py:
    """The columns of a matrix without names are numbered after a prefix."""
    if x.traits.is_counts:
        return x.to(f"base.as_data_frame_table({x})")
    if x.is_result:
        with suppress(UnsupportedError):
            if (table := x.to(f"metafor.as_data_frame({x})")).is_table:
                return table
        x = x.to(f"dict({x})")
    if isinstance(x.value, dict) and all(np.ndim(item) == 0 for item in x.value.values()):
        return x.to(f"pd.DataFrame([{x}])")
    frame = x.to(x.source if x.is_table else f"pd.DataFrame({x})")
    if frame.value.shape[1] and pd.api.types.is_integer_dtype(frame.value.columns):
        return x.to(f"{frame}.rename(columns=lambda j: f'{prefix}{{j + 1}}')")
    return frame


def _as_columns(label: str, x: Py, prefix: str) -> Py:
    """A named table of several columns puts its name before theirs."""
    is_column = x.is_matrix and x.value.shape[1] == 1 and not x.traits.is_counts
    if is_column and (label or not x.is_table or not isinstance(x.value.columns[0], str)):
        return x.simplest.vector
    if not (x.is_table or x.is_matrix or isinstance(x.value, Mapping) or (x.traits.is_counts and prefix)):
        return x if isinstance(x.value, list) else x.simplest.vector
    frame = as_frame(x, "" if label else prefix)
    return frame.to(f"{frame}.add_prefix({label + '.'!r})") if label and frame.value.shape[1] > 1 else frame


def side_by_side(t: Translator, parts: list[tuple[str, Py]]) -> Py:
    """Columns and tables, matched by position. Short columns are recycled."""
    values = [x for _, x in parts]
    lengths = [1 if x.is_scalar else len(x.value) for x in values]
    longest = values[lengths.index(max(lengths))]
    labelled = [x for x in values if (x.is_table or x.is_series) and len(x.value) == max(lengths)]
    first = next((x for x in labelled if x.has_names and x.value.index.is_unique), (*labelled, longest)[0])
    entries, names = [], []
    for (name, x), length in zip(parts, lengths, strict=True):
        names += list(x.value) if x.is_table else [name]
        if x.is_table and length == 1 < max(lengths):
            entries.append(f"**{x}.iloc[0]")
        elif x.is_table:
            is_aligned = x is first or x.value.index.is_(first.value.index)
            entries.append(f"**{x}" if is_aligned else f"**{x}.set_axis({first}.index)")
        elif length < max(lengths) and not x.is_scalar:
            entries.append(f"{name!r}: {x.scalar if length == 1 else f'np.resize({x}, len({longest}))'}")
        else:
            entries.append(f"{name!r}: {x if x is first or isinstance(x.value, list) else x.beside(first)}")
    if all(x.is_table and len(x.value) == max(lengths) for x in values) or len(set(names)) < len(names):
        index = f", index={first}.index" * bool(labelled)
        tables = (x[2:] if x.startswith("**") else f"pd.DataFrame({{{x}}}{index})" for x in entries)
        return t.py(f"pd.concat([{', '.join(tables)}], axis=1)" if len(values) > 1 else values[0].source)
    row = f"{{{', '.join(entries)}}}"
    return t.py(f"pd.DataFrame([{row}])" if all(x.is_scalar for x in values) else f"pd.DataFrame({row})")


def frame_of(t: Translator, columns: Dots, prefix: str, names: Callable[[list[str]], list[str]] = list) -> Py:
    """R's arguments as a frame. One without a name is named after its source, and `names` repairs them."""
    values = [(label, node, t.translate(node)) for label, node in columns]
    parts = [
        (label or str(node), _as_columns(label, x, prefix))
        for label, node, x in values
        if x.value is not None
    ]
    if not parts:
        return t.py("pd.DataFrame()")
    parts = [(name if x.is_table or name.startswith("...") else names([name])[0], x) for name, x in parts]
    return renamed(frame := side_by_side(t, parts), names(list(frame.value)))


def renamed(frame: Py, names: list[str]) -> Py:
    if not frame.value.columns.is_unique:
        return frame if names == list(frame.value) else frame.like(f"{frame}.set_axis({names}, axis=1)")
    changed = {old: new for old, new in zip(frame.value, names, strict=True) if old != new}
    return frame.like(f"{frame}.rename(columns={changed})") if changed else frame


def with_factors(frame: Py) -> Py:
    """With its columns of text as factors."""
    texts = [name for name, x in frame.value.items() if pd.api.types.infer_dtype(x) == "string"]
    return (
        frame.like(f"{frame}.apply(lambda x: base.factor(x) if x.name in {texts} else x)") if texts else frame
    )


@translates("data.frame")
def _data_frame(
    t: Translator,
    columns: Dots,
    *,
    stringsAsFactors: bool = False,
    check_names: bool = True,
    row_names: Node | None = None,
) -> Py:
    frame = frame_of(t, columns, "X", (lambda names: make_names(names, unique=True)) if check_names else list)
    frame = with_factors(frame) if stringsAsFactors else frame
    if row_names is None:
        return frame
    rows = t.translate(row_names)
    if rows.value is None:
        return t.py(f"{frame}.reset_index(drop=True)") if frame.has_names else frame
    return t.py(f"{frame}.set_axis({rows.text.listed})")


@translates("as.data.frame")
def _as_data_frame(
    t: Translator, x: Node, *, stringsAsFactors: bool = False, responseName: Py | None = None
) -> Py:
    value = t.translate(x)
    if value.traits.is_counts:
        return t.py(f"base.as_data_frame_table({value}{keywords(responseName=responseName)})")
    if not (value.is_table or value.is_matrix or value.is_list):
        return t.py(f"{value.series}.to_frame({str(x)!r})")
    frame = as_frame(value)
    return with_factors(frame) if stringsAsFactors and not value.is_frame else frame


@translates("as.data.frame.matrix")
def _matrix_as_frame(t: Translator, x: Py) -> Py:
    return as_frame(t.py(x.source))


@translates("as_tibble", "as.tibble", "as_data_frame", "tbl_df")
def _as_tibble(t: Translator, x: Py, *, rownames: Py | None = None, name_repair: Node | None = None) -> Py:
    if x.traits.is_counts:
        cells = t.py(f"base.as_data_frame_table({x}, 'n')")
        return t.py(f"{cells}.astype({dict.fromkeys(cells.value.columns[:-1], 'object')})", is_tibble=True)
    frame = as_frame(x) if x.is_table or x.is_matrix or x.is_list else t.py(f"{x.series}.to_frame('value')")
    if rownames is not None:
        frame = t.py(f"{frame}.reset_index(names={rownames})")
    return t.py(f"{frame}.reset_index(drop=True)" if frame.has_names else frame.source, is_tibble=True)


@translates("tibble", "data_frame")
def _tibble(t: Translator, columns: Dots) -> Py:
    """A column may use the earlier ones, and may be a list."""
    inner, made = t.inner(), dict[str, Py]()
    for label, node in columns:
        x = inner.known[label] = inner.translate(node)
        inner.hiding.add(label)
        made[label or str(node)] = (
            x.to(f"pd.Series(list({x}.values()), dtype=object)")
            if isinstance(x.value, dict)
            else x
            if x.is_frame or isinstance(x.value, list)
            else x.simplest.vector
        )
    frame = side_by_side(t, list(made.items())) if made else t.py("pd.DataFrame()")
    return t.py(f"{frame}.reset_index(drop=True)" if frame.has_names else frame.source, is_tibble=True)


@translates("enframe")
def _enframe(t: Translator, x: Py, name: str | None = "name", value: str = "value") -> str:
    values = t.py(f"pd.Series({x})") if isinstance(x.value, dict) else x.series
    if name is None:
        return f"{values}.to_frame({value!r}).reset_index(drop=True)"
    named = values if values.has_names else f"pd.Series({x.array}).rename(lambda place: place + 1)"
    return f"{named}.rename_axis({name!r}).reset_index(name={value!r})"


@translates("deframe")
def _deframe(t: Translator, x: Py) -> str:
    return f"{x}.set_index({x.value.columns[0]!r})[{x.value.columns[1]!r}].rename(base.as_character)"


@translates("nrow", "NROW")
def _nrow(t: Translator, x: Py) -> str:
    return f"len({x})"


@translates("ncol", "NCOL")
def _ncol(t: Translator, x: Py) -> str:
    return f"{x}.shape[1]"


@translates("dim")
def _dim(t: Translator, x: Py) -> str:
    return f"list({x}.shape)"


@translates("colnames")
def _colnames(t: Translator, x: Py) -> str:
    return f"list({x}.columns)"


@translates("rownames", "row.names")
def _rownames(t: Translator, x: Py) -> str:
    return f"list({x}.index)" if x.has_names else f"base.as_character({x}.index + 1)"


@translates("dimnames")
def _dimnames(t: Translator, x: Py) -> str:
    return f"[list(axis) for axis in {x}.axes]"


@translates("with", "%$%")
def _with(t: Translator, data: Py, expr: Node) -> Py:
    return t.within(data).translate(expr)


@translates("subset")
def _subset(
    t: Translator, x: Py, subset: Node | None = None, select: Node | None = None, drop: bool = False
) -> Py:
    if subset is not None and x.is_table:
        x = selecting.rows_where(t, x, [subset])
    elif subset is not None:
        x = x.like(f"{x.vector}[{conditions.where(t, subset).beside(x)}]")
    return x if select is None else selecting.chosen(t, x, [("", select)])


@translates("na.omit", "na.exclude")
def _na_omit(t: Translator, x: Py, ignored: Dots) -> Py:
    if x.is_matrix and not x.is_table:
        return x.to(f"{x}[~pd.isna({x}).any(axis=1)]")
    return x.like(f"{x if x.is_table else x.series}.dropna()")


@translates("complete.cases")
def _complete_cases(t: Translator, parts: Dots) -> str:
    values = (t.translate(node) for _, node in parts)
    return " & ".join(f"pd.notna({x})" + ".all(axis=1)" * (np.ndim(x.value) == 2) for x in values)


@translates("tribble")
def _tribble(t: Translator, cells: Dots) -> str:
    names = [node.parts[0].value for _, node in cells if node.is_operator("~")]
    values = [t.translate(node).scalar.source for _, node in cells[len(names) :]]
    rows = (
        f"[{', '.join(values[start : start + len(names)])}]" for start in range(0, len(values), len(names))
    )
    return f"pd.DataFrame([{', '.join(rows)}], columns={names})"


@translates("rownames_to_column")
def rownames_to_column(t: Translator, data: Py, var: str = "rowname") -> str:
    as_text = "str" if data.has_names else "lambda row: str(row + 1)"
    return f"{data}.rename(index={as_text}).reset_index(names={var!r})"


@translates("column_to_rownames")
def _column_to_rownames(t: Translator, data: Py, var: str = "rowname") -> str:
    return f"{data}.set_index({var!r}).rename(index=base.as_character).rename_axis(None)"


@translates("remove_rownames")
def _remove_rownames(t: Translator, data: Py) -> Py:
    return data.like(f"{data}.reset_index(drop=True)")


@translates("rowid_to_column")
def _rowid_to_column(t: Translator, data: Py, var: str = "rowid") -> Py:
    return data.like(f"{data}.reset_index(drop=True).rename(lambda row: row + 1).reset_index(names={var!r})")


@translates("split")
def _split(t: Translator, x: Py, f: Node, drop: bool = False) -> str:
    within = t.within(x) if f.is_operator("~") else t
    f = f.parts[0] if f.is_operator("~") else f
    by = within.translate(f._replace(value="interaction") if f.is_call("list") else f).factor
    whole = x if x.is_table else x.series
    return f"dict(list({whole}.groupby({by.beside(whole)}, observed={drop})))"
