"""R's class `rma`: what every fitted model shares, and how it is printed."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from parity._core.types import Floats, Ints
from parity._core.wald import JointTest
from parity.errors import InputError, UnsupportedError
from parity.meta import FittedModel
from parity.meta._internal import grouping, groups_in_fit
from parity.r._language.evaluation import lookup
from parity.r._language.vectors import factor_codes, is_text
from parity.r._objects.printing import Printed, fixed, p_clause, paragraphs
from parity.r.metafor._options import Targs, Transf
from parity.r.metafor._printing import coefficient_table, fit_statistics_lines, moderator_test
from parity.r.metafor._vectors import labels_index, matrix, single

FIT_STATISTICS = ("ll", "dev", "AIC", "BIC", "AICc")
_ONLY_IN_R = ("subset", "weights", "digits", "ni", "V", "M", "W", "tau2")
"""Components that R's functions read, and that a twin's model may lack."""
# How each component of R's list is made from the model.
ComponentTable = Mapping[str, Callable[[Any], Any]]


@dataclass(frozen=True, eq=False)
class Setting:
    """What the call said beyond the model. Rows are those of its input, counted from 0."""

    subset: Ints  # The rows that `subset` kept, with or without missing values.
    names: tuple[str, ...]  # R's, of the coefficients.
    btt: tuple[int, ...]  # The coefficients of the omnibus test, from 0.
    data: Any = None
    ni: Floats | None = None  # The sample size of each row.
    measure: str = "GEN"
    digits: int = 4
    weighted: bool = True
    call: Mapping[str, Any] | None = None  # The arguments, for `update`.
    formula: bool = False  # Whether the design came from one; R then labels its rows.
    slab: Sequence[Any] | None = None  # The label of each row, which may be a number.

    def labels(self, rows: Ints) -> list[Any]:
        """`slab` at these rows, or else their numbers from 1."""
        return (rows + 1).tolist() if self.slab is None else [self.slab[row] for row in rows.tolist()]

    @property
    def index(self) -> pd.Index[Any]:
        """`names` as labels. R has none for the columns of a bare matrix without an intercept."""
        count = len(self.names)
        return pd.RangeIndex(1, count + 1) if self.names == numbered(count) else pd.Index(self.names)


def numbered(count: int) -> tuple[str, ...]:
    """What R prints for coefficients that have no names."""
    return tuple(map(str, range(1, count + 1)))


def degrees(test: JointTest) -> Floats:
    """The component `QMdf`: both degrees of freedom, of which the second is NA for a χ² test."""
    return np.array([test.df, math.nan if test.df_denominator is None else test.df_denominator])


def joint_components(test: JointTest | None) -> dict[str, Any]:
    """R's components for a joint test, which are NA if there is none."""
    if test is None:
        return dict.fromkeys(("QM", "QMdf", "QMp"), math.nan)
    return {"QM": test.statistic, "QMdf": degrees(test), "QMp": test.pvalue}


def statistic_columns(statistics: Floats, df: Any) -> dict[str, Any]:
    """The column of z tests, or those of t tests. Whole degrees of freedom are printed as such."""
    if df is None:
        return {"zval": statistics}
    each = np.full(len(statistics), df)
    return {"tval": statistics, "df": each if (each % 1).any() else each.astype(int)}


def _fit_table(model: Rma) -> pd.DataFrame:
    both = [model.native.fit_statistics(restricted=restricted) for restricted in (False, True)]
    return matrix(np.transpose(both), FIT_STATISTICS, ["ML", "REML"])


def _design(model: Rma) -> pd.DataFrame:
    """R labels the rows if the design came from a formula, or from a frame whose rows have names."""
    setting, rows = model.setting, model.native.studies.rows
    source: Any = setting.data if setting.formula else (setting.call or {}).get("mods")
    named = isinstance(source, pd.DataFrame) and not pd.api.types.is_integer_dtype(source.index)
    labels = source.index[rows] if named and len(source) == model.native.n_input else rows + 1
    index = list(map(str, labels)) if setting.formula or named else None
    return matrix(model.native.studies.x, index, setting.index)


