import openpyxl
import pytest
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.locations import open_spreadsheet
from casebook.sheets.new_table import create_table
from tests.sheets.conformance import rows_of
from tests.sheets.excel.packages import SCHEMAS, SHEET, parts, raw_workbook, schema_errors

NEW = {(4, 0): "3", (4, 1): "=Third?", (5, 1): "Fourth?", (1, 3): "expected", (4, 3): "Yes"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bank.xlsx"


@pytest.fixture
def tab():
    tab = openpyxl.Workbook().active
    tab.title = "Cases"
    for row in (["My bank"], ["id", "question", "enabled"], ["1", "First?", "yes"], [None, "Second?", "no"]):
        tab.append(row)
    for cell in tab[2]:
        cell.font = Font(bold=True)
    for cell in (*tab[3], *tab[4]):
        cell.alignment, cell.fill = Alignment(wrap_text=True), PatternFill("solid", "FFEEEEEE")
    return tab


def fill(path, cells, header_row=1):
    sheet = open_spreadsheet(str(path))
    sheet.fill(sheet.read(["Cases"])[0], cells, header_row)
    return sheet


def filled(tab, path, cells=NEW):
    tab.parent.save(path)
    fill(path, cells)
    if SCHEMAS:
        assert not any(schema_errors(data) for name, data in parts(path).items() if "table" in name)
        assert not schema_errors(parts(path)[SHEET])
    return openpyxl.load_workbook(path)["Cases"]


def validation(tab, cells):
    tab.add_data_validation(DataValidation(type="list", formula1='"yes,no"', sqref=cells))


def test_new_cells_take_their_neighbours_style(tab, path):
    tab = filled(tab, path, NEW | {(3, 0): "2"})
    assert [tab[name].value for name in ("A4", "B5", "D2", "D5")] == ["2", "=Third?", "expected", "Yes"]
    assert tab["B5"].data_type == "s"
    assert tab["D2"].font.b
    for name in ("A4", "A5", "C5", "B6", "D3", "D5", "D6"):
        assert (tab[name].font.b, tab[name].fill.fgColor.rgb) == (False, "FFEEEEEE"), name
    assert tab.column_dimensions["D"].width > 20
    assert b'<dimension ref="A1:D6"' in parts(path)[SHEET]


def test_a_table_takes_in_new_rows_and_columns(tab, path):
    tab.add_table(Table(displayName="Bank", ref="A2:C4"))
    table = filled(tab, path).tables["Bank"]
    assert (table.ref, table.autoFilter.ref) == ("A2:D6", "A2:D6")
    assert table.column_names == ["id", "question", "enabled", "expected"]


def test_a_table_never_gets_a_repeated_column_name_or_grows_past_its_totals(tab, path):
    tab.add_table(Table(displayName="Bank", ref="A2:C4", totalsRowCount=1))
    assert filled(tab, path, {(1, 3): "ID", (4, 1): "Third?"}).tables["Bank"].ref == "A2:C4"


def test_filters_validation_and_conditional_formats_grow(tab, path):
    tab.auto_filter.ref = "A2:C4"
    for cells in ("C3:C4", "B3:B100", "A3"):
        validation(tab, cells)
    tab.conditional_formatting.add("A3:C4", FormulaRule(formula=['$C3="no"'], font=Font(strike=True)))
    tab = filled(tab, path)
    assert tab.auto_filter.ref == "A2:D6"
    assert parts(path)["xl/workbook.xml"].count(b"_FilterDatabase") == 1
    assert b"'Cases'!$A$2:$D$6" in parts(path)["xl/workbook.xml"]
    assert [str(rule.sqref) for rule in tab.data_validations.dataValidation] == ["C3:C6", "B3:B100", "A3"]
    assert [str(rule.sqref) for rule in tab.conditional_formatting] == ["A3:D6"]


def test_validation_does_not_grow_into_another(tab, path):
    validation(tab, "C3:C4")
    validation(tab, "C5:C9")
    assert [str(rule.sqref) for rule in filled(tab, path).data_validations.dataValidation] == [
        "C3:C4",
        "C5:C9",
    ]


def test_newer_validation_grows_and_all_else_keeps_its_bytes(path):
    kept = "<row  r='1' odd='a>b'><c r='A1'><v>1</v></c></row><!-- <row r='9'/> --><row><c><v>2</v></c></row>"
    rule = "<x14:dataValidation><xm:sqref>A2</xm:sqref></x14:dataValidation>"
    extension = (
        f'<ext xmlns:x14="urn:a" xmlns:xm="urn:b"><x14:dataValidations>{rule}</x14:dataValidations></ext>'
    )
    sheet = fill(raw_workbook(path, kept, f"<extLst>{extension}</extLst>"), {(2, 0): "3"}, 0)
    assert rows_of(sheet, "Cases") == [["1"], ["2"], ["3"]]
    assert all(row.encode() in parts(path)[SHEET] for row in kept.split("<!-- <row r='9'/> -->"))
    assert extension.replace("A2", "A2:A3").encode() in parts(path)[SHEET]


def test_formulas_are_worked_out_again(path):
    fill(raw_workbook(path, "<row><c><f>COUNTA(B:B)</f><v>0</v></c></row>"), {(1, 1): "x"}, 0)
    assert b'fullCalcOnLoad="1"' in parts(path)["xl/workbook.xml"]


@pytest.mark.parametrize(
    ("cell", "after", "text", "message"),
    [
        ('<c t="str"><f>""</f><v/></c>', "", "x", "B1: it holds a formula"),
        ("", '<sheetProtection sheet="1"/>', "x", "Unprotect Sheet"),
        ("", '<mergeCells><mergeCell ref="A1:B1"/></mergeCells>', "x", "B1: it is inside a merged cell"),
        ("", "", "x" * 32_768, "B1: the text is longer"),
    ],
    ids=["formula", "protected", "merged", "too long"],
)
def test_what_cannot_be_written_safely_is_refused(path, cell, after, text, message):
    before = raw_workbook(path, f"<row><c><v>1</v></c>{cell}</row>", after).read_bytes()
    with pytest.raises(Unwritable, match=message):
        fill(path, {(1, 0): "fine", (0, 1): text}, 0)
    assert path.read_bytes() == before


@pytest.mark.parametrize("suffix", [".xlsx", ".xlsm", ".csv", ".tsv"])
def test_a_new_table_takes_rows_and_is_never_overwritten(tmp_path, suffix):
    create_table(path := tmp_path / f"Cases{suffix}", "Cases", ["id", "user_input"])
    sheet = fill(path, {(1, 0): "007", (1, 1): "Why, then?"}, 0)
    with pytest.raises(CasebookError, match="there already"):
        create_table(path, "Cases", ["other"])
    assert [(tab.name, tab.signature) for tab in sheet.tabs()] == [("Cases", None)]
    assert rows_of(sheet, "Cases") == [["id", "user_input"], ["007", "Why, then?"]]


def test_rows_of_a_new_workbook_wrap_and_do_not_look_like_its_header(path):
    create_table(path, "Cases", ["id", "user_input"])
    fill(path, {(1, 1): "First?", (2, 1): "Second?\nOn\nthree lines"}, 0)
    tab = openpyxl.load_workbook(path)["Cases"]
    assert [(cell.font.b, cell.alignment.wrap_text) for cell in tab["B"]] == [
        (True, True),
        *[(False, True)] * 2,
    ]
    assert (tab.freeze_panes, tab.auto_filter.ref) == ("A2", "A1:B3")
    assert [tab.row_dimensions[row].height for row in (2, 3)] == [None, 45]
    assert tab.column_dimensions["B"].width > tab.column_dimensions["A"].width
