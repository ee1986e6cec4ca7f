"""Searching and changing text, in base R and in stringr."""

import re

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node

_CLASSES = {
    "alpha": "A-Za-z",
    "digit": "0-9",
    "alnum": "A-Za-z0-9",
    "space": r"\s",
    "upper": "A-Z",
    "lower": "a-z",
}
_CLASSES |= {"punct": r"!-/:-@\[-`{-~–—‘’“”", "blank": r" \t"}


def _method(name: str, method: str) -> None:
    @translates(*name.split())
    def spelling(t: Translator, x: Py) -> str:
        return f"{x}.{method}()" if x.is_scalar else f"{_texts(x)}.str.{method}()"


def _texts(x: Py) -> Py:
    return x.series if x.is_text else x.to(f"base.as_character({x.series})")


_method("tolower str_to_lower", "lower")
_method("toupper str_to_upper", "upper")
_method("str_to_title toTitleCase", "title")
_method("str_to_sentence", "capitalize")


def _each(x: Py) -> str:
    """What has the methods of text."""
    return str(x) if x.is_scalar else f"{_texts(x)}.str"


@translates("trimws", "str_trim")
def _trim(t: Translator, x: Py, which: str = "both", *, side: str = "") -> str:
    return f"{_each(x)}.{'' if (side or which) == 'both' else (side or which)[0]}strip()"


@translates("str_pad")
def _pad(t: Translator, string: Py, width: Py, side: str = "left", pad: str = " ") -> str:
    method = {"left": "rjust", "right": "ljust", "both": "center"}[side]
    return f"{_each(string.text)}.{method}({width}, {pad!r})"


@translates("endsWith")
def _ends_with(t: Translator, x: Py, suffix: Py) -> str:
    return f"{_each(x)}.endswith({suffix.scalar})"


@translates("startsWith")
def _starts_with(t: Translator, x: Py, prefix: Py) -> str:
    return f"{_each(x)}.startswith({prefix.scalar})"


@translates("nzchar")
def _is_not_blank(t: Translator, x: Py) -> str:
    return f"{x if x.is_scalar else x.series} != ''"


@translates("parse_number")
def _parse_number(t: Translator, x: Py) -> str:
    return rf"pd.to_numeric({_texts(x)}.str.replace(',', '').str.extract(r'(-?\d*\.?\d+)')[0])"


@translates("str_squish")
def _squish(t: Translator, string: Py) -> str:
    return f"{_texts(string)}.str.split().str.join(' ')"


@translates("word")
def _word(t: Translator, string: Py, start: int = 1) -> str:
    return f"{_texts(string)}.str.split(' ').str[{start - (start > 0)}]"


@translates("strsplit")
def _split(t: Translator, x: Py, split: Py, fixed: bool = False, perl: bool = False) -> str:
    """Base R leaves out an empty piece at the end."""
    if split.value == "":
        return f"[list(text) for text in {x.listed}]"
    pattern = _pattern(t, split, fixed)
    trimmed = f"{_texts(x)}.str.replace({t.constant(f'(?:{pattern.value})$')}, '', regex=True)"
    has_ends = not _texts(x).value.equals(t.py(trimmed).value)
    return f"{trimmed if has_ends else _texts(x)}.str.split({pattern}, regex=True).tolist()"


@translates("str_split")
def _str_split(t: Translator, string: Py, pattern: Py, n: int | None = None, simplify: bool = False) -> str:
    most = keywords(n=None if n is None else str(n - 1))
    pieces = f"{_texts(string)}.str.split({_pattern(t, pattern)}{most}, regex=True"
    if not simplify:
        return f"{pieces}).tolist()"
    return f"{pieces}, expand=True){f'.reindex(columns=range({n}))' * bool(n)}.fillna('')"


@translates("str_split_fixed")
def _split_in_columns(t: Translator, string: Py, pattern: Py, n: int) -> str:
    return _str_split(t, string, pattern, n, simplify=True)


@translates("str_split_i")
def _one_piece(t: Translator, string: Py, pattern: Py, i: int) -> str:
    return f"{_texts(string)}.str.split({_pattern(t, pattern)}, regex=True).str[{i - (i > 0)}]"


@translates("str_count")
def _count(t: Translator, string: Py, pattern: Py) -> str:
    return f"{_texts(string)}.str.count({_pattern(t, pattern)})"


@translates("regex")
def _regex(t: Translator, pattern: Py, ignore_case: bool = False) -> Py:
    return _ignoring_case(t, pattern) if ignore_case else pattern


@translates("fixed", "coll")
def _fixed(t: Translator, pattern: Py, ignore_case: bool = False) -> Py:
    return _regex(t, _pattern(t, pattern, fixed=True), ignore_case)


def _ignoring_case(t: Translator, pattern: Py) -> Py:
    return t.constant(f"(?i){pattern.value}") if pattern.is_literal else t.py(f"'(?i)' + {pattern}")


def _pattern(t: Translator, pattern: Py, fixed: bool = False) -> Py:
    """Python's regular expressions lack classes such as `[:digit:]`."""
    if not pattern.is_literal:
        return t.py(f"re.escape({pattern})") if fixed else pattern
    text = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), pattern.value)
    return t.constant(re.escape(pattern.value) if fixed else text)


@translates("grepl")
def _grepl(
    t: Translator, pattern: Py, x: Py, ignore_case: bool = False, perl: bool = False, fixed: bool = False
) -> str:
    if x.is_scalar and x.is_text:
        return f"bool(re.search({_pattern(t, pattern, fixed)}, {x}{', re.IGNORECASE' * ignore_case}))"
    return f"{_texts(x)}.str.contains({_pattern(t, pattern, fixed)}, na=False{', case=False' * ignore_case})"


