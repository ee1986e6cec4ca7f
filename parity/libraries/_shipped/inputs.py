"""R's input, in the forms that the libraries document. This does what a careful user would do first."""

from typing import Any

import numpy as np
import pandas as pd

from parity._core.types import Floats
from parity.libraries import decline


def coded(ratings: Any, *, ordered: bool = False) -> Floats:
    """Ratings as numbers, with NaN for a missing one. A factor gives its codes, and text arbitrary ones."""
    frame = pd.DataFrame(ratings).infer_objects()
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes):
        if len({tuple(dtype.categories) for dtype in frame.dtypes}) > 1:
            decline("factors whose levels differ between raters")
        return np.where(frame.isna(), np.nan, frame.apply(lambda column: column.cat.codes))
    is_text = frame.map(lambda rating: isinstance(rating, str)).to_numpy()
    if not is_text.any():
        numbers = frame.to_numpy(float, na_value=np.nan)
        distinct = np.unique(numbers[np.isfinite(numbers)])
        if len({f"{number:.15g}" for number in distinct}) < len(distinct):
            decline("numbers that R tells apart to 15 digits only")
        return numbers
    if ordered or not np.all(is_text | frame.isna().to_numpy()):
        decline("text that R orders, or mixes with numbers")
    codes, labels = pd.factorize(frame.to_numpy().ravel())
    if len({label.strip().upper() for label in labels} - {""}) < len(labels):
        decline("labels that are empty, or differ only in case or padding")
    return np.where(codes < 0, np.nan, codes).reshape(frame.shape)


def complete(ratings: Any, *, ordered: bool = False) -> Floats:
    """The subjects that every rater rated, which are those that irr keeps."""
    numbers = coded(ratings, ordered=ordered)
    kept = numbers[~np.isnan(numbers).any(axis=1)]
    if not len(kept):
        decline("no complete subject")
    return kept


def pair(ratings: Any, *, ordered: bool = False) -> Floats:
    """Two raters' complete ratings, as the ranks of their categories."""
    numbers = complete(ratings, ordered=ordered)
    if numbers.shape[1] != 2:
        decline("other than two raters")
    return np.unique(numbers, return_inverse=True)[1].reshape(numbers.shape).astype(float)


def without_gaps(ratings: Any) -> Floats:
    """For an R function that uses incomplete subjects too, and a library that does not."""
    numbers = coded(ratings)
    if np.isnan(numbers).any():
        decline("missing ratings")
    return numbers


def columns(data: pd.DataFrame | None, *arguments: Any, gaps: bool = False) -> list[Floats]:
    """metafor's numeric arguments, each given as values or as the name of a column of `data`."""
    vectors = []
    for argument in arguments:
        if argument is None or (isinstance(argument, str) and (data is None or argument not in data)):
            decline("input in another form")
        vector = data[argument] if data is not None and isinstance(argument, str) else argument
        vectors.append(np.atleast_1d(np.asarray(vector, dtype=float)))
    if not gaps and any(np.isnan(vector).any() for vector in vectors):
        decline("missing values")
    if len({vector.shape for vector in vectors}) > 1:
        decline("vectors of unequal lengths")
    return vectors


def square(table: Any) -> Floats:
    """A square table of counts. The libraries read one by position."""
    if isinstance(table, pd.DataFrame) and list(map(str, table.index)) != list(map(str, table.columns)):
        decline("a table with other labels for its rows than for its columns")
    counts = np.asarray(table)
    if counts.dtype.kind not in "if" or counts.ndim != 2 or counts.shape[0] != counts.shape[1]:
        decline("input that is no square table")
    return counts.astype(float)


def alpha_of(level: float) -> float:
    """The significance level, from a confidence level in percent."""
    if not 1 < level < 100:
        decline("a level that is no percentage")
    return 1 - level / 100


def effect_cells(effects: Floats, variances: Floats) -> dict[str, float]:
    """Effect sizes as the cells of `escalc`'s data frame. R blanks the variance of an undefined effect."""
    cells = {}
    for row, (effect, variance) in enumerate(zip(effects, variances, strict=True), start=1):
        cells[f"[{row},yi]"] = effect
        if np.isfinite(effect):
            cells[f"[{row},vi]"] = variance
    return cells
