"""`plot`, for a model and for the results of `influence`, `profile`, `cumul` and `selmodel`."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from parity.r._objects.generics import generic
from parity.r._objects.twin import match_arg
from parity.r.metafor._effect_arguments import chosen_rows
from parity.r.metafor._influence import InflRmaUni
from parity.r.metafor._leave1out import Refits
from parity.r.metafor._looks import check_looks, colour, dress, first, framed
from parity.r.metafor._options import Targs, Transf
from parity.r.metafor._plot_arguments import scales
from parity.r.metafor._profile import ProfileList, ProfileRma, draw_profiles
from parity.r.metafor._rma_base import Rma
from parity.r.metafor._rma_mh import RmaTables
from parity.r.metafor._rma_uni import RmaUni
from parity.r.metafor._selmodel import RmaSelmodel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HETEROGENEITY = {"tau2": "τ²", "I2": "I² (%)", "H2": "H²"}


@generic()
def plot(  # type: ignore[empty-body]
    x: InflRmaUni | Rma | ProfileRma | ProfileList | Refits | RmaSelmodel,
    plotinf: Any = True,
    *,
    plotdfbs: Any = False,
    qqplot: bool = False,
    yaxis: Literal["tau2", "I2", "H2"] | None = None,
    transf: Transf = None,
    atransf: Transf = None,
    targs: Targs = None,
    xlim: ArrayLike | None = None,
    ylim: ArrayLike | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    main: str | None = None,
    refline: bool = True,
    cline: bool | float = False,
    log: str = "",
    **looks: Any,
) -> "list[Axes]":
    """`base::plot`, which returns the panels.

    Of the result of `influence`: `plots.influence`, where `plotinf` picks among the 8 panels.
    `plotdfbs` picks the coefficients whose DFBETAS get a figure of their own.

    Of the result of `cumul`: the path of the estimate, against the measure of heterogeneity `yaxis`.

    Of the result of `selmodel`: the weight of each p-value.

    Of the result of `profile`: `plots.profile`, where `cline` marks the interval and `refline` the estimate.

    Of a model of `rma`, `rma_mh` or `rma_peto`: `plots.diagnostics`, where `qqplot` asks for the quantile
    plot.
    """


@plot.register(InflRmaUni)
def _influence(x: InflRmaUni, plotinf: Any = True, plotdfbs: Any = False, **looks: Any) -> "list[Axes]":
    from parity.plots import influence
    from parity.plots._internal import INFLUENCE_MEASURES, draw_dfbetas

    def picked(name: str, value: Any, count: int) -> list[int]:
        chosen = np.full(count, value) if isinstance(value, bool) else chosen_rows(name, value, None, count)
        return np.flatnonzero(chosen).tolist()

    check_looks("plot", looks)
    measures = [list(INFLUENCE_MEASURES)[j] for j in picked("plotinf", plotinf, len(INFLUENCE_MEASURES))]
    coefficients = {j: list(x["dfbs"])[j] for j in picked("plotdfbs", plotdfbs, x["p"])}
    panels = influence(x.native, measures=measures) if measures or not coefficients else []
    return panels + (draw_dfbetas(x.native, coefficients) if coefficients else [])


@plot.register(Refits)
def _cumulative(
    x: Refits,
    yaxis: Literal["tau2", "I2", "H2"] | None = None,
    xlim: ArrayLike | None = None,
    ylim: ArrayLike | None = None,
    *,
    transf: Transf = None,
    atransf: Transf = None,
    targs: Targs = None,
    **looks: Any,
) -> "list[Axes]":
    from parity.plots._internal import INK, MUTED, applied, label_points, label_ticks

    check_looks("plot", looks.keys() - {"cols", "grid", "at"})
    name = match_arg(
        "yaxis", yaxis or ("tau2" if "tau2" in x else "I2"), [n for n in _HETEROGENEITY if n in x]
    )
    placed, labelled = scales(transf, atransf, targs)
    estimates, heights = applied(placed, np.atleast_1d(x["estimate"])), np.atleast_1d(x[name])
    ax = framed(None, xlim, ylim)
    ax.plot(estimates, heights, color=MUTED, lw=0.8, zorder=1)
    ax.scatter(
        estimates,
        heights,
        25,
        np.linspace(0.15, 1, len(heights)),
        cmap="Greys",
        vmin=0,
        edgecolors=INK,
        lw=0.5,
    )
    label_ticks(ax.xaxis, labelled)
    dress(ax, {"xlab": "Overall estimate", "ylab": _HETEROGENEITY[name]} | looks)
    label_points(ax, estimates[[0, -1]], heights[[0, -1]], ["First", "Last"])
    return [ax]


@plot.register(RmaSelmodel)
def _selection(
    x: RmaSelmodel, xlim: ArrayLike | None = None, ylim: ArrayLike | None = None, **looks: Any
) -> "list[Axes]":
    from parity.plots._internal import ACCENT

    check_looks("plot", looks)
    pvalues = np.linspace(0.001, 1, 1000)
    ax = framed(None, (0, 1) if xlim is None else xlim, ylim)
    weights = x.native.selection.weight(pvalues, np.atleast_1d(x["delta"]))
    ax.plot(pvalues, weights, color=colour("col", first(looks.get("col"))) or ACCENT)
    ax.set_ylim(bottom=0 if ylim is None else None)
    dress(ax, {"xlab": "p-value", "ylab": "Relative likelihood of selection"} | looks)
    return [ax]


@plot.register(RmaUni)
@plot.register(RmaTables)
def _model(x: Rma, qqplot: bool = False, **looks: Any) -> "list[Axes]":
    from parity.plots import diagnostics

    check_looks("plot", looks)
    return diagnostics(x.ordinary().native, quantiles=qqplot)


plot.register(ProfileRma)(draw_profiles)
plot.register(ProfileList)(draw_profiles)
