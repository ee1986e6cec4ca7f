"""The result of `psych::alpha`: the reliability of a scale, and what each item adds to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from parity._core.types import Floats
from parity.agreement._internal import covariance_alpha as items
from parity.r._language.as_character import category_name
from parity.r._objects.printing import number_grid, paragraphs
from parity.r._objects.twin import RList

_COMPONENTS = ["total", "alpha.drop", "item.stats", "response.freq", "keys", "scores", "nvar", "feldt"]
_COMPONENTS += ["var.r", "title"]
_SINGULAR = math.sqrt(np.finfo(float).eps)  # relative to the largest eigenvalue
_ROUNDING = 1e-14


class Responses(NamedTuple):
    """The scores behind a matrix of covariances, as subjects × items."""

    given: Floats
    keyed: Floats
    """With the reversed items reflected."""
    constants: Floats
    """The first subject's score on each item that was left out. It counts towards everyone's score."""
    subjects: "pd.Index[Any] | None"
    has_item_names: bool
    cumulative: bool
    pairwise: bool
    most_categories: int


def _squared_multiple_correlations(correlations: Floats) -> Floats:
    """As psych documents, a singular matrix has its pseudo-inverse, and the values are cut at 0 and 1."""
    precisions = np.linalg.pinv(correlations, _SINGULAR, hermitian=True).diagonal()
    # Pairwise correlations that contradict one another can leave an item's regression without a solution.
    return np.clip(1 - 1 / np.where(np.abs(precisions) < _SINGULAR, np.nan, precisions), 0, 1)


def _total(matrix: Floats) -> np.float64:
    """The variance of the items' sum. One that only rounding keeps from 0 is 0."""
    total = matrix.sum()
    return np.float64(0 if abs(total) < _ROUNDING * np.abs(matrix).sum() else total)


def _correlations_with_total(matrix: Floats) -> Floats:
    return np.asarray(matrix.sum(axis=0) / np.sqrt(_total(matrix) or np.nan))


def _standard_error(covariances: Floats, n: float) -> float:
    """Duhachek and Iacobucci's (2004) standard error of raw alpha."""
    k, total, trace = len(covariances), _total(covariances) or np.nan, covariances.trace()
    squared = covariances @ covariances
    spread = total * (squared.trace() + trace**2) - 2 * trace * squared.sum()
    if abs(spread) < _ROUNDING * trace**3:
        spread = 0.0
    return float(k / (k - 1) * np.sqrt(2 * spread / total**3 / n))


def _between_items(correlations: Floats) -> Floats:
    return correlations[np.tril_indices(len(correlations), -1)]


def _variance(values: Floats) -> float:
    return float(values.var(ddof=1)) if len(values) > 1 else math.nan


def _alpha(matrix: Floats) -> float:
    return float(len(matrix) / (len(matrix) - 1) * (1 - matrix.trace() / _total(matrix)))


def _reliabilities(covariances: Floats, correlations: Floats) -> dict[str, float]:
    average = _between_items(correlations).mean()
    errors = 1 - _squared_multiple_correlations(correlations)
    return {
        "raw_alpha": _alpha(covariances),
        "std.alpha": _alpha(correlations),
        "G6(smc)": 1 - errors.sum() / _total(correlations),
        "average_r": average,
        "S/N": math.inf if 1 - average < _ROUNDING else len(correlations) * average / (1 - average),
    }


def _combined(scores: Floats, cumulative: bool) -> Floats:
    """Each subject's sum or mean of the scores that there are."""
    sums = np.nansum(scores, axis=1)
    return sums if cumulative else sums / np.count_nonzero(~np.isnan(scores), axis=1)


