"""The twin of `vcd::assocstats`."""

import numpy as np
import pandas as pd
from scipy import special, stats

from parity._core.messages import Argument
from parity._core.types import TableLike
from parity.errors import UnsupportedError
from parity.r._base.tests_of_counts import counts_of
from parity.r._objects.twin import RList, twin


@twin
def assocstats(x: TableLike) -> RList:
    """`vcd::assocstats`: two tests of independence, phi for a 2 × 2 table, Pearson's C and Cramér's V.

    >>> print(round(assocstats([[12, 5], [7, 9]]).cramer, 3))
    0.271
    """
    counts = counts_of(x, None)
    if counts.ndim != 2 or not (counts.any(axis=0).all() and counts.any(axis=1).all()):
        raise UnsupportedError(
            "assocstats() supports ", Argument("x"), " only as a table with no empty margin."
        )
    pearson, _, df, expected = stats.chi2_contingency(counts, correction=False)
    tests = pd.DataFrame({"X^2": [2 * special.kl_div(counts, expected).sum(), pearson], "df": df})
    tests["P(> X^2)"] = stats.chi2.sf(tests["X^2"], df)
    n = counts.sum()
    return RList(
        {
            "table": x,
            "chisq_tests": tests.set_axis(["Likelihood Ratio", "Pearson"]),
            "phi": np.sqrt(pearson / n) if counts.shape == (2, 2) else np.nan,
            "contingency": np.sqrt(pearson / (pearson + n)),
            "cramer": np.sqrt(pearson / n / (min(counts.shape) - 1)),
        }
    )
