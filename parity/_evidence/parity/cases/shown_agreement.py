"""What the agreement results print and put in their tables, against R's numbers in the same places."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from parity import agreement
from parity._evidence.parity.native import Options, native_contract, printed_figures
from parity._evidence.parity.ratings import draw
from parity._evidence.score_data import SHROUT_FLEISS, drawn
from parity.validation._internal import ITERATIVE

_R_FILES = (
    *("stream.R", "intervals.R", "scores.R", "categorical.R", "summary.R", "measurements.R", "reference.R"),
    *("planning.R", "shown_agreement.R"),
)
_ESTIMATES = "estimate ci_low ci_high"
_GRADES = draw(3, 30, 3, [1, 2, 3], right=0.5)
_RARE = np.array([[1, 1]] * 24 + [[1, 2], [2, 1], [2, 2], [3, 3], [1, 3], [2, 1]])

# Each function, with its arguments and the columns of its table that are compared.
_SHOWN: dict[str, tuple[Options, str]] = {
    "summarize": ({"ratings": drawn(2, 12, 2), "level": "ratio", "by": [2, 1] * 6}, f"group {_ESTIMATES}"),
    "assess": (
        {"ratings": np.vstack([_RARE, _GRADES[:, :2]]), "by": [1] * 30 + [2] * 30},
        f"group {_ESTIMATES} agreement agreement_high if_nominal if_nominal_low gwet",
    ),
    "by_rater_pair": ({"ratings": _GRADES}, f"{_ESTIMATES} agreement"),
    "by_category": ({"ratings": _GRADES}, f"category {_ESTIMATES} share"),
    "difference": (
        {"first": _GRADES[:, :2], "second": _GRADES[:, 1:], "paired": True},
        f"{_ESTIMATES} first second",
    ),
    "icc": (
        {"ratings": SHROUT_FLEISS, "null_value": 0.125, "interval": None},
        "estimate classical_pvalue",
    ),
    "rater_bias": ({"ratings": drawn(3, 9, 3)}, "statistic df df_error pvalue"),
    "limits_of_agreement": ({"ratings": drawn(1, 20, 2), "coverage": 0.8}, _ESTIMATES),
    "measurement_error": ({"ratings": SHROUT_FLEISS / 100}, _ESTIMATES),
    "against_reference": ({"ratings": _GRADES, "reference": 0}, _ESTIMATES),
}


def _shown(function: Callable[..., Any], columns: str, **options: Any) -> Options:
    result = function(**options)
    return {"table": result.to_frame()[columns.split()].to_numpy(float), "printed": printed_figures(result)}


def _of_raters(ratings: Any) -> Options:
    """The first rater's own table, the difference from the second, and the majority."""
    own = agreement.against_reference(ratings, 0)[1]
    majority = repr(agreement.majority(ratings))
    return {
        "own": printed_figures(own),
        "difference": printed_figures(agreement.accuracy_difference(ratings, 0, 1, 2)),
        "majority": [int(word) for word in majority.partition("\n")[0].split() if word.isdigit()],
    }


def _goals(**goal: Any) -> list[float]:
    return printed_figures(agreement.icc_sample_size(0.65, 3, **goal))


def _contract(name: str, python: Any, **cases: Options) -> Any:
    settings: Options = {"tolerances": {"*": ITERATIVE}, "by_formula": True}
    return native_contract(f"shown_{name}", python, lambda: cases, _R_FILES, **settings)


CONTRACTS = [
    *(
        _contract(name, partial(_shown, getattr(agreement, name), columns), invented=options)
        for name, (options, columns) in _SHOWN.items()
    ),
    _contract("raters", _of_raters, invented={"ratings": _GRADES}),
    _contract("goals", _goals, power={"null_value": 0.45, "power": 0.9}, width={"width": 0.25}),
]
