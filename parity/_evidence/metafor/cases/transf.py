"""The `transf.*` functions, inside and outside their ranges."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from parity._rsession.expressions import Call, Code, labelled_matrix
from parity.validation._internal import CLOSED_FORM, ITERATIVE, Case, Contract

_INSIDE, _EDGES = [0.03, 0.25, 0.5, 0.81, 0.97], [-1.5, -1, -0.2, 0, 1, 1.4, 2]
_SECOND_ARGUMENT: dict[str, Any] = {
    **dict.fromkeys(("rtoz", "ztor", "r2toz", "ztor2", "logit", "ilogit", "arcsin", "iarcsin", "isqrt")),
    **dict.fromkeys(("ahw", "iahw", "abt", "iabt", "dtocles", "dtou3", "dtolnor.logis", "lnortod.logis")),
    **dict.fromkeys(("pft", "ipft", "irft", "iirft"), 12),
    "ipft.hm": {"ni": [10, 25, 80]},
    "exp.int": 0.3,
    "ilogit.int": {"tau2": 0.8},
    "ztor.int": {"tau2": 0.05},
}


def _cases(name: str) -> Iterator[Case]:
    extra = () if _SECOND_ARGUMENT[name] is None else (_SECOND_ARGUMENT[name],)
    named = Code("c(a = 0.2, b = 0.4)", python=lambda: pd.Series({"a": 0.2, "b": 0.4}))
    table = labelled_matrix(pd.DataFrame({"x": [0.2, 0.4], "y": [0.6, 0.7]}, ["a", "b"]))
    for label, values in (("inside", _INSIDE), ("edges", _EDGES), ("named", named), ("matrix", table)):
        yield Case(label, Call(f"metafor::transf.{name}", (values, *extra)))
    if name.endswith(".int"):
        yield Case("negative-variance", Call(f"metafor::transf.{name}", (0.3, -0.1)))


CONTRACTS = [
    Contract(
        f"metafor::transf.{name}",
        partial(_cases, name),
        tolerances={"*": ITERATIVE if name in ("ilogit.int", "ztor.int") else CLOSED_FORM},
    )
    for name in _SECOND_ARGUMENT
]
