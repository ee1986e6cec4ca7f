"""`fsn`."""

from __future__ import annotations

import math
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import TableLike
from parity.errors import UnsupportedError
from parity.meta import fail_safe_n
from parity.r._objects.printing import Printed, aligned, fixed, p_value
from parity.r._objects.twin import RList, match_arg, twin
from parity.r.metafor._model_argument import given_model, refuse_own_start
from parity.r.metafor._options import Values, decimals
from parity.r.metafor._rma_uni import RmaUni, Tau2Method

_TYPES = ("rosenthal", "orwin", "rosenberg", "general")


class Fsn(Printed):
    """R's class `fsn`."""

    def __repr__(self) -> str:
        lines = []
        observed = {"est": "Average Effect Size", "tau2": "Amount of Heterogeneity"}
        for name, label in (observed | {"pval": "Observed Significance Level"}).items():
            write = p_value if name == "pval" else fixed
            if not math.isnan(self[name]) and not (name == "tau2" and self["method"] in ("EE", "FE", "CE")):
                text, after = write(self[name], self.digits), self[f"{name}.fsn"]
                if self["fsnum"] > 0 and not pd.isna(after):
                    text += f" (with file drawer: {write(after, self.digits)})"
                lines.append((label, text))
        if math.isnan(self["target"]):
            lines.append(("Target Significance Level", f"{round(self['alpha'], self.digits):g}"))
        else:
            lines.append(("Target Effect Size", fixed(self["target"], self.digits)))
        title = f"Fail-safe N Calculation Using the {self['type']} Approach"
        return f"{title}\n\n{aligned(lines)}\n\nFail-safe N: {fixed(self['fsnum'], 0)}"


@twin
def fsn(
    x: RmaUni | ArrayLike,
    vi: Values = None,
    sei: Values = None,
    subset: Values = None,
    data: TableLike | None = None,
    type: Literal["Rosenthal", "Orwin", "Rosenberg", "General"] | None = None,
    alpha: float = 0.05,
    target: float | None = None,
    method: Tau2Method | None = None,
    exact: bool = False,
    *,
    digits: int | None = None,
) -> Fsn:
    """`metafor::fsn`, by `meta.fail_safe_n`. `x` is a model of `rma`, or the effects.

    >>> fsn([0.3, 0.5, 0.4], [0.02, 0.03, 0.02]).fsnum
    20.0
    """
    is_model = isinstance(x, RList)
    kind: Any = match_arg("type", (type or ("general" if is_model else "rosenthal")).lower(), _TYPES)
    if is_model and kind != "general":
        warn_degenerate('As in R, `type` is "General" for a fitted model; for another, pass the effects.')
        kind = "general"
    if method is not None and kind != "general":
        raise UnsupportedError("R ignores ", Argument("method"), ' unless `type` is "General"; leave it out.')
    if target is not None and kind not in ("orwin", "general"):
        raise UnsupportedError(
            "R ignores ", Argument("target"), ' unless `type` is "Orwin" or "General"; leave it out.'
        )
    if kind == "orwin" and vi is None and sei is None:
        vi = 1.0
    if is_model and method is not None:
        raise UnsupportedError(
            Argument("method"), " is not supported beside a fitted model; give it to `rma`."
        )
    given = {"vi": vi, "sei": sei, "subset": subset, "method": method}
    fitted = given_model(x, data, given, method="REML" if kind == "general" else "EE")
    refuse_own_start(fitted)
    found = fail_safe_n(fitted.ordinary().native, method=kind, alpha=alpha, target=target, exact=exact)
    parts = {
        "type": kind.capitalize(),
        "fsnum": found.n,
        "est": found.estimate,
        "tau2": found.tau2,
        "pval": found.pvalue,
        "alpha": alpha,
        "target": found.target,
        "method": fitted["method"] if kind == "general" else math.nan,
        "est.fsn": found.estimate_after,
        "tau2.fsn": found.tau2_after,
        "pval.fsn": found.pvalue_after,
    }
    if kind == "general" and target == 0 and math.isinf(found.n):
        parts |= dict.fromkeys(("est.fsn", "tau2.fsn", "pval.fsn"))
    return Fsn(parts, decimals(digits, fitted.digits), found)
