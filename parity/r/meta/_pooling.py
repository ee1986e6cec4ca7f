"""The components of one meta-analysis: the two models, the prediction interval and the heterogeneity."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import inf, isnan, nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from parity._core.degenerate import held_warnings, warn_degenerate
from parity._core.types import Floats
from parity._core.wald import JointTest, critical_value, ratio, two_sided_pvalue, wald_interval
from parity.meta import Fit, FittedModel, heterogeneity_intervals
from parity.meta._internal import (
    Model,
    Studies,
    between_study_share,
    fit_studies,
    h_interval,
    kenward_roger,
    q_about,
)
from parity.r._objects.defects import warn_defect
from parity.r.meta._options import Options
from parity.r.meta._studies import Outcomes, StudyTable

Parts = dict[str, Any]
# Only a model of independent effects has Hartung and Knapp's errors, or Kenward and Roger's.
NO_ADJUSTED_ERRORS = dict.fromkeys(
    (
        *("df.hakn.ci", "seTE.hakn.ci", "seTE.hakn.adhoc.ci", "df.kero", "seTE.kero"),
        *("df.hakn.pi", "seTE.hakn.pi", "seTE.hakn.adhoc.pi"),
    ),
    nan,
)


class Later(NamedTuple):
    """A component that takes long, and so is computed when it is first read."""

    compute: Callable[[], Any]


class PooledParts(NamedTuple):
    """The components, and the native random-effects fit that they come from, if any study has an effect."""

    parts: Parts
    fit: FittedModel | None


def inference(
    suffix: str, estimate: Any, se: Any, level: float, null: float = 0.0, df: Floats | float | None = None
) -> Parts:
    """An estimate with its Wald test and interval, under R's names."""
    statistic = ratio(estimate - null, se)
    lower, upper = wald_interval(estimate, se, level, df)
    values = (estimate, se, statistic, two_sided_pvalue(statistic, df), lower, upper)
    names = ("TE", "seTE", "statistic", "pval", "lower", "upper")
    return {name + suffix: value for name, value in zip(names, values, strict=True)}


def warn_null_ignored() -> None:
    warn_defect("meta-null-effect-ignored", "R's statistic tests an effect of 0, whatever `null.effect` is.")


def q_test(suffix: str, q: float, df: int | float) -> Parts:
    pvalue = JointTest.from_wald(q, int(df)).pvalue if df > 0 else nan
    return {f"Q{suffix}": q, f"df.Q{suffix}": df, f"pval.Q{suffix}": pvalue}


def with_limits(name: str, values: Any) -> Parts:
    return dict(zip((name, f"lower.{name}", f"upper.{name}"), values, strict=True))


def shares_of_q(suffix: str, q: float, df: float, level: float, h2: float | None = None) -> Parts:
    """H and I², with their intervals. An `h2` that comes from τ² in place of Q has none."""
    h = h_interval(q, df, level) if h2 is None or not df else np.array([sqrt(h2), nan, nan])
    return with_limits(f"H{suffix}", h) | with_limits(f"I2{suffix}", 1 - h**-2)


def tau_limits(suffix: str, limits: Callable[[], Any]) -> Parts:
    once = cache(limits)
    return {
        f"lower.tau2{suffix}": Later(lambda: once()[0]),
        f"upper.tau2{suffix}": Later(lambda: once()[1]),
        f"lower.tau{suffix}": Later(lambda: np.sqrt(once()[0])),
        f"upper.tau{suffix}": Later(lambda: np.sqrt(once()[1])),
    }


def tau2_interval(fit: Fit, options: Options) -> tuple[float, float]:
    """Jackson's interval weights by 1/se, and Biggerstaff and Jackson's by 1/se²."""
    method, level = options.method_tau_ci, options.level_hetstat
    if not method:
        return nan, nan
    if method == "QP":
        return heterogeneity_intervals(fit, confidence_level=level).tau2[1:]
    weighted = replace(fit.studies, weights=fit.vi ** (-0.5 if method == "J" else -1))
    general = fit_studies(weighted, Model("GENQ"))
    return heterogeneity_intervals(general, method="generalized-q", confidence_level=level).tau2[1:]


def estimable(table: StudyTable, outcomes: Outcomes) -> Studies:
    """The studies that inverse variances can pool."""
    rows = np.flatnonzero(table.included & np.isfinite(outcomes.TE) & np.isfinite(outcomes.seTE))
    return Studies(outcomes.TE[rows], outcomes.seTE[rows] ** 2, None, ("intercept",), True, None, rows)


