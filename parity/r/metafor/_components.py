"""The variance components of a model of `rma.mv`, as R names, orders and prints them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Floats
from parity.errors import InputError
from parity.meta import MultilevelFit
from parity.meta._internal import UNEQUAL_VARIANCES, UNSTRUCTURED, Term
from parity.r._objects.printing import fixed, grid, paragraphs
from parity.r.metafor._random import COMPONENTS
from parity.r.metafor._vectors import check_square, square

KINDS = ("sigma2", "tau2", "rho", "gamma2", "phi")


class Place(NamedTuple):
    """One component: R's argument for its kind, R's name for it, and its position in the native fit."""

    kind: str
    label: str
    position: int


def structured(fit: MultilevelFit) -> list[Term]:
    """The terms `~ inner | outer`."""
    return [term for term in fit.terms if not term.is_intercept]


def places(fit: MultilevelFit) -> dict[str, list[Place]]:
    """The components of each kind."""
    counts = [sum(term.is_intercept for term in fit.terms)]
    counts += [count for term in structured(fit) for count in (term.n_variances, term.n_correlations)]
    found, start = {kind: list[Place]() for kind in KINDS}, 0
    for kind, count in zip(KINDS, counts, strict=False):
        suffixes = [f".{i + 1}" for i in range(count)] if count > 1 else [""] * count
        found[kind] = [Place(kind, kind.replace("2", "^2") + x, start + i) for i, x in enumerate(suffixes)]
        start += count
    return found


def estimates(fit: MultilevelFit, kind: str) -> Floats:
    """The values of one kind, or a single 0 if the model has none."""
    return (
        fit.variance_components[[x.position for x in places(fit)[kind]]] if places(fit)[kind] else np.zeros(1)
    )


def chosen_components(fit: MultilevelFit, numbers: Mapping[str, Any]) -> list[Place]:
    """The component whose number one of the arguments gives, or else all that are estimated."""
    given, found = {kind: x for kind, x in numbers.items() if x is not None}, places(fit)
    if len(given) > 1:
        raise InputError(f"Give only one of {', '.join(f'`{kind}`' for kind in given)}.")
    for kind, number in given.items():
        if np.ndim(number) or number not in range(1, len(found[kind]) + 1):
            raise InputError(
                Argument(kind),
                f" must be the number of one of {len(found[kind])} components; got {number!r}.",
            )
        return [found[kind][int(number) - 1]]
    free = [x for each in found.values() for x in each if fit.components[x.position].status != "fixed"]
    if not free:
        raise InputError("The model estimates no variance or correlation, so it has no profile.")
    return free


def covariance_matrix(fit: MultilevelFit, which: int) -> pd.DataFrame | None:
    """R's `G` or `H`, which is 0 for the levels whose estimates are all incomplete."""
    if which >= len(terms := structured(fit)):
        return None
    term = terms[which]
    check_square(len(term.levels))
    matrix = fit.random_covariance(fit.terms.index(term))
    if term.inner is not None:
        absent = np.bincount(term.inner, minlength=len(matrix)) == 0
        matrix[absent] = matrix[:, absent] = 0
    return square(matrix, term.levels)


def component_covariance(fit: MultilevelFit, covariances: bool) -> pd.DataFrame:
    """R's `vvc`. With `covariances`, an unstructured matrix runs down the columns of its lower triangle."""
    found = places(fit)
    labels = {x.position: x.label for x in found["sigma2"]}
    for term, kinds in zip(structured(fit), COMPONENTS, strict=False):
        variances, correlations = (found[kind] for kind in kinds)
        if term.structure not in UNSTRUCTURED:
            labels |= {x.position: x.label for x in variances + correlations}
            continue
        entries = [((i, i), x.position, x.label) for i, x in enumerate(variances)]
        for (i, j), x in zip(np.transpose(term.pairs).tolist(), correlations, strict=True):
            name = "cov" if covariances else x.kind
            entries.append(
                ((i, j), x.position, name if len(correlations) == 1 else f"{name}.{j + 1}.{i + 1}")
            )
        labels |= {position: label for _, position, label in (sorted(entries) if covariances else entries)}
    free = [position for position in labels if fit.components[position].status != "fixed"]
    return square(
        fit.component_covariance(covariances=covariances)[np.ix_(free, free)], [labels[i] for i in free]
    )


