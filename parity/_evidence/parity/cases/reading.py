"""`Ratings`, from each form of input that it reads, against R's own tabulation of the same table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings
from parity._evidence.parity.native import Options, fields, native_contract
from parity._evidence.parity.ratings import crowd, draw
from parity._evidence.rating_data import SMALL, SMALL_INCOMPLETE, as_factors, relabelled

_WORDS = ["low", "mid", "high"]


def _frame(wide: Any) -> pd.DataFrame:
    return pd.DataFrame(wide).add_prefix("r").add_prefix("s", axis=0)


def _long(wide: Any, *, by_rater: bool, gaps: bool, rater: str | None = "rater", **scale: Any) -> Ratings:
    """With the rows in the order of the raters or of the subjects, and the gaps listed or left out."""
    cells = np.asarray(wide)
    subject, who = np.indices(cells.shape).reshape(2, -1)
    rows = np.flatnonzero(gaps | pd.notna(cells.ravel()))
    rows = rows[np.argsort(who[rows], kind="stable")] if by_rater else rows
    long = {"subject": subject[rows], "rater": who[rows], "rating": cells.ravel()[rows]}
    ratings = Ratings.from_long(long, subject="subject", rater=rater, rating="rating", **scale)
    return ratings.select(subjects=range(len(cells)), raters=rater and range(cells.shape[1]))


def _counts(wide: Any, labels: list[Any]) -> Any:
    return (np.asarray(wide)[..., None] == np.array(labels)).sum(axis=1)


def _table(wide: Any) -> Any:
    scale, codes = np.unique(wide, return_inverse=True)
    table = np.zeros((len(scale),) * wide.shape[1], dtype=int)
    np.add.at(table, tuple(codes.reshape(wide.shape).T), 1)
    return table


def _as_wide(convert: Callable[[Any], Any]) -> Callable[..., Ratings]:
    return lambda wide, **scale: Ratings.from_wide(convert(wide), **scale)


_FORMS: dict[str, Callable[..., Ratings]] = {
    "wide": Ratings.from_wide,
    "frame": _as_wide(_frame),
    "rows": _as_wide(lambda wide: [row for _, row in _frame(wide).iterrows()]),
    "records": _as_wide(lambda wide: _frame(wide).to_dict("records")),
    "columns": _as_wide(lambda wide: _frame(wide).to_dict("list")),
    "structured": _as_wide(lambda wide: _frame(wide).to_records(index=False)),
    "integers": _as_wide(lambda wide: np.array(wide, dtype=np.int64)),
    "objects": _as_wide(lambda wide: np.array(wide, dtype=object)),
    "nullable": _as_wide(lambda wide: _frame(wide).convert_dtypes()),
    "single": _as_wide(lambda wide: np.array(wide, dtype=np.float32)),
    "one-single": _as_wide(lambda wide: _frame(wide).astype({"r1": np.float32})),
    "masked": _as_wide(lambda wide: np.ma.masked_equal(wide, "none")),
    "long": lambda wide, **scale: _long(wide, by_rater=False, gaps=False, **scale),
    "long-by-rater": lambda wide, **scale: _long(wide, by_rater=True, gaps=True, **scale),
    "anonymous": lambda wide, **scale: _long(wide, by_rater=True, gaps=True, rater=None, **scale),
    "counts": lambda wide, **scale: Ratings.from_counts(_counts(wide, [1, 2, 3]), **scale),
    "numbered-counts": lambda wide, categories: Ratings.from_counts(
        pd.DataFrame(_counts(wide, np.unique(wide).tolist())), categories=categories
    ),
    "table": lambda wide, **scale: Ratings.from_table(_table(wide), **scale),
    "numbered-table": lambda wide, **scale: Ratings.from_table(pd.DataFrame(_table(wide)), **scale),
    "crosstab": lambda wide: Ratings.from_table(pd.crosstab(*(column for _, column in wide.items()))),
}


def _digest(values: Any) -> float:
    """One number that changes with any of the values, or with their order."""
    flat = np.nan_to_num(np.ravel(values).astype(float), nan=-0.5)
    return float(flat @ np.sqrt(np.arange(1, len(flat) + 1)))


def _contents(ratings: Ratings) -> Options:
    found = fields(ratings, "n_subjects n_raters n_ratings n_categories is_complete")
    found["digests"] = [_digest(ratings.sizes()), _digest(ratings.counts()), _digest(ratings.entries().code)]
    if ratings.n_raters is None:
        found["digests"].pop()
    for by_rater in (False, True)[: 1 + bool(ratings.n_raters)]:
        patterns = ratings.patterns(by_rater=by_rater)
        found["digests"] += [len(patterns), _digest(patterns.frequencies[patterns.index])]
    if ratings.is_ordered:
        found["digests"] += [_digest(ratings.scores), _digest(ratings.drop_unused_categories().scores)]
        if ratings.n_raters:
            found["digests"].append(_digest(ratings.values()))
    return found


def _read(ratings: Any, form: str = "wide", **scale: Any) -> Options:
    """The whole, and a part that is taken by position, then by label, and then by a mask of labels."""
    whole = _FORMS[form](ratings, **scale)
    found = fields(whole, "is_ordered is_numeric is_declared") | _contents(whole)
    if whole.n_raters:
        part = whole.take(subjects=range(whole.n_subjects)[:0:-1], raters=range(whole.n_raters)[::-1])
        part = part.select(subjects=whole.subjects[1:], raters=whole.raters[1:])
        mask = pd.Series(np.arange(part.n_subjects) != 1, part.subjects)[::-1]
        found["part"] = _digest(part.take(subjects=mask).codes())
    return found


def _numbers() -> dict[str, Options]:
    gaps = draw(1, 9, 3, [1, 2, 5], 0.2)
    forms = ("frame", "rows", "records", "columns", "structured", "objects", "nullable", "long-by-rater")
    scales = {
        "from-zero": [0, 1, 2],
        "signed": [-3, -2, 4],
        "past-a-byte": [100, 227, 300],
        "far-apart": [-70_000, 0, 70_000],
        "past-singles": [2**24 + 1, 2**24 + 2, 2**24 + 4],
    }
    return {
        **{form: {"ratings": gaps, "form": form} for form in (*forms, "anonymous")},
        **{name: {"ratings": relabelled(SMALL, scale), "form": "integers"} for name, scale in scales.items()},
        **{form: {"ratings": gaps / 10, "form": form} for form in ("single", "one-single")},
        "complete": {"ratings": SMALL},
        "complete-long": {"ratings": SMALL, "form": "long"},
        "halves": {"ratings": np.where(gaps == 2, 1.5, gaps)},
        "past-doubles": {"ratings": relabelled(SMALL_INCOMPLETE, [-(2**60), 1, 2])},
        "logical": {"ratings": SMALL > 1},
        "logical-and-numbers": {"ratings": pd.DataFrame({"a": SMALL[:, 0] > 1, "b": SMALL[:, 2] - 1})},
        "missing-code": {"ratings": SMALL, "missing": 3},
        "unused-categories": {"ratings": gaps, "categories": [6, 5, 2, 1, 0]},
        "nothing-rated": {"ratings": SMALL * np.nan},
    }


def _labels() -> dict[str, Options]:
    words = relabelled(SMALL_INCOMPLETE, _WORDS)
    ordered = as_factors(SMALL, _WORDS, ordered=True)
    shorter = ordered.assign(rater1=ordered["rater1"].cat.remove_unused_categories())
    levels = {"rising": [0, 1, 5], "falling": [5, 1, 0], "shuffled": [1, 5, 0]}
    return {
        "words": {"ratings": words},
        "words-in-order": {"ratings": words, "categories": ["none", *_WORDS], "form": "frame"},
        "words-with-scores": {"ratings": words, "categories": {"low": 0, "mid": 1, "high": 4}},
        "words-long": {"ratings": words, "form": "long-by-rater", "missing": "mid"},
        "words-nullable": {"ratings": words, "form": "nullable"},
        "words-masked": {"ratings": relabelled(SMALL, ["a", "b", "none"]), "form": "masked"},
        "words-and-numbers": {"ratings": relabelled(SMALL, [2, 10, "other"])},
        "words-among-numbers": {"ratings": relabelled(SMALL, [2, 10, "x"]), "categories": [10, "x", 2]},
        "text-column": {"ratings": pd.DataFrame({"a": [1, 2, 2, 1], "b": ["x", "y", "x", " "]})},
        "more-raters-than-subjects": {"ratings": pd.DataFrame(words).T},
        "factors": {"ratings": as_factors(SMALL, _WORDS, ordered=False)},
        "fewer-levels": {"ratings": shorter},
        **{
            f"levels-{name}": {
                "ratings": pd.DataFrame(relabelled(SMALL, order)).astype(pd.CategoricalDtype(order, True))
            }
            for name, order in levels.items()
        },
    }


def _tables() -> dict[str, Options]:
    """A cross-table lists its subjects cell by cell, so these ratings are sorted."""
    pairs = np.array([[1, 1], [1, 1], [1, 3], [2, 1], [2, 2], [2, 2], [2, 2], [3, 2]], dtype=float)
    return {
        "counts": {"ratings": SMALL_INCOMPLETE, "form": "counts"},
        "counts-from-zero": {"ratings": SMALL - 1, "form": "numbered-counts", "categories": [2, 1, 0]},
        "counts-by-position": {"ratings": SMALL, "form": "numbered-counts", "categories": [1, 2, 3]},
        "table": {"ratings": np.column_stack([pairs, pairs[:, 0]]), "form": "table"},
        "table-by-position": {"ratings": pairs * 2, "form": "numbered-table", "categories": [2, 4, 6]},
        "table-from-zero": {"ratings": pairs - 1, "form": "numbered-table", "categories": [0, 1, 2, 3]},
        "crosstab": {"ratings": pd.DataFrame(pairs[:-1]), "form": "crosstab"},
        "crosstab-of-levels": {"ratings": as_factors(pairs, _WORDS, ordered=True), "form": "crosstab"},
    }


def _storage() -> dict[str, Options]:
    """Sizes at which the ratings are held, or their distinct rows found, in another way."""
    sparse = crowd(1, 100, 90, [1, 2, 3])
    sparse = np.vstack([sparse, sparse[:20], np.roll(sparse[:9], 1, axis=1), np.roll(sparse[:9], -1, axis=1)])
    measured = draw(2, 270, 3, range(600), 0.2, right=0.5)
    panel = draw(3, 6, 70, [1, 2], 0.1)
    panel = np.vstack([panel, panel[:2], np.append(panel[0, :-1], 3), np.append(3, panel[0, 1:])])
    return {
        "crowd": {"ratings": sparse, "form": "long"},
        "many-values": {"ratings": np.vstack([measured, measured[:20], measured[:9, ::-1]])},
        "many-raters": {"ratings": panel},
        "every-pair": {"ratings": np.indices((70, 4)).reshape(2, -1).T[::2] - [0, 1], "missing": -1},
        "byte-of-categories": {"ratings": np.arange(128).reshape(-1, 2), "form": "integers"},
    }


CONTRACTS = [
    native_contract(
        "read_ratings", _read, lambda: _numbers() | _labels() | _tables() | _storage(), ("reading.R",)
    )
]
