"""Reading the user's data."""

import csv
import re
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py, tidy
from parity.migrate._translate.functions import selecting
from parity.migrate._translate.functions.frames import renamed, with_factors
from parity.migrate._translate.functions.grouping import keyword_argument
from parity.migrate._translate.functions.paths import path_of
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, arguments_of, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node, make_names, tibble_names

_LETTERS = {
    "c": "character",
    "f": "factor",
    "d": "double",
    "i": "integer",
    "n": "number",
    "_": "skip",
    "-": "skip",
}
_MOST_RENAMED = 3
_AS_TEXT = ("character", "factor")
_TRIMMED = r".replace(r'^[ \t]+|[ \t]+$', '', regex=True)"


def _encoding(t: Translator, file: Py, stated: str = "") -> str | None:
    """R takes a file's bytes as they are, where pandas needs to be told that they are not UTF-8."""
    if (coding := stated.lower().removesuffix("-bom")) not in ("", "utf-8", "utf8"):
        return repr(coding)
    try:
        t.py(path_of(t, file)).value.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return repr("latin-1")
    return None


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if pd.api.types.infer_dtype(frame[name]) == "string"]


def _with_blanks(t: Translator, arguments: str, missing: list[str]) -> Py:
    """A blank is missing in a column of numbers. In one of text, R leaves it blank."""
    start = f"pd.read_csv({arguments}, keep_default_na=False, na_values="
    frame = t.py(f"{start}{list(dict.fromkeys([*missing, '']))})")
    as_written = t.py(f"{start}{missing})").value
    blank = [name for name in _text_columns(frame.value) if as_written[name].eq("").any()]
    if not blank:
        return frame
    if not as_written[blank].isna().any(axis=None):
        return t.py(f"{frame}.fillna({dict.fromkeys(blank, '')})")
    by_column = {name: missing + [""] * (name not in blank) for name in frame.value}
    return t.py(f"{start}{by_column})")


def _headers(frame: pd.DataFrame, *, trims: bool = True) -> list[str]:
    """The names in the file. pandas numbers those that are blank or repeated."""
    stems = (re.sub(r"\.\d+$", "", name) for name in frame.columns)
    names = (stem if stem in frame.columns[:j] else frame.columns[j] for j, stem in enumerate(stems))
    return ["" if name.startswith("Unnamed: ") else name.strip(" \t" * trims) for name in names]


def _texts_in(frame: Py) -> dict[str, "pd.Series[str]"]:
    return {name: frame.value[name].dropna() for name in _text_columns(frame.value)}


def _with_column(frame: Py, name: str, change: str) -> Py:
    """`change` has a pair of braces in place of the column."""
    return frame.like(
        f"{frame}.assign({keyword_argument(name, 'lambda df: ' + change.replace('{}', f'df[{name!r}]'))})"
    )


def _as_read(frame: Py, missing: list[str], *, trims: bool, logicals: str = "T|F|TRUE|FALSE") -> Py:
    """R looks past the spaces around a number, and has its own words for logicals."""
    if trims and any((cells != cells.str.strip(" \t")).any() for cells in _texts_in(frame).values()):
        frame = frame.like(f"{frame}{_TRIMMED}" + f".replace({missing}, np.nan)" * bool(missing))
    for name, cells in _texts_in(frame).items():
        given = cells[~cells.str.strip().isin(["", *missing])]
        if (len(given) < len(cells) or trims) and pd.to_numeric(given, errors="coerce").notna().all():
            frame = _with_column(frame, name, "pd.to_numeric({}, errors='coerce')")
            continue
        if len(given) and given.str.fullmatch(logicals).all():
            frame = _with_column(frame, name, "{}.str[0].map({'T': True, 'F': False})")
    return frame


def _text_types(kinds: Mapping[Any, str]) -> str | None:
    """pandas' `dtype`, by name or place. It finds the numbers by itself."""
    texts = [f"{name!r}: str" for name, kind in kinds.items() if kind in _AS_TEXT]
    return f"{{{', '.join(texts)}}}" if texts else None


