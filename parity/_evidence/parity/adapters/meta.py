"""parity.meta on the cases of metafor."""

import re
from typing import Any, cast

import numpy as np
import pandas as pd

from parity import meta
from parity._core.types import Floats
from parity._evidence.parity.native import Options
from parity.errors import InputError
from parity.validation._internal import Implementation, choose, decline

NATIVE = Implementation("parity")

_INPUTS = {
    "ai": "events1",
    "ci": "events2",
    "x1i": "events1",
    "x2i": "events2",
    "xi": "events",
    "n1i": "n1",
    "n2i": "n2",
    "ni": "n",
    "t1i": "time1",
    "t2i": "time2",
    "ti": "time",
    "m1i": "mean1",
    "m2i": "mean2",
    "sd1i": "sd1",
    "sd2i": "sd2",
    "mi": "mean",
    "sdi": "sd",
    "ri": "r",
    "di": "d",
    "pi": "pvalue",
}
_NUMERIC_TERMS = re.compile(r"~ *(dose|year)( *\+ *(dose|year))?")


def _named(**cells: Any) -> Options:
    """Cells under R's names, which have a dot for the underscore."""
    return {name.replace("_", "."): value for name, value in cells.items()}


def _tests(result: Any, statistic: str = "zval") -> Options:
    low, high = result.ci
    return {statistic: result.statistic} | _named(se=result.se, pval=result.pvalue, ci_lb=low, ci_ub=high)


def _pooled(fit: meta.FittedModel) -> Options:
    return _tests(fit) | {
        "beta": fit.coefficients,
        "vb": fit.covariance,
        "k": fit.k,
        "QE": fit.q,
        "QEp": fit.q_pvalue,
    }


def _level(level: float | None) -> float | None:
    return None if level is None else level / 100 if level > 1 else decline("a level given as a share")


def _column(values: Any, data: Any) -> Floats:
    """Numbers, or the column of `data` that a bare name stands for."""
    is_name = isinstance(values, str) and data is not None and values in data
    try:
        return np.asarray(data[values] if is_name else values, dtype=float)
    except (TypeError, ValueError):
        decline("an expression in R")


def _inputs(measure: Any, given: Options) -> Options:
    """metafor's columns under their native names."""
    data = given.pop("data", {})
    given = {name: _column(values, data) for name, values in given.items()}
    if len({values.shape for values in given.values()}) > 1:
        decline("columns of unequal lengths")
    if {"bi", "n1i"} <= set(given):
        decline("counts that are given twice over")
    if "bi" in given and {"ai", "ci", "di"} <= set(given):
        given |= {"n1i": given["ai"] + given.pop("bi"), "n2i": given["ci"] + given.pop("di")}
    if not set(given) <= set(_INPUTS):
        decline("other inputs")
    names = dict(_INPUTS)
    if measure in ("ARAW", "AHW", "ABT"):
        names |= {"ai": "alpha", "mi": "items"}
    if measure in ("SMD", "COR", "ZCOR", "SMCC"):
        names["ti"] = "t"
    return {names[name]: values for name, values in given.items()}


def _strictly(function: Any, *args: Any, **options: Any) -> Any:
    """The native API refuses impossible counts, for which metafor gives NA."""
    try:
        return function(*args, **options)
    except InputError as refusal:
        decline(f"input that the native API refuses: {refusal}")


@NATIVE.adapter("metafor::escalc", "meta.effect_sizes")
def _escalc(
    measure: Any, to: Any, drop00: Any, add: Any = None, vtype: Any = "LS", correct: Any = True, **given: Any
) -> Options:
    options = {"variance": vtype, "correct": correct, "add": add, "to": to, "drop00": drop00}
    if "m1i" in given and given.keys() & {"di", "ti"}:
        decline("several sources for one study, of which the native API prefers the means")
    if not isinstance(vtype, str):
        decline("a type of variance for each study")
    effects = _strictly(meta.effect_sizes, measure, **_inputs(measure, given), **options)
    columns = {"yi": effects.yi, "vi": effects.vi}
    return {
        f"[{row},{name}]": value for name, column in columns.items() for row, value in enumerate(column, 1)
    }


