"""vcd's measures of association."""

from collections.abc import Iterator

from parity._rsession.expressions import Call
from parity.validation._internal import CLOSED_FORM, Case, Contract


def association_cases() -> Iterator[Case]:
    yield Case("two-by-two", Call("vcd::assocstats", ([[5, 12], [9, 7]],)))
    yield Case("empty-cell", Call("vcd::assocstats", ([[12, 5, 0], [7, 9, 11]],)))


CONTRACTS = [
    Contract(
        "vcd::assocstats",
        association_cases,
        excluded={"table": "It is the input."},
        tolerances={"chisq_tests[*,P(> X^2)]": CLOSED_FORM.one_minus_cdf()},
    )
]
