"""`predict`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from parity._core.messages import Argument
from parity._core.types import Floats, TableLike
from parity.errors import InputError, UnsupportedError
from parity.meta import MultilevelFit
from parity.meta._internal import numbers, vector
from parity.r._language.vectors import is_text
from parity.r._objects.generics import generic, without
from parity.r._objects.twin import RList, match_arg
from parity.r.metafor._components import structured
from parity.r.metafor._list_rma import ListRma, prediction_table
from parity.r.metafor._options import Targs, Transf, Values, confidence, decimals, transformed
from parity.r.metafor._random import COMPONENTS
from parity.r.metafor._rma_base import Rma
from parity.r.metafor._rma_glmm import RmaGlmm
from parity.r.metafor._rma_mh import RmaTables
from parity.r.metafor._rma_mv import RmaMv
from parity.r.metafor._rma_uni import RmaUni
from parity.r.metafor._transf import INTEGRALS
from parity.r.metafor._vectors import check_square, matrix, square

_LEVELS = ("tau2_levels", "gamma2_levels")
_NOT_FOR_TABLES = (
    "newmods",
    "intercept",
    *_LEVELS,
    "hetvar",
    "addx",
    "adjust",
    "vcov",
    "pi_type",
    "predtype",
)


@generic(
    without(RmaUni, *_LEVELS),
    RmaMv,
    without(RmaGlmm, *_LEVELS, "hetvar", "predtype", "vcov"),
    without(RmaTables, *_NOT_FOR_TABLES),
)
def predict(
    object: Rma,
    newmods: TableLike | None = None,
    intercept: bool | None = None,
    *,
    tau2_levels: Values = None,
    gamma2_levels: Values = None,
    hetvar: ArrayLike | None = None,
    addx: bool = False,
    level: float | None = None,
    adjust: bool = False,
    digits: int | None = None,
    transf: Transf = None,
    targs: Targs = None,
    vcov: bool = False,
    pi_type: Literal["default", "Riley", "t"] = "default",
    predtype: Literal["default", "Riley", "t"] | None = None,
) -> RList:
    """`stats::predict`: predicted effects, with their confidence and prediction intervals.

    They are those of the studies in the fit, or of `newmods`: a vector, a matrix, or named columns. `addx`
    adds the rows of the design, `adjust` applies Bonferroni's correction to the intervals, and `vcov` adds
    the covariance matrix of the predictions. As in R, the table is empty if the counts of `rma_mh` leave the
    effect undefined.

    `hetvar` replaces the model's heterogeneity in the prediction intervals. Where a term of `rma_mv` has a
    variance for each level, `tau2_levels` and `gamma2_levels` choose those, by name or number. `predtype` is
    the newer name of `pi_type`.

    >>> from parity.r.metafor import rma
    >>> model = rma([0.1, 0.5, 0.3, 1.1], [0.02, 0.03, 0.02, 0.04], mods=[1, 2, 3, 4])
    >>> round(predict(model, newmods=5).pred, 3)
    1.158
    """
    fit, names, shown = object.native, object.setting.names, decimals(digits, object.digits)
    if newmods is not None:
        x, slab = _new_design(newmods, names, fit.studies.intercept, intercept)
    else:
        x, slab = (fit.studies.x, object.labels) if fit.has_moderators else (np.ones((1, 1)), [""])
    levels, variances = dict[str, Any](), None
    if isinstance(fit, MultilevelFit):
        levels = _inner_levels(fit, (tau2_levels, gamma2_levels), len(x), newmods is None)
        if levels and (count := max(map(len, levels.values()))) > len(x):
            x, slab = x.repeat(count, axis=0), list(range(1, count + 1))
        variances = _heterogeneity(fit, levels) if levels else None
    if hetvar is not None:
        levels = {name: each for name, each in levels.items() if None not in each}
        variances = vector("hetvar", hetvar)
        if len(variances) not in (1, len(x)) or (variances < 0).any():
            raise InputError(Argument("hetvar"), f" needs one variance of 0 or more, or {len(x)} of them.")
    level = confidence(level, fit.confidence_level)
    if adjust:  # For the fit's own studies, R counts the incomplete ones too.
        level = 1 - (1 - level) / (
            len(object.setting.subset) if newmods is None and fit.has_moderators else len(x)
        )
    found = fit.predict_rows(x, level, _prediction_df(object, x, predtype or pi_type), variances)
    found = transformed(found, transf, object.own_targs(transf, targs))
    if transf in INTEGRALS:  # These give a mean over the true effects, which leaves nothing to predict.
        found = replace(found, pi=None)
    if np.isnan(fit.coefficients).all():
        return ListRma({name: np.empty(0) for name in ("pred", "se", "ci.lb", "ci.ub")}, [], shown, found)
    design = {"X": matrix(x, None, names)} if addx else {}
    levels = {name: [np.nan if x is None else x for x in each] for name, each in levels.items()}
    table = prediction_table(found, slab, shown, **levels, **design)
    if not vcov or transf is not None:
        return table
    check_square(len(x))
    return RList({"pred": table, "vcov": square(x @ fit.covariance @ x.T, slab)})


def _inner_levels(fit: MultilevelFit, given: Sequence[Any], count: int, own: bool) -> dict[str, list[Any]]:
    """The columns `tau2.level` and `gamma2.level`, for the terms that have a variance for each level.

    Unless they are `given`, the fit's `own` estimates have their levels, and a pooled effect has each.
    """
    for term, asked, name in zip(structured(fit), given, _LEVELS, strict=False):
        if term.slopes is not None and term.n_variances > 1 and asked is not None:
            raise UnsupportedError(
                Argument(name), ' is not supported for the structure "GEN", which has no levels.'
            )
    terms = {
        f"{kind}.level": (term, asked)
        for term, asked, (kind, _) in zip(structured(fit), given, COMPONENTS, strict=False)
        if term.inner is not None and term.n_variances > 1
    }
    pooled, asked_for = own and not fit.has_moderators, [asked is not None for _, asked in terms.values()]
    if any(asked_for) and not all(asked_for):
        raise InputError("Give both `tau2_levels` and `gamma2_levels`, or neither.")
    if pooled and not any(asked_for):
        each = zip(*product(*(term.levels for term, _ in terms.values())), strict=True)
        return dict(zip(terms, map(list, each), strict=True))
    count = max([count, *(np.size(asked) for _, asked in terms.values())]) if pooled else count
    found = {}
    for name, (term, asked) in terms.items():
        names = np.array(term.levels, dtype=object)
        if own and not pooled:
            found[name] = names[term.inner].tolist()
        elif asked is None:
            found[name] = [None] * count
        else:
            chosen = np.asarray(asked).ravel()
            by_key = dict(
                zip(term.levels if is_text(chosen) else range(1, len(names) + 1), names, strict=True)
            )
            if len(chosen) not in (1, count) or not {*chosen.tolist()} <= by_key.keys():
                raise InputError(Argument(f"{name}s"), f" needs one or {count} of {list(by_key)}.")
            found[name] = [by_key[key] for key in np.broadcast_to(chosen, count).tolist()]
    return found


def _heterogeneity(fit: MultilevelFit, levels: Mapping[str, list[Any]]) -> Any:
    if any(None in each for each in levels.values()) or any(term.slopes is not None for term in fit.terms):
        return np.nan
    terms = zip(structured(fit), COMPONENTS, strict=False)
    return fit.heterogeneity_at({term.name: levels.get(f"{kind}.level") for term, (kind, _) in terms})


def _prediction_df(model: Rma, x: Floats, pi_type: str) -> Any:
    """The degrees of freedom of the prediction interval; None for those of the model's own tests."""
    kind = match_arg("pi.type", pi_type.lower(), ("default", "simple", "riley", "t"))
    if kind == "simple":
        raise UnsupportedError(
            Argument("pi.type"), ' = "simple" is not supported; there are "default", "Riley" and "t".'
        )
    if kind == "default":
        return None
    df = model.native.df_at(x)
    df = model["k"] - model["p"] if df is None else df
    return np.maximum(1, df - (model["parms"] - model["p"] if kind == "riley" else 0))


