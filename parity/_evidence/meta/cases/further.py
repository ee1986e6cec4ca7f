"""What starts from a meta-analysis: `summary`, `metareg`, `metabias`, `trimfill`, `metainf` and `metacum`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from parity._evidence.meta.data import COLUMNS, analysed, column, trials
from parity._evidence.meta.oracles.calls import COMPONENTS
from parity._evidence.meta.oracles.solvers import with_tight_solvers
from parity._evidence.meta.results import (
    EXCLUDED,
    compared,
    pooled_tolerance,
    tolerances,
)
from parity._evidence.meta_data import TIGHT
from parity._evidence.metafor.cases import rma, rma_glmm, rma_mv
from parity._rsession.expressions import Call, Code
from parity.validation._internal import Case, Contract

MANY, FEW = trials(3, 10), trials(4, 5)
SPARSE = trials(5, 7, risk=0.1).assign(
    events1=lambda d: [0, 0, *d.events1[2:]], events2=lambda d: [3, 0, *d.events2[2:]]
)
# The small studies find the large effects, and the third has no standard error.
LOPSIDED = MANY.assign(effect=(MANY.effect / 4 + 9 * MANY.se).round(3))
GAPS = LOPSIDED.assign(se=LOPSIDED.se.mask(LOPSIDED.index == 2))
INCOMPLETE = FEW[:4].assign(events1=lambda d: d.events1.mask(d.index == 2))
TWO_PEAKS = FEW.assign(effect=[-9.5, 0.4, -0.1, 0.1, 0.2], se=[3, 0.07, 0.14, 0.17, 0.1])
REGION, SECOND = column("region"), column("2")
_INPUT = {"x": "the analysis that was given"}


def _call(function: str, x: Any, *args: Any, **options: Any) -> Call:
    return Call(f"meta::{function}", (x, *args), {name.replace("_", "."): v for name, v in options.items()})


def _with_data(function: str, **options: Any) -> Call:
    """An analysis that keeps the moderators in its data."""
    kept = [*COLUMNS[function], "year", "region", "centre"]
    return analysed(function, MANY, **options).replacing(data=MANY[kept])


def summary_cases() -> Iterator[Case]:
    summary = partial(_call, "summary.meta")
    yield Case("both-models", summary(analysed("metabin", FEW, level_ma=0.9)))
    yield Case("older-names", summary(analysed("metagen", FEW), comb_random=False))
    yield Case("missing-count", summary(analysed("metabin", INCOMPLETE)))
    yield Case("GLMM", summary(analysed("metaprop", SPARSE[:5], subgroup=column("c(1, 1, 2, 3, 3)"))))
    yield Case("one-tau", summary(analysed("metaprop", FEW, subgroup=REGION, tau_common=True)))
    yield Case("subgroups", summary(analysed("metagen", MANY, subgroup=REGION, method_random_ci="HK")))


def metareg_cases() -> Iterator[Case]:
    metareg, year = partial(_call, "metareg"), column("~ year")
    yield Case("formula", metareg(_with_data("metagen"), column("~ I(year - 2000) + region")))
    yield Case("bare-name", metareg(_with_data("metabin", method_random_ci="HK", level_ma=0.9), REGION))
    yield Case("text", metareg(_with_data("metacor"), "region", "DL", True, 0.8, False))
    yield Case("subgroups", metareg(_with_data("metacont", subgroup=REGION), method_tau="FE"))
    yield Case(
        "some-rows", metareg(_with_data("metagen", subset=column("2:9"), exclude=column("centre == 3")), year)
    )
    yield Case(
        "workspace", metareg(analysed("metagen", FEW), column("~ dose"), data={"dose": [1, 4, 2, 8, 5]})
    )
    yield Case(
        "three-levels", metareg(_with_data("metagen", cluster=column("centre"), method_tau_ci=""), REGION)
    )
    yield Case("GLMM", metareg(_with_data("metaprop", method_random_ci="HK"), REGION))
    yield Case("GLMM-odds", metareg(_with_data("metabin", method="GLMM", model_glmm="CM.AL"), REGION))
    yield Case("tested", metareg(_with_data("metagen"), column("~ centre + region"), btt=2))
    yield Case("no-moderator", metareg(analysed("metagen", FEW)))
    yield Case("refuses-estimator", metareg(_with_data("metagen"), year, method_tau="XY"))


def metabias_cases() -> Iterator[Case]:
    metabias, odds = partial(_call, "metabias"), analysed("metabin", MANY, sm="OR")
    sparse = analysed("metabin", SPARSE, sm="OR")
    for test in ("Begg", "Egger", "Thompson", "Schwarzer", "Peters", "Deeks", "Pustejovsky", "Macaskill"):
        yield Case(test, metabias(sparse if test in ("Schwarzer", "Peters") else odds, test, k_min=5))
    yield Case("Harbord", metabias(odds))
    yield Case("Harbord-RR", metabias(analysed("metabin", FEW), "score", k_min=5))
    yield Case(
        "Harbord-RR-balanced", metabias(analysed("metabin", FEW.assign(n1=150, n2=150)), "Harbord", k_min=5)
    )
    yield Case("Harbord-RD", metabias(analysed("metabin", SPARSE, sm="RD"), "Harbord", k_min=5))
    yield Case("Peto", metabias(analysed("metabin", FEW, method="Peto"), "Egger", k_min=5))
    yield Case("refuses-Peto-zeros", metabias(analysed("metabin", SPARSE, method="Peto"), "Egger", k_min=5))
    yield Case("Peters-proportions", metabias(analysed("metaprop", MANY, sm="PAS"), "Peters"))
    yield Case("Macaskill-means", metabias(analysed("metacont", MANY, sm="SMD"), "Macaskill"))
    yield Case(
        "gaps", metabias(analysed("metagen", GAPS, exclude=SECOND), method="rank", correct=True, k_min=3)
    )
    tied = [0.1, 0.5, 0.1, 0.9, 0.2, 0.7, 0.1], [0.1, 0.2, 0.1, 0.3, 0.15, 0.2, 0.1]
    yield Case("ties", metabias(*tied, "Begg", correct=True, k_min=3))
    yield Case("effects", metabias(tied[0], seTE=tied[1], method_bias="Thompson", k_min=3))
    yield Case("too-few", metabias(analysed("metagen", FEW)))
    yield Case("subgroups", metabias(analysed("metagen", MANY, subgroup=REGION)))
    yield Case("refuses-equal-errors", metabias([0.1, 0.5, 0.3], [0.2] * 3, k_min=3))
    yield Case("refuses-no-counts", metabias(analysed("metagen", MANY), "Harbord"))


def trimfill_cases() -> Iterator[Case]:
    trimfill, lopsided = partial(_call, "trimfill"), analysed("metagen", LOPSIDED, studlab=column("author"))
    yield Case("defaults", trimfill(lopsided))
    yield Case("R", trimfill(lopsided, True, False, "R", common=True, prediction=True, backtransf=False))
    yield Case(
        "one-step", trimfill(lopsided, n_iter_max=1, ma_fixed=False, fixed=True, random=False, silent=True)
    )
    options = {"sm": "OR", "method_tau": "PM", "method_random_ci": "HK", "level": 0.9}
    yield Case("counts", trimfill(analysed("metabin", SPARSE, **options), left=False))
    proportions = analysed("metaprop", MANY, sm="PLN", null_effect=0.2)
    yield Case("proportions", trimfill(proportions, left=False, pscale=100))
    yield Case("rates", trimfill(analysed("metarate", FEW), irscale=10, irunit="days"))
    yield Case("excluded", trimfill(analysed("metagen", LOPSIDED, exclude=SECOND)))
    yield Case("excluded-right", trimfill(analysed("metagen", FEW, exclude=SECOND), left=False))
    yield Case("gaps", trimfill(analysed("metagen", GAPS)))
    tied = np.array([0.1, 0.1, 0.4, 1.2, 1.2, 1.8]), [0.1, 0.12, 0.1, 0.3, 0.25, 0.4]
    yield Case("effects", trimfill(*tied, sm="RR", level=0.9, method_tau="HE"))
    yield Case("two-studies", trimfill(analysed("metagen", FEW[:2])))


def refit_cases(function: str) -> Iterator[Case]:
    refits, of = partial(_call, function), partial(analysed, "metagen")
    yield Case("common", refits(of(FEW, studlab=column("author")), sortvar=column("TE")))
    random = of(FEW, common=False, method_random_ci="HK", prediction=True, level_ma=0.9, null_effect=0.1)
    yield Case("random", refits(random, sortvar=[2, 1, 2, 5, 3]))
    yield Case("Mantel-Haenszel", refits(analysed("metabin", SPARSE, sm="OR"), "fixed"))
    yield Case("gaps", refits(of(GAPS[:6], exclude=SECOND, method_predict="S"), "random"))
    yield Case("Cohen", refits(analysed("metacont", FEW[:3], sm="SMD", method_smd="Cohen")))
    jackson = of(FEW[:4], method_tau="DL", method_predict="HTS", prediction=True)
    yield Case("Jackson", refits(jackson, "random", None, False, False, "All"))
    yield Case("missing-count", refits(analysed("metabin", INCOMPLETE)))
    yield Case("two-peaks", refits(of(TWO_PEAKS), "random"))
    yield Case("GLMM-sparse", refits(analysed("metaprop", SPARSE[1:3]), "random"))
    if function == "metacum":
        return
    yield Case("ad-hoc", refits(of(FEW, method_random_ci="HK", adhoc_hakn_ci="se"), "random"))
    yield Case("double-arcsine", refits(analysed("metaprop", FEW, sm="PFT"), "random"))
    yield Case("rates", refits(analysed("metarate", FEW, sm="IRFT", method_tau="PM")))
    yield Case("GLMM", refits(analysed("metaprop", FEW[:4]), "random"))
    yield Case("one-study", refits(of(FEW[:1])))
    yield Case("refuses-three-levels", refits(of(MANY, cluster=column("centre"), method_tau_ci="")))


def setvals_cases() -> Iterator[Case]:
    yield Case("numbered", _call("setvals", ["b", "a", "c", "a"]))
    yield Case("given", _call("setvals", [True, False, True], [16, 1]))


def _tidying(source: str, *values: Any, generic: str | None = None) -> Callable[[Call], Code]:
    """`in_r` for R code that changes the result `x`. Its further `values` are $2 and so on."""

    def in_r(call: Call) -> Code:
        is_method = generic and call.function.startswith("meta::")  # Or else it stands for a finished result.
        result = replace(call, function=generic) if generic and is_method else call
        return Code(f"(function(x) if (!is.null(x)) {{{source}}})($1)", (result, *values))

    return in_r


_JOINED = "stopifnot(lengths(further) == nrow(x$data)); x$data[names(further)] <- further; x"


def _with_workspace(call: Call) -> Call:
    """R finds the twin's `data` in the workspace, or else among the data of the analysis."""
    if "data" not in call.kwargs:
        return call
    given, joined = dict(call.kwargs), f"(function(x, further) {{{_JOINED}}})($1, $2)"
    return replace(call, args=(Code(joined, (call.args[0], given.pop("data"))), *call.args[1:]), kwargs=given)


