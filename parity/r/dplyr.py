"""Twins of those joins of dplyr whose order of rows pandas has no option for."""

from collections.abc import Sequence

import pandas as pd

from parity.r._objects.twin import twin

__all__ = ["full_join", "right_join"]


def _with_the_rest(
    matched: pd.DataFrame, x: pd.DataFrame, y: pd.DataFrame, by: Sequence[str], suffix: tuple[str, str]
) -> pd.DataFrame:
    """The rows that only `y` has come last."""
    of_y = x.merge(y, how="right", on=by, suffixes=suffix, indicator=True)
    rest = of_y[of_y["_merge"] == "right_only"].drop(columns="_merge")
    return pd.concat([matched, rest], ignore_index=True) if len(rest) else matched


@twin
def full_join(
    x: pd.DataFrame, y: pd.DataFrame, by: Sequence[str], suffix: tuple[str, str] = (".x", ".y")
) -> pd.DataFrame:
    """`full_join`: the rows of `x` in their order, and then those that only `y` has.

    >>> full_join(pd.DataFrame({"id": [3, 2]}), pd.DataFrame({"id": [1, 2]}), ["id"])["id"].tolist()
    [3, 2, 1]
    """
    return _with_the_rest(x.merge(y, how="left", on=by, suffixes=suffix), x, y, by, suffix)


@twin
def right_join(
    x: pd.DataFrame, y: pd.DataFrame, by: Sequence[str], suffix: tuple[str, str] = (".x", ".y")
) -> pd.DataFrame:
    """`right_join`: the rows of `x` that match, in their order, and then those that only `y` has.

    >>> right_join(pd.DataFrame({"id": [3, 2]}), pd.DataFrame({"id": [1, 2]}), ["id"])["id"].tolist()
    [2, 1]
    """
    return _with_the_rest(x.merge(y, on=by, suffixes=suffix), x, y, by, suffix)


def __dir__() -> list[str]:
    return __all__
