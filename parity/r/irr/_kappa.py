"""`kappa2`, `kappam.fleiss` and `kappam.light`; and `agree` and `kripp.alpha`, which read ratings alike."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from parity._core.degenerate import warn_degenerate
from parity._core.messages import Argument
from parity._core.types import TableLike
from parity.agreement._internal import MAX_MATRIX, kernel, lag_weights, normal_test
from parity.errors import InputError
from parity.r._language.as_character import as_text, category_name
from parity.r._objects.defects import warn_defect
from parity.r._objects.number_format import r_format
from parity.r._objects.printing import grid
from parity.r._objects.ratings import (
    as_factor,
    check_text_order,
    complete_part,
    holds_numbers,
    in_text_order,
    numerals,
    read_ratings,
    splits_a_number,
)
from parity.r._objects.twin import match_arg, twin
from parity.r.irr._irrlist import IrrList, irrlist
from parity.ratings import Ratings
from parity.ratings._internal import as_frame, as_matrix, listing

_KAPPA_WEIGHTS = {"unweighted": "identity", "equal": "linear", "squared": "quadratic"}


_LEVELS = ("nominal", "ordinal", "interval", "ratio")


class _Detailed(IrrList):
    """Prints `detail` as R prints its table: to three decimals, and blank where undefined."""

    __slots__ = ()

    def __repr__(self) -> str:
        detail = self["detail"]
        texts = [text.replace("NaN", "   ") for text in r_format(detail.round(3), 7)]
        table = grid(
            zip(detail.columns, np.reshape(texts, detail.shape).T.tolist(), strict=True), detail.index
        )
        return repr(IrrList({**self, "detail": table}))


def _exact_zero(value: float) -> float:
    """So that no agreement prints as 0, and not as 1.11e-16."""
    return 0.0 if abs(value) < 1e-15 else float(value)


def _result(method: str, ratings: Ratings, name: str, value: float, rest: dict[str, Any]) -> IrrList:
    result = irrlist(method, (ratings.n_subjects, ratings.n_raters), name, _exact_zero(value), **rest)
    return _Detailed(dict(result)) if "detail" in rest else result


def _tested(method: str, ratings: Ratings, kappa: kernel.Estimator, **detail: Any) -> IrrList:
    value = _exact_zero(kappa.evaluate().value)
    z, pvalue = normal_test(value, kappa.null_variance())
    test = {"stat.name": "z", "statistic": z, "p.value": pvalue}
    return _result(method, ratings, "Kappa", value, detail | test)


def _complete(data: Any, *, use_levels: bool = False, may_be_empty: bool = False) -> Ratings:
    ratings = complete_part(read_ratings(data, use_levels=use_levels))
    if (ratings.n_raters or 0) < 2:
        raise InputError(Argument("ratings"), " needs a column for each of at least two raters; got one.")
    if not (ratings.n_subjects or may_be_empty):
        raise InputError("No subject was rated by every rater, and the others are left out.")
    if splits_a_number(as_frame(data), complete=True):
        warn_defect(
            "irr-mixed-columns", "R pads the numbers of a column, which then match no other column's."
        )
    return ratings


@twin
def agree(ratings: TableLike, tolerance: float = 0) -> IrrList:
    """`irr::agree`: the percentage of subjects whose ratings span at most `tolerance`.

    Subjects with a missing rating are left out, and without any others the value is NaN.
    The tolerance applies to numbers only.

    >>> agree([[1, 1, 1], [1, 1, 2], [2, 2, 2], [1, 3, 3]], tolerance=1).value
    75.0
    """
    if not (isinstance(tolerance, int | float | np.number) and float(tolerance) >= 0):
        raise InputError(Argument("tolerance"), f" must be a number, 0 or more; got {tolerance!r}.")
    data = _complete(ratings, may_be_empty=True)
    tolerance = tolerance if holds_numbers(data) else 0
    method = f"Percentage agreement (Tolerance={as_text(float(tolerance))})"
    if not data.n_subjects:
        warn_degenerate("No subject was rated by every rater, so the agreement is undefined.")
        return _result(method, data, "%-agree", np.nan, {})
    share = kernel.Unanimous(data.compact(), data.scores if tolerance else None, tolerance).evaluate().value
    if not share and not holds_numbers(data):
        changes = np.count_nonzero(np.diff(np.sort(data.codes(), axis=1), axis=1), axis=1)
        if not np.ptp(changes):
            warn_defect("irr-agree-above-100", f"R gives {100 * (changes[0] + 1)}% on these labels.")
    return _result(method, data, "%-agree", 100 * share, {})


def _warn_of_order(data: Ratings, sort_levels: bool) -> None:
    """Weights need the order of the categories, or its reverse. Warn if R takes another."""
    order = alphabetical = in_text_order(data)
    if not holds_numbers(data) and not sort_levels:
        used = sorted((set(np.unique(codes).tolist()) for codes in data.codes().T), key=len, reverse=True)
        order = sorted(alphabetical, key=lambda code: code not in used[0])
    if order in (sorted(order), sorted(order, reverse=True)):
        check_text_order(data)
        return
    in_r = f"R orders the categories {listing([data.categories[code] for code in order])}."
    if holds_numbers(data):
        warn_defect("irr-kappa-numbers-sorted-as-text", in_r)
    elif alphabetical != sorted(order):
        warn_defect("irr-kappa-factor-order", in_r)
    else:
        warn_defect("irr-kappa-category-of-one-rater", in_r)


@twin
def kappa2(ratings: TableLike, weight: Any = "unweighted", sort_levels: bool = False) -> IrrList:
    """`irr::kappa2`: Cohen's kappa, with the test of Fleiss, Cohen and Everitt (1969).

    `weight` is "unweighted", "equal", "squared", or one penalty for each distance 0, 1, … between categories.
    Distances count the categories that occur, whatever their values. Factors keep the order of their levels
    unless `sort_levels`. Subjects with a missing rating are left out.

    >>> round(kappa2([[8, 8], [9, 10], [10, 10], [8, 9], [9, 9], [10, 9]], "equal").value, 3)
    0.4
    """
    name = match_arg("weight", weight, list(_KAPPA_WEIGHTS)) if isinstance(weight, str) else None
    data = as_factor(_complete(ratings, use_levels=not sort_levels and name != "unweighted"))
    if data.n_raters != 2:
        raise InputError(Argument("ratings"), f" must have 2 raters; got {data.n_raters}. Try kappam_fleiss.")
    if name:
        weights = kernel.family_weights(_KAPPA_WEIGHTS[name], np.arange(float(data.n_categories)))
        needs_order = name != "unweighted"
    else:
        weights = lag_weights(weight, data.n_categories)
        penalties = np.ravel(weight).astype(float)
        name, needs_order = ",".join(map(as_text, penalties)), len(set(penalties[1:])) > 1
        if (np.diff(penalties) < 0).any():
            warn_defect("irr-kappa-falling-penalties", "R sorts one half of the matrix of weights.")
    if needs_order:
        _warn_of_order(data, sort_levels)
    method = f"Cohen's Kappa for 2 Raters (Weights: {name})"
    return _tested(method, data, kernel.Cohen(data.compact(), weights))


@twin
def kappam_fleiss(ratings: TableLike, exact: bool = False, detail: bool = False) -> IrrList:
    """`irr::kappam.fleiss`: Fleiss' kappa, with the test of Fleiss, Nee and Landis (1979).

    `exact` gives Conger's kappa, with no test and no detail. `detail` adds each category's kappa against all
    the others. Subjects with a missing rating are left out.

    >>> round(kappam_fleiss([[1, 1, 1], [1, 1, 2], [2, 2, 2], [2, 3, 3]]).statistic, 3)
    2.169
    """
    data = as_factor(_complete(ratings))
    method = "Fleiss' Kappa for m Raters"
    if exact:
        value = kernel.Conger(data.compact()).evaluate().value
        return _result(f"{method} (exact value)", data, "Kappa", value, {})
    fleiss = kernel.Fleiss(data.compact())
    if not detail:
        return _tested(method, data, fleiss)
    import pandas as pd

    kappas, variance = fleiss.by_category()
    rows = np.array([(kappa, *normal_test(kappa, variance)) for kappa in kappas.tolist()])
    labels = [category_name(each) for each in data.categories]
    return _tested(method, data, fleiss, detail=pd.DataFrame(rows, labels, ["Kappa", "z", "p.value"]))


@twin
def kappam_light(ratings: TableLike) -> IrrList:
    """`irr::kappam.light`: the mean of Cohen's kappa over the pairs of raters.

    The test uses that mean's variance under independence. Subjects with a missing rating are left out.

    >>> round(kappam_light([[1, 1, 1], [1, 1, 2], [2, 2, 2], [2, 3, 3]]).value, 3)
    0.479
    """
    data = as_factor(_complete(ratings))
    light = kernel.Light(data.compact())
    result = _tested("Light's Kappa for m Raters", data, light)
    if _light_test_differs(data, light, result["value"], result["statistic"]):
        warn_defect("irr-light-test", "R's z and p rest on a wrong variance; its kappa is right.")
    return result


def _light_test_differs(data: Ratings, light: kernel.Light, kappa: float, z: float) -> bool:
    """R's test is right only by accident, as for two raters who use every category equally often."""
    if 1 in (data.n_categories, data.n_subjects):  # R stops.
        return True
    if math.isnan(kappa) or z == 0 or (chance := float(light.evaluate().pe)) < 1e-15:
        return False
    return data.n_raters != 2 or not math.isclose(
        z, kappa * math.sqrt(data.n_subjects * (1 - chance) / chance)
    )


