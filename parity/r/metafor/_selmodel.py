"""`selmodel`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from parity._core.messages import Argument
from parity._core.types import Bools, Floats
from parity._core.wald import JointTest, two_sided_pvalue, wald_interval, wald_statistic
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import (
    LARGEST_DELTA,
    SMOOTH_SELECTIONS,
    Alternative,
    SelectionFamily,
    SelectionLikelihood,
    step_function,
    study_pvalues,
    vector,
)
from parity.r._objects.generics import generic
from parity.r._objects.printing import (
    LEGEND,
    Printed,
    aligned,
    fixed,
    grid,
    p_clause,
    paragraphs,
    test_columns,
)
from parity.r._objects.twin import match_arg
from parity.r.metafor._options import decimals
from parity.r.metafor._printing import coefficient_table, fit_statistics_lines, moderator_test
from parity.r.metafor._rma_base import FIT_STATISTICS, joint_components
from parity.r.metafor._rma_uni import RmaUni, rma
from parity.r.metafor._vectors import matrix, single

SelectionType = Literal["stepfun", "beta", "halfnorm", "negexp", "logistic", "power"]

_NEGLIGIBLE = 1e-4  # For standard errors, R takes a τ² below this for 0.
_TESTS = ("se", "zval", "pval", "ci.lb", "ci.ub")


class RmaSelmodel(Printed):
    """R's class `rma.uni.selmodel`. `native` is its likelihood."""

    _description = "the result of selmodel()"
    showfit = False

    def _table(self, suffix: str) -> dict[str, Any]:
        estimates = np.ravel(self["delta" if suffix else "beta"])
        return {"estimate": estimates} | {name: self[name + suffix] for name in _TESTS}

    def _test(self, title: str, suffix: str, df: int) -> str | None:
        if math.isnan(self[f"LRTp{suffix}"]):
            return None
        statistic, pvalue = (
            fixed(self[f"LRT{suffix}"], self.digits),
            p_clause(self[f"LRTp{suffix}"], self.digits),
        )
        return f"Test for {title}:\nLRT(df = {df}) = {statistic}, p-val {pvalue}"

    def __repr__(self) -> str:
        is_plain, is_random = self["int.only"], self["method"] == "ML"
        kinds = (
            ("Random-Effects", "Mixed-Effects")
            if is_random
            else ("Equal-Effects", "Fixed-Effects with Moderators")
        )
        title = f"{kinds[not is_plain]} Model (k = {self['k']}{'; tau^2 estimator: ML' * is_random})"
        error = "" if math.isnan(self["se.tau2"]) else f" (SE = {fixed(self['se.tau2'], self.digits)})"
        amount = f"tau^2 (estimated amount of {'total' if is_plain else 'residual'} heterogeneity)"
        variances = [(amount, fixed(self["tau2"], self.digits) + error)]
        variances += [("tau (square root of estimated tau^2 value)", fixed(self["tau2"] ** 0.5, self.digits))]
        weights, rows = self._table(".delta"), [f"delta.{j + 1}" for j in range(np.size(self["delta"]))]
        if isinstance(counts := self["ptable"], pd.DataFrame):
            weights, rows = {"k": counts["k"].to_numpy()} | weights, list(counts.index)
        return paragraphs(
            title,
            fit_statistics_lines(self["fit.stats"]["ML"], self.digits) if self.showfit else None,
            aligned(variances) if is_random else None,
            self._test("Heterogeneity" if is_plain else "Residual Heterogeneity", ".tau2", 1),
            moderator_test(self, self.digits) if self["p"] > 1 else None,
            coefficient_table(
                self._table(""), None if is_plain else list(self["beta"].index), self.digits
            ).removesuffix(f"\n\n{LEGEND}"),
            self._test("Selection Model Parameters", "", self["LRTdf"]),
            "Selection Model Results:",
            grid(test_columns(weights, self.digits), rows if len(rows) > 1 else None, gap=2).replace(
                " NA", "---"
            ),
            LEGEND,
        )


