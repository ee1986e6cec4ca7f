"""`rma.glmm`, and the model that it returns."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal

import numpy as np

from parity._core.checks import check_choice
from parity._core.messages import Argument
from parity._core.types import TableLike
from parity.errors import DegenerateDataWarning, InputError, UnsupportedError
from parity.meta import CountFit
from parity.meta._internal import (
    FitStatistics,
    FormulaOptions,
    Model,
    Structure,
    Studies,
    ZeroRule,
    complete_rows,
    compute,
    pool_counts,
)
from parity.r._language.formulas import is_formula
from parity.r._objects.printing import aligned, fixed, p_clause, paragraphs
from parity.r._objects.twin import twin
from parity.r.metafor._effect_arguments import (
    check_used,
    chosen_rows,
    measure_columns,
    numeric_columns,
    sample_sizes,
    study_labels,
)
from parity.r.metafor._moderators import check_eigenvalues, estimable, read_moderators
from parity.r.metafor._options import (
    AddTo,
    Control,
    Targs,
    Transf,
    Values,
    coefficients_to_test,
    confidence,
    decimals,
    read_control,
)
from parity.r.metafor._rma_base import OF_THE_INPUT, REGRESSION, ComponentTable, Rma, Setting
from parity.r.metafor._transf import INTEGRALS
from parity.r.metafor._vectors import single

# These choose how R searches for the maximum and sums its terms, and not what it is.
CONTROL = (
    *("optimizer", "optmethod", "optCtrl", "glmCtrl", "glmerCtrl", "intCtrl", "hessianCtrl", "hesspack"),
    *("dnchgcalc", "dnchgprec", "scaleX", "verbose", "package", "evtol"),
)
_COUNTS = ("ai", "bi", "ci", "di", "n1i", "n2i", "x1i", "x2i", "t1i", "t2i", "xi", "mi", "ti", "ni")
_CODINGS = {0.5: (0.5, -0.5), 1: (1.0, 0.0), 0: (0.0, 1.0)}
_TYPES = {
    "UM.FS": "Unconditional Model with Fixed Study Effects",
    "UM.RS": "Unconditional Model with Random Study Effects",
    "CM.AL": "Conditional Model with Approximate Likelihood",
    "CM.EL": "Conditional Model with Exact Likelihood",
}
_LME4_HESSIAN_LIMIT = 20  # From so many parameters lme4 takes standard errors from its working model.


def _by_lme4(structure: Structure) -> bool:
    """Whether R hands the model to lme4, or else integrates its likelihood itself."""
    return (structure.measure, structure.variant) != ("OR", "CM.EL")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MetaforCountFit(CountFit):
    """The same fit, with the log-likelihood and the shares of heterogeneity that metafor reports."""

    @property
    def i2(self) -> float:
        return 0.0 if self.equal_effects else super().i2

    @property
    def h2(self) -> float:
        return 1.0 if self.equal_effects else super().h2

    @property
    def n_parameters(self) -> int:
        """metafor does not count the correlation."""
        return super().n_parameters - (self.structure.correlated and not self.equal_effects)

    def fit_statistics(self, *, restricted: bool | None = None) -> FitStatistics:
        if restricted:
            return FitStatistics(*[math.nan] * 5)
        structure, found = self.structure, self.estimates
        loglik, saturated = found.loglik, found.saturated_loglik
        if _by_lme4(structure) and not structure.has_random_baselines:
            loglik = found.loglik_at_modes
        elif structure.has_random_baselines and structure.nodes != 1:
            # With more than one node, lme4 measures from a perfect fit.
            loglik, saturated = loglik - found.perfect_loglik, saturated - found.perfect_loglik
        return FitStatistics.of(-2 * loglik, 2 * (saturated - loglik), self._n_counts, self.n_parameters)


def _several(value: Any) -> Any:
    """A component that is NA for a single study."""
    return lambda m: value(m) if m.native.k > 1 else math.nan


class RmaGlmm(Rma):
    """R's class `rma.glmm`. `native` is the `meta.CountFit`."""

    native: MetaforCountFit
    _description = "a model of rma_glmm()"
    _unlisted: ClassVar[ComponentTable] = {name: OF_THE_INPUT[name] for name in ("data", "k.all", "k.f")}
    _table: ClassVar[ComponentTable] = {
        **{name: value for name, value in REGRESSION.items() if name not in ("QE", "QEp")},
        "tau2": lambda m: m.native.tau2,
        "se.tau2": lambda m: m.native.tau2_se,
        "sigma2": lambda m: m.native.baseline_variance,
        "rho": lambda m: m.native.estimates.correlation,
        "I2": lambda m: m.native.i2 if m.native.q_df else math.nan,
        "H2": lambda m: m.native.h2 if m.native.q_df else math.nan,
        "QE.Wld": _several(lambda m: m.native.wald_heterogeneity.statistic),
        "QEp.Wld": _several(lambda m: m.native.wald_heterogeneity.pvalue),
        "QE.LRT": _several(lambda m: m.native.q),
        "QEp.LRT": _several(lambda m: m.native.q_pvalue),
        "QE.df": _several(lambda m: m.native.q_df),
        "k.eff": lambda m: m["k"] * (2 if m.native.structure.has_baselines else 1),
        "p.eff": lambda m: m["p"] + {"UM.FS": m["k"], "UM.RS": 1}.get(m.native.structure.variant, 0),
        "k.yi": lambda m: int(np.count_nonzero(~np.isnan(m.native.yi))),
        "yi": lambda m: single(m.native.yi[~np.isnan(m.native.yi)]),
        "vi": lambda m: single(m.native.vi[~np.isnan(m.native.yi)]),
        "int.incl": lambda m: m.native.studies.intercept,
        "ddf": lambda m: math.nan if m.native.df is None else m.native.df,
        "model": lambda m: m.native.structure.variant or m.setting.call["model"] or "UM.FS",
    }

    def own_targs(self, transf: Transf, targs: Targs) -> Targs:
        """The transformations that integrate over the true effects take the model's τ² by default."""
        return self.native.tau2 if targs is None and transf in INTEGRALS else targs

    def _title(self) -> str:
        fit, variant = self.native, self.native.structure.variant
        if fit.equal_effects:
            kind = {"EE": "Equal", "FE": "Fixed", "CE": "Common"}[fit.method] + "-Effects"
            title = f"{'Fixed-Effects with Moderators' if fit.has_moderators else kind} Model (k = {fit.k})"
        else:
            kind = "Mixed" if fit.has_moderators else "Random"
            title = f"{kind}-Effects Model (k = {fit.k}; tau^2 estimator: ML)"
        return title if variant is None else f"{title}\nModel Type: {_TYPES[variant]}"

    def _variances(self) -> str:
        fit = self.native
        kind, whole = ("residual", "unaccounted") if fit.has_moderators else ("total", "total")
        error = "" if math.isnan(fit.tau2_se) else f" (SE = {fixed(fit.tau2_se, self.digits)})"
        effects = [
            (f"tau^2 (estimated amount of {kind} heterogeneity)", self._variance(fit.tau2) + error),
            ("tau (square root of estimated tau^2 value)", self._variance(fit.tau)),
            (f"I^2 ({kind} heterogeneity / {whole} variability)", f"{fit.i2:.2f}%"),
            (f"H^2 ({whole} variability / sampling variability)", f"{fit.h2:.2f}"),
        ]
        sigma2 = fit.baseline_variance
        baselines = [
            ("sigma^2 (estimated amount of study level variability)", self._variance(sigma2)),
            ("sigma (square root of estimated sigma^2 value)", self._variance(math.sqrt(sigma2))),
        ]
        return paragraphs(
            None if fit.equal_effects else aligned(effects),
            None if math.isnan(sigma2) else aligned(baselines),
        )

    def _variance(self, value: float) -> str:
        return fixed(value, self.digits if value else 0)

    def _q_test(self) -> str | None:
        if self.native.k == 1:
            return None
        lines = [f"Tests for {'Residual ' if self.native.has_moderators else ''}Heterogeneity:"]
        for name in ("Wld", "LRT"):
            statistic, p = fixed(self[f"QE.{name}"], self.digits), p_clause(self[f"QEp.{name}"], self.digits)
            lines.append(f"{name}(df = {self.native.q_df}) = {statistic}, p-val {p}")
        return "\n".join(lines)


