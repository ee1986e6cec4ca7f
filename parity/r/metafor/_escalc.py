"""`escalc`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import compress, count
from typing import Any, get_args

import numpy as np
import pandas as pd

from parity._core.checks import check_choice
from parity._core.messages import Argument
from parity._core.types import Bools, Floats, TableLike
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import MEASURES, FormulaOptions, ZeroRule, compute, vector
from parity.r._language.evaluation import as_frame, check_data, lookup
from parity.r._language.vectors import as_array, is_logical
from parity.r._objects.twin import twin
from parity.r.metafor._effect_arguments import (
    OTHER_MEASURES,
    RAW_DATA,
    check_measure,
    check_used,
    chosen_rows,
    measure_columns,
    numeric_columns,
    sample_sizes,
    study_labels,
    variance_types,
)
from parity.r.metafor._notes import note_by_row, noted
from parity.r.metafor._options import AddTo, Values

_RESERVED = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
_RESERVED |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}


@twin
def escalc(
    measure: str | None = None,
    ai: Values = None,
    bi: Values = None,
    ci: Values = None,
    di: Values = None,
    n1i: Values = None,
    n2i: Values = None,
    x1i: Values = None,
    x2i: Values = None,
    t1i: Values = None,
    t2i: Values = None,
    m1i: Values = None,
    m2i: Values = None,
    sd1i: Values = None,
    sd2i: Values = None,
    xi: Values = None,
    mi: Values = None,
    ri: Values = None,
    ti: Values = None,
    *,
    pi: Values = None,
    sdi: Values = None,
    ni: Values = None,
    yi: Values = None,
    vi: Values = None,
    sei: Values = None,
    data: TableLike | None = None,
    slab: Values = None,
    flip: Values = None,
    subset: Values = None,
    include: Values = None,
    add: float | None = None,
    to: AddTo = "only0",
    drop00: bool = False,
    vtype: str | Sequence[str] = "LS",
    correct: bool = True,
    var_names: Sequence[str] = ("yi", "vi"),
    add_measure: bool = False,
    append: bool = True,
    replace: bool = True,
    digits: int | None = None,
) -> pd.DataFrame:
    """`metafor::escalc`: the columns `yi` and `vi`, appended to a copy of `data` if that is given.

    Text is a column of `data`, or an R expression in its columns. Row numbers count from 1. As in R, the
    copy's columns get names that are valid there: "Study name" becomes "Study.name". The frame's `attrs` hold
    the `measure`, the names of its `column` and its `variance`, the `digits`, and each row's sample size `ni`
    and `slab`.

    >>> escalc("RR", ai="a", n1i="n", ci="c", n2i="n", data={"a": [4, 0], "c": [11, 3], "n": [120, 50]})
       a   c    n        yi        vi
    0  4  11  120 -1.011601  0.324242
    1  0   3   50 -1.945910  2.246499
    """
    arguments = locals()
    check_choice("to", to, get_args(AddTo))
    check_data(data)
    data = None if data is None else as_frame(data)
    given = {name: arguments[name] for name in (*RAW_DATA, "yi", "vi", "sei")}
    if yi is None:
        check_measure(measure)
        check_used(str(measure), given)
    elif unused := [n for n, x in given.items() if x is not None and n not in ("yi", "vi", "sei", "ni")]:
        raise UnsupportedError(
            "R ignores ", Argument(unused[0]), " beside `yi`; give the effects or their data."
        )
    is_paired = sd1i is not None  # As in R, one correlation may then serve for every study.
    given = numeric_columns(given, data, shared=("ri",) if is_paired else ())
    if not given:
        raise InputError("Give the data that the measure is computed from, or `yi` and `vi`.")
    k = len(next(iter(given.values())))
    kept = chosen_rows("subset", subset, data, k)
    labels = study_labels(slab, data, k, kept)
    if subset is not None:
        given = {name: values[kept] for name, values in given.items()}
        labels = labels and list(compress(labels, kept))
    if "yi" in given:
        measure, (y, v) = measure or "GEN", _given_effects(measure, given)
        sizes = given.get("ni")
    else:
        assert measure is not None
        kinds = variance_types(measure, vtype, k)
        options = FormulaOptions(
            "LS", correct, ZeroRule(MEASURES[measure].add if add is None else add, to, drop00)
        )
        kinds = kinds if len(kinds) == 1 else np.compress(kept, kinds).tolist()
        columns = measure_columns(measure, given, labels)
        effects = compute(measure, columns, options, kinds)
        y, v, sizes = effects.yi, effects.vi, sample_sizes(columns)
    if flip is not None:
        factor = _multipliers(lookup(flip, data), k)[kept]
        y, v = factor * y, factor**2 * v
    included = chosen_rows("include", include, data, k)[kept]
    names = column_names(var_names, add_measure)
    if append and data is not None:
        if len(data) != k:
            raise InputError(f"`data` has {len(data)} rows, but there are {k} studies.")
        result = data.copy(deep=False) if subset is None else _rows(data, kept)
        if (valid := valid_names(data.columns.tolist())) != data.columns.tolist():
            result.columns = pd.Index(valid)
    else:
        result = None
    earlier = {name: noted(result, name) for name in ("slab", "ni")}
    new = {name: _merged(result, name, x, included, replace) for name, x in zip(names, (y, v), strict=False)}
    if add_measure:
        old = result[names[2]].fillna("") if result is not None and names[2] in result else ""
        written = included & ~np.isnan(y) & (new[names[0]] == y)
        new[names[2]] = np.where(written, measure, old)
    if result is None:
        result = pd.DataFrame(new, copy=False)
    else:
        for name, values in new.items():
            result[name] = values
    result.attrs |= {"measure": measure, "column": names[0], "variance": names[1]}
    result.attrs |= {} if digits is None else {"digits": digits}
    note_by_row(result, "slab", labels or earlier["slab"])
    note_by_row(result, "ni", earlier["ni"] if sizes is None else sizes.tolist())
    return result


def _given_effects(measure: str | None, given: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    if measure not in (None, "GEN") and measure not in OTHER_MEASURES:
        check_measure(measure)
    if "vi" not in given and "sei" not in given:
        raise InputError("With `yi`, give `vi` or `sei`.")
    y, v = given["yi"], given["vi"] if "vi" in given else given["sei"] ** 2
    infinite = np.isinf(y) | np.isinf(v)
    return np.where(infinite, np.nan, y), np.where(infinite | (v < 0), np.nan, v)


def _multipliers(flip: Any, k: int) -> Floats:
    """TRUE turns the sign, and NA counts as FALSE."""
    factor = vector("flip", flip := as_array(flip))
    factor = np.where(factor == 1, -1.0, 1.0) if is_logical(flip) or np.isnan(factor).all() else factor
    return vector("flip", np.repeat(factor, k) if len(factor) == 1 else factor, k)


def _valid_name(name: str) -> str:
    """R's `make.names`."""
    started = name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}"
    return f"{name}." if name in _RESERVED else re.sub(r"[^\w.]", ".", started)


