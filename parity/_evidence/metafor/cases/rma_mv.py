"""`rma.mv` with its methods."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import EXP_INT, VI, YI, dispatched, sun_fit, with_tight_numerics
from parity._evidence.metafor import multilevel_models as general
from parity._evidence.metafor.cases.rma_mh import EXP
from parity._evidence.metafor.multilevel_models import listed, rma_mv
from parity._rsession.expressions import Call, Code, r_function, unquoted
from parity.validation._internal import CLOSED_FORM, LOOSE_SOLVER, LOOSE_SOLVER_SE, Case, Contract
from parity.validation.papers.inputs import SUN_INPUTS, sun

NESTED = "~ 1 | study/id"
TWO_PEAKS = pd.DataFrame({"yi": [-9.5, 0.4, -0.1, 0.1], "vi": [9, 0.005, 0.02, 0.03], "study": range(4)})


@cache
def estimates(seed: int, k: int, between: float = 0.4, within: float = 0.25) -> pd.DataFrame:
    """`k` estimates in shuffled order, from studies of unequal size in three regions."""
    draw = np.random.RandomState(seed)
    study, vi = draw.randint(0, k // 3, k), draw.uniform(0.005, 0.06, k).round(4)
    dose, shared = draw.uniform(1, 9, k).round(1), draw.normal(0, between, k)[study] + between * (study % 3)
    yi = (0.03 * dose + shared + draw.normal(0, np.sqrt(vi + within**2))).round(3)
    columns = {"yi": yi, "vi": vi, "region": study % 3, "study": [f"s{x}" for x in study], "id": np.arange(k)}
    return pd.DataFrame(columns | {"dose": dose, "arm": np.where(study % 2, "b", "a")})


def model(data: pd.DataFrame, random: Any = NESTED, mods: str | None = None, **options: Any) -> Call:
    formulas = {
        name: unquoted(x) if isinstance(x, str) else x
        for name, x in (("random", random), ("mods", mods))
        if x
    }
    return rma_mv(YI, VI, data=data, **formulas, **options)


def sun_model(name: str, mods: str | None = None) -> Call:
    """Sun's 15 estimates within their 6 studies."""
    return model(
        sun_fit(name, "random").kwargs["data"].assign(study=sun(name)["study"], id=range(15)), mods=mods
    )


def _models() -> dict[str, Call]:
    data = estimates(1, 20)
    gaps = data.assign(yi=data["yi"].mask(data["id"] == 3), dose=data["dose"].mask(data["id"] == 7))
    return {
        "nested": model(data),
        "study-only": model(data, "~ 1 | study", method="ML", level=90),
        "moderators": model(data, mods="~ dose + arm", test="t"),
        "contain": model(data, mods="~ dose + arm", dfs="contain"),
        "gaps": model(gaps, mods="~ dose", subset=-1, slab=unquoted("paste(study, id)")),
        "held": model(data, sigma2=[0.1, None]),
    }


def mv_cases() -> Iterator[Case]:
    for name in SUN_INPUTS:
        yield Case(f"sun-{name}", sun_model(name), paper="sun2011")
        yield Case(f"sun-{name}-trained", sun_model(name, "~ trained"), paper="sun2011")
    data = estimates(2, 15)
    absorbed = pd.DataFrame({"yi": [0.4, 0.8, 0.5, 0.3, 0.9], "vi": 0.004, "study": [1, 2, 3, 1, 4]})
    absorbed = absorbed.assign(id=range(5), trained=[0, 1, 1, 1, 1])
    for name, call in (
        _models()
        | general.models()
        | general.more_models()
        | {
            "ML": model(data, method="ML"),
            "only-pair-absorbed": model(absorbed, mods="~ trained"),
            "three-levels": model(estimates(4, 30), "~ 1 | region/study/id"),
            "reused-codes": model(data.assign(id=data.groupby("study").cumcount())),
            "list": model(data, listed("~ 1 | id", "~ 1 | study")),
            "nothing-between": model(estimates(5, 15, between=0)),
            "covariance-at-zero": model(estimates(5, 15, between=0), cvvc=True),
            "nothing-within": model(estimates(7, 15, within=0)),
            "no-random-effects": model(data, None),
            "single-group": model(data.assign(study="all")),
            "held-at-zero": model(data, sigma2=[0, None]),
            "all-held": model(data, sigma2=[0.2, 0.05]),
            "cell-means": model(data, mods="~ 0 + arm", test="t", btt=2),
            "given-df": model(data, mods="~ dose", test="t", dfs=[4, 9]),
            "formula": rma_mv(unquoted("yi ~ dose"), VI, random=unquoted(NESTED), data=data, sparse=True),
            "diagonal-matrix": rma_mv(
                YI, Code("diag($1)", (data["vi"],), np.diag), random=unquoted(NESTED), data=data
            ),
            "no-intercept": rma_mv(
                YI, VI, mods=unquoted("cbind(dose, id)"), intercept=False, random=unquoted(NESTED), data=data
            ),
            "tdist": model(data, tdist=True),
            "tdist-overrides-test": model(data, test="t", tdist=False),
            "control-optim": model(data, control=_TIGHT | {"sigma2.init": [0.5, 0.01]}),
            "control-nlminb": model(data, control=_NLMINB),
            "lower-peak": model(TWO_PEAKS, "~ 1 | study"),
            "refuses-small-moderator": model(data, mods="~ I(dose / 1e5)"),
            "refuses-one-estimate": model(data[:1]),
            "refuses-missing-group": model(data.assign(study=data["study"].mask(data["id"] == 2))),
            "refuses-unknown-group": model(data, "~ 1 | school"),
            "refuses-no-bar": model(data, "~ study"),
            "refuses-sigma2-length": model(data, sigma2=[0.1, 0.1, 0.1]),
            "refuses-negative-sigma2": model(data, sigma2=[-0.1, None]),
            "refuses-method": model(data, method="DL"),
            "refuses-test": model(data, test="F"),
        }
    ).items():
        yield Case(name, call)


