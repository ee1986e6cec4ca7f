"""Selection models."""

from collections.abc import Iterator
from math import nan
from typing import Any

from parity._evidence.meta_data import fitted, rma, studies
from parity._evidence.metafor.cases.rma import ECHOES
from parity._rsession.expressions import Call, Code, r_function
from parity.validation._internal import LOOSE_SOLVER_SE, Case, Contract

selmodel = r_function("metafor::selmodel")

_TESTS = ("se", "zval", "pval", "ci.lb", "ci.ub")
_COMPONENTS = (
    *("b", "beta", *_TESTS, "vb", "QM", "QMdf", "QMp", "k", "p", "btt", "int.only", "tau2", "se.tau2"),
    *(
        "method",
        "delta",
        *(f"{name}.delta" for name in _TESTS),
        "LRT",
        "LRTdf",
        "LRTp",
        "LRT.tau2",
        "LRTp.tau2",
    ),
    *("type", "ptable", "parms", "fit.stats"),
)
_TIGHT = {"reltol": 1e-15, "maxit": 10_000, "intCtrl": {"rel.tol": 1e-10}}


def _tightened(call: Call) -> Code:
    """Nelder and Mead's search comes nearest, as it needs no numerical gradient. Its simplex can collapse."""
    tries = (call.replacing(control=_TIGHT | {"optimizer": name}) for name in ("Nelder-Mead", "BFGS"))
    return Code("tryCatch($1, error = function(e) $2)", tuple(tries))


def cases() -> Iterator[Case]:
    data = studies(7, 14)[["yi", "vi", "dose"]]
    fit = fitted(data)
    yield Case("three-parameters", selmodel(fit, "stepfun", steps=0.025))
    yield Case(
        "two-sided", selmodel(fitted(data, "~ dose", test="t"), "step", "two.sided", steps=[0.01, 0.3, 1])
    )
    yield Case("held", selmodel(fitted(data, method="EE"), "stepfun", "less", steps=0.5, delta=[1, 0.5]))
    yield Case(
        "partly-held", selmodel(fitted(data, test="knha"), "stepfun", steps=[0.025, 0.5], delta=[1, nan, 0.4])
    )
    yield Case("no-steps", selmodel(fit, "stepfun"))
    few = rma([0.5, 0.1, 0.6, -0.1], [0.02, 0.03, 0.04, 0.03], method="EE")  # R integrates for each study.
    yield Case("beta", selmodel(few, "beta"))
    selected = rma([0.3, 0.1, 0.45, 0.02], [0.02, 0.03, 0.04, 0.01], method="EE")
    for kind in ("halfnorm", "negexp", "logistic", "power"):
        yield Case(kind, selmodel(selected, kind))


def summary_cases() -> Iterator[Case]:
    found = selmodel(rma([0.5, 0.1, 0.6], [0.02, 0.03, 0.04], method="EE"), "stepfun", steps=0.025)
    yield Case("steps", Call("metafor::summary.rma.uni.selmodel", (found,), {"digits": 2}))


_RESULT: dict[str, Any] = {
    "components": _COMPONENTS,
    "excluded": ECHOES | {"QMdf[2]": "left over from a model with t tests, although these are z tests"},
    "tolerances": {"*": LOOSE_SOLVER_SE},
}
CONTRACTS = [
    Contract("metafor::selmodel", cases, tighten=_tightened, **_RESULT),
    Contract("metafor::summary.rma.uni.selmodel", summary_cases, generic="summary", **_RESULT),
]
