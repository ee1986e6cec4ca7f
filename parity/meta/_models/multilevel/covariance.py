"""The marginal covariance of any model, as M = B + ZΓZ'.

B is block-diagonal. It holds the sampling errors, and the terms whose groups lie within its blocks. The other
terms cross the blocks: Z marks their q random effects, whose covariance is Γ. Woodbury's identity then needs
only the blocks of B and one q × q matrix. Both B and Γ are linear in the terms' covariances of pairs of
levels, so a sparse matrix takes those to their entries, and its transpose takes derivatives back.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import scipy

from parity._core.types import Floats, Ints
from parity.errors import LimitError
from parity.meta._models.marginal import constant_within, group_sums
from parity.meta._models.multilevel.blocks import MAX_DENSE, Blocks, connected, joined
from parity.meta._models.multilevel.sampling import SamplingErrors
from parity.meta._models.multilevel.terms import Term, by_term

_COST_OF_AN_ENTRY = 300  # Handling an entry of a block takes about as long as this many multiplications.


def _independent_groups(term: Term) -> Ints:
    """The term's groups, with those that are related merged."""
    if term.relatedness is None:
        return term.codes
    return connected(term.n_groups, *np.nonzero(term.relatedness))[term.codes]


def _cheapest_blocks(sampling: SamplingErrors, terms: Sequence[Term]) -> tuple[Ints, list[bool]]:
    """The blocks of B that make the least work, and which terms lie within them."""
    groupings = [_independent_groups(term) for term in terms]
    candidates = [sampling.blocks, *(joined(sampling.blocks, groups) for groups in groupings)]
    candidates.append(reduce(joined, candidates))
    options = []
    for codes in candidates:
        within = [bool(constant_within(groups, codes)) for groups in groupings]
        crossing = [term for term, inside in zip(terms, within, strict=True) if not inside]
        effects, sizes = sum(len(term.effects[0]) for term in crossing), np.bincount(codes).astype(float)
        entries = sizes @ sizes * max(1, sum(term.loadings[0].shape[1] for term in crossing) ** 2 / 4)
        if max(effects**2, entries) <= MAX_DENSE**2:
            cost = (sizes**3).sum() + effects**3 + _COST_OF_AN_ENTRY * (entries + effects**2 / 4)
            # Without sampling errors of full rank, only the terms within B can make it invertible.
            own = any(len(x.effects[0]) >= len(codes) for x in terms if x not in crossing)
            singular = bool(crossing) and not (sampling.is_definite or own)
            options.append(((singular, cost), codes, within))
    if not options:
        raise LimitError(
            f"The model is too large: more than {MAX_DENSE:,} of its random effects cross the blocks of "
            f"dependent estimates, or the blocks hold more than {MAX_DENSE**2:,} covariances."
        )
    return min(options, key=lambda option: option[0])[1:]


class Pairs(NamedTuple):
    """The pairs of a term's levels whose covariances the model needs, and where it needs them."""

    first: Ints
    second: Ints
    to_entries: Any  # Sparse, with a row for each entry of B, or of Γ, and a column for each pair.


def _pairs(term: Term, places: Ints, first: Ints, second: Ints, multipliers: Floats, size: int) -> Pairs:
    if term.structure in ("ID", "CS"):  # All that matters is whether the two levels are the same.
        first, second, which = np.array([0, 0]), np.array([0, 1]), (first != second).astype(np.intp)
    else:
        distinct, which = np.unique(first * len(term.levels) + second, return_inverse=True)
        first, second = np.divmod(distinct, len(term.levels))
    return Pairs(first, second, scipy.sparse.csc_array((multipliers, (places, which)), (size, len(first))))


def _related(term: Term, first: Ints, second: Ints) -> Floats:
    """The correlation between the effects of pairs of groups."""
    return 1.0 * (first == second) if term.relatedness is None else term.relatedness[first, second]


def _products(first: Ints, second: Ints, columns: Ints, loadings: Floats) -> tuple[Ints, Ints, Ints, Floats]:
    """Each column of one row with each of another: the pair of rows, both columns, and the product."""
    width = columns.shape[1]
    left, right = np.repeat(columns[first], width), np.tile(columns[second], width).ravel()
    products = (loadings[first, :, None] * loadings[second, None, :]).ravel()
    return np.repeat(np.arange(len(first)), width**2), left, right, products


