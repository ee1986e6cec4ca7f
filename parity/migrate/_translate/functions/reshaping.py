"""Frames made longer or wider, and grids of values."""

from collections.abc import Mapping

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import across, selecting
from parity.migrate._translate.functions.repetition import aggregation
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def _names(t: Translator, data: Py, node: Node | None) -> str | None:
    """The source of the chosen columns: one name, or a list."""
    if node is None:
        return None
    names = selecting.columns(t, data, node)
    return repr(names[0]) if len(names) == 1 else selecting.listed(t, data, [("", node)])


def _options(t: Translator, options: Dots) -> str:
    """Those that the twin takes as R does. It refuses any other by name."""
    return keywords(**{label: t.translate(node) for label, node in options})


def _tibble(frame: Py) -> Py:
    groups = tuple(name for name in frame.traits.groups if name in frame.value)
    return frame.to(frame.source, groups=groups, is_tibble=True)


@translates("pivot_longer")
def _pivot_longer(t: Translator, data: Py, cols: Node, options: Dots) -> Py:
    return _tibble(
        data.through("tidyr.pivot_longer", keywords(cols=_names(t, data, cols)) + _options(t, options))
    )


@translates("pivot_wider")
def _pivot_wider(
    t: Translator,
    data: Py,
    id_cols: Node | None = None,
    *,
    names_from: Node | None = None,
    values_from: Node | None = None,
    values_fn: Node | None = None,
    options: Dots,
) -> Py:
    columns = {"id_cols": id_cols, "names_from": names_from, "values_from": values_from}
    arguments = keywords(**{label: _names(t, data, node) for label, node in columns.items()})
    if values_fn is not None:
        values = selecting.columns(t, data, values_from or Node("name", "value"))[0]
        function = across.as_functions(values_fn)[0][1]
        arguments += keywords(values_fn=aggregation(t, t.py(f"[{data}[{values!r}].head(1)]"), function, []))
    return _tibble(data.through("tidyr.pivot_wider", arguments + _options(t, options)))


def _melted(data: Py, columns: list[str], names: str, values: str, others: list[str] | None = None) -> str:
    others = [name for name in data.value if name not in columns] if others is None else others
    return f"{data}.melt({others}, {columns}, var_name={names!r}, value_name={values!r})"


def _with_factor(source: str, name: str, levels: list[str]) -> str:
    return f"{source}.astype({{{name!r}: pd.CategoricalDtype({levels})}})"


@translates("gather")
def _gather(
    t: Translator,
    data: Py,
    key: Node | None = None,
    value: Node | None = None,
    *,
    columns: Dots,
    na_rm: bool = False,
    factor_key: bool = False,
) -> str:
    names, values = (
        selecting.name_of(t, key) if key else "key",
        selecting.name_of(t, value) if value else "value",
    )
    chosen = list(selecting.selection(t, data, columns)) if columns else list(data.value)
    long = _melted(data, chosen, names, values) + f".dropna(subset={values!r})" * na_rm
    return _with_factor(long, names, chosen) if factor_key else long


@translates("melt")
def _melt(
    t: Translator,
    data: Py,
    id_vars: Node | None = None,
    measure_vars: Node | None = None,
    variable_name: str = "variable",
    value_name: str = "value",
    na_rm: bool = False,
) -> str:
    """Unless it is told, reshape2 takes the columns that are no numbers to identify the rows."""
    if not data.is_frame:
        raise UnsupportedError("`melt` has a translation only for a frame")
    keys = selecting.columns(t, data, id_vars) if id_vars else None
    others = (
        list(data.value.select_dtypes("number")) if keys is None else [x for x in data.value if x not in keys]
    )
    chosen = selecting.columns(t, data, measure_vars) if measure_vars else others
    long = _melted(data, chosen, variable_name, value_name, keys) + f".dropna(subset={value_name!r})" * na_rm
    return _with_factor(long, variable_name, chosen)


def _spread_out(data: Py, keys: list[str], names: list[str], values: str, options: str) -> Py:
    """Both the rows and the new columns are sorted."""
    by_name = data.like(f"{data}.sort_values({names}, key=base.factor, kind='stable')")
    arguments = keywords(id_cols=repr(keys), names_from=repr(names), values_from=repr(values))
    wide = by_name.through("tidyr.pivot_wider", arguments + options)
    return wide.like(f"{wide}.sort_values({keys}, key=base.factor, ignore_index=True)") if keys else wide