@dataclass(eq=False)
class ItemAnalysis(Mapping[str, Any]):
    """The components, each computed when it is first read. The matrices are those of the keyed items."""

    covariances: Floats
    correlations: Floats
    names: list[str]
    signs: Floats
    n: int | None
    stated_n: int | None
    """R takes the standard errors of `alpha.drop` from `n.obs`, if that exceeds `n`."""
    responses: Responses | None
    feldt: RList
    title: str | None

    def __getitem__(self, name: str) -> Any:
        if name not in _COMPONENTS:
            raise KeyError(name)
        with np.errstate(divide="ignore", invalid="ignore"):  # Degenerate scales give NaN or infinity.
            return getattr(self, "signed_names" if name == "keys" else name.replace(".", "_"))

    def __iter__(self) -> Iterator[str]:
        return iter(_COMPONENTS)

    def __len__(self) -> int:
        return len(_COMPONENTS)

    @property
    def nvar(self) -> int:
        return len(self.names)

    @property
    def var_r(self) -> float:
        return _variance(_between_items(self.correlations))

    @property
    def signed_names(self) -> list[list[str]]:
        return [["-" * bool(sign < 0) + name for name, sign in zip(self.names, self.signs, strict=True)]]

    @property
    def _rows(self) -> list[str]:
        return [name + "-" * bool(sign < 0) for name, sign in zip(self.names, self.signs, strict=True)]

    @cached_property
    def scores(self) -> Any:
        if (responses := self.responses) is None:
            return None
        scores, constants = _combined(responses.keyed, responses.cumulative), responses.constants
        if responses.cumulative:
            scores = scores + constants.sum()
        elif constants.size:
            scores = (scores * self.nvar + constants.sum()) / (self.nvar + constants.size)
        return scores if responses.subjects is None else pd.Series(scores, responses.subjects)

    @cached_property
    def total(self) -> pd.DataFrame:
        row = _reliabilities(self.covariances, self.correlations)
        row |= {"raw_alpha": self.feldt["alpha"], "std.alpha": items.matrix_alpha(self.correlations)[0]}
        if self.n:
            row["ase"] = _standard_error(self.covariances, self.n)
        if self.responses:
            scores = np.asarray(self.scores)[~np.isnan(self.scores)]
            row |= {"mean": scores.mean(), "sd": scores.std(ddof=1)}
        row["median_r"] = float(np.median(_between_items(self.correlations)))
        return pd.DataFrame(np.array([list(row.values())]), [""], list(row))

    def _without(self, item: int) -> dict[str, float]:
        kept = np.delete(np.arange(self.nvar), item)
        covariances, correlations = (x[np.ix_(kept, kept)] for x in (self.covariances, self.correlations))
        between = _between_items(correlations)
        error = _standard_error(covariances, self.stated_n or math.nan)
        spread = {"alpha se": error, "var.r": _variance(between), "med.r": float(np.median(between))}
        return _reliabilities(covariances, correlations) | spread

    def _alone(self, item: int) -> dict[str, float]:
        """The reliability of one of two items, if the other measures the same true score."""
        r = self.correlations[0, 1]
        row = {"raw_alpha": self.covariances[0, 1] / self.covariances[item, item], "std.alpha": r}
        row |= {"G6(smc)": _squared_multiple_correlations(self.correlations)[item], "average_r": r}
        row["S/N"] = math.inf if 1 - r < _ROUNDING else r / (1 - r)
        return row | {"alpha se": math.nan, "var.r": 0.0, "med.r": r}

    @cached_property
    def alpha_drop(self) -> pd.DataFrame:
        rows = map(self._without, range(self.nvar)) if self.nvar > 2 else map(self._alone, (1, 0))
        table = pd.DataFrame(list(rows), self._rows)
        return table if (self.stated_n or 0) > self.nvar else table.drop(columns="alpha se")

    @cached_property
    def item_stats(self) -> pd.DataFrame:
        common = self.correlations.copy()
        np.fill_diagonal(common, _squared_multiple_correlations(self.correlations))
        variances = self.covariances.diagonal()
        with_rest = self.covariances.sum(axis=0) - variances
        of_rest = self.covariances.sum() - 2 * with_rest - variances
        of_rest[of_rest < _ROUNDING * self.nvar * variances.sum()] = np.nan
        columns: dict[str, Any] = {
            "std.r" if self.responses else "r": _correlations_with_total(self.correlations),
            "r.cor": _correlations_with_total(common),
            "r.drop": with_rest / np.sqrt(variances * of_rest),
        }
        if responses := self.responses:
            keyed, total = pd.DataFrame(responses.keyed), _combined(responses.keyed, responses.cumulative)
            if np.nanstd(total) < _ROUNDING * np.nanmax(np.abs(responses.keyed)):
                total = np.zeros(len(total))
            raw = (keyed if responses.pairwise else keyed.dropna()).corrwith(pd.Series(total))
            columns = {"n": keyed.count(), "raw.r": raw, **columns, "mean": keyed.mean(), "sd": keyed.std()}
        return pd.DataFrame({name: np.asarray(x) for name, x in columns.items()}, self._rows)

    @cached_property
    def response_freq(self) -> pd.DataFrame | None:
        if (responses := self.responses) is None:
            return None
        is_narrow = np.nanmax(responses.given, 0) - np.nanmin(responses.given, 0) <= responses.most_categories
        given = responses.given[:, is_narrow]
        is_given = ~np.isnan(given)
        categories = np.unique(given[is_given])
        kinds = len(categories) + (not is_given.all())  # R counts a gap as a category here.
        if is_narrow.sum() < 2 or kinds > responses.most_categories:
            return None
        shares = {category_name(x): (given == x).sum(0) / is_given.sum(0) for x in categories}
        rows = np.array(self.names)[is_narrow] if responses.has_item_names else None
        return pd.DataFrame(shares | {"miss": 1 - is_given.mean(axis=0)}, rows)


def _table(title: str, frame: pd.DataFrame | None) -> str | None:
    if frame is None:
        return None
    return f"{title}\n{number_grid({str(name): x for name, x in frame.items()}, list(frame.index), 2)}"


class AlphaOfScale(RList):
    """What `psych::alpha` returns."""

    __slots__ = ()
    _description = "the result of alpha()"

    def headline(self) -> str:
        """What `summary` prints."""
        return str(_table(f"Reliability analysis {self['title'] or ''}".rstrip(), self["total"]))

    def __repr__(self) -> str:
        feldt = self["feldt"]
        limits = {"Feldt": [feldt["lower.ci"], feldt["alpha"], feldt["upper.ci"]]}
        if "ase" in self["total"]:
            limits["Duhachek"] = [feldt["alpha"] + z * self["total"]["ase"].item() for z in (-1.96, 0, 1.96)]
        return paragraphs(
            self.headline(),
            _table("95% confidence boundaries", pd.DataFrame(limits, ["lower", "alpha", "upper"]).T),
            _table("Reliability if an item is dropped:", self["alpha.drop"]),
            _table("Item statistics", self["item.stats"]),
            _table("Non missing response frequency for each item", self["response.freq"]),
        )
