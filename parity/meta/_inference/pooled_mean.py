"""Further measures for a model of one mean: of its heterogeneity, and of the mean's uncertainty."""

import math

import numpy as np

from parity._core.types import Floats
from parity._core.wald import wald_interval
from parity.meta._data.studies import Studies
from parity.meta._models.univariate.result import Fit


@np.errstate(divide="ignore", invalid="ignore")
def log_h_error(q: float, df: float) -> float:
    """Higgins and Thompson's (2002) standard error of log H. Two studies that agree do not determine it."""
    degrees = np.float64(df)
    if q > df + 1:
        return float(np.log(q / degrees) / (2 * (np.sqrt(2 * q) - np.sqrt(2 * degrees - 1))))
    return float(np.sqrt((1 - 1 / (3 * (degrees - 1) ** 2)) / (2 * (degrees - 1))))


def h_interval(q: float, df: float, level: float) -> Floats:
    """H = √(Q/df) with its limits, none of them below 1."""
    if not df > 0:
        return np.full(3, np.nan)
    log_h = np.log(np.maximum(q / df, 1)) / 2
    return np.exp(np.maximum([log_h, *wald_interval(log_h, log_h_error(q, df), level)], 0))


@np.errstate(divide="ignore", invalid="ignore")
def between_study_share(studies: Studies, tau2: float, se: float, q: float, level: float) -> Floats:
    """R_b = τ²/(k·se²), the part of the mean's variance that τ² makes, with its limits (Crippa et al., 2016).

    They come by the delta method from the variance of Q, as if τ² were DerSimonian and Laird's.
    """
    k, weights, variances = len(studies.vi), 1 / studies.vi, studies.vi + tau2
    own = weights * _sums_of_others(weights) / weights.sum()  # The diagonal of the matrix of Q.
    shared = variances * weights**2 / weights.sum()
    variance_of_q = 2 * (own**2 @ variances**2 + shared @ _sums_of_others(shared))
    share, scaled = tau2 / (k * se**2), studies.vi * own.sum()
    slope = np.mean(scaled / (q - k + 1 + scaled) ** 2)
    low, high = wald_interval(share, slope * np.sqrt(variance_of_q), level)
    return np.array([share, max(low, 0), min(high, 1)])


def _sums_of_others(values: Floats) -> Floats:
    """Without subtracting from the total, which loses the digits where one value outweighs the rest."""
    return np.append(0, values[:-1].cumsum()) + np.append(values[:0:-1].cumsum()[::-1], 0)


def kenward_roger(fit: Fit) -> tuple[float, float]:
    """The mean's standard error, widened for the error of REML's τ², and its degrees of freedom.

    The formulas are Partlett and Riley's (2017).
    """
    weights = fit.raw_weights
    information = float(fit.studies.batch().project(weights).squared_trace()) / 2
    shares = weights / weights.sum()
    variance = (1 + 2 * (shares @ (weights - shares @ weights) ** 2) / information) / weights.sum()
    return math.sqrt(variance), float(2 * information / (variance * (weights @ weights)) ** 2)


def q_about(studies: Studies, centre: float) -> tuple[float, float]:
    """Q about a given effect, and DerSimonian and Laird's τ² from that Q."""
    weights = 1 / studies.vi
    q = float(weights @ (studies.yi - centre) ** 2)
    df = len(weights) - 1
    return q, (q - df) / float(studies.batch().project(weights).trace) if q > df > 0 else 0.0
