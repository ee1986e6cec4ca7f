"""From checked data and random terms to a fitted model."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from parity._core.messages import Argument
from parity._core.types import Bools, Floats
from parity.errors import DegenerateDataWarning, InputError, LimitError
from parity.meta._data.studies import Studies, redundant_columns
from parity.meta._models.marginal import constant_within
from parity.meta._models.multilevel.covariance import CovarianceLayout
from parity.meta._models.multilevel.hierarchy import MAX_LEVELS, Hierarchy
from parity.meta._models.multilevel.likelihood import GeneralLikelihood, UndeterminedError
from parity.meta._models.multilevel.result import MultilevelFit, NestedFit
from parity.meta._models.multilevel.sampling import SamplingErrors
from parity.meta._models.multilevel.terms import UNEQUAL_VARIANCES, UNSTRUCTURED, Term, held_components
from parity.meta._models.univariate.solver import Model, Solution, solve

MAX_COMPONENTS = 300


def fit_terms(
    studies: Studies,
    model: Model,
    sampling: SamplingErrors,
    terms: Sequence[Term],
    *,
    df: Floats | None,
    weights: Any = None,
    start: Floats | None = None,
) -> MultilevelFit:
    """Fit the model. `df` is that of each coefficient's t test, and `weights` a sparse matrix.

    With `start`, the components of a like fit, this is a refit: the search begins there, and does not warn.
    """
    if len(studies.yi) < 2:
        raise InputError("A multilevel model needs two estimates or more.")
    restricted, notes = model.method == "REML", list[str]()
    terms = [_estimable(term, studies.x, restricted, notes) for term in terms]
    held = held_components(terms)
    if len(held) > MAX_COMPONENTS:
        raise LimitError(f"The model has {len(held):,} variance components; the limit is {MAX_COMPONENTS}.")
    rotated = sampling.rotate(np.column_stack([studies.x, studies.yi, np.ones(len(studies.yi))]))
    x, y, ones = rotated[:, :-2], rotated[:, -2], rotated[:, -1]
    likelihood: Hierarchy | GeneralLikelihood
    if nested := _are_nested(sampling, terms):
        alike = list(_alike(terms, studies.x, restricted))
        _check_enough(studies, restricted, len(alike))
        codes, loadings = [term.codes for term in terms], None if sampling.are_independent else ones
        likelihood = Hierarchy(y, sampling.eigenvalues, x, codes, restricted=restricted, loadings=loadings)
        components, unidentified = _shared_evenly(likelihood, held, start, alike)
        notes += [_same_groups([terms[i] for i in same]) for same in alike if len(same) > 1]
    else:
        layout = CovarianceLayout(sampling, terms)
        likelihood = GeneralLikelihood(studies.yi, studies.vi, studies.x, layout, restricted=restricted)
        components = likelihood.maximize(held, start)[0]
        unidentified = likelihood.unidentified(held) if start is None else np.zeros(len(held), dtype=bool)
        if unidentified.any():
            names = np.array([name for term in terms for name in term.component_names])[unidentified]
            notes.append(
                f"The data do not identify {', '.join(map(repr, names.tolist()))}: other values fit them "
                "equally well. Remove a term, or fix a component."
            )
    for note in notes if start is None else ():
        warnings.warn(note, DegenerateDataWarning, stacklevel=4)
    fit = (NestedFit if nested else MultilevelFit)(
        studies,
        model,
        _without_random_effects(studies, sampling, x, y),
        terms=tuple(terms),
        sampling=sampling,
        weight_matrix=weights,
        coefficient_df=df,
        _components=components,
        _unidentified=unidentified,
        _likelihood=likelihood,
        _least_squares=likelihood.least_squares(components),
    )
    return _with_coefficients(fit)


def holding_at(fit: MultilevelFit, components: Floats) -> MultilevelFit:
    """The fit with other values of its components."""
    fixed = fit._likelihood.least_squares(components)
    return _with_coefficients(replace(fit, _components=components, _least_squares=fixed))


def _with_coefficients(fit: MultilevelFit) -> MultilevelFit:
    """Complete the solution from the least squares, the weights and Knapp and Hartung's factor."""
    coefficients, covariance, *_ = fit._least_squares
    solution = fit.solution._replace(coefficients=coefficients, covariance=covariance, tau2=fit.sigma2.sum())
    fit = replace(fit, solution=solution)
    if fit.weight_matrix is not None:
        fit = _weighted(fit)
    if fit.test not in ("knha", "adhoc"):
        return fit
    scale = np.maximum(fit._least_squares.squares / max(1, fit.q_df), fit.test == "adhoc")
    return replace(fit, solution=fit.solution._replace(covariance=scale * fit.covariance, scale=scale))


def _without_random_effects(studies: Studies, sampling: SamplingErrors, x: Floats, y: Floats) -> Solution:
    """Q, from the rotated design and effects, and the typical sampling variance, from the diagonal of V."""
    positive = studies.vi.min() > 0
    plain = solve((studies if positive else replace(studies, vi=np.ones(len(y)))).batch(), Model("EE"))
    if not sampling.is_definite:
        typical = plain.typical_variance if positive else np.float64(0)
        return plain._replace(q=np.full((), np.nan), typical_variance=np.asarray(typical))
    if sampling.are_independent or not plain.df:
        return plain
    scale = np.sqrt(sampling.eigenvalues)
    basis = np.linalg.qr(x / scale[:, None]).Q
    return plain._replace(q=np.sum((y / scale - basis @ (y / scale @ basis)) ** 2))


