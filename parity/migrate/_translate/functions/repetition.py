"""`lapply` and its like, as comprehensions."""

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate import control, definitions
from parity.migrate._translate.expressions import Py, Traits
from parity.migrate._translate.functions.matrices import as_matrix
from parity.migrate._translate.table import Dots, arguments_of, matched, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, parse


def each(t: Translator, items: Py, function: Node, dots: Dots) -> tuple[str, Py]:
    """The variable that runs through `items`, and what the function gives for it."""
    (variable,) = definitions.parameter_names(t, function, ["item"])

    def on(sample: object) -> Py:
        inner = t.inner()
        item = inner.bind(variable, sample, Traits(counts_from_zero=items.traits.counts_from_zero))
        result = definitions.applied(inner, function, [item], dots)
        result.value  # noqa: B018 - a sample on which it fails does not serve
        return result

    return variable, control.on_a_sample(iter(items.value), on)


def aggregation(t: Translator, groups: Py, function: Node, dots: Dots) -> str:
    """The lambda that makes one value of each group's."""
    variable, result = each(t, groups, function, dots)
    return f"lambda {variable}: {result.scalar}"


def _comprehension(
    t: Translator, x: Node, function: Node, dots: Dots, *, simplify: bool, names_text: bool = False
) -> tuple[str, Py, bool]:
    """Its source, what the function gives, and whether it is a dict. `sapply` names results after text."""
    whole, items = t.translate(x), control.elements(t, x)
    variable, result = each(t, items, function, dots)
    if simplify and not result.is_list and result.size == 1:
        result = result.scalar
    is_named = (
        whole.is_frame
        or whole.has_names
        or (isinstance(whole.value, dict) and isinstance(next(iter(whole.value)), str))
    )
    if is_named:
        name = t.script.spare("name", "key")
        pairs = whole.source[10:-2] if whole.source.startswith("dict(list(") else f"{whole}.items()"
        return f"{{{name}: {result} for {name}, {variable} in {pairs}}}", result, True
    if names_text and whole.is_text and len(set(items.value)) == whole.size:
        return f"{{{variable}: {result} for {variable} in {items}}}", result, True
    return f"[{result} for {variable} in {items}]", result, False


@translates("lapply")
def _lapply(t: Translator, X: Node, FUN: Node, dots: Dots) -> str:
    return _comprehension(t, X, FUN, dots, simplify=False)[0]


@translates("sapply")
def _sapply(
    t: Translator, X: Node, FUN: Node, dots: Dots, *, simplify: bool = True, USE_NAMES: bool = True
) -> str | Py:
    source, result, is_named = _comprehension(t, X, FUN, dots, simplify=simplify, names_text=USE_NAMES)
    if result.is_scalar and simplify:
        return f"pd.Series({source})" if is_named else source if result.is_text else f"np.array({source})"
    if not simplify or result.is_list or np.ndim(result.value) != 1:
        return source
    results = t.py(source).value
    if len({np.size(item) for item in (results.values() if is_named else results)}) > 1:
        return source
    if is_named:
        return t.py(f"pd.DataFrame({source})", is_matrix=True)
    return t.py(
        f"pd.concat({source}, axis=1)" if result.has_names else f"np.column_stack({source})", is_matrix=True
    )


@translates("vapply")
def _vapply(
    t: Translator, X: Node, FUN: Node, FUN_VALUE: Node, dots: Dots, *, USE_NAMES: bool = True
) -> str | Py:
    return _sapply(t, X, FUN, dots, USE_NAMES=USE_NAMES)


@translates("apply")
def _apply(t: Translator, X: Py, MARGIN: Py, FUN: Node, dots: Dots) -> Py:
    X = as_matrix(t, X)
    if MARGIN.size > 1:
        variable, result = each(t, X.flat, FUN, dots)
        cell = f"lambda {variable}: {result.scalar}"
        return X.like(f"{X}.map({cell})" if X.is_table else f"np.vectorize({cell})({X})")
    by_column = MARGIN.value == 2
    rows = f"np.asarray({X}){'.T' * by_column}"
    if X.is_table and any(
        node.is_call("names") or (node.value in ("[", "[[") and isinstance(node.parts[-1].value, str))
        for node in FUN.walk()
    ):
        rows = f"[values for _, values in {X}.{'items' if by_column else 'iterrows'}()]"
    variable, result = each(t, t.py(rows), FUN, dots)
    labels = f"{X}.{'columns' if by_column else 'index'}"
    if result.is_list or result.is_table:
        return t.py(f"[{result} for {variable} in {rows}]")
    if result.size > 1 and (X.is_table or result.has_names):
        columns = f"pd.concat([{result.series} for {variable} in {rows}], axis=1)"
        return t.py(columns + f".set_axis({labels}, axis=1)" * X.is_table, is_matrix=True)
    if result.size > 1:
        return t.py(f"np.column_stack([{result} for {variable} in {rows}])")
    values = f"[{result.scalar} for {variable} in {rows}]"
    return t.py(f"pd.Series({values}, index={labels})" if X.is_table else f"np.array({values})")


