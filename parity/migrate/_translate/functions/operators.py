"""Arithmetic, comparisons and logic."""

from dataclasses import replace
from functools import reduce

import numpy as np

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions, definitions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.rewriting import embraced
from parity.migrate._translate.table import Dots, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node

_ARITHMETIC = {"+": "+", "-": "-", "*": "*", "/": "/", "^": "**", "%%": "%", "%/%": "//"}


def numbers(x: Py) -> Py:
    """Logicals as numbers, which NumPy would otherwise add up as `or`."""
    x = x.vector
    if x.is_text or x.is_factor or x.is_list:
        raise UnsupportedError("it computes with something other than numbers")
    return x.to(f"{x}.astype(float)") if x.is_logical and not x.is_scalar else x


def _arithmetic(mark: str) -> None:
    def combined(left: Py, right: Py) -> Py:
        left, right = conditions.paired(numbers(left), numbers(right))
        source, is_counts = (
            f"{left} {_ARITHMETIC[mark]} {right}",
            left.traits.is_counts or right.traits.is_counts,
        )
        return left.to(source, is_matrix=left.is_matrix or right.is_matrix, is_counts=is_counts)

    @translates(mark)
    def spelling(t: Translator, operands: Dots) -> Py:
        values = [t.translate(node) for _, node in operands]
        return reduce(combined, values) if len(values) > 1 else t.py(f"{mark}{numbers(values[0])}")


def _comparison(mark: str) -> None:
    @translates(mark)
    def spelling(t: Translator, left: Node, right: Node) -> Py:
        return conditions.kept(t, Node("operator", mark, (left, right)))


def _logic(mark: str) -> None:
    @translates(mark)
    def spelling(t: Translator, left: Node, right: Node) -> Py:
        if len(mark) == 2:
            return conditions.where(t, Node("operator", mark, (left, right)))
        return conditions.joined(t.translate(left), mark, t.translate(right))


for _mark in _ARITHMETIC:
    _arithmetic(_mark)
for _mark in conditions.OPPOSITE:
    _comparison(_mark)
for _mark in ("&", "|", "&&", "||"):
    _logic(_mark)


@translates(
    "(",
    "I",
    "identity",
    "invisible",
    "force",
    "suppressWarnings",
    "suppressMessages",
    "as.formula",
    "formula",
)
def _unchanged(t: Translator, x: Node) -> Py:
    return t.positions(x)


def _in_function(name: str) -> None:
    @translates(name)
    def spelling(t: Translator, parts: Dots) -> Py:
        """Python has no statements within an expression."""
        code = [node for _, node in parts if node.kind != "comment"]
        if name == "{" and t.frame is not None and (column := embraced(call_of(name, parts))):
            return t.translate(Node("call", "get", (column,)))
        if len(code) == 1 and name != "try" and definitions.is_expression(code[0]):
            return t.translate(code[0])
        body = call_of(name, parts) if name != "local" else code[0]
        return definitions.as_call(t, body, f"compute_{t.script.target or 'value'}")


for _name in ("{", "local", "try", "tryCatch"):
    _in_function(_name)


@translates("~")
def _formula(t: Translator, sides: Dots) -> Py:
    return t.constant(str(Node("operator", "~", tuple(node for _, node in sides))))


def _unquoted(t: Translator, node: Node) -> Py:
    """A bare name after `!!` is a variable, even if a column has that name."""
    return (replace(t, frame=None) if node.kind == "name" else t).translate(node)


@translates("!")
def _not(t: Translator, operand: Node) -> Py:
    if operand.is_operator("!"):  # rlang's `!!` takes a value as it is.
        return _unquoted(t, operand.parts[0])
    x = t.translate(operand)
    if not x.is_logical:
        return t.py(f"{x.vector} == 0")
    return conditions.negated(x)


@translates("xor")
def _either_one(t: Translator, x: Py, y: Py) -> str:
    return "{} ^ {}".format(*conditions.paired(x, y))


