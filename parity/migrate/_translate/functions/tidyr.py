"""Tidying a frame's columns: tidyr and janitor."""

import re
import unicodedata

from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.functions.frames import renamed
from parity.migrate._translate.functions.grouping import by_group, keyword_argument
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def _in_place_of(data: Py, old: list[str], new: list[str], remove: bool) -> list[str]:
    """The frame's columns, with new ones where the first of the old ones stood."""
    columns = list(data.value)
    place = min(map(columns.index, old))
    before, after = (
        [x for x in part if x not in new and not (remove and x in old)]
        for part in (columns[:place], columns[place:])
    )
    return [*before, *new, *after]


@translates("separate")
def _separate(
    t: Translator,
    data: Py,
    col: Node,
    into: Py,
    sep: str | int = "[^A-Za-z0-9]+",
    remove: bool = True,
    convert: bool = False,
    extra: str = "warn",
    fill: str = "right",
) -> Py:
    (name,), new, rows = selecting.columns(t, data, col), into.listed.value, selecting.row_variable(t)
    most = f", n={len(new) - 1}" * (extra == "merge")
    texts = f"base.as_character({rows}[{name!r}]).str"
    if isinstance(sep, int):
        pieces = [f"{texts}[:{sep}]", f"{texts}[{sep}:]"]
    else:
        pieces = [f"{texts}.split({sep!r}{most}, regex=True).str[{i}]" for i in range(len(new))]
    new, pieces = [x for x in new if x], [piece for x, piece in zip(new, pieces, strict=True) if x]
    if convert:
        is_number = [
            t.py(f"pd.to_numeric((lambda {rows}: {x})({data}).dropna(), errors='coerce').notna().all()").value
            for x in pieces
        ]
        pieces = [f"pd.to_numeric({x})" if number else x for x, number in zip(pieces, is_number, strict=True)]
    entries = ", ".join(f"{label!r}: {x}" for label, x in zip(new, pieces, strict=True))
    order = _in_place_of(data, [name], new if remove else [name, *new], remove)
    return data.like(f"{data}.pipe(lambda {rows}: {rows}.assign(**{{{entries}}}))[{order}]")


@translates("separate_rows")
def _separate_rows(t: Translator, data: Py, col: Node, *, sep: str = "[^A-Za-z0-9.]+") -> Py:
    (name,), rows = selecting.columns(t, data, col), selecting.row_variable(t)
    pieces = f"lambda {rows}: {rows}[{name!r}].str.split({sep!r}, regex=True)"
    return data.like(f"{data}.assign(**{{{name!r}: {pieces}}}).explode({name!r}, ignore_index=True)")


@translates("unite")
def _unite(
    t: Translator,
    data: Py,
    col: Node,
    columns: Dots,
    *,
    sep: str = "_",
    remove: bool = True,
    na_rm: bool = False,
) -> Py:
    old, rows = list(selecting.selection(t, data, columns)), selecting.row_variable(t)
    joined = f"lambda {rows}: base.paste({', '.join(f'{rows}[{name!r}]' for name in old)}, sep={sep!r})"
    if na_rm:
        texts = f"base.as_character({rows}[{old}])"
        joined = f"lambda {rows}: {texts}.apply(lambda x: {sep!r}.join(x.dropna()), axis=1)"
    return data.like(
        f"{data}.assign(**{{{col.value!r}: {joined}}})[{_in_place_of(data, old, [col.value], remove)}]"
    )


@translates("drop_na")
def _drop_na(t: Translator, data: Py, columns: Dots) -> Py:
    chosen = f"subset={selecting.listed(t, data, columns)}" if columns else ""
    return data.like(f"{data}.dropna({chosen})")


@translates("replace_na")
def _replace_na(t: Translator, data: Py, replace: Py) -> Py:
    return data.like(f"{data if data.is_table else data.series}.fillna({replace})")


@translates("fill")
def _fill(t: Translator, data: Py, columns: Dots, *, direction: str = "down") -> Py:
    steps = "".join(".ffill()" if way == "down" else ".bfill()" for way in re.findall("down|up", direction))
    rows = selecting.row_variable(t)
    filled = (
        keyword_argument(x, f"lambda {rows}: {rows}[{x!r}]{steps}")
        for x in selecting.selection(t, data, columns)
    )
    step = f".assign({', '.join(filled)})"
    return by_group(t, data, lambda t, frame: frame.like(f"{frame}{step}"))


@translates("na.locf")
def _carried_forward(t: Translator, object: Py, na_rm: bool = True) -> str:
    return f"{object if object.is_table else object.series}.ffill(){'.dropna()' * na_rm}"


@translates("remove_empty")
def _remove_empty(t: Translator, dat: Py, which: Py | None = None) -> Py:
    axes = which.listed.value if which else ("rows", "cols")
    return dat.like(str(dat) + "".join(f".dropna(how='all'{', axis=1' * (axis == 'cols')})" for axis in axes))


def _snake_case(name: str) -> str:
    name = re.sub("['\"]", "", name).replace("%", "_percent_").replace("#", "_number_")
    name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    name = "_".join(re.findall("[a-z0-9]+", name.lower()))
    return name if name[:1].isalpha() else f"x{name}"


@translates("clean_names")
def _clean_names(t: Translator, dat: Py) -> Py:
    stems = [_snake_case(name) for name in dat.value]
    names = [
        f"{stem}_{stems[: i + 1].count(stem)}" if stem in stems[:i] else stem for i, stem in enumerate(stems)
    ]
    return renamed(dat, names)


@translates("extract")
def _extract(
    t: Translator, data: Py, col: Node, into: Py, regex: str = "([A-Za-z0-9]+)", remove: bool = True
) -> Py:
    (name,), new, rows = selecting.columns(t, data, col), into.listed.value, selecting.row_variable(t)
    pieces = f"{rows}[{name!r}].str.extract({regex!r}).set_axis({new}, axis=1)"
    order = _in_place_of(data, [name], new if remove else [name, *new], remove)
    return data.like(f"{data}.pipe(lambda {rows}: {rows}.assign(**{pieces}))[{order}]")
