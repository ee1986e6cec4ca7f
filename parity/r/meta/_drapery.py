"""`drapery`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from parity._core.types import Floats
from parity._core.wald import two_sided_pvalue, upper_quantile
from parity.meta._internal import vector
from parity.r._language.vectors import texts
from parity.r._objects.generics import generic
from parity.r.meta._forest import present_names
from parity.r.meta._meta import Meta
from parity.r.meta._options import chosen
from parity.r.meta._scales import MODELS, MeasureScale
from parity.r.metafor._looks import colour, first

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEVELS = {"zvalue": (0.001, 0.01, 0.05, 0.1), "pvalue": (0.01, 0.05, 0.1)}


@generic(Meta)
def drapery(
    x: Meta,
    type: Literal["zvalue", "pvalue"] = "zvalue",
    *,
    study_results: bool = True,
    labels: Literal["id", "studlab"] | bool | None = None,
    prediction: bool | None = None,
    alpha: Sequence[float] | None = None,
    legend: bool = True,
    backtransf: bool | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    xlim: ArrayLike | None = None,
    main: str | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """`meta::drapery`: the p-value of each study and model against every value that the effect might have.

    Where a curve crosses the line of a level in `alpha`, the interval of that level ends. "zvalue" draws
    the p-values as normal deviates. More precise studies are darker, and the range of prediction is shaded.
    `options` are `common`, `random` and the colours; further arguments of style have no effect.

    >>> from parity.r.meta import metagen
    >>> drapery(metagen([0.1, 0.5, 0.3], [0.2, 0.3, 0.1]), "pvalue").get_ylabel()
    'p-value'
    """
    from parity.plots._internal import (
        ACCENT,
        FONT_SIZE,
        MUTED,
        WARNING,
        add_legend,
        label_axes,
        label_ticks,
        single_axes,
    )

    given, scale = present_names(options), MeasureScale.of(x, backtransf=backtransf)
    kind = chosen("type", type, list(_LEVELS))
    levels = vector("alpha", _LEVELS[kind] if alpha is None else alpha)
    studies = np.flatnonzero(x.recipe.table.included & np.isfinite(x["TE"] + x["seTE"]))
    effects, errors = x["TE"][studies], x["seTE"][studies]
    ends = np.array([(effects - 2 * errors).min(), (effects + 2 * errors).max()])
    if xlim is not None:
        ends = np.log(vector("xlim", xlim, 2)) if scale.is_logarithmic else vector("xlim", xlim, 2)

    def height(p: Any) -> Any:
        return p if kind == "pvalue" else -upper_quantile(np.maximum(p, 1e-300) / 2)

    def curve(centre: float, se: float, df: float | None = None) -> tuple[Floats, Floats]:
        along = np.sort(np.append(np.linspace(ends[0], ends[1], 400), centre))
        return along, height(two_sided_pvalue((along - centre) / se, df))

    def tint(name: str, usual: str) -> Any:
        return colour(name, first(given.get(name))) or usual

    ax = single_axes(ax, (6.5, 4.5))
    models = [model for model in MODELS if given.get(model, x[model])]
    if ("random" in models if prediction is None else prediction) and np.isfinite(x["seTE.predict"]):
        band = curve(x["TE.random"], x["seTE.predict"], float(x["df.predict"]))
        ax.fill_between(
            *band, height(0), color=tint("col_predict", "#cfe5f2"), lw=0, label="Range of prediction"
        )
    for effect, se in zip(effects, errors, strict=True) if study_results else ():
        ax.plot(*curve(effect, se), color=tint("col_study", str(0.8 - 0.5 * errors.min() / se)), lw=0.8)
    for model in models:
        df = float(x["df.random"]) if model == "random" else None
        line = {"color": tint(f"col_{model}", ACCENT if model == "common" else WARNING), "lw": 2.2}
        ax.plot(*curve(x[f"TE.{model}"], x[f"seTE.{model}"], df), label=x[f"text.{model}"], **line)
    for level in levels:
        ax.axhline(height(level), color=MUTED, lw=0.6, ls="--")
    right = ax.secondary_yaxis("right")
    right.set_yticks(height(levels), [f"p = {level:g}" for level in levels], fontsize=FONT_SIZE - 2)
    if x["null.effect"] == 0:
        ax.axvline(0, color=MUTED, lw=0.8)
    lowest = height(0 if kind == "pvalue" else min(levels.min(), 0.001) / 2)
    ax.set(xlim=ends, ylim=(lowest, height(1)))
    if study_results and labels is not False:
        _label_peaks(ax, effects, names := _names(x, labels)[studies])
        ax.set_title(main or "", pad=30 + 4.5 * max(map(len, names)), parse_math=False)
        main = None
    label_ticks(ax.xaxis, np.exp if scale.is_logarithmic else None)
    quantity = scale.title if scale.is_logarithmic else scale.analysed_title
    label_axes(ax, xlab or quantity or "Effect", ylab or ("p-value" if kind == "pvalue" else "−|z|"), main)
    if legend and ax.get_legend_handles_labels()[0]:
        add_legend(ax, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3)
    return ax


def _label_peaks(ax: Axes, effects: Floats, names: Any) -> None:
    """Above the plot, in the order of the effects and evenly spaced, with a line to each peak."""
    from parity.plots._internal import FONT_SIZE, LITERAL, MUTED

    low, high = ax.get_xlim()
    order = [j for j in np.argsort(effects) if low <= effects[j] <= high]
    style = {"ha": "center", "va": "bottom", "fontsize": FONT_SIZE - 2, **LITERAL}
    style |= {"rotation": 90 if max(map(len, names)) > 3 or len(order) > 25 else 0}
    line = {"arrowstyle": "-", "color": MUTED, "lw": 0.5, "relpos": (0.5, 0), "patchA": None, "shrinkB": 0}
    for j, place in zip(order, np.linspace(0, 1, len(order) + 2)[1:], strict=False):
        peak = ((effects[j] - low) / (high - low), 1)
        ax.annotate(names[j], peak, (place, 1.08), "axes fraction", arrowprops=line, **style)


def _names(x: Meta, labels: Any) -> Any:
    """The studies' labels, or their numbers. By default, labels are shown only if all are short."""
    names = texts(x["studlab"])
    usual = "studlab" if max(map(len, names)) <= 3 else "id"
    kind = chosen("labels", labels if isinstance(labels, str) else usual, ("id", "studlab"))
    return np.array(names if kind == "studlab" else texts(np.arange(len(names)) + 1))
