"""What meta's analyses should give where they do not, mostly from R's own parts.

A repair is made to every analysis that R computes in the course of a call. So it holds as well for whatever
starts from an analysis, such as `summary`, or fits it again, such as `metainf`.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from parity._evidence.meta.oracles.calls import arguments_of, has_clusters
from parity._evidence.meta.oracles.solvers import with_exact_solvers
from parity._evidence.metafor.oracles.calls import AS_SHIPPED
from parity._rsession.expressions import Call, Code, Unnamed
from parity.validation._internal import AskR, contract_for

# While `value` is computed, each analysis `m` goes through `change(m, pooled, again)`. `pooled` marks the
# studies that have weight, and `again(...)` is the same analysis with other arguments.
_WITH_ANALYSES = """(function(value, change) {
  home <- asNamespace("meta"); inside <- FALSE
  kept <- mget(paste0("meta", c("gen", "bin", "cont", "prop", "cor", "mean", "inc", "rate")), home)
  put <- function(name, own) { unlockBinding(name, home); assign(name, own, home) }
  on.exit(Map(put, names(kept), kept))
  intercept <- function(own, call, caller) {
    call[[1]] <- own
    if (inside) return(eval(call, caller))
    inside <<- TRUE; on.exit(inside <<- FALSE)
    again <- function(...) eval(as.call(modifyList(as.list(call), list(...))), caller)
    m <- again()
    change(m, is.finite(m$TE + m$seTE) & !(if (is.null(m$exclude)) FALSE else m$exclude), again)
  }
  for (name in names(kept)) put(name, local({
    own <- kept[[name]]; stand_in <- function() intercept(own, sys.call(), parent.frame())
    `formals<-`(stand_in, value = formals(own))
  }))
  value
})($1, $2)"""
_NEEDED = """local({
  needed <- character()
  try(silent = TRUE, $1)
  as.list(unique(needed))
})"""
_NOTING = "function(m, pooled, again) { needed <<- c(needed, names(Filter(isTRUE, $1))); m }"
_REPAIRING = """function(m, pooled, again) {
  for (repair in $1) { right <- repair(m, pooled, again); m[names(right)] <- right }
  m
}"""
_KEPT = "(function(x) if (is.data.frame(x) || !length($2)) x else unclass(x)[intersect(names(x), $2)])($1)"
_ENDS_ELSEWHERE = """local({
  found <- function(x) tryCatch({
    roots <- unlist(unclass(x)[grep("^(tau(.w|.resid|.pooled)?|(lower|upper).(tau|random.*))$", names(x))])
    others <- unlist(unclass(x)[c("tau2", "sigma2", "R2", "blup", "se.blup", "w.random", "p.random")])
    as.numeric(if (is.null(roots)) others else roots)
  }, error = function(e) -1)
  first <- found($1); second <- found($2)
  !identical(is.na(first), is.na(second)) || any(abs(first - second) > $3 * abs(second), na.rm = TRUE)
})"""

# R_b's limits by the delta method. The variance of Q comes from full matrices, in which nothing cancels.
_RB = """
  limits <- function(rows, se, tau2, q) if (sum(rows) < 2) c(NA, NA) else {
    v <- m$seTE[rows]^2; k <- length(v); P <- -tcrossprod(1 / v) / sum(1 / v); diag(P) <- 0
    diag(P) <- -rowSums(P); a <- v * sum(diag(P)); spread <- P * sqrt(tcrossprod(v + sum(tau2)))
    error <- mean(a / (q - k + 1 + a)^2) * sqrt(2 * sum(spread^2))
    ends <- sum(tau2) / (k * se^2) + c(-1, 1) * qnorm((1 + m$level.hetstat) / 2) * error
    c(max(ends[1], 0), min(ends[2], 1))
  }
  of_subgroup <- function(name)
    limits(pooled & paste(m$subgroup) == name, m$seTE.classic.w[[name]], m$tau2.w[[name]], m$Q.w[[name]])
  whole <- limits(pooled, m$seTE.classic, m$tau2, m$Q)
  each <- vapply(names(m$k.w), of_subgroup, c(0, 0))
  side <- function(row) if (length(each)) setNames(each[row, ], names(m$k.w))
  list(lower.Rb = whole[1], upper.Rb = whole[2], lower.Rb.w = side(1), upper.Rb.w = side(2))"""
_COMPLETE = """
  taken <- setdiff(names(formals(get(class(m)[1], asNamespace("meta")))), c("byvar", "hakn", "adhoc.hakn"))
  given <- unclass(m)[setdiff(intersect(names(m), taken), c("data", "subset"))]
  if (m$method.incr != "user") given[c("incr.e", "incr.c")] <- NULL
  given$exclude <- is.na(m$event.e + m$event.c) | (if (is.null(m$exclude)) FALSE else m$exclude)
  given[c("method.tau.ci", "method.predict")[c(m$method.tau.ci, m$method.predict) == ""]] <- NULL
  right <- unclass(do.call(getExportedValue("meta", class(m)[1]), Filter(Negate(is.null), given)))
  right[setdiff(names(right), c("exclude", "data", "subset", "call"))]"""
_LIMITS = """
  for (end in c("", if (!is.null(m$k.w)) ".w")) {
    lost <- which(m[[paste0("seTE.common", end)]] > 500); none <- 0 * m$null.effect
    if (!length(lost)) next
    put <- function(names, value)
      for (name in paste0(names, end)) m[[name]][if (nzchar(end)) lost else TRUE] <<- value
    k <- m[[paste0("k", end)]][lost]; several <- ifelse(k > 1, 1, NA)
    put(c("TE.common", "TE.random"), Inf * sign(m[[paste0("TE.common", end)]][lost]))
    put(c("seTE.common", "seTE.random", "seTE.classic", "upper.common", "upper.random"), Inf)
    put(c("lower.common", "lower.random"), -Inf)
    put(c("statistic.common", "statistic.random"), none); put(c("pval.common", "pval.random"), 1 + none)
    put(c("seTE.predict", "upper.predict"), Inf * several); put("lower.predict", -Inf * several)
    put("df.predict", m[[paste0("df.predict", end)]][lost] * several)
    put(c("tau2", "tau", "I2"), 0 * several); put(c("H", "pval.Q"), several); put("Q", 0)
  }
  if (is.na(m$lower.predict)) m$method.predict <- ""
  if (!is.null(m$k.w)) for (model in c("common", "random")) {
    of <- function(name) m[[paste0(name, model, ".w")]]
    q <- meta::metagen(of("TE."), of("seTE."), method.tau = "DL", method.tau.ci = "")$Q
    m[[paste0("Q.b.", model)]] <- q
    m[[paste0("pval.Q.b.", model)]] <- if (m$df.Q.b > 0) pchisq(q, m$df.Q.b, lower.tail = FALSE) else NA
  }
  m"""
_PREDICTIONS = """
  right <- list(); normal <- m$method.predict == "S"
  for (end in c("predict", if (!is.null(m$k.w)) "predict.w"))
    for (name in paste0(c("seTE.", "df.", "lower.", "upper."), end))
      right[[name]] <- replace(m[[name]], is.infinite(m[[paste0("df.", end)]]) & !normal, NA)
  c(right, method.predict = if (is.na(right$lower.predict)) "" else m$method.predict)"""
_TESTS = """
  null <- m$null.effect
  null <- switch(m$sm, PLOGIT = qlogis(null), ZCOR = atanh(null), PLN = , IRLN = , MLN = log(null),
                 PAS = , PFT = asin(sqrt(null)), IRS = , IRFT = sqrt(null), null)
  if (inherits(m, "metagen")) null <- m$null.effect
  right <- list()
  for (end in c("common", "random", if (!is.null(m$k.w)) c("common.w", "random.w"))) {
    z <- (m[[paste0("TE.", end)]] - null) / m[[paste0("seTE.", end)]]
    df <- if (m$method.random.ci == "HK" && end == "random.w") m$df.Q.resid else Inf
    right[[paste0("statistic.", end)]] <- z
    if (endsWith(end, ".w") && m$tau.common) right[[paste0("pval.", end)]] <- 2 * pt(-abs(z), df)
  }
  right"""
_ALIKE = """local({
  alike <- function(rows) sum(rows) > 1 && length(unique(m$TE[rows])) == 1
  each <- vapply(names(m$k.w), function(name) alike(pooled & paste(m$subgroup) == name), NA)
  c(alike(pooled), each) & identical(m$method.random.ci, "HK") & m$method != "GLMM" & !m$three.level
})"""
_WITHOUT_ERROR = f"""
  alike <- {_ALIKE}
  for (end in c("random", if (!is.null(m$k.w)) "random.w")) {{
    exact <- (if (end == "random") alike[1] else alike[-1]) & m[[paste0("seTE.", end)]] < 1e-12
    m[[paste0("seTE.", end)]][exact] <- 0
    m[[paste0("statistic.", end)]][exact] <- Inf * m[[paste0("statistic.", end)]][exact]
    m[[paste0("pval.", end)]][exact] <- 0 * m[[paste0("pval.", end)]][exact]
  }}
  if (any(alike[-1])) {{
    m$Q.b.random <- meta::metagen(m$TE.random.w, m$seTE.random.w, method.tau = "DL", method.tau.ci = "")$Q
    m$pval.Q.b.random <- if (m$df.Q.b > 0) pchisq(m$Q.b.random, m$df.Q.b, lower.tail = FALSE) else NA
  }}
  m"""
_AT_ONE_LEVEL = """
  right <- unclass(again(level.ma = m$level.hetstat))
  right[grep("^(lower|upper)[.](H|I2)", names(right))]"""
_UNCLUSTERED = """
  right <- unclass(again(cluster = NULL, id = NULL))
  right[setdiff(names(right), "cluster")]"""


class Repair(NamedTuple):
    """R code in the analysis `m`: whether it needs the repair, and the list of its right components."""

    name: str
    needed: str
    right: str = "NULL"
    components: str = ""
    """A pattern for the names of those that the oracle gives."""

    def applies(self, call: Call, r: AskR) -> bool:
        noting = Code(_NOTING, ({repair.name: Code(repair.needed) for repair in _REPAIRS},))
        return self.name in list(r(Code(_NEEDED, (Code(_WITH_ANALYSES, (call, noting)),))))

    def oracle(self, call: Call, r: AskR) -> Any:
        """R's result with exact solvers, after this repair and those before it."""
        needed = [repair for repair in _REPAIRS[: _REPAIRS.index(self) + 1] if repair.applies(call, r)]
        steps = (Code(f"function(m, pooled, again) if (isTRUE({x.needed})) {{{x.right}}}") for x in needed)
        repaired = Code(_WITH_ANALYSES, (call, Code(_REPAIRING, (Unnamed(steps),))))
        return r(_compared(with_exact_solvers(repaired, call), call, self.components))


