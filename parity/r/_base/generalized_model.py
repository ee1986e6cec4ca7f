"""R's `glm`, for the binomial, Poisson and Gaussian families."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy import linalg, special

from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats
from parity.errors import InputError, UnsupportedError
from parity.r._base.linear_model import FittedTo, LinearModel, complete_design
from parity.r._base.result import BaseResult
from parity.r._language import formulas
from parity.r._objects.twin import match_arg, twin

Family = Literal["gaussian", "binomial", "poisson", "quasibinomial", "quasipoisson"]

_FAMILIES: tuple[Family, ...] = ("gaussian", "binomial", "poisson", "quasibinomial", "quasipoisson")
_EPSILON, _MOST_STEPS = 1e-8, 25  # the defaults of `glm.control`
_STILL_MOVING = 0.05  # in the linear predictor, at a step that leaves the deviance as it is
_TINY = np.finfo(float).eps


class Link(NamedTuple):
    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    slope: Callable[[Any], Any]
    """Of the inverse."""


_LINKS = {
    "identity": Link(np.positive, np.positive, np.ones_like),
    "log": Link(np.log, np.exp, np.exp),
    "logit": Link(special.logit, special.expit, lambda eta: special.expit(eta) * special.expit(-eta)),
    "probit": Link(special.ndtri, special.ndtr, lambda eta: np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi)),
}
_LINKS_OF = {"gaussian": ("identity",), "binomial": ("logit", "probit"), "poisson": ("log",)}


class GeneralizedModel(LinearModel):
    """R's `glm`. `native` is its summary."""

    link: Link
    deviances: "pd.Series[float]"
    """Each row's part of the deviance."""


class GeneralizedSummary(BaseResult):
    """R's `summary.glm`."""

    def __repr__(self) -> str:
        return (
            f"Coefficients:\n{self['coefficients']}\n\nDispersion: {self['dispersion']:.7g}\n"
            f"Null deviance: {self['null.deviance']:.5g} on {self['df.null']} degrees of freedom\n"
            f"Residual deviance: {self['deviance']:.5g} on {self['df.residual']} degrees of freedom\n"
            f"AIC: {self['aic']:.5g}\nFisher scoring iterations: {self['iter']}"
        )


def _variance(kind: str, mu: Floats) -> Floats:
    return mu * (1 - mu) if kind == "binomial" else mu if kind == "poisson" else np.ones(len(mu))


def _deviances(kind: str, y: Floats, mu: Any, w: Floats) -> Any:
    if kind == "binomial":
        return 2 * w * (special.rel_entr(y, mu) + special.rel_entr(1 - y, 1 - mu))
    return w * (2 * special.kl_div(y, mu) if kind == "poisson" else (y - mu) ** 2)


def _aic(family: Family, y: Floats, mu: Floats, w: Floats, p: int) -> float:
    if family == "gaussian":
        sd = np.sqrt(np.mean(w * (y - mu) ** 2) / w)
        return float(2 * (p + 1) - 2 * np.sum(scipy.stats.norm.logpdf(y, mu, sd)))
    if family == "binomial":
        return float(2 * p - 2 * np.sum(scipy.stats.binom.logpmf(np.round(w * y), np.round(w), mu)))
    return float(2 * p - 2 * np.sum(w * scipy.stats.poisson.logpmf(y, mu))) if family == "poisson" else np.nan


def _outcomes(formula: str, data: pd.DataFrame, kind: str, weights: Any) -> tuple[Floats, Floats]:
    """The outcomes and their weights. Successes and failures become shares, and a factor 0 or 1."""
    y: Any = formulas.response(formula, data)
    w = np.ones(len(data)) if weights is None else np.asarray(weights, float)
    if isinstance(y, pd.Categorical) and kind == "binomial":
        y = np.where(y.codes < 0, np.nan, y.remove_unused_categories().codes > 0)
    y = np.asarray(y, dtype=float)
    if y.ndim == 2:
        if kind != "binomial" or y.shape[1] != 2 or weights is not None:
            raise UnsupportedError("glm() supports a matrix only as successes and failures, without weights.")
        if not np.all(y.sum(axis=1)):
            raise UnsupportedError("glm() does not support a row without trials.")
        y, w = y[:, 0] / y.sum(axis=1), y.sum(axis=1)
    if kind != "gaussian" and np.any((y < 0) | ((y > 1) & (kind == "binomial"))):
        raise InputError(f"The outcomes in {formula!r} lie outside the range of the {kind} family.")
    return y, w


