"""R's analysis of variance, in which each term is tested after those before it."""

import numpy as np
import pandas as pd
from scipy import stats

from parity.r._base.linear_model import LinearModel, lm
from parity.r._language import formulas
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


@twin
def anova(object: LinearModel) -> pd.DataFrame:
    """`anova` of one linear model: the table of its terms."""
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
    table["Pr(>F)"] = stats.f.sf(table["F value"], table["Df"], df[-1])
    return table
