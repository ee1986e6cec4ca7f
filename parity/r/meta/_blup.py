"""`blup`."""

from typing import Any

import numpy as np
import pandas as pd

from parity._core.wald import wald_interval
from parity.errors import UnsupportedError
from parity.meta._internal import shrinkage
from parity.r import metafor
from parity.r._language.vectors import texts
from parity.r._objects.generics import generic
from parity.r._objects.printing import grid, paragraphs
from parity.r.meta._details import details
from parity.r.meta._meta import Meta
from parity.r.meta._options import check_level
from parity.r.meta._printing import Printable, effect_columns
from parity.r.meta._scales import MeasureScale


class MetaBlups(Printable):
    """R's class `blup.meta`. Its components are on the scale of the analysis, however it prints."""

    _description = "a result of blup()"
    x: Meta
    level: float
    backtransf: bool | None

    def to_frame(self) -> pd.DataFrame:
        """A row for each study."""
        return pd.DataFrame({name: self[name] for name in ("studlab", "blup", "se.blup", "lower", "upper")})

    def _text(self) -> str:
        scale = MeasureScale.of(self.x, backtransf=self.get("backtransf", self.backtransf))
        sizes = scale.sizes(self.x)
        limits = [self["blup"], self["lower"], self["upper"]]
        shown = scale.intervals(limits, np.nan if sizes is None else sizes)
        table = grid(effect_columns(scale, shown, self.level, "PI"), texts(self["studlab"]))
        return paragraphs(table, details(self.x, ["random"], with_studies=False))


@generic(Meta)
def blup(x: Meta, level: float | None = None, backtransf: bool | None = None) -> MetaBlups:
    """`blup` of meta: each study's effect, shrunk towards the random-effects estimate.

    As in R, the limits are normal, even where that estimate has Hartung and Knapp's standard error. A model
    of metafor's goes to `metafor.blup`.

    >>> from parity.r.meta import metagen
    >>> blup(metagen([0.1, 0.5, 0.9], [0.2, 0.2, 0.2])).blup.round(2)
    array([0.2, 0.5, 0.8])
    """
    if x["subgroup"] is not None or x["three.level"] or x["method.random.ci"] == "KR" or "k0" in x:
        raise UnsupportedError(
            "blup() does not support subgroups, three levels, Kenward-Roger or `trimfill`."
        )
    check_level("level", level := x["level"] if level is None else level)
    mean = x["TE.random"]
    with np.errstate(invalid="ignore"):
        estimate, se = shrinkage(x["TE"] - mean, x["seTE"] ** 2, x["tau2"], x["seTE.random"] ** 2, mean)
    lower, upper = wald_interval(estimate, se, level)
    result = MetaBlups(
        {"studlab": x["studlab"], "blup": estimate, "se.blup": se, "lower": lower, "upper": upper}
    )
    result.x, result.level, result.backtransf = x, level, backtransf
    return result


@blup.register(object)
def _blup_by_metafor(x: Any, *args: Any, **kwargs: Any) -> Any:
    return metafor.blup(x, *args, **kwargs)