def printed(fit: MultilevelFit, digits: int) -> str:
    """The block "Variance Components"."""
    if not fit.terms:
        return "Variance Components: none"
    found, blocks = places(fit), ["Variance Components:"]
    if intercepts := [term for term in fit.terms if term.is_intercept]:
        columns = _columns(fit, found["sigma2"], digits, {"nlvls": [str(x.n_groups) for x in intercepts]})
        columns["factor"] = [term.name for term in intercepts]
        if any(term.relatedness is not None for term in intercepts):
            columns["R"] = [_yes(term.relatedness is not None) for term in intercepts]
        blocks.append(grid(columns.items(), [x.label for x in found["sigma2"]], gap=2))
    for term, (variances, correlations) in zip(structured(fit), COMPONENTS, strict=False):
        blocks += _term_blocks(fit, term, found[variances], found[correlations], digits)
    return paragraphs(*blocks)


def _yes(value: bool) -> str:
    return "yes" if value else "no"


def _columns(
    fit: MultilevelFit, chosen: Sequence[Place], digits: int, counts: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    parts = [fit.components[x.position] for x in chosen]
    return {
        "estim": [fixed(x.estimate, digits) for x in parts],
        "sqrt": [fixed(math.sqrt(x.estimate), digits) if x.kind == "variance" else "" for x in parts],
        **counts,
        "fixed": [_yes(x.status == "fixed") for x in parts],
    }


def _term_blocks(
    fit: MultilevelFit, term: Term, variances: list[Place], correlations: list[Place], digits: int
) -> Iterator[str]:
    inner, outer = term.name.rsplit(" | ", 1)
    if term.inner is None:
        heading, inner, count = "inner term:  ", f"~{inner}", len(np.unique(term.loadings[1], axis=0))
    else:
        heading, count = "inner factor:", len(term.levels)
    width = max(len(inner), len(outer))
    lines = ("outer factor:", outer, term.n_groups), (heading, inner, count)
    yield "\n".join(f"{title} {name:<{width}} (nlvls = {size})" for title, name, size in lines)
    shown = variances if term.structure in UNSTRUCTURED else variances + correlations
    blank, rows = [""] * (len(shown) - len(variances)), [x.label.ljust(9) for x in shown]
    if term.inner is None:
        table = [*_columns(fit, shown, digits, {}).items()]
        if correlations:
            table += [(f"{correlations[0].kind}:", [""] * len(shown))]
            cells = _correlation_cells(fit, term, correlations, digits)
            merged = np.where(np.tri(len(shown), dtype=bool), cells[1], cells[0].T)
            table += zip([name[:4] for name in term.levels], merged.T.tolist(), strict=True)
        yield grid(table, term.levels, gap=2)
    elif term.structure in UNEQUAL_VARIANCES:
        sizes = [*map(str, np.bincount(term.effects[1], minlength=len(variances))), *blank]
        columns = _columns(fit, shown, digits, {"k.lvl": sizes}) | {"level": [*term.levels, *blank]}
        yield grid(columns.items(), rows, gap=2)
    else:
        yield grid(_columns(fit, shown, digits, {}).items(), rows, gap=2)
    if term.structure == "UN" and correlations:
        values, held = _correlation_cells(fit, term, correlations, digits)
        held[term.pairs] = term.together[term.pairs].astype(str)
        names = [name[:4] for name in term.levels]
        left = zip([f"{correlations[0].kind}.{name}" for name in names], values.T.tolist(), strict=True)
        yield grid(
            [*left, ("", [""] * len(names)), *zip(names, held.T.tolist(), strict=True)], term.levels, gap=2
        )


def _correlation_cells(fit: MultilevelFit, term: Term, correlations: list[Place], digits: int) -> Any:
    """Two tables, filled below the diagonal: the correlations, and whether each is fixed."""
    cells = np.full((2, len(term.levels), len(term.levels)), "", dtype=object)
    columns, (first, second) = _columns(fit, correlations, digits, {}), term.pairs
    for table, name, diagonal in zip(cells, ("estim", "fixed"), ("1", "-"), strict=True):
        table[second, first] = columns[name]
        np.fill_diagonal(table, diagonal)
    return cells
