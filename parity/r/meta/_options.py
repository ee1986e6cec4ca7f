"""The arguments that the eight analyses share, with meta's defaults and its older names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar, get_args

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.r.metafor._options import Control, Values, read_control

Choice = TypeVar("Choice", bound=str)
TauMethod = Literal["DL", "PM", "REML", "ML", "HS", "SJ", "HE", "EB"]
TauInterval = Literal["QP", "BJ", "J", "PL", ""]
PredictionMethod = Literal["V", "HTS", "HK", "HK-PR", "KR", "KR-PR", "NNF", "S", ""]
BiasTest = Literal[
    "Begg", "Egger", "Thompson", "Schwarzer", "Harbord", "Peters", "Deeks", "Pustejovsky", "Macaskill"
]

SETTINGS: dict[str, Any] = {}
"""Those that `settings_meta` has changed from their defaults."""
CONTROL = ("maxiter", "stepadj", "threshold", "tol")
OLDER_NAMES = {
    "fixed": "common",
    "comb_fixed": "common",
    "comb_random": "random",
    "level_comb": "level_ma",
    "hakn": "method_random_ci",
    "adhoc_hakn": "adhoc_hakn_ci",
    "byvar": "subgroup",
    "bylab": "subgroup_name",
    "print_byvar": "print_subgroup_name",
    "byseparator": "sep_subgroup",
}
# A few analyses have these too.
OWN_OLDER_NAMES = {"metagen": {"id": "cluster"}, "metacont": {"id": "cluster"}}
OWN_OLDER_NAMES["metabin"] = {"RR_cochrane": "RR_Cochrane"}
_EVERY_OLDER_NAME = OLDER_NAMES | {old: new for own in OWN_OLDER_NAMES.values() for old, new in own.items()}
ONE_GROUP = {"label_e": "", "label_c": ""}  # The defaults of an analysis that compares no groups.
OLDER_BIAS_TESTS = {
    "rank": "Begg", "linreg": "Egger", "mm": "Thompson", "count": "Schwarzer", "score": "Harbord",
}  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """None stands for a default that depends on other arguments, which `settled` fills in."""

    cluster: Values = None
    rho: float = 0
    level: float = 0.95
    common: bool = True
    random: bool = True
    overall: bool | None = None
    overall_hetstat: bool | None = None
    prediction: bool | None = None
    method_tau: TauMethod = "REML"
    method_tau_ci: TauInterval | None = None
    level_hetstat: float = 0.95
    tau_preset: float | None = None
    TE_tau: float | None = None
    tau_common: bool = False
    detail_tau: str | Sequence[str] | None = None
    method_I2: Literal["Q", "tau2"] = "Q"
    level_ma: float = 0.95
    method_common_ci: Literal["classic", "IVhet"] = "classic"
    method_random_ci: Literal["classic", "HK", "KR"] = "classic"
    adhoc_hakn_ci: Literal["", "se", "ci", "IQWiG6"] = ""
    level_predict: float = 0.95
    method_predict: PredictionMethod = "V"
    adhoc_hakn_pi: Literal["", "se"] = ""
    method_bias: BiasTest = "Egger"
    backtransf: bool = True
    text_common: str = "Common effect model"
    text_random: str = "Random effects model"
    text_predict: str = "Prediction interval"
    text_w_common: str = "common"
    text_w_random: str = "random"
    title: str = ""
    complab: str = ""
    outclab: str = ""
    label_e: str = "Experimental"
    label_c: str = "Control"
    label_left: str = ""
    label_right: str = ""
    col_label_left: str = "black"
    col_label_right: str = "black"
    subgroup: Values = None
    subgroup_name: str | None = None
    print_subgroup_name: bool = True
    sep_subgroup: str = " = "
    test_subgroup: bool = True
    prediction_subgroup: bool = False
    keepdata: bool = True
    warn: bool = True
    warn_deprecated: bool = True
    control: Control = None


_CHOICES: dict[str, Sequence[str]] = {
    "method_tau": get_args(TauMethod),
    "method_tau_ci": get_args(TauInterval),
    "method_I2": ("Q", "tau2"),
    "method_common_ci": ("classic", "IVhet"),
    "method_random_ci": ("classic", "HK", "KR"),
    "adhoc_hakn_ci": ("", "se", "ci", "IQWiG6"),
    "method_predict": get_args(PredictionMethod),
    "adhoc_hakn_pi": ("", "se"),
    "method_bias": get_args(BiasTest),
}


def chosen(name: str, value: object, choices: Sequence[Choice]) -> Choice:
    """The choice that `value` is, or uniquely begins, in any case."""
    if not isinstance(value, str):
        raise UnsupportedError(Argument(name), f" supports one choice, as text; got {value!r}.")
    found = [choice for choice in choices if choice.lower() == value.lower()]
    found = found or [choice for choice in choices if choice.lower().startswith(value.lower())]
    if len(found) != 1:
        raise InputError(Argument(name), f" must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return found[0]


def check_level(name: str, level: Any) -> None:
    if not 0 < level < 1:
        raise InputError(Argument(name), f" must lie between 0 and 1, such as 0.95; got {level!r}.")


def _spelt_out(name: str) -> str:
    """Scripts shorten `comb.fixed` and `comb.random`, as R allows."""
    begun = [older for older in ("comb_fixed", "comb_random") if older.startswith(name)]
    return begun[0] if len(begun) == 1 else name


def with_present_names(given: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments under today's names. Where a call has both names, the older one is dropped, as in R."""
    given = {name.replace(".", "_"): value for name, value in given.items()}
    given = {_spelt_out(name): value for name, value in given.items()}
    present = {name: value for name, value in given.items() if name not in _EVERY_OLDER_NAME}
    for older, name in _EVERY_OLDER_NAME.items():
        if older in given and name in present:
            warn_degenerate(f"`{older}` is an older name for `{name}`, which is given too; it is ignored.")
        elif older in given:
            present[name] = given[older]
    if present.get("method_random_ci") in (True, False):
        present["method_random_ci"] = "HK" if present["method_random_ci"] else "classic"
    return present


