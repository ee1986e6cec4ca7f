"""`Wald_test`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.wald import JointTest
from parity.errors import InputError, UnsupportedError
from parity.meta import FittedModel, wald_test
from parity.meta._internal import Estimator, contrast_statistic
from parity.r._objects.twin import RList, twin
from parity.r.clubSandwich._coef_test import check_contrasts, chosen_tests
from parity.r.clubSandwich._constrain import resolved
from parity.r.clubSandwich._vcovCR import VcovCR, robust_fit
from parity.r.metafor._anova import p_adjust
from parity.r.metafor._options import Values
from parity.r.metafor._rma_base import Rma

JointKind = Literal["chi-sq", "Naive-F", "Naive-Fp", "HTZ"]
_COLUMNS = ["test", "Fstat", "delta", "df_num", "df_denom", "p_val"]


@twin
def Wald_test(
    obj: Rma,
    constraints: Any,
    vcov: VcovCR | Estimator,
    null_constant: Any = 0,
    test: JointKind | Sequence[JointKind] = "HTZ",
    tidy: bool = False,
    adjustment_method: str = "none",
    *,
    cluster: Values = None,
) -> pd.DataFrame | RList | list[pd.DataFrame]:
    """`clubSandwich::Wald_test`: the cluster-robust test that `constraints`·β equals `null_constant`.

    `constraints` is a matrix or the result of a `constrain_` function, or a mapping or list of those. Several
    hypotheses give a table each, or one table with `tidy`, and `adjustment_method` corrects for their number.
    `vcov` and `cluster` are as in `coef_test`.

    >>> from parity.r import clubSandwich, metafor
    >>> model = metafor.rma([0.1, 0.2, 0.6, 0.8, 0.3, 0.9], [0.02] * 6, mods=[1, 2, 3, 4, 2, 5])
    >>> Wald_test(model, clubSandwich.constrain_zero(2), "CR2", cluster=[1, 1, 2, 3, 4, 4]).columns.tolist()
    ['test', 'Fstat', 'delta', 'df_num', 'df_denom', 'p_val']
    """
    fit, hypotheses = robust_fit(obj, vcov, cluster), resolved(constraints, obj.setting.names)
    tests = chosen_tests(test, ["chi-sq", "Naive-F", "Naive-Fp", "HTZ"], ["HTA", "HTB", "EDF", "EDT"])
    if isinstance(hypotheses, np.ndarray):
        table = _table(fit, hypotheses, null_constant, tests)
        if table["delta"].isna().all():
            raise InputError("The robust covariance of ", Argument("constraints"), " is singular.")
        return table
    matrices = list(hypotheses.values()) if isinstance(hypotheses, dict) else hypotheses
    nulls = _null_values(null_constant, len(matrices))
    tables = [_table(fit, matrix, null, tests) for matrix, null in zip(matrices, nulls, strict=True)]
    pvalues = np.array([table["p_val"] for table in tables])
    adjusted = np.apply_along_axis(p_adjust, 0, pvalues, adjustment_method)
    tables = [table.assign(p_val=row) for table, row in zip(tables, adjusted, strict=True)]
    if not isinstance(hypotheses, dict):
        if tidy:
            raise UnsupportedError(
                Argument("tidy"), " is supported only for hypotheses with names; give a mapping."
            )
        return tables
    if not tidy:
        return RList(dict(zip(hypotheses, tables, strict=True)))
    whole = pd.concat(tables, ignore_index=True)
    whole.insert(0, "hypothesis", np.repeat(list(hypotheses), len(tests)))
    return whole


def _null_values(given: Any, count: int) -> list[Any]:
    """For each of several hypotheses. A mapping, or a list of lists, has their own."""
    if isinstance(given, Mapping):
        given = [np.atleast_1d(part) for part in given.values()]
    if not (isinstance(given, list | tuple) and any(np.ndim(part) for part in given)):
        return [given] * count
    if len(given) != count:
        raise InputError(Argument("null_constant"), f" needs an item for each of the {count} hypotheses.")
    return list(given)


def _table(fit: FittedModel, matrix: Any, null: Any, tests: Sequence[str]) -> pd.DataFrame:
    """A row for each test of one hypothesis. They are NaN if its covariance is singular."""
    if not isinstance(matrix, np.ndarray) or matrix.ndim != 2:
        raise InputError(
            Argument("constraints"), " takes matrices, or the result of a `constrain_` function."
        )
    found, q, count = wald_test(fit, matrix, null=null), len(matrix), len(fit.cluster_sizes)
    check_contrasts(fit, matrix)
    wald = contrast_statistic(fit, matrix, found.estimate)
    rows = []
    for name in tests:
        if found.joint is None or math.isnan(wald):
            rows.append((name, math.nan, math.nan, q, math.nan, math.nan))
        elif name == "HTZ":
            df = found.joint.df_denominator or 0.0
            delta = max(0.0, df / (df + q - 1))
            rows.append((name, delta * wald / q, delta, q, df, found.joint.pvalue))
        else:
            df = {"chi-sq": math.inf, "Naive-F": count - 1, "Naive-Fp": count - len(fit.names)}[name]
            naive = JointTest.from_wald(wald, q, None if df == math.inf else df)
            rows.append((name, wald / q, 1.0, q, df, naive.pvalue))
    return pd.DataFrame(rows, columns=_COLUMNS)
