"""`escalc`: every measure, its variance types, the rules for zero cells, and the shape of the result."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from parity._rsession.expressions import paired, r_function, unquoted
from parity.r.metafor import transf_iirft, transf_ipft
from parity.validation._internal import Case, Contract
from parity.validation.papers.inputs import sun

escalc = r_function("metafor::escalc")

# Rows: no zero; one zero; no events; only events; opposite zeros; a missing count; fractional; large.
TABLES: dict[str, Any] = {
    "ai": [4, 0, 0, 12, 0, 3, 2.5, 5050],
    "bi": [119, 20, 15, 0, 9, None, 7.5, 87886],
    "ci": [11, 3, 0, 9, 8, 0, 4, 4990],
    "di": [128, 17, 14, 0, 0, 6, 6.25, 87892],
}
RATES: dict[str, Any] = {
    "x1i": [8, 0, 0, 31, None],
    "x2i": [19, 4, 0, 0, 2],
    "t1i": [413.5, 90, 55, 1200, 10],
    "t2i": [398, 104.25, 61, 950, 10],
}
_MEANS: dict[str, Any] = {
    "m1i": [55, 27.5, -3.2, 0.004, 12, 7],
    "m2i": [75, 29, -1.1, 0.009, -12, 7],
    "sd1i": [47, 7, 2.5, 0.002, 3, None],
    "sd2i": [64, 4, 0, 0.003, 5, 2],
    "n1i": [155, 31, 2, 4000, 9, 12],
    "n2i": [156, 32, 3, 5200, 14, 12],
}
_CHANGE = {name: x for name, x in _MEANS.items() if name[0] != "n"}
_CHANGE |= {"ni": _MEANS["n1i"], "ri": [0.5, -0.2, 0.9, 0.99, 0, 0.3]}
_PROPORTIONS = {"xi": [5, 0, 20, 1, None, 4100], "ni": [20, 20, 20, 1, 9, 90000]}
_RATE = {"xi": [5, 0, 310, None], "ti": [20.5, 44, 9000, 3]}
_CORRELATIONS = {"ri": [0.3, -0.85, 0, 1, 0.5, 0.5, 0.5, None], "ni": [109, 30, 12, 10, 4, 3, 2, 50]}
_ALPHAS = {
    "ai": [0.93, 0.6, -0.4, 1, 0.7, 0.7, None],
    "mi": [20, 5, 2, 8, 4, 4, 3],
    "ni": [103, 64, 9, 30, 3, 2, 8],
}
_TESTS = {"ti": [2.4, None, None, -0.7, None], "pi": [0.5, -0.03, 1, None, 1e-12]}

_INPUTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("RR", "OR", "RD", "AS", "PETO"), TABLES),
    **dict.fromkeys(("IRR", "IRD"), RATES),
    **dict.fromkeys(("PR", "PLN", "PLO", "PAS", "PFT"), _PROPORTIONS),
    **dict.fromkeys(("IR", "IRLN"), _RATE),
    **dict.fromkeys(("MD", "SMD", "SMDH", "ROM"), _MEANS),
    **dict.fromkeys(("COR", "ZCOR"), _CORRELATIONS),
    **dict.fromkeys(("ARAW", "AHW", "ABT"), _ALPHAS),
    "SMCC": _CHANGE,
    "MN": {"mi": _MEANS["m1i"], "sdi": _MEANS["sd1i"], "ni": _MEANS["n1i"]},
}
_VTYPES = {
    "MD": ("HO",),
    "SMD": ("LS2", "UB", "AV", "H0"),
    "ROM": ("HO", "AV", "AVHO"),
    "COR": ("AV", "H0"),
    "SMCC": ("LS2", "UB", "H0"),
}
_AREAS = {"ai": [0.7, 0.5, 0.02, 1, 0.61, None], "n1i": _MEANS["n1i"], "n2i": _MEANS["n2i"]}
# These share the rules for zero cells with the measures above, so each has fewer cases.
_FURTHER: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("PHI", "ZPHI", "YUQ", "YUY", "PBIT", "OR2D", "OR2DL", "OR2DN"), TABLES),
    **dict.fromkeys(("MPRD", "MPRR", "MPOR", "MPORC", "MPPETO"), TABLES),
    **dict.fromkeys(("SMD1", "SMD1H", "VR", "CVR", "RPB", "ZPB", "RBIS", "ZBIS"), _MEANS),
    **dict.fromkeys(("D2OR", "D2ORL", "D2ORN", "CLESN", "AUCN"), _MEANS),
    **dict.fromkeys(("MC", "SMCR", "SMCRH", "SMCRP", "SMCRPH", "ROMC", "VRC", "CVRC"), _CHANGE),
    **dict.fromkeys(("CLESCN", "AUCCN"), _CHANGE),
    **dict.fromkeys(("SMN", "SDLN"), _INPUTS["MN"]),
    **dict.fromkeys(("MNLN", "CVLN"), _INPUTS["MN"] | {"mi": [55, 27.5, 3.2, 0.004, 0, 7]}),
    **dict.fromkeys(("IRS", "IRFT"), _RATE),
    "MPORM": {"ai": [30, 0, 12], "bi": [20, 15, 28], "ci": [18, 4, 9], "di": [32, 11, 31]}
    | {"ri": [0.4, 0.1, None], "pi": [None, None, 0.15]},
    "CLES": _AREAS | {"mi": [0.1, 0, 0.01, None, 0.2, 0]},
    "AUC": _AREAS,
    "IRSD": RATES,
    "PRZ": _PROPORTIONS,
}
_FURTHER_VTYPES = {
    **dict.fromkeys(("RR", "OR", "OR2DN"), ("AV", "H0")),
    **dict.fromkeys(("PHI", "RPB"), ("ST", "CS")),
    **dict.fromkeys(("ROM", "VR", "CVR", "SMCR", "SMCRH", "SMCRPH", "ROMC", "VRC", "CVRC"), ("LS2",)),
    "RD": ("UB", "AV", "H0"),
    "MD": ("UB",),
    "SMDH": ("LS2", "LS3"),
    "SMD1": ("LS2", "UB", "AV", "H0"),
    "CLES": ("LS2", "H0", "MAX"),
    "CLESN": ("LS2", "LS3", "HO", "H0"),
}
_CORRECTED = (
    *("SMD1", "SMD1H", "VR", "CVR", "SMCR", "SMCRH", "SMCRP", "SMCRPH", "ROMC", "CVRC"),
    *("SMN", "SDLN", "CVLN"),
)
_ZERO_RULES: dict[str, dict[str, Any]] = {
    "all": {"to": "all"},
    "if0all": {"to": "if0all", "add": 0.25},
    "none": {"to": "none"},
    "add-0": {"add": 0},
    "add-1": {"add": 1},
    "drop00": {"drop00": True},
}


def _measures() -> Iterator[Case]:
    for measure, data in _INPUTS.items():
        yield Case(measure, escalc(measure, **data))
        if data.keys() & {"ci", "xi", "x1i"}:
            for name, rule in _ZERO_RULES.items():
                yield Case(f"{measure}-{name}", escalc(measure, **data, **rule))
    for measure, vtypes in _VTYPES.items():
        complete = {name: values[:4] for name, values in _INPUTS[measure].items()}
        for vtype in vtypes:
            yield Case(f"{measure}-{vtype}", escalc(measure, **complete, vtype=vtype))
            yield Case(f"{measure}-{vtype}-awkward", escalc(measure, **_INPUTS[measure], vtype=vtype))
    for measure in ("SMD", "SMDH", "SMCC", "ROM"):
        yield Case(f"{measure}-uncorrected", escalc(measure, **_INPUTS[measure], correct=False))
    yield Case("vtype-by-study", escalc("SMD", **_MEANS, vtype=["LS", "UB", "LS2", "H0", "UB", "LS"]))


def _further_measures() -> Iterator[Case]:
    inputs = _INPUTS | _FURTHER
    for measure, data in _FURTHER.items():
        yield Case(measure, escalc(measure, **data))
    for measure, vtypes in _FURTHER_VTYPES.items():
        for vtype in vtypes:
            yield Case(f"{measure}-{vtype}", escalc(measure, **inputs[measure], vtype=vtype))
    for measure in _CORRECTED:
        yield Case(f"{measure}-uncorrected", escalc(measure, **inputs[measure], correct=False))
    for measure, rule in (
        ("MPRR", "drop00"),
        ("MPOR", "all"),
        ("MPORC", "none"),
        ("YUQ", "none"),
        ("PHI", "add-1"),
    ):
        yield Case(f"{measure}-{rule}", escalc(measure, **TABLES, **_ZERO_RULES[rule]))
    sizes = {"n1i": [20, 35, 8, 140, 900], "n2i": [25, 30, 9, 100, 800]}
    for measure in ("RPB", "RBIS", "D2ORN", "CLESN"):
        yield Case(
            f"{measure}-from-tests", escalc(measure, **_TESTS, di=[None, None, 0.4, None, None], **sizes)
        )
    yield Case("CLESN-from-areas", escalc("CLESN", **_AREAS, sd1i=_MEANS["sd1i"], sd2i=_MEANS["sd2i"]))
    yield Case("MPRD-from-totals", escalc("MPRD", ai=[14, 3], n1i=[20, 9], ci=[2, 5], n2i=[30, 21]))


def _other_inputs() -> Iterator[Case]:
    sizes = [20, 35, 8, 140, 900]
    yield Case(
        "SMD-from-tests",
        escalc("SMD", **_TESTS, di=[None, None, 0.4, None, None], n1i=sizes, n2i=sizes[::-1]),
    )
    yield Case("SMD-from-r", escalc("SMD", ri=[0.3, -0.6], n1i=[20, 9], n2i=[25, 40]))
    mixed = {"di": [1, *[None] * 5], "ti": [2, 2, *[None] * 4], "pi": [0.1, 0.1, None, 0.1, None, 0.1]}
    yield Case("SMD-mixed-sources", escalc("SMD", **_MEANS, **mixed, ri=[0.2, 0.2, None, 0.2, 0.2, None]))
    yield Case("SMCC-mixed-sources", escalc("SMCC", **_CHANGE, **mixed))
    yield Case("SMD-large-groups", escalc("SMD", di=2.5, n1i=4000, n2i=5200, vtype="UB"))
    yield Case("SMD-impossible-p", escalc("SMD", pi=[0, -0.2, 1.2], n1i=[5, 8, 8], n2i=[5, 9, 9]))
    yield Case("SMD-no-spread", escalc("SMD", m1i=1, m2i=2, sd1i=0, sd2i=0, n1i=5, n2i=5))
    yield Case("SMD-too-small", escalc("SMD", di=[1, 1, 1], n1i=[1, 2, 2], n2i=[1, 1, 2]))
    yield Case("SMCC-from-tests", escalc("SMCC", **_TESTS, di=[None, None, 0.4, None, None], ni=sizes))
    for measure in ("COR", "ZCOR"):
        yield Case(
            f"{measure}-from-tests", escalc(measure, **_TESTS, ri=[None, None, 0.4, None, None], ni=sizes)
        )
    yield Case("group-sizes", escalc("RR", ai=[4, 0], n1i=[120, 50], ci=[11, 3], n2i=[139, 50]))
    yield Case("sizes-fill-cells", escalc("OR", [4, 2], [6, None], [1, 3], [9, 7], n1i=[10, 12]))
    yield Case("empty-group", escalc("OR", 0, 0, 1, 2))
    yield Case("non-events", escalc("PLO", xi=[0, 5], mi=[20, 15]))
    yield Case("if0all-without-zeros", escalc("OR", [4, 2], [6, 5], [1, 3], [9, 7], to="if0all"))
    yield Case("if0all-after-drop00", escalc("OR", [0, 1], [3, 5], [0, 1], [5, 5], to="if0all", drop00=True))
    yield Case("perfect-alpha-of-two", escalc("ARAW", ai=1, mi=8, ni=2))
    yield Case("infinite-mean", escalc("MN", mi=[1, np.inf], sdi=[1, 1], ni=[3, 3]))
    yield Case("given-effects", escalc("SMD", yi=[0.2, 0.5, 1], vi=[0.1, -0.2, np.inf]))
    yield Case("given-errors", escalc(yi=[0.2, 0.5], sei=[0.1, 0.3]))


def _frames() -> Iterator[Case]:
    data = pd.DataFrame({"study": list("abac"), "year": [1948, 1973, 1980, 1961]})
    data = data.assign(a=[4, 0, 62, 3], b=[119, 20, 13536, np.nan], c=[11, 3, 248, 5], d=[128, 17, 12619, 9])
    filled = data.assign(yi=[9, np.nan, 9, 9], vi=[np.nan, 8, 8, 8])
    options: dict[str, dict[str, Any]] = {
        "append": {},
        "alone": {"append": False},
        "slab": {"slab": unquoted('paste(study, year, sep = ", ")'), "digits": 3},
        "subset-rows": {"subset": [3, 1], "add.measure": True},
        "subset-negative": {"subset": -2},
        "subset-logical": {"subset": unquoted("year > 1960"), "to": "if0all"},
        "subset-missing": {"subset": unquoted("b > 100"), "to": "if0all"},
        "include": {"include": [2, 3]},
        "include-and-subset": {"include": [2, 3], "subset": [1, 2]},
        "no-replace": {"replace": False},
        "flip": {"flip": True},
        "flip-some": {"flip": unquoted("year > 1970")},
        "flip-with-NA": {"flip": [True, None, False, True]},
        "subset-with-NA": {"subset": [True, None, False, True]},
        "multiplier": {"flip": [2, -1, 0.5, 1]},
        "names": {"var.names": ["lnrr", "var"]},
        "odd-names": {"var.names": ["log rr", "2v", "kind"], "add.measure": True},
    }
    cells = [unquoted(name) for name in "abcd"]
    for (name, given), (kind, frame) in product(options.items(), (("data", data), ("filled", filled))):
        if kind == "data" or name in ("append", "include", "no-replace"):
            yield Case(f"{kind}-{name}", escalc("RR", *cells, data=frame, **given))
    yield Case("row-names", escalc("RR", *cells, data=data.set_axis(list("wxyz")), subset=[2, 3]))
    yield Case("expressions", escalc("PR", xi=unquoted("a + c"), ni=unquoted("a + b + c + d"), data=data))
    yield Case("converted", escalc(yi=unquoted("a"), sei=unquoted("c"), data=data))


def _refusals() -> Iterator[Case]:
    table = {"ai": [4, 2], "bi": [6, 5], "ci": [1, 3], "di": [9, 7]}
    means = {name: values[:2] for name, values in _MEANS.items()}
    for name, call in {
        "no-measure": escalc(**table),
        "unknown-measure": escalc("XX", **table),
        "unknown-to": escalc("OR", **table, to="some"),
        "unknown-vtype": escalc("SMD", **means, vtype="XX"),
        "vtype-length": escalc("SMD", **_MEANS, vtype=["LS"] * 3),
        "no-data": escalc("OR"),
        "missing-cell": escalc("OR", ai=[4, 2], bi=[6, 5], ci=[1, 3]),
        "missing-sd": escalc("MD", **{**means, "sd2i": None}),
        "unequal-lengths": escalc("OR", **{**table, "di": [9, 7, 1]}),
        "one-size": escalc("PR", xi=[1, 2], ni=10),
        "negative-count": escalc("OR", **{**table, "ci": [1, -3]}),
        "negative-non-events": escalc("OR", **{**table, "bi": [6, -1]}),
        "more-events-than-subjects": escalc("PR", xi=11, ni=10),
        "sizes-contradict": escalc("OR", **table, n1i=[10, 8]),
        "no-subjects": escalc("PR", xi=0, ni=0),
        "no-time": escalc("IR", xi=1, ti=0),
        "negative-sd": escalc("MD", **{**means, "sd1i": [1, -1]}),
        "log-of-negative-mean": escalc("MNLN", mi=-1, sdi=1, ni=10),
        "area-above-1": escalc("CLES", ai=1.2, n1i=10, n2i=10),
        "empty-arm": escalc("SMD", **{**means, "n1i": [0, 5]}),
        "correlation-above-1": escalc("ZCOR", ri=1.2, ni=10),
        "alpha-above-1": escalc("ARAW", ai=1.2, mi=4, ni=10),
        "one-item": escalc("ABT", ai=0.5, mi=1, ni=10),
        "text": escalc("PR", xi=["a", "b"], ni=[5, 5]),
        "subset-beyond": escalc("OR", **table, subset=3),
        "subset-empty": escalc("OR", **table, subset=[False, False]),
        "slab-length": escalc("OR", **table, slab=["a", "b", "c"]),
        "slab-missing": escalc("OR", **table, slab=["a", None]),
        "one-name": escalc("OR", **table, **{"var.names": ["y"]}),
        "effects-without-variances": escalc(yi=[1, 2]),
    }.items():
        yield Case(f"refuses-{name}", call)


def escalc_cases() -> Iterator[Case]:
    agreed = sun("table1").assign(agreed=lambda table: (table["p0"] * table["n"]).round())
    yield Case(
        "sun-agreement", escalc("PLO", xi=unquoted("agreed"), ni=unquoted("n"), data=agreed), "sun2011"
    )
    for part in (_measures, _further_measures, _other_inputs, _frames, _refusals):
        yield from part()
    names = ["Study name", "Study.name", "2nd", "_n", "if", "% women", "r", "n"]
    odd = pd.DataFrame(np.tile([[0.1], [0.3]], len(names)), columns=names).assign(n=[30, 40])
    yield Case("odd-names", escalc("ZCOR", ri=unquoted("r"), ni=unquoted("n"), data=odd))


def summary_cases() -> Iterator[Case]:
    summary = r_function("metafor::summary.escalc")
    effects = escalc("OR", *map(unquoted, TABLES), data=pd.DataFrame(TABLES, dtype=float))
    yield Case("default", summary(effects))
    yield Case("options", summary(effects, H0=0.5, level=90, append=False))
    other = pd.DataFrame({"b": [0.2, -0.4], "v": [0.01, 0.09]})
    added = escalc("GEN", yi=unquoted("2 * b"), vi=unquoted("3 * v"), data=other)
    yield Case("other-columns", summary(added, **{"var.names": ["b", "v"]}))
    shares = escalc("PFT", xi=[0, 4, 20], ni=[10, 15, 20])
    yield Case("sizes", summary(shares, transf=paired("metafor::transf.ipft", transf_ipft), ni=[10, 15, 20]))
    rates = escalc("IRFT", xi=[0, 4, 20], ti=[10, 15, 2.5])
    yield Case(
        "times", summary(rates, transf=paired("metafor::transf.iirft", transf_iirft), ti=[10, 15, 2.5])
    )
    yield Case("transformed", summary(effects, transf=paired("exp", np.exp)))


_CHANGES = {"m1i": [3, 4], "m2i": [2, 2.5], "sd1i": [1, 1.2], "sd2i": [1.1, 1.3], "ni": [30, 40]}
FURTHER_CASES = [Case("one-correlation", r_function("metafor::escalc")("SMCC", **_CHANGES, ri=0.5))]

CONTRACTS = [
    Contract("metafor::escalc", escalc_cases, units={"*": 1}, scale=lambda call: 1e-3),
    Contract("metafor::summary.escalc", summary_cases, generic="summary"),
]
