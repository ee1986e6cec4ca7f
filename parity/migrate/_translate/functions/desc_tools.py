"""DescTools' coefficients of agreement, mostly by the twins of other packages that compute the same."""

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator


def _with_limits(fit: str, estimate: str, error: str, level: float) -> str:
    """The estimate and its normal limits. `estimate` and `error` are in terms of `fit`."""
    values = f"{estimate} + np.array([0, -1, 1]) * stats.norm.ppf({(1 + level) / 2:.15g}) * {error}"
    return f"(lambda fit: pd.Series({values}, ['kappa', 'lwr.ci', 'upr.ci']))({fit})"


@translates("CohenKappa")
def _cohen_kappa(
    t: Translator, x: Py, y: Py | None = None, weights: str = "Unweighted", conf_level: float | None = None
) -> str:
    table = x.source if y is None else f"base.table({x}, {y})"
    is_weighted = not "Unweighted".startswith(weights)
    fit = (
        f"vcd.Kappa({table}, {weights!r})['Weighted']" if is_weighted else f"vcd.Kappa({table})['Unweighted']"
    )
    if conf_level is None:
        return f"{fit}['value']"
    return _with_limits(fit, "fit['value']", "fit['ASE']", conf_level)


@translates("KappaM")
def _kappa_of_many(t: Translator, x: Py, method: str = "Fleiss", conf_level: float | None = None) -> str:
    fits = {"Fleiss": f"irr.kappam_fleiss({x})", "Conger": f"irr.kappam_fleiss({x}, exact=True)"}
    fits["Light"] = f"irr.kappam_light({x})"
    if method not in fits or (method != "Fleiss" and conf_level is not None):
        raise UnsupportedError("`KappaM` has no translation with these arguments")
    if conf_level is None:
        return f"{fits[method]}.value"
    return _with_limits(fits[method], "fit.value", "fit.value / fit.statistic", conf_level)


@translates("CronbachAlpha")
def _cronbach_alpha(t: Translator, x: Py, *, na_rm: bool = False) -> str:
    return f"psych.alpha({x}{'.dropna()' * na_rm}, use='everything').feldt['alpha']"


@translates("CCC")
def _concordance(
    t: Translator, x: Py, y: Py, ci: Py | None = None, conf_level: Py | None = None, na_rm: Py | None = None
) -> str:
    return f"DescTools.CCC({x}, {y}{keywords(ci=ci, conf_level=conf_level, na_rm=na_rm)})"
