"""What a forest plot of the package meta says: its rows, and the text of each in every column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from typing import Any, Literal

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Bools, Floats
from parity.errors import InputError
from parity.r._language.evaluation import lookup
from parity.r._language.vectors import as_vector, factor_codes, is_logical, is_text, texts
from parity.r._objects.defects import warn_defect
from parity.r.meta._meta import Meta
from parity.r.meta._metainf import MetaRefits
from parity.r.meta._printing import between_groups, brackets, numbers, p_values, stated, total_variances
from parity.r.meta._scales import MODELS, Components, MeasureScale, percentages, subgroup_labels
from parity.r.meta._subgroups import levels_of
from parity.r.meta._variables import by_study, study_order, variables

Kind = Literal["study", "common", "random", "predict", "heading", "note", "gap"]

_MODEL_NAMES = {"common": "common effect", "random": "random effects"}
_TOTALS = {"pooled_totals": "n", "pooled_events": "event", "pooled_times": "time"}
# The argument that sets the decimals of a column, by the part of its name before any dot, and their default.
_DECIMALS = {"TE": 4, "seTE": 4, "n": 0, "event": 0, "tau2": 4, "tau": 4}


class ForestChoices:
    """A plot's arguments. One that is not given is the analysis's component of that name, or a default."""

    def __init__(self, x: Components, given: Mapping[str, Any]) -> None:
        self.x, self.given = x, given
        self.scale = MeasureScale.of(
            x, **{name: given.get(name) for name in ("backtransf", "pscale", "irscale", "irunit")}
        )
        self.models = [model for model in MODELS if self(model)]
        self.digits = int(self("digits", 2))
        self.labels_in: str | None = None  # The column that stands in for "studlab", where that is left out.

    def __call__(self, name: str, default: Any = None) -> Any:
        """A `default` comes before the component."""
        if (value := self.given.get(name)) is not None:
            return value
        return self.x.get(name.replace("_", ".")) if default is None else default


@dataclass(frozen=True, eq=False)
class ForestRow:
    """`values` are an estimate and its limits, on the scale that is shown."""

    kind: Kind
    label: str = ""
    values: Floats = field(default_factory=lambda: np.full(3, nan))
    cells: Mapping[str, str] = field(default_factory=dict)
    weight: float = nan
    study: int = -1

    def text(self, column: str, digits: int) -> str:
        estimate, limits = numbers(self.values[0], digits)[0], brackets(self.values[1:], digits)[0]
        own = {
            "studlab": self.label,
            "effect": estimate,
            "ci": limits,
            "effect.ci": f"{estimate} {limits}".strip(),
        }
        return own.get(column) or self.cells.get(column, "")


_GAP = ForestRow("gap")


def rows_of_analysis(x: Meta, choice: ForestChoices, columns: Sequence[str]) -> list[ForestRow]:
    """The studies, by subgroup if there are any, then the pooled results, and last the notes on those."""
    studies = _studies(x, choice, columns) if choice("study_results", True) else []
    rows = [*studies, _GAP] if x["subgroup"] is None else [*_subgroups(x, choice, studies)]
    _warn_of_sizes(x, choice.scale, [row.study for row in rows if row.kind == "study"])
    if choice("overall"):
        whole = np.ones(len(x["TE"]), dtype=bool)
        results = {name: choice.scale.pooled(x, f".{name}") for name in choice.models}
        results |= {"predict": choice.scale.pooled(x, ".predict")} if choice("prediction") else {}
        rows += _pooled(x, choice, results, whole, "")
    rows += [ForestRow("note", text) for text in _notes(x, choice)]
    while rows and rows[-1] is _GAP:
        rows.pop()
    return rows


def _warn_of_sizes(x: Meta, scale: MeasureScale, order: list[int]) -> None:
    """Of R's defect, where a study is drawn in the place of one of another size."""
    sizes = scale.sizes(x) if scale.backtransf and x["subgroup"] is not None else None
    if sizes is not None and np.any(sizes[order] != sizes[sorted(order)]):
        warn_defect("meta-forest-double-arcsine", "R transforms a study's limits back with another's size.")


def _studies(x: Meta, choice: ForestChoices, columns: Sequence[str]) -> list[ForestRow]:
    shown, labels = choice.scale.of_studies(x), choice("studlab", True)
    if isinstance(labels, bool):
        labels = x["studlab"] if labels else [""] * len(x["TE"])
    labels = texts(by_study(x, "studlab", labels))
    cells = {
        name: _column(x, choice, name)
        for name in columns
        if name not in ("studlab", "effect", "ci", "effect.ci")
    }
    sized_by = str(choice("weight_study", "random" if choice.models == ["random"] else "common"))
    weights = x["w.random" if sized_by.startswith("r") else "w.common"]
    if sized_by.startswith("s") or weights is None or not np.nansum(weights):
        weights = np.ones(len(labels))
    order = study_order(x, choice.given.get("sortvar")).tolist()
    return [
        ForestRow("study", labels[i], shown[:, i], {name: cells[name][i] for name in cells}, weights[i], i)
        for i in order
        if choice("allstudies", True) or not isnan(x["TE"][i])
    ]


