"""What R's generics give for the results of `lm` and `glm`."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.r._base.generalized_model import GeneralizedModel
from parity.r._base.linear_model import LinearModel, design_of
from parity.r._language.syntax import parse
from parity.r._objects.number_format import r_format
from parity.r._objects.twin import match_arg, twin


def _limits(object: LinearModel, level: float, df: float) -> pd.DataFrame:
    table, tails = object.native["coefficients"], np.array([1 - level, 1 + level]) / 2
    limits = [table["Estimate"] + t * table["Std. Error"] for t in scipy.stats.t.ppf(tails, df)]
    return pd.concat(limits, axis=1, keys=[f"{percent.strip()} %" for percent in r_format(100 * tails)])


@twin
def confint(object: LinearModel, *, level: float = 0.95) -> pd.DataFrame:
    """`confint` of a linear model."""
    if isinstance(object, GeneralizedModel):
        raise UnsupportedError(
            "confint() does not support the profile limits of a glm; use confint_default()."
        )
    return _limits(object, level, object["df.residual"])


@twin
def confint_default(object: LinearModel, *, level: float = 0.95) -> pd.DataFrame:
    """`confint.default`: Wald's limits, from the normal distribution."""
    return _limits(object, level, np.inf)


@twin
def vcov(object: LinearModel) -> pd.DataFrame:
    """`vcov`: the covariances of the coefficients."""
    return object.fitted_to.covariance


@twin
def logLik(object: LinearModel) -> float:
    """`logLik`: the log-likelihood, as a number."""
    return object.fitted_to.parameters - object.fitted_to.aic / 2


@twin
def AIC(object: LinearModel) -> float:
    """`AIC` of one model."""
    return object.fitted_to.aic


@twin
def BIC(object: LinearModel) -> float:
    """`BIC` of one model."""
    fit = object.fitted_to
    return float(fit.aic + (np.log(len(fit.rows)) - 2) * fit.parameters)


@twin
def residuals(object: LinearModel) -> "pd.Series[float]":
    """`residuals`. Those of a `glm` are the signed roots of the deviance."""
    found: pd.Series[float] = object["residuals"]
    if isinstance(object, GeneralizedModel):
        return object.deviances.clip(lower=0) ** 0.5 * np.sign(found)
    return found


def _design_for(object: LinearModel, newdata: pd.DataFrame) -> pd.DataFrame:
    """The new rows go below the old ones, so that their factors are coded alike."""
    formula, old = object.fitted_to.formula, object.fitted_to.rows
    named = [node.value for node in parse(formula).parts[-1].walk() if node.kind == "name"]
    used = [name for name in dict.fromkeys(named) if name in old]
    if lacking := [name for name in used if name not in newdata]:
        raise InputError(Argument("newdata"), f" lacks the variables {lacking}.")
    both = pd.concat([old[used], newdata[used]], ignore_index=True)
    for name in used:
        if isinstance(old[name].dtype, pd.CategoricalDtype):
            if not both[name].dropna().isin(old[name]).all():
                raise InputError(Argument("newdata"), f" has a level of `{name}` that the model lacks.")
            both[name] = both[name].astype(object).astype(old[name].dtype)
    x, own = design_of(formula, both), design_of(formula, old)
    if not (x.columns.equals(own.columns) and np.allclose(x[: len(old)], own, rtol=1e-13, atol=0)):
        raise UnsupportedError(
            "predict() does not support ",
            Argument("newdata"),
            " with a new level, or for a term such as poly().",
        )
    return x[len(old) :].set_axis(newdata.index)


@twin
def predict(
    object: LinearModel,
    newdata: pd.DataFrame | None = None,
    *,
    type: Literal["link", "response"] = "link",
    interval: Literal["none", "confidence", "prediction"] = "none",
    level: float = 0.95,
) -> Any:
    """`predict`: a Series, or a table of `fit`, `lwr` and `upr` with `interval`, which only `lm` has."""
    fit = object.fitted_to
    x = design_of(fit.formula, fit.rows) if newdata is None else _design_for(object, pd.DataFrame(newdata))
    values, is_glm = x @ object["coefficients"], isinstance(object, GeneralizedModel)
    if match_arg("type", type, ("link", "response")) == "response" and isinstance(object, GeneralizedModel):
        values = object.link.inverse(values)
    if (interval := match_arg("interval", interval, ("none", "confidence", "prediction"))) == "none":
        return values
    if is_glm or (interval == "prediction" and np.any(fit.weights != 1)):
        raise UnsupportedError("predict() does not support this ", Argument("interval"), " for this model.")
    variances = (x @ fit.covariance * x).sum(axis=1) + object.native["sigma"] ** 2 * (
        interval == "prediction"
    )
    half = scipy.stats.t.ppf((1 + level) / 2, object["df.residual"]) * np.sqrt(variances)
    return pd.DataFrame({"fit": values, "lwr": values - half, "upr": values + half})