def _scoring(kind: str, link: Link, x: Floats, y: Floats, w: Floats) -> tuple[Floats, Any, Floats, int]:
    """Fisher scoring: the coefficients, their unscaled covariance, the last weights, and the steps taken."""
    mu = (w * y + 0.5) / (w + 1) if kind == "binomial" else y + 0.1 * (kind == "poisson")
    eta, deviance = link.forward(mu), _deviances(kind, y, mu, w).sum()
    steps, has_converged = 0, False
    while not has_converged and steps < _MOST_STEPS:
        slope = np.maximum(link.slope(eta), _TINY)
        working = w * slope**2 / _variance(kind, mu)
        q, r = linalg.qr(x * np.sqrt(working)[:, None], mode="economic")
        coefficients = linalg.solve_triangular(r, q.T @ ((eta + (y - mu) / slope) * np.sqrt(working)))
        moved, eta = np.abs(x @ coefficients - eta).max(), x @ coefficients
        mu = np.clip(link.inverse(eta), _TINY, 1 - _TINY) if kind == "binomial" else link.inverse(eta)
        before, deviance = deviance, _deviances(kind, y, mu, w).sum()
        steps, has_converged = steps + 1, abs(deviance - before) < _EPSILON * (abs(deviance) + 0.1)
    if not has_converged or (kind != "gaussian" and moved > _STILL_MOVING):
        raise UnsupportedError(
            "glm() does not support estimates that never settle, as when a predictor separates the outcomes."
        )
    root = linalg.inv(r)
    return coefficients, root @ root.T, working, steps


@twin
def glm(
    formula: str,
    family: Family = "gaussian",
    data: pd.DataFrame | None = None,
    *,
    weights: ColumnLike | None = None,
    link: Literal["identity", "log", "logit", "probit"] | None = None,
) -> GeneralizedModel:
    """`glm`, on the complete rows. It stops by R's default rule, at a change of 1e-8 in the deviance.

    The link is the family's usual one, or probit. Write `binomial("probit")` as `"binomial", link="probit"`.

    >>> doses = pd.DataFrame({"cured": [0, 0, 1, 0, 1, 1], "dose": [1, 2, 3, 4, 5, 6]})
    >>> glm("cured ~ dose", "binomial", doses).coefficients.round(2).tolist()
    [-4.25, 1.21]
    """
    kind = (family := match_arg("family", family, _FAMILIES)).removeprefix("quasi")
    if link not in (None, *_LINKS_OF[kind]):
        raise UnsupportedError(f"glm() does not support {link!r} as the ", Argument("link"), f" of {family}.")
    if data is None:
        raise InputError("glm() needs ", Argument("data"), " with the variables of its formula.")
    chosen = _LINKS[link or _LINKS_OF[kind][0]]
    x, y, w, rows = complete_design(formula, data, *_outcomes(formula, data, kind, weights))
    (n, p), has_intercept = x.shape, "(Intercept)" in x
    estimates, unscaled, working, steps = _scoring(kind, chosen, x.to_numpy(), y, w)
    coefficients = pd.Series(estimates, x.columns)
    eta = x @ coefficients
    mu = chosen.inverse(eta)
    residuals = (y - mu) / np.maximum(chosen.slope(eta), _TINY)
    deviances = _deviances(kind, y, mu, w)
    null_mean = np.average(y, weights=w) if has_intercept else chosen.inverse(0.0)
    fit = {"deviance": deviances.sum(), "aic": _aic(family, y, mu.to_numpy(), w, p), "iter": steps}
    fit |= {"null.deviance": _deviances(kind, y, null_mean, w).sum()}
    fit |= {"df.residual": n - p, "df.null": n - has_intercept}

    is_scaled = family not in ("binomial", "poisson")
    dispersion = np.sum(working * residuals**2) / (n - p) if is_scaled else 1.0
    errors, letter = np.sqrt(dispersion * unscaled.diagonal()), "t" if is_scaled else "z"
    table = pd.DataFrame(
        {"Estimate": coefficients, "Std. Error": errors, f"{letter} value": estimates / errors}
    )
    table[f"Pr(>|{letter}|)"] = 2 * scipy.stats.t.sf(abs(estimates / errors), n - p if is_scaled else np.inf)
    tests: Mapping[str, Any] = {"coefficients": table, "dispersion": dispersion, **fit}

    parts = {
        "coefficients": coefficients,
        "residuals": residuals,
        "fitted.values": mu,
        "linear.predictors": eta,
    }
    covariance = pd.DataFrame(dispersion * unscaled, x.columns, x.columns)
    fitted_to = FittedTo(formula, rows, w, covariance, fit["aic"], p + (family == "gaussian"))
    model = GeneralizedModel(parts | fit, GeneralizedSummary(tests), fitted_to)
    model.link, model.deviances = chosen, deviances
    return model
