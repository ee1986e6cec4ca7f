"""The twins of `psych::alpha` and of its `summary`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Bools, Floats, TableLike
from parity.agreement._internal import covariance_alpha as items
from parity.errors import DegenerateDataWarning, InputError, UnsupportedError
from parity.r._objects.defects import warn_defect
from parity.r._objects.generics import generic
from parity.r._objects.scores import read_numbers, without_gaps
from parity.r._objects.twin import RList, match_arg, twin
from parity.r.psych._cohen_kappa import KappaOfPair
from parity.r.psych._icc import IccTable
from parity.r.psych._item_analysis import AlphaOfScale, ItemAnalysis, Responses
from parity.r.psych._reverse_code import item_names, signs_of
from parity.ratings._internal import as_frame

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")
_GLANCE = 100  # subjects


@twin
def alpha(
    x: TableLike,
    keys: Any = None,
    cumulative: bool = False,
    title: str | None = None,
    max: int = 10,
    na_rm: bool = True,
    check_keys: bool = False,
    n_iter: int = 1,
    delete: bool = True,
    use: str = "pairwise",
    warnings: bool = True,
    n_obs: int | None = None,
    impute: str | None = None,
    discrete: bool = True,
) -> AlphaOfScale:
    """`psych::alpha`, from subjects × items or from a symmetric matrix of covariances or correlations.

    `keys` is 1 or −1 for each item, or the names of those to reverse, or a dict that holds one scale's items,
    such as `{"calm": ["a", "-b"]}`. `check.keys` overrides it if it finds an item to reverse. As in R, it
    looks at the pairwise correlations, whatever `use` says. R's experimental `Unidim` and `Fit` are not
    returned, and `na.rm` and `n.iter` are refused unless at their defaults.

    >>> alpha([[1, 3], [2, 5], [4, 6], [5, 6], [7, 9]]).total["raw_alpha"].round(3).item()
    0.975
    """
    for name, is_changed in {"na.rm": not na_rm, "n.iter": n_iter != 1}.items():
        if is_changed:
            raise UnsupportedError("alpha() supports ", Argument(name), " only at its default.")
    frame = as_frame(x)
    if isinstance(keys, Mapping):
        frame, keys = _one_scale(frame, keys)
    scores = read_numbers(x if frame is None else frame, "x")
    given_names = item_names(frame)
    names = given_names or [f"V{i + 1}" for i in range(scores.shape[1])]
    signs, constants, n = signs_of(keys, names), None, n_obs
    if len(scores) == scores.shape[1] and np.allclose(scores, scores.T, rtol=1e-12, atol=0):
        if scores.diagonal().min() <= 0:
            raise InputError("A symmetric `x` is a matrix of covariances, whose diagonal must be positive.")
        if n_obs != len(scores):
            warn_defect("psych-alpha-feldt-from-matrix", "R's limits take the items for the subjects.")
        covariances = scores
        correlations = pairwise = items.to_correlations(scores)
    else:
        n, varies = len(scores), _varies(scores)
        if not varies.all():
            message = f"Items {(np.flatnonzero(~varies) + 1).tolist()} have no variance"
            if not delete:
                raise InputError(f"{message}. Drop them, or set `delete`.")
            warn(f"{message}, and were left out.", DegenerateDataWarning, stacklevel=3)
            names = np.array(names)[varies].tolist() if given_names else names[: varies.sum()]
        left_out, scores, signs = scores[:, ~varies], scores[:, varies], signs[varies]
        constants = np.nan_to_num(left_out[0])
        if np.isnan(scores).any() and np.array_equal(scores, scores.T, equal_nan=True):
            warn_defect("psych-alpha-symmetric-scores", "R takes these scores for covariances, and stops.")
        scores, use = _imputed(scores, impute), match_arg("use", use, _USES)
        usable = _usable(scores, use)
        covariances, correlations = items.pairwise_moments(usable)
        pairwise = items.pairwise_moments(scores)[1] if check_keys and len(usable) < n else correlations
    if len(covariances) < 2:
        raise InputError(f"Alpha needs at least 2 items that vary; got {len(covariances)}.")
    if np.isnan(correlations).any():
        raise InputError("Some items have no correlation, as they do not vary among the subjects they share.")
    if check_keys and (found := items.first_component_signs(pairwise)).min() < 0:
        signs = found
        if warnings:
            warn("Some items run against the others, and were reversed.", DegenerateDataWarning, stacklevel=3)
    covariances, correlations = (matrix * signs * signs[:, None] for matrix in (covariances, correlations))
    raw, single = items.matrix_alpha(covariances)
    items.matrix_alpha(correlations)  # It refuses correlations that contradict one another.
    low, high = items.feldt_limits(covariances, n) if n else (math.nan, math.nan)
    feldt = RList({"lower.ci": low, "alpha": raw, "upper.ci": high, "r.bar": single})
    responses = None
    if constants is not None:
        responses = Responses(
            given=scores,
            keyed=np.where(signs < 0, np.nanmax(scores) + np.nanmin(scores) - scores, scores),
            constants=constants,
            subjects=None if frame is None or isinstance(frame.index, pd.RangeIndex) else frame.index,
            has_item_names=given_names is not None,
            cumulative=cumulative,
            pairwise=use.startswith("pairwise"),
            most_categories=max if discrete else 0,
        )
    stated = n_obs if (n_obs or 0) > (n or 0) else n
    analysis = ItemAnalysis(covariances, correlations, names, signs, n, stated, responses, feldt, title)
    return AlphaOfScale(analysis)


@generic(AlphaOfScale)
def summary(object: AlphaOfScale) -> None:
    """`summary` of `alpha`. As in R, it prints the reliability of the whole scale, and returns nothing."""
    print(object.headline())


@summary.register(IccTable)
@summary.register(KappaOfPair)
def _summary_of_others(object: RList) -> None:
    """R prints nothing for these."""


def _one_scale(frame: Any, keys: Mapping[str, Any]) -> tuple[pd.DataFrame, list[int]]:
    """The items that a list of keys names, and their signs."""
    signed = [str(name) for scale in keys.values() for name in np.ravel(scale)]
    names = [name.removeprefix("-") for name in signed]
    if len(keys) != 1 or frame is None or frame.index.equals(frame.columns):
        raise UnsupportedError("alpha() supports a list as ", Argument("keys"), " for one scale of a frame.")
    if unknown := [name for name in names if name not in frame]:
        raise InputError(Argument("keys"), f" names {unknown}, which `x` lacks.")
    return frame[names], [-1 if name.startswith("-") else 1 for name in signed]


def _varies(scores: Floats) -> Bools:
    """Whether each item has two different scores. The first subjects usually show that."""
    for part in (scores[:_GLANCE], scores):
        if (varies := np.fmax.reduce(part) > np.fmin.reduce(part)).all():
            break
    return varies


def _imputed(scores: Floats, impute: str | None) -> Floats:
    if impute is None or not (gaps := np.isnan(scores)).any():
        return scores
    average = np.nanmean if match_arg("impute", impute, ("mean", "median")) == "mean" else np.nanmedian
    return np.where(gaps, average(scores, axis=0), scores)


def _usable(scores: Floats, use: str) -> Floats:
    """The scores after the rule for missing ones."""
    if not np.isnan(scores).any():
        return scores
    if use in ("everything", "all.obs"):
        raise InputError(Argument("x"), f" has missing scores, which `use={use!r}` does not allow.")
    kept = scores if use.startswith("pairwise") else without_gaps(scores)
    if len(kept) < 2:
        raise InputError(f"`use={use!r}` needs at least 2 complete subjects; got {len(kept)}.")
    return kept
