"""`rma.mv`, and the model that it returns."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from parity._core.checks import check_choice
from parity._core.messages import Argument
from parity._core.types import Floats, TableLike
from parity.errors import DegenerateDataWarning, InputError, UnsupportedError
from parity.meta import MultilevelFit
from parity.meta._internal import (
    EQUAL_EFFECTS,
    UNSTRUCTURED,
    MatrixLike,
    Model,
    SamplingErrors,
    Studies,
    Term,
    UndeterminedError,
    containment_df,
    fit_terms,
    is_matrix,
    square_matrix,
    symmetric_part,
    vector,
    weight_matrix,
)
from parity.r._language.evaluation import lookup
from parity.r._objects.twin import match_arg, twin
from parity.r.metafor._components import (
    KINDS,
    component_covariance,
    covariance_matrix,
    estimates,
    printed,
    structured,
)
from parity.r.metafor._options import Control, Values, read_control
from parity.r.metafor._random import random_terms
from parity.r.metafor._rma_base import OF_THE_INPUT, REGRESSION, ComponentTable, Rma
from parity.r.metafor._rma_uni import rma
from parity.r.metafor._vectors import check_square, series, single

CONTROL = (
    *("optimizer", "optmethod", "rel.tol", "reltol", "iter.max", "eval.max", "maxit", "nearpd", "evtol"),
    *(f"{kind}.init" for kind in KINDS),
)
_JOINED = re.compile(r"(?:interaction|paste0?)\((.*)\)")


def _together(model: RmaMv, which: int) -> Any:
    """How many groups have each pair of the inner levels of the first or second `~ inner | outer`."""
    terms = structured(model.native)[which:]
    if not terms or terms[0].inner is None:
        return None
    check_square(len(terms[0].levels))
    return single(terms[0].together[terms[0].pairs])


def _intercepts(model: RmaMv) -> list[Term]:
    return [term for term in model.native.terms if term.is_intercept]


def _factor_names(model: RmaMv) -> Any:
    """R's `s.names`, which writes `interaction(a, b)` as `a:b`."""
    names = [term.name for term in _intercepts(model)]
    shown = [
        joined[1].replace(" ", "").replace(",", ":") if (joined := _JOINED.fullmatch(name)) else name
        for name in names
    ]
    return series(shown, names) if names else []


def _dense(model: RmaMv, times: Callable[[Floats], Floats]) -> Floats:
    check_square(model.native.k)
    return times(np.eye(model.native.k))


def _vvc(model: RmaMv) -> Any:
    asked = (model.setting.call or {}).get("cvvc")
    if not asked:
        return math.nan
    # R gives covariances only if every structure is unstructured, and no component is fixed.
    fit = model.native
    is_open = all(term.structure in UNSTRUCTURED for term in structured(fit))
    is_free = all(component.status != "fixed" for component in fit.components)
    return component_covariance(fit, asked == "varcov" and is_open and is_free)


class RmaMv(Rma):
    """R's class `rma.mv`. `native` is the `meta.MultilevelFit`."""

    native: MultilevelFit
    _description = "a model of rma_mv()"
    _unlisted: ClassVar[ComponentTable] = {
        **OF_THE_INPUT,
        "QEdf": lambda m: m.native.q_df,
        "sigma2s": lambda m: np.size(m["sigma2"]),
    }
    _table: ClassVar[ComponentTable] = {
        **REGRESSION,
        **{kind: lambda m, kind=kind: single(estimates(m.native, kind)) for kind in KINDS},
        "int.incl": lambda m: m.native.studies.intercept,
        "s.names": _factor_names,
        "s.nlevels": lambda m: (
            single(np.array([x.n_groups for x in _intercepts(m)])) if _intercepts(m) else None
        ),
        "G": lambda m: covariance_matrix(m.native, 0),
        "H": lambda m: covariance_matrix(m.native, 1),
        "V": lambda m: _dense(m, m.native.sampling.matrix.dot),
        "M": lambda m: _dense(m, m.native.marginal.times),
        "vvc": _vvc,
        "g.levels.comb.k": lambda m: _together(m, 0),
        "h.levels.comb.k": lambda m: _together(m, 1),
    }

    def _title(self) -> str:
        return f"Multivariate Meta-Analysis Model (k = {self.native.k}; method: {self.native.method})"

    def _variances(self) -> str:
        return printed(self.native, self.digits)

    def _q_test(self) -> str | None:
        return None if math.isnan(self.native.q) else super()._q_test()


