"""The components that a GLMM replaces."""

from __future__ import annotations

from math import inf, nan, sqrt

import numpy as np
import pandas as pd

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import Floats
from parity.errors import UnsupportedError
from parity.meta import CountFit
from parity.meta._internal import Model, Studies, pool_counts
from parity.r._objects.defects import warn_defect
from parity.r.meta._options import Options
from parity.r.meta._pooling import (
    NO_ADJUSTED_ERRORS,
    Parts,
    PooledParts,
    inference,
    prediction,
    prediction_df,
    prediction_of_model,
    q_test,
    shares_of_q,
    tau_limits,
    with_limits,
)
from parity.r.meta._studies import CountModel, Outcomes


def fit_glmm(
    counts: CountModel, outcomes: Outcomes, *, random: bool, design: Floats | None = None
) -> CountFit:
    """`design` has a row for each usable study. Without residual degrees of freedom, τ² is 0."""
    rows = np.flatnonzero(counts.usable)
    names = ("intercept",) if design is None else tuple(map(str, range(design.shape[1])))
    studies = Studies(outcomes.TE[rows], outcomes.seTE[rows] ** 2, design, names, design is None, None, rows)
    structure, method = (counts.random, "ML") if random and len(rows) > len(names) else (counts.common, "EE")
    return pool_counts(structure, counts.columns, studies, Model(method))


def glmm_shares(suffix: str, fit: CountFit, options: Options) -> Parts:
    """H and I², from Wald's test of heterogeneity."""
    if options.level_ma != options.level_hetstat and fit.q_df:
        warn_defect("meta-glmm-heterogeneity-level", "R's intervals for H and I^2 are at `level.ma`.")
    return shares_of_q(suffix, fit.wald_heterogeneity.statistic, fit.q_df, options.level_hetstat)


def _endless_effect(counts: CountModel) -> float:
    """±∞ if a group has no events, or only events, in every study; and else 0."""
    columns, groups = counts.columns.take(counts.usable), ("1", "2") if "events1" in counts.columns else ("",)
    for group, sign in zip(groups, (1, -1), strict=False):
        events = columns[f"events{group}"]
        if not events.any():
            return -sign * inf
        if (events == columns.get(f"n{group}")).all():
            return sign * inf
    return 0.0


def _without_maximum(effect: float, k: int, df: float, outcomes: Outcomes, options: Options) -> Parts:
    """What the results approach as the effect grows. They say nothing, and show no heterogeneity."""
    if options.warn:
        warn_degenerate("A group has no events, or only events, in every study, so the effect is infinite.")
    tau2 = 0.0 if k > 1 else nan
    parts = prediction(0, inf, 0, prediction_df(k, options), options) | _heterogeneity(0, 0, k - 1, tau2)
    for model in ("common", "random"):
        parts |= inference(f".{model}", 0, inf, options.level_ma, outcomes.null, df) | {f"TE.{model}": effect}
    return parts | shares_of_q("", 0, k - 1, options.level_hetstat) | {"seTE.classic": inf, "se.tau2": nan}


def _heterogeneity(wald: float, likelihood_ratio: float, df: int, tau2: float) -> Parts:
    tests = pd.Series([wald, likelihood_ratio], ["Wald", "LRT"], dtype=float)
    return {
        "Q": tests,
        "df.Q": np.full(2, df or nan),
        "pval.Q": np.array([q_test("", q, df)["pval.Q"] for q in tests]),
        "tau2": tau2,
        "tau": sqrt(tau2),
    }


def by_glmm(plain: PooledParts, counts: CountModel, outcomes: Outcomes, options: Options) -> PooledParts:
    """`plain` is the analysis by inverse variances, whose `k` counts the studies that have an effect."""
    k = plain.parts["k"]
    if not counts.usable.any():
        return plain
    if options.method_random_ci == "HK" and k != counts.usable.sum():
        raise UnsupportedError(
            Argument("method_random_ci", "HK"),
            " is not supported where a GLMM leaves out studies without events.",
        )
    df = k - 1 if options.method_random_ci == "HK" and k > 1 else inf
    parts = plain.parts | {
        **dict.fromkeys(("w.common", "w.random"), np.full(len(outcomes.TE), nan)),
        "df.random": df,
        **NO_ADJUSTED_ERRORS,
        "method.tau.ci": "",
        **tau_limits("", lambda: (nan, nan)),
        **with_limits("Rb", [nan] * 3),
    }
    if effect := _endless_effect(counts):
        return PooledParts(parts | _without_maximum(effect, k, df, outcomes, options), None)
    common, random = (fit_glmm(counts, outcomes, random=each) for each in (False, True))
    parts |= {
        **inference(".common", common.estimate, common.se, options.level_ma, outcomes.null),
        **inference(".random", random.estimate, random.se, options.level_ma, outcomes.null, df),
        "seTE.classic": random.se,
        **prediction_of_model(random, k, options),
        **_heterogeneity(
            random.wald_heterogeneity.statistic, random.q, random.q_df, random.tau2 if k > 1 else nan
        ),
        "se.tau2": random.tau2_se if counts.random.nodes is None else nan,  # lme4 gives none.
        **glmm_shares("", random, options),
    }
    return PooledParts(parts, random)
