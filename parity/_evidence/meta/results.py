"""How an object of the class `meta` is compared: R's tidying, its solvers and the tolerances."""

from dataclasses import replace
from typing import Any

from parity._evidence.meta.oracles.calls import (
    COMPONENTS,
    OF_STUDIES,
    has_clusters,
    may_be_glmm,
)
from parity._evidence.meta.oracles.solvers import with_tight_solvers
from parity._rsession.expressions import Call, Code
from parity.validation._internal import CLOSED_FORM, ITERATIVE, LOOSE_SOLVER_SE, Tolerance

EXCLUDED = dict.fromkeys(
    ("label.left", "label.right", "TE.tau", "control", "keepdata", "warn", "method.mean", "method.sd"),
    "the call's own input, handed back",
)

# The classes differ in whether a number that does not apply is NULL, one NA, an NA for each study or Inf.
# A GLMM and a three-level model also keep errors from a preliminary fit, which are not theirs.
# The increment of a study without an effect is 0, NA or `incr`.
# `update` loses the names of the two variances, and `adhoc.hakn` is kept even where it does not apply.
_TIDIED = """(function(x) {
  for (name in c("statistic", "pval", "df")) if (all(is.na(x[[name]]))) x[[name]] <- rep(NA, length(x$TE))
  for (name in grep("^(n|event|time|[nt].harmonic.mean)(.[ec])?.w$", names(x), value = TRUE))
    if (all(is.na(x[[name]]))) x[[name]] <- NULL
  if (is.null(x$tau2.resid) || all(is.na(x$tau2.resid))) x[grep("resid$", names(x))] <- NULL
  for (name in grep("[.]w$", names(x), value = TRUE))
    if (length(x[[name]]) == length(x$k.w) && name != "df.Q.w") names(x[[name]]) <- names(x$k.w)
  if (!identical(x$method.random.ci, "HK")) x$adhoc.hakn.ci <- ""
  if (x$three.level && identical(x$detail.tau, "")) {
    x$detail.tau <- c("between cluster", "within cluster")
    for (name in intersect(c("tau2", "tau", "tau2.resid", "tau.resid"), names(x)))
      names(x[[name]]) <- x$detail.tau
  }
  for (name in intersect(c("incr.e", "incr.c", "incr.event"), names(x)))
    if (length(x[[name]]) == length(x$TE)) x[[name]][is.na(x$TE)] <- 0
  x$seTE[is.na(x$TE) & is.infinite(x$seTE)] <- NA
  for (name in grep("(hakn|kero)", grep("^(seTE|df)", names(x), value = TRUE), value = TRUE))
    x[[name]][is.infinite(x[[name]]) | x$method[1] == "GLMM" | x$three.level] <- NA
  if (x$method[1] == "GLMM") x$seTE.classic <- x$seTE.random
  if (x$method[1] == "GLMM" && !is.null(x$k.w) && !x$tau.common) x$seTE.classic.w <- x$seTE.random.w
  if (x$method[1] == "GLMM" && isTRUE(x$tau.common)) x$seTE.classic.w[] <- NA
  if (x$three.level) for (name in grep("common.w|b.common", names(x), value = TRUE)) x[[name]][] <- NA
  x
})($1)"""


def pooled_tolerance(call: Call) -> dict[str, Tolerance]:
    return {"*": LOOSE_SOLVER_SE if may_be_glmm(call) or has_clusters(call) else ITERATIVE}


def tolerances(call: Call) -> dict[str, Tolerance]:
    return dict.fromkeys(OF_STUDIES, CLOSED_FORM) | pooled_tolerance(call)


def compared(generic: str | None = None) -> dict[str, Any]:
    """The fields of a contract for a function, or a method of `generic`, that returns such an object."""

    def tighten(call: Call) -> Code:
        return with_tight_solvers(replace(call, function=generic) if generic else call)

    def in_r(call: Call) -> Code:
        is_method = generic and call.function.startswith("meta::")  # Or else it stands for a finished result.
        return Code(_TIDIED, (replace(call, function=generic) if generic and is_method else call,))

    fields = {"components": COMPONENTS, "excluded": EXCLUDED, "tolerances": tolerances, "tighten": tighten}
    return fields | {"in_r": in_r, "generic": generic}
