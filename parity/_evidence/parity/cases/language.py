"""The part of R's language that the twins evaluate, and its random stream, against R itself."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from parity._evidence.meta_data import studies
from parity._rsession.expressions import Call, Code
from parity.r import base
from parity.r._internal import (
    STREAM,
    Node,
    lookup,
    model_matrix,
    parse_statement,
    seed_behind,
    texts,
    uniform_counts,
    updated,
)
from parity.validation._internal import Case, Contract

_DATA = pd.DataFrame({"x": [2, 0.5, np.nan, 3], "n": [0, 1, 1, -2], "arm": ["b", "a", "c", "b"]})
_EXPRESSIONS = (
    *("-x^2 + n", "2^-n^2", "x - n - 1 + x + n", "x / 2 * n / 4", "x + n * 2 - 1", "2 * x**3", "+x - -n"),
    *("-1:2", "2:-1 * 2", "1:2^2", "0.5:3", "n + 1:4", "n %in% 0:1 * 2", "2 * n %in% c(1, 3)"),
    *("!n > 0 & x > 1", "x > 1 | n == 1 & n < 0", "x < 1 & n | !x", "x >= 2 | n <= -2", "x + 1 != n + 3"),
    *(
        'arm == "b"',
        'arm %in% c("a", "c")',
        "is.na(x) + T - F",
        "ifelse(x > 1, n, -x)",
        "ifelse(n, 1e-2, 5L)",
    ),
    *(
        "abs(n) + sqrt(x) + log(x) + log2(x) + log10(x) + exp(n) + tanh(n) + pi",
        "atanh(x / 4) + qlogis(x / 4)",
    ),
    *("plogis(n) + pnorm(n) + qnorm(x / 4)", "n - mean(n)", "x - mean(x, na.rm = TRUE)"),
    *("scale(x)", "scale(n, scale = FALSE)", "scale(n, center = FALSE)"),
    *("poly(n, 2)", "poly(n, 2, raw = TRUE)", "cbind(x, 1, n)", "poly(n)"),
    *("x / 4 | n", "n | x / 4", "!n | n / 4", "x & n / 4", "1:2 %in% n"),
    *("log(x, 3)", "scale(x, 1, 2)", "median(n) + sd(n) + min(n) + max(x, na.rm = TRUE) + quantile(n, 0.3)"),
    *("splines::ns(x)", "splines::ns(x, 3)", "splines::ns(x, df = 3, intercept = TRUE)", "splines::bs(x)"),
    *("splines::ns(n / 2, knots = 0.1, Boundary.knots = c(-0.4, 0.4))", "splines::bs(x, 3, degree = 1)"),
    "splines::bs(n / 2, knots = 0.1, intercept = TRUE, Boundary.knots = c(-0.4, 0.4))",
    *("mean(x)", "n < 5 | n", "-x | 0", "0 | -x"),
)
_TEXTS = (
    "paste(arm, n)",
    'paste(n, x, sep = "-")',
    "paste0(c(1e5, 123456, 1e-4, 0.00012, -1 / 0, 0, 1 / 3))",
    "paste0(c(1 / 0, 99999, 0.001, 1234567.125, 2e5 / 3, 1e15 / 3, 1e-5 / 3, 1200000, 1e5 + 0.5))",
    "paste0(c(-0.001, -1e-4, -1e5, -99999, -0.5))",
    'paste(factor(arm, c("c", "b"), c("x", "y")), relevel(factor(arm), 2))',
)


def expression_cases() -> Iterator[Case]:
    for source in (*_EXPRESSIONS, *_TEXTS):
        yield Case(source, Call("parity::expressions_of_twins", (source, _DATA)))


def _value(source: str, data: pd.DataFrame) -> Any:
    value = lookup(source, data)
    return list(texts(value)) if source.startswith("paste") else np.asarray(value, float).ravel("F")


def _value_in_r(call: Call) -> Code:
    source = "local({x <- eval(str2lang($1), $2); if (is.character(x)) x else as.numeric(x)})"
    return Code(source, call.args)


_OPERATORS = ("=", "<-", "<<-", "->", "~", "|", "||", "&", "&&", "+", "-", "*", "/", "%in%", ":", "^", "**")
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_STATEMENTS = (
    *("f(a, b = 2L, , `c d` = 'x')[1, ]$e[[2]]", "x[a = 1]", "g(TRUE, FALSE, NA, .5e1)", "f()"),
    *("if (a) b else if (c) d", "for (i in 1:n) x = i", "while (a) b <- 1", "repeat x = 1"),
    *("function(a, b = 2) a <- b", "\\(x) x + 1", "{a\n-b; (c\n-d); f(e\n-g)\n(h)\n}", "a + b + c - +d + e"),
    *("a + b # a comment\n", "f(a, # one\n b) # two", "(a = b)", "if (a) c else d = e", "a <- +b + c"),
    r'"\x414"',
    r'"\u00e95\U0001F6001\u{3b1}\t"',
)


def syntax_cases() -> Iterator[Case]:
    """Every operator beside every other, but for two comparisons, which R refuses."""
    every = (*_OPERATORS, *_COMPARISONS)
    pairs = [*product(_OPERATORS, every), *product(_COMPARISONS, _OPERATORS)]
    sources = {
        "infix": [f"a {first} b {second} c" for first, second in pairs],
        "prefix": [f"{first}a {second} b" for first, second in product("~!-+", every)],
        "statements": list(_STATEMENTS),
    }
    return (Case(name, Call("parity::syntax_of_twins", (each,))) for name, each in sources.items())


def _tree(node: Node) -> str:
    """In prefix notation. R has `=` and `<-` as two functions, and nests a long sum."""
    if node.kind in ("name", "constant"):
        return texts([node.value])[0]
    parts = [f"{label}={_tree(part)}" for label, part in zip(node.labels, node.parts, strict=True)]
    while node.is_operator("+") and len(parts) > 2:
        parts[:2] = [f"=(+ {parts[0]} {parts[1]})"]
    return f"({' '.join([node.value, *parts])})"


_TREES_IN_R = """local({
  tree <- function(x) {
    if (!is.call(x)) return(paste(as.character(x)))
    head <- sub("^=$", "<-", as.character(x[[1]]))
    parts <- if (head == "function") c(as.list(x[[2]]), list(x[[3]])) else as.list(x)[-1]
    parts <- paste0(names(parts), "=", lapply(parts, tree))[seq_along(parts)]
    paste0("(", paste(c(head, parts), collapse = " "), ")")
  }
  sapply(lapply($1, str2lang), tree)})"""

_FORMULAS = (
    *(
        "(dose + n + blind)^2",
        "(dose + n + w + year)^3 - n:w",
        "(dose + n)^5",
        "arm / dose",
        "(dose + n) / w",
    ),
    *("arm * blind - 1", "0 + dose:arm", "-1 + arm:blind", "dose - 0", "blind:arm + arm", "-dose + n"),
    *("rank", "rank * dose", "poly(dose, 2) + cbind(n, total = n + w)", "relevel(factor(arm), 3)"),
    *("splines::ns(dose, 2) * blind", "factor(arm, ordered = TRUE)"),
    *("I(cbind(n + 1, w + 1) / 2)", "I(n - dose) + log(w)"),
    *('I(-dose^2 / (n - 1)) + I(arm == "b") + I(dose > 4) + scale(n, scale = FALSE)',),
)


def design_cases() -> Iterator[Case]:
    data = studies(4, 6).assign(rank=pd.Categorical(list("pqrstu"), ordered=True))
    for formula in _FORMULAS:
        yield Case(formula, Call("parity::designs_of_twins", (f"~ {formula}", data)))
    for change in ("~ . - dose", "exp(.) ~ . * n - 1"):
        yield Case(change, Call("parity::designs_of_twins", ("yi ~ dose + w", data, change)))


def _design(formula: str, data: pd.DataFrame, change: str | None = None) -> dict[str, Any]:
    formula = updated(formula, change) if change else formula
    design = model_matrix(formula, data, len(data))
    found = {"columns": design.columns, "names": list(design.names), "intercept": design.intercept}
    return found | {"response": formula.partition("~")[0].strip()}


def _design_in_r(call: Call) -> Code:
    source = """local({f <- as.formula($1); if (!is.null($3)) f <- update(f, as.formula($3))
      x <- model.matrix(f, $2); own <- colnames(x) != "(Intercept)"
      list(columns = unname(x[, own, drop = FALSE]), names = colnames(x)[own], intercept = !all(own),
           response = if (length(f) > 2) deparse(f[[2]]) else "")})"""
    return Code(source, (*call.args, None)[:3])


def count_cases() -> Iterator[Case]:
    """R inverts a binomial distribution whose mean is below 30, and otherwise draws by rejection."""
    yield Case("inversion", Call("parity::counts_of_twins", ([0, 1, 2, 5, 40, 59, 89], 5)), seed=3)
    yield Case("rejection", Call("parity::counts_of_twins", ([90, 100, 131, 700, 20000], 800)), seed=3)


def _counts(sizes: list[int], repeats: int) -> dict[str, Any]:
    """Sums that any one draw would change, and the stream's next number."""
    counts = uniform_counts(sizes * repeats, 3)
    return {"sums": np.arange(1, len(counts) + 1) @ counts, "next": STREAM.uniform(1)}


