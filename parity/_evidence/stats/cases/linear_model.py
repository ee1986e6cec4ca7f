"""`lm` and `glm`, with what R's generics give for them."""

from collections.abc import Iterator
from typing import Any

from parity._evidence.meta_data import studies, with_gaps
from parity._rsession.expressions import Call, Code, unquoted
from parity.r import base
from parity.validation._internal import CLOSED_FORM, LOOSE_SOLVER, Case, Contract

_FIT = ("deviance", "null.deviance", "aic", "iter", "df.residual", "df.null")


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


def generalized_models() -> dict[str, Call]:
    data = studies(4, 10).assign(cured=[0, 1, 1, 0, 1, 0, 0, 1, 1, 1], events=[3, 0, 7, 2, 9, 4, 1, 6, 5, 8])

    def glm(formula: str, family: Any, **options: Any) -> Call:
        written, rows = _lm(formula, data).args
        return Call("stats::glm", (written, family, rows), options)

    return {
        "logistic": glm("cured ~ dose + blind", "binomial"),
        "counts": glm("cbind(events, 10 - events) ~ dose", "binomial"),
        "Poisson": glm("events ~ 0 + arm", "poisson", weights=data["w"].tolist()),
        "dispersed": glm("events ~ dose", "quasipoisson"),
        "Gaussian": glm("yi ~ dose", "gaussian", weights=data["w"].tolist()),
    }


def glm_cases() -> Iterator[Case]:
    fits = generalized_models()
    yield from (Case(name, fits[name]) for name in ("logistic", "counts"))
    written, _, rows = fits["dispersed"].args
    yield Case("refuses-counts-as-shares", Call("stats::glm", (written, "binomial", rows)))


def _of_models(function: str, *names: str, **options: Any) -> Iterator[Case]:
    fits = models() | generalized_models()
    return (Case("-".join([name, *options]), Call(function, (fits[name],), options)) for name in names)


def prediction_cases() -> Iterator[Case]:
    new = {"newdata": studies(5, 3).set_axis(list("abc"))}
    yield from _of_models("stats::predict", "Egger")
    yield from _of_models("stats::predict", "weights", interval="confidence", level=0.8, **new)
    yield from _of_models("stats::predict", "Egger", interval="prediction", **new)
    yield from _of_models("stats::predict", "logistic", type="response", **new)
    yield from _of_models("stats::predict", "Poisson", **new)


def _method(name: str, *fits: str, **settings: Any) -> Contract:
    function = f"stats::{name}"
    fields: dict[str, Any] = {"python": getattr(base, name.replace(".", "_"), None)} | settings
    return Contract(function, lambda: _of_models(function, *fits), **fields)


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
    yield from (Case(name, Call("stats::anova", (call,))) for name, call in models().items())
    nested = [_lm(f"yi ~ {terms}", studies(4, 10)) for terms in ("1", "dose + arm", "dose", "n")]
    yield Case("several-models", Call("stats::anova", tuple(nested)))
    whole = generalized_models()["logistic"]
    part = Call("stats::glm", (unquoted("cured ~ dose"), *whole.args[1:]))
    yield Case("likelihoods", Call("stats::anova", (part, whole), {"test": "Chisq"}))


def tukey_cases() -> Iterator[Case]:
    balanced = studies(4, 12).assign(arm=list("bCa") * 4, site=list("xxxyyy") * 2)
    fits = {"one-way": _lm("yi ~ arm", with_gaps()), "crossed": _lm("yi ~ site * arm", balanced)}
    for (name, fit), level in zip(fits.items(), (0.95, 0.8), strict=True):
        yield Case(name, Call("stats::TukeyHSD", (Call("stats::aov", fit.args),), {"conf.level": level}))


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
    Contract(
        "stats::glm",
        glm_cases,
        python=base.glm,
        components=("coefficients", "residuals", "fitted.values", "linear.predictors", *_FIT),
    ),
    _method(
        "summary.glm",
        *("logistic", "counts", "Poisson", "dispersed", "Gaussian"),
        python=base.summary,
        components=("coefficients", "dispersion", *_FIT),
    ),
    Contract("stats::predict", prediction_cases, python=base.predict),
    Contract("stats::TukeyHSD", tukey_cases, python=base.TukeyHSD, tolerances={"*": LOOSE_SOLVER}),
    _method("confint.default", "logistic"),
    _method("vcov", "no-intercept", "dispersed"),
    _method("residuals", "gaps", "counts", "Poisson"),
    _method("logLik", "gaps", "counts"),
    _method("AIC", "weights", "counts"),
    _method("BIC", "gaps", "Gaussian", "Poisson"),
]
