"""`boot` and `boot.ci`, on R's random stream. Only the goat cases need irrCAC."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from parity._rsession.expressions import Call, Code, paired, r_function
from parity.validation._internal import CLOSED_FORM, Case, Contract, python_function
from parity.validation.papers.inputs import goats

boot = r_function("boot::boot")
boot_ci = r_function("boot::boot.ci")

SKEWED = np.random.RandomState(1).lognormal(size=15).round(6)
OTHER = np.random.RandomState(2).uniform(1, 2, 15).round(6)
STRATA = [2, 1, 2, 1, 7, 2, 2, 1, 1, 1, 2, 5, 5, 5, 2]

MEAN = paired("function(d, i) mean(d[i])", lambda d, i: d[i].mean())
POSITIONS = paired("function(d, i) i - 1", lambda d, i: i)
ITSELF = paired("function(d, x) x", lambda d, x: x)
WITH_VARIANCE = paired(
    "function(d, i) c(mean(d[i]), var(d[i]) / length(i))",
    lambda d, i: (d[i].mean(), d[i].var(ddof=1) / len(i)),
)
NAMED = paired(
    "function(d, i) c(mean = mean(d[i]), square = mean(d[i]^2))",
    lambda d, i: {"mean": d[i].mean(), "square": (d[i] ** 2).mean()},
)
RATIO = paired("function(d, i) sum(d[i, 1]) / sum(d[i, 2])", lambda d, i: np.divide(*np.asarray(d)[i].sum(0)))
MOMENT = paired("function(d, i, power) mean(d[i]^power)^2", lambda d, i, power: (d[i] ** power).mean() ** 2)
WEIGHTED = paired("function(d, w) log(sum(w * d) / sum(w))", lambda d, w: np.log(w @ d / w.sum()))
GAPPY = paired(
    "function(d, i) c(if (i[1] == 2) NA else mean(d[i]), if (i[2] == 3) NA else (i[3] != 4) * var(d[i]))",
    lambda d, i: (None if i[0] == 1 else d[i].mean(), None if i[1] == 2 else (i[2] != 3) * d[i].var(ddof=1)),
)


def _coefficient(function: str, weights: str) -> Code:
    """irrCAC's unrounded coefficient, missing for one category. Twelve decimals make ties with it equal."""

    def statistic(data: Any, rows: Any) -> float:
        if not np.ptp(data[rows]):
            return np.nan
        found = python_function(f"irrCAC::{function}")(data[rows], weights=weights)["est"]
        return round((found["pa"].item() - found["pe"].item()) / (1 - found["pe"].item()), 12)

    estimate = f'irrCAC::{function}(d[i, ], weights = "{weights}")[["est"]]'
    value = f"with({estimate}, round((pa - pe) / (1 - pe), 12))"
    return paired(f"function(d, i) if (var(c(d[i, ])) > 0) {value} else NA_real_", statistic)


