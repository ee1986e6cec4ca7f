"""What R accepts and a twin does not is refused as unsupported, and is never called a mismatch."""

import random

import pandas as pd
import pytest

from parity._evidence.meta_data import fitted, rma, studies
from parity._evidence.metafor.rma_arguments import ONE_ZERO, SIX
from parity._rsession.expressions import Call, Code, to_r, unquoted
from parity._rsession.session import value_of
from parity._rsession.values import decode
from parity.errors import DegenerateDataWarning, InputError, UnsupportedError
from parity.r import metafor
from parity.r._language.collation import collation_key
from parity.validation import suite
from parity.validation.compare import ANSWERS, OUTCOME, Answer, judge, our_answer
from parity.validation.contracts import Case, contract_for, script_of
from parity.validation.selection import Selection
from parity.validation.verdicts import Verdict

DATA = studies(1, 8)
STARTED = rma(*SIX, method="SJ", control={"tau2.init": 0.01})
NESTED = {"random": unquoted("~ 1 | arm"), "data": DATA}


def call(name, *args, **kwargs):
    return Call(f"metafor::{name}", args, kwargs)


ONLY_IN_R = {
    "loose threshold": rma(*SIX, control={"threshold": 0.1}),
    "negative variance": rma(SIX[0], [-0.01, *SIX[1][1:]]),
    "negative error": rma(SIX[0], sei=[-0.1, *SIX[1][1:]]),
    "zeros and ones as subset": rma(*SIX, subset=[0, 1, 0, 1, 1, 0]),
    "raw data beside effects": rma(*SIX, ai=[1] * 6),
    "argument of a function": fitted(DATA, "~ I(mean(dose, trim = 0.1) * dose)"),
    "merged levels": fitted(DATA, '~ factor(arm, labels = c("x", "x", "y"))'),
    "indexing": fitted(DATA, subset=unquoted("dose > dose[1]")),
    "method of a generic": call("leave1out", rma(*ONE_ZERO)),
    "robust with zero variance": call("robust", rma(*ONE_ZERO), cluster=[1, 1, 2, 2, 3, 3]),
    "trimfill with a start": call("trimfill", STARTED),
    "too many by position": call("rma.mv", unquoted("yi"), unquoted("vi"), [1] * 8, DATA["dose"], **NESTED),
    "vector of digits": rma(*SIX, digits=[2, 3]),
}


@pytest.mark.parametrize("name", ONLY_IN_R)
def test_it_is_reported_as_not_supported(name):
    contract = contract_for(ONLY_IN_R[name])
    ours = our_answer(contract, Case(name, ONLY_IN_R[name]))
    cells = judge(contract, ONLY_IN_R[name], ours, Answer({OUTCOME: ANSWERS}), (), None)
    assert [(cell.verdict, cell.note) for cell in cells] == [(Verdict.UNSUPPORTED, ours.message)]


@pytest.mark.live
@pytest.mark.parametrize("name", ONLY_IN_R)
def test_r_answers_it(name, r_session):
    script = script_of(Case(name, ONLY_IN_R[name], tighten=False))
    assert "value" in r_session.ask(f"is.list({script})")


def test_a_limit_of_size_is_bad_input_and_unsupported_alike():
    with pytest.raises(UnsupportedError, match="limit") as caught:
        metafor.rma(*SIX, subset="1:1e8")
    assert isinstance(caught.value, InputError)


def test_a_recorded_case_that_loses_its_support_fails_the_run(monkeypatch):
    def lacking(xi):
        raise UnsupportedError("No longer.")

    monkeypatch.setattr(metafor, "transf_ztor", lacking)
    run = suite.verify(Selection(functions=["metafor::transf.ztor"]))
    assert set(run.counts()) == {Verdict.UNSUPPORTED}
    assert not run.passed


def test_a_zero_variance_is_fitted_with_a_warning_and_printed_without_q():
    with pytest.warns(DegenerateDataWarning, match="variances of 0"):
        fit = metafor.rma(*ONE_ZERO)
    assert "0.4381" in repr(fit)
    assert "I^2" not in repr(fit)


def test_a_column_whose_cells_are_rows_of_a_matrix():
    data = pd.DataFrame({"yi": SIX[0], "vi": SIX[1], "x": [1.0, 3, 2, 7, 4, 4]})
    plain = metafor.rma("yi", "vi", mods="~ x", data=data)
    boxed = metafor.rma("yi", "vi", mods="~ x", data=data.assign(x=[[x] for x in data["x"]]))
    pd.testing.assert_frame_equal(boxed.beta, plain.beta)
    with pytest.raises(UnsupportedError, match="`x`"):
        metafor.rma("yi", "vi", mods="~ x", data=data.assign(x=[[x, x] for x in data["x"]]))


@pytest.mark.live
def test_text_sorts_as_in_r(r_session):
    draw, alphabet = random.Random(1), "aAbBeEoOzZ019 -–_.,()/%+±<=>≤≥°€$éèêüöøñç"
    words = list({"".join(draw.choices(alphabet, k=draw.randint(1, 4))): 0 for _ in range(2000)})
    theirs = decode(value_of(r_session.ask(to_r(Code("as.list(sort($1))", (words,))))))
    assert sorted(words, key=collation_key) == list(theirs)
