"""`ranktest`."""

from __future__ import annotations

from numpy.typing import ArrayLike

from parity._core.types import TableLike
from parity.errors import InputError
from parity.meta._internal import kendall_test
from parity.r._objects.printing import Printed, fixed, p_clause
from parity.r._objects.twin import twin
from parity.r.metafor._model_argument import given_model
from parity.r.metafor._options import Values, decimals
from parity.r.metafor._rma_base import Rma
from parity.r.metafor._rma_mh import RmaTables
from parity.r.metafor._rma_mv import RmaMv
from parity.r.metafor._rma_uni import rma


class Ranktest(Printed):
    """R's class `ranktest`."""

    def __repr__(self) -> str:
        test = f"Kendall's tau = {fixed(self['tau'], self.digits)}, p {p_clause(self['pval'], self.digits)}"
        return f"Rank Correlation Test for Funnel Plot Asymmetry\n\n{test}"


@twin
def ranktest(
    x: Rma | ArrayLike,
    vi: Values = None,
    sei: Values = None,
    subset: Values = None,
    data: TableLike | None = None,
    digits: int | None = None,
    *,
    exact: bool = True,
) -> Ranktest:
    """`metafor::ranktest`, by `meta.rank_test`. `x` is a model, or the effects.

    As in R, the test takes the estimates of an `rma_mv` to be independent.

    >>> round(ranktest([0.1, 0.2, 0.5, 0.9, 0.3], [0.01, 0.02, 0.08, 0.2, 0.03]).pval, 4)
    0.0167
    """
    if isinstance(x, Rma) and x.native.has_moderators:
        raise InputError("The rank test needs a model without moderators.")
    if isinstance(x, RmaMv | RmaTables):  # R reads only the effects and their variances.
        x = rma(x["yi"], x["vi"], method="EE", digits=x.digits)
    fitted = given_model(x, data, {"vi": vi, "sei": sei, "subset": subset}, method="EE")
    found = kendall_test(fitted.native, exact=exact)
    return Ranktest({"tau": found.statistic, "pval": found.pvalue}, decimals(digits, fitted.digits), found)
