"""The `transf.*` functions, which take an effect between its own scale and that of the analysis.

Each takes a number or an array. A value outside the range of a scale maps to the nearer end, as in R.
A Series keeps its labels. So does a DataFrame, except where R turns a matrix into a plain vector.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import numbers, transforms
from parity.r._objects.twin import twin
from parity.r.metafor._options import Targs
from parity.r.metafor._vectors import single

_KEEP_MATRICES = {"arcsin", "exp_int", "ilogit", "logit", "r2toz", "rtoz", "ztor", "ztor2"}
_KEEP_MATRICES |= {"dtocles", "dtou3", "dtolnor_logis", "lnortod_logis"}


def _transform(function: Callable[..., Any]) -> Callable[..., Any]:
    @np.errstate(all="ignore")
    @wraps(function)
    def quietly(xi: Any, *args: Any, **kwargs: Any) -> Any:
        values = np.asarray(function(numbers("xi", xi), *args, **kwargs))
        if isinstance(xi, pd.Series) and values.shape == xi.shape:
            return pd.Series(values, xi.index)
        if isinstance(xi, pd.DataFrame):
            is_kept = function.__name__.removeprefix("transf_") in _KEEP_MATRICES
            return pd.DataFrame(values, xi.index, xi.columns) if is_kept else single(values.ravel("F"))
        return values if values.ndim else float(values)

    return twin(quietly)


def _target(targs: Any, name: str) -> Any:
    if isinstance(targs, Mapping):
        if others := targs.keys() - {name}:
            raise UnsupportedError(Argument("targs"), f" supports `{name}`, and not `{min(others)}`.")
        targs = targs.get(name)
    if targs is None or ((values := numbers(name, targs)) < 0).any():
        raise InputError(f"`targs` must give `{name}`, which cannot be negative.")
    return values


@_transform
def transf_rtoz(xi: Any) -> Any:
    """Fisher's z of a correlation."""
    return transforms.fisher_z(xi)


@_transform
def transf_ztor(xi: Any) -> Any:
    """The correlation of Fisher's z."""
    return np.tanh(xi)


@_transform
def transf_r2toz(xi: Any) -> Any:
    """Fisher's z of the root of R²."""
    return transforms.fisher_z_of_r2(xi)


@_transform
def transf_ztor2(xi: Any) -> Any:
    """R² from Fisher's z."""
    return transforms.r2_from_fisher_z(xi)


@_transform
def transf_logit(xi: Any) -> Any:
    """The log odds of a proportion."""
    return special.logit(xi)


@_transform
def transf_ilogit(xi: Any) -> Any:
    """The proportion of log odds."""
    return special.expit(xi)


@_transform
def transf_dtocles(xi: Any) -> Any:
    """The probability of superiority, from a standardized mean difference."""
    return special.ndtr(xi / np.sqrt(2))


@_transform
def transf_dtou3(xi: Any) -> Any:
    """Cohen's U₃ of a standardized mean difference."""
    return special.ndtr(xi)


@_transform
def transf_dtolnor_logis(xi: Any) -> Any:
    """The log odds ratio of a standardized mean difference between logistic distributions (Chinn, 2000)."""
    return xi * np.pi / np.sqrt(3)


@_transform
def transf_lnortod_logis(xi: Any) -> Any:
    """The inverse of `transf_dtolnor_logis`."""
    return xi * np.sqrt(3) / np.pi


@_transform
def transf_arcsin(xi: Any) -> Any:
    """The arcsine of the root of a proportion."""
    return transforms.arcsine(xi)


@_transform
def transf_iarcsin(xi: Any) -> Any:
    """The inverse of `transf_arcsin`."""
    return transforms.from_arcsine(xi)


@_transform
def transf_isqrt(xi: Any) -> Any:
    """The inverse of the square root."""
    return transforms.from_square_root(xi)


@_transform
def transf_pft(xi: Any, ni: Any) -> Any:
    """Freeman and Tukey's double arcsine of a proportion among `ni`."""
    n = numbers("ni", ni)
    return transforms.double_arcsine(xi * n, n)


@_transform
def transf_ipft(xi: Any, ni: Any) -> Any:
    """The inverse of `transf_pft` (Miller, 1978)."""
    return transforms.from_double_arcsine(xi, numbers("ni", ni))


@_transform
def transf_ipft_hm(xi: Any, targs: Targs = None) -> Any:
    """`transf_ipft` at the harmonic mean of the sizes in `targs={"ni": ...}`."""
    return transforms.from_pooled_double_arcsine(xi, _target(targs, "ni"))


@_transform
def transf_irft(xi: Any, ti: Any) -> Any:
    """Freeman and Tukey's transform of a rate over the time `ti`."""
    return transforms.freeman_tukey_rate(xi, numbers("ti", ti))


@_transform
def transf_iirft(xi: Any, ti: Any) -> Any:
    """The inverse of `transf_irft`."""
    return transforms.from_freeman_tukey_rate(xi, numbers("ti", ti))


@_transform
def transf_ahw(xi: Any) -> Any:
    """Hakstian and Whalen's transform of Cronbach's alpha."""
    return transforms.cube_root_alpha(np.where(xi > 1, np.nan, xi))


@_transform
def transf_iahw(xi: Any) -> Any:
    """The inverse of `transf_ahw`."""
    return transforms.from_cube_root_alpha(xi.clip(0, 1))


@_transform
def transf_abt(xi: Any) -> Any:
    """Bonett's transform of Cronbach's alpha."""
    return transforms.log_alpha(xi)


@_transform
def transf_iabt(xi: Any) -> Any:
    """The inverse of `transf_abt`."""
    return transforms.from_log_alpha(np.maximum(xi, 0))


@_transform
def transf_exp_int(xi: Any, targs: Targs = None) -> Any:
    """The mean of exp(x) when x is normal around `xi`, with the variance in `targs={"tau2": ...}`."""
    return transforms.lognormal_mean(xi, _target(targs, "tau2"))


@_transform
def transf_ilogit_int(xi: Any, targs: Targs = None) -> Any:
    """The mean proportion when the log odds are normal around `xi`, with variance `targs`."""
    return transforms.normal_mean(special.expit, xi, _target(targs, "tau2"))


@_transform
def transf_ztor_int(xi: Any, targs: Targs = None) -> Any:
    """The mean correlation when Fisher's z is normal around `xi`, with variance `targs`."""
    return transforms.normal_mean(np.tanh, xi, _target(targs, "tau2"))


# Those that average over the true effects, and so need τ².
INTEGRALS = (transf_exp_int, transf_ilogit_int, transf_ztor_int)
