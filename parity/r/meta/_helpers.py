"""The small functions that scripts apply to results: transformations, `ci` and `weights`."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from parity._core.messages import Argument
from parity._core.types import Floats
from parity.errors import InputError, UnsupportedError
from parity.r._objects.generics import generic
from parity.r._objects.twin import RList, twin
from parity.r.meta._meta import Meta
from parity.r.meta._options import check_level
from parity.r.meta._pooling import inference
from parity.r.meta._scales import INVERSES, MODELS, TRANSFORMS, MeasureScale, percentages


def _transformation(name: str, function: Callable[[Floats], Floats], meaning: str) -> Callable[..., Any]:
    @np.errstate(all="ignore")
    def transform(x: ArrayLike) -> Any:
        values = function(np.asarray(x, dtype=float))
        return pd.Series(values, x.index) if isinstance(x, pd.Series) else values

    transform.__name__ = transform.__qualname__ = name
    transform.__doc__ = f"`meta::{name}`: {meaning}."
    return twin(transform)


cor2z = _transformation("cor2z", TRANSFORMS["ZCOR"], "Fisher's z of correlations")
z2cor = _transformation("z2cor", INVERSES["ZCOR"], "correlations from Fisher's z")
p2logit = _transformation("p2logit", TRANSFORMS["PLOGIT"], "the logits of proportions")
logit2p = _transformation("logit2p", INVERSES["PLOGIT"], "proportions from their logits")
p2asin = _transformation("p2asin", TRANSFORMS["PAS"], "the arcsines of the roots of proportions")
VE2logVR = _transformation("VE2logVR", TRANSFORMS["VE"], "log risk ratios from vaccine efficacies in percent")
logVR2VE = _transformation("logVR2VE", INVERSES["VE"], "vaccine efficacies in percent from log risk ratios")

KNOWN_INVERSES: dict[Any, Any] = {np.log: np.exp, cor2z: z2cor, p2logit: logit2p, VE2logVR: logVR2VE}


def _from_freeman_tukey(sm: str, x: ArrayLike, sizes: ArrayLike) -> Floats:
    if np.size(sizes) != np.size(x):
        raise UnsupportedError("Give a size or a time for each value; R does not recycle them.")
    return MeasureScale(sm, True).shown(x, np.asarray(sizes, dtype=float))[()]


@twin
def asin2p(x: ArrayLike, n: ArrayLike | None = None) -> Floats:
    """`meta::asin2p`: proportions from their arcsines or, given the sizes `n`, from their double arcsines."""
    return _from_freeman_tukey("PFT", x, np.full(np.shape(x), nan) if n is None else n)


@twin
def backtransf(x: ArrayLike, sm: str, n: ArrayLike | None = None, time: ArrayLike | None = None) -> Any:
    """`meta::backtransf`: values on the natural scale of `sm`. "PFT" needs `n`, and "IRFT" `time`.

    >>> float(backtransf(0, "PLOGIT"))
    0.5
    """
    if sm in ("PFT", "IRFT"):
        if (sizes := n if sm == "PFT" else time) is None:
            raise InputError(Argument("n" if sm == "PFT" else "time"), f" is needed for {sm!r}.")
        values = _from_freeman_tukey(sm, x, sizes)
    else:
        inverse: Any = (
            np.square if sm == "IRS" else INVERSES.get(sm, np.asarray)
        )  # R squares a negative root.
        values = inverse(np.asarray(x, dtype=float))[()]
    return pd.Series(values, x.index) if isinstance(x, pd.Series) else values


@twin
def asin2ir(x: ArrayLike, time: ArrayLike) -> Floats:
    """`meta::asin2ir`: incidence rates from Freeman and Tukey's transformation of them."""
    return _from_freeman_tukey("IRFT", x, time)


@twin
def ci(
    TE: ArrayLike, seTE: ArrayLike, level: float = 0.95, df: ArrayLike | None = None, null_effect: float = 0
) -> RList:
    """`meta::ci`: Wald's intervals and tests, from the normal distribution or from t with `df`.

    >>> round(float(ci(170, 10).lower), 1)
    150.4
    """
    check_level("level", level)
    estimates, errors, degrees = (
        np.asarray(x, dtype=float)[()] for x in (TE, seTE, inf if df is None else df)
    )
    parts = inference("", estimates, errors, level, null_effect, degrees)
    parts["p"] = parts.pop("pval")
    return RList(parts | {"level": level, "df": degrees, "null.effect": null_effect})


@generic(Meta)
def weights(object: Meta, common: bool | None = None, random: bool | None = None) -> pd.DataFrame:
    """`stats::weights`: each study's weight and its percentage, by default in the models that are shown.

    >>> from parity.r.meta import metagen
    >>> weights(metagen([0.1, 0.5], [0.1, 0.2]))["p.common"].round().tolist()
    [80.0, 20.0]
    """
    columns: dict[str, Floats] = {}
    for model, wanted in zip(MODELS, (common, random), strict=True):
        if object[model] if wanted is None else wanted:
            columns |= {f"w.{model}": object[f"w.{model}"], f"p.{model}": percentages(object[f"w.{model}"])}
    return pd.DataFrame(columns, object["studlab"] if object["studlab"].dtype == object else None)
