"""A meta-analysis, laid out as R prints it."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from math import isnan, nan
from typing import Any, Self, cast

import numpy as np

from parity._core.messages import Argument
from parity._core.types import Floats
from parity.errors import InputError, UnsupportedError
from parity.r._language.vectors import texts
from parity.r._objects.printing import fixed, grid, paragraphs
from parity.r._objects.twin import RList
from parity.r.meta._details import details
from parity.r.meta._options import SETTINGS, with_present_names
from parity.r.meta._scales import MODELS, Components, MeasureScale, percentages, subgroup_labels
from parity.r.meta._settings import PRINTING, check_printing, setting, under_settings

TextColumn = tuple[str, Sequence[str]]

MODEL_NAMES = {"common": "common effect model", "random": "random effects model"}
_WIDTH = 80
_CLOSING = {"[": "]", "(": ")", "{": "}", "": ""}
_SHOWN = (
    *("common", "random", "prediction", "overall", "overall_hetstat", "test_subgroup", "prediction_subgroup"),
    *("backtransf", "pscale", "irscale", "irunit", "func_backtransf"),
    *("subgroup_name", "print_subgroup_name", "sep_subgroup", "ma"),
)
# R's other arguments of `print` word, shorten or order what it shows.
_STYLE = re.compile(
    "big_mark|details|digits_|header|JAMA|nchar|print_|scientific|sort|test_sub|text_|truncate|warn_|zero"
)


class Printable(RList):
    """A result whose printing takes R's arguments."""

    _printing: Mapping[str, Any] = {}

    def formatted(self, **options: Any) -> Self:
        """A copy that prints what R's `print` shows with these arguments.

        They are the decimals (`digits`, `digits_tau2`, `digits_pval` and so on), which results to show
        (`common`, `random`, `prediction`, `overall`), and their scale (`backtransf`, `pscale`, `irscale`).
        Those of wording and order, such as `text_tau2` and `big_mark`, are accepted and have no effect.
        """
        given = with_present_names(options)
        for name in given.keys() - {*PRINTING, *_SHOWN}:
            if not _STYLE.match(name):
                raise UnsupportedError("Printing does not support ", Argument(name), ".")
        shown = self.with_components(
            {name.replace("_", "."): given.pop(name) for name in _SHOWN if name in given}
        )
        shown._printing = {name: given[name] for name in PRINTING if name in given}
        with under_settings(SETTINGS | given):
            check_printing()
        return shown

    def to_string(self, **options: Any) -> str:
        """The text of `formatted`."""
        return repr(self.formatted(**options))

    def __repr__(self) -> str:
        with under_settings({**SETTINGS, **self._printing}):
            return self._text()

    def _text(self) -> str:
        raise NotImplementedError

    def _edited(self, changes: dict[str, Any]) -> Self:
        changes = {
            name: np.atleast_1d(value) if isinstance(self.get(name), np.ndarray) else value
            for name, value in changes.items()
        }
        for name, value in changes.items():
            if isinstance(old := self.get(name), np.ndarray) and value.shape != old.shape:
                raise InputError(f"`{name}` needs {old.size} values; got {value.size}.")
        return self.with_components(changes)

    def with_components(self, changes: dict[str, Any]) -> Self:
        """A copy that has these components in place of its own."""
        changed: Any = copy(self)
        changed._components = ChainMap(changes, changed._components)
        return cast(Self, changed)


def decimals(of: str = "") -> int:
    """The decimals with which effects are printed, or else the statistic `of`."""
    return int(setting(f"digits_{of}".rstrip("_")))


def numbers(values: Any, digits: int, missing: str = "", unit: str = "") -> list[str]:
    return [missing if isnan(x) else fixed(x, digits) + unit for x in np.ravel(values).astype(float).tolist()]


def p_values(values: Any, missing: str = "", of: str = "pval") -> list[str]:
    least = 10.0 ** -(digits := max(decimals(of), 2))
    return [
        f"< {fixed(least, digits)}" if p < least else numbers(p, digits, missing)[0] for p in np.ravel(values)
    ]


def stated(name: str, value: float, digits: int = 4) -> str:
    """Such as "p = 0.0312" or "tau^2 < 0.0001"."""
    if value == 0 and name != "p":
        return f"{name} = 0"
    least = 10.0**-digits
    return f"{name} < {fixed(least, digits)}" if value < least else f"{name} = {fixed(float(value), digits)}"


def brackets(limits: Any, digits: int, unit: str = "") -> list[str]:
    """Intervals whose lower and upper `limits` line up. One that is missing is left blank."""
    low, high = (numbers(side, digits, "NA", unit) for side in limits)
    left, right = (max(map(len, side), default=0) for side in (low, high))
    opening, separator = setting("CIbracket"), setting("CIseparator")
    return [
        "" if a == b == "NA" else f"{opening}{a:>{left}}{separator}{b:>{right}}{_CLOSING[opening]}"
        for a, b in zip(low, high, strict=True)
    ]


