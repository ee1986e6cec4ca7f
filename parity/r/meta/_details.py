"""The list of methods that ends a printed result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from parity.r.meta._scales import Components, MeasureScale

TAU_METHODS = {
    "DL": "DerSimonian-Laird",
    "PM": "Paule-Mandel",
    "REML": "Restricted maximum-likelihood",
    "ML": "Maximum-likelihood",
    "HS": "Hunter-Schmidt",
    "SJ": "Sidik-Jonkman",
    "HE": "Hedges",
    "EB": "Empirical Bayes",
}
_POOLING = {
    "Inverse": "Inverse variance method",
    "MH": "Mantel-Haenszel method",
    "Peto": "Peto method",
    "Cochran": "Cochran method",
    "SSW": "Sample size method",
    "GLMM": "Generalised linear mixed model",
}
_TAU_INTERVALS = {
    "QP": "Q-Profile",
    "J": "Jackson",
    "BJ": "Biggerstaff and Jackson",
    "PL": "Profile-Likelihood",
}
_ADJUSTMENTS = {"HK": "Hartung-Knapp", "KR": "Kenward-Roger"}
_SMD = {"Hedges": "Hedges' g", "Cohen": "Cohen's d", "Glass": "Glass' delta"}
_TRANSFORMATIONS = {
    **dict.fromkeys(("PLN", "IRLN", "MLN"), "Log transformation"),
    **dict.fromkeys(("PFT", "IRFT"), "Freeman-Tukey double arcsine transformation"),
    "PLOGIT": "Logit transformation",
    "PAS": "Arcsine transformation",
    "IRS": "Square root transformation",
    "ZCOR": "Fisher's z transformation of correlations",
    "PRAW": "Untransformed proportions",
    "IR": "Untransformed rates",
    "COR": "Untransformed correlations",
    "MRAW": "Untransformed (raw) means",
}
_STUDY_INTERVALS = {
    "CP": "Clopper-Pearson",
    "WS": "Wilson score",
    "WSCC": "Continuity-corrected Wilson score",
    "AC": "Agresti-Coull",
    "SA": "Simple approximation",
    "SACC": "Continuity-corrected simple approximation",
    "NAsm": "Normal approximation",
    "Poisson": "Exact Poisson",
    "t": "t-distribution",
}


def details(x: Components, models: Sequence[str], *, with_studies: bool, refits: Any = None) -> str:
    """For these of the two `models`. The degrees of freedom are those of the `refits`, if they are given."""
    lines = [*_pooling(x, models), *_heterogeneity(x, refits is None), *_intervals(x, models, refits or x)]
    lines = [*(lines if x["k.all"] > 1 else []), *_measure(x, with_studies)]
    return "\n- ".join(["Details of meta-analysis methods:", *lines]) if lines else ""


def _pooling(x: Components, models: Sequence[str]) -> Iterator[str]:
    methods = {"common": x["method"], "random": x["method.random"]}
    names: dict[str, Any] = {model: _POOLING.get(methods[model], methods[model]) for model in models}
    if len(set(names.values())) > 1:
        yield f"{names['common']} (common effect model)"
        yield f"{names['random']} (random effects model)"
    elif names:
        variant = "three-level model" if x["three.level"] else x["method"] == "GLMM" and x.get("model.glmm")
        yield names[models[0]] + (f" ({variant})" if variant else "")
    if "common" in models and x["method.common.ci"] == "IVhet":
        yield "Inverse variance heterogeneity method (common effect model)"


def _heterogeneity(x: Components, is_one_analysis: bool) -> Iterator[str]:
    if x["tau.preset"] is not None:
        yield f"Preset square root of between-study variance: tau = {x['tau.preset']:.4f}"
    else:
        shared = "\n  (assuming common tau^2 in subgroups)" * bool(
            x["subgroup"] is not None and x["tau.common"]
        )
        yield f"{TAU_METHODS[x['method.tau']]} estimator for tau^2{shared}"
        if x.get("Q.Cochrane") and is_one_analysis:
            yield "Q and tau^2 measured around the Mantel-Haenszel estimate, as in RevMan 5"
    if is_one_analysis and x["method.tau.ci"] and np.isfinite(x["lower.tau2"]).any():
        yield f"{_TAU_INTERVALS[x['method.tau.ci']]} method for confidence interval of tau^2 and tau"
    yield f"Calculation of I^2 based on {x['method.I2'].replace('tau2', 'tau^2')}"


def _intervals(x: Components, models: Sequence[str], results: Components) -> Iterator[str]:
    def degrees(name: str) -> str:
        found = np.append(results[name], x[name]).round(2)
        known = [f"{df:g}" for df in np.unique(found[np.isfinite(found)])]
        return "" if not known else f" (df = {known[0] if len(known) == 1 else f'{known[0]} to {known[-1]}'})"

    if "random" in models and x["method.random.ci"] in _ADJUSTMENTS:
        name, adhoc = (
            _ADJUSTMENTS[x["method.random.ci"]],
            "\n  (with ad hoc correction)" * bool(x["adhoc.hakn.ci"]),
        )
        if x["method"] == "GLMM" or x["three.level"]:
            yield f"Random effects confidence interval based on t-distribution{degrees('df.random')}"
        else:
            yield f"{name} adjustment for random effects model{degrees('df.random')}{adhoc}"
    if results["prediction"]:
        law = "standard normal distribution" if x["method.predict"] == "S" else "t-distribution"
        adjustment = _ADJUSTMENTS.get(x["method.predict"][:2])
        name = f"{adjustment} prediction" if adjustment else "Prediction"
        yield f"{name} interval based on {law}{degrees('df.predict')}"


def _measure(x: Components, with_studies: bool) -> Iterator[str]:
    if "k0" in x:
        yield f"Trim-and-fill method to adjust for funnel plot asymmetry ({x['type']}-estimator)"
    if x["sm"] == "SMD" and x.get("method.smd") in _SMD:
        yield f"{_SMD[x['method.smd']]} (standardised mean difference)"
    if x["sm"] in _TRANSFORMATIONS:
        yield _TRANSFORMATIONS[x["sm"]]
    if with_studies and x.get("method.ci") in _STUDY_INTERVALS:
        yield f"{_STUDY_INTERVALS[x['method.ci']]} confidence interval for individual studies"
    if added := _corrections(x):
        amount = f" of {added[0]:g}" if len(added) == 1 else ""
        where = "studies with zero cell frequencies" if x.get("method.incr") == "only0" else "all studies"
        yield f"Continuity correction{amount} in {where}"
    if (scale := MeasureScale.of(x)).factor != 1:
        yield f"Events per {scale.factor:g} {scale.unit}"
    if x["null.effect"] is not None and abs(x["null.effect"]) > 0:
        per = f" events per {scale.factor:g} {scale.unit}" * (scale.factor != 1)
        yield f"Null hypothesis: effect is equal to {scale.factor * x['null.effect']:g}{per}"


def _corrections(x: Components) -> list[float]:
    """The amounts that were added to counts, where the results depend on them."""
    if x["method"] == "Peto" or x["sm"] in ("ASD", "PAS", "PFT", "IRS", "IRFT", "IRSD"):
        return []
    if x["method"] == "GLMM" and x.get("method.ci") not in (None, "NAsm"):
        return []
    amounts = [np.ravel(x[name]) for name in ("incr.e", "incr.c", "incr.event") if x.get(name) is not None]
    return [amount for amount in np.unique(np.concatenate([[], *amounts])).tolist() if amount > 0]