class CovarianceLayout:
    """What does not depend on the values of the components."""

    def __init__(self, sampling: SamplingErrors, terms: Sequence[Term]) -> None:
        self.sampling, self.terms = sampling, terms
        codes, self.within = _cheapest_blocks(sampling, terms)
        self.blocks = blocks = Blocks(codes)
        self.errors = blocks.entries(sampling.first, sampling.second, sampling.covariances)
        crossing = [term for term, inside in zip(terms, self.within, strict=True) if not inside]
        self.may_be_indefinite = any(x.indefinite and x.structure in ("CS", "HCS") for x in crossing)
        starts = np.cumsum([0, *(len(term.effects[0]) for term in crossing)])
        self.q, start_of = int(starts[-1]), dict(zip(crossing, starts.tolist(), strict=False))
        self.pairs = [self._crossing(x, start_of[x]) if x in start_of else self._inside(x) for x in terms]
        if crossing:
            columns = np.hstack([term.effects[2] + start_of[term] for term in crossing])
            loadings = np.hstack([term.centred_loadings[1] for term in crossing])
            rows = np.repeat(np.arange(blocks.size), columns.shape[1])
            self.z: Any = scipy.sparse.csr_array((loadings.ravel(), (rows, columns.ravel())))
            places, left, right, products = _products(blocks.first, blocks.second, columns, loadings)
            # It takes a flat q × q matrix K to the entries of ZKZ' within the blocks.
            shape = len(blocks.first), self.q**2
            self.to_blocks: Any = scipy.sparse.csr_array((products, (places, left * self.q + right)), shape)

    def _inside(self, term: Term) -> Pairs:
        first, second = self.blocks.first, self.blocks.second
        related = _related(term, term.codes[first], term.codes[second])
        places = np.flatnonzero(related)
        which, left, right, products = _products(first[places], second[places], *term.centred_loadings)
        return _pairs(term, places[which], left, right, products * related[places[which]], len(first))

    def _crossing(self, term: Term, start: int) -> Pairs:
        groups, levels, _ = term.effects
        related = _related(term, groups[:, None], groups)
        first, second = np.nonzero(related)
        places = (start + first) * self.q + start + second
        return _pairs(term, places, levels[first], levels[second], related[first, second], self.q**2)

    def entries(self, covariances: Sequence[Floats]) -> tuple[Floats, Floats]:
        """The entries that the terms add to B, and Γ, from each term's covariances of pairs of levels."""
        inside, crossing = np.zeros(len(self.errors)), np.zeros(self.q**2)
        for pairs, within, values in zip(self.pairs, self.within, covariances, strict=True):
            target = inside if within else crossing
            target += pairs.to_entries @ values
        return inside, crossing.reshape(self.q, self.q)

    def _covariances(self, components: Floats) -> list[Floats]:
        parts = zip(self.terms, by_term(self.terms, components), self.pairs, strict=True)
        return [term.centred_covariance(values, *pairs[:2]) for term, values, pairs in parts]

    def eigenvalues_at(self, components: Floats) -> Floats:
        """Those of B. One so small that a Cholesky factorization succeeds only by rounding is 0."""
        entries = self.entries(self._covariances(components))[0] + self.errors
        return SamplingErrors.in_blocks(self.blocks, entries).eigenvalues

    @cached_property
    def alike(self) -> Ints:
        """A code for each estimate, which those with the same random effects share."""
        parts = (part for term in self.terms for part in (term.codes, *term.loadings))
        return np.unique(np.column_stack(list(parts)), axis=0, return_inverse=True)[1].ravel()

    def at(self, components: Floats) -> Covariance:
        """M at these values of the components."""
        return Covariance(self, self._covariances(components))


