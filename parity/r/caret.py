"""The twin of caret's `confusionMatrix`, which scripts use to hold a rater to a reference."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from parity._core.messages import Argument
from parity._core.types import ColumnLike
from parity.errors import InputError
from parity.r._base.result import BaseResult
from parity.r._base.tests_of_counts import binom_test, mcnemar_test
from parity.r._data.factors import factor, table
from parity.r._objects.twin import twin

__all__ = ["confusionMatrix"]


def _cross_table(data: Any, reference: ColumnLike | None) -> pd.DataFrame:
    if reference is None:
        counts = pd.DataFrame(data)
    else:
        counts = table(data, reference, dnn=["Prediction", "Reference"])
        if not set(factor(data).cat.categories) <= set(counts.columns):
            raise InputError(Argument("data"), " has a level that `reference` lacks.")
        counts = counts.reindex(counts.columns, fill_value=0).rename_axis("Prediction")
    if len(counts) < 2 or list(counts.index) != list(counts.columns):
        raise InputError("The table needs the same classes, two or more, in its rows and its columns.")
    return counts


def _overall(counts: Any) -> "pd.Series[float]":
    n, correct = counts.sum(), counts.trace()
    chance, commonest = counts.sum(axis=0) @ counts.sum(axis=1) / n**2, counts.sum(axis=0).max() / n
    low, high = binom_test(correct, n)["conf.int"]
    found = {"Accuracy": correct / n, "Kappa": (correct / n - chance) / ((1 - chance) or np.nan)}
    found |= {"AccuracyLower": low, "AccuracyUpper": high, "AccuracyNull": commonest}
    found |= {"AccuracyPValue": stats.binom.sf(correct - 1, n, commonest)}
    return pd.Series(found | {"McnemarPValue": mcnemar_test(counts)["p.value"]})


def _by_class(counts: pd.DataFrame) -> pd.DataFrame:
    """Each class against all the others."""
    n, hits = counts.to_numpy().sum(), pd.Series(np.diag(counts), counts.columns)
    actual, called = counts.sum(axis=0), counts.sum(axis=1).set_axis(counts.columns)
    rejections = n - actual - called + hits
    recall, specificity, precision = hits / actual, rejections / (n - actual), hits / called
    found = {"Sensitivity": recall, "Specificity": specificity}
    is_tested = (recall + specificity).notna()  # The predictive values follow from these two.
    found["Pos Pred Value"] = precision.where(is_tested)
    found["Neg Pred Value"] = (rejections / (n - called)).where(is_tested)
    found |= {"Precision": precision, "Recall": recall, "F1": 2 * precision * recall / (precision + recall)}
    found |= {"Prevalence": actual / n, "Detection Rate": hits / n, "Detection Prevalence": called / n}
    return pd.DataFrame(found | {"Balanced Accuracy": (recall + specificity) / 2})


@twin
def confusionMatrix(
    data: Any, reference: ColumnLike | None = None, positive: str | None = None
) -> BaseResult:
    """`caret::confusionMatrix`, of predictions and a reference, or of their table with the reference on top.

    With two classes, `byClass` is that of `positive`, which is by default the first.

    >>> confusionMatrix(list("aabbb"), list("aabba")).overall[["Accuracy", "Kappa"]].round(3).tolist()
    [0.8, 0.615]
    """
    counts = _cross_table(data, reference)
    by_class: Any = _by_class(counts)
    if len(counts) > 2:
        by_class = by_class.rename("Class: {}".format)
    elif (positive := counts.columns[0] if positive is None else positive) in counts.columns:
        by_class = by_class.loc[positive]
    else:
        raise InputError(Argument("positive"), f" must be one of {list(counts.columns)}; got {positive!r}.")
    overall = _overall(counts.to_numpy())
    return BaseResult({"positive": positive, "table": counts, "overall": overall, "byClass": by_class})


def __dir__() -> list[str]:
    return __all__
