"""Variance inflation factors."""

from collections.abc import Iterator

from parity._evidence.meta_data import fitted, studies
from parity._rsession.expressions import Code, r_function
from parity.validation._internal import ITERATIVE, Case, Contract

vif = r_function("metafor::vif")


def cases() -> Iterator[Case]:
    data = studies(4, 8)[["yi", "vi", "dose", "n", "arm"]]
    fit = fitted(data, "~ dose + n + arm", method="DL")
    yield Case("each", vif(fit))
    yield Case("table", vif(fit, table=True))
    yield Case("set", vif(fit, btt="arm"))
    yield Case("sets", vif(fit, btt=Code("list(2, 4:5)", python=lambda: [[2], [4, 5]])))
    yield Case("no-intercept", vif(fitted(data, "~ 0 + dose + n", method="EE")))
    yield Case("no-moderators", vif(fitted(data, method="EE")))


CONTRACTS = [
    Contract(
        "metafor::vif",
        cases,
        components=("vifs", "table"),
        excluded={"vif": "the same factors, as a list of frames"},
        tolerances={"*": ITERATIVE},
    )
]
