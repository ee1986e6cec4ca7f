"""The files of a migration: their names and their contents."""

import logging
import re
import site
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from importlib.machinery import PathFinder
from io import StringIO
from os.path import relpath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from parity._rsession.values import to_python
from parity.migrate import _source as source
from parity.migrate._expected import expected
from parity.migrate._functions import libraries
from parity.migrate._passages import Fate, Passage
from parity.migrate._script import Script, is_notebook
from parity.migrate._trace import Encoded, Omission, Trace, mentions
from parity.validation import migration as recorded
from parity.validation._internal import Names, stored

_LOG = logging.getLogger(__name__)
_TEST = '''\
"""Holds {script} to the numbers that R gave. It needs no R."""

from pathlib import Path

import pytest

from parity.validation.migration import assert_as_recorded, load_expected, run_script

HERE = Path(__file__).parent
EXPECTED = load_expected(HERE / "{expected}")


@pytest.fixture(scope="module")
def results():
    return run_script(HERE / "{script}")


@pytest.mark.parametrize("name", EXPECTED)
def test_result_is_as_in_r(results, name):
    assert_as_recorded(results.get(name), EXPECTED[name])
'''


class FileNames(NamedTuple):
    script: str
    data: str
    expected: str
    test: str
    report: str
    notebook: str | None


def names_for(r_script: Path) -> FileNames:
    """A script called `statistics.py` would hide the module of that name from the libraries that it loads."""
    stem = Names().take(r_script.stem).rstrip("_")
    installed = PathFinder.find_spec(stem, [*site.getsitepackages(), site.getusersitepackages()])
    if stem in sys.stdlib_module_names or stem == "parity" or installed:
        stem += "_migrated"
    names = (
        f"{stem}.py",
        f"{stem}_data.json",
        f"{stem}_expected.json",
        f"test_{stem}.py",
        f"{stem}_report.txt",
    )
    return FileNames(*names, f"{stem}.ipynb" if is_notebook(r_script) else None)


class Translation(NamedTuple):
    trace: Trace
    passages: Sequence[Passage]
    captured: Mapping[str, Encoded]
    variables: Mapping[str, Any]
    """The script's variables at its end, as they come out when the twins give R's numbers."""


def _used_columns(key: str, node: Encoded, body: str) -> Encoded:
    """A captured frame that serves only as `data`, or column by column, keeps just the columns in use."""
    binding = re.search(rf"^(\w+) = captured\['{key}'\]$", body, re.MULTILINE)
    if not binding or node["type"] != "data.frame":
        return node
    if re.search(r"^def ", body[: binding.start()], re.MULTILINE):  # A function above may use it too.
        return node
    code = [line for line in body[binding.end() :].splitlines() if not line.lstrip().startswith("#")]
    for line in code:
        rest = re.sub(rf"\b{binding[1]}\['", "", line)
        rest = rest if "escalc" in line or "~." in line else re.sub(rf"\bdata={binding[1]}\b", "", rest)
        if re.search(rf"\b{binding[1]}\b", rest):
            return node
    kept = [index for index, name in enumerate(node["names"]) if mentions("\n".join(code), name)]
    return node | {part: [node[part][index] for index in kept] for part in ("names", "values")}


def _run(translation: Translation, data: Mapping[str, Encoded]) -> dict[str, Any]:
    """Run the script as the user will, on the twins' own results. Returns its variables and results.

    A passage that fails here is taken out, so that the user gets a script that runs.
    """
    with TemporaryDirectory() as scratch, recorded.results_of_calls() as results, redirect_stdout(StringIO()):
        scope = libraries() | {"HERE": Path(scratch), "FOLDER": translation.trace.folder}
        scope["captured"] = {name: to_python(node) for name, node in data.items()}
        scope["print"] = lambda *values, **options: list(map(str, values))
        for passage in translation.passages:
            try:
                exec("\n".join(passage.lines), scope)
            except Exception as error:
                statement = passage.statement
                _LOG.debug("Line %d", statement.line, exc_info=True)
                if statement.has_results or passage.calls:
                    passage.fate, passage.calls = Fate.LEFT_BEHIND, []
                    passage.reason = f"Its translation fails on the twins' own results: {error}"
                    passage.omissions.append(Omission(statement.line, statement.first_line, passage.reason))
                passage.leave_out(f"Its translation fails: {error}")
    return scope | results


def contents(r_script: Path, script: Script, out: Path, translation: Translation) -> dict[str, str]:
    """The text of each file but the report, by name."""
    files, trace, passages = names_for(r_script), translation.trace, translation.passages
    body = source.body_of(passages)
    keys = set(re.findall(r"captured\['(\w+)'\]", body))
    data = {key: _used_columns(key, node, body) for key, node in translation.captured.items() if key in keys}
    results = expected(passages, translation.variables, _run(translation, data))
    folder = Path(relpath(trace.folder.resolve(), out.resolve()))
    heading = (
        f"{r_script.name} in Python, by `parity migrate`. {files.report} accounts for each of its lines."
    )
    written = {
        files.script: source.script(passages, heading, folder, files.data, Path(files.script).stem),
        files.data: stored.dumps(recorded.DATA, {"data": data}),
        files.expected: stored.dumps(recorded.EXPECTED, {"versions": trace.versions, "results": results}),
        files.test: _TEST.format(script=files.script, expected=files.expected),
    }
    if files.notebook:
        written[files.notebook] = source.notebook(passages, script, folder, files.data)
    return written
