"""The indices of scores, the summary, tests of bias and sample sizes, against R code."""

from functools import partial
from typing import Any

import numpy as np

from parity import agreement
from parity._core.types import Floats
from parity._evidence.parity.native import Options, fields, native_contract
from parity._evidence.parity.ratings import coefficient_fields, crowd, draw, herds, laid_out, with_stream
from parity._evidence.score_data import IDENTICAL, OFFSET, OPPOSED, SHROUT_FLEISS, WEAK, drawn
from parity._rsession.expressions import Call
from parity.validation._internal import ITERATIVE

_SCORES = ("stream.R", "intervals.R", "scores.R", "gapped.R")
_SUMMARY = (*_SCORES, "categorical.R", "summary.R")
_BOOTSTRAPS = ("normal", "basic", "studentized", "percentile", "bca")


def _index(name: str, ratings: Any, layout: str = "wide", **options: Any) -> Options:
    return coefficient_fields(
        getattr(agreement, name)(laid_out(ratings, None, layout), **with_stream(options))
    )


def index_cases(**variant: Any) -> dict[str, Options]:
    grades, gaps = draw(1, 25, 3, [1, 2, 3, 4], right=0.5), drawn(3, 24, 4, missing=0.08)
    resampled = {"ratings": grades, "n_resamples": 19, "confidence_level": 0.8}
    cases: dict[str, Options] = {
        "grades": {"ratings": grades},
        "continuous": {"ratings": drawn(1, 20, 3, decimals=7), "confidence_level": 0.9},
        "two-raters": {"ratings": WEAK},
        "offset": {"ratings": OFFSET},
        "opposed": {"ratings": OPPOSED},
        "three-at-odds": {"ratings": np.array([[1, 5, 3], [2, 3, 5], [3, 4, 1], [5, 1, 2], [4, 2, 6]])},
        "three-subjects": {"ratings": WEAK[1:4]},
        "tiny-and-negative": {"ratings": (WEAK - 9) * 1e-45},
        "missing": {"ratings": gaps},
        "clusters": {"ratings": gaps, "clusters": herds(24)},
        "no-interval": {"ratings": grades, "interval": None},
        "bca": resampled | {"interval": "bca", "n_resamples": 59},
        "studentized": resampled | {"interval": "studentized", "clusters": herds(25)},
    }
    return {name: options | variant for name, options in cases.items()}


def _few_gaps() -> Floats:
    return drawn(7, 9, 3, missing=0.15)


def icc_cases() -> dict[str, Options]:
    forms: dict[str, Options] = {
        "1": {},
        "k": {"unit": "average"},
        "A1": {"model": "twoway"},
        "Ak": {"model": "twoway", "unit": "average"},
        "C1": {"model": "twoway", "kind": "consistency"},
    }
    cases = {f"{form}-{name}": case for form in forms for name, case in index_cases(**forms[form]).items()}
    cases["Ak-opposed"]["ratings"] = OPPOSED + np.arange(4)[:, None] % 2  # Those of A1 lie past its pole.
    for form, options in forms.items():
        judges = options | {"ratings": SHROUT_FLEISS}
        cases[f"{form}-F"] = judges | {"interval": "F", "null_value": 0.2, "confidence_level": 0.9}
        cases[f"{form}-perfect"] = options | {"ratings": IDENTICAL**2}
    severe = {
        "judges": SHROUT_FLEISS,
        "pairs": drawn(4, 40, 2),
        "spread": drawn(5, 30, 4) * [1, 1.3, 0.8, 1] - [0, 3, -2, 0],
    }
    for name, ratings in (severe | {"grades": draw(2, 60, 3, [1, 2, 3], right=0.8)}).items():
        for form in ("A1", "Ak"):
            cases[f"{form}-new-raters-{name}"] = forms[form] | {"ratings": ratings, "raters": "random"}
    gaps = {"ratings": drawn(3, 24, 4, missing=0.2), "model": "twoway"}
    return cases | {
        "gaps-F": gaps | {"unit": "average", "interval": "F", "null_value": 0.3},
        "gaps-new-raters": gaps | {"raters": "random"},
        "gaps-studentized": gaps | {"interval": "studentized", "n_resamples": 9, "confidence_level": 0.6},
        "gaps-empty-row-and-column": gaps | {"ratings": np.pad(_few_gaps(), (1, 0), constant_values=np.nan)},
        "gaps-like-raters": gaps | {"ratings": _few_gaps() - np.nanmean(_few_gaps(), axis=0).round(1)},
        "gaps-few-to-spare": gaps | {"ratings": np.where(np.eye(6, 4)[:, ::-1], np.nan, SHROUT_FLEISS)[:4]},
        "many-scores": {"ratings": draw(4, 101, 40, [1, 2, 4])},
        "one-constant-rater": {"ratings": np.column_stack([WEAK, [3] * 5]), "model": "twoway"},
        "new-raters-alike": forms["A1"] | {"ratings": WEAK, "raters": "random"},
        "long": {"ratings": drawn(6, 15, 5, missing=0.3), "layout": "long"},
        "crowd": {"ratings": crowd(2, 20, 40, [1, 2, 3, 5]), "layout": "long"},
        "unrated-subject": {"ratings": np.insert(SHROUT_FLEISS, 2, np.nan, axis=0)},
        "huge-units": {"ratings": SHROUT_FLEISS * 1e40, "model": "twoway"},
    }


