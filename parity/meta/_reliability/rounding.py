"""How far a pooled result can move within the rounding of what the studies reported."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from parity._core.checks import check_choice
from parity._core.output import for_stdout
from parity._core.types import Bools, Floats
from parity.errors import InputError, LimitError
from parity.meta._data.display import frame, table
from parity.meta._inference.heterogeneity import Bounded
from parity.meta._models.fits import Fits
from parity.meta._models.fitted import FittedModel
from parity.meta._models.univariate.projection import blocks
from parity.meta._models.univariate.result import Fit
from parity.meta._models.univariate.solver import solve
from parity.meta._reliability.coefficients import KAPPA, SCALES
from parity.meta._reliability.pooling import PooledAgreement
from parity.meta._reliability.reports import AgreementEffects, variances_at

if TYPE_CHECKING:
    import pandas as pd

MAX_STUDIES = 2000
MAX_NESTED = 500
_USED = {
    "kappa": ("se", "interval", "p0"),
    "se": ("se",),
    "ci_low": ("interval",),
    "ci_high": ("interval",),
    "p0": ("p0",),
}
_STATISTICS = ("estimate", "ci", "tau2", "i2", "q")
_MOST_DECIMALS = 10
_INSIDE = 0.999  # Of half a unit: a value must still round to the reported one, and no variance may vanish.
_ROUNDS = 4
_BUDGET = 2_000_000  # Studies × fits that the rounds after the first may cost together.
_NESTED_COST = 2500  # What one nested fit costs at the least, in the same units.


@dataclass(frozen=True, eq=False, repr=False)
class RoundingSensitivity:
    """The result of `rounding_sensitivity`.

    Attributes
    ----------
    ranges : mapping
        For each statistic its reported value, and the least and greatest found, as in `ranges["q"].low`.
    decimals : mapping
        The precision that each column was taken to have. A value with more digits keeps them.
    """

    ranges: Mapping[str, Bounded]
    decimals: Mapping[str, int]

    def _columns(self) -> dict[str, Any]:
        return dict(zip(("reported", "low", "high"), zip(*self.ranges.values(), strict=True), strict=True))

    def to_frame(self) -> pd.DataFrame:
        """One row for each statistic."""
        return frame(self._columns(), list(self.ranges))

    __str__ = for_stdout

    def __repr__(self) -> str:
        rounded = ", ".join(f"{name} to {count} decimals" for name, count in self.decimals.items())
        title = f"Range over inputs that round to those reported ({rounded or 'none is rounded'})"
        return f"{title}\n{table(self._columns(), list(self.ranges), len(self.ranges))}"


def rounding_sensitivity(
    result: PooledAgreement, *, decimals: int | Mapping[str, int] | None = None
) -> RoundingSensitivity:
    """The range of each statistic over the inputs that round to the reported ones.

    Each reported kappa, p0, standard error and limit may move by half a unit of its last decimal; `n`, tables
    and our own results are exact. The search moves every value the way that pushes a statistic, and repeats
    from there. Each limit is reached by some such input, so the true range is at least as wide. The
    statistics are the estimate and its interval (or the coefficients, on the scale of the fit), τ², I² and Q.
    R has no counterpart.

    Parameters
    ----------
    result
        The result of `pool_agreement`, before any trim and fill.
    decimals
        The precision of all columns, or of those named. By default it is the median number of decimals in
        the column, and at least 2. A value with more digits keeps them.

    Returns
    -------
    RoundingSensitivity
        Each statistic's value, with the least and the greatest that were found.

    References
    ----------
    Sun (2011). Meta-analysis of Cohen's kappa. *Health Services and Outcomes Research Methodology* 11,
    145-163. It is the source of the variance from p0; the search is this library's own.

    Examples
    --------
    >>> from parity import meta
    >>> result = meta.pool_agreement({"kappa": [0.97, 0.63], "p0": [0.98, 0.79], "n": [107, 2396]})
    >>> [round(value) for value in rounding_sensitivity(result).ranges["q"]]
    [184, 113, 277]
    """
    if result.effects._kind is not KAPPA:
        raise InputError(f"The search is for kappas, and not for the {result.effects.coefficient}.")
    if result.filling:
        raise InputError("Give the analysis as it was before trim and fill.")
    k, nested = result.fit.k, not result.fit.assumes_independence
    if k > (limit := MAX_NESTED if nested else MAX_STUDIES):
        raise LimitError(f"The search is limited to {limit:,} estimates; there are {k:,}.")
    reach, precision = _half_units(result.effects, decimals)
    movable = reach > 0
    count = int(movable.sum())

    def statistics(moves: Floats) -> Floats:
        parts = [
            _statistics(result, movable, moves[rows] * reach[movable]) for rows in blocks(len(moves), 5 * k)
        ]
        return np.concatenate([np.column_stack(list(part.values())) for part in parts])

    def uphill(at: Floats) -> Floats:
        """For each statistic, the corner towards which it rises from `at`."""
        steps = np.where(at < 0, 0.01, -0.01)  # A kappa at its ceiling can only move down.
        values = statistics(at + np.vstack([np.zeros(count), np.diag(steps)]))
        return np.sign((values[1:] - values[0]).T * steps)

    reported = _statistics(result, movable, np.zeros((1, count)))
    corners = uphill(np.zeros(count))
    corners = np.vstack([corners, -corners])
    found = [statistics(np.vstack([np.zeros(count), corners]))]
    cost = k + _NESTED_COST if nested else k
    rounds = min(_ROUNDS, _BUDGET // max(1, len(corners) * count * cost))
    targets = product((1, -1), range(len(reported)))  # The greatest of each statistic, and then the least.
    for (sign, statistic), corner in zip(targets, corners, strict=True):
        for _ in range(rounds):
            previous, corner = corner, sign * uphill(corner)[statistic]
            if np.array_equal(previous, corner):
                break
            found.append(statistics(corner[None]))
    values = np.concatenate(found)
    limits = zip(values[0].tolist(), values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
    return RoundingSensitivity(
        {name: Bounded(*x) for name, x in zip(reported, limits, strict=True)}, precision
    )


def _half_units(
    effects: AgreementEffects, decimals: int | Mapping[str, int] | None
) -> tuple[Floats, dict[str, int]]:
    """Columns × studies: how far each value may lie from the reported one. Also each column's precision."""
    if decimals is None:
        decimals = {}
    given = decimals if isinstance(decimals, Mapping) else dict.fromkeys(_USED, decimals)
    for name, count in given.items():
        check_choice("a key of decimals", name, _USED)
        check_choice("decimals", count, range(1, _MOST_DECIMALS + 1))
    reach, precision = np.zeros((len(_USED), len(effects.kappa))), {}
    for row, (name, sources) in zip(reach, _USED.items(), strict=True):
        if (used := np.isin(effects.source, sources)).any():
            values = effects.reported[name][used]
            own = sum(np.abs(values.round(count) - values) > 1e-13 for count in range(_MOST_DECIMALS))
            precision[name] = given.get(name) or max(2, int(np.median(own)))
            row[used] = _INSIDE * 0.5 * 10.0 ** -np.maximum(own, precision[name])
    return reach, precision


