"""The text of the Python script, and of the Jupyter notebook."""

import json
import subprocess
import sys
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from parity._rsession.packages import TWINNED
from parity.migrate._capture import remarks
from parity.migrate._passages import Fate, Passage, variables_in
from parity.migrate._script import Script
from parity.validation._internal import comment, literal

_IMPORTS = f"""\
import functools
import itertools
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import rdata
from scipy import special, stats

from parity.r import DescTools, base, caret, dplyr, graphics, readxl, tidyr, {", ".join(TWINNED)}
from parity.validation.migration import load_data, sink
"""
_SAVE_FIGURES = """
if __name__ == "__main__":
    for number in plt.get_fignums():
        plt.figure(number).savefig(HERE / f"{stem}_{{number}}.png", dpi=300)
"""


def _marks(passage: Passage) -> Iterator[str]:
    """Comments that say where the Python script departs from the R script."""
    statement = passage.statement
    if passage.fate is Fate.LEFT_BEHIND:
        yield comment(f"LEFT BEHIND, line {statement.line}: {statement.first_line}")
        yield comment(passage.reason)
    elif passage.fate is Fate.CAPTURED or passage.bindings:
        yield comment(f"CAPTURED at R's values, line {statement.line}: {statement.first_line}")
        yield comment(passage.reason)
    elif passage.loses_a_figure and passage.fate is Fate.NOT_NEEDED:
        yield comment(f"Not redrawn: {statement.first_line}")
    yield from dict.fromkeys(line for made in passage.calls if made.outcome for line in remarks(made.outcome))


def body_of(passages: Sequence[Passage]) -> str:
    return "\n".join(
        line for passage in passages for line in (*passage.comments, *_marks(passage), *passage.lines)
    )


def _ruff(source: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--isolated", "--no-cache", "--quiet", "-"]
    return subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=True).stdout


def _figures(passages: Sequence[Passage]) -> int:
    steps = (made.outcome.step for passage in passages for made in passage.calls if made.outcome)
    return sum(step.opens_figure for step in steps if step)


def _start(passages: Sequence[Passage], here: str, folder: Path, data: str) -> list[str]:
    """The imports, and where the files are. `folder` leads from the script to R's working directory."""
    reads, changes, _ = variables_in([body_of(passages)])
    used, figures = reads | changes, _figures(passages)
    prints_tables = any(passage.prints_a_table for passage in passages)
    place = {".": "HERE", "..": "HERE.parent"}.get(folder.as_posix(), f"HERE / {literal(folder.as_posix())}")
    lines = {
        f"HERE = {here}": figures or used & {"HERE", "FOLDER", "captured"},
        f"FOLDER = {place}  # R's working directory": "FOLDER" in used,
        f"captured = load_data(HERE / {literal(data)})": "captured" in used,
        'pd.set_option("display.max_columns", None, "display.max_rows", None)': prints_tables,
        'plt.rcParams["figure.max_open_warning"] = 0': figures > 20,
    }
    return [_IMPORTS, *(line for line, is_needed in lines.items() if is_needed)]


def _formatted(text: str, name: str) -> str:
    """As ruff would have it, and without the imports that it does not use."""
    named = f"--stdin-filename={name}"
    return _ruff(
        _ruff(text, "check", "--select=E713,E714,F401,F541,I,PIE800,PIE808", "--fix-only", named),
        "format",
        named,
    )


def script(passages: Sequence[Passage], heading: str, folder: Path, data: str, stem: str) -> str:
    lines = [comment(heading), "", *_start(passages, "Path(__file__).resolve().parent", folder, data), ""]
    ending = _SAVE_FIGURES.format(stem=stem) if _figures(passages) else ""
    return _formatted("\n".join([*lines, body_of(passages), ending]), "script.py")


def notebook(passages: Sequence[Passage], source: Script, folder: Path, data: str) -> str:
    """A cell for each piece of prose, and one for each chunk that leaves any code."""
    starts = [chunk["line"] for chunk in source.chunks]
    pieces = [(line, "markdown", text) for line, text in source.prose]
    pieces.append((0, "code", "\n".join(_start(passages, "Path.cwd()", folder, data))))
    for _, group in groupby(passages, lambda passage: bisect(starts, passage.statement.line)):
        chunk = list(group)
        if code := body_of(chunk).strip():
            pieces.append((chunk[0].statement.line, "code", code))
    cells: list[dict[str, Any]] = [
        {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": text.splitlines(keepends=True)}
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for number, (_, kind, text) in enumerate(sorted(pieces, key=lambda piece: piece[0]))
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    document = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return _formatted(json.dumps(document), "notebook.ipynb")