def _substitution(name: str, count: int) -> None:
    @translates(name)
    def spelling(
        t: Translator,
        pattern: Py,
        replacement: Py,
        x: Py,
        ignore_case: bool = False,
        perl: bool = False,
        fixed: bool = False,
    ) -> str:
        found = _pattern(t, pattern, fixed)
        found = _ignoring_case(t, found) if ignore_case else found
        if fixed and replacement.is_literal and replacement.is_text:
            replacement = t.constant(replacement.value.replace("\\", "\\\\"))
        if replacement.source in ("np.nan", "None"):
            return f"{_texts(x)}.mask({_grepl(t, found, x)})"
        replacement = replacement.text
        if x.is_matrix:
            return f"pd.DataFrame({x}).replace({found}, {replacement}, regex=True)"
        if x.is_scalar:
            return f"re.sub({found}, {replacement}, {x}{', count=1' * count})"
        return f"{_texts(x)}.str.replace({found}, {replacement}{', n=1' * count}, regex=True)"


_substitution("sub", 1)
_substitution("gsub", 0)


@translates("str_detect")
def _str_detect(t: Translator, string: Py, pattern: Py, negate: bool = False) -> str:
    found = t.py(_grepl(t, pattern, string))
    found = conditions.negated(found) if negate else found
    return found.source if found.is_scalar else f"{found}.astype('boolean').mask({string.series}.isna())"


def _anchored(name: str, form: str) -> None:
    @translates(name)
    def spelling(t: Translator, string: Py, pattern: str, negate: bool = False) -> str:
        return _str_detect(t, string, t.constant(form.format(pattern)), negate)


_anchored("str_starts", "^(?:{})")
_anchored("str_ends", "(?:{})$")


@translates("str_subset")
def _str_subset(t: Translator, string: Py, pattern: Py) -> Py:
    return _grep(t, pattern, string, value=True)


def _stringr_substitution(name: str, in_base: str) -> None:
    @translates(f"str_replace{name}", f"str_remove{name}")
    def spelling(t: Translator, string: Node, pattern: Node, replacement: Node | None = None) -> Py:
        if replacement is None and (pairs := t.translate(pattern)).has_names:  # Each pattern in turn.
            for old, new in pairs.value.items():
                string = Node("call", in_base, (Node("constant", old), Node("constant", new), string))
            return t.translate(string)
        return t.translate(Node("call", in_base, (pattern, replacement or Node("constant", ""), string)))


_stringr_substitution("", "sub")
_stringr_substitution("_all", "gsub")


@translates("str_extract")
def _str_extract(t: Translator, string: Py, pattern: Py) -> str:
    return f"{_texts(string)}.str.extract({'(' + _pattern(t, pattern, False).value + ')'!r})[0]"


@translates("substr", "substring", "str_sub")
def _substring(
    t: Translator, x: Py, start: Py | None = None, stop: Py | None = None, *, end: Py | None = None
) -> str:
    """stringr counts a negative place from the end."""
    start, stop = start or t.constant(1), stop or end or t.constant(-1)
    if start.is_literal and stop.is_literal:
        last = "" if stop.value == -1 else stop.value + (stop.value < 0)
        return f"{_each(x.text)}[{start.value - (start.value > 0)}:{last}]"
    piece = "{0}[max(int({1}) - 1, 0):" + ("]" if stop.source == "-1" else "int({2})]")
    if x.is_scalar:
        return piece.format(x, start.scalar, stop.scalar)
    rows = f"np.broadcast({x.text.array}, {start.array}, {stop.array})"
    return f"[{piece.format('text', 'first', 'last')} for text, first, last in {rows}]"


@translates("nchar", "str_length")
def _nchar(t: Translator, x: Py) -> str:
    return f"len({x})" if x.is_scalar else f"{_texts(x)}.str.len()"


@translates("strrep")
def _strrep(t: Translator, x: Py, times: Py) -> str:
    return f"{x.scalar} * {times.scalar}"


@translates("grep")
def _grep(
    t: Translator,
    pattern: Py,
    x: Py,
    ignore_case: bool = False,
    perl: bool = False,
    value: bool = False,
    fixed: bool = False,
) -> Py:
    found = _grepl(t, pattern, x, ignore_case, perl, fixed)
    return (
        t.py(f"list({x.series}[{found}])")
        if value
        else t.py(f"np.flatnonzero({found})", counts_from_zero=True)
    )


@translates("regexpr")
def _first_match(t: Translator, pattern: Py, text: Py, fixed: bool = False) -> str:
    """The place of the first match, or −1."""
    place = f"found.start() + 1 if (found := re.search({_pattern(t, pattern, fixed)}, text)) else -1"
    return f"{_texts(text)}.map(lambda text: {place}, na_action='ignore')"


@translates("regmatches")
def _matches(t: Translator, x: Py, m: Node) -> str:
    if not (m.is_call("regexpr") or m.is_call("gregexpr")):
        raise UnsupportedError("`regmatches` has a translation only around the search itself")
    pattern = t.translate(m.parts[0])
    return f"{_str_extract(t, x, pattern)}.dropna()" if m.is_call("regexpr") else _extract_all(t, x, pattern)


@translates("str_extract_all")
def _extract_all(t: Translator, string: Py, pattern: Py) -> str:
    return f"[[found[0] for found in re.finditer({_pattern(t, pattern)}, text)] for text in {_texts(string)}]"