@twin
def rma_mv(
    yi: ArrayLike,
    V: ArrayLike | MatrixLike,
    W: ArrayLike | MatrixLike | None = None,
    *,
    mods: TableLike | None = None,
    data: TableLike | None = None,
    slab: Values = None,
    subset: Values = None,
    random: str | Sequence[str] | None = None,
    struct: str | Sequence[str] = "CS",
    intercept: bool = True,
    method: Literal["REML", "ML", "EE", "FE", "CE"] = "REML",
    test: Literal["z", "t", "knha", "hksj", "adhoc"] = "z",
    dfs: Literal["residual", "contain"] | ArrayLike = "residual",
    level: float = 95,
    btt: Values = None,
    R: Mapping[str, Any] | None = None,
    Rscale: Literal["none", "cor", "cor0", "cov0"] | int = "cor",
    sigma2: ArrayLike | None = None,
    tau2: ArrayLike | None = None,
    rho: ArrayLike | None = None,
    gamma2: ArrayLike | None = None,
    phi: ArrayLike | None = None,
    cvvc: bool | Literal["varcor", "varcov"] = False,
    sparse: bool = False,
    verbose: bool = False,
    digits: int | None = None,
    control: Control = None,
    tdist: bool | None = None,
) -> RmaMv:
    """`metafor::rma.mv`: a multilevel or multivariate model, by `meta.fit_multilevel`.

    `V` and `W` are vectors, matrices, SciPy sparse matrices or lists of blocks. `random` is a formula such as
    "~ 1 | study/estimate" or "~ outcome | study", or a list of them. `struct` is "ID", "DIAG", "CS", "HCS",
    "UN", "AR", "HAR", "CAR" or "GEN". `R` maps a grouping factor to a DataFrame labelled with its levels.

    `sparse`, `verbose` and `control` concern R's solver; this one needs none of them but `evtol`. `tdist` is
    the older way to choose `test`, and overrides it. The other arguments are read as by `rma`.

    >>> data = {"yi": [0.1, 0.3, 0.8, 1.1, -0.2, 0.2], "study": [1, 1, 2, 2, 3, 3], "id": range(6)}
    >>> rma_mv("yi", 0.02, random="~ 1 | study/id", data=data).sigma2.round(4)
    array([0.2267, 0.0283])
    """
    call = dict(locals())
    settings = read_control(control, CONTROL)
    check_choice("method", method, ("REML", "ML", *EQUAL_EFFECTS))
    check_choice("cvvc", cvvc, (False, True, "varcor", "varcov"))
    given = lookup(V, data)
    if given is None:
        raise InputError("Give the sampling variances, or their covariance matrix, as ", Argument("V"), ".")
    matrix = square_matrix("V", given) if is_matrix(given) else None
    variances = vector("V", given) if matrix is None else matrix.diagonal()
    options: dict[str, Any] = {name: call[name] for name in ("mods", "intercept", "slab", "subset", "btt")}
    options["control"] = {"evtol": settings.get("evtol")}
    # `rma` only reads the data here, so a variance of 0, which an equal-effects model cannot take, is hidden.
    positive = (
        np.where(variances == 0, 1.0, variances) if (variances == 0).any() or matrix is not None else given
    )
    common = rma(yi, positive, data=data, method="EE", level=level, digits=digits, **options)
    size, rows = common.native.n_input, common.native.studies.rows
    studies = replace(common.native.studies, vi=np.broadcast_to(variances, size)[rows])
    sampling = _sampling_errors(studies, matrix)
    if method in EQUAL_EFFECTS and random is not None:
        _warn(f"A model with method {method!r} has no random effects, so `random` is disregarded.")
    terms = [] if method in EQUAL_EFFECTS else random_terms(call, size, common.setting.subset, rows)
    if term := sampling.misplaced_groups(terms):
        _warn(
            f"The blocks of `V` have the sizes of the groups of {term.name!r}, but join other rows. "
            "Check that `V` and the data are in the same order."
        )
    inference, df = _inference(str(test).lower() if tdist is None else "zt"[tdist], dfs, studies, terms)
    model = Model(method, inference, common.native.confidence_level)
    try:
        weights = weight_matrix("W", lookup(W, data), size, rows)
        fit = fit_terms(studies, model, sampling, terms, df=df, weights=weights)
    except UndeterminedError as error:  # R returns wherever its solver happens to stop.
        raise UnsupportedError(
            Argument("random"), " is not supported with these data. ", error.message
        ) from None
    setting = replace(common.setting, call=call)
    return RmaMv(replace(fit, omitted=common.native.omitted), setting)


def _warn(message: str) -> None:
    warnings.warn(message, DegenerateDataWarning, stacklevel=4)


def _sampling_errors(studies: Studies, matrix: Any) -> SamplingErrors:
    if matrix is None:
        return SamplingErrors.independent(studies.vi)
    sampling = SamplingErrors.of(symmetric_part("V", matrix, studies.rows))
    if not sampling.is_definite:
        _warn("`V` is not positive definite.")
    return sampling


def _inference(test: str, dfs: Any, studies: Studies, terms: list[Term]) -> tuple[str, Floats | None]:
    """The test, and the degrees of freedom of each coefficient. Choosing those makes a z test a t test."""
    test = check_choice("test", "knha" if test == "hksj" else test, ("z", "t", "knha", "adhoc"))
    with_df, (k, p) = "t" if test == "z" else test, studies.x.shape
    if not isinstance(dfs, str):
        given = vector("dfs", dfs)
        if len(given) not in (1, p) or not (given > 0).all():
            raise InputError(f"`dfs` must be positive: one number, or one for each of the {p} coefficients.")
        return with_df, np.broadcast_to(given, p).copy()
    if match_arg("dfs", dfs, ("residual", "contain")) == "contain":
        return with_df, containment_df(studies.x, terms)
    return test, None if test == "z" else np.full(p, max(1.0, k - p))
