"""Making, converting and rearranging vectors, lists and factors."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._translate import conditions
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import Dots, NotNeededError, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import EMPTY, Node


def keywords(**arguments: Py | str | bool | None) -> str:
    """The source of those that are given, each after a comma."""
    return "".join(f", {name}={value}" for name, value in arguments.items() if value is not None)


def _joined_lists(parts: list[tuple[str, Py]]) -> str:
    if not any(label or (isinstance(x.value, Mapping) and x.size) for label, x in parts):
        return " + ".join(str(x.listed) for _, x in parts if x.value is not None)
    return " | ".join(f"{{{label!r}: {x}}}" if label else f"dict({x})" for label, x in parts)


def _named_values(parts: list[tuple[str, Py]]) -> str:
    """A name for several values is numbered. One value keeps the name that the script gives it."""
    if any(x.is_text for _, x in parts):
        parts = [(label, x.simplest.text) for label, x in parts]
    if all(label and x.size == 1 for label, x in parts) and len(dict(parts)) == len(parts):
        return f"pd.Series({{{', '.join(f'{label!r}: {x.scalar}' for label, x in parts)}}})"

    def piece(label: str, x: Py) -> str:
        if label and x.size == 1:
            return f"pd.Series({{{label!r}: {x.scalar}}})"
        if x.has_names:
            return f"{x.series}.add_prefix({label + '.'!r})" if label else x.series.source
        name = f"lambda place: f'{label}{{place + 1}}'" if label else "lambda place: ''"
        return f"pd.Series({x.array}).rename({name})"

    return f"pd.concat([{', '.join(piece(label, x) for label, x in parts)}])"


@translates("c")
def _combine(t: Translator, parts: Dots) -> str:
    named = [(label, t.translate(node)) for label, node in parts]
    values = [x for _, x in named]
    if any(x.is_list or x.is_frame for x in values):
        return _joined_lists(named)
    if any(label for label, _ in named):
        return _named_values(named)
    if len(values) == 1 and not (values[0].is_literal and values[0].is_scalar):
        return values[0].flat.source
    if values and all((x.has_names and x.is_series) or x.is_factor for x in values):
        joined = f"pd.concat([{', '.join(str(x.series) for x in values)}])"
        if not values[0].is_factor:
            return joined
        return f"pd.Series(pd.api.types.union_categoricals([{', '.join(map(str, values))}]))"
    values = [x.simplest.codes for x in values if x.source != "None"]
    if any(x.is_text for x in values):
        texts = [t.py("None") if x.source == "np.nan" else x.text if x.size else x for x in values]
        return f"[{', '.join(str(x) if x.is_scalar else f'*{x.flat if x.is_matrix else x}' for x in texts)}]"
    if all(x.is_scalar for x in values):
        return f"[{', '.join(map(str, values))}]"
    return f"np.hstack([{', '.join(str(x if isinstance(x.value, list) else x.flat) for x in values)}])"


@translates("append")
def _append(t: Translator, x: Node, values: Node) -> str:
    return _combine(t, [("", x), ("", values)])


def element(t: Translator, node: Node) -> Py:
    """A value that goes into a list. A plot that no twin draws keeps its place there."""
    try:
        return t.translate(node)
    except NotNeededError:
        return t.py("None")


@translates("list")
def _list(t: Translator, parts: Dots) -> str:
    if not any(label for label, _ in parts):
        return f"[{', '.join(str(element(t, node)) for _, node in parts)}]"
    if not all(label for label, _ in parts):
        raise UnsupportedError("`list` names only some of its values")
    return f"{{{', '.join(f'{label!r}: {element(t, node)}' for label, node in parts)}}}"


@translates("numeric", "integer", "double")
def _zeros(t: Translator, length: Py | None = None) -> str:
    return f"np.zeros({length})" if length else "[]"


@translates("character")
def _blanks(t: Translator, length: Py | None = None) -> str:
    return f"[''] * {length}" if length else "[]"


@translates("logical")
def _falses(t: Translator, length: Py | None = None) -> str:
    return f"np.full({length}, False)" if length else "[]"


@translates("vector")
def _vector(t: Translator, mode: str = "logical", length: Py | None = None) -> str:
    if length is None:
        return "[]"
    return {"list": f"[None] * {length}", "character": f"[''] * {length}"}.get(mode, f"np.zeros({length})")


@translates("rep")
def _repeat(
    t: Translator, x: Py, times: Py | None = None, length_out: Py | None = None, each: Py | None = None
) -> Py:
    if x.is_list:
        raise UnsupportedError("it repeats a list")
    if x.is_factor:
        return t.py(f"pd.Series({_repeat(t, x.text, times, length_out, each)}, dtype={x}.dtype)")
    x = x.simplest
    times, each = (
        n and (n if np.asarray(n.value).dtype.kind == "i" else n.to(f"np.int_({n})")) for n in (times, each)
    )
    if x.is_scalar and x.is_text and times and times.size == 1 and not (each or length_out):
        return t.py(f"[{x}] * {times.scalar}")
    if each is not None:
        x = t.py(f"np.repeat({x.array}, {each})")
    if times is not None and (x.is_scalar or times.size > 1):
        x = t.py(f"np.repeat({x.array}, {times})")
    elif times is not None:
        x = t.py(f"np.tile({x.array}, {times})")
    x = x if length_out is None else t.py(f"np.resize({x}, {length_out})")
    return t.py(f"{x}.tolist()") if x.is_text else x  # NumPy would cut longer text that is put in later.


@translates("rep_len")
def _repeat_to_length(t: Translator, x: Py, length_out: Py) -> Py:
    return _repeat(t, x, length_out=length_out)


@translates("seq", "seq.int")
def _sequence(
    t: Translator, from_: Node, to: Node | None = None, by: Py | None = None, length_out: Py | None = None
) -> str | Py:
    if to is None and by is None:
        return _count(t, from_) if t.translate(from_).size == 1 else _along(t, t.translate(from_))
    if to is not None and by is None and length_out is None:
        return t.positions(Node("operator", ":", (from_, to)))
    start = t.translate(from_).scalar
    if to is None:
        return f"{start} + {by} * np.arange({length_out})"
    end = t.translate(to).scalar
    if by is None:
        return f"np.linspace({start}, {end}, {length_out})"
    if all(isinstance(x.value, int) for x in (start, end, by)) and by.is_literal:
        return f"np.arange({start}, {end} {'+' if by.value > 0 else '-'} 1{f', {by}' * (by.value != 1)})"
    return f"np.arange({start}, {end} + {by} * 1e-10, {by})"


@translates("seq_len")
def _count(t: Translator, n: Node) -> Py:
    return t.py(f"np.arange({t.translate(n).scalar})", counts_from_zero=True)


@translates("seq_along")
def _along(t: Translator, x: Py) -> Py:
    return t.py(f"np.arange({_length(t, x)})", counts_from_zero=True)


@translates("length")
def _length(t: Translator, x: Py) -> str:
    if x.source.startswith("np.flatnonzero(") and x.source.endswith(") + 1"):
        x = t.py(x.source.removesuffix(" + 1"))
    if x.is_frame:
        return f"{x}.shape[1]"
    if x.value is None:
        return f"0 if {x} is None else len({x})"
    return f"np.size({x})" if x.is_scalar or x.is_matrix else f"len({x})"


@translates("lengths")
def _lengths(t: Translator, x: Node) -> Py:
    return t.translate(Node("call", "sapply", (x, Node("name", "length"))))


def _is_any_column(t: Translator, x: Py) -> bool:
    """Whether it is a function's variable, which may hold a column of another type the next time."""
    return t.outermost is not None and x.is_name and x.is_series


