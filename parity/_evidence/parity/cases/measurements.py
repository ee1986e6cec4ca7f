"""Limits of agreement, errors of measurement and designs with several facets, against stats and lme4."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from parity import Ratings, agreement
from parity._evidence.parity.native import Options, fields, native_contract
from parity._evidence.parity.ratings import crowd, herds, laid_out
from parity._evidence.score_data import SHROUT_FLEISS, drawn
from parity._rsession.expressions import Call
from parity.validation._internal import LOOSE_SOLVER

_R = ("measurements.R",)
_GAPS = drawn(3, 24, 4, missing=0.2)


def _estimates(result: Any, more: str = "") -> Options:
    found = {key: fields(getattr(result, key), "estimate ci") for key in result.to_frame().index}
    return found | fields(result, f"confidence_level n_subjects n_ratings {more}")


def _limits(**options: Any) -> Options:
    more = "trend_pvalue spread_pvalue means differences ratios coverage"
    return _estimates(agreement.limits_of_agreement(**options), more)


def limits_cases() -> dict[str, Options]:
    pairs, gaps = drawn(1, 20, 2), drawn(2, 30, 2, missing=0.12)
    replicated = {"ratings": gaps, "subjects": sorted(herds(30))}
    return {
        "pairs": {"ratings": pairs},
        "missing": {"ratings": gaps, "coverage": 0.8, "confidence_level": 0.9},
        "delta": {"ratings": pairs, "interval": "delta"},
        "ratios": {"ratings": np.abs(pairs) + 1, "ratios": True},
        "one-replicate": {"ratings": pairs, "subjects": [0, *range(19)]},
        "paired": replicated,
        "unpaired": replicated | {"replicates": "unpaired"},
        "unpaired-delta": replicated | {"replicates": "unpaired", "interval": "delta"},
    }


def _error(ratings: Any, layout: str = "wide", **options: Any) -> Options:
    return _estimates(agreement.measurement_error(laid_out(ratings, None, layout), **options))


def error_cases() -> dict[str, Options]:
    judges = {"ratings": SHROUT_FLEISS}
    return {
        "judges": judges,
        "consistency": judges | {"kind": "consistency", "coverage": 0.9, "confidence_level": 0.8},
        "new-raters": judges | {"raters": "random"},
        "pairs": {"ratings": drawn(1, 20, 2)},
        "gaps": {"ratings": _GAPS},
        "unrated-subject": {"ratings": np.insert(SHROUT_FLEISS, 2, np.nan, axis=0)},
        "two-panels": {"ratings": np.where(np.kron(np.eye(2), np.ones((6, 2))), drawn(5, 12, 4), np.nan)},
        "anonymous": {"ratings": _GAPS, "layout": "anonymous"},
    }


def _icc(ratings: Any, **options: Any) -> Options:
    return fields(
        agreement.icc(Ratings.from_wide(ratings), model="twoway", interval=None, **options), "estimate"
    )


def reml_cases() -> dict[str, Options]:
    return {
        "agreement": {"ratings": _GAPS},
        "consistency": {"ratings": _GAPS, "kind": "consistency"},
        "mean": {"ratings": _GAPS, "unit": "average"},
        "more-raters-than-subjects": {"ratings": _GAPS[:9].T},
        "crowd": {"ratings": crowd(2, 40, 12, [1, 2, 3, 5])},
    }


def _study(seed: int, missing: float = 0.0, **sizes: int) -> pd.DataFrame:
    """A crossed design in which every factor, and every pair of them, has an effect."""
    state = np.random.RandomState(seed)
    data = pd.MultiIndex.from_product([range(n) for n in sizes.values()], names=list(sizes)).to_frame(False)
    rating = state.normal(size=len(data))
    for names in (*combinations(sizes, 1), *combinations(sizes, 2)):
        cell = data.groupby(list(names)).ngroup().to_numpy()
        rating += state.normal(0, 3 if names == ("subject",) else 0.8, cell.max() + 1)[cell]
    return data.assign(rating=np.where(state.rand(len(data)) < missing, np.nan, rating.round(1)))


def _occasions(data: Any, **options: Any) -> Options:
    columns: Options = {name: name for name in ("subject", "rater", "occasion", "rating")}
    return _estimates(agreement.rater_reliability(data, **columns, **options))


def occasion_cases() -> dict[str, Options]:
    twice = _study(1, subject=8, rater=3, occasion=2)
    return {
        "balanced": {"data": twice},
        "new-raters": {"data": twice, "raters": "random", "confidence_level": 0.9},
        "own-occasions": {"data": twice.assign(occasion=2 * twice["rater"] + twice["occasion"])},
        "replicates": {"data": twice.assign(occasion=range(len(twice)))},
        "gaps": {"data": _study(2, 0.1, subject=7, rater=3, occasion=2)},
    }


def _generalizability(data: Any, sizes: Any = None, target: Any = None, **options: Any) -> Options:
    study = agreement.generalizability(data, subject="subject", rating="rating", **options)
    study, last = study.decision(sizes or {}), list(study.sizes)[-1]
    goal = {"target": target} if target else {}
    needed = (study.needed(last, **goal, coefficient=name) for name in ("g", "phi"))
    return (
        _estimates(study)
        | {str(name): column.to_numpy() for name, column in study.components.items()}
        | {"sizes": list(study.sizes.values()), "needed": [each or np.nan for each in needed]}
    )


def generalizability_cases() -> dict[str, Options]:
    crossed, facets = _study(3, subject=8, item=3, rater=2), ["item", "rater"]
    one = _study(4, subject=10, rater=3)
    centred = one["rating"] - one.groupby("rater")["rating"].transform("mean")
    three = _study(5, subject=5, item=2, occasion=2, rater=3)
    return {
        "raters": {"data": one, "facets": ["rater"], "target": 0.95},
        "raters-with-gaps": {"data": _study(4, 0.2, subject=12, rater=4), "facets": ["rater"]},
        "like-raters": {"data": one.assign(rating=centred.round(2)), "facets": ["rater"]},
        "own-raters": {"data": one.assign(rater=range(30)), "facets": ["rater"]},
        "crossed": {"data": crossed, "facets": facets, "confidence_level": 0.9},
        "decision": {"data": crossed, "facets": facets, "sizes": {"item": 8, "rater": 1}, "target": 0.9},
        "nested": {"data": crossed.assign(rater=2 * crossed["item"] + crossed["rater"]), "facets": facets},
        "three-facets": {"data": three, "facets": ["item", "occasion", "rater"]},
        "gaps": {"data": _study(6, 0.1, subject=7, item=3, rater=3), "facets": facets},
    }


def _by_lme4_if_gaps(call: Call) -> Options:
    """An ANOVA is in closed form, and REML is as precise as lme4's search."""
    if "data" in call.kwargs:
        factors = call.kwargs["data"].dropna().drop(columns="rating")
        has_gaps = any(column.value_counts().nunique() > 1 for _, column in factors.items())
    else:
        has_gaps = np.isnan(call.kwargs["ratings"]).any() and "layout" not in call.kwargs
    return {"*": LOOSE_SOLVER} if has_gaps else {}


CONTRACTS = [
    native_contract("limits_of_agreement", _limits, limits_cases, _R, by_formula=True),
    native_contract("icc_by_reml", _icc, reml_cases, _R, tolerances={"*": LOOSE_SOLVER}),
    *(
        native_contract(name, python, cases, _R, tolerances=_by_lme4_if_gaps, by_formula=True)
        for name, python, cases in (
            ("measurement_error", _error, error_cases),
            ("rater_reliability", _occasions, occasion_cases),
            ("generalizability", _generalizability, generalizability_cases),
        )
    ),
]
