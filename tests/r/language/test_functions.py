"""Each entry of the table gives R's value."""

import numpy as np
import pandas as pd
import pytest

from parity._rsession.expressions import to_r
from parity._rsession.session import value_of
from parity._rsession.values import to_python
from parity.r._language.evaluation import evaluate
from parity.r._language.functions import FUNCTIONS, OPERATORS
from parity.r._language.syntax import parse

DATA = {"x": np.array([0.2, 0.9, 0.4, 0.7]), "y": np.array([0.5, np.nan, 0.4, 0.1])}
CALLS = {name: f"{name}(x)" for name in FUNCTIONS}
CALLS |= {mark: f"x {mark} 0.4" for mark in OPERATORS}
CALLS |= {
    "(": "(x)",
    ":": "2:5",
    "!": "!(y > 0.3)",
    "&": "x < 0.5 & y > 0.3",
    "|": "x < 0.3 | y > 0.45",
    "relevel": "relevel(factor(x), 2)",
    "poly": "poly(x, 2)",
    "ns": "splines::ns(x, 2)",
    "bs": "splines::bs(x, 4)",
    "ifelse": "ifelse(y > 0.3, x, 0)",
    "is.na": "is.na(y)",
    "mean": "mean(y, na.rm = TRUE)",
    "c": "c(x, 1, y)",
    "cbind": "cbind(x, y)",
}


def as_r_has_it(value):
    if isinstance(value, pd.Categorical):
        return value.codes + 1.0
    return np.asarray(pd.DataFrame(np.atleast_1d(value)).astype(float)).ravel("F")


@pytest.mark.live
@pytest.mark.parametrize("text", CALLS.values())
def test_an_entry_gives_r_s_value(r_session, text):
    theirs = np.atleast_1d(
        to_python(value_of(r_session.ask(f"with({to_r(DATA)}, as.numeric(unlist({text})))")))
    )
    ours = evaluate(parse(text), DATA)
    np.testing.assert_allclose(as_r_has_it(ours), theirs.astype(float), rtol=1e-12, atol=1e-15)