# Before 5.0, metafor gives R² only if the intercept is a column of the model. Either version then gives this.
# A class of model also has undocumented parts under names that another class documents.
_REGRESSION = """if (inherits(x, "rma.uni") && is.null(x$R2) && !x$int.incl && qr(cbind(1, x$X))$rank == x$p)
    x$R2 <- suppressWarnings(asNamespace("metafor")$rma(x$yi, x$vi, mods = x$X, method = x$method,
                                                        control = $3))$R2
  models <- $2
  x[setdiff(unlist(models), c("ddf", models[[intersect(class(x), names(models))[1]]]))] <- NULL
  x"""


def _regression_in_r(call: Call) -> Code:
    return _tidying(_REGRESSION, _MODELS, TIGHT)(_with_workspace(call))


def _filled_in_r(call: Call) -> Code:
    as_any_analysis = compared()["in_r"](Call("identity", (Code("x"),)))
    return _tidying(f"{_FILLED}; {_AT_ZERO}; $2", as_any_analysis)(call)


# R's search for τ² halves its steps towards 0 and stops short of it, which the square root would magnify.
_AT_ZERO = (
    "for (name in intersect(c('tau', 'tau.pooled'), names(x))) x[[name]][which(x[[name]]^2 < 1e-13)] <- 0"
)
# R lists `level` twice, and marks a filled study as neither excluded nor included.
# The result keeps its class, for the calls that take it further.
_FILLED = "x[duplicated(names(x))] <- NULL; x$exclude <- if (any(x$exclude %in% TRUE)) x$exclude %in% TRUE"
_MODELS = {"rma.uni": rma.COMPONENTS, "rma.glmm": rma_glmm.COMPONENTS, "rma.mv": rma_mv.COMPONENTS}
_OF_TESTS = ("statistic", "df", "pval", "p.value", "estimate", "tau", "intercept", "se.intercept")
_OF_FILLING = ("k0", "left", "type", "ma.common", "n.iter", "n.iter.max", "trimfill")
_OF_REFITS = (
    *("TE", "seTE", "lower", "upper", "statistic", "pval", "w", "df.random"),
    *("lower.predict", "upper.predict", "df.predict", "se.tau2", "Rb", "n.harmonic.mean", "t.harmonic.mean"),
    *(limit + name for name in ("tau2", "tau", "I2") for limit in ("", "lower.", "upper.")),
    *("k", "k.study", "k.all", "k.TE", "k.MH"),
)
_REFITS = (
    *(*_OF_REFITS, *(f"{name}.pooled" for name in _OF_REFITS), "studlab", "pooled", "text.pooled", "overall"),
    *(
        "prediction",
        "sm",
        "backtransf",
        "pscale",
        "irscale",
        "irunit",
        "level.ma",
        "level.predict",
        "null.effect",
    ),
)
# A result of `trimfill` in R has only some of the settings of an analysis.
_NOT_KEPT: tuple[str, ...] = (
    "rho",
    "tau.common",
    "transf",
    "keepdata",
    "df.hakn.ci",
    "df.hakn.pi",
    "detail.tau",
)
_NOT_KEPT += ("col.label.*", "*subgroup*", "method.ci")
_LISTS = ("common", "random", "predict", "within.common", "within.random", "within.predict")

