"""Nothing that R documents or that we export escapes the suite unnoticed."""

from functools import cache
from importlib import import_module

import pytest

from parity._rsession.expressions import Code, to_r
from parity._rsession.packages import TWINNED
from parity._rsession.session import value_of
from parity._rsession.values import decode
from parity.migrate._trace import twin_names
from parity.r import base
from parity.validation import recordings
from parity.validation.cells import first_match
from parity.validation.contracts import cases_of, contracts_of, package_names, python_function, script_of
from parity.validation.sources import lacking

PLOTS = {"addpoly", "forest", "funnel", "plot", "regplot"}
PLOTS |= {"baujat", "galbraith", "labbe", "llplot", "qqnorm", "radial", "bubble", "drapery"}
CONTRACTS = [contract for package in package_names() for contract in contracts_of(package).values()]

# For each help page of a package, its aliases, and the components that its \value section names.
HELP_PAGES = r"""
parts <- function(node, name) Filter(function(part) identical(attr(part, "Rd_tag"), name), node)
lapply(unname(tools::Rd_db($1)), function(page) {
  items <- unlist(lapply(parts(page, "\\value"), function(value)
    lapply(parts(value, "\\item"), function(item) paste(unlist(item[[1]]), collapse = ""))))
  list(as.list(unlist(parts(page, "\\alias"))), as.list(unlist(strsplit(as.character(items), "[$, ]+"))))
})
"""
NUMERIC = "as.list(names(Filter(function(part) is.numeric(unlist(part)), unclass(local({ $1 })))))"


@pytest.mark.parametrize("package", TWINNED)
def test_every_twin_that_computes_has_cases(package):
    module = import_module(f"parity.r.{package}")
    proved = [python_function(function) for function in contracts_of(package)]
    assert [
        name for name in twin_names(package) if getattr(module, name) not in proved and name not in PLOTS
    ] == []


def test_every_twin_of_the_stats_package_has_cases():
    twins = [getattr(base, name) for name in base.__all__]
    proved = [python_function(function) for function in contracts_of("stats")]
    assert [
        twin for twin in twins if twin.__module__.startswith("parity.r._base") and twin not in proved
    ] == []


def test_every_exclusion_has_a_reason():
    assert [
        (c.function, cell) for c in CONTRACTS for cell, reason in c.excluded.items() if len(reason) < 5
    ] == []


@pytest.mark.live
def test_every_documented_number_is_compared_or_excluded(r_session):
    @cache
    def ask(code, argument):
        return decode(value_of(r_session.ask(to_r(Code(code, (argument,))))))

    escaped, checked = [], 0
    for contract in (
        contract for contract in CONTRACTS if contract.components and contract.package in TWINNED
    ):
        records = recordings.load(contract).records
        script = next(script_of(case) for case in cases_of(contract) if "value" in records[case.name])
        if not lacking(r_session, script):
            aliases = {
                name + suffix
                for name in (contract.name, contract.generic or "")
                for suffix in ("", ".rma", ".rma.uni")
            }
            pages = [items for named, items in ask(HELP_PAGES, contract.package) if aliases & set(named)]
            assert pages
            names = [name for name in ask(NUMERIC, Code(script)) if any(name in items for items in pages)]
            known = (*contract.components, *contract.excluded)
            escaped += [(contract.function, name) for name in names if not first_match(known, name)]
            checked += len(names)
    assert checked > 50
    assert escaped == []
