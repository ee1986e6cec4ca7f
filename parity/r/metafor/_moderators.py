"""From `mods` and `intercept` to the design of a model."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats
from parity.errors import DegenerateDataWarning, InputError
from parity.meta._internal import Studies, check_width, numbers, redundant_columns
from parity.r._language.evaluation import lookup
from parity.r._language.formulas import ModelMatrix, is_formula, model_matrix
from parity.r._language.vectors import texts
from parity.r.metafor._effect_arguments import study_labels
from parity.r.metafor._options import setting_of
from parity.r.metafor._rma_base import numbered


def read_moderators(mods: Any, intercept: bool, data: Any, k: int) -> ModelMatrix:
    """The columns that a formula, a vector or a matrix stands for."""
    if mods is None:
        return ModelMatrix(np.empty((k, 0)), (), intercept)
    if is_formula(mods, data):
        return model_matrix(mods, data, k)
    mods = lookup(mods, data)
    if isinstance(getattr(mods, "dtype", None), pd.CategoricalDtype):
        message = "As in R, a factor in `mods` stands for the numbers of its levels; '~ group' compares them."
        warnings.warn(message, DegenerateDataWarning, stacklevel=4)
        codes = pd.Categorical(mods).codes
        mods = np.where(codes < 0, np.nan, codes + 1.0)
    mods = pd.DataFrame(mods) if isinstance(mods, Mapping) else mods
    columns = numbers("mods", mods)
    if columns.ndim not in (1, 2) or len(columns) != k:
        raise InputError(f"`mods` must have a row for each of the {k} studies; got shape {columns.shape}.")
    if columns.ndim == 1:
        return ModelMatrix(columns[:, None], ("mods",), intercept)
    check_width(columns.shape[1])
    labelled = isinstance(mods, pd.DataFrame) and not isinstance(mods.columns, pd.RangeIndex)
    return ModelMatrix(
        columns, tuple(texts(mods.columns)) if labelled else ("",) * columns.shape[1], intercept
    )


def estimable(studies: Studies, intercept: bool) -> Studies:
    """Put the intercept first, if one is wanted or a column of ones was given, and drop what is redundant."""
    if studies.design is None:
        if not intercept:
            message = "A model needs an intercept or moderators, so the intercept was kept."
            warnings.warn(message, DegenerateDataWarning, stacklevel=4)
        return replace(studies, names=("intrcpt",), intercept=True)
    x, names = studies.design, list(studies.names)
    ones = [] if intercept else np.flatnonzero((x == 1).all(axis=0))[:1].tolist()
    if intercept or ones:
        intercept = True
        x = np.column_stack([np.ones(len(x)), np.delete(x, ones, axis=1)])
        names = ["intrcpt", *(name for j, name in enumerate(names) if j not in ones)]
    if redundant := redundant_columns(x):
        if len(redundant) == len(names):
            raise InputError("The moderators are all zero, and the model has no intercept.")
        dropped = ", ".join(names[j] or f"column {j + 1} of the design" for j in redundant)
        message = f"Redundant predictors dropped from the model: {dropped}."
        warnings.warn(message, DegenerateDataWarning, stacklevel=4)
        x = np.delete(x, redundant, axis=1)
        names = [name for j, name in enumerate(names) if j not in redundant]
    distinct = (any(names) and study_labels(names, None, len(names))) or numbered(len(names))
    design = None if intercept and len(names) == 1 else np.asfortranarray(x)
    return replace(studies, design=design, names=tuple(distinct), intercept=intercept)


def check_eigenvalues(
    x: Floats,
    settings: Mapping[str, Any],
    remedy: str = "Rescale, or lower `evtol` in `control`.",
) -> None:
    """Refuse a design as R does: by the least eigenvalue of X'X, whatever the units of its columns."""
    bound = setting_of(settings, "evtol", 1e-7)
    if (least := np.linalg.norm(x, -2) ** 2) <= bound:
        raise InputError(
            f"R takes this design for singular: X'X has the eigenvalue {least:.3g}, and needs more than "
            f"{bound:.3g}. {remedy}"
        )
