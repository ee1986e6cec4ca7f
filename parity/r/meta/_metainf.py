"""`metainf` and `metacum`."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan
from typing import Any, Literal

import numpy as np
import pandas as pd

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import Bools, Floats, Ints
from parity._core.wald import wald_interval
from parity.errors import InputError
from parity.meta._internal import h_interval, pool_subsets
from parity.r._language.vectors import texts
from parity.r._objects.defects import warn_defect
from parity.r._objects.generics import generic
from parity.r._objects.printing import grid, paragraphs
from parity.r.meta._details import details
from parity.r.meta._meta import Meta, MetaComponents
from parity.r.meta._options import chosen
from parity.r.meta._pooling import Parts, estimable, inference, tau_limits
from parity.r.meta._printing import (
    Printable,
    brackets,
    decimals,
    effect_columns,
    interval_heading,
    numbers,
    p_values,
    review_lines,
    variance_texts,
)
from parity.r.meta._scales import MeasureScale, harmonic_mean, limits_of
from parity.r.meta._settings import gs
from parity.r.meta._variables import study_order
from parity.r.metafor._options import Values

# For some of the refits, given by their numbers, a mask of the studies in each.
Members = Callable[[Ints], Bools]
Pooling = Literal["common", "random", "fixed"]

_ESTIMATES = ("TE", "seTE", "lower", "upper", "statistic", "pval")
_PREDICTION = ("lower.predict", "upper.predict", "df.predict")
_HETEROGENEITY = ("tau2", "se.tau2", "tau", "I2", "lower.I2", "upper.I2", "Rb")
_TAU_LIMITS = ("lower.tau2", "upper.tau2", "lower.tau", "upper.tau")  # These take longest, and come late.
_COUNTS = ("k", "k.study", "k.all", "k.TE", "k.MH")
_SIZES = {"n.harmonic.mean": ("PFT", "n"), "t.harmonic.mean": ("IRFT", "time")}
_COLUMNS = (*_ESTIMATES, "w", "df.random", *_PREDICTION, *_HETEROGENEITY, *_TAU_LIMITS, *_COUNTS, *_SIZES)
_SCALE = ("sm", "backtransf", "func.backtransf", "pscale", "irscale", "irunit")
_ECHOED = (*_SCALE, "level.ma", "level.predict", "null.effect")


class MetaRefits(Printable):
    """R's classes `metainf` and `metacum`. The results of the whole analysis `x` end in `.pooled`."""

    _description = "a result of metainf() or metacum()"
    heading: str

    def shown(self, scale: MeasureScale, suffix: str = "") -> Floats:
        """3 × rows: the refits and then the whole analysis, or with ".predict" their prediction intervals."""
        sizes = np.fmax(self["n.harmonic.mean"], self["t.harmonic.mean"])
        whole = scale.pooled(self["x"], suffix or f".{self['pooled']}")
        return np.column_stack([scale.intervals(limits_of(self, suffix), sizes), whole])

    def with_whole(self, name: str) -> Floats:
        """A column, followed by its value in the whole analysis."""
        return np.append(self[name], self[f"{name}.pooled"])

    def to_frame(self) -> pd.DataFrame:
        """A row for each refit, on the scale of the analysis."""
        return pd.DataFrame({name: self[name] for name in _COLUMNS}, self["studlab"])

    def _text(self) -> str:
        scale = MeasureScale.of(self)
        if scale.sm == "VE" and scale.backtransf:
            warn_defect("meta-refits-efficacy-limits", "R prints each upper limit before the lower one.")
        columns = [
            *effect_columns(scale, self.shown(scale), self["level.ma"]),
            ("p-value", p_values(self.with_whole("pval"))),
            ("tau^2", variance_texts(self.with_whole("tau2"), "tau2", ".")),
            ("tau", variance_texts(self.with_whole("tau"), "tau", ".")),
            (
                "I^2",
                [
                    "0%" if i2 == 0 else numbers(100 * i2, decimals("I2"), ".", "%")[0]
                    for i2 in self.with_whole("I2")
                ],
            ),
        ]
        if self["prediction"]:
            limits = brackets(self.shown(scale, ".predict")[1:], decimals())
            columns.append((interval_heading(self["level.predict"], "PI"), limits))
        shown = [(name, cells) for name, cells in columns if any(cells)]
        refits, _, whole = grid(shown, [*self["studlab"], self["text.pooled"]]).rpartition("\n")
        methods = details(self["x"], [self["pooled"]], with_studies=False, refits=self)
        return paragraphs(
            review_lines(self["x"]), self.heading, refits, whole if self["overall"] else None, methods
        )


