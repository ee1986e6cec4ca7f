"""irr's functions of a cross-table of two raters, and its sample sizes."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.irr.cases.scores import ORDERED
from parity._evidence.score_data import SHROUT_FLEISS
from parity._rsession.expressions import labelled_matrix, r_function
from parity.validation._internal import CLOSED_FORM, Case, Contract

maxwell, bhapkar, binary_size, general_size = (
    r_function(f"irr::{name}") for name in ("maxwell", "bhapkar", "N.cohen.kappa", "N2.cohen.kappa")
)

TABLES = {
    "three-categories": np.array([[15, 4, 3], [5, 21, 4], [0, 1, 25]]),
    "two-categories": np.array([[15, 3], [7, 21]]),
    "five-categories": np.random.RandomState(7).randint(0, 6, (5, 5)),
    "one-equal-margin": np.array([[10, 5, 0], [0, 10, 5], [1, 0, 10]]),
    "equal-margins": np.array([[5, 2], [2, 5]]),
    "always-agreed-category": np.array([[5, 3, 0], [1, 5, 0], [0, 0, 5]]),
    "two-groups": np.array([[5, 3, 0, 0], [1, 5, 0, 0], [0, 0, 5, 4], [0, 0, 1, 3]]),
    "no-disagreement": np.diag([2, 3, 4]),
}


def _pairs(table: Any) -> Any:
    return np.argwhere(table > 0).repeat(table[table > 0], axis=0) + 1


def _ratings() -> dict[str, Any]:
    pairs = _pairs(TABLES["three-categories"])
    return {f"{name}-ratings": _pairs(table) for name, table in TABLES.items()} | {
        "frame": pd.DataFrame(pairs, columns=["a", "b"]),
        "text": np.array(list("abc"))[pairs - 1],
        "two-digit-numbers": pairs + 7,
        "numbers-as-text": (pairs + 7).astype(str),
        "ordered-factors": ORDERED.iloc[[0, 1, 1, 1, 2, 3, 4, 5]],
        "missing": np.vstack([pairs, [[1, np.nan], [np.nan, 3]]]),
        "unused-category": np.transpose([[1, 1, 3, 3, 1], [1, 2, 3, 2, 3]]),
        "shifted": np.transpose([[1, 1, 2, 2, 1, 2], [2, 2, 3, 3, 2, 3]]),
        "factors-with-an-unused-level": ORDERED.iloc[[0, 1, 1, 3, 3]],
        "four-raters": SHROUT_FLEISS,
    }


def _table_cases(function: str) -> Iterator[Case]:
    test, table = r_function(f"irr::{function}"), TABLES["three-categories"]
    named = pd.DataFrame([[3, 1], [1, 3]], index=["1", "2"], columns=["2", "3"])
    others = {
        "raters-in-rows": _pairs(table).T,
        "fractional-counts": table + 0.5,
        "large-counts": table * 1000,
        "table-as-frame": pd.DataFrame(table, columns=list("abc")),
        "named-table": labelled_matrix(pd.DataFrame(table, index=list("abc"), columns=list("abc"))),
        "unequal-names": labelled_matrix(named),
    }
    for name, x in (TABLES | _ratings() | others).items():
        yield Case(name, test(x))


def bhapkar_cases() -> Iterator[Case]:
    for name, ratings in _ratings().items():
        yield Case(name, bhapkar(ratings))


def maxwell_cases() -> Iterator[Case]:
    pairs = _pairs(TABLES["two-categories"])
    inputs = {
        "numbers": pairs,
        "logical": pairs > 1,
        "text": np.array(["no", "yes"])[pairs - 1],
        "frame": pd.DataFrame(pairs - 1, columns=["a", "b"]),
        "missing": np.vstack([pairs, [[1, np.nan]]]),
        "constant-first": [[1, 0], [1, 1], [1, 0]],
        "constant-second": [[0, 1], [1, 1], [1, 1]],
        "one-category": [[1, 1], [1, 1]],
        "never-agree": [[1, 0], [1, 0]],
        "one-subject": [[1, 0]],
        "three-categories": [[0, 2], [1, 1], [1, 2]],
        "three-raters": [[0, 1, 1], [1, 1, 0]],
        "one-rater": [[0], [1]],
    }
    for name, ratings in inputs.items():
        yield Case(name, maxwell(ratings))


def binary_size_cases() -> Iterator[Case]:
    rates = [(0.5, 0.5), (0.3, 0.4), (0.12, 0.1), (0.8, 0.85)]
    for (a, b), (k1, k0) in product(rates, [(0.7, 0.4), (0.3, 0), (0.5, 0.6), (0.41, 0.4)]):
        yield Case(f"{a}-{b}-{k1}-{k0}", binary_size(a, b, k1, k0))
    yield Case("options", binary_size(0.3, 0.4, 0.7, 0.6, alpha=0.01, power=0.9, twosided=True))
    yield Case("low-power", binary_size(0.3, 0.4, 0.7, 0.6, power=0.3))
    yield Case("vectors", binary_size([0.3, 0.5], 0.5, 0.5, [0.4, 0.3]))
    yield Case("negative-null", binary_size(0.5, 0.5, 0.5, -0.4))
    yield Case("perfect", binary_size(0.5, 0.5, 1, 0.4))
    yield Case("equal-kappas", binary_size(0.5, 0.5, 0.7, 0.7))
    yield Case("unattainable", binary_size(0.1, 0.6, 0.8, 0.4))
    yield Case("rate-above-one", binary_size(1.5, 0.5, 0.7, 0.4))


def general_size_cases() -> Iterator[Case]:
    margins = [
        [0.2, 0.8],
        [0.2, 0.25, 0.55],
        [0.25] * 4,
        [0.5, 0.25, 0.125, 0.0625, 0.0625],
        [0.125] * 6 + [0.0625] * 4,
    ]
    for shares, (k1, k0) in product(margins, [(0.6, 0.4), (0.3, 0), (0.1, 0.4), (0.81, 0.8)]):
        yield Case(f"{len(shares)}-categories-{k1}-{k0}", general_size(shares, k1, k0))
    two, three = margins[:2]
    yield Case("options", general_size(three, 0.7, 0.6, alpha=0.01, power=0.9, twosided=True))
    yield Case("negative-null", general_size(three, 0.1, -0.1))
    yield Case("empty-category", general_size([0.2, 0.8, 0], 0.6, 0.4))
    yield Case("sum-off-by-rounding", general_size([0.01, 0.29, 0.7], 0.6, 0.4))
    refused = {
        "unattainable": (two, 0.4, -0.9),
        "unattainable-of-three": (three, 0.4, -0.9),
        "equal-kappas": (two, 0.4, 0.4),
        "perfect": (two, 1, 0.4),
        "sum-below-one": ([0.2, 0.7], 0.6, 0.4),
        "negative-share": ([-0.25, 1.25], 0.6, 0.4),
        "one-category": (1, 0.6, 0.4),
        "sixteen-categories": ([0.0625] * 16, 0.6, 0.4),
        "alpha-of-zero": (two, 0.6, 0.4, 0),
        "power-of-one": (two, 0.6, 0.4, 0.05, 1),
    }
    for name, arguments in refused.items():
        yield Case(name, general_size(*arguments))


_P = {"p.value": CLOSED_FORM.one_minus_cdf()}

CONTRACTS = [
    Contract("irr::stuart.maxwell.mh", lambda: _table_cases("stuart.maxwell.mh"), tolerances=_P),
    Contract("irr::rater.bias", lambda: _table_cases("rater.bias"), tolerances=_P),
    Contract("irr::bhapkar", bhapkar_cases, tolerances=_P),
    Contract("irr::maxwell", maxwell_cases),
    Contract("irr::N.cohen.kappa", binary_size_cases),
    Contract("irr::N2.cohen.kappa", general_size_cases),
]
