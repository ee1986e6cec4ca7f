"""Where psych's tests of correlations divide by rounding error."""

import math
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from parity._rsession.expressions import Call
from parity.validation._internal import AskR


def _columns(data: Any) -> dict[str, "pd.Series[float]"]:
    """The variables, under the labels of their cells."""
    frame = pd.DataFrame(data).reset_index(drop=True).apply(pd.to_numeric, errors="coerce").astype(float)
    is_named = isinstance(data, pd.DataFrame) and not isinstance(frame.columns, pd.RangeIndex)
    return {str(name if is_named else i): x for i, (name, x) in enumerate(frame.items(), start=1)}


def perfect_correlations(call: Call, r: AskR | None = None) -> dict[str, float]:
    """The tests of the pairs that correlate perfectly, as each variable does with itself."""
    x, y = call.argument("x", 0), call.argument("y", 1)
    method: Any = {"p": "pearson", "s": "spearman", "k": "kendall"}[call.argument("method", 3, "p")[0]]
    cells: dict[str, float] = {}
    for (row, a), (column, b) in product(_columns(x).items(), _columns(x if y is None else y).items()):
        found = np.asarray(pd.DataFrame({"a": a, "b": b}).corr(method))[0, 1]
        if abs(found) > 1 - 1e-15:
            cells |= {f"t[{row},{column}]": math.copysign(math.inf, found), f"se[{row},{column}]": 0.0}
    return cells


def has_perfect_correlation(call: Call) -> bool:
    return bool(perfect_correlations(call))
