"""`rma.mh` and `rma.peto`, and the model that they return."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from parity._core.checks import check_choice
from parity._core.messages import Argument
from parity._core.types import TableLike
from parity.errors import DegenerateDataWarning, InputError, UnsupportedError
from parity.meta import PooledTables
from parity.meta._internal import MH_MEASURES, ZeroRule, pool_tables, vector
from parity.r._language.evaluation import lookup
from parity.r._objects.defects import warn_defect
from parity.r._objects.printing import aligned, fixed, grid, p_clause, paragraphs, test_columns
from parity.r._objects.twin import twin
from parity.r.metafor._effect_arguments import (
    check_used,
    chosen_rows,
    measure_columns,
    numeric_columns,
    study_labels,
)
from parity.r.metafor._options import AddTo, Values, confidence, decimals
from parity.r.metafor._printing import LIMITS
from parity.r.metafor._rma_base import COMMON, ComponentTable, Rma, Setting
from parity.r.metafor._vectors import series, single

EMPTY_GROUP = "R gives a table with an empty group a degree of freedom in the test for heterogeneity."
_COUNTS = ("ai", "bi", "ci", "di", "n1i", "n2i", "x1i", "x2i", "t1i", "t2i")


class RmaTables(Rma):
    """R's classes `rma.mh` and `rma.peto`. `native` is the `meta.PooledTables` of every row of the input."""

    native: PooledTables
    has_empty_group = False
    _description = "a model of rma_mh() or rma_peto()"
    _table: ClassVar[ComponentTable] = {
        **COMMON,
        "beta": lambda m: series(m.native.coefficients, m.setting.names),
        "tau2": lambda m: 0.0,
        "I2": lambda m: m.native.i2,
        "H2": lambda m: m.native.h2,
        "k.yi": lambda m: int(np.count_nonzero(m.native.effects.known)),
        "yi": lambda m: single(m.native.effects.yi[m.native.effects.known]),
        "vi": lambda m: single(m.native.effects.vi[m.native.effects.known]),
        "method": lambda m: "FE",
    }

    def _title(self) -> str:
        return f"Equal-Effects Model (k = {self.native.k})"

    def _variances(self) -> str:
        i2 = ("I^2 (total heterogeneity / total variability)", f"{self.native.i2:.2f}%")
        return aligned([i2, ("H^2 (total variability / sampling variability)", f"{self.native.h2:.2f}")])

    def _results(self, noted: Sequence[str] = ()) -> str:
        pooled, measure = self.native, self.setting.measure.replace("PETO", "OR")
        *columns, _stars = test_columns(self.coefficient_columns(), self.digits)
        table = grid(columns, None, gap=2)
        if measure in ("RD", "IRD"):
            return paragraphs("Model Results:", table)
        ratios = [[fixed(float(x), self.digits)] for x in np.exp([pooled.estimate, *pooled.ci])]
        natural = grid(zip(LIMITS, ratios, strict=True), None, gap=2)
        return paragraphs(
            "Model Results (log scale):", table, f"Model Results ({measure} scale):", natural, self._tests()
        )

    def _tests(self) -> str:
        is_cochran = self.setting.measure == "OR"
        association = (
            ("Cochran-Mantel-Haenszel Test", "CMH") if is_cochran else ("Mantel-Haenszel Test", "MH")
        )
        named = {
            (*association, "MH"): self.native.association,
            ("Tarone's Test for Heterogeneity", "X^2", "TA"): self.native.tarone,
        }
        tests = {names: test for names, test in named.items() if test}
        width = max((len(fixed(self[name], self.digits)) for *_, name in tests), default=0)
        lines = []
        for (title, symbol, name), test in tests.items():
            statistic, p = fixed(self[name], self.digits), p_clause(self[f"{name}p"], self.digits)
            lines.append((title, f"{symbol} = {statistic:>{width}}, df = {test.df}, p-val {p}"))
        return aligned(lines)


@twin
def rma_mh(
    ai: Values = None,
    bi: Values = None,
    ci: Values = None,
    di: Values = None,
    n1i: Values = None,
    n2i: Values = None,
    x1i: Values = None,
    x2i: Values = None,
    t1i: Values = None,
    t2i: Values = None,
    measure: Literal["OR", "RR", "RD", "IRR", "IRD"] = "OR",
    data: TableLike | None = None,
    slab: Values = None,
    subset: Values = None,
    add: float | Sequence[float] = 0.5,
    to: AddTo | Sequence[AddTo] = "only0",
    drop00: bool | Sequence[bool] = True,
    correct: bool = True,
    level: float = 95,
    *,
    digits: int | None = None,
) -> RmaTables:
    """`metafor::rma.mh`. The statistics are those of `meta.mantel_haenszel`.

    `add`, `to` and `drop00` apply to the studies' own effects; a second value applies to the pooling. Tables
    with a missing count are dropped with a warning.

    >>> round(rma_mh([0, 0, 4, 10], [20, 15, 16, 0], [3, 0, 2, 7], [17, 15, 18, 3]).ci_ub, 4)
    1.5446
    """
    return _pool(check_choice("measure", measure, MH_MEASURES), locals())