@generic(RmaUni)
def selmodel(
    x: RmaUni,
    type: SelectionType,
    alternative: Alternative = "greater",
    *,
    delta: Sequence[float] | None = None,
    steps: Sequence[float] | float | None = None,
    digits: int | None = None,
) -> RmaSelmodel:
    """`metafor::selmodel`: the model `x` again, by maximum likelihood, with selection on the p-values.

    `steps` are the cutpoints of "stepfun". `delta` fixes the parameters of selection, and NaN estimates one.
    A fit in which an estimate of `delta` runs to a bound is refused: R returns wherever its solver stops.

    >>> fit = rma([0.5, 0.1, 0.6, 0.45, -0.1, 0.7], [0.02, 0.03, 0.04, 0.02, 0.03, 0.05], method="EE")
    >>> selmodel(fit, "stepfun", steps=0.025).delta.round(2).tolist()
    [1.0, 0.32]
    """
    fit = x.ordinary().native
    if fit.studies.weights is not None or not x.setting.weighted or x["tau2.fix"]:
        raise UnsupportedError(Argument("x"), " is not supported with its own weights, or a fixed τ².")
    fit.require_positive_variances()
    side: Any = match_arg("alternative", alternative, ("greater", "less", "two.sided"))
    kind, cuts, selection = _selection(type, steps)
    held = (
        np.full(len(selection.neutral), np.nan)
        if delta is None
        else vector("delta", delta, len(selection.neutral)).copy()
    )
    if cuts is not None and np.isnan(held[0]):
        held[0] = 1
    if (held < 0).any():
        raise InputError(Argument("delta"), " must not be negative.")
    method: Any = fit.method if fit.equal_effects else "ML"
    unselected = rma(fit.yi, fit.vi, mods=fit.studies.x, intercept=False, method=method).native
    likelihood, p = SelectionLikelihood(fit.studies, selection, side), x["p"]
    start = np.concatenate([unselected.coefficients, [unselected.tau2], np.nan_to_num(held, nan=1)])
    free = np.array([*[True] * p, not fit.equal_effects, *np.isnan(held)])
    pvalues = study_pvalues(fit.yi / np.sqrt(fit.vi), side)
    estimates = likelihood.maximum(start, free)
    found = estimates[p + 1 :][np.isnan(held)]
    if ((found < _NEGLIGIBLE) | (found > LARGEST_DELTA - _NEGLIGIBLE)).any():
        raise UnsupportedError(
            f"An estimate of `delta` runs to 0 or to {LARGEST_DELTA:g}, which is not supported. "
            "Fix it with `delta`, or join the `steps` that hold no study."
        )
    is_tau2 = np.arange(len(free)) == p
    is_negligible = estimates[p] < min(_NEGLIGIBLE, fit.vi.min() / 10)
    covariance = likelihood.covariance(estimates, free & ~(is_tau2 & is_negligible))
    ll = float(likelihood(estimates))
    homogeneous = math.nan
    if not fit.equal_effects:
        homogeneous = likelihood(likelihood.maximum(np.where(is_tau2, 0, estimates), free & ~is_tau2))
    parts = _of_coefficients(x, estimates[:p], covariance[:p, :p])
    parts |= {"tau2": float(estimates[p]), "se.tau2": float(np.sqrt(covariance[p, p])), "method": method}
    parts |= _of_selection(
        estimates[p + 1 :], covariance.diagonal()[p + 1 :], selection, fit.confidence_level
    )
    parts |= _ratio_test("", ll - unselected.fit_statistics(restricted=False)[0], len(found))
    parts |= _ratio_test(".tau2", ll - homogeneous, 1) | {"LRTdf": len(found)}
    parts |= {"type": kind, "ptable": _counts(pvalues, cuts), **_of_fit(ll, free, fit.k)}
    return RmaSelmodel(parts, decimals(digits, x.digits), likelihood)


def _selection(kind: str, steps: Any) -> tuple[str, Floats | None, SelectionFamily]:
    """The whole name of the type, the upper ends of its intervals if it has any, and its weights."""
    kind = match_arg("type", kind, ("stepfun", *SMOOTH_SELECTIONS, "negexppow", "trunc", "truncest"))
    if kind in SMOOTH_SELECTIONS and steps is None:
        return kind, None, SMOOTH_SELECTIONS[kind]
    if kind in SMOOTH_SELECTIONS:
        raise UnsupportedError(Argument("steps"), ' is supported only for "stepfun".')
    if kind != "stepfun":
        raise UnsupportedError(Argument("type", kind), " is not supported.")
    cuts = np.union1d(vector("steps", [] if steps is None else steps), [1])
    if not (len(cuts) > 1 and cuts[0] > 0 and cuts[-1] == 1):
        raise InputError(Argument("steps"), " must give one p-value or more between 0 and 1, such as 0.025.")
    return kind, cuts, step_function(cuts)


def _of_coefficients(x: RmaUni, beta: Floats, covariance: Floats) -> dict[str, Any]:
    """As in R, they have z tests, whatever the `test` of the model."""
    se, names, btt = np.sqrt(covariance.diagonal()), x.setting.index, x.setting.btt
    tests = (
        se,
        beta / se,
        two_sided_pvalue(beta / se),
        *wald_interval(beta, se, x.native.confidence_level),
    )
    return {
        **dict.fromkeys(("b", "beta"), matrix(beta[:, None], names, None)),
        **dict(zip(_TESTS, map(single, tests), strict=True)),
        **joint_components(JointTest.from_wald(float(wald_statistic(beta, covariance, btt)), len(btt))),
        **{name: x[name] for name in ("k", "p", "btt", "int.only")},
        "vb": matrix(covariance, names, names),
    }


def _of_selection(
    delta: Floats, variances: Floats, selection: SelectionFamily, level: float
) -> dict[str, Any]:
    se = np.sqrt(variances)
    z = (delta - selection.neutral) / se
    low, high = wald_interval(delta, se, level)
    tests = (se, z, two_sided_pvalue(z), np.maximum(low, 0), high)
    return {"delta": single(delta)} | {
        f"{name}.delta": single(x) for name, x in zip(_TESTS, tests, strict=True)
    }


def _ratio_test(suffix: str, gain: float, df: int) -> dict[str, Any]:
    statistic = float(np.maximum(2 * gain, 0))
    return {
        f"LRT{suffix}": statistic,
        f"LRTp{suffix}": float(special.chdtrc(df, statistic)) if df else math.nan,
    }


def _of_fit(ll: float, free: Bools, k: int) -> dict[str, Any]:
    count = int(free.sum())
    size = max(k, count + 2)
    penalties = np.array([0, 2 * count, count * math.log(k), 2 * count * size / (size - count - 1)])
    table = np.column_stack([[ll, *(penalties - 2 * ll)], np.full(len(FIT_STATISTICS), np.nan)])
    return {"parms": count, "fit.stats": matrix(table, FIT_STATISTICS, ["ML", "REML"])}


def _counts(pvalues: Floats, cuts: Floats | None) -> pd.DataFrame | float:
    """How many studies each interval holds."""
    if cuts is None:
        return math.nan
    ends = [f"{cut:.15g}" for cut in (0, *cuts)]
    width = max(map(len, ends[:-1]))
    labels = [f"{low:{width}} < p <= {high}" for low, high in pairwise(ends)]
    return pd.DataFrame({"k": np.bincount(np.searchsorted(cuts, pvalues), minlength=len(cuts))}, labels)
