"""Twins of the R package psych: its coefficients of reliability, and its descriptions of scores."""

from parity.r.psych._alpha import alpha, summary
from parity.r.psych._cohen_kappa import cohen_kappa
from parity.r.psych._corr_test import corr_test
from parity.r.psych._describe import describe, describeBy
from parity.r.psych._icc import ICC
from parity.r.psych._reverse_code import reverse_code

__all__ = ["ICC", "alpha", "cohen_kappa", "corr_test", "describe", "describeBy", "reverse_code", "summary"]


def __dir__() -> list[str]:
    return __all__
