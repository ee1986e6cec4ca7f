"""`update`."""

import inspect
from typing import Any, get_args

from parity._core.degenerate import warn_degenerate
from parity.errors import UnsupportedError
from parity.r._objects.generics import generic
from parity.r.meta._meta import Meta
from parity.r.meta._metabin import BinaryMeasure
from parity.r.meta._metainc import RatesMeasure
from parity.r.meta._options import chosen, with_increment_rule, with_present_names
from parity.r.meta._scales import PROPORTIONS, RATES
from parity.r.meta._settings import under_settings

# An update starts from these as the first analysis settled them, and not from their defaults.
_SETTLED = (
    *("sm", "method", "method_tau", "method_tau_ci", "Q_Cochrane", "tau_common", "backtransf"),
    *("common", "random", "prediction", "overall", "overall_hetstat"),
)
_MEASURES_OF_GLMM = {"metabin": "OR", "metainc": "IRR", "metaprop": "PLOGIT", "metarate": "IRLN"}
_MEASURES = {
    "metabin": get_args(BinaryMeasure),
    "metainc": get_args(RatesMeasure),
    "metaprop": PROPORTIONS,
    "metarate": RATES,
}


@generic(Meta)
def update(object: Meta, **changes: Any) -> Meta:
    """`stats::update`: the analysis run again, with `changes` to its arguments.

    As in R, what the first analysis settled stays: after a GLMM, `method="Inverse"` keeps the ML estimator.

    >>> from parity.r.meta import metagen
    >>> first = metagen([0.1, 0.5, 0.9], [0.1, 0.2, 0.2])
    >>> round(update(first, method_tau="DL").tau2, 2)
    0.16
    """
    if object.function is None:
        raise UnsupportedError("update() supports only the result of one of the eight analyses.")
    changes = with_increment_rule(with_present_names(changes), is_heeded=False)
    taken = inspect.signature(object.function).parameters
    arguments = dict(object.arguments)
    arguments |= {
        name: object[dotted]
        for name in _SETTLED
        if name in taken and (dotted := name.replace("_", ".")) in object
    }
    if object["method"] == "Peto":
        arguments["incr"] = 0
    if "subgroup" in changes:
        arguments.pop("subgroup_name", None)
    if "method_predict" in changes:
        arguments["prediction"] = True
    arguments |= changes
    if (
        "glmm".startswith(str(arguments.get("method")).lower())
        and (kind := object.recipe.kind) in _MEASURES_OF_GLMM
    ):
        measure = "VE" if (kind, arguments["sm"]) == ("metainc", "VE") else _MEASURES_OF_GLMM[kind]
        if chosen("sm", changes.get("sm", measure), _MEASURES[kind]) != measure:
            warn_degenerate(
                f'A GLMM keeps `sm` = {measure!r}; for {changes["sm"]!r}, give method="Inverse" too.'
            )
        arguments |= {"sm": measure, "method_tau": "ML"}
    if object.recipe.kind == "metabin" and arguments["sm"].upper() == "ASD":
        arguments["incr"] = 0
    with under_settings(object.settings):
        return object.function(**arguments)