def _compared(result: Code, call: Call, pattern: str = "") -> Code:
    contract = contract_for(call)
    names = (contract and contract.components) or ()
    return Code(_KEPT, (result, [name for name in names if re.search(pattern, name)]))


_GLMM = 'm$method == "GLMM"'
_HAS_EMPTY_CELL = """m$method == "GLMM" && local({
  events <- unlist(unclass(m)[c("event", "event.e", "event.c")])
  n <- unlist(unclass(m)[c("n", "n.e", "n.c")])
  any(events == 0) || (m$sm %in% c("PLOGIT", "OR") && any(events == n))
})"""
_HAS_OTHER_NULL = """(m$three.level || (m$method == "GLMM" && isTRUE(m$tau.common))) &&
  !(isTRUE(m$null.effect == 0) && !inherits(m, c("metaprop", "metarate", "metamean")))"""
_OF_TESTS = r"statistic|pval|Q.b|^(within.)?(common|random)"
_LACKS_DF = 'm$method.predict != "S" && any(is.infinite(c(m$df.predict, m$df.predict.w)))'

EMPTY_CELL = Repair("empty cell", _HAS_EMPTY_CELL, components="Q|H|I2")  # The exact solvers mend this.
NO_EVENTS = Repair("no events", f"{_GLMM} && any(c(m$seTE.common, m$seTE.common.w) > 500)", _LIMITS)
UNCLUSTERED = Repair("unclustered", "m$three.level && !anyDuplicated(m$cluster[pooled])", _UNCLUSTERED)
ALIKE = Repair("alike", f"any({_ALIKE})", _WITHOUT_ERROR, _OF_TESTS)
MISSING_COUNT = Repair("missing count", 'm$method == "MH" && anyNA(m$event.e + m$event.c)', _COMPLETE)
TWO_LEVELS = Repair("two levels", f"{_GLMM} && m$level.ma != m$level.hetstat", _AT_ONE_LEVEL, "er.(H|I2)")
OTHER_NULL = Repair("other null", _HAS_OTHER_NULL, _TESTS, _OF_TESTS)
NO_DF = Repair("no df", _LACKS_DF, _PREDICTIONS, "predict")
NESTED = Repair("nested", "m$three.level && !is.null(m$k.w)", "list(tau.w = sqrt(m$tau2.w))", "^tau.w")
OUTWEIGHED = Repair("outweighed", f"!{_GLMM} && diff(range(log10(m$seTE[pooled]))) > 1.5", _RB, "er.Rb")
STRAYS = Repair("strays", f"!{_GLMM} && (!all(pooled) || m$level.ma != m$level.hetstat)", _RB, "er.Rb")
_REPAIRS = (
    *(EMPTY_CELL, NO_EVENTS, UNCLUSTERED, ALIKE, MISSING_COUNT, TWO_LEVELS),
    *(OTHER_NULL, NO_DF, NESTED, OUTWEIGHED, STRAYS),
)