class Covariance:
    """M as an operator. It raises `LinAlgError` unless M is positive definite."""

    def __init__(self, layout: CovarianceLayout, covariances: Sequence[Floats]) -> None:
        self.layout, blocks = layout, layout.blocks
        inside, self._gamma = layout.entries(covariances)
        self._entries = inside + layout.errors
        self._inverse_entries, self.log_determinant = blocks.inverse(self._entries)
        self._inverse = blocks.sparse(self._inverse_entries)
        if layout.q:
            self._precision = (self._inverse_entries @ layout.to_blocks).reshape(self._gamma.shape)  # Z'B⁻¹Z
            inflation = np.eye(layout.q) + self._gamma @ self._precision
            sign, log_determinant = np.linalg.slogdet(inflation)
            # Two negative eigenvalues leave the determinant positive.
            is_suspect = layout.may_be_indefinite and self._gamma.min() < 0
            if sign <= 0 or (is_suspect and np.linalg.eigvals(inflation).real.min() <= 0):
                raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
            self.log_determinant += log_determinant
            self._shrinkage = np.linalg.inv(inflation)
            self._posterior = self._shrinkage @ self._gamma  # (Γ⁻¹ + Z'B⁻¹Z)⁻¹, even if Γ is singular.

    @cached_property
    def diagonal(self) -> Floats:
        entries = self._entries + (self.layout.to_blocks @ self._gamma.ravel() if self.layout.q else 0)
        return np.asarray(self.layout.blocks.sparse(entries).diagonal())

    @cached_property
    def independent_blocks(self) -> Ints:
        return reduce(joined, map(_independent_groups, self.layout.terms), self.layout.blocks.codes)

    @cached_property
    def _matrix(self) -> Any:
        return self.layout.blocks.sparse(self._entries).tocsr()

    def times(self, columns: Floats) -> Floats:
        product: Floats = self._matrix @ columns
        if self.layout.q:
            product += self.layout.z @ (self._gamma @ (self.layout.z.T @ columns))
        return product

    def solve(self, columns: Floats) -> Floats:
        solved: Floats = (self._inverse @ columns).reshape(columns.shape)
        if self.layout.q:
            solved -= self._inverse @ (self.layout.z @ (self._posterior @ (self.layout.z.T @ solved)))
        return solved

    def blocks(self, rows: Ints) -> Floats:
        count, size = rows.shape
        first, second = np.repeat(rows, size), np.tile(rows, size).ravel()
        found: Floats = np.asarray(self._matrix[first, second]).reshape(count, size, size)
        if self.layout.q:
            for block, members in zip(found, rows, strict=True):
                z = self.layout.z[members]
                block += z @ (z @ self._gamma).T
        return found

    def inverse_entries(self) -> Floats:
        """The entries of M⁻¹ within the blocks of B."""
        if not self.layout.q:
            return self._inverse_entries
        explained = self.layout.to_blocks @ self._posterior.ravel()
        return self._inverse_entries - self.layout.blocks.sandwich(self._inverse_entries, explained)

    def inverse_diagonal(self) -> Floats:
        """The diagonal of M⁻¹."""
        return np.asarray(self.layout.blocks.sparse(self.inverse_entries()).diagonal())

    def squares(self, columns: Any) -> Floats:
        """c'M⁻¹c for each column c of a sparse matrix."""
        solved = self._inverse.tocsr() @ columns
        found: Floats = (columns * solved).sum(axis=0)
        if self.layout.q:
            sums = (solved.T @ self.layout.z).tocsr()
            for start in range(0, len(found), MAX_DENSE):
                part = sums[start : start + MAX_DENSE]
                found[start : start + MAX_DENSE] -= (part * (part @ self._posterior)).sum(axis=1)
        return found

    def slopes(self, columns: Floats) -> list[Floats]:
        """tr((M⁻¹ − CC')·∂M) for the matrix C of `columns`, by each covariance of each term's pairs."""
        layout, blocks = self.layout, self.layout.blocks
        if layout.terms and not layout.sampling.is_definite:
            # Alike estimates count only by their sum. Their differences can be huge, and would drown it.
            columns = (group_sums(layout.alike, columns) / np.bincount(layout.alike)[:, None])[layout.alike]
        outer = [(part := columns[rows]) @ part.mT for rows in blocks.members]
        inside = crossing = self.inverse_entries() - np.concatenate([stack.ravel() for stack in outer])
        if layout.q:
            sums = layout.z.T @ columns
            crossing = (self._precision @ self._shrinkage - sums @ sums.T).ravel()
        parts = zip(layout.pairs, layout.within, strict=True)
        return [(inside if within else crossing) @ pairs.to_entries for pairs, within in parts]
