"""Random draws, which are R's own."""

from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.grouping import by_group
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


@translates("set.seed")
def _set_seed(t: Translator, seed: Py) -> str:
    return f"base.set_seed({seed})"


@translates("sample", "sample.int")
def _sample(t: Translator, x: Node, size: Py | None = None, replace: bool = False) -> Py:
    values = t.positions(x)
    return values.like(f"base.sample({values}{keywords(size=size, replace=replace or None)})")


@translates("sample_n")
def _sample_rows(t: Translator, tbl: Py, size: Py, replace: bool = False) -> Py:
    options = keywords(size=size, replace=replace or None)
    return by_group(t, tbl, lambda t, rows: rows.through("base.sample", options), keeps_order=False)


@translates("slice_sample")
def _slice_sample(t: Translator, data: Py, *, n: Py, replace: bool = False) -> Py:
    return _sample_rows(t, data, n, replace)


@translates("runif")
def _uniform(t: Translator, n: Py, min: Py | None = None, max: Py | None = None) -> str:
    return f"base.runif({n}{keywords(min=min, max=max)})"


@translates("rnorm")
def _normal(t: Translator, n: Py, mean: Py | None = None, sd: Py | None = None) -> str:
    return f"base.rnorm({n}{keywords(mean=mean, sd=sd)})"
