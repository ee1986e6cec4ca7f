"""The bases of R's package splines, as terms of a formula. Each is a frame with R's numbered columns."""

from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import check_width
from parity.r._language.vectors import as_numbers, texts


def bs(
    x: Any,
    df: float | None = None,
    knots: Any = None,
    degree: float = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> pd.DataFrame:
    """B-splines. Beyond the boundary knots, the outer polynomials continue."""
    x = as_numbers(x)
    splines, _ = _splines(x, df, knots, int(degree), int(degree) + intercept, Boundary_knots)
    return _numbered(splines(x)[:, 1 - intercept :])


def ns(
    x: Any, df: float | None = None, knots: Any = None, intercept: bool = False, Boundary_knots: Any = None
) -> pd.DataFrame:
    """Natural cubic splines: the B-splines' combinations that are straight at and beyond the boundary."""
    x = as_numbers(x)
    splines, ends = _splines(x, df, knots, 3, 1 + intercept, Boundary_knots)
    within = np.clip(x, *ends)
    basis = splines(within) + (x - within)[:, None] * splines(within, nu=1)
    curvatures = splines(ends, nu=2)[:, 1 - intercept :]
    straight = np.linalg.qr(curvatures.T, mode="complete")[0][:, 2:]
    return _numbered(basis[:, 1 - intercept :] @ straight)


def _splines(
    x: Floats, df: float | None, knots: Any, degree: int, least_df: int, boundary: Any
) -> tuple[Any, Floats]:
    """Every B-spline, and the boundary knots. Each degree of freedom beyond the least adds a knot."""
    from scipy.interpolate import BSpline

    ends = np.array([np.nanmin(x), np.nanmax(x)]) if boundary is None else np.sort(as_numbers(boundary))
    if degree < 1 or ends.shape != (2,) or not ends[0] < ends[1]:
        raise InputError("a spline needs a degree of 1 or more, and two different boundary knots.")
    if knots is None:
        count = max(int(df or 0) - least_df, 0)
        check_width(count)
        inside = x[(ends[0] <= x) & (x <= ends[1])]
        knots = np.quantile(inside, np.linspace(0, 1, count + 2)[1:-1])
    inner = np.sort(np.atleast_1d(as_numbers(knots)))
    if not ((ends[0] < inner) & (inner < ends[1])).all():
        raise UnsupportedError("A spline supports only knots that lie between its boundary knots.")
    every = np.concatenate([[ends[0]] * (degree + 1), inner, [ends[1]] * (degree + 1)])
    check_width(size := len(every) - degree - 1)
    return BSpline(every, np.eye(size), degree), ends


def _numbered(basis: Floats) -> pd.DataFrame:
    return pd.DataFrame(basis, columns=texts(np.arange(1, basis.shape[1] + 1)))
