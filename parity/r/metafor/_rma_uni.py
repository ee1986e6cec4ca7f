"""`rma`, and the model that it returns."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Floats, TableLike
from parity.errors import DegenerateDataWarning, InputError, LimitError, UnsupportedError
from parity.meta import Fit
from parity.meta._internal import (
    EQUAL_EFFECTS,
    NEED_WEIGHTS,
    Model,
    Studies,
    check_aligned,
    checked_model,
    complete_studies,
    fit_allowing_zeros,
    vector,
)
from parity.r._language.evaluation import lookup
from parity.r._language.formulas import is_formula, response
from parity.r._language.vectors import texts
from parity.r._objects.defects import warn_defect
from parity.r._objects.printing import aligned, fixed
from parity.r._objects.twin import twin
from parity.r.metafor._effect_arguments import RAW_DATA, chosen_rows, study_labels
from parity.r.metafor._escalc import escalc
from parity.r.metafor._moderators import check_eigenvalues, estimable, read_moderators
from parity.r.metafor._notes import effect_columns, noted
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
    setting_of,
)
from parity.r.metafor._rma_base import OF_THE_INPUT, REGRESSION, ComponentTable, Rma, Setting
from parity.r.metafor._transf import INTEGRALS

CONTROL = ("maxiter", "stepadj", "threshold", "tol", "tau2.init", "tau2.max", "evtol", "verbose")
_ESCALC_OPTIONS = ("add", "to", "drop00", "vtype", "correct")
# The first of these whose arguments were all given adds up to the sample size.
_SIZES = (("ni",), ("n1i", "n2i"), ("ai", "bi", "ci", "di"), ("xi", "mi"), ("t1i", "t2i"), ("ti",))


Tau2Method = Literal[
    "REML", "ML", "DL", "HE", "HS", "HSk", "SJ", "EB", "PM", "PMM", "GENQ", "GENQM", "EE", "FE", "CE",
    "CO", "VC", "MP", "DLIT", "SJIT",
]  # fmt: skip
# Other names of an estimator. Iterating "DL" or "SJ" ends at the root of Paule and Mandel's equation.
_SYNONYMS = {"CO": "HE", "VC": "HE", "MP": "PM", "DLIT": "PM", "SJIT": "EB"}


class RmaUni(Rma):
    """R's class `rma.uni`. `native` is the `meta.Fit`."""

    native: Fit
    _description = "a model of rma()"
    _unlisted: ClassVar[ComponentTable] = OF_THE_INPUT
    _table: ClassVar[ComponentTable] = {
        **REGRESSION,
        "method": lambda m: m.method_name,
        "tau2": lambda m: m.native.tau2,
        "se.tau2": lambda m: m.native.tau2_se,
        "tau2.fix": lambda m: m.native.model.tau2 is not None,
        "I2": lambda m: m.native.i2,
        "H2": lambda m: m.native.h2,
        "R2": lambda m: m.native.r2,
        "int.incl": lambda m: m.native.studies.intercept,
        "ddf": lambda m: math.nan if m.native.df is None else m.native.df,
    }

    @property
    def method_name(self) -> str:
        """The estimator, by the name that the call gave it."""
        given = self.setting.call and _method_name(self.setting.call)
        return str(given) if _SYNONYMS.get(str(given)) == self.native.method else self.native.method

    def own_targs(self, transf: Transf, targs: Targs) -> Targs:
        """The transformations that integrate over the true effects take the model's τ² by default."""
        return self.native.tau2 if targs is None and transf in INTEGRALS else targs

    def _title(self) -> str:
        fit = self.native
        if fit.equal_effects:
            kind = {"EE": "Equal", "FE": "Fixed", "CE": "Common"}[fit.method] + "-Effects"
            return f"{'Fixed-Effects with Moderators' if fit.has_moderators else kind} Model (k = {fit.k})"
        source = "user-specified tau^2 value" if self["tau2.fix"] else f"tau^2 estimator: {self.method_name}"
        return f"{'Mixed' if fit.has_moderators else 'Random'}-Effects Model (k = {fit.k}; {source})"

    def _variances(self) -> str:
        fit, lines = self.native, []
        kind, whole = ("residual", "unaccounted") if fit.has_moderators else ("total", "total")
        if not fit.equal_effects:
            how = "specified" if self["tau2.fix"] else "estimated"
            digits = self.digits if fit.tau2 > 2e-15 else 0
            error = "" if math.isnan(fit.tau2_se) else f" (SE = {fixed(fit.tau2_se, self.digits)})"
            lines += [
                (f"tau^2 ({how} amount of {kind} heterogeneity)", fixed(fit.tau2, digits) + error),
                (f"tau (square root of {how} tau^2 value)", fixed(fit.tau, digits)),
            ]
        if not math.isnan(fit.q):
            lines += [
                (f"I^2 ({kind} heterogeneity / {whole} variability)", f"{fit.i2:.2f}%"),
                (f"H^2 ({whole} variability / sampling variability)", f"{fit.h2:.2f}"),
            ]
        if fit.r2 is not None and not math.isnan(fit.r2):
            lines.append(("R^2 (amount of heterogeneity accounted for)", f"{fit.r2:.2f}%"))
        return aligned(lines, 48)

    def _q_test(self) -> str | None:
        return None if math.isnan(self.native.q) else super()._q_test()


