"""What the twins of the package meta print and draw, and which method a generic chooses."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parity._evidence.meta.data import analysed, column, trials
from parity._rsession.expressions import Call, Code, to_r
from parity._rsession.session import value_of
from parity._rsession.values import decode
from parity.errors import InputError, UnsupportedError
from parity.r import meta, metafor
from parity.validation.contracts import evaluate

DATA = trials(3, 6)
ODDS = meta.metabin("events1", "n1", "events2", "n2", "author", data=DATA, sm="OR", prediction=True)
BY_REGION = meta.update(ODDS, subgroup="region")
MODEL = metafor.rma(DATA.effect, sei=DATA.se)


def lines(ax):
    """The texts of a forest plot, row by row from the top, and from left to right."""
    ax.figure.draw_without_rendering()
    rows = {}
    for text in sorted(ax.texts, key=lambda text: text.get_window_extent().x0):
        rows.setdefault(text.get_position()[1], []).append(text.get_text().replace("−", "-"))
    return [" ".join(rows[y]) for y in sorted(rows, reverse=True) if y <= 0]


def row_of(x, label):
    """A printed row's estimate and limits, to the two decimals of a plot."""
    line = next(line for line in repr(meta.summary(x)).splitlines() if line.startswith(label))
    return "{:.2f} [{:.2f}; {:.2f}]".format(*map(float, re.findall(r"-?\d+\.\d{4}", line)[:3]))


def test_a_forest_has_the_counts_and_the_printed_results():
    drawn, first = lines(meta.forest(ODDS)), DATA.iloc[0]
    assert drawn[0].startswith(f"Trial A {first.events1} {first.n1} {first.events2} {first.n2} ")
    assert row_of(ODDS, "Trial A") in drawn[0]
    assert drawn[6] == f"Common effect model {DATA.n1.sum()} {DATA.n2.sum()} {row_of(ODDS, 'Common')} 100.0%"
    assert drawn[7] == f"Random effects model {row_of(ODDS, 'Random')} 100.0%"
    assert drawn[8].startswith("Prediction interval [")
    assert drawn[9].startswith(f"Heterogeneity: I² = {100 * ODDS.I2:.1f}%, τ² = {ODDS.tau2:.4f}")


def test_the_studies_stand_where_their_effects_are():
    ax = meta.forest(ODDS, sortvar="-TE", xlim=[0.1, 10])
    squares = next(each for each in ax.collections if len(each.get_offsets()) == 6)
    np.testing.assert_allclose(squares.get_offsets()[:, 0], np.sort(ODDS.TE)[::-1])
    np.testing.assert_allclose(np.exp(ax.get_xlim()), [0.1, 10])


def test_subgroups_have_their_own_results_and_a_test():
    drawn = lines(meta.forest(BY_REGION, common=False, prediction=False, leftcols=["studlab"]))
    assert [line.split()[1] for line in drawn[1:4]] == ["A", "C", "E"]
    assert (drawn[0], drawn[6]) == ("region = south", "region = north")
    assert f" {np.exp(BY_REGION['TE.random.w']['south']):.2f} [" in drawn[4]
    assert drawn[-1].startswith(f"Test for subgroup differences: χ² = {BY_REGION.Q_b_random:.2f}, df = 1")
    assert lines(meta.forest(BY_REGION, sort_subgroup=True))[0] == "region = north"
    assert not any("Trial" in line for line in lines(meta.forest(BY_REGION, layout="subgroup")))


def test_columns_come_from_the_data_and_follow_the_subset():
    some = meta.update(ODDS, subset=[2, 4, 5])
    ax = meta.forest(
        some, sortvar="year", leftcols=["author", "year"], leftlabs=["Who", "When"], rightcols=False
    )
    expected = DATA.iloc[[1, 3, 4]].sort_values("year")
    assert lines(ax)[:4] == [*(expected.author + " " + expected.year.astype(str)), "Common effect model"]
    assert {"Who", "When"} <= {text.get_text() for text in ax.texts}
    with pytest.raises(InputError, match="'dose'"):
        meta.forest(ODDS, leftcols=["dose"])


