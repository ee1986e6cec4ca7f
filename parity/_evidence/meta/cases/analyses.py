"""meta's eight analyses, and `update`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta.data import COLUMNS, analysed, column, trials
from parity._evidence.meta.results import compared
from parity._evidence.metafor.oracles.calls import AS_SHIPPED
from parity._rsession.expressions import Call, Code, paired, r_function, to_r
from parity.r.meta import settings_meta
from parity.validation._internal import Case, Contract, evaluate

Variants = dict[str, dict[str, Any]]

REGULAR, FEW, ALIKE = trials(0, 8), trials(1, 4), trials(7, 5, tau=0)
# In turn: no events in one group, in both, and only events in one group and in both.
SPARSE = trials(2, 7, risk=0.1).assign(
    events1=lambda d: [0, 0, d.n1[2], d.n1[3], *d.events1[4:]],
    events2=lambda d: [3, 0, 9, d.n2[3], *d.events2[4:]],
)
GAPS = trials(0, 8, tau=1.2).assign(
    **{name: lambda d, name=name: d[name].mask(d.index == 2) for name in ("se", "events1", "sd1", "r")}
)
REGION, CENTRE = column("region"), column("centre")

_LABELS: dict[str, Any] = {
    **{name: name.title() for name in ("title", "complab", "outclab", "label_left", "label_right")},
    **{f"text_{name}": name for name in ("common", "random", "predict", "w_common", "w_random")},
    "col_label_left": "red",
    "col_label_right": "blue",
    "detail_tau": "between",
    "method_bias": "Begg",
    "subgroup_name": "Region",
    "print_subgroup_name": False,
    "sep_subgroup": ": ",
    "test_subgroup": False,
    "prediction_subgroup": True,
    "prediction": True,
    "backtransf": False,
    "common": False,
    "overall": False,
    "overall_hetstat": False,
    "keepdata": False,
}
_METHODS: dict[str, Any] = {
    "level": 0.9,
    "level_ma": 0.8,
    "level_predict": 0.99,
    "level_hetstat": 0.9,
    "method_tau": "PM",
    "method_tau_ci": "BJ",
    "method_random_ci": "HK",
    "adhoc_hakn_ci": "se",
    "method_predict": "HK",
    "adhoc_hakn_pi": "se",
    "method_common_ci": "IVhet",
}
_OLDER: dict[str, Any] = {
    "comb_fixed": False,
    "comb_random": False,
    "level_comb": 0.9,
    "level_hetstat": 0.9,
    "hakn": True,
    "adhoc_hakn": "ci",
    "byvar": REGION,
    "bylab": "Region",
    "print_byvar": False,
    "byseparator": ": ",
}


def _shared_cases(function: str) -> Iterator[Case]:
    """Every shared argument, in each analysis."""
    of = partial(analysed, function)
    inverse = {"method": "Inverse"} if function in ("metabin", "metaprop", "metainc") else {}
    groups = {"label_e": "Drug", "label_c": "Placebo"} if function in _TWO_GROUPS else {}
    yield Case("defaults", of(REGULAR, studlab=column("paste(author, year)")))
    yield Case("one-study", of(FEW[:1]))
    yield Case("missing", of(GAPS, subset=column("n2 > 35"), exclude=column("n1 > 100")))
    yield Case("labels", of(FEW, subgroup=REGION, **_LABELS, **groups))
    yield Case("methods", of(REGULAR, **_METHODS, **inverse, subgroup=REGION, tau_common=True))
    yield Case("older-names", of(FEW, **_OLDER, **inverse))
    if function in ("metagen", "metacont"):
        yield Case("older-cluster", of(REGULAR, id=CENTRE, method_tau_ci=""))
    if function in ("metaprop", "metarate"):
        yield from (Case(name, of(SPARSE[:3], **{name: True}, **inverse)) for name in ("allincr", "addincr"))
    yield Case("preset", of(FEW, tau_preset=0.3, fixed=False, **inverse))
    yield Case("centre", of(FEW, method_tau="DL", TE_tau=0.2, random=False, **inverse))
    yield Case("I2-from-tau2", of(FEW, method_I2="tau2", **inverse))
    yield Case("three-levels", of(REGULAR, cluster=CENTRE, rho=0.3, method_tau_ci="", **inverse))


def _cases(function: str, own: Callable[[], Iterator[Case]]) -> Iterator[Case]:
    yield from _shared_cases(function)
    yield from own()


def _variants(function: str, data: pd.DataFrame, variants: Variants) -> Iterator[Case]:
    return (Case(name, analysed(function, data, **options)) for name, options in variants.items())


def metagen_cases() -> Iterator[Case]:
    metagen, of = r_function("meta::metagen"), partial(analysed, "metagen")
    variants: Variants = {name: {"method_tau": name} for name in ("DL", "ML", "HS", "SJ", "HE", "EB")}
    variants |= {
        "Kenward-Roger": {"method_random_ci": "KR", "method_predict": "KR"},
        "Kenward-Roger-HE": {"method_random_ci": "KR", "method_predict": "KR", "method_tau": "HE"},
        "excludes-none": {"exclude": column("se > 9")},
        "predict-KR-PR": {"method_predict": "KR-PR", "null_effect": 0.2},
        "predict-HK": {"method_predict": "HK", "method_random_ci": "HK"},
        "predict-HK-PR": {"method_predict": "HK-PR"},
        "predict-HTS": {"method_predict": "hts", "method_tau_ci": "J"},
        "predict-S": {"method_predict": "S", "sm": "RD", "pscale": 100},
        "predict-none": {"method_predict": "", "sm": "IRD", "irscale": 100, "irunit": "days"},
        "t-intervals": {"df": column("n1 - 1"), "sm": "MD"},
        "z-intervals": {"df": column("n1 - 1"), "method_ci": "z"},
        "rows": {"subset": column("c(3, 1, 2)"), "exclude": column("1")},
        "subgroups": {"subgroup": CENTRE, "n_e": column("n1"), "n_c": column("n2")},
        "subgroups-HK": {"subgroup": column("year > 2000"), "method_random_ci": "HK"},
        "subgroups-factor": {"subgroup": column("factor(region)"), "method_tau": "DL"},
        "subgroups-preset": {"subgroup": REGION, "tau_preset": 0.2},
        "subgroups-excluded": {"subgroup": CENTRE, "exclude": column("centre == 1")},
        "subgroups-predict-none": {"subgroup": REGION, "method_predict": ""},
        "one-subgroup": {"subgroup": column("year > 0")},
        "three-levels-intervals": {"cluster": CENTRE, "method_random_ci": "HK", "method_tau": "ML"},
        "three-levels-subgroups": {"cluster": CENTRE, "subgroup": column("centre > 2"), "method_tau_ci": ""},
        "three-levels-one-model": {
            "cluster": CENTRE,
            "subgroup": REGION,
            "tau_common": True,
            "method_tau_ci": "",
        },
        "clusters-of-one": {"cluster": column("author")},
        "refuses-level": {"level_ma": 95},
        "refuses-estimator": {"method_tau": "GENQ"},
    }
    yield from _variants("metagen", REGULAR, variants)
    for rule in ("", "se", "ci", "IQWiG6"):
        yield Case(f"homogeneous-HK{rule}", of(ALIKE, method_random_ci="HK", adhoc_hakn_ci=rule))
    two_peaks = metagen([-9.5, 0.4, -0.1, 0.1], [3, 0.07, 0.14, 0.17], control=AS_SHIPPED)
    yield Case("as-shipped-two-peaks", two_peaks, tighten=False)
    yield Case("two-studies", of(FEW[:2], method_predict="HTS"))
    yield Case("one-study-HK", of(FEW[:1], method_random_ci="HK"))
    yield Case("no-study", metagen([np.nan, 0.2], [0.1, np.nan]))
    yield Case("missing-effect", metagen([0.1, np.nan, 0.9, -0.2], [0.1, 0.3, 0.2, 0.15]))
    yield Case("infinite-errors", metagen([0.1, 0.5, 0.3], [np.inf] * 3))
    unpooled = {"cluster": [1, 1, 2, 3], "method.tau.ci": ""}
    yield Case("cluster-of-unpooled", metagen([0.1, 0.5, 0.3, 0.9], [0.1, np.nan, 0.2, 0.2], **unpooled))
    yield Case("outweighed", metagen([0.3713, -0.00117, 0.3, 0.297], [0.18, 0.00005, 0.12, 0.2]))
    yield Case("identical-HK", metagen([0.3] * 3, [0.1, 0.2, 0.15], hakn=True))
    yield Case("zero-error", metagen([0.1, 0.5, 0.9, -0.2], [0.1, 0, 0.2, 0.15]))
    yield Case("refuses-missing-subgroup", metagen([0.1, 0.5], [0.1, 0.2], subgroup=["a", None]))
    ratios = {"TE": [0.6, 0.9, 1.4], "lower": [0.35, 0.75, 0.8], "upper": [1.05, 1.1, 2.4]}
    yield Case("ratios", metagen(**ratios, sm="HR", transf=False))
    own = {"func.transf": paired("sqrt", np.sqrt), "func.backtransf": paired("exp", np.exp)}
    yield Case("own-scale", metagen(**ratios, **own))
    yield Case("logarithms", metagen(**ratios, **{"func.transf": paired("log", np.log)}))
    yield Case("limits", metagen(lower=ratios["lower"], upper=ratios["upper"], **{"level.ci": 0.9}))
    yield Case("limits-t", metagen(**ratios, df=[10, 20, 30]))
    yield Case("p-values", metagen([0.3, -0.2, 0.5], [np.nan, 0.2, np.nan], pval=[0.04, 0.5, 0.002]))
    yield Case("p-values-and-limits", metagen(**ratios, pval=[0.04, 0.5, 0.002]))


def metabin_cases() -> Iterator[Case]:
    variants: Variants = {
        f"{method}-{sm}": {"method": method, "sm": sm}
        for method, measures in {"MH": "OR RR RD VE", "Inverse": "DOR ASD", "Peto": "OR"}.items()
        for sm in measures.split()
    }
    variants |= {
        "exact": {"MH_exact": True, "sm": "OR", "print_CMH": True},
        "exact-RD": {"MH_exact": True, "sm": "RD", "pscale": 100},
        "all-studies": {"allstudies": True, "incr": 0.25},
        "all-studies-OR": {"allstudies": True, "sm": "OR", "method_incr": "if0all"},
        "RevMan": {"RR_Cochrane": True, "method_tau": "DL"},
        "Q-by-inverse-variances": {"Q_Cochrane": False, "method_tau": "DL", "method_incr": "all"},
        "older-increments": {"RR_cochrane": True, "allincr": True, "addincr": True},
        "treatment-arm": {"incr": "TACC", "sm": "OR"},
        "own-increments": {"incr_e": column("n1 / 100"), "incr_c": column("n2 / 100")},
        "own-increments-rule": {
            "incr_e": column("n1 / 99"),
            "incr_c": column("n2 / 99"),
            "method_incr": "if0all",
        },
        "no-increment": {"incr": 0, "sm": "OR"},
        "subgroups": {"subgroup": REGION, "method_tau": "DL", "method_incr": "if0all"},
        "refuses-Peto-RR": {"method": "Peto", "sm": "RR"},
    }
    yield from _variants("metabin", SPARSE, variants)
    glmms: Variants = {
        "GLMM": {"method": "GLMM"},
        "GLMM-conditional": {"method": "GLMM", "model_glmm": "CM.AL", "method_random_ci": "HK"},
    }
    yield from _variants("metabin", REGULAR, glmms)
    metabin = r_function("meta::metabin")
    yield Case("missing-count", metabin([10, 10, np.nan], [100] * 3, [10] * 3, [100] * 3))
    yield Case("missing-ASD", metabin([10, 40, np.nan], [100] * 3, [10] * 3, [90] * 3, sm="ASD"))
    yield Case("no-events", metabin(0, 10, 0, 10, sm="OR"))
    yield Case("too-many-events", metabin([3, 12], [10, 10], [2, 2], [10, 10]))


def metainc_cases() -> Iterator[Case]:
    variants: Variants = {
        "MH": {"n_e": column("n1"), "n_c": column("n2"), "subgroup": REGION},
        "MH-IRD": {"sm": "IRD", "irscale": 1000, "irunit": "days"},
        "Cochran": {"method": "Cochran", "incr": 0.1},
        "IRSD": {"sm": "IRSD"},
        "VE": {"sm": "VE", "method": "Inverse", "method_incr": "all"},
        "own-increments": {"incr_e": column("n1 / 100"), "incr_c": column("n2 / 100")},
    }
    yield from _variants("metainc", SPARSE, variants)
    glmms: Variants = {
        "GLMM": {"method": "GLMM"},
        "GLMM-conditional": {"method": "GLMM", "model_glmm": "CM.EL"},
    }
    yield from _variants("metainc", REGULAR, glmms)


def metaprop_cases() -> Iterator[Case]:
    pairs = {"PLOGIT": "WS", "PLN": "WSCC", "PRAW": "SA", "PAS": "AC", "PFT": "SACC"}
    variants: Variants = {
        f"{sm}-{interval}": {"sm": sm, "method": "Inverse", "method_ci": interval, "null_effect": 0.2}
        for sm, interval in pairs.items()
    }
    variants |= {
        "GLMM": {"null_effect": 0.3, "pscale": 100},
        "normal-intervals": {"sm": "PLN", "method_ci": "NAsm", "null_effect": 0.1, "incr": 0.1},
        "increment-for-all": {"method": "Inverse", "method_incr": "all"},
        "subgroups": {"sm": "PFT", "subgroup": REGION},
        "refuses-GLMM-PFT": {"sm": "PFT", "method": "GLMM"},
    }
    yield from _variants("metaprop", SPARSE, variants)
    glmms: Variants = {
        "GLMM-subgroups": {"subgroup": REGION, "method_random_ci": "HK"},
        "GLMM-one-tau": {"subgroup": REGION, "tau_common": True},
        "GLMM-levels": {"level_ma": 0.8},
        "refuses-GLMM-REML": {"method_tau": "REML"},
    }
    yield from _variants("metaprop", REGULAR, glmms)
    metaprop = r_function("meta::metaprop")
    yield Case("PFT-missing-count", metaprop([3, np.nan, 9, 4], [20, 30, 20, 30], sm="PFT"))
    yield Case("GLMM-subgroup-without-events", metaprop([0, 5, 9, 4], [20, 30, 20, 30], subgroup=[*"abbb"]))
    yield Case("GLMM-empty-cells", metaprop([5, 4, 4, 0, 0, 0], [20, 30, 30, 30, 20, 30]))
    yield Case("GLMM-flat", metaprop([87, 36, 37], [87, 97, 37]))
    yield Case("GLMM-without-events", metaprop([0, 0, 0], [20, 30, 9]))


def metarate_cases() -> Iterator[Case]:
    variants: Variants = {
        "IRLN": {"method_ci": "Poisson", "null_effect": 0.1, "incr": 0.2, "n": column("n1")},
        "IR": {"sm": "IR", "null_effect": 0.1, "irscale": 100, "irunit": "days"},
        "IRS": {"sm": "IRS", "null_effect": 0.1, "method_ci": "Poisson"},
        "IRFT": {"sm": "IRFT", "null_effect": 0.1, "subgroup": REGION},
        "increment-for-all": {"method_incr": "if0all"},
        "GLMM": {"method": "GLMM"},
    }
    return _variants("metarate", SPARSE, variants)


def metacor_cases() -> Iterator[Case]:
    yield from _variants("metacor", FEW, {sm: {"sm": sm, "null_effect": 0.2} for sm in ("ZCOR", "COR")})
    yield Case("refuses-no-correlation", r_function("meta::metacor")([0.3, 1.2], [20, 30]))


def _quantiles(suffix: str, centre: float) -> dict[str, Any]:
    """Four studies: with every quantile, the quartiles, the extremes, and a mean of its own."""
    offsets = {
        "min": [-4, None, -5, None],
        "q1": [-1, -1.5, None, None],
        "median": [0, 0.5, 1, None],
        "q3": [2, 2.5, None, None],
        "max": [7, None, 6, None],
        "mean": [None, None, None, 0.2],
    }
    given = {name + suffix: centre + np.array(x, dtype=float) for name, x in offsets.items()}
    return given | {f"n{suffix}": [25, 40, 31, 60], f"sd{suffix}": [np.nan, np.nan, np.nan, 2.2]}


def metacont_cases() -> Iterator[Case]:
    variants: Variants = {
        "pooled-variance": {"pooledvar": True, "method_ci": "t"},
        "ROM": {"sm": "ROM"},
        "ROM-pooled": {"sm": "ROM", "pooledvar": True},
        "Hedges": {"sm": "SMD"},
        "Hedges-approximate": {"sm": "SMD", "exact_smd": False},
        "Cohen": {"sm": "SMD", "method_smd": "Cohen"},
        "Cohen-approximate": {"sm": "SMD", "method_smd": "Cohen", "exact_smd": False},
        "Glass": {"sm": "SMD", "method_smd": "Glass"},
        "Glass-experimental": {"sm": "SMD", "method_smd": "Glass", "sd_glass": "experimental"},
    }
    yield from _variants("metacont", FEW, variants)
    yield Case("no-spread", analysed("metacont", FEW.assign(sd1=[0, *FEW.sd1[1:]])))
    signs = REGULAR[:6].assign(mean1=[-9, -9, 0, 9, 9, 11], mean2=[-8, 8, 8, 0, 10, 8])
    yield Case("ROM-signs", analysed("metacont", signs, sm="ROM"))
    yield Case("empty-group", analysed("metacont", FEW.assign(n1=[0, *FEW.n1[1:]])))
    metacont, given = r_function("meta::metacont"), _quantiles(".e", 12) | _quantiles(".c", 10.5)
    yield Case("quantiles", metacont(**given))
    yield Case("quantiles-Wan", metacont(**given, **{"method.mean": "Wan", "method.sd": "Wan"}))


def metamean_cases() -> Iterator[Case]:
    variants: Variants = {
        "t-intervals": {"method_ci": "t", "null_effect": 10},
        "MLN": {"sm": "MLN", "null_effect": 10},
    }
    yield from _variants("metamean", FEW, variants)
    yield Case("MLN-signs", analysed("metamean", FEW.assign(mean1=[-9, 0, 9, 11]), sm="MLN"))
    metamean = r_function("meta::metamean")
    yield Case("quantiles", metamean(**_quantiles("", 12)))
    yield Case("quantiles-Wan", metamean(**_quantiles("", 12), **{"method.mean": "Wan", "method.sd": "Wan"}))


def _under(settings: Any, call: Call) -> Code:
    """The analysis with these settings, which are reset before anything else happens."""

    def in_python() -> Any:
        before = settings_meta(**settings) if isinstance(settings, dict) else settings_meta(settings)
        try:
            return evaluate(call)
        finally:
            settings_meta(before)

    given = to_r([settings]) if isinstance(settings, str) else to_r(settings)
    change = f'do.call(meta::settings.meta, as.list({given})); on.exit(meta::settings.meta("reset"))'
    return Code(f"(function() {{{change}; {to_r(call)}}})()", python=in_python)


def update_cases() -> Iterator[Case]:
    def updated(function: str, data: pd.DataFrame, first: dict[str, Any], **changes: Any) -> Call:
        call = analysed(function, data, **first).replacing(data=data)
        return Call("meta::update.meta", (call,), {name.replace("_", "."): x for name, x in changes.items()})

    yield Case("subgroups", updated("metagen", FEW, {"hakn": True}, subgroup=REGION, tau_common=True))
    yield Case("subset", updated("metacont", FEW, {"sm": "SMD"}, subset=column("1:3"), level=0.66))
    yield Case("estimator", updated("metagen", FEW, {}, method_tau="DL", comb_fixed=False))
    yield Case("keeps-Jackson", updated("metacont", FEW, {"method_tau": "DL"}, method_tau="REML"))
    yield Case("clusters", updated("metagen", REGULAR, {"method_tau_ci": ""}, cluster=CENTRE))
    yield Case("Peto", updated("metabin", FEW, {"sm": "RR"}, method="Peto"))
    yield Case("arcsine", updated("metabin", FEW, {}, sm="ASD"))
    yield Case("from-Peto", updated("metabin", FEW, {"method": "Peto"}, method="MH"))
    yield Case("RevMan", updated("metabin", FEW, {}, method_tau="DL", sm="OR"))
    yield Case("GLMM", updated("metabin", REGULAR, {"method_tau": "PM"}, method="GLMM"))
    yield Case("from-GLMM", updated("metaprop", FEW, {}, method="Inverse"))
    yield Case("measure", updated("metaprop", FEW, {}, sm="PFT"))
    yield Case("rates", updated("metainc", FEW, {}, sm="IRD"))
    yield Case("refuses-measure", updated("metaprop", FEW, {}, sm="OR"))
    for name, (settings, function, data) in {
        "RevMan5": ("RevMan5", "metabin", SPARSE),
        "IQWiG6": ("IQWiG6", "metacor", FEW),
        "meta4": ("meta4", "metamean", FEW),
        "own": ({"smprop": "PLN", "method.ci.prop": "AC", "level": 0.9, "incr": 0.2}, "metaprop", SPARSE),
    }.items():
        first = _under(settings, analysed(function, data))
        yield Case(f"settings-{name}", Call("meta::update.meta", (first,)))


_TWO_GROUPS = ("metagen", "metabin", "metacont", "metainc")
_OWN = {
    "metagen": metagen_cases,
    "metabin": metabin_cases,
    "metacont": metacont_cases,
    "metaprop": metaprop_cases,
    "metacor": metacor_cases,
    "metamean": metamean_cases,
    "metainc": metainc_cases,
    "metarate": metarate_cases,
}
CONTRACTS = [
    *(Contract(f"meta::{name}", partial(_cases, name, _OWN[name]), **compared()) for name in COLUMNS),
    Contract("meta::update.meta", update_cases, **compared("update")),
]
