"""Where `rma.mv` misses the maximum. The oracle writes the likelihood with k × k matrices, in plain R."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.metafor.oracles import multivariate
from parity._evidence.oracles.refusal import unless_refused
from parity._rsession.expressions import Call, Code, to_r
from parity.validation._internal import REFUSES, AskR

_MODELS = ("metafor::rma.mv", "metafor::update.rma.mv")
_REFITTING = tuple(f"metafor::{name}.rma.mv" for name in ("cooks.distance", "rstudent", "dfbetas"))
_KINDS = ("sigma2", "tau2", "rho", "gamma2", "phi")
_FAINT = {"tau2.init": 1e-8, "gamma2.init": 1e-8}
_HELD = """local({fit <- $1; kinds <- c("sigma2", "tau2", "rho", "gamma2", "phi")
kinds <- kinds[c(fit$withS, rep(c(fit$withG, fit$withH), each = 2))]
Map(function(fixed, x) unname(ifelse(fixed, x, NA_real_)), fit$vc.fix[kinds], fit[kinds])})"""
_POINT = "with($1, list(ll = fit.stats[1, method], beta = c(beta), ci.lb = ci.lb, ci.ub = ci.ub))"


def _parts(call: Call) -> list[Call]:
    return [part for part in (*call.args, *call.kwargs.values()) if isinstance(part, Call)]


def _models(call: Call) -> list[Call]:
    """The fits of `rma.mv` that a call is, or rests on."""
    return [call] if call.function in _MODELS else [model for part in _parts(call) for model in _models(part)]


def with_models(call: Any, change: Callable[[Call], Call | Code]) -> Any:
    """The call, with a change to each of those fits."""
    if not isinstance(call, Call):
        return call
    if call.function in _MODELS:
        return change(call)
    kwargs = {name: with_models(part, change) for name, part in call.kwargs.items()}
    return Call(call.function, tuple(with_models(part, change) for part in call.args), kwargs)


def _options(model: Call) -> dict[str, Any]:
    """The named arguments of a fit, with those that an update inherits."""
    return (_options(model.args[0]) if model.function != _MODELS[0] and model.args else {}) | dict(
        model.kwargs
    )


def unmoved(model: Call, starts: Mapping[str, Any] | None = None) -> Call:
    """The fit, with R's optimizer allowed no step."""
    if model.args and isinstance(model.args[0], Call) and model.args[0].function in _MODELS:
        model = replace(model, args=(unmoved(model.args[0]), *model.args[1:]))
    bound = {name: value for name, value in model.argument("control", default={}).items() if name == "evtol"}
    return model.replacing(
        control={"optimizer": "optim", "optmethod": "BFGS", "maxit": 0, **bound, **(starts or {})}
    )


def _estimates(model: Call) -> bool:
    options = _options(model)
    if options.get("random") is None or options.get("method") in ("EE", "FE", "CE"):
        return False
    has_inner_levels = re.search(r"~ ?(?! ?1 ?\|)", to_r(options["random"]))
    return bool(has_inner_levels or np.isnan(np.array(options.get("sigma2"), dtype=float)).any())


def estimates_a_variance(call: Call) -> bool:
    return any(map(_estimates, _models(call)))


def estimates_them_once(call: Call) -> bool:
    """A diagnostic that estimates the variances afresh cannot take a fit that is allowed no step."""
    return estimates_a_variance(call) and not (
        call.function in _REFITTING and call.argument("reestimate", default=True)
    )


def has_random_slopes(call: Call) -> bool:
    return any("GEN" in np.atleast_1d(model.argument("struct")).tolist() for model in _models(call))


def _dense(model: Call, result: str, *values: Any) -> Code:
    """The fit only lays out the model. R refuses its own start if a held correlation is far below 0."""
    fit = Code("tryCatch($1, error = function(e) $2)", (unmoved(model), unmoved(model, _FAINT)))
    return Code(f"local({{{multivariate.DENSE}{result}}})", (fit, *values))


def at_maximum(model: Call, r: AskR) -> Call:
    return unmoved(model, r(_dense(model, multivariate.STARTS))) if _estimates(model) else model


@unless_refused
def from_dense_maximum(call: Call, r: AskR) -> Any:
    """R's own result, with its optimizer put on the maximum and allowed no step."""
    options = dict(call.kwargs)
    if options.pop("refit", False) and len(_models(call)) > 1:
        call = with_models(call, lambda model: model.replacing(method="ML"))
    return r(with_models(replace(call, kwargs=options), lambda model: at_maximum(model, r)))


def _chosen(call: Call) -> list[str]:
    """The components that `confint` or `profile` is asked for."""
    return [f"{kind} {call.argument(kind):g}" for kind in _KINDS if call.argument(kind) is not None]


