"""Adapters for PyMARE."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pymare import meta_regression
from pymare.effectsize import compute_measure

from parity.libraries import Implementation, choose, decline
from parity.libraries._shipped.inputs import alpha_of, columns, effect_cells

library = Implementation("PyMARE", refuses=ValueError)

_CLOSED_FORM = {"EE": "FE", "FE": "FE", "DL": "DL", "HE": "HE"}
_ITERATIVE = {"ML": "ML", "REML": "REML"}
_CORRECTIONS = {"z": "wald", "knha": "knapp-hartung", "adhoc": "knapp-hartung-conservative"}
_R_TAKES_FOR_SINGULAR = 1e-7


class Regression(NamedTuple):
    """What a call of `rma` comes to."""

    results: Any
    method: str
    alpha: float


def _moderators(mods: Any, data: pd.DataFrame | None) -> Any:
    """A matrix, from R's matrix or from a formula that adds columns. Text gets R's dummy variables."""
    if not isinstance(mods, str):
        return None if mods is None else np.asarray(mods, dtype=float)
    parts = []
    for name in map(str.strip, mods.removeprefix("~").split("+")):
        if not isinstance(data, pd.DataFrame) or name not in data or data[name].dtype == "category":
            decline("a formula that does more than add columns")
        if pd.api.types.is_numeric_dtype(data[name]):
            parts += columns(data, name)
        elif not data[name].str.fullmatch("[A-Za-z]+").all():
            decline("levels whose order depends on R's locale")
        else:
            parts += [
                (data[name] == level).to_numpy(float) for level in sorted({*data[name]}, key=str.lower)[1:]
            ]
    return np.column_stack(parts)


@library.model("metafor::rma")
def regression(yi: Any, vi: Any, mods: Any, data: Any, method: str, test: str, level: float) -> Regression:
    effects, variances = columns(data, yi, vi)
    estimator, correction = choose(method, _CLOSED_FORM | _ITERATIVE), choose(test, _CORRECTIONS)
    moderators = _moderators(mods, data)
    design = np.column_stack([np.ones(len(effects)), *([] if moderators is None else [moderators])])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        decline("redundant moderators, which R drops")
    if np.linalg.eigvalsh(design.T @ design).min() < _R_TAKES_FOR_SINGULAR:
        decline("a design that is singular only by R's convention")
    if method == "ML" and not np.all(variances):
        decline("a sampling variance of 0 under ML, where the likelihood has no maximum")
    if len(effects) == design.shape[1] or (test == "knha" and np.ptp(effects) == 0):
        decline("a model that fits exactly, for which it has conventions of its own")
    results = meta_regression(
        effects, variances, moderators, method=estimator, small_sample_correction=correction
    )
    return Regression(results, estimator, alpha_of(level))


def _summary(model: Regression) -> dict[str, Any]:
    effects, heterogeneity = model.results.get_fe_stats(model.alpha), model.results.get_heterogeneity_stats()
    names = {"beta": "est", "se": "se", "pval": "p", "ci.lb": "ci_l", "ci.ub": "ci_u"}
    cells = {"tau2": model.results.tau2} | {part: effects[name].ravel() for part, name in names.items()}
    cells |= {"QE": heterogeneity["Q"], "QEp": heterogeneity["p(Q)"]}
    return cells | ({"I2": heterogeneity["I^2"]} if model.method in ("FE", "DL") else {})


@library.adapter("metafor::rma", 'meta_regression: "FE", "DL", "HE"')
def rma_in_closed_form(method: str, **arguments: Any) -> dict[str, Any]:
    """For R's default test, give `small_sample_correction="wald"`: its own default is Knapp and Hartung's.

    Its I² comes from Q, so it is R's for "FE" and "DL" only.
    """
    choose(method, _CLOSED_FORM)
    return _summary(regression(method=method, **arguments))


@library.adapter("metafor::rma", 'meta_regression: "ML", "REML"', digits=5)
def rma_by_likelihood(method: str, **arguments: Any) -> dict[str, Any]:
    """Its default is ML with Knapp and Hartung's test; R's is REML with `small_sample_correction="wald"`.

    Its cluster-robust errors are, as it documents, another form of CR2 than clubSandwich's.
    """
    choose(method, _ITERATIVE)
    return _summary(regression(method=method, **arguments))


@library.adapter("metafor::confint", "get_re_stats")
def confint(object: Any, level: float | None, control: Any) -> dict[str, Any]:
    """The Q-profile interval for tau²."""
    if not isinstance(object, Regression) or object.method == "FE":
        decline("a model without tau², or of another kind")
    limits = object.results.get_re_stats(alpha=object.alpha if level is None else alpha_of(level))
    if limits["ci_u"] > (control or {}).get("tau2.max", 100):
        decline("a limit beyond R's search, which PyMARE does not cut off")
    return {"random[tau^2,ci.lb]": limits["ci_l"], "random[tau^2,ci.ub]": limits["ci_u"]}


@library.adapter("metafor::escalc", "effectsize.compute_measure")
def escalc(measure: str, data: Any, **inputs: Any) -> dict[str, Any]:
    """MD is "RMD", MN is "RM", COR is "R" and ZCOR is "ZR". Its SMD has another correction and variance."""
    groups = {"m1": "m1i", "m2": "m2i", "sd1": "sd1i", "sd2": "sd2i", "n1": "n1i", "n2": "n2i"}
    mean, correlation = {"m": "mi", "sd": "sdi", "n": "ni"}, {"r": "ri", "n": "ni"}
    measures = {
        "MD": ("RMD", groups),
        "MN": ("RM", mean),
        "COR": ("R", correlation),
        "ZCOR": ("ZR", correlation),
    }
    name, arguments = choose(measure, measures)
    if inputs.keys() != set(arguments.values()):
        decline("input in another form, or further options")
    values = columns(data, *(inputs[argument] for argument in arguments.values()), gaps=True)
    given = dict(zip(arguments, values, strict=True))
    cells = effect_cells(*compute_measure(name, **given))
    if "r" in given:  # By a convention of its own, R gives no variance for four subjects or fewer.
        for row in np.flatnonzero(given["n"] <= 4):
            cells.pop(f"[{row + 1},vi]", None)
    return cells