def _column(x: Meta, choice: ForestChoices, name: str) -> list[str]:
    """The studies' values of a component, or of a column of the data."""
    missing, count = choice("lab_NA", "."), len(x["TE"])
    if name in ("w.common", "w.random"):
        return numbers(percentages(x[name]), int(choice("digits_weight", 1)), missing, "%")
    found = variables(x)
    values = next((each[name] for each in found.maps if np.shape(each.get(name, ())) == (count,)), None)
    if values is None and name in _DECIMALS | {"I2": 1}:  # The column is for the pooled rows.
        return [""] * count
    if values is None:
        raise InputError(
            Argument("leftcols"), f" or `rightcols` names {name!r}, which the analysis and its data lack."
        )
    values = as_vector(values)
    if isinstance(values, pd.Categorical) or is_text(values) or is_logical(values):
        return [missing if gone else text for gone, text in zip(pd.isna(values), texts(values), strict=True)]
    if name == "pval":
        return p_values(values, missing)
    stem = name.partition(".")[0]
    usual = _DECIMALS.get(stem, choice("digits_addcols", choice.digits) if np.nansum(values % 1) else 0)
    return numbers(
        values, int(np.ravel(choice(f"digits_{stem.removesuffix('TE') or stem}", usual))[0]), missing
    )


def _pooled(
    x: Meta, choice: ForestChoices, results: Mapping[Any, Floats], members: Bools, suffix: str, at: int = 0
) -> Iterator[ForestRow]:
    """A row for each of the `results` of the `members`, which are the subgroup `at` if `suffix` is ".w"."""
    totals = {}
    for argument, stem in _TOTALS.items():
        for name in (stem, f"{stem}.e", f"{stem}.c") if choice(argument, stem == "n") else ():
            if np.shape(x.get(name, ())) == members.shape:
                totals[name] = f"{np.nansum(x[name][members & x.recipe.table.included]):.10g}"
    for kind, values in results.items():
        cells = {}
        if kind != "predict":
            share = percentages(x[f"w.{kind}"])[members].sum()
            cells = totals | _heterogeneity_cells(x, suffix, at)
            cells[f"w.{kind}"] = numbers(share, int(choice("digits_weight", 1)), "", "%")[0]
            cells["pval"] = p_values(x[f"pval.{kind}{suffix}"])[at]
            totals = {}
        level = x["level.predict" if kind == "predict" else "level.ma"]
        label = choice(f"text_{kind}_w", choice(f"text_{kind}")) if suffix else choice(f"text_{kind}")
        other_level = f" ({100 * level:g}%-{'PI' if kind == 'predict' else 'CI'})" * (level != x["level"])
        yield ForestRow(kind, f"{label}{other_level}", values, cells)


def _heterogeneity_cells(x: Meta, suffix: str, at: int) -> dict[str, str]:
    tau2 = total_variances(x[f"tau2{suffix}"], len(x.groups) if suffix else 1)[at]
    i2 = numbers(100 * x[f"I2{suffix}"], 1, "", "%")[at]
    return {"tau2": numbers(tau2, 4)[0], "tau": numbers(tau2**0.5, 4)[0], "I2": i2}


def _subgroups(x: Meta, choice: ForestChoices, studies: Sequence[ForestRow]) -> Iterator[ForestRow]:
    codes, levels = levels_of(x["subgroup"])
    labels = subgroup_labels(x, **choice.given)

    def flags(name: str, usual: Any) -> Bools:
        """One for each subgroup."""
        given = choice.given.get(name)
        return np.resize(
            np.asarray(usual if given is None else lookup(given, variables(x)), bool), len(levels)
        )

    several = np.asarray(x["k.w"]) > bool(studies)
    pools = (
        several & flags("subgroup", True)
        if isinstance(choice("subgroup", True), bool)
        else flags("subgroup", True)
    )
    wanted = {model: pools & flags(f"{model}_subgroup", model in choice.models) for model in MODELS}
    wanted["predict"] = pools & flags("prediction_subgroup", x["prediction.subgroup"])
    results = {kind: choice.scale.pooled(x, f".{kind}.w") for kind in wanted}
    has_note = (np.asarray(x["k.w"]) > 1) & flags("subgroup_hetstat", pools & bool(choice("hetstat", True)))
    tested = flags("test_effect_subgroup", False)
    ranks = factor_codes(as_vector(levels))[0] if choice("sort_subgroup") else range(len(levels))
    for at in np.argsort(ranks).tolist():
        if choice("print_subgroup_labels", True):
            yield ForestRow("heading", labels[at])
        yield from (row for row in studies if codes[row.study] == at)
        own = {kind: values[:, at] for kind, values in results.items() if wanted[kind][at]}
        yield from _pooled(x, choice, own, codes == at, ".w", at)
        if has_note[at]:
            yield ForestRow("note", _heterogeneity(x, choice, ".w", at))
        for model in choice.models:
            if flags(f"test_effect_subgroup_{model}", tested)[at]:
                yield ForestRow(
                    "note", _effect_test(x, choice, "Test for effect in subgroup", model, ".w", at)
                )
        yield _GAP


