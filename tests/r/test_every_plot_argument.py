"""Each argument of each plot's twin changes the picture, and arguments of mere style are accepted."""

import inspect

import matplotlib.pyplot as plt
import numpy as np
import pytest

from parity.errors import UnsupportedError
from parity.r import metafor
from parity.r.metafor._influence import InflRmaUni

Y, V, AGE = [0.1, 0.52, 0.31, 1.1], [0.02, 0.03, 0.02, 0.04], [30, 25, 41, 38]
FIT, SLOPED = metafor.rma(Y, V), metafor.rma(Y, V, mods=np.column_stack([AGE, [1, 0, 0, 2]]), method="EE")
LOW, HIGH, NAMES = np.subtract(Y, 1), np.add(Y, 1), list("abcd")


def power(x, base=2):
    return base**x


def addpoly(**arguments):
    metafor.forest(FIT, ylim=[-6, 7])
    metafor.addpoly(**arguments)


TITLES = {"xlab": "x", "main": "title", "atransf": power}
FRAME = {"xlim": [-3, 3], "ylim": [-3, 9], "xlab": "x", "ylab": "y", "main": "title"}
SYMBOLS = {"pch": 17, "col": "tomato3", "bg": "red"}
CELLS = {"ai": [0, 9, 4], "bi": [20, 11, 30], "ci": [6, 2, 12], "di": [14, 18, 22]}
TABLES = metafor.rma(measure="OR", **CELLS)
# For each plot, pairs of a call and of arguments that must each change its picture.
CHANGES = {
    "forest": [
        (
            {"x": FIT},
            TITLES
            | {"x": SLOPED, "annotate": False, "addfit": False, "addpred": True, "showweights": True}
            | {"header": False, "alim": [-3, 3], "olim": [0, 1], "ylim": [-5, 9], "at": [0, 2], "level": 80}
            | {"refline": 1, "digits": 3, "slab": NAMES, "mlab": ["All"], "ilab": AGE, "order": "obs"}
            | {"transf": power, "rows": 6, "psize": 1, "colout": "red", "col": "red", "border": "red"}
            | {"shade": True, "addcred": True, "predstyle": "dist", "efac": 2, "pch": 19, "top": 4},
        ),
        ({"x": FIT, "transf": power, "shade": True}, {"targs": 3, "colshade": "red"}),
        (
            {"x": FIT, "ilab": np.column_stack([AGE, [1, 20, 300, 4]])},
            {"ilab_lab": ["a", "b"], "ilab_xpos": [2, 1], "ilab_pos": 4},
        ),
        (
            {"x": FIT, "order": "rstandard", "predstyle": "shade"},
            {"decreasing": True, "pi_type": "Riley", "predtype": "t"},
        ),
        ({"x": Y, "vi": V}, {"vi": V[::-1], "subset": [1, 2]}),
        ({"x": Y, "sei": V}, {"sei": V[::-1]}),
        ({"x": Y, "ci_lb": LOW, "ci_ub": HIGH}, {"ci_lb": LOW - 1, "ci_ub": HIGH + 1}),
    ],
    "addpoly": [
        (
            {"x": FIT},
            {"x": metafor.rma(Y, V, method="EE"), "row": -3, "rows": -3, "level": 80, "annotate": False}
            | {"addpred": True, "digits": 3, "mlab": "All", "transf": power, "atransf": power}
            | {"col": "red", "border": "red", "addcred": True, "predstyle": "polygon", "efac": 2},
        ),
        ({"x": FIT, "predstyle": "bar"}, {"pi_type": "Riley", "predtype": "t"}),
        ({"x": 0.5, "vi": 0.01, "atransf": power}, {"vi": 0.02, "targs": 3}),
        ({"x": 0.5, "sei": 0.1}, {"sei": 0.2}),
        (
            {"x": 0.5, "ci_lb": 0.4, "ci_ub": 0.6, "pi_lb": 0.2, "pi_ub": 0.8},
            {"ci_lb": 0.3, "ci_ub": 0.7, "pi_lb": 0.1, "pi_ub": 0.9},
        ),
    ],
    "funnel": [
        (
            {"x": FIT},
            TITLES
            | {"x": SLOPED, "yaxis": "vi", "xlim": [-3, 3], "ylim": [0, 1], "ylab": "y", "at": [0, 1]}
            | {"digits": 3, "level": 80, "addtau2": True, "back": "red", "shade": "red", "refline": 0}
            | {"col": "red", "label": True, "legend": "topleft", "pch": 17, "bg": 2, "refline2": 0.3},
        ),
        ({"x": SLOPED, "refline2": 0.1}, {"level2": 80, "lty2": "solid", "type": "rstudent"}),
        ({"x": Y, "vi": V, "label": True}, {"vi": V[::-1], "subset": [1, 2], "slab": NAMES}),
        ({"x": Y, "sei": V, "atransf": power}, {"sei": V[::-1], "targs": 3}),
        ({"x": FIT, "yaxis": "ni", "ni": AGE}, {"ni": AGE[::-1]}),
    ],
    "regplot": [
        (
            {"x": SLOPED, "mod": 2},
            TITLES
            | {"mod": 3, "ci": False, "xlim": [0, 50], "ylim": [-3, 3], "ylab": "y", "at": [0, 1]}
            | {"transf": power, "refline": 0.5, "label": True, "pred": False, "shade": False, "level": 80}
            | SYMBOLS
            | {
                "predlim": [30, 35],
                "xvals": [30, 35],
                "psize": 1,
                "grid": True,
                "lcol": "red",
                "legend": True,
            },
        ),
        (
            {"x": metafor.rma(Y, V, mods=AGE), "label": True, "transf": power},
            {"x": metafor.rma(Y[::-1], V, mods=AGE), "pi": True, "slab": NAMES, "targs": 3},
        ),
    ],
    "baujat": [
        (
            {"x": FIT},
            {"x": SLOPED, "symbol": 17, "grid": False, "col": "red", "bg": "red"} | FRAME,
        )
    ],
    "radial": [
        (
            {"x": FIT, "transf": power},
            {
                "x": TABLES,
                "center": True,
                "xlim": [0, 9],
                "zlim": [-9, 9],
                "xlab": "x",
                "zlab": "z",
                "level": 80,
            }
            | {"atz": [0], "aty": [0.5], "transf": np.exp, "targs": 3, "main": "title"}
            | SYMBOLS,
        )
    ],
    "qqnorm": [
        (
            {"y": FIT, "reps": 50},
            {
                "y": SLOPED,
                "type": "rstudent",
                "grid": True,
                "envelope": False,
                "level": 80,
                "bonferroni": True,
            }
            | {"reps": 20, "label": "all", "seed": 1}
            | FRAME
            | SYMBOLS,
        )
    ],
    "labbe": [
        (
            {"x": TABLES, "transf": power},
            {"x": metafor.rma_mh(**CELLS), "lim": [0, 2], "flip": True, "ci": True, "pi": True, "grid": "red"}
            | {"legend": True, "add": 1, "to": "all", "transf": np.exp, "targs": 3, "psize": 1}
            | FRAME
            | SYMBOLS,
        )
    ],
    "llplot": [
        (
            {"measure": "OR", "xvals": 30} | CELLS,
            {name: np.add(cell, 1) for name, cell in CELLS.items()}
            | {
                "subset": [1, 2],
                "xvals": 9,
                "scale": False,
                "lty": 3,
                "lwd": 4,
                "col": 2,
                "level": 80,
                "refline": 1,
            }
            | FRAME,
        ),
        (
            {"measure": "OR", "ai": [0, 2], "ci": [0, 5], "n1i": [9, 9], "n2i": [9, 9]},
            {"n1i": [9, 20], "n2i": [9, 20], "drop00": False},
        ),
        ({"measure": "GEN", "yi": "y", "vi": V, "data": {"y": Y}}, {"yi": V, "vi": Y, "data": {"y": V}}),
        ({"measure": "GEN", "yi": Y, "sei": V}, {"sei": Y}),
    ],
    "plot": [
        (
            {"x": metafor.influence(FIT), "plotinf": 1},
            {"x": metafor.influence(metafor.rma(V, Y)), "plotinf": 2, "plotdfbs": True},
        )
    ],
}


