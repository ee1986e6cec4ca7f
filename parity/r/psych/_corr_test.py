"""The twin of `psych::corr.test`."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from parity._core.checks import check_level
from parity._core.messages import Argument
from parity.errors import InputError, UnsupportedError
from parity.r._base.multiple_tests import Method, p_adjust
from parity.r._objects.scores import read_numbers
from parity.r._objects.twin import RList, match_arg, twin
from parity.r.psych._reverse_code import item_names
from parity.ratings._internal import as_frame


class CorrelationTests(RList):
    """What `psych::corr.test` returns."""

    __slots__ = ()

    def __repr__(self) -> str:
        titles = {"r": "Correlation matrix", "n": "Sample size", "p": "Probability values"}
        titles |= {} if self["ci"] is None else {"ci": "Confidence intervals", "ci.adj": "Adjusted intervals"}
        return "\n".join(f"{title}\n{np.round(self[name], 2)}" for name, title in titles.items())


def _variables(x: Any, name: str) -> tuple[pd.DataFrame, list[str] | None]:
    table = x if np.ndim(x) == 2 else pd.DataFrame({0: pd.Series(x)})
    return pd.DataFrame(read_numbers(table, name)), item_names(as_frame(x)) if table is x else None


@twin
def corr_test(
    x: Any,
    y: Any = None,
    use: str = "pairwise",
    method: Literal["pearson", "kendall", "spearman"] = "pearson",
    adjust: Method = "holm",
    alpha: float = 0.05,
    ci: bool = True,
) -> CorrelationTests:
    """`psych::corr.test`: the correlations within `x`, or between `x` and `y`, each with its t-test.

    Within `x`, the p-values above the diagonal are adjusted. `ci` has a row for each pair, column by column.

    >>> corr_test([[1, 3], [2, 5], [4, 6], [5, 6], [7, 9]]).ci.round(2).iloc[0].tolist()
    [0.47, 0.96, 1.0, 0.01]
    """
    level, (first, rows) = 1 - check_level(alpha, "alpha"), _variables(x, "x")
    second, columns = (first, rows) if y is None else _variables(y, "y")
    if len(first) != len(second):
        raise InputError(Argument("y"), f" must have {len(first)} rows, as `x` has; got {len(second)}.")
    both = first if y is None else pd.concat([first, second], axis=1, ignore_index=True)
    if match_arg("use", use, ("pairwise.complete.obs", "complete.obs")) == "complete.obs":
        both = both.dropna()
    block, is_given = np.s_[: first.shape[1], -second.shape[1] :], both.notna().to_numpy(dtype=float)
    r = both.corr(match_arg("method", method, ("pearson", "kendall", "spearman"))).to_numpy()[block]
    r, n = np.where(1 - abs(r) < 1e-15, np.sign(r), r), (is_given.T @ is_given)[block]
    if n.min() < 4:
        raise UnsupportedError("corr_test() supports only pairs of variables that share 4 subjects or more.")
    if y is None and use.startswith("c"):  # R's `cor` then has 1 even for a variable that does not vary.
        np.fill_diagonal(r, 1)
    with np.errstate(divide="ignore", invalid="ignore"):  # A perfect correlation has no error.
        se = np.sqrt((1 - r**2) / (n - 2))
        t, z, error = r / se, np.arctanh(r), 1 / np.sqrt(n - 3)
    half = scipy.stats.norm.ppf((1 + level) / 2) * error
    p = 2 * scipy.stats.t.sf(abs(t), n - 2)
    is_pair = np.tri(len(r), k=-1, dtype=bool) if y is None else np.ones(r.shape, dtype=bool)
    limits = {"lower": np.tanh(z - half), "r": r, "upper": np.tanh(z + half), "p": p}
    table = pd.DataFrame({name: values.T[is_pair.T] for name, values in limits.items()})

    pair_z, pair_error = z.T[is_pair.T], error.T[is_pair.T]
    # Holm's limits are the wider, the stronger the correlation. Between two sets, R's are Bonferroni's.
    is_stepwise = y is None and adjust != "bonferroni"
    tests = scipy.stats.rankdata(abs(pair_z).round(12), nan_policy="omit") if is_stepwise else len(pair_z)
    wider = scipy.stats.norm.isf(alpha / 2 / tests) * pair_error
    joint = pd.DataFrame({"lower.adj": np.tanh(pair_z - wider), "upper.adj": np.tanh(pair_z + wider)})
    if y is not None:
        joint.insert(1, "r", table["r"])

    def labelled(values: Any) -> Any:
        if rows is None and columns is None:
            return values.item() if values.size == 1 else values
        return pd.DataFrame(values, rows, columns)

    adjusted = p_adjust(p[is_pair], adjust)
    if y is None:
        p.T[is_pair] = adjusted
    return CorrelationTests(
        {
            "r": labelled(r),
            "n": labelled(n) if np.ptp(n) else n.max(),
            "t": labelled(t),
            "p": labelled(p),
            "p.adj": adjusted if y is None else labelled(adjusted.reshape(p.shape)),
            "se": labelled(se),
            "ci": table if ci else None,
            "ci.adj": joint if ci else None,
        }
    )
