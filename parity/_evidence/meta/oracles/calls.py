"""What cases and oracles share: the components of an analysis, and its arguments."""

from typing import Any

from parity._rsession.expressions import Call, Code

_ESTIMATES = ("TE", "seTE", "statistic", "pval", "lower", "upper")
_MEASURES = [limit + name for name in ("tau2", "tau", "H", "I2", "Rb") for limit in ("", "lower.", "upper.")]
# These come for the whole, and with `.w` for the subgroups.
_POOLED = (
    *("k", "k.study", "k.all", "k.TE", "Q", "pval.Q", *_MEASURES),
    *(f"{name}.{model}" for model in ("common", "random") for name in ("w", *_ESTIMATES)),
    *(
        "df.random",
        "seTE.classic",
        "df.hakn.ci",
        "seTE.hakn.ci",
        "seTE.hakn.adhoc.ci",
        "df.kero",
        "seTE.kero",
    ),
    *("seTE.predict", "df.predict", "lower.predict", "upper.predict", "seTE.hakn.pi", "seTE.hakn.adhoc.pi"),
)
_TOTALS = ("n", "event", "time", *(f"{name}.{group}" for name in ("n", "event", "time") for group in "ec"))
OF_STUDIES = (
    *(*_ESTIMATES, "df", "studlab", "exclude", "subgroup", "cluster", *_TOTALS),
    *("cor", "mean", "sd", "mean.e", "sd.e", "mean.c", "sd.c", "incr", "incr.e", "incr.c", "incr.event"),
)
_TESTS = (
    *("df.Q", "se.tau2", "df.hakn.pi", "k.MH", "Q.CMH", "df.Q.CMH", "pval.Q.CMH", "df.Q.w", "df.Q.b"),
    *(
        f"{name}.{model}"
        for name in ("Q.w", "pval.Q.w", "Q.b", "df.Q.b", "pval.Q.b")
        for model in ("common", "random")
    ),
    *(f"{name}.resid" for name in ("Q", "df.Q", "pval.Q", *_MEASURES)),
    *("subgroup.levels", "n.harmonic.mean.w", "t.harmonic.mean.w"),
)
_SETTINGS = (
    *("sm", "null.effect", "level", "level.ma", "level.predict", "level.hetstat", "rho", "three.level"),
    *("common", "random", "overall", "overall.hetstat", "prediction", "transf", "backtransf"),
    *("method", "method.random", "method.tau", "method.tau.ci", "method.I2", "method.common.ci", "method.ci"),
    *("method.random.ci", "adhoc.hakn.ci", "method.predict", "adhoc.hakn.pi", "method.bias", "hakn"),
    *("tau.preset", "tau.common", "detail.tau", "pscale", "irscale", "irunit"),
    *("text.common", "text.random", "text.predict", "text.w.common", "text.w.random", "title", "complab"),
    *("outclab", "label.e", "label.c", "col.label.left", "col.label.right"),
    *("subgroup.name", "print.subgroup.name", "sep.subgroup", "test.subgroup", "prediction.subgroup"),
    *("method.incr", "sparse", "allstudies", "doublezeros", "MH.exact", "RR.Cochrane", "Q.Cochrane"),
    *("print.CMH", "model.glmm", "pooledvar", "method.smd", "sd.glass", "exact.smd"),
)
COMPONENTS = (*_POOLED, *(f"{name}.w" for name in (*_POOLED, *_TOTALS)), *OF_STUDIES, *_TESTS, *_SETTINGS)


def arguments_of(call: Call) -> dict[str, Any]:
    """The named arguments, with those of the analysis that `update` starts from."""
    first = call.args[0] if call.args else None
    while isinstance(first, Code) and first.values:
        first = first.values[0]
    return (arguments_of(first) if isinstance(first, Call) else {"": call.function}) | dict(call.kwargs)


def may_be_glmm(call: Call) -> bool:
    given = arguments_of(call)
    is_logit = "update" in call.function or str(given.get("sm", "PLOGIT")).upper() == "PLOGIT"
    is_default = given[""] == "meta::metaprop" and is_logit and not has_clusters(call)
    return str(given.get("method", "GLMM" if is_default else "")).upper().startswith("G")


def has_clusters(call: Call) -> bool:
    return bool({"cluster", "id"} & arguments_of(call).keys())
