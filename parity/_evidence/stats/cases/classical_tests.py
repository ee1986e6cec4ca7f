"""R's classical tests: every number that their twins give."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from parity._evidence.meta_data import studies, with_gaps
from parity._rsession.expressions import Call, Code, r_function, unquoted
from parity.r import base
from parity.validation._internal import APPROXIMATE_SCORES, CLOSED_FORM, ITERATIVE, Case, Contract

X, Y = (studies(seed, k)["yi"].tolist() for seed, k in ((1, 9), (2, 9)))
TIED, ALSO_TIED = [3, 1, 4, 1, 5, 0, 2, 6, 5, None], [2, 7, 1, 1, None, 8, 2, 8, 4, 5]
BY_GROUP, GROUPS = unquoted("yi ~ blind"), with_gaps()[["yi", "blind", "arm"]]

_NUMBERS = ("statistic", "parameter", "p.value", "conf.int", "estimate")


def _location_cases(test: Callable[..., Call]) -> Iterator[Case]:
    yield Case("one-sample", test(X))
    yield Case("two-samples", test(X, Y[:6]))
    yield Case("paired", test(X, Y, paired=True))
    yield Case("formula", test(BY_GROUP, data=GROUPS))
    for side in ("less", "g"):
        yield Case(f"one-sample-{side}", test(TIED, alternative=side, mu=2))
        yield Case(f"two-samples-{side}", test(X, Y, side, 0.25))
        yield Case(f"ties-{side}", test(TIED, ALSO_TIED, side, -1))
    yield Case("paired-with-gaps", test(TIED, ALSO_TIED, paired=True, mu=-1))
    yield Case("refuses-unequal-pairs", test(X, Y[:6], paired=True))
    yield Case("refuses-three-groups", test(unquoted("yi ~ arm"), data=GROUPS))
    yield Case("refuses-no-values", test([np.nan, np.nan]))


def t_cases() -> Iterator[Case]:
    test = r_function("stats::t.test")
    yield from _location_cases(test)
    yield Case("equal-variances", test(X, Y[:6], **{"var.equal": True, "conf.level": 0.8}))
    yield Case("against-one-value", test(X, Y[:1], **{"var.equal": True}))
    yield Case("two-values", test(X[:2]))
    yield Case("refuses-one-value", test(X, Y[:1]))
    yield Case("refuses-constant", test([2, 2, 2]))


def wilcox_cases() -> Iterator[Case]:
    test, many = r_function("stats::wilcox.test"), np.arange(1, 51) * (-1.0) ** (np.arange(50) % 3)
    yield from _location_cases(test)
    yield Case("49-values", test(many[:49]))
    yield Case("50-values", test(many))
    yield Case("50-values-exact", test(many, exact=True))
    yield Case("50-in-the-second", test(X, many))
    yield Case("approximate", test(X, Y, exact=False, correct=False))
    yield Case("one-value-each", test(X[:1], Y[:1]))
    yield Case("a-zero", test([*X, 0]))
    yield Case("equal-but-for-sign", test([1, -1, 2, 3, 4]))
    yield Case("only-zeros", test([0, 0, 0]))
    yield Case("only-zeros-less", test([0, 0, 0], alternative="less"))


def correlation_cases() -> Iterator[Case]:
    test = r_function("stats::cor.test")
    yield Case("Pearson", test(X, Y))
    yield Case("gaps", test(TIED, ALSO_TIED, "less", **{"conf.level": 0.8}))
    yield Case("three-pairs", test(X[:3], Y[:3], "greater"))
    yield Case("four-pairs", test(X[:4], Y[:4]))
    yield Case("Spearman", test(X, Y, method="spearman", exact=False))
    yield Case("Spearman-ties", test(X, TIED[:9], "greater", "s"))
    yield Case("refuses-two-pairs", test(X[:2], Y[:2]))
    yield Case("refuses-one-pair", test(X[:1], Y[:1], method="kendall"))
    for n in (6, 10, 49, 50):
        x, y = (studies(seed, n)["yi"].round(9).tolist() for seed in (n, n + 1))
        for side in ("two.sided", "less", "greater") if n < 49 else ("two.sided",):
            yield Case(f"Spearman-{n}-{side}", test(x, y, side, "spearman"))
            yield Case(f"Kendall-{n}-{side}", test(x, y, side, "kendall"))
    yield Case("Kendall-ties", test(X, TIED[:9], "less", "k"))


def kruskal_cases() -> Iterator[Case]:
    test = r_function("stats::kruskal.test")
    yield Case("formula", test(unquoted("yi ~ arm"), data=GROUPS))
    yield Case("ties", test(TIED, [*"abcabcab", None, "c"]))
    yield Case("two-groups", test(X, list("abababbba")))
    yield Case("refuses-one-group", test(X, ["a"] * 9))


def mcnemar_cases() -> Iterator[Case]:
    test = r_function("stats::mcnemar.test")
    yield Case("two-by-two", test([[12, 5], [1, 9]]))
    yield Case("symmetric", test([[12, 5], [5, 9]]))
    yield Case("uncorrected", test([[12, 5], [1, 9]], correct=False))
    yield Case("three-by-three", test([[12, 5, 3], [7, 9, 11], [0, 2, 6]]))
    yield Case("never-confused", test([[12, 5, 0], [7, 9, 11], [0, 2, 6]]))
    yield Case("ratings", test([*"aabbabab", None], [*"abbbbbab", "a"]))
    yield Case("refuses-oblong", test([[12, 5, 3], [7, 9, 11]]))


def adjustment_cases() -> Iterator[Case]:
    for method in ("holm", "hochberg", "bonferroni", "BH", "BY", "none"):
        yield Case(method, Call("stats::p.adjust", ([0.04, 0.001, np.nan, 0.6, 0.04, 0.03, 0.7], method)))


def chi_squared_cases() -> Iterator[Case]:
    test = r_function("stats::chisq.test")
    yield Case("two-by-two", test([[12, 5], [7, 9]]))
    yield Case("nearly-independent", test([[10, 10], [10, 11]]))
    yield Case("uncorrected", test([[12, 5], [7, 9]], correct=False))
    yield Case("two-by-three", test([[12, 5, 3], [7, 9, 11]]))
    yield Case("counts", test([12, 5, 9]))
    yield Case("shares", test([12, 5, 9], p=[0.5, 0.3, 0.2]))
    yield Case("variables", test([*"aabbabab", None, "b"], [1, 2, 2, 2, 1, 3, 1, 3, 1, None]))
    yield Case("empty-row", test([[12, 3], [0, 0], [7, 11]]))
    yield Case("empty-column", test([[12, 0, 3], [7, 0, 11]]))
    yield Case("refuses-negative", test([12, -5, 9]))
    yield Case("refuses-one-level", test(list("aaaa"), [1, 2, 2, 1]))


def normality_cases() -> Iterator[Case]:
    test = r_function("stats::shapiro.test")
    for k in (3, 9, 30):
        yield Case(f"{k}-values", test(studies(5, k)["yi"].tolist()))
    yield Case("gaps", test(TIED))
    yield Case("refuses-two-values", test(X[:2]))
    yield Case("refuses-constant", test([2, 2, 2]))


def binomial_cases() -> Iterator[Case]:
    test = r_function("stats::binom.test")
    yield Case("two-sided", test(7, 20, 0.2))
    yield Case("successes-and-failures", test([9, 4], alternative="g", **{"conf.level": 0.8}))
    yield Case("none", test(0, 6, alternative="less"))
    yield Case("refuses-too-many", test(7, 6))


def fisher_cases() -> Iterator[Case]:
    test = r_function("stats::fisher.test")
    yield Case("two-by-two", test([[12, 5], [7, 9]]))
    yield Case("empty-cell", test([[6, 0], [2, 5]], alternative="greater", **{"conf.level": 0.8}))
    yield Case("empty-row", test([[0, 0], [2, 5]]))
    yield Case("three-by-four", test([[12, 5, 3, 1], [7, 9, 11, 2], [0, 2, 6, 4]]))
    yield Case("variables", test([*"aabbabab", None, "b"], [1, 2, 2, 2, 1, 3, 1, 3, 1, None]))
    yield Case("refuses-vector", test([12, 5, 9]))


def _tighten_fisher(call: Call) -> Code:
    """R's own function, with a `uniroot` that runs to full precision."""
    solver = "list(uniroot = function(...) uniroot(..., tol = 1e-15))"
    tight = f"`environment<-`(stats::fisher.test, list2env({solver}, parent = asNamespace('stats')))"
    return Code(f"local({{tight <- {tight}; $1}})", (Call("tight", call.args, call.kwargs),))


