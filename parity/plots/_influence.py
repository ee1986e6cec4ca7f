"""Panels of the measures of influence."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from parity import meta
from parity._core.checks import check_choice
from parity._core.messages import Argument
from parity._core.types import Bools, Floats
from parity.errors import InputError
from parity.plots._layout import new_figure, panels
from parity.plots._points import label_points
from parity.plots._studies import Fitted, model_of
from parity.plots._style import INK, MUTED, WARNING, label_axes, styled_axes

INFLUENCE_MEASURES = {
    "studentized": "Studentized residual",
    "dffits": "DFFITS",
    "cooks_distance": "Cook's distance",
    "covariance_ratio": "Covariance ratio",
    "tau2_without": "τ² without the study",
    "q_without": "Q without the study",
    "leverage": "Leverage",
    "weight": "Weight (%)",
}
_NAMED = 4


def influence(
    result: Fitted | meta.Influence,
    *,
    measures: Sequence[str] = tuple(INFLUENCE_MEASURES),
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """One panel for each measure of `meta.influence`, by study. In R: `plot(influence(res))`.

    Influential studies are coloured, and the first panel names the most extreme of them. A dotted line marks
    the value of a study with no unusual influence.

    Parameters
    ----------
    result
        A fit, pooled agreement, a trim-and-fill result, or the result of `meta.influence`.
    measures
        The fields of `meta.Influence` to draw; by default eight.
    axes
        Axes for each measure; by default those of a new figure.

    Returns
    -------
    list of matplotlib.axes.Axes
        The panels, in the order of the measures.

    References
    ----------
    Viechtbauer and Cheung (2010). Outlier and influence diagnostics for meta-analysis. *Research Synthesis
    Methods* 1(2), 112-125.

    Examples
    --------
    >>> from parity import meta
    >>> len(influence(meta.fit([0.1, 0.2, 0.15, 0.9], [0.02, 0.02, 0.03, 0.02])))
    8
    """
    found = (
        result
        if isinstance(result, meta.Influence)
        else meta.influence(model_of(result, "An influence plot"))
    )
    names = [check_choice("measures", name, INFLUENCE_MEASURES) for name in np.atleast_1d(measures).tolist()]
    if not names or (axes is not None and np.size(np.array(axes)) != len(names)):
        raise InputError(
            "Give one measure or more, and as many ", Argument("axes"), " as ", Argument("measures"), "."
        )
    if axes is None:
        axes = _new_panels(len(names))
    axes = list(map(styled_axes, np.ravel(np.array(axes))))
    (k, p), marked = found.dfbetas.shape, found.influential
    x = np.arange(1.0, k + 1)
    neutral = {"studentized": 0, "dffits": 0, "covariance_ratio": 1, "leverage": p / k, "weight": 100 / k}
    for ax, name in zip(axes, names, strict=True):
        _draw_by_study(ax, getattr(found, name), marked, neutral.get(name))
        label_axes(ax, "Study" if ax in axes[-2:] else None, title=INFLUENCE_MEASURES[name])
    first = getattr(found, names[0])
    named = [i for i in np.argsort(-found.cooks_distance) if marked[i] and np.isfinite(first[i])][:_NAMED]
    label_points(axes[0], x[named], first[named], [found.labels[i] for i in named])
    return axes


def draw_dfbetas(found: meta.Influence, coefficients: Mapping[int, str]) -> list[Axes]:
    """A new figure, with a panel for each of the coefficients, which are given by position and name."""
    axes = _new_panels(len(coefficients))
    for ax, (j, name) in zip(axes, coefficients.items(), strict=True):
        _draw_by_study(ax, found.dfbetas[:, j], found.influential, 0)
        label_axes(ax, "Study", title=f"DFBETAS of {name}")
    return axes


def _new_panels(count: int) -> list[Axes]:
    across = min(2, count)
    return panels(new_figure((3.0 + 2.2 * across, 0.8 + 1.6 * math.ceil(count / across))), count, across)


def _draw_by_study(ax: Axes, values: Floats, marked: Bools, neutral: float | None) -> None:
    x = np.arange(1.0, len(values) + 1)
    ax.plot(x, values, "o-", color=MUTED, mfc=INK, mew=0, lw=0.6, ms=4 if len(x) <= 50 else 2.2)
    ax.plot(x[marked], values[marked], "D", color=WARNING, mew=0, ms=5)
    if neutral is not None:
        ax.axhline(neutral, color=MUTED, lw=0.7, ls=":")
    ax.margins(y=0.12)
    ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True))
