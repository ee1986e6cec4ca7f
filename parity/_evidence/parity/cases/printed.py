"""The figures that the twins print, line by line, against those that R prints. Words are not compared."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from parity._evidence.kappa_data import TABLE
from parity._evidence.meta_data import EXP, VI, YI, fitted, models, regressions, rma, studies
from parity._evidence.metafor import multilevel_models as general
from parity._evidence.metafor.cases.bias import lopsided
from parity._evidence.metafor.cases.escalc import RATES
from parity._evidence.metafor.cases.matreg import COVARIANCES
from parity._evidence.metafor.cases.rma_glmm import FEW, REGULAR, glmm
from parity._evidence.metafor.cases.rma_mh import drawn
from parity._evidence.metafor.cases.rma_mv import estimates
from parity._evidence.metafor.cases.rma_mv import model as nested
from parity._evidence.parity.ratings import draw
from parity._rsession.expressions import Call, Code, to_r, unquoted
from parity.validation._internal import Case, Contract, evaluate

_FIGURE = r"-?[0-9]*[.]?[0-9]+"
_IN_R = """local({settings <- options(width = 200); on.exit(options(settings))
  lines <- utils::capture.output(print($1)); found <- regmatches(lines, gregexpr($2, lines))
  as.list(sapply(Filter(length, found), paste, collapse = " "))})"""


def _call(name: str, *args: Any, **kwargs: Any) -> Call:
    return Call(f"metafor::{name}", args, kwargs)


def printed_calls() -> dict[str, Call]:
    """A call for each kind of result that metafor prints."""
    fits, nested_fit = models() | regressions(), nested(estimates(1, 20))
    return fits | {
        **{f"mv-{name}": general.models()[name] for name in ("phylogeny", "HCS", "two-terms")},
        "mv-GEN": general.models()["GEN"].replacing(digits=3),  # R's solver decides the fourth.
        "mv-UN": general.model(struct="UN", tau2=[0.5, 0.6, 0.7], rho=[0.1, 0.2, 0.3]),
        "mv-predict": _call("predict", general.models()["HCS"]),
        "FE": fitted(studies(1, 8), method="FE", digits=2),
        "CE": fitted(studies(1, 8), method="CE"),
        "one-study": rma(0.3, 0.04),
        "btt": fitted(studies(4, 10), "~ dose + arm", btt=[1, 3, 4]),
        "summary": _call("summary", fits["dose"]),
        "confint": _call("confint", fits["REML"], fixed=True),
        "confint-empty": _call("confint", rma([0.1, 0.101, 0.102], [0.04, 0.05, 0.03])),
        "predict": _call("predict", fits["REML"], transf=EXP, digits=2),
        "predict-addx": _call("predict", fits["dose"], newmods=[1, 20], addx=True),
        "blup": _call("blup", fits["gaps"]),
        "rstudent": _call("rstudent", fits["dose"]),
        "influence": _call("influence", fits["REML"]),
        "influence-mods": _call("influence", fits["dose"]),
        "leave1out": _call("leave1out", fits["DL-knha"]),
        "cumul": _call("cumul", fits["REML"], order=unquoted("year"), transf=EXP),
        "anova": _call("anova", fits["arm-knha"], btt="arm"),
        "anova-list": _call("anova", fits["arm-knha"], btt=[[2], "arm"]),
        "anova-X": _call("anova", fits["dose"], X=[[1, 2], [0, -1]]),
        "anova-one-X": _call("anova", fits["arm-knha"], X=[0, 0, 1, -1]),
        "anova-LRT": _call("anova", fits["arm-knha"], fitted(studies(4, 10), method="ML")),
        "robust": _call("robust", fits["dose"], cluster=unquoted("year")),
        "robust-CR0": _call("robust", fits["REML"], cluster=[1, 1, 2, 2, 3, 3, 4, 4], adjust=False),
        "permutest": _call("permutest", fits["EE"], progbar=False),
        "permutest-mods": _call("permutest", fits["dose-EE"], iter=20, progbar=False, seed=1),
        "trimfill": _call("trimfill", fitted(lopsided()), estimator="R0"),
        "regtest": _call("regtest", fits["REML"]),
        "regtest-EE": _call("regtest", fits["EE"], predictor="ninv", ni=list(range(20, 100, 10))),
        "regtest-lm": _call("regtest", fits["REML"], model="lm", predictor="vi"),
        "regtest-fit": _call("regtest", fits["dose"], **{"ret.fit": True}),
        "ranktest": _call("ranktest", fits["REML"]),
        **{
            f"fsn-{kind}": _call("fsn", YI, VI, data=lopsided(), type=kind)
            for kind in ("Rosenthal", "Orwin", "General")
        },
        "fsn-EE": _call("fsn", fits["EE"], target=0.1),
        "fsn-zero": _call("fsn", fits["REML"]),
        **{f"mh-{name}": _call("rma.mh", **drawn(1, 7, 400), measure=name) for name in ("OR", "RR", "RD")},
        "mh-IRR": _call("rma.mh", **RATES, measure="IRR"),
        "peto": _call("rma.peto", **drawn(1, 7, 400)),
        "nested": nested_fit,
        "nested-mods": nested(estimates(1, 20), mods="~ dose + arm", dfs="contain"),
        "nested-confint": _call("confint.rma.mv", nested_fit),
        "nested-predict": _call("predict.rma.mv", nested_fit),
    }


def cases() -> Iterator[Case]:
    ratings = draw(2, 20, 3, [1, 2, 3])
    of_pairs = Call("psych::cohen.kappa", (ratings,))  # R gets it as source: its contract drops the class.
    calls: dict[str, Any] = printed_calls() | {
        "random-baselines": glmm("IRR", REGULAR, model="UM.RS", digits=3),
        "conditional": glmm("OR", FEW, model="CM.EL", method="EE"),
        "anova-list-z": _call("anova", regressions()["dose"], btt=[[1], [1, 2]]),
        "hc": _call("hc", models()["REML"], digits=2),
        "hc-transformed": _call("hc", models()["REML"], transf=EXP, digits=2),
        "matreg": _call("matreg", 1, [2, 3], COVARIANCES, n=40, cov=True, means=[10, 2, -3]),
        "no-events": rma(measure="OR", ai=[0, 4, 9], n1i=[20, 30, 40], ci=[0, 7, 5], n2i=[22, 28, 41]),
        "Kappa": Call("vcd::Kappa", (TABLE,)),
        "Kappa-summary": Call("vcd::summary", (Call("vcd::Kappa", (TABLE,)),)),
        "cohen.kappa": Code(to_r(of_pairs), python=lambda: evaluate(of_pairs)),
        "icc": Call("irr::icc", (ratings, "twoway", "consistency")),
        "kappa2": Call("irr::kappa2", (ratings[:, :2],)),
        "kappam.fleiss": Call("irr::kappam.fleiss", (ratings,), {"detail": True}),
    }
    del calls["cell-means"]  # The recorded releases of metafor print it differently.
    del calls["confint-empty"]  # R sends a note with figures in it to standard error.
    for name, call in calls.items():
        yield Case(name, Call("parity::printed_by_twins", (call,)))


def _figures(result: Any) -> list[str]:
    found = (re.findall(_FIGURE, line) for line in repr(result).splitlines())
    return [" ".join(figures) for figures in found if figures]


def printed_contract(name: str, cases: Callable[[], Iterator[Case]]) -> Contract:
    """For cases whose one argument is a result to print."""
    return Contract(name, cases, python=_figures, in_r=lambda call: Code(_IN_R, (call.args[0], _FIGURE)))


CONTRACTS = [printed_contract("parity::printed_by_twins", cases)]
