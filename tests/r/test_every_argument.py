"""No twin accepts an argument and ignores it.

Each parameter of each twin needs one kind of evidence, so a new one fails here until it has some:
a recorded case whose result changes without it, a refusal by name, or a reason why it changes no number.
`parity verify` holds those cases to R. The plots' arguments are in `test_every_plot_argument.py`.
"""

import ast
import inspect
from collections import defaultdict
from contextlib import suppress
from functools import cache
from importlib import import_module

import pytest

from parity._rsession.expressions import Code, to_r
from parity._rsession.packages import TWINNED, packages_in
from parity._rsession.session import value_of
from parity._rsession.values import decode
from parity.errors import InputError, UnsupportedError
from parity.r import base
from parity.r.metafor import _confint as intervals
from parity.r.metafor import _hc as henmi_copas
from parity.r.metafor import _rma_glmm as counts
from parity.r.metafor import _rma_mv as nested
from parity.r.metafor import _rma_uni as model
from parity.validation import recordings
from parity.validation.compare import answer_of
from parity.validation.contracts import (
    cases_of,
    contracts_of,
    evaluate,
    for_r,
    map_arguments,
    python_function,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PLOTS = {"addpoly", "forest", "funnel", "plot", "regplot"}
PLOTS |= {"baujat", "galbraith", "labbe", "llplot", "qqnorm", "radial", "bubble", "drapery"}
CONTRACTS = [contract for package in TWINNED for contract in contracts_of(package).values()]

NO_NUMBER = {
    "digits": "the decimals that are printed",
    "progbar": "a progress bar",
    "verbose": "whether the fit is printed",
    "ret_fit": "whether the fit is printed",
    "warnings": "whether a warning is given",
    "check_PD": "whether a warning is given",
    "parm": "R documents that it ignores this",
    "warn": "whether a warning is given",
    "warn_deprecated": "whether R warns of older names",
    "silent": "whether R prints its steps",
    "keepdata": "whether R keeps the data in its result",
    "sparse": "how R stores its matrices",
}
ANALYSES = ("metagen", "metabin", "metacont", "metaprop", "metacor", "metamean", "metainc", "metarate")
SOLVER = {
    **{name: {"control"} for name in ANALYSES},
    "metareg(Meta)": {"control"},
    "rma_glmm": {"control"},
    "rma_mv": {"control"},
    "hc(RmaUni)": {"control"},
    **{name: {"tol", "mxits"} for name in ("Delta", "multiDelta")},
}
"""These can only bring R nearer to our full precision. Tests below show that other values are refused."""
WORKERS = {f"{name}(RmaMv)": {"parallel", "ncpus"} for name in ("cooks_distance", "dfbetas", "rstudent")}
"""These share R's refits among processes."""
NOT_IN_CELLS = {
    **{name: {"label_left", "label_right"} for name in ANALYSES},
    **{name: {"label_left", "label_right", "allincr", "addincr"} for name in ("metabin", "metainc")},
    "metagen": {"label_left", "label_right", "func_backtransf"},
    "settings_meta": {"settings", "changes", "quietly"},
    "metabias(Meta)": {"plotit", "ax"},
    "blup(Meta)": {"backtransf"},
    "summary(Meta)": {"printing"},
    "conv_wald": {"n", "check"},
    "vcalc": {"checkpd", "nearpd"},
    **{
        f"profile({kind})": {"lltol", "ylim", "cl", "ncpus", "parallel", "plot", "looks"}
        for kind in ("RmaUni", "RmaMv")
    },
}
"""Notes, warnings, refusals, plots and R's workers. Those that do anything here have tests of their own."""
REFUSED = {
    "permutest(RmaUni)": {"permci": True},
    "boot": {"sim": "balanced", "L": [1], "m": 1, "weights": [1], "ran_gen": len, "mle": 1}
    | {"parallel": "snow", "ncpus": 2, "cl": 1},
    "alpha": {"na_rm": False, "n_iter": 5},
    "ICC": {"missing": False},
    "poLCA": {"graphs": True},
    "poLCA_posterior": {"x": [1]},
}
BESIDE = {"ICC": {"x": [[1, None], [2, 3], [4, 6]], "lmer": False}}
"""The input on which a refused argument would matter."""
CONTROL = {
    "metafor::rma": model.CONTROL,
    "metafor::hc": henmi_copas.CONTROL,
    "metafor::confint": intervals.CONTROL,
    "metafor::rma.glmm": counts.CONTROL,
    "metafor::rma.mv": nested.CONTROL,
    "metafor::confint.rma.mv": intervals.MULTILEVEL_CONTROL,
}


def find_twins():
    """Each function, and each method of a generic, with its name."""
    found = {}
    for package in TWINNED:
        for name, twin in vars(import_module(f"parity.r.{package}")).items():
            if callable(twin) and not name.startswith("_") and name not in PLOTS:
                for kind, method in getattr(twin, "registry", {None: twin}).items():
                    if kind is not object:
                        found.setdefault(method, f"{twin.__name__}({kind.__name__})" if kind else name)
    return found


TWINS = find_twins()
every_twin = pytest.mark.parametrize("twin", TWINS, ids=TWINS.values())


@cache
def recorded_calls():
    """For each twin, its recorded cases with their arguments as Python has them."""
    found = defaultdict(list)
    for contract in CONTRACTS:
        function, records = python_function(contract.function), recordings.load(contract).records
        for case in cases_of(contract):
            if case.call.function != contract.function or case.name not in records:
                continue
            with suppress(InputError):
                call = map_arguments(case.call, evaluate)
                twin = function.dispatch(type(call.args[0])) if hasattr(function, "dispatch") else function
                signature = inspect.signature(twin)
                spelt = {name: name.replace(".", "_") for name in call.kwargs}
                named = {spelt[x] if spelt[x] in signature.parameters else x: call.kwargs[x] for x in spelt}
                bound = signature.bind_partial(*call.args, **named)
                found[twin].append((contract, case, bound, "value" in records[case.name]))
    return found


def result(twin, contract, case, bound, without=None):
    kept = {name: value for name, value in bound.arguments.items() if name != without}
    call = inspect.BoundArguments(bound.signature, kept)
    base.set_seed(case.seed if isinstance(case.seed, int) else 1)
    return answer_of(contract, lambda: twin(*call.args, **call.kwargs)).cells


def ordinary_call(twin):
    """The arguments of a case that R answers."""
    return next(bound for _, _, bound, answered in recorded_calls()[twin] if answered)


def changed(twin, **changes):
    bound = ordinary_call(twin)
    call = inspect.BoundArguments(bound.signature, bound.arguments | changes)
    return twin(*call.args, **call.kwargs)


@every_twin
def test_each_argument_changes_a_recorded_result_or_is_accounted_for(twin):
    name = TWINS[twin]
    unproved = set(inspect.signature(twin).parameters) - {
        *NO_NUMBER,
        *SOLVER.get(name, ()),
        *WORKERS.get(name, ()),
        *NOT_IN_CELLS.get(name, ()),
        *REFUSED.get(name, ()),
    }
    for contract, case, bound, _ in recorded_calls()[twin]:
        if given := unproved & bound.arguments.keys():
            whole = result(twin, contract, case, bound)
            unproved -= {each for each in given if result(twin, contract, case, bound, each) != whole}
    assert unproved == set()


@pytest.mark.parametrize("twin", [twin for twin in TWINS if not TWINS[twin].startswith("fmt")], ids=TWINS.get)
def test_what_is_listed_as_changing_no_number_changes_none(twin):
    sparse_result = {"sparse"} if TWINS[twin] == "vcalc" else set()  # `test_multilevel.py` compares that.
    for name in NO_NUMBER.keys() & inspect.signature(twin).parameters.keys() - sparse_result:
        contract, case, bound, _ = next(each for each in recorded_calls()[twin] if each[-1])
        calls = [inspect.BoundArguments(bound.signature, bound.arguments | {name: x}) for x in (0, 1)]
        assert result(twin, contract, case, calls[0]) == result(twin, contract, case, calls[1]), name


@pytest.mark.parametrize(("name", "argument"), [(name, each) for name in REFUSED for each in REFUSED[name]])
def test_refused_by_name(name, argument):
    twin = next(twin for twin in TWINS if TWINS[twin] == name)
    with pytest.raises(UnsupportedError, match="`" + argument.replace("_", "[._]")):
        changed(twin, **BESIDE.get(name, {}), **{argument: REFUSED[name][argument]})


@every_twin
def test_an_unknown_argument_is_refused(twin):
    bound = ordinary_call(twin)
    error = InputError if TWINS[twin] == "boot" else UnsupportedError  # As in R, the statistic refuses it.
    with pytest.raises(error, match="unheard_of"):
        twin(*bound.args, **bound.kwargs, unheard_of=1)


@pytest.mark.parametrize("function", CONTROL)
def test_each_setting_of_control_is_in_a_recorded_case_and_no_other_is_taken(function):
    cases = cases_of(contracts_of("metafor")[function])
    assert {key for case in cases for key in case.call.kwargs.get("control", ())} == set(CONTROL[function])
    with pytest.raises(UnsupportedError, match=r"`unheard\.of`"):
        evaluate(cases[0].call.replacing(control={"unheard.of": 1}))


def test_every_twin_with_a_control_is_tested_above():
    with_control = sum("control" in inspect.signature(twin).parameters for twin in TWINS)
    assert with_control == len(CONTROL) + len([*ANALYSES, "metareg"])


@pytest.mark.parametrize(
    ("name", "changes", "named"),
    [
        ("rma", {"control": {"threshold": 0.1}}, "threshold"),
        ("rma", {"control": {"tol": 0.1}}, "tol"),
        ("rma", {"control": {"tau2.init": 0}, "method": "SJ"}, "tau2.init"),
        *((name, {"control": {"threshold": 0.1}}, "threshold") for name in ANALYSES),
        ("metareg(Meta)", {"control": {"threshold": 0.1}}, "threshold"),
        ("rma_mv", {"control": {"rel.tol": 0.1}}, "rel.tol"),
        ("rma_mv", {"control": {"reltol": 0.1}}, "reltol"),
        ("confint(RmaUni)", {"control": {"tol": 0.1}}, "tol"),
        ("confint(RmaMv)", {"control": {"tol": 0.1}}, "tol"),
        *((name, {"tol": 0.1}, "tol") for name in ("Delta", "multiDelta")),
        *((name, {"mxits": 2}, "mxits") for name in ("Delta", "multiDelta")),
    ],
)
def test_a_setting_that_would_stop_r_short_is_refused(name, changes, named):
    with pytest.raises(UnsupportedError, match=f"`{named}`"):
        changed(next(twin for twin in TWINS if TWINS[twin] == name), **changes)


# The formals of an R function, or of the method for a first argument, each with its default as R source.
FORMALS = """local({
  f <- get($1, asNamespace($2))
  for (kind in if ($3) class($4)) if (is.function(m <- get0(paste0($1, ".", kind), asNamespace($2)))) {
    f <- m
    break
  }
  lapply(formals(f), function(x) paste(deparse(x), collapse = ""))
})"""


@pytest.mark.live
@every_twin
def test_rs_formals_are_taken_in_rs_order_with_rs_defaults_or_refused(twin, r_session):
    for contract, case, bound, answers in recorded_calls()[twin]:  # noqa: B007
        if answers and {contract.package, *packages_in(to_r(for_r(case.call)))} <= r_session.versions.keys():
            break
    else:
        pytest.skip(f"R lacks a package that {contract.function} needs.")
    is_method = hasattr(python_function(contract.function), "dispatch")
    first = for_r(case.call.args[0]) if is_method else None
    asked = Code(FORMALS, (contract.generic or contract.name, contract.package, is_method, first))
    formals = {
        name.replace(".", "_").rstrip("_"): x
        for name, x in decode(value_of(r_session.ask(to_r(asked)))).items()
    }
    formals.pop("", None)
    ours = inspect.signature(twin).parameters
    by_position = [name for name, each in ours.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    assert by_position[1:] == list(formals)[1 : len(by_position)]
    handed_on = inspect.signature(bound.args[0].function).parameters if TWINS[twin] == "update(Meta)" else ()
    for name in (name for name in list(formals)[1:] if name not in handed_on):
        if name not in ours:
            with pytest.raises(UnsupportedError, match=f"`{name}`"):
                twin(*bound.args, **bound.kwargs, **{name: 1})
        elif ours[name].default is not None and (default := constant(formals[name])) is not None:
            assert ours[name].default == default, name


def constant(source):
    """The value of a default that is one number, logical or text."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(
            {"TRUE": "True", "FALSE": "False", "T": "True", "F": "False"}.get(source, source)
        )
    return None