CONTRACTS = [
    Contract("meta::setvals", setvals_cases),
    Contract(
        "meta::summary.meta",
        summary_cases,
        generic="summary",
        components=_LISTS,
        tolerances=tolerances,
        in_r=_tidying(
            "for (name in intersect($2, names(x))) x[[name]][['harmonic.mean']] <- NULL; x",
            _LISTS,
            generic="summary",
        ),
    ),
    Contract(
        "meta::metareg",
        metareg_cases,
        components=tuple(dict.fromkeys(name for names in _MODELS.values() for name in names)),
        excluded={
            "ddf": "the second of `QMdf`",
            "b": "the same as `beta`",
            "version": "that of the R package",
            **rma_mv.NOT_COMPARED,
        },
        tolerances=pooled_tolerance,
        tighten=lambda call: with_tight_solvers(_with_workspace(call)),
        in_r=_regression_in_r,
    ),
    Contract(
        "meta::metabias",
        metabias_cases,
        components=(*_OF_TESTS, "method", "var.model", "method.bias", "k", "k.min", "subgroup"),
        excluded=_INPUT,
        tolerances=lambda call: pooled_tolerance(call) if "Thompson" in str(call) else {},
        tighten=with_tight_solvers,
        in_r=_tidying("for (name in setdiff($2, 'estimate')) x[[name]] <- unname(x[[name]]); x", _OF_TESTS),
    ),
    Contract(
        "meta::trimfill",
        trimfill_cases,
        components=(*COMPONENTS, *_OF_FILLING),
        excluded=EXCLUDED | dict.fromkeys(_NOT_KEPT, "a setting that R does not keep after filling"),
        tolerances=pooled_tolerance,
        tighten=with_tight_solvers,
        in_r=_filled_in_r,
    ),
    *(
        Contract(
            f"meta::{name}",
            partial(refit_cases, name),
            components=_REFITS,
            excluded=_INPUT,
            tolerances=pooled_tolerance,
            tighten=with_tight_solvers,
            in_r=_tidying(f"{_AT_ZERO}; x"),
        )
        for name in ("metainf", "metacum")
    ),
]
