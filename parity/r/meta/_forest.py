"""`forest`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Floats
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import vector
from parity.r import metafor
from parity.r._objects.generics import generic
from parity.r.meta._forest_rows import ForestChoices, ForestRow, rows_of_analysis, rows_of_refits
from parity.r.meta._meta import Meta
from parity.r.meta._metainf import MetaRefits
from parity.r.meta._options import OLDER_NAMES, chosen
from parity.r.meta._printing import interval_heading
from parity.r.meta._scales import PROPORTIONS, RATES
from parity.r.meta._settings import forest_defaults, setting
from parity.r.meta._summary import MetaSummary
from parity.r.metafor._looks import colour, first
from parity.r.metafor._options import Values

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from parity.plots._internal import ForestSheet

Layout = Literal["meta", "BMJ", "RevMan5", "JAMA", "subgroup"]

_DATA_COLUMNS = {
    "metabin": ("event.e", "n.e", "event.c", "n.c"),
    "metacont": ("n.e", "mean.e", "sd.e", "n.c", "mean.c", "sd.c"),
    "metacor": ("n",),
    "metagen": ("TE", "seTE"),
    "trimfill": ("TE", "seTE"),
    "metainc": ("event.e", "time.e", "event.c", "time.c"),
    "metamean": ("n", "mean", "sd"),
    "metaprop": ("event", "n"),
    "metarate": ("event", "time"),
}
_OF_ARMS = {"n": "Total", "event": "Events", "mean": "Mean", "sd": "SD", "time": "Time"}
_HEADINGS = {
    **{stem + arm: heading for stem, heading in _OF_ARMS.items() for arm in ("", ".e", ".c")},
    "studlab": "Study",
    "cluster": "Cluster",
    "cor": "Cor",
    "pval": "p-value",
    "k": "Studies",
    "tau2": "τ²",
    "tau": "τ",
    "I2": "I²",
}
# What a layout changes beside its columns.
_LAYOUTS: dict[str, dict[str, Any]] = {
    "meta": {},
    "BMJ": {"test_overall": True, "print_Q": True, "col_square": "#6b58a6", "col_diamond": "#6b58a6"},
    "RevMan5": {
        **dict.fromkeys(("test_overall", "test_effect_subgroup", "print_Q", "pooled_events"), True),
        "col_square": "blue",
        "col_diamond": "black",
    },
    "JAMA": {"print_tau2": False, "print_Q": True, "col_square": "darkblue", "col_diamond": "lightblue"},
    "subgroup": {"study_results": False, "pooled_totals": False},
}
_UNDRAWN = ("rob", "data_pooled")  # These would add something to the plot that it does not have.
_OLDER = OLDER_NAMES | {"col_by": "col_subgroup", "bysort": "sort_subgroup", "filename": "file"}
_OLDER |= {"lab_e": "label_e", "lab_c": "label_c"}


def present_names(given: Mapping[str, Any]) -> dict[str, Any]:
    """A plot's arguments under today's names, as Python spells them."""
    spelt = {name.replace(".", "_"): value for name, value in given.items()}
    return {_OLDER.get(name) or name.replace("fixed", "common"): value for name, value in spelt.items()}


@generic(Meta, MetaSummary)
def forest(
    x: Meta,
    sortvar: Values = None,
    studlab: bool | Values = True,
    layout: Layout | None = None,
    *,
    leftcols: Sequence[str] | Literal[False] | None = None,
    rightcols: Sequence[str] | Literal[False] | None = None,
    leftlabs: Sequence[str | None] | None = None,
    rightlabs: Sequence[str | None] | None = None,
    file: str | os.PathLike[str] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """`meta::forest`, of a meta-analysis or of the result of `metainf` or `metacum`.

    It is drawn on `ax`, or on a new figure that fits it, and saved if `file` names a PNG, SVG or PDF
    file. `sortvar` and the columns name components of `x`, or columns of its data. `options` are R's: which
    results are shown (`common`, `random`, `prediction`, `overall`, `study_results`, `test_overall`,
    `print_tau2` and so on), the scale (`backtransf`, `pscale`, `xlim`, `at`, `ref`), `digits`, the texts and
    the colours. Those for fonts, gaps and line widths are accepted, and the figure's own style takes their
    place. Anything else as `x` goes to `metafor.forest`, as it does in R.

    >>> from parity.r.meta import metagen
    >>> ax = forest(metagen([0.1, 0.5], [0.2, 0.3], sm="OR"), common=False)
    >>> [text.get_text() for text in ax.texts if text.get_text().endswith("%")]
    ['65.6%', '34.4%', '100.0%']
    """
    x = x.x if isinstance(x, MetaSummary) else x
    style = chosen("layout", layout or setting("layout"), [*_LAYOUTS])
    if style == "subgroup" and x["subgroup"] is None:
        style = "meta"
    given = _LAYOUTS[style] | forest_defaults() | present_names(options)
    given |= {"sortvar": sortvar, "studlab": studlab}
    choice = ForestChoices(x, given)
    has_weights = x["method"] != "GLMM" and (choice("overall") or style == "RevMan5")
    weights = [f"w.{model}" for model in choice.models if has_weights]
    left = ["studlab", *["cluster"] * x["three.level"], *_DATA_COLUMNS[x.recipe.kind]]
    usual = {
        "RevMan5": ([*left, *weights, "effect.ci"], []),
        "JAMA": (["studlab", "effect.ci"], []),
        "subgroup": (["studlab"], ["effect", "ci"]),
    }.get(style, (left, ["effect", "ci", *weights]))
    sides = _sides(choice, (leftcols, rightcols), (leftlabs, rightlabs), usual, x["level"])
    rows = rows_of_analysis(x, choice, [name for side in sides for name in side])
    return _draw(rows, sides, choice, choice("smlab", choice.scale.title), file, ax)


@forest.register(MetaRefits)
def _forest_of_refits(
    x: MetaRefits,
    *,
    leftcols: Sequence[str] | None = None,
    rightcols: Sequence[str] | None = None,
    leftlabs: Sequence[str | None] | None = None,
    rightlabs: Sequence[str | None] | None = None,
    file: str | os.PathLike[str] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    given = forest_defaults() | present_names(options)
    colours = {"col_square": given.get("col_bg"), "col_study": given.get("col"), "weight_study": "same"}
    labels = {f"label_{side}": x["x"][f"label.{side}"] for side in ("left", "right")}
    choice = ForestChoices(x, colours | labels | given | {x["pooled"]: True})
    usual = (["studlab"], ["effect", "ci", "pval", "tau2", "tau", "I2"])
    sides = _sides(choice, (leftcols, rightcols), (leftlabs, rightlabs), usual, x["level.ma"])
    return _draw(rows_of_refits(x, choice), sides, choice, choice("smlab", x.heading), file, ax)


@forest.register(object)
def _forest_by_metafor(x: Any, *args: Any, **kwargs: Any) -> Any:
    return metafor.forest(x, *args, **kwargs)


def _sides(
    choice: ForestChoices,
    columns: Sequence[Any],
    labels: Sequence[Any],
    usual: Sequence[list[str]],
    level: float,
) -> list[dict[str, str]]:
    """The columns to the left of the axis and those to its right, each with its heading."""
    scale = choice.scale
    effect = scale.heading.capitalize() if scale.heading.islower() else scale.heading
    headings = _HEADINGS | {"effect": effect, "ci": interval_heading(level)}
    headings |= {
        "effect.ci": f"{effect} [{interval_heading(level)}]".strip(),
        "TE": scale.analysed_heading or "TE",
    }
    headings["seTE"] = f"SE({headings['TE']})" if headings["TE"].startswith(("log", "TE")) else "SE"
    for model in ("common", "random"):
        named = len(choice.models) > 1 or model not in choice.models
        headings[f"w.{model}"] = "Weight" + (f"\n({choice(f'text_w_{model}')})" if named else "")
    sides = []
    for where, given, own, default in zip(("left", "right"), columns, labels, usual, strict=True):
        given = choice(f"{where}cols") if given is None else given
        own = choice(f"{where}labs") if own is None else own
        names = default if given is None else [] if given is False else np.ravel(given).tolist()
        side = {
            name: headings.get(name, name) for name in (str(n).replace("w.fixed", "w.common") for n in names)
        }
        texts = [] if own is None else np.ravel(np.array(own, dtype=object)).tolist()
        further = [name for name in side if name not in headings]  # Labels may be given for these alone.
        labelled = further if len(texts) == len(further) else side
        sides.append(
            side | {name: str(text) for name, text in zip(labelled, texts, strict=False) if not pd.isna(text)}
        )
    if not any(
        "studlab" in side for side in sides
    ):  # The first further column takes the pooled rows' labels.
        choice.labels_in = next((name for name in sides[0] if name not in headings), None)
    return sides


def _draw(
    rows: Sequence[ForestRow],
    sides: Sequence[Mapping[str, str]],
    choice: ForestChoices,
    title: str,
    file: str | os.PathLike[str] | None,
    ax: Axes | None,
) -> Axes:
    from parity.plots import save
    from parity.plots._internal import FONT_SIZE, LITERAL, ForestSheet

    for name in _UNDRAWN:
        if choice.given.get(name) is not None and choice.given[name] is not False:
            raise UnsupportedError("forest() does not support ", Argument(name), ".")
    if not any(np.isfinite(row.values).any() for row in rows):
        raise InputError("The forest plot would be empty: no study or result that it shows has an estimate.")
    sheet = ForestSheet(ax, len(rows), None, np.exp if choice.scale.is_logarithmic else None, choice.digits)
    heights = -np.arange(len(rows), dtype=float)
    _write_columns(sheet, rows, heights, sides, choice)
    _draw_intervals(sheet, rows, heights, choice)
    place: dict[str, Any] = {"transform": sheet.ax.get_yaxis_transform(), "ha": "center", "va": "bottom"}
    sheet.ax.text(0.5, 1.0, title, weight="bold", fontsize=FONT_SIZE, **place, **LITERAL)
    sheet.rule(0.75)
    drawn = sheet.finish()
    if file := file or choice.given.get("file"):
        save(drawn, file)
    return drawn


def _write_columns(
    sheet: ForestSheet,
    rows: Sequence[ForestRow],
    heights: Floats,
    sides: Sequence[Mapping[str, str]],
    choice: ForestChoices,
) -> None:
    from parity.plots._internal import signed

    left, right = ([(side, name) for name in names] for side, names in enumerate(sides))
    left = left or [(0, "")]
    sheet.after = right
    for key in (*left, *right):
        name, heading = key[1], sides[key[0]].get(key[1], "")
        holds_labels = name in ("studlab", choice.labels_in)
        align = "left" if holds_labels or key == left[0] else "right"
        sheet.write(key, 1.4 + 0.45 * heading.count("\n"), heading, align, weight="bold")
        for row, y in zip(rows, heights, strict=True):
            text = row.text("studlab" if holds_labels and row.kind != "study" else name, choice.digits)
            if text and row.kind not in ("note", "heading"):
                is_number = name in ("effect", "ci", "effect.ci") or text[1:].replace(".", "").isdigit()
                weight = "normal" if row.kind == "study" or not row.label else "bold"
                sheet.write(key, y, signed(text) if is_number else text, weight=weight)
    for arm in ("e", "c"):
        if keys := [key for key in left if key[1] in (f"{stem}.{arm}" for stem in _OF_ARMS)]:
            sheet.write(keys[-1], 2.4, label := str(choice(f"label_{arm}") or ""), spills=True, weight="bold")
            sheet.make_room(keys, label, "bold")
    tint = _tint(choice, "col_subgroup")
    for row, y in zip(rows, heights, strict=True):
        if row.kind in ("note", "heading"):
            style = {"weight": "bold"} | ({"color": tint} if tint else {}) if row.kind == "heading" else {}
            sheet.write(left[0], y, row.label, spills=True, **style)
            sheet.make_room(left, row.label, style.get("weight", "normal"))


def _tint(choice: ForestChoices, *names: str) -> Any:
    """The first of these colours that is given."""
    return next(
        (colour(name, first(choice.given[name])) for name in names if choice.given.get(name) is not None),
        None,
    )


def _draw_intervals(
    sheet: ForestSheet, rows: Sequence[ForestRow], heights: Floats, choice: ForestChoices
) -> None:
    from parity.plots._internal import INK

    @np.errstate(divide="ignore", invalid="ignore")
    def placed(values: Any) -> Floats:
        return np.log(values) if choice.scale.is_logarithmic else np.asarray(values, dtype=float)

    values, kinds = placed(np.transpose([row.values for row in rows])), np.array([row.kind for row in rows])
    reference = placed(vector("ref", choice("ref", _no_effect(choice))))[0]
    ticks = None if choice("at") is None else np.sort(placed(vector("at", choice("at"))))
    limits, spanned = choice("xlim"), np.append(values, [reference, *([] if ticks is None else ticks)])
    if isinstance(limits, str) and np.isfinite(reference):  # R's "symmetric".
        spanned = np.append(spanned, 2 * reference - spanned)
    limits = None if limits is None or isinstance(limits, str) else np.sort(placed(vector("xlim", limits, 2)))
    sheet.set_axis(spanned, limits, choice("xlab", ""), None if ticks is None else ticks.tolist())
    if studies := [row for row in rows if row.kind == "study"]:
        weights = np.nan_to_num([row.weight for row in studies])
        sizes = weights / (weights.max() or 1) if np.ptp(weights) else np.full(len(weights), 0.45)
        own, tints = kinds == "study", choice("col_square", ())
        if np.size(tints) > max(1, *(row.study for row in studies)):
            tints = colour("col_square", [np.ravel(tints)[row.study] for row in studies])
        else:
            tints = _tint(choice, "col_square")
        sheet.studies(heights[own], values[:, own], sizes, tints, line=_tint(choice, "col_study") or INK)
    for model in choice.models:
        if (own := kinds == model).any():
            fill = _tint(choice, f"col_diamond_{model}", "col_diamond")
            sheet.diamonds(heights[own], values[:, own], fill, _tint(choice, "col_diamond_lines"))
            if choice("overall"):
                sheet.reference(values[0, own][-1], 0.75, "--" if model == "common" else ":")
    if (own := kinds == "predict").any():
        sheet.whiskers(heights[own], values[:, own], _tint(choice, "col_predict") or "#b2182b", 2.5)
    if np.isfinite(reference):
        sheet.reference(reference, 0.75, "-", INK)
    for threshold in _thresholds(choice, placed, reference):
        sheet.reference(threshold, 0.75, "-.", _tint(choice, "col_cid") or "blue")
    _label_directions(sheet, choice, reference)


def _no_effect(choice: ForestChoices) -> float:
    """Where the reference line stands, on the scale that is shown. A single group's measure may have none."""
    scale, null = choice.scale, choice.x["null.effect"]
    null = np.nan if null is None else null
    if scale.sm in (*PROPORTIONS, *RATES, "MLN", "ZCOR"):  # Their null hypothesis is given untransformed.
        return scale.factor * null if scale.backtransf or null == 0 else np.nan
    return float(scale.shown(null))


