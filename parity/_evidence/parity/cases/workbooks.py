"""The twin of `read_excel`, against readxl's rules stated in base R, since readxl is not a pinned package."""

import warnings
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from parity._evidence.parity.native import Options, native_contract
from parity.r import readxl

# As typed into Excel, where an apostrophe starts text.
_SHEET = [
    ["", "", "", "", "", "", ""],
    ["", "'id", "' score ", "'blind", "'note", "'id", ""],
    ["", "1", "2.5", "TRUE", "1.1000000000000001", "3", "7"],
    ["", "2", "-9", "FALSE", "TRUE", "3000000000", "TRUE"],
    ["", "3", "4", "", "' n/a", "4", "8"],
]
_SCHEMA = "http://schemas.openxmlformats.org"
_RELATION = f"{_SCHEMA}/officeDocument/2006/relationships"


def _cell(place: str, typed: str) -> str:
    if typed.startswith("'"):
        return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{typed[1:]}</t></is></c>'
    if typed in ("TRUE", "FALSE"):
        return f'<c r="{place}" t="b"><v>{int(typed == "TRUE")}</v></c>'
    return typed and f'<c r="{place}"><v>{typed}</v></c>'


def _link(kind: str, target: str) -> str:
    link = f'<Relationship Id="one" Type="{_RELATION}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{_SCHEMA}/package/2006/relationships">{link}</Relationships>'


def write_workbook(path: Path, cells: list[list[str]]) -> None:
    """The least that makes an xlsx file of one sheet."""
    rows = "".join(
        f'<row r="{i}">{"".join(_cell(f"{chr(65 + j)}{i}", typed) for j, typed in enumerate(row))}</row>'
        for i, row in enumerate(cells, 1)
    )
    spaces = f'xmlns="{_SCHEMA}/spreadsheetml/2006/main" xmlns:r="{_RELATION}"'
    sheets = '<sheets><sheet name="data" sheetId="1" r:id="one"/></sheets>'
    with zipfile.ZipFile(path, "w") as workbook:
        workbook.writestr("_rels/.rels", _link("officeDocument", "xl/workbook.xml"))
        workbook.writestr("xl/_rels/workbook.xml.rels", _link("worksheet", "worksheets/sheet1.xml"))
        workbook.writestr("xl/workbook.xml", f"<workbook {spaces}>{sheets}</workbook>")
        workbook.writestr(
            "xl/worksheets/sheet1.xml", f"<worksheet {spaces}><sheetData>{rows}</sheetData></worksheet>"
        )


def _read(cells: list[list[str]], **options: Any) -> pd.DataFrame:
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The default load_merged_cells")  # pandas asks calamine so.
        write_workbook(path := Path(folder, "sheet.xlsx"), cells)
        return readxl.read_excel(path, **options)


def cases() -> dict[str, Options]:
    variants: dict[str, Options] = {
        "defaults": {},
        "missing-marks": {"na": ["-9", "n/a"], "sheet": "data"},
        "area": {"range": "C2:E4", "trim_ws": False},
        "without-names": {"skip": 2, "col_names": False, "n_max": 2},
        "types": {"col_types": ["text", "logical", "numeric", "skip", "guess", "text"]},
    }
    return {name: {"cells": _SHEET} | options for name, options in variants.items()}


CONTRACTS = [native_contract("read_sheet", _read, cases, ("workbooks.R",), by_formula=True)]
