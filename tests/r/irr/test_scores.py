import numpy as np
import pandas as pd
import pytest
from scipy import stats

from parity._evidence.score_data import SHROUT_FLEISS, drawn
from parity._rsession.expressions import Call, to_r
from parity.errors import ConvergenceWarning, DegenerateDataWarning, InputError, UnsupportedError
from parity.r import irr, psych
from parity.validation.contracts import evaluate

GAPS = drawn(1, 12, 4, missing=0.15)


@pytest.mark.live
@pytest.mark.parametrize(
    "call",
    [
        Call("irr::icc", (SHROUT_FLEISS,)),
        Call("irr::icc", (SHROUT_FLEISS, "t", "c", "a", 0.2, 0.9)),
        Call("irr::finn", (SHROUT_FLEISS, 10)),
        Call("irr::kendall", (SHROUT_FLEISS,)),
        Call("irr::iota", ([SHROUT_FLEISS], "q", True)),
        Call("irr::relInterIntra", (SHROUT_FLEISS, 2)),
    ],
    ids=lambda call: call.function,
)
def test_results_print_as_in_r(r_session, call):
    printed = r_session.ask(f'paste(capture.output(print({to_r(call)})), collapse = "\\n")')["value"]
    printed = printed.replace("    rhohat", "   rhohat")  # R gives the later lines a stray space
    assert repr(evaluate(call)).splitlines() == [line.rstrip() for line in printed.splitlines()]


def test_tiny_p_values_keep_their_digits():
    result = irr.rater_bias([[5, 200], [0, 5]])
    assert result.p_value == pytest.approx(stats.chi2.sf(200, 1), rel=1e-12, abs=0)
    result = irr.meancor(drawn(2, 100, 2))
    assert 0 < result.p_value == pytest.approx(2 * stats.norm.sf(result.statistic), rel=1e-12, abs=0)


def test_independent_raters_are_rejected_at_the_stated_rate():
    samples = np.random.default_rng(0).normal(size=(2000, 15, 4))
    assert np.mean([irr.meancor(x).p_value < 0.05 for x in samples]) == pytest.approx(0.05, abs=0.015)
    biased = samples + np.arange(4)
    assert np.mean([irr.icc(x, "t", "a").p_value < 0.05 for x in biased]) == pytest.approx(0.05, abs=0.015)


def test_a_crosstab_is_read_by_position_with_a_warning():
    table = pd.crosstab(np.array([8, 8, 9, 9, 8, 9]), np.array([9, 9, 10, 10, 10, 9]))
    with pytest.warns(DegenerateDataWarning, match="read by position"):
        assert dict(irr.rater_bias(table)) == dict(irr.rater_bias(table.to_numpy()))


def test_an_icc_past_the_pole_is_the_formulas_with_a_warning():
    with pytest.warns(DegenerateDataWarning, match="above 1"):
        result = irr.icc([[1, 4], [2, 3], [3, 2], [4, 2]], "twoway", "agreement", "average")
    assert result.value == pytest.approx(5.09, abs=0.005)


def test_a_crosstab_that_is_not_square_is_not_read_as_ratings():
    first, second = [1, 1, 3, 3, 1], [1, 2, 3, 2, 3]
    table = pd.crosstab(np.array(first), np.array(second))
    with pytest.raises(InputError, match="cross-table"):
        irr.rater_bias(table)


def test_missing_values_of_every_kind_are_dropped():
    lists = np.where(np.isnan(GAPS), None, GAPS).tolist()
    for data in (lists, pd.DataFrame(GAPS).convert_dtypes(), pd.DataFrame(lists, dtype=object)):
        assert dict(irr.icc(data)) == dict(irr.icc(GAPS))


@pytest.mark.parametrize(
    ("function", "options", "name"),
    [
        (psych.alpha, {"n_iter": 100}, "n.iter"),
        (psych.alpha, {"na.rm": False}, "na.rm"),
        (psych.alpha, {"keys": [1, 2, 1, 1]}, "keys"),
        (psych.ICC, {"missing": False, "lmer": False}, "missing"),
        (irr.relInterIntra, {"nrater": 2}, "missing"),
        (irr.icc, {"digits": 2}, "digits"),
    ],
)
def test_what_is_not_supported_is_named(function, options, name):
    with pytest.raises(UnsupportedError, match=name):
        function(GAPS, **options)


def test_bad_numbers_are_refused():
    with pytest.raises(InputError, match="row 1, column 0 is infinite"):
        irr.icc([[1, 2], [np.inf, 3]])
    with pytest.raises(InputError, match="negative"):
        irr.rater_bias([[1, -2], [2, 3]])


def test_changes_to_the_items_are_announced():
    with pytest.warns(DegenerateDataWarning, match=r"Items \[5\] have no variance"):
        psych.alpha(np.column_stack([SHROUT_FLEISS, np.ones(6)]))
    with pytest.warns(DegenerateDataWarning, match="reversed"):
        psych.alpha(SHROUT_FLEISS * [1, 1, 1, -1], check_keys=True)


def test_reml_without_error_gives_the_variances_of_the_effects():
    subjects, raters = np.arange(12.0), np.arange(GAPS.shape[1]) / 10
    found = psych.ICC(np.where(np.isnan(GAPS), np.nan, subjects[:, None] + raters)).lme["variance"]
    assert found.iloc[:2].tolist() == pytest.approx([subjects.var(ddof=1), raters.var(ddof=1)], rel=1e-12)
    assert found["Residual"] == 0


def test_reml_says_when_it_does_not_converge():
    nearly = np.where(np.isnan(GAPS), np.nan, np.arange(12.0)[:, None] + 1e-7 * GAPS)
    with pytest.warns(ConvergenceWarning):
        assert psych.ICC(nearly).results["ICC"].tolist() == pytest.approx([1] * 6)