def _thresholds(choice: ForestChoices, placed: Any, reference: float) -> list[float]:
    """The clinically important differences. `cid` stands on both sides of the reference."""
    names = ("cid", "cid_below_null", "cid_above_null", "lower_equi", "upper_equi")
    found = {
        name: placed(vector(name, choice.given[name])) for name in names if choice.given.get(name) is not None
    }
    return np.concatenate([*found.values(), 2 * reference - found.get("cid", np.empty(0))]).tolist()


def _label_directions(sheet: ForestSheet, choice: ForestChoices, reference: float) -> None:
    """Say below the axis what each side of the reference favours."""
    from parity.plots._internal import FONT_SIZE, INK, LITERAL

    low, high = sheet.limits
    centre = (reference - low) / (high - low) if low < reference < high else 0.5
    for side, align, shift in (("left", "right", -5), ("right", "left", 5)):
        if text := choice(f"label_{side}"):
            style = {"color": _tint(choice, f"col_label_{side}") or INK, "fontsize": FONT_SIZE, **LITERAL}
            style |= {"xycoords": "axes fraction", "textcoords": "offset points", "ha": align, "va": "top"}
            sheet.ax.annotate(text, (centre, 0), (shift, -20), **style)
            sheet.ax.xaxis.labelpad = 18
