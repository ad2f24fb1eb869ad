"""A Google sheet's pictures, which come from its export."""

from casebook.sheets.google.connection import Connection
from casebook.sheets.google.pictures import add_pictures
from casebook.sheets.protocol import Grid
from tests.support.google_server import SHEET_ID, google_sheet
from tests.support.pictures import picture, workbook_with

ROWS = [["question", "expected"], ["What colour?", "Red"]]


def read(tmp_path, exported):
    grid = Grid("Cases: all", ROWS)
    with google_sheet({grid.name: ROWS}) as google:
        google.is_public = exported
        data = workbook_with(tmp_path / "export.xlsx", ROWS, [("A2", picture())]).read_bytes()
        google.book.as_workbook = lambda: ("Bank.xlsx", data)
        add_pictures(Connection(SHEET_ID, None, google.endpoint), [grid], [0])
    return grid


def test_pictures_are_found_though_the_export_renames_the_tab(tmp_path):
    grid = read(tmp_path, exported=True)
    assert grid.pictures[1, 0][0].read() == picture() and not grid.unread_pictures


def test_without_an_export_pictures_are_named_as_unread(tmp_path):
    assert "Google gave no copy" in read(tmp_path, exported=False).unread_pictures
