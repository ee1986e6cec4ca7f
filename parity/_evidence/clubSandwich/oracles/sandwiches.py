"""Where clubSandwich gives rounding noise or no result. Each oracle is R, by another way."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from parity._rsession.expressions import Call, Code
from parity.validation._internal import REFUSES, AskR
from parity.validation.errors import RRefusedError

# The sandwich over the model's own variances, and the highest leverage of a cluster.
_CLUSTERS = """local({x <- $1; cluster <- eval(quote($2), x$data)
if (is.null(cluster)) cluster <- clubSandwich::findCluster.rma.mv(x)
if (length(cluster) != x$k) cluster <- cluster[x$not.na]
WX <- weights(x, type = "matrix") %*% x$X; bread <- solve(crossprod(x$X, WX))
robust <- tryCatch(diag(clubSandwich::vcovCR(x, cluster, $3)), error = function(e) diag(x$vb))
highest <- function(i) max(Mod(eigen(x$X[i, , drop = FALSE] %*% bread %*% t(WX[i, , drop = FALSE]))$values))
list(names = as.list(rownames(x$beta)), shares = as.list(unname(robust / diag(x$vb))),
     leverage = max(tapply(seq_len(x$k), as.character(cluster), highest)))})"""
_OF_A_TEST = ("SE", "tstat", "df", "CI_L", "CI_U", "p_val")
_SUFFIXES = ("z", "t", "tp", "Satt")


def _cluster(call: Call) -> Any:
    """As the call gives it, or as the result of `vcovCR` that it takes was given it."""
    if call.function == "clubSandwich::vcovCR" or call.function.startswith("metafor::"):
        return call.argument("cluster", 1)
    parts = [part for part in (*call.args, *call.kwargs.values()) if isinstance(part, Call)]
    made = [part for part in parts if part.function == "clubSandwich::vcovCR"]
    return _cluster(made[0]) if made else call.argument("cluster")


def _estimator(call: Call) -> str:
    """As the call or its `vcovCR` names it; `robust` takes CR2 by default."""
    for part in (*call.args, *call.kwargs.values()):
        if isinstance(part, Call) and part.function == "clubSandwich::vcovCR":
            return _estimator(part)
        if isinstance(part, str) and part.startswith("CR"):
            return part
    return "CR2"


def _measured(call: Call, r: AskR) -> Any:
    """Nothing for metafor's own sandwich, which needs no correction here, or where R refuses the input."""
    if call.function.startswith("metafor::") and not call.argument("clubSandwich", 3):
        return None
    try:
        return r(Code(_CLUSTERS, (call.argument("obj", 0), _cluster(call), _estimator(call))))
    except RRefusedError:
        return None


def _void(call: Call, r: AskR) -> dict[str, bool]:
    """For each coefficient, whether every cluster's score is 0 but for rounding."""
    found = _measured(call, r) or {"names": [], "shares": []}
    return {name: share < 1e-20 for name, share in zip(found["names"], found["shares"], strict=True)}


def has_void_coefficient(call: Call, r: AskR) -> bool:
    return any(_void(call, r).values())


def undefined(call: Call, r: AskR) -> dict[str, float]:
    """Nothing, for each cell that rests on the variance of such a coefficient."""
    void, paths = _void(call, r), []
    for position, name in enumerate(void, 1):
        if not void[name]:
            continue
        covariances = [cell for other in void for cell in (f"[{name},{other}]", f"[{other},{name}]")]
        if call.function.startswith("metafor::"):
            place = f"[{position}]" if len(void) > 1 else ""
            paths += [part + place for part in ("se", "zval", "pval", "ci.lb", "ci.ub", "ddf")]
            paths += ["QM", "QMp", "QMdf[1]", "QMdf[2]", *(f"vb{cell}" for cell in covariances)]
        else:
            columns = [*_OF_A_TEST, *(f"{kind}_{suffix}" for kind in ("df", "p") for suffix in _SUFFIXES)]
            paths += [*covariances, *(f"[{name},{column}]" for column in columns)]
    return dict.fromkeys(paths, math.nan)


def undefined_predictions(call: Call, r: AskR) -> dict[str, float]:
    """Nothing, for the error and the limits of each prediction whose robust variance is rounding noise."""
    source = """local({x <- $1; rows <- if (is.null($2)) x$X else $3$X; WX <- solve(as.matrix(x$M), x$X)
    as.list(unname(diag(rows %*% x$vb %*% t(rows)) / diag(rows %*% solve(t(x$X) %*% WX, t(rows)))))})"""
    try:
        shares = r(Code(source, (call.args[0], call.argument("newmods", 1), call.replacing(addx=True))))
    except RRefusedError:
        return {}
    places = [f"[{row}]" * (len(shares) > 1) for row, share in enumerate(shares, 1) if abs(share) < 1e-10]
    return {name + at: math.nan for at in places for name in ("se", "ci.lb", "ci.ub", "pi.lb", "pi.ub")}


def has_void_prediction(call: Call, r: AskR) -> bool:
    return bool(undefined_predictions(call, r))


def has_singular_jackknife(call: Call, r: AskR) -> bool:
    """Whether CR3 is asked for, although the other clusters do not determine the model without one."""
    found = _estimator(call) == "CR3" and _measured(call, r)
    return bool(found and found["leverage"] > 1 - 1e-10)


