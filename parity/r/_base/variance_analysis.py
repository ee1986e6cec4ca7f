"""R's analysis of variance, in which each term is tested after those before it."""

from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.r._base.generalized_model import GeneralizedModel
from parity.r._base.linear_model import FittedTo, LinearModel, lm
from parity.r._base.result import BaseResult
from parity.r._language import formulas, vectors
from parity.r._language.evaluation import evaluate
from parity.r._language.syntax import parse
from parity.r._objects.twin import twin


class AnalysisOfVariance(LinearModel):
    """R's `aov`. `native` is its table."""

    def __repr__(self) -> str:
        return str(self.native[["Df", "Sum Sq"]].T)


@twin
def aov(formula: str, data: pd.DataFrame) -> AnalysisOfVariance:
    """`aov`, without strata. `summary` gives its table.

    >>> scores = pd.DataFrame({"score": [1, 2, 4, 3, 5, 9], "group": list("aaabbb")})
    >>> print(round(aov("score ~ group", scores).native.loc["group", "F value"], 3))
    2.857
    """
    whole = lm(formula, data)
    return AnalysisOfVariance(dict(whole), anova(whole), whole.fitted_to)


def _compared(models: list[LinearModel]) -> pd.DataFrame:
    """Each model against the one before it, with the error of the largest."""
    if len({len(model["residuals"]) for model in models}) > 1:
        raise InputError("The models must be fitted to the same rows.")
    rows = [(m["df.residual"], np.sum(m.fitted_to.weights * m["residuals"] ** 2)) for m in models]
    table = pd.DataFrame(rows, [str(i + 1) for i in range(len(rows))], ["Res.Df", "RSS"])
    df, squares = min(rows)
    table[["Df", "Sum of Sq"]] = -table.diff()
    ratio = table["Sum of Sq"] / table["Df"] / (squares / df)
    table["F"] = ratio.where((table["Df"] != 0) & (ratio >= 0))
    table["Pr(>F)"] = scipy.stats.f.sf(table["F"], table["Df"].abs(), df)
    return table


def _deviance_table(models: list[LinearModel], test: str | None) -> pd.DataFrame:
    has_known_scale = all("z value" in model.native["coefficients"] for model in models if "aic" in model)
    if len(models) < 2 or not has_known_scale or test not in (None, "Chisq", "LRT"):
        raise UnsupportedError("anova() supports glm() only as two or more binomial or Poisson models.")
    if len({("aic" in model, len(model["residuals"])) for model in models}) > 1:
        raise InputError("The models must be of one kind, and fitted to the same rows.")
    rows = [(model["df.residual"], model["deviance"]) for model in models]
    table = pd.DataFrame(rows, [str(i + 1) for i in range(len(rows))], ["Resid. Df", "Resid. Dev"])
    table[["Df", "Deviance"]] = -table.diff()
    gain = table["Deviance"] * np.sign(table["Df"])
    table["Pr(>Chi)"] = scipy.stats.chi2.sf(gain.where(gain >= 0), table["Df"].abs())
    return table


@twin
def anova(object: LinearModel, *others: LinearModel, test: str | None = None) -> pd.DataFrame:
    """`anova`: the table of one linear model's terms, or the tests between several models.

    Binomial and Poisson models are compared by their likelihoods, which `test` may call "Chisq" or "LRT".
    """
    if any(isinstance(model, GeneralizedModel) for model in (object, *others)):
        return _deviance_table([object, *others], test)
    if test not in (None, "F"):
        raise UnsupportedError("anova() of a linear model supports ", Argument("test"), " only as 'F'.")
    if others:
        return _compared([object, *others])
    y = (object["fitted.values"] + object["residuals"]).to_numpy()
    w = object.fitted_to.weights
    terms, intercept = formulas.term_labels(object.fitted_to.formula)
    # The residuals of the models that have none of the terms, the first, the first two, and so on.
    df, squares = [len(y) - intercept], [np.sum(w * (y - np.average(y, weights=w) * intercept) ** 2)]
    for count in range(1, len(terms) + 1):
        right = " + ".join([str(int(intercept)), *terms[:count]])
        fit = lm(f"{object.fitted_to.formula.partition('~')[0]} ~ {right}", object.fitted_to.rows, weights=w)
        df.append(fit["df.residual"])
        squares.append(np.sum(w * fit["residuals"] ** 2))
    table = pd.DataFrame(
        {"Df": -np.diff([*df, 0]), "Sum Sq": -np.diff([*squares, 0])}, index=[*terms, "Residuals"]
    )
    table["Mean Sq"] = table["Sum Sq"] / table["Df"]
    table["F value"] = table["Mean Sq"].iloc[:-1] / table["Mean Sq"].iloc[-1]
    table["Pr(>F)"] = scipy.stats.f.sf(table["F value"], table["Df"], df[-1])
    return table


class TukeyComparisons(BaseResult):
    """R's `TukeyHSD`: a table for each term."""


def _factors(fit: FittedTo, terms: list[str]) -> pd.DataFrame:
    """The variables of the terms. With several, the differences of raw means need a balanced design."""
    names = dict.fromkeys(name for term in terms for name in term.split(":"))
    values = {name: evaluate(parse(name), fit.rows) for name in names}
    if not all(isinstance(x, pd.Categorical) or vectors.is_text(x) for x in values.values()):
        raise UnsupportedError("TukeyHSD() supports only models whose predictors are all factors.")
    factors = pd.DataFrame({name: vectors.factor(x) for name, x in values.items()})
    if len(names) > 1 and factors.groupby(list(names), observed=False).size().nunique() > 1:
        raise UnsupportedError("TukeyHSD() supports several factors only in a balanced design.")
    return factors


@twin
def TukeyHSD(x: AnalysisOfVariance, *, conf_level: float = 0.95) -> TukeyComparisons:
    """`TukeyHSD`: each difference between two means of a term, with simultaneous limits and p-values."""
    terms, df = formulas.term_labels(x.fitted_to.formula)[0], x["df.residual"]
    factors, y = _factors(x.fitted_to, terms), pd.Series(np.asarray(x["fitted.values"] + x["residuals"]))
    variance, tables = np.sum(x["residuals"] ** 2) / df, {}
    for term in terms:
        # The first factor's levels change fastest.
        groups = y.groupby([factors[name] for name in reversed(term.split(":"))], observed=True)
        means, sizes = groups.mean().to_numpy(), groups.size().to_numpy()
        labels = [":".join(np.ravel(levels)[::-1]) for levels in groups.size().index]
        first, second = np.transpose(list(combinations(range(len(means)), 2)))
        difference = means[second] - means[first]
        error = np.sqrt(variance / 2 * (1 / sizes[first] + 1 / sizes[second]))
        half = scipy.stats.studentized_range.ppf(conf_level, len(means), df) * error
        columns = {"diff": difference, "lwr": difference - half, "upr": difference + half}
        columns["p adj"] = scipy.stats.studentized_range.sf(abs(difference) / error, len(means), df)
        rows = [f"{labels[b]}-{labels[a]}" for a, b in zip(first, second, strict=True)]
        tables[term] = pd.DataFrame(columns, rows)
    return TukeyComparisons(tables)