def valid_names(names: list[Any]) -> list[Any]:
    """As `data.frame` mends them: a name that is taken gets a number. Labels that are not text are kept."""
    mended = [_valid_name(name) if isinstance(name, str) else name for name in names]
    taken, seen = set(mended), set()
    for place in sorted(range(len(names)), key=lambda place: mended[place] != names[place]):
        if (name := mended[place]) in seen:
            mended[place] = next(new for number in count(1) if (new := f"{name}.{number}") not in taken)
            taken.add(mended[place])
        seen.add(name)
    return mended


def column_names(var_names: Sequence[str], add_measure: bool) -> list[str]:
    """The names of the effects, their variances and their measure."""
    if isinstance(var_names, str) or len(var_names) not in ((2, 3) if add_measure else (2,)):
        raise InputError(f"`var.names` takes two names, or three with `add.measure`; got {var_names!r}.")
    names = list(map(_valid_name, var_names))
    if len(set(names)) < len(names):
        raise InputError(f"`var.names` must differ from each other; got {var_names!r}.")
    return [*names, "measure"][:3]


def _rows(data: pd.DataFrame, kept: Bools) -> pd.DataFrame:
    rows = data.take(np.flatnonzero(kept))
    return rows.reset_index(drop=True) if isinstance(data.index, pd.RangeIndex) else rows


def _merged(data: pd.DataFrame | None, name: str, new: Floats, included: Bools, replace: bool) -> Any:
    """The new values where they are wanted, and otherwise what the column held."""
    if data is None or name not in data or (replace and included.all()):
        return np.where(included, new, np.nan)
    old = vector(name, data[name])
    return np.where(included & (replace | np.isnan(old)), new, old)
