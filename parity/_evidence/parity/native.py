"""What the contracts of native functions share: R code that takes the same arguments, and a shared stream."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from parity._rsession.expressions import Call, Code, Unnamed, to_r
from parity.validation._internal import Case, Contract

Options = dict[str, Any]

_PRIME = 1_000_003
# Code that runs once is slower to compile than to interpret.
_CALL = (
    "(function() {{jit <- compiler::enableJIT(0); on.exit(compiler::enableJIT(jit)); "
    "eval(parse(text = $1)); do.call({}, c($2, $3))}})()"
)


@cache
def _lines(*names: str) -> Code:
    """The lines of the R files, as a vector of text in R."""
    folder = files(__package__) / "cases"
    return Code(to_r([line for name in names for line in (folder / name).read_text("utf-8").splitlines()]))


def native_contract(
    name: str,
    python: Callable[..., Any],
    cases: Callable[[], Mapping[str, Options] | Iterable[Case]],
    r_files: tuple[str, ...],
    r_function: str | None = None,
    **settings: Any,
) -> Contract:
    """The contract `parity::name`, in which `python` and a function of the R files get the same arguments.

    `cases` gives the arguments of each case by its name, or whole cases. `settings` are fields of `Contract`.
    """
    function = f"parity::{name}"

    def all_cases() -> Iterable[Case]:
        found = cases()
        if not isinstance(found, Mapping):
            return found
        return [Case(case, Call(function, (), options)) for case, options in found.items()]

    def in_r(call: Call) -> Code:
        source = _CALL.format(r_function or name)
        return Code(source, (_lines(*r_files), Unnamed(call.args), call.kwargs))

    return Contract(function, all_cases, python=python, in_r=in_r, **settings)


def fields(result: Any, names: str) -> Options:
    """The attributes of a result that `names` lists, with tables as bare numbers."""
    found = {name: getattr(result, name) for name in names.split()}
    return {
        name: value.to_numpy() if isinstance(value, pd.DataFrame | pd.Series) else value
        for name, value in found.items()
    }


def printed_figures(result: Any) -> list[float]:
    """The decimals and percentages that a result prints above its notes."""
    text = repr(result)
    for part in (result, *getattr(result, "sections", ())):
        for note in getattr(part, "notes", ()):
            text = re.sub(r"\s+".join(map(re.escape, note.split())).replace(r"\-", r"\-\s*"), "", text)
    return [float(each) for each in re.findall(r"-?\d+\.\d+(?:e-\d+)?|\d+(?=%)", text)]


class SharedStream(np.random.Generator):
    """A generator whose draws `stream.R` repeats, so that R works on the very same resamples.

    NumPy does not promise that its own streams last. This one is the cubes modulo a prime.
    """

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))
        self._drawn = 1000

    def random(self, size: Any) -> NDArray[np.float64]:  # type: ignore[override]
        steps = self._drawn + 1 + np.arange(np.prod(size), dtype=np.int64)
        self._drawn += len(steps)
        return ((steps**2 % _PRIME * steps % _PRIME * 48271 % _PRIME + 0.5) / _PRIME).reshape(size)

    def standard_normal(self, size: Any) -> NDArray[np.float64]:  # type: ignore[override]
        return special.ndtri(self.random(size))

    def integers(self, count: int, size: Any, dtype: Any = np.intp) -> Any:  # type: ignore[override]
        return (count * self.random(size)).astype(dtype)

    def multinomial(self, total: int, shares: Any, size: int) -> Any:  # type: ignore[override]
        drawn = np.cumsum(shares).searchsorted(self.random((size, total)))
        return (drawn[..., None] == np.arange(len(shares))).sum(axis=1)

    def permuted(self, values: Any, axis: int) -> Any:  # type: ignore[override]
        return np.take_along_axis(values, self.random(values.shape).argsort(axis=axis), axis)
