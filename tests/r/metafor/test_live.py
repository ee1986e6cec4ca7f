"""What only live R can show: the layout of printed text, and real data sets, which are not ours to record."""

import warnings

import numpy as np
import pytest

from parity._evidence.meta_data import fitted, with_gaps
from parity._evidence.metafor import multilevel_models as general
from parity._evidence.parity.cases.printed import printed_calls
from parity._rsession.expressions import Call, unquoted
from parity._rsession.session import value_of
from parity._rsession.values import to_python
from parity.errors import DegenerateDataWarning
from parity.validation import register
from parity.validation.compare import judge, our_answer, r_answer
from parity.validation.contracts import Case, contract_for, run_twin, script_of
from parity.validation.sources import OracleR, ask
from parity.validation.verdicts import Verdict

pytestmark = pytest.mark.live


def call(name, *args, **kwargs):
    return Call(f"metafor::{name}", args, kwargs)


def lines(text):
    return [line.rstrip() for line in text if line.strip()]


@pytest.mark.parametrize("name", printed_calls())
def test_prints_as_metafor_does(r_session, name):
    case = Case(name, printed_calls()[name])
    source = f"options(width = 200); utils::capture.output(print({script_of(case)}))"
    theirs = to_python(value_of(r_session.ask(source)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DegenerateDataWarning)
        ours = repr(run_twin(case)).partition("The upper and lower")[0]  # R sends that note to stderr.
    if name == "cell-means" and r_session.versions["metafor"] == "4.8-0":  # Which has no R² for it.
        ours = "\n".join(line for line in ours.splitlines() if not line.startswith("R^2"))
    assert "\n".join(lines(ours.splitlines())) == "\n".join(lines(theirs))


@pytest.mark.parametrize(
    ("model", "more"),
    [
        (fitted(with_gaps(), "~ dose", subset=-3, ni=unquoted("n"), test="t"), ["ni", "dfs"]),
        (general.model("~ 1 | arm", "~ dose", data=with_gaps(), subset=-3), ["QEdf", "sigma2s"]),
    ],
)
def test_the_components_that_restate_the_input_are_those_of_metafor(r_session, model, more):
    case = Case("gaps", model)
    names = ["k.all", "k.f", "not.na", "ids", "slab.null", "weighted", "k.eff", "p.eff", *more]
    theirs = to_python(value_of(r_session.ask(script_of(case), ["data", *names])))
    with pytest.warns(DegenerateDataWarning):
        ours = run_twin(case)
    assert ours.data.shape == theirs["data"].shape
    for name in names:
        assert np.array_equal(getattr(ours, name.replace(".", "_")), theirs[name])


def test_the_marginal_covariance_is_that_of_metafor(r_session):
    case = Case("two-terms", general.models()["two-terms"].replacing(tau2=[0.1, 0.2, 0.3], gamma2=0.4))
    theirs = to_python(value_of(r_session.ask(f"unname(as.matrix({script_of(case)}$M))")))
    assert pytest.approx(np.asarray(theirs), rel=1e-10) == run_twin(case).M


READ_METADAT = """
local({
  items <- utils::data(package = "metadat")$results[, "Item"]
  sets <- lapply(setNames(nm = items), getExportedValue, ns = "metadat")
  inputs <- list(GEN = c("yi", "vi"), OR = c("ai", "n1i", "ci", "n2i"), RR = c("ai", "bi", "ci", "di"),
    SMD = c("m1i", "sd1i", "n1i", "m2i", "sd2i", "n2i"), ZCOR = c("ri", "ni"), PLO = c("xi", "ni"))
  Filter(Negate(is.null), lapply(sets, function(d) {
    for (measure in names(inputs)) if (is.data.frame(d) && all(inputs[[measure]] %in% names(d))) {
      e <- do.call(metafor::escalc, c(list(measure = measure), d[inputs[[measure]]]))
      e <- data.frame(yi = c(e$yi), vi = e$vi, position = seq_len(nrow(e)))
      return(utils::head(e[is.na(e$vi) | e$vi > 0, ], 60))
    }
  }))
})
"""


def mismatches(session, expression):
    contract, case = contract_for(expression), Case("live", expression)
    entries = [entry for entry in register.load().differences if contract.function in entry.functions]
    theirs = r_answer(contract, ask(session, script_of(case), contract))
    cells = judge(
        contract, expression, our_answer(contract, case), theirs, entries, OracleR(case, {}, session)
    )
    return [(contract.name, *cell[:3], cell.note) for cell in cells if cell.verdict is Verdict.MISMATCH][:2]


def test_the_metadat_data_sets(r_session):
    """The first 60 rows of each, since R's time grows with the cube of their number."""
    sets = to_python(value_of(r_session.ask(READ_METADAT)))
    assert len(sets) > 30
    wrong = {}
    for name, data in sets.items():
        data = data.reset_index(drop=True)
        model, sloped = fitted(data), fitted(data, "~ position", method="PM", test="knha")
        calls = [model, sloped, call("confint", sloped)]
        calls += [
            call("regtest", model),
            call("ranktest", model),
            call("trimfill", fitted(data, method="DL")),
        ]
        if found := [cell for each in calls for cell in mismatches(r_session, each)]:
            wrong[name] = found
    assert wrong == {}
