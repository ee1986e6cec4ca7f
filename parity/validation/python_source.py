"""Write Python source in which the user's names stay names, and the user's text stays text."""

import builtins
import keyword
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from parity._rsession.packages import TWINNED

WIDTH = 100
_RESERVED = {
    *TWINNED,
    "base",
    "np",
    "pd",
    "plt",
    "special",
    "stats",
    "graphics",
    "functools",
    "dplyr",
    "readxl",
    "caret",
    "DescTools",
    "tidyr",
    "rdata",
    "re",
    "sink",
    "FOLDER",
    "Path",
    "HERE",
    "load_data",
    "captured",
    *keyword.kwlist,
}


class Names:
    """Hands out Python variables, each once, as close to R's names as Python allows."""

    def __init__(self) -> None:
        self._taken: dict[str, int] = {}

    def take(self, wish: str) -> str:
        stem = re.sub(r"\W", "_", wish).strip("_")
        if not stem.isidentifier() or not stem.isascii():
            stem = "x_" + re.sub(r"\W", "", stem, flags=re.ASCII)
        if stem in _RESERVED or hasattr(builtins, stem):
            stem += "_"
        name = stem
        while name in self._taken:
            self._taken[stem] += 1
            name = f"{stem.rstrip('_')}_{self._taken[stem]}"
        self._taken[name] = 1
        return name


def literal(value: Any) -> str:
    """Source for a scalar, or for lists and dicts of them."""
    match value:
        case np.ndarray():
            return literal(value.tolist())
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case dict():
            return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
        case float() if not math.isfinite(value):
            return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
        case float() if value.is_integer() and abs(value) < 1e15:
            return repr(int(value))
        case str() if '"' not in value and "'" not in value:
            return f'"{repr(value)[1:-1]}"'
    return repr(value)


def call_source(function: str, arguments: Iterable[tuple[str, str]], prefix: str = "") -> str:
    """`prefix`, then a call with (R's label, source) arguments. An empty label makes one positional."""
    parts = []
    for label, source in arguments:
        name = label.replace(".", "_")
        is_name = name.isidentifier() and not keyword.iskeyword(name)
        parts.append(source if not label else f"{name}={source}" if is_name else f"**{{{label!r}: {source}}}")
    line = f"{prefix}{function}({', '.join(parts)})"
    if len(line) <= WIDTH or not prefix:
        return line
    return "\n".join([f"{prefix}{function}(", *(f"    {part}," for part in parts), ")"])


def comment(text: str) -> str:
    """One line of comment, whatever `text` holds."""
    return "# " + "".join(char if char.isprintable() else " " for char in text)
