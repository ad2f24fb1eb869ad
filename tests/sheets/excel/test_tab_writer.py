import subprocess
import sys
import tracemalloc

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from openpyxl.comments import Comment

from casebook.sheets.cells import CUT, fit, units
from casebook.sheets.locations import open_spreadsheet
from casebook.sheets.protocol import Cell, Dropdown, Span, Tab
from casebook.sheets.tab_names import unique_name
from casebook.text import storable
from tests.sheets.conformance import BANK, make_tab, rows_of
from tests.sheets.excel.packages import (
    INDEX_PARTS,
    LINKS,
    MAIN,
    SHEET,
    add_part,
    change_parts,
    child_names,
    compressed_parts,
    loose_ends,
    overview,
    parts,
    score_tab,
)
from tests.support.workbooks import make_workbook, read_tab, resave_in_libreoffice, tab_names

ADDED = "xl/worksheets/sheet2.xml"
PIECES = [
    "_x000D_",
    "_x005F_",
    "_x0041",
    "_",
    "\r",
    "\n",
    "\t",
    " ",
    "\x00",
    "\x1b",
    "\ufffe",
    "\ud800",
    "]]>",
    "&lt;",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=6).map("".join)


@pytest.fixture
def path(tmp_path):
    return make_workbook(tmp_path / "bank.xlsx", {"Cases": BANK})


@pytest.fixture
def sheet(path):
    return open_spreadsheet(str(path))


def test_other_parts_are_copied_still_compressed(path, sheet):
    before = compressed_parts(path)
    sheet.publish([score_tab(), overview()])
    after = compressed_parts(path)
    assert {name for name in before if before[name] != after[name]} == INDEX_PARTS
    assert loose_ends(path) == set()


def test_the_layout_is_what_was_asked_for(path, sheet):
    sheet.publish([score_tab()])
    tab = openpyxl.load_workbook(path)["Run 1"]
    assert (tab.freeze_panes, tab.auto_filter.ref, str(tab.merged_cells)) == ("B3", "A2:D5", "A1:D1")
    assert (tab.column_dimensions["C"].width, tab.row_dimensions[1].height) == (40, 24)
    [dropdown] = tab.data_validations.dataValidation
    assert (str(dropdown.sqref), dropdown.formula1) == ("D3:D5", '"Pass,Fail,Bad case"')
    assert not dropdown.showErrorMessage
    assert (tab["A2"].font.b, tab["A2"].fill.fgColor.rgb, tab["C3"].alignment.wrap_text) == (
        True,
        "FF1F3864",
        True,
    )
    assert (tab["C3"].data_type, tab["C3"].quotePrefix, tab["B4"].value) == ("s", True, 1)
    assert not tab.sheet_view.tabSelected
    assert b'localSheetId="1" hidden="1">\'Run 1\'!$A$2:$D$5<' in parts(path)["xl/workbook.xml"]