def by_inverse_variance(table: StudyTable, outcomes: Outcomes, options: Options) -> PooledParts:
    """A study with an infinite standard error has no weight, but counts in `k`."""
    studies = estimable(table, outcomes)
    k = int(np.count_nonzero(table.included & ~np.isnan(outcomes.TE) & ~np.isnan(outcomes.seTE)))
    centre = options.TE_tau if outcomes.centre is None else outcomes.centre
    q = held = fit = None
    if centre is not None and len(studies.rows) and options.method_tau == "DL":
        q, held = q_about(studies, centre)
    if options.tau_preset is not None:
        held = options.tau_preset**2
    if len(studies.rows):
        fit = fit_studies(studies, Model(options.method_tau, tau2=held))
    parts = {"k": k, "k.study": k} | _common_effect(studies, outcomes, options, fit.tau2 if fit else nan)
    parts |= _random_effects(fit, k, outcomes, options) | _heterogeneity(fit, q, options)
    if k and not fit:  # Every standard error is infinite, and so are those of the pooled effects.
        endless = ("seTE.random", "seTE.classic", "df.random", *["seTE.predict"] * (k > 1))
        parts |= dict.fromkeys((*endless, *["seTE.common"] * (not outcomes.common)), inf) | {"df.Q": 0}
    se = fit.se if fit else nan
    return PooledParts(parts | rb_parts(studies, outcomes, parts["tau2"], se, parts["Q"], options), fit)


def spread(weights: Floats, studies: Studies, count: int) -> Floats:
    """A weight for each of `count` studies, which is 0 for those that are not pooled."""
    every = np.zeros(count)
    every[studies.rows] = weights
    return every


def _common_effect(studies: Studies, outcomes: Outcomes, options: Options, tau2: float) -> Parts:
    weights, estimate, se = spread(1 / studies.vi, studies, len(outcomes.TE)), nan, nan
    if outcomes.common:
        estimate, se, weights = outcomes.common
    elif len(studies.rows):
        model = Model(tau2=tau2 if options.method_common_ci == "IVhet" else 0.0)
        fit = fit_studies(replace(studies, weights=1 / studies.vi), model)
        estimate, se = fit.estimate, fit.se
    return {"w.common": weights} | inference(".common", estimate, se, options.level_ma, outcomes.null)


def _random_effects(fit: Fit | None, k: int, outcomes: Outcomes, options: Options) -> Parts:
    if fit is None:
        nothing = {"w.random": np.zeros(len(outcomes.TE)), "df.random": nan, "seTE.classic": nan}
        nothing |= inference(".random", nan, nan, options.level_ma) | prediction(nan, nan, nan, nan, options)
        return nothing | NO_ADJUSTED_ERRORS
    classic, hakn, kero, kero_df = fit.se, nan, nan, nan
    method, predict = options.method_random_ci if k > 1 else "classic", options.method_predict
    if fit.k > 1:
        with held_warnings():
            hakn = fit_studies(fit.studies, fit.model._replace(test="knha", tau2=fit.tau2)).se
        hakn *= sqrt(fit.q_df / (k - 1))
        kero, kero_df = kenward_roger(fit)
    se, df = classic, inf
    if method == "HK":
        se, df = _adjusted_hakn(fit, hakn, k - 1, options)
        if se == 0:
            warn_degenerate('Hartung and Knapp\'s error of identical effects is 0; give adhoc_hakn_ci="se".')
    elif method == "KR":
        se, df = kero, kero_df
    for_prediction = max(hakn, classic) if options.adhoc_hakn_pi and k > 2 else hakn
    errors = {"HK": for_prediction, "KR": kero}
    degrees = {"KR": kero_df, "KR-PR": kero_df - 1}.get(predict, prediction_df(k, options))
    return {
        "w.random": spread(fit.raw_weights, fit.studies, len(outcomes.TE)),
        **inference(".random", fit.estimate, se, options.level_ma, outcomes.null, df),
        "method.random.ci": method,
        "df.random": df,
        "seTE.classic": classic,
        "df.hakn.ci": df if method == "HK" and df < inf else nan,
        "seTE.hakn.ci": hakn,
        "seTE.hakn.adhoc.ci": {"classic": nan, "HK": se, "KR": hakn}[method],
        "df.kero": kero_df if "KR" in (method, predict) else nan,
        "seTE.kero": kero,
        "df.hakn.pi": k - 1 if predict == "HK" and k > 1 else nan,
        "seTE.hakn.pi": hakn,
        "seTE.hakn.adhoc.pi": for_prediction,
        **prediction(fit.estimate, errors.get(predict[:2], classic), fit.tau2, degrees, options),
    }


