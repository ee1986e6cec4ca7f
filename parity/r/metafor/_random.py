"""From the arguments `random`, `struct`, `R` and the fixed components of `rma.mv` to the model's terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from parity._core.checks import check_choice
from parity._core.messages import Argument
from parity._core.types import Floats, Ints
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import (
    STRUCTURES,
    Term,
    among,
    holding,
    holding_intercepts,
    nested_in,
    vector,
    with_levels,
    with_relatedness,
    with_slopes,
)
from parity.r._language.evaluation import check_data, evaluate
from parity.r._language.formulas import model_matrix
from parity.r._language.syntax import Node, parse
from parity.r._language.vectors import factor_codes, is_text
from parity.r._objects.twin import match_arg
from parity.r.metafor._vectors import with_text_labels

# The arguments that fix the variances and the correlations of the first and the second `~ inner | outer`.
COMPONENTS = (("tau2", "rho"), ("gamma2", "phi"))
_SCALES = ("none", "cor", "cor0", "cov0")
_OTHER_STRUCTURES = ("SPEXP", "SPGAU", "SPLIN", "SPRAT", "SPSPH", "UNR", "GDIAG", "PHYBM", "PHYPL", "PHYPD")


def random_terms(call: Mapping[str, Any], size: int, subset: Ints, rows: Ints) -> list[Term]:
    """The intercepts, and then the other terms. `subset` and `rows` are those chosen, and those complete."""
    check_data(data := call["data"])
    formulas = list(_formulas(call["random"]))
    intercepts, others = list[Term](), list[Term]()
    for inner, outer in formulas:
        if inner[:2] == ("constant", 1):
            parts = _nesting(outer)
            names = ["/".join(map(str, parts[: depth + 1])) for depth in range(len(parts))]
            each = (_groups(name, part, data, size, rows) for name, part in zip(names, parts, strict=True))
            intercepts += accumulate(each, nested_in)
            continue
        if len(others) == len(COMPONENTS):
            raise InputError(Argument("random"), " can have no more than two terms '~ inner | outer'.")
        if len(_nesting(outer)) > 1:
            raise InputError(f"The outer factor of '~ {inner} | {outer}' cannot be nested with `/`.")
        term = _groups(f"{inner} | {outer}", outer, data, size, rows)
        structure = _structure(call["struct"], len(others))
        if structure == "GEN":
            design = model_matrix(f"~ {inner}", data, size)
            names = ["intrcpt"] * design.intercept + list(design.names)
            slopes = np.hstack([np.ones((size, design.intercept + 0)), design.columns])[rows]
            if (slopes == slopes[0]).all():
                raise InputError(f"The inner term `{inner}` has the same value for every estimate.")
            term = with_slopes(term, names, slopes)
        else:
            term = _with_inner(term, structure, inner, _column(inner, data, size), subset, rows)
        variances, correlations = COMPONENTS[len(others)]
        fixed = call[correlations] if term.n_correlations else None
        others.append(_released(holding(term, (variances, call[variances]), (correlations, fixed))))
    if intercepts and call["sigma2"] is not None:
        held = vector("sigma2", call["sigma2"])
        intercepts = holding_intercepts(intercepts, held.repeat(len(intercepts) if len(held) == 1 else 1))
    return [*_related(intercepts, call["R"], call["Rscale"]), *others]


def _released(term: Term) -> Term:
    """If R fixes one correlation of levels that share no group at 0, it fixes all, even given ones."""
    if term.structure != "UN":
        return term
    held, apart = term.held.copy(), term.n_variances + np.flatnonzero(term.together[term.pairs] == 0)
    if np.isnan(held[apart]).any():
        held[apart] = np.nan
    return replace(term, held=held)


def _formulas(random: Any) -> Iterator[tuple[Node, ...]]:
    listed = random.values() if isinstance(random, Mapping) else random
    for formula in [random] if isinstance(random, str) else listed or ():
        if not isinstance(formula, str) or not (node := parse(formula)).is_operator("~"):
            raise InputError(f"`random` takes formulas such as '~ 1 | study/estimate'; got {formula!r}.")
        bar = node.parts[0]
        while bar.is_operator("("):
            (bar,) = bar.parts
        if len(node.parts) > 1 or not bar.is_operator("|"):
            raise InputError(f"The formula {formula!r} in `random` must have the form '~ 1 | groups'.")
        yield bar.parts


def _nesting(node: Node) -> list[Node]:
    if node.is_operator("/"):
        return [factor for part in node.parts for factor in _nesting(part)]
    if node.kind == "operator":
        raise UnsupportedError(
            f"`{node.value}` is not supported among the groups of ",
            Argument("random"),
            "; nest them with `/`, or cross them in a list of formulas.",
        )
    return [node]


def _column(node: Node, data: Any, size: int) -> Any:
    if node.is_call("interaction") and node.parts and not any(node.labels):
        return _interaction([factor_codes(_column(part, data, size)) for part in node.parts])
    values = evaluate(node, data)
    if np.shape(values) != (size,):
        raise InputError(f"`{node}` in `random` must have a value for each of the {size} estimates.")
    return values


def _interaction(factors: list[tuple[Ints, list[str]]]) -> Any:
    """R's `interaction`, in whose levels the first factor varies fastest."""
    codes = np.column_stack([codes for codes, _ in factors])
    distinct, which = np.unique(codes[:, ::-1], axis=0, return_inverse=True)
    if codes.min() < 0:
        raise InputError("A variable of `interaction()` in `random` has a missing value.")
    names = [".".join(x[1][j] for x, j in zip(factors, row[::-1], strict=True)) for row in distinct.tolist()]
    if len(set(names)) < len(names):
        raise InputError("Two combinations of `interaction()` in `random` have the same name.")
    return pd.Categorical.from_codes(which.ravel(), pd.Index(names))


