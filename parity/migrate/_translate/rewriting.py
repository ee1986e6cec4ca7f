"""R's shorthands, as the plainer R that they stand for."""

from parity.errors import UnsupportedError
from parity.r._internal import EMPTY, Node

PIPES = ("%>%", "|>")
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
