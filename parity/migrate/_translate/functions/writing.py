"""Writing tables. The Python script writes beside itself, in `HERE`, and leaves R's files alone."""

from contextlib import suppress
from pathlib import Path

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.functions.frames import as_frame
from parity.migrate._translate.functions.text import f_string
from parity.migrate._translate.functions.vectors import keywords
from parity.migrate._translate.table import Dots, NotNeededError, arguments_of, call_of, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import BaseResult, Node


def _path(t: Translator, file: Py) -> str:
    if not isinstance(file.value, str) or not file.value:
        raise UnsupportedError("it writes to something other than a file")
    source = f"HERE / {Path(file.value).name!r}" if file.is_literal else f"HERE / Path({file}).name"
    in_r = t.script.folder / file.value
    if any(other != in_r and other.name == in_r.name for other in t.script.written):
        raise UnsupportedError(f"it writes a second file called {in_r.name}, in another folder")
    t.script.written[in_r] = source
    return source


def _table(x: Py) -> Py:
    """A matrix keeps its rows, even if it is one of counts."""
    if x.is_table or x.is_list or x.is_matrix or x.traits.is_counts:
        return as_frame(x.to(x.source) if x.is_matrix else x)
    return x.to(f"{x.series}.to_frame('x')")


def _numbered(table: Py) -> Py:
    """R counts the rows from 1."""
    return table if table.has_names else table.to(f"{table}.rename(lambda row: row + 1)")


def _writer(name: str, default_sep: str, has_row_names: bool) -> None:
    @translates(name)
    def spelling(
        t: Translator,
        x: Py,
        file: Py | None = None,
        *,
        path: Py | None = None,
        row_names: bool = has_row_names,
        col_names: bool | float = True,
        append: bool = False,
        sep: str = default_sep,
        na: str = "" if name == "fwrite" else "NA",
        quote: bool = True,
        dec: str = "," if name.endswith("2") else ".",
        fileEncoding: str = "",
    ) -> str:
        table, file = _table(x), file or path or t.constant("")
        is_read_again = sum(node == Node("constant", file.value) for node in t.script.nodes) > 1
        table = _numbered(table) if row_names and (sep != "," or is_read_again) else table
        options = keywords(
            mode=repr("a") if append else None,
            float_format=None if dec == "." else repr("%.15g"),
            sep=None if sep == "," else repr(sep),
            decimal=None if dec == "." else repr(dec),
            index=None if row_names else False,
            header=None if col_names and not (append and "_" in name) else False,
            na_rep=repr(na) if na else None,
        )
        return f"{table}.to_csv({_path(t, file)}{options})"


for _name, _sep in {"write.csv": ",", "write.csv2": ";", "write.table": " "}.items():
    _writer(_name, _sep, has_row_names=True)
for _name, _sep in {
    "write_csv": ",",
    "write_excel_csv": ",",
    "write_csv2": ";",
    "fwrite": ",",
    "write_tsv": "\t",
}.items():
    _writer(_name, _sep, has_row_names=False)


@translates("write_xlsx", "write.xlsx")
def _write_workbook(
    t: Translator,
    x: Py,
    file: Py | None = None,
    *,
    path: Py | None = None,
    rowNames: bool = False,
    looks: Dots,
) -> str:
    target, index = _path(t, file or path or t.constant("")), keywords(index=None if rowNames else False)
    if x.is_result or not x.is_list:
        return f"{_numbered(_table(x)) if rowNames else _table(x)}.to_excel({target}{index})"
    sheets = x if isinstance(x.value, dict) else f"{{f'Sheet{{j}}': table for j, table in enumerate({x}, 1)}}"
    name = t.script.spare("write_sheets")
    lines = [
        f"def {name}(sheets, path, **options):",
        "    with pd.ExcelWriter(path) as workbook:",
        "        for name, table in sheets.items():",
        "            table.to_excel(workbook, sheet_name=name, **options)",
    ]
    t.hoist(name, lines)
    return f"{name}({sheets}, {target}{index})"