@generic(Meta)
def metainf(
    x: Meta,
    pooled: Pooling | None = None,
    sortvar: Values = None,
    prediction: bool | None = None,
    overall: bool | None = None,
    text_pooled: str | None = None,
) -> MetaRefits | None:
    """`meta::metainf`: the analysis without each study in turn, in the order of `sortvar`.

    The common effect is reported, unless `x` has the random-effects model alone or `pooled` asks for that.

    >>> from parity.r.meta import metagen
    >>> metainf(metagen([0.1, 0.5, 0.9], [0.1, 0.1, 0.1])).TE.round(2)
    array([0.7, 0.5, 0.3])
    """
    order = study_order(x, sortvar)
    places, labels = np.argsort(order), [f"Omitting {label}" for label in texts(x["studlab"][order])]
    heading = "Leave-one-out meta-analysis"
    return _refits(x, lambda steps: places != steps[:, None], labels, heading, locals())


@generic(Meta)
def metacum(
    x: Meta,
    pooled: Pooling | None = None,
    sortvar: Values = None,
    prediction: bool | None = None,
    overall: bool | None = None,
    text_pooled: str | None = None,
) -> MetaRefits | None:
    """`meta::metacum`: the analysis as the studies are added one by one, in the order of `sortvar`.

    >>> from parity.r.meta import metagen
    >>> metacum(metagen([0.1, 0.5, 0.9], [0.1, 0.1, 0.1]), sortvar=[3, 2, 1]).TE.round(2)
    array([0.9, 0.7, 0.5])
    """
    order = study_order(x, sortvar)
    places, counts = np.argsort(order), x.recipe.table.included[order].cumsum()
    labels = [f"Adding {name} (k={k})" for name, k in zip(texts(x["studlab"][order]), counts, strict=True)]
    return _refits(x, lambda steps: places <= steps[:, None], labels, "Cumulative meta-analysis", locals())


def _refits(
    x: Meta, members: Members, labels: list[str], heading: str, given: dict[str, Any]
) -> MetaRefits | None:
    if x["three.level"] or "k0" in x:
        raise InputError(Argument("x"), " must not be a three-level model, or a result of `trimfill`.")
    if len(labels) < 2:
        warn_degenerate("Refits need two studies or more, so there are none.")
        return None
    model = "random" if x["random"] and not x["common"] else "common"
    if given["pooled"] is not None:
        model = chosen("pooled", given["pooled"], ("common", "random", "fixed")).replace("fixed", "common")
    columns = _columns(x, members, model)
    whole = _row(x, model) | {name: x.get(name) for name in ("df.random", "df.predict", "k.MH")}
    whole |= {name: harmonic_mean(x.get(sizes)) for name, (_, sizes) in _SIZES.items()}
    whole |= tau_limits("", lambda: (x["lower.tau2"], x["upper.tau2"]))
    usual = {"prediction": model == "random" and x["prediction"], "overall": x["overall"]}
    parts = {name: value if given[name] is None else given[name] for name, value in usual.items()}
    parts |= {"text.pooled": given["text_pooled"] or x[f"text.{model}"], "pooled": model, "x": x}
    parts |= {f"{name}.pooled": value for name, value in whole.items()}
    parts |= {name: x.get(name) for name in _ECHOED}
    result = MetaRefits(MetaComponents({"studlab": np.array(labels, dtype=object), **columns, **parts}))
    result.heading = heading
    if forgotten := _forgotten_by_r(x):
        warn_defect("meta-refits-forget-options", f"R's refits go back to the default of {forgotten}.")
    return result


def _forgotten_by_r(x: Meta) -> str | None:
    names = ["method.I2", "level.hetstat"]
    if x.recipe.kind == "metacont" and x["sm"] == "SMD":
        names += ["method.smd", "exact.smd"]
    return " and ".join(f"`{name}`" for name in names if x[name] != gs(name)) or None


def _row(x: Meta, model: str) -> dict[str, Any]:
    """What the table holds of one analysis."""
    row = dict.fromkeys(_COLUMNS, nan) | {name: x[f"{name}.{model}"] for name in _ESTIMATES}
    row |= {name: np.ravel(x[name])[0] for name in (*_HETEROGENEITY, *_COUNTS) if x.get(name) is not None}
    row |= {name: harmonic_mean(x.get(sizes)) for name, (sm, sizes) in _SIZES.items() if x["sm"] == sm}
    row["w"] = float(np.nansum(x[f"w.{model}"]))
    if model == "random":
        row |= {name: x[name] for name in _PREDICTION}
        row["df.random"] = nan if x.recipe.options.method_random_ci == "classic" else x["df.random"]
        row["df.predict"] = nan if x["method.predict"] == "S" else x["df.predict"]
    return row


