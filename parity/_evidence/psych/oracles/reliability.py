"""When psych's alpha and intraclass correlations are wrong, and their values in exact arithmetic."""

import math
from collections.abc import Mapping
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations_with_replacement, product
from statistics import variance
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from parity._evidence.irr.oracles.scores import is_text, is_unusable
from parity._evidence.oracles.mean_squares import FEW_DF, Anova, anova, data_of, icc, over, whole
from parity._evidence.oracles.refusal import unless_refused
from parity._rsession.expressions import Call, Code
from parity.validation._internal import AskR

_KINDS = ("raters_absolute", "random_raters", "fixed_raters")
_COLUMNS = {"value": "ICC", "Fvalue": "F", "df2": "df2", "p.value": "p"}
_COLUMNS |= {"lbound": "lower bound", "ubound": "upper bound"}
_ZERO = Fraction(1, 10**40)  # in 50 digits


def _is_reversed(scores: Any) -> Any:
    """Which columns load against the others on the first principal component."""
    loadings = np.linalg.eigh(pd.DataFrame(scores).corr().fillna(0))[1][:, -1]
    return loadings * math.copysign(1, loadings.sum()) < -1e-12


def _from_effects(given: Any) -> tuple[Anova, Anova] | None:
    """The expected mean squares, if each score is the sum of a subject's and a rater's effect."""
    (n, k), cells = given.shape, np.argwhere(~np.isnan(given)).tolist()
    scores = {(i, j): Fraction(repr(given[i, j].item())) for i, j in cells}
    subjects: dict[int, Fraction] = {}
    raters = {j: Fraction(0) for _, j in cells[:1]}
    for _ in range(k):
        subjects |= {i: score - raters[j] for (i, j), score in scores.items() if j in raters}
        raters |= {j: score - subjects[i] for (i, j), score in scores.items() if i in subjects}
    if min(len(subjects), len(raters)) < 2 or any(
        i not in subjects or subjects[i] + raters[j] != score for (i, j), score in scores.items()
    ):
        return None
    between, within = k * variance(subjects.values()), variance(raters.values())
    return (
        Anova(n, k, between, within, within, n * (k - 1)),
        Anova(n, k, between, n * within, Fraction(0), (n - 1) * (k - 1)),
    )


def _tables(call: Call) -> tuple[Anova, Anova] | None:
    """The one-way and the two-way analysis, if the scores are complete or have no error."""
    if is_unusable(call):
        return None
    if np.isnan(given := np.asarray(data_of(call), dtype=float)).any():
        return _from_effects(given) if call.argument("lmer", 3, True) else None
    scores, unit = whole(given)
    if call.argument("check.keys", 4):
        scores = np.where(_is_reversed(given), scores.max() + scores.min() - scores, scores)
    return anova(scores, unit, one_way=True), anova(scores, unit)


def has_no_error(call: Call) -> bool:
    tables = _tables(call)
    return tables is not None and tables[1].error == 0


def has_equal_subjects(call: Call) -> bool:
    """Whether the subjects' means are equal, or so close that Satterthwaite's degrees of freedom vanish."""
    if call.argument("lmer", 3, True) or not (tables := _tables(call)):
        return False
    return tables[1].subjects == 0 or icc(tables[1], True, False, 0, 0.95)["v"] < FEW_DF


def exact_icc(call: Call, r: AskR) -> dict[str, Any]:
    """The whole result. With no error variance, REML gives the variances of the effects."""
    tables, level = _tables(call), 1 - call.argument("alpha", 2, 0.05)
    assert tables is not None
    n, k, subjects, raters, error, df = tables[1]
    rows = {}
    for unit, (number, kind) in product(("Single", "Average"), enumerate(_KINDS, start=1)):
        right = icc(tables[number > 1], number == 2, unit == "Average", 0, level)
        row = {"type": f"ICC{number}{'k' if unit == 'Average' else ''}", "df1": n - 1}
        rows[f"{unit}_{kind}"] = row | {column: float(right[name]) for name, column in _COLUMNS.items()}
    order = ["type", "ICC", "F", "df1", "df2", "p", "lower bound", "upper bound"]
    stats = pd.DataFrame(index=["df", "SumSq", "MS", "F", "p"])
    for name, square, own in (("subjects", subjects, n - 1), ("Judges", raters, k - 1)):
        ratio = over(square, error)
        stats[name] = [own, float(own * square), float(square), ratio, fdtrc(own, df, ratio)]
    stats["Residual"] = [df, float(df * error), float(error), math.nan, math.nan]
    result = {"results": pd.DataFrame(rows).T[order], "stats": stats, "MSW": float(tables[0].error)}
    if call.argument("lmer", 3, True):
        parts = {
            "ID": subjects / k,
            "Items": raters / n,
            "Residual": error,
            "Total": subjects / k + raters / n,
        }
        shares = [(float(part), over(part, parts["Total"])) for part in parts.values()]
        result["lme"] = pd.DataFrame(shares, list(parts), ["variance", "Percent"])
    return result | {"n.obs": n, "n.judge": k}


