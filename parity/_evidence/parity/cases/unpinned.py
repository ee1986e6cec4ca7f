"""The twins of caret and DescTools, against their definitions in R, since neither package is pinned."""

from typing import Any

import numpy as np

from parity._evidence.parity.native import Options, native_contract
from parity.r import DescTools, caret


def _confusion(predicted: Any, actual: Any, positive: str | None = None) -> Options:
    found = caret.confusionMatrix(predicted, actual, positive)
    return {"overall": np.ravel(found["overall"]), "by_class": np.ravel(found["byClass"])}


def _confusion_cases() -> dict[str, Options]:
    two = {"predicted": list("aabbbabaab"), "actual": list("aabbaabbaa")}
    three = {"predicted": list("aabbbabaab"), "actual": list("acbbaabcaa")}
    return {"two": two, "second-positive": two | {"positive": "b"}, "one-never-predicted": three}


def _concordance(x: Any, y: Any, level: float) -> Any:
    found = DescTools.CCC(x, y, conf_level=level)
    return np.append(found["rho.c"], [found[name] for name in ("s.shift", "l.shift", "C.b")])


def _concordance_cases() -> dict[str, Options]:
    return {"offset": {"x": [1, 2, 4, 5, 7], "y": [3, 5, 6, 6, 9], "level": 0.9}}


CONTRACTS = [
    native_contract("confusion_matrix", _confusion, _confusion_cases, ("unpinned.R",), by_formula=True),
    native_contract("lins_concordance", _concordance, _concordance_cases, ("unpinned.R",), by_formula=True),
]
