"""`vif`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats
from parity.errors import InputError
from parity.r._language.vectors import texts
from parity.r._objects.generics import generic
from parity.r._objects.printing import Printed, number_grid, ranges
from parity.r.metafor._options import coefficients_to_test, decimals
from parity.r.metafor._rma_base import Rma
from parity.r.metafor._vectors import series


class VifRma(Printed):
    """R's class `vif.rma`. `native` has a row for each coefficient, or for each set of them."""

    _description = "the result of vif()"

    def to_frame(self) -> pd.DataFrame:
        """R's `as.data.frame`."""
        return self["table"].join(self.native) if "table" in self else self.native

    def __repr__(self) -> str:
        if "table" not in self and "coefs" not in self.native:
            return number_grid(dict(self["vifs"]), [""], self.digits)
        table = self.to_frame()
        return number_grid(
            {str(name): column for name, column in table.items()}, list(table.index), self.digits
        )


@generic(Rma)
def vif(x: Rma, btt: Any = None, *, table: bool = False, digits: int | None = None) -> VifRma:
    """`metafor::vif`: how far the other moderators inflate the variance of each coefficient.

    For a set `btt`, or a list of sets, it is the generalized factor of Fox and Monette (1992). `table` adds
    the factors to the table of coefficients.

    >>> from parity.r.metafor import rma
    >>> fit = rma([0.1, 0.5, 0.3, 0.9], 0.02, mods={"dose": [1, 2, 3, 4], "age": [2, 1, 4, 3]})
    >>> vif(fit).vifs.round(4).tolist()
    [1.5625, 1.5625]
    """
    fit, names = x.ordinary().native, x.setting.names
    if not fit.has_moderators:
        raise InputError("Variance inflation factors need a model with moderators.")
    slopes = list(range(fit.studies.intercept, len(names)))
    is_list = isinstance(btt, list) and any(np.ndim(each) for each in btt)
    specs = btt if is_list else [btt]
    sets = (
        [[j] for j in slopes] if btt is None else [list(coefficients_to_test(spec, names)) for spec in specs]
    )
    factors = np.array([_inflation(fit.covariance, slopes, chosen) for chosen in sets])
    sizes = np.array(list(map(len, sets)))
    found = pd.DataFrame({"vif": factors, "sif": factors ** (0.5 / sizes)})
    if btt is None:
        found.index = pd.Index([names[j] for j in slopes])
        parts: dict[str, Any] = {"vifs": series(factors, found.index)}
        if table:
            parts["table"] = pd.DataFrame(x.coefficient_columns(), index=names)
    else:
        found.index += 1
        found.insert(0, "coefs", [ranges(np.add(chosen, 1)) for chosen in sets])
        found.insert(1, "m", sizes)
        if isinstance(np.ravel(specs[0])[0], str):
            found.insert(0, "spec", [",".join(texts(spec)) for spec in specs])
        parts = {"vifs": series(factors, list(found["coefs"]))}
    return VifRma(parts, decimals(digits, x.digits), found)


def _inflation(covariance: Floats, slopes: list[int], chosen: list[int]) -> float:
    """The determinants of the correlations within the set and within the rest, over that of them all."""
    se = np.sqrt(covariance.diagonal())
    correlations = covariance / np.outer(se, se)
    every = sorted({*slopes, *chosen})
    blocks = (chosen, [j for j in every if j not in chosen], every)
    within, rest, whole = (np.linalg.det(correlations[np.ix_(block, block)]) for block in blocks)
    return float(within * rest / whole)