@pytest.mark.parametrize("layout", ["meta", "RevMan5", "JAMA", "BMJ"])
def test_no_text_of_a_forest_overlaps_another_or_leaves_the_figure(layout):
    ax = meta.forest(
        BY_REGION, layout=layout, label_e="A treatment with a long name", label_left="Favours it"
    )
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent().padded(-2) for text in ax.texts if text.get_text()]
    assert max(box.count_overlaps(boxes) for box in boxes) == 1
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.get_points())


def test_style_is_never_refused_and_missing_content_is(tmp_path):
    older = {
        "comb.fixed": False,
        "col.by": "grey40",
        "colgap.forest": "1cm",
        "fs.hetstat": 8,
        "just": "center",
    }
    assert not any(
        "Common" in line for line in lines(meta.forest(BY_REGION, **older, file=tmp_path / "f.svg"))
    )
    assert "region = south" in (tmp_path / "f.svg").read_text(encoding="utf-8")
    with pytest.raises(UnsupportedError, match="`rob`"):
        meta.forest(ODDS, rob=["low"])


def test_a_forest_of_refits_has_a_row_for_each():
    refits = meta.metainf(ODDS)
    drawn = lines(meta.forest(refits))
    assert drawn[0].startswith(f"Omitting Trial A {np.exp(refits.TE[0]):.2f} [")
    assert drawn[6].startswith(f"Common effect model {row_of(ODDS, 'Common')}")


def test_a_funnel_returns_its_points_and_contours():
    filled = meta.trimfill(ODDS, left=False)
    drawn = meta.funnel(filled, type="contour")
    np.testing.assert_allclose([drawn.xvals, drawn.yvals], [np.exp(filled.TE), filled.seTE])
    assert drawn.text_contour.tolist() == ["0.1 > p > 0.05", "0.05 > p > 0.01", "< 0.01"]
    np.testing.assert_array_equal(meta.funnel(ODDS, yaxis="size").yvals, DATA.n1 + DATA.n2)


def test_a_bubble_plot_has_the_fitted_line_or_the_levels():
    model = meta.metareg(ODDS, "year")
    x, y = meta.bubble(model).lines[0].get_data()
    np.testing.assert_allclose(y, model.beta.iloc[0, 0] + model.beta.iloc[1, 0] * x)
    ax = meta.bubble(meta.metareg(BY_REGION))
    assert (ax.get_xlabel(), [tick.get_text() for tick in ax.get_xticklabels()]) == (
        "region",
        ["north", "south"],
    )


def test_baujat_splits_q_and_takes_the_influence_from_the_refits():
    pooled = meta.update(ODDS, method="Inverse")
    points, without = meta.baujat(pooled), meta.update(pooled, exclude=[1])
    assert points.x.sum() == pytest.approx(pooled.Q)
    assert points.y[0] == pytest.approx(((without.TE_common - pooled.TE_common) / without.seTE_common) ** 2)


def test_the_lines_of_radial_and_labbe_have_the_common_effect():
    x, y = meta.radial(ODDS, level=0.95).lines[1].get_xydata()[-1]
    assert y / x == pytest.approx(ODDS.TE_common)
    control, treated = meta.labbe(ODDS).lines[1].get_data()
    np.testing.assert_allclose(meta.p2logit(treated) - meta.p2logit(control), ODDS.TE_common)


def test_printing_takes_decimals_and_leaves_the_result_as_it_was():
    before = repr(ODDS)
    for result in (ODDS, meta.summary(ODDS)):
        text = result.to_string(digits=2, common=False)
        assert row_of(ODDS, "Random") in " ".join(text.split())
        assert "Common effect model " not in text
    assert repr(ODDS) == before