def is_covariances(call: Call) -> bool:
    """Whether the matrix is symmetric up to rounding, as a computed one is."""
    if is_text(data_of(call)):
        return False
    matrix = np.asarray(data_of(call), dtype=float)
    return matrix.shape == matrix.T.shape and np.allclose(matrix, matrix.T, rtol=1e-12, atol=0)


def feldt_from_n_obs(call: Call, r: AskR) -> dict[str, float]:
    limits = [math.nan, math.nan]
    if n := call.argument("n.obs", 11):
        source = "local({a <- psych::alpha.ci($1$feldt$alpha, $2, $3); c(a$lower.ci, a$upper.ci)})"
        limits = r(Code(source, (call, n, len(data_of(call)))))
    return dict(zip(("feldt$lower.ci", "feldt$upper.ci"), limits, strict=True))


def has_symmetric_scores(call: Call) -> bool:
    if is_text(data_of(call)) or is_covariances(call):
        return False
    frame = pd.DataFrame(np.asarray(data_of(call), dtype=float))
    kept = frame.loc[:, frame.nunique() > 1].to_numpy()
    return len(kept) > 1 and np.array_equal(kept, kept.T, equal_nan=True)


@unless_refused
def in_another_order(call: Call, r: AskR) -> Any:
    scores = np.asarray(data_of(call), dtype=float)
    result = r(Call(call.function, (np.roll(scores, 1, axis=0), *call.args[1:]), call.kwargs))
    return {**result, "scores": np.roll(result["scores"], -1)}


def _signs(call: Call) -> "pd.Series[Any]":
    """1 or -1 for each item of the scale, by its position."""
    names, keys = pd.DataFrame(data_of(call)).columns.tolist(), call.argument("keys", 1, 1)
    if isinstance(keys, Mapping):
        signed = np.ravel(list(keys.values()))
        signs = {i: int(name in signed) - int(f"-{name}" in signed) for i, name in enumerate(names)}
        return pd.Series({i: sign for i, sign in signs.items() if sign})
    if isinstance(np.ravel(keys)[0], str):
        return pd.Series([-1 if name in np.ravel(keys) else 1 for name in names])
    return pd.Series(np.resize(keys, len(names)))


def _items(call: Call) -> tuple[pd.DataFrame, list[str]]:
    """The scores that alpha is computed from, with the reversed items negated, and the items' labels."""
    signs = _signs(call)
    frame = pd.DataFrame(np.asarray(data_of(call), dtype=float))[signs.index]
    frame = frame.loc[:, frame.nunique() > 1]
    if impute := call.argument("impute"):
        frame = frame.fillna(frame.agg(impute))
    if call.argument("check.keys", 6) and frame.size and (found := _is_reversed(frame)).any():
        signs = pd.Series(np.where(found, -1, 1), frame.columns)
    if not call.argument("use", 9, "pairwise").startswith("pairwise"):
        frame = frame.dropna()
    names: Any = pd.DataFrame(data_of(call)).columns
    is_named = not isinstance(names, pd.RangeIndex)
    labels = [names[i] if is_named else f"V{place + 1}" for place, i in enumerate(frame.columns)]
    signs = signs[frame.columns]
    return frame * signs, [f"{label}{'-' * (sign < 0)}" for label, sign in zip(labels, signs, strict=True)]


