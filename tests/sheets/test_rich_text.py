"""Raised, lowered and struck-through text in cells."""

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from casebook.context import Context
from casebook.sheets.google.cell_reader import grid_of

FONTS = {
    "^": InlineFont(vertAlign="superscript"),
    "_": InlineFont(vertAlign="subscript"),
    "~": InlineFont(strike=True),
}


def read(tmp_path, pieces, struck_cell=False):
    book = Workbook()
    runs = [TextBlock(FONTS[each[0]], each[1:]) if each[0] in FONTS else each for each in pieces]
    book.active.append(["question", "expected"])
    book.active.append([CellRichText(runs), "x"])
    book.active["A2"].font = Font(strike=struck_cell)
    book.save(tmp_path / "bank.xlsx")
    return Context(tmp_path / "bank.xlsx").read_bank()


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["2", "^10"], "2^10"),
        (["2", "^n+1", " ways"], "2^(n+1) ways"),
        (["x", "^2", "y"], "x^(2)y"),
        (["the 1", "^st"], "the 1st"),
        (["H", "_2", "O"], "H2O"),
        (["101", "_2"], "101_2"),
        (["~14", "30 days"], "30 days"),
        (["within ", "~14", " 30 days"], "within 30 days"),
    ],
)
def test_formatted_text_reads_as_someone_would_type_it(tmp_path, pieces, text):
    assert read(tmp_path, pieces).cases[0].user_input == text


def test_a_cell_that_is_all_struck_through_is_kept_and_named(tmp_path):
    bank = read(tmp_path, ["Why?"], struck_cell=True)
    assert bank.cases[0].user_input == "Why?" and "cell A2: all of the text is struck" in bank.warnings[0]


def test_google_counts_struck_text_in_utf16_units():
    runs = [{"startIndex": 2, "format": {"strikethrough": True}}, {"startIndex": 4, "format": {}}]
    cell = {"formattedValue": "😀1430 days", "textFormatRuns": runs}
    sheet = {"properties": {"title": "Cases"}, "data": [{"rowData": [{"values": [cell]}]}]}
    assert grid_of(sheet, "").rows == [["😀30 days"]]
