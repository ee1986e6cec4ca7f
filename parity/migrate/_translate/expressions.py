"""A Python expression, with the value that it has in the draft."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from parity._rsession.expressions import MATRIX
from parity.errors import UnsupportedError
from parity.r._internal import RList, is_logical, is_text

EACH_ROW = ("(each row)",)
"""The groups of a frame that is `rowwise`."""
_ONE_COLUMN = re.compile(r"(.*\[(?::, )?)\[([^\[\],*]+)\]\]")


class Scope(dict[str, Any]):
    """Variables that hide those of an outer scope, and leave them as they are."""

    def __init__(self, outer: Mapping[str, Any]) -> None:
        self.outer = outer
        self.borrowed: set[str] = set()
        """The outer variables that were read through it."""

    def __missing__(self, name: str) -> Any:
        value = self.outer[name]
        self.borrowed.add(name)
        return value

    def has(self, name: str) -> bool:
        return name in self or (self.outer.has(name) if isinstance(self.outer, Scope) else name in self.outer)


def tidy(source: str) -> str:
    """The same source without needless brackets."""
    try:
        (statement,) = ast.parse(source).body
        return ast.unparse(statement.value if isinstance(statement, ast.Expr) else statement)
    except (SyntaxError, ValueError):
        raise UnsupportedError("it has no spelling in Python") from None


class ComputedName(str):
    """The name of a column today. In source, it stands as the expression that gives it."""

    source: str

    def __new__(cls, name: str, source: str) -> Self:
        self = super().__new__(cls, name)
        self.source = source
        return self

    def __repr__(self) -> str:
        return self.source


@dataclass(frozen=True)
class Traits:
    """What R knows about a value, and pandas does not."""

    groups: tuple[str, ...] = ()
    """The columns that dplyr groups it by."""
    sorts_groups: bool = True
    is_matrix: bool = False
    is_tibble: bool = False
    """One column of it is still a frame."""
    is_counts: bool = False
    """It is what R calls a table, which has a row for each cell when it becomes a frame."""
    counts_from_zero: bool = False
    """It holds positions, each one less than R's."""