def _columns(x: Meta, members: Members, model: str) -> Parts:
    """Refits of three studies or more are solved together where they can be, and the rest one by one."""
    count = len(x.recipe.table)
    columns = {name: np.full(count, nan) for name in _COLUMNS}
    together = np.zeros(count, dtype=bool)
    if _solves_together(x):
        counted = np.isin(np.arange(count), estimable(x.recipe.table, x.outcomes).rows)
        together = _sums(members, np.arange(count), counted[None])[0] > 2
    if together.any():
        for name, values in _together(x, members, np.flatnonzero(together), model).items():
            columns[name][together] = values
    # As in R, a refit has the interval of τ² that goes with its estimator, whichever `x` has.
    interval = "" if x["method"] == "GLMM" else "J" if x["method.tau"] == "DL" else "QP"

    def refit(step: int) -> Meta:
        return x.refit(members(np.array([step]))[0], method_tau_ci=interval)

    for step in np.flatnonzero(~together).tolist():
        for name, value in _row(refit(step), model).items():
            columns[name][step] = value

    def limits() -> Floats:
        found = np.array([columns["lower.tau2"], columns["upper.tau2"]])
        for step in np.flatnonzero(~together | (interval == "J")).tolist() if interval else ():
            alone = refit(step)
            found[:, step] = alone["lower.tau2"], alone["upper.tau2"]
        return found

    return columns | tau_limits("", limits)


def _solves_together(x: Meta) -> bool:
    """Whether a study's effect is the same in every refit, and only the usual methods are asked for."""
    options = x.recipe.options
    return (
        x["method.random"] == "Inverse"
        and x["method"] != "Peto"
        and x.outcomes.centre is None
        and x.get("method.incr") != "if0all"
        and options.tau_preset is None
        and options.TE_tau is None
        and (options.method_I2, options.method_common_ci, options.adhoc_hakn_ci) == ("Q", "classic", "")
        and options.method_random_ci != "KR"
        and options.method_predict in ("V", "HTS", "S")
    )


def _sums(members: Members, steps: Ints, values: Any) -> Floats:
    """For each row of `values`, which has one for each study, its sum in each of these refits."""
    parts = np.array_split(steps, 1 + len(steps) * values.shape[1] // 2**20)
    return np.hstack([values.astype(float) @ members(part).T for part in parts])


def _together(x: Meta, members: Members, steps: Ints, model: str) -> dict[str, Any]:
    table, options, studies = x.recipe.table, x.recipe.options, estimable(x.recipe.table, x.outcomes)
    found = pool_subsets(
        studies,
        lambda run: members(steps[run])[:, studies.rows],
        len(steps),
        options.method_tau,
        options.level_hetstat,
    )
    listed = np.arange(len(table))
    k, k_all, k_effects = _sums(
        members, steps, np.array([np.isin(listed, studies.rows), listed >= 0, ~np.isnan(x["TE"])])
    )
    i2 = (
        1
        - np.array([h_interval(q, df, options.level_hetstat) for q, df in zip(found.q, k - 1, strict=True)]).T
        ** -2
    )
    columns = {"k": k, "k.study": k, "k.all": k_all, "k.TE": k_effects, "se.tau2": found.tau2_se}
    columns["Rb"] = found.tau2 * found.random_weight / k
    for limit, tau2, share in zip(
        ("", "lower.", "upper."), (found.tau2, found.tau2_low, found.tau2_high), i2, strict=True
    ):
        columns |= {f"{limit}tau2": tau2, f"{limit}tau": np.sqrt(tau2), f"{limit}I2": share}
    for name, (sm, sizes) in _SIZES.items():
        if x["sm"] == sm and x.get(sizes) is not None:
            columns[name] = k_all / _sums(members, steps, 1 / x[sizes][None])[0]
    estimate, weight = (
        (found.common, found.common_weight) if model == "common" else (found.random, found.random_weight)
    )
    se, df = weight**-0.5, None
    if x.outcomes.common:  # It is pooled from the counts.
        each: Any = [x.recipe.outcomes_of(table.take(members(step[None])[0])) for step in steps]
        columns["k.MH"] = np.array([one.components.get("k.MH", nan) for one in each], dtype=float)
        if model == "common":
            estimate, se, weight = np.transpose([(*one.common[:2], one.common.weights.sum()) for one in each])
    if model == "random":
        degrees = {"V": k - 1, "HTS": k - 2, "S": k + inf}[options.method_predict]
        limits = wald_interval(estimate, np.sqrt(se**2 + found.tau2), options.level_predict, degrees)
        columns |= dict(zip(_PREDICTION, (*limits, np.where(degrees < inf, degrees, nan)), strict=True))
        if options.method_random_ci == "HK":
            se = found.knapp_hartung_se
            df = columns["df.random"] = k - 1
    return columns | inference("", estimate, se, options.level_ma, x.outcomes.null, df) | {"w": weight}
