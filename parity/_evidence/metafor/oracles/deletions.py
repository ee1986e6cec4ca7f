"""The diagnostics of `rma.mv` from their definitions, with every refit at the maximum of its likelihood."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.metafor.oracles.rma_mv import at_maximum, estimates_a_variance, unmoved
from parity._evidence.oracles.refusal import unless_refused
from parity._rsession.expressions import Call, Code
from parity.validation._internal import AskR
from parity.validation.errors import RRefusedError

_LAYOUT = """local({fit <- $1; rows <- fit$ids[fit$not.na]; cluster <- eval(quote($2), fit$data)
stopifnot(length(cluster) %in% c(0, fit$k.all))
cluster <- if (is.null(cluster)) fit$slab[fit$not.na] else cluster[rows]
labels <- if (is.null(quote($2))) cluster else sort(unique(cluster))
list(rows = rows, members = match(cluster, labels), labels = as.list(as.character(labels)),
  names = as.list(make.names(rownames(fit$beta))), x = c(fit$X),
  cluster = cluster, slab = fit$slab[fit$not.na], distinct = labels)})"""
# Whether the residuals have fewer covariances than there are distinct, free variances, or hide one of those.
_TOO_FEW = """with($1, method == "REML" && withS && !withG && {
R <- diag(k) - tcrossprod(qr.Q(qr(X))); free <- mf.s[!vc.fix$sigma2]
seen <- unique(lapply(free, function(g) round(R %*% outer(g, g, "==") %*% R, 9)))
length(seen) > choose(k - p + 1, 2) || !all(vapply(seen, function(m) any(m != 0), NA))})"""
# Least squares on whitened rows, which squares no condition number. `whole` has the variances of the refit.
_WITHOUT = """local({fit <- $1; whole <- $2; out <- $3; btt <- if (is.null($4)) seq_len(fit$p) else $4
y <- c(fit$yi); X <- fit$X; M <- as.matrix(whole$M); W <- fit[["W"]]; own <- X[out, , drop = FALSE]
root <- if (is.null(W)) t(solve(chol(M[-out, -out]))) else chol(as.matrix(W)[-out, -out])
to_beta <- qr.solve(root %*% X[-out, , drop = FALSE], root, tol = 1e-12); beta <- to_beta %*% y[-out]
S <- M[out, out] + own %*% to_beta %*% M[-out, -out] %*% t(own %*% to_beta)
e <- c(y[out] - own %*% beta); change <- c(fit$beta - beta)
list(resid = e, se = sqrt(diag(S)), X2 = sum(e * solve(S, e)),
  dfbetas = unname(change / sqrt(diag(whole$vb))),
  cooks = sum(change[btt] * solve(fit$vb[btt, btt], change[btt])))})"""


def refits_a_model(call: Call) -> bool:
    """Whether the call refits a plain model of `rma.mv`, and estimates its variances afresh."""
    model = call.args[0]
    is_plain = isinstance(model, Call) and model.function == "metafor::rma.mv"
    return is_plain and call.argument("reestimate", default=True)


def _layout(call: Call, r: AskR) -> dict[str, Any]:
    found = dict(r(Code(_LAYOUT, (unmoved(call.args[0]), call.argument("cluster")))))
    found |= {name: np.array(found[name], int, ndmin=1) for name in ("rows", "members")}
    return found | {"x": np.array(found["x"]).reshape(-1, len(found["rows"])).T}


def _deletions(call: Call, layout: dict[str, Any], r: AskR) -> Iterator[Any]:
    """For each cluster, its measures; or nothing if the others leave the model undetermined."""
    model, x = call.args[0], layout["x"]
    fit, needed = at_maximum(model, r), max(2, x.shape[1] + estimates_a_variance(model))
    for cluster in range(1, len(layout["labels"]) + 1):
        kept = layout["members"] != cluster
        if kept.sum() < needed or np.linalg.matrix_rank(x[kept]) < x.shape[1]:
            yield {}
            continue
        part = at_maximum(model.replacing(subset=layout["rows"][kept]), r)
        if kept.sum() < x.shape[1] + 5 and r(Code(_TOO_FEW, (part,))):
            yield {}
            continue
        whole = model.replacing(control=part.argument("control", default={}))
        yield r(Code(_WITHOUT, (fit, whole, np.flatnonzero(~kept) + 1, call.argument("btt"))))


@unless_refused
def from_refits_at_maximum(call: Call, r: AskR) -> Any:
    layout = _layout(call, r)
    labels, found = list(layout["labels"]), list(_deletions(call, layout, r))
    if call.function == "metafor::cooks.distance.rma.mv":
        return pd.Series([each.get("cooks", math.nan) for each in found], labels)
    if call.function == "metafor::dfbetas.rma.mv":
        rows = [np.broadcast_to(each.get("dfbetas", math.nan), len(layout["names"])) for each in found]
        return pd.DataFrame(rows, labels, list(layout["names"]))
    residual, se = np.full((2, len(layout["rows"])), math.nan)
    for cluster, each in enumerate(found, 1):
        own = layout["members"] == cluster
        residual[own], se[own] = each.get("resid", math.nan), each.get("se", math.nan)
    effects = {"resid": residual, "se": se, "z": residual / se, "slab": layout["slab"]}
    if call.argument("cluster") is None:
        return effects
    chi2 = np.array([each.get("X2", math.nan) for each in found])
    sizes = np.where(np.isnan(chi2), math.nan, np.bincount(layout["members"])[1:])
    return {
        "obs": effects | {"cluster": layout["cluster"]},
        "cluster": {"X2": chi2, "k": sizes, "slab": layout["distinct"]},
    }


def _fitted_exactly(call: Call, r: AskR) -> list[int]:
    """The effects without which the design loses rank."""
    try:
        x = _layout(call, r)["x"]
    except RRefusedError:
        return []
    return [row for row in range(len(x)) if np.linalg.matrix_rank(np.delete(x, row, axis=0)) < x.shape[1]]


def has_full_leverage(call: Call, r: AskR) -> bool:
    return refits_a_model(call) and bool(_fitted_exactly(call, r))


def undefined_residuals(call: Call, r: AskR) -> dict[str, float]:
    """Such an effect's residual is 0 whatever its value, so it has no variance, and no standardized value."""
    table = "" if call.argument("cluster") is None else "obs$"
    values = {"resid": 0.0, "se": 0.0, "z": math.nan}
    return {f"{table}{name}[{row + 1}]": x for row in _fitted_exactly(call, r) for name, x in values.items()}