@NATIVE.model("metafor::rma")
def _fit(
    yi: Any,
    vi: Any,
    data: Any,
    mods: Any,
    weights: Any,
    method: Any,
    test: Any,
    level: float,
    tau2: Any,
    intercept: bool,
) -> meta.Fit:
    yi, vi, weights = (
        _column(yi, data),
        _column(vi, data),
        None if weights is None else _column(weights, data),
    )
    if not np.min(vi) > 0:
        decline("variances that are missing or 0")
    if isinstance(mods, str):
        if not (_NUMERIC_TERMS.fullmatch(mods) and intercept and isinstance(data, pd.DataFrame)):
            decline("R's formulas")
        mods = data[re.findall(r"\w+", mods)]
    elif mods is not None and (_column(mods, None) == 1).all(axis=0).any():
        decline("a column of ones, which R moves to the front")
    options = {"moderators": mods, "weights": weights, "tau2": tau2, "intercept": intercept}
    fit = _strictly(meta.fit, yi, vi, method=method, test=test, confidence_level=_level(level), **options)
    _decline_small_units(fit.studies.x)
    if method in ("PM", "PMM") and fit.tau2 > 100:
        decline("a root that may lie beyond R's search")
    return cast(meta.Fit, fit)


def _decline_small_units(x: Any) -> None:
    if np.linalg.norm(x, -2) ** 2 <= 1e-7:
        decline("a design in units so small that R takes it for singular")


@NATIVE.adapter("metafor::rma", "meta.fit")
def _rma(**arguments: Any) -> Options:
    fit = _fit(**arguments)
    found = _named(tau2=fit.tau2, I2=fit.i2, H2=fit.h2, QM=fit.omnibus.statistic, QMp=fit.omnibus.pvalue)
    return _pooled(fit) | found | ({} if fit.r2 is None else {"R2": fit.r2})


def _univariate(model: Any) -> meta.Fit:
    return model if isinstance(model, meta.Fit) else decline("a model that the twins fitted")


@NATIVE.adapter("metafor::rma.mh", "meta.mantel_haenszel")
def _mantel_haenszel(measure: Any, correct: bool, level: float, **given: Any) -> Options:
    counts = {name.replace("time", "n"): values for name, values in _inputs(measure, given).items()}
    if len(counts) != 4:
        decline("other inputs")
    options = {
        "measure": measure,
        "correct": correct,
        "confidence_level": _level(level),
        "nan_policy": "omit",
    }
    fit = _strictly(meta.mantel_haenszel, **counts, **options)
    sizes = np.array([counts["n1"], counts["n2"]], dtype=float)
    is_void = fit.cochran and np.isnan(fit.cochran.statistic)
    if (is_void and correct) or (measure == "RR" and np.isnan(fit.estimate) and not sizes.all()):
        decline("a division by 0, for which R gives Inf and the native API NaN")
    found = _pooled(fit)
    if measure == "RD":  # The native limits are cut at ±1.
        del found["ci.lb"], found["ci.ub"]
    for name, test in (("CO", fit.cochran), ("MH", fit.association), ("TA", fit.tarone)):
        found |= {name: test.statistic, f"{name}p": test.pvalue} if test else {}
    return found


@NATIVE.adapter("metafor::rma.peto", "meta.peto")
def _peto(level: float, **given: Any) -> Options:
    fit = _strictly(meta.peto, **_inputs("PETO", given), confidence_level=_level(level), nan_policy="omit")
    return decline("no events, where the native estimate is NaN") if np.isnan(fit.estimate) else _pooled(fit)


@NATIVE.adapter("metafor::confint", "meta.heterogeneity_intervals")
def _confint(object: Any, type: Any, level: Any, control: Any) -> Options:
    method = choose(type, {None: "q-profile", "PL": "profile-likelihood"})
    if _univariate(object).method.startswith("GENQ"):
        decline("the generalised Q statistic")
    found = meta.heterogeneity_intervals(object, method=method, confidence_level=_level(level))  # type: ignore[arg-type]
    if found.tau2.high > (control or {}).get("tau2.max", max(100, 10 * found.tau2.estimate)):
        decline("a limit beyond R's search, which the native API does not cut off")
    return {"random": np.array([found.tau2, found.tau, found.i2, found.h2]), "ci.null": found.empty}


def _refits(fits: meta.Fits) -> Options:
    found = _named(estimate=fits.estimate, Q=fits.q, Qp=fits.q_pvalue, I2=fits.i2, H2=fits.h2)
    return _tests(fits, "zval" if fits.df is None else "tval") | found


@NATIVE.adapter("metafor::leave1out", "meta.leave_one_out")
def _leave1out(x: Any) -> Options:
    if _univariate(x).has_moderators:
        decline("moderators, which only the native API takes")
    return _refits(meta.leave_one_out(x))