def _adjusted_hakn(fit: Fit, se: float, df: int, options: Options) -> tuple[float, float]:
    """Hartung and Knapp's error and its degrees of freedom, unless `adhoc_hakn_ci` finds it too small."""
    rule, level = options.adhoc_hakn_ci, options.level_ma
    if rule in ("", "se"):
        return (max(se, fit.se) if rule else se), df
    rival = fit.se if rule == "ci" else fit_studies(fit.studies, Model("DL")).se
    if se * critical_value(level, df) >= rival * critical_value(level):
        return se, df
    return fit.se, (inf if rule == "ci" else df)


def prediction_df(k: int, options: Options) -> float:
    """NaN where R gives no interval. With Hartung and Knapp's error it needs two degrees of freedom."""
    df = {"HTS": k - 2, "HK-PR": k - 2, "S": inf, "": nan}.get(options.method_predict, k - 1)
    return df if df > ("HK" in options.method_predict) else nan


def prediction(estimate: float, se: float, tau2: float, df: float, options: Options) -> Parts:
    total, df = (sqrt(se**2 + tau2), df) if df > 0 else (nan, nan)
    lower, upper = wald_interval(estimate, total, options.level_predict, df)
    parts = {"seTE.predict": total, "df.predict": df, "lower.predict": lower, "upper.predict": upper}
    return parts | ({"method.predict": "", "adhoc.hakn.pi": ""} if isnan(total) else {})


def prediction_of_model(fit: FittedModel, k: int, options: Options) -> Parts:
    """The prediction interval of a GLMM or a three-level model."""
    df = prediction_df(k, options)
    parts = prediction(fit.estimate, fit.se, float(np.sum(fit.variance_components)), df, options)
    return parts | {name: prediction_limit(parts[name], df) for name in ("lower.predict", "upper.predict")}


def prediction_limit(value: Any, df: Any) -> Later:
    """Whoever reads it is told if R has a limit without the degrees of freedom for it."""

    def read() -> Any:
        if np.isnan(df).any():
            warn_defect("meta-prediction-without-df", "R takes the normal distribution, as t is undefined.")
        return value

    return Later(read)


def _heterogeneity(fit: Fit | None, q: float | None, options: Options) -> Parts:
    df = fit.q_df if fit else nan
    h2 = fit.h2 if fit and q is None and options.method_I2 == "tau2" else None
    if q is None:
        q = fit.q if fit else nan
    estimated = fit if fit and df and fit.model.tau2 is None else None
    tau2 = fit.tau2 if fit and (df or options.tau_preset is not None) else nan
    method = options.method_tau_ci if estimated and df > 1 else ""
    return {
        **q_test("", q, df),
        "tau2": tau2,
        "se.tau2": estimated.tau2_se if estimated else nan,
        "tau": sqrt(tau2),
        "method.tau.ci": method,
        **tau_limits("", lambda: tau2_interval(estimated, options) if estimated and method else (nan, nan)),
        **shares_of_q("", q, df, options.level_hetstat, h2),
    }


def rb_parts(
    studies: Studies, outcomes: Outcomes, tau2: float, se: float, q: float, options: Options
) -> Parts:
    """R_b. Few look at its limits, so R's defect in them is told only to those who do."""
    if len(studies.rows) < 2:
        return with_limits("Rb", [nan] * 3)
    share = cache(lambda: between_study_share(studies, tau2, se, q, options.level_hetstat))
    has_strays = np.count_nonzero(~np.isnan(outcomes.seTE)) > len(studies.rows) or outcomes.has_void_studies

    def limit(position: int) -> float:
        if has_strays or options.level_ma != options.level_hetstat:
            warn_defect("meta-rb-limits", "R counts studies that are not pooled, and uses `level.ma`.")
        return float(share()[position])

    return with_limits("Rb", [Later(lambda: share()[0]), Later(lambda: limit(1)), Later(lambda: limit(2))])
