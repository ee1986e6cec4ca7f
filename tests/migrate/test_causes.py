"""A difference is put down to R's floating-point error, or to an earlier one, only within bounds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from parity._rsession.expressions import Call
from parity.migrate._calls import _substituted
from parity.migrate._explain import Cause, CheckedCell, inheriting, undetermined
from parity.migrate._migrate import migrate
from parity.migrate._scatter import within_scatter
from parity.r import clubSandwich, metafor
from parity.validation._internal import Answer, Case, Cell, Verdict

CASE = Case("sum", Call("base::sum", ([0.1, 0.7, 3.0, 0.1],)))


def scattered(ours, in_reruns):
    cell = Cell("x", ours, 1.0, 0, "", Verdict.MISMATCH)
    return within_scatter([cell], CASE, Answer({"x": 1.0}), lambda case: Answer({"x": in_reruns}))


def test_r_must_move_nearly_as_far():
    assert scattered(1 + 1e-7, 1 - 2e-8) == {"x"}
    assert not scattered(1 + 1e-7, 1 - 2e-9)
    assert not scattered(1 + 1e-7, 1.0)


def test_a_larger_difference_is_never_scatter():
    assert not scattered(1.001, 1.002)
    assert not scattered(None, 1.002)


def test_only_the_last_bits_of_fractions_change():
    seen = []
    within_scatter([Cell("x", 1 + 1e-7, 1.0, 0, "", Verdict.MISMATCH)], CASE, Answer({"x": 1.0}), seen.append)
    data = np.array([case.call.args[0] for case in seen])
    assert (data != CASE.call.args[0]).any()
    assert np.allclose(data, CASE.call.args[0], rtol=2e-15, atol=0)
    assert (data[:, 2] == 3).all()
    assert (data[:, 0] == data[:, 3]).all()


@pytest.mark.live
def test_a_year_among_the_moderators_is_no_mismatch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(3)
    studies = {"yi": random.normal(size=20), "vi": random.uniform(0.02, 0.2, 20)}
    studies |= {"year": random.integers(2015, 2021, 20), "arm": ["no drug", "low-dose"] * 10}
    pd.DataFrame(studies).to_csv("studies.csv")
    script = Path("analysis.R")
    script.write_text("influence(metafor::rma(yi, vi, mods = ~ year * arm, data = read.csv('studies.csv')))")
    migration = migrate(script)
    assert not migration.mismatched
    assert Cause.SCATTER in {checked.finding for checked in migration.outcomes[-1].cells}


def checked(ours, theirs, finding):
    return CheckedCell(Cell("x", ours, theirs, 0, "", Verdict.MISMATCH), finding)


@pytest.mark.parametrize(
    ("cause", "later", "finding"),
    [
        (Cause.IMPRECISION, 2.0001, Cause.INHERITED),
        (Cause.IMPRECISION, 2.001, Cause.MISMATCH),
        (Cause.IMPRECISION, None, Cause.MISMATCH),
        (Cause.SOLVER, 2.0001, Cause.MISMATCH),
        (Cause.MISMATCH, 2.0001, Cause.MISMATCH),
    ],
)
def test_only_a_like_difference_follows_from_an_explained_one(cause, later, finding):
    (found,) = inheriting([checked(later, 2.0, Cause.MISMATCH)], [checked(1.00001, 1.0, cause)])
    assert found.finding is finding


def test_a_matching_component_passes_its_difference_on():
    later, earlier = [checked(2.0001, 2.0, Cause.MISMATCH)], [checked(1.00001, 1.0, Cause.MATCH)]
    assert inheriting(later, earlier, ["x"])[0].finding is Cause.INHERITED
    assert inheriting(later, earlier, ["se"])[0].finding is Cause.MISMATCH


def test_a_robust_covariance_with_rs_numbers_still_serves_a_test():
    fit = metafor.rma([0.1, 0.2, 0.6, 0.8, 0.3], [0.02] * 5)
    covariance = clubSandwich.vcovCR(fit, [1, 1, 2, 2, 3], "CR2")
    as_in_r = _substituted(covariance, {covariance.iloc[0, 0]: 0.04})
    assert as_in_r.iloc[0, 0] == 0.04
    assert clubSandwich.coef_test(fit, as_in_r)["SE"].item() == pytest.approx(covariance.iloc[0, 0] ** 0.5)


@pytest.mark.live
def test_hedges_g_of_thousands_differs_by_rs_floating_point_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = Path("large.R")
    script.write_text(
        "meta::metacont(c(13598, 40), c(1, 2), c(2, 2), c(12867, 40), c(2.4, 3), c(2, 2), sm = 'SMD')"
    )
    migration = migrate(script)
    assert not migration.mismatched
    assert migration.outcomes[-1].finding is Cause.SCATTER


@pytest.mark.parametrize(
    ("differing", "finding"),
    [
        (["sigma2", "G[0,0]"], Cause.UNDETERMINED),
        (["sigma2", "fit.stats[ll,REML]"], Cause.MISMATCH),
        (["sigma2", "beta[intrcpt,1]"], Cause.MISMATCH),
    ],
)
def test_components_are_undetermined_only_if_all_else_is_as_in_r(differing, finding):
    cells = [
        CheckedCell(
            Cell(path, 1.0, 2.0, 0, "", Verdict.MISMATCH),
            Cause.MISMATCH if path in differing else Cause.MATCH,
        )
        for path in ("sigma2", "G[0,0]", "fit.stats[ll,REML]", "beta[intrcpt,1]")
    ]
    assert undetermined(cells)[0].finding is finding
