"""meta's analyses on the least data, on studies that must be left out, and with rarer options."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from parity._evidence.meta.cases.analyses import ALIKE, CENTRE, FEW, REGION, REGULAR, SPARSE
from parity._evidence.meta.cases.further import LOPSIDED
from parity._evidence.meta.data import analysed, column
from parity._rsession.expressions import Call
from parity.validation._internal import Case

_QUICK = {"method_tau": "DL", "method_tau_ci": ""}
_generic = partial(analysed, "metagen", **_QUICK)


def _call(function: str, *args: Any, **options: Any) -> Call:
    return Call(f"meta::{function}", args, {name.replace("_", "."): x for name, x in options.items()})


def _of_means() -> dict[str, Call]:
    """A spread and a mean that are not positive, and then a size, a spread and a mean that just are."""
    one = {
        "n": [12, 20, 25, 1, 30, 18],
        "sd": [1, 0, 1.2, 0.8, 0.4, 1.5],
        "mean": [3, 2.5, -1, 2, 0.6, 1.4],
    }
    other = {"n": 21 + np.arange(6), "sd": np.full(6, 1.1), "mean": np.full(6, 1.8)}

    def arms(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
        return {f"{name}_{arm}": x for arm, own in (("e", first), ("c", second)) for name, x in own.items()}

    quartiles = {"n": [3, 50, 51, 201, 202], "median": [5] * 5, "q1": [4] * 5, "q3": [7, 6.5, 8, 7, 6]}
    extremes = {"n": quartiles["n"], "median": [5] * 5, "min": [1] * 5, "max": [12, 11, 9, 14, 13]}
    wan = {"method_mean": "Wan", "method_sd": "Wan"}
    return {
        **{f"void-{sm}": _call("metamean", **one, sm=sm, **_QUICK) for sm in ("MRAW", "mln")},
        **{
            f"void-first-{sm}": _call("metacont", **arms(one, other), sm=sm, **_QUICK) for sm in ("MD", "rom")
        },
        "void-second-ROM": _call("metacont", **arms(other, one), sm="ROM", **_QUICK),
        "abbreviations": analysed(
            "metacont", FEW, sm="smd", method_smd="gl", sd_glass="exp", method_ci="T", **_QUICK
        ),
        "quartiles-at-the-tables-ends": _call("metamean", **quartiles, **_QUICK),
        "quartiles-Wan": _call("metamean", **quartiles, method_mean="wan", method_sd="wan", **_QUICK),
        "extremes-at-the-tables-ends": _call("metamean", **extremes, **wan, **_QUICK),
    }


def _of_counts() -> dict[str, Call]:
    of_rates, of_odds = partial(analysed, "metainc"), partial(analysed, "metabin")
    rare = FEW.assign(events1=[0, 1, 3, 4], events2=[0, 1, 1, 2], time1=[1, 40, 30, 50])
    return {
        "single-events": of_rates(rare, **_QUICK),
        "single-events-GLMM": of_rates(rare, method="GLMM", model_glmm="CM.EL", exclude=column("4")),
        "one-tau-by-default": of_rates(FEW, subgroup=REGION, tau_common=True, **_QUICK),
        "one-tau-of-odds": of_odds(FEW, subgroup=REGION, tau_common=True, **_QUICK),
        "increment-by-study": of_odds(SPARSE[:3], incr=[0.5, 0.2, 0.1], **_QUICK),
        "excluded-from-Mantel-Haenszel": of_odds(SPARSE, sm="RD", exclude=column("5"), **_QUICK),
        "one-subject-a-group": _call("metabin", [1, 3, 5], [1, 10, 12], [2, 0, 4], [9, 1, 11], **_QUICK),
        "excluded-from-GLMM": of_odds(FEW, method="GLMM", model_glmm="CM.AL", exclude=column("2")),
        "GLMM-only-events": _call("metaprop", [20, 30], [20, 30], method_random_ci="HK"),
        "GLMM-one-study-without-events": _call("metaprop", 0, 20),
        "GLMM-two-studies": analysed("metaprop", FEW[:2], method_random_ci="HK", level_ma=0.8),
        "corrected-Wilson": analysed("metaprop", FEW, method="Inverse", method_ci="WSCC", **_QUICK),
        "abbreviated-rate": analysed("metarate", SPARSE[:3], sm="irln", method_ci="pois", **_QUICK),
        "untransformed": analysed("metaprop", FEW, sm="PLN", pscale=100, backtransf=False, **_QUICK),
        "raw-untransformed": analysed("metaprop", FEW, sm="PRAW", pscale=100, backtransf=False, **_QUICK),
    }


def _of_effects() -> dict[str, Call]:
    hartung = {"method_random_ci": "HK", "method_predict": "HK", "adhoc_hakn_pi": "se"}
    near = ALIKE.assign(effect=[0.2, 0.35, 0.05, 0.45, 0.3], se=[0.05, 0.3, 0.25, 0.1, 0.2])
    return {
        **{f"HK-{k}-studies": _generic(ALIKE[:k], **hartung) for k in (1, 2, 3)},
        "HK-rule-by-interval": analysed("metagen", near, method_random_ci="HK", adhoc_hakn_ci="ci"),
        "rules-without-HK": _generic(FEW, adhoc_hakn_ci="se", adhoc_hakn_pi="se", tau_common=True),
        "two-studies-infinite-errors": _call("metagen", [0.1, 0.5], [np.inf] * 2),
        "preset-but-not-random": _generic(FEW, tau_preset=0.2, random=False),
        "older-test-of-bias": _generic(FEW, method_bias="rank", method_predict="hk-pr"),
        "one-tau-of-three": analysed("metagen", REGULAR[:3], subgroup=REGION, tau_common=True),
        "one-tau-of-two": _generic(REGULAR[:2], subgroup=REGION, tau_common=True),
        "rows-left-out": _generic(FEW, subset=column("c(-1, -3)")),
        "negative-from-p": _call("metagen", [-0.3, -0.2, 0.5], pval=[0.04, 0.5, 0.002], **_QUICK),
        "three-levels-of-three": analysed("metagen", REGULAR[:3], cluster=CENTRE, method_tau_ci=""),
        "negative-correlations": _call("metacor", [-0.4, -0.9, 0.1], [20, 30, 4], **_QUICK),
    }


def _further() -> dict[str, Call]:
    keeps_year = partial(Call.replacing, data=FEW[["effect", "se", "year"]])
    tied = np.array([-0.25, 0.25, 0, 0, 0.5, 1, -0.5, 1.5]), np.full(8, 0.25)
    refits, odds = partial(_call, "metainf"), partial(analysed, "metabin", FEW, **_QUICK)
    return {
        "three-studies": _call("trimfill", _generic(LOPSIDED[:3])),
        "mirrored": _call("trimfill", _generic(LOPSIDED.assign(effect=-LOPSIDED["effect"]))),
        "slightly-lopsided": _call("trimfill", _generic(REGULAR)),
        "tied-distances": _call("trimfill", *tied, left=True, **_QUICK),
        "effects-by-default": _call("trimfill", LOPSIDED["effect"].tolist(), LOPSIDED["se"].tolist()),
        "Begg-of-three": _call("metabias", _generic(LOPSIDED[:3]), "Begg", k_min=3),
        "Harbord-RR-partly-balanced": _call(
            "metabias", analysed("metabin", FEW.assign(n1=150, n2=[150, 120, 150, 130])), "Harbord", k_min=3
        ),
        "regression-on-two": _call("metareg", _generic(FEW[:2]), column("~ 1")),
        "regression-on-three": _call("metareg", keeps_year(_generic(FEW, subset=column("1:3"))), "year"),
        "of-two": refits(_generic(FEW[:2], prediction=True), "random"),
        "of-three": refits(_generic(FEW[:3], prediction=True), "random"),
        "preset": refits(_generic(FEW, tau_preset=0.3), "random"),
        "Peto": refits(odds(method="Peto")),
        "Kenward-Roger": refits(analysed("metagen", FEW, method_random_ci="KR"), "random"),
        "predicted-by-HK": refits(_generic(FEW, method_predict="HK", prediction=True), "random"),
    }


def _cases() -> Iterator[Case]:
    for calls in (_of_means(), _of_counts(), _of_effects(), _further()):
        yield from (Case(name, call) for name, call in calls.items())


FURTHER_CASES = list(_cases())
