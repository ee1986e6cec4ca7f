"""From metafor's models and vectors to what the plots draw. matplotlib is imported only when one is drawn."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Floats, Ints
from parity._core.wald import critical_value
from parity.errors import InputError, UnsupportedError
from parity.meta._internal import MEASURES, sampling_variances, vector
from parity.r._language.evaluation import lookup
from parity.r._language.vectors import texts
from parity.r.metafor._effect_arguments import chosen_rows
from parity.r.metafor._looks import colour, face, first, marker
from parity.r.metafor._notes import noted
from parity.r.metafor._options import Transf, decimals, transformation
from parity.r.metafor._rma_base import Rma

if TYPE_CHECKING:
    from parity.plots._internal import PlottedStudies, Symbols

LABELS: Mapping[Any, Any] = {"all": True, "out": "outside", "none": False}


def studies_for(x: Any, given: dict[str, Any], level: float = 0.95) -> tuple["PlottedStudies", Floats]:
    """The studies of a model or of a vector of effects, and 3 × studies: each effect with its limits.

    `given` holds the plot's `vi`, `sei`, `slab` and `subset`, and may hold `ci_lb` and `ci_ub`.
    """
    from parity.plots._internal import PlottedStudies

    limits = None
    measure: str | None
    if isinstance(x, Rma):
        if extra := [
            name for name in ("vi", "sei", "ci_lb", "ci_ub", "subset") if given.get(name) is not None
        ]:
            raise UnsupportedError(
                Argument(extra[0]), " goes with a vector of effects, and not with a model."
            )
        shown = PlottedStudies.of(getattr(x, "filling", x.native))
        if x.setting.slab is not None:  # `modifyList` may have changed them.
            shown = replace(shown, labels=texts(x.labels))
        shown, measure = shown.take(~np.isnan(shown.yi + shown.vi)), x.setting.measure
    else:
        y, notes = vector("x", x), getattr(x, "attrs", {})
        v, limits = spread_of(y, given, level)
        listed = chosen_rows("subset", given["subset"], None, len(y)) & ~np.isnan(y + v)
        slab = noted(x, "slab")
        shown, measure = PlottedStudies.from_effects(y, v, slab and texts(slab), listed), notes.get("measure")
    if isinstance(given["slab"], float) and np.isnan(given["slab"]):  # R's NA, for no labels.
        shown = replace(shown, labels=[""] * len(shown.yi))
    elif given["slab"] is not None:
        named = by_study(shown, x, "slab", given["slab"])
        shown = replace(
            shown,
            labels=[
                old if new is None else texts(new)[0] for old, new in zip(shown.labels, named, strict=True)
            ],
        )
    spec = MEASURES.get(measure or "")
    natural = given.get("transf") is not None or given.get("atransf") is not None
    quantity = "Observed outcome"
    if spec is not None:
        quantity = spec.natural if natural else spec.title
    values = shown.intervals(level) if limits is None else np.vstack([shown.yi, limits[:, shown.rows]])
    return replace(shown, transform=None, quantity=quantity), values


def spread_of(y: Floats, given: dict[str, Any], level: float) -> tuple[Floats, Floats | None]:
    """The variances, and the limits if those were given."""
    if given.get("ci_lb") is None or given.get("ci_ub") is None:
        if given["vi"] is None and given["sei"] is not None:
            errors = vector("sei", given["sei"], len(y))  # A reference category may have 0.
            variances = errors * np.abs(errors)
        else:
            variances = sampling_variances(given["vi"], None, len(y))
        if (variances < 0).any():
            raise InputError(
                Argument("vi"),
                f" and `sei` must not be negative; that of study {(variances < 0).argmax() + 1} is.",
            )
        return variances, None
    limits = np.array([vector(name.replace("_", "."), given[name], len(y)) for name in ("ci_lb", "ci_ub")])
    return ((limits[1] - limits[0]) / (2 * critical_value(level, None))) ** 2, limits


def by_study(shown: "PlottedStudies", x: Any, name: str, value: Any) -> Any:
    """An argument with a value for each study. Text is looked up in a model's `data`."""
    return shown.column(name, lookup(value, data_of(x)))


def data_of(x: Any) -> Any:
    return x.setting.data if isinstance(x, Rma) else None


def symbols_for(x: Any, rows: Ints, pch: Any, col: Any, bg: Any, psize: Any = None) -> "Symbols":
    """R's `pch`, `col`, `bg` and `psize` for the studies at these rows of the input."""
    from parity.plots._internal import Symbols

    def each(name: str, value: Any) -> list[Any]:
        is_column = isinstance(value, str) and data_of(x) is not None and value in data_of(x)
        values = np.ravel(np.asarray(lookup(value, data_of(x)) if is_column else value, dtype=object))
        if len(values) not in (1, len(rows)) and len(values) <= rows.max():
            raise InputError(Argument(name), f" needs one value, or one for each study; got {len(values)}.")
        return (np.resize(values, len(rows)) if len(values) in (1, len(rows)) else values[rows]).tolist()

    edge, fill = (
        None if v is None else colour(name, each(name, v)) for name, v in (("col", col), ("bg", bg))
    )
    area = None if psize is None else 36 * vector("psize", each("psize", psize)) ** 2
    if pch is None:
        return Symbols(None, edge, fill, area)
    shapes = each("pch", pch)
    inside = zip(shapes, edge or ["black"] * len(rows), fill or ["0.7"] * len(rows), strict=True)
    return Symbols([marker(shape) for shape in shapes], edge, [face(*parts) for parts in inside], area)


def point_table(model: Rma, x: Floats, y: Floats, rows: Ints | None = None) -> pd.DataFrame:
    """What R's plots return: the points, with each study's number and label."""
    rows = model.native.studies.rows if rows is None else rows
    return pd.DataFrame({"x": x, "y": y, "ids": rows + 1, "slab": model.setting.labels(rows)})


def tick_digits(digits: Any) -> int | None:
    """The first of R's `digits`, which may have one value for each part of a plot."""
    return None if digits is None else decimals(first(digits))


def scales(transf: Transf, atransf: Transf, targs: Any) -> tuple[Any, Any]:
    """The function that places values on the axis, and the one that only labels them."""
    if transf is not None and atransf is not None:
        raise InputError("Give ", Argument("transf"), " or ", Argument("atransf"), ", not both.")
    return transformation(transf, targs), transformation(atransf, targs)
