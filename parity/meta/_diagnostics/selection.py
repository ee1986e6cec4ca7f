"""Selection models: a study is published with a probability that is proportional to w(p), for its p-value.

The likelihood of an effect is its normal density times w, over the integral of that product (Hedges, 1992).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import special

from parity._core.types import Bools, Floats
from parity.meta._data.studies import Studies

Alternative = Literal["greater", "less", "two.sided"]

LARGEST_DELTA = 100.0
_FARTHEST_Z = 9  # Beyond it, a p-value is 0 or 1 to the last digit, and so w is constant.
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(12)
_IMAGINARY_STEP, _REAL_STEP = 1e-30, 1e-5
_NEWTON_STEPS = 8


class SelectionFamily(NamedTuple):
    """A family of functions w(p, δ)."""

    weight: Callable[[Floats, Any], Any]
    neutral: Floats
    """The δ at which every study is as likely to be published."""
    kinks: Sequence[float] = ()
    """The p-values at which w is not smooth."""


def step_function(steps: Floats) -> SelectionFamily:
    """A weight for each interval of p-values. `steps` are their upper ends, and the last is 1."""
    return SelectionFamily(
        lambda p, delta: delta[np.searchsorted(steps, p)], np.ones(len(steps)), list(steps[:-1])
    )


_EDGE = 1e-5  # The weights that would be 0 or infinite at an end censor the p-values here.


def _beta(p: Floats, delta: Any) -> Any:
    p = np.clip(p, _EDGE, 1 - _EDGE)
    return p ** (delta[0] - 1) * (1 - p) ** (delta[1] - 1)


SMOOTH_SELECTIONS = {
    "beta": SelectionFamily(_beta, np.ones(2), (_EDGE, 1 - _EDGE)),
    "halfnorm": SelectionFamily(lambda p, delta: np.exp(-delta[0] * p**2), np.zeros(1)),
    "negexp": SelectionFamily(lambda p, delta: np.exp(-delta[0] * p), np.zeros(1)),
    "logistic": SelectionFamily(lambda p, delta: 2 / (1 + np.exp(delta[0] * p)), np.zeros(1)),
    "power": SelectionFamily(
        lambda p, delta: (1 - np.clip(p, _EDGE, 1 - _EDGE)) ** delta[0], np.zeros(1), (_EDGE, 1 - _EDGE)
    ),
}


def study_pvalues(z: Floats, alternative: Alternative) -> Floats:
    """The p-values on which studies are selected."""
    if alternative == "two.sided":
        return 2 * special.ndtr(-np.abs(z))
    return special.ndtr(z if alternative == "less" else -z)


@dataclass(frozen=True, eq=False)
class SelectionLikelihood:
    """A function of the coefficients, τ² and δ, in one vector."""

    studies: Studies
    selection: SelectionFamily
    alternative: Alternative

    @cached_property
    def _quadrature(self) -> tuple[Floats, Floats]:
        """Gauss and Legendre's nodes and weights for z, on panels within which w is smooth."""
        kinks = special.ndtri(np.divide(self.selection.kinks, 2 if self.alternative == "two.sided" else 1))
        ends = np.unique([*np.arange(-_FARTHEST_Z, _FARTHEST_Z + 0.5, 0.5), *kinks, *-kinks])
        halves = np.diff(ends)[:, None] / 2
        return (ends[:-1, None] + halves * (1 + _NODES)).ravel(), (halves * _NODE_WEIGHTS).ravel()

    def __call__(self, parameters: Any) -> Any:
        """The log-likelihood. It takes complex numbers, which give its derivatives to full precision."""
        studies, (nodes, widths) = self.studies, self._quadrature
        beta, (tau2,), delta = np.split(parameters, np.arange(2) + studies.x.shape[1])
        se = np.sqrt(studies.vi)
        z, mean, spread = studies.yi / se, studies.x @ beta / se, np.sqrt(1 + tau2 / studies.vi)

        def weight(at: Any) -> Any:
            return self.selection.weight(study_pvalues(at, self.alternative), delta)

        densities = np.exp(-(((nodes - mean[:, None]) / spread[:, None]) ** 2) / 2)
        published = densities @ (widths * weight(nodes)) / (spread * math.sqrt(2 * math.pi))
        for side in (-1, 1):
            published += weight(np.array(side * np.inf)) * special.ndtr((side * mean - _FARTHEST_Z) / spread)
        log_density = -(((z - mean) / spread) ** 2) / 2 - np.log(se * spread * math.sqrt(2 * math.pi))
        return (log_density + np.log(weight(z) / published)).sum()

    def _scales(self, parameters: Floats) -> Floats:
        """About how far each parameter moves for a unit of log-likelihood."""
        x, p = self.studies.x, self.studies.x.shape[1]
        precision = 1 / (self.studies.vi + parameters[p])
        return np.concatenate(
            [
                (precision @ x**2) ** -0.5,
                [(precision @ precision) ** -0.5],
                np.ones(len(self.selection.neutral)),
            ]
        )

    def gradient(self, parameters: Floats, free: Bools) -> Floats:
        steps = 1j * _IMAGINARY_STEP * np.eye(len(parameters))[free]
        return np.array([self(parameters + step).imag for step in steps]) / _IMAGINARY_STEP

    def covariance(self, parameters: Floats, free: Bools) -> Floats:
        """The inverse of the observed information, with NaN for the parameters that are not `free`."""
        sizes, count = self._scales(parameters), len(self.selection.neutral)
        sizes[-count:] = np.minimum(parameters[-count:], 1)
        steps = np.diag(_REAL_STEP * sizes)[free]
        slopes = [
            (self.gradient(parameters - h, free) - self.gradient(parameters + h, free)) / (2 * h.sum())
            for h in steps
        ]
        covariance = np.full((len(free), len(free)), np.nan)
        covariance[np.ix_(free, free)] = np.linalg.inv((np.array(slopes) + np.transpose(slopes)) / 2)
        return covariance

    @np.errstate(all="ignore")
    def maximum(self, start: Floats, free: Bools) -> Floats:
        """The estimates, with τ² and δ kept from being negative, and δ at or below `LARGEST_DELTA`."""
        from scipy.optimize import minimize

        count, scales = len(self.selection.neutral), self._scales(start)[free]
        low = np.array([-np.inf] * self.studies.x.shape[1] + [0] + [1e-8] * count)
        high = np.array([np.inf] * (len(start) - count) + [LARGEST_DELTA] * count)
        estimates = start.copy()

        def loss(scaled: Floats) -> tuple[float, Floats]:
            estimates[free] = scaled * scales
            return -self(estimates), -self.gradient(estimates, free) * scales

        bounds = list(zip(low[free] / scales, high[free] / scales, strict=True))
        found = minimize(loss, start[free] / scales, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-11)
        estimates[free] = found.x * scales
        inside = free & (low < estimates) & (estimates < high)
        for _ in range(_NEWTON_STEPS):  # The search stops where the likelihood is flat to rounding.
            step = self.covariance(estimates, inside)[np.ix_(inside, inside)] @ self.gradient(
                estimates, inside
            )
            moved = estimates[inside] + step
            if not ((low[inside] < moved) & (moved < high[inside])).all():
                break
            estimates[inside] = moved
            if (np.abs(step) < 1e-8 * self._scales(start)[inside]).all():
                break
        return estimates