def _counts_in_r(call: Call) -> Code:
    source = """local({x <- sapply(rep($1, $2), function(size) rmultinom(1, size, rep(1, 3)))
      list(sums = c(x %*% seq_len(ncol(x))), `next` = runif(1))})"""
    return Code(source, call.args)


def rounding_cases() -> Iterator[Case]:
    values = [9.35, 7.45, 0.15, -0.25, 2.5, 3.5, 1234.5678, 1e15 + 0.5, np.nan]
    for digits in (-2, 0, 1, 3):
        yield Case(f"{digits}-decimals", Call("parity::rounding_of_twins", (values, digits)))


_HELPERS: dict[str, Callable[[Any], Any]] = {
    "as.character": base.as_character,
    "paste": lambda x: base.paste(x, pd.Series(["a", "b"]), 1e5),
    "factor": lambda x: base.factor(x).cat.categories,
    "ordered": lambda x: base.factor(x, ordered=True).cat.ordered,
    "round": lambda x: base.round(np.array(x), -1),
}
_HELPERS_IN_R = """switch($1, as.character = as.character($2), paste = paste($2, c("a", "b"), 1e5),
  factor = levels(factor($2)), ordered = is.ordered(factor($2, ordered = TRUE)), round = round($2, -1))"""


def helper_cases() -> Iterator[Case]:
    """The functions of base R that translated scripts call."""
    values = {
        "as.character": ([1, 0.1 + 0.2, np.nan, 1e5], 2.5),
        "paste": ([1.5, np.nan, 3],),
        "factor": (["b", "É", "a", "e", "€", "1", "_", "é", "è", "B", "ea", "α"],),
        "ordered": (["b", "a"],),
        "round": ([14, 15, 25, -36],),
    }
    for name, each in values.items():
        for number, x in enumerate(each, 1):
            yield Case(f"{name}-{number}", Call("parity::helpers_of_twins", (name, x)))


