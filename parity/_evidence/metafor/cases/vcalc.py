"""`vcalc` and `bldiag`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import VI
from parity._evidence.metafor.multilevel_models import bldiag, vcalc
from parity._rsession.expressions import Call, Code, labelled_matrix, unquoted
from parity.validation._internal import Case, Contract

DATA = pd.DataFrame(
    {
        "vi": [0.04, 0.09, 0.05, 0.02, 0.07, 0.03],
        "study": list("aabaab"),
        "sample": [1, 1, 1, 2, 2, 1],
        "scale": list("pqpqrr"),
        "construct": list("xxxyyy"),
        "after": [1, 2, 1, 2.5, 4, 3],
        "before": [1, 0, 1, 2.5, 0, 3],
        "treated": [2, 2, 2, 3, 1, 3],
        "control": [1, 2, 1, 1, 1, 1],
        "n1": [20, 20, 15, 31, 25, 18],
        "n2": [25, 20, 40, 25, 25, 40],
    }
)


def _of(data: pd.DataFrame = DATA, **given: Any) -> Call:
    options = {name: unquoted(x) if isinstance(x, str) else x for name, x in given.items()}
    return vcalc(VI, unquoted("study"), data=data, **options)


def vcalc_cases() -> Iterator[Case]:
    scales = pd.DataFrame([[1, 0.6, 0.2], [0.6, 1, 0.4], [0.2, 0.4, 1]], list("qpr"), list("qpr"))
    arms: dict[str, Any] = {
        "grp1": "treated",
        "grp2": "control",
        "time1": "after",
        "time2": "before",
        "phi": 0.7,
    }
    lower = DATA[:3].assign(r1=[1, 0.6, 1], r2=[np.nan, 1, np.nan])
    for name, call in {
        "observations": _of(obs="after", rho=0.6),
        "subgroups": _of(subgroup="sample", obs="scale", rho=labelled_matrix(scales)),
        "types": _of(type="construct", obs="scale", rho=[0.7, 0.3]),
        "types-alone": _of(type="scale", rho=0.4, time1="after", phi=0.9),
        "contrasts": _of(**arms),
        "sizes": _of(**arms, w1="n1", w2="n2"),
        "correlations-in-columns": _of(lower, rvars="c(r1:r2)"),
        "cluster-in-two-places": _of(lower.iloc[[0, -1, 1]].reset_index(drop=True), rvars="c(r1:r2)"),
        "missing-variance": _of(DATA.assign(vi=DATA["vi"].mask(DATA.index == 1)), obs="after", rho=0.5),
        "nothing-told-apart": _of(checkpd=False),
        "arm-against-itself": _of(grp1="treated", grp2="control"),
        "refuses-no-rho": _of(obs="scale"),
        "refuses-no-phi": _of(time1="after"),
        "refuses-one-rho-for-two": _of(type="construct", obs="scale", rho=0.5),
        "refuses-second-time-alone": _of(time2="after", phi=0.5),
        "refuses-rho": _of(obs="scale", rho=1.5),
    }.items():
        yield Case(name, call)


def bldiag_cases() -> Iterator[Case]:
    square, wide = np.array([[1.0, 2], [3, 4]]), np.array([[5.0, 6, 7]])
    yield Case("several", bldiag(square, wide, [8, 9]))
    yield Case("list", bldiag([square, np.array([[5.0]])]))
    yield Case("order", bldiag({"a": square, "b": np.array([[5.0]])}, order=["b", "a", "a"]))
    yield Case("refuses-order", bldiag(square, order=[1, 2, 3]))


CONTRACTS = [
    Contract("metafor::vcalc", vcalc_cases, in_r=lambda call: Code("unclass($1)", (call,))),
    Contract("metafor::bldiag", bldiag_cases),
]
