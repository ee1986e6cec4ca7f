import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity._rsession.expressions import to_r
from parity._rsession.session import value_of
from parity._rsession.values import decode
from parity.errors import InputError, LimitError, UnsupportedError
from parity.r._language.evaluation import lookup
from parity.r._language.syntax import parse, parse_statement

FORMS = [
    "{} + {}",
    "{} - {}",
    "{} * {}",
    "{}/{}",
    "{}^{}",
    "{}:{}",
    "{} %in% {}",
    "{} & {}",
    "{} | {}",
    "({} <= {})",
]
FORMS += [
    "-{}",
    "({})",
    "f({}, k = {})",
    "g({})[{}, ]",
    "x[[{}]]",
    "x[y[{}]]",
    "({})$b",
    "(!{})",
    "(x <- {})",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b.c", "`d e`", "2", "0.5", "TRUE", '"s"']),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=12,
)
# The functions of a tree, each after its arguments. With the leaves in a fixed order, this gives its shape.
HEADS = """local({{
  heads <- function(x) if (!is.call(x)) "." else
    c(unlist(lapply(as.list(x)[-1], heads)), as.character(x[[1]]))
  tree <- str2lang({})
  list(deparse1(tree, backtick = TRUE), paste(heads(tree), collapse = " "))
}})"""


def heads(node):
    if node.kind in ("name", "constant"):
        return "."
    parts = list(map(heads, node.parts))
    if node.is_operator("+") and len(parts) > 2:  # We keep a sum flat.
        return " ".join([parts[0], *(f"{part} +" for part in parts[1:])])
    return " ".join([*parts, node.value])


@pytest.mark.live
@given(EXPRESSIONS)
def test_the_tree_and_its_text_are_r_s(r_session, text):
    tree = parse(text)
    assert [str(tree), heads(tree)] == list(decode(value_of(r_session.ask(HEADS.format(to_r(text))))))


@pytest.mark.parametrize("text", ["x[1]", "d$x", "x[[1]]", "x<-1", "other::sd(x)", "mad(x)", "c(a = 1)"])
def test_what_is_read_but_not_computed_is_unsupported(text):
    with pytest.raises(UnsupportedError, match="not supported"):
        lookup(text, {"x": [1, 2]})


@pytest.mark.parametrize("text", ["x[", "x[[1]", "x$", "f(x,", "x]"])
def test_broken_syntax_is_refused(text):
    with pytest.raises(InputError, match="unexpected"):
        parse(text)


def test_a_long_chain_of_subscripts_is_past_the_limit():
    with pytest.raises(LimitError, match="nested"):
        parse("x" + "[1]" * 100)


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("x = y <- 2", "(<- x (<- y 2))"),
        ("a |> f() -> b", "(<- b (|> a (f)))"),
        ("a %>%\n f(k = 1) %% 2 * 3", "(* (%% (%>% a (f 1)) 2) 3)"),
        ("{a\n-b\n(c)}", "({ a (- b) (( c))"),
        ("(a\n-b)", "(( (- a b))"),
        ("if (a && !b) {x} else if (c) y else z", "(if (&& a (! b)) ({ x) (if c y z))"),
        ("for (i in 1:3) x[[i]] = 2 ** i", "(for i (: 1 3) (<- ([[ x i) (^ 2 i)))"),
        ("f <- \\(x, n = 2) x + n", "(<- f (function  2 (+ x n)))"),
    ],
)
def test_a_statement_is_grouped_as_r_groups_it(text, tree):
    def grouped(node):
        is_leaf = node.kind in ("name", "constant")
        return str(node) if is_leaf else f"({' '.join([node.value, *map(grouped, node.parts)])})"

    assert [grouped(node) for node in parse_statement(text).parts] == [tree]


def test_comments_come_before_their_statement():
    block = parse_statement("# first\nx <- f(1, # within\n '#') # after\ny # last\n# end")
    assert list(map(str, block.parts)) == [
        "# first",
        "# within",
        "# after",
        'x <- f(1, "#")',
        "# last",
        "y",
        "# end",
    ]


def test_text_has_rs_escapes():
    assert parse(r"'\u03c42 \u{3c4}\x41\t\\d'").value == "τ2 τA\t\\d"
