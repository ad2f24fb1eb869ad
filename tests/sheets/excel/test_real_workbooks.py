"""Workbooks from Excel, WPS, Google and others, with charts, pivots, comments and more in them."""

import shutil
import warnings

import openpyxl
import pytest
from msgspec.structs import replace

from casebook.errors import Unwritable
from casebook.sheets.excel.rows import RowStream
from casebook.sheets.locations import open_spreadsheet
from casebook.sheets.new_table import create_table
from tests.sheets.conformance import rows_of
from tests.sheets.excel.packages import (
    INDEX_PARTS,
    SCHEMAS,
    compressed_parts,
    loose_ends,
    overview,
    parts,
    schema_errors,
    score_tab,
)
from tests.support.workbooks import convert

needs_schemas = pytest.mark.skipif(
    not SCHEMAS, reason="CASEBOOK_ECMA_SCHEMAS does not name the schemas' folder"
)


@pytest.fixture
def pairs(public_data, tmp_path):
    """Each workbook that can take tabs, and a copy of it to change."""
    originals = sorted(set((public_data / "workbooks").glob("*.xlsx")) - {locked(public_data)})
    assert len(originals) >= 15
    return [(original, shutil.copyfile(original, tmp_path / original.name)) for original in originals]


def locked(public_data):
    return public_data / "workbooks" / "structure_locked.xlsx"


def publish(path):
    sheet = open_spreadsheet(str(path))
    sheet.publish([score_tab(1), overview()])
    sheet.publish([score_tab(2), overview([0.1, 0.9])])
    return sheet


def add_row_and_column(path):
    """Fill the first tab that has cells and is not protected, and return its name."""
    sheet = open_spreadsheet(str(path))
    for grid in sheet.read([tab.name for tab in sheet.tabs()]):
        top = next((number for number, row in enumerate(grid.rows) if row), 0)
        width = max(map(len, grid.rows), default=0)
        cells = {(len(grid.rows), 0): "new row", (top, width + 1): "new column"}
        try:
            sheet.fill(grid, cells, top)
        except Unwritable as error:
            assert "protected" in str(error) or "merged" in str(error)
            continue
        before, after = (texts_by_position(rows) for rows in (grid.rows, rows_of(sheet, grid.name)))
        assert after == before | cells
        return grid.name
    raise AssertionError(f"{path.name} has no tab to fill")


def texts_by_position(rows):
    return {
        (row, column): text for row, texts in enumerate(rows) for column, text in enumerate(texts) if text
    }


def contents(sheet, names=None):
    """The tabs' grids, with each picture's bytes in place of the function that reads them."""
    grids = sheet.read(names or [tab.name for tab in sheet.tabs()])
    for grid in grids:
        for place, pictures in grid.pictures.items():
            grid.pictures[place] = [replace(each, read=each.read and each.read()) for each in pictures]
    return grids


def test_adding_tabs_changes_only_the_index_parts(pairs):
    for original, copy in pairs:
        source = open_spreadsheet(str(original))
        names = [tab.name for tab in source.tabs()]
        sheet = publish(copy)
        before, after = compressed_parts(original), compressed_parts(copy)
        assert {name for name in before if before[name] != after[name]} == INDEX_PARTS, copy.name
        assert loose_ends(copy) == loose_ends(original), copy.name
        assert contents(sheet, names) == contents(source, names)
        assert [tab.name for tab in sheet.tabs()] == [*names, "Run 1", "Overview", "Run 2"]


def test_the_quick_reader_agrees_with_the_parser(pairs, monkeypatch):
    sheets = [open_spreadsheet(str(original)) for original, _ in pairs]
    quick = [contents(sheet) for sheet in sheets]
    monkeypatch.setattr(RowStream, "plain", lambda _: iter(()))
    assert quick == [contents(sheet) for sheet in sheets]


def test_filling_changes_only_that_tab_and_its_tables(pairs):
    for original, copy in pairs:
        add_row_and_column(copy)
        before, after = compressed_parts(original), compressed_parts(copy)
        changed = {name for name in before if before[name] != after[name] and "/tables/" not in name}
        assert list(before) == list(after)
        assert len(changed - {"xl/workbook.xml"}) == 1, copy.name


def test_openpyxl_opens_the_results(pairs):
    # openpyxl finds no tabs in a strict workbook, changed or not.
    for copy in (copy for _, copy in pairs if copy.stem != "strict"):
        add_row_and_column(copy)
        publish(copy)
        with warnings.catch_warnings(action="ignore"):
            assert openpyxl.load_workbook(copy)["Run 2"]["A3"].value == "C-0", copy.name


@pytest.mark.libreoffice
def test_libreoffice_opens_the_results(pairs, tmp_path):
    filled = {copy.stem: add_row_and_column(copy) for _, copy in pairs}
    for _, copy in pairs:
        publish(copy)
    for path in convert([copy for _, copy in pairs], "ods", tmp_path / "ods"):
        sheet = open_spreadsheet(str(path))
        assert rows_of(sheet, "Overview")[2:] == [["Run 1", "10%"], ["Run 2", "90%"]], path.name
        assert "new row" in texts_by_position(rows_of(sheet, filled[path.stem])).values(), path.name
        assert any(b"Pass rate &lt;by&gt; run" in data for data in parts(path).values()), path.name


def test_a_locked_structure_is_refused(public_data, tmp_path):
    copy = shutil.copyfile(locked(public_data), tmp_path / "locked.xlsx")
    with pytest.raises(Unwritable, match="Protect Workbook"):
        publish(copy)
    assert copy.read_bytes() == locked(public_data).read_bytes()


@needs_schemas
def test_changes_add_nothing_that_the_schemas_forbid(pairs):
    for original, copy in pairs:
        add_row_and_column(copy)
        publish(copy)
        before = parts(original)
        for name, data in parts(copy).items():
            if data != before.get(name):
                known = schema_errors(before[name]) if name in before else set()
                assert schema_errors(data) <= known, (copy.name, name)


@needs_schemas
def test_a_new_workbook_is_valid_throughout(tmp_path):
    create_table(path := tmp_path / "new.xlsx", "Cases", ["id", "user_input"])
    add_row_and_column(path)
    publish(path)
    assert {name: errors for name, data in parts(path).items() if (errors := schema_errors(data))} == {}
    assert schema_errors(parts(path)["xl/workbook.xml"].replace(b"<sheets>", b"<calcPr/><sheets>"))
