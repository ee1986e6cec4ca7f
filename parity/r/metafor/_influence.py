"""`influence`, `cooks.distance`, `dfbetas` and `hatvalues`.

`progbar`, `parallel` and `ncpus` have no effect: long refits show their progress at a terminal by themselves.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.wald import wald_statistic
from parity.errors import UnsupportedError
from parity.meta import ClusterInfluence
from parity.meta import influence as measure_influence
from parity.meta._internal import hat_matrix
from parity.r._language.vectors import texts
from parity.r._objects.defects import warn_defect
from parity.r._objects.generics import generic
from parity.r._objects.printing import Printed, number_grid
from parity.r._objects.twin import match_arg
from parity.r.metafor._escalc import valid_names
from parity.r.metafor._list_rma import ListRma
from parity.r.metafor._options import Values, coefficients_to_test, decimals
from parity.r.metafor._rma_base import Rma
from parity.r.metafor._rma_mv import RmaMv
from parity.r.metafor._rma_uni import RmaUni
from parity.r.metafor._vectors import check_square, labels_index, matrix, series, square


class InflRmaUni(Printed):
    """R's class `infl.rma.uni`. `native` is the `meta.Influence`."""

    _description = "the result of influence()"

    def _columns(self) -> dict[str, Any]:
        """The table of measures, which takes in DFBETAS if there is one coefficient."""
        *measures, flags = self["inf"].shown().items()
        if self["p"] == 1:
            measures.append(("dfbs", self.native.dfbetas[:, 0]))
        return dict([*measures, flags])

    def __repr__(self) -> str:
        table = number_grid(self._columns(), texts(self["inf"]["slab"]), self.digits)
        return table if self["p"] == 1 else f"$inf\n\n{table}\n\n$dfbs\n\n{self['dfbs']!r}"


@generic(RmaUni)
def influence(model: RmaUni, digits: int | None = None, progbar: bool = False) -> InflRmaUni:
    """`stats::influence`: how the fit changes when each study is left out, by `meta.influence`."""
    found = measure_influence(model.ordinary().native)
    shown, slab = decimals(digits, model.digits), model.labels
    measures = {
        "rstudent": found.studentized,
        "dffits": found.dffits,
        "cook.d": found.cooks_distance,
        "cov.r": found.covariance_ratio,
        "tau2.del": found.tau2_without,
        "QE.del": found.q_without,
        "hat": found.leverage,
        "weight": found.weight,
        "inf": np.where(found.influential, "*", ""),
    }
    changes = dict(zip(valid_names(list(model.setting.names)), found.dfbetas.T, strict=True))
    parts = {"inf": ListRma(measures, slab, shown), "dfbs": ListRma(changes, slab, shown)}
    echoed = {name: model[name] for name in ("tau2", "QE", "k", "p")}
    unknown = ~found.influential & np.isnan(found.dffits + found.cooks_distance + found.dfbetas.sum(axis=1))
    flags = pd.arrays.BooleanArray(found.influential, unknown) if unknown.any() else found.influential
    return InflRmaUni(parts | {"is.infl": flags} | echoed, shown, found)


def by_cluster(model: Rma, cluster: Values, reestimate: bool = True) -> ClusterInfluence:
    """The diagnostics of each cluster, in R's order. Without `cluster`, each estimate is its own."""
    fit = model.native
    if not reestimate and (fit.solution.scale != 1 or not fit.has_usual_weights):
        raise UnsupportedError(Argument("reestimate"), ' = FALSE is not supported with `W` or test = "knha".')
    codes, labels = (np.arange(fit.k), model.labels) if cluster is None else model.groups("cluster", cluster)
    return ClusterInfluence(fit, codes, labels, reestimate)


@generic(RmaMv)
def cooks_distance(
    model: Rma,
    progbar: bool = False,
    cluster: Values = None,
    reestimate: bool = True,
    parallel: str = "no",
    ncpus: int = 1,
    *,
    btt: Values = None,
) -> pd.Series[float]:
    """`stats::cooks.distance`: Cook's distances. After `robust`, they are by the robust covariance.

    For a model of `rma_mv`, `cluster` leaves out whole clusters, `reestimate=False` holds the variance
    components, and `btt` chooses the coefficients whose change counts. See `meta.cluster_influence`.
    """
    found, fit = by_cluster(model, cluster, reestimate), model.native
    chosen = None if btt is None else coefficients_to_test(btt, model.setting.names)
    return series(
        wald_statistic(fit.coefficients - found.coefficients_without, fit.covariance, chosen), found.labels
    )


@cooks_distance.register(RmaUni)
def _cooks_distance_of_studies(model: RmaUni, progbar: bool = False) -> pd.Series[float]:
    return series(by_cluster(model, None).cooks_distance, model.row_names)


@generic(RmaMv)
def dfbetas(
    model: Rma,
    progbar: bool = False,
    cluster: Values = None,
    reestimate: bool = True,
    parallel: str = "no",
    ncpus: int = 1,
) -> pd.DataFrame | ListRma:
    """`stats::dfbetas`: the standardized change in each coefficient when a study is left out.

    A model of `rma_mv` gives a data frame, and takes `cluster` and `reestimate` as in `cooks_distance`.
    """
    found = by_cluster(model, cluster, reestimate)
    return matrix(found.dfbetas, labels_index(found.labels), valid_names(list(model.setting.names)))


@dfbetas.register(RmaUni)
def _dfbetas_of_studies(model: RmaUni, progbar: bool = False) -> ListRma:
    return influence(model)["dfbs"]


@generic(RmaUni, RmaMv)
def hatvalues(
    model: Rma, type: Literal["diagonal", "matrix"] = "diagonal"
) -> pd.Series[float] | pd.DataFrame:
    """`stats::hatvalues`: the leverages, which are the diagonal of the hat matrix, or the whole "matrix"."""
    if match_arg("type", type, ("diagonal", "matrix")) == "diagonal":
        if isinstance(model, RmaMv) and model.native.leverage.max() > 1 + 1e-9:
            warn_defect("metafor-mv-leverage-above-one", "R reports a leverage above 1 as 1.")
        return series(model.native.leverage, model.row_names)
    check_square(model.native.k)
    return square(hat_matrix(model.native), model.row_names)