def confint_cases(confint: Callable[..., Call]) -> Iterator[Case]:
    models = _models()
    for position in (1, 2):
        yield Case(f"sun-{position}", confint(sun_model("table1"), sigma2=position), paper="sun2011")
    yield Case("both", confint(models["nested"]))
    yield Case("one-level", confint(models["study-only"]))
    yield Case("lower-limit-of-zero", confint(model(estimates(3, 12), mods="~ dose"), sigma2=1, level=99))
    yield Case("other-held", confint(models["held"]))
    yield Case("coefficients", confint(models["contain"], fixed=True, transf=EXP))
    yield Case("targs", confint(models["nested"], fixed=True, transf=EXP_INT, targs=0.3))
    settings = {"tol": 1e-10, "maxiter": 2000, "vc.max": 50}
    yield Case("control", confint(models["study-only"], control=settings))
    yield Case("coefficients-and-variance", confint(models["nested"], fixed=True, sigma2=2))
    few = pd.DataFrame({"yi": [0.1, 0.3, 0.8, 1.1], "vi": 0.02, "study": [1, 1, 2, 2]})
    yield Case("beyond-the-search", confint(model(few, "~ 1 | study")))
    yield Case("wider-search", confint(model(few, "~ 1 | study"), control={"vc.max": 100}))
    yield Case("refuses-short-search", confint(model(few, "~ 1 | study"), control={"vc.max": 0.01}))
    yield Case("lower-peak", confint(model(TWO_PEAKS, "~ 1 | study")))
    yield Case("autocorrelation-from-0", confint(general.model(struct="AR", tau2=0.6), level=99))
    others = general.models()
    for name in ("correlated-and-hierarchical", "CS"):
        yield Case(name, confint(others[name]))
    yield Case(
        "correlation-of-a-pair", confint(general.model(struct="UN", tau2=0.5, rho=[0.2, None, 0.1]), rho=2)
    )
    yield Case("second-variance", confint(general.second_term(phi=0.4), gamma2=1, fixed=True))
    yield Case("second-correlation", confint(general.second_term(gamma2=0.4), phi=1, fixed=True))
    yield Case("first-variance", confint(general.model(rho=0.4), tau2=1))
    yield Case("refuses-two-components", confint(others["CS"], tau2=1, rho=1))
    yield Case("refuses-held", confint(models["held"], sigma2=1))
    yield Case("refuses-third", confint(models["nested"], sigma2=3))


def each_model(method: Callable[..., Call]) -> Iterator[Case]:
    for name, call in _models().items():
        yield Case(name, method(call))


