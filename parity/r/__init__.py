"""Twins: functions of R packages under R's names, spelt as rpy2's `importr` spells them.

`irr = importr("irr")` becomes `from parity.r import irr`.
"""

from importlib import import_module
from types import ModuleType

__all__ = [
    "DeltaMAN",
    "DescTools",
    "base",
    "boot",
    "caret",
    "clubSandwich",
    "dplyr",
    "graphics",
    "irr",
    "irrCAC",
    "meta",
    "metafor",
    "poLCA",
    "psych",
    "raters",
    "readxl",
    "tidyr",
    "vcd",
]


def __getattr__(name: str) -> ModuleType:
    """A package of twins is loaded when it is first used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return __all__