def _if_complete(name: str, model: Rma) -> Any:
    """R's `yi.f` and its kin also hold the studies that were left out for a missing value. A fit does not."""
    if model["k"] != model["k.f"]:
        raise UnsupportedError(f"`{name}.f` is not supported for a model with missing values.")
    return model[name]


COMMON: ComponentTable = {
    "b": lambda m: m["beta"],
    "beta": lambda m: matrix(m.native.coefficients[:, None], m.setting.index, None),
    "se": lambda m: single(m.native.se),
    "zval": lambda m: single(m.native.statistic),
    "pval": lambda m: single(m.native.pvalue),
    "ci.lb": lambda m: single(m.native.ci.low),
    "ci.ub": lambda m: single(m.native.ci.high),
    "vb": lambda m: matrix(m.native.covariance, m.setting.index, m.setting.index),
    "QE": lambda m: m.native.q,
    "QEp": lambda m: m.native.q_pvalue,
    "k": lambda m: m.native.k,
    "p": lambda m: len(m.setting.names),
    "parms": lambda m: m.native.n_parameters,
    "yi": lambda m: single(m.native.yi.copy()),
    "vi": lambda m: single(m.native.vi.copy()),
    "slab": lambda m: single(m.setting.labels(m.setting.subset)),
    "measure": lambda m: m.setting.measure,
    "method": lambda m: m.native.method,
    "level": lambda m: 1 - m.native.confidence_level,
    "fit.stats": _fit_table,
}
# Those of a model that can have moderators.
REGRESSION: ComponentTable = {
    **COMMON,
    "QM": lambda m: m.omnibus.statistic,
    "QMdf": lambda m: degrees(m.omnibus),
    "QMp": lambda m: m.omnibus.pvalue,
    "btt": lambda m: single(np.array(m.setting.btt) + 1),
    "m": lambda m: len(m.setting.btt),
    "int.only": lambda m: not m.native.has_moderators,
    "X": _design,
    "test": lambda m: m.native.test,
}
# What restates the input of a model of effects. Scripts read these by name, and they are not listed.
OF_THE_INPUT: ComponentTable = {
    "data": lambda m: m.setting.data,
    "k.all": lambda m: m.native.n_input,
    "k.f": lambda m: len(m.setting.subset),
    "not.na": lambda m: single(np.isin(m.setting.subset, m.native.studies.rows)),
    "ids": lambda m: single(m.setting.subset + 1),
    "slab.null": lambda m: m.setting.slab is None,
    "weighted": lambda m: m.setting.weighted,
    "ni": lambda m: None if m.setting.ni is None else single(m.setting.ni[m.native.studies.rows]),
    "k.eff": lambda m: m["k"],
    "p.eff": lambda m: m["p"],
    "ddf": lambda m: math.nan if m.native.df is None else single(m.native.df),
    "dfs": lambda m: m["ddf"],
    **{f"{name}.f": partial(_if_complete, name) for name in ("yi", "vi", "X")},
}


