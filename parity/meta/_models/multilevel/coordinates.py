"""Coordinates for the free components of a term, in which the likelihood is smooth and the bounds are a box.

A variance is log(1 + σ²/unit), which reaches 0 and is even on large scales. Where a correlation multiplies
standard deviations, those are asinh(σ/√unit). An unstructured matrix is its Cholesky factor, or, if some of
it is fixed, its standard deviations and the angles whose sines are partial correlations.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from parity._core.types import Floats, Ints
from parity.meta._models.multilevel.terms import UNSTRUCTURED, Term

_IMAGINARY = 1e-30  # The complex step, which gives a derivative without subtracting.
_LARGEST = 60.0  # Of a logarithmic coordinate.
_FAINT = 1e-12  # The least correlation in continuous time, at which its powers still have derivatives.
_NEGLIGIBLE = 1e-13  # A variance below this many units is on its boundary, as is a correlation so near 1.
_INSIDE = 0.02  # How far a start keeps from places where every slope vanishes.


class Coordinates:
    """Those of one term. `unit` and `spread` are each variance's typical sampling and total variance."""

    def __init__(self, term: Term, held: Floats, unit: Floats, spread: Floats, least: float) -> None:
        self.term, self.held, self.unit, self.spread = term, held, unit, spread
        self.free, count = np.isnan(held), term.n_variances
        self.is_factor = term.structure in UNSTRUCTURED and bool(self.free.all())
        self.has_angles = term.structure in UNSTRUCTURED and bool(self.free[count:].any())
        self.has_deviations = count > 1 and bool((held[count:] != 0).any())
        self.gap = 1.0  # The coordinate of a correlation in continuous time is that across a typical gap.
        if term.times is not None:
            groups, levels, _ = term.effects
            gaps = np.abs(np.diff(term.times[levels]))[np.diff(groups) == 0]
            self.gap = float(np.median(gaps)) if len(gaps) else 1.0
        low = np.full(len(held), _FAINT if term.times is not None else term.lowest_correlation)
        high = np.ones(len(held))
        low[:count], high[:count] = least, _LARGEST
        if self.has_angles:
            unbounded = slice(0 if self.is_factor else count, None)
            low[unbounded], high[unbounded] = -np.inf, np.inf
            # A fixed correlation is always attainable in the first column, so such levels come first.
            fixed = np.concatenate([levels[~self.free[count:]] for levels in term.pairs])
            self.order = np.argsort(-np.bincount(fixed, minlength=count), kind="stable")
            self.position = np.zeros((count, count), dtype=np.intp)
            self.position[term.pairs] = self.position.T[term.pairs] = np.arange(count, len(held))
        if self.is_factor:
            # What scales the Cholesky factor: for the centred effects, and for the term's own.
            self.centred_basis = self.basis = np.diag(np.sqrt(spread))
            if term.mixing is not None:
                self.centred_basis = np.eye(count) * np.sqrt(np.mean(spread * (term.mixing**2).sum(axis=0)))
                self.basis = np.linalg.inv(term.mixing) @ self.centred_basis
        self.low, self.high = low[self.free], high[self.free]

    def covariances(self, u: Floats, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """The covariances of pairs of centred effects, and their derivatives in each coordinate, as rows."""
        trials = self._filled(u + 1j * _IMAGINARY * np.eye(len(u) + 1, len(u), -1))
        if self.is_factor:
            found = self._from_factor(trials, self.centred_basis)[:, first, second]
        else:
            found = self.term.centred(partial(self._from_components, trials), first, second)
        return found[0].real, found[1:].imag / _IMAGINARY

    def _from_components(self, trials: Any, first: Ints, second: Ints) -> Any:
        sizes, correlations = self._sizes_and_correlations(trials)
        scale = sizes[:, first if sizes.shape[1] > 1 else np.zeros_like(first)]
        found = scale * self.term.correlation(correlations, first, second)
        return found * sizes[:, second] if self.has_deviations else found

    def values(self, u: Floats) -> Floats:
        """The components at these coordinates. A correlation of a level that does not vary is 0."""
        trial, count = self._filled(u[None]), self.term.n_variances
        if self.is_factor:
            matrix = self._from_factor(trial, self.basis)[0]
            variances, (first, second) = matrix.diagonal(), self.term.pairs
            correlations = matrix[first, second] / np.sqrt(variances[first] * variances[second])
        else:
            (sizes,), (correlations,) = self._sizes_and_correlations(trial)
            variances = sizes**2 if self.has_deviations else sizes
        variances = np.where(variances > _NEGLIGIBLE * self.unit, variances, 0)
        correlations = np.where(1 - np.abs(correlations) > _NEGLIGIBLE, correlations, np.sign(correlations))
        correlations = np.abs(correlations) if self.term.hides_sign else correlations
        varies, is_faint = variances > 0, self.term.times is not None and trial[0, -1] == _FAINT
        if self.term.structure in UNSTRUCTURED:
            correlations = np.where(varies[self.term.pairs[0]] & varies[self.term.pairs[1]], correlations, 0)
        elif varies.sum() < min(count, 2) or is_faint or self.term.most_levels == 1:
            correlations = np.zeros_like(correlations)
        return np.where(self.free, np.concatenate([variances, correlations]), self.held)

    def near(self, values: Floats, *, is_guess: bool) -> Floats:
        """A start at these components, or just inside them if they are on a boundary.

        A guess for a Cholesky factor is taken to be for the uncorrelated combinations of its levels.
        """
        count, u = self.term.n_variances, values.copy()
        if self.is_factor:
            back = np.diag(self.spread**-0.5) if is_guess else np.linalg.inv(self.basis)
            matrix = back @ self.term.matrix(values) @ back.T
            lift = max(0.0, _INSIDE**2 * np.min(self.unit / self.spread) - np.linalg.eigvalsh(matrix)[0])
            return np.linalg.cholesky(matrix + (lift + 1e-12) * np.eye(count))[np.tril_indices(count)]
        relative = values[:count] / self.unit
        if self.has_deviations:
            relative = np.maximum(relative, _INSIDE**2)
        u[:count] = np.arcsinh(np.sqrt(relative)) if self.has_deviations else np.log1p(relative)
        if self.term.times is not None:
            u[count:] = np.maximum(values[count:], 0) ** self.gap
        if self.has_angles:
            matrix = self.term.matrix(np.concatenate([np.ones(count), values[count:]]))
            lift = max(0.0, _INSIDE**2 - np.linalg.eigvalsh(matrix)[0])
            matrix = (matrix + lift * np.eye(count)) / (1 + lift)
            factor = np.linalg.cholesky(matrix[np.ix_(self.order, self.order)])
            left = np.sqrt(np.cumsum(factor[:, ::-1] ** 2, axis=1)[:, ::-1])
            rows, columns = np.tril_indices(count, -1)
            angles = np.arcsin(factor[rows, columns] / left[rows, columns])
            u[self.position[self.order[rows], self.order[columns]]] = angles
        return np.clip(u[self.free], self.low, self.high)

    def _filled(self, trials: Any) -> Any:
        filled = np.zeros((len(trials), len(self.held)), dtype=trials.dtype)
        filled[:, self.free] = trials
        return filled

    def _from_factor(self, trials: Any, basis: Floats) -> Any:
        count = self.term.n_variances
        factor = np.zeros((len(trials), count, count), dtype=trials.dtype)
        factor[:, np.tri(count, dtype=bool)] = trials
        factor = basis @ factor
        return factor @ factor.mT

    def _sizes_and_correlations(self, trials: Any) -> tuple[Any, Any]:
        """The variances, or the standard deviations if it has those; and the correlations."""
        count = self.term.n_variances
        u, free, held = trials[:, :count], self.free[:count], self.held[:count]
        if self.has_deviations:
            sizes = np.where(free, np.sqrt(self.unit) * np.sinh(u), np.sqrt(held))
        else:
            sizes = np.where(free, self.unit * np.expm1(u), held)
        if self.has_angles:
            return sizes, self._from_angles(trials)
        correlations = trials[:, count:] if self.gap == 1 else trials[:, count:] ** (1 / self.gap)
        return sizes, np.where(self.free[count:], correlations, self.held[count:])

    def _from_angles(self, trials: Any) -> Any:
        """Build the Cholesky factor's rows, each of length 1. NaN if a fixed correlation is out of reach."""
        count = self.term.n_variances
        factor = np.zeros((len(trials), count, count), dtype=trials.dtype)
        for row, level in enumerate(self.order):
            left = np.ones(len(trials))
            for column, other in enumerate(self.order[:row]):
                if self.free[position := self.position[level, other]]:
                    entry, left = left * np.sin(trials[:, position]), left * np.cos(trials[:, position])
                else:
                    so_far = (factor[:, level] * factor[:, other]).sum(axis=1)
                    entry = (self.held[position] - so_far) / factor[:, other, column]
                    squared = left**2 - entry**2
                    left = np.sqrt(np.where(squared.real < 0, np.nan, squared))
                factor[:, level, column] = entry
            factor[:, level, row] = left
        return (factor @ factor.mT)[:, *self.term.pairs]
