"""`metareg`."""

from __future__ import annotations

from typing import Any

import numpy as np

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import TableLike
from parity.errors import InputError
from parity.r import metafor
from parity.r._language.evaluation import as_frame
from parity.r._objects.generics import generic
from parity.r.meta._details import TAU_METHODS
from parity.r.meta._meta import Meta
from parity.r.meta._options import check_level, chosen
from parity.r.meta._variables import study_data
from parity.r.metafor._options import Control
from parity.r.metafor._rma_base import Rma

# For a model of the counts: metafor's measure, and the components that its arguments take.
_COUNTS: dict[str, tuple[Any, dict[str, str]]] = {
    "metabin": ("OR", {"ai": "event.e", "n1i": "n.e", "ci": "event.c", "n2i": "n.c"}),
    "metainc": ("IRR", {"x1i": "event.e", "t1i": "time.e", "x2i": "event.c", "t2i": "time.c"}),
    "metaprop": ("PLO", {"xi": "event", "ni": "n"}),
    "metarate": ("IRLN", {"xi": "event", "ti": "time"}),
}


@generic(Meta)
def metareg(
    x: Meta,
    formula: str | None = None,
    method_tau: str | None = None,
    hakn: bool | None = None,
    level_ma: float | None = None,
    intercept: bool = True,
    *,
    data: TableLike | None = None,
    btt: Any = None,
    digits: int | None = None,
    control: Control = None,
) -> Rma | None:
    """`meta::metareg`: a model of metafor's `rma`, or of `rma_glmm` or `rma_mv` where `x` is such a model.

    `formula` is text, with or without its `~`, in the columns of the data of `x`; by default it is the
    subgroups. R also finds variables in the workspace: give those as `data`, with a row for each row of the
    input of `x`. `method_tau`, `hakn` and `level_ma` are by default those of `x`.

    >>> from parity.r.meta import metagen
    >>> studies = {"y": [0.1, 0.5, 0.3, 1.1], "se": [0.1, 0.2, 0.1, 0.2], "dose": [1, 2, 3, 4]}
    >>> metareg(metagen("y", "se", data=studies), "dose").beta.shape
    (2, 1)
    """
    if formula is None and x["subgroup"] is None:
        warn_degenerate("There is no meta-regression without a `formula`, or subgroups.")
        return None
    if not isinstance(formula, str | None):
        raise InputError(Argument("formula"), " must be text, such as '~ year'; give other values as `data`.")
    level = x["level.ma"] if level_ma is None else level_ma
    check_level("level_ma", level)
    method = chosen("method_tau", method_tau or x["method.tau"], [*TAU_METHODS, "FE"])
    adjusts = x["method.random.ci"] == "HK" if hakn is None else hakn
    kept, is_nested = x.recipe.table.included, x["k"] != x["k.study"]
    terms = ".subgroup" if formula is None else formula.replace("~", "").strip()
    model: dict[str, Any] = {
        "mods": f"~ {terms}" if intercept else f"~ {terms} - 1",
        "data": _moderators(x, data)[kept],
        "method": method,
        "test": "z" if not adjusts else "t" if is_nested or x["method"] == "GLMM" else "knha",
        "level": 100 * level,
        "btt": btt,
        "digits": digits,
        "control": control,
    }
    fit: Rma
    if x["method"] == "GLMM":
        measure, counts = _COUNTS[x.recipe.kind]
        model |= {argument: x[name][kept] for argument, name in counts.items()}
        model |= {"model": x.arguments.get("model_glmm", "UM.FS")} if len(counts) == 4 else {}
        model["method"] = method if kept.sum() > 2 else "FE"
        fit = metafor.rma_glmm(measure=measure, **model)
    elif is_nested:
        model["data"] = model["data"].assign(**{".id": x["cluster"][kept], ".idx": np.arange(kept.sum()) + 1})
        fit = metafor.rma_mv(x["TE"][kept], x["seTE"][kept] ** 2, random="~ 1 | .id/.idx", **model)
    else:
        fit = metafor.rma(x["TE"][kept], sei=x["seTE"][kept], **model)
    fit.origin = x
    return fit


def _moderators(x: Meta, data: Any) -> Any:
    """The data of `x`, with its subgroups and with the further variables in `data`."""
    frame, rows = study_data(x), x.recipe.table.rows
    if x["subgroup"] is not None:
        frame[".subgroup"] = x["subgroup"]
    if data is None:
        return frame
    further = as_frame(data)
    if len(further) <= rows.max() or len(further) != len(x.get("data", further)):
        raise InputError(
            Argument("data"), f" has {len(further)} rows; it needs one for each row of the input."
        )
    return frame.assign(**{str(name): column.array[rows] for name, column in further.items()})
