"""Factors, in base R and in forcats."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("factor")
def _factor(
    t: Translator, x: Py, levels: Py | None = None, labels: Py | None = None, ordered: Py | None = None
) -> str:
    values = x.flat if x.is_table or x.is_matrix else x
    return f"base.factor({values}{keywords(levels=levels, labels=labels, ordered=ordered)})"


@translates("ordered", "as.ordered")
def _ordered(t: Translator, x: Py, levels: Py | None = None, labels: Py | None = None) -> str:
    return _factor(t, x, levels, labels, t.constant(True))


@translates("as.factor")
def _as_factor(t: Translator, x: Py) -> Py:
    return x.factor


@translates("levels")
def _levels(t: Translator, x: Py) -> str:
    return f"list({x.series}.cat.categories)" if x.is_factor else "None"


@translates("nlevels")
def _nlevels(t: Translator, x: Py) -> str:
    return f"len({x.series}.cat.categories)"


@translates("relevel")
def _relevel(t: Translator, x: Py, ref: Py) -> str:
    first = ref if ref.is_text else f"x.cat.categories[{ref} - 1]"
    return f"{x.series}.pipe(lambda x: x.cat.reorder_categories([{first}, *x.cat.categories.drop({first})]))"


@translates("droplevels", "fct_drop")
def _droplevels(t: Translator, x: Py) -> Py:
    if not x.is_frame:
        return t.py(f"{x.factor}.cat.remove_unused_categories()")
    if not len(x.value.select_dtypes("category").columns):
        return x
    return x.like(f"{x}.apply(lambda x: x.cat.remove_unused_categories() if x.dtype == 'category' else x)")


@translates("cut")
def _cut(
    t: Translator,
    x: Py,
    breaks: Py,
    labels: Py | None = None,
    include_lowest: bool = False,
    right: bool = True,
) -> str | Py:
    if labels is not None and labels.value is False:
        return t.py(str(_cut(t, x, breaks, None, include_lowest, right))).codes
    options = keywords(labels=labels, include_lowest=include_lowest or None, right=None if right else False)
    return f"base.cut({x.flat}, {breaks}{options})"


@translates("interaction")
def _interaction(t: Translator, factors: Dots, *, drop: bool = False, sep: Py | None = None) -> str:
    listed = ", ".join(str(t.translate(node)) for _, node in factors)
    return f"base.interaction({listed}{keywords(drop=drop or None, sep=sep)})"


def _in_order_of(f: Py, summaries: str, is_descending: bool = False) -> str:
    order = f"{summaries}.sort_values(kind='stable'{', ascending=False' * is_descending}).index"
    return f"{f.factor}.cat.reorder_categories(list({order}))"


def _reordering(name: str, summary: str) -> None:
    @translates(name)
    def spelling(t: Translator, f: Py, x: Py, FUN: Node | None = None, *, desc: bool = False) -> str:
        if (method := summary if FUN is None else str(FUN)) not in ("mean", "median", "sum", "min", "max"):
            raise UnsupportedError(f"`{name}` has no translation with `{FUN}`")
        return _in_order_of(f, f"{x.series}.groupby({f.factor.array}, observed=False).{method}()", desc)


_reordering("reorder", "mean")
_reordering("fct_reorder", "median")


@translates("fct_infreq")
def _fct_infreq(t: Translator, f: Py) -> str:
    return _in_order_of(f, f"base.table({f})", is_descending=True)


@translates("fct_relevel")
def _fct_relevel(t: Translator, f: Py, levels: Dots) -> str:
    first = t.translate(Node("call", "c", tuple(node for _, node in levels))).listed
    return f"{f.factor}.pipe(lambda f: f.cat.reorder_categories([*{first}, *f.cat.categories.drop({first})]))"


@translates("fct_recode", "fct_collapse")
def _fct_recode(t: Translator, f: Py, levels: Dots) -> str:
    pairs = {old: label for label, node in levels for old in t.translate(node).listed.value}
    return f"base.set_levels({f}, {pairs})"


@translates("fct_rev")
def _fct_rev(t: Translator, f: Py) -> str:
    return f"{f.factor}.pipe(lambda f: f.cat.reorder_categories(f.cat.categories[::-1]))"


@translates("as_factor", "fct_inorder")
def _fct_inorder(t: Translator, f: Py) -> str:
    return f"{f.series}.pipe(lambda f: base.factor(f, f.dropna().unique()))" if f.is_text else f.factor.source