def predict_cases(predict: Callable[..., Call]) -> Iterator[Case]:
    yield from each_model(predict)
    yield Case("sun", predict(sun_model("table1", "~ trained"), newmods=[0, 1]), paper="sun2011")
    yield Case(
        "newmods", predict(_models()["contain"], newmods=[[2, 0], [5, 1]], level=80, transf=EXP, addx=True)
    )
    yield Case("targs", predict(_models()["nested"], transf=EXP_INT, targs=0.3))
    yield Case("own-targs", predict(_models()["nested"], transf=EXP_INT))
    yield Case("slope-alone", predict(_models()["contain"], newmods=[1, 0], intercept=False))
    yield Case("no-coefficient", predict(_models()["contain"], newmods=[0, 0], intercept=False))
    yield Case("addx-without-moderators", predict(_models()["nested"], addx=True))
    others = general.models()
    for name in ("correlated-and-hierarchical", "phylogeny", "CS", "HCS", "UN", "GEN", "two-terms"):
        yield Case(name, predict(others[name]))
    both, new = (
        others["two-terms"].replacing(struct="DIAG", tau2=[0.1, 0.2, 0.3], gamma2=[0.3, 0.5, 0.4]),
        [1, 3],
    )
    yield Case("each-pair-of-levels", predict(both))
    yield Case("chosen-pairs", predict(both, **{"tau2.levels": ["c", "a"], "gamma2.levels": [2, 3]}))
    yield Case("chosen-level", predict(others["HCS"], newmods=new, **{"tau2.levels": "b"}))
    yield Case("no-level", predict(others["HCS"], newmods=new))
    yield Case("no-level-for-one", predict(others["HCS"], newmods=1))
    yield Case("hetvar", predict(others["HCS"], newmods=new, hetvar=[0.2, 0.5], adjust=True))
    yield Case("vcov", predict(_models()["moderators"], newmods=[[2, 0], [5, 1]], vcov=True))
    yield Case("riley", predict(others["CS"], **{"pi.type": "Riley"}))
    yield Case("riley-contained", predict(_models()["contain"], newmods=[[2, 0]], **{"pi.type": "Riley"}))
    yield Case("predtype", predict(others["CS"], predtype="t"))
    yield Case("refuses-level", predict(others["UN"], **{"tau2.levels": "z"}))
    yield Case("refuses-width", predict(_models()["contain"], newmods=[[1, 2, 3, 4]]))


def weights_cases(weights: Callable[..., Call]) -> Iterator[Case]:
    for name in ("nested", "gaps"):
        yield Case(name, weights(_models()[name]))
    for name in ("phylogeny", "UN", "weights"):
        yield Case(name, weights(general.models()[name]))
    yield Case("rowsum", weights(_models()["nested"], type="rowsum"))
    yield Case("refuses-rowsum", weights(_models()["gaps"], type="rowsum"))


def anova_cases(anova: Callable[..., Call]) -> Iterator[Case]:
    models = _models()
    yield Case("coefficient", anova(models["contain"], btt=2))
    yield Case("variance", anova(models["nested"], models["held"]))
    yield Case("moderators", anova(models["nested"], model(estimates(1, 20), mods="~ dose"), refit=True))
    yield Case("structures", anova(general.models()["CS"], general.model(struct="UN")))
    contrasts = {"X": [[0, 1, 0], [1, 2, 1]], "rhs": [0.1, 0.5], "adjust": "holm"}
    yield Case("contrasts", anova(models["moderators"], **contrasts))
    yield Case("older-name", anova(models["contain"], L=[0, 1, 0]))
    yield Case("refuses-same-size", anova(models["nested"], models["nested"]))


def ranef_cases(ranef: Callable[..., Call]) -> Iterator[Case]:
    yield Case("nested", ranef(_models()["moderators"], level=90))
    for name in ("correlated-and-hierarchical", "phylogeny", "CAR", "GEN", "two-terms"):
        yield Case(name, ranef(general.models()[name]))
    yield Case("transformed", ranef(_models()["study-only"], transf=EXP_INT, targs=0.3))
    yield Case("no-random-effects", ranef(general.model(None)))
    yield Case("refuses-weights", ranef(general.models()["weights"]))


def profile_cases(profile: Callable[..., Call]) -> Iterator[Case]:
    few, models = {"plot": False, "progbar": False, "steps": 3}, general.models()
    yield Case("each", profile(models["CS"], **few))
    yield Case("sigma2", profile(_models()["contain"], sigma2=2, xlim=[0.01, 0.2], **few))
    yield Case("tau2", profile(models["HCS"], tau2=3, **few))
    yield Case("rho", profile(models["CAR"], rho=1, **few | {"steps": [0.1, 0.4]}))
    for name in ("gamma2", "phi"):
        yield Case(name, profile(general.second_term(), **{name: 1}, xlim=[0.2, 0.6], **few))
    yield Case("lower-peak", profile(model(TWO_PEAKS, "~ 1 | study"), **few))
    yield Case("refuses-held", profile(models["two-terms"], phi=1, **few))


def univariate_profile_cases() -> Iterator[Case]:
    profile, few = r_function("metafor::profile"), {"plot": False, "progbar": False, "steps": 4}
    fit = r_function("metafor::rma")(YI, VI, data=estimates(1, 12))
    yield Case("range", profile(fit.replacing(method="ML", mods=unquoted("~ dose")), xlim=[0, 1], **few))
    yield Case("values", profile(fit.replacing(test="knha"), **few | {"steps": [0.1, 0.3]}))
    yield Case("default-range", profile(fit, **few))
    yield Case("refuses-equal-effects", profile(fit.replacing(method="EE"), **few))