@twin
def rma(
    yi: Values = None,
    vi: Values = None,
    sei: Values = None,
    weights: Values = None,
    *,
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
    m1i: Values = None,
    m2i: Values = None,
    sd1i: Values = None,
    sd2i: Values = None,
    xi: Values = None,
    mi: Values = None,
    ri: Values = None,
    ti: Values = None,
    pi: Values = None,
    sdi: Values = None,
    ni: Values = None,
    mods: TableLike | None = None,
    measure: str = "GEN",
    data: TableLike | None = None,
    slab: Values = None,
    subset: Values = None,
    add: float | None = None,
    to: AddTo = "only0",
    drop00: bool = False,
    vtype: str | Sequence[str] = "LS",
    correct: bool = True,
    intercept: bool = True,
    method: Tau2Method | Sequence[Tau2Method] = "REML",
    weighted: bool = True,
    test: Literal["z", "t", "knha", "hksj", "adhoc"] = "z",
    level: float = 95,
    btt: Values = None,
    tau2: float | None = None,
    digits: int | None = None,
    control: Control = None,
    knha: bool | None = None,
) -> RmaUni:
    """`metafor::rma`: an equal-, random- or mixed-effects model. The statistics are those of `meta.fit`.

    Text stands for what R takes unquoted: a column of `data`, an expression in its columns, or a formula.
    Studies with a missing value and redundant moderators are dropped with a warning, as in R. A sampling
    variance may be 0 where τ² is positive or weights are given. `knha` is the older way to choose `test`, and
    overrides it.

    In `control`, `tau2.init` is the crude estimate of method "SJ". The other methods reach their solution
    from any start, so they need no further settings, and no fallback in `method`. As in R, a root of "PM",
    "PMM" or "GENQM" beyond `tau2.max` is refused, and so is a design with an eigenvalue of X'X below `evtol`.

    >>> data = {"yi": [0.1, 0.5, 0.3, 1.1], "vi": [0.02, 0.03, 0.02, 0.04], "arm": ["a", "b", "a", "b"]}
    >>> rma("yi", "vi", mods="~ arm", data=data).beta.round(4)
                  0
    intrcpt  0.2000
    armb     0.5842
    """
    call = dict(locals())
    if isinstance(yi, pd.DataFrame) and vi is None and sei is None and {*effect_columns(yi)} <= set(yi):
        (yi, vi), data = effect_columns(yi), yi if data is None else data
    if in_formula := is_formula(yi, data):
        yi, mods = response(str(yi), data), yi
    raw = {name: lookup(call[name], data) for name in RAW_DATA if call[name] is not None}
    if yi is None:
        if not raw or measure == "GEN":
            raise InputError("Give `yi` with `vi` or `sei`, or a `measure` with the data to compute it from.")
        effects = escalc(measure, **raw, **{name: call[name] for name in _ESCALC_OPTIONS})
        yi, vi = effects["yi"].to_numpy(), effects["vi"].to_numpy()
    elif unused := raw.keys() - {"ni"}:
        raise UnsupportedError(
            "Give either `yi` or the data to compute it from, such as ", Argument(min(unused)), "; not both."
        )

    columns = {"yi": yi, "vi": vi, "sei": sei, "weights": weights}
    given: dict[str, Any] = {name: lookup(value, data) for name, value in columns.items()}
    check_aligned(given | {"mods": mods})
    y = vector("yi", given["yi"])
    source = _noted_effects(given["yi"], data if in_formula else None)
    notes = getattr(source, "attrs", {})
    measure = notes.get("measure", measure) if measure == "GEN" else measure
    k = len(y)
    v, errors, own = (_recycled(name, given[name], k) for name in ("vi", "sei", "weights"))
    if (spread := errors if v is None else v) is None:
        raise InputError("Give the sampling variances `vi` or the standard errors `sei`.")
    with np.errstate(over="ignore"):
        variances = spread**2 if v is None else v
    settings = read_control(control, CONTROL)
    model = _model_options(call, settings)

    design = read_moderators(mods, intercept, data, k)
    kept = None if subset is None else chosen_rows("subset", subset, data, k)
    labels = study_labels(noted(source, "slab") if slab is None else slab, data, k, kept)
    matrix = design.columns if design.names else None
    own = own if weighted else np.ones(k)
    studies = Studies(y, variances, matrix, design.names, False, own, np.arange(k), labels and texts(labels))
    if kept is not None:
        studies = studies.take(kept)
    rows = studies.rows
    _refuse_negative("sei" if v is None else "vi", spread, studies)
    studies = estimable(_complete(studies), design.intercept)
    check_eigenvalues(studies.x, settings)

    omitted = () if len(studies.yi) == k else tuple(np.setdiff1d(np.arange(k), studies.rows).tolist())
    fit = fit_allowing_zeros(studies, model, omitted)
    if _method_name(call) in ("PM", "MP", "PMM", "GENQM") and model.tau2 is None:
        _check_within_search(fit, settings)

    if not studies.intercept and studies.design is not None and not _spans_constant(studies.design):
        warn_defect(
            "metafor-no-intercept-tau2", "R centres the effects, which changes its tau^2 and QE here."
        )

    tested = tuple(fit.tested) if btt is None else coefficients_to_test(btt, studies.names)
    shown = decimals(getattr(data, "attrs", notes).get("digits") if digits is None else digits)
    sizes = _sample_sizes(raw, source, k)
    formula = is_formula(mods, data) and str(mods).replace(" ", "") != "~1"
    setting = Setting(
        rows, studies.names, tested, data, sizes, measure, shown, weighted, call, formula, labels
    )
    return RmaUni(fit, setting)


