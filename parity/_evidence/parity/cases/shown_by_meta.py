"""The figures that the twins of meta print, and write into forest plots, against R's."""

import re
from collections.abc import Iterator
from typing import Any

from parity._evidence.meta.data import analysed, column, trials
from parity._evidence.meta.oracles.solvers import with_tight_solvers
from parity._evidence.parity.cases.printed import printed_contract
from parity._rsession.expressions import Call, Code, to_r
from parity.r import meta
from parity.r.meta._internal import ForestChoices, rows_of_analysis, rows_of_refits
from parity.validation._internal import Case, Contract, evaluate

FIVE, NINE, ALIKE = trials(0, 5), trials(3, 9), trials(7, 5, tau=0)
SPARSE = FIVE.assign(events1=[0, 0, *FIVE["events1"][2:]], events2=[3, 0, *FIVE["events2"][2:]])
GAPS = FIVE.assign(se=FIVE["se"].mask(FIVE.index == 2))
# In any other order, R's forest plot transforms a double arcsine back with another study's size.
GROUPED = FIVE.sort_values("region", kind="stable")
REGION, CENTRE, SECOND = column("region"), column("centre"), column("2")


def _fit(function: str, data: Any = FIVE, **options: Any) -> Code:
    """R gets the call as source, since the contract of an analysis tidies away parts that are shown."""
    call = analysed(function, data, **{"method_tau": "DL", "method_tau_ci": ""} | options)
    needs_solver = call.kwargs["method.tau"] != "DL"
    return Code(to_r(with_tight_solvers(call) if needs_solver else call), python=lambda: evaluate(call))


def _then(function: str, x: Code, **options: Any) -> Code:
    """A function of a result."""
    named = {name.replace("_", "."): value for name, value in options.items()}
    source = to_r(Call(function if function == "summary" else f"meta::{function}", (x,), named))
    return Code(source, python=lambda: getattr(meta, function)(evaluate(x), **options))


def _analyses() -> dict[str, Code]:
    nested = {"cluster": CENTRE, "method_tau": "REML"}
    limits = {"method_tau": "PM", "method_tau_ci": "QP", "level_hetstat": 0.9}
    return {
        "subgroups": _fit("metabin", subgroup=REGION, prediction=True),
        "hartung-knapp": _fit("metacont", sm="SMD", method_random_ci="HK", level_ma=0.9),
        "per-hundred": _fit(
            "metaprop", GROUPED, sm="PFT", pscale=100, subgroup=REGION, prediction_subgroup=True
        ),
        "per-thousand": _fit("metarate", SPARSE, irscale=1000, null_effect=0.1),
        "root-rates": _fit("metarate", sm="IRFT", common=False, prediction=True, method_predict="S"),
        "rate-difference": _fit("metainc", sm="IRD", irscale=100),
        "correlations": _fit("metacor", random=False),
        "on-the-log-scale": _fit("metagen", sm="HR", backtransf=False, **limits),
        "one-tau": _fit("metagen", NINE, subgroup=REGION, tau_common=True, **limits),
        "preset-tau": _fit("metamean", subgroup=REGION, tau_common=True, tau_preset=0.3),
        "homogeneous": _fit("metagen", ALIKE, subgroup=column("c(1, 1, 2, 2, 3)"), overall=False),
        "efficacy": _fit("metabin", SPARSE, sm="VE", exclude=column("3"), incr=0.25),
        "gaps": _fit(
            "metagen", GAPS, prediction=True, level_predict=0.8, method_random_ci="KR", method_tau="REML"
        ),
        "sparse-proportions": _fit("metaprop", SPARSE, sm="PRAW", exclude=SECOND, method_ci="NAsm"),
        "arcsines": _fit("metaprop", SPARSE, sm="PAS", backtransf=False),
        "untransformed-efficacy": _fit(
            "metagen", FIVE.assign(effect=50 * FIVE["effect"]), sm="VE", transf=False
        ),
        "negative-mean": _fit("metacont", FIVE.assign(mean2=[-1, *FIVE["mean2"][1:]]), sm="ROM"),
        "tiny-p-values": _fit("metagen", FIVE.assign(se=FIVE["se"] / 2), null_effect=-0.4),
        "one-study": _fit("metabin", FIVE[:1]),
        "two-studies": _fit("metagen", FIVE[:2]),
        "three-levels": _fit(
            "metagen", NINE.assign(effect=NINE["effect"] + NINE["centre"]), **nested, method_random_ci="HK"
        ),
        "GLMM": _fit("metaprop", method_tau="ML"),
    }


def printed_cases() -> Iterator[Case]:
    fits = _analyses()
    results = {name: _then("summary", fit) for name, fit in fits.items()}
    results |= {
        "without-studies": fits["sparse-proportions"],
        "trimfill": _then("summary", _then("trimfill", _fit("metabin", NINE), left=False)),
        "metainf": _then("metainf", fits["hartung-knapp"], pooled="random", prediction=True),
        "metainf-homogeneous": _then("metainf", _fit("metagen", ALIKE), overall=False),
        "metacum": _then("metacum", fits["root-rates"]),
        "metacum-efficacy": _then("metacum", _fit("metabin", FIVE[:3], sm="VE")),
        "metacum-by-text": _then("metacum", _fit("metagen"), sortvar=list("dbeac")),
        "metacum-common": _then("metacum", _fit("metagen", exclude=SECOND)),
        **{
            test: _then("metabias", _fit("metabin"), method_bias=test, k_min=5)
            for test in ("Thompson", "Egger")
        },
    }
    for name, result in results.items():
        yield Case(name, Call("parity::printed_by_meta", (result,)))


