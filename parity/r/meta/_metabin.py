"""`metabin`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import Bools, Floats, TableLike
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import COMMON_EFFECTS, cochran_test, formulas, tables
from parity.r.meta._counts import (
    GlmmModel,
    Increment,
    IncrementRule,
    check_counts,
    count_model,
    glmm_defaults,
    read_increment,
    warn_of_half_studies,
    weighted_effect,
)
from parity.r.meta._meta import Meta, Recipe, analyse, analysis
from parity.r.meta._options import chosen, settled
from parity.r.meta._pooling import q_test
from parity.r.meta._settings import setting
from parity.r.meta._studies import CommonEffect, Outcomes, StudyTable, read_studies
from parity.r.metafor._options import Values

BinaryMethod = Literal["Inverse", "MH", "Peto", "GLMM", "LRP", "SSW"]
BinaryMeasure = Literal["OR", "RD", "RR", "ASD", "DOR", "VE"]
_COUNTS = ("event_e", "n_e", "event_c", "n_c")
_SAME_AS = {"DOR": "OR", "VE": "RR"}
ONLY_ODDS_RATIOS = ("Peto", "GLMM")


@analysis
def metabin(
    event_e: Values,
    n_e: Values,
    event_c: Values,
    n_c: Values,
    studlab: Values = None,
    data: TableLike | None = None,
    subset: Values = None,
    exclude: Values = None,
    *,
    method: BinaryMethod | None = None,
    sm: BinaryMeasure | None = None,
    incr: Values = 0.5,
    method_incr: IncrementRule = "only0",
    allincr: bool = False,
    addincr: bool = False,
    allstudies: bool = False,
    incr_e: Values = None,
    incr_c: Values = None,
    MH_exact: bool = False,
    RR_Cochrane: bool = False,
    Q_Cochrane: bool | None = None,
    model_glmm: GlmmModel = "UM.FS",
    pscale: float = 1,
    print_CMH: bool = False,
    **options: Any,
) -> Meta:
    """`meta::metabin`: compare two groups' events, by default as Mantel and Haenszel's risk ratio.

    A study with a zero cell gets `incr`, also in the Mantel-Haenszel estimate unless that is `MH_exact`. One
    with no events, or only events, in both groups has no ratio unless `allstudies` is true.

    >>> result = metabin([4, 0, 12], [20, 30, 45], [9, 3, 15], [20, 28, 44], sm="OR")
    >>> round(result.TE_common, 4), round(result.TE_random, 4)
    (-0.7395, -0.7195)
    """
    call = locals() | options
    is_inverse = options.get("tau_common", setting("tau_common")) or options.get("cluster") is not None
    usual = "Inverse" if is_inverse else setting("method")
    method = chosen("method", method or usual, get_args(BinaryMethod))
    sm = chosen(
        "sm", sm or ("OR" if method in ONLY_ODDS_RATIOS else setting("smbin")), get_args(BinaryMeasure)
    )
    if method in ("LRP", "SSW"):
        raise UnsupportedError(Argument("method", method), " is not supported.")
    if method in ONLY_ODDS_RATIOS and sm != "OR":
        raise InputError(Argument("method", method), " needs ", Argument("sm", "OR"), ".")
    if method != "GLMM" and (sm == "ASD" or options.get("cluster") is not None):
        method = "Inverse"
    bias = {"OR": "Harbord", "DOR": "Deeks"}.get(sm, setting("method_bias"))
    settings = settled(options, method_bias=bias, **glmm_defaults(method == "GLMM", options))
    about_mh = setting("Q_Cochrane") if Q_Cochrane is None else Q_Cochrane
    about_mh = bool(about_mh) and method == "MH" and settings.method_tau == "DL"
    increment, own = read_increment(call)
    table = read_studies({name: call[name] for name in _COUNTS} | own, call)
    if method == "GLMM":
        check_counts(table, "event_e", "n_e")
        check_counts(table, "event_c", "n_c")
    if method == "Peto" and increment.rule != "user":
        increment = increment._replace(incr=0)
    call |= {"method": method, "sm": sm, "Q_Cochrane": about_mh, "pscale": pscale if sm == "RD" else 1}
    return analyse(Recipe("metabin", table, partial(_outcomes, increment, call), settings))


@np.errstate(all="ignore")
def _outcomes(increment: Increment, call: Mapping[str, Any], table: StudyTable) -> Outcomes:
    method, measure = call["method"], _SAME_AS.get(call["sm"], call["sm"])
    a, n1, c, n2 = map(table.column, _COUNTS)
    raw = np.array([a, n1 - a, c, n2 - c])
    no_events, only_events = (a == 0) & (c == 0), (a == n1) & (c == n2)
    is_void = {"OR": no_events | only_events, "RR": no_events}.get(measure, np.zeros(len(table), dtype=bool))
    impossible = (raw < 0).any(axis=0) | (n1 == 0) | (n2 == 0)
    if impossible.any() and call.get("warn", True):
        warn_degenerate(
            "Studies with an empty group, a negative count or more events than subjects get no weight."
        )
    left_out = impossible | (is_void & (not call["allstudies"]))
    counted = ~left_out & ~np.isnan(raw).any(axis=0)
    has_zero = (raw == 0).any(axis=0) & counted & (measure != "ASD")
    first, second = (increment.of(table, has_zero, group) * ~left_out for group in "ec")
    if method == "Peto" and increment.rule != "user":
        first = second = np.zeros(len(table))
    cells, added = np.where(counted, raw, np.nan), np.array([first, first, second, second])
    TE, variance = _effects("Peto" if method == "Peto" else measure, cells, added, call["RR_Cochrane"])
    if measure == "ASD":  # Its variance needs no events, so R has one where they are missing.
        variance = _effects(measure, np.where(left_out, np.nan, [0 * n1, n1, 0 * n2, n2]), added, False)[1]
    seTE = np.sqrt(variance)

    common, glmm, used = None, None, counted & table.included
    if method == "MH":
        if measure != "OR":
            warn_of_half_studies(table, n1 * n2, is_ratio=measure == "RR")
        common = _mantel_haenszel(measure, cells + (0 if call["MH_exact"] else added), TE, used, table)
    elif method == "GLMM":
        counts = {"events1": a, "n1": n1, "events2": c, "n2": n2}
        glmm = count_model("OR", counts, used & ~is_void, call)
    if method == "MH" and call["MH_exact"]:
        first = second = np.zeros(len(table))
    is_corrected = call["sm"] in ("OR", "RR") and method not in ONLY_ODDS_RATIOS and has_zero.any()
    own = {
        **{name.replace("_", "."): table.column(name) for name in _COUNTS},
        **{name.replace("_", "."): call[name] for name in _ECHOED},
        **increment.parts(table, has_zero),
        "method.random": method if method in ONLY_ODDS_RATIOS else "Inverse",
        "model.glmm": glmm and glmm.random.variant,
        "null.effect": 0,
        "doublezeros": bool(is_corrected and is_void.any()),
        "incr.e": first,
        "incr.c": second,
        "k.MH": int(np.count_nonzero(common.weights)) if common and method == "MH" else np.nan,
        **q_test(".CMH", cochran_test(raw[:, used], 0).statistic, 1),
    }
    centre = common.estimate if common and call["Q_Cochrane"] else None
    void = bool(measure in ("OR", "ASD") and method != "Peto" and left_out.any())
    totals = ("event.e", "n.e", "event.c", "n.c")
    return Outcomes(
        TE, seTE, own, common=common, centre=centre, glmm=glmm, has_void_studies=void, totals=totals
    )


_ECHOED = ("method", "sm", "allstudies", "MH_exact", "RR_Cochrane", "Q_Cochrane", "print_CMH", "pscale")


def _effects(measure: str, cells: Floats, added: Floats, cochrane: bool) -> tuple[Floats, Floats]:
    """A risk difference takes the increment only for its variance, and a risk ratio only for its events."""
    if measure == "Peto":
        return tables.peto(*cells)
    formula = {
        "OR": formulas.logit,
        "RR": formulas.log_proportion,
        "RD": formulas.proportion,
        "ASD": formulas.arcsine,
    }[measure]

    def contrast(counts: Floats) -> tuple[Floats, Floats]:
        return formulas.difference(formula(*counts[:2]), formula(*counts[2:]))

    if measure == "RD":
        return contrast(cells)[0], contrast(cells + added)[1]
    if measure == "RR" and not cochrane:
        effect, variance = contrast(cells + added * [[1], [0], [1], [0]])
        only_events = (cells[1] == 0) & (cells[3] == 0)  # Their variance would be 0.
        return effect, np.where(only_events, contrast(cells + added * [[0], [1], [0], [1]])[1], variance)
    return contrast(cells if measure == "ASD" else cells + added)


def _mantel_haenszel(measure: str, cells: Floats, TE: Floats, used: Bools, table: StudyTable) -> CommonEffect:
    """The risk difference has the variance of Greenland and Robins, where metafor has Sato's."""
    pooled = COMMON_EFFECTS[measure](cells[:, used], 0)
    weights = np.zeros(len(table))
    weights[used] = pooled.weights
    if measure == "RD":
        return weighted_effect(TE, np.sqrt(_effects("RD", cells, 0 * cells, False)[1]), weights, table)
    return CommonEffect(pooled.estimate, np.sqrt(pooled.variance), weights)
