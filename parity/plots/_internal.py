"""What the other packages may use of `parity.plots`, beside its public names."""

from parity.plots._baujat import draw_baujat
from parity.plots._bubble import draw_bubble, rows_along
from parity.plots._forest_sheet import ForestSheet
from parity.plots._funnel import Shading, draw_funnel, funnel_points, outline_funnel
from parity.plots._influence import INFLUENCE_MEASURES, draw_dfbetas
from parity.plots._labbe import draw_labbe
from parity.plots._layout import new_figure, panels, single_axes
from parity.plots._points import MAX_LABELS, label_points
from parity.plots._radial import draw_radial, radial_points
from parity.plots._residuals import draw_qq
from parity.plots._studies import PlottedStudies
from parity.plots._style import ACCENT, FAINT, FONT_SIZE, INK, LITERAL, MUTED, WARNING, add_legend, label_axes
from parity.plots._symbols import Symbols, bubbles, dots, scatter
from parity.plots._ticks import applied, label_ticks, signed

__all__ = [
    "ACCENT",
    "FAINT",
    "FONT_SIZE",
    "INFLUENCE_MEASURES",
    "INK",
    "LITERAL",
    "MAX_LABELS",
    "MUTED",
    "WARNING",
    "ForestSheet",
    "PlottedStudies",
    "Shading",
    "Symbols",
    "add_legend",
    "applied",
    "bubbles",
    "dots",
    "draw_baujat",
    "draw_bubble",
    "draw_dfbetas",
    "draw_funnel",
    "draw_labbe",
    "draw_qq",
    "draw_radial",
    "funnel_points",
    "label_axes",
    "label_points",
    "label_ticks",
    "new_figure",
    "outline_funnel",
    "panels",
    "radial_points",
    "rows_along",
    "scatter",
    "signed",
    "single_axes",
]
