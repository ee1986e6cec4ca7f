"""The agreement functions on the least and the most degenerate data, and at their rules' boundaries."""

from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings, agreement
from parity._evidence.parity.native import Options, fields, native_contract
from parity._evidence.parity.ratings import draw
from parity._evidence.score_data import OFFSET, SHROUT_FLEISS
from parity.agreement._internal import SCALES, disputes, interpret, likely_level
from parity.validation._internal import ITERATIVE

_R_FILES = ("summary.R", "corners.R")
_PAIRS = draw(1, 16, 2, [1, 2, 3], right=0.5)
_RESAMPLING = """percent_agreement cohen_kappa scott_pi fleiss_kappa conger_kappa light_kappa hubert_kappa
    brennan_prediger quatto_s gwet_ac krippendorff_alpha icc cronbach_alpha lin_ccc spearman_rho kendall_w"""


def _resamples(name: str, ratings: Any) -> list[int]:
    """How many resamples a bootstrap takes if it is not told."""
    given = {"only": ratings} if name == "by_variable" else ratings
    found = getattr(agreement, name)(given, interval="normal", rng=1)
    return sorted(set(found.to_frame()["n_resamples"]))


def resample_cases() -> dict[str, Options]:
    names = (*_RESAMPLING.split(), "assess", "by_variable", "by_category", "by_rater_pair")
    return {name: {"name": name, "ratings": _PAIRS} for name in names} | {
        "leave_one_rater_out": {"name": "leave_one_rater_out", "ratings": draw(1, 12, 3, [1, 2])}
    }


def _words(values: Any, scale: str) -> list[str | None]:
    return [interpret(value, scale) for value in values]


def word_cases() -> dict[str, Options]:
    """Each cut of each scale, a value on either side of it, and one below −1."""
    cuts = {scale: np.array([band.low for band in bands]) for scale, bands in SCALES.items()}
    values = np.unique(np.concatenate(list(cuts.values())))
    return {
        scale: {"values": np.add.outer(values, [-1e-4, 0, 1e-4]).round(4).ravel(), "scale": scale}
        for scale in cuts
    }


def _level(ratings: Any, categories: Any = None) -> str:
    return likely_level(Ratings.from_wide(ratings, categories=categories))[0]


def level_cases() -> dict[str, Options]:
    """Twenty values, ten values and twenty steps are where a rating scale ends."""

    def near(values: Any, repeats: int = 1) -> Any:
        """Two raters who give each subject neighbouring values."""
        return np.column_stack([values, np.roll(values, 1)])[1:].repeat(repeats, axis=0)

    ten, words = [*range(9), 40], [f"grade {letter}" for letter in "abcdefghijklmnopqrstu"]
    drifting = np.arange(30)[:, None] + np.outer(np.arange(30) % 2, [0, 1])
    astray = np.column_stack([np.arange(30), np.where(np.arange(30) % 2, np.arange(30)[::-1], np.arange(30))])
    lengths = np.char.add(near(np.arange(12)).astype(str), " cm")
    return {
        "twenty-values": {"ratings": near(np.arange(20))},
        "twenty-one-values": {"ratings": near(np.arange(21))},
        "twenty-steps": {"ratings": near([*range(11), 20])},
        "twenty-one-steps": {"ratings": near([*range(11), 21])},
        "ten-values": {"ratings": near(ten, 2)},
        "eleven-values": {"ratings": near([*ten, 41], 2)},
        "few-ratings": {"ratings": [[1, 2], [30, 50], [50, 30]]},
        "few-ratings-repeated": {"ratings": [[1, 2], [30, 50], [50, 30], [2, 1]]},
        "declared": {"ratings": near([*range(11), 40]), "categories": [*range(11), 40]},
        "declared-numbers": {"ratings": near(np.arange(21)), "categories": list(range(21))},
        "declared-words": {"ratings": near(words), "categories": words},
        "often-exact": {"ratings": drifting},
        "always-exact": {"ratings": astray[:, [0, 0]]},
        "codes-are-refused": {"ratings": astray},
        "fractions-are-no-codes": {"ratings": astray / 2},
        "many-words": {"ratings": near(words)},
        "units-are-refused": {"ratings": lengths},
        "units-that-match": {"ratings": lengths[:, [0, 0]]},
        "five-units": {"ratings": lengths[:4]},
    }