def _check_within_search(fit: Fit, settings: Mapping[str, Any]) -> None:
    """R seeks the root of an estimating equation only up to `tau2.max`, and stops if it lies beyond."""
    if fit.tau2 > 100 or "tau2.max" in settings:
        spread = 1.4826 * np.median(np.abs(fit.yi - np.median(fit.yi)))  # R's `mad`
        if fit.tau2 > (end := setting_of(settings, "tau2.max", max(100, 10 * spread**2))):
            raise InputError(
                f"tau^2 is {fit.tau2:.6g}, but R searches only up to {end:.6g}. Raise `tau2.max` in ",
                Argument("control"),
                ".",
            )


def _spans_constant(design: Floats) -> bool:
    return bool(np.allclose(design @ np.linalg.lstsq(design, np.ones(len(design)))[0], 1))


def _method_name(call: Mapping[str, Any]) -> Any:
    method = call["method"]
    return method[0] if isinstance(method, list | tuple) and method else method


def _model_options(call: Mapping[str, Any], settings: Mapping[str, Any]) -> Model:
    """The method, the test and the rest, from the arguments of `rma` and the settings of its `control`."""
    method, test, tau2 = _method_name(call), str(call["test"]).lower(), call["tau2"]
    method = _SYNONYMS.get(method, method)
    if not call["weighted"] and (call["weights"] is not None or method in NEED_WEIGHTS):
        raise UnsupportedError(
            Argument("weighted"), " cannot be False with `weights`, or with a method that needs them."
        )
    if call["knha"] is not None:
        test = "knha" if call["knha"] else "z"
    held = None if method in EQUAL_EFFECTS or tau2 is None else vector("tau2", tau2, 1).item()
    held = None if pd.isna(held) else held
    model = checked_model(method, "knha" if test == "hksj" else test, confidence(call["level"]), held)
    if method == "SJ" and "tau2.init" in settings:
        return model._replace(initial_tau2=_crude_estimate(settings["tau2.init"]))
    return model


def _refuse_negative(name: str, given: Floats, studies: Studies) -> None:
    """R would take a negative variance as 0, and square a negative standard error."""
    if (wrong := studies.rows[(given[studies.rows] < 0) & ~np.isnan(studies.yi)]).size:
        row = wrong[0]
        label = f" ({studies.given_labels[row]})" if studies.given_labels else ""
        raise LimitError(Argument(name), f" must not be negative; study {row + 1}{label} has {given[row]:g}.")


def _crude_estimate(value: Any) -> float:
    if not 0 < (crude := vector("tau2.init", value, 1).item()) < np.inf:
        raise UnsupportedError(
            Argument("control"), f' supports only a positive `tau2.init` for "SJ"; got {crude:g}.'
        )
    return crude


def _recycled(name: str, values: Any, k: int) -> Floats | None:
    """One value serves every study."""
    if values is None:
        return None
    array = vector(name, values)
    return np.repeat(array, k) if len(array) == 1 else vector(name, array, k)


def _noted_effects(yi: Any, data: Any) -> Any:
    """What holds `escalc`'s notes on `yi`. pandas hands a frame's notes to every column, and R to one."""
    if not isinstance(yi, pd.Series):
        return data
    return yi if yi.name in (None, yi.attrs.get("column", "yi")) else None


def _sample_sizes(raw: Mapping[str, Any], effects: Any, k: int) -> Floats | None:
    for names in _SIZES if raw else ():
        if all(name in raw for name in names):
            return np.sum([vector(name, raw[name], k) for name in names], axis=0)
    sizes = noted(effects, "ni")
    return None if sizes is None else vector("ni", sizes, k)


def _complete(studies: Studies) -> Studies:
    kept = complete_studies(studies, omit=True, allow_zeros=True)
    if lost := len(studies.yi) - len(kept.yi):
        message = f"{lost} {'study' if lost == 1 else 'studies'} with NAs omitted from model fitting."
        warnings.warn(message, DegenerateDataWarning, stacklevel=4)
    return kept
