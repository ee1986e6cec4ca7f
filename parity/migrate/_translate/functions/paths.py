"""The paths of the user's files, from R's working directory, `FOLDER`."""

from pathlib import Path

from parity.errors import UnsupportedError
from parity.migrate._translate.expressions import Py
from parity.migrate._translate.table import Dots, translates
from parity.migrate._translate.translator import Translator
from parity.r._internal import Node


def path_of(t: Translator, file: Py) -> str:
    """A file that the script has written is read from where Python writes it."""
    file = file.scalar
    if not isinstance(file.value, str | Path) or "://" in str(file.value):
        raise UnsupportedError("it reads from something other than a file")
    if written := t.script.written.get(t.script.folder / file.value):
        return written
    if file.source.startswith("f'{str(FOLDER)}/"):
        file = t.py(file.source.replace("{str(FOLDER)}/", "", 1))
    return f"Path({file}).expanduser()" if str(file.value).startswith("~") else f"FOLDER / {file}"


@translates("file.path")
def _file_path(t: Translator, parts: Dots) -> Py:
    nodes = (*(node for _, node in parts), Node("constant", "/"))
    return t.translate(Node("call", "paste", nodes, ("",) * len(parts) + ("sep",)))


@translates("file.exists")
def _exists(t: Translator, file: Py) -> str:
    return f"({path_of(t, file)}).exists()"


@translates("list.files", "dir")
def _list_files(
    t: Translator, path: Py | None = None, pattern: Py | None = None, *, full_names: bool = False
) -> str:
    name = t.script.spare("file", "entry")
    folder = "FOLDER" if path is None else f"(FOLDER / {path})"
    whole = f"{path or t.constant('.')} + '/' + {name}.name" if full_names else f"{name}.name"
    test = (
        f"re.search({t.constant(pattern.value.lstrip('*')) if pattern.is_literal else pattern}, {name}.name)"
        if pattern
        else f"not {name}.name.startswith('.')"
    )
    return (
        f"[{whole} for {name} in sorted({folder}.iterdir(), key=lambda path: path.name.casefold()) if {test}]"
    )


@translates("getwd")
def _working_directory(t: Translator) -> str:
    return "str(FOLDER)"


def _part_of_path(name: str, part: str) -> None:
    @translates(name)
    def spelling(t: Translator, path: Py) -> str:
        return part.format(path) if path.is_scalar else f"[{part.format('path')} for path in {path}]"


_part_of_path("basename", "Path({}).name")
_part_of_path("dirname", "Path({}).parent.as_posix()")
_part_of_path("file_path_sans_ext", "Path({}).with_suffix('').as_posix()")
_part_of_path("file_ext", "Path({}).suffix[1:]")


@translates("normalizePath", "path.expand")
def _whole_path(t: Translator, path: Py, winslash: str = "", mustWork: Node | None = None) -> str:
    return f"({path_of(t, path)}).resolve().as_posix()"


@translates("here")
def _here(t: Translator, parts: Dots) -> Py:
    """The package `here` starts from the nearest folder that marks a project."""
    folders = [t.script.folder, *t.script.folder.parents]
    marks = (".here", "*.Rproj", "DESCRIPTION", ".git", "_quarto.yml", "renv.lock")
    up = next((i for i, folder in enumerate(folders) if any(any(folder.glob(mark)) for mark in marks)), 0)
    return _file_path(t, [("", Node("constant", ".."))] * up + parts or [("", Node("constant", "."))])
