"""The translations of DescTools' coefficients, against what DescTools 0.99.60 printed. They need no R."""

import numpy as np
import pytest

from parity.migrate._functions import libraries
from parity.migrate._translate.script import ScriptState
from parity.migrate._translate.translator import Translator
from parity.r._internal import parse

RATINGS = np.array([[0, 0, 0], [0, 0, 1], [0, 2, 2], [1, 1, 1], [1, 1, 0], [1, 1, 1], [1, 1, 1], [2, 2, 2]])
PRINTED = {
    "CohenKappa(x[, 1], x[, 2])": [0.8],
    "CohenKappa(table(x[, 1], x[, 2]), weights = 'Fleiss-Cohen', conf.level = 0.9)": [
        0.5,
        -0.1582626329,
        1.1582626329,
    ],
    "KappaM(x, conf.level = 0.95)": [0.5977653631, 0.3070269258, 0.8885038005],
    "KappaM(x, 'Conger')": [0.6],
    "KappaM(x, 'Light')": [0.6],
    "CCC(x[, 1], x[, 3])$rho.c": [0.25, -0.4581436688, 0.7640129816],
    "CronbachAlpha(x)": [0.7659574468],
}


@pytest.mark.parametrize("call", PRINTED)
def test_a_coefficient_is_that_of_desctools(call):
    t = Translator.at_top(ScriptState(), libraries() | {"x": RATINGS})
    assert np.ravel(t.translate(parse(call)).value) == pytest.approx(PRINTED[call], abs=1e-9)
