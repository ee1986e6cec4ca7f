"""The random terms of a model, and the variances and correlations that they have."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from parity._core.types import Bools, Floats, Ints
from parity.meta._data.studies import redundant_columns
from parity.meta._models.marginal import Level

Structure = Literal["ID", "DIAG", "CS", "HCS", "UN", "AR", "HAR", "CAR", "GEN"]
STRUCTURES = get_args(Structure)
UNEQUAL_VARIANCES = ("DIAG", "HCS", "UN", "HAR", "GEN")
UNSTRUCTURED = ("UN", "GEN")
UNCORRELATED = ("ID", "DIAG")
Values = TypeVar("Values", Floats, Ints)


def renumbered(codes: Ints) -> tuple[Ints, Ints]:
    """The codes numbered from 0 without gaps, and the old code of each new one."""
    present = np.bincount(codes) > 0
    return (np.cumsum(present) - 1)[codes], np.flatnonzero(present)


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """Random effects that each group has: one intercept, or one effect for each inner level.

    The term's components are its variances, followed by its correlations. Those of an unstructured matrix
    run down the columns of its lower triangle.
    """

    name: str
    codes: Ints  # Each estimate's group, from 0.
    groups: Sequence[Any]  # The name of each group.
    held: Floats  # The value of each fixed component, and NaN for the others.
    structure: str = "ID"
    inner: Ints | None = None  # Each estimate's inner level; None for intercepts and slopes.
    levels: Sequence[str] = ()  # The names of the inner levels, or of the slopes.
    times: Floats | None = None  # Of the levels, for "CAR".
    slopes: Floats | None = None  # The variables of "GEN", with a column for each.
    relatedness: Floats | None = None  # The known correlations between the groups' intercepts.
    indefinite: bool = False  # Whether a common correlation may fall below what a covariance matrix allows.

    @classmethod
    def intercepts(cls, name: str, codes: Ints, groups: Any) -> Term:
        """Independent intercepts with an unknown variance."""
        return cls(name, codes, groups, np.full(1, np.nan))

    @property
    def n_groups(self) -> int:
        """The number of groups."""
        return len(self.groups)

    @property
    def is_intercept(self) -> bool:
        """Whether each group has a single effect."""
        return not self.levels

    @property
    def n_variances(self) -> int:
        """The number of variances."""
        return len(self.levels) if self.structure in UNEQUAL_VARIANCES else 1

    @property
    def n_correlations(self) -> int:
        """The number of correlations."""
        if self.structure in UNSTRUCTURED:
            return math.comb(len(self.levels), 2)
        return int(self.structure not in UNCORRELATED)

    @property
    def pairs(self) -> tuple[Ints, Ints]:
        """The two levels of each correlation of an unstructured matrix."""
        first, second = np.triu_indices(len(self.levels), 1)
        return first, second

    @property
    def component_names(self) -> list[str]:
        """A name for each component, such as "trial: pain" or "trial: cor(pain, sleep)"."""
        name, levels = self.name, self.levels
        names = [f"{name}: {level}" for level in levels] if self.structure in UNEQUAL_VARIANCES else [name]
        if self.structure in UNSTRUCTURED:
            return names + [f"{name}: cor({levels[a]}, {levels[b]})" for a, b in np.transpose(self.pairs)]
        return names + [f"{name}: correlation"] * self.n_correlations

    @property
    def level(self) -> Level:
        """The groups, with the sum of the variances if every component is fixed."""
        held = math.nan if np.isnan(self.held).any() else float(self.held[: self.n_variances].sum())
        return Level(self.name, self.codes, held)

    @cached_property
    def loadings(self) -> tuple[Ints, Floats]:
        """With a row for each estimate: the levels whose effects enter it, and their multipliers."""
        if self.slopes is not None:
            return np.broadcast_to(np.arange(len(self.levels)), self.slopes.shape), self.slopes
        inner = np.zeros_like(self.codes) if self.inner is None else self.inner
        return inner[:, None], np.ones((len(inner), 1))

    @cached_property
    def mixing(self) -> Floats | None:
        """The triangular R for which the slopes are WR, where W has orthogonal columns of mean square 1.

        M is built from W. From slopes far from 0, such as calendar years, its entries would cancel.
        """
        if self.slopes is None or redundant_columns(self.slopes):
            return None
        return np.linalg.qr(self.slopes).R / math.sqrt(len(self.slopes))

    @cached_property
    def centred_loadings(self) -> tuple[Ints, Floats]:
        """`loadings`, with W in place of any slopes."""
        levels, loadings = self.loadings
        return levels, loadings if self.mixing is None else loadings @ np.linalg.inv(self.mixing)

    def centred(self, covariance: Callable[[Ints, Ints], Any], first: Ints, second: Ints) -> Any:
        """The covariances of pairs of the effects of `centred_loadings`, given those of the term's own."""
        if self.mixing is None:
            return covariance(first, second)
        every: Any = np.indices(self.mixing.shape)
        return (self.mixing @ covariance(*every) @ self.mixing.T)[..., first, second]

    def centred_covariance(self, values: Floats, first: Ints, second: Ints) -> Floats:
        """`covariance`, for the effects of `centred_loadings`."""
        return np.asarray(self.centred(partial(self.covariance, values), first, second))

    @cached_property
    def effects(self) -> tuple[Ints, Ints, Ints]:
        """The group and the level of each random effect, and which effects `loadings` refers to."""
        levels, width = self.loadings[0], max(1, len(self.levels))
        distinct, which = np.unique(self.codes[:, None] * width + levels, return_inverse=True)
        return distinct // width, distinct % width, which.reshape(levels.shape)

    @property
    def effect_names(self) -> list[str]:
        """A name for each of `effects`: its group, or "level | group"."""
        if self.is_intercept:
            return list(map(str, self.groups))
        return [
            f"{self.levels[level]} | {self.groups[group]}" for group, level in np.transpose(self.effects[:2])
        ]

    @cached_property
    def together(self) -> Ints:
        """How many groups have both of two inner levels."""
        groups, levels, _ = self.effects
        present = np.zeros((self.n_groups, len(self.levels)))
        present[groups, levels] = 1
        return (present.T @ present).astype(np.intp)

    @property
    def hides_sign(self) -> bool:
        """Whether an autocorrelation enters only by even powers, so that ρ and −ρ fit alike."""
        return self.structure in ("AR", "HAR") and not self.together[::2, 1::2].any()

    @property
    def most_levels(self) -> int:
        """The most inner levels that one group has."""
        return int(np.bincount(self.effects[0]).max())

    def is_indefinite_at(self, values: Floats) -> bool:
        """Whether a common correlation is so far below 0 that some group has no covariance matrix."""
        return self.structure in ("CS", "HCS") and bool(values[-1] * (self.most_levels - 1) < -1)

    @property
    def lowest_correlation(self) -> float:
        """The least value of a correlation. A common one must leave every group a covariance matrix."""
        if self.structure in ("CS", "HCS") and not self.indefinite:
            return -1 / max(1, self.most_levels - 1)
        return 0.0 if self.structure == "CAR" else -1.0

    def correlation(self, values: Any, first: Ints, second: Ints) -> Any:
        """The correlation of pairs of levels, for each row of the term's correlations, even complex."""
        if self.structure in UNCORRELATED:
            return first == second
        if self.structure in UNSTRUCTURED:
            position = np.zeros((len(self.levels),) * 2, dtype=np.intp)
            position[self.pairs] = position.T[self.pairs] = np.arange(self.n_correlations) + 1
            return np.insert(values, 0, 1, axis=-1)[..., position[first, second]]
        if self.structure in ("CS", "HCS"):
            return np.where(first == second, 1, values)
        if self.times is not None:
            return values ** np.abs(self.times[first] - self.times[second])
        lag, sign = np.abs(first - second), np.where(values.real < 0, -1, 1)
        return sign**lag * (sign * values) ** lag  # A complex power of a negative number is inexact.

    def covariance(self, values: Floats, first: Ints, second: Ints) -> Floats:
        """The covariance of pairs of levels within a group, at these values of the components."""
        variances, correlations = values[: self.n_variances], values[self.n_variances :]
        scale = np.sqrt(variances[first] * variances[second]) if len(variances) > 1 else variances[0]
        return np.asarray(scale * self.correlation(correlations, first, second), dtype=float)

    def matrix(self, values: Floats) -> Floats:
        """The covariance matrix of a group's effects."""
        first, second = np.indices((max(1, len(self.levels)),) * 2)
        return self.covariance(values, first, second)

    def variances(self, values: Floats) -> Floats:
        """The variance that the term adds to each estimate."""
        if self.slopes is not None:
            return np.vecdot(self.slopes @ self.matrix(values), self.slopes)
        if self.relatedness is not None:
            return values[0] * self.relatedness.diagonal()[self.codes]
        return values[self.inner] if self.n_variances > 1 else np.full(len(self.codes), values[0])

    def mean_variance(self, values: Floats) -> float:
        """The mean of `variances`."""
        is_even = self.n_variances == 1 and self.slopes is None and self.relatedness is None
        return float(values[0] if is_even else self.variances(values).mean())

    def includes(self, other: Term | None) -> bool:
        """Whether the term can have every covariance that `other` can. None stands for no term at all."""
        if other is None:
            return not np.nansum(self.held[: self.n_variances])
        same = self.level.has_groups_of(other.level) and np.array_equal(self.relatedness, other.relatedness)  # type: ignore[arg-type]
        if not same or not (other.is_intercept or all(map(np.array_equal, self.loadings, other.loadings))):
            return False
        # Try values of the other's components that have no special relation to each other.
        generic = np.where(
            np.isnan(other.held), np.random.RandomState(0).uniform(0.2, 0.4, len(other.held)), other.held
        )
        matrix = other.matrix(generic)
        if other.is_intercept:
            column = (
                np.ones(max(1, len(self.levels))) if self.slopes is None else (self.slopes == 1).all(axis=0)
            )
            matrix = generic[0] * np.outer(column, column)
        first, second = (levels[: self.n_correlations] for levels in self.pairs)
        scale = np.sqrt(matrix[first, first] * matrix[second, second])
        correlations = matrix[first, second] / np.where(scale > 0, scale, 1)
        if self.times is not None:
            correlations = np.abs(correlations) ** (1 / np.abs(self.times[first] - self.times[second]))
        values = np.append(matrix.diagonal()[: self.n_variances], correlations)
        return bool(matrix.any()) and np.allclose(
            self.matrix(np.where(np.isnan(self.held), values, self.held)), matrix, atol=0
        )

    def take(self, chosen: Bools) -> Term:
        """The term for some of the estimates. It keeps all its inner levels."""
        codes, kept = renumbered(self.codes[chosen])
        return replace(
            self,
            codes=codes,
            groups=[self.groups[group] for group in kept.tolist()],
            inner=None if self.inner is None else self.inner[chosen],
            slopes=None if self.slopes is None else self.slopes[chosen],
            relatedness=None if self.relatedness is None else self.relatedness[np.ix_(kept, kept)],
        )


def by_term(terms: Sequence[Term], values: Values) -> list[Values]:
    """The components of a model, divided among its terms."""
    ends = np.cumsum([len(term.held) for term in terms], dtype=int)
    return [values[end - len(term.held) : end] for term, end in zip(terms, ends, strict=True)]


def held_components(terms: Sequence[Term]) -> Floats:
    """The value of each fixed component of a model, and NaN for the others."""
    return np.concatenate([np.empty(0), *(term.held for term in terms)])
