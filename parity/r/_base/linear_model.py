"""R's `lm`, as scripts use it for Egger's test and for PET-PEESE."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy import linalg

from parity._core.messages import Argument
from parity._core.types import ColumnLike, Floats
from parity.errors import InputError, UnsupportedError
from parity.r._base.result import BaseResult
from parity.r._language import formulas
from parity.r._objects.twin import twin


class FittedTo(NamedTuple):
    """A model's formula, with the rows that were complete, and what R's generics work out from them."""

    formula: str
    rows: pd.DataFrame
    weights: Floats
    covariance: pd.DataFrame
    aic: float
    parameters: int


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
            p = scipy.stats.f.sf(f, *df)
            lines.append(f"F = {f:.4g} on {df[0]:g} and {df[1]:g} degrees of freedom, p = {p:.4g}")
        return "\n".join(lines)


def design_of(formula: str, data: pd.DataFrame) -> pd.DataFrame:
    """A formula's columns, under R's names. Levels that do not occur have none."""
    factors = data.select_dtypes("category")
    data = data.assign(**{str(name): x.cat.remove_unused_categories() for name, x in factors.items()})
    design = formulas.model_matrix(formula, data, len(data))
    x = pd.DataFrame(design.columns, data.index, design.names)
    if design.intercept:
        x.insert(0, "(Intercept)", 1.0)
    return x


def complete_design(
    formula: str, data: pd.DataFrame, y: Floats, w: Floats
) -> tuple[pd.DataFrame, Floats, Floats, pd.DataFrame]:
    """The design, the outcomes, the weights and the data, in the rows that have them all."""
    x = design_of(formula, data)
    is_complete = ~np.isnan(y + w) & x.notna().all(axis=1).to_numpy()
    x, y, w = x[is_complete], y[is_complete], w[is_complete]
    if np.any(w <= 0):
        raise InputError(Argument("weights"), " must be positive.")
    if len(x) <= x.shape[1] or np.linalg.matrix_rank(x.to_numpy() * np.sqrt(w)[:, None]) < x.shape[1]:
        raise UnsupportedError(
            "A model needs more rows than coefficients, and predictors that are not redundant."
        )
    return x, y, w, data[is_complete]


@twin
def lm(formula: str, data: pd.DataFrame, *, weights: ColumnLike | None = None) -> LinearModel:
    """`lm`: least squares on the complete rows. `summary` gives its tests.

    >>> trials = pd.DataFrame({"z": [1.0, 2.5, 2.0, 4.5], "precision": [1, 2, 3, 4]})
    >>> lm("z ~ precision", trials).coefficients.round(2).abs().tolist()
    [0.0, 1.0]
    """
    w = np.ones(len(data)) if weights is None else np.asarray(weights, dtype=float)
    y = np.asarray(formulas.response(formula, data), dtype=float)
    x, y, w, rows = complete_design(formula, data, y, w)
    (n, p), intercept = x.shape, "(Intercept)" in x
    weighted = x.to_numpy() * np.sqrt(w)[:, None]
    inverse = linalg.pinv(weighted)
    coefficients = pd.Series(inverse @ (y * np.sqrt(w)), x.columns)
    fitted = x @ coefficients
    variance = np.sum(w * (y - fitted) ** 2) / (n - p)
    errors = np.sqrt(variance * np.sum(inverse**2, axis=1))
    table = pd.DataFrame({"Estimate": coefficients, "Std. Error": errors, "t value": coefficients / errors})
    table["Pr(>|t|)"] = 2 * scipy.stats.t.sf(table["t value"].abs(), n - p)

    slopes = p - intercept
    explained = np.sum(w * (fitted - np.average(fitted, weights=w) * intercept) ** 2)
    r_squared = explained / (explained + variance * (n - p)) if slopes else 0.0
    tests: dict[str, Any] = {"coefficients": table, "sigma": np.sqrt(variance), "df": [p, n - p, p]}
    tests |= {"r.squared": r_squared, "adj.r.squared": 1 - (1 - r_squared) * (n - intercept) / (n - p)}
    if slopes:
        tests["fstatistic"] = pd.Series(
            {"value": explained / slopes / variance, "numdf": slopes, "dendf": n - p}
        )
    components = {"coefficients": coefficients, "residuals": y - fitted, "fitted.values": fitted}
    covariance = pd.DataFrame(variance * inverse @ inverse.T, x.columns, x.columns)
    with np.errstate(divide="ignore"):
        deviance = n * (np.log(2 * np.pi * variance * (n - p) / n) + 1) - np.log(w).sum()
    fitted_to = FittedTo(formula, rows, w, covariance, deviance + 2 * (p + 1), p + 1)
    return LinearModel(components | {"df.residual": n - p}, LinearModelSummary(tests), fitted_to)


@twin
def summary(object: LinearModel) -> LinearModelSummary:
    """`summary` of `lm` or `glm`: the tests of its coefficients, and how well it fits."""
    found: LinearModelSummary = object.native
    return found
