"""R's functions and operators, as twins compute them in formulas and in arguments that name columns.

Each is a Python function with R's arguments, so supporting another is a change to this file alone.
"""

import inspect
import operator
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from parity._core.types import Floats
from parity.errors import InputError, LimitError, UnsupportedError
from parity.r._language import splines
from parity.r._language.syntax import Node
from parity.r._language.vectors import as_numbers, as_vector, factor, is_text, texts

MAX_RANGE = 10**7
_MAX_DEGREE = 25


RFunction = Callable[..., Any]


def apply(implementation: RFunction, call: Node, arguments: Sequence[Any]) -> Any:
    """Give a function the arguments of a call, matched by name and position.

    A function such as `c`, whose arguments may have any names, has the parameter `call` to read them from.
    """
    signature = inspect.signature(implementation)
    if "call" in signature.parameters:
        return implementation(*arguments, call=call)
    pairs = list(zip(call.labels, arguments, strict=True))
    unnamed = [argument for label, argument in pairs if not label]
    named = {label.replace(".", "_"): argument for label, argument in pairs if label}
    try:
        signature.bind(*unnamed, **named)
    except TypeError as error:
        raise UnsupportedError(f"The arguments of `{call}` are not supported: {error}.") from None
    return implementation(*unnamed, **named)


def _with_na(values: Any, missing: Any) -> Any:
    return np.where(missing, None, values) if np.any(missing) else values


def _holds_labels(*operands: Any) -> bool:
    return any(isinstance(x, pd.Categorical) or is_text(x) for x in operands)


def _arithmetic(operation: np.ufunc) -> RFunction:
    def compute(*operands: Any) -> Any:
        numbers = [as_numbers(x) for x in operands]
        return reduce(operation, numbers) if len(numbers) > 1 else operation(0.0, numbers[0])

    return compute


def _comparison(compare: Callable[[Any, Any], Any], mark: str) -> RFunction:
    def compute(left: Any, right: Any) -> Any:
        missing = pd.isna(left) | pd.isna(right)
        if not _holds_labels(left, right):
            return _with_na(compare(as_numbers(left), as_numbers(right)), missing)
        if mark not in ("==", "!="):
            raise UnsupportedError(f"`{mark}` is not supported for text or factors; use `%in%`.")
        return _with_na(compare(np.array(texts(left)), np.array(texts(right))), missing)

    return compute


def _is_in(x: Any, table: Any) -> Any:
    if not _holds_labels(x, table):  # An integer and a double can be equal, and yet differ as text.
        x, table = as_numbers(x), as_numbers(table)
    return np.isin(texts(x), texts(table))


def _range(start: Any, end: Any) -> Any:
    first, last = as_numbers(start).item(), as_numbers(end).item()
    if not abs(last - first) < MAX_RANGE:
        raise LimitError(f"A range is limited to {MAX_RANGE:,} values.")
    return first + np.sign(last - first) * np.arange(int(abs(last - first)) + 1)


def _not(x: Any) -> Any:
    x = as_numbers(x)
    return _with_na(x == 0, np.isnan(x))


def _and(left: Any, right: Any) -> Any:
    """One FALSE settles it, whatever is missing."""
    left, right = as_numbers(left), as_numbers(right)
    is_false = (left == 0) | (right == 0)
    return _with_na(~is_false, ~is_false & (np.isnan(left) | np.isnan(right)))


def _or(left: Any, right: Any) -> Any:
    """One TRUE settles it, whatever is missing."""
    left, right = as_numbers(left), as_numbers(right)
    is_true = (np.abs(left) > 0) | (np.abs(right) > 0)
    return _with_na(is_true, ~is_true & (np.isnan(left) | np.isnan(right)))


def _relevel(x: Any, ref: Any) -> pd.Categorical:
    if not isinstance(x, pd.Categorical) or x.ordered:
        raise InputError("`relevel` needs a factor that is not ordered.")
    levels = texts(x.categories)
    first = ref if isinstance(ref, str) else dict(enumerate(levels, start=1)).get(ref)
    if first not in levels:
        raise InputError(f"{ref!r} is not one of the levels {levels}.")
    return factor(x, [first, *levels])


def orthogonal_powers(x: Floats, degree: int) -> Floats:
    """Orthonormal polynomials of degrees 1 to `degree`, each with a positive leading coefficient."""
    centred = x - x.mean()
    basis, triangle = np.linalg.qr(np.vander(centred / np.abs(centred).max(), degree + 1, increasing=True))
    return (basis * np.sign(triangle.diagonal()))[:, 1:]


def _poly(x: Any, degree: float = 1, *, raw: bool = False) -> pd.DataFrame:
    x, highest = as_numbers(x), int(degree)
    if highest > _MAX_DEGREE:
        raise UnsupportedError(f"`poly()` supports degrees up to {_MAX_DEGREE}.")
    if highest < 1:
        raise InputError("the degree must be 1 or more.")
    if not raw and (not np.isfinite(x).all() or highest >= len(np.unique(x))):
        raise InputError("`poly` needs no missing values, and more distinct values than its degree.")
    powers = np.arange(1, highest + 1)
    return pd.DataFrame(x[:, None] ** powers if raw else orthogonal_powers(x, highest), columns=texts(powers))


