import json

import openpyxl
import pytest

from casebook.errors import CasebookError
from casebook.reports.exports.tables import write_table
from casebook.sheets.cells import units
from casebook.sheets.csv_file import read_rows
from casebook.sheets.locations import open_spreadsheet

CONTROLS = "\x1b[2Jred\x07\x00\tend\nnext"
SPELLED = "\\x1b[2Jred\\x07\\x00\tend\nnext"


def test_control_characters_are_spelled_out_in_csv_and_kept_in_json_lines(tmp_path):
    rows = [{"answer": CONTROLS, "score": 50.5, "note": "\ud800"}]
    assert (
        write_table("csv", tmp_path / "a.csv", rows) == write_table("jsonl", tmp_path / "a.jsonl", rows) == 1
    )
    assert read_rows(tmp_path / "a.csv") == [["answer", "score", "note"], [SPELLED, "50.5", "\ufffd"]]
    assert json.loads((tmp_path / "a.jsonl").read_bytes()) == rows[0] | {"note": "\ufffd"}


def test_text_stays_text_in_a_workbook(tmp_path):
    plain = ["=1+1", "#N/A", "007", "_x0041_", "  padded "]
    texts = [*plain, CONTROLS, "\ud800", "😀" * 20_000]
    path = tmp_path / "results.xlsx"
    write_table("xlsx", path, [{"answer": text, "score": 80, "passed": True, "cost": None} for text in texts])
    *short, long = [row[0] for row in open_spreadsheet(str(path)).read(["Results"])[0].rows[1:]]
    assert short == [*plain, SPELLED, "\ufffd"]
    assert long.endswith("😀… [cut]") and units(long) <= 32_767
    sheet = openpyxl.load_workbook(path).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet[2]] == ["=1+1", 80, True, None]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:D9")
    assert sheet.column_dimensions["A"].width == 60 > sheet.column_dimensions["B"].width


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx"])
def test_no_rows_make_an_empty_file_and_a_bad_place_is_named(tmp_path, format):
    path = tmp_path / f"a.{format}"
    assert write_table(format, path, []) == 0
    with pytest.raises(CasebookError, match="cannot be written"):
        write_table(format, path / "under-a-file", [{"a": 1}])
    assert list(tmp_path.iterdir()) == [path]
