"""Cluster-robust inference with small-sample corrections, and the diagnostics of `rma.mv`."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from parity._evidence.clustered_data import (
    HELD,
    STUDY,
    by_model,
    clustered_models,
    effects,
    structured_models,
)
from parity._evidence.meta_data import EXP, dispatched, fitted
from parity._evidence.metafor.cases.rma import PREDICTED
from parity._evidence.metafor.cases.rma_mv import estimates, model, sun_model
from parity._rsession.expressions import Call, Code, r_function, unquoted
from parity.validation._internal import Case, Contract


def corrected(fit: Call, **options: Any) -> Call:
    """`robust(fit, cluster = study, clubSandwich = TRUE)`."""
    function = "metafor::robust.rma.mv" if fit.function == "metafor::rma.mv" else "metafor::robust"
    return Call(function, (fit,), {"cluster": STUDY, "clubSandwich": True} | options)


def _tiny(yi: list[float], vi: list[float], dose: list[float], **columns: Any) -> pd.DataFrame:
    """Each effect is a study of its own, unless `study` is given."""
    own = range(len(yi))
    return pd.DataFrame({"yi": yi, "vi": vi, "dose": dose, "study": own, "id": own} | columns)


def corrected_cases() -> Iterator[Case]:
    """For the contract of `robust` on a model of `rma`."""
    models = clustered_models()
    for name in ("rma", "rma-moderators", "rma-weights", "rma-gaps"):
        yield Case(f"CR2-{name}", corrected(models[name]))
    yield Case("CR3", corrected(models["rma-moderators"], vcov="CR3"))
    yield Case("Stata", corrected(models["rma-moderators"], clubSandwich=False, adjust="Stata"))


def robust_cases(robust: Callable[..., Call]) -> Iterator[Case]:
    models = clustered_models()
    yield Case("sun", corrected(sun_model("table1")), paper="sun2011")
    for name in ("nested", "nested-held", "nested-gaps"):
        yield Case(f"CR2-{name}", corrected(models[name]))
    held = models["nested-held"]
    yield Case("CR1", robust(held, cluster=STUDY))
    yield Case("CR0", robust(held, cluster=STUDY, adjust=False))
    yield Case("Stata2", robust(held, cluster=STUDY, adjust="Stata2"))
    yield Case("CR1-Satterthwaite", corrected(held, vcov="CR1"))
    for name, fit in structured_models().items():
        yield Case(f"CR2-{name}", corrected(fit))
    yield Case("CR1-crossed", robust(structured_models()["crossed"], cluster=STUDY))
    yield Case("no-df-left", corrected(held, cluster=unquoted("region")))
    near = _tiny([0.44, 1.62, 0.71], [0.036, 0.055, 0.032], [6.3, 2.2, 6.4])
    yield Case("leverage-near-one", corrected(model(near, mods="~ dose", sigma2=HELD)))
    pairs = {"study": [5, 7, 4, 7], "arm": list("bbab")}
    twice = _tiny([1, 0.73, 0.79, 1.2], [0.014, 0.019, 0.014, 0.011], [4.2, 3.9, 4.5, 3.9], **pairs)
    yield Case("singular-hypothesis", corrected(model(twice, None, "~ dose + arm")))
    yield Case("CR1-splits-studies", robust(held, cluster=unquoted("id")))
    yield Case("refuses-split-studies", corrected(held, cluster=unquoted("id")))
    yield Case("refuses-too-few-clusters", robust(held, cluster=unquoted("region")))


def predict_cases(predict: Callable[..., Call]) -> Iterator[Case]:
    models = clustered_models()
    yield Case("rma", predict(corrected(models["rma"]), transf=EXP, level=90))
    yield Case("rma-each-study", predict(corrected(models["rma-moderators"])))
    yield Case("nested", predict(corrected(models["nested"])))
    yield Case("nested-newmods", predict(corrected(models["nested-held"]), newmods=[[2, 0], [7, 1]]))
    kinds = estimates(3, 12).assign(study=range(12), arm=list("aaaaaabcdefg"))
    lone = corrected(fitted(kinds, "~ dose + arm", method="EE"), clubSandwich=False)
    yield Case("rests-on-one-effect", predict(lone))
    yield Case("nested-CR1", predict(corrected(models["nested-gaps"], clubSandwich=False), newmods=3))


def anova_cases(anova: Callable[..., Call]) -> Iterator[Case]:
    models = clustered_models()
    fit = corrected(models["rma-moderators"])
    yield Case("btt", anova(fit, btt=[1, 2, 3], rhs=0.1))
    yield Case("X", anova(fit, X=[[1, 4, 0], [0, 0, 1]]))
    yield Case("nested", anova(corrected(models["nested-held"]), btt="arm"))
    four = _tiny(
        [0.07, 0.26, 0.56, 1.3], [0.05, 0.018, 0.014, 0.029], [3.5, 2.6, 3.4, 3.43], arm=list("bbaa")
    )
    yield Case(
        "no-df-but-for-rounding", anova(corrected(fitted(four, "~ dose + arm", method="DL")), btt=[1, 2, 3])
    )
    close: dict[str, Any] = {"dose": [3.418, 3.428, 3.441, 3.406], "arm": list("aaba"), "study": [2, 1, 1, 1]}
    few = _tiny([0.5983, 0.8028, 0.1464, 1.3], [0.0323, 0.014, 0.04479, 0.029], **close)
    yield Case("few-effects", anova(corrected(fitted(few, "~ dose + arm"))))
    yield Case("refuses-singular", anova(corrected(fitted(four.assign(study=[1, 1, 1, 2]), "~ dose + arm"))))


def _small(**options: Any) -> Call:
    """Few effects, since R refits the model for each."""
    return model(estimates(12, 15), mods="~ dose", **options)


def rstandard_cases(rstandard: Callable[..., Call]) -> Iterator[Case]:
    models = clustered_models()
    yield Case("effects", rstandard(models["nested"]))
    yield Case("studies", rstandard(models["nested-gaps"], cluster=STUDY))
    yield Case("outcomes", rstandard(structured_models()["outcomes"], cluster=STUDY))
    yield Case("absorbed", rstandard(models["nested-held"], cluster=unquoted("arm")))
    two = _tiny([0.2, 0.5], [0.05, 0.03], [6, 5], arm=["b", "a"])
    yield Case("fitted-exactly", rstandard(model(two, None, "~ arm")))
    yield Case("refuses-robust", rstandard(corrected(models["nested-held"], clubSandwich=False)))


def deletion_cases(method: Callable[..., Call]) -> Iterator[Case]:
    models = clustered_models()
    yield Case("studies", method(_small(), cluster=STUDY))
    yield Case("effects", method(_small(sigma2=HELD)))
    yield Case("gaps", method(models["nested-gaps"], cluster=STUDY))
    yield Case("held", method(_small(), cluster=STUDY, reestimate=False))
    yield Case("held-across-studies", method(_small(sigma2=HELD), cluster=[1, 2, 3] * 5, reestimate=False))
    lone = model(effects().assign(lone=effects()["study"] == "s1"), mods="~ lone", sigma2=HELD)
    yield Case("inestimable", method(lone, cluster=STUDY))
    yield Case("inestimable-held", method(lone, cluster=STUDY, reestimate=False))
    three = _tiny([0.9, -0.2, 0.1], [0.04, 0.02, 0.04], [3, 2, 6])
    yield Case("too-few-remain", method(model(three, "~ 1 | study", "~ dose")))
    yield Case("one-remains", method(model(three, None), cluster=[1, 1, 2]))
    yield Case("one-remains-held", method(model(three, None), cluster=[1, 1, 2], reestimate=False))
    for name, fit in structured_models().items():
        yield Case(name, method(fit, cluster=STUDY))
    yield Case("refuses-length", method(_small(), cluster=[1, 2]))


def cooks_cases(cooks: Callable[..., Call]) -> Iterator[Case]:
    yield from deletion_cases(cooks)
    held = clustered_models()["nested-held"]
    yield Case("sun", cooks(sun_model("table1"), cluster=STUDY), paper="sun2011")
    yield Case("btt", cooks(held, cluster=STUDY, btt=[2, 3]))
    yield Case("robust", cooks(corrected(held, clubSandwich=False), cluster=STUDY))


def hat_cases(hatvalues: Callable[..., Call]) -> Iterator[Case]:
    yield Case("diagonal", hatvalues(clustered_models()["nested-gaps"]))
    three = _tiny([1.3, 1.4, 1.5], [0.03, 0.03, 0.02], [5.2, 4.5, 4.7], study=[1, 2, 2])
    yield Case("above-one", hatvalues(model(three, "~ 1 | study", "~ dose", sigma2=[0.2])))
    yield Case("matrix", hatvalues(model(estimates(3, 9), sigma2=HELD), type="matrix"))


def _as_column(call: Call) -> Code:
    """With clubSandwich, R returns the contrasts as a vector, where it otherwise has a column."""
    found = dispatched("anova")["in_r"](call)
    return Code("local({x <- $1; if (length(x$Xb) > 1) x$Xb <- matrix(x$Xb); x})", (found,))


def _method(name: str, cases: Callable[..., Iterator[Case]], kind: str = "rma.mv", **fields: Any) -> Contract:
    function = f"metafor::{name}.{kind}"
    fields = {"tolerances": by_model} | dispatched(name) | fields
    return Contract(function, lambda: cases(r_function(function)), **fields)


_ROBUST: tuple[str, ...] = (
    "beta",
    "se",
    "zval",
    "pval",
    "ci.lb",
    "ci.ub",
    "vb",
    "QM",
    "QMdf",
    "QMp",
    "ddf",
    "test",
    "k",
    "p",
)
_ROBUST += ("sigma2", "tau2", "rho", "gamma2", "phi", "QE", "QEp", "n", "tcl", "vbest", "robumethod")
_AS_IN_THE_MODEL = ("b", "slab", "m", "btt", "int.only", "yi", "vi", "X", "parms", "measure", "method")
_PRINTING = {"digits": "for printing", "*$digits": "for printing"}

CONTRACTS = [
    _method(
        "robust",
        robust_cases,
        components=(*_ROBUST, *_AS_IN_THE_MODEL, "level", "fit.stats"),
        excluded=dict.fromkeys(
            ("V", "M", "G", "H", "vvc", "int.incl", "*.levels.comb.k", "s.n*"), "the model's own"
        ),
    ),
    _method("predict", predict_cases, "robust.rma", components=PREDICTED),
    _method(
        "anova",
        anova_cases,
        "robust.rma",
        in_r=_as_column,
        components=("QM", "QMdf", "QMp", "btt", "k", "p", "m", "hyp", "Xb", "se", "zval", "pval"),
    ),
    _method("rstandard", rstandard_cases, excluded=_PRINTING),
    _method("rstudent", deletion_cases, excluded=_PRINTING),
    _method("cooks.distance", cooks_cases),
    _method("dfbetas", deletion_cases),
    _method("hatvalues", hat_cases),
]
