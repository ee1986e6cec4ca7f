"""Where meta's tests, refits and filling depart from its documentation. Each oracle is R on another route."""

from dataclasses import replace
from typing import Any

from parity._rsession.expressions import Call, Code
from parity.validation._internal import AskR

# The counts of the studies that `metabias` tests, and `test`, which regresses with `lm`.
_TESTED = """local({
  x <- $1
  kept <- !is.na(x$TE + x$seTE) & !seq_along(x$TE) %in% which(x$exclude %in% TRUE)
  events <- (x$event.e + x$event.c)[kept]; n1 <- x$n.e[kept]; n2 <- x$n.c[kept]; n <- n1 + n2
  test <- function(y, size, w) {
    fit <- summary(lm(y ~ size, weights = w, subset = w > 0 & is.finite(y)))
    b <- fit$coefficients
    list(statistic = b[2, 3], pval = b[2, 4], p.value = b[2, 4], df = fit$df[2], tau = fit$sigma,
         estimate = c(bias = b[2, 1], se.bias = b[2, 2]), intercept = b[1, 1], se.intercept = b[1, 2])
  }
  RESULT
})"""
_HARBORD = """p <- events / n
  score <- (x$event.e[kept] - n1 * p) / (1 - p)
  information <- n1 * n2 / n * p / (1 - p)
  test(score / information, information^-0.5, information)"""
_WITH_OWN_DEFAULTS = """(function(x) {
  own <- unclass(x)[c("method.I2", "level.hetstat", if (x$sm == "SMD") c("method.smd", "exact.smd"))]
  own <- Filter(Negate(is.null), own)
  before <- sapply(names(own), meta::gs, simplify = FALSE)
  on.exit(do.call(meta::settings.meta, before))
  do.call(meta::settings.meta, own)
  $2
})($1)"""
_WITH_SIGNS = """(function(x) {
  was <- which(x$exclude %in% TRUE)
  shift <- -2 * x$TE[was]
  for (name in c("TE", "lower", "upper")) x[[name]][was] <- x[[name]][was] + shift
  x$statistic[was] <- x$statistic[was] + shift / x$seTE[was]
  x$pval[was] <- 2 * pnorm(-abs(x$statistic[was]))
  x[c("TE", "lower", "upper", "statistic", "pval")]
})($1)"""


def _holds(call: Call, r: AskR, condition: str) -> bool:
    """A condition in R on the `result` of the call, and on the analysis `x` that it was given."""
    source = f"isTRUE(tryCatch((function(result, x) {condition})($1, $2), error = function(e) FALSE))"
    return bool(r(Code(source, (call, call.argument("x", 0)))))


def is_harbord_of_risk_ratios(call: Call, r: AskR) -> bool:
    return _holds(call, r, 'result$method.bias == "Harbord" && x$sm == "RR"')


def harbord_by_formula(call: Call, r: AskR) -> Any:
    """The score and the information of the log risk ratio in two binomial samples, at a ratio of 1."""
    return r(Code(_TESTED.replace("RESULT", _HARBORD), (call.argument("x", 0),)))


def is_macaskill_of_counts(call: Call, r: AskR) -> bool:
    return _holds(call, r, 'result$method.bias == "Macaskill" && inherits(x, "metabin")')


def macaskill_by_formula(call: Call, r: AskR) -> Any:
    effects = 'if (x$method == "Peto") update(x, method = "Inverse")$TE else x$TE'
    result = f"test(({effects})[kept], n, events * (n - events) / n)"
    return r(Code(_TESTED.replace("RESULT", result), (call.argument("x", 0),)))


def has_forgotten_options(call: Call, r: AskR) -> bool:
    smd = 'x$sm == "SMD" && inherits(x, "metacont") && (x$method.smd != "Hedges" || !x$exact.smd)'
    return _holds(call, r, f'x$method.I2 != "Q" || x$level.hetstat != 0.95 || {smd}')


def with_options_as_defaults(call: Call, r: AskR) -> Any:
    """`settings.meta` gives the refits the options of the analysis."""
    return r(Code(_WITH_OWN_DEFAULTS, (call.argument("x", 0), call)))


def fills_right_with_exclusions(call: Call, r: AskR) -> bool:
    return _holds(call, r, "!result$left && any(x$exclude)")


def with_signs_restored(call: Call, r: AskR) -> Any:
    return r(Code(_WITH_SIGNS, (call,)))


def _changed(call: Call, steps: str) -> Call:
    """A call that shows a result `x`, which these steps change first."""
    return replace(call, args=(Code(f"(function(x) {{{steps}; x}})($1)", call.args[:1]), *call.args[1:]))


def _shows(call: Call, r: AskR, condition: str) -> bool:
    return bool(r(Code(f"(function(x) isTRUE({condition}))($1)", call.args[:1])))


def draws_double_arcsines(call: Call, r: AskR) -> bool:
    return _shows(call, r, 'x$sm %in% c("PFT", "IRFT") && !is.null(x$subgroup)')


def drawn_in_order(call: Call, r: AskR) -> Any:
    rows = "rows <- order(match(x$subgroup, x$subgroup.levels)); own <- lengths(x) == length(rows)"
    return r(_changed(call, f'{rows} & vapply(x, is.atomic, NA); x[own] <- lapply(x[own], "[", rows)'))


def prints_refitted_efficacies(call: Call, r: AskR) -> bool:
    return _shows(call, r, 'inherits(x, c("metainf", "metacum")) && x$sm == "VE" && x$backtransf')


def with_limits_exchanged(call: Call, r: AskR) -> Any:
    ends = 'low <- grep("^lower(.predict)?(.pooled)?$", names(x), value = TRUE)'
    ends += '; high <- sub("lower", "upper", low)'
    return r(_changed(call, f"{ends}; x[c(low, high)] <- x[c(high, low)]"))