def alpha_cases() -> dict[str, Options]:
    raw: dict[str, Options] = {"raw": {"ratings": SHROUT_FLEISS}, "raw-F": {"ratings": WEAK, "interval": "F"}}
    return raw | index_cases(standardized=True)


def _summary(ratings: Any, **options: Any) -> Options:
    def row(each: Any) -> Options:
        return fields(each.result, "estimate ci se") | {"words": each.words if each.words[0] else None}

    def section(each: Any) -> Options:
        headlines = fields(each, "consensus consistency")
        return {
            "rows": [row(found) for found in each.rows if found.function != "delta"],
            **fields(each, "n_subjects n_raters n_ratings paradox"),
            **{name: found and found.result.estimate for name, found in headlines.items()},
        }

    result = agreement.summarize(ratings, **with_stream(options))
    return {"level": result.level, "sections": [section(each) for each in result.sections]}


def _one_in_each(n: int, raters: int, spared: int) -> Any:
    """One cell of each subject in turn, but for the first few subjects."""
    subject, rater = np.indices((n, raters))
    return (subject % raters == rater) & (subject >= spared)


def summary_cases() -> dict[str, Options]:
    grades, scores = draw(1, 24, 3, [1, 2, 3], 0.05), drawn(2, 12, 2)
    return {
        "ordinal": {"ratings": grades},
        "nominal": {"ratings": grades, "level": "nominal", "scale": "altman", "interval": "gwet"},
        "paradox": {"ratings": np.array([[0, 0]] * 17 + [[0, 1], [1, 0], [1, 1]]), "scale": "fleiss"},
        "measurements": {"ratings": drawn(1, 20, 3), "raters": "random", "scale": "cicchetti"},
        "few-measurements": {"ratings": scores[:7], "interval": "F", "confidence_level": 0.9},
        "groups": {"ratings": scores, "level": "ratio", "by": [2, 1] * 6, "scale": None},
        "three-groups": {"ratings": scores, "level": "interval", "by": [2, 1, 3, 3] * 3, "scale": None},
        "two-complete": {"ratings": np.where(_one_in_each(9, 3, 2), np.nan, grades[:9]), "level": "nominal"},
        "near-the-paradox": {"ratings": np.array([[1, 1]] * 13 + [[1, 2], [2, 1], [3, 1], [2, 2], [3, 3]])},
        "weights": {"ratings": grades[:, :2], "level": "interval", "weights": "quadratic"},
        "bootstrap": {"ratings": scores, "interval": "normal", "n_resamples": 9, "clusters": herds(12)},
    }


def _judged(name: str, **options: Any) -> list[Options]:
    def brief(result: Any) -> Any:
        return result and [result.estimate, *result.ci]

    return [
        {
            "level": each.level,
            "result": brief(each.row.result),
            "agreement": brief(each.agreement),
            "if_nominal": brief(each.if_nominal and each.if_nominal.result),
        }
        for each in getattr(agreement, name)(**options)
    ]


def assess_cases() -> dict[str, Options]:
    complete, gaps = draw(1, 24, 3, [1, 2, 3]), draw(1, 24, 3, [1, 2, 3], 0.05)
    return {
        "two-raters": {"ratings": gaps[:, :2]},
        "the-same-raters": {"ratings": complete, "level": "nominal", "by": [2, 1] * 12},
        "gaps": {"ratings": gaps},
        "nearly-two-way": {
            "ratings": np.where(np.eye(4) + np.eye(4, k=1), drawn(1, 4, 4), np.nan),
            "level": "interval",
        },
        "chosen": {"ratings": complete, "level": "ordinal", "coefficient": "gwet_ac"},
        "measurements": {"ratings": drawn(1, 20, 3)},
        "measurements-with-gaps": {"ratings": drawn(3, 20, 3, missing=0.1)},
    }


def variable_cases() -> dict[str, Options]:
    variables = {"tone": draw(1, 20, 3, [1, 2, 3], 0.05), "topic": draw(2, 20, 3, [1, 2, 3, 4])}
    return {"codebook": {"variables": variables | {"age": drawn(1, 20, 3)}, "level": {"topic": "nominal"}}}


def _delta(ratings: Any, **options: Any) -> Options:
    result = agreement.delta(ratings, **with_stream(options))
    is_determined = len(result.categories) + ratings.shape[1] > 4
    guesses = result.guesses().to_numpy() if is_determined else None
    return coefficient_fields(result) | {"added": result.added, "guesses": guesses}


def delta_cases() -> dict[str, Options]:
    designs = ((2, 3), (3, 2), (2, 2), (3, 3), (2, 4))
    resampled = {"n_resamples": 19, "confidence_level": 0.7, "clusters": [row % 9 for row in range(150)]}
    half = {"interval": "bca", "correction": "half", "ratings": draw(8, 150, 2, [1, 2, 3], right=0.3)}
    return {"by-jackknife": resampled | half} | {
        interval: resampled
        | {"interval": interval, "ratings": draw(7, 150, raters, range(1, size + 1), right=0.4)}
        for interval, (raters, size) in zip(_BOOTSTRAPS, designs, strict=True)
    }