def picture(name, arguments):
    named = dict(arguments)
    if name == "addpoly":
        addpoly(**named)
    else:
        getattr(metafor, name)(**named)
    figure = plt.gcf()
    figure.set_dpi(40)
    figure.canvas.draw()
    pixels = bytes(figure.canvas.buffer_rgba())
    plt.close("all")
    return pixels


@pytest.mark.parametrize("name", CHANGES)
def test_every_argument_is_listed_and_no_other_is_taken(name):
    twin = metafor.plot.dispatch(InflRmaUni) if name == "plot" else getattr(metafor, name)
    listed = {argument for _, changes in CHANGES[name] for argument in changes}
    assert set(inspect.signature(twin).parameters) - {"ax", "looks"} == listed | {*CHANGES[name][0][0]}
    with pytest.raises(UnsupportedError, match="`unheard_of`"):
        twin(**CHANGES[name][0][0], unheard_of=1)


@pytest.mark.parametrize("name", CHANGES)
def test_no_plot_is_refused_for_its_style(name):
    style = {"cex": 0.8, "cex.lab": 1.2, "las": 1, "bty": "l", "font_main": 2, "steps": 7, "mgp": [2, 1, 0]}
    assert picture(name, CHANGES[name][0][0] | style)


@pytest.mark.parametrize("name", CHANGES)
def test_each_argument_changes_the_picture(name):
    for call, changes in CHANGES[name]:
        before = picture(name, call)
        assert picture(name, call) == before
        assert [key for key, value in changes.items() if picture(name, call | {key: value}) == before] == []


@pytest.mark.parametrize(
    ("draw", "named"),
    [
        (lambda: metafor.forest(FIT, vi=V), "vi"),
        (lambda: metafor.forest(metafor.cumul(FIT), level=80), "level"),
        (lambda: addpoly(x=FIT, sei=0.1), "sei"),
        (lambda: addpoly(x=metafor.predict(FIT), level=80), "level"),
    ],
)
def test_an_argument_that_cannot_apply_is_refused(draw, named):
    with pytest.raises(UnsupportedError, match=f"`{named}`"):
        draw()


def test_a_cumulative_plot_states_the_level_of_its_intervals():
    ax = metafor.forest(metafor.cumul(metafor.rma(Y, V, level=80))).native
    assert "Estimate [80% CI]" in [text.get_text() for text in ax.texts]


@pytest.mark.parametrize(("rows", "drawn"), [([5, 4, 1], [1, 4]), (5, [3, 4]), (None, [1, 2])])
def test_rows_close_up_over_a_missing_study_as_in_r(rows, drawn):
    assert metafor.forest([0.1, np.nan, 0.3], [0.02, 0.03, 0.02], rows=rows).rows.tolist() == drawn


@pytest.mark.filterwarnings("ignore::parity.errors.DegenerateDataWarning")
def test_a_study_without_sampling_error_is_drawn():
    assert metafor.forest([0, 0.3], sei=[0, 0.1]).rows.tolist() == [1, 2]
    assert len(metafor.forest(metafor.rma(Y, [0, *V[1:]])).rows) == 4