def has_too_few_clusters(call: Call, r: AskR) -> bool:
    """Whether CR1p is asked for, with no more clusters than coefficients."""
    source = """local({x <- $1; cluster <- eval(quote($2), x$data)
    if (is.null(cluster)) cluster <- clubSandwich::findCluster.rma.mv(x)
    length(unique(if (length(cluster) == x$k) cluster else cluster[x$not.na])) <= x$p})"""
    return _estimator(call) == "CR1p" and bool(r(Code(source, (call.argument("obj", 0), _cluster(call)))))


def refusal(call: Call, r: AskR) -> Any:
    return REFUSES


def has_own_weights(call: Call) -> bool:
    """Whether Satterthwaite's degrees of freedom are asked of a model that has weights of its own."""
    model = call.argument("obj", 0)
    if not isinstance(model, Call) or call.argument("test", 4) not in (None, "Satterthwaite"):
        return False
    return bool(model.kwargs.keys() & {"weights", "W"}) or not model.argument("weighted", default=True)


def from_joint_tests(call: Call, r: AskR) -> Any:
    """The table with z tests, and each row's degrees of freedom from the HTZ test of that row alone."""
    source = """local({x <- $1; V <- clubSandwich::vcovCR(x, $2, $3); table <- $4; L <- rbind($5)
table$df <- apply(L, 1, function(row) clubSandwich::Wald_test(x, t(row), V)$df_denom)
half <- table$SE * qt((1 + attr(table, "level")) / 2, table$df)
table$CI_L <- table$Est - half; table$CI_U <- table$Est + half
if (!is.null(table$p_val)) table$p_val <- 2 * pt(-abs(table$Est / table$SE), table$df)
table})"""
    given = call.argument("obj", 0), _cluster(call), call.argument("vcov", 1)
    return r(Code(source, (*given, call.replacing(test="z"), call.argument("contrasts", 2))))


# For each hypothesis, the least eigenvalue of the correlations of its contrasts.
_HYPOTHESES = """local({x <- $1; V <- as.matrix($2); L <- $3; if (is.function(L)) L <- L(coef(x))
lapply(unname(if (is.list(L)) L else list(L)), function(rows) {
  if (is.function(rows)) rows <- rows(coef(x))
  S <- rows %*% V %*% t(rows)
  if (all(is.finite(S), diag(S) > 0)) min(eigen(cov2cor(S), symmetric = TRUE)$values) else 0
})})"""
_OF_A_JOINT_TEST = ["Fstat", "delta", "df_denom", "p_val"]


def _singular(call: Call, r: AskR) -> list[bool]:
    """For each joint hypothesis of a call, whether the robust covariance of its contrasts is singular."""
    if call.function == "clubSandwich::Wald_test":
        model, contrasts = call.argument("obj", 0), call.argument("constraints", 1)
        covariance = Code("clubSandwich::vcovCR(x, $1, $2)", (_cluster(call), _estimator(call)))
        if _cluster(call) is None:
            covariance = Code("clubSandwich::vcovCR(x, type = $1)", (_estimator(call),))
    else:
        is_anova = call.function == "metafor::anova.robust.rma"
        model, covariance = call.args[0] if is_anova else call, Code("x$vb")
        tested = Code("if (is.null($1)) x$btt else $1", (call.argument("btt"),))
        if isinstance(pattern := call.argument("btt"), str):
            tested = Code("grep($1, rownames(x$beta))", (pattern,))
        contrasts = call.argument("X", default=Code("diag(x$p)[$1, , drop = FALSE]", (tested,)))
    try:
        return [least < 1e-10 for least in r(Code(_HYPOTHESES, (model, covariance, contrasts)))]
    except RRefusedError:
        return []


def has_singular_hypothesis(call: Call, r: AskR) -> bool:
    return any(_singular(call, r))


def without_singular_tests(call: Call, r: AskR) -> Any:
    """A lone test is refused. Beside other results, it is NaN."""
    if call.function.startswith("metafor::robust"):
        return dict.fromkeys(("QM", "QMp", "QMdf[1]", "QMdf[2]"), math.nan)
    singular = _singular(call, r)
    if call.function == "metafor::anova.robust.rma":
        return dict.fromkeys(("QM", "QMp", "QMdf[2]"), math.nan) if "X" in call.kwargs else REFUSES
    theirs = r(call)
    if isinstance(theirs, pd.DataFrame):
        if "hypothesis" not in theirs:
            return REFUSES
        theirs.loc[np.repeat(singular, len(theirs) // len(singular)), _OF_A_JOINT_TEST] = math.nan
        return theirs
    for table, is_singular in zip(
        theirs.values() if isinstance(theirs, Mapping) else theirs, singular, strict=True
    ):
        if is_singular:
            table[_OF_A_JOINT_TEST] = math.nan
    return theirs


def has_no_df_but_for_rounding(call: Call, r: AskR) -> bool:
    try:
        return bool(r(Code("with($1, isTRUE(abs($2) < 1e-5))", (call, Code(_df_of(call))))))
    except RRefusedError:
        return False


def _df_of(call: Call) -> str:
    return "QMdf[2]" if call.function.startswith("metafor::") else "df_denom[1]"


def with_no_df(call: Call, r: AskR) -> dict[str, float]:
    """Hotelling's test on exactly 0 degrees of freedom has a statistic of 0, and no p-value."""
    if call.function.startswith("metafor::"):
        return {"QM": 0.0, "QMdf[2]": 0.0, "QMp": math.nan}
    return {"[1,Fstat]": 0.0, "[1,delta]": 0.0, "[1,df_denom]": 0.0, "[1,p_val]": math.nan}
