"""`vcalc` and `bldiag`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy

from parity._core.messages import Argument
from parity._core.types import Floats, TableLike
from parity.errors import DegenerateDataWarning, InputError, UnsupportedError
from parity.meta._internal import (
    Blocks,
    MatrixLike,
    contrast_correlations,
    contrasted,
    first_indefinite,
    numbers,
    outcome_correlations,
    scaled,
    vector,
)
from parity.r._language.evaluation import as_frame, lookup
from parity.r._language.syntax import parse
from parity.r._language.vectors import factor_codes, texts
from parity.r._objects.twin import twin
from parity.r.metafor._options import Values
from parity.r.metafor._vectors import check_square, with_text_labels

_VARIABLES = ("cluster", "subgroup", "obs", "type", "time1", "time2", "grp1", "grp2", "w1", "w2")
_NEEDS = (("grp2", "grp1"), ("time2", "time1"), ("w2", "w1"), ("time2", "grp2"), ("w2", "grp2"))


@twin
def vcalc(
    vi: Values,
    cluster: Values,
    subgroup: Values = None,
    obs: Values = None,
    type: Values = None,
    time1: Values = None,
    time2: Values = None,
    grp1: Values = None,
    grp2: Values = None,
    w1: Values = None,
    w2: Values = None,
    data: TableLike | None = None,
    rho: Any = None,
    phi: float | None = None,
    rvars: Any = None,
    checkpd: bool = True,
    nearpd: bool = False,
    sparse: bool = False,
) -> Any:
    """`metafor::vcalc`: the covariance matrix of dependent estimates, as `meta.sampling_covariance` finds it.

    It is an array, or with `sparse` a SciPy sparse array. A matrix in `rho` is a DataFrame labelled with the
    values of `obs` or `type`. `rvars` is text such as "c(r1:r4)", or a list of columns of `data`. `nearpd` is
    refused if there is a matrix for it to change.

    >>> vcalc([0.04, 0.09, 0.01], cluster=[1, 1, 2], obs=[1, 2, 1], rho=0.5)
    array([[0.04, 0.03, 0.  ],
           [0.03, 0.09, 0.  ],
           [0.  , 0.  , 0.01]])
    """
    call = dict(locals())
    given = {name: lookup(call[name], data) for name in _VARIABLES if call[name] is not None}
    if "cluster" not in given:
        raise InputError("Give each estimate's ", Argument("cluster"), ".")
    size = np.size(given["cluster"])
    for name, values in given.items():
        if np.shape(np.atleast_1d(values)) != (size,) or np.any(pd.isna(values)):
            raise InputError(Argument(name), f" needs a value for each of the {size} estimates.")
    variances = vector("vi", lookup(vi, data))
    variances = vector("vi", variances.repeat(size if len(variances) == 1 else 1), size)
    clusters, names = factor_codes(given["cluster"])
    samples = clusters * size + (factor_codes(given["subgroup"])[0] if "subgroup" in given else 0)
    blocks = Blocks(np.unique(samples, return_inverse=True)[1])
    if rvars is None:
        correlations = _of_contrasts(blocks, given, phi) * _of_outcomes(blocks, given, rho)
    else:
        correlations = _from_columns(blocks, _columns(rvars, data))
    if (checkpd or nearpd) and (row := first_indefinite(blocks, correlations)) is not None:
        problem = f"The matrix is not positive definite in cluster {names[clusters[row]]}."
        if nearpd:
            raise UnsupportedError(
                problem, " ", Argument("nearpd"), " is not supported; revise the correlations."
            )
        warnings.warn(problem, DegenerateDataWarning, stacklevel=3)
    matrix = blocks.sparse(scaled(blocks, correlations, variances))
    if sparse:
        return matrix.tocsr()
    check_square(size)
    dense, missing = matrix.toarray(), np.isnan(variances)
    dense[missing] = dense[:, missing] = np.nan
    return dense


def _of_contrasts(blocks: Blocks, given: Mapping[str, Any], phi: float | None) -> Floats:
    for name, needed in _NEEDS:
        if name in given and needed not in given:
            raise InputError(Argument(name), " needs ", Argument(needed), ".")
    if "time1" in given and phi is None:
        raise InputError(Argument("time1"), " needs ", Argument("phi"), ".")
    if "grp1" in given and "grp2" not in given:
        raise UnsupportedError(Argument("grp1"), " is supported only together with `grp2`.")
    arms = (texts(given["grp1"]), texts(given["grp2"])) if "grp1" in given else None
    times = given.get("time1"), given.get("time2", given.get("time1"))
    sizes = (given["w1"], given.get("w2", given["w1"])) if "w1" in given else None
    autocorrelation = vector("phi", phi, 1).item() if "time1" in given and phi is not None else None
    return contrast_correlations(blocks, contrasted(blocks.size, arms, times, sizes), autocorrelation)


def _of_outcomes(blocks: Blocks, given: Mapping[str, Any], rho: Any) -> Any:
    """Different types have their correlation, and observations of one type have theirs."""
    if not (kinds := [name for name in ("obs", "type") if name in given]):
        return 1.0
    parts = (
        list(rho.values()) if isinstance(rho, Mapping) else [rho] if isinstance(rho, pd.DataFrame) else rho
    )
    parts = list(parts) if isinstance(parts, list | tuple) else np.ravel(parts).tolist()
    if rho is None or len(parts) != len(kinds):
        raise InputError(
            Argument("rho"), f" needs one correlation, or matrix, for each of: {', '.join(kinds)}."
        )
    found = {}
    for kind, part in zip(kinds, parts, strict=True):
        codes, names = factor_codes(given[kind])
        found[kind] = outcome_correlations("rho", with_text_labels(part), blocks, codes, names)
    if len(kinds) == 1:
        return found[kinds[0]]
    return np.where(codes[blocks.first] == codes[blocks.second], found["obs"], found["type"])


def _columns(rvars: Any, data: Any) -> Floats:
    """The variables that `rvars` names, where `a:b` stands for those from `a` to `b`."""
    if data is None:
        raise InputError(Argument("rvars"), " needs `data`.")
    table, chosen = as_frame(data), list[str]()
    names = list(table.columns)
    for node in (parse(text) for text in np.atleast_1d(rvars).astype(str).tolist()):
        for part in node.parts if node.is_call("c") else [node]:
            ends = [x.value for x in (part.parts if part.is_operator(":") else [part])]
            if not all(end in names for end in ends):
                raise InputError(Argument("rvars"), f" must name columns of `data`; got `{part}`.")
            chosen += names[names.index(ends[0]) : names.index(ends[-1]) + 1]
    return numbers("rvars", table[chosen])


def _from_columns(blocks: Blocks, columns: Floats) -> Floats:
    """Each cluster's rows hold the lower triangle of its correlation matrix."""
    if np.count_nonzero(np.diff(blocks.codes)) > blocks.codes.max():
        raise InputError(Argument("rvars"), " needs the rows of each cluster to follow one another.")
    place = pd.Series(blocks.codes).groupby(blocks.codes).cumcount().to_numpy()
    if place.max() >= columns.shape[1]:
        raise InputError(Argument("rvars"), f" needs {place.max() + 1} variables, for the largest cluster.")
    later, earlier = np.maximum(blocks.first, blocks.second), np.minimum(blocks.first, blocks.second)
    found: Floats = columns[later, place[earlier]]
    if np.isnan(found).any():
        raise UnsupportedError("A missing correlation in ", Argument("rvars"), " is not supported.")
    return found


