"""Questions about what kind of value something is."""

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node

_CLASSES = {"try-error": "Exception", "error": "Exception", "data.frame": "pd.DataFrame"}


@translates("is.na")
def _is_na(t: Translator, x: Py) -> str:
    x = x.simplest
    return f"{x}.isna()" if x.is_series or x.is_table else f"pd.isna({x})"


@translates("anyNA")
def _any_na(t: Translator, x: Py) -> str:
    return f"np.any(pd.isna({x}))"


@translates("is.null")
def _is_null(t: Translator, x: Node) -> str:
    """R gives NULL for a part that is not there."""
    if x.kind == "subscript" and x.value == "$":
        return f"{t.translate(x.parts[0])}.get({x.parts[1].value!r}) is None"
    return f"{t.translate(x)} is None"


@translates("%||%")
def _or_else(t: Translator, x: Py, y: Py) -> str:
    return f"{y} if {x} is None else {x}"


@translates("is.numeric", "is.double")
def _is_numeric(t: Translator, x: Py) -> str:
    return f"{x.series}.dtype.kind in 'if'"


@translates("is.character")
def _is_character(t: Translator, x: Py) -> str:
    return f"pd.api.types.infer_dtype({x.series}) == 'string'"


@translates("is.factor")
def _is_factor(t: Translator, x: Py) -> str:
    return f"{x.series}.dtype == 'category'"


@translates("is.logical")
def _is_logical(t: Translator, x: Py) -> str:
    return f"pd.api.types.infer_dtype({x.series}) == 'boolean'"


@translates("is.matrix")
def _is_matrix(t: Translator, x: Py) -> str:
    return "False" if x.is_frame else f"np.ndim({x}) == 2"


@translates("is.data.frame")
def _is_data_frame(t: Translator, x: Py) -> str:
    return _inherits(t, x, "data.frame")


@translates("inherits")
def _inherits(t: Translator, x: Py, what: str) -> str:
    if what not in _CLASSES:
        raise UnsupportedError(f"Python has no class for `{what}`")
    return f"isinstance({x}, {_CLASSES[what]})"


@translates("conditionMessage")
def _condition_message(t: Translator, c: Py) -> str:
    return f"str({c})"


@translates("isTRUE")
def _is_true(t: Translator, x: Node) -> Py:
    return conditions.single(t, x)


@translates("isFALSE")
def _is_false(t: Translator, x: Node) -> Py:
    return conditions.where(t, x, truth=False).scalar


@translates("identical")
def _identical(t: Translator, x: Py, y: Py) -> str:
    return f"{x} == {y}" if x.is_scalar and y.is_scalar else f"np.array_equal({x}, {y})"


@translates("all.equal")
def _all_equal(
    t: Translator, target: Py, current: Py, tolerance: float = 1.5e-8, *, check_attributes: bool = True
) -> str:
    """Where the two differ, R describes how, and Python says False."""
    if any(x.is_text or x.is_factor for x in (target, current)):
        return f"pd.DataFrame({target.array}).equals(pd.DataFrame({current.array}))"
    return f"np.allclose({target}, {current}, rtol={tolerance}, atol=0, equal_nan=True)"