def _with_types(frame: Py, kinds: Mapping[Any, str], factor: str) -> Py:
    kinds = {name: kinds.get(name) or kinds.get(place, "") for place, name in enumerate(frame.value)}
    for name, kind in kinds.items():
        if kind == "factor":
            frame = _with_column(frame, name, factor)
        elif kind in ("double", "integer", "numeric") and name in _text_columns(frame.value):
            frame = _with_column(frame, name, "pd.to_numeric({}, errors='coerce')")
    skipped = [name for name, kind in kinds.items() if kind in ("skip", "NULL")]
    return frame.like(f"{frame}.drop(columns={skipped})") if skipped else frame


def _with_r_names(frame: Py, headers: list[str]) -> Py:
    """A few new names are written out, and many are left to R's rule."""
    names = make_names(headers, unique=True)
    if len(set(names) - set(headers)) <= _MOST_RENAMED or len(set(headers)) < len(headers):
        return renamed(frame, names)
    rule = "lambda df: df.set_axis(base.make_names(df.columns, unique=True), axis=1)"
    return frame.like(f"{renamed(frame, headers)}.pipe({rule})")


def _base_reader(name: str, default_sep: str, default_dec: str = ".") -> None:
    @translates(name)
    def spelling(
        t: Translator,
        file: Py,
        header: bool = name != "read.table",
        sep: str = default_sep,
        quote: str = '"',
        dec: str = default_dec,
        *,
        row_names: int | str | None = None,
        col_names: Py | None = None,
        na_strings: Py | None = None,
        skip: int = 0,
        nrows: int | None = None,
        check_names: bool = True,
        stringsAsFactors: bool = False,
        as_is: bool = True,
        strip_white: bool = False,
        blank_lines_skip: bool = True,
        fill: bool = True,
        comment_char: str = "#" * (name == "read.table"),
        fileEncoding: str = "",
        encoding: str = "",
        colClasses: Py | None = None,
    ) -> Py:
        labels = row_names - 1 if isinstance(row_names, int) else row_names
        options = keywords(
            sep=None if sep == "," else repr(sep or r"\s+"),
            decimal=None if dec == "." else repr(dec),
            header=None if header else "None",
            skiprows=str(skip) if skip else None,
            nrows=None if nrows is None else str(nrows),
            index_col=None if labels is None else repr(labels),
            quoting=None if quote else str(csv.QUOTE_NONE),
            skip_blank_lines=None if blank_lines_skip else False,
            comment=repr(comment_char) if comment_char else None,
            encoding=_encoding(t, file, fileEncoding or encoding),
        )
        start, missing = path_of(t, file) + options, na_strings.listed.value if na_strings else ["NA"]
        kinds: dict[Any, str] = {}
        if colClasses is not None:
            places = range(t.py(f"pd.read_csv({start})").value.shape[1])
            kinds = (
                dict(colClasses.value)
                if colClasses.has_names
                else dict(zip(places, cycle(colClasses.listed.value)))
            )
        as_written = t.py(f"pd.read_csv({start}, dtype=str)").value
        words = {x: "character" for x, cells in as_written.items() if cells.isin(["True", "False"]).any()}
        frame = _with_blanks(t, start + keywords(dtype=_text_types(words | kinds)), missing)
        frame = (
            _with_types(frame, kinds, "base.factor({})")
            if kinds
            else _as_read(frame, missing, trims=strip_white)
        )
        frame = with_factors(frame) if stringsAsFactors or not as_is else frame
        if not (header or col_names):
            return t.py(f"{frame}.rename(columns=lambda j: f'V{{j + 1}}')")
        names = col_names.listed.value if col_names else _headers(frame.value)
        return _with_r_names(frame, names) if check_names else renamed(frame, names)