# R writes each column of a forest plot with `add.text`, in which the rows are numbered.
_FOREST_IN_R = r"""local({rows <- list()
  note <- function(x) for (i in which(!is.na(x$rows))) {
    key <- sprintf("%03d", x$rows[i]); rows[[key]] <<- c(rows[[key]], as.character(x$labels[[i]]$label))}
  suppressMessages(trace("add.text", bquote(.(note)(x)), print = FALSE, where = asNamespace("meta")))
  grDevices::pdf(NULL)
  on.exit({grDevices::dev.off(); suppressMessages(untrace("add.text", where = asNamespace("meta")))})
  do.call(meta::forest, c(list($1), $2))
  rows <- rows[sort(names(rows))]
  lines <- gsub("^2", "", sapply(rows[-seq_len(grep("Study", rows)[1])], paste, collapse = " "), fixed = TRUE)
  found <- lapply(regmatches(lines, gregexpr($3, lines)), function(x) sort(unique(as.numeric(x))))
  unname(Filter(length, found))})"""
_FIGURE = r"-?[0-9]*[.]?[0-9]+"


def forest_cases() -> Iterator[Case]:
    fits, weights = _analyses(), ["effect", "ci", "w.common", "w.random"]
    of_refits = ["effect", "ci", "pval", "tau2", "tau", "I2"]
    tests = {"test.overall": True, "test.effect.subgroup": True, "print.Q": True}
    shares = {"print.tau": True, "print.tau2": False, "print.Rb": True, "print.I2.ci": True}
    digits = {"digits": 3, "digits.weight": 2, "digits.I2": 2, "digits.tau2": 3, "digits.pval.Q": 3}
    arms = ["event.e", "n.e", "event.c", "n.c"]
    plots: dict[str, tuple[Code, list[str], list[str], dict[str, Any]]] = {
        "subgroups": (fits["subgroups"], arms, weights, {}),
        "tests": (fits["subgroups"], arms, weights, tests | {"pooled.events": True, "sort.subgroup": True}),
        "shares": (fits["on-the-log-scale"], ["TE", "seTE"], weights, shares | {"print.tau.ci": True}),
        "digits": (fits["on-the-log-scale"], ["TE"], weights, digits | {"digits.TE": 1, "digits.tau": 2}),
        "limits-of-tau2": (fits["on-the-log-scale"], [], weights, {"print.tau2.ci": True}),
        "hartung-knapp": (fits["hartung-knapp"], ["n.e", "mean.e", "mean.c"], weights, tests),
        "predictions": (fits["per-hundred"], ["event", "n"], weights, {"pscale": 1000}),
        "times": (
            fits["rate-difference"],
            ["time.e", "time.c"],
            weights,
            {"pooled.times": True, "smlab": ""},
        ),
        "gaps": (fits["gaps"], [], weights, {"allstudies": False, "sortvar": [3, 1, 5, 2, 4]}),
        "excluded": (fits["efficacy"], arms, weights, {"hetstat": False}),
        "one-tau": (fits["one-tau"], [], ["effect", "ci"], {}),
        "double-arcsines": (
            _fit("metaprop", sm="PFT", method_ci="NAsm", subgroup=REGION),
            [],
            ["effect", "ci"],
            {"digits": 4},
        ),
        "subgroup-of-one": (fits["homogeneous"], [], ["effect", "ci"], {}),
        "one-estimate": (_fit("metagen", GAPS[1:3]), [], ["effect", "ci"], {"allstudies": False}),
        "only-subgroups": (fits["subgroups"], [], ["effect", "ci"], {"study.results": False}),
        "metainf": (_then("metainf", _fit("metagen"), pooled="random", prediction=True), [], of_refits, {}),
        "metacum": (_then("metacum", _fit("metabin")), [], of_refits, {"overall": False}),
    }
    for name, (x, left, right, options) in plots.items():
        columns = {"leftcols": ["studlab", *left], "rightcols": right}
        yield Case(name, Call("parity::forest_of_meta", (x, columns | options)))


def _forest_figures(x: Any, options: dict[str, Any]) -> list[list[float]]:
    """The different figures in each row, sorted, since the notes have them in another order than R's."""
    choice = ForestChoices(x, {name.replace(".", "_"): value for name, value in options.items()})
    columns = [*options["leftcols"], *options["rightcols"]]
    rows = rows_of_refits(x, choice) if "pooled" in x else rows_of_analysis(x, choice, columns)
    lines = (" ".join(row.text(name, choice.digits) for name in columns) for row in rows)
    found = (sorted(set(map(float, re.findall(_FIGURE, line)))) for line in lines)
    return [figures for figures in found if figures]


CONTRACTS = [
    printed_contract("parity::printed_by_meta", printed_cases),
    Contract(
        "parity::forest_of_meta",
        forest_cases,
        python=_forest_figures,
        in_r=lambda call: Code(_FOREST_IN_R, (*call.args, _FIGURE)),
    ),
]