def _heterogeneity(x: Meta, choice: ForestChoices, suffix: str, at: int = 0) -> str:
    def value(name: str) -> float:
        return float(np.ravel(x[name + suffix])[at])

    def limits(name: str, digits: int, factor: float = 1, unit: str = "") -> str:
        if not choice(f"print_{name}_ci", False):
            return ""
        ends = [factor * value(f"{side}.{name}") for side in ("lower", "upper")]
        return f" {brackets(ends, digits, unit)[0]}"

    def share(name: str, symbol: str) -> str:
        if name + suffix not in x:
            return ""
        digits = int(choice("digits_I2", 1))
        return (
            f"{symbol} = {numbers(100 * value(name), digits, 'NA', '%')[0]}{limits(name, digits, 100, '%')}"
        )

    tau2 = total_variances(x[f"tau2{suffix}"], len(x.groups) if suffix == ".w" else 1)[at]
    df = value("k") - 1 if suffix == ".w" else value("df.Q")
    parts = {
        "I2": (True, share("I2", "I²")),
        "Rb": (False, share("Rb", "Rb")),
        "tau2": (True, stated("τ²", tau2, int(choice("digits_tau2", 4))) + limits("tau2", 4)),
        "tau": (False, stated("τ", tau2**0.5, int(choice("digits_tau", 4))) + limits("tau", 4)),
        "Q": (False, f"χ² = {value('Q'):.2f}, df = {df:g}"),
        "pval_Q": (True, stated("p", value("pval.Q"), int(choice("digits_pval_Q", 4)))),
    }
    shown = [text.rstrip() for name, (usual, text) in parts.items() if choice(f"print_{name}", usual)]
    label = choice("hetlab", "Heterogeneity: ")
    if suffix == ".resid":
        label = choice("resid_hetlab", "Residual heterogeneity: ")
    return label + ", ".join(filter(None, shown)) if any(shown) else ""


def _titled(title: str, model: str, choice: ForestChoices) -> str:
    return f"{title} ({_MODEL_NAMES[model]}): " if len(choice.models) > 1 else f"{title}: "


def _effect_test(
    x: Meta, choice: ForestChoices, title: str, model: str, suffix: str = "", at: int = 0
) -> str:
    names = (f"statistic.{model}", f"pval.{model}", "df.random")
    statistic, pvalue, df = (float(np.ravel(x[name + suffix])[at]) for name in names)
    law = f"t({df:.4g})" if model == "random" and df < np.inf else "z"
    if isnan(statistic):
        return ""
    p = stated("p", pvalue, int(choice("digits_pval", 4)))
    return f"{_titled(title, model, choice)}{law} = {statistic:.2f} ({p})"


def _notes(x: Meta, choice: ForestChoices) -> Iterator[str]:
    has_heterogeneity = bool(choice("overall_hetstat") and choice("hetstat", True) and x["k"] > 1)
    notes = [_heterogeneity(x, choice, "")] if has_heterogeneity else []
    if "tau2.resid" in x and choice("resid_hetstat", has_heterogeneity and bool(choice("overall"))):
        notes.append(_heterogeneity(x, choice, ".resid"))
    for model in choice.models:
        if choice(f"test_overall_{model}", bool(choice("overall") and choice("test_overall", False))):
            notes.append(_effect_test(x, choice, "Test for overall effect", model))
    for model in choice.models if x["subgroup"] is not None else ():
        q, df, pvalue = between_groups(x, model)
        if choice(f"test_subgroup_{model}", choice("test_subgroup")) and not isnan(pvalue):
            test = f"χ² = {q:.2f}, df = {df:g} ({stated('p', pvalue, int(choice('digits_pval_Q', 4)))})"
            notes.append(_titled("Test for subgroup differences", model, choice) + test)
    return filter(None, [*notes, choice("text_addline1"), choice("text_addline2")])


def rows_of_refits(x: MetaRefits, choice: ForestChoices) -> list[ForestRow]:
    """A row for each refit and for the whole analysis, with any prediction interval below each."""
    shown, predicted = x.shown(choice.scale), x.shown(choice.scale, ".predict")
    cells = {
        name: numbers(x.with_whole(name), int(choice(f"digits_{name}", 4)), ".") for name in ("tau2", "tau")
    }
    cells["I2"] = numbers(100 * x.with_whole("I2"), int(choice("digits_I2", 1)), ".", "%")
    cells |= {"pval": p_values(x.with_whole("pval"), "."), "k": numbers(x.with_whole("k"), 0)}
    rows = []
    for i, label in enumerate([*x["studlab"], *[x["text.pooled"]] * bool(choice("overall"))]):
        is_whole = i == len(x["studlab"])
        own = {name: column[i] for name, column in cells.items()}
        rows += [_GAP] * is_whole
        rows.append(ForestRow(x["pooled"] if is_whole else "study", label, shown[:, i], own, 1, i))
        if choice("prediction") and x["pooled"] == "random":
            rows.append(ForestRow("predict", x["x"]["text.predict"] * is_whole, predicted[:, i]))
    return rows
