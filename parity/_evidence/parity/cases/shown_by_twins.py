"""The twins that print in a layout of their own: their figures, against R's components in the same order."""

import re
from collections.abc import Iterator
from typing import Any

from parity._evidence.boot.cases.boot import GAPPY, SKEWED, WITH_VARIANCE, boot, boot_ci
from parity._evidence.meta_data import studies
from parity._rsession.expressions import Call, Code, unquoted
from parity.validation._internal import Case, Contract

_FIGURE = r"(?<![\w.])-?\d+\.?\d*(?:e[-+]\d+)?|(?<=t)\d(?=\*)"
_OF_BOOT = """c(x$R, signif(rbind(seq_along(x$t0), x$t0, colMeans(x$t, TRUE) - x$t0,
  apply(x$t, 2, sd, na.rm = TRUE)), 7))"""
_OF_LIMITS = """c(x$R, sapply(Filter(is.matrix, x), function(limits)
  c(100 * limits[1], signif(tail(c(limits), 2), 4))))"""
_OF_LM = """with(x, c(signif(sigma, 4), df[2], signif(c(r.squared, adj.r.squared, fstatistic,
  pf(fstatistic[1], fstatistic[2], fstatistic[3], lower.tail = FALSE)), 4)))"""


def cases() -> Iterator[Case]:
    """Each case gives the result, R's code for its figures, and the line at which they start."""
    regression = Call("stats::lm", (unquoted("yi ~ dose + n"), studies(1, 8)))
    shown = {
        "boot": (boot(SKEWED, GAPPY, 20), _OF_BOOT, 0),
        "boot.ci": (boot_ci(boot(SKEWED, WITH_VARIANCE, 99), conf=0.8), _OF_LIMITS, 0),
        "summary.lm": (Call("stats::summary.lm", (regression,)), _OF_LM, -3),
    }
    for name, arguments in shown.items():
        yield Case(name, Call("parity::shown_by_twins", arguments), seed=1)


def _figures(result: Any, _in_r: str, first: int) -> list[float]:
    return [float(each) for each in re.findall(_FIGURE, "\n".join(repr(result).splitlines()[first:]))]


def _in_r(call: Call) -> Code:
    return Code("as.vector(eval(str2lang($2), list(x = $1)))", call.args[:2])


CONTRACTS = [Contract("parity::shown_by_twins", cases, python=_figures, in_r=_in_r)]
