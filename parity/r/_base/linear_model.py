"""R's `lm`, as scripts use it for Egger's test and for PET-PEESE."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, stats

from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats
from parity.errors import InputError, UnsupportedError
from parity.r._base.result import BaseResult
from parity.r._language import formulas
from parity.r._objects.number_format import r_format
from parity.r._objects.twin import twin


class FittedTo(NamedTuple):
    """A model's formula, with the rows that were complete."""

    formula: str
    rows: pd.DataFrame
    weights: Floats


class LinearModel(BaseResult):
    """R's `lm`. `native` is its summary."""

    def __init__(self, components: Mapping[str, Any], summary: Any, fitted_to: FittedTo) -> None:
        super().__init__(components, summary)
        self.fitted_to = fitted_to

    def __repr__(self) -> str:
        return f"Coefficients:\n{self['coefficients'].to_string()}"


class LinearModelSummary(BaseResult):
    """R's `summary.lm`."""

    def __repr__(self) -> str:
        lines = [
            f"Coefficients:\n{self['coefficients']}\n",
            f"Residual standard error: {self['sigma']:.4g} on {self['df'][1]} degrees of freedom",
            f"R-squared: {self['r.squared']:.4g}, adjusted: {self['adj.r.squared']:.4g}",
        ]
        if "fstatistic" in self:
            f, *df = self["fstatistic"]
            lines.append(
                f"F = {f:.4g} on {df[0]:g} and {df[1]:g} degrees of freedom, p = {stats.f.sf(f, *df):.4g}"
            )
        return "\n".join(lines)


@twin
def lm(formula: str, data: pd.DataFrame, *, weights: ColumnLike | None = None) -> LinearModel:
    """`lm`: least squares on the complete rows. `summary` gives its tests.

    >>> trials = pd.DataFrame({"z": [1.0, 2.5, 2.0, 4.5], "precision": [1, 2, 3, 4]})
    >>> lm("z ~ precision", trials).coefficients.round(2).abs().tolist()
    [0.0, 1.0]
    """
    w = np.ones(len(data)) if weights is None else np.asarray(weights, dtype=float)
    y = np.asarray(formulas.response(formula, data), dtype=float)
    design = formulas.model_matrix(formula, data, len(data))
    x = pd.DataFrame(design.columns, data.index, design.names)
    if design.intercept:
        x.insert(0, "(Intercept)", 1.0)
    is_complete = ~np.isnan(y + w) & x.notna().all(axis=1).to_numpy()
    x, y, w = x[is_complete], y[is_complete], w[is_complete]
    if np.any(w <= 0):
        raise InputError(Argument("weights"), " must be positive.")
    n, p = x.shape
    weighted = x.to_numpy() * np.sqrt(w)[:, None]
    if n <= p or np.linalg.matrix_rank(weighted) < p:
        raise UnsupportedError(
            "lm() needs more rows than coefficients, and predictors that are not redundant."
        )
    inverse = linalg.pinv(weighted)
    coefficients = pd.Series(inverse @ (y * np.sqrt(w)), x.columns)
    fitted = x @ coefficients
    variance = np.sum(w * (y - fitted) ** 2) / (n - p)
    errors = np.sqrt(variance * np.sum(inverse**2, axis=1))
    table = pd.DataFrame({"Estimate": coefficients, "Std. Error": errors, "t value": coefficients / errors})
    table["Pr(>|t|)"] = 2 * stats.t.sf(table["t value"].abs(), n - p)

    slopes = p - design.intercept
    explained = np.sum(w * (fitted - np.average(fitted, weights=w) * design.intercept) ** 2)
    r_squared = explained / (explained + variance * (n - p)) if slopes else 0.0
    tests: dict[str, Any] = {"coefficients": table, "sigma": np.sqrt(variance), "df": [p, n - p, p]}
    tests |= {"r.squared": r_squared, "adj.r.squared": 1 - (1 - r_squared) * (n - design.intercept) / (n - p)}
    if slopes:
        tests["fstatistic"] = pd.Series(
            {"value": explained / slopes / variance, "numdf": slopes, "dendf": n - p}
        )
    components = {"coefficients": coefficients, "residuals": y - fitted, "fitted.values": fitted}
    fitted_to = FittedTo(formula, data[is_complete], w)
    return LinearModel(components | {"df.residual": n - p}, LinearModelSummary(tests), fitted_to)


@twin
def summary(object: LinearModel) -> LinearModelSummary:
    """`summary` of a linear model: the tests of its coefficients, and how well it fits."""
    found: LinearModelSummary = object.native
    return found


@twin
def confint(object: LinearModel, *, level: float = 0.95) -> pd.DataFrame:
    """`confint` of a linear model."""
    table = summary(object)["coefficients"]
    tails = np.array([1 - level, 1 + level]) / 2
    limits = [table["Estimate"] + t * table["Std. Error"] for t in stats.t.ppf(tails, object["df.residual"])]
    return pd.concat(limits, axis=1, keys=[f"{percent.strip()} %" for percent in r_format(100 * tails)])
