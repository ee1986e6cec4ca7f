"""Ratings for the native functions' cases, and the fields of their results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings, agreement
from parity._core.types import Floats
from parity._evidence.parity.native import Options, SharedStream, fields

_NO_LIMITS = (np.nan, np.nan)


def draw(
    seed: int, n: int, raters: int, scale: Sequence[float], missing: float = 0, right: float = 2 / 3
) -> Floats:
    """Ratings of a skewed trait, of which the share `right` is right and the rest are guesses."""
    state = np.random.RandomState(seed)
    truth = np.minimum(*state.randint(len(scale), size=(2, n, 1)))
    codes = np.where(state.rand(n, raters) < right, truth, state.randint(len(scale), size=(n, raters)))
    return np.where(state.rand(n, raters) < missing, np.nan, np.array(scale)[codes])


def crowd(seed: int, n: int, raters: int, scale: Sequence[float]) -> Floats:
    """Each subject is rated by two to four of many raters."""
    turns = np.random.RandomState(seed).rand(n, raters).argsort(axis=1)
    rates = turns < 2 + np.arange(n)[:, None] % 3
    return np.where(rates, draw(seed, n, raters, scale), np.nan)[:, rates.any(axis=0)]


def herds(n: int) -> list[int]:
    """Clusters of growing size, not in the order of their labels."""
    return [int(1.5 * row**0.5) * 7 % 23 for row in range(n)]


def in_order(ratings: Floats) -> Floats:
    """Sorted by row, which is the order in which a bootstrap numbers the subjects."""
    return ratings[np.lexsort(ratings.T[::-1])]


def laid_out(wide: Any, categories: Sequence[float] | None = None, layout: str = "wide") -> Any:
    """The same ratings in another of the forms that users bring. R always gets the wide one."""
    wide = np.array(wide, dtype=float)
    if layout == "wide":
        return wide if categories is None else Ratings.from_wide(wide, categories=categories)
    scale = np.unique(wide[~np.isnan(wide)]).tolist() if categories is None else list(categories)
    frame = pd.DataFrame(wide).add_prefix("rater").add_prefix("s", axis=0)
    if layout in ("long", "anonymous"):
        long = (
            frame.stack()
            .dropna()
            .rename_axis(["index", "variable"])
            .reset_index()
            .rename(columns={0: "value"})
        )
        long = long.sort_values("variable", kind="stable") if len(wide.T) < 10 else long
        rater = "variable" if layout == "long" else None
        return Ratings.from_long(long, subject="index", rater=rater, rating="value", categories=categories)
    if layout == "long-selected":
        padded = frame.assign(extra=wide[::-1, 0]).iloc[::-1, ::-1]
        long = padded.rename_axis("subject").reset_index().melt("subject").dropna()
        ratings = Ratings.from_long(long, subject="subject", rater="variable", rating="value")
        return ratings.select(subjects=frame.index, raters=frame.columns)
    if layout == "round-trip":  # through a long table, as a mapping of columns
        columns = Ratings.from_wide(frame).to_frame().to_dict("list")
        return Ratings.from_long(columns, subject="subject", rater="rater", rating="rating")
    if layout == "single-precision":
        return frame.astype({"rater0": np.float32})
    if layout == "masked":
        return np.ma.masked_equal(np.nan_to_num(wide, nan=-9).astype(int), -9)
    if layout == "counts":
        counts = pd.DataFrame((wide[..., None] == scale).sum(axis=1), columns=scale)
        return Ratings.from_counts(counts.iloc[:, ::-1], categories=scale)
    if layout == "table":
        table = np.zeros((len(scale),) * wide.shape[1], dtype=int)
        np.add.at(table, tuple(np.searchsorted(scale, wide.T)), 1)
        return Ratings.from_table(table, categories=scale)
    if layout == "crosstab":
        return Ratings.from_table(pd.crosstab(wide[:, 0], wide[:, 1]), categories=categories)
    if layout == "text":
        labels = frame.map("grade {:g}".format).replace("grade nan", "skipped")
        return Ratings.from_wide(labels, categories={f"grade {x:g}": x for x in scale}, missing="skipped")
    if layout == "categorical":
        return frame.astype(pd.CategoricalDtype(scale, ordered=True))
    if layout == "coded":
        return Ratings.from_wide(np.nan_to_num(wide, nan=-9).astype(int), categories=categories, missing=[-9])
    if layout == "selected":
        padded = frame.assign(extra=wide[::-1, 0]).iloc[::-1, ::-1]
        return Ratings.from_wide(padded).select(subjects=frame.index, raters=frame.columns)
    if layout == "nullable":
        return frame.astype("Int64")
    return frame


def with_stream(options: Options) -> Options:
    """The options, and for a bootstrap the generator that R shares."""
    return options | ({"rng": SharedStream()} if "n_resamples" in options else {})


def coefficient_fields(result: agreement.Coefficient) -> Options:
    """Every number of a `Coefficient`."""
    found = fields(result, "estimate se ci pvalue null_value confidence_level observed expected")
    found |= fields(result, "n_subjects n_ratings n_raters n_resamples n_undefined")
    return found | {
        "classical_pvalue": result.classical_test.pvalue if result.classical_test else np.nan,
        "conventional": result.conventional.ci if result.conventional else _NO_LIMITS,
    }
