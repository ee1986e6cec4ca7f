"""purrr's functions, as those of base R that they stand for."""

from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.binding import below_each_other, beside_each_other
from parity.migrate._translate.table import Dots, arguments_of, call_of, matched, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, parse

_FALSE = Node("constant", False)


def _function(f: Node) -> Node:
    """purrr takes a name or a number for the function that picks that part."""
    return parse(f"~ .x[[{f}]]") if f.kind == "constant" else f


def _lists(t: Translator, prefix: str, given: dict[str, Node]) -> Dots:
    """The lists that a kind of `map` runs through side by side."""
    x = given[".l" if prefix == "pmap" else ".x"]
    if prefix == "imap":
        is_named = t.translate(Node("call", "names", (x,))).value is not None
        return [("", x), ("", Node("call", "names" if is_named else "seq_along", (x,)))]
    if prefix != "pmap":
        return [("", x), ("", given[".y"])]
    if x.is_call("list"):
        return arguments_of(x)
    return [(name, Node("subscript", "[[", (x, Node("constant", name)))) for name in t.translate(x).value]


def _results(t: Translator, prefix: str, given: dict[str, Node], dots: Dots, *, simplify: bool) -> Py:
    """Unlike `sapply`, purrr does not name results after text."""
    f = _function(given[".f"])
    if prefix == "map":
        options = [("simplify", Node("constant", simplify)), ("USE.NAMES", _FALSE)]
        return t.translate(call_of("sapply", [("", given[".x"]), ("", f), *dots, *options]))
    lists = _lists(t, prefix, given)
    keeps_names = not t.translate(lists[0][1]).is_text
    options = [("SIMPLIFY", Node("constant", simplify)), ("USE.NAMES", Node("constant", keeps_names))]
    return t.translate(call_of("mapply", [("", f), *lists, *options, ("MoreArgs", call_of("list", dots))]))


def _mapping(name: str, prefix: str, suffix: str) -> None:
    leading = {"map2": [".x", ".y", ".f"], "pmap": [".l", ".f"]}.get(prefix, [".x", ".f"])

    @translates(name)
    def spelling(t: Translator, arguments: Dots) -> Py:
        given, dots = matched(arguments, leading, [".id", ".progress"])
        results = _results(t, prefix, given, dots, simplify=suffix not in ("", "_df", "_dfr", "_dfc"))
        if suffix in ("_df", "_dfr"):
            return below_each_other(t, results, given[".id"].value if ".id" in given else None)
        return beside_each_other(results) if suffix == "_dfc" else results


for _prefix in ("map", "map2", "imap", "pmap"):
    _mapping(_prefix.replace("map", "walk"), _prefix, "")
    for _suffix in ("", "_dbl", "_chr", "_int", "_lgl", "_vec", "_df", "_dfr", "_dfc"):
        _mapping(_prefix + _suffix, _prefix, _suffix)


@translates("keep")
def _keep(t: Translator, x: Node, p: Node) -> Py:
    return t.translate(Node("call", "Filter", (p, x)))


@translates("discard")
def _discard(t: Translator, x: Node, p: Node) -> Py:
    if p.kind == "name":
        return _keep(t, x, Node("call", "Negate", (p,)))
    return _keep(t, x, p._replace(parts=(*p.parts[:-1], Node("operator", "!", p.parts[-1:]))))


@translates("compact")
def _compact(t: Translator, x: Node) -> Py:
    return _discard(t, x, Node("name", "is.null"))


@translates("reduce")
def _reduce(t: Translator, x: Node, f: Node, dots: Dots) -> Py:
    return t.translate(call_of("Reduce", [("", f), ("", x), *dots]))
