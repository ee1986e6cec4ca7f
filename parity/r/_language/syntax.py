"""The one reader of R's syntax. Text is parsed into a tree of `Node`, and never executed.

It reads a formula, an argument that R evaluates in `data`, or a statement that is being migrated. As in R,
a block, a branch, a loop and a function are calls. What the functions and operators mean is not its concern.
"""

import math
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from parity.errors import InputError, LimitError, UnsupportedError
from parity.r._language.as_character import as_text

MAX_TOKENS = 2000
_MAX_SCRIPT_TOKENS = 200_000
_MAX_DEPTH = 60
_NAME = r"(?:[^\W\d]|\.)[\w.]*"
_TOKEN = re.compile(
    rf"""[^\S\n]*(?:
        (?P<number> (?:\d+\.?\d*|\.\d+) (?:[eE][-+]?\d+)? L? )
      | (?P<name> {_NAME} (?::::?{_NAME})? | `[^`]+` | _ )
      | (?P<text> "(?:[^"\\]|\\[\\"'`abfnrtvuUx])*" | '(?:[^'\\]|\\[\\"'`abfnrtvuUx])*' )
      | (?P<mark> %[^%\n]*% | <<?- | -> | \|> | && | \|\| | \*\* | \[\[ | [<>=!:]=
                | [-+*/^:~()<>=!&|,$@;\[\]{{}}\\] )
      | (?P<comment> \#.* )
      | (?P<newline> \n )
      | (?P<other> \S )
    )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:[uU]\{([0-9a-fA-F]+)\}|([uUx][0-9a-fA-F]+)|(.))")
_ESCAPED = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
# How tightly each operator binds, as in R's help page `Syntax`. Any `%name%` binds as `|>` does.
_INFIX = {"=": 1, "<-": 2, "<<-": 2, ":=": 2, "->": 3, "~": 4, "|": 5, "||": 5, "&": 6, "&&": 6}
COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_INFIX |= dict.fromkeys(COMPARISONS, 8)
_INFIX |= {"+": 9, "-": 9, "*": 10, "/": 10, "|>": 11, ":": 12, "^": 14, "**": 14}
_PREFIX = {"~": 4, "!": 7, "-": 13, "+": 13}
_RIGHT_TO_LEFT = ("=", "<-", "<<-", "^", "**")
_SYNONYMS = {"=": "<-", "**": "^"}
_CLOSING = {"[": "]", "[[": "]]"}
_CONSTANTS = {"TRUE": True, "FALSE": False, "NA": math.nan}


class Node(NamedTuple):
    """A name, a constant, or an operator, call or subscript with its `parts`.

    `value` is the name, the constant, the function's name or the mark. A bracket is the operator "(".
    A subscript is "[", "[[" or "$", and its first part is what it picks from. The call "{" holds statements
    and comments. The call "function" holds the parameters' defaults, under their names, and then the body.
    """

    kind: Literal["name", "constant", "operator", "call", "subscript", "comment"]
    value: Any
    parts: tuple["Node", ...] = ()
    keys: tuple[str, ...] = ()  # The names of the parts of a call or a subscript, "" where they have none.

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each part, or "" if it has none."""
        return self.keys or ("",) * len(self.parts)

    def is_operator(self, mark: str) -> bool:
        return self.kind == "operator" and self.value == mark

    def is_call(self, function: str) -> bool:
        return self.kind == "call" and self.value == function

    def walk(self) -> Iterator["Node"]:
        """This node, and every node below it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def __str__(self) -> str:
        """The text that R's `deparse` gives, which is how R names coefficients."""
        if self.kind == "name":
            is_plain = re.fullmatch(r"(?:(?:[^\W\d_]|\.)[\w.]*)?", self.value)
            return self.value if is_plain else f"`{self.value}`"
        if self.kind == "comment":
            return self.value
        if self.kind == "constant":
            return f'"{self.value}"' if isinstance(self.value, str) else as_text(self.value)
        parts = [f"{key} = {x}" if key else str(x) for key, x in zip(self.labels, self.parts, strict=True)]
        if self.is_call("for"):
            return "for ({} in {}) {}".format(*parts)
        if self.is_call("if"):
            return f"if ({parts[0]}) {' else '.join(parts[1:])}"
        if self.is_call("{"):
            return f"{{ {'; '.join(part for part in parts if not part.startswith('#'))} }}"
        if self.kind == "call":
            return f"{self.value}({', '.join(parts)})"
        if self.value in _CLOSING:
            return f"{parts[0]}{self.value}{', '.join(parts[1:])}{_CLOSING[self.value]}"
        if self.value == "(":
            return f"({parts[0]})"
        if len(parts) == 1:
            return f"{self.value}{parts[0]}"
        return (self.value if self.value in ("/", "^", ":", "$") else f" {self.value} ").join(parts)


EMPTY = Node("name", "")
"""An argument that is left out, as the second one in `x[i, ]`."""


class _Token(NamedTuple):
    kind: str
    text: str
    starts_line: bool = False
    comments: tuple[str, ...] = ()
    """Those on the lines just above it, and one that follows it on its line."""


def _tokens(text: str, limit: int) -> list[_Token]:
    tokens: list[_Token] = []
    starts_line, comments = True, []
    for count, found in enumerate(_TOKEN.finditer(text.strip())):
        if count == limit:
            raise LimitError(f"The expression is longer than the limit of {limit:,} symbols.")
        kind = str(found.lastgroup)
        if kind == "other":
            raise UnsupportedError(f"{found[kind]!r} is not supported in {text!r}; compute the column first.")
        if kind == "newline":
            starts_line = True
        elif kind == "comment" and starts_line:
            comments.append(found[kind].rstrip())
        elif kind == "comment":
            tokens[-1] = tokens[-1]._replace(comments=(*tokens[-1].comments, found[kind].rstrip()))
        else:
            tokens.append(_Token(kind, found[kind], starts_line, tuple(comments)))
            starts_line, comments = False, []
    return tokens


def _unescaped(found: re.Match[str]) -> str:
    braced, code, letter = found.groups()
    if letter:
        return _ESCAPED.get(letter, letter)
    if braced:
        return chr(min(int(braced, 16), sys.maxunicode))
    end = 1 + _HEX_DIGITS[code[0]]
    return chr(min(int(code[1:end], 16), sys.maxunicode)) + code[end:]


def _binding(mark: str) -> int:
    return _INFIX.get("|>" if mark.startswith("%") else mark, 0)


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise LimitError(f"The expression is nested more than {_MAX_DEPTH} deep.")


class _Parser:
    """A parser by precedence climbing. The next token is the last of `tokens`."""

    def __init__(self, text: str, limit: int) -> None:
        self.text = text
        self.tokens = [_Token("end", "")] * 2 + _tokens(text, limit)[::-1]
        self.in_braces = [False]  # For each open bracket: only within braces does a line end a statement.
        self.comments: list[str] = []

    @property
    def next_mark(self) -> str:
        token = self.tokens[-1]
        return token.text if token.kind == "mark" else ""

    @property
    def continuing_mark(self) -> str:
        """The next mark, unless it starts another statement."""
        return "" if self.in_braces[-1] and self.tokens[-1].starts_line else self.next_mark

    def take(self) -> _Token:
        self.comments += self.tokens[-1].comments
        return self.tokens.pop()

    def accept(self, mark: str) -> bool:
        if found := self.next_mark == mark:
            self.take()
        return found

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.fail()

    def fail(self) -> InputError:
        found = repr(self.tokens[-1].text) if self.tokens[-1].text else "end"
        return InputError(
            f"{self.text!r} is neither a column of `data` nor an R expression: unexpected {found}."
        )

    def whole(self, binding: int) -> Node:
        node = self.expression(binding, 0)
        if self.tokens[-1].kind != "end":
            raise self.fail()
        return node

    def expression(self, binding: int, depth: int) -> Node:
        """Read on for as long as the operators bind more tightly than `binding`."""
        left = self.subscripted(self.operand(depth), depth)
        while (own := _binding(mark := self.continuing_mark)) > binding:
            self.take()
            right = self.expression(own - 1 if mark in _RIGHT_TO_LEFT else own, depth + 1)
            if mark == "+" and left.is_operator("+") and len(left.parts) > 1:
                left = left._replace(parts=(*left.parts, right))  # A long sum costs no recursion.
            elif mark == "->":
                left = Node("operator", "<-", (right, left))
            else:
                left, depth = Node("operator", _SYNONYMS.get(mark, mark), (left, right)), depth + 1
        return left

    def operand(self, depth: int) -> Node:
        _check_depth(depth)
        kind, token = self.tokens[-1][:2]
        if kind == "end" or (kind == "mark" and token not in (*_PREFIX, "(", "{", "\\")):
            raise self.fail()
        self.take()
        if kind == "number":
            return Node("constant", float(token.removesuffix("L")))
        if kind == "text":
            return Node("constant", _ESCAPE.sub(_unescaped, token[1:-1]))
        if token == "{":
            return self.block(depth)
        if token == "(":
            inner = self.bracketed(depth)
            if inner.is_call("function") and self.continuing_mark == "(":  # It is called where it stands.
                self.take()
                parts, keys = self.arguments(")", depth)
                return Node("call", "(call)", (*parts, inner), (*keys, "(function)"))
            return Node("operator", token, (inner,))
        if token in ("function", "\\", "if", "for", "while", "repeat"):
            return self.control(token, depth + 1)
        if kind == "mark":
            return Node("operator", token, (self.expression(_PREFIX[token], depth + 1),))
        if token in _CONSTANTS:
            return Node("constant", _CONSTANTS[token])
        if self.continuing_mark == "(":
            self.take()
            return Node("call", token.strip("`"), *self.arguments(")", depth))
        return Node("name", token.strip("`"))

    def bracketed(self, depth: int) -> Node:
        """An expression, and the bracket that closes it."""
        self.in_braces.append(False)
        node = self.expression(0, depth + 1)
        self.in_braces.pop()
        self.expect(")")
        return node

    def block(self, depth: int) -> Node:
        """Each statement follows the comments that stand before it or within it."""
        outer, self.comments = self.comments, []
        self.in_braces.append(True)
        parts: list[Node] = []
        while not self.accept("}"):
            if not self.accept(";"):
                statement = self.expression(0, depth + 1)
                parts += [*(Node("comment", text) for text in self.comments), statement]
                self.comments = []
        parts += [Node("comment", text) for text in self.comments]
        self.in_braces.pop()
        self.comments = outer
        return Node("call", "{", tuple(parts))

    def control(self, word: str, depth: int) -> Node:
        if word == "repeat":
            return Node("call", word, (self.expression(0, depth),))
        self.expect("(")
        if word in ("function", "\\"):
            given, keys = self.arguments(")", depth)
            names = [key or part.value for key, part in zip(keys, given, strict=True)]
            defaults = [part if key else EMPTY for key, part in zip(keys, given, strict=True)]
            return Node("call", "function", (*defaults, self.expression(_INFIX["="], depth)), (*names, ""))
        parts = []
        if word == "for":
            parts.append(self.operand(depth))
            if self.tokens[-1].text != "in":
                raise self.fail()
            self.take()
        parts += [self.bracketed(depth), self.expression(0, depth)]
        if word == "if" and self.tokens[-1][:2] == ("name", "else"):
            self.take()
            parts.append(self.expression(0, depth))
        return Node("call", word, tuple(parts))

    def subscripted(self, whole: Node, depth: int) -> Node:
        while (mark := self.continuing_mark) in ("$", *_CLOSING):
            self.take()
            _check_depth(depth := depth + 1)
            if mark == "$":
                whole = Node("subscript", mark, (whole, self.operand(depth)))
                continue
            parts, keys = self.arguments("]", depth)
            if mark == "[[":
                self.expect("]")
            whole = Node("subscript", mark, (whole, *parts), ("", *keys))
        return whole

    def arguments(self, closing: str, depth: int) -> tuple[tuple[Node, ...], tuple[str, ...]]:
        """The arguments up to the closing bracket, and their names."""
        parts: list[Node] = []
        keys: list[str] = []
        self.in_braces.append(False)
        while not self.accept(closing):
            if parts:
                self.expect(",")
            is_named = self.tokens[-2][:2] == ("mark", "=")
            keys.append(self.take().text.strip("`\"'") if is_named else "")
            if is_named:
                self.take()
            is_left_out = self.next_mark in (",", closing)
            parts.append(EMPTY if is_left_out else self.expression(_INFIX["="], depth + 1))
        self.in_braces.pop()
        return tuple(parts), tuple(keys)


@lru_cache(maxsize=256)
def parse(text: str) -> Node:
    """The tree of one R expression."""
    return _Parser(text, MAX_TOKENS).whole(_INFIX["="])


def parse_statement(text: str) -> Node:
    """A statement of a script, which may be long, as a block that also holds its comments."""
    return _Parser(f"{{\n{text}\n}}", _MAX_SCRIPT_TOKENS).whole(0)