def test_printing_takes_older_names_and_passes_over_wording():
    expected = ODDS.to_string(random=False)
    assert ODDS.to_string(comb_rand=False, text_tau2="τ²") == expected != repr(ODDS)
    assert repr(meta.summary(ODDS, comb_random=False)) == repr(meta.summary(ODDS))
    assert ODDS.to_string(ma=False) == repr(ODDS)
    assert "Random effects" not in meta.summary(ODDS).to_string(ma=False)
    with pytest.raises(UnsupportedError, match="`level`"):
        ODDS.to_string(level=0.9)


def test_shrunken_effects_print_on_the_scale_that_is_asked_for():
    first = meta.blup(ODDS).blup[0]
    assert f"{np.exp(first):.4f}" in repr(meta.blup(ODDS))
    assert f"{first:.4f}" in repr(meta.blup(ODDS, backtransf=False))


def test_a_refused_setting_changes_none():
    with pytest.raises(InputError, match="`level`"):
        meta.settings_meta(smbin="OR", level=95)
    assert meta.gs("smbin") == "RR"


def test_the_line_of_a_bias_test_starts_at_the_bias():
    _, ax = plt.subplots()
    test = meta.metabias(ODDS, k_min=5, plotit=True, ax=ax)
    assert ax.lines[1].get_xydata()[0].tolist() == [0, test.estimate["bias"]]


def test_a_model_of_metafor_gets_metafors_method():
    assert repr(meta.trimfill(MODEL)) == repr(metafor.trimfill(MODEL))
    assert repr(meta.summary(MODEL)) == repr(metafor.summary(MODEL))
    assert meta.funnel(MODEL).equals(metafor.funnel(MODEL))
    assert type(meta.forest(MODEL)) is type(metafor.forest(MODEL))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(["REML", "PM", "DL"]), st.sampled_from(["classic", "HK"]))
def test_the_last_cumulative_step_is_the_analysis(seed, method, interval):
    m = meta.metagen("effect", "se", data=trials(seed, 5), method_tau=method, method_random_ci=interval)
    steps = meta.metacum(m, "random", sortvar="year")
    for name in ("TE", "lower", "pval", "tau2", "upper.tau2", "lower.I2", "Rb", "w", "upper.predict"):
        assert steps[name][-1] == pytest.approx(steps[f"{name}.pooled"], rel=1e-8, abs=1e-12), name


_EXACT = {"method_tau": "HE", "method_tau_ci": "", "studlab": column("author")}  # No solver moves a digit.
PRINTED = {
    "odds": analysed(
        "metabin", DATA, sm="OR", prediction=True, subgroup=column("region"), title="T", **_EXACT
    ),
    "differences": analysed("metacont", DATA, common=False, hakn=True, exclude=column("2"), **_EXACT),
    "proportions": analysed("metaprop", DATA, sm="PFT", pscale=100, **_EXACT),
    "efficacy": analysed("metainc", DATA, sm="VE", level_ma=0.9, **_EXACT),
    "correlations": analysed("metacor", DATA, backtransf=False, **_EXACT),
}
PRINTED = {name: Call("meta::summary.meta", (call,)) for name, call in PRINTED.items()} | {
    "filled": Call("meta::trimfill", (analysed("metabin", DATA, sm="OR", **_EXACT),)),
    "shrunken": Call("meta::blup.meta", (PRINTED["differences"],)),
    "refits": Call("meta::metainf", (PRINTED["odds"], "random")),
    "test": Call("meta::metabias", (PRINTED["proportions"],), {"k.min": 3}),
}


@pytest.mark.live
@pytest.mark.parametrize("name", PRINTED)
def test_results_print_as_in_r(name, r_session):
    def tables(text):
        return [line.split() for line in text.partition("Details")[0].splitlines() if line.strip()]

    source = to_r(
        Code("{options(width = 200); paste(capture.output($1), collapse = '\\n')}", (PRINTED[name],))
    )
    source = source.replace("meta::summary.meta", "summary").replace("meta::blup.meta", "metafor::blup")
    in_r = decode(value_of(r_session.ask(source)))
    assert tables(repr(evaluate(PRINTED[name]))) == tables(in_r)