_base_reader("read.csv", ",")
_base_reader("read.csv2", ";", ",")
_base_reader("read.delim", "\t")
_base_reader("read.delim2", "\t", ",")
_base_reader("read.table", "")


def _separator(t: Translator, file: Py) -> str:
    """The one that the first line has most of."""
    with t.py(path_of(t, file)).value.open(encoding="latin-1") as lines:
        first = next(lines)
    return max(",\t;|", key=first.count) if re.search(r"[,\t;|]", first) else " "


def _column_types(t: Translator, given: Node | None) -> dict[Any, str]:
    """readr's `col_types`, by name or by place."""
    if given is None or given == Node("name", "NULL"):
        return {}
    if not given.parts or not str(given.value).endswith(("cols", "list")):
        return (
            {}
            if given.kind == "call"
            else {j: _LETTERS.get(x, x) for j, x in enumerate(t.translate(given).value)}
        )
    kinds = (
        (label or j, str(x.value).rpartition("col_")[2]) for j, (label, x) in enumerate(arguments_of(given))
    )
    return {label: _LETTERS.get(kind, kind) for label, kind in kinds}


def _readr(name: str, default_sep: str) -> None:
    @translates(name)
    def spelling(
        t: Translator,
        file: Py,
        delim: str = default_sep,
        *,
        col_names: Py | None = None,
        col_types: Node | None = None,
        col_select: Node | None = None,
        na: Py | None = None,
        skip: int = 0,
        n_max: int | None = None,
        comment: str = "",
        escape_double: bool = True,
        trim_ws: bool = name != "read_delim",
        show_col_types: bool = True,
        guess_max: Node | None = None,
        progress: bool = True,
        locale: Node | None = None,
    ) -> Py:
        local = {label: t.translate(node).value for label, node in arguments_of(locale)} if locale else {}
        decimal = local.get("decimal_mark", "," if name == "read_csv2" else ".")
        has_header, delim = col_names is None or col_names.value is True, delim or _separator(t, file)
        missing = na.listed.value if na else ["NA", ""]
        start = f"pd.read_csv({path_of(t, file)}, keep_default_na=False" + keywords(
            encoding=_encoding(t, file, local.get("encoding", "")),
            sep=None if delim == "," else repr(delim),
            decimal=None if decimal == "." else repr(decimal),
            header=None if has_header else "None",
            skiprows=str(skip) if skip else None,
            nrows=None if n_max is None else str(n_max),
            comment=repr(comment) if comment else None,
            na_values=repr(missing),
        )
        if col_names and not has_header:
            places = range(1, t.py(f"{start})").value.shape[1] + 1)
            start += keywords(
                names=col_names.listed if col_names.is_text else repr([f"X{j}" for j in places])
            )
        frame, kinds = t.py(f"{start})"), _column_types(t, col_types)
        if default := kinds.pop(".default", None):
            kinds = dict.fromkeys(frame.value, default) | kinds
        frame = _as_read(
            t.py(f"{start}{keywords(dtype=_text_types(kinds))})"),
            missing,
            trims=trim_ws and not _text_types(kinds),
            logicals="T|F|TRUE|FALSE|True|False",
        )
        mark = "." if decimal == "," else ","
        for column, cells in _texts_in(frame).items():  # readr takes the mark between thousands anywhere.
            is_number = cells.str.fullmatch(rf"-?(?!0\d)\d[\d{mark}]*(\{decimal}\d+)?")
            if is_number.all() and cells.str.contains(mark, regex=False).any() and column not in kinds:
                digits = f".str.replace({mark!r}, '')" + ".str.replace(',', '.')" * (mark == ".")
                frame = _with_column(frame, column, f"pd.to_numeric({{}}{digits})")
        frame = _with_types(frame, kinds, "base.factor({}, {}.dropna().unique())")
        for label, kind in arguments_of(col_types) if col_types else ():
            if kind.is_call("col_factor") and kind.parts:
                frame = _with_column(frame, label, f"base.factor({{}}, {t.translate(kind.parts[0])})")
        names = tibble_names(_headers(frame.value, trims=trim_ws))
        frame = t.py(renamed(frame, names).source, is_tibble=True)
        return frame if col_select is None else selecting.chosen(t, frame, [("", col_select)])


