"""metafor's functions at their defaults, at the boundaries of their rules, and with rarer forms of input."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import EXP, VI, YI, fitted, models, regressions, rma, studies
from parity._evidence.metafor import multilevel_models as general
from parity._rsession.expressions import Call, Code, paired, unquoted
from parity.validation._internal import Case

_SIZES = {"n1i": [20, 35, 50], "n2i": [22, 30, 48]}
_MEANS = {"m1i": [5.1, 6, 4.2], "m2i": [4, 5.9, 2.1], "sd1i": [1.2, 2, 1.5], "sd2i": [1.4, 1.7, 1.1]}
_CELLS = {"ai": [4, 0, 12, 7], "bi": [16, 30, 9, 40], "ci": [11, 0, 9, 2], "di": [10, 28, 15, 44]}
_EFFECTS = pd.DataFrame(
    {
        "study": list("aaabbbc"),
        "scale": ["x", None, None, "x", "y", None, None],
        "grade": pd.Categorical(["lo", "hi", "mid", "hi", "lo", "mid", "lo"], ["lo", "mid", "hi"]),
        "yi": [0.2, 0.45, 0.1, -0.3, 0.8, 0.6, 0.55],
        "vi": [0.04, 0.05, 0.09, 0.02, 0.1, 0.12, 0.11],
    }
)


def _call(function: str, *args: Any, **options: Any) -> Call:
    return Call(f"metafor::{function}", args, {name.replace("_", "."): x for name, x in options.items()})


def _reordered(effects: Call, rows: list[int], factor: float = 1) -> Code:
    """The rows in another order and numbered anew, with the effects in other units."""

    def in_python(frame: pd.DataFrame, places: list[int], times: float) -> pd.DataFrame:
        taken = frame.iloc[np.subtract(places, 1)].reset_index(drop=True)
        return taken.assign(yi=taken["yi"] * times)

    source = "local({x <- $1[$2, ]; rownames(x) <- NULL; x$yi[] <- x$yi * $3; x})"
    return Code(source, (effects, rows, factor), in_python)


def _effect_sizes() -> dict[str, Call]:
    escalc = partial(_call, "escalc")
    given = escalc(yi=YI, vi=VI, data=_EFFECTS)
    aggregate = partial(_call, "aggregate.escalc", given, cluster=unquoted("study"), rho=0.5)
    labelled = pd.DataFrame(_MEANS | _SIZES).assign(yi=[0.3, np.nan, np.nan], vi=[0.1, np.nan, np.nan])
    labelled["measure"] = ["MD", None, None]
    columns = {name: unquoted(name) for name in _MEANS | _SIZES}
    ratios = {"m1i": [-5.1, 6, -4.2], "m2i": [4, -5.9, -2.1]}
    occasions = {"ai": [12, 20], "bi": [18, 21], "ci": [7, 30], "di": [23, 11]}
    return {
        "means-or-t": escalc("SMD", **_MEANS, **_SIZES, ti=[2.1, np.nan, 5]),
        "p-of-one": escalc("SMD", pi=[1, -1, -0.5], **_SIZES),
        "two-degrees-of-freedom": escalc("SMD", di=[0.5, 0.4], n1i=[2, 3], n2i=[2, 2], vtype="UB"),
        "means-of-either-sign": escalc("CVR", **_MEANS | ratios, **_SIZES),
        "impossible-joint-proportion": escalc("MPORM", **occasions, pi=[0.02, 0.9]),
        "given-with-a-zero-variance": escalc("SMD", yi=[0.2, 0.3], vi=[0, 0.1]),
        "flip-by-factors": escalc(yi=[0.2, 0.3, 0.4], vi=[0.1] * 3, flip=[1, np.nan, -2]),
        "measure-of-the-new-rows": escalc("SMD", **columns, data=labelled, replace=False, add_measure=True),
        "measure-of-some-rows": escalc("SMD", **columns, data=labelled, include=[1, 2], add_measure=True),
        "text-with-gaps": aggregate(),
        "text-with-gaps-kept": aggregate(na_rm=False),
        "columns-in-another-order": aggregate(select=[4, 5, 1]),
        "columns-left-out": aggregate(select=[-2, -3]),
        "summary-by-default": _call("summary.escalc", escalc(yi=[0.2, -0.3], vi=[0.04, 0.1])),
        "level-left-to-the-default": _call("conv.wald", out=[0.3, 0.2], ci_lb=[0.1, 0], ci_ub=[0.5, 0.4]),
        "signs-of-small-values": _call("fmtx", [-0.4, 0, 0.5], digits=2, flag=" "),
        "small-p": _call("fmtp", [0.00009, 0.0001, 0.00011]),
        "one-matrix-and-a-vector": _call("bldiag", np.eye(2) + 1, [3, 4]),
    }


def _of_models() -> dict[str, Call]:
    fits, three = models() | regressions(), studies(1, 3)
    smd = _call("escalc", "SMD", **_MEANS, **_SIZES)
    by_size = partial(_call, "regtest", predictor="ni")
    wide = [0, 30, -25, 60, 5], [1, 2, 1, 3, 2]
    symmetric = rma([-1, -0.5, 0, 0.5, 1, 1.5, 2.5], [0.25] * 7, method="EE")
    return {
        "raw-SMD-by-default": rma(measure="SMD", **_MEANS, **_SIZES, method="DL"),
        "raw-OR-by-default": rma(measure="OR", **_CELLS, method="DL"),
        "level-of-one": fitted(three, method="DL", level=1),
        "level-of-one-and-a-half": fitted(three, method="DL", level=1.5),
        "large-tau2-within-the-search": rma(*wide, method="PM"),
        "btt-left-out": fitted(studies(4, 10), "~ dose + arm", method="DL", btt=[-1, -2]),
        "two-constant-columns": rma(*wide, mods=np.c_[np.ones((5, 2)), 1:6], intercept=False, method="DL"),
        "sizes-from-raw-data": by_size(rma(measure="SMD", **_MEANS, **_SIZES, method="EE")),
        "sizes-of-reordered-rows": by_size(rma(YI, VI, data=_reordered(smd, [3, 1, 2]), method="EE")),
        "sizes-in-other-units": by_size(rma(YI, VI, data=_reordered(smd, [1, 2, 3], -2), method="EE")),
        "sizes-from-other-data": by_size(fits["EE"], ni=unquoted("size"), data={"size": np.arange(20, 28)}),
        "adjusted-by-default": _call("anova", fits["arm-knha"], btt=[[2], [3, 4]], adjust=True),
        "riley-of-two": _call("predict", fitted(studies(1, 2), method="DL"), pi_type="Riley"),
        "named-value": _call("predict", fits["dose"], newmods=pd.Series({"dose": 3})),
        "named-values": _call("predict", fits["dose"], newmods=pd.Series({"low": 1, "high": 8})),
        "no-transformation": _call("predict", fits["EE"], transf=False),
        "named-function": _call("predict", fits["EE"], transf=paired("sqrt", np.sqrt)),
        "equal-effects-profile": _call("profile", fits["EE"], steps=2.5, plot=False, progbar=False),
        "homogeneous-profile": _call("profile", fits["homogeneous"], plot=False, progbar=False),
        "tied-distances": _call("trimfill", symmetric, side="left"),
        "tied-distances-R0": _call("trimfill", symmetric, side="left", estimator="R0"),
        "limits-in-either-order": _call("trimfill", symmetric, side="left", ilim=[3, -1.2]),
        "slight-slope": _call(
            "trimfill", fitted(studies(2, 9).assign(yi=studies(2, 9)["yi"] / 5), method="EE")
        ),
        "as-many-as-arrangements": _call("permutest", fitted(three, method="EE"), iter=8, progbar=False),
        "transformed-limits": _call("confint", fits["EE"], fixed=True, random=False, transf=EXP),
        "PL-of-very-unlike-studies": _call("confint", fitted(studies(3, 5, 3.0)), type="PL"),
    }


def _of_tables() -> dict[str, Call]:
    single = {"ai": [1, 0, 5], "bi": [9, 12, 0], "ci": [3, 1, 7], "di": [8, 11, 0]}
    rates = {"xi": [3, 9, 4, 12], "ti": [100, 240, 90, 200]}
    odds = {name: [x + 1 for x in cells] for name, cells in _CELLS.items()}
    return {
        "single-events": _call("rma.mh", **single),
        "single-events-Peto": _call("rma.peto", **single),
        "rates-by-default": _call("rma.glmm", measure="IRLN", **rates, tdist=True),
        "coded-by-zero": _call("rma.glmm", measure="OR", **odds, coding=0),
    }


def _multilevel() -> dict[str, Call]:
    data = general.outcomes()
    two_terms = general.models()["two-terms"]
    with_a_zero = data.assign(vi=data["vi"].mask(data["id"] == 0, 0))
    return {
        "one-zero-variance": general.model("~ 1 | study/id", data=with_a_zero, sigma2=[0.1, 0.2]),
        "one-weight-for-all": general.model("~ 1 | study", W=2, sigma2=0.1),
        "structure-on-a-subset": general.model(struct="DIAG", subset=unquoted("id > 2")),
        "levels-of-one-term": _call("predict.rma.mv", two_terms),
        "moderator-at-no-level": _call("predict.rma.mv", general.models()["HCS"], newmods=2),
    }


FURTHER_CASES = [
    Case(name, call)
    for calls in (_effect_sizes(), _of_models(), _of_tables(), _multilevel())
    for name, call in calls.items()
]