@NATIVE.adapter("metafor::cumul", "meta.cumulative")
def _cumul(x: Any) -> Options:
    if _univariate(x).has_moderators:
        decline("moderators, which only the native API takes")
    fits = meta.cumulative(x)
    return _refits(fits) | {"k": fits.k}


@NATIVE.adapter("metafor::influence", "meta.influence")
def _influence(model: Any) -> Options:
    found = meta.influence(_univariate(model))
    measures = _named(rstudent=found.studentized, dffits=found.dffits, cook_d=found.cooks_distance)
    measures |= _named(cov_r=found.covariance_ratio, tau2_del=found.tau2_without, QE_del=found.q_without)
    measures |= {"hat": found.leverage, "weight": found.weight}
    flags = {} if np.isnan(found.dfbetas).any() else {"is.infl": found.influential}  # R may then give NA.
    return {"inf": measures, "dfbs": {"intrcpt": found.dfbetas[:, 0]}} | flags


def _residuals(fit: Any, kind: Any) -> Options:
    found = meta.standardized_residuals(_univariate(fit), kind=kind)
    return {"resid": found.residual, "se": found.se, "z": found.z}


@NATIVE.adapter("metafor::rstandard", "meta.standardized_residuals")
def _rstandard(model: Any, type: Any) -> Options:
    return _residuals(model, type)


@NATIVE.adapter("metafor::rstudent", "meta.standardized_residuals")
def _rstudent(model: Any) -> Options:
    return _residuals(model, "deleted")


def _own_effects(found: Any) -> Options:
    return _named(pred=found.estimate, se=found.se, pi_lb=found.pi.low, pi_ub=found.pi.high)


@NATIVE.adapter("metafor::blup", "meta.shrunken_effects")
def _blup(x: Any, level: Any) -> Options:
    return _own_effects(meta.shrunken_effects(_univariate(x), confidence_level=_level(level)))


@NATIVE.adapter("metafor::ranef", "meta.random_effects")
def _ranef(object: Any, level: Any) -> Options:
    return _own_effects(meta.random_effects(_univariate(object), confidence_level=_level(level)))


@NATIVE.adapter("metafor::regtest", "meta.regression_test")
def _regtest(x: Any, model: Any, predictor: Any) -> Options:
    classical = choose(model, {"rma": False, "lm": True})
    predictor = choose(predictor, {"sei": "se", "vi": "variance"})
    test = meta.regression_test(_univariate(x), predictor=predictor, classical=classical)
    limit = dict(zip(("est", "ci.lb", "ci.ub"), test.limit, strict=True)) if test.limit else {}
    return {
        "zval": test.statistic,
        "pval": test.pvalue,
        "dfs": np.nan if test.df is None else test.df,
    } | limit


@NATIVE.adapter("metafor::ranktest", "meta.rank_test")
def _ranktest(x: Any) -> Options:
    if _univariate(x).has_moderators:
        decline("moderators, which only the native API takes")
    test = meta.rank_test(x)
    return {"tau": test.statistic, "pval": test.pvalue}


@NATIVE.adapter("metafor::trimfill", "meta.trim_and_fill")
def _trimfill(x: Any, side: Any, estimator: Any, maxiter: int, ilim: Any) -> Options:
    if _univariate(x).test != "z" or x.model.tau2 is not None:
        decline("a test or a fixed τ² that the native refit keeps, and metafor drops")
    limits: Any = ilim and sorted(ilim)  # R takes them in either order.
    found = meta.trim_and_fill(x, side=side, estimator=estimator, max_iterations=maxiter, limits=limits)
    if side is None:
        _decline_small_units(np.column_stack([x.studies.x, np.sqrt(x.vi)]))
    counted = _named(k0=found.n_missing, se_k0=found.n_missing_se, side=found.side, fill=found.filled)
    return _pooled(found.fit) | counted | ({} if found.pvalue is None else {"p.k0": found.pvalue})


@NATIVE.adapter("metafor::fsn", "meta.fail_safe_n")
def _fsn(x: Any, vi: Any, data: Any, type: Any, alpha: float, target: Any, method: Any) -> Options:
    choose(type, {"General": "general"} | ({None: "general"} if vi is None else {}))
    if vi is not None:
        x = _strictly(meta.fit, _column(x, data), _column(vi, data), method=method or "REML", test="z")
    if _univariate(x).test != "z":
        decline("a test for which the native API refits, where metafor draws at random")
    found = meta.fail_safe_n(x, alpha=alpha, target=target)
    after = _named(est_fsn=found.estimate_after, pval_fsn=found.pvalue_after)
    return {"fsnum": found.n} | (after if found.n < np.inf else {})
