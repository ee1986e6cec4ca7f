"""Formulas and expressions as the arguments of `rma`."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity.errors import InputError, UnsupportedError
from parity.r import metafor
from parity.r._language.evaluation import lookup
from parity.r._language.formulas import model_matrix

DATA = pd.DataFrame(
    {
        "yi": [0.1, 0.5, 0.3, 1.1, 0.9, 1.6],
        "vi": [0.02, 0.03, 0.02, 0.04, 0.03, 0.05],
        "dose": [1, 2, 3, 4, 5, 6],
        "arm": list("ababab"),
    }
)


def rma(**options):
    return metafor.rma("yi", "vi", **({"data": DATA} | options))


@pytest.mark.parametrize(
    ("formula", "name"), [("~ rcs(dose, 3)", "rcs"), ("~ .", r"`\.`"), ("~ dose | arm", r"\|")]
)
def test_a_term_that_is_not_supported_is_named(formula, name):
    with pytest.raises(UnsupportedError, match=name):
        rma(mods=formula)


@pytest.mark.parametrize(
    "text", ["open('{}', 'w')", "I(__import__('pathlib').Path('{}').touch())", "dose.real"]
)
def test_text_is_never_run_as_python(text, tmp_path):
    with pytest.raises((InputError, UnsupportedError)):
        rma(mods=f"~ {text.format((tmp_path / 'made').as_posix())}")
    assert list(tmp_path.iterdir()) == []


PIECES = [
    *"+-*/^:(),~!&|<= ",
    "dose",
    "arm",
    "I(",
    "factor(",
    "poly(",
    "c(",
    "ifelse(",
    "cbind(",
    "0",
    "1",
    "2",
    "'a'",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7), min_size=50, max_size=50))
def test_any_formula_gives_a_design_or_a_refusal(formulas):
    for pieces in formulas:
        try:
            design = model_matrix("~" + "".join(pieces), DATA, 6)
        except (InputError, UnsupportedError):
            continue
        assert design.columns.shape == (6, len(design.names))


@pytest.mark.parametrize(
    "formula",
    [
        "~" + "(" * 500 + "dose" + ")" * 500,
        "~" + "dose +" * 5000 + "dose",
        "~" + "*".join(f"I(dose + {i})" for i in range(30)),
        "~ I(1:1e12)",
    ],
    ids=["deep", "long", "wide", "range"],
)
def test_a_huge_formula_is_refused(formula):
    with pytest.raises(InputError, match=r"limit|deep"):
        rma(mods=formula)


def test_operators_bind_as_in_r():
    assert lookup("-2^2 + 2^-1 + 2^3^2", None) == 508.5
    assert lookup("-1:2 * 2", None).tolist() == [-2, 0, 2, 4]
    assert lookup("!dose > 2 | dose %in% 5:6 & arm == 'b'", DATA).tolist() == [1, 1, 0, 0, 0, 1]
