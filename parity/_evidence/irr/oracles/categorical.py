"""When irr's categorical coefficients are wrong, and what is right."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import Any

from parity._evidence.irrCAC.oracles import exact as _gwet
from parity._evidence.oracles.labels import (
    alphabetical,
    found_in,
    labels_of,
    number,
    right_order,
)
from parity._rsession.expressions import Call
from parity.validation._internal import AskR

Pairs = Sequence[Sequence[int]]


def _weight(call: Call) -> Any:
    weight = call.argument("weight", 1, "unweighted")
    return weight[0] if isinstance(weight, str) else list(weight)


def _is_weighted(call: Call) -> bool:
    return call.function == "irr::kappa2" and _weight(call) != "u" and not is_impossible(call)


def _order(call: Call) -> list[Any]:
    labels = labels_of(call)
    resort = call.function == "irr::kappa2" and call.argument("sort.levels", 2, False)
    return right_order(found_in(labels.complete()), None if resort else labels.levels)


def is_impossible(call: Call) -> bool:
    labels = labels_of(call)
    if call.function == "irr::kripp.alpha":
        level, numbers = call.argument("method", 1, "nominal")[0], set(map(number, found_in(labels.rows)))
        return (
            all(len(column) - column.count(None) < 2 for column in zip(*labels.rows, strict=True))
            or (level in "ir" and None in numbers)
            or (level == "r" and any(x and -x in numbers for x in numbers))
        )
    if call.function == "irr::agree":
        return bool(call.argument("tolerance", 1, 0) < 0) or not labels.rows or len(labels.rows[0]) < 2
    if call.function == "irr::kappa2" and isinstance(weight := _weight(call), list):
        return len(set(weight)) == 1 or len(weight) != len(found_in(labels.complete()))
    return not labels.complete() or len(labels.rows[0]) < 2


def is_answerable(call: Call) -> bool:
    return not is_impossible(call) and (call.function != "irr::agree" or bool(labels_of(call).complete()))


def is_complete(call: Call) -> bool:
    rows = labels_of(call).rows
    return len(rows) > 2 and rows == labels_of(call).complete() and is_answerable(call)


def has_mixed_columns(call: Call) -> bool:
    return labels_of(call).mixed and is_answerable(call)


def weights_numbers_out_of_order(call: Call) -> bool:
    order = _order(call)
    return _is_weighted(call) and not labels_of(call).is_text and order != alphabetical(set(order))


def weights_factors(call: Call) -> bool:
    order = _order(call)
    return _is_weighted(call) and bool(labels_of(call).levels) and order != alphabetical(set(order))


def weights_text_that_a_rater_skipped(call: Call) -> bool:
    labels = labels_of(call)
    used = {frozenset(column) for column in zip(*labels.complete(), strict=True)}
    return _is_weighted(call) and labels.is_text and len(used) > 1


def has_falling_penalties(call: Call) -> bool:
    return _is_weighted(call) and isinstance(weight := _weight(call), list) and weight != sorted(weight)


def has_equally_many_labels(call: Call) -> bool:
    labels = labels_of(call)
    sizes = {len(set(row)) for row in labels.complete()}
    numeric = not labels.is_text and not any(isinstance(label, bool) for label in found_in(labels.rows))
    return not numeric and len(sizes) == 1 and sizes != {1}


def has_decimal_tolerance(call: Call) -> bool:
    labels = labels_of(call)
    if labels.is_text or call.argument("tolerance", 1, 0) <= 0:
        return False
    return is_answerable(call) and any(label % 1 for label in found_in(labels.rows))


def _agree(call: Call) -> dict[str, Any]:
    labels = labels_of(call)
    rows, tolerance = labels.complete(), Fraction(str(call.argument("tolerance", 1, 0)))
    if labels.is_text or isinstance(rows[0][0], bool):
        agreed = sum(len(set(row)) == 1 for row in rows)
    else:
        agreed = sum(Fraction(str(max(row))) - Fraction(str(min(row))) <= tolerance for row in rows)
    return {"value": 100 * agreed / len(rows)}


def _cohen(pairs: Pairs, weights: _gwet.Matrix) -> tuple[Fraction, Fraction] | None:
    """Kappa, and its variance under independence (Fleiss, Cohen and Everitt 1969)."""
    sample: Counter[_gwet.Subject] = Counter(((0, first), (1, second)) for first, second in pairs)
    pe, rows, columns = _gwet.cohen_chance(sample, weights)
    if pe == 1:
        return None
    pa = sum((weights[k][m] * count for ((_, k), (_, m)), count in sample.items()), Fraction()) / len(pairs)
    first, second = (Counter(codes) for codes in zip(*pairs, strict=True))
    square = sum(
        first[k] * second[m] * (weights[k][m] - rows[k] - columns[m]) ** 2 for k in first for m in second
    )
    return (pa - pe) / (1 - pe), (square / Fraction(len(pairs) ** 2) - pe**2) / (len(pairs) * (1 - pe) ** 2)


def _unweighted_cohen(pairs: Pairs) -> tuple[Fraction, Fraction] | None:
    """The same in whole numbers, as Light's kappa needs it for every pair of raters."""
    n, (first, second) = len(pairs), (Counter(codes) for codes in zip(*pairs, strict=True))
    chance = sum(first[k] * second[k] for k in first)
    if chance == n * n:
        return None
    skew = sum(first[k] * second[k] * (first[k] + second[k]) for k in first)
    kappa = Fraction(n * sum(a == b for a, b in pairs) - chance, n * n - chance)
    return kappa, Fraction(chance * n * n + chance**2 - n * skew, n * (n * n - chance) ** 2)


