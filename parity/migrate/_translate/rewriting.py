"""R's shorthands, as the plainer R that they stand for."""

from parity.errors import UnsupportedError
from parity.r._internal import EMPTY, Node

PIPES = ("%>%", "|>")
_PASSES_ON = (
    "print",
    "glimpse",
    "view",
    "write_csv",
    "write_csv2",
    "write_tsv",
    "write_excel_csv",
    "write_rds",
)
DOT = Node("name", ".")
PLACEHOLDERS = (DOT, Node("name", "_"))
DOTS = Node("name", "...")
NULL = Node("name", "NULL")


def unpiped(node: Node) -> Node:
    """`x %>% f(y)` as `f(x, y)`, and any other node as it is."""
    if node.kind != "operator" or node.value not in PIPES:
        return node
    left, step = node.parts
    if step.kind == "name":
        return Node("call", step.value, (left,))
    if any(part in PLACEHOLDERS for part in step.parts):
        return step._replace(parts=tuple(left if part in PLACEHOLDERS else part for part in step.parts))
    if step.kind != "call" or step.value == "{":
        return step
    return step._replace(parts=(left, *step.parts), keys=("", *step.labels))


def _passing_step(node: Node) -> Node | None:
    """The last step of a pipe that prints or writes its value and passes it on, as a call with that value."""
    step = unpiped(node._replace(value="%>%") if node.is_operator("%T>%") else node)
    is_passing = node.is_operator("%T>%") or str(step.value).rpartition(":")[2] in _PASSES_ON
    return step if is_passing and step.kind == "call" and step.parts else None


def in_turn(statement: Node, spare: Node) -> list[Node]:
    """`x %>% print() %>% f()` as `spare <- x; print(spare); f(spare)`. Most statements have no steps."""
    is_assignment = statement.is_operator("<-")
    node, later = statement.parts[1] if is_assignment else statement, list[Node]()
    while not ((is_assignment or later) and (step := _passing_step(node))) and not node.is_operator("%T>%"):
        if node.kind != "operator" or node.value not in PIPES:
            return []
        node, later = node.parts[0], [node, *later]
    step = _passing_step(node) or node
    rest = held = statement.parts[0] if is_assignment and not later else spare
    for pipe in later:
        rest = pipe._replace(parts=(rest, pipe.parts[1]))
    first = [Node("operator", "<-", (held, step.parts[0])), step._replace(parts=(held, *step.parts[1:]))]
    if is_assignment and not later:
        return first
    return [*first, statement._replace(parts=(statement.parts[0], rest)) if is_assignment else rest]


def unswitched(node: Node) -> Node:
    """`switch` on a name as a chain of `if`, and any other node as it is."""
    if not node.is_call("switch"):
        return node
    subject, cases = node.parts[0], list(zip(node.labels[1:], node.parts[1:], strict=True))
    chain = cases.pop()[1] if not cases[-1][0] else NULL
    if not cases or not all(label for label, _ in cases):
        raise UnsupportedError("`switch` has a translation only where its cases have names")
    branches: list[tuple[list[Node], Node]] = [([], EMPTY)]
    for label, value in cases:  # A case without a value takes that of the next one.
        branches[-1] = ([*branches[-1][0], Node("constant", label)], value)
        if value != EMPTY:
            branches.append(([], EMPTY))
    for names, value in reversed(branches[:-1]):
        among = ("==", names[0]) if len(names) == 1 else ("%in%", Node("call", "c", tuple(names)))
        chain = Node("call", "if", (Node("operator", among[0], (subject, among[1])), value, chain))
    return chain


def with_dots(node: Node, dots: list[tuple[str, Node]]) -> Node:
    """With these arguments in place of each `...`."""
    pairs = [
        pair
        for label, part in zip(node.labels, node.parts, strict=True)
        for pair in (dots if part == DOTS else [(label, with_dots(part, dots))])
    ]
    keys = tuple(label for label, _ in pairs)
    return node._replace(parts=tuple(part for _, part in pairs), keys=keys if any(keys) else ())


def without_return(body: Node) -> Node:
    """The body of a handler, whose last statement gives its value."""
    if body.is_call("return"):
        return body.parts[0] if body.parts else NULL
    code = [part for part in body.parts if part.kind != "comment"]
    if body.is_call("{"):
        return body._replace(parts=(*code[:-1], without_return(code[-1]))) if code else NULL
    return body


def embraced(node: Node) -> Node | None:
    """The parameter in rlang's `{{ x }}`, which stands for the column that the caller named."""
    if not (node.is_call("{") and len(node.parts) == 1 and node.parts[0].is_call("{")):
        return None
    inner = node.parts[0].parts
    return inner[0] if len(inner) == 1 and inner[0].kind == "name" else None


def guarded(call: Node, function: Node) -> Node:
    """The `function` that purrr's `possibly` is given, with a handler that returns `otherwise`."""
    otherwise = dict(zip(call.labels, call.parts, strict=True)).get("otherwise") or (*call.parts, NULL)[1]
    handler = Node("call", "function", (EMPTY, otherwise), ("error", ""))
    body = Node("call", "tryCatch", (function.parts[-1], handler), ("", "error"))
    return function._replace(parts=(*function.parts[:-1], body))
