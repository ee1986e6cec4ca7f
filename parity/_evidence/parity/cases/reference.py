"""Raters against a reference standard, majority labels, and latent classes with known labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from parity import agreement, latent
from parity._core.types import Floats
from parity._evidence.parity.native import Options, fields, native_contract
from parity._evidence.parity.ratings import draw, laid_out
from parity.validation._internal import ITERATIVE

_R_FILES = ("stream.R", "intervals.R", "categorical.R", "reference.R")


def _repeated(counts: Mapping[tuple[int, ...], int]) -> Floats:
    return np.repeat(np.array(list(counts), dtype=float), list(counts.values()), axis=0)


def _numbers(rate: Any) -> list[float]:
    return [rate.estimate, *rate.ci, *rate[2:]]


def _by_category(result: Any, names: str) -> Options:
    return {name: np.array([*map(_numbers, rates.values())]) for name, rates in fields(result, names).items()}


def _against_reference(ratings: Any, reference: int, layout: str = "wide", **options: Any) -> list[Options]:
    name = f"rater{reference}" if layout == "long" else reference
    result = agreement.against_reference(laid_out(ratings, layout=layout), name, **options)
    return [
        {"accuracy": _numbers(own.accuracy), "kappa": own.kappa.estimate, "kappa_limits": own.kappa.ci}
        | fields(result, "confidence_level")
        | fields(own, "cross_table")
        | _by_category(own, "sensitivity specificity ppv npv")
        for own in result.raters.values()
    ]


def reference_cases() -> dict[str, Options]:
    liver_scans = _repeated({(1, 1): 231, (1, 0): 27, (0, 1): 32, (0, 0): 54})  # Altman and Bland (1994)
    gaps = draw(3, 40, 3, [1, 2, 3], 0.15)
    return {
        "liver-scans": {"ratings": liver_scans, "reference": 0, "layout": "table"},
        "missing": {"ratings": gaps, "reference": 1, "layout": "long", "confidence_level": 0.9},
        "weighted": {"ratings": gaps, "reference": 2, "weights": "quadratic"},
        "never-true": {"ratings": _repeated({(1, 1): 6, (2, 2): 4, (2, 3): 2}), "reference": 0},
    }


def _difference(ratings: Any, **options: Any) -> Options:
    result = agreement.accuracy_difference(ratings, 0, 1, 2, **options)
    overall = {"accuracy": _numbers(result.accuracy), "kappa": fields(result.kappa, "estimate ci pvalue")}
    return overall | _by_category(result, "sensitivity specificity")


def difference_cases() -> dict[str, Options]:
    # Of the first category, one rater finds all and the other none; of the second, both find all.
    extremes = _repeated({(1, 1, 2): 4, (2, 2, 2): 5, (3, 3, 3): 4, (3, 1, 3): 2})
    return {
        "binary": {"ratings": draw(1, 50, 3, [0, 1])},
        "weighted": {"ratings": draw(2, 60, 3, [1, 2, 3], 0.1), "weights": "linear", "confidence_level": 0.9},
        "extremes": {"ratings": extremes},
        "one-of-a-kind": {"ratings": _repeated({(1, 1, 1): 6, (1, 2, 1): 1, (2, 2, 3): 1, (4, 4, 4): 3})},
    }


def _majority(ratings: Any, layout: str = "wide") -> Options:
    result = agreement.majority(laid_out(ratings, layout=layout))
    return {"labels": result.labels.to_numpy(float)} | fields(result, "votes n_ratings is_tied is_disputed")


def majority_cases() -> dict[str, Options]:
    ratings = np.vstack([draw(7, 14, 4, [1, 2, 5], 0.2, right=0.4), np.full(4, np.nan)])
    return {layout: {"ratings": ratings, "layout": layout} for layout in ("wide", "counts")}


def _latent(ratings: Any, model: Any) -> Options:
    fit = latent.fit(ratings, model, reference=0, n_starts=2, rng=1)
    found = fields(fit, "loglik class_sizes confusion error_rates category_error_rates n_parameters")
    return found | {"posterior": fit.posterior.to_numpy()[:12], "converged": fit.converged}


def latent_cases() -> dict[str, Options]:
    """Two raters, which is too few without the third of the labels that are known."""
    state = np.random.RandomState(5)
    truth = state.randint(2, size=(90, 1))
    known = np.where(np.arange(90)[:, None] % 3, np.nan, truth)
    ratings = 1 + np.c_[known, truth ^ (state.rand(90, 2) < 0.25)]
    return {model: {"ratings": ratings, "model": model} for model in ("unrestricted", "one_accuracy")}


CONTRACTS = [
    native_contract("against_reference", _against_reference, reference_cases, _R_FILES),
    native_contract(
        "accuracy_difference",
        _difference,
        difference_cases,
        _R_FILES,
        tolerances={"*": ITERATIVE},
        by_formula=True,
    ),
    native_contract("majority", _majority, majority_cases, ("reference.R",), by_formula=True),
    native_contract(
        "latent_reference",
        _latent,
        latent_cases,
        ("reference.R",),
        tolerances={"*": ITERATIVE},
        by_formula=True,
    ),
]
