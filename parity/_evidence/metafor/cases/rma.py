"""`rma`."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import (
    OWN_GENERICS,
    RANDOM_METHODS,
    SMALL_UNITS,
    TESTS,
    TIDIED,
    VI,
    YI,
    dispatched,
    fitted,
    models,
    regressions,
    rma,
    studies,
    sun_fit,
    tightened,
    typical_error,
    with_gaps,
)
from parity._evidence.metafor.oracles.calls import AS_SHIPPED
from parity._evidence.metafor.rma_arguments import argument_cases
from parity._rsession.expressions import Call, Code, labelled_matrix, unquoted
from parity.validation._internal import CLOSED_FORM, ITERATIVE, Case, Contract, Tolerance
from parity.validation.papers.inputs import SUN_INPUTS

FORMULAS = {
    "one": "~ 1",
    "empty": "~ 0",
    "text": "~ arm",
    "factor": "~ factor(arm) + dose",
    "numeric-factor": "~ as.factor(w > 4) + factor(ifelse(n > 150, 10, 9))",
    "logical": "~ blind + I(dose >= 5 & !blind | year == 1995)",
    "levels": '~ factor(arm, levels = c("C", "a", "b"), labels = c("x", "y", "z"))',
    "relevel": '~ relevel(factor(arm), ref = "b")',
    "categorical": "~ stage",
    "ordered": "~ grade",
    "crossed": "~ dose * arm",
    "two-factors": "~ blind * arm",
    "interaction-first": "~ arm:dose + blind",
    "interaction-only": "~ arm:blind",
    "nested": "~ arm / dose",
    "power": "~ (dose + blind + w)^2",
    "removed": "~ dose * blind - blind",
    "no-intercept": "~ dose + arm + blind - 1",
    "no-intercept-slope": "~ 0 + dose",
    "no-intercept-slopes": "~ 0 + arm:dose",
    "no-intercept-cells": "~ -1 + arm:blind",
    "arithmetic": "~ I(dose^2) + I((year - 1990) / 10) + I(-2 * w + 1)",
    "centred": "~ I(dose - mean(dose)) + scale(n) + scale(w, scale = FALSE)",
    "logarithms": "~ log(n) + log2(dose) + log10(w) + sqrt(vi)",
    "functions": '~ exp(-dose) + abs(w - 4) + I(arm %in% c("a", "C")) + is.na(ifelse(blind, NA, 1))',
    "polynomial": "~ poly(dose, 3)",
    "raw-polynomial": "~ poly(dose, degree = 2, raw = TRUE)",
    "matrix": "~ cbind(dose, w)",
    "odd-name": "~ `mean age`",
    "redundant": "~ dose + I(2 * dose) + arm",
    "unknown-column": "~ weight",
    "one-level": "~ factor(n > 0)",
    "bare-number": "~ dose + 2",
}


def _formula_cases() -> Iterator[Case]:
    data = studies(5, 14).assign(
        stage=pd.Categorical(np.resize(["late", "early"], 14), ["late", "unused", "early"]),
        grade=pd.Categorical(np.resize(list("vwxyz"), 14), ordered=True),
        **{"mean age": np.arange(30.0, 44)},
    )
    for name, formula in FORMULAS.items():
        used = [column for column in data if column in ("yi", "vi") or str(column) in formula]
        yield Case(f"formula-{name}", fitted(data[used], formula, method="DL"))
    yield Case("formula-in-yi", rma(unquoted("yi ~ dose + arm"), VI, data=data))
    yield Case("formula-in-yi-transformed", rma(unquoted("exp(yi) ~ 1"), VI, data=data, method="DL"))
    yield Case("formula-overrides-intercept", fitted(data, "~ dose", intercept=False, method="DL"))
    named = with_gaps().set_axis(list("lkjihgfedcba"))
    yield Case("row-names", fitted(named, "~ dose", subset=-3, method="DL"))
    yield Case("row-names-without-formula", fitted(named, method="DL"))
    yield Case("subset-loses-reference", fitted(data, "~ arm", subset=unquoted('arm != "a"'), method="DL"))


def _option_cases() -> Iterator[Case]:
    data = studies(1, 8)
    y, v, dose, w = (data[name].tolist() for name in ("yi", "vi", "dose", "w"))
    options: dict[str, dict[str, Any]] = {
        "mods-vector": {"mods": dose},
        "mods-factor": {"mods": pd.Categorical(data["arm"], ["b", "C", "a"]), "method": "DL"},
        "mods-matrix": {"mods": np.column_stack([dose, w])},
        "mods-matrix-redundant": {"mods": np.column_stack([dose, dose]), "method": "DL"},
        "mods-named": {"mods": labelled_matrix(data[["dose", "w"]])},
        "mods-frame": {"mods": data[["dose", "n"]]},
        "mods-matrix-no-intercept": {"mods": np.column_stack([dose, w]), "intercept": False, "method": "EE"},
        "mods-no-intercept": {"mods": dose, "intercept": False},
        "mods-no-intercept-EE": {"mods": dose, "intercept": False, "method": "EE"},
        "mods-with-ones": {"mods": labelled_matrix(data[["dose"]].assign(one=1)), "intercept": False},
        "mods-constant": {"mods": [3] * 8},
        "no-intercept-no-mods": {"intercept": False},
        "hksj": {"test": "HKSJ"},
        "level-share": {"level": 0.99},
        "level-alpha": {"level": 0.1},
        "held-zero": {"tau2": 0, "mods": dose},
        "held-EE": {"tau2": 0.3, "method": "EE"},
        "held-ML-knha": {"tau2": 0.3, "method": "ML", "test": "knha"},
        "subset-logical": {"subset": [True, False, True, None, True, True, False, True]},
        "subset-positions": {"subset": [7, 1, 2, 2, 5]},
        "slab-numbers": {"slab": [1990, 1985, 2.5, 4, 5, 6, 7, 1e5]},
        "slab-numbers-repeated": {"slab": [1990, 1985, 1990, 4, 5, 6, 7, 8]},
        "slab-factor": {"slab": pd.Categorical([8, 7, 6, 5, 4, 3, 2, 1])},
        "slab-repeated": {"slab": list("abcabdea")},
        "slab-repeated-outside-subset": {"slab": list("abcabdea"), "subset": [1, 2, 3, 4]},
        "weights-one": {"weights": 2},
        "weights-zero": {"weights": [0, *w[1:]]},
        "weights-EE-mods": {"weights": w, "method": "EE", "mods": dose},
        "weights-knha-mods": {"weights": w, "test": "knha", "mods": dose},
        "unweighted-EE-mods": {"weighted": False, "method": "FE", "mods": dose},
        "fallback-methods": {"method": ["ML", "DL"]},
        "control": {"control": {"maxiter": 5000, "stepadj": 0.5}, "digits": 2},
        "bad-method": {"method": "XYZ"},
        "bad-test": {"test": "f"},
        "bad-level": {"level": 120},
        "bad-tau2": {"tau2": -1},
        "bad-weights": {"weights": [-1, *w[1:]]},
        "bad-slab": {"slab": ["a", "b"]},
        "bad-subset": {"subset": [1, -2]},
        "empty-subset": {"subset": [False] * 8},
        "bad-mods-length": {"mods": dose[1:]},
        "text-mods": {"mods": data["arm"].tolist()},
        "GENQ-without-weights": {"method": "GENQ"},
    }
    for name, given in options.items():
        yield Case(name, rma(y, v, **given))
    for name, btt in {"range": [2, 3], "negative": -2, "pattern": "arm", "intercept": 1, "none": 9}.items():
        yield Case(f"btt-{name}", fitted(studies(4, 10), "~ dose + arm", btt=btt, method="DL", test="t"))
    yield Case("sei", rma(YI, sei=unquoted("sqrt(vi)"), data=data))
    yield Case("one-variance", rma(y, 0.03))
    yield Case("mods-cbind", rma(YI, VI, mods=unquoted("cbind(dose, size = n)"), data=data))
    yield Case("subset-expression", fitted(with_gaps(), subset=unquoted('dose > 2 & arm != "C"')))
    yield Case("no-variances", rma(y))
    yield Case("unequal-lengths", rma(y, v[1:]))
    yield Case("all-missing", rma([np.nan, 1], [1, np.nan]))
    counts = {
        "ai": [4, 0, 12, 30],
        "n1i": [120, 50, 90, 210],
        "ci": [11, 3, 9, 62],
        "n2i": [130, 55, 85, 200],
    }
    yield Case("measure-RR", rma(measure="RR", **counts))
    yield Case("measure-OR-add", rma(measure="OR", add=0.25, to="all", subset=-3, method="DL", **counts))
    effects = Call("metafor::escalc", ("RR",), counts | {"slab": [1948, 1960, 1977, 1953]})
    noted = [Code("$1[[$2]]", (effects, name), operator.getitem) for name in ("yi", "vi")]
    yield Case("noted-columns", rma(*noted))
    yield Case("noted-data", rma(YI, VI, data=effects))
    yield Case("renamed-columns", rma(effects.replacing(**{"var.names": ["log.rr", "v"]})))
    rows = pd.DataFrame({"x": [1, 3, 2, 5, 4], "z": [0, 1, 0, 1, 1]}, list("abcde"))
    labelled = rma([0.1, 0.5, 0.3, 0.9, 0.2], 0.03, mods=labelled_matrix(rows), subset=-2, method="DL")
    yield Case("moderators-with-row-names", labelled)
    yield Case("other-column-of-noted-data", rma(VI, VI, data=effects))
    yield Case("measure-ZCOR", rma(measure="ZCOR", ri=unquoted("yi / 2"), ni=unquoted("n"), data=data))


def _size_cases() -> Iterator[Case]:
    for method in ("EE", "DL", "REML"):
        yield Case(f"one-study-{method}", rma(0.3, 0.04, method=method))
        yield Case(f"two-studies-{method}", rma([0.1, 0.9], [0.02, 0.05], method=method))
        yield Case(f"saturated-{method}", rma([0.1, 0.9], [0.02, 0.05], mods=[1, 2], method=method))
        yield Case(f"identical-{method}", rma([0.4] * 4, [0.02, 0.05, 0.01, 0.1], method=method))
    yield Case("through-the-origin", rma([1, 2, 3], [0.1] * 3, mods=[1, 2, 3], intercept=False, method="DL"))
    for test in TESTS:
        yield Case(f"saturated-{test}", rma([0.1, 0.9], [0.02, 0.05], mods=[1, 2], method="EE", test=test))
        yield Case(f"identical-{test}", rma([0.4] * 3, [0.02, 0.05, 0.01], test=test))
    for method in ("DL", "HE", "HS", "HSk", "SJ", "ML", "REML", "PM", "PMM"):  # With "EB", R never returns.
        held = {"mods": [1, 2], "tau2": 0.1, "method": method}
        yield Case(f"saturated-held-{method}", rma([0.1, 0.9], [0.02, 0.05], **held))
    origin = {"mods": [1, 2, 3, 4], "intercept": False, "subset": -3}
    yield Case("through-the-origin-SJ", rma([1, 2.5, 0, 3], [0.1, 0.2, 0.1, 0.3], method="SJ", **origin))
    alike = [[1, 1], [2, 2.001], [3, 3], [4, 3.999], [5, 5.001]]
    five = [0.1, 0.5, 0.3, 0.9, 0.2], [0.02, 0.03, 0.05, 0.04, 0.01]
    yield Case("collinear", rma(*five, mods=alike, method="EE"))
    three = [0.5, 0.1, 0.9], [0.03321, 0.02, 0.03216]
    yield Case("collinear-saturated", rma(*three, mods=[[2, 2.001], [1, 1], [4, 3.999]], method="EE"))
    small = rma(*five, mods=[0.0001, 0.0002, 0.0003, 0.0004, 0.0001], method="EE")
    yield Case("refuses-small-moderator", small)
    yield Case("small-moderator", small.replacing(control={"evtol": 1e-15}))
    yield Case("refuses-PM-beyond-the-search", rma([0.1, 0.3, 0.2, 40], 0.02, method="PM"))
    yield Case("exact-fit", rma([0.3, 0.3, 1.7], [0.02, 0.03, 0.01], mods=[1.1, 1.1, 3.7], method="DL"))
    yield Case("nothing-to-explain", rma([0.1, 0.2, 0.6], [0.02, 0.03, 0.09], mods=[1, 2, 6]))
    yield Case("one-study-knha", rma(0.3, 0.04, test="knha"))
    yield Case("q-below-df", rma([0.1, 0.12, 0.09, 0.11, 0.13], [0.04, 0.05, 0.03, 0.06, 0.02], method="DL"))
    yield Case("many-studies", fitted(studies(6, 150)[["yi", "vi", "dose"]], "~ dose"))


def _default_solver_cases() -> Iterator[Case]:
    cycling = [-0.16, -0.12, 0.96, -0.17, -0.14, 0.52], [0.01, 0.06, 0.52, 0.02, 0.39, 0.08]
    calls = {
        "ordinary": rma([0.1, 0.5, 0.3, 1.1], [0.02, 0.03, 0.02, 0.04]),
        "small-units-PM": rma(*SMALL_UNITS, method="PM"),
        "small-units-REML": rma(*SMALL_UNITS),
        "cycling": rma(*cycling),
        "two-peaks": rma([-9.5, 0.4, -0.1, 0.1], [9, 0.005, 0.02, 0.03]),
    }
    for name, call in calls.items():
        yield Case(f"as-shipped-{name}", call.replacing(control=AS_SHIPPED), tighten=False)


def rma_cases() -> Iterator[Case]:
    for name in SUN_INPUTS:
        for model in ("random", "fixed", "mixed"):
            yield Case(f"sun-{name}-{model}", sun_fit(name, model), paper="sun2011")
    for seed, method in enumerate(("FE", "CE", *RANDOM_METHODS, "GENQ"), start=20):
        data = studies(seed, 7 + seed % 5)
        options: dict[str, Any] = {"method": method}
        options |= {"weights": unquoted("w")} if method == "GENQ" else {}
        yield Case(method, fitted(data, **options))
        yield Case(f"{method}-mods", fitted(data, "~ dose + blind", test=TESTS[seed % 3], **options))
        yield Case(f"{method}-homogeneous", fitted(studies(9, 6, 0.0), **options))
    for name, call in (models() | regressions()).items():
        yield Case(f"model-{name}", call)
    yield from _formula_cases()
    yield from _option_cases()
    yield from argument_cases()
    yield from _size_cases()
    yield from _default_solver_cases()


def is_iterative(call: Any) -> bool:
    """Whether R solves for τ² anywhere in an expression."""
    if not isinstance(call, Call | Code):
        return False
    if isinstance(call, Code):
        return any(map(is_iterative, call.values))
    if call.args and isinstance(call.args[0], Call):
        return any(map(is_iterative, call.args))
    return call.argument("method") not in ("EE", "FE", "CE", "DL", "HE", "HS", "HSk", "SJ", "GENQ")


def by_solver(call: Call) -> dict[str, Tolerance]:
    """P-values come from the tail itself, so they are compared relatively however small they are."""
    base = ITERATIVE if is_iterative(call) else CLOSED_FORM
    return dict.fromkeys(("pval", "QEp", "QMp", "Qp"), base.tail()) | {"*": base}


UNITS = dict.fromkeys(("b", "beta", "se", "ci.lb", "ci.ub", "yi", "pred", "pi.lb", "pi.ub", "estimate"), 1)
UNITS |= dict.fromkeys(("vb", "tau2", "se.tau2", "vi"), 2)
SHARED: dict[str, Any] = {"tolerances": by_solver, "units": UNITS, "scale": typical_error}
COMPONENTS = (
    *("b", "beta", "se", "zval", "pval", "ci.lb", "ci.ub", "vb", "tau2", "se.tau2", "tau2.fix", "I2", "H2"),
    *("R2", "QE", "QEp", "QM", "QMdf", "QMp", "k", "p", "parms", "int.only", "int.incl", "yi", "vi", "X"),
    *("slab", "measure", "method", "test", "ddf", "btt", "m", "level", "fit.stats"),
)
ROBUST_COMPONENTS = (*COMPONENTS, "n", "tcl", "vbest", "robumethod")
ECHOES = {"b": "the same as `beta`"}
PREDICTED = ("pred", "se", "ci.lb", "ci.ub", "pi.lb", "pi.ub", "X", "slab", "vcov")


def method(name: str, cases: Callable[[], Iterable[Case]], **fields: Any) -> Contract:
    """The contract of a generic's method for `rma.uni`."""
    exported = name in OWN_GENERICS and name not in TIDIED
    return Contract(f"metafor::{name}", cases, **SHARED | ({} if exported else dispatched(name)) | fields)


CONTRACTS = [
    Contract("metafor::rma", rma_cases, components=COMPONENTS, excluded=ECHOES, tighten=tightened, **SHARED)
]