def boot_cases() -> Iterator[Case]:
    """`stype` goes by position, as it belongs to the statistic and is no option to try with another."""
    frame = pd.DataFrame({"x": SKEWED, "y": OTHER})
    calls = {
        "positions": boot(SKEWED, POSITIONS, 6),
        "mean": boot(SKEWED, MEAN, R=30, sim="ordinary", stype="i", m=0, parallel="no"),
        "two-values": boot(SKEWED, WITH_VARIANCE, 10),
        "named-values": boot(SKEWED, NAMED, 5),
        "missing-values": boot(SKEWED[:5], GAPPY, 20),
        "matrix": boot(frame.to_numpy(), RATIO, 10),
        "data-frame": boot(frame, RATIO, 10),
        "extra-argument": boot(SKEWED, MOMENT, 10, power=0.5),
        "frequencies": boot(SKEWED, ITSELF, 4, "ordinary", "f"),
        "weights": boot(SKEWED, ITSELF, 4, "ordinary", "w"),
        "simple": boot(SKEWED, POSITIONS, 5, simple=True),
        "simple-ignored": boot(SKEWED, ITSELF, 4, "ordinary", "f", simple=True),
        "strata": boot(SKEWED, POSITIONS, 6, strata=STRATA),
        "strata-simple": boot(SKEWED, POSITIONS, 5, strata=STRATA, simple=True),
        "strata-weights": boot(SKEWED, ITSELF, 4, "ordinary", "w", strata=STRATA),
        "unequal-strata-weights": boot([1, 2, 4], ITSELF, 2, "ordinary", "w", strata=[1, 2, 2]),
        "equal-strata-weights": boot(SKEWED, ITSELF, 4, "ordinary", "w", strata=[1, 2, 3] * 5),
        "strata-factor": boot(SKEWED, POSITIONS, 5, strata=pd.Categorical(list("xyz") * 5, list("zwxy"))),
        "strata-text": boot([1, 2, 4, 8], MEAN, 3, strata=list("baba")),
        "strata-numerals": boot(SKEWED, POSITIONS, 3, strata=["10", "9", "2"] * 5),
        "300-rows": boot(np.arange(300), MEAN, 8),
        "one-row": boot([3], MEAN, 3),
        "one-resample": boot(SKEWED, WITH_VARIANCE, 1),
        "no-resamples": boot(SKEWED, MEAN, 0),
        "negative-resamples": boot(SKEWED, MEAN, -1),
        "fractional-resamples": boot(SKEWED, MEAN, 2.5),
        "no-data": boot([], MEAN, 3),
        "unknown-stype": boot(SKEWED, MEAN, 3, stype="x"),
        "strata-too-short": boot(SKEWED, MEAN, 3, strata=[1, 2]),
        "strata-missing": boot([1, 2, 4, 8], MEAN, 3, strata=[1, 1, np.nan, 2]),
        "unused-argument": boot([61, 141, 164], MEAN, 8, power=0.5),
        "stratum-of-one": boot([1, 2, 4], POSITIONS, 3, strata=[1, 2, 2]),
    }
    yield from (Case(name, call, seed=seed) for seed, (name, call) in enumerate(calls.items()))


def _ci(result: Call, **options: Any) -> Call:
    return boot_ci(result, **{name.replace("_", "."): value for name, value in options.items()})


