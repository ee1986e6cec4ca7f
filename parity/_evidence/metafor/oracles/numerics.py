"""Where `rma` returns a local maximum, the residue of its iterations, or rounding noise."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from parity._evidence.metafor.oracles.calls import LOW_BOUND, innermost, model_inputs, with_model, with_step
from parity._evidence.oracles.refusal import unless_refused
from parity._rsession.expressions import Call, Code
from parity.validation._internal import AskR

_SCORED = ("ML", "REML", "EB")
BEST_START = """if (method[1] %in% c("ML", "REML", "EB") && k > p) con[c("stepadj", "tau2.init")] <- local({
  misfit <- function(tau2) {
    w <- 1 / (vi + tau2); line <- lm.wfit(X, c(Y), w); q <- sum(w * line$residuals^2)
    if (method[1] == "EB") return(abs(q - k + p))
    q - sum(log(w)) + (method[1] == "REML") * 2 * sum(log(abs(diag(line$qr$qr))))
  }
  grid <- c(0, min(vi) * 10^seq(-4, log10(1 + 4 * sum(ymci^2) / min(vi)), 0.05))
  list(0.2, grid[which.min(sapply(grid, misfit))])
})"""
_ORTHOGONAL_DISTANCES = """local({
  f <- $1; basis <- cbind(f[["X"]][, 1], qr.Q(qr(f[["X"]]))[, -1, drop = FALSE])
  same <- c("yi", "vi", "weights", "method", "test", "weighted", "control", if (f$tau2.fix) "tau2")
  g <- do.call(metafor::rma, c(Filter(Negate(is.null), f[same]), list(mods = basis, intercept = FALSE)))
  setNames(cooks.distance(g), names(fitted(f)))
})"""


def _profiles(call: Call, r: AskR) -> Iterator[Any]:
    """What Fisher scoring minimizes, from τ² = 0 up: for each model, and for the null model of its R²."""
    for y, v, design, method in model_inputs(call, r):
        if method not in _SCORED or len(y) < 2 or not v.min():
            continue
        far = math.log10(1 + 4 * len(y) * y.var() / v.min())
        root = (v + v.min() * np.append(0, 10 ** np.arange(-4, far, 0.05))[:, None]) ** -0.5
        null = np.ones((len(y), 1))
        for x in (null, design) if len(y) > design.shape[1] else (null,):
            factor = np.linalg.qr(root[..., None] * np.column_stack([x, y]), mode="r")
            pivots = np.diagonal(factor, axis1=1, axis2=2) ** 2
            if method == "EB":
                yield np.abs(pivots[:, -1] - len(y) + x.shape[1])
            else:
                information = np.log(pivots[:, :-1]).sum(axis=1) if method == "REML" else 0
                yield pivots[:, -1] - 2 * np.log(root).sum(axis=1) + information


def has_two_peaks(call: Call, r: AskR) -> bool:
    return any((np.diff(np.sign(np.diff(x, prepend=np.inf))) > 0).sum() > 1 for x in _profiles(call, r))


def peaks_at_zero(call: Call, r: AskR) -> bool:
    return any(profile.argmin() == 0 for profile in _profiles(call, r))


def refits_by_likelihood(call: Call, r: AskR) -> bool:
    return any(found.method in ("ML", "REML") and found.v.all() for found in model_inputs(call, r))


@unless_refused
def from_best_start(call: Call, r: AskR) -> Any:
    """R, with every fit started from the best τ² of a grid that includes 0, and taking short steps."""
    return r(with_step(call, BEST_START))


def _rank(matrix: Any) -> int:
    """Exactly, for the decimals as they were written."""
    rows, rank = [[Fraction(repr(value)) for value in row] for row in np.asarray(matrix, float).tolist()], 0
    while rows := [row for row in rows if any(row)]:
        pivot = rows.pop()
        j = next(j for j, value in enumerate(pivot) if value)
        rows = [[a - row[j] / pivot[j] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rank += 1
    return rank


def _indispensable(x: Any) -> list[int]:
    """The studies without which the design loses rank, whose leverage is therefore 1."""
    suspects = np.flatnonzero((np.linalg.qr(x).Q ** 2).sum(axis=1) > 0.999).tolist()
    return [row for row in suspects if _rank(np.delete(x, row, axis=0)) < x.shape[1]]


def has_full_leverage(call: Call, r: AskR) -> bool:
    if call.function == "metafor::as.data.frame":
        return has_full_leverage(call.args[0], r)
    standardized = call.function == "metafor::rstandard" or call.argument("type") == "rstandard"
    return standardized and any(_indispensable(found.x) for found in model_inputs(call, r))


def undefined_residuals(call: Call, r: AskR) -> dict[str, float]:
    """Such a study's residual is 0 whatever its effect, so it has no variance, and no standardized value."""
    rows, theirs = _indispensable(np.asarray(r(innermost(call))["X"], float)), r(call)
    if call.function == "metafor::residuals":
        return {f"[{theirs.index[row]}]": math.nan for row in rows}
    values = {"resid": 0.0, "se": 0.0, "z": math.nan}
    if call.function == "metafor::as.data.frame":
        labels = [label + 1 if isinstance(label, int) else label for label in theirs.index]
        return {f"[{labels[row]},{name}]": x for row in rows for name, x in values.items()}
    single = np.size(theirs["z"]) == 1
    return {name if single else f"{name}[{row + 1}]": x for row in rows for name, x in values.items()}