def _moments(call: Call) -> tuple[Any, Any] | None:
    """The pairwise covariances as fractions, and the correlations in 50 digits. None if one is undefined."""
    if is_text(data_of(call)) or is_covariances(call) or (scores := _items(call)[0].to_numpy()).shape[1] < 2:
        return None
    is_scored = ~np.isnan(scores.T)
    items, unit = whole(np.where(is_scored, scores.T, 0))
    covariances, correlations = np.zeros((2, len(items), len(items)), dtype=object)
    for i, j in combinations_with_replacement(range(len(items)), 2):
        both = items[[i, j]][:, is_scored[i] & is_scored[j]]
        n = both.shape[1]
        a, b = n * both - both.sum(axis=1, keepdims=True)
        if not (a.any() and b.any()):
            return None
        covariances[i, j] = covariances[j, i] = Fraction(a @ b, (n * unit) ** 2 * (n - 1))
        with localcontext(prec=50):
            correlations[i, j] = correlations[j, i] = Fraction((a @ b) / Decimal((a @ a) * (b @ b)).sqrt())
    return covariances, correlations


def has_negative_variance(call: Call) -> bool:
    moments = _moments(call)
    return moments is not None and (moments[0].sum() < 0 or moments[1].sum() < -_ZERO)


def _lacks_a_regression(correlations: Any) -> bool:
    """Whether the other items' matrix has a lower rank than the whole allows, as only a pairwise one can."""
    matrix = correlations.astype(float)
    if np.linalg.eigvalsh(matrix)[0] > -1e-9:
        return False
    rests = (np.delete(np.delete(matrix, i, 0), i, 1) for i in range(len(matrix)))
    return any(
        np.linalg.matrix_rank(rest, 1e-12) < np.linalg.matrix_rank(matrix, 1e-12) - 1 for rest in rests
    )


def _of_scale(covariances: Any, correlations: Any, error: str) -> dict[str, float]:
    """The statistics of a set of items that rest on a 0. `error` is the name of the standard error."""
    total, trace, found = covariances.sum(), covariances.trace(), dict[str, float]()
    spread = total * ((covariances**2).sum() + trace**2) - 2 * trace * (covariances.sum(axis=0) ** 2).sum()
    if total == 0:
        found |= {"raw_alpha": -math.inf, error: math.nan}
    elif spread == 0:
        found[error] = 0.0
    if abs(correlations.sum()) < _ZERO:
        found |= dict.fromkeys(["std.alpha", "G6(smc)"], -math.inf)
    if _lacks_a_regression(correlations):
        found["G6(smc)"] = math.nan
    if correlations.min() > 1 - _ZERO:
        found["S/N"] = math.inf
    return found


def degenerate_cells(call: Call, r: AskR | None = None) -> dict[str, float]:
    """The cells that divide by 0, or take its root."""
    if not (moments := _moments(call)):
        return {}
    covariances, correlations = moments
    of_all, k = _of_scale(covariances, correlations, "ase"), len(covariances)
    cells = {f"total[1,{name}]": value for name, value in of_all.items()}
    if covariances.sum() == 0:
        cells |= dict.fromkeys(["feldt$lower.ci", "feldt$alpha", "feldt$upper.ci"], -math.inf)
        cells["feldt$r.bar"] = -1 / (k - 1)
    shares_nothing = abs(correlations).min() > 1 - _ZERO and abs(correlations.sum() - k) < _ZERO
    for item, row in enumerate(_items(call)[1]):
        rest = np.ix_(*[np.delete(np.arange(k), item)] * 2)
        of_rest = _of_scale(covariances[rest], correlations[rest], "alpha se") if k > 2 else {}
        of_rest |= {"S/N": math.inf} if "S/N" in of_all else {}
        cells |= {f"alpha.drop[{row},{name}]": value for name, value in of_rest.items()}
        undefined = {"raw.r": "raw_alpha" in of_all, "r.drop": "raw_alpha" in of_rest}
        undefined |= {"std.r": "std.alpha" in of_all, "r.cor": "G6(smc)" in of_all or shares_nothing}
        cells |= {f"item.stats[{row},{name}]": math.nan for name in undefined if undefined[name]}
    return cells


def is_degenerate(call: Call) -> bool:
    return bool(degenerate_cells(call))
