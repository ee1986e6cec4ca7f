"""`rma.glmm`, with its methods."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import EXP_INT, dispatched
from parity._rsession.expressions import Call, Code, paired, r_function, unquoted
from parity.validation._internal import CLOSED_FORM, LOOSE_SOLVER, LOOSE_SOLVER_SE, Case, Contract

rma_glmm = r_function("metafor::rma.glmm")
EXP = paired("exp", np.exp)
COLUMNS = {
    "OR": {"ai": "events1", "n1i": "n1", "ci": "events2", "n2i": "n2"},
    "IRR": {"x1i": "events1", "t1i": "n1", "x2i": "events2", "t2i": "n2"},
    "PLO": {"xi": "events1", "ni": "n1"},
    "IRLN": {"xi": "events1", "ti": "n1"},
}


def trials(seed: int, k: int, largest: int = 150, baseline: float = -1.5) -> pd.DataFrame:
    """`k` trials with heterogeneous effects, which are sparse if `baseline` is low."""
    draw = np.random.RandomState(seed)
    n1, n2 = draw.randint(largest // 4, largest, (2, k))
    logits, effects = draw.normal([[baseline], [-0.4]], [[0.7], [0.9]], (2, k)).round(2)
    risk1, risk2 = (1 / (1 + np.exp(-x)) for x in (logits + effects, logits))
    counts = {"events1": draw.binomial(n1, risk1), "n1": n1, "events2": draw.binomial(n2, risk2), "n2": n2}
    return pd.DataFrame(counts).assign(dose=draw.uniform(0, 9, k).round(1), arm=list("ab" * k)[:k])


def glmm(measure: str, data: pd.DataFrame, mods: str | None = None, **options: Any) -> Call:
    """The call for one measure of `trials`."""
    columns = {name: unquoted(column) for name, column in COLUMNS[measure].items()}
    return rma_glmm(
        measure=measure, **columns, data=data, **({"mods": unquoted(mods)} if mods else {}), **options
    )


REGULAR, FEW = trials(0, 7), trials(6, 3, 60, -1)
SPARSE = trials(4, 9, 80, -3.2)
VOID = REGULAR.assign(events1=[0, *REGULAR.events1[1:]], events2=[0, *REGULAR.events2[1:]])
ALIKE = REGULAR.assign(events1=REGULAR.n1 // 5, events2=REGULAR.n2 // 4)


def glmm_cases() -> Iterator[Case]:
    for model in ("UM.FS", "UM.RS", "CM.AL", "CM.EL"):
        data = FEW if model == "CM.EL" else REGULAR  # R takes seconds for each of these.
        yield Case(f"OR-{model}", glmm("OR", data, model=model))
        yield Case(f"OR-{model}-EE", glmm("OR", REGULAR, "~ dose", model=model, method="EE"))
        yield Case(f"IRR-{model}", glmm("IRR", REGULAR, "~ arm", model=model))
    for measure in COLUMNS:
        yield Case(f"{measure}-sparse", glmm(measure, SPARSE))
        yield Case(f"{measure}-no-heterogeneity", glmm(measure, ALIKE))
        yield Case(f"{measure}-one-study", glmm(measure, REGULAR[:1], method="FE"))
    yield Case("PLO-moderators", glmm("PLO", REGULAR, "~ dose + arm", btt=3, test="t", level=90))
    yield Case("IRLN-no-intercept", glmm("IRLN", REGULAR, "~ 0 + arm", tdist=True))
    yield Case("IRLN-slope", glmm("IRLN", REGULAR, "dose", intercept=False, method="CE"))
    yield Case("PLO-Laplace", glmm("PLO", SPARSE, nAGQ=1, add=0.25, to="all"))
    yield Case("PLO-subset", glmm("PLO", REGULAR, subset=unquoted("dose > 1"), slab=unquoted("arm")))
    yield Case("PLO-missing", glmm("PLO", REGULAR.assign(dose=REGULAR.dose[1:]), "~ dose"))
    yield Case("PLO-non-events", rma_glmm(measure="PLO", xi=[0, 2, 9, 1, 14], mi=[25, 38, 43, 32, 47]))
    cells = {"ai": [4, 0, 7, 12], "bi": [16, 19, 13, 9], "ci": [1, 3, 8, 2], "di": [19, 15, 12, 24]}
    yield Case("OR-cells", rma_glmm(measure="OR", **cells, model="CM.AL"))
    yield Case("OR-UM.RS-sparse", glmm("OR", SPARSE[:5], model="UM.RS", method="EE"))
    pair = {"ai": [4, 3], "bi": [6, 9], "ci": [2, 2], "di": [8, 7]}
    yield Case("OR-CM.EL-no-heterogeneity", rma_glmm(measure="OR", **pair, model="CM.EL"))
    yield Case("OR-coding-1", glmm("OR", REGULAR, coding=1))
    yield Case("OR-coding-0", glmm("OR", REGULAR, coding=0, model="UM.RS"))
    yield Case("OR-correlated", glmm("OR", REGULAR, model="UM.RS", cor=True))
    yield Case("OR-double-zero", glmm("OR", VOID))
    yield Case("OR-double-zero-kept", glmm("OR", VOID, model="CM.AL", drop00=False))
    rare = {
        "events1": [1, 0, 3, 6, 1, 2, 0, 0, 7, 0, 3, 0, 4, 0, 0, 4],
        "n1": [210, 80, 80, 300, 40, 30, 130, 80, 210, 200, 250, 120, 130, 180, 200, 240],
        "events2": [1, 0, 1, 0, 3, 1, 1, 0, 1, 1, 1, 0, 0, 1, 0, 0],
        "n2": [240, 60, 170, 110, 180, 230, 150, 40, 230, 280, 300, 120, 40, 230, 200, 80],
    }
    arms = pd.DataFrame(rare).assign(arm=list("ab" * 8))
    yield Case("IRR-saturated-diverges", glmm("IRR", arms, "~ arm - 1", model="CM.EL", drop00=False))
    yield Case("PLO-perfect-fit", rma_glmm(measure="PLO", xi=[3, 6, 3], ni=[20, 40, 20]))
    seven = {
        "events1": [5, 56, 54, 23, 11, 23, 11],
        "n1": [84, 104, 104, 104, 101, 46, 46],
        "events2": [3, 45, 20, 47, 15, 45, 43],
        "n2": [58, 124, 125, 120, 73, 107, 125],
        "dose": [5.5, 2.671, 8.224, 7.733, 2.617, 5.736, 5.877],
    }
    noisy = glmm("OR", pd.DataFrame(seven), "~ dose", model="UM.RS", method="EE")
    yield Case("as-shipped-OR-UM.RS", noisy, tighten=False)
    yield Case("OR-twenty-parameters", glmm("OR", trials(2, 18)))
    yield Case("OR-nineteen-parameters", glmm("OR", trials(2, 17)))
    control: dict[str, Any] = {
        "optimizer": "optim",
        "optmethod": "BFGS",
        "optCtrl": {"reltol": 1e-14},
        "hesspack": "numDeriv",
    }
    control |= {
        "glmCtrl": {"maxit": 50},
        "glmerCtrl": {"optimizer": "bobyqa"},
        "intCtrl": {"subdivisions": 200},
    }
    control |= {"hessianCtrl": {"r": 4}, "dnchgcalc": "dnoncenhypergeom", "dnchgprec": 1e-12, "scaleX": False}
    control |= {"package": "lme4", "verbose": False, "evtol": 1e-9}
    yield Case("control", glmm("OR", FEW, model="CM.AL", control=control))
    yield Case("refuses-REML", glmm("OR", REGULAR, method="REML"))
    yield Case("refuses-model", glmm("OR", REGULAR, model="BV"))
    yield Case("refuses-coding", glmm("OR", REGULAR, coding=2))
    yield Case("refuses-one-study", glmm("PLO", REGULAR[:1]))
    yield Case("refuses-no-measure", rma_glmm(xi=[1, 2, 3], ni=[9, 9, 9]))
    yield Case("refuses-too-many-events", rma_glmm(measure="PLO", xi=[1, 12, 3], ni=[9, 9, 9]))


def tightened(call: Call) -> Code:
    """Each of R's solvers, run as far as it goes. Near a perfect fit, lme4's inner one needs more room."""

    def with_tolerance(inner: float) -> Call:
        search = {"optimizer": "bobyqa", "optCtrl": {"rhoend": 1e-10, "maxfun": 100_000}}
        control: dict[str, Any] = {
            "glmCtrl": {"epsilon": 1e-10, "maxit": 100},  # Any smaller, and `glm` misjudges the rank.
            "glmerCtrl": {"tolPwrss": inner, **search},
            "intCtrl": {"rel.tol": 1e-9},
            "hessianCtrl": {"d": 0, "eps": 0.02, "zero.tol": 1e9, "r": 2},
            "dnchgprec": 1e-30,
        }
        is_exact = (call.kwargs.get("measure"), call.kwargs.get("model")) == ("OR", "CM.EL")
        if is_exact and call.kwargs.get("method", "ML") != "ML" and inner < 1e-10:
            control["optCtrl"] = {"rel.tol": 1e-13, "sing.tol": 1e-20}  # No integral adds noise here.
        # The other way to sum the probabilities of a table is too noisy to integrate this closely.
        own = {name: value for name, value in call.kwargs.get("control", {}).items() if name != "dnchgcalc"}
        control["glmerCtrl"] |= {name: x for name, x in own.get("glmerCtrl", {}).items() if "check." in name}
        return call.replacing(control=own | control)

    return Code("tryCatch($1, error = function(e) $2)", (with_tolerance(1e-13), with_tolerance(1e-10)))


def update_cases() -> Iterator[Case]:
    update = r_function("metafor::update.rma.glmm")
    yield Case("options", update(glmm("OR", REGULAR), model="CM.AL", subset=-1))
    yield Case("formula", update(glmm("PLO", REGULAR, "~ dose"), unquoted("~ . + arm")))


def _method_cases(function: str, variants: dict[str, dict[str, Any]]) -> Iterator[Case]:
    sloped = glmm("IRR", VOID, "~ dose", model="CM.EL")
    yield Case("plain", Call(function, (glmm("OR", FEW, method="EE" if not variants else "ML"),)))
    yield Case("moderators", Call(function, (sloped,)))
    for name, options in variants.items():
        yield Case(name, Call(function, (sloped,), options))


def _method(generic: str, components: tuple[str, ...] | None = None, **variants: dict[str, Any]) -> Contract:
    function = f"metafor::{generic}.rma.glmm"
    cases = partial(_method_cases, function, variants)
    return Contract(function, cases, components, tolerances={"*": LOOSE_SOLVER_SE}, **dispatched(generic))


COMPONENTS = (
    *(
        "b",
        "beta",
        "se",
        "zval",
        "pval",
        "ci.lb",
        "ci.ub",
        "vb",
        "tau2",
        "se.tau2",
        "sigma2",
        "rho",
        "I2",
        "H2",
    ),
    *(
        "QE.Wld",
        "QEp.Wld",
        "QE.LRT",
        "QEp.LRT",
        "QE.df",
        "QM",
        "QMdf",
        "QMp",
        "btt",
        "m",
        "k",
        "k.yi",
        "k.eff",
    ),
    *("p", "p.eff", "parms", "int.only", "int.incl", "yi", "vi", "X", "slab", "measure", "method", "model"),
    *("test", "ddf", "level", "fit.stats"),
)
_MEASURED: dict[str, Any] = {
    "tolerances": dict.fromkeys(("yi", "vi", "X"), CLOSED_FORM)
    | dict.fromkeys(("b", "beta", "QE.LRT", "QEp.LRT"), LOOSE_SOLVER)
    | {"*": LOOSE_SOLVER_SE},
    "units": {"I2": 1},
    "scale": lambda _: 100.0,  # I² is a percentage.
}
_NEW = {"newmods": [1, 6], "level": 80, "transf": EXP, "addx": True}

CONTRACTS = [
    Contract(
        "metafor::rma.glmm",
        glmm_cases,
        COMPONENTS,
        **_MEASURED,
        tighten=tightened,
    ),
    Contract("metafor::update.rma.glmm", update_cases, COMPONENTS, **_MEASURED, **dispatched("update")),
    _method(
        "predict",
        ("pred", "se", "ci.lb", "ci.ub", "pi.lb", "pi.ub", "X", "slab"),
        newmods=_NEW,
        slope={"newmods": 1, "intercept": False},
        bonferroni={"newmods": [1, 6], "adjust": True, "pi.type": "Riley"},
        bonferroni_own={"adjust": True},
        integral={"transf": EXP_INT},
        targs={"transf": EXP_INT, "targs": 0.3},
    ),
    *map(_method, ("fitted", "residuals", "model.matrix", "nobs", "df.residual", "fitstats")),
    *map(_method, ("coef", "se", "vcov", "logLik", "deviance", "AIC", "BIC")),
]
