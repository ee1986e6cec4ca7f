"""poLCA: both sides start from the same values, and take the same number of EM steps."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.latent_data import dillon, drawn
from parity._rsession.expressions import Call, Code, r_function, unquoted
from parity.validation._internal import ITERATIVE, Case, Contract

posterior = r_function("poLCA::poLCA.posterior")
predcell = r_function("poLCA::poLCA.predcell")
entropy = r_function("poLCA::poLCA.entropy")
reorder = r_function("poLCA::poLCA.reorder")


def fit(data: pd.DataFrame, nclass: int, maxiter: int = 40, **options: Any) -> Call:
    formula = unquoted(f"cbind({', '.join(data.columns)}) ~ 1")
    options = {"maxiter": maxiter, "tol": -math.inf, "verbose": False, **options}
    return Call("poLCA::poLCA", (formula, data, nclass), options)


def _starts(*matrices: list[list[float]]) -> dict[str, Any]:
    return {"probs.start": [np.array(matrix) for matrix in matrices]}


def _small(nclass: int = 2) -> Call:
    return fit(drawn(1, 60, (2, 3, 2, 3), 2), nclass, 10)


def fit_cases() -> Iterator[Case]:
    even = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    adjacent = [[0.8, 0.2, 0], [0.1, 0.8, 0.1], [0, 0.2, 0.8]]
    yield Case("dillon-M1", fit(dillon(), 3, 600, **_starts(even, even, even)), paper="dillon1984")
    yield Case("dillon-adjacent", fit(dillon(), 3, 600, **_starts(*[adjacent] * 3)), paper="dillon1984")
    designs = [
        ((2, 2, 2), 2),
        ((2,) * 7, 3),
        ((3, 3, 3, 3), 3),
        ((2, 4, 3, 5), 2),
        ((4, 4, 4, 4), 4),
        ((3, 2), 1),
    ]
    for seed, (outcomes, nclass) in enumerate(designs, start=10):
        name = f"{'x'.join(map(str, outcomes))}-{nclass}-classes"
        yield Case(name, fit(drawn(seed, 90, outcomes, max(nclass, 2)), nclass, 12), seed=seed)
        gaps = drawn(seed, 90, outcomes, max(nclass, 2), missing=0.1)
        yield Case(f"{name}-kept-missing", fit(gaps, nclass, 12, **{"na.rm": False}), seed=seed)
    data = drawn(2, 50, (2, 3, 2, 3), 2)
    gaps = drawn(2, 50, (2, 3, 2, 3), 2, missing=0.1)
    yield Case("dropped-missing", fit(gaps, 2, 10), seed=1)
    plain = drawn(5, 150, (2, 2, 2, 2), 2)
    yield Case(
        "defaults",
        Call("poLCA::poLCA", (fit(plain, 2).args[0], plain), {"verbose": False, "calc.se": False}),
        seed=2,
    )
    yield Case("one-step", fit(data, 2, 1), seed=2)
    yield Case("five-starts", fit(data, 3, 8, nrep=5), seed=3)
    yield Case("loose-tolerance", fit(data, 2, 1000, tol=0.01, nrep=3), seed=4)
    yield Case("no-errors", fit(data, 2, **{"calc.se": False}), seed=5)
    two, three = [[0.7, 0.3], [0.2, 0.8]], [[0.5, 0.3, 0.2], [0.1, 0.3, 0.6]]
    yield Case("given-then-random", fit(data, 2, 5, nrep=3, **_starts(two, three, two, three)), seed=6)
    yield Case("start-of-wrong-size", fit(data, 2, 5, **_starts(two, two, two, two)), seed=7)
    yield Case(
        "start-not-adding-up", fit(data, 2, 5, **_starts([[0.7, 0.4], [0.2, 0.8]], three, two, three)), seed=7
    )
    yield Case("start-rules-out-a-case", fit(data, 2, **_starts([[1, 0], [1, 0]], three, two, three)))
    yield Case("unused-outcome", fit(data.assign(B=data["B"].replace(3, 4)), 2, 10), seed=8)
    yield Case("constant-variable", fit(data.assign(A=1), 2, 10), seed=9)
    words = pd.Categorical.from_codes(data["B"].to_numpy() - 1, pd.Index(["low", "mid", "high"]))
    yield Case("factor", fit(data.assign(B=words), 2, 10), seed=10)
    yield Case("more-classes-than-df", fit(data[["A", "C"]], 3, 5, **{"calc.se": False}), seed=11)
    staggered = data.mask(np.arange(50)[:, None] % 4 == np.arange(4))
    yield Case("no-complete-case", fit(staggered, 2, 10, **{"na.rm": False}), seed=12)
    blank = data.mask(np.outer(np.arange(50) == 3, np.ones(4, bool)))
    yield Case("empty-case", fit(blank, 2, 10, **{"na.rm": False}), seed=13)
    certain = pd.DataFrame({"A": [2, 2, None, 2], "B": [1, None, 2, 2], "C": [2, None, 2, 2]}, dtype=float)
    yield Case("case-that-every-class-predicts", fit(certain, 2, 7, **{"na.rm": False}), seed=4759)
    yield Case("one-complete-case", fit(pd.concat([data[:1], staggered[1:]]), 2, **{"na.rm": False}))
    for value in (1, 2):
        single = gaps.assign(A=gaps["A"] * 0 + value)
        yield Case(f"only-{value}-or-missing", fit(single, 2, 10, **{"na.rm": False}), seed=14)
    yield Case("unused-level", fit(data.assign(B=words.add_categories(["top"])), 2))
    yield Case("nearly-singular", fit(drawn(70, 20, (3, 3, 3), 3), 3, 14), seed=70)
    yield Case("vague-shares", fit(drawn(744, 14, (2, 2, 3, 3), 2), 2, 5), seed=744)
    yield Case("text", fit(data.assign(B=words.astype(str)), 2))
    yield Case("coded-from-0", fit(data - 1, 2))
    yield Case("fractions", fit(data + 0.5, 2))
    yield Case("one-variable", fit(data[["A"]], 2))
    yield Case("no-iterations", fit(data, 2, 0))


def posterior_cases() -> Iterator[Case]:
    yield Case("vector", posterior(_small(), [1, 3, 2, 2]), seed=1)
    yield Case("matrix", posterior(_small(3), [[1, 1, 1, 1], [2, 3, 2, 3], [2, 1, 1, 2]]), seed=2)
    yield Case("missing", posterior(_small(), [[1, None, 2, 2], [None, None, None, 3]]), seed=3)
    yield Case("too-many-variables", posterior(_small(), [1, 2, 2, 1, 1]), seed=4)
    yield Case("outside-the-outcomes", posterior(_small(), [3, 1, 1, 1]), seed=4)
    apart = pd.DataFrame({"A": [2, 1, 2], "B": [3, 3, 2], "C": [2, 1, 2], "D": [2, 1, 2]})
    yield Case("impossible", posterior(fit(apart, 2, 1000), [1, 3, 2, 2]), seed=7708)


def predcell_cases() -> Iterator[Case]:
    yield Case("vector", predcell(_small(), [1, 3, 2, 2]), seed=1)
    yield Case("matrix", predcell(_small(3), [[1, 1, 1, 1], [2, 3, 2, 3], [2, 1, 1, 2]]), seed=2)
    yield Case("outside-the-outcomes", predcell(_small(), [3, 1, 1, 1]), seed=3)


def entropy_cases() -> Iterator[Case]:
    for nclass in (1, 2, 3):
        yield Case(f"{nclass}-classes", entropy(_small(nclass)), seed=nclass)


def reorder_cases() -> Iterator[Case]:
    for name in ("probs.start", "probs"):
        part = Code(f'$1[["{name}"]]', (_small(3),), python=lambda result, name=name: result[name])
        yield Case(name, reorder(part, [3, 1, 2]), seed=1)


def _message_is_refusal(call: Call) -> Code:
    """poLCA refuses outcomes out of range by printing a message, and returning nothing or only the call."""
    empty = 'is.null(result) || identical(names(result), "call")'
    return Code(f'local({{result <- $1; if ({empty}) stop("refused with a message"); result}})', (call,))


def _from_our_start(call: Call, ours: Any) -> Call:
    """Rounding decides at which step EM stops, and which of several starts with one maximum is the best."""
    start = {"probs.start": list(ours["probs.start"])} if len(ours["P"]) > 1 else {}
    return call.replacing(tol=-math.inf, maxiter=ours["numiter"], nrep=1, **start)


CONTRACTS = [
    Contract(
        "poLCA::poLCA",
        fit_cases,
        excluded={
            "y": "an echoed input",
            "x": "an echoed input",
            "time": "a timing",
            "call": "an echoed input",
        },
        tolerances={"predcell[*,expected]": ITERATIVE.rounded(3), "*": ITERATIVE},
        retrace=_from_our_start,
        in_r=_message_is_refusal,
    ),
    Contract("poLCA::poLCA.posterior", posterior_cases, tolerances={"*": ITERATIVE}),
    Contract("poLCA::poLCA.predcell", predcell_cases, tolerances={"*": ITERATIVE}, in_r=_message_is_refusal),
    Contract("poLCA::poLCA.entropy", entropy_cases, tolerances={"*": ITERATIVE}),
    Contract("poLCA::poLCA.reorder", reorder_cases, tolerances={"*": ITERATIVE}),
]
