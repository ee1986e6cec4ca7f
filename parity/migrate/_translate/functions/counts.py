"""R's tables of counts."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("table")
def _table(
    t: Translator, variables: Dots, *, useNA: str = "no", dnn: Py | None = None, exclude: Node | None = None
) -> Py:
    """R names a variable of the table after its argument, if that is a bare name."""
    if exclude is not None and t.translate(exclude).value is not None:
        raise UnsupportedError("`table` has no translation that excludes values")
    useNA = "ifany" if exclude and useNA == "no" else useNA
    values = [t.translate(node) for _, node in variables]
    names = [
        label or (node.value if node.kind == "name" and node.value[0] != "." else "")
        for label, node in variables
    ]
    if len(values) == 1 and values[0].is_frame:
        names = list(values[0].value)
        values = [t.py(f"{values[0]}[{name!r}]") for name in names]
    options = keywords(
        useNA=None if useNA == "no" else repr(useNA), dnn=dnn or (repr(names) if any(names) else None)
    )
    listed = ", ".join(str(x if isinstance(x.value, list) else x.flat) for x in values)
    return t.py(f"base.table({listed}{options})", is_matrix=len(values) > 1, is_counts=True)


@translates("as.table")
def _as_table(t: Translator, x: Py) -> Py:
    return t.py(x.source, is_matrix=x.is_matrix, is_counts=x.has_names)


@translates("xtabs")
def _cross_table(t: Translator, formula: Node, data: Py) -> Py:
    right = formula.parts[-1]
    terms = right.parts if right.is_operator("+") else (right,)
    if len(formula.parts) == 1:
        return _table(t.within(data), [("", node) for node in terms])
    keys = ", ".join(str(t.within(data).translate(node).factor) for node in terms)
    sums = f"{t.within(data).translate(formula.parts[0])}.groupby([{keys}], observed=False).sum()"
    return t.py(sums + ".unstack()" * (len(terms) > 1), is_matrix=len(terms) > 1, is_counts=True)


@translates("addmargins")
def _with_margins(t: Translator, A: Py) -> Py:
    if A.is_series:
        return A.like(f"{A}.pipe(lambda x: pd.concat([x, pd.Series({{'Sum': x.sum()}})]))")
    summed = ".assign(Sum=lambda x: x.sum(axis=1)).T"
    return A.like(f"{A if A.is_table else f'pd.DataFrame({A})'}{summed}{summed}")


@translates("margin.table", "marginSums")
def _margin(t: Translator, x: Py, margin: int | None = None) -> Py:
    return t.py(f"{x.array}.sum()") if margin is None else t.py(f"{x}.sum(axis={2 - margin})", is_counts=True)


@translates("prop.table", "proportions")
def _proportions(t: Translator, x: Py, margin: int | None = None) -> Py:
    if not (x.is_table or x.is_series):
        axis = keywords(axis=None if margin is None else str(2 - margin))
        return x.like(f"{x.vector} / np.sum({x}{axis}, keepdims=True)")
    if margin is None:
        return x.like(f"{x}.pipe(lambda x: x / x{'.to_numpy()' * x.is_table}.sum())")
    return x.like(f"{x}.pipe(lambda x: x.div(x.sum(axis={2 - margin}), axis={margin - 1}))")


@translates("tabulate")
def _tabulate(t: Translator, bin: Py, nbins: Py | None = None) -> str:
    values = f"{bin.codes.series}.dropna().astype(int)"
    return (
        f"np.bincount({values})[1:]"
        if nbins is None
        else f"np.bincount({values}, minlength={nbins} + 1)[1:{nbins} + 1]"
    )


@translates("ftable")
def _flat_table(t: Translator, x: Py) -> Py:
    if not (x.traits.is_counts and x.is_table):
        raise UnsupportedError("`ftable` has a translation only for a table of two variables")
    return x
