"""The conditions of the changes between irrCAC's releases."""

import numpy as np
import pandas as pd

from parity._evidence.irrCAC.oracles.calls import request
from parity._rsession.expressions import Call


def has_one_category(call: Call) -> bool:
    """Of raw ratings, of a distribution of raters or a table, or of the categories of a weight function."""
    if call.function.endswith(".raw"):  # These read text without regard to case or padding.
        return len(request(call).categories) == 1
    data = np.asarray(
        call.args[0] if call.args else call.argument("ratings", default=call.kwargs.get("categ"))
    )
    if call.function.endswith((".dist", ".table")):
        return data.ndim == 2 and data.shape[1] == 1
    return pd.Series(data.ravel()).nunique() == 1


def has_own_weights(call: Call) -> bool:
    return not isinstance(call.argument("weights", 1, "unweighted"), str)
