"""The likelihood of any multilevel or multivariate model, with its derivatives, and its maximum."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy

from parity._core.types import Bools, Floats, Ints
from parity.errors import ConvergenceWarning, InputError
from parity.meta._models.multilevel.coordinates import Coordinates
from parity.meta._models.multilevel.covariance import Covariance, CovarianceLayout
from parity.meta._models.multilevel.terms import UNSTRUCTURED, Term, by_term

FEW_ESTIMATES = 100  # With no more than these, a second peak is a real risk, and further starts cost little.
_NUDGE = 1e-5  # The relative step over which exact slopes give second derivatives.
_SETTLED = 1e-9  # The last step of Newton's method.
_NOISE = 1e-7  # The most that rounding is taken to move a deviance, as a share of it.
_MAX_STEPS = 60
_STEEP = 1e-3  # A search that ends on a greater slope has not settled.
_NEARLY_SINGULAR = 1e-4  # The ratio of the eigenvalues of M, below which that is why.
_ABOVE_ZERO = 1e-9  # The least coordinate of a variance, if the sampling errors alone leave M singular.
_SINGULAR = (
    "The covariance matrix of the estimates is not positive definite under this model. Check the sampling "
    "covariances and the fixed components."
)
_NO_PEAK = (
    "The likelihood keeps rising as the covariance matrix of the estimates becomes singular, so the variance "
    "components have no estimate. Look for repeated rows, or choose a simpler structure."
)

Objective = Callable[[Floats], tuple[float, Floats]]


class LeastSquares(NamedTuple):
    """Generalized least squares, for effects with the covariance matrix M."""

    coefficients: Floats
    covariance: Floats
    squares: float  # r'M⁻¹r
    log_determinant: float  # log |M|
    log_information: float  # log |X'M⁻¹X| − log |X'X|

    def misfit(self, restricted: bool) -> float:
        """−2 log-likelihood, without its multiple of log 2π."""
        return self.log_determinant + self.squares + (self.log_information if restricted else 0.0)


class UndeterminedError(InputError):
    """The likelihood is flat in a variance, or has no maximum, so any estimate would be arbitrary."""


class SingularError(InputError):
    """No values of the free components make the marginal covariance positive definite."""


class GeneralLikelihood:
    """That of the effects `y`, with the design `x`."""

    def __init__(
        self, y: Floats, v: Floats, x: Floats, layout: CovarianceLayout, *, restricted: bool
    ) -> None:
        self.layout, self.restricted = layout, restricted
        # Orthonormal moderators and residual effects keep the cross-products well conditioned.
        basis, self._factor = np.linalg.qr(x)
        self._origin = basis.T @ y
        self._columns = np.column_stack([basis, y - basis @ self._origin])
        self._scales = [_scales(term, v, self._columns[:, -1]) for term in layout.terms]

    def _project(self, covariance: Covariance) -> tuple[Floats, Floats]:
        """M⁻¹[X y], and the inverse of the Cholesky factor of X'M⁻¹X."""
        solved = covariance.solve(self._columns)
        return solved, np.linalg.inv(np.linalg.cholesky(self._columns[:, :-1].T @ solved[:, :-1]))

    def least_squares(self, components: Floats) -> LeastSquares:
        """The fixed effects at these components."""
        covariance = self.layout.at(components)
        solved, root = self._project(covariance)
        shift = root.T @ (root @ (self._columns[:, -1] @ solved[:, :-1]))
        back = np.linalg.inv(self._factor)
        return LeastSquares(
            back @ (self._origin + shift),
            (back @ root.T) @ (root @ back.T),
            max(0.0, float(self._columns[:, -1] @ (solved[:, -1] - solved[:, :-1] @ shift))),
            covariance.log_determinant,
            -2 * float(np.log(root.diagonal()).sum()),
        )

    def deviance(self, covariances: Sequence[Floats]) -> tuple[float, list[Floats]]:
        """−2 log-likelihood up to a constant, and its slope in each term's covariances of pairs of levels."""
        covariance = Covariance(self.layout, covariances)
        solved, root = self._project(covariance)
        design = solved[:, :-1] @ root.T
        residual = solved[:, -1] - design @ (self._columns[:, -1] @ design)
        value = covariance.log_determinant + self._columns[:, -1] @ residual
        if not self.restricted:
            return float(value), covariance.slopes(residual[:, None])
        value -= 2 * np.log(root.diagonal()).sum()
        return float(value), covariance.slopes(np.column_stack([design, residual]))

    def _coordinates(self, held: Floats) -> list[Coordinates]:
        terms, least = self.layout.terms, 0.0 if self.layout.sampling.is_definite else _ABOVE_ZERO
        parts = zip(terms, by_term(terms, held), self._scales, strict=True)
        return [Coordinates(term, values, *scales, least) for term, values, scales in parts]

    def _covariances(self, coordinates: Sequence[Coordinates], u: Floats) -> list[tuple[Floats, Floats]]:
        parts = zip(coordinates, _divided(coordinates, u), self.layout.pairs, strict=True)
        return [each.covariances(part, *pairs[:2]) for each, part, pairs in parts]

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def maximize(self, held: Floats, start: Floats | None = None) -> tuple[Floats, float]:
        """The best components among those that equal `held` where it is not NaN, and their deviance."""
        coordinates, terms = self._coordinates(held), self.layout.terms
        low = np.concatenate([np.empty(0), *(each.low for each in coordinates)])
        high = np.concatenate([np.empty(0), *(each.high for each in coordinates)])

        def objective(u: Floats) -> tuple[float, Floats]:
            found = self._covariances(coordinates, u)
            try:
                value, slopes = self.deviance([covariances for covariances, _ in found])
            except np.linalg.LinAlgError:
                return math.inf, np.zeros(len(u))
            gradient = [jacobian @ slope for (_, jacobian), slope in zip(found, slopes, strict=True)]
            return (
                (math.inf, np.zeros(len(u)))
                if math.isnan(value)
                else (value, np.concatenate([[], *gradient]))
            )

        def descend(components: Floats, *, is_guess: bool = True) -> tuple[float, Floats]:
            parts = zip(coordinates, by_term(terms, components), strict=True)
            return _descend(
                objective,
                np.concatenate([[], *(x.near(part, is_guess=is_guess) for x, part in parts)]),
                low,
                high,
            )

        if not (
            self.layout.sampling.is_definite
            or self.layout.eigenvalues_at(next(self._starts(coordinates))).all()
        ):
            raise SingularError(_SINGULAR)
        starts = self._starts(coordinates)
        value, u = descend(next(starts)) if start is None else descend(start, is_guess=False)
        # Where a variance is 0 its correlations have no slope, though other values of them may lead downhill.
        stranded = any(
            x.free[x.term.n_variances :].any() and not x.values(part)[: x.term.n_variances].all()
            for x, part in zip(coordinates, _divided(coordinates, u), strict=True)
        )
        if not (stranded or value == math.inf):
            # With few estimates a fresh fit tries every start, and a refit checks itself against the first.
            starts = islice(starts, 0 if len(self._columns) > FEW_ESTIMATES else None if start is None else 1)
        # A later start must do clearly better.
        ends = [(value, u), *((other + 1e-7, end) for other, end in map(descend, starts if len(u) else ()))]
        peaks = []
        for _, end in sorted((end for end in ends if end[0] < math.inf), key=lambda end: end[0]):
            value, u, steepness = _polish(objective, end, low, high)
            u = self._with_zeros(coordinates, u)
            peaks.append((_components(coordinates, u), value))
            if self._is_peak(peaks[-1][0], u, steepness):
                if steepness > _STEEP:
                    message = "The variance components did not settle; try a simpler structure."
                    warnings.warn(message, ConvergenceWarning, stacklevel=5)
                return peaks[-1]
        if not peaks:
            raise SingularError(_SINGULAR)
        if start is None:
            raise UndeterminedError(_NO_PEAK)
        return peaks[0]

    def _with_zeros(self, coordinates: Sequence[Coordinates], u: Floats) -> Floats:
        """A variance that was kept just above 0 is 0, if the other terms keep M definite."""
        for position in np.flatnonzero(u == _ABOVE_ZERO):
            trial = np.where(np.arange(len(u)) == position, 0.0, u)
            if self.layout.eigenvalues_at(_components(coordinates, trial)).all():
                u = trial
        return u

    def _is_peak(self, components: Floats, u: Floats, steepness: float) -> bool:
        """Whether the search ended on a maximum, and not on its way to a singular M."""
        if not len(u) or (self.layout.sampling.is_definite and steepness <= _STEEP):
            return True
        terms = self.layout.terms
        if steepness > _STEEP and any(map(Term.is_indefinite_at, terms, by_term(terms, components))):
            return False
        eigenvalues = self.layout.eigenvalues_at(components)
        least = _ABOVE_ZERO if steepness <= _STEEP else _NEARLY_SINGULAR
        return bool(_ABOVE_ZERO not in u and eigenvalues.min() > least * eigenvalues.max())

    def _starts(self, coordinates: Sequence[Coordinates]) -> Iterator[Floats]:
        """The heterogeneity shared evenly; then little and much of it; then nearly all in one term."""
        count = len(coordinates)
        plans = [([1 / max(1, count)] * count, 0.3), ([0.02] * count, 0.9), ([3.0] * count, -0.8)]
        plans += [(list(0.01 + row), 0.0) for row in np.eye(count) if count > 1]
        for shares, correlation in plans:
            parts = []
            for each, share in zip(coordinates, shares, strict=True):
                term, excess = each.term, np.maximum(each.spread - 2 * each.unit, each.spread / 10)
                if term.times is not None:
                    value = max(correlation, 0.05) ** (1 / each.gap)
                elif correlation < 0 and term.structure in ("CS", "HCS", *UNSTRUCTURED):
                    value = correlation / max(1, term.most_levels - 1)
                else:
                    value = correlation
                guess = np.concatenate([share * excess, np.full(term.n_correlations, value)])
                parts.append(np.where(each.free, guess, each.held))
            yield np.concatenate([[], *parts])

    def unidentified(self, held: Floats) -> Bools:
        """The free components that can change, alone or together, and leave the likelihood as it is.

        They are those whose derivatives of M are linearly dependent, for REML once the moderators are
        projected out. Products with random vectors show that, at values with no special relation.
        """
        layout, draw, free = self.layout, np.random.RandomState(0), np.isnan(held)
        basis = self._columns[:, : -1 if self.restricted else 0]
        probes = draw.standard_normal((len(basis), 3 + int(free.sum()) // 2))
        probes -= basis @ (basis.T @ probes)
        changes = []
        for position, coordinates in enumerate(self._coordinates(held)):
            for derivative in _derivatives(coordinates, *layout.pairs[position][:2], draw):
                change = [np.zeros(len(each.first)) for each in layout.pairs]
                change[position] = derivative
                inside, gamma = layout.entries(change)
                moved = layout.blocks.sparse(inside) @ probes
                if layout.q:
                    moved += layout.z @ (gamma @ (layout.z.T @ probes))
                changes.append((moved - basis @ (basis.T @ moved)).ravel() / (np.linalg.norm(moved) or 1))
        found = np.zeros(len(held), dtype=bool)
        if changes:
            sizes, directions = np.linalg.eigh(np.array(changes) @ np.transpose(changes))
            found[free] = (np.abs(directions[:, sizes < 1e-13]) > 1e-4).any(axis=1)
        return found


def _derivatives(
    coordinates: Coordinates, first: Ints, second: Ints, draw: np.random.RandomState
) -> list[Floats]:
    """Those of a term's covariances in each free component, or in each coordinate for free slopes."""
    term, generic = coordinates.term, draw.uniform(0.3, 0.7, len(coordinates.held))
    if coordinates.is_factor and term.slopes is not None:
        return list(coordinates.covariances(generic, first, second)[1])
    generic[: term.n_variances] *= coordinates.spread
    values = np.where(coordinates.free, generic, coordinates.held)
    steps = 1e-5 * np.diag(values)[coordinates.free]
    at = term.centred_covariance
    return [at(values + h, first, second) - at(values - h, first, second) for h in steps]


def _divided(coordinates: Sequence[Coordinates], u: Floats) -> Iterator[Floats]:
    start = 0
    for each in coordinates:
        yield u[start : (start := start + len(each.low))]


def _components(coordinates: Sequence[Coordinates], u: Floats) -> Floats:
    parts = zip(coordinates, _divided(coordinates, u), strict=True)
    return np.concatenate([[], *(each.values(part) for each, part in parts)])


def _scales(term: Term, v: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """For each variance of a term: a typical sampling variance, and that plus the mean squared residual."""
    levels, loadings = term.loadings
    which = (levels if term.n_variances > 1 else np.zeros_like(levels)).ravel()

    def mean(values: Floats) -> Floats:
        """Over the estimates of each level, or over all of them for a level that has none."""
        each = np.broadcast_to(values, levels.shape).ravel()
        counts = np.bincount(which, minlength=term.n_variances)
        return np.where(counts, np.bincount(which, each, len(counts)) / np.maximum(counts, 1), each.mean())

    squares = mean(residuals[:, None] ** 2)
    unit = 1 / mean(1 / v[:, None]) if v.min() > 0 else (mean(v[:, None]) + squares) / 10
    size = mean(loadings**2) * (1 if term.relatedness is None else term.relatedness.diagonal().mean())
    unit, size = np.where(unit > 0, unit, 1.0), np.where(size > 0, size, 1.0)
    return unit / size, (unit + squares) / size


def _descend(objective: Objective, u: Floats, low: Floats, high: Floats) -> tuple[float, Floats]:
    """L-BFGS-B, which is told that the deviance is high, but not infinite, where M is not definite."""
    first, slope = objective(u)
    if not len(u) or first == math.inf:
        return first, u
    start, scale = u, max(1.0, 2 * float(np.linalg.norm(slope)))  # The first step is the scaled slope.

    def relative(u: Floats) -> tuple[float, Floats]:
        value, gradient = (first, slope) if np.array_equal(u, start) else objective(u)
        return (1.0 if value == math.inf else (value - first) / scale), gradient / scale

    options: Any = {"ftol": 1e-9 / scale, "gtol": 1e-4 / scale, "maxcor": 30, "maxiter": 1000}
    bounds = scipy.optimize.Bounds(low, high)
    found = scipy.optimize.minimize(relative, u, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return first + scale * float(found.fun), found.x


def _polish(objective: Objective, u: Floats, low: Floats, high: Floats) -> tuple[float, Floats, float]:
    """Newton's method. It goes by the slopes, which locate a peak to twice as many digits as the values.

    Returns the deviance, the point, and the greatest slope that is left.
    """
    value, gradient = objective(u)
    hessian, last = None, math.inf
    for _ in range(_MAX_STEPS):
        moving = ((u > low) | (gradient < 0)) & ((u < high) | (gradient > 0))
        if not moving.any():
            return value, u, 0.0
        if hessian is None:
            nudges = _NUDGE * np.maximum(1, np.abs(u)) * np.where(u + _NUDGE > high, -1, 1)
            hessian = (
                np.array([objective(u + step)[1] - gradient for step in np.diag(nudges)]) / nudges[:, None]
            )
        curvature, directions = np.linalg.eigh((hessian + hessian.T)[np.ix_(moving, moving)] / 2)
        along, step = gradient[moving] @ directions, np.zeros(len(u))
        along[np.abs(along) < 1e-11] = 0  # A ridge has no slope but rounding error, and no curvature.
        step[moving] = -directions @ (along / np.maximum(np.abs(curvature), 1e-5))
        if (size := float(np.abs(step).max())) < _SETTLED:
            return value, np.clip(u + step, low, high), 0.0
        for fraction in min(1, 1 / size) * 0.25 ** np.arange(8):
            trial = np.clip(u + fraction * step, low, high)
            found, slope = objective(trial)
            # Where M is nearly singular the values are noisy, and only the slopes show the progress.
            is_flatter = np.linalg.norm(slope[moving]) < np.linalg.norm(gradient[moving]) / 2
            if found <= value + (_NOISE if is_flatter else 1e-12) * (1 + abs(value)):
                break
        else:
            break
        if size > last / 10:
            if value - found < 1e-12 * (1 + abs(value)) and size > last / 1.1:
                return found, trial, float(np.abs(slope[moving]).max())
            hessian = None
        u, value, gradient, last = trial, found, slope, size
    return value, u, float(np.abs(gradient[moving]).max())
