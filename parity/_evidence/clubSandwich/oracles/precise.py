"""CR2 and its tests as Tipton and Pustejovsky (2015) define them, in 60 digits."""

from decimal import Decimal, localcontext
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import special

from parity._evidence.metafor.oracles.calls import innermost
from parity._evidence.oracles.refusal import unless_refused
from parity._rsession.expressions import Call, Code
from parity.validation._internal import REFUSES, AskR

_MOST_EFFECTS = 60  # The time grows as their cube.
_ZERO = Decimal("1e-35")
_INPUTS = """local({x <- $1; cluster <- eval(quote($2), x$data)[x$not.na]; M <- as.matrix(x$M)
list(y = c(x$yi), x = c(x$X), working = c(M), weights = c(if ($3) as.matrix(weights(x, type = "matrix"))),
  cluster = match(cluster, cluster), names = as.list(rownames(x$beta)), btt = x$btt, level = x$level)})"""

_exact = np.vectorize(Decimal, otypes=[object])


def _power(matrix: Any, exponent: str) -> Any:
    """Of a symmetric matrix, by Jacobi's rotations. Eigenvalues of 0 stay 0."""
    rest, vectors = matrix.copy(), _exact(np.eye(len(matrix)))
    for _, (i, j) in product(range(10), combinations(range(len(matrix)), 2)):
        if abs(rest[i, j]) > _ZERO**2:
            gap = (rest[j, j] - rest[i, i]) / (2 * rest[i, j])
            tangent = (1 / (abs(gap) + (gap**2 + 1).sqrt())).copy_sign(gap)
            turn = np.array([[1, tangent], [-tangent, 1]]) / (tangent**2 + 1).sqrt()
            for columns in (rest, rest.T, vectors):
                columns[:, [i, j]] = columns[:, [i, j]] @ turn
    return vectors * [x ** Decimal(exponent) if x > _ZERO else 0 for x in rest.diagonal()] @ vectors.T


class _PreciseSandwich:
    """Each cluster's adjusted score is a linear map of the effects."""

    def __init__(self, inputs: Any) -> None:
        y, cluster = _exact(inputs["y"]), np.asarray(inputs["cluster"])
        x, self.working = (_exact(inputs[name]).reshape(-1, len(y)).T for name in ("x", "working"))
        given = inputs.get("weights")
        weights = _power(self.working, "-1") if given is None else _exact(given).reshape(len(y), -1)
        to_beta = _power(x.T @ weights @ x, "-1") @ x.T @ weights
        to_residuals = _exact(np.eye(len(y))) - x @ to_beta
        self.maps = []
        for own in (cluster == label for label in np.unique(cluster)):
            root, rows = _power(self.working[np.ix_(own, own)], "0.5"), to_residuals[own]
            adjustment = root @ _power(root @ rows @ self.working @ rows.T @ root, "-0.5") @ root
            self.maps.append(to_beta[:, own] @ adjustment @ rows)
        self.beta = to_beta @ y
        self.covariance: Any = sum(np.outer(each @ y, each @ y) for each in self.maps)

    def df(self, tested: list[int]) -> Any:
        maps = [each[tested] for each in self.maps]
        whiten = _power(sum(each @ self.working @ each.T for each in maps), "-1")
        pairs = [whiten @ one @ self.working @ other.T for one, other in product(maps, repeat=2)]
        return len(tested) * (len(tested) + 1) / sum((p @ p).trace() + p.trace() ** 2 for p in pairs)

    def is_singular(self, tested: list[int]) -> bool:
        part = self.covariance[np.ix_(tested, tested)]
        return bool(round((part @ _power(part, "-1")).trace()) < len(tested))

    def joint_test(self, tested: list[int], null: Any) -> dict[str, Any]:
        gap, count, wishart = self.beta[tested] - _exact(null), len(tested), self.df(tested)
        wald, df = gap @ _power(self.covariance[np.ix_(tested, tested)], "-1") @ gap, wishart - count + 1
        statistic = float(max(df, 0) / wishart * wald / count)
        return {
            "QM": statistic,
            "QMdf[2]": float(df),
            "QMp": float(special.fdtrc(count, float(df), statistic)),
        }

    def t_tests(self, names: list[str], alpha: float) -> dict[str, Any]:
        beta, covariance = self.beta.astype(float), self.covariance.astype(float)
        se, df = np.sqrt(covariance.diagonal()), np.array([self.df([j]) for j in range(len(beta))], float)
        reach = -special.stdtrit(df, alpha / 2) * se
        parts = {"se": se, "ddf": df, "zval": beta / se, "pval": 2 * special.stdtr(df, -abs(beta / se))}
        pairs = product(enumerate(names), repeat=2)
        cells = {f"vb[{row},{column}]": covariance[i, j] for (i, row), (j, column) in pairs}
        return cells | parts | {"ci.lb": beta - reach, "ci.ub": beta + reach}


def _robust(call: Call) -> Call:
    return call.args[0] if call.function == "metafor::anova.robust.rma" else call


def corrects_few_effects(call: Call) -> bool:
    robust, data = _robust(call), innermost(call).argument("data")
    is_cr2 = robust.argument("clubSandwich") and robust.argument("vcov", default="CR2") == "CR2"
    return bool(is_cr2) and "X" not in call.kwargs and data is not None and len(data) <= _MOST_EFFECTS


@unless_refused
def in_sixty_digits(call: Call, r: AskR) -> Any:
    """R gives the effects, the design and the fitted covariance, and has no further part."""
    robust, model = _robust(call), innermost(call)
    is_weighted = bool(model.kwargs.keys() & {"weights", "W", "weighted"})
    inputs = r(Code(_INPUTS, (model, robust.argument("cluster", 1), is_weighted)))
    tested = [int(position) - 1 for position in np.atleast_1d((inputs if call is robust else r(call))["btt"])]
    try:
        with localcontext(prec=60), np.errstate(all="ignore"):
            sandwich = _PreciseSandwich(inputs)
            if call is not robust and sandwich.is_singular(tested):
                return REFUSES
            own = sandwich.t_tests(list(inputs["names"]), inputs["level"]) if call is robust else {}
            return own | sandwich.joint_test(tested, call.argument("rhs", default=0.0))
    except ArithmeticError:  # The clusters leave some contrast no variance, which other entries cover.
        return {}
