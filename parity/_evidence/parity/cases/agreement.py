"""The categorical coefficients with their intervals, against their definitions written in R."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from parity import agreement
from parity._evidence.parity.native import Options, native_contract
from parity._evidence.parity.ratings import (
    coefficient_fields,
    crowd,
    draw,
    herds,
    in_order,
    laid_out,
    with_stream,
)
from parity._rsession.expressions import r_function
from parity.validation._internal import ITERATIVE, Case, Contract
from parity.validation.papers.inputs import GOAT_SETS, goats

_R_FILES = ("stream.R", "intervals.R", "categorical.R")
_FOR_TWO = ("cohen_kappa", "scott_pi")
_ANONYMOUS = (
    "percent_agreement",
    "fleiss_kappa",
    "brennan_prediger",
    "quatto_s",
    "gwet_ac",
    "krippendorff_alpha",
)
_COEFFICIENTS = (*_FOR_TWO, *_ANONYMOUS, "conger_kappa", "light_kappa", "hubert_kappa")
_FAMILIES = ("quadratic", "radical", "ordinal", "ratio", "circular", "bipolar")
_BOOTSTRAPS = ("normal", "basic", "studentized", "percentile", "bca")
_CUSTOM = np.array([[1, 0.7, 0.1], [0.7, 1, 0.4], [0.1, 0.4, 1]])
_UNEVEN = [1, 2, 6, 7]


def _common_cases(name: str) -> Iterator[Case]:
    """Each coefficient meets other weights, layouts and kinds of bootstrap, in turn."""
    call, turn = r_function(f"parity::{name}"), _COEFFICIENTS.index(name)
    raters = 2 if name in _FOR_TWO else 3 + turn % 2
    weak, gaps = draw(turn, 30, raters, [1, 2, 3], right=0.45), draw(turn + 20, 40, raters, _UNEVEN, 0.2)
    yield Case("complete", call(weak))
    yield Case("table", call(weak, weights="linear", layout="table", confidence_level=0.9))
    yield Case("custom-weights", call(weak, weights=_CUSTOM, interval="wald", layout="categorical"))
    yield Case("no-interval", call(weak, interval=None, layout="frame"))
    yield Case("missing", call(gaps, layout="counts" if name in _ANONYMOUS else "coded"))
    yield Case("missing-weighted", call(gaps, weights=_FAMILIES[turn % 6], layout="text"))
    yield Case("missing-gwet", call(gaps, interval="gwet", confidence_level=0.99, layout="long"))
    yield Case("unused-category", call(draw(5, 20, raters, [1, 2, 4]), [1, 2, 3, 4], weights="linear"))
    yield Case("clusters", call(gaps, clusters=herds(40)))
    yield Case("perfect", call([[1] * raters, [2] * raters, [1] * raters, [1] * raters], [1, 2]))
    resampled = {"interval": _BOOTSTRAPS[turn % 5], "n_resamples": 39, "confidence_level": 0.8}
    yield Case("bootstrap", call(weak, clusters=herds(30), **resampled))


def _own_cases(name: str) -> Iterator[Case]:
    call = r_function(f"parity::{name}")
    gaps = draw(3, 40, 3, _UNEVEN, 0.15)
    many = (
        np.round(draw(9, 110, 3, range(1, 900), 0.05) + np.random.RandomState(9).normal(0, 20, (110, 3))) + 99
    )
    tied = np.where(np.arange(110)[:, None] % 3, many, many[:, [0, 0, 2]])
    if name == "percent_agreement":
        decimals = draw(3, 20, 3, [-100.4, -100.1, 0.1, 0.4, 0.8], right=0.3)
        yield Case("within-a-decimal", call(decimals, tolerance=0.3))
        yield Case("unanimous-rated-once", call(crowd(3, 20, 5, [1, 2, 4]), kind="unanimous", tolerance=1))
        yield Case("unanimous", call(gaps, kind="unanimous"))
        yield Case("within-one", call(gaps, tolerance=1))
        yield Case("unanimous-within-one", call(gaps, kind="unanimous", tolerance=1))
        yield Case("many-values-within", call(many, tolerance=30))
    if name == "krippendorff_alpha":
        for level in ("nominal", "ordinal", "interval", "ratio", "circular", "bipolar"):
            yield Case(level, call(gaps, level=level))
        yield Case("ordinal-falling", call(gaps, _UNEVEN[::-1], level="ordinal"))
        yield Case("circular-shuffled", call(gaps * 3 % 11, [7, 3, 10, 6], level="circular"))
        yield Case("many-values-negative-ratio", call(-tied, level="ratio", interval="wald"))
        for level in ("ordinal", "interval", "ratio"):
            yield Case(f"many-values-{level}", call(many, level=level))
        yield Case(
            "ordinal-bca", call(gaps, level="ordinal", interval="bca", n_resamples=59, clusters=herds(40))
        )
    if name == "cohen_kappa":
        pairs = in_order(draw(4, 60, 2, [1, 2, 3], right=0.4))
        for interval in _BOOTSTRAPS:
            yield Case(interval, call(pairs, interval=interval, n_resamples=39, confidence_level=0.9))
        rare = in_order(np.array([[1, 1]] * 12 + [[2, 2], [1, 2]], dtype=float))
        yield Case("undefined-resamples", call(rare, interval="percentile", n_resamples=99))
        yield Case("two-resamples", call(pairs, interval="normal", n_resamples=2))
        even = in_order(np.array([[1, 1], [1, 2], [2, 1], [2, 2]] * 5, dtype=float))
        yield Case("resampled-at-chance", call(even, interval="percentile", n_resamples=39))
        yield Case("no-better-than-chance", call([[1, 1], [1, 2], [2, 1], [2, 2]] * 2))
        yield Case("constant-rater", call([[1, 1]] * 5 + [[1, 2]] * 3))
        yield Case("perfect-wald", call([[1, 1], [2, 2], [1, 1]], interval="wald"))
        yield Case("crosstab", call(pairs[pairs[:, 0] > 1], layout="crosstab"))
        yield Case("many-subjects", call(draw(6, 420, 2, [1, 2, 3], 0.05), weights="quadratic"))
    if name == "conger_kappa":
        yield Case("many-values-linear", call(many, weights="linear", interval="wald"))
        yield Case("many-values-long", call(many, layout="long"))
        yield Case(
            "by-label",
            call(draw(8, 30, 3, [1, 2, 3]), weights=_CUSTOM, clusters=herds(30), layout="selected"),
        )
        one_gap = draw(8, 12, 3, [1, 2, 3])
        one_gap[0, 0] = np.nan
        yield Case("one-gap", call(one_gap))
        yield Case("nullable", call(gaps, layout="nullable"))
        yield Case("round-trip", call(gaps, layout="round-trip"))
        yield Case("single-precision", call(gaps / 10, layout="single-precision"))
        yield Case("masked", call(gaps, layout="masked"))
        yield Case(
            "crowd-selected", call(crowd(1, 24, 40, [1, 2, 3]), layout="long-selected", interval="wald")
        )
    if name == "light_kappa":
        yield Case("sparse-pairs", call(draw(5, 30, 3, [1, 2, 3], 0.4)))
        yield Case(
            "missing-bca",
            call(gaps, interval="bca", n_resamples=39, confidence_level=0.8, clusters=herds(40)),
        )
    if name == "hubert_kappa":
        for indicator, pasture in GOAT_SETS:
            case, scale = f"goats-{indicator}-{pasture}", [0, 1] if indicator == "UA" else [-1, 0, 1]
            goat_call = partial(call, goats(indicator, pasture), scale, interval="wald")
            yield Case(case, goat_call(), paper="torsiello2026")
            if indicator == "BCS":
                yield Case(f"{case}-linear", goat_call(weights="linear"), paper="torsiello2026")
    if name in ("hubert_kappa", "light_kappa", "fleiss_kappa", "krippendorff_alpha"):
        yield Case("undeclared-rating", call([[1, 1], [2, 3], [2, 2]], [1, 2]))
        yield Case("never-unanimous", call([[1, 2, 1], [2, 1, 1], [2, 2, 1], [1, 1, 2]], [1, 2]))
    if name == "fleiss_kappa":
        below = [[2, 2, 2], [4, 1, np.nan], [2, np.nan, np.nan]]
        yield Case("rare-category", call(goats("UA", "AP1"), [0, 1]))
        yield Case("below-minus-one", call(below, [1, 2, 3, 4], weights="quadratic"))
        yield Case("one-category", call([[0, 0, 0]] * 4, [0, 1]))
        yield Case("two-subjects", call([[2, 1, 2], [2, 1, 1]], [1, 2]))
        yield Case("no-spread", call([[1, 2, 1], [1, 1, 2], [2, 2, 1], [2, 1, 2]], [1, 2]))
        yield Case("many-values-linear", call(many, weights="linear"))
        falling = np.unique(many[~np.isnan(many)])[::-1]
        yield Case("many-values-shuffled", call(many, np.roll(falling, 9), weights="linear", interval="wald"))
        yield Case("many-values-quadratic", call(tied, weights="quadratic", interval="wald"))
        yield Case("many-values-radical", call(tied, weights="radical", interval="wald"))
        yield Case("many-subjects", call(draw(6, 420, 3, [1, 2, 3], 0.05), interval=None))
        for layout in ("long", "anonymous"):
            sparse = partial(call, crowd(1, 24, 40, [1, 2, 3, 4]), layout=layout)
            yield Case(f"crowd-{layout}", sparse(weights="linear"))
            yield Case(
                f"crowd-{layout}-bootstrap", sparse(interval="normal", n_resamples=9, clusters=herds(24))
            )
        repeated = np.tile(crowd(2, 12, 40, [1, 2, 3]), (40, 1))
        yield Case("crowd-repeated", call(repeated, layout="long", interval=None))
        yield Case("many-raters", call(draw(7, 12, 30, [1, 2, 3, 4, 5], 0.6), layout="long"))


def _coefficient_contract(name: str) -> Contract:
    def python(ratings: Any, categories: Any = None, layout: str = "wide", **options: Any) -> Options:
        if layout in ("frame", "selected"):  # What has labels is matched by them, in any order.
            if "clusters" in options:
                options["clusters"] = pd.Series(options["clusters"]).add_prefix("s")[::-1]
            if "weights" in options:
                options["weights"] = pd.DataFrame(options["weights"], [1, 2, 3], [1, 2, 3]).iloc[
                    ::-1, [1, 2, 0]
                ]
        result = getattr(agreement, name)(laid_out(ratings, categories, layout), **with_stream(options))
        return coefficient_fields(result)

    return native_contract(
        name,
        python,
        lambda: [*_common_cases(name), *_own_cases(name)],
        _R_FILES,
        f"function(...) coefficient(..., coefficient = '{name}')",
        tolerances={"pvalue": ITERATIVE, "ci": ITERATIVE},
        by_formula=True,
    )


def _difference(first: Any, second: Any, layout: str = "wide", **options: Any) -> Options:
    if layout == "results":
        result = agreement.difference(
            agreement.fleiss_kappa(first), agreement.fleiss_kappa(second), **options
        )
    elif layout == "frame":  # The subjects are then matched by label.
        frames = laid_out(first, layout=layout), laid_out(second, layout=layout).sort_index()
        result = agreement.difference(*frames, **options)
    else:
        result = agreement.difference(first, second, **with_stream(options))
    both = {"first": result.first.estimate, "second": result.second.estimate}
    return coefficient_fields(result) | both | {"correlation": result.correlation, "paired": result.paired}


def difference_cases() -> dict[str, Options]:
    panel = draw(11, 40, 6, [1, 2, 3], 0.1)
    same = {"first": panel[:, :3], "second": panel[:, 2:], "paired": True}
    apart = {"first": panel[:, :3], "second": draw(12, 25, 3, [1, 2, 3], right=0.9), "paired": False}
    resampled = same | {"clusters": herds(40), "n_resamples": 39, "confidence_level": 0.8}
    sparse = draw(14, 40, 4, [1, 2, 3], 0.25, right=0.5)
    return {
        "paired": same,
        "paired-by-label": same | {"layout": "frame"},
        "paired-wald": same | {"interval": "wald", "weights": "linear", "confidence_level": 0.9},
        "paired-gwet": same | {"interval": "gwet", "coefficient": "krippendorff_alpha", "level": "ordinal"},
        "paired-clusters": same | {"clusters": herds(40)},
        "two-coefficients": same | {"second": panel[:, :3], "coefficient": ["gwet_ac", "conger_kappa"]},
        "shares": same | {"coefficient": "percent_agreement", "kind": "unanimous", "tolerance": 1},
        "no-difference": apart | {"second": panel[:, :3]},
        "one-is-perfect": same | {"second": panel[:, [0, 0, 0]], "interval": "wald"},
        "paired-with-itself": same | {"second": panel[:, :3], "interval": "wald"},
        "other-subjects-rated": resampled
        | {"first": sparse[:, :2], "second": sparse[:, 2:], "interval": "bca", "coefficient": "cohen_kappa"},
        "other-categories": apart | {"second": draw(12, 25, 3, [1, 2]), "interval": "wald"},
        "independent": apart,
        "of-results": apart | {"layout": "results"},
        **{f"paired-{interval}": resampled | {"interval": interval} for interval in ("bca", "studentized")},
    }


def _parts(name: str, ratings: Any, **options: Any) -> list[Options]:
    result = getattr(agreement, name)(ratings, **with_stream(options))
    return [coefficient_fields(part.result) | dict(part.figures) for part in result.parts]


def breakdown_cases(name: str) -> dict[str, Options]:
    gaps: Options = {"ratings": draw(13, 30, 3, [1, 2, 3], 0.1)}
    cases: dict[str, Options] = {
        "default": gaps,
        "clusters": gaps | {"clusters": herds(30), "coefficient": "gwet_ac", "confidence_level": 0.9},
        "no-interval": gaps | {"interval": None, "coefficient": "conger_kappa"},
        "bootstrap": gaps | {"interval": "normal", "n_resamples": 9, "clusters": herds(30)},
    }
    if name == "by_category":
        return cases
    if name == "by_rater_pair":
        cases["two-raters"] = {"ratings": gaps["ratings"][:, :2]}
        plain = gaps | {"interval": None, "weights": "identity"}
        cases |= {each: plain | {"coefficient": each} for each in _COEFFICIENTS if each != "hubert_kappa"}
        cases["hubert_kappa"] = gaps | {"interval": None, "coefficient": "hubert_kappa"}
    return cases | {
        "weighted": gaps | {"weights": "quadratic", "interval": "wald"},
        "alpha": gaps | {"coefficient": "krippendorff_alpha", "level": "interval", "interval": "gwet"},
        "shares": gaps | {"coefficient": "percent_agreement", "kind": "unanimous", "tolerance": 1},
    }


CONTRACTS = [
    *map(_coefficient_contract, _COEFFICIENTS),
    native_contract(
        "difference",
        _difference,
        difference_cases,
        _R_FILES,
        tolerances={"pvalue": ITERATIVE},
        by_formula=True,
    ),
    *(
        native_contract(
            name,
            partial(_parts, name),
            partial(breakdown_cases, name),
            _R_FILES,
            tolerances={"*pvalue": ITERATIVE},
            by_formula=True,
        )
        for name in ("by_category", "by_rater_pair", "leave_one_rater_out")
    ),
]