@translates("tapply", "by")
def _tapply(t: Translator, X: Py, INDEX: Node, FUN: Node, dots: Dots) -> Py:
    whole = X if X.is_frame else X.series
    keys = [
        t.translate(node).factor.beside(whole) for node in (INDEX.parts if INDEX.is_call("list") else [INDEX])
    ]
    by = keys[0] if len(keys) == 1 else f"[{', '.join(map(str, keys))}]"
    groups = f"{whole}.groupby({by}, observed=True)"
    summary = aggregation(t, t.py(f"[values for _, values in {groups}]"), FUN, dots)
    source = f"{groups}.{'apply' if X.is_frame else 'agg'}({summary})"
    return t.py(source + ".unstack()" * (len(keys) > 1), is_matrix=len(keys) > 1)


@translates("ave")
def _by_group(t: Translator, x: Py, by: Dots, *, FUN: Node | None = None) -> str:
    keys = ", ".join(str(t.translate(node).beside(x.series)) for _, node in by)
    groups = f"{x.series}.groupby([{keys}], observed=True)"
    variable, result = each(t, t.py(f"[values for _, values in {groups}]"), FUN or Node("name", "mean"), [])
    return f"{groups}.transform(lambda {variable}: {result})"


@translates("mapply")
def _mapply(
    t: Translator,
    FUN: Node,
    lists: Dots,
    *,
    SIMPLIFY: bool = True,
    USE_NAMES: bool = True,
    MoreArgs: Node | None = None,
) -> str:
    """The results are named after the first list, or after its text."""
    function = t.functions[FUN.value].syntax if FUN.kind == "name" and FUN.value in t.functions else FUN
    if any(label for label, _ in lists):
        found, left = matched(lists, function.keys[: len(lists)])
        if left:
            raise UnsupportedError(
                "`mapply` has a translation for lists that are its function's first arguments"
            )
        lists = [("", found[name]) for name in function.keys[: len(lists)]]
    items = [control.elements(t, node) for _, node in lists]
    names, inner = definitions.parameter_names(t, FUN, [f"x{i + 1}" for i in range(len(items))]), t.inner()
    samples = [
        inner.bind(name, next(iter(x.value)), Traits(counts_from_zero=x.traits.counts_from_zero))
        for name, x in zip(names, items, strict=True)
    ]
    result, first = (
        definitions.applied(inner, FUN, samples, arguments_of(MoreArgs) if MoreArgs else []),
        t.translate(lists[0][1]),
    )
    is_vector = SIMPLIFY and not result.is_list and not result.is_table and result.size == 1
    loop = f"for {', '.join(names)}, in zip({', '.join(map(str, items))}, strict=True)"
    results = f"[{result.scalar if is_vector else result} {loop}]"
    if is_vector:
        return results if result.is_text else f"np.array({results})"
    is_named = USE_NAMES and (first.is_text or first.is_frame or isinstance(first.value, dict))
    return f"dict(zip({first}, {results}))" if is_named else results


@translates("Map")
def _map_several(t: Translator, f: Node, lists: Dots) -> str:
    return _mapply(t, f, lists, SIMPLIFY=False)


@translates("Filter")
def _filter(t: Translator, f: Node, x: Node) -> str:
    whole = t.translate(x)
    if f.is_call("Negate"):
        f = parse(f"function(item) !{f.parts[0]}(item)")
    variable, test = each(t, control.elements(t, x), f, [])
    if isinstance(whole.value, dict) or whole.is_frame:
        name = t.script.spare("name", "key")
        kept = f"{{{name}: {variable} for {name}, {variable} in {whole}.items() if {test}}}"
        return f"pd.DataFrame({kept})" if whole.is_frame else kept
    return f"[{variable} for {variable} in {control.elements(t, x)} if {test}]"


@translates("Reduce")
def _reduce(t: Translator, f: Node, x: Node, dots: Dots) -> str:
    """A function of the result so far, and of the next element."""
    items, inner = control.elements(t, x), t.inner()
    names = definitions.parameter_names(t, f, ["left", "right"])
    samples = [inner.bind(name, value) for name, value in zip(names, items.value, strict=False)]
    if f.kind in ("name", "constant") and f.value in ("+", "*", "&", "|"):
        f = parse(f"~ .x {f.value} .y")
    step = definitions.applied(inner, f, samples, dots)
    return f"functools.reduce(lambda {', '.join(names)}: {step}, {items})"


@translates("(call)")
def _called_in_place(t: Translator, arguments: Dots) -> Py:
    *given, (_, function) = arguments
    values = [t.translate(node) for label, node in given if not label]
    return definitions.applied(t, function, values, [part for part in given if part[0]])
