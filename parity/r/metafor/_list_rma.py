"""metafor's class `list.rma`: a table with a row for each study, prediction or refit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from parity.errors import InputError
from parity.meta import Prediction
from parity.r._language.as_character import as_text
from parity.r._objects.printing import Printed, number_grid
from parity.r.metafor._vectors import labels_index, single

_OLDER_NAMES = {"cr.lb": "pi.lb", "cr.ub": "pi.ub"}  # R still has them, and does not print them.


class ListRma(Printed):
    """Columns of equal length, and `slab`, which labels their rows.

    `hidden` names the components that are not printed. A DataFrame component prints as its columns.
    """

    _description = "a table such as that of predict()"

    def __init__(
        self,
        columns: Mapping[str, Any],
        slab: Sequence[Any],
        digits: int,
        native: Any = None,
        hidden: Sequence[str] = (),
    ) -> None:
        parts = {name: x if isinstance(x, pd.DataFrame) else single(x) for name, x in columns.items()}
        super().__init__(parts | {"slab": slab[0] if len(slab) == 1 else slab}, digits, native)
        self._rows = slab
        self._hidden = ("slab", *hidden)

    def __getitem__(self, name: str) -> Any:
        return self._components[_OLDER_NAMES.get(name, name)]

    def __contains__(self, name: object) -> bool:
        return _OLDER_NAMES.get(str(name), name) in self._components

    def _edited(self, changes: dict[str, Any]) -> Self:
        """As in R, a new column comes last."""
        for name, values in changes.items():
            if np.size(values) != len(self._rows):
                raise InputError(f"`{name}` needs a value for each of the {len(self._rows)} rows.")
        changed = copy(self)
        parts = {**self._components, **{name: single(np.ravel(x)) for name, x in changes.items()}}
        changed._components = dict(sorted(parts.items(), key=lambda part: part[0] == "slab"))
        changed._rows = np.ravel(changes["slab"]).tolist() if "slab" in changes else self._rows
        changed._altered += tuple(name for name in changes if name in self and name != "slab")
        return changed

    def shown(self) -> dict[str, Any]:
        """The printed columns."""
        columns: dict[str, Any] = {}
        for name, values in self.items():
            if isinstance(values, pd.DataFrame):
                columns |= {f"{name}.{key}": column.to_numpy() for key, column in values.items()}
            elif name not in self._hidden:
                columns[name] = np.atleast_1d(values)
        return columns

    def to_frame(self) -> pd.DataFrame:
        """R's `as.data.frame`."""
        rows = list(self._rows)
        numbered = rows in ([""], list(range(1, len(rows) + 1)))
        index = pd.RangeIndex(1, len(rows) + 1) if numbered else labels_index(rows)
        return pd.DataFrame(self.shown(), index=index)

    def __repr__(self) -> str:
        columns = self.shown()
        if "X" in self:  # R does not round the design.
            columns |= {name: np.char.mod("%.7g", x) for name, x in columns.items() if name.startswith("X.")}
        return number_grid(columns, list(map(as_text, self._rows)), self.digits)


def prediction_table(prediction: Prediction, slab: Any, digits: int, **extra: Any) -> ListRma:
    """A prediction under R's names. Once transformed, its `se` is NA and is not printed."""
    columns = {"pred": prediction.estimate, "se": standard_errors(prediction)}
    for name, limits in (("ci", prediction.ci), ("pi", prediction.pi)):
        if limits is not None:
            columns |= {f"{name}.lb": limits.low, f"{name}.ub": limits.high}
    return ListRma(columns | extra, slab, digits, prediction, ["se"] if prediction.se is None else [])


def standard_errors(prediction: Prediction) -> Any:
    """Those of the estimates, or NA for each if they were transformed."""
    return np.full(np.shape(prediction.estimate), math.nan) if prediction.se is None else prediction.se