def _codes(node: Node, values: Any, rows: Ints) -> tuple[Ints, list[str]]:
    codes, names = factor_codes(values[rows])
    if codes.min() < 0:
        raise InputError(f"'{node}' is missing for estimate {rows[codes.argmin()] + 1}.")
    return codes, names


def _groups(name: str, node: Node, data: Any, size: int, rows: Ints) -> Term:
    return Term.intercepts(name, *_codes(node, _column(node, data, size), rows))


def _structure(struct: Any, position: int) -> str:
    given = np.atleast_1d(struct).tolist()
    if (structure := given[min(position, len(given) - 1)]) in _OTHER_STRUCTURES:
        raise UnsupportedError(
            Argument("struct"), f" = {structure!r} is not supported; there are {', '.join(STRUCTURES)}."
        )
    return str(check_choice("struct", structure, STRUCTURES))


def _with_inner(term: Term, structure: str, node: Node, values: Any, subset: Ints, rows: Ints) -> Term:
    """As in R, a level counts even if its estimates are all incomplete, and "CS" may be indefinite."""
    if node.kind == "operator" and node.value in "+*:/-":
        raise InputError(f'The inner term `{node}` must be one variable, unless `struct` is "GEN".')
    codes, names = _codes(node, values, subset)
    inner = np.empty(len(values), dtype=np.intp)
    inner[subset] = codes
    term = replace(term, indefinite=True)
    if structure != "CAR":
        return with_levels(term, structure, inner[rows], names)
    if isinstance(values, pd.Categorical) or is_text(values):
        raise InputError(f'The inner variable `{node}` must hold numbers for the structure "CAR".')
    times = np.empty(len(names))
    times[codes] = values[subset]
    return replace(with_levels(term, structure, inner[rows], times.tolist()), levels=names)


def _related(intercepts: list[Term], matrices: Any, scale: Any) -> list[Term]:
    """Give each term that `R` names its matrix."""
    if matrices is None:
        return intercepts
    if not isinstance(matrices, Mapping):
        raise InputError(Argument("R"), " must map the name of a grouping factor to its correlation matrix.")
    if not isinstance(scale, str):
        scale = _SCALES[check_choice("Rscale", scale, range(len(_SCALES)))]
    scale, names = match_arg("Rscale", scale, _SCALES), [term.name for term in intercepts]
    found = list(intercepts)
    for name, matrix in matrices.items():
        if name not in names:
            raise UnsupportedError(
                Argument("R"), f" names {name!r}, which is not among the intercepts of `random`: {names}."
            )
        for position in np.flatnonzero(np.array(names) == name):
            term = found[position]
            found[position] = with_relatedness(
                term, "R", _rescaled(among("R", with_text_labels(matrix), term.groups), scale)
            )
    return found


def _rescaled(matrix: Floats, scale: str) -> Floats:
    if scale in ("cor", "cor0"):
        if len(matrix) < 2:
            raise InputError("The correlations in ", Argument("R"), " need two groups or more in the data.")
        if matrix.diagonal().min() <= 0:
            raise InputError("The diagonal of ", Argument("R"), " must be positive.")
        matrix = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    if scale in ("cor0", "cov0") and matrix.min() < matrix.max():
        matrix = (matrix - matrix.min()) / (1 - matrix.min() if scale == "cor0" else 1)
    return matrix