@lru_cache(maxsize=8)
def _kappa(call: Call) -> tuple[Fraction, Fraction] | None:
    """The mean of kappa over the pairs of raters, and its variance under independence."""
    code = {label: k for k, label in enumerate(_order(call))}
    raters = [[code[label] for label in column] for column in zip(*labels_of(call).complete(), strict=True)]
    if _is_weighted(call):
        lags, weight = range(len(code)), _weight(call)
        penalties = (
            [lag ** (1 if weight == "e" else 2) for lag in lags] if isinstance(weight, str) else weight
        )
        low, high = Fraction(min(penalties)), Fraction(max(penalties))
        weights = [
            [1 - (Fraction(penalties[abs(k - m)]) - low) / (high - low or 1) for m in lags] for k in lags
        ]
        return _cohen(list(zip(*raters, strict=True)), weights)
    found = [_unweighted_cohen(list(zip(*pair, strict=True))) for pair in combinations(raters, 2)]
    defined = [each for each in found if each]
    if len(defined) < len(found):
        return None
    kappas, variances = (sum(each, Fraction()) for each in zip(*defined, strict=True))
    return kappas / len(found), variances / len(found) ** 2


def has_no_null_variance(call: Call) -> bool:
    return is_answerable(call) and (_kappa(call) or (0, 1))[1] == 0


def _tested(call: Call) -> dict[str, Any]:
    kappa, variance = _kappa(call) or (math.nan, 0)
    z = kappa / math.sqrt(variance) if variance else math.nan
    cells = {"value": float(kappa), "statistic": z, "p.value": math.erfc(abs(z) / math.sqrt(2))}
    rows = labels_of(call).complete()
    light = {"method": "Light's Kappa for m Raters", "irr.name": "Kappa", "stat.name": "z"}
    return cells | light | {"subjects": len(rows), "raters": len(rows[0])}


def _in_r(call: Call, r: AskR) -> Any:
    """The same call on labels of one type. For alpha, a subject that nobody rated is added."""
    rows = labels_of(call).rows
    if call.function == "irr::kappam.fleiss":
        return r(Call(call.function, (rows, *call.args[1:]), call.kwargs))
    result = dict(r(Call(call.function, ([[*row, None] for row in rows], *call.args[1:]), call.kwargs)))
    return result | {"subjects": result["subjects"] - 1}


def right_answer(call: Call, r: AskR) -> Any:
    if call.function == "irr::agree":
        return _agree(call)
    return _tested(call) if call.function in ("irr::kappa2", "irr::kappam.light") else _in_r(call, r)
