"""`lm`, with its summary and its limits."""

from collections.abc import Iterator
from typing import Any

from parity._evidence.meta_data import studies, with_gaps
from parity._rsession.expressions import Call, Code, unquoted
from parity.r import base
from parity.validation._internal import CLOSED_FORM, Case, Contract


def _lm(formula: str, data: Any, **options: Any) -> Call:
    return Call("stats::lm", (unquoted(formula), data.set_axis(range(1, len(data) + 1)).rename(str)), options)


def models() -> dict[str, Call]:
    data = studies(4, 10)
    return {
        "Egger": _lm("I(yi / sqrt(vi)) ~ I(1 / sqrt(vi))", data),
        "weights": _lm("yi ~ dose * blind + arm", data, weights=data["w"].tolist()),
        "no-intercept": _lm("yi ~ 0 + dose + n", data, weights=data["w"].tolist()),
        "only-intercept": _lm("yi ~ 1", data),
        "gaps": _lm("yi ~ dose", with_gaps(), weights=(1 / with_gaps()["vi"]).round(1).tolist()),
    }


def lm_cases() -> Iterator[Case]:
    yield from (Case(name, call) for name, call in models().items())
    yield Case("refuses-negative-weight", _lm("yi ~ dose", studies(4, 4), weights=[1, 2, -1, 3]))


def summary_cases() -> Iterator[Case]:
    return (Case(name, Call("stats::summary.lm", (call,))) for name, call in models().items())


def confint_cases() -> Iterator[Case]:
    yield Case("Egger", Call("stats::confint", (models()["Egger"],)))
    yield Case("level", Call("stats::confint", (models()["weights"],), {"level": 0.995}))


def analyses_of_variance() -> dict[str, Call]:
    fits = {
        "crossed": _lm("yi ~ dose * blind + arm", studies(4, 10)),
        "gaps": _lm("yi ~ arm + dose", with_gaps()),
    }
    return {name: Call("stats::aov", fit.args) for name, fit in fits.items()}


def aov_cases() -> Iterator[Case]:
    return (Case(name, call) for name, call in analyses_of_variance().items())


def aov_table_cases() -> Iterator[Case]:
    return (Case(name, Call("stats::summary.aov", (call,))) for name, call in analyses_of_variance().items())


def anova_cases() -> Iterator[Case]:
    return (Case(name, Call("stats::anova", (call,))) for name, call in models().items())


def _table_in_r(call: Call) -> Code:
    """R pads the names of the terms."""
    return Code(
        "(function(x) data.frame(x, row.names = trimws(rownames(x)), check.names = FALSE))($1[[1]])", (call,)
    )


CONTRACTS = [
    Contract(
        "stats::aov",
        aov_cases,
        python=base.aov,
        components=("coefficients", "residuals", "fitted.values", "df.residual"),
    ),
    Contract("stats::summary.aov", aov_table_cases, python=base.summary, in_r=_table_in_r),
    Contract(
        "stats::lm",
        lm_cases,
        python=base.lm,
        components=("coefficients", "residuals", "fitted.values", "df.residual"),
    ),
    Contract(
        "stats::summary.lm",
        summary_cases,
        python=base.summary,
        components=("coefficients", "sigma", "df", "r.squared", "adj.r.squared", "fstatistic"),
        tolerances={"coefficients[*,Pr(>|t|)]": CLOSED_FORM.tail()},
    ),
    Contract("stats::anova", anova_cases, python=base.anova),
    Contract("stats::confint", confint_cases, python=base.confint),
]
