"""psych's descriptions of scores, and its tests of their correlations."""

from collections.abc import Iterator

import pandas as pd

from parity._rsession.expressions import Call, Code, r_function, unquoted
from parity.validation._internal import Case, Contract

SCORES = [3, 1, 4, 1.5, 5, 9, 2, 6, None, 35, 8, 2]
SITES, SHIFTS = list("babbaaCbaCCa"), [1, 2] * 6
STAFF = pd.DataFrame({"score": SCORES, "site": SITES, "shift": SHIFTS})


def describe_cases() -> Iterator[Case]:
    describe = r_function("psych::describe")
    yield Case("frame", describe(STAFF.assign(level=2, blank=float("nan"), paid=True)))
    yield Case("vector", describe(SCORES, trim=0.2, type=1, quant=[0.25, 0.9], IQR=True))
    yield Case("complete-rows", describe(STAFF[["score", "shift"]], False, ranges=False, type=2))
    yield Case("without-shape", describe(SITES, skew=False))
    yield Case("fast", describe([[1, 2], [4, 3], [9, 7]], fast=True))


def by_group_cases() -> Iterator[Case]:
    describe_by = r_function("psych::describeBy")
    yield Case("frame", describe_by(STAFF[["score", "site"]], SHIFTS, type=2))
    yield Case("one-table", describe_by(SCORES, SITES, mat=True, digits=2, skew=False))
    yield Case("column", describe_by(STAFF[["score", "shift"]], "shift", fast=True))
    yield Case("formula", describe_by(unquoted("score ~ site + shift"), data=STAFF, ranges=False))


def correlation_cases() -> Iterator[Case]:
    corr_test = r_function("psych::corr.test")
    scores = STAFF[["score", "shift"]].assign(seniority=[2, 1, 5, 2, 4, 9, 3, 4, 1, 7, 8, 4])
    yield Case("pairwise", corr_test(scores))
    yield Case("ranks", corr_test(scores, use="complete", method="spearman", adjust="bonferroni", alpha=0.2))
    yield Case(
        "two-sets",
        corr_test(scores[["score", "shift"]], scores[["seniority"]], method="kendall", adjust="BH"),
    )
    ranks = pd.DataFrame({"first": range(10), "second": [2, 0, 1, 5, 3, 9, 4, 7, 8, 6]})
    yield Case("ten-ranks", corr_test(ranks, method="spearman", ci=False))
    yield Case("vectors", corr_test(SHIFTS, scores["seniority"].tolist(), ci=False))


def _correlations_in_r(call: Call) -> Code:
    """R names the pairs by abbreviations, and the twin numbers them."""
    return Code(
        "local({x <- $1; if (length(x$ci)) rownames(x$ci) <- rownames(x$ci.adj) <- NULL; x})", (call,)
    )


def _groups_in_r(call: Call) -> Code:
    """R's list has a dimension for each grouping variable. Here each group is named for its levels."""
    names = "do.call(paste, c(unname(expand.grid(dimnames(x))), sep = ', '))"
    tables = f"setNames(lapply(seq_along(x), function(i) if (length(x[[i]])) as.matrix(x[[i]])), {names})"
    return Code(f"(function(x) if (is.data.frame(x)) x else {tables})($1)", (call,))


CONTRACTS = [
    Contract("psych::describe", describe_cases),
    Contract("psych::describeBy", by_group_cases, in_r=_groups_in_r),
    Contract(
        "psych::corr.test",
        correlation_cases,
        components=("r", "n", "t", "p", "p.adj", "se", "ci", "ci.adj"),
        excluded=dict.fromkeys(["ci2", "stars"], "These repeat `ci`, `p.adj` and `r` in other forms."),
        in_r=_correlations_in_r,
    ),
]