@translates("%in%", "is.element")
def _is_in(t: Translator, x: Py, table: Py) -> str:
    among = table.listed if table.is_scalar else table.flat if table.is_table or table.is_matrix else table
    if (x.is_factor or x.is_text) and not (among.is_text or among.is_factor):
        among = among.to(f"base.as_character({among})")
    elif among.is_text and not (x.is_factor or x.is_text):
        x = x.to(f"base.as_character({x})")
    return (
        f"{x} in {among if among.is_literal else f'list({among})'}"
        if x.is_scalar
        else f"{x.series}.isin({among})"
    )


@translates(":")
def _range(t: Translator, start: Py, end: Py) -> Py:
    first, last = start.scalar, end.scalar
    if first.source == "1" and last.value >= 1 and not last.is_literal:
        return t.py(f"np.arange({last})", counts_from_zero=True)
    step = 1 if last.value >= first.value else -1
    stop = repr(last.value + step) if last.is_literal else f"{last} {'+' if step > 0 else '-'} 1"
    if first.value != round(first.value) or last.value != round(last.value):
        raise UnsupportedError("it has a range whose ends are not whole")
    return t.py(f"np.arange({first}, {stop}{'' if step > 0 else ', -1'})")


@translates("%*%")
def _product(t: Translator, x: Py, y: Py) -> str:
    left, right = (f"{z}.to_numpy()" if z.is_table else z if z.is_matrix else z.array for z in (x, y))
    return f"{left} @ {right}"


@translates("if")
def _either(t: Translator, test: Node, yes: Py, no: Py | None = None) -> str:
    return f"{yes} if {conditions.single(t, test)} else {no}"


def _select(t: Translator, tests: list[Py], choices: list[Py], default: Py | None) -> str:
    """The first choice whose test holds. R turns numbers into text if any choice is text."""
    everything = [x for x in (*choices, default) if x is not None and x.source not in ("np.nan", "None")]
    is_text = any(x.is_text for x in everything)

    def choice(x: Py | None) -> str:
        if x is None or x.source in ("np.nan", "None"):
            return "None" if is_text else "np.nan"
        if x.is_list:
            raise UnsupportedError("it chooses among the values of a list")
        return (x.simplest.text if is_text else x.simplest).source

    if all(test.is_scalar for test in tests) and all(x.simplest.is_scalar for x in everything):
        return "".join(
            f"{choice(x)} if {test} else " for test, x in zip(tests, choices, strict=True)
        ) + choice(default)
    if len(tests) == 1:
        return f"np.where({tests[0]}, {choice(choices[0])}, {choice(default)})"
    return (
        f"np.select([{', '.join(map(str, tests))}], [{', '.join(map(choice, choices))}], {choice(default)})"
    )


@translates("ifelse")
def _ifelse(t: Translator, test: Node, yes: Py, no: Py) -> str:
    """Where the test is missing, so is the result. Of a factor, base R takes the numbers of the levels."""
    return _if_else(t, test, yes.codes, no.codes)


@translates("if_else", "fifelse")
def _if_else(t: Translator, condition: Node, true: Py, false: Py, missing: Py | None = None) -> str:
    is_true = conditions.where(t, condition)
    if conditions.is_never_missing(condition) or np.size(is_true.value) == 1:
        return _select(t, [is_true.simplest], [true], false)
    return _select(t, [is_true, conditions.where(t, condition, truth=False)], [true, false], missing)


@translates("case_when")
def _case_when(t: Translator, cases: Dots) -> str:
    tests, choices, default = [], [], None
    for label, node in cases:
        if label == ".default":
            default = t.translate(node)
        elif not node.is_operator("~") or len(node.parts) != 2:
            raise UnsupportedError("`case_when` has a case that is no formula")
        elif str(node.parts[0]) in ("TRUE", "T"):
            default = t.translate(node.parts[1])
            break
        else:
            tests.append(conditions.where(t, node.parts[0]))
            choices.append(t.translate(node.parts[1]))
    return _select(t, tests, choices, default)