for _name, _sep in {"read_csv": ",", "read_csv2": ";", "read_tsv": "\t", "read_delim": ""}.items():
    _readr(_name, _sep)


@translates("fread")
def _fread(
    t: Translator, input: Node, options: Dots, *, sep: Node | None = None, data_table: bool = True
) -> Py:
    """data.table finds the separator, trims text, and leaves the names alone."""
    given = [("sep", sep or Node("constant", _separator(t, t.translate(input)))), *options]
    fixed = [("strip.white", Node("constant", True)), ("check.names", Node("constant", False))]
    frame = t.translate(call_of("read.csv", [("", input), *given, *fixed]))
    return renamed(frame, [name or f"V{j}" for j, name in enumerate(frame.value, start=1)])


@translates("readLines", "read_lines")
def _read_lines(t: Translator, con: Py, *, warn: bool = True, encoding: str = "") -> str:
    return (
        f"({path_of(t, con)}).read_text(encoding={_encoding(t, con, encoding) or repr('utf-8')}).splitlines()"
    )


@translates("read_excel", "read_xlsx", "read_xls")
def _read_excel(
    t: Translator, path: Py, sheet: Py | None = None, *, options: Dots, name_repair: str = "unique"
) -> Py:
    given = keywords(
        sheet=sheet, **{label: t.translate(node) for label, node in options if label != "progress"}
    )
    return t.py(f"readxl.read_excel({path_of(t, path)}{given})", is_tibble=True)


@translates("excel_sheets", "getSheetNames")
def _sheet_names(t: Translator, path: Py) -> str:
    return f"pd.ExcelFile({path_of(t, path)}, engine='calamine').sheet_names"


@translates("read.xlsx", "read.xlsx2")
def _read_any_xlsx(t: Translator, arguments: Dots) -> Py:
    """The packages openxlsx and xlsx share this name. The second makes R's names, and keeps empty columns."""
    packages = {str(node.value).partition("::")[0] for node in t.script.nodes}
    is_xlsx = "xlsx" in packages and "openxlsx" not in packages
    if not (is_xlsx or {"sheetIndex", "sheetName"} & dict(arguments).keys()):
        return t.translate(call_of("readWorkbook", arguments))
    names = {"file": "xlsxFile", "sheetIndex": "sheet", "sheetName": "sheet", "header": "colNames"}
    given = [(names.get(label, label), node) for label, node in arguments if label != "encoding"]
    as_factors = dict(given).get("stringsAsFactors")
    options = [("check.names", Node("constant", True)), ("detectDates", Node("constant", True))]
    frame = t.translate(call_of("readWorkbook", [x for x in given if x[0] != "stringsAsFactors"] + options))
    return with_factors(frame) if as_factors and t.translate(as_factors).value else frame


@translates("readWorkbook")
def _read_xlsx(
    t: Translator,
    xlsxFile: Py,
    sheet: Py | None = None,
    startRow: int = 1,
    colNames: bool = True,
    rowNames: bool = False,
    *,
    na_strings: Py | None = None,
    check_names: bool = False,
    sep_names: str = ".",
    detectDates: bool = False,
) -> Py:
    """openxlsx skips empty rows and columns, and joins the words of a name with dots."""
    options = keywords(
        sheet=sheet, skip=str(startRow - 1) if startRow > 1 else None, col_names=None if colNames else False
    )
    frame = t.py(
        f"readxl.read_excel({path_of(t, xlsxFile)}{options}, na={na_strings or repr('NA')}, trim_ws=False)"
    )
    headers = {name: re.sub(r"\.\.\.\d+$", "", name).strip() for name in frame.value}
    empty = [name for name, header in headers.items() if not header and frame.value[name].isna().all()]
    frame = t.py(f"{frame}.dropna(how='all')" + f".drop(columns={empty})" * bool(empty))
    for name in frame.value.select_dtypes("datetime") if not detectDates else ():
        frame = _with_column(frame, name, "({} - pd.Timestamp('1899-12-30')) / pd.Timedelta(days=1)")
    names = [
        re.sub(r"\s+", sep_names, headers[name]) or f"X{j}" for j, name in enumerate(frame.value, start=1)
    ]
    frame = renamed(frame, make_names(names, unique=True) if check_names else names)
    return t.py(f"{frame}.set_index({frame.value.columns[0]!r}).rename_axis(None)") if rowNames else frame