def _statistics(result: PooledAgreement, movable: Bools, shifts: Floats) -> dict[str, Floats]:
    """The statistics, for each row of shifts of the movable values."""
    effects, model = result.effects, result.fit
    moved = np.tile([effects.reported[name] for name in _USED], (len(shifts), 1, 1))
    moved[:, movable] += shifts
    values = dict(zip(_USED, moved.swapaxes(0, 1), strict=True), n=effects.reported["n"])
    values["kappa"] = np.clip(values["kappa"], -1, np.where(effects.source == "p0", values["p0"], 1))
    yi, vi = SCALES[result.scale].of(values["kappa"], variances_at(values, effects.reported, effects.source))
    if isinstance(model, Fit):
        batch = model.studies.batch().take(np.zeros(len(yi), dtype=np.intp))._replace(y=yi, v=vi)
        fits = Fits(model.model, solve(batch, model.model), model.names if model.has_moderators else None)
        found = {name: getattr(fits, name) for name in _STATISTICS}
    else:
        refits: list[FittedModel] = [model._with_effects(y, v) for y, v in zip(yi, vi, strict=True)]
        if robust := model._sandwich:
            refits = [robust.again(each, np.ones(model.k, dtype=bool)) for each in refits]
        found = {name: np.array([getattr(each, name) for each in refits]) for name in _STATISTICS}
        found["ci"] = found["ci"].swapaxes(0, 1)
    estimate, (low, high) = found.pop("estimate"), found.pop("ci")
    if model.has_moderators:
        return {f"coefficient[{name}]": x for name, x in zip(model.names, estimate.T, strict=True)} | found
    pooled = {"estimate": estimate, "ci_low": low, "ci_high": high}
    return {name: result.back_transform(x) for name, x in pooled.items()} | found