def ci_cases() -> Iterator[Case]:
    both, mean = boot(SKEWED, WITH_VARIANCE, 99), boot(SKEWED, MEAN, 99)
    log = {"h": paired("log", np.log), "hdot": paired("function(t) 1 / t", np.reciprocal)}
    given = np.random.RandomState(3).gamma(4, 0.3, 99).round(4)
    calls = {
        "all": _ci(both),
        "999-resamples": _ci(boot(SKEWED, MEAN, 999)),
        "levels": _ci(both, conf=[0.5, 0.8, 0.999]),
        **{kind: _ci(both, conf=0.9, type=kind) for kind in ("norm", "basic", "stud", "perc", "bca")},
        "two-types": _ci(mean, type=["bca", "norm"]),
        "second-statistic": _ci(both, index=2),
        "swapped-index": _ci(both, index=[2, 1]),
        "variance-out-of-range": _ci(both, index=[1, 3]),
        "stud-without-variance": _ci(mean, type="stud"),
        "named": _ci(boot(SKEWED, NAMED, 60), index=2),
        "named-levels": _ci(boot(SKEWED, NAMED, 60), index=1, conf=[0.8, 0.9]),
        "given-variance": _ci(both, var_t0=0.2),
        "given-variances": _ci(mean, var_t0=0.2, var_t=given),
        "given-variances-alone": _ci(mean, var_t=given),
        "given-replicates": _ci(both, t0=1.1, t=given),
        "given-influence": _ci(mean, type="bca", L=OTHER - 1.5),
        "log-scale": _ci(both, **log),
        "log-and-back": _ci(both, **log, hinv=paired("exp", np.exp), var_t0=0.2),
        "missing-replicates": _ci(boot(SKEWED, GAPPY, 150)),
        "strata": _ci(boot(SKEWED, WITH_VARIANCE, 99, strata=STRATA)),
        "frequencies": _ci(boot(SKEWED, WEIGHTED, 60, "ordinary", "f")),
        "weights": _ci(boot(SKEWED, WEIGHTED, 60, "ordinary", "w", strata=STRATA), conf=0.6),
        "jackknife": _ci(boot(SKEWED, MOMENT, 14, power=0.5), conf=0.5, power=0.5),
        "jackknife-strata": _ci(
            boot(np.column_stack([SKEWED, OTHER]), RATIO, 14, strata=[1, 2, 2] * 5), conf=0.5
        ),
        "jackknife-frequencies": _ci(boot(SKEWED, WEIGHTED, 14, "ordinary", "f"), conf=0.5),
        "simple": _ci(boot(SKEWED, MEAN, 99, simple=True)),
        "simple-without-bca": _ci(boot(SKEWED, MEAN, 99, simple=True), type=["norm", "perc"]),
        "discrete": _ci(boot([0, 0, 0, 1, 0, 1, 0, 0], WITH_VARIANCE, 99)),
        "constant": _ci(boot([2, 2, 2], MEAN, 20)),
        "constant-zero": _ci(boot([0, 0, 0], MEAN, 20), type="perc"),
        "no-resamples": _ci(boot(SKEWED, MEAN, 0)),
        "all-missing": _ci(boot([np.nan, np.nan], MEAN, 20)),
        "nothing-below": _ci(boot(SKEWED, paired("function(d, i) min(d[i])", lambda d, i: d[i].min()), 40)),
        "t0-alone": _ci(mean, t0=1),
        "t-too-short": _ci(mean, t0=1, t=given[:5]),
        "index-out-of-range": _ci(mean, index=3),
        "level-in-percent": _ci(mean, conf=95),
        "misspelt-type": _ci(boot([1, 2, 4, 8], MEAN, 99), type="normal"),
        "too-few-variances": _ci(boot([1, 2, 4, 8], WITH_VARIANCE, 99), type="stud", var_t=[2.5, 1.8, 1.4]),
        "reordered-resamples": _ci(boot([0.1001, 1.297, 0.4671, 0.8152], MEAN, 99), type="bca"),
        "constant-resamples": _ci(boot([0.7244, 3.107, 1.376], WITH_VARIANCE, 99), type="stud"),
        "ties": _ci(boot([0.1, 0.2, 0.3, 0.6, 0.8], MEAN, 99), type="bca"),
        "weights-all-on-one-side": _ci(
            boot([5.282, 5.075, 1.376, 5.154], WEIGHTED, 60, "ordinary", "w", strata=[2, 2, 1, 2]), conf=0.6
        ),
        "as-many-resamples-as-rows": _ci(boot(SKEWED[:6], MEAN, 6), conf=0.4, type="bca"),
        "nearly-constant": _ci(boot(2 + 1e-7 * SKEWED, MEAN, 20), conf=0.5, type="perc"),
        "constant-to-eight-decimals": _ci(boot(2 + 1e-9 * SKEWED, MEAN, 20), conf=0.5, type="perc"),
        "tiny-values": _ci(boot(1e-9 * SKEWED, MEAN, 20), conf=0.5, type="perc"),
        "negative-ties": _ci(boot([-0.1, -0.2, -0.3, -0.6, -0.8], MEAN, 99), type="bca"),
    }
    yield from (Case(name, call, seed=seed) for seed, (name, call) in enumerate(calls.items()))
    yield Case("jackknife-own-argument", _ci(boot(SKEWED, MOMENT, 14, power=0.5), conf=0.5, power=2), seed=1)
    for indicator, pasture, function, weights in (
        ("BCS", "AP2", "fleiss.kappa.raw", "unweighted"),
        ("BCS", "AP3", "gwet.ac1.raw", "linear"),
    ):
        call = _ci(boot(goats(indicator, pasture), _coefficient(function, weights), 99))
        yield Case(f"goats-{indicator}-{pasture}-{function}", call, paper="torsiello2026", seed=1)


_RANKS = {
    f"{name}[*,{column}]": CLOSED_FORM.rounded(2)
    for name in ("basic", "student", "percent", "bca")
    for column in (2, 3)
}

CONTRACTS = [
    Contract(
        "boot::boot",
        boot_cases,
        excluded={"data": "an echoed input", "seed": "626 words of state, which a live test compares"},
    ),
    Contract("boot::boot.ci", ci_cases, tolerances=_RANKS),
]