def _measurements(data: Ratings, level: str) -> Any:
    scores = (
        data.scores if holds_numbers(data) else numerals([category_name(each) for each in data.categories])
    )
    if scores is None:
        raise InputError(f"The {level} level needs numbers; `x` holds {listing(data.categories)}.")
    return np.asarray(scores)


@twin
def kripp_alpha(
    x: TableLike, method: Literal["nominal", "ordinal", "interval", "ratio"] = "nominal"
) -> IrrList:
    """`irr::kripp.alpha`: Krippendorff's alpha. Unlike elsewhere, **raters are in rows**.

    Every subject with two or more ratings counts. A single category gives 1, as in R. The coincidence matrix
    `cm` is a SciPy sparse array if there are more than 4,000 distinct values.

    >>> round(kripp_alpha([[1, 1, 2, 2], [1, 1, 2, 3], [1, 2, 2, 3]]).value, 3)
    0.511
    """
    level = match_arg("method", method, _LEVELS)
    frame = as_frame(x)
    data = as_factor(read_ratings(as_matrix(x).T if frame is None else frame.T))
    if data.n_raters == 1:
        raise InputError(Argument("x"), " needs a row for each of at least two raters; got one.")
    patterns = data.compact()
    if level == "ordinal":
        check_text_order(data)
        alpha: kernel.Alpha = kernel.OrdinalAlpha(patterns, np.arange(float(data.n_categories)))
    elif level == "nominal":
        alpha = kernel.Alpha(patterns)
    else:
        family = "quadratic" if level == "interval" else level
        alpha = kernel.Alpha(patterns, kernel.family_weights(family, _measurements(data, level)))
    fit, matrix = alpha.evaluate(), alpha.coincidences()
    if not fit.n:
        raise InputError("No subject (column of `x`) has two ratings.")
    if not isinstance(matrix, np.ndarray) and data.n_categories <= MAX_MATRIX:
        matrix = matrix.toarray()
    if data.is_complete and (data.n_raters or 0) > 2:
        warn_defect(
            "irr-alpha-complete-data", "R counts each pair of ratings too often when none is missing."
        )
    rest = {
        "stat.name": "nil",
        "statistic": None,
        "cm": matrix,
        "data.values": [category_name(each) for each in data.categories],
        "nmatchval": float(fit.n_ratings),
        "data.level": level,
    }
    return _result("Krippendorff's alpha", data, "alpha", fit.value if data.n_categories > 1 else 1, rest)
