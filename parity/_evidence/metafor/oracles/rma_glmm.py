"""Where `rma.glmm` cannot reach an infinite effect, or a τ² of 0. The oracles are R on equivalent input."""

from typing import Any

from parity._evidence.oracles.refusal import unless_refused
from parity._rsession.expressions import Call, Code
from parity.validation._internal import AskR, contract_for

# The counts of the fit, as each group's events `y` and non-events `m`, or person-time `t`.
COUNTS = """
fit <- $1; counts <- Filter(function(x) !anyNA(x), fit$outdat); df <- fit$k - fit$p
cells <- do.call(cbind, counts[setdiff(names(counts), c("t1i", "t2i", "ti"))])
random <- fit$model == "UM.RS" && fit$measure %in% c("OR", "IRR")
if (fit$measure == "OR" && fit$model == "CM.AL") cells <- cells[, c("ai", "ci"), drop = FALSE]
if (random) cells <- cells[, intersect(colnames(cells), c("ai", "bi", "x1i")), drop = FALSE]
finite <- apply(cells > 0, 1, all); X <- fit$X[finite, , drop = FALSE]
"""
# Wald's statistic of the finite effects. With random baselines, the other studies keep their second group.
WALD = """
wald <- if (!any(finite) || qr(X)$rank == nrow(X)) 0 else if (!random) {
  part <- c(lapply(counts, "[", finite), list(mods = X, intercept = FALSE, method = "EE", control = $2))
  suppressWarnings(do.call(metafor::rma.glmm, c(part, fit[c("measure", "model")], drop00 = FALSE)))$QE.Wld
} else {
  study <- c(which(finite), seq_len(fit$k)); own <- diag(length(study))[, seq_len(nrow(X))]
  both <- function(first, second) c(counts[[first]][finite], counts[[second]])
  rates <- fit$measure == "IRR"
  y <- if (rates) both("x1i", "x2i") else cbind(both("ai", "ci"), both("bi", "di"))
  settings <- c(($2)$glmerCtrl, calc.derivs = fit$k + 2 < 20)
  model <- suppressMessages(lme4::glmer(y ~ own + (1 | study), family = if (rates) poisson else binomial,
    offset = if (rates) log(both("t1i", "t2i")), nAGQ = $3, control = do.call(lme4::glmerControl, settings)))
  root <- chol(solve(as.matrix(vcov(model))[-1, -1]))
  sum(qr.resid(qr(root %*% X), root %*% lme4::fixef(model)[-1])^2)
}
list(QE.Wld = wald, QEp.Wld = if (df) pchisq(wald, df, lower.tail = FALSE) else 1)
"""
_AT_ZERO = """local({fit <- $1; m <- fit$p + 1; n <- max(fit$k, m + 2); statistics <- fit$fit.stats
  statistics$ML[3:5] <- -2 * statistics$ML[1] + m * c(2, log(fit$k), 2 * n / (n - m - 1))
  list(tau2 = 0, I2 = 0, H2 = 1, fit.stats = statistics)})"""
# R's deviance under ML is lme4's own, and its equal-effects log-likelihood that of a GLM which converges.
_PERFECT_FIT = """local({fit <- $1; equal <- $2$fit.stats$ML[1]; s <- fit$fit.stats
  of <- function(x, m) sum(dbinom(x, x + m, x / pmax(1, x + m), log = TRUE))
  own <- function(x) sum(dpois(x, x, log = TRUE)); both <- fit$model == "UM.FS"
  perfect <- with(fit$outdat, switch(fit$measure, PLO = of(xi, mi), IRLN = own(xi),
    OR = if (both) of(c(ai, ci), c(bi, di)) else of(ai, ci),
    IRR = if (both) own(c(x1i, x2i)) else of(x1i, x2i)))
  ll <- if (fit$method == "ML") perfect - s$ML[2] / 2 else equal
  s$ML <- c(ll, 2 * (perfect - ll), s$ML[3:5] + 2 * (s$ML[1] - ll)); q <- 2 * (perfect - equal)
  list(QE.LRT = q, QEp.LRT = pchisq(q, fit$QE.df, lower.tail = FALSE), fit.stats = s)})"""
# A fit of equal effects, with τ² as one more parameter whose estimate is 0.
WITH_TAU2 = """local({fit <- $1; m <- fit$parms <- fit$parms + 1; n <- max(fit$k.eff, m + 2)
  fit$fit.stats$ML[3:5] <- -2 * fit$fit.stats$ML[1] + m * c(2, log(fit$k.eff), 2 * n / (n - m - 1))
  fit$method <- "ML"; fit})"""
# After lme4's search come Newton steps. `exact` runs its inner iterations again from where they stopped.
_WIDE_STEPS = """(function() {
  shipped <- lme4:::optwrap; on.exit(assignInNamespace("optwrap", shipped, "lme4"))
  steps <- list(d = 0, eps = 0.01, zero.tol = 1e9, r = 2)
  assignInNamespace("optwrap", ns = "lme4", function(optimizer, fn, par, lower = -Inf, ...) {
    found <- shipped(optimizer, fn, par, lower, ...); state <- environment(fn); x <- found$par
    if (state$nAGQ == 0) return(found)
    exact <- function(x) {fn(x); state$lp0 <- state$pp$linPred(1); fn(x)}
    bend <- numDeriv::hessian(exact, x, method.args = steps); free <- x > lower + 1e-4
    for (i in 1:2) {
      slope <- numDeriv::grad(exact, x, method.args = replace(steps, "r", 3))
      step <- tryCatch(solve(bend[free, free], slope[free]), error = function(e) 0)
      if (max(abs(step)) < 1e-3) x[free] <- x[free] - step
    }
    if (!is.null(attr(found, "derivs"))) attr(found, "derivs")$Hessian <- bend
    found$par <- x; found$fval <- exact(x); found
  })
  x <- $1; if (length($2)) unclass(x)[intersect(names(x), $2)] else x})()"""
