"""Numbers as text, labels in R's notation for mathematics, and tables for display."""

import math
import re

import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.text import Piece, f_string, is_single, piece_of
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, parse

_GREEK = dict(
    zip(
        ["alpha", "beta", "chi", "delta", "kappa", "mu", "rho", "sigma", "tau", "theta"],
        "αβχδκμρστθ",
        strict=True,
    )
)
_JOINED = ("paste", "*", "{", "italic", "bold", "plain", "bolditalic")
_SPACED = ("==", "<", ">", "<=", ">=", "+", "-", "/")


def _formatted(t: Translator, x: Py, form: str) -> str:
    """`form` may hold expressions in braces."""

    def one(value: Py) -> str:
        return f"format({value}, f{form!r})" if "{" in form else f_string([(value, form)])

    if is_single(x) and not pd.isna(x.scalar.value):
        return one(x.scalar)
    template = f"%{form.replace('<', '-')}"
    return f"base.sprintf({'f' * ('{' in form)}{template!r}, {x.simplest})"


def _count(digits: Py) -> str:
    """A number of digits, within a format."""
    return f"{digits.value:g}" if digits.is_literal else f"{{{digits.scalar.source}}}"


@translates("formatC")
def _format_c(
    t: Translator,
    x: Py,
    width: int = 0,
    digits: Py | None = None,
    format: str = "g",
    flag: str = "",
    *,
    big_mark: str = "",
) -> str:
    """Without a width, R takes one more than the digits."""
    if x.is_text:
        return f"base.sprintf({f'%{flag}{width or str()}s'!r}, {x})"
    if not width and format == "g" and digits is not None and digits.is_literal:
        width = digits.value + 1
    decimals = ".0f" if format == "d" else f"{'' if digits is None else f'.{_count(digits)}'}{format}"
    flag = flag.replace("-", "<") + "<" * (width < 0)
    return _formatted(t, x, f"{flag}{abs(width) or ''}{big_mark}{decimals}")


@translates("format", "prettyNum")
def _format(
    t: Translator,
    x: Py,
    trim: Py | None = None,
    digits: Py | None = None,
    nsmall: Py | None = None,
    *,
    options: Dots,
) -> str:
    """One number that is rounded to `nsmall` has just so many decimals."""
    x = x.simplest
    is_rounded = nsmall and re.fullmatch(rf"base\.round\(.*, {re.escape(nsmall.source)}\)", x.source)
    if nsmall and is_rounded and is_single(x) and not (options or digits):
        return _formatted(t, x, f".{_count(nsmall)}f")
    if not all(label for label, _ in options):
        raise UnsupportedError("`format` has no translation with these arguments")
    others = {label.replace(".", "_"): t.translate(node) for label, node in options}
    return f"base.format({x}{keywords(trim=trim, digits=digits, nsmall=nsmall, **others)})"


@translates("percent")
def _percent(t: Translator, x: Py, accuracy: float | None = None) -> str:
    if accuracy is None and not is_single(x):
        raise UnsupportedError("`percent` has no translation for several numbers without `accuracy`")
    decimals = max(0, -math.floor(math.log10(accuracy or 1)))
    return f"base.sprintf({f'%.{decimals}f%%'!r}, 100 * {x.simplest.vector})"


@translates("format.pval")
def _format_p(t: Translator, pv: Py, digits: int = 5, eps: float = 2.220446049250313e-16) -> str:
    """R gives the bound, to fewer digits, for a p-value that lies below it."""
    bound = f"<{eps:.{max(1, digits - 2)}g}"
    if not is_single(pv):
        others = f"base.format({pv.series}.where(lambda p: p >= {eps:.3g}), digits={digits}, trim=True)"
        return f"{others}.mask({pv.series} < {eps:.3g}, {bound!r})"
    return f"{bound!r} if {pv.scalar} < {eps:.3g} else {_formatted(t, pv.scalar, f'.{digits}g')}"


@translates("signif")
def _signif(t: Translator, x: Py, digits: Py | None = None) -> Py:
    form = f".{_count(digits or t.constant(6))}g"
    if is_single(x):
        return t.py(f"float({_formatted(t, x, form)})")
    return x.like(f"{x if x.is_table else x.series}.map(lambda value: float(f'{{value:{form}}}'))")


@translates("glue", "str_glue")
def _glue(t: Translator, texts: Dots) -> str:
    if any(label or node.kind != "constant" for label, node in texts):
        raise UnsupportedError("`glue` has a translation for plain text only")
    parts = re.split(r"\{([^{}]+)\}", "".join(node.value for _, node in texts))
    nodes = [parse(part) if index % 2 else Node("constant", part) for index, part in enumerate(parts) if part]
    return t.translate(Node("call", "paste0", tuple(nodes))).source


def _label(t: Translator, node: Node) -> list[Piece]:
    """Plain text for R's notation. `.(x)` stands for the value of x."""
    if node.is_call("."):
        return [piece_of(t.translate(node.parts[0]), 15)]
    if not node.parts:
        return [
            node.value
            if isinstance(node.value, str) and node.kind == "constant"
            else _GREEK.get(str(node), str(node))
        ]
    parts = [_label(t, part) for part in node.parts]

    def joined(between: str) -> list[Piece]:
        return [piece for part in parts for piece in (between, *part)][1:]

    if node.value in _JOINED or node.value in ("~", "atop"):
        return joined("" if node.value in _JOINED else " ")
    if node.value == "^":
        return [*parts[0], "²"] if parts[1] == ["2"] else joined("^")
    if node.value == "[":
        return joined("_")
    if node.value in _SPACED:
        return joined(f" {node.value.replace('==', '=')} ") if len(parts) > 1 else [node.value, *parts[0]]
    return [f"{node.value.strip('(')}(", *joined(", "), ")"]


@translates("bquote", "expression", "quote")
def _labels(t: Translator, labels: Dots) -> str:
    texts = [f_string(_label(t, node)) for _, node in labels]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


@translates("as.expression", "noquote")
def _as_it_is(t: Translator, x: Py) -> Py:
    return x


_DISPLAYS = """
    kable kbl pander datatable formattable paged_table nice_table xtable
    kable_styling kable_classic kable_classic_2 kable_paper kable_minimal kable_material scroll_box
    column_spec row_spec add_header_above pack_rows group_rows footnote add_footnote add_indent
    collapse_rows landscape
    flextable autofit set_caption set_header_labels set_table_properties add_header_lines add_header_row
    add_footer_lines colformat_double colformat_num align valign bold italic fontsize font padding width hline
    border_remove merge_v theme_vanilla theme_booktabs theme_apa theme_box theme_zebra
    gt tab_header tab_options tab_style tab_spanner tab_footnote tab_source_note cols_label cols_align
    cols_width fmt_number fmt_percent fmt_markdown sub_missing"""


@translates(*_DISPLAYS.split())
def _for_display(t: Translator, x: Py, looks: Dots) -> Py:
    """statements.R takes such a table for the data that it shows."""
    return x