def _has_interval(call: Call, name: str) -> bool:
    return str(arguments_of(call).get("method.ci")).upper() == name


def has_corrected_wilson(call: Call) -> bool:
    return _has_interval(call, "WSCC")


def has_wilson(call: Call) -> bool:
    return _has_interval(call, "WS")


def limits_at_the_boundary(call: Call, r: AskR) -> Any:
    """Newcombe's rule: a proportion of 0 or 1 is its own limit. Clopper and Pearson's interval has those."""
    own, exact = r(call), r(call.replacing(**{"method.ci": "CP"}))
    events, n = np.asarray(own["event"]), np.asarray(own["n"])
    return {
        "lower": np.where(events == 0, exact["lower"], np.asarray(own["lower"], float)),
        "upper": np.where(events == n, exact["upper"], np.asarray(own["upper"], float)),
    }


def stops_short(call: Call, r: AskR) -> bool:
    """Whether the solvers are as shipped, or a better start changes a τ."""
    if call.argument("control") is AS_SHIPPED:
        return True
    precision = 1e-6 if has_clusters(call) else 1e-10
    return bool(r(Code(_ENDS_ELSEWHERE, (call, with_exact_solvers(call, call), precision))))


def by_exact_solvers(call: Call, r: AskR) -> Any:
    return r(_compared(with_exact_solvers(call, call), call))