@unless_refused
def dense_intervals(call: Call, r: AskR) -> Any:
    """The profile of the same likelihood, over the range that R searches."""
    model, fixed, chosen = call.args[0], {}, _chosen(call)
    if call.argument("fixed"):
        options = {name: value for name, value in call.kwargs.items() if name not in _KINDS}
        fixed["fixed"] = from_dense_maximum(replace(call, kwargs=options), r)["fixed"]
        if not chosen:
            return fixed
    level, end = call.argument("level"), call.argument("control", default={}).get("vc.max")
    limits = dict(r(_dense(model, multivariate.LIMITS, level, end, chosen or None)))
    parts = []
    for label, values in limits.items() if len(chosen) < 2 else ():
        rows = {label: values} | ({label.replace("^2", ""): np.sqrt(values)} if "^2" in label else {})
        table = pd.DataFrame(list(rows.values()), list(rows), ["estimate", "ci.lb", "ci.ub"])
        parts.append({"random": table, "ci.null": False})
    if not parts:
        return REFUSES
    return fixed | parts[0] if len(parts) == 1 else {str(i + 1): part for i, part in enumerate(parts)}


@unless_refused
def dense_profiles(call: Call, r: AskR) -> Any:
    """R's own profile, with each point replaced by a fit that holds the component and is at its maximum."""
    model = call.args[0]
    found = dict(r(with_models(call, lambda model: at_maximum(model, r))))
    parts = [found] if found["comps"] == 1 else [found[str(i + 1)] for i in range(int(found["comps"]))]
    held = {kind: np.array(x, float, ndmin=1) for kind, x in r(Code(_HELD, (unmoved(model),))).items()}
    free = [(kind, i) for kind, values in held.items() for i in np.flatnonzero(np.isnan(values))]
    wanted = [(kind, i) for kind, i in free if _chosen(call) in ([], [f"{kind} {i + 1}"])]
    for part, (kind, i) in zip(parts, wanted, strict=True):
        for row, value in enumerate(part[kind]):
            values = np.where(np.arange(len(held[kind])) == i, value, held[kind])
            point = r(Code(_POINT, (at_maximum(model.replacing(**{kind: values}), r),)))
            part["ll"][row] = point["ll"]
            for name in ("beta", "ci.lb", "ci.ub"):
                part[name].iloc[row] = point[name]
    return found


def tests_some_coefficients(call: Call) -> bool:
    return "btt" in call.kwargs and "dfs" in call.args[0].kwargs


def omnibus_of_the_fit(call: Call, r: AskR) -> Any:
    """R's own omnibus test, when `btt` is given to `rma.mv`."""
    return r(at_maximum(call.args[0], r).replacing(btt=call.kwargs["btt"]))


def loses_a_variance(call: Call, r: AskR) -> bool:
    """Whether `vcalc` of arms gives NaN, which is not NA, for a variance."""
    if "grp1" not in call.kwargs:
        return False
    return bool(r(Code("tryCatch(any(is.nan(diag($1))), error = function(e) FALSE)", (call,))))


def splits_a_cluster(call: Call, r: AskR) -> bool:
    """Whether `vcalc` gets correlations in columns, and a cluster whose rows are not consecutive."""
    source = "anyDuplicated(rle(paste(eval(quote($1), $3), eval(quote($2), $3)))$values) > 0"
    given = call.argument("cluster", 1), call.argument("subgroup", 2), call.argument("data")
    return "rvars" in call.kwargs and bool(r(Code(source, given)))


def _is_singular(model: Call, r: AskR) -> bool:
    least = "with(eigen(as.matrix($1$V), TRUE, TRUE), min(abs(values)) / max(values))"
    return bool(r(Code(f"tryCatch(isTRUE({least} < 1e-14), error = function(e) FALSE)", (unmoved(model),))))


def has_singular_errors(call: Call, r: AskR) -> bool:
    """Whether V has an eigenvalue that is 0 but for rounding."""
    return any(_is_singular(model, r) for model in _models(call))


@unless_refused
def without_saturated_model(call: Call, r: AskR) -> Any:
    """What R gives where it finds V singular: no QE, and −2 log-likelihood for a deviance."""
    source = """local({fit <- $1; fit$QE <- fit$QEp <- NA_real_
    fit$fit.stats$ML[2] <- -2 * fit$fit.stats$ML[1]; fit})"""
    if call.function in _MODELS:
        return r(Code('$1[c("QE", "QEp", "fit.stats")]', (Code(source, (at_maximum(call, r),)),)))
    return r(with_models(call, lambda model: Code(source, (at_maximum(model, r),))))


def asks_for_component_covariance(call: Call) -> bool:
    return call.argument("cvvc") in (True, "varcor", "varcov") and _estimates(call)


@unless_refused
def with_zero_variances_known(call: Call, r: AskR) -> Any:
    """From the second derivatives of the same likelihood, given the components that are on a boundary."""
    plain = call.replacing(cvvc=False)
    return dict(r(at_maximum(plain, r))) | dict(
        r(_dense(plain, multivariate.COVARIANCE, call.argument("cvvc")))
    )


def has_leverage_above_one(call: Call, r: AskR) -> bool:
    return (
        call.argument("type", 1, "diagonal") == "diagonal"
        and diagonal_of_hat_matrix(call, r).max() > 1 + 1e-9
    )


def diagonal_of_hat_matrix(call: Call, r: AskR) -> Any:
    source = 'local({fit <- $1; setNames(diag(hatvalues(fit, type = "matrix")), names(hatvalues(fit)))})'
    return r(Code(source, (at_maximum(call.args[0], r),)))
