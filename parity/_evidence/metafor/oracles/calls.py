"""Means that the oracles for metafor share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from parity._rsession.expressions import Call, Code, InputQuery
from parity.validation._internal import AskR, contract_for
from parity.validation.errors import RRefusedError

# R's tolerances are absolute, so they suit data in about the units of these cases.
TIGHT = {"threshold": 1e-14, "tol": 1e-15, "maxiter": 10000, "stepadj": 0.7}
AS_SHIPPED: dict[str, float] = {}
"""The `control` of a case that shows what R's own settings do. The case also has `tighten=False`."""
LOW_BOUND = {"evtol": 1e-15}
"""The `control` with which R accepts a moderator in small units."""

_INPUTS = "with($1, list(y = as.numeric(yi), v = as.numeric(vi), x = as.numeric(X), method = method))"
_WITH_STEP = """(function() {
ns <- asNamespace("metafor"); shipped <- changed <- ns$rma.uni; steps <- as.list(body(shipped))
after <- which(vapply(steps, function(step) identical(as.list(step)[2], list(quote(Ymc))), NA))
stopifnot(length(after) == 1); body(changed) <- as.call(append(steps, quote($2), after))
use <- function(f) for (name in c("rma", "rma.uni")) {
  unlockBinding(name, ns); assign(name, f, ns); lockBinding(name, ns)
}
jit <- compiler::enableJIT(0); use(changed); on.exit({use(shipped); compiler::enableJIT(jit)})
x <- $1
if (length($3) && is.list(x)) unclass(x)[intersect(names(x), $3)] else x
})()"""


def innermost(call: Call) -> Call:
    """The call of `rma` at the bottom of a chain of methods, or else the call itself."""
    first = call.args[0] if call.args else None
    return innermost(first) if isinstance(first, Call) else call


class ModelInputs(NamedTuple):
    """The effects, the variances and the design of the studies that a model keeps, and its estimator."""

    y: Any
    v: Any
    x: Any
    method: str


def model_inputs(call: Call, r: AskR) -> Iterator[ModelInputs]:
    """What each model under a call is fitted to, as R reads it. With τ² held, R has nothing to solve."""
    if call.function not in ("metafor::rma", "metafor::update"):
        for part in call.args:
            if isinstance(part, Call):
                yield from model_inputs(part, r)
        return
    try:
        found = r(InputQuery(_INPUTS, (_held(call),)))
    except RRefusedError:
        return
    y, v, x = (np.array(found[name], dtype=float, ndmin=1) for name in ("y", "v", "x"))
    yield ModelInputs(y, v, x.reshape(-1, len(y)).T, found["method"])


def _held(call: Call) -> Call:
    if call.function == "metafor::update":
        call = replace(call, args=(_held(call.args[0]), *call.args[1:]))
    return call.replacing(tau2=1, control=LOW_BOUND)


def with_model(call: Call, **options: Any) -> Call:
    """The call, with these options for the `rma` at its bottom."""
    if call.args and isinstance(call.args[0], Call):
        return replace(call, args=(with_model(call.args[0], **options), *call.args[1:]))
    return call.replacing(**options)


def with_step(call: Call | Code, step: str) -> Code:
    """The call, while every fit of `rma` runs `step` between preparing its data and estimating τ²."""
    contract = contract_for(call)
    return Code(_WITH_STEP, (call, Code(step), (contract and contract.components) or ()))
