"""Making matrices, and their algebra."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("as.matrix")
def as_matrix(t: Translator, x: Py) -> Py:
    """A matrix has one type, so a column of text turns the others into text."""
    if x.is_frame and (x.is_text or len(x.value.select_dtypes("category").columns)):
        return t.py(f"base.as_matrix({x})", is_matrix=True)
    if x.is_table or x.is_matrix:
        return t.py(x.source, is_matrix=True, is_counts=x.traits.is_counts)
    return t.py(f"{x}.to_frame(0)" if x.has_names else f"np.reshape({x.array}, (-1, 1))", is_matrix=True)


@translates("data.matrix")
def _data_matrix(t: Translator, frame: Py, rownames_force: Node | None = None) -> Py:
    """Text and factors become the numbers of their levels."""
    if frame.is_frame and frame.value.select_dtypes(["number", "bool"]).shape != frame.value.shape:
        codes = "(x if x.dtype == 'category' else base.factor(x)).cat.codes.replace(-1, np.nan) + 1"
        frame = t.py(f"{frame}.apply(lambda x: x if x.dtype.kind in 'ifb' else {codes})")
    return as_matrix(t, frame)


@translates("matrix")
def _matrix(
    t: Translator,
    data: Py | None = None,
    nrow: Py | None = None,
    ncol: Py | None = None,
    byrow: bool = False,
    dimnames: Py | None = None,
) -> Py:
    nrow, ncol = (n and (n if isinstance(n.value, int) else n.to(f"int({n.scalar})")) for n in (nrow, ncol))
    shape = f"({nrow or -1}, {ncol or (-1 if nrow else 1)})"
    data = data or t.py("np.nan")
    if data.is_scalar:
        kind = "object" if data.is_text else "float"
        source = f"np.full(({nrow or 1}, {ncol or 1}), {data}, dtype={kind})"
    else:
        values = data if isinstance(data.value, list) else data.flat.array
        if nrow and ncol and data.size != nrow.value * ncol.value:
            values = t.py(f"np.resize({values}, {nrow} * {ncol})")
        values = values.to(f"np.array({values}, dtype=object)") if data.is_text else values
        source = f"np.reshape({values}, {shape}{'' if byrow else ', order=' + repr('F')})"
    if dimnames is None:
        return t.py(source)
    axes = dimnames.source if isinstance(dimnames.value, list) else f"{dimnames}.values()"
    return t.py(f"pd.DataFrame({source}, *{axes})", is_matrix=True)


@translates("t")
def _transpose(t: Translator, x: Py) -> Py:
    x = as_matrix(t, x)
    return x.like(f"{x}.T")


@translates("diag")
def _diagonal(t: Translator, x: Py, nrow: Py | None = None) -> str:
    if nrow is not None:
        return f"{x.array} * np.eye({nrow})"
    return f"np.eye({x})" if x.is_scalar else f"np.diag({x})"


@translates("crossprod")
def _cross_product(t: Translator, x: Py, y: Py | None = None) -> str:
    return f"{x.array}.T @ {(y or x).array}"


@translates("outer", "%o%")
def _outer(t: Translator, X: Py, Y: Py, FUN: str = "*") -> str:
    names = {"*": "np", "+": "np.add", "-": "np.subtract", "/": "np.divide", "==": "np.equal"}
    if FUN not in names:
        raise UnsupportedError(f"`outer` has no translation with `{FUN}`")
    return f"{names[FUN]}.outer({X.array}, {Y.array})"


@translates("sweep")
def _sweep(t: Translator, x: Py, MARGIN: int, STATS: Py, FUN: str = "-") -> Py:
    if FUN not in ("+", "-", "*", "/"):
        raise UnsupportedError(f"`sweep` has no translation with `{FUN}`")
    return x.like(f"{x} {FUN} {STATS.array}{'[:, None]' * (MARGIN == 1)}")


@translates("lower.tri")
def _lower_triangle(t: Translator, x: Py, diag: bool = False) -> str:
    return f"np.tri(*{x}.shape{', k=-1' * (not diag)}, dtype=bool)"


@translates("upper.tri")
def _upper_triangle(t: Translator, x: Py, diag: bool = False) -> str:
    return f"~{_lower_triangle(t, x, not diag)}"


@translates("solve")
def _solve(t: Translator, a: Py, b: Py | None = None) -> str:
    return f"np.linalg.inv({a})" if b is None else f"np.linalg.solve({a}, {b})"