def stream_cases() -> Iterator[Case]:
    """R draws an index from one, two or three words, as the number of choices needs."""
    for seed, choices in ((1, 2**15), (-7, 2**15 + 1), (2027, 10**10)):
        yield Case(f"{choices}-choices", Call("parity::stream_of_twins", (seed, float(choices))), seed=seed)


def _draws(seed: int, choices: float) -> dict[str, Any]:
    found = {"seed": seed_behind(STREAM.state), "indices": STREAM.indices(int(choices), 5) + 1}
    return found | {"uniform": STREAM.uniform(2), "seed_after_draws": seed_behind(STREAM.state)}


def _draws_in_r(call: Call) -> Code:
    return Code("list(seed = $1, indices = sample.int($2, 5, replace = TRUE), uniform = runif(2))", call.args)


CONTRACTS = [
    Contract("parity::expressions_of_twins", expression_cases, python=_value, in_r=_value_in_r),
    Contract(
        "parity::syntax_of_twins",
        syntax_cases,
        python=lambda sources: [_tree(parse_statement(source).parts[-1]) for source in sources],
        in_r=lambda call: Code(_TREES_IN_R, call.args),
    ),
    Contract("parity::designs_of_twins", design_cases, python=_design, in_r=_design_in_r),
    Contract("parity::counts_of_twins", count_cases, python=_counts, in_r=_counts_in_r),
    Contract(
        "parity::rounding_of_twins",
        rounding_cases,
        python=base.round,
        in_r=lambda call: Call("round", call.args),
    ),
    Contract(
        "parity::helpers_of_twins",
        helper_cases,
        python=lambda name, x: _HELPERS[name](x),
        in_r=lambda call: Code(_HELPERS_IN_R, call.args),
    ),
    Contract("parity::stream_of_twins", stream_cases, python=_draws, in_r=_draws_in_r),
]