def _whole(t: Translator, file: Py, suffix: str = "") -> str:
    """The path of a file that Python writes in a form of its own, of values that are proved already."""
    source = _path(t, file)
    name = Path(file.value).with_suffix(suffix).name if suffix else Path(file.value).name
    source = (
        f"HERE / {name!r}" if file.is_literal else f"({source}).with_suffix({suffix!r})" if suffix else source
    )
    t.script.written[t.script.folder / file.value] = source
    t.script.whole_files.add(name)
    return source


def _proved(t: Translator, node: Node) -> Py:
    """A global variable or a twin's result. Any other value would be saved without proof."""
    x = t.translate(node.parts[0] if node.is_call("print") else node)
    if not ((x.is_name and not t.outermost) or (x.is_result and not isinstance(x.value, BaseResult))):
        raise UnsupportedError("it saves a value that is neither a global variable nor a twin's result")
    return x


@translates("saveRDS", "write_rds")
def _save_one(t: Translator, object: Node, file: Py) -> str:
    return f"pd.to_pickle({_proved(t, object)}, {_whole(t, file, '.pkl')})"


@translates("save")
def _save_several(t: Translator, variables: Dots, *, file: Py) -> str:
    if any(label or node.kind != "name" for label, node in variables):
        raise UnsupportedError("`save` has a translation for variables that it names")
    entries = ", ".join(f"{node.value!r}: {_proved(t, node)}" for _, node in variables)
    return f"pd.to_pickle({{{entries}}}, {_whole(t, file, '.pkl')})"


@translates("capture.output")
def _save_printed(t: Translator, values: Dots, *, file: Py) -> str:
    if any(label for label, _ in values):
        raise UnsupportedError("`capture.output` has no translation with these arguments")
    text = f_string([piece for _, node in values for piece in ((_proved(t, node), ""), "\n")])
    return f"({_whole(t, file)}).write_text({text}, encoding='utf-8')"


def cat_to_file(t: Translator, call: Node) -> list[str]:
    """The text is proved as printed text is."""
    given = dict(arguments_of(call))
    printing = t.translate(call_of("cat", [x for x in arguments_of(call) if x[0] not in ("file", "append")]))
    mode = "a" if "append" in given and t.translate(given["append"]).value else "w"
    file, opened = t.translate(given["file"]), t.script.spare("file", "output")
    return [
        f"with open({_whole(t, file)}, {mode!r}, encoding='utf-8') as {opened}:",
        f"    {printing.source[:-1]}, file={opened})",
    ]


@translates("sink")
def _sink(t: Translator, file: Node | None = None, append: bool = False, *, options: Dots) -> str:
    """What it diverts is proved as printed text is."""
    path = None
    with suppress(UnsupportedError):
        path = t.translate(file or Node("name", "NULL"))
    if t.outermost or options or path is None or not isinstance(path.value, str | None):
        raise NotNeededError("The Python script prints what it sends to a file.")
    return "sink()" if path.value is None else f"sink({_whole(t, path)}{', append=True' * append})"


@translates("write")
def _write(t: Translator, x: Node, file: Node) -> str | Py:
    return _write_lines(t, x, file)


@translates("writeLines", "write_lines")
def _write_lines(t: Translator, text: Node, con: Node | None = None) -> str | Py:
    if con is None:
        return t.translate(
            Node("call", "cat", (text, Node("constant", "\n"), Node("constant", True)), ("", "sep", "fill"))
        )
    if text.is_call("capture.output"):
        return _save_printed(t, arguments_of(text), file=t.translate(con))
    lines = t.translate(text)
    joined = lines if lines.is_scalar else f"'\\n'.join({lines})"
    return f"({_path(t, t.translate(con))}).write_text({joined} + '\\n', encoding='utf-8')"
