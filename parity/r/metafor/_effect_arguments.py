"""From metafor's arguments (`ai`, `m1i`, `subset`, ...) to the columns of a native effect measure."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import reduce
from typing import Any

import numpy as np

from parity._core.messages import Argument
from parity._core.types import Bools, Floats
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import MEASURES, PAIRS, TABLE, Columns, checked_columns, vector
from parity.r._language.evaluation import lookup
from parity.r._language.vectors import as_array, is_logical, texts

# The arguments from which effects are computed.
RAW_DATA = (
    *("ai", "bi", "ci", "di", "n1i", "n2i", "x1i", "x2i", "t1i", "t2i", "m1i", "m2i", "sd1i", "sd2i"),
    *("xi", "mi", "ri", "ti", "pi", "sdi", "ni"),
)
OTHER_MEASURES = (
    *(
        "RTET",
        "ZTET",
        "UCOR",
        "PCOR",
        "ZPCOR",
        "SPCOR",
        "ZSPCOR",
        "R2",
        "ZR2",
        "R2F",
        "ZR2F",
        "REH",
        "HR",
        "HD",
    ),
)
_VTYPES = ("UB", "LS", "LS2", "LS3", "HO", "ST", "CS", "AV", "AV2", "AVHO", "H0", "H0a", "H0b", "MAX")
# R's name for each input of a native measure.
R_NAMES = (
    {"mean1": "m1i", "mean2": "m2i", "sd1": "sd1i", "sd2": "sd2i", "n1": "n1i", "n2": "n2i", "n": "ni"}
    | {"events1": "x1i", "events2": "x2i", "time1": "t1i", "time2": "t2i", "events": "xi", "time": "ti"}
    | {
        "mean": "mi",
        "sd": "sdi",
        "d": "di",
        "t": "ti",
        "pvalue": "pi",
        "r": "ri",
        "alpha": "ai",
        "items": "mi",
    }
    | {"auc": "ai", "ties": "mi", "joint": "pi", "both": "ai", "only1": "bi", "only2": "ci", "neither": "di"}
)
# Scripts give a family of measures the same columns, of which these members have no need.
_SPARE = {"SMD1": ("sd1i",), "SMCR": ("sd2i",), "SDLN": ("mi",)} | dict.fromkeys(
    ("VR", "VRC"), ("m1i", "m2i")
)
# The native events and size of a group, and R's events, non-events and size.
_Group = tuple[str, str, str, str, str]
_ROWS = (("events1", "n1", "ai", "bi", "n1i"), ("events2", "n2", "ci", "di", "n2i"))
_GROUPS: dict[tuple[str, ...], tuple[_Group, ...]] = {
    TABLE: _ROWS,
    PAIRS: _ROWS,
    ("events", "n"): (("events", "n", "xi", "mi", "ni"),),
}


def numeric_columns(given: Mapping[str, Any], data: Any, shared: Collection[str] = ()) -> dict[str, Floats]:
    """The arguments that are not None, as vectors of one length. The `shared` may have one value."""
    found = {name: lookup(value, data) for name, value in given.items() if value is not None}
    columns = Columns(found)
    if single := [
        name for name, value in found.items() if columns.k > 1 and not np.ndim(value) and name not in shared
    ]:
        raise InputError(f"`{single[0]}` has one value, but there are {columns.k} studies.")
    return columns


def chosen_rows(name: str, value: Any, data: Any, k: int) -> Bools:
    """A logical vector, in which NA is FALSE; or row numbers from 1, where negative ones leave rows out.

    None is every row.
    """
    if value is None:
        return np.ones(k, dtype=bool)
    given = as_array(lookup(value, data))
    numbers = np.nan_to_num(vector(name, given))
    if is_logical(given):
        if len(numbers) != k:
            raise InputError(f"`{name}` has {len(numbers)} values, but there are {k} studies.")
        chosen = numbers != 0
    else:
        numbers = np.rint(numbers)
        if len(numbers) == k > 1 and set(numbers.tolist()) == {0, 1}:
            raise UnsupportedError(
                Argument(name),
                " holds the numbers 0 and 1, which R takes as row numbers, keeping study 1 alone. "
                "Give True and False.",
            )
        if (np.abs(numbers) > k).any() or ((numbers < 0).any() and (numbers > 0).any()):
            raise InputError(f"`{name}` must hold row numbers from 1 to {k}, all positive or all negative.")
        chosen = np.isin(np.arange(1, k + 1), np.abs(numbers).astype(int), invert=bool((numbers < 0).any()))
    if not chosen.any():
        raise InputError(f"`{name}` selects no study.")
    return chosen


def chosen_columns(name: str, value: Any, frame: Any) -> list[Any]:
    """The labels of columns, from those labels or from positions that `chosen_rows` would take."""
    given, labels = np.atleast_1d(value).tolist(), frame.columns.tolist()
    if all(isinstance(each, str) for each in given):
        if unknown := [each for each in given if each not in labels]:
            raise InputError(
                Argument(name), f" names `{unknown[0]}`, but there are {', '.join(map(str, labels))}."
            )
        return given
    chosen = chosen_rows(name, value, None, len(labels))
    in_order = not is_logical(given) and min(given) > 0
    return [labels[round(place) - 1] for place in given] if in_order else frame.columns[chosen].tolist()


def study_labels(slab: Any, data: Any, k: int, kept: Bools | None = None) -> list[Any] | None:
    """R's labels. Repeats among the `kept` rows are numbered, "a.1", "a.2"; else numbers stay numbers."""
    if slab is None:
        return None
    column = lookup(slab, data)
    given = np.atleast_1d(np.asarray(column, dtype=object)).tolist()
    if len(given) != k or any(label is None or label != label for label in given):
        raise InputError(f"`slab` must hold a label for each of the {k} studies, none of them missing.")
    labels = texts(given)
    rows = range(k) if kept is None else np.flatnonzero(kept).tolist()
    total, seen = Counter(labels[row] for row in rows), Counter[str]()
    for row in rows:
        if total[label := labels[row]] > 1:
            seen[label] += 1
            labels[row] = f"{label}.{seen[label]}"
    is_factor = str(getattr(column, "dtype", "")) == "category"
    return labels if seen or is_factor or np.asarray(given).dtype.kind not in "iuf" else given


