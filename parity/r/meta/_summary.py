"""`summary`."""

from copy import copy
from math import nan
from typing import Any, Self

import numpy as np
import pandas as pd

from parity.r import metafor
from parity.r._objects.generics import generic
from parity.r._objects.twin import RList
from parity.r.meta._meta import Meta
from parity.r.meta._metainf import MetaRefits
from parity.r.meta._printing import Printable, printed
from parity.r.meta._scales import MODELS


class MetaSummary(Printable):
    """R's class `summary.meta`. It lists each model's results, and finds all else in the analysis `x`."""

    _description = "a summary of a meta-analysis"

    def __init__(self, x: Meta) -> None:
        lists = {name: _results(x, name, "") for name in (*MODELS, "predict")}
        if x["subgroup"] is not None:
            lists |= {f"within.{name}": _results(x, name, ".w") for name in (*MODELS, "predict")}
        super().__init__(lists, x.native)
        self.x = x

    def __getitem__(self, name: str) -> Any:
        name = name.replace("fixed", "common")
        return self._components[name] if name in self._components else self.x if name == "x" else self.x[name]

    def __contains__(self, name: object) -> bool:
        return name in self._components or name in self.x

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        dotted = name.replace("_", ".").replace("fixed", "common")
        return self[dotted] if dotted in self._components else getattr(self.x, name)

    def with_components(self, changes: dict[str, Any]) -> Self:
        changed = copy(self)
        changed.x = self.x.with_components(changes)
        return changed

    def _text(self) -> str:
        return printed(self.x, with_studies=True)


@metafor.as_data_frame.register(Meta)
def _studies_as_frame(x: Meta) -> pd.DataFrame:
    return x.to_frame()


def _results(x: Meta, model: str, suffix: str) -> RList:
    missing = np.full(len(x.groups), nan) if suffix else nan
    names = {
        "p" if name == "pval" else name: name
        for name in ("TE", "seTE", "lower", "upper", "statistic", "pval")
    }
    parts = {short: x.get(f"{name}.{model}{suffix}", missing) for short, name in names.items()}
    parts["level"] = x["level.predict" if model == "predict" else "level.ma"]
    return RList(parts if model == "common" else parts | {"df": x[f"df.{model}{suffix}"]})


@generic(Meta)
def summary(object: Meta, **printing: Any) -> MetaSummary:
    """`base::summary`: the analysis, printed with its studies.

    `common`, `random` and `predict` become lists of the results of each, and so do `within.common` and its
    kin for subgroups. A result of `metainf` or `metacum` is its own summary, and anything else, such as
    one of `metareg`, goes to `metafor.summary`. As in R, arguments of printing, such as
    `digits` or `comb_random`, have no effect: give them to the result's `to_string`.

    >>> from parity.r.meta import metagen
    >>> round(summary(metagen([0.1, 0.5, 0.9], [0.1, 0.2, 0.2])).common.TE, 4)
    0.3
    """
    object.formatted(**printing)  # It refuses what no printing takes.
    return MetaSummary(object)


@summary.register(object)
def _summary_by_metafor(object: Any, *args: Any, **kwargs: Any) -> Any:
    return object if isinstance(object, MetaRefits) else metafor.summary(object, *args, **kwargs)