def _lies_in_span(y: Any, x: Any) -> bool:
    both = np.column_stack([x, y])
    return bool(np.linalg.matrix_rank(both) < both.shape[1]) and _rank(both) == _rank(x)


def fits_exactly(call: Call, r: AskR) -> bool:
    return any(len(y) > x.shape[1] > 1 and _lies_in_span(y, x) for y, _, x, _ in model_inputs(call, r))


@unless_refused
def no_residual(call: Call, r: AskR) -> dict[str, float]:
    """Effects that are a combination of the moderators leave Q = 0, and no heterogeneity to estimate."""
    fit = r(call.args[0] if call.function in ("metafor::confint", "metafor::ranef") else call)
    if not _lies_in_span(fit["yi"], fit["X"]):
        return {}
    if call.function == "metafor::ranef":
        return {f"{name}[{row + 1}]": 0.0 for name in ("se", "pi.lb", "pi.ub") for row in range(fit["k"])}
    return {"QE": 0.0, "QEp": 1.0, "random[tau,estimate]": 0.0}


def is_saturated(call: Call, r: AskR) -> bool:
    return any(len(y) == x.shape[1] > 1 and method != "ML" for y, _, x, method in model_inputs(call, r))


@unless_refused
def no_information(call: Call, r: AskR) -> dict[str, float]:
    """A design whose rank is the number of studies leaves no residual to learn τ² from."""
    theirs = r(call)
    return {"se.tau2": math.nan} if _rank(theirs["X"]) == theirs["k"] else {}


def _is_ill_conditioned(x: Any) -> bool:
    norms = np.linalg.norm(x, axis=0)
    return bool(norms.all() and np.linalg.cond(x / norms) > 30)


def is_collinear(call: Call, r: AskR) -> bool:
    return any(_is_ill_conditioned(x) for _, _, x, _ in model_inputs(call, r))


@unless_refused
def with_orthogonal_design(call: Call, r: AskR) -> Any:
    """Each column less its projection on those before it. Only the coefficients change, and linearly."""
    fit = dict(r(with_step(call, "if (p > 1) X[, -1] <- qr.Q(qr(X))[, -1]")))
    if "X" not in fit:
        return fit
    back = np.linalg.inv(np.linalg.lstsq(np.asarray(fit["X"]), np.asarray(r(call)["X"]))[0])
    beta, vb = back @ np.asarray(fit["beta"]), back @ np.asarray(fit["vb"]) @ back.T
    b, se = beta[:, 0], np.sqrt(vb.diagonal())
    df = np.inf if math.isnan(fit["ddf"]) else fit["ddf"]
    half = -special.stdtrit(df, fit["level"] / 2) * se
    fit |= {"se": se, "zval": b / se, "pval": 2 * special.stdtr(df, -abs(b / se))}
    fit |= {"beta": 0 * fit["beta"] + beta, "vb": 0 * fit["vb"] + vb}  # With R's labels.
    return fit | {"ci.lb": b - half, "ci.ub": b + half}


def loses_digits_in_refit(call: Call, r: AskR) -> bool:
    designs = (x for _, _, x, _ in model_inputs(call, r) if call.args[0].function == "metafor::rma")
    return any(_is_ill_conditioned(np.delete(x, row, axis=0)) for x in designs for row in range(len(x)))


@unless_refused
def distances_on_orthogonal_design(call: Call, r: AskR) -> Any:
    """Cook's distance depends on the space that the moderators span, and not on its basis."""
    return r(Code(_ORTHOGONAL_DISTANCES, with_model(call, control=LOW_BOUND).args[:1]))


def may_trim_to_one_value(call: Call, r: AskR) -> bool:
    """L0 and R0 leave two studies of four or more, so they need an extreme effect that is repeated."""
    return any(
        len(y) < 4 or call.argument("estimator") == "Q0" or 0 in np.diff(np.sort(y))[[0, -1]]
        for y, *_ in model_inputs(call, r)
    )


@unless_refused
def with_exact_centre(call: Call, r: AskR) -> Any:
    """R, where the pooled value of equal effects is that effect."""
    step = 'if (identical(ddd$outlist, "beta=beta") && all(yi == yi[1])) return(list(beta = yi[1]))'
    return r(with_step(call, step))
