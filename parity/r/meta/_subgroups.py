"""The components of an analysis with subgroups."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats, Ints
from parity._core.wald import JointTest, wald_interval, wald_statistic
from parity.meta import Fit, FittedModel
from parity.meta._internal import Model, Studies, between_subgroups, fit_studies
from parity.r._language.vectors import factor_codes
from parity.r._objects.defects import warn_defect
from parity.r.meta._options import Options
from parity.r.meta._pooling import (
    Later,
    Parts,
    inference,
    prediction_df,
    prediction_limit,
    q_test,
    tau_limits,
    warn_null_ignored,
)

_ESTIMATES = ("TE", "seTE", "statistic", "pval", "lower", "upper")
# What each subgroup's own analysis gives as `name`, the whole gives as `name.w`.
OF_EACH = (
    *("k", "k.study", "k.all", "k.TE"),
    *(f"{name}.{model}" for model in ("common", "random") for name in _ESTIMATES),
    *(
        "df.random",
        "seTE.classic",
        "df.hakn.ci",
        "seTE.hakn.ci",
        "seTE.hakn.adhoc.ci",
        "df.kero",
        "seTE.kero",
    ),
    *("seTE.predict", "df.predict", "lower.predict", "upper.predict", "seTE.hakn.pi", "seTE.hakn.adhoc.pi"),
    *("Q", "pval.Q"),
    *(limit + name for name in ("tau2", "tau", "H", "I2", "Rb") for limit in ("", "lower.", "upper.")),
)


def levels_of(subgroup: Any) -> tuple[Ints, list[Any]]:
    """A factor keeps the order of its levels, and other values that of their first occurrence."""
    if isinstance(subgroup, pd.Categorical):
        return factor_codes(subgroup)
    codes, found = pd.factorize(subgroup)
    return codes, found.tolist()


def with_a_mean_each(studies: Studies, codes: Ints) -> Studies:
    """The studies under a model with a mean for each subgroup that has any of them."""
    present = np.unique(codes[studies.rows])
    design = (codes[studies.rows, None] == present).astype(float)
    return replace(studies, design=design, names=tuple(map(str, present)), intercept=False)


def residual_fit(studies: Studies, codes: Ints, options: Options) -> Fit:
    """A mean for each subgroup and one τ², which is 0 if every subgroup has a single study."""
    means = with_a_mean_each(studies, codes)
    return fit_studies(means, Model(options.method_tau if len(means.rows) > len(means.names) else "EE"))


def residual_parts(tau2: Any, q: float, df: int, limits: Callable[[], Any] = lambda: (nan, nan)) -> Parts:
    """The heterogeneity that the subgroups leave, but for H and I²."""
    parts = {"tau2.resid": tau2, "tau.resid": np.sqrt(tau2)}
    return parts | tau_limits(".resid", limits) | q_test(".resid", q, df)


def between(model: str, test: JointTest) -> Parts:
    """An F test has two degrees of freedom."""
    df = test.df if test.df_denominator is None else np.array([test.df, test.df_denominator])
    return {f"Q.b.{model}": test.statistic, f"df.Q.b.{model}": df, f"pval.Q.b.{model}": test.pvalue}


def subgroup_parts(
    whole: Parts, groups: Mapping[str, Mapping[str, Any]], codes: Ints, totals: Mapping[str, Floats]
) -> Parts:
    """Each subgroup's results side by side, and the tests within and between them."""
    index = pd.Index(list(groups), dtype=str)

    def each(name: str) -> Any:
        return np.array([_single(name, group) for group in groups.values()])

    def named(name: str) -> pd.Series[Any]:
        return pd.Series(each(name), index)

    def summed(values: Floats) -> pd.Series[Any]:
        return pd.Series(np.bincount(codes, values), index)

    parts: Parts = {f"{name}.w": Later(partial(named, name)) for name in OF_EACH}
    parts |= {f"{name}.w": Later(partial(summed, values)) for name, values in totals.items()}
    sizes = each("k")
    df = max(int(np.count_nonzero(sizes)) - 1, 0)
    for model in ("common", "random"):
        parts[f"w.{model}.w"] = Later(partial(summed, whole[f"w.{model}"]))
        estimates, errors = each(f"TE.{model}"), each(f"seTE.{model}")
        weighted = np.isfinite(errors) & (errors > 0)
        q = 0.0 if weighted.sum() == 1 else between_subgroups(estimates[weighted], errors[weighted]).statistic
        parts |= q_test(f".b.{model}", q, df)
    q, df_within = float(np.nansum(each("Q"))), float(np.maximum(sizes - 1, 0).sum())
    if whole["three.level"] or whole["method"] == "GLMM":
        q = df_within = nan
    within = q_test("", q, df_within)
    return parts | {
        "df.Q.b": df,
        "Q.w.common": within["Q"],
        "df.Q.w": within["df.Q"],
        "pval.Q.w.common": within["pval.Q"],
        "Q.w.random": nan,
        "pval.Q.w.random": nan,
    }


def _single(name: str, group: Mapping[str, Any]) -> Any:
    """Of a GLMM's two tests, Wald's; and of a three-level model's two variances, their sum."""
    if not np.ndim(value := group[name]):
        return value
    if name == "tau":
        warn_defect("meta-three-level-subgroup-tau", "R adds the two standard deviations.")
    total = np.sum(group["tau2"])
    return {"tau2": total, "tau": sqrt(total)}.get(name, np.ravel(value)[0] if name.endswith("Q") else nan)


def joint_parts(
    model: str, fit: FittedModel, whole: Mapping[str, Any], null: float, options: Options
) -> Parts:
    """The subgroups' estimates and their test from one GLMM or three-level model with a mean for each."""
    present = whole[f"TE.{model}.w"].notna()
    estimates, errors = (
        pd.Series(x, present.index[present]).reindex(present.index) for x in (fit.estimate, fit.se)
    )
    df = fit.q_df if model == "random" and options.method_random_ci == "HK" else None
    if null != 0:
        warn_null_ignored()
    parts = inference(f".{model}.w", estimates, errors, options.level_ma, null, df)
    contrasts = np.diff(np.eye(len(fit.names)), axis=0)
    wald = wald_statistic(contrasts @ fit.coefficients, contrasts @ fit.covariance @ contrasts.T)
    parts |= between(model, JointTest.from_wald(float(wald), len(contrasts), df)) | {"df.Q.b": nan}
    if model == "common":
        return parts
    tau2 = pd.Series(np.sum(fit.variance_components), present.index)
    total = np.sqrt(errors**2 + tau2)
    degrees = np.array([prediction_df(k, options) for k in whole["k.w"]])
    limits = wald_interval(estimates, total, options.level_predict, degrees)
    parts["seTE.predict.w"] = total
    parts["lower.predict.w"], parts["upper.predict.w"] = (prediction_limit(x, degrees) for x in limits)
    unknown = (
        "Rb",
        *(["seTE.classic"] if fit.from_counts else []),
        *(limit + name for name in ("tau2", "tau", "Rb") for limit in ("lower.", "upper.")),
    )
    return parts | {"tau2.w": tau2, "tau.w": np.sqrt(tau2)} | {f"{name}.w": tau2 * nan for name in unknown}
