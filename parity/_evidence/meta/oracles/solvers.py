"""The solvers under meta's analyses, which its `control` does not reach: tightened, or made exact."""

from collections.abc import Mapping
from typing import Any

from parity._evidence.meta.oracles.calls import has_clusters, may_be_glmm
from parity._evidence.metafor.oracles import multivariate, rma_glmm
from parity._evidence.metafor.oracles.calls import TIGHT, with_step
from parity._evidence.metafor.oracles.numerics import BEST_START
from parity._rsession.expressions import Call, Code, Unnamed, to_r

# While `value` is computed, each function that meta imports from metafor goes through its `solver(run)`,
# where `run(control, ...)` makes the call. Of nested uses, the outermost holds.
# metafor passes no tolerance on to some calls of `uniroot`, and lme4 has three sources of noise:
# - Its deviance has the weights of the last step but one of its inner iteration, so that is run twice.
# - Its derivatives take steps of 1e-4. Here they suit the curvature, and are extrapolated to 0.
# - Its optimizer stops where rounding hides the peak, so a small model gets a last step of Newton's.
_WITH_SOLVERS = """(function(value, solvers) {
  if (isTRUE(getOption("parity.solvers"))) return(value)
  before <- options(parity.solvers = TRUE); on.exit(options(before)); undo <- list()
  on.exit(for (step in undo) step(), TRUE)
  put <- function(home, name, change) {
    own <- home[[name]]; unlockBinding(name, home); assign(name, change(own), home)
    undo <<- c(undo, function() assign(name, own, home))
  }
  imports <- function(package) parent.env(asNamespace(package))
  lapply(names(solvers), function(name) put(imports("meta"), name, function(own) function(...) {
    given <- list(...)
    solvers[[name]](function(control, ...) do.call(getExportedValue("metafor", name),
      replace(given, c("control", ...names()), list(control, ...))))
  }))
  put(imports("metafor"), "uniroot", function(own) function(..., tol) own(..., tol = 1e-14))
  lme4 <- asNamespace("lme4"); differences <- lme4$deriv12
  derivatives <- function(fun, x, h = 0.01, ...) {
    bend <- function(j) differences(function(u) fun(replace(x, j, u)), x[j])$Hessian
    unit <- pmin(abs(sapply(seq_along(x), bend))^-0.5, 2)
    at <- function(step) differences(function(u) fun(x + unit * u), 0 * x, step)
    Map(function(a, b, by) (4 * a - b) / 3 / by, at(h), at(2 * h), list(unit, unit %o% unit))
  }
  put(lme4, "glmerPwrssUpdate", function(own) function(...) { own(...); own(...) })
  put(lme4, "deriv12", function(own) derivatives)
  put(lme4, "getOptfun", function(own) function(name) function(fn, par, lower, ...) {
    end <- own(name)(fn = fn, par = par, lower = lower, ...)
    if (length(par) > 5) return(end)
    step <- tryCatch(with(derivatives(fn, end$par, 0.002), solve(Hessian, gradient)), error = identity)
    if (is.numeric(step) && max(abs(step)) < 1e-3) end$par <- pmax(end$par - step, lower)
    end
  })
  value
})($1, $2)"""
_FIRST_THAT_WORKS = """function(run) {
  for (control in $1) if (!inherits(fit <- try(run(control), silent = TRUE), "try-error")) return(fit)
  stop(attr(fit, "condition"))
}"""


def _trying(*controls: Mapping[str, Any]) -> Code:
    """A solver that takes the first of these controls with which R gives a result."""
    return Code(_FIRST_THAT_WORKS, (Unnamed(controls),))


def _glmm_control(inner: float) -> dict[str, Any]:
    lme4: Any = rma_glmm.TIGHT["glmerCtrl"]
    return {**rma_glmm.TIGHT, "glmerCtrl": lme4 | {"tolPwrss": inner, "check.response.not.const": "ignore"}}


# Where lme4 fails, as it can at its tightest, meta goes on with the common effect and no error.
_TIGHT = {
    "rma.uni": _trying(TIGHT, TIGHT | {"threshold": 1e-11}),
    "confint.rma.uni": _trying({"tau2.max": 1e6}),
    "rma.mv": _trying({"rel.tol": 1e-13, "sing.tol": 1e-20}, {}),
    "confint.rma.mv": _trying({"vc.max": 1e4}),
    "rma.glmm": _trying(*map(_glmm_control, (1e-13, 1e-12, 1e-11, 1e-9)), {}),
}
_TIGHT_IN_R = Code(to_r(_TIGHT))
# lme4 fails on counts that the model fits perfectly, where no τ² can improve on 0.
_UNLESS_PERFECT = """tryCatch(($1)(run), error = function(e)
  if ((equal <- run($2, method = "EE"))$fit.stats$ML[2] < 1e-8) $3 else stop(e))"""
_WALD = f"""function(run) {{{rma_glmm.COUNTS}
  if (all(finite)) fit else modifyList(fit, local({{{rma_glmm.WALD}}}))
}}"""
_STAY = {"optimizer": "optim", "optmethod": "BFGS", "maxit": 0}
_AT_MAXIMUM = f"function(run) run(c($2, local({{{multivariate.DENSE}{multivariate.STARTS}}})))"
_PROFILES = f"""function(run) {{
  given <- environment(run)$given; limits <- local({{{multivariate.DENSE}{multivariate.LIMITS}}})
  table <- function(name, x) list(lb.sign = "", ub.sign = "", random = matrix(c(x, sqrt(x)), 2, byrow = TRUE,
    dimnames = list(c(name, sub("^2", "", name, fixed = TRUE)), c("estimate", "ci.lb", "ci.ub"))))
  tables <- unname(Map(table, names(limits), limits))
  if (length(tables) == 1) tables[[1]] else tables
}}"""


def with_tight_solvers(expression: Call | Code) -> Code:
    """R code in which the solvers run as far as they go."""
    return Code(_WITH_SOLVERS, (expression, _TIGHT_IN_R))


def with_exact_solvers(expression: Call | Code, call: Call) -> Code:
    """The same, with the oracles for metafor in place of what tightening does not mend in the `call`.

    Each τ² is at the highest peak of its likelihood, and Wald's Q of a GLMM is that of the finite effects.
    """
    solvers = dict(_TIGHT)
    if may_be_glmm(call):
        at_zero = Code(rma_glmm.WITH_TAU2, (Code("equal"),))
        fit = Code(_UNLESS_PERFECT, (_TIGHT["rma.glmm"], rma_glmm.TIGHT, at_zero))
        nodes = Code('if (fit$method == "ML") 1 else 7')
        solvers["rma.glmm"] = Code(_WALD, (fit, rma_glmm.TIGHT, nodes))
    if has_clusters(call):
        solvers["rma.mv"] = Code(_AT_MAXIMUM, (Code("run($1)", (_STAY,)), _STAY))
        solvers["confint.rma.mv"] = Code(_PROFILES, (Code("given[[1]]"), Code("given$level"), 1e4, None))
    return with_step(Code(_WITH_SOLVERS, (expression, solvers)), BEST_START)