def interval_heading(level: float, kind: str = "CI") -> str:
    return f"{100 * level:g}%-{kind}"


def effect_columns(scale: MeasureScale, shown: Floats, level: float, kind: str = "CI") -> list[TextColumn]:
    return [
        (scale.heading, numbers(shown[0], decimals())),
        (interval_heading(level, kind), brackets(shown[1:], decimals())),
    ]


def review_lines(x: Components) -> str:
    named = {"Review:": x["title"], "Comparison:": x["complab"], "Outcome:": x["outclab"]}
    return "\n".join(f"{name:<11} {text}" for name, text in named.items() if text)


def printed(x: Components, *, with_studies: bool = False) -> str:
    scale, models = MeasureScale.of(x), [model for model in MODELS if x[model]]
    methods = details(x, models, with_studies=with_studies)
    if x["k.all"] == 1:
        test = [("z", numbers(x["statistic"], decimals("stat"))), ("p-value", p_values(x["pval"]))]
        table = grid([*effect_columns(scale, scale.of_studies(x), x["level"]), *test], [""])
        return paragraphs(review_lines(x), "\n".join([*_counts(x)][1:]), table, methods)
    if with_studies and not x.get("ma", True):
        return paragraphs(review_lines(x), _studies(x, scale, []))
    return paragraphs(
        review_lines(x),
        _studies(x, scale, models) if with_studies else None,
        "\n".join(_counts(x)),
        _overall(x, scale, models if x["overall"] else []),
        *(_heterogeneity(x) if x["overall.hetstat"] and x["k"] > 1 else ()),
        *(_subgroups(x, scale, models) if x["subgroup"] is not None else ()),
        methods,
    )


def _studies(x: Components, scale: MeasureScale, models: Sequence[str]) -> str:
    columns = effect_columns(scale, scale.of_studies(x), x["level"])
    for model in models if x["method"] != "GLMM" else ():
        columns.append(
            (f"%W({x[f'text.w.{model}']})", numbers(percentages(x[f"w.{model}"]), decimals("weight"), "--"))
        )
    if x["three.level"]:
        columns.append(("cluster", texts(x["cluster"])))
    if x["subgroup"] is not None:
        columns.append((x["subgroup.name"], texts(x["subgroup"])))
    if x["exclude"] is not None:
        columns.append(("exclude", ["*" if excluded == 1 else "" for excluded in x["exclude"]]))
    return grid(columns, texts(x["studlab"]))


def _counts(x: Components) -> Iterator[str]:
    def total(name: str) -> float:
        if (values := x.get(name)) is None:
            return nan
        is_matched = x["exclude"] is not None and len(values) == len(x["exclude"])
        return float(np.nansum(values[x["exclude"] != 1] if is_matched else values))

    if x["three.level"]:
        yield f"Number of studies: n = {x['k.study']}\nNumber of estimates: k = {x['k']}"
    else:
        yield f"Number of studies: k = {x['k']}" + (f" (with {x['k0']} added studies)" if "k0" in x else "")
    if (both := total("n.e") + total("n.c")) > 0:
        arms = f"o.e = {total('n.e'):.10g}, o.c = {total('n.c'):.10g}"
        yield f"Number of observations: o = {both:.10g} ({arms})"
    elif total("n") > 0:
        yield f"Number of observations: o = {total('n'):.10g}"
    if (events := np.fmax(total("event.e") + total("event.c"), total("event"))) >= 0:
        yield f"Number of events: e = {events:.10g}"


def _overall(x: Components, scale: MeasureScale, models: Sequence[str]) -> str | None:
    rows = [*models, *["predict"] * bool(x["prediction"])]
    if not rows:
        return None
    labels = [x[f"text.{row}"] for row in rows]
    if x["prediction"] and x["level.predict"] != x["level.ma"]:
        labels[-1] += f" ({interval_heading(x['level.predict'], 'PI')})"
    columns = effect_columns(scale, np.transpose([scale.pooled(x, f".{row}") for row in rows]), x["level.ma"])
    statistics, pvalues = ([x.get(f"{name}.{row}", nan) for row in rows] for name in ("statistic", "pval"))
    if not np.isnan(statistics).all():
        laws = ["t" if model == "random" and x["df.random"] < np.inf else "z" for model in models]
        columns += [
            ("|".join(dict.fromkeys(laws)), numbers(statistics, decimals("stat"))),
            ("p-value", p_values(pvalues)),
        ]
    return grid(columns, labels)


