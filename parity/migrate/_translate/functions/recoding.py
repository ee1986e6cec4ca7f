"""dplyr's functions of one column."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("n_distinct")
def _n_distinct(t: Translator, columns: Dots, *, na_rm: bool = False) -> str:
    x = t.translate(call_of("tibble", columns) if len(columns) > 1 else columns[0][1])
    if x.is_table:
        return f"len({x}{'.dropna()' * na_rm}.drop_duplicates())"
    return f"{x.series}.nunique({'' if na_rm else 'dropna=False'})"


@translates("first")
def _first(t: Translator, x: Py) -> str:
    return f"{x.series}.iloc[0]"


@translates("last")
def _last(t: Translator, x: Py) -> str:
    return f"{x.series}.iloc[-1]"


@translates("nth")
def _nth(t: Translator, x: Py, n: int) -> str:
    return f"{x.series}.iloc[{n - (n > 0)}]"


@translates("lag")
def _lag(t: Translator, x: Py, n: int = 1, default: Py | None = None) -> str:
    return f"{x.series}.shift({n}{keywords(fill_value=default)})"


@translates("lead")
def _lead(t: Translator, x: Py, n: int = 1, default: Py | None = None) -> str:
    return _lag(t, x, -n, default)


@translates("coalesce")
def _coalesce(t: Translator, x: Py, others: Dots) -> Py:
    x = x.series
    for _, node in others:
        x = x.to(f"{x}.where(pd.notna, {t.translate(node).beside(x)})")
    return x


@translates("na_if")
def _na_if(t: Translator, x: Py, y: Py) -> str:
    return f"{x.series}.mask(lambda values: values == {y})"


@translates("near")
def _near(t: Translator, x: Node, y: Node, tol: float = 2**-26) -> Py:
    distance = Node("call", "abs", (Node("operator", "-", (x, y)),))
    return t.translate(Node("operator", "<", (distance, Node("constant", tol))))


@translates("between")
def _between(t: Translator, x: Node, left: Node, right: Node) -> Py:
    ends = (Node("operator", ">=", (x, left)), Node("operator", "<=", (x, right)))
    return t.translate(Node("operator", "&", ends))


@translates("recode")
def _recode(
    t: Translator, x: Py, pairs: Dots, *, default: Py | None = None, missing: Py | None = None
) -> str:
    """A value that is not named stays, unless the new values are of another kind."""
    if len(pairs) == 1 and str(pairs[0][1]).startswith("!!!"):
        named = t.translate(pairs[0][1].parts[0].parts[0].parts[0])
        mapping = t.py(f"dict({named})")
    elif all(label for label, _ in pairs):
        entries = (f"{k if x.is_text or x.is_factor else float(k)!r}: {t.translate(v)}" for k, v in pairs)
        mapping = t.py(f"{{{', '.join(entries)}}}")
    else:
        raise UnsupportedError("`recode` has a translation for named values only")
    gives_text = any(isinstance(value, str) for value in mapping.value.values())
    if x.is_factor and gives_text and default is None:
        return f"base.set_levels({x}, {mapping})"
    values = (x.text if x.is_factor else x).series
    if default is not None:
        source = f"{values}.map(lambda value: {mapping}.get(value, {default}), na_action='ignore')"
    else:
        source = f"{values}.{'replace' if gives_text == values.is_text else 'map'}({mapping})"
    return source if missing is None else f"{source}.mask({values}.isna(), {missing})"


@translates("recode_factor")
def _recode_factor(t: Translator, x: Py, pairs: Dots) -> str:
    levels = list(dict.fromkeys(node.value for _, node in pairs))
    return f"base.factor({_recode(t, x, pairs)}, {levels})"


@translates("revalue")
def _revalue(t: Translator, x: Py, replace: Py) -> str:
    return f"base.set_levels({x}, dict({replace}))" if x.is_factor else f"{x.series}.replace(dict({replace}))"


@translates("mapvalues")
def _map_values(t: Translator, x: Py, from_: Py, to: Py) -> str:
    return _revalue(t, x, t.py(f"list(zip({from_.listed}, {to.listed}))"))


@translates("case_match")
def _case_match(t: Translator, x: Node, cases: Dots) -> Py:
    parts = [
        node._replace(parts=(Node("operator", "%in%", (x, node.parts[0])), node.parts[1]))
        if not label
        else node
        for label, node in cases
    ]
    return t.translate(Node("call", "case_when", tuple(parts), tuple(label for label, _ in cases)))