def _weighted(fit: MultilevelFit) -> MultilevelFit:
    """Estimate the coefficients with the given weights. The components stay those of the likelihood."""
    if redundant_columns(fit.weigh(fit.studies.x)):
        raise InputError(Argument("weights"), " leave too few estimates to determine the coefficients.")
    x, to_coefficients = fit.orthonormal_design()
    weighted = fit.weigh(x)
    coefficients = to_coefficients @ (fit.yi @ weighted)
    covariance = to_coefficients @ (weighted.T @ fit.marginal.times(weighted)) @ to_coefficients.T
    residuals = fit.yi - fit.studies.x @ coefficients
    squares = float(residuals @ fit.marginal.solve(residuals[:, None])[:, 0])
    return replace(
        fit,
        solution=fit.solution._replace(coefficients=coefficients, covariance=covariance),
        _least_squares=fit._least_squares._replace(squares=squares),
    )


def _are_nested(sampling: SamplingErrors, terms: Sequence[Term]) -> bool:
    """Whether the terms are independent intercepts of nested groups that hold the blocks of V."""
    if len(terms) > MAX_LEVELS or not sampling.is_definite:
        return False
    if not all(term.is_intercept and term.relatedness is None for term in terms):
        return False
    shared = [term for term in terms if term.n_groups < len(term.codes)]
    codes = [sampling.blocks, *(term.codes for term in sorted(shared, key=lambda term: -term.n_groups))]
    return all(constant_within(inner, outer) for inner, outer in pairwise(codes))


def _check_enough(studies: Studies, restricted: bool, count: int) -> None:
    k, p = studies.x.shape
    if restricted and count > (k - p) * (k - p + 1) // 2:
        raise UndeterminedError(f"{k} estimates are too few for {p} coefficients and {count} variances.")


def _alike(terms: Sequence[Term], x: Floats, restricted: bool) -> Iterator[list[int]]:
    """The nested levels with free variances, in sets that the data cannot tell apart."""
    same: list[int] = []
    for position in sorted(range(len(terms)), key=lambda i: terms[i].n_groups):
        if np.isnan(terms[position].held[0]):
            if same and not _add_the_same(terms[same[0]], terms[position], x, restricted):
                yield same
                same = []
            same.append(position)
    if same:
        yield same


def _add_the_same(outer: Term, inner: Term, x: Floats, restricted: bool) -> bool:
    """Whether two levels add the same covariance to all that the likelihood sees; for REML, the residuals."""
    extra = inner.n_groups - outer.n_groups
    if not restricted or not 0 < extra < x.shape[1]:
        return not extra
    basis, probe = np.linalg.qr(x).Q, np.random.RandomState(0).standard_normal(len(x))
    probe -= basis @ (probe @ basis)
    gap = np.bincount(outer.codes, probe)[outer.codes] - np.bincount(inner.codes, probe)[inner.codes]
    return bool(np.abs(gap - basis @ (gap @ basis)).max() < 1e-10)


def _shared_evenly(
    hierarchy: Hierarchy, held: Floats, start: Floats | None, alike: Sequence[list[int]]
) -> tuple[Floats, Bools]:
    """The variances, with one among each set of levels that are alike; and which levels share theirs."""
    held, shared = held.copy(), np.zeros(len(held), dtype=bool)
    held[[i for same in alike for i in same[1:]]] = 0
    variances = hierarchy.maximize(held, start)[0]
    for same in alike:
        variances[same], shared[same] = variances[same[0]] / len(same), len(same) > 1
    return variances, shared


def _same_groups(terms: Sequence[Term]) -> str:
    names = " and ".join(repr(term.name) for term in terms)
    but = "" if terms[0].n_groups == terms[-1].n_groups else " but for what the moderators absorb"
    return f"{names} form the same groups{but}, so only the sum of their variances is determined."


def _estimable(term: Term, x: Floats, restricted: bool, notes: list[str]) -> Term:
    """Fix at 0, with a note, the components on which the layout of the data gives no information."""
    held, count = term.held.copy(), term.n_variances

    def fix(components: Floats, which: Any, note: str) -> None:
        if (which := which & np.isnan(components)).any():
            components[which] = 0
            notes.append(note)

    if term.is_intercept:
        fix(held, term.n_groups == 1, f"{term.name!r} has a single group, so its variance is fixed at 0.")
        if restricted and np.isnan(held[0]) and term.n_groups <= x.shape[1]:
            _check_not_absorbed(term, x)
    elif term.inner is not None:
        if term.structure in UNEQUAL_VARIANCES:
            note = f"A level of {term.name!r} occurs in only one group, so its variance is fixed at 0."
            fix(held[:count], np.bincount(term.effects[1], minlength=count) < 2, note)
        if term.structure in UNSTRUCTURED:
            note = f"Some levels of {term.name!r} never occur together, so their correlation is fixed at 0."
            fix(held[count:], term.together[term.pairs] == 0, note)
        else:
            note = f"No group of {term.name!r} has two estimates, so the correlation is fixed at 0."
            fix(held[count:], term.n_groups == len(term.codes), note)
            if np.isnan(held[count:]).any() and term.hides_sign and term.most_levels > 1:
                notes.append(
                    f"All lags of {term.name!r} are even, so its correlation could have either sign."
                )
    return term if np.array_equal(held, term.held, equal_nan=True) else replace(term, held=held)


def _check_not_absorbed(term: Term, x: Floats) -> None:
    basis, members = np.linalg.qr(x).Q, np.eye(term.n_groups)[term.codes]
    if np.abs(members - basis @ (basis.T @ members)).max() < 1e-8:
        raise UndeterminedError(
            f"The moderators already tell the groups of {term.name!r} apart, which leaves nothing to "
            "estimate its variance from. Remove one or the other."
        )