@twin
def rma_glmm(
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
    xi: Values = None,
    mi: Values = None,
    ti: Values = None,
    ni: Values = None,
    mods: TableLike | None = None,
    measure: Literal["OR", "IRR", "PLO", "IRLN"] | None = None,
    data: TableLike | None = None,
    slab: Values = None,
    subset: Values = None,
    add: float = 0.5,
    to: AddTo = "only0",
    drop00: bool = True,
    intercept: bool = True,
    model: Literal["UM.FS", "UM.RS", "CM.EL", "CM.AL"] | None = None,
    method: Literal["ML", "EE", "FE", "CE"] = "ML",
    coding: float = 0.5,
    cor: bool = False,
    test: Literal["z", "t"] = "z",
    level: float = 95,
    btt: Values = None,
    nAGQ: int = 7,
    verbose: bool = False,
    digits: int | None = None,
    control: Control = None,
    *,
    tdist: bool | None = None,
) -> RmaGlmm:
    """`metafor::rma.glmm`: a model of the counts themselves. The statistics are those of `meta.fit_counts`.

    `model` is "UM.FS" by default. `add` and `to` apply only to the studies' own effects. As in R, "UM.RS"
    with an estimated τ² takes Laplace's approximation whatever `nAGQ` is, and "CM.EL" for "OR" is integrated
    exactly. The settings in `control` steer R's optimisers; this one always converges in full.

    Where R fits by lme4, its conventions hold: from 20 parameters the standard errors take τ² as known, and
    but for "UM.RS" the log-likelihood is that of the counts given the predicted random effects.

    >>> round(rma_glmm(measure="PLO", xi=[0, 2, 9, 1, 14], ni=[25, 40, 52, 33, 61]).tau2, 3)
    0.971
    """
    call = dict(locals())
    structure = structure_of(call)
    check_used(structure.measure, counts := {name: call[name] for name in _COUNTS})
    given = numeric_columns(counts, data)
    k = len(next(iter(given.values()), [0]))
    kept = chosen_rows("subset", subset, data, k)
    given = {name: np.where(kept, values, np.nan) for name, values in given.items()}
    labels = study_labels(slab, data, k, kept)
    columns = measure_columns(structure.measure, given, labels)
    rule = ZeroRule(np.ravel(add)[0].item(), np.ravel(to)[0].item(), drop00)
    void = rule.dropped(columns)
    effects = compute(structure.measure, columns, FormulaOptions("LS", True, rule), expected=void)

    design = read_moderators(mods, intercept, data, k)
    matrix = design.columns if design.names else None
    studies = Studies(effects.yi, effects.vi, matrix, design.names, False, None, np.arange(k), columns.labels)
    rows = complete_rows(studies.take(~(columns.incomplete | void)), omit=True)
    if lost := np.count_nonzero(kept) - len(rows):
        message = f"{lost} {'study' if lost == 1 else 'studies'} with NAs omitted from model fitting."
        warnings.warn(message, DegenerateDataWarning, stacklevel=3)
    studies = estimable(studies.take(rows), design.intercept)
    check_eigenvalues(studies.x, read_control(control, CONTROL))
    test = check_choice("test", test if tdist is None else "t" if tdist else "z", ("z", "t"))
    fit = pool_counts(structure, columns, studies, Model(method, test, confidence(level)))

    tested = tuple(fit.tested) if btt is None else coefficients_to_test(btt, studies.names)
    formula = is_formula(mods, data) and str(mods).replace(" ", "") != "~1"
    setting = Setting(
        np.flatnonzero(kept), studies.names, tested, data, sample_sizes(columns), structure.measure
    )
    setting = replace(setting, digits=decimals(digits), call=call, formula=formula, slab=labels)
    return RmaGlmm(MetaforCountFit(**{part.name: getattr(fit, part.name) for part in fields(fit)}), setting)


