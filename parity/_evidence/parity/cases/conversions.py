"""Native effect measures, intervals for τ², aggregation and the like, against metafor and `lm`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from parity import meta
from parity._evidence.meta_data import TIGHT, studies, with_tight_numerics
from parity._evidence.metafor.cases.matreg import CORRELATIONS, COVARIANCES, ERRORS
from parity._rsession.expressions import Call, Code, r_function
from parity.validation._internal import ITERATIVE, Case, Contract

_TABLE = {"events1": [4, 0, 31], "n1": [20, 35, 90], "events2": [9, 3, 22], "n2": [20, 35, 90]}
_MEANS = {"mean1": [5.1, 6, 4.2], "sd1": [1.2, 2, 1.5], "mean2": [4, 5.9, 2.1], "sd2": [1.4, 1.7, 1.1]}
_SIZES, _CHANGE = {"n1": [20, 35, 9], "n2": [22, 30, 48]}, {"r": [0.5, -0.1, 0.8], "n": [20, 35, 9]}
_ONE = {"mean": [5.1, 6], "sd": [1.2, 2], "n": [20, 35]}
_INPUTS: dict[str, dict[str, Any]] = {
    "PHI ZPHI YUQ YUY PBIT OR2D OR2DL OR2DN": _TABLE,
    "IRSD": {"events1": [4, 0], "time1": [100, 250], "events2": [9, 12], "time2": [110, 240]},
    "SMD1H CVR RPB ZPB RBIS ZBIS D2OR D2ORL D2ORN CLESN AUCN": _MEANS | _SIZES,
    "SMD1": _MEANS | _SIZES | {"sd1": None},
    "VR": _MEANS | _SIZES | {"mean1": None, "mean2": None},
    "CLES AUC": {"auc": [0.7, 0.45, 0.9], "ties": [0.1, 0, 0.02], **_SIZES},
    "MC SMCRH SMCRP SMCRPH CLESCN AUCCN ROMC CVRC": _MEANS | _CHANGE,
    "SMCR": _MEANS | _CHANGE | {"sd2": None},
    "VRC": _MEANS | _CHANGE | {"mean1": None, "mean2": None},
    "MPRD MPRR MPOR MPORC MPPETO": {"both": [12, 3], "only1": [8, 0], "only2": [3, 5], "neither": [30, 14]},
    "MPORM": _TABLE | {"r": [0.3, 0.1, None], "joint": [None, None, 0.15]},
    "PRZ": {"events": [3, 0], "n": [20, 35]},
    "IRS IRFT": {"events": [3, 0], "time": [20.5, 35]},
    "SMN MNLN CVLN": _ONE,
    "SDLN": _ONE | {"mean": None},
}
_VARIANCES = {"PHI": "ST", "RPB": "CS", "CLESN": "LS3", "CLES": "LS2", "AUC": "MAX"}
_IN_R = {
    "events": "xi",
    "time": "ti",
    "mean": "mi",
    "mean1": "m1i",
    "mean2": "m2i",
    "time1": "t1i",
    "time2": "t2i",
}
_IN_R |= {
    "auc": "ai",
    "ties": "mi",
    "joint": "pi",
    "both": "ai",
    "only1": "bi",
    "only2": "ci",
    "neither": "di",
}


def measure_cases() -> Iterator[Case]:
    for measures, inputs in _INPUTS.items():
        for measure in measures.split():
            given = {name: values for name, values in inputs.items() if values is not None}
            # metafor's releases correct these differently, which the cases of `escalc` cover.
            given |= {"correct": False} if measure in ("CVR", "CVRC") else {}
            yield Case(measure, Call("parity::further_measures", (measure,), given))
    for measure, variance in _VARIANCES.items():
        inputs = next(each for measures, each in _INPUTS.items() if measure in measures.split())
        yield Case(
            f"{measure}-{variance}",
            Call("parity::further_measures", (measure,), inputs | {"variance": variance}),
        )


def _effects(measure: Any, **given: Any) -> dict[str, Any]:
    effects = meta.effect_sizes(measure, **given)
    return {"yi": effects.yi, "vi": effects.vi}


def _effects_in_r(call: Call) -> Code:
    events = ("x1i", "x2i") if "time1" in call.kwargs else ("ai", "ci")
    names = (
        _IN_R
        | dict(zip(("events1", "events2"), events, strict=True))
        | {"variance": "vtype", "correct": "correct"}
    )
    given = {names.get(name, f"{name}i"): values for name, values in call.kwargs.items()}
    given |= {"correct": False} if call.args[0] == "ROMC" else {}
    return Code("lapply($1, as.vector)", (Call("metafor::escalc", call.args, given),))


_TYPES = {
    "generalized-q": "GENQ",
    "higgins-thompson": "HT",
    "wald": "Wald",
    "wald-log": "Wald.log",
    "wald-sqrt": "Wald.sqrt",
}


def interval_cases() -> Iterator[Case]:
    for method in _TYPES:
        yield Case(method, Call("parity::further_tau2_intervals", (studies(1, 8)[["yi", "vi", "w"]], method)))


def _interval(data: Any, method: Any) -> dict[str, Any]:
    fit = meta.fit(data["yi"], data["vi"], method="GENQM", weights=data["w"])
    return {"tau2": list(meta.heterogeneity_intervals(fit, method=method).tau2)}


def _interval_in_r(call: Call) -> Code:
    limits = Code(
        'with($1, {fit <- metafor::rma(yi, vi, weights = w, method = "GENQM", control = $3); '
        "list(tau2 = unname(confint(fit, type = $2)$random[1, ]))})",
        (call.args[0], _TYPES[call.args[1]], TIGHT),
    )
    return with_tight_numerics(Call("identity", (limits,)))


def henmi_copas_cases() -> Iterator[Case]:
    for seed, k, level in ((1, 8, 0.95), (2, 3, 0.9), (5, 40, 0.99)):
        yield Case(f"{k}-studies", Call("parity::henmi_copas", (studies(seed, k)[["yi", "vi"]], level)))


def _henmi_copas(data: Any, level: float) -> dict[str, Any]:
    found = meta.henmi_copas(meta.fit(data["yi"], data["vi"]), confidence_level=level)
    return {
        "estimate": found.estimate,
        "se": found.se,
        "ci": list(found.ci),
        "tau2": found.tau2,
        "level": found.confidence_level,
    }


def _henmi_copas_in_r(call: Call) -> Code:
    found = Code(
        'with(metafor::hc(metafor::rma(yi, vi, data = $1, method = "DL", level = 100 * $2)), '
        "list(estimate = beta, se = se, ci = c(ci.lb, ci.ub), tau2 = tau2, level = $2))",
        call.args,
    )
    return with_tight_numerics(Call("identity", (found,)))


def aggregation_cases() -> Iterator[Case]:
    aggregate, data = r_function("parity::aggregate_effects"), studies(1, 8)
    effects = {"yi": data["yi"].tolist(), "vi": data["vi"].tolist(), "clusters": list("bbbaccca")}
    over_time = {"times": [1, 2, 4, 1, 1, 2, 3, 6], "autocorrelation": 0.7}
    yield Case("correlated", aggregate(**effects, correlation=0.6))
    yield Case("unweighted", aggregate(**effects, correlation=0.3, weighted=False))
    yield Case("over-time", aggregate(**effects, **over_time, correlation=0.2))
    yield Case("outcomes", aggregate(**effects, **over_time, correlation=0.4, outcomes=list("xyxxyyxy")))


def _aggregated(**given: Any) -> dict[str, Any]:
    found = meta.aggregate_effects(**given)
    return {
        "yi": found.yi,
        "vi": found.vi,
        "ki": found.sizes,
        "uninformative": int(found.uninformative.sum()),
    }


def _aggregated_in_r(call: Call) -> Code:
    names = {
        "correlation": "rho",
        "autocorrelation": "phi",
        "outcomes": "obs",
        "clusters": "cluster",
        "times": "time",
    }
    given = {names.get(name, name): value for name, value in call.kwargs.items()}
    effects = Call("metafor::escalc", (), {name: given.pop(name) for name in ("yi", "vi")})
    struct = "CS*CAR" if "obs" in given else "CS+CAR" if "time" in given else "CS"
    return Code(
        "c(lapply($1, as.vector), uninformative = 0)",
        (Call("aggregate", (effects,), given | {"struct": struct, "addk": True}),),
    )


def wald_cases() -> Iterator[Case]:
    variance = r_function("parity::wald_variance")
    yield Case(
        "limits", variance([0.5, -0.3], ci_low=[0.1, None], ci_high=[0.9, 0.2], confidence_level=[0.95, 0.9])
    )
    yield Case("tests", variance([0.5, -0.3, 0.1], z=[2.2, None, None], pvalue=[0.5, 0.004, None]))


def _wald_variance(estimate: Any, **given: Any) -> Any:
    return meta.wald_variance(estimate, **given)


def _wald_in_r(call: Call) -> Code:
    names = {
        "ci_low": "ci.lb",
        "ci_high": "ci.ub",
        "z": "zval",
        "pvalue": "pval",
        "confidence_level": "level",
    }
    given = {names[name]: value for name, value in call.kwargs.items()}
    if "ci.lb" in given:  # Older releases need both limits.
        given["ci.lb"] = Code(
            "ifelse(is.na($1), 2 * $2 - $3, $1)", (given["ci.lb"], call.args[0], given["ci.ub"])
        )
    return Code("$1$vi", (Call("metafor::conv.wald", call.args, given),))


def regression_cases() -> Iterator[Case]:
    regress = r_function("parity::matrix_regression")
    yield Case(
        "sample",
        regress(COVARIANCES, outcome=0, predictors=[1, 2], n=40, means=[10, 2, -3], confidence_level=0.9),
    )
    yield Case("correlations", regress(CORRELATIONS, outcome=2, predictors=[3, 0], n=25))
    yield Case(
        "pooled",
        regress(
            CORRELATIONS, outcome=1, predictors=[0, 3], sampling_covariance=ERRORS, confidence_level=0.95
        ),
    )


def _regressed(matrix: Any, **given: Any) -> dict[str, Any]:
    found = meta.matrix_regression(matrix, **given)
    table = np.column_stack([found.estimate, found.se, found.statistic, found.pvalue, *found.ci])
    fit = {
        "r2": found.r2,
        "omnibus": found.omnibus.statistic,
        "df": found.df,
        "level": found.confidence_level,
    }
    return {"table": table, "covariance": found.covariance, **fit}


_LEAST_SQUARES = """local({
  y <- $2 + 1; x <- $3 + 1; n <- $4; means <- $5; kept <- if (is.null(means)) -1 else TRUE
  data <- sqrt(n - 1) * contr.poly(n)[, seq_len(nrow($1))] %*% chol($1)
  if (!is.null(means)) data <- sweep(data, 2, means, "+")
  fit <- lm(data[, y] ~ data[, x]); shown <- summary(fit)
  list(table = unname(cbind(coef(shown), confint(fit, level = $6))[kept, ]),
       covariance = unname(vcov(fit)[kept, kept]),
       r2 = shown$r.squared, omnibus = shown$fstatistic[[1]], df = fit$df.residual, level = $6)
})"""
_POOLED = """with(metafor::matreg($2 + 1, $3 + 1, $1, V = $4, level = 100 * $5),
  list(table = unname(as.matrix(tab)), covariance = unname(vb), r2 = R2, omnibus = QM, level = $5))"""


def _regressed_in_r(call: Call) -> Code:
    """With `n`, least squares on data that have exactly these moments."""
    source, names = (
        (_LEAST_SQUARES, ("n", "means")) if "n" in call.kwargs else (_POOLED, ("sampling_covariance",))
    )
    given = map(call.kwargs.get, ("outcome", "predictors", *names))
    return Code(source, (*call.args, *given, call.kwargs.get("confidence_level", 0.95)))


_SOLVED: dict[str, Any] = {"tolerances": {"*": ITERATIVE}}
CONTRACTS = [
    Contract("parity::further_measures", measure_cases, python=_effects, in_r=_effects_in_r),
    Contract(
        "parity::further_tau2_intervals", interval_cases, python=_interval, in_r=_interval_in_r, **_SOLVED
    ),
    Contract(
        "parity::henmi_copas", henmi_copas_cases, python=_henmi_copas, in_r=_henmi_copas_in_r, **_SOLVED
    ),
    Contract("parity::aggregate_effects", aggregation_cases, python=_aggregated, in_r=_aggregated_in_r),
    Contract("parity::wald_variance", wald_cases, python=_wald_variance, in_r=_wald_in_r),
    Contract("parity::matrix_regression", regression_cases, python=_regressed, in_r=_regressed_in_r),
]