def proportion_cases() -> Iterator[Case]:
    test = r_function("stats::prop.test")
    yield Case("one", test(7, 20, 0.2))
    yield Case("none", test(0, 6, alternative="less"))
    yield Case("all", test(6, 6, correct=False, **{"conf.level": 0.8}))
    yield Case("near-the-null", test(10, 21, 0.49, "greater"))
    yield Case("two", test([15, 25], [50, 52], alternative="less"))
    yield Case("nearly-equal", test([[10, 10], [10, 11]]))
    yield Case("three", test([15, 25, 9], [50, 52, 40]))
    yield Case("refuses-too-many", test(7, 6))


def variance_cases() -> Iterator[Case]:
    test = r_function("stats::var.test")
    yield Case("formula", test(BY_GROUP, data=GROUPS))
    yield Case("less", test(X, TIED, 0.5, "less", **{"conf.level": 0.8}))
    yield Case("greater", test(X, Y[:6], alternative="greater"))
    yield Case("refuses-one-value", test(X, Y[:1]))


def bartlett_cases() -> Iterator[Case]:
    test = r_function("stats::bartlett.test")
    yield Case("formula", test(BY_GROUP, data=GROUPS))
    yield Case("groups", test(TIED, [*"abcabcab", None, "c"]))
    yield Case("refuses-a-group-of-one", test(X, list("aaaabbbbc")))


