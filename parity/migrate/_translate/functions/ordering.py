"""Finding, sorting and comparing the elements of vectors."""

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("which")
def _which(t: Translator, x: Node) -> Py:
    return t.py(f"np.flatnonzero({conditions.where(t, x)})", counts_from_zero=True)


@translates("which.max")
def _which_max(t: Translator, x: Py) -> Py:
    return t.py(f"np.nanargmax({x})", counts_from_zero=True)


@translates("which.min")
def _which_min(t: Translator, x: Py) -> Py:
    return t.py(f"np.nanargmin({x})", counts_from_zero=True)


@translates("unique")
def _unique(t: Translator, x: Py, incomparables: Node | None = None) -> Py:
    if incomparables is not None and not x.is_table:
        raise UnsupportedError("`unique` has no translation with `incomparables`")
    return x.like(f"{x if x.is_table else x.series}.drop_duplicates()")


@translates("duplicated")
def _duplicated(t: Translator, x: Py, *, fromLast: bool = False) -> str:
    return f"{x if x.is_table else x.series}.duplicated({'keep=' + repr('last') if fromLast else ''})"


@translates("anyDuplicated")
def _first_duplicate(t: Translator, x: Py) -> str:
    return f"next(iter(np.flatnonzero({_duplicated(t, x)}) + 1), 0)"


@translates("rev")
def _reverse(t: Translator, x: Node) -> Py:
    whole = t.positions(x)
    if whole.is_frame:
        return whole.like(f"{whole}.iloc[:, ::-1]")
    return whole.like(f"{whole}{'.iloc' if whole.is_series else ''}[::-1]")


@translates("sort")
def _sort(t: Translator, x: Py, decreasing: bool = False) -> Py:
    options = keywords(key="base.factor" if x.is_text else None, ascending=False if decreasing else None)
    return x.like(f"{x.series}.dropna().sort_values(kind='stable'{options})")


@translates("order")
def _order(t: Translator, keys: Dots, *, decreasing: bool = False) -> Py:
    """R puts what is missing last, as NumPy does, and keeps the order of ties."""
    columns = []
    for _, node in keys:
        key = t.translate(node)
        key = key.factor.codes if key.is_text or key.is_factor else key.flat
        columns.append(f"-{key.vector}" if decreasing else str(key))
    return t.py(f"np.lexsort([{', '.join(reversed(columns))}])", counts_from_zero=True)


@translates("setdiff")
def _setdiff(t: Translator, x: Py, y: Py) -> str:
    return f"[x for x in dict.fromkeys({x.listed}) if x not in {y.listed}]"


@translates("intersect")
def _intersect(t: Translator, x: Py, y: Py) -> str:
    return f"[x for x in dict.fromkeys({x.listed}) if x in {y.listed}]"


@translates("union")
def _union(t: Translator, x: Node, y: Node) -> str:
    return f"list(dict.fromkeys({t.translate(Node('call', 'c', (x, y)))}))"


@translates("setequal")
def _same_set(t: Translator, x: Py, y: Py) -> str:
    return f"set({x.listed}) == set({y.listed})"


@translates("match")
def _match(t: Translator, x: Py, table: Py) -> Py:
    """Only a match for every value can serve as positions in Python."""
    if x.is_text != table.is_text:
        x, table = x.text, table.text
    if not set(x.listed.value) <= set(table.listed.value):
        places = f"pd.Series(np.arange(len({table})) + 1, {table.listed}).groupby(level=0).first()"
        return t.py(f"{places}.get({x}, np.nan)" if x.is_scalar else f"{x.series}.map({places})")
    if x.is_scalar:
        return t.py(f"{table.listed}.index({x})", counts_from_zero=True)
    return t.py(f"np.array([{table.listed}.index(x) for x in {x}])", counts_from_zero=True)


@translates("rank")
def _rank(t: Translator, x: Py, *, ties_method: str = "average") -> str:
    method = keywords(method=None if ties_method == "average" else repr(ties_method))
    return f"{x.series}.rank(na_option='bottom'{method})"


def _ranking(name: str, method: str) -> None:
    @translates(name)
    def spelling(t: Translator, x: Node) -> str:
        """dplyr leaves what is missing without a rank."""
        key, order = (x.parts[0], ", ascending=False") if x.is_call("desc") else (x, "")
        return f"{t.translate(key).codes.series}.rank(method={method!r}{order})"


_ranking("min_rank", "min")
_ranking("dense_rank", "dense")


@translates("combn")
def _combinations(
    t: Translator, x: Py, m: Py, FUN: Node | None = None, *, simplify: bool = True, dots: Dots
) -> str | Py:
    items = f"range(1, {x} + 1)" if x.is_scalar else x
    chosen = f"[list(chosen) for chosen in itertools.combinations({items}, {m})]"
    if FUN is None:
        return f"np.array({chosen}{', dtype=object' * x.is_text}).T" if simplify else chosen
    each = [("", Node("name", "the combinations")), ("", FUN), *dots]
    return t.knowing({"the combinations": t.py(chosen)}).translate(
        call_of("sapply" if simplify else "lapply", each)
    )


@translates("findInterval")
def _find_interval(t: Translator, x: Py, vec: Py) -> str:
    return f"np.where(pd.isna({x}), np.nan, np.searchsorted({vec}, {x}, side='right'))"


@translates("ntile")
def _ntile(t: Translator, x: Py, n: int) -> str:
    """The larger groups come first."""
    sizes = f"[len(part) for part in np.array_split(np.arange({x.series}.count()), {n})]"
    return f"{x.series}.rank(method='first').map(dict(enumerate(np.repeat(np.arange({n}) + 1, {sizes}), 1)))"