@translates("as.numeric", "as.double")
def _as_numeric(t: Translator, x: Py | None = None) -> str | Py:
    if x is None:
        return "[]"
    if x.is_factor:
        return x.codes
    if x.is_text or (_is_any_column(t, x) and not x.is_logical and not x.has_names):
        return f"pd.to_numeric({x if x.is_scalar else x.series}, errors='coerce')"
    if x.is_frame or x.is_list:
        return _as_numeric(t, _unlist(t, x))
    x = x.simplest
    if x.is_logical:
        return f"float({x})" if x.is_scalar else f"{x.vector}.astype(float)"
    return x.flat.array if x.has_names else x.flat


@translates("as.integer")
def _as_integer(t: Translator, x: Py) -> str | Py:
    numbers = t.py(str(_as_numeric(t, x)))
    if x.is_factor or x.is_logical:
        return numbers
    return f"int({numbers})" if numbers.is_scalar else f"np.trunc({numbers})"


@translates("as.logical")
def _as_logical(t: Translator, x: Py) -> str | Py:
    if x.is_text or x.is_factor:
        truths = {
            word: word[0] in "Tt" for word in ["TRUE", "T", "true", "True", "FALSE", "F", "false", "False"]
        }
        return f"{x.text.series}.map({truths})"
    return x if x.is_logical else f"bool({x})" if x.is_scalar else f"{x.series}.convert_dtypes() != 0"


@translates("as.character")
def _as_character(t: Translator, x: Py | None = None) -> str | Py:
    if x is None:
        return "[]"
    x = x.simplest
    if _is_any_column(t, x):
        return f"base.as_character({x})"
    return f"base.paste({x}.iloc[0])" if x.is_frame else x.flat.text if x.is_matrix else x.text