def _scale(x: Any, center: bool | float = True, scale: bool | float = True) -> Floats:
    x = as_numbers(x)
    present = ~np.isnan(x)
    x = x - (x[present].sum() / present.sum() if center is True else float(center))
    if scale is True:
        return x / np.sqrt(x[present] @ x[present] / (present.sum() - 1))
    return x if scale is False else x / float(scale)


def _summary(function: Callable[[Floats], Any]) -> RFunction:
    def compute(x: Any, *, na_rm: bool = False) -> Any:
        x = as_numbers(x)
        return function(x[~np.isnan(x)] if na_rm else x)

    return compute


def _quantile(x: Any, probs: Any = (0, 0.25, 0.5, 0.75, 1), *, na_rm: bool = False) -> Any:
    if not na_rm and np.isnan(as_numbers(x)).any():
        raise InputError("`quantile` needs `na.rm = TRUE` for missing values.")
    return np.nanquantile(as_numbers(x), probs)


def _paste(*parts: Any, sep: str = " ") -> Any:
    columns = np.broadcast_arrays(*(np.array(texts(part)) for part in parts))
    return np.array([sep.join(row) for row in zip(*columns, strict=True)])


def _ifelse(test: Any, yes: Any, no: Any) -> Any:
    chosen = as_numbers(test)
    either = np.where(chosen != 0, np.asarray(yes, dtype=object), np.asarray(no, dtype=object))
    return as_vector(np.where(np.isnan(chosen), np.array(None), either))


def _combine(*parts: Any, call: Node) -> Any:
    if any(call.labels):
        raise UnsupportedError(f"The names in `{call}` are not supported.")
    return as_vector([x for part in parts for x in np.atleast_1d(part).tolist()])


def _cbind(*parts: Any, call: Node) -> pd.DataFrame:
    own_names = [str(part) if part.kind == "name" else "" for part in call.parts]
    names = [label or name for label, name in zip(call.labels, own_names, strict=True)]
    return pd.DataFrame(np.column_stack(np.broadcast_arrays(*map(as_numbers, parts))), columns=names)


def _elementwise(function: np.ufunc) -> RFunction:
    return lambda x: function(as_numbers(x))


OPERATORS: dict[str, RFunction] = {
    "(": lambda x: x,
    "+": _arithmetic(np.add),
    "-": _arithmetic(np.subtract),
    "*": _arithmetic(np.multiply),
    "/": _arithmetic(np.divide),
    "^": _arithmetic(np.power),
    "==": _comparison(operator.eq, "=="),
    "!=": _comparison(operator.ne, "!="),
    "<": _comparison(operator.lt, "<"),
    ">": _comparison(operator.gt, ">"),
    "<=": _comparison(operator.le, "<="),
    ">=": _comparison(operator.ge, ">="),
    "%in%": _is_in,
    ":": _range,
    "!": _not,
    "&": _and,
    "|": _or,
}
FUNCTIONS: dict[str, RFunction] = {
    # Terms of formulas
    "I": lambda x: x,
    "factor": factor,
    "as.factor": lambda x: x if isinstance(x, pd.Categorical) else factor(x),
    "relevel": _relevel,
    "poly": _poly,
    "ns": splines.ns,
    "bs": splines.bs,
    "scale": _scale,
    # Functions of each value
    "abs": _elementwise(np.abs),
    "sqrt": _elementwise(np.sqrt),
    "exp": _elementwise(np.exp),
    "log": lambda x, base=np.e: np.log(as_numbers(x)) / np.log(base),
    "log2": _elementwise(np.log2),
    "log10": _elementwise(np.log10),
    "tanh": _elementwise(np.tanh),
    "atanh": _elementwise(np.arctanh),
    "plogis": _elementwise(special.expit),
    "qlogis": _elementwise(special.logit),
    "pnorm": _elementwise(special.ndtr),
    "qnorm": _elementwise(special.ndtri),
    "ifelse": _ifelse,
    "is.na": lambda x: pd.isna(x),
    "paste": _paste,
    "paste0": lambda *parts: _paste(*parts, sep=""),
    # Summaries
    "mean": _summary(lambda x: x.sum() / x.size),
    "median": _summary(np.median),
    "sd": _summary(lambda x: np.std(x, ddof=1)),
    "min": _summary(np.min),
    "max": _summary(np.max),
    "quantile": _quantile,
    # Shapes and types
    "c": _combine,
    "cbind": _cbind,
}


def entry_for(node: Node) -> RFunction | None:
    """The entry for a call or an operator, if the table has one."""
    table = FUNCTIONS if node.kind == "call" else OPERATORS
    return table.get(re.sub("^(base|stats|splines)::", "", node.value)) if node.kind != "subscript" else None