def structure_of(call: Mapping[str, Any]) -> Structure:
    """The model that the arguments ask for, and the way that R works out its likelihood."""
    measure, nodes = call["measure"], call["nAGQ"]
    if measure in ("RR", "RD", "PR", "PLN"):
        raise UnsupportedError(
            Argument("measure"), f" = {measure!r} is not supported; there are OR, IRR, PLO, IRLN."
        )
    check_choice("measure", measure, ("OR", "IRR", "PLO", "IRLN"))
    is_random = check_choice("method", call["method"], ("ML", "EE", "FE", "CE")) == "ML"
    variant: str | None = check_choice("model", call["model"] or "UM.FS", _TYPES)
    if measure in ("PLO", "IRLN"):
        variant = None
    elif (measure, variant) == ("IRR", "CM.AL"):
        variant = "CM.EL"
    _check_control(read_control(call["control"], CONTROL))
    coding = _CODINGS[check_choice("coding", call["coding"], _CODINGS)]
    structure = Structure(measure, variant, coding, bool(call["cor"]) and variant == "UM.RS")
    if not _by_lme4(structure):
        return structure
    if nodes == 0:
        raise UnsupportedError(Argument("nAGQ"), " = 0 is not supported; 1 is Laplace's approximation.")
    if nodes not in range(1, 101):
        raise InputError(Argument("nAGQ"), f" must be a whole number from 1 to 100; got {nodes!r}.")
    nodes = 1 if is_random and structure.has_random_baselines else int(nodes)
    return structure._replace(nodes=nodes, working_from=_LME4_HESSIAN_LIMIT)


def _check_control(settings: Mapping[str, Any]) -> None:
    """Refuse the settings that would change what is estimated."""
    changing: Sequence[str] = [
        *(["package"] if settings.get("package", "lme4") != "lme4" else []),
        *({"calc.derivs", "calc_derivs", "use.last.params"} & set(settings.get("glmerCtrl", ()))),
        *({"lower", "upper"} & set(settings.get("intCtrl", ()))),
    ]
    if changing:
        raise UnsupportedError(
            Argument("control"), f" does not support `{changing[0]}`, which changes the results."
        )