@translates("as.vector", "unname", "drop")
def _plain(t: Translator, x: Py) -> Py:
    if x.is_list:
        return t.py(f"list({x}.values())") if isinstance(x.value, dict) else x
    x = x.simplest
    return x.array if x.has_names or x.is_matrix else x


@translates("unlist", "list_c", "flatten_dbl", "flatten_chr")
def _unlist(t: Translator, x: Py, use_names: bool = True) -> Py:
    """Numbers among text become text."""
    if not x.is_list:
        return x.flat
    if isinstance(x.value, Mapping) and all(np.ndim(item) == 0 for item in x.value.values()):
        values = t.py(f"pd.Series({x if isinstance(x.value, dict) else f'dict({x})'})")
        return values.to(f"base.as_character({values})") if values.is_text else values
    parts = f"{x}.values()" if isinstance(x.value, Mapping) else x
    if all(isinstance(part, pd.Series) and part.index.dtype != int for part in t.py(f"list({parts})").value):
        return t.py(f"pd.concat({parts})")
    return t.py(f"np.hstack([np.ravel(part, 'F') for part in {parts} if part is not None])")


@translates("setNames", "set_names", "names<-", "colnames<-", "set_colnames")
def _set_names(t: Translator, object: Py, nm: Py | None = None) -> str | Py:
    names = (nm or object).text.listed
    if object.is_table:
        return object.like(f"{object}.set_axis({names}, axis=1)")
    if object.is_list:
        return f"dict(zip({names}, {f'{object}.values()' if isinstance(object.value, dict) else object}))"
    return f"pd.Series({object.array}, index={names})"


@translates("names")
def _names(t: Translator, x: Node) -> str:
    if x.is_call("which.max") or x.is_call("which.min"):
        return f"{t.translate(x.parts[0])}.idx{x.value[-3:]}()"
    if x.is_call("which"):
        return f"list({conditions.where(t, x.parts[0])}.loc[lambda holds: holds].index)"
    whole = t.translate(x)
    if not (whole.is_table or whole.has_names or isinstance(whole.value, Mapping)):
        return "None"
    return f"list({whole}.index)" if whole.is_series else f"list({whole})"


def masked(x: Py, mask: Py, new: Py) -> str:
    """With one new value where a condition holds. A column of text takes it as text."""
    whole, new = x if x.is_table else x.series, new.scalar
    if whole.is_series and new.is_text and not (whole.is_text or whole.is_factor):
        whole = whole.text
    if whole.is_text and not new.is_text and new.source != "np.nan":
        new = new.text if whole.is_series else new
    if not whole.is_table or new.source == "np.nan" or not (whole.is_text or new.is_text):
        return f"{whole}.mask({mask if mask.is_table else mask.beside(whole)}, {new})"
    changed = f"{whole}.astype(object).mask({mask}, {new}).infer_objects()"
    return f"{changed}.apply(lambda x: base.as_character(x) if x.dtype == object else x)"


@translates("replace")
def _replace(t: Translator, x: Py, list_: Node, values: Py) -> str:
    list_ = list_.parts[0] if list_.is_call("which") else list_
    if list_.is_call("c") or list_.kind == "constant":
        raise UnsupportedError("`replace` has a translation only for a condition")
    if values.size > 1:
        raise UnsupportedError("`replace` has a translation only for one new value")
    return masked(x, conditions.where(t, list_), values)


@translates("as.list")
def _as_list(t: Translator, x: Py) -> str:
    return f"dict({x})" if x.is_frame or x.has_names else f"list({x})"


@translates("make.names")
def _make_names(t: Translator, names: Py, unique: bool = False) -> str:
    return f"base.make_names({names}{keywords(unique=unique or None)})" + "[0]" * names.is_scalar


@translates("make.unique")
def _make_unique(t: Translator, names: Py, sep: Py | None = None) -> str:
    return f"base.make_unique({names}{keywords(sep=sep)})"


@translates("structure")
def _structure(t: Translator, x: Py, *, names: Py) -> str | Py:
    return _set_names(t, x, names)


@translates("replicate")
def _replicate(t: Translator, n: Node, expr: Node, simplify: Node | None = None) -> Py:
    each = Node("call", "function", (EMPTY, expr), ("repetition", ""))
    options = [("simplify", simplify)] if simplify else []
    return t.translate(call_of("sapply", [("", Node("call", "seq_len", (n,))), ("", each), *options]))


@translates("as.Date")
def _as_date(t: Translator, x: Py, format: Py | None = None) -> str:
    dates = f"pd.to_datetime({x if x.is_scalar else x.series}{keywords(format=format)}, errors='coerce')"
    return f"{dates}{'' if x.is_scalar else '.dt'}.normalize()"
