"""`metacont` and `metamean`: the means of two groups, or of one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import Bools, Floats, TableLike
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import FiveNumbers, formulas, mean_from_quantiles, means, sd_from_quantiles
from parity.r.meta._meta import Meta, Recipe, analyse, analysis
from parity.r.meta._options import ONE_GROUP, chosen, settled
from parity.r.meta._studies import Outcomes, StudyTable, read_studies
from parity.r.metafor._options import Values

_SUMMARY = ("n", "mean", "sd")
_QUANTILES = ("min", "q1", "median", "q3", "max")
_NEED_ESTMEANSD = ("Cai", "QE-McGrath", "BC-McGrath")


@analysis
def metacont(
    n_e: Values,
    mean_e: Values = None,
    sd_e: Values = None,
    n_c: Values = None,
    mean_c: Values = None,
    sd_c: Values = None,
    studlab: Values = None,
    data: TableLike | None = None,
    subset: Values = None,
    exclude: Values = None,
    *,
    median_e: Values = None,
    q1_e: Values = None,
    q3_e: Values = None,
    min_e: Values = None,
    max_e: Values = None,
    median_c: Values = None,
    q1_c: Values = None,
    q3_c: Values = None,
    min_c: Values = None,
    max_c: Values = None,
    method_mean: Literal["Luo", "Wan"] = "Luo",
    method_sd: Literal["Shi", "Wan"] = "Shi",
    sm: Literal["MD", "SMD", "ROM"] = "MD",
    method_ci: Literal["z", "t"] = "z",
    pooledvar: bool = False,
    method_smd: Literal["Hedges", "Cohen", "Glass"] = "Hedges",
    sd_glass: Literal["control", "experimental"] = "control",
    exact_smd: bool = True,
    **options: Any,
) -> Meta:
    """`meta::metacont`: compare two groups' means, by default as their difference.

    A missing mean or standard deviation comes from the median with the quartiles, the extremes or both.

    >>> result = metacont([20, 35], [5.1, 6], [1.2, 2], [22, 30], [4, 5.9], [1.4, 1.7], sm="SMD")
    >>> result.TE.round(4)
    array([0.8246, 0.0529])
    """
    call = locals() | options
    call["sm"] = chosen("sm", sm, ("MD", "SMD", "ROM"))
    call["method_smd"] = chosen("method_smd", method_smd, ("Hedges", "Cohen", "Glass"))
    call["sd_glass"] = chosen("sd_glass", sd_glass, ("control", "experimental"))
    table = _read(call, ("_e", "_c"))
    return analyse(Recipe("metacont", table, partial(_two_groups, call), settled(options)))


@analysis
def metamean(
    n: Values,
    mean: Values = None,
    sd: Values = None,
    studlab: Values = None,
    data: TableLike | None = None,
    subset: Values = None,
    exclude: Values = None,
    *,
    median: Values = None,
    q1: Values = None,
    q3: Values = None,
    min: Values = None,
    max: Values = None,
    method_mean: Literal["Luo", "Wan"] = "Luo",
    method_sd: Literal["Shi", "Wan"] = "Shi",
    sm: Literal["MRAW", "MLN"] = "MRAW",
    method_ci: Literal["z", "t"] = "z",
    null_effect: float | None = None,
    **options: Any,
) -> Meta:
    """`meta::metamean`: pool single means, or their logarithms. `null_effect` is a mean.

    A missing mean or standard deviation comes from the median with the quartiles, the extremes or both.

    >>> round(metamean([100, 100, 100], [1, 2, 3], [1, 1, 1]).tau2, 2)
    0.99
    """
    call = locals() | options
    call["sm"] = chosen("sm", sm, ("MRAW", "MLN"))
    return analyse(
        Recipe("metamean", _read(call, ("",)), partial(_one_group, call), settled(options, **ONE_GROUP))
    )


def _read(call: dict[str, Any], groups: tuple[str, ...]) -> StudyTable:
    """The studies, with the means and standard deviations that they lack filled in from their quantiles."""
    call["method_ci"] = chosen("method_ci", call["method_ci"], ("z", "t"))
    for name, own in {"method_mean": "Luo", "method_sd": "Shi"}.items():
        call[name] = chosen(name, call[name], (own, "Wan", *_NEED_ESTMEANSD))
        if call[name] in _NEED_ESTMEANSD:
            raise UnsupportedError(Argument(name, call[name]), f' is not supported; use "{own}" or "Wan".')
    table = read_studies(
        {name + g: call[name + g] for g in groups for name in (*_SUMMARY, *_QUANTILES)}, call
    )
    columns = dict(table.columns)
    for group in groups:
        has_quantiles = any(name + group in columns for name in _QUANTILES)
        if missing := [
            name + group for name in _SUMMARY[: 1 if has_quantiles else 3] if name + group not in columns
        ]:
            raise InputError(Argument(missing[0]), " is missing.")
        if has_quantiles:
            columns |= _from_quantiles(table, group, call)
    return replace(table, columns=columns)


@np.errstate(all="ignore")
def _from_quantiles(table: StudyTable, group: str, call: Mapping[str, Any]) -> dict[str, Floats]:
    n, five = table.column("n" + group), FiveNumbers(*(table.column(name + group) for name in _QUANTILES))
    for name, values, least in zip(_QUANTILES, five, np.fmax.accumulate(five), strict=True):
        table.forbid(name + group, values < least, "no smaller than the quantiles below it")
    estimates = {
        "mean" + group: mean_from_quantiles(n, five, optimal=call["method_mean"] == "Luo"),
        "sd" + group: sd_from_quantiles(n, five, optimal=call["method_sd"] == "Shi"),
    }
    return {
        name: np.where(np.isnan(table.column(name)), x, table.column(name)) for name, x in estimates.items()
    }


def _left_out(wrong: Bools, what: str, call: Mapping[str, Any]) -> Bools:
    if wrong.any() and call.get("warn", True):
        warn_degenerate(f"Studies with {what} that is not positive get no weight.")
    return wrong


def _without_logarithm(values: Floats, what: str, call: Mapping[str, Any]) -> Bools:
    """That of 0 or ∞ is infinite, as is its standard error. Such a study has no weight, but counts in `k`."""
    _left_out((values <= 0) | np.isinf(values), what, call)
    return ~(values >= 0)


def _approximations(table: StudyTable, call: Mapping[str, Any]) -> dict[str, str]:
    is_used = any(name.startswith(_QUANTILES) for name in table.columns)
    return {f"method.{name}": call[f"method_{name}"] if is_used else "" for name in ("mean", "sd")}


@np.errstate(all="ignore")
def _one_group(call: Mapping[str, Any], table: StudyTable) -> Outcomes:
    sm, null = call["sm"], np.float64(call["null_effect"])
    n, mean, sd = map(table.column, _SUMMARY)
    TE, variance = (means.raw_mean if sm == "MRAW" else means.log_mean)(mean, sd, n)
    void = _without_logarithm(mean, "a mean", call) if sm == "MLN" else np.zeros(len(table), dtype=bool)
    no_error = (_left_out(n <= 0, "a sample size", call) & (n < 0)) | _left_out(
        sd <= 0, "a standard deviation", call
    )
    seTE = np.where(void | no_error, np.nan, np.sqrt(variance))
    interval = call["method_ci"] if sm == "MRAW" else "z"
    own = {"sm": sm, "null.effect": null, "method.ci": interval, "n": n, "mean": mean, "sd": sd}
    return Outcomes(
        np.where(void, np.nan, TE),
        seTE,
        own | _approximations(table, call),
        null if sm == "MRAW" else np.log(null),
        df=n - 1 if interval == "t" else None,
        totals=("n",),
    )


@np.errstate(all="ignore")
def _two_groups(call: Mapping[str, Any], table: StudyTable) -> Outcomes:
    sm = call["sm"]
    given = {f"{name}.{group}": table.column(f"{name}_{group}") for group in "ec" for name in _SUMMARY}
    n1, mean1, sd1, n2, mean2, sd2 = given.values()
    _left_out((n1 <= 0) | (n2 <= 0), "a sample size", call)  # A size of 0 gives an infinite standard error.
    void = np.zeros(len(table), dtype=bool)
    no_spread = _left_out((sd1 <= 0) | (sd2 <= 0), "a standard deviation", call)
    if sm == "SMD":
        TE, variance = _standardized(call, mean1 - mean2, sd1, n1, sd2, n2)
        void |= no_spread
    else:
        if call["pooledvar"]:
            sd1 = sd2 = means.pooled_sd(sd1, n1, sd2, n2)
        if sm == "ROM":
            void |= _without_logarithm(mean1 / mean2, "a ratio of means", call)
            mean1, mean2 = np.abs(mean1), np.abs(mean2)
        formula = means.raw_mean if sm == "MD" else means.log_mean
        TE, variance = formulas.difference(formula(mean1, sd1, n1), formula(mean2, sd2, n2))
    interval, method = call["method_ci"] if sm == "MD" else "z", call["method_smd"] if sm == "SMD" else ""
    own = {
        "sm": sm,
        "null.effect": 0,
        "n.e.pooled": np.nansum(n1),
        "n.c.pooled": np.nansum(n2),
        "method.ci": interval,
        "pooledvar": np.nan if sm == "SMD" else call["pooledvar"],
        "method.smd": method,
        "sd.glass": call["sd_glass"] if method == "Glass" else "",
        "exact.smd": call["exact_smd"] if method in ("Hedges", "Cohen") else np.nan,
    }
    return Outcomes(
        np.where(void, np.nan, TE),
        np.where(void | no_spread | (n1 < 0) | (n2 < 0), np.nan, np.sqrt(variance)),
        own | given | _approximations(table, call),
        df=n1 + n2 - 2 if interval == "t" else None,
        totals=("n.e", "n.c"),
    )


def _standardized(
    call: Mapping[str, Any], difference: Floats, sd1: Floats, n1: Floats, sd2: Floats, n2: Floats
) -> tuple[Floats, Floats]:
    method, noise = call["method_smd"], 1 / n1 + 1 / n2
    if method == "Glass":
        sd, n = (sd2, n2) if call["sd_glass"] == "control" else (sd1, n1)
        return means.standardized(difference / sd, noise, n - 1, n - 1, "LS", False)
    d = difference / means.pooled_sd(sd1, n1, sd2, n2)
    if not call["exact_smd"]:
        return means.approximate_hedges_g(d, n1, n2) if method == "Hedges" else means.cohens_d(d, n1, n2)
    g, variance = means.cohens_d(d, n1, n2, "UB", correct=True)
    return (g if method == "Hedges" else d), variance
