"""meta's settings, and the small functions that scripts apply to results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from parity._evidence.meta.data import analysed, column, trials
from parity._evidence.meta.results import pooled_tolerance
from parity._rsession.expressions import Call, Code, r_function
from parity.r import metafor
from parity.r.meta import settings_meta
from parity.validation._internal import Case, Contract

_SHARES, _REALS = [0.02, 0.4, 0.5, 0.93], [-2.5, -0.1, 0.3, 1.7]
_TRANSFORMED = {
    **dict.fromkeys(("cor2z", "p2logit", "p2asin"), _SHARES),
    **dict.fromkeys(("z2cor", "logit2p", "VE2logVR", "logVR2VE"), _REALS),
}


def settings_cases() -> Iterator[Case]:
    """These leave the settings as they are. The cases of `update` show the effect of others."""
    yield Case("reset", r_function("meta::settings.meta")("reset"))


def gs_cases() -> Iterator[Case]:
    yield Case("one", r_function("meta::gs")("method.tau"))
    yield Case("several", r_function("meta::gs")(["smbin", "level"]))


def ci_cases() -> Iterator[Case]:
    ci = r_function("meta::ci")
    yield Case("normal", ci(_REALS, _SHARES))
    yield Case("t", ci(0.4, 0.3, 0.9, 7, 0.1))


def weights_cases() -> Iterator[Case]:
    weights, odds = r_function("meta::weights.meta"), analysed("metabin", trials(1, 4), random=False)
    yield Case("shown", weights(odds))
    yield Case("chosen", weights(odds, common=False, random=True))


def blup_cases() -> Iterator[Case]:
    blup, of = r_function("meta::blup.meta"), partial(analysed, "metagen", trials(1, 4))
    yield Case("defaults", blup(analysed("metabin", trials(1, 4), exclude=column("2"))))
    yield Case("Hartung-Knapp", blup(of(method_random_ci="HK"), 0.9, False))


def frame_cases() -> Iterator[Case]:
    yield Case("effects", r_function("meta::as.data.frame.meta")(analysed("metagen", trials(1, 4))))


def _arcsine_cases(name: str, sizes: str) -> Iterator[Case]:
    inverse = r_function(f"meta::{name}")
    yield Case("Freeman-Tukey", inverse(_SHARES, **{sizes: [10, 25, 40, 7]}))
    yield Case("one-value", inverse(0.4, 30))
    if name == "asin2p":
        yield Case("plain", inverse(_SHARES))


def backtransf_cases() -> Iterator[Case]:
    backtransf = r_function("meta::backtransf")
    for sm in ("OR", "PLOGIT", "PAS", "IRS", "ZCOR", "VE", "SMD"):
        yield Case(sm, backtransf(_REALS, sm))
    yield Case("PFT", backtransf(_SHARES, "PFT", [10, 25, 40, 7]))
    yield Case("IRFT", backtransf(0.4, "IRFT", time=30))


def _blup_in_r(call: Call) -> Code:
    is_method = call.function.startswith("meta::")  # Or else it stands for a finished result.
    result = replace(call, function="metafor::blup") if is_method else call
    return Code("lapply($1, unname)", (result,))


def _transformation_cases(name: str) -> Iterator[Case]:
    yield Case("values", r_function(f"meta::{name}")(_TRANSFORMED[name]))


CONTRACTS = [
    Contract("meta::backtransf", backtransf_cases),
    Contract("meta::settings.meta", settings_cases, components=tuple(settings_meta())),
    Contract("meta::gs", gs_cases),
    Contract("meta::ci", ci_cases),
    Contract("meta::weights.meta", weights_cases, generic="weights", tolerances=pooled_tolerance),
    Contract("meta::blup.meta", blup_cases, generic="blup", tolerances=pooled_tolerance, in_r=_blup_in_r),
    Contract(
        "meta::as.data.frame.meta",
        frame_cases,
        generic="as.data.frame",
        python=metafor.as_data_frame,
        tolerances=pooled_tolerance,
    ),
    Contract("meta::asin2p", partial(_arcsine_cases, "asin2p", "n")),
    Contract("meta::asin2ir", partial(_arcsine_cases, "asin2ir", "time")),
    *(Contract(f"meta::{name}", partial(_transformation_cases, name)) for name in _TRANSFORMED),
]
