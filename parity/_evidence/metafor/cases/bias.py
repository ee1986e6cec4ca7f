"""Publication bias: `trimfill`, `regtest`, `ranktest` and `fsn`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from parity._evidence.meta_data import (
    VI,
    YI,
    fitted,
    models,
    regressions,
    rma,
    robust_model,
    studies,
    sun_fit,
    traced,
    with_gaps,
)
from parity._evidence.metafor.cases.rma import COMPONENTS, ECHOES, SHARED, method
from parity._rsession.expressions import Call, Code, r_function, unquoted
from parity.validation._internal import Case, Contract
from parity.validation.papers.inputs import SUN_INPUTS

trimfill, regtest = r_function("metafor::trimfill"), r_function("metafor::regtest")
ranktest, fsn = r_function("metafor::ranktest"), r_function("metafor::fsn")


def lopsided() -> pd.DataFrame:
    """Twelve studies in which the small ones find the large effects."""
    data = studies(8, 12, 0.05)
    return data.assign(yi=(data["yi"] + 3 * data["vi"] ** 0.5 + 12 * data["vi"]).round(3))


def trimfill_cases() -> Iterator[Case]:
    for name in SUN_INPUTS:
        yield Case(f"sun-{name}-fixed", trimfill(sun_fit(name, "fixed")), paper="sun2011")
        for side in ("left", "right"):
            yield Case(
                f"sun-{name}-random-{side}", trimfill(sun_fit(name, "random"), side=side), paper="sun2011"
            )
    data = lopsided()
    for estimator in ("L0", "R0", "Q0"):
        yield Case(estimator, trimfill(fitted(data), estimator=estimator))
        yield Case(
            f"{estimator}-right", trimfill(fitted(data, method="DL"), side="right", estimator=estimator)
        )
        mirrored = fitted(data.assign(yi=-data["yi"]), method="EE")
        yield Case(f"{estimator}-mirrored", trimfill(mirrored, estimator=estimator))
    options: dict[str, dict[str, Any]] = {
        "knha": {"test": "knha", "level": 90},
        "weights": {"weights": unquoted("w")},
        "unweighted": {"weighted": False},
        "held": {"tau2": 0.01},
        "labelled": {"slab": unquoted("paste(arm, n)"), "subset": -2},
    }
    for name, given in options.items():
        yield Case(name, trimfill(fitted(data, method="DL", **given), side="left"))
    yield Case("gaps", trimfill(fitted(data.assign(vi=data["vi"].mask(data.index == 3)), method="EE")))
    yield Case("ilim", trimfill(fitted(data, method="EE"), ilim=[0.6, 5]))
    yield Case("three-studies", trimfill(rma([0.1, 0.2, 0.9], [0.01, 0.02, 0.2])))
    yield Case("trimmed-to-one", trimfill(rma([0.5696, 0.2, 0.2518], [0.01, 0.02, 0.2])))
    yield Case("like-variances", trimfill(rma([0.9461, 0.9658, 0.87], [0.02228, 0.02235, 0.02223])))
    yield Case("two-studies", trimfill(rma([0.1, 0.9], [0.01, 0.2])))
    yield Case("one-study", trimfill(rma(0.3, 0.04)))
    yield Case("moderators", trimfill(regressions()["dose"]))
    yield Case("robust", trimfill(robust_model()))
    yield Case("too-few-steps", trimfill(fitted(data, method="EE"), maxiter=1))
    yield Case("bad-estimator", trimfill(fitted(data), estimator="X0"))


def regtest_cases() -> Iterator[Case]:
    fits = models() | regressions()
    for name, fit in fits.items():
        yield Case(name, regtest(fit))
    for name in ("REML", "weights", "gaps", "arm-knha"):
        yield Case(f"{name}-lm", regtest(fits[name], model="lm"))
    for predictor in ("vi", "ni", "ninv", "sqrtni", "sqrtninv"):
        yield Case(predictor, regtest(fits["gaps"], predictor=predictor, ni=unquoted("n"), data=with_gaps()))
    yield Case("vectors", regtest(YI, VI, data=lopsided(), subset=-1, method="DL", level=90))
    yield Case(
        "sizes-from-measure",
        regtest(rma(measure="PLO", xi=[3, 9, 20, 41], ni=[20, 35, 90, 150], method="DL"), predictor="ninv"),
    )
    yield Case("errors", regtest(YI, sei=unquoted("sqrt(vi)"), data=lopsided(), test="knha"))
    yield Case(
        "start-SJ", regtest(fitted(lopsided(), method="SJ", control={"tau2.init": 0.01})), tighten=False
    )
    yield Case("two-studies-lm", regtest([0.1, 0.9], [0.02, 0.05], model="lm"))
    yield Case(
        "like-sizes", regtest([0.1, 0.5, 0.3], [0.02, 0.03, 0.04], ni=[900, 950, 1000], predictor="ninv")
    )
    lenient = rma([0.1, 0.5, 0.3], [0.02, 0.03, 0.04], control={"evtol": 1e-15})
    yield Case("like-sizes-lower-bound", regtest(lenient, ni=[900, 950, 1000], predictor="ninv"))
    yield Case("robust", regtest(robust_model()))
    yield Case("no-sizes", regtest(fits["REML"], predictor="ni"))
    yield Case("equal-variances", regtest([0.1, 0.5, 0.3, 0.9], [0.02] * 4))


def ranktest_cases() -> Iterator[Case]:
    for name in ("REML", "weights", "gaps"):
        yield Case(name, ranktest(models()[name]))
    yield Case("moderators", ranktest(regressions()["dose"]))
    yield Case("vectors", ranktest(YI, sei=unquoted("sqrt(vi)"), data=lopsided(), subset=-1))
    few = studies(1, 6)[["yi", "vi", "arm"]]
    yield Case(
        "nested", ranktest(Call("metafor::rma.mv", (YI, VI), {"random": unquoted("~ 1 | arm"), "data": few}))
    )
    cells = {"ai": [0, 9, 4, 7], "bi": [20, 11, 30, 9], "ci": [6, 2, 12, 5], "di": [14, 18, 22, 30]}
    yield Case("tables", ranktest(Call("metafor::rma.mh", (), cells)))
    yield Case("ties", ranktest([0.1, 0.5, 0.3, 0.9, 0.2, 0.7], [0.02, 0.05, 0.02, 0.08, 0.03, 0.05]))
    yield Case("robust", ranktest(robust_model()))
    yield Case("approximate", ranktest(fitted(lopsided()), exact=False))
    yield Case("two-approximate", ranktest([0.1, 0.5], [0.02, 0.05], exact=False))
    yield Case("equal-variances", ranktest([0.1, 0.5, 0.3], [0.02] * 3))
    yield Case("sixty", ranktest(YI, VI, data=studies(11, 60)[["yi", "vi"]]))
    yield Case(
        "two-hundred",
        ranktest([(37 * i % 101) / 100 for i in range(200)], [i / 1000 for i in range(20, 220)]),
    )


def fsn_cases() -> Iterator[Case]:
    """R draws the added studies at random, which moves its last digits."""
    return (replace(case, seed=1) for case in _fsn_cases())


def _fsn_cases() -> Iterator[Case]:
    data = lopsided()
    options: dict[str, dict[str, Any]] = {
        "Rosenthal": {},
        "Rosenthal-alpha": {"alpha": 0.01, "subset": [1, 2, 3, 4]},
        "Rosenberg": {"type": "Rosenberg"},
        "Orwin": {"type": "Orwin", "target": 0.1},
        "General-to-zero": {"type": "General", "target": 0},
        "Orwin-opposite": {"type": "Orwin", "target": -0.1},
        "Orwin-reached": {"type": "Orwin", "target": 5},
        "Orwin-zero": {"type": "Orwin", "target": 0},
        "General": {"type": "General"},
        "General-EE": {"type": "General", "method": "EE"},
        "General-target": {"type": "General", "method": "DL", "target": 0.1},
        "General-exact": {"type": "General", "method": "DL", "exact": True},
        "bad-type": {"type": "other"},
    }
    for name, given in options.items():
        yield Case(name, fsn(YI, VI, data=data, **given))
    yield Case("Orwin-unweighted", fsn(YI, data=data, type="Orwin", target=0.07))
    for kind in ("Rosenthal", "Rosenberg", "General"):
        yield Case(f"{kind}-not-significant", fsn([0.1, -0.2, 0.15], [0.04, 0.05, 0.03], type=kind))
    for name in ("REML", "EE", "DL-knha", "PM-t", "gaps"):
        yield Case(f"model-{name}", fsn(models()[name]))
    yield Case(
        "as-shipped-General",
        fsn([0.3, 0.5, 0.4], [0.02, 0.03, 0.02], type="General", method="EE"),
        tighten=False,
    )
    barely = data.assign(yi=(data["yi"] - 0.8).round(3))  # R's time grows as the cube of the answer.
    for test in ("t", "knha"):
        yield Case(f"significant-{test}", fsn(fitted(barely, test=test)))
    yield Case("errors", fsn(YI, sei=unquoted("sqrt(vi)"), data=data))
    yield Case("held", fsn(fitted(data, tau2=0.1), target=0.3))
    yield Case("robust", fsn(robust_model()))
    yield Case("one-study", fsn(rma(0.3, 0.01)))
    yield Case("moderators", fsn(regressions()["dose"]))


def _unnamed(component: str, call: Call) -> Code:
    """The twin gives a number where R leaves a stray name on it."""
    return Code(f"local({{x <- $1; x${component} <- unname(x${component}); x}})", (call,))


def _own_model_tightened(call: Call) -> Call | Code:
    """Given the effects, `regtest` fits the model itself."""
    return call if isinstance(call.argument("x", 0), Call) else traced(call)


CONTRACTS = [
    method(
        "trimfill",
        trimfill_cases,
        components=(*COMPONENTS, "fill", "k0", "se.k0", "side", "k0.est", "p.k0"),
        excluded=ECHOES,
        tighten=traced,
    ),
    Contract(
        "metafor::regtest",
        regtest_cases,
        components=("model", "predictor", "zval", "pval", "dfs", "est", "ci.lb", "ci.ub"),
        excluded={"fit": "a model of `rma`, or of `lm`, whose slope and intercept are compared"},
        in_r=partial(_unnamed, "est"),
        tighten=_own_model_tightened,
        **SHARED,
    ),
    Contract("metafor::ranktest", ranktest_cases, components=("tau", "pval"), in_r=partial(_unnamed, "tau")),
    Contract(
        "metafor::fsn",
        fsn_cases,
        excluded={"meanes": "the same as `est`", "ub.sign": "for printing", "digits": "for printing"},
        tighten=lambda call: traced(call.replacing(tol=1e-12)),
        **SHARED,
    ),
]