@twin
def bldiag(*matrices: MatrixLike, order: Values = None) -> Floats:
    """`metafor::bldiag`: a block-diagonal matrix, from several matrices or one list of them.

    With `order`, the blocks belong to its sorted values, and the result has its rows in the order of `order`.

    >>> bldiag([[1, 2], [2, 5]], 9)
    array([[1., 2., 0.],
           [2., 5., 0.],
           [0., 0., 9.]])
    """
    parts: Any = matrices
    if len(matrices) == 1 and isinstance(matrices[0], Mapping | list | tuple):
        parts = matrices[0].values() if isinstance(matrices[0], Mapping) else matrices[0]
    blocks = [numbers("bldiag()", part) for part in parts]
    if not blocks or any(block.ndim > 2 for block in blocks):
        raise InputError("bldiag() needs one or more matrices.")
    blocks = [block if block.ndim == 2 else np.diag(block.reshape(-1)) for block in blocks if block.size]
    check_square(sum(max(block.shape) for block in blocks))
    matrix: Floats = scipy.linalg.block_diag(*blocks)
    if order is None:
        return matrix
    if matrix.shape != (len(codes := factor_codes(order)[0]),) * 2:
        raise InputError(
            Argument("order"), f" needs a value for each row of a square matrix; got {matrix.shape}."
        )
    place = np.argsort(np.argsort(codes, kind="stable"))
    return matrix[np.ix_(place, place)]