def _test(name: str, **options: Any) -> Options:
    return fields(
        getattr(agreement, name)(**options), "statistic df df_error pvalue n_subjects n_ratings n_raters"
    )


def homogeneity_cases() -> dict[str, Options]:
    pairs = draw(1, 60, 2, [1, 2, 3], 0.05, right=0.4)
    return {
        "stuart-maxwell": {"ratings": pairs},
        "bhapkar": {"ratings": pairs, "method": "bhapkar"},
        "mcnemar": {"ratings": draw(2, 50, 2, [0, 1], right=0.3)},
        "one-rare-confusion": {"ratings": np.array([[1, 2]] * 40 + [[2, 1]] * 25 + [[2, 3]])},
        "cochran": {"ratings": draw(3, 30, 4, [0, 1])},
        "four-raters": {"ratings": draw(4, 40, 4, [1, 2, 3], 0.05)},
    }


def bias_cases() -> dict[str, Options]:
    return {
        "judges": {"ratings": SHROUT_FLEISS},
        "missing": {"ratings": drawn(3, 20, 3, missing=0.1)},
        "sign": {"ratings": drawn(2, 30, 2, decimals=0), "method": "sign"},
        "sign-reversed": {"ratings": drawn(2, 30, 2, decimals=0)[:, ::-1], "method": "sign"},
        "sign-even": {"ratings": np.array([[1, 2], [2, 1], [3, 3]]), "method": "sign"},
    }


def _size(name: str, **options: Any) -> Options:
    return fields(getattr(agreement, name)(**options), "n_subjects")


def size_cases(*designs: Options) -> dict[str, Options]:
    goals: dict[str, Options] = {
        "power": {"null_value": 0.5},
        "one-sided": {"null_value": 0.45, "alternative": "one-sided", "alpha": 0.01, "power": 0.9},
        "zero": {"null_value": 0},
        "below": {"null_value": 0.7},
        "width": {"width": 0.1},
        "width-90": {"width": 0.25, "confidence_level": 0.9},
    }
    return {
        f"{goal}-{number}": design | goals[goal] for number, design in enumerate(designs, 1) for goal in goals
    }


def kappa_size_cases() -> dict[str, Options]:
    cases = size_cases(
        {"kappa": 0.6, "shares": 0.3, "second_shares": 0.4}, {"kappa": 0.62, "shares": [0.2, 0.3, 0.5]}
    )
    uneven = {"kappa": 0.3, "null_value": 0.1}
    cases["common-category"] = uneven | {"shares": [0.8, 0.15, 0.05]}
    cases["common-of-two"] = uneven | {"shares": 0.9, "second_shares": 0.7}
    del cases["below-2"]  # irr's function for more categories tests upwards only.
    return cases


def _tolerances(usual: Options, call: Call) -> Options:
    """The two-way ICCs of a table with gaps are found by a search."""
    is_two_way = call.kwargs.get("model") == "twoway" or call.function == "parity::summarize"
    is_two_way |= call.function == "parity::assess" and len(np.unique(call.kwargs["ratings"])) > 20
    return {"*": ITERATIVE} if is_two_way and np.isnan(call.kwargs["ratings"]).any() else usual


_INDICES = {
    "icc": icc_cases,
    "cronbach_alpha": alpha_cases,
    "spearman_rho": index_cases,
    "kendall_w": index_cases,
    "lin_ccc": index_cases,
}
_SIZES = {
    "kappa_sample_size": kappa_size_cases,
    "icc_sample_size": lambda: size_cases({"icc": 0.6, "n_raters": 2}, {"icc": 0.55, "n_raters": 5}),
}

CONTRACTS = [
    *(
        native_contract(
            name,
            partial(_index, name),
            cases,
            _SCORES,
            tolerances=partial(_tolerances, {"pvalue": ITERATIVE}),
            by_formula=True,
        )
        for name, cases in _INDICES.items()
    ),
    native_contract(
        "assess",
        partial(_judged, "assess"),
        assess_cases,
        _SUMMARY,
        tolerances=partial(_tolerances, {}),
        by_formula=True,
    ),
    native_contract(
        "by_variable", partial(_judged, "by_variable"), variable_cases, _SUMMARY, by_formula=True
    ),
    native_contract(
        "summarize", _summary, summary_cases, _SUMMARY, tolerances=partial(_tolerances, {}), by_formula=True
    ),
    native_contract(
        "delta_bootstrap", _delta, delta_cases, _SUMMARY, tolerances={"*": ITERATIVE}, by_formula=True
    ),
    *(
        native_contract(name, partial(_test, name), cases, ("planning.R",))
        for name, cases in (("marginal_homogeneity", homogeneity_cases), ("rater_bias", bias_cases))
    ),
    *(native_contract(name, partial(_size, name), cases, ("planning.R",)) for name, cases in _SIZES.items()),
]
