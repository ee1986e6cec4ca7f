"""Twins of `Kappa`, with its methods, and of `assocstats` from the R package vcd."""

from parity.r.vcd._assocstats import assocstats
from parity.r.vcd._kappa import Kappa, confint, summary

__all__ = ["Kappa", "assocstats", "confint", "summary"]


def __dir__() -> list[str]:
    return __all__