@translates("spread")
def _spread(
    t: Translator, data: Py, key: Node, value: Node, fill: Py | None = None, *, sep: str | None = None
) -> Py:
    (names,), (values,) = selecting.columns(t, data, key), selecting.columns(t, data, value)
    options = keywords(values_fill=fill, names_prefix=None if sep is None else repr(names + sep))
    return _spread_out(data, [x for x in data.value if x not in (names, values)], [names], values, options)


@translates("dcast")
def _dcast(
    t: Translator,
    data: Py,
    formula: Node,
    fun_aggregate: Node | None = None,
    *,
    value_var: Py | None = None,
    fill: Py | None = None,
) -> str:
    keys, names = ([x.value for x in side.walk() if x.kind == "name"] for side in formula.parts)
    values = selecting.names_in(value_var)[0] if value_var else "value"
    values = values if values in data.value else data.value.columns[-1]
    summary = fun_aggregate and aggregation(t, t.py(f"[{data}[{values!r}].head(1)]"), fun_aggregate, [])
    fill = fill or (t.constant(0) if str(fun_aggregate) in ("length", "sum") else None)
    return _spread_out(data, keys, names, values, keywords(values_fn=summary, values_fill=fill)).source


@translates("complete")
def _complete(t: Translator, data: Py, columns: Dots, *, fill: Py | None = None) -> Py:
    if data.traits.groups or any(label for label, _ in columns):
        raise UnsupportedError("`complete` has a translation for columns as they are, without groups")
    names = (_names(t, data, x._replace(value="c") if x.is_call("nesting") else x) for _, x in columns)
    return _tibble(data.through("tidyr.complete", "".join(f", {x}" for x in names) + keywords(fill=fill)))


@translates("uncount")
def _uncount(t: Translator, data: Py, weights: Node) -> Py:
    (name,) = selecting.columns(t, data, weights)
    repeated = f"iloc[lambda df: np.repeat(np.arange(len(df)), df[{name!r}].astype(int))]"
    return data.like(f"{data}.{repeated}.drop(columns={name!r}).reset_index(drop=True)")


def _grid(columns: Mapping[str, Py]) -> str:
    """The last column changes fastest."""
    values = ", ".join(str(x.listed if x.is_scalar else x) for x in columns.values())
    return f"pd.MultiIndex.from_product([{values}], names={list(columns)}).to_frame(index=False)"


@translates("expand_grid")
def _expand_grid(t: Translator, parts: Dots) -> str:
    return _grid({label or str(node): t.translate(node) for label, node in parts})


@translates("crossing")
def _crossing(t: Translator, parts: Dots) -> str:
    return _grid(
        {
            label or str(x): t.py(f"{t.translate(x).series}.drop_duplicates().sort_values(key=base.factor)")
            for label, x in parts
        }
    )


@translates("expand.grid")
def _expand_base_grid(
    t: Translator, parts: Dots, *, stringsAsFactors: bool = True, KEEP_OUT_ATTRS: bool = True
) -> str:
    """The first column changes fastest."""
    columns = {label or f"Var{index}": t.translate(node) for index, (label, node) in enumerate(parts, 1)}
    kinds = ", ".join(
        f"{name!r}: pd.CategoricalDtype({x.listed})" for name, x in columns.items() if x.is_text
    )
    grid = f"{_grid(dict(reversed(columns.items())))}[{list(columns)}]"
    return grid + f".astype({{{kinds}}})" * bool(kinds and stringsAsFactors)


@translates("reshape")
def _reshape(
    t: Translator,
    data: Py,
    *,
    direction: str,
    idvar: Py,
    timevar: Py,
    v_names: Py | None = None,
    sep: str = ".",
) -> str:
    """Of several rows for one cell, R takes the first."""
    keys, times = idvar.listed.value, timevar.scalar.value
    others = [name for name in data.value if name not in (*keys, times)]
    values = others if v_names is None else v_names.listed.value
    if direction != "wide" or len(values) != 1:
        raise UnsupportedError("`reshape` has a translation only for widening one column")
    first = data.like(f"{data}.drop_duplicates({[*keys, times]})")
    options = keywords(
        names_from=repr(times), values_from=repr(values[0]), names_prefix=repr(values[0] + sep)
    )
    return first.through("tidyr.pivot_wider", options).source