def test_elements_come_in_the_order_that_excel_demands(path, sheet):
    tab = score_tab()
    tab.chart = overview().chart
    change_parts(path, {"xl/workbook.xml": ("<definedNames/>", "")})
    sheet.publish([tab])
    assert child_names(parts(path)[ADDED]) == [
        *("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "autoFilter"),
        *("mergeCells", "dataValidations", "pageMargins", "pageSetup", "drawing"),
    ]
    assert child_names(parts(path)["xl/workbook.xml"])[-3:] == ["sheets", "definedNames", "calcPr"]


def test_a_hundred_runs_pile_up_no_styles_and_no_parts(path, sheet):
    sheet.publish([score_tab(1), overview()])
    first = parts(path)
    for run in range(2, 101):
        sheet.publish([score_tab(run), overview([0.5] * run)])
    last = parts(path)
    assert last["xl/styles.xml"] == first["xl/styles.xml"]
    assert len(last) == len(first) + 99
    assert loose_ends(path) == set()
    assert len(tab_names(path)) == 102


def test_the_chart_is_native_and_has_no_point_for_a_blank(path, sheet):
    sheet.publish([overview()])
    [chart] = openpyxl.load_workbook(path)["Overview"]._charts
    [series] = chart.series
    assert series.val.numRef.f == "'Overview'!$B$3:$B$5"
    assert [(point.idx, point.v) for point in series.val.numRef.numCache.pt] == [(0, 0.5), (2, 0.75)]


def test_a_renamed_overview_is_rewritten_under_its_new_name(path, sheet):
    sheet.publish([overview()])
    change_parts(path, {"xl/workbook.xml": ('name="Overview"', 'name="Bob\'s view"')})
    assert sheet.publish([overview([1])]) == ["Bob's view"]
    assert b"'Bob''s view'!$B$3<" in parts(path)["xl/charts/chart1.xml"]


def test_rewriting_without_a_chart_or_filter_leaves_nothing_of_them(path, sheet):
    sheet.publish([overview()])
    sheet.publish([make_tab("Overview", "overview", rewrite=True)])
    assert [name for name in parts(path) if "chart" in name or "drawing" in name] == []
    assert b"_FilterDatabase" not in parts(path)["xl/workbook.xml"]
    assert loose_ends(path) == set()


def test_formulas_typed_into_the_overview_leave_no_stale_calculation_order(path, sheet):
    sheet.publish([overview()])
    change_parts(path, {ADDED: ("<v>0.5</v>", "<f>1/2</f><v>0.5</v>")})
    chain = f'<calcChain xmlns="{MAIN}"><c r="B3" i="2"/></calcChain>'
    add_part(path, "xl/calcChain.xml", chain, f"{LINKS}/calcChain", "application/xml")
    sheet.publish([overview()])
    assert "xl/calcChain.xml" not in parts(path)
    assert loose_ends(path) == set()


def test_an_overview_with_somebodys_comment_is_left_to_them(path, sheet):
    sheet.publish([overview()])
    book = openpyxl.load_workbook(path)
    book["Overview"]["B3"].comment = Comment("Why so low?", "")
    book.save(path)
    assert sheet.publish([overview([1])]) == sheet.publish([overview([0])]) == ["Overview (2)"]
    assert openpyxl.load_workbook(path)["Overview"]["B3"].comment.text == "Why so low?"


@pytest.mark.libreoffice
def test_marks_and_the_users_formulas_survive_libreoffice_and_a_rewrite(tmp_path):
    path = make_workbook(tmp_path / "bank.xlsx", {"Cases": [["=Overview!B3"]]})
    sheet = open_spreadsheet(str(path))
    sheet.publish([score_tab(), overview()])
    resave_in_libreoffice(path)
    assert [tab.signature for tab in sheet.tabs()] == [None, "run r1", "overview"]
    assert rows_of(sheet, "Run 1")[2] == ["C-0", "0", "=1+1\x1b"]
    assert sheet.publish([score_tab(), overview([0.25])]) == ["Run 1", "Overview"]
    assert loose_ends(path) == set()
    assert read_tab(path, "Cases") == [["=Overview!B3"]]
    assert b'fullCalcOnLoad="1"' in parts(path)["xl/workbook.xml"]


def test_macros_are_kept(tmp_path, path):
    plain = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    change_parts(
        path, {"[Content_Types].xml": (plain, "application/vnd.ms-excel.sheet.macroEnabled.main+xml")}
    )
    link = "http://schemas.microsoft.com/office/2006/relationships/vbaProject"
    add_part(path, "xl/vbaProject.bin", bytes(range(256)), link, "application/vnd.ms-office.vbaProject")
    path = path.rename(tmp_path / "bank.xlsm")
    sheet = open_spreadsheet(str(path))
    sheet.publish([overview()])
    change_parts(path, {ADDED: ("<sheetPr>", '<sheetPr codeName="Sheet2">')})
    sheet.publish([overview([1]), score_tab()])
    assert parts(path)["xl/vbaProject.bin"] == bytes(range(256))
    assert b"macroEnabled" in parts(path)["[Content_Types].xml"]
    assert openpyxl.load_workbook(path, keep_vba=True)["Overview"].sheet_properties.codeName == "Sheet2"


@pytest.mark.parametrize(
    "styles", [None, f'<styleSheet xmlns="{MAIN}"><fonts count="9"/><dxfs/></styleSheet>']
)
def test_missing_or_miscounted_styles_are_made_good(path, sheet, styles):
    change_parts(path, {"xl/styles.xml": styles})
    sheet.publish([score_tab()])
    book = openpyxl.load_workbook(path)
    assert (book["Run 1"]["A2"].font.b, book["Cases"]["A1"].font.b) == (True, False)
    assert book["Run 1"]["A2"].fill.fgColor.rgb == "FF1F3864"


def test_a_new_workbook_is_made_without_heavy_imports(tmp_path):
    path = tmp_path / "new" / "bank.scores.xlsx"
    script = (
        "import sys; from casebook.sheets.locations import open_spreadsheet as open_;"
        "from casebook.sheets.protocol import *; sheet = open_(sys.argv[1]); assert sheet.tabs() == [];"
        "sheet.publish([Tab('Run 1', 'run a', [[Cell('[casebook run a]')]])]);"
        "assert not {'openpyxl', 'gspread', 'filelock', 'lxml'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
    assert read_tab(path, "Run 1") == [["[casebook run a]"]]
    assert loose_ends(path) == set()


def test_publishing_what_is_there_already_does_not_touch_the_file(path, sheet):
    sheet.publish([score_tab()])
    before = path.stat()
    path.with_name("~$bank.xlsx").touch()
    assert sheet.publish([score_tab()]) == ["Run 1"]
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_odd_layouts_stay_within_what_excel_accepts(path, sheet):
    long_list = Dropdown(Span(0, 0, 0, 0), ('say "a, b"', *(f"choice {number}" for number in range(99))))
    rows = [[Cell(float("nan")), Cell(1e300)]]
    sheet.publish([Tab("T", "t", rows, [999], {0: 999}, 5, 0, [Span(0, 0, 0, 0)], [long_list])])
    root = etree.fromstring(parts(path)[ADDED])
    assert len(root.find(".//{*}formula1").text) <= 257
    assert (root.find(".//{*}col").get("width"), root.find(".//{*}row").get("ht")) == ("255", "409")
    assert read_tab(path, "T") == [[None, 1e300]]


def test_a_large_tab_is_never_in_memory_whole(path, sheet):
    rows = [[Cell(f"{number} " + "a long answer " * 400)] for number in range(4000)]
    tracemalloc.start()
    sheet.publish([Tab("Large", "large", rows)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(parts(path)[ADDED]) / 5


def test_listing_tabs_and_reading_one_do_not_depend_on_the_rest_of_the_others(path, sheet):
    sheet.publish([score_tab(cases=2000)])
    change_parts(path, {ADDED: ("</sheetData>", "<<garbled")})
    assert [tab.signature for tab in sheet.tabs()] == [None, "run r1"]
    assert rows_of(sheet, "Cases") == BANK


def test_a_fingerprint_outlasts_the_adding_of_other_tabs(sheet):
    sheet.publish([score_tab(1)])
    before = sheet.tabs()
    sheet.publish([score_tab(2)])
    assert sheet.tabs()[:2] == before


def test_part_names_match_in_any_case(path, sheet):
    content = parts(path)
    change_parts(path, {SHEET: None, "XL/Worksheets/Sheet1.xml": content[SHEET], ADDED.upper(): "<left/>"})
    sheet.publish([score_tab()])
    assert rows_of(sheet, "Cases") == BANK
    assert parts(path)[ADDED.upper()] == b"<left/>"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(TEXTS, max_size=20), TEXTS)
def test_any_text_reads_back_the_same(tmp_path_factory, texts, name):
    sheet = open_spreadsheet(str(tmp_path_factory.mktemp("text") / "new.xlsx"))
    [name] = sheet.publish([Tab(name, "t", [[*map(Cell, texts), Cell("end")]], header_row=0)])
    assert rows_of(sheet, name) == [[*(storable(text).replace("\r\n", "\n") for text in texts), "end"]]


@settings(derandomize=True, deadline=None)
@given(st.text("a😀'/ ", max_size=50), st.integers(0, 40))
def test_cut_text_and_names_fit_in_utf16_units(text, limit):
    cut, name = fit(text, limit), unique_name(text, [unique_name(text, []).upper()])
    assert units(cut) <= limit
    assert cut == text if units(text) <= limit else text.startswith(cut.removesuffix(CUT))
    assert units(name) <= 31
    assert name.endswith(" (2)")
    assert "/" not in name
    assert not name.startswith("'")
