"""Translate the R functions that calls got as arguments: a bootstrap's statistic, or a transformation.

describe.R has resolved the names from outside the function, so that it stands alone.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from parity._rsession.packages import TWINNED
from parity.errors import InputError, UnsupportedError
from parity.migrate._trace import twin_names
from parity.migrate._translate import definitions
from parity.migrate._translate.expressions import Traits
from parity.migrate._translate.script import ScriptState
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node, parse_statement


class _Library:
    """A module that is imported when it is first used. Most scripts need few of them."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)


def libraries() -> dict[str, Any]:
    """What a migrated script may import, under the names that it uses."""
    modules = {"np": "numpy", "pd": "pandas", "re": "re", "itertools": "itertools", "rdata": "rdata"}
    modules |= {"functools": "functools"}
    modules |= {name: f"scipy.{name}" for name in ("special", "stats")}
    modules |= {
        name: f"parity.r.{name}"
        for name in ("DescTools", "base", "caret", "dplyr", "graphics", "readxl", "tidyr", *TWINNED)
    }
    functions = {"Path": Path, "sink": lambda *path, **options: None}  # A trial diverts no output.
    return {name: _Library(module) for name, module in modules.items()} | functions


def _translator() -> Translator:
    return Translator.at_top(ScriptState(packages=TWINNED), libraries())


def known_function(name: str) -> str:
    """How Python spells one of R's mathematical functions, or a twin."""
    package, _, function = name.partition("::")
    if not function:
        t = _translator()
        return definitions.as_argument(t, Node("name", name), [t.py("0.5")], name).source
    spelt = function.replace(".", "_")
    if spelt not in twin_names(package):
        raise UnsupportedError(f"{name} has no twin")
    return f"{package}.{spelt}"


def definition(name: str, parameters: Sequence[str], body: Sequence[str], resampled: Any) -> str:
    """A `def` statement, from R's statements. `resampled` are the data of a statistic, or None."""
    try:
        block = parse_statement("\n".join(body))
    except (InputError, UnsupportedError):
        raise UnsupportedError("parity does not read all of its syntax") from None
    t = _translator()
    samples = [t.py("0.5")]
    if resampled is not None:
        rows = t.bind("rows", np.arange(len(resampled)), Traits(counts_from_zero=True))
        samples = [t.bind("resampled", resampled), rows]
    function = Node("call", "function", (*[EMPTY] * len(parameters), block), (*parameters, ""))
    return "\n".join(
        definitions.definition(t, name, function, dict(zip(parameters, samples, strict=False)))[0]
    )