@twin
def rma_peto(
    ai: Values = None,
    bi: Values = None,
    ci: Values = None,
    di: Values = None,
    n1i: Values = None,
    n2i: Values = None,
    data: TableLike | None = None,
    slab: Values = None,
    subset: Values = None,
    add: float | Sequence[float] = 0.5,
    to: AddTo | Sequence[AddTo] = "only0",
    drop00: bool | Sequence[bool] = True,
    level: float = 95,
    *,
    digits: int | None = None,
) -> RmaTables:
    """`metafor::rma.peto`. The statistics are those of `meta.peto`, and the arguments those of `rma_mh`."""
    return _pool("PETO", locals())


def _pool(measure: str, arguments: Mapping[str, Any]) -> RmaTables:
    data = arguments["data"]
    check_used(measure, counts := {name: arguments.get(name) for name in _COUNTS})
    _check_sizes(counts, data)
    given = numeric_columns(counts, data)
    k = len(next(iter(given.values()), [0]))
    kept = chosen_rows("subset", arguments["subset"], data, k)
    if arguments["subset"] is not None:
        given = {name: np.where(kept, values, np.nan) for name, values in given.items()}
    slab = study_labels(arguments["slab"], data, k, kept)
    columns = measure_columns(measure, given, slab)
    options = (arguments.get("correct", False), confidence(arguments["level"]))
    result = pool_tables(measure, columns, *_zero_rules(arguments), *options, infinite=True)
    if measure == "PETO" and math.isnan(result.estimate):  # With the other method, R returns NA.
        raise InputError("Peto's method needs a table in which both outcomes occur.")
    if np.count_nonzero(columns.incomplete & kept):
        warnings.warn("Tables with NAs omitted from model fitting.", DegenerateDataWarning, stacklevel=4)
    digits = decimals(arguments["digits"])
    setting = Setting(
        np.flatnonzero(kept), ("intrcpt",), (0,), data, None, measure, digits, call=arguments, slab=slab
    )
    model = RmaTables(
        result, setting, {} if measure == "PETO" else _classical_tests(result, options[0], columns)
    )
    if measure in ("PETO", "OR"):
        _warn_of_df(model, columns)
    return model


def _warn_of_df(model: RmaTables, tables: Mapping[str, Any]) -> None:
    """Warn if R's test for heterogeneity counts other tables than those that enter its statistic."""
    pooled, is_peto = model.native, model.setting.measure == "PETO"
    events, n1, n2 = tables["events1"] + tables["events2"], tables["n1"], tables["n2"]
    counted = pooled.effects.known if is_peto else (tables["events1"] > 0) & (events < n1 + n2)
    empty = int(np.count_nonzero(counted & (n1 * n2 == 0)))
    model.has_empty_group = empty > 0
    if is_peto:
        surplus = model["k.yi"] - 1 - pooled.q_df if pooled.q_df else 0
    else:
        surplus = empty if pooled.tarone and math.isfinite(pooled.estimate) else 0
    if surplus == empty > 0:
        warn_defect("metafor-empty-group-df", EMPTY_GROUP)
    elif surplus:
        warn_defect("metafor-peto-heterogeneity-df", "R's test for heterogeneity counts the wrong tables.")


def _check_sizes(counts: Mapping[str, Any], data: Any) -> None:
    """Here R ignores a group's size beside its two cells, so the size must say nothing else."""
    for names in (("ai", "bi", "n1i"), ("ci", "di", "n2i")):
        if all(counts[name] is not None for name in names):
            events, others, size = (vector(name, lookup(counts[name], data)) for name in names)
            if len(events) == len(others) and not np.array_equal(events + others, size, equal_nan=True):
                raise UnsupportedError(
                    Argument(names[2]), f" is not `{names[0]}` + `{names[1]}`, and R would ignore it."
                )


def _zero_rules(arguments: Mapping[str, Any]) -> tuple[ZeroRule, ZeroRule]:
    """For the studies' own effects, and for the pooling."""
    shown, pooled = list[Any](), list[Any]()
    for name, second in zip(ZeroRule._fields, (0, "none", False), strict=True):
        value = arguments[name]
        values = [value] if isinstance(value, str | float | int) else np.atleast_1d(value).tolist()
        if len(values) not in (1, 2):
            raise InputError(f"`{name}` takes one value or two; got {value!r}.")
        shown.append(values[0])
        pooled.append(values[1] if len(values) == 2 else second)
    return ZeroRule(*shown), ZeroRule(*pooled)


def _classical_tests(pooled: PooledTables, correct: bool, tables: Mapping[str, Any]) -> dict[str, float]:
    """The components that Mantel and Haenszel's method has, and Peto's lacks."""
    components = {}
    for name, test in (("CO", pooled.cochran), ("MH", pooled.association), ("TA", pooled.tarone)):
        components[name] = test.statistic if test else math.nan
        components[f"{name}p"] = test.pvalue if test else math.nan
    if not (correct and pooled.cochran and math.isnan(components["MH"])):
        return components
    events, sizes = (tables[f"{name}1"] + tables[f"{name}2"] for name in ("events", "n"))
    # R gives NA if only one outcome occurs, or a table has no subjects.
    if 0 < events[pooled.used].sum() < sizes[pooled.used].sum() and sizes[pooled.used].all():
        message = "No table holds any information, so R's tests of association divide by 0."
        warnings.warn(message, DegenerateDataWarning, stacklevel=5)
        components |= {"CO": math.inf, "COp": 0.0, "MH": math.inf, "MHp": 0.0}
    return components
