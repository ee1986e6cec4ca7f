"""`modifyList`: what follows an assignment to a result, and what refuses to."""

import numpy as np
import pytest

from parity.errors import InputError, UnsupportedError
from parity.r import base, meta, metafor

EFFECTS, ERRORS, LABELS = [0.1, 0.5, 0.9], [0.1, 0.2, 0.2], ["A", "B", "C"]


def written(ax):
    return {text.get_text() for text in ax.texts}


def test_labels_reach_plots_and_refits_and_leave_the_original_alone():
    fit, analysis = metafor.rma(EFFECTS, sei=ERRORS), meta.metagen(EFFECTS, ERRORS)
    assert written(metafor.forest(base.modifyList(fit, {"slab": LABELS})).native) >= set(LABELS)
    assert meta.metainf(base.modifyList(analysis, {"studlab": LABELS})).studlab[0] == "Omitting A"
    assert list(fit.slab) == [1, 2, 3]
    assert "A" not in list(analysis.studlab)


def test_changed_numbers_are_drawn_and_never_analysed():
    changed = base.modifyList(meta.metagen(EFFECTS, ERRORS), {"TE": [0.11, 0.55, 0.99]})
    assert "0.55" in written(meta.forest(changed))
    with pytest.raises(UnsupportedError, match="`TE` was changed"):
        meta.metainf(changed)
    with pytest.raises(UnsupportedError, match=r"`yi\.f` of a fitted model"):
        base.modifyList(metafor.rma(EFFECTS, sei=ERRORS), {"yi.f": EFFECTS})


def test_a_table_gains_a_column():
    refits = metafor.leave1out(metafor.rma(EFFECTS, sei=ERRORS))
    table = metafor.as_data_frame(base.modifyList(refits, {"dose": np.arange(3)}))
    assert table.iloc[:, -1].tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="each of the 3 rows"):
        base.modifyList(refits, {"dose": [1, 2]})