def with_increment_rule(given: Mapping[str, Any], *, is_heeded: bool) -> dict[str, Any]:
    """`method_incr` in place of the older `addincr` and `allincr`, which R heeds only for a single group."""
    present = {name: value for name, value in given.items() if name not in ("addincr", "allincr")}
    if rule := "all" if given.get("addincr") else "if0all" if given.get("allincr") else None:
        if is_heeded and "method_incr" not in given:
            return present | {"method_incr": rule}
        warn_degenerate(f"As in R, `addincr` and `allincr` are ignored here; give method_incr={rule!r}.")
    return present


def settled(given: Mapping[str, Any], **defaults: Any) -> Options:
    """The checked options. `defaults` are those of one analysis alone, and come before the settings."""
    options = {each.name: SETTINGS[each.name] for each in fields(Options) if each.name in SETTINGS} | defaults
    options |= {name: value for name, value in given.items() if value is not None}
    if given.get("tau_preset") is not None and given.get("random") is None:
        options["random"] = True
    if "method_bias" in options:
        options["method_bias"] = OLDER_BIAS_TESTS.get(options["method_bias"], options["method_bias"])
    for name in _CHOICES.keys() & options.keys():
        options[name] = chosen(name, options[name], _CHOICES[name])
    for name in ("level", "level_ma", "level_predict", "level_hetstat"):
        check_level(name, options.get(name, 0.95))
    found = Options(**options)
    if found.method_predict == "NNF":
        raise UnsupportedError(Argument("method_predict", "NNF"), ", the bootstrap, is not supported.")
    if found.method_tau != "REML" and "KR" in found.method_predict:
        warn_degenerate('Kenward and Roger\'s prediction interval needs REML; as in R, "V" takes its place.')
        found = replace(found, method_predict="V")
    if not -1 <= found.rho <= 1:
        raise InputError(Argument("rho"), f" must lie between -1 and 1; got {found.rho!r}.")
    if found.tau_preset is not None and not found.tau_preset >= 0:
        raise InputError(Argument("tau_preset"), f" must not be negative; got {found.tau_preset!r}.")
    read_control(found.control, CONTROL)
    pools = bool(found.common or found.random)
    filled = {"overall": pools, "overall_hetstat": pools, "prediction": "method_predict" in given}
    changes: dict[str, Any] = {name: value for name, value in filled.items() if name not in options}
    if found.method_tau_ci in (None, "PL"):
        changes["method_tau_ci"] = "J" if found.method_tau == "DL" else "QP"
    if found.method_random_ci != "HK":
        changes["adhoc_hakn_ci"] = ""
    if found.method_predict != "HK":
        changes["adhoc_hakn_pi"] = ""
    changes["tau_common"] = found.subgroup is not None and (found.tau_common or found.tau_preset is not None)
    return replace(found, **changes)
