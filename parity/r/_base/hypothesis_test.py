"""What R's classical tests share: their result, and how they take their values."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from parity._core.messages import Argument
from parity._core.types import Floats
from parity.errors import InputError
from parity.r._base.result import BaseResult
from parity.r._objects.twin import match_arg

Alternative = Literal["two.sided", "less", "greater"]


class HypothesisTest(BaseResult):
    """R's `htest`."""

    def __init__(self, method: str, **components: Any) -> None:
        given = {name.replace("_", "."): x for name, x in components.items() if x is not None}
        super().__init__(given | {"method": method})

    def to_frame(self) -> pd.DataFrame:
        """One row. For a t-test or Pearson's correlation, it is that of broom's `tidy`."""
        row = {"estimate": self["estimate"]} if "estimate" in self else {}
        if np.size(row.get("estimate", 0)) == 2:
            first, second = row["estimate"]
            row = {"estimate": first - second, "estimate1": first, "estimate2": second}
        row |= {name: self[name] for name in ("statistic", "p.value", "parameter") if name in self}
        row |= dict(zip(("conf.low", "conf.high"), self.get("conf.int", ()), strict=False))
        row |= {name: self[name] for name in ("method", "alternative") if name in self}
        return pd.DataFrame([row])

    def __repr__(self) -> str:
        numbers = {
            name: np.ravel(x) for name, x in self.items() if name not in ("method", "alternative", "expected")
        }
        lines = (f"{name}: {' '.join(f'{x:.7g}' for x in values)}" for name, values in numbers.items())
        side = [f"alternative: {self['alternative']}"] if "alternative" in self else []
        return "\n".join([self["method"], *lines, *side])


def whole_name(alternative: Alternative) -> Alternative:
    return match_arg("alternative", alternative, ("two.sided", "less", "greater"))


def scipy_side(alternative: Alternative) -> Any:
    return whole_name(alternative).replace(".", "-")


def floats(x: Any) -> Floats:
    return np.asarray(pd.Series(np.ravel(x)).to_numpy(dtype=float, na_value=np.nan), dtype=np.float64)


def present(x: Any) -> Floats:
    values = floats(x)
    return values[~np.isnan(values)]


def pairs(x: Any, y: Any) -> tuple[Floats, Floats]:
    first, second = floats(x), floats(y)
    if len(first) != len(second):
        raise InputError(Argument("y"), f" must have {len(first)} values, as `x` has; got {len(second)}.")
    is_complete = ~np.isnan(first + second)
    return first[is_complete], second[is_complete]


def require(count: int, argument: str, values: Floats | None) -> None:
    if values is not None and len(values) < count:
        raise InputError(Argument(argument), f" needs {count} or more values to test; got {len(values)}.")