TIGHT = {
    "glmCtrl": {"epsilon": 1e-10, "maxit": 100},
    "glmerCtrl": {"tolPwrss": 1e-12, "optimizer": "bobyqa", "optCtrl": {"rhoend": 1e-10, "maxfun": 100_000}},
    "hessianCtrl": {"d": 0, "eps": 0.02, "zero.tol": 1e9, "r": 2},
    "dnchgprec": 1e-30,
}


def _quickly(call: Call) -> Call:
    """The same data and design, with the least fitting."""
    return call.replacing(method="EE", skiphet=True, test="z")


def has_infinite_effect(call: Call, r: AskR) -> bool:
    asked = f"tryCatch(local({{{COUNTS} !all(finite)}}), error = function(e) FALSE)"
    return bool(r(Code(asked, (_quickly(call),))))


def wald_test_of_finite_effects(call: Call, r: AskR) -> Any:
    nodes = 1 if call.kwargs.get("method", "ML") == "ML" else call.kwargs.get("nAGQ", 7)
    return r(Code(f"local({{{COUNTS}{WALD}}})", (_quickly(call), TIGHT, nodes)))


def _model_of(call: Call) -> Call:
    return call if call.function == "metafor::rma.glmm" else call.args[0]


def is_exact_conditional(call: Call) -> bool:
    options = _model_of(call).kwargs
    return (options.get("measure"), options.get("model"), options.get("method", "ML")) == (
        "OR",
        "CM.EL",
        "ML",
    )


def with_no_heterogeneity(call: Call, r: AskR) -> Any:
    """R's equal-effects fit, with τ² counted as a parameter, provided that R's own τ² is all but 0."""
    model = _model_of(call)
    if r(Code("$1$tau2", (model.replacing(skiphet=True),))) > 1e-4:
        return {}
    equal = model.replacing(method="EE")
    if call is not model:
        found = r(Call(call.function, (equal, *call.args[1:]), call.kwargs))
        return {"pi.lb": found["ci.lb"], "pi.ub": found["ci.ub"]}
    return r(Code(_AT_ZERO, (equal,)))


def fits_saturated_model_by_glm(call: Call, r: AskR) -> bool:
    """Whether R's saturated model is a plain GLM, and has an infinite effect."""
    measure, model = call.kwargs.get("measure"), call.kwargs.get("model")
    is_mixed = model == "UM.RS" and measure in ("OR", "IRR")
    return not is_mixed and (measure, model) != ("OR", "CM.EL") and has_infinite_effect(call, r)


def from_perfect_fit(call: Call, r: AskR) -> Any:
    """The saturated model gives every count its own value, so its log-likelihood needs no fitting."""
    return r(Code(_PERFECT_FIT, (call, _quickly(call))))


def _fit_under(call: Call) -> Call:
    return call if call.function == "metafor::update.rma.glmm" else _model_of(call)


def _equal_effects(model: Call) -> Call:
    """The fit, or the update of a fit, without τ²."""
    inner = tuple(_equal_effects(part) if isinstance(part, Call) else part for part in model.args)
    return Call(model.function, inner, model.kwargs).replacing(method="EE")


def fails_for_tau2(call: Call, r: AskR) -> bool:
    """Whether R cannot fit the model, but can without τ²."""
    model = _fit_under(call)
    asked = """local({fails <- function(fit) inherits(try(fit, silent = TRUE), "try-error")
    fails($1) && !fails($2)})"""
    return bool(r(Code(asked, (model, _equal_effects(model)))))


def _whole(call: Call, source: str, evaluated: Call | Code, r: AskR) -> Any:
    """R code around a call, with the components of its result that are compared."""
    contract = contract_for(call)
    return r(Code(source, (evaluated, (contract and contract.components) or ())))


@unless_refused
def despite_equal_counts(call: Call, r: AskR) -> Any:
    """R, with lme4 told to accept a constant response. But no τ² can improve on a nearly perfect fit.

    With x for τ² over the least variance, it saves at most x/(1 + x) of the deviance, and costs log(1 + x).
    """
    model = _fit_under(call)
    fit: Call | Code = model.replacing(control={"glmerCtrl": {"check.response.not.const": "ignore"}})
    if r(Code("isTRUE($1$fit.stats$ML[2] < 0.1)", (equal := _equal_effects(model),))):
        fit = Code(WITH_TAU2, (equal,))
    if call is model:
        return _whole(call, "local({x <- $1; unclass(x)[intersect(names(x), $2)]})", fit, r)
    return r(Call(call.function, (fit, *call.args[1:]), call.kwargs))


def is_fitted_by_lme4(call: Call) -> bool:
    options = _model_of(call).kwargs
    is_mixed = options.get("method", "ML") == "ML" or options.get("model") == "UM.RS"
    return is_mixed and not is_exact_conditional(call)


@unless_refused
def with_wide_steps(call: Call, r: AskR) -> Any:
    """R, with lme4's maximum and curvature from steps so wide that its noise does not disturb them."""
    return _whole(call, _WIDE_STEPS, call, r)