def _new_design(
    newmods: Any, names: tuple[str, ...], has_intercept: bool, intercept: bool | None
) -> tuple[Floats, list[Any]]:
    """The rows of the design at which to predict, and their labels. `names` are those of the coefficients."""
    moderators = names[1:] if has_intercept else names
    if not moderators:
        raise InputError("`newmods` needs a model with moderators.")
    if isinstance(newmods, pd.Series) and pd.api.types.is_string_dtype(newmods.index):
        newmods = newmods.to_dict() if len(moderators) > 1 else newmods.to_frame()  # The names of its rows.
    if isinstance(newmods, Mapping):
        try:
            newmods = pd.DataFrame(
                dict(zip(newmods, np.broadcast_arrays(*map(np.atleast_1d, newmods.values())), strict=True))
            )
        except ValueError:
            raise InputError("The columns of `newmods` differ in length.") from None
    x = numbers("newmods", newmods)
    if x.ndim < 2:
        x = x.reshape(-1, 1) if len(moderators) == 1 else x.reshape(1, -1)
    if x.ndim != 2 or not x.size or x.shape[1] not in (len(moderators), len(names)):
        raise InputError(f"`newmods` needs a column for each of {list(moderators)}; got shape {x.shape}.")
    labels: list[Any] = list(range(1, len(x) + 1)) if len(x) > 1 else [""]
    if isinstance(newmods, pd.DataFrame):
        if pd.api.types.is_string_dtype(newmods.index):
            labels = newmods.index.tolist()
        if x.shape[1] > 1 and all(isinstance(name, str) and name for name in newmods.columns):
            found = [_column_meant(name, names[-x.shape[1] :]) for name in newmods.columns]
            if len(set(found)) < len(found):
                raise InputError(
                    f"Two of the names in `newmods` stand for one moderator of {list(moderators)}."
                )
            x = x[:, np.argsort(found)]
    if x.shape[1] < len(names):
        x = np.column_stack([np.full(len(x), 1.0 if intercept is None or intercept else 0.0), x])
    return x, labels


def _column_meant(name: str, names: tuple[str, ...]) -> int:
    """A name may be any part of a coefficient's name that no other has."""
    found = [names.index(name)] if name in names else [j for j, whole in enumerate(names) if name in whole]
    if len(found) != 1:
        raise InputError(f"The name {name!r} in `newmods` must match exactly one of {list(names)}.")
    return found[0]