class Rma(Printed):
    """A fitted model as R's list. `native` is the fit of `parity.meta`.

    A class of model gives its `_table` of components, and its own blocks of the printed output. Each
    component is made when it is first read, for most fits are asked only for a few.
    """

    native: FittedModel
    origin: Any = None  # For a result of meta's `metareg`, the meta-analysis that it was made from.
    _table: ClassVar[ComponentTable]
    _unlisted: ClassVar[ComponentTable] = {}
    _description = "a model of rma(), rma_mv(), rma_mh() or rma_peto()"

    def __init__(self, fit: FittedModel, setting: Setting, extra: Mapping[str, Any] | None = None) -> None:
        """`extra` holds components that only some models of the class have."""
        self._made = dict(extra or {})
        super().__init__(dict.fromkeys([*self._table, *self._made]), setting.digits, fit)
        self.setting = setting
        self.showfit = False  # Whether the fit statistics are printed, as they are for a summary.

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            self._made[name] = (self._table.get(name) or self._unlisted[name])(self)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._components or name in self._unlisted or name in self._made

    def __getattr__(self, name: str) -> Any:
        dotted = name.replace("_", ".")
        return self[dotted] if dotted in self._unlisted else super().__getattr__(name)

    def _edited(self, changes: dict[str, Any]) -> Self:
        for name in changes.keys() - {"slab", "slab.null", "data"}:
            if name in self._components or name in (*self._unlisted, *_ONLY_IN_R) or name.endswith(".f"):
                raise UnsupportedError(f"A change to the `{name}` of a fitted model is not supported.")
        changed = copy(self)
        changed.__dict__.pop("row_names", None)
        changed._made = self._made | changes  # New components are read by name, and are not listed.
        changed.setting = replace(self.setting, data=changes.get("data", self.setting.data))
        if "slab" in changes:
            rows, given = self.setting.subset, np.asarray(changes["slab"], dtype=object)
            if given.shape != rows.shape:
                raise InputError(
                    f"`slab` needs a label for each of the {len(rows)} studies; got {given.size}."
                )
            slab = np.empty(self.native.n_input, dtype=object)
            slab[rows] = given
            changed.setting = replace(changed.setting, slab=slab.tolist())
        return changed

    @property
    def labels(self) -> list[Any]:
        """The names of the studies in the fit: `slab`, or else their rows in the input, from 1."""
        return self.setting.labels(self.native.studies.rows)

    @cached_property
    def row_names(self) -> pd.Index[str]:
        """`labels`, for a vector or a matrix."""
        return labels_index(self.labels)

    @cached_property
    def omnibus(self) -> JointTest:
        """The Wald test of the coefficients `btt`."""
        return self.native.joint_test(self.setting.btt)

    def ordinary(self) -> Self:
        """This model, for a function that R refuses to apply after `robust`."""
        self.native.require_refittable()
        return self

    def own_targs(self, transf: Transf, targs: Targs) -> Targs:
        """`targs`, or what the model gives to `transf` in its place."""
        return targs

    def column(self, name: str, value: Any) -> Any:
        """An argument with a value for each row of the fit's input; text is looked up in the fit's `data`."""
        values, size = lookup(value, self.setting.data), self.native.n_input
        if np.shape(values) != (size,):
            raise InputError(
                f"`{name}` has {np.size(values)} values, but the model was given {size} studies."
            )
        return values

    def groups(self, name: str, value: Any) -> tuple[Ints, list[Any]]:
        """The group that an argument puts each study of the fit in, and the groups in R's order."""
        values = self.column(name, value)
        if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype) or not is_text(values):
            return grouping(self.native, name, values)
        return groups_in_fit(self.native, name, *factor_codes(np.asarray(values, dtype=object)))

    def coefficient_columns(self) -> dict[str, Any]:
        """The table of results."""
        fit = self.native
        test = statistic_columns(np.atleast_1d(fit.statistic), fit.df)
        limits = {"pval": fit.pvalue, "ci.lb": fit.ci.low, "ci.ub": fit.ci.high}
        return {"estimate": fit.coefficients, "se": fit.se} | test | limits

    def __repr__(self) -> str:
        statistics = fit_statistics_lines(self.native.fit_statistics(), self.digits) if self.showfit else None
        return paragraphs(self._title(), statistics, self._variances(), self._q_test(), self._results())

    def _title(self) -> str:
        raise NotImplementedError

    def _variances(self) -> str:
        """The block on the amount of heterogeneity."""
        raise NotImplementedError

    def _q_test(self) -> str | None:
        fit = self.native
        title, name = ("Residual Heterogeneity", "QE") if fit.has_moderators else ("Heterogeneity", "Q")
        test = f"{fixed(fit.q, self.digits)}, p-val {p_clause(fit.q_pvalue, self.digits)}"
        return f"Test for {title}:\n{name}(df = {fit.q_df}) = {test}"

    def _results(self, noted: Sequence[str] = ()) -> str:
        """The test of the moderators, and the coefficients. The headings in `noted` refer to a footnote."""
        names = self.setting.names
        test = moderator_test(self, self.digits, "¹" if noted else "") if len(names) > 1 else None
        rows = names if self.native.has_moderators else None
        return paragraphs(test, coefficient_table(self.coefficient_columns(), rows, self.digits, noted))
