"""psych's kappa, of tables and of ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from parity._evidence.kappa_data import ASYMMETRIC, CREDIT, GRADES, NAMED, TABLE, TABLES
from parity._rsession.expressions import Call, Code, labelled_matrix, r_function
from parity.validation._internal import Case, Contract

kappa = r_function("psych::cohen.kappa")

RATINGS = np.array(
    [
        [1, 1, 2], [2, 2, 2], [10, 2, 10], [1, 2, 1], [4, 4, np.nan], [10, 10, 10], [2, 1, 2],
        [4, 10, 4], [1, 1, 1], [7, np.nan, 4], [2, 4, 2], [4, 4, 4],
    ]
)  # fmt: skip
WORDS = pd.DataFrame(
    np.array(GRADES)[[[0, 0], [0, 1], [1, 1], [2, 2], [2, 1], [0, 0], [2, 0]]], columns=["a", "b"]
)

# `Call` repeats the input, and `bad` says whether rounding made a variance negative. Neither is documented.
_TIDIED = """(function(x) {
  tidy <- function(each) if (is.list(each)) unclass(each)[setdiff(names(each), c("Call", "bad"))] else each
  lapply(tidy(x), tidy)
})($1)"""


def kappa_cases() -> Iterator[Case]:
    for name, table in TABLES.items():
        yield Case(name, kappa(table))
    yield Case("named", kappa(labelled_matrix(NAMED), alpha=0.2, **{"w.exp": 1}))
    yield Case("shares", kappa(np.array([[0.5, 0.125], [0.125, 0.25]]), **{"n.obs": 80}))
    yield Case("counts-with-n", kappa(TABLE, **{"n.obs": 80}))
    yield Case("named-columns", kappa(labelled_matrix(pd.DataFrame(TABLE).add_prefix("c"))))
    yield Case("own-weights", kappa(TABLE, CREDIT))
    yield Case("asymmetric-weights", kappa(TABLE, ASYMMETRIC))
    yield Case("weights-of-disagreement", kappa(TABLE, np.array([[0, 1, 4], [1, 0, 1], [4, 1, 0]])))
    yield Case("ratings", kappa(RATINGS[:, :2]))
    yield Case("levels", kappa(RATINGS[:, :2], levels=[1, 2, 3, 4, 7, 10]))
    yield Case("fewer-levels", kappa(RATINGS[:, :2], levels=[4, 1, 2]))
    yield Case("text", kappa(WORDS))
    yield Case("text-levels", kappa(WORDS, levels=GRADES))
    yield Case("factors", kappa(WORDS.astype(pd.CategoricalDtype(GRADES))))
    yield Case("three-raters", kappa(RATINGS))
    yield Case(
        "three-named-raters", kappa(pd.DataFrame(RATINGS[:6], columns=["x", "y", "z"]), **{"w.exp": 1.5})
    )
    yield Case("one-category", kappa(np.ones((4, 2))))
    yield Case("refuses-weights-of-another-size", kappa(TABLE, np.eye(2)))


def _in_r(call: Call) -> Code:
    return Code(_TIDIED, (call,))


CONTRACTS = [Contract("psych::cohen.kappa", kappa_cases, in_r=_in_r)]