def friedman_cases() -> Iterator[Case]:
    test = r_function("stats::friedman.test")
    yield Case("ties-and-gaps", test(np.array([TIED, ALSO_TIED, TIED[::-1]], dtype=float).T))
    yield Case("two-treatments", test(np.transpose([X, Y])))


def smirnov_cases() -> Iterator[Case]:
    test, many = r_function("stats::ks.test"), np.arange(100) % 13
    yield Case("two-samples", test(X, Y[:6]))
    yield Case("ties", test(TIED, ALSO_TIED))
    yield Case("large", test(many, many**2 / 12))
    yield Case("normal", test(X, "pnorm", 0.2, 0.5))
    yield Case("normal-with-ties", test(TIED, "pnorm", 1, 2))


def pairwise_cases() -> Iterator[Case]:
    test, groups = r_function("stats::pairwise.t.test"), list("bCa") * 3
    yield Case("pooled", test(TIED, [*groups, "a"]))
    yield Case("unpooled", test(X, groups, "BH", **{"pool.sd": False}))
    yield Case("paired", test(X, groups, "none", paired=True))


def _numbers_in_r(call: Call) -> Code:
    return Code("(function(x) lapply(x[intersect($2, names(x))], as.vector))($1)", (call, _NUMBERS))


def _with_expected_counts(call: Call) -> Code:
    return Code("lapply($1[$2], unname)", (call, (*_NUMBERS[:3], "expected")))


def hypothesis_test(name: str, cases: Callable[[], Iterator[Case]], **settings: Any) -> Contract:
    """The contract of a function that returns an `htest`."""
    fields: dict[str, Any] = {
        "python": getattr(base, name.replace(".", "_")),
        "in_r": _numbers_in_r,
        "excluded": {
            "method": "the name of the test, in words",
            "alternative": "the argument, spelt in full",
        },
        "tolerances": {"p.value": CLOSED_FORM.tail()},
    }
    return Contract(f"stats::{name}", cases, **fields | settings)


CONTRACTS = [
    hypothesis_test("t.test", t_cases),
    hypothesis_test("wilcox.test", wilcox_cases),
    hypothesis_test("cor.test", correlation_cases),
    hypothesis_test("chisq.test", chi_squared_cases, in_r=_with_expected_counts),
    hypothesis_test("kruskal.test", kruskal_cases),
    hypothesis_test("mcnemar.test", mcnemar_cases),
    Contract("stats::p.adjust", adjustment_cases, python=base.p_adjust),
    hypothesis_test("binom.test", binomial_cases),
    hypothesis_test("fisher.test", fisher_cases, tighten=_tighten_fisher, tolerances={"*": ITERATIVE}),
    hypothesis_test("prop.test", proportion_cases),
    hypothesis_test("var.test", variance_cases),
    hypothesis_test("bartlett.test", bartlett_cases),
    hypothesis_test("friedman.test", friedman_cases),
    hypothesis_test("ks.test", smirnov_cases),
    Contract("stats::pairwise.t.test", pairwise_cases, python=base.pairwise_t_test, components=("p.value",)),
    hypothesis_test("shapiro.test", normality_cases, tolerances={"*": APPROXIMATE_SCORES}),
]