@translates("import")
def _import(t: Translator, file: Node, options: Dots) -> Py:
    """rio chooses a reader by the file's ending, and gives a plain data frame."""
    readers = {
        ".csv": "fread",
        ".tsv": "fread",
        ".xlsx": "read_excel",
        ".xls": "read_excel",
        ".rds": "readRDS",
    }
    if (reader := readers.get(Path(str(t.translate(file).value)).suffix.lower())) is None:
        raise UnsupportedError("`import` has no translation for this kind of file")
    return t.py(t.translate(call_of(reader, [("", file), *options])).source)


def _from_r(x: Py) -> str:
    """R counts the rows from 1. The package `rdata` has NumPy's text for names, and xarray's matrices."""
    if hasattr(x.value, "to_pandas"):
        return f"{x}.to_pandas().rename(index=str{', columns=str' * (x.value.ndim == 2)})"
    return f"{x}.rename(columns=str).reset_index(drop=True)" if x.is_table else x.source


@translates("readRDS", "read_rds")
def _read_rds(t: Translator, file: Py) -> str:
    if t.script.folder / file.value in t.script.written:
        return f"pd.read_pickle({path_of(t, file)})"
    whole = t.py(f"rdata.read_rds({path_of(t, file)}, default_encoding='utf-8')")
    return _from_r(whole)


def load(t: Translator, file: Py) -> list[str]:
    """The statements for `load`, which makes a variable of each frame in the file."""
    whole = t.py(f"rdata.read_rda({path_of(t, file)}, default_encoding='utf-8')")
    lines = []
    if len(whole.value) > 1:
        lines.append(t.run(f"{t.script.spare('loaded')} = {whole.source}"))
        whole = t.py(t.script.spare("loaded"))
    sources = {str(name): t.py(f"{whole}[{str(name)!r}]") for name in whole.value}
    return lines + [t.run(f"{t.script.variable(name)} = {tidy(_from_r(x))}") for name, x in sources.items()]


@translates("read_sav", "read_spss")
def _read_sav(t: Translator, file: Py) -> str:
    return f"pd.read_spss({path_of(t, file)}, convert_categoricals=False)"


@translates("read.spss")
def _read_labelled_sav(
    t: Translator, file: Py, use_value_labels: bool = True, to_data_frame: bool = False
) -> str:
    """foreign keeps a column's numbers unless each has a label, and orders its levels by those numbers."""
    frame = t.py(_read_sav(t, file))
    labels = frame.value.attrs.get("variable_value_labels", {}) if use_value_labels else {}
    for name, named in labels.items():
        if set(frame.value[name].dropna()) <= named.keys():
            frame = _with_column(
                frame, name, f"base.factor({{}}, {sorted(named)}, {[named[x] for x in sorted(named)]})"
            )
    return frame.source if to_data_frame else f"dict({frame})"


@translates("read_dta", "read_stata")
def _read_dta(t: Translator, file: Py) -> str:
    return f"pd.read_stata({path_of(t, file)}, convert_categoricals=False)"


@translates("read.dta")
def _read_labelled_dta(t: Translator, file: Py) -> str:
    return f"pd.read_stata({path_of(t, file)})"