def check_measure(measure: Any) -> None:
    """Tell a measure that only metafor has from one that does not exist."""
    if measure in OTHER_MEASURES:
        raise UnsupportedError(
            Argument("measure"), f" = {measure!r} is not supported; there are {', '.join(MEASURES)}."
        )
    if measure not in MEASURES:
        raise InputError(f"`measure` must be one of {', '.join(MEASURES)}; got {measure!r}.")


def variance_types(measure: str, vtype: Any, k: int) -> list[str]:
    """`vtype` as one type, or one for each study."""
    kinds = np.atleast_1d(vtype).tolist()
    if len(kinds) not in (1, k):
        raise InputError(f"`vtype` has {len(kinds)} values, but there are {k} studies.")
    for kind in set(kinds).difference(MEASURES[measure].variances):
        error = UnsupportedError if kind in _VTYPES else InputError
        raise error(
            f"For {measure}, ",
            Argument("vtype"),
            f" must be one of {MEASURES[measure].variances}; got {kind!r}.",
        )
    return kinds


def _arguments(measure: str) -> list[str]:
    spec = MEASURES[measure]
    counts = [name for group in _GROUPS.get(spec.needs, ()) for name in group[2:]]
    return counts + [R_NAMES[name] for name in spec.inputs if not counts or name not in spec.needs]


def check_used(measure: str, given: Mapping[str, Any]) -> None:
    """Refuse an argument that the measure has no use for, which R would ignore."""
    known = _arguments(measure)
    taken = {*known, *_SPARE.get(measure, ())}
    if unused := [name for name, value in given.items() if value is not None and name not in taken]:
        raise UnsupportedError(
            f"Measure {measure!r} takes {', '.join(known)}, and not ", Argument(unused[0]), "."
        )


def measure_columns(measure: str, given: Mapping[str, Floats], labels: list[Any] | None) -> Columns:
    """The native inputs of a measure."""
    spec, native = MEASURES[measure], {}
    for events, size, *names in _GROUPS.get(spec.needs, ()):
        native[events], native[size] = _events_and_size(given, *names)
    if spec.needs == PAIRS:
        a, first, c, second = native.values()
        native = dict(zip(PAIRS, (a, first - a, c, second - c), strict=True))
    needs = () if native else spec.needs
    complete = [group for group in spec.either if all(R_NAMES[name] in given for name in group)]
    if any(R_NAMES[name] not in given for name in needs) or (spec.either and not complete):
        raise InputError(
            f"Measure {measure!r} is computed from {', '.join(_arguments(measure))}; some are missing."
        )
    optional = [name for name in spec.optional if R_NAMES[name] in given]
    native |= {name: given[R_NAMES[name]] for group in (needs, *complete, optional) for name in group}
    if len(complete) > 1:
        reported = np.array([~np.isnan(native[group[0]]) for group in complete])
        if "auc" in native and (reported[-1] & reported[:-1].any(axis=0)).any():
            raise UnsupportedError(
                "R takes a study's effect from ",
                Argument("ai"),
                " and its variance from the other statistics; give each study one or the other.",
            )
        if "mean1" in native:  # Unlike `effect_sizes`, metafor turns to the means last.
            native["mean1"] = np.where(reported[1:].any(axis=0), np.nan, native["mean1"])
    return checked_columns(measure, native, labels and texts(labels), strict=False)


def _events_and_size(
    given: Mapping[str, Floats], events: str, others: str, size: str
) -> tuple[Floats, Floats]:
    if events not in given or not (others in given or size in given):
        raise InputError(f"Give `{events}`, with `{others}` or `{size}`.")
    if others not in given:
        return given[events], given[size]
    total = given[events] + given[others]
    if size not in given:
        return given[events], total
    if (wrong := np.flatnonzero(np.abs(total - given[size]) > 1e-10 * total)).size:
        raise InputError(f"`{size}` is not `{events}` + `{others}` in study {wrong[0] + 1}.")
    return given[events], np.where(np.isnan(total), given[size], total)


def sample_sizes(columns: Columns) -> Floats:
    """metafor's `ni`: each study's subjects or pairs, or its person-time."""
    sizes = [x for name, x in columns.items() if name.rstrip("12") in ("n", "time") or name in PAIRS]
    total: Floats = reduce(np.add, sizes)
    counts_twice = "events1" in columns and not {"r", "joint"}.isdisjoint(columns)
    return np.round(total / 2) if counts_twice else total