@dataclass(frozen=True, eq=False)
class Py:
    """In an f-string it stands in brackets, which `tidy` removes where they are not needed."""

    source: str
    scope: Scope
    traits: Traits = Traits()

    def __str__(self) -> str:
        return f"({self.source})"

    def to(self, source: str, **traits: Any) -> Self:
        """Another expression in the same scope."""
        return type(self)(tidy(source), self.scope, Traits(**traits))

    def like(self, source: str) -> Self:
        """Another expression with the same traits."""
        return replace(self, source=tidy(source))

    @cached_property
    def value(self) -> Any:
        try:
            return eval(self.source, self.scope)
        except UnsupportedError:
            raise
        except Exception as error:
            raise UnsupportedError(f"its translation fails ({type(error).__name__}: {error})") from None

    @property
    def is_name(self) -> bool:
        return self.source.isidentifier() and not self.is_literal

    @property
    def is_literal(self) -> bool:
        try:
            ast.literal_eval(self.source.replace("np.nan", "None"))
        except ValueError:
            return False
        return True

    @property
    def is_table(self) -> bool:
        """A DataFrame, which may stand for a matrix."""
        return isinstance(self.value, pd.DataFrame)

    @property
    def is_matrix(self) -> bool:
        if not self.is_table:
            return isinstance(self.value, np.ndarray) and self.value.ndim == 2
        has_no_names = isinstance(self.value.columns, pd.RangeIndex) and self.value.size > 0
        return self.traits.is_matrix or has_no_names or bool(self.value.attrs.get(MATRIX))

    @property
    def is_frame(self) -> bool:
        return self.is_table and not self.is_matrix

    @property
    def is_series(self) -> bool:
        return isinstance(self.value, pd.Series)

    @property
    def is_result(self) -> bool:
        return isinstance(self.value, RList)

    @property
    def is_scalar(self) -> bool:
        return pd.api.types.is_scalar(self.value)

    @property
    def is_list(self) -> bool:
        """An R list. A Python list of scalars is a vector."""
        if isinstance(self.value, list):
            return not all(pd.api.types.is_scalar(item) for item in self.value)
        return isinstance(self.value, Mapping)

    @property
    def is_factor(self) -> bool:
        return isinstance(getattr(self.value, "dtype", None), pd.CategoricalDtype)

    @property
    def is_text(self) -> bool:
        return not self.is_factor and not self.is_list and is_text(self.value)

    @property
    def is_logical(self) -> bool:
        return not self.is_list and (
            str(getattr(self.value, "dtype", "")) == "boolean" or is_logical(self.value)
        )

    @property
    def has_names(self) -> bool:
        """Whether it is a named vector, or a table with named rows. Other labels only number the rows."""
        return (self.is_series or self.is_table) and not pd.api.types.is_integer_dtype(self.value.index)

    @property
    def size(self) -> int:
        return len(self.value) if self.is_list else int(np.size(self.value))

    @property
    def vector(self) -> Self:
        """As something that has arithmetic. A matrix of one column is that column."""
        if isinstance(self.value, list | range):
            return self.like(f"np.array({self})")
        if isinstance(self.value, pd.Categorical | pd.Index):
            return self.like(f"pd.Series({self})")
        if self.is_matrix and self.value.shape[1] == 1:
            return self.to(f"{self}.iloc[:, 0]" if self.is_table else f"{self}.ravel()")
        if self.traits.is_tibble and (column := _ONE_COLUMN.fullmatch(self.source)):
            return self.to(f"{column[1]}{column[2]}]")
        return self

    @property
    def flat(self) -> Self:
        """As a vector, in R's order of columns."""
        x = self.vector
        return x.to(f"np.ravel({x}, 'F')") if np.ndim(x.value) > 1 else x

    @property
    def series(self) -> Self:
        x = self if isinstance(self.value, list) else self.flat
        return x if x.is_series else x.like(f"pd.Series({x})")

    @property
    def listed(self) -> Self:
        """As a Python list."""
        if isinstance(self.value, list):
            return self
        return self.to(f"[{self}]" if self.is_scalar else f"list({self.flat})")

    @property
    def text(self) -> Self:
        return self if self.is_text else self.to(f"base.as_character({self})")

    @property
    def factor(self) -> Self:
        return self.series if self.is_factor else self.to(f"base.factor({self.flat})")

    @property
    def codes(self) -> Self:
        """With a factor's values as the numbers of their levels, which R uses where it needs no labels."""
        return self.to(f"{self.series}.cat.codes.replace(-1, np.nan) + 1") if self.is_factor else self

    def through(self, function: str, arguments: str) -> Self:
        """A function of this frame, as a step of its chain if it is one. `arguments` start with a comma."""
        return self.like(
            f"{function}({self}{arguments})" if self.is_name else f"{self}.pipe({function}{arguments})"
        )

    @property
    def array(self) -> Self:
        """Without labels, so that pandas matches it by position, as R does."""
        x = self.vector
        return x.like(f"{x}.array" if x.is_factor else f"{x}.to_numpy()") if x.is_series or x.is_table else x

    @property
    def scalar(self) -> Self:
        """The one value that it holds."""
        if self.is_scalar:
            return self
        if self.size != 1:
            raise UnsupportedError("it uses several values where one is wanted")
        if self.traits.is_counts:
            return self.to(self.source).scalar
        if isinstance(self.value, list):
            return self.like(f"{self}[0]")
        if self.source.endswith(".iloc[:, 0]"):
            return self.like(self.source.removesuffix(".iloc[:, 0]") + ".squeeze()")
        return self.like(f"{self}.squeeze()" if self.is_table else f"{self}.item()")

    @property
    def simplest(self) -> Self:
        """R has no scalars. A single estimate, such as a model's `b`, becomes one. A single row does not."""
        if self.traits.is_tibble and self.vector.is_series:
            return self.vector
        is_estimate = not self.is_list and self.size == 1 and (self.has_names or self.is_matrix)
        return self.scalar if is_estimate else self

    @property
    def unwrapped(self) -> Self:
        """The constant in `c("x")`, where R cannot tell it from `"x"`."""
        is_wrapped = self.is_literal and isinstance(self.value, list) and self.size == 1 and not self.is_list
        return self.to(self.source[1:-1]) if is_wrapped else self

    @property
    def in_r(self) -> Self:
        """With R's own values, where it counts from zero."""
        return self.to(f"{self.vector} + 1") if self.traits.counts_from_zero else self

    def beside(self, other: "Py") -> Self:
        """Fit to go beside `other` by position: it keeps its labels only if it has the same rows."""
        x = self.vector
        is_labelled = (x.is_series or x.is_table) and (other.is_series or other.is_table)
        return x.array if is_labelled and not x.value.index.is_(other.value.index) else x
