"""The plots of `drapery`, `cumul` and `selmodel` pass through the numbers that they stand for."""

import numpy as np
import pytest

from parity.errors import UnsupportedError
from parity.r import meta, metafor

EFFECTS, VARIANCES = [0.5, 0.1, 0.6, 0.45, -0.1, 0.7], np.array([0.02, 0.03, 0.04, 0.02, 0.03, 0.05])


@pytest.mark.parametrize(("kind", "height"), [("pvalue", 0.05), ("zvalue", -1.959964)])
def test_a_drapery_crosses_a_level_at_the_limits_of_its_interval(kind, height):
    analysis = meta.metagen(EFFECTS, np.sqrt(VARIANCES), method_random_ci="HK")
    lines = {line.get_label(): line for line in meta.drapery(analysis, kind).lines}
    for model in ("common", "random"):
        limits = [analysis[f"lower.{model}"], analysis[f"upper.{model}"]]
        curve = lines[analysis[f"text.{model}"]].get_data()
        assert np.interp(limits, *curve) == pytest.approx(height, abs=1e-3)


def test_a_cumulative_plot_joins_the_refits():
    refits = metafor.cumul(metafor.rma(EFFECTS, VARIANCES))
    (ax,) = metafor.plot(refits, "I2", transf=np.exp)
    np.testing.assert_allclose(ax.lines[0].get_data(), [np.exp(refits.estimate), refits.I2])


def test_a_selection_model_is_drawn_and_one_on_a_bound_is_refused():
    fit = metafor.rma(EFFECTS, VARIANCES, method="EE")
    found = metafor.selmodel(fit, "stepfun", steps=0.025)
    assert np.interp([0.01, 0.5], *metafor.plot(found)[0].lines[0].get_data()) == pytest.approx(found.delta)
    with pytest.raises(UnsupportedError, match="runs to 0"):
        metafor.selmodel(fit, "stepfun", steps=[0.025, 0.9])
