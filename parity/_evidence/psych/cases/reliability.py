"""psych's alpha and intraclass correlations."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from parity._evidence.score_data import GRID, IDENTICAL, OFFSET, OPPOSED, SHROUT_FLEISS, WEAK, drawn
from parity._rsession.expressions import Call, Code, r_function
from parity.r import psych
from parity.validation._internal import CLOSED_FORM, LOOSE_SOLVER, Case, Contract, Rules

alpha, icc = r_function("psych::alpha"), r_function("psych::ICC")

_TABLES = ("total", "alpha.drop", "item.stats")

GAPS = drawn(8, 24, 4, missing=0.15)
REVERSED = drawn(9, 15, 4) * [1, 1, -1, 1] + [0, 0, 20, 0]
FRAME = pd.DataFrame(SHROUT_FLEISS, columns=list("abcd"))
LIKERT = pd.DataFrame(
    {"a": [1, 2, 4, 5, None, 3], "b": [4, 4, 2, 1, 3, 4], "c": [2, 1, 5, 4, 2, 3]}, index=list("uvwxyz")
)
COVARIANCES = np.array([[4, 2, 1.5], [2, 3, 1], [1.5, 1, 2]])
STALLING = [
    [8.7, 13, 10, 8.1], [None, 7.7, 11, 13], [11, 9.7, 12, 10], [14, 13, 13, 14], [7, 7.5, None, 11],
    [11, 8.4, 11, 12], [10, 14, 8.7, 9.5], [11, 11, 10, 10], [9.2, 12, 11, 9.6], [11, 12, 11, 10],
    [11, 12, 11, 9.7], [8.7, 11, 9.1, 9.4], [11, 12, 11, 10], [10, 16, 11, 11], [11, 8.4, 12, 8.8],
    [12, 14, 7.4, 13], [12, 12, 11, 11], [9.1, None, 8.2, 8.6], [12, 12, None, 11], [11, 14, 7.7, 11],
    [10, 9.3, 11, 10], [11, 12, 9.7, 9.7], [12, 12, 12, 12], [8.4, 8.8, 9.1, 7.3], [10, None, 9.1, 9.7],
    [11, 13, 13, 13],
]  # fmt: skip


def alpha_cases() -> Iterator[Case]:
    others = {"frame": FRAME, "square": SHROUT_FLEISS[:4], "opposed": OPPOSED, "identical": IDENTICAL}
    for name, x in (GRID | others | {"reversed": REVERSED}).items():
        yield Case(name, alpha(x))
    for use in ("pairwise", "complete.obs", "na.or.complete", "everything", "all.obs"):
        yield Case(f"use-{use}", alpha(GAPS, use=use))
    for impute in ("mean", "median"):
        yield Case(f"impute-{impute}", alpha(GAPS, impute=impute))
    yield Case("keys", alpha(REVERSED, keys=[1, 1, -1, 1], title="Scale 1"))
    yield Case("check-keys", alpha(REVERSED, **{"check.keys": True, "warnings": False}))
    gapped = [[8.6, 10, 13, 13], [None, 7, 8, 8.3], [10, 11, 11, 11]]
    yield Case("check-keys-is-pairwise", alpha(gapped, use="complete.obs", **{"check.keys": True}))
    yield Case("check-keys-first-reversed", alpha(REVERSED[:, [2, 0, 1, 3]], **{"check.keys": True}))
    yield Case("nearly-symmetric", alpha(np.add(COVARIANCES, 0.5 * np.tri(len(COVARIANCES), k=-1))))
    yield Case("keys-and-check", alpha(REVERSED, [1, -1, 1, 1], **{"check.keys": True}))
    agreeing = [[9.4, 10, 13, 6.8], [11, 12, 14, 8.4], [9.4, 12, 12, 7.8]]
    yield Case("keys-and-nothing-to-check", alpha(agreeing, [1, -1, 1, 1], **{"check.keys": True}))
    yield Case("constant-total", alpha([[3, 2], [2, 3], [3, 2]]))
    yield Case(
        "above-one", alpha([[7.8, None, 9.5, 9.2], [12.47, 11.7, 14.74, None], [12.58, None, 15.01, 13.6]])
    )
    yield Case("symmetric-scores", alpha([[2, 2, 2, 1], [2, 2, None, 1], [2, 1, 1, 2]]))
    yield Case("too-few-keys", alpha(SHROUT_FLEISS, keys=[1, -1]))
    yield Case("covariances", alpha(COVARIANCES))
    yield Case("covariances-with-n", alpha(COVARIANCES, **{"n.obs": 40}))
    yield Case("covariances-rounded", alpha(np.add(COVARIANCES, 1e-14 * np.tri(len(COVARIANCES), k=-1))))
    yield Case("correlations", alpha([[1, 0.5, 0.4], [0.5, 1, 0.3], [0.4, 0.3, 1]], **{"n.obs": 40}))
    yield Case("scores-with-n", alpha(SHROUT_FLEISS, **{"n.obs": 40}))
    constant = np.column_stack([SHROUT_FLEISS, np.ones(6)])
    yield Case("constant-item", alpha(constant))
    yield Case("constant-item-kept", alpha(constant, delete=False))
    yield Case("sums", alpha(LIKERT, "b", cumulative=True, max=5))
    yield Case("one-scale-of-keys", alpha(LIKERT, {"calm": ["c", "-b"]}))
    yield Case("without-frequencies", alpha(LIKERT.assign(d=9), discrete=False, **{"check.keys": True}))
    yield Case("negative-variance", alpha([[1, 1, 0], [4, -1, 0], [2, -1, 2], [1, None, 1]]))
    yield Case("one-item", alpha(SHROUT_FLEISS[:, :1]))
    yield Case("one-subject", alpha(SHROUT_FLEISS[:1]))
    yield Case("text", alpha(SHROUT_FLEISS.astype(str)))


def _alpha_in_r(call: Call) -> Code:
    """psych wraps single numbers in data frames. Its tables take less room as matrices.

    Where only one item has few enough categories, `response.freq` is not that item's frequencies: it
    tabulates one score. The twin gives no such table.
    """
    bare = "a$feldt <- lapply(a$feldt, function(x) unname(unlist(x))); a$var.r <- unname(unlist(a$var.r))"
    bare += "; if (NROW(a$response.freq) == 1) a$response.freq <- NULL"
    return Code(f"local({{a <- $1; {bare}; a[$2] <- lapply(a[$2], as.matrix); a}})", (call, _TABLES))


def summary_cases() -> Iterator[Case]:
    """It returns nothing."""
    kappa = Code("psych::cohen.kappa($1)", ([[20, 5], [4, 15]],), python=psych.cohen_kappa)  # with its class
    for name, result in {"alpha": alpha(OFFSET), "ICC": icc(OFFSET, lmer=False), "kappa": kappa}.items():
        yield Case(name, Call("psych::summary.psych", (result,)))


def reversal_cases() -> Iterator[Case]:
    reverse_code = r_function("psych::reverse.code")
    yield Case("signs", reverse_code([-1, -1, 1], LIKERT))
    yield Case("names", reverse_code(["b"], LIKERT, mini=0, maxi=[5, 6, 7]))


def icc_cases() -> Iterator[Case]:
    for name, x in (GRID | {"frame": FRAME, "opposed": OPPOSED, "weak": WEAK}).items():
        yield Case(name, icc(x))
        yield Case(f"{name}-anova", icc(x, lmer=False))
    yield Case("identical-anova", icc(IDENTICAL, lmer=False))
    yield Case("gap-without-error", icc([[4, 4, 3], [2, None, 1]]))
    yield Case("no-rating-to-spare", icc([[3, 4], [1, None]]))
    yield Case("identical", icc(IDENTICAL))
    yield Case("identical-subjects-anova", icc([[10, 5, 6, 9]] * 2, lmer=False))
    yield Case("equal-subject-means-anova", icc([[1, 4], [3, 2], [1, 4]], lmer=False))
    yield Case("limit-near-the-pole-anova", icc([[1, 2, 3], [2, 3, 2]], lmer=False))
    yield Case("search-stalls", icc(STALLING))
    yield Case("flat-likelihood", icc(OFFSET[[2, 2, 1, 2, 1, 1, 4, 1, 2, 0, 1, 0]]))
    yield Case("alpha", icc(OFFSET, alpha=0.2))
    yield Case("alpha-anova", icc(OFFSET, False, 0.2, False))
    yield Case("gaps", icc(GAPS))
    yield Case("more-raters-than-subjects", icc(drawn(10, 5, 9, missing=0.2)))
    yield Case("no-complete-subject", icc(np.where(np.eye(3)[np.arange(18) % 3], np.nan, drawn(11, 18, 3))))
    yield Case(
        "gaps-without-rater-effects",
        icc((GAPS - np.nanmean(GAPS - np.nanmean(GAPS, 1)[:, None], 0)).round(1)),
    )
    yield Case("unrated-subject", icc(np.vstack([SHROUT_FLEISS, np.full(4, np.nan)])))
    yield Case("check-keys", icc(REVERSED, lmer=False, **{"check.keys": True}))
    yield Case(
        "check-keys-two-reversed",
        icc(REVERSED[:, [0, 1, 2, 3, 2, 0]] + drawn(3, 15, 6) // 3, lmer=False, **{"check.keys": True}),
    )
    yield Case("one-rater", icc(SHROUT_FLEISS[:, :1]))
    yield Case("one-subject", icc(SHROUT_FLEISS[:1]))


# A search by values alone finds a flat minimum to only six digits, so Newton's steps follow, on differences
# wide enough to rise above the rounding of the deviance. The deviance is even in each parameter, which can
# hold the search at 0 although that is no minimum; so it starts again from just beside it.
_TIGHTENED = """local({
  search <- function(par, fn, lower, upper, control, ...) {
    f <- function(p) fn(abs(p))
    settings <- list(rhobeg = 0.04, rhoend = 1e-9)
    for (again in 1:2) par <- minqa::bobyqa(pmax(par, 0.05), f, control = settings)$par
    for (j in 1:2) if (f(zero <- replace(par, j, 0)) < f(par) + 1e-11) par <- zero
    par <- abs(par); h <- diag(2e-3 * pmax(par, 0.5))
    slopes <- function(g, p) sapply(1:2, function(j) {
      rise <- function(by) g(p + by * h[, j]) - g(p - by * h[, j])
      (8 * rise(1) - rise(2)) / (12 * h[j, j])
    })
    try(silent = TRUE, {
      curvature <- slopes(function(p) slopes(f, p), par)
      for (again in 1:3) {
        step <- solve(curvature, slopes(f, par), tol = 0)
        if (all(abs(step) < diag(h))) par <- par - step
      }
    })
    list(par = abs(par), fval = f(par), conv = 0)
  }
  lme4 <- asNamespace("lme4"); on.exit(untrace("lmer", where = lme4))
  setting <- bquote(control <- lme4::lmerControl(.(search), calc.derivs = FALSE))
  trace("lmer", setting, print = FALSE, where = lme4)
  $1
})"""


def _tighten_lmer(call: Call) -> Call | Code:
    return Code(_TIGHTENED, (call,)) if call.argument("lmer", 3, True) else call


def _icc_tolerances(call: Call) -> Rules:
    """lmer searches without derivatives, so it finds the variances to about 1e-7."""
    if call.argument("lmer", 3, True):
        return {"*": LOOSE_SOLVER}
    return {"results[*,p]": CLOSED_FORM.one_minus_cdf(), "stats[p,*]": CLOSED_FORM.tail()}


CONTRACTS = [
    Contract(
        "psych::alpha",
        alpha_cases,
        components=(*_TABLES, "response.freq", "keys", "scores", "nvar", "feldt", "var.r", "title"),
        excluded={
            **dict.fromkeys(["boot", "boot.ci"], "The twin refuses `n.iter`."),
            **dict.fromkeys(["Unidim", "Fit"], "psych calls these experimental, and does not print them."),
        },
        in_r=_alpha_in_r,
    ),
    Contract("psych::summary.psych", summary_cases, generic="summary"),
    Contract("psych::reverse.code", reversal_cases),
    Contract(
        "psych::ICC",
        icc_cases,
        excluded={"summary": "R's model object, whose numbers are those of `stats` and `lme`."},
        tolerances=_icc_tolerances,
        tighten=_tighten_lmer,
    ),
]
