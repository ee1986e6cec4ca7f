"""The twins for data steps, where the scripts in tests/migrate/table do not reach."""

from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from parity.errors import InputError, UnsupportedError
from parity.r import base, readxl, tidyr

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # pandas asks calamine so.


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        [],
        [None, "study ", "dose", None, "dose", "day", "blind"],
        [None, " Alder", 1.5, 1, "7", datetime(2020, 1, 2), True],
        [None, "NA", "high", 999, "8", None, False],
    ]
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "trials.xlsx")
    return tmp_path / "trials.xlsx"


def test_a_sheet_is_read_from_its_first_cell_with_a_type_for_each_column(workbook):
    sheet = readxl.read_excel(workbook)
    assert list(sheet) == ["study", "dose...2", "...3", "dose...4", "day", "blind"]
    assert sheet.iloc[0].tolist() == ["Alder", "1.5", 1, "7", pd.Timestamp("2020-01-02"), True]
    assert sheet["study"][1] == "NA"


def test_an_area_of_a_sheet_is_read_with_the_types_and_marks_that_are_given(workbook):
    sheet = readxl.read_excel(
        workbook, range="C3:E4", col_names=False, col_types=["skip", "guess", "numeric"], na="999"
    )
    np.testing.assert_array_equal(sheet, [[1, 7], [np.nan, 8]])


def test_what_read_excel_cannot_follow_is_refused(workbook):
    with pytest.raises(UnsupportedError, match="`range`"):
        readxl.read_excel(workbook, range="R1C1:R2C2")
    with pytest.raises(InputError, match="6 columns"):
        readxl.read_excel(workbook, col_types=["text"] * 2)


def test_a_pivot_refuses_two_values_for_one_cell():
    with pytest.raises(InputError, match="values_fn"):
        tidyr.pivot_wider(pd.DataFrame({"item": [1, 1], "name": ["a", "a"], "value": [2, 3]}))


def test_a_table_pairs_its_variables_by_position():
    first, second = pd.Series(["a", "b"], index=[1, 0]), pd.Series(["a", "b"])
    assert base.table(first, second).to_numpy().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="one length"):
        base.table(first, ["a"])
