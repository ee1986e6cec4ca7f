"""`summary`, of a model or of the frame that `escalc` returns."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from parity._core.wald import ratio, two_sided_pvalue, wald_interval
from parity.errors import InputError
from parity.meta import Prediction
from parity.meta._internal import vector
from parity.r._objects.generics import generic, without
from parity.r.metafor._notes import effect_columns
from parity.r.metafor._options import Transf, confidence, decimals, transformed
from parity.r.metafor._rma_base import Rma
from parity.r.metafor._selmodel import RmaSelmodel

_OF_FRAMES = ("var_names", "H0", "append", "level", "transf", "ni", "ti")


@generic(without(Rma, *_OF_FRAMES), without(RmaSelmodel, *_OF_FRAMES))
def summary(
    object: Rma | pd.DataFrame,
    digits: int | None = None,
    *,
    var_names: Sequence[str] | None = None,
    H0: float = 0,
    append: bool = True,
    level: float = 95,
    transf: Transf = None,
    ni: ArrayLike | None = None,
    ti: ArrayLike | None = None,
) -> Any:
    """`base::summary`.

    Of a model: the same model, which now prints its fit statistics to `digits` decimals, and gives `coef`
    its whole table.

    Of the frame that `escalc` returns, which takes the other arguments: each study's standard error, test of
    the effect `H0` and interval, or with `transf` its effect and interval alone. `transf` gets each study's
    `ni` or `ti`, as `transf_ipft` and `transf_iirft` need.
    """
    result: Any = copy.copy(object)
    result.showfit, result.digits = True, decimals(digits, result.digits)
    return result


@summary.register(pd.DataFrame)
def _study_summaries(
    object: pd.DataFrame,
    *,
    var_names: Sequence[str] | None = None,
    H0: float = 0,
    append: bool = True,
    level: float = 95,
    transf: Transf = None,
    ni: ArrayLike | None = None,
    ti: ArrayLike | None = None,
) -> pd.DataFrame:
    var_names = effect_columns(object) if var_names is None else var_names
    if len(var_names) != 2 or not all(name in object for name in var_names):
        raise InputError(f"The frame needs columns of effects and variances; `var.names` is {var_names!r}.")
    y, v = (vector(name, object[name]) for name in var_names)
    se, level = np.sqrt(np.where(v < 0, np.nan, v)), confidence(level)
    found = Prediction(y, se, wald_interval(y, se, level, None), None, level)
    sizes = {name: vector(name, x, len(y)) for name, x in (("ni", ni), ("ti", ti)) if x is not None}
    if sizes and transf is not None:
        found = found.transform(lambda values: np.vectorize(transf, otypes=[float])(values, **sizes))
    else:
        found = transformed(found, transf, None)
    columns: dict[str, Any] = {var_names[0]: found.estimate}
    if transf is None:
        z = ratio(y - H0, found.se)
        columns |= {var_names[1]: v, "sei": found.se, "zi": z, "pval": two_sided_pvalue(z, None)}
    assert found.ci is not None
    columns |= {"ci.lb": found.ci.low, "ci.ub": found.ci.high}
    if not append:
        return pd.DataFrame(columns)
    if transf is not None:
        return object.drop(columns=var_names[1]).assign(**columns)
    return object.assign(**{name: x for name, x in columns.items() if name not in var_names})
