"""R's adjustment of p-values for the number of tests."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from parity._core.types import ColumnLike
from parity.r._objects.twin import match_arg, twin

Method = Literal["holm", "hochberg", "bonferroni", "BH", "BY", "fdr", "none"]


@twin
def p_adjust(p: ColumnLike, method: Method = "holm") -> Any:
    """`p.adjust`. A missing p-value stays missing, and does not count as a test.

    >>> p_adjust([0.01, 0.04, 0.03]).tolist()
    [0.03, 0.06, 0.06]
    """
    chosen = match_arg("method", method, ("holm", "hochberg", "bonferroni", "BH", "BY", "fdr", "none"))
    values = np.array(p, dtype=float, ndmin=1)
    count = np.count_nonzero(~np.isnan(values))
    order = np.argsort(values)[:count]
    rising = values[order]
    stepwise = rising * np.arange(count, 0, -1)
    if chosen == "holm":
        rising = np.maximum.accumulate(stepwise)
    elif chosen == "hochberg":
        rising = np.minimum.accumulate(stepwise[::-1])[::-1]
    elif chosen == "bonferroni":
        rising = rising * count
    elif chosen != "none":
        rising = scipy.stats.false_discovery_control(rising, method="by" if chosen == "BY" else "bh")
    values[order] = np.minimum(rising, 1)
    return pd.Series(values, p.index) if isinstance(p, pd.Series) else values