def _unusual_test(name: str, ratings: Any, **options: Any) -> Options:
    found = getattr(agreement, name)(Ratings.from_wide(ratings), **options)
    return fields(found, "statistic df pvalue")


def nothing_to_test_cases() -> dict[str, Options]:
    alike = {"ratings": [[1, 1], [2, 2], [3, 3]]}
    return {
        "margins": alike | {"name": "marginal_homogeneity"},
        "signs": alike | {"name": "rater_bias", "method": "sign"},
    }


def _trends(ratings: Any) -> Options:
    found = agreement.limits_of_agreement(Ratings.from_wide(ratings), interval="delta")
    return fields(found, "trend_pvalue") | {"limits": [found.lower.estimate, *found.lower.ci]}


def trend_cases() -> dict[str, Options]:
    return {
        "two-subjects": {"ratings": OFFSET[:2]},
        "three-subjects": {"ratings": OFFSET[1:4]},
        "one-difference": {"ratings": OFFSET[:, :1] + np.array([0, 2])},
        "one-mean": {"ratings": 5 + OFFSET[:, :1] * [1, -1]},
    }


def _exact_fit(ratings: Any, **options: Any) -> float:
    return agreement.icc(Ratings.from_wide(ratings), model="twoway", interval=None, **options).estimate


def exact_fit_cases() -> dict[str, Options]:
    """Scores with gaps that are a subject's effect plus a rater's, with no error."""
    additive = SHROUT_FLEISS[:, :1] + np.array([0, 2, 3])
    gaps = np.where(np.eye(6, 3), np.nan, additive)
    return {
        "additive": {"ratings": gaps},
        "one-rating-to-spare": {"ratings": np.where(np.eye(3), np.nan, additive[:3])},
        "constant": {"ratings": gaps * 0 + 4},
    }


def _labelled_groups(ratings: Any, by: Any, form: str) -> list[float]:
    """The groups as a column of the table, by the subjects' labels, or as an array of text."""
    frame = pd.DataFrame(ratings).add_prefix("r").add_prefix("s", axis=0)
    labels = pd.Series(by, frame.index)
    given: Any = {"column": "ward", "mapping": dict(labels[::-1]), "text": np.array(by, dtype=object)}[form]
    table = frame.assign(ward=labels) if form == "column" else frame
    found = agreement.assess(table, by=given, level="nominal", interval=None)
    return [found[group].estimate for group in sorted(set(by))]


def group_cases() -> dict[str, Options]:
    ratings = draw(2, 25, 2, [1, 2, 3], right=0.5)
    ratings[-1, 0] = np.nan
    common = {"ratings": ratings, "by": [*"bacabbcb" * 3, "d"]}
    return {form: common | {"form": form} for form in ("column", "mapping", "text")}


def _least_size(**options: Any) -> int:
    if "icc" in options:
        return agreement.icc_sample_size(**options).n_subjects
    return agreement.kappa_sample_size(**options).n_subjects


def least_size_cases() -> dict[str, Options]:
    return {
        "icc": {"icc": 0.99, "n_raters": 30, "null_value": 0, "power": 0.6},
        "kappa": {"kappa": 0.99, "shares": 0.5, "null_value": -0.9, "alpha": 0.4, "power": 0.5},
        "width": {"kappa": 0.99, "shares": 0.5, "width": 0.9},
    }


def _contract(name: str, python: Any, cases: Any, **settings: Any) -> Any:
    return native_contract(name, python, cases, _R_FILES, by_formula=True, **settings)


CONTRACTS = [
    _contract("default_resamples", _resamples, resample_cases),
    _contract("verbal_scales", _words, word_cases, r_function="words"),
    _contract("likely_level", _level, level_cases),
    _contract("nothing_to_test", _unusual_test, nothing_to_test_cases),
    _contract("least_limits", _trends, trend_cases),
    _contract("exact_fit", _exact_fit, exact_fit_cases, tolerances={"*": ITERATIVE}),
    _contract("labelled_groups", _labelled_groups, group_cases),
    _contract("least_sample_size", _least_size, least_size_cases),
    _contract(
        "widest_margin",
        lambda ratings: list(disputes.widest_margin(Ratings.from_wide(ratings))),
        lambda: {
            "gaps": {"ratings": draw(3, 40, 2, [1, 2, 6, 7], 0.2, right=0.3)},
            "tie": {"ratings": [[1, 2], [1, 2], [1, 1], [3, 3], [2, 2], [2, 2]]},
        },
    ),
]