def _amounts(x: Components, suffix: str) -> str:
    """τ², τ, I² and H with their intervals, on one line if they fit."""

    def limits(name: str, at: int = 0, factor: float = 1, unit: str = "") -> str:
        low, high = (
            factor * np.ravel(x[f"{side}.{name}{suffix}"]).take(at, mode="clip")
            for side in ("lower", "upper")
        )
        return f" {brackets((low, high), decimals(name), unit)[0]}".rstrip()

    variances, lines = np.ravel(x[f"tau2{suffix}"]), []
    levels = (
        [("", "")] if len(variances) == 1 else [(".1", " (between cluster)"), (".2", " (within cluster)")]
    )
    for at, (number, where) in enumerate(levels):
        tau2 = stated(f"tau^2{number}", variances[at], decimals("tau2"))
        tau = stated(f"tau{number}", variances[at] ** 0.5, decimals("tau"))
        lines.append(f"{tau2}{limits('tau2', at)}; {tau}{limits('tau', at)}{where}")
    i2 = numbers(100 * x[f"I2{suffix}"], decimals("I2"), "NA", "%")[0]
    h = numbers(x[f"H{suffix}"], decimals("H"), "NA")[0]
    lines.append(f"I^2 = {i2}{limits('I2', 0, 100, '%')}; H = {h}{limits('H')}")
    text = " " + ("; " if len("; ".join(lines)) < _WIDTH else "\n ").join(lines)
    with_limits = f" (with {interval_heading(x['level.hetstat'])}s)" if limits("tau2") or limits("I2") else ""
    return f"Quantifying {'residual ' * bool(suffix)}heterogeneity{with_limits}:\n{text}"


def _q_tests(title: str, q: Any, df: Any, pvalue: Any, rows: Sequence[str]) -> str:
    degrees = numbers(np.broadcast_to(df, len(rows)), 0)
    columns = [
        ("Q", numbers(q, decimals("Q"), "NA")),
        ("d.f.", degrees),
        ("p-value", p_values(pvalue, "--", "pval_Q")),
    ]
    return f"{title}:\n{grid(columns, rows)}"


def _heterogeneity(x: Components) -> Iterator[str]:
    yield _amounts(x, "")
    if x["subgroup"] is not None and x["tau.common"] and x["tau.preset"] is None:
        yield _amounts(x, ".resid")
    rows = [""] if np.size(x["Q"]) == 1 else [" Wald", " LRT"]
    yield _q_tests("Test of heterogeneity", x["Q"], x["df.Q"], x["pval.Q"], rows)


def _subgroups(x: Components, scale: MeasureScale, models: Sequence[str]) -> Iterator[str]:
    labels = subgroup_labels(x)
    of_q: list[TextColumn] = [
        ("Q", numbers(x["Q.w"], decimals("Q"), "--")),
        ("I^2", numbers(100 * x["I2.w"], decimals("I2"), "--", "%")),
    ]
    for model in models:
        columns = [
            ("  k", numbers(x["k.w"], 0)),
            *effect_columns(scale, scale.pooled(x, f".{model}.w"), x["level.ma"]),
        ]
        if model == "random":
            variances = total_variances(x["tau2.w"], len(labels))
            columns += [
                ("tau^2", variance_texts(variances, "tau2", "--")),
                ("tau", variance_texts(variances**0.5, "tau", "--")),
            ]
        table = grid(columns + (of_q if model == models[0] else []), labels)
        yield f"Results for subgroups ({MODEL_NAMES[model]}):\n{table}"
        if x["test.subgroup"]:
            tests = {"Between groups": between_groups(x, model)}
            if x["method"] == "Inverse" if model == "common" else x["tau.common"] and x["tau.preset"] is None:
                tests["Within groups"] = (x[f"Q.w.{model}"], x["df.Q.w"], x[f"pval.Q.w.{model}"])
            tests = {name: test for name, test in tests.items() if not isnan(test[0])}
            if tests:
                q, df, pvalue = zip(*tests.values(), strict=True)
                yield _q_tests(
                    f"Test for subgroup differences ({MODEL_NAMES[model]})", q, df, pvalue, [*tests]
                )
    if np.any(x["prediction.subgroup"]):
        limits = brackets(scale.pooled(x, ".predict.w")[1:], decimals())
        table = grid([(interval_heading(x["level.predict"], "PI"), limits)], labels)
        yield f"Prediction interval for subgroups:\n{table}"


def between_groups(x: Components, model: str) -> tuple[float, float, float]:
    """The test for subgroup differences: its statistic, the degrees of freedom of that, and its p-value."""
    return x[f"Q.b.{model}"], np.ravel(x[f"df.Q.b.{model}"])[0], x[f"pval.Q.b.{model}"]


def total_variances(tau2: Any, count: int) -> Floats:
    """τ² of each of `count` analyses. That of a three-level model is the sum of its two parts."""
    return np.asarray(tau2, dtype=float).reshape(count, -1).sum(axis=1)


def variance_texts(values: Any, of: str, missing: str) -> list[str]:
    least = 10.0 ** -(digits := decimals(of))
    return [
        "0" if x == 0 else f"<{fixed(least, digits)}" if x < least else numbers(x, digits, missing)[0]
        for x in np.ravel(values)
    ]