def update_cases(update: Callable[..., Call]) -> Iterator[Case]:
    yield Case("formula", update(_models()["moderators"], unquoted("~ . - arm")))
    yield Case("arguments", update(_models()["nested"], method="ML"))


def _method(generic: str, cases: Callable[..., Iterator[Case]], **fields: Any) -> Contract:
    function = f"metafor::{generic}.rma.mv"
    fields = {"tolerances": {"*": LOOSE_SOLVER}} | dispatched(generic) | fields
    return Contract(function, lambda: cases(r_function(function)), **fields)


def _two_models(method: Callable[..., Call]) -> Iterator[Case]:
    for name in ("nested", "gaps"):
        yield Case(name, method(_models()[name]))


_TIGHT = {"optimizer": "optim", "optmethod": "BFGS", "reltol": 1e-16, "maxit": 2000}
_NLMINB = {"optimizer": "nlminb", "rel.tol": 1e-10, "iter.max": 500, "eval.max": 800, "evtol": 1e-9}
COMPONENTS: tuple[str, ...] = (
    "slab",
    "b",
    "beta",
    "se",
    "zval",
    "pval",
    "ci.lb",
    "ci.ub",
    "vb",
    "sigma2",
    "tau2",
    "rho",
)
COMPONENTS += ("gamma2", "phi", "k", "p", "m", "QE", "QEp", "QM", "QMdf", "QMp", "int.only", "yi", "vi", "X")
COMPONENTS += ("btt", "parms", "measure", "method", "test", "level", "fit.stats")
COMPONENTS += ("int.incl", "G", "H", "vvc", "g.levels.comb.k", "h.levels.comb.k", "s.names", "s.nlevels")
_FOR_PLOTS = {
    f"*{name}": "for the plot" for name in ("xlim", "ylim", "xlab", "title", "exp", "sqrt", "I2", "H2")
}
NOT_COMPARED = {
    "X@rows": "R numbers the rows only of a design made from a formula",
    "V": "a k × k matrix, which was given",
    "M": "a k × k matrix, which a live test compares",
}
_COMPARED = tuple(f"{name}.{side}" for name in ("fit.stats", "parms", "QE", "tau2") for side in "fr")

CONTRACTS = [
    Contract(
        "metafor::rma.mv",
        mv_cases,
        components=COMPONENTS,
        excluded=NOT_COMPARED,
        tolerances=dict.fromkeys(("QE", "yi", "vi", "X"), CLOSED_FORM)
        | {"QEp": CLOSED_FORM.tail(), "vvc": LOOSE_SOLVER_SE, "*": LOOSE_SOLVER},
        tighten=lambda call: call.replacing(control=_TIGHT | call.kwargs.get("control", {})),
    ),
    _method(
        "confint",
        confint_cases,
        excluded={f"*{name}": "for printing" for name in ("digits", "lb.sign", "ub.sign")},
        tighten=lambda call: call.replacing(control={"tol": 1e-10} | call.kwargs.get("control", {})),
    ),
    _method(
        "predict",
        predict_cases,
        components=(
            "pred",
            "se",
            "ci.lb",
            "ci.ub",
            "pi.lb",
            "pi.ub",
            "X",
            "slab",
            "tau2.level",
            "gamma2.level",
            "vcov",
        ),
        excluded={
            f"pred${name}": "for printing and plots"
            for name in ("cr.*", "*ddf", "digits", "method", "transf", "pred.type", "pi.dist", "pi.se")
        },
    ),
    _method("ranef", ranef_cases),
    _method("profile", profile_cases, excluded=_FOR_PLOTS),
    Contract(
        "metafor::profile",
        univariate_profile_cases,
        **dispatched("profile"),
        tighten=with_tight_numerics,  # The default range is that of `confint`.
        excluded=_FOR_PLOTS,
        tolerances={"*": LOOSE_SOLVER},
    ),
    _method("update", update_cases, components=COMPONENTS, excluded=NOT_COMPARED),
    _method("weights", weights_cases),
    _method(
        "anova",
        anova_cases,
        components=(
            "QM",
            "QMdf",
            "QMp",
            "btt",
            "k",
            "p",
            "m",
            "LRT",
            "pval",
            "R2",
            "hyp",
            "Xb",
            "se",
            "zval",
            *_COMPARED,
        ),
    ),
    *(_method(name, _two_models) for name in ("coef", "vcov", "fitted", "residuals", "fitstats")),
    *(_method(name, _two_models) for name in ("se", "logLik", "deviance", "AIC", "BIC", "model.matrix")),
]
