"""Selection models."""

from collections.abc import Iterator
from math import nan

from parity._evidence.meta_data import fitted, rma, studies
from parity._evidence.metafor.cases.rma import ECHOES
from parity._rsession.expressions import r_function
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
_TIGHT = {"optimizer": "Nelder-Mead", "reltol": 1e-15, "maxit": 10_000, "intCtrl": {"rel.tol": 1e-10}}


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


CONTRACTS = [
    Contract(
        "metafor::selmodel",
        cases,
        components=_COMPONENTS,
        excluded=ECHOES | {"QMdf[2]": "left over from a model with t tests, although these are z tests"},
        tolerances={"*": LOOSE_SOLVER_SE},
        tighten=lambda call: call.replacing(control=_TIGHT),
    )
]
