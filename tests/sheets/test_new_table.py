import zipfile

import openpyxl
import pytest

from casebook.sheets.new_table import create_table


@pytest.mark.parametrize(
    ("suffix", "kind"), [(".xlsx", b"sheet.main+xml"), (".xlsm", b"macroEnabled.main+xml")]
)
def test_a_new_workbook_has_text_headers_and_the_type_that_its_name_says(tmp_path, suffix, kind):
    create_table(path := tmp_path / f"new{suffix}", "Q1/Q2", ["question", "=1+1"])
    sheet = openpyxl.load_workbook(path)["Q1-Q2"]
    assert [(cell.value, cell.data_type) for cell in sheet[1]] == [("question", "s"), ("=1+1", "s")]
    assert sheet.freeze_panes == "A2" and sheet.column_dimensions["A"].alignment.wrap_text
    with zipfile.ZipFile(path) as archive:
        assert kind in archive.read("[Content_Types].xml")
