import os
import time
from contextlib import ExitStack

import pytest

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.google import connection
from casebook.sheets.google.access import GoogleAccess
from casebook.sheets.google.spreadsheet import GoogleSpreadsheet
from casebook.sheets.protocol import Cell, Chart, Dropdown, Span, Style
from tests.sheets.conformance import AWKWARD, BANK, SpreadsheetConformance, make_tab, rows_of
from tests.support.google_discovery import Rejected
from tests.support.google_server import ADDRESS, DROPPED, LOST_REPLY, SHEET_ID, SLOW_REPLY, google_sheet

LARGE = [[f"{number}", "问" * 3000] for number in range(450)]  # 4 MB
CHART = Chart("Pass rate", Span(1, 0, 2, 0), (Span(1, 1, 2, 1),), Span(1, 3, 12, 9))


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as servers:

        def start(tabs, credentials=True):
            server = servers.enter_context(google_sheet(tabs, credentials))
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


@pytest.fixture
def google(serve):
    return serve({"Cases": BANK})


def opened(url):
    return GoogleSpreadsheet(url, GoogleAccess())


def overview(rows=(["Run", "Rate"], ["1", 0.5])):
    return make_tab("Overview", "overview", rows, chart=CHART, rewrite=True, header_row=1)


class TestGoogle(SpreadsheetConformance):
    @pytest.fixture
    def make(self, serve):
        return lambda tabs: opened(serve(tabs).url)


def test_a_run_takes_a_handful_of_requests_however_many_tabs_there_are(serve):
    google = serve({"Cases": BANK} | {f"Run {n} x": [[f"[casebook run r{n}]"]] for n in range(100)})
    sheet = opened(google.url + "#gid=0")
    sheet.tabs()
    sheet.read([sheet.linked_tab])
    sheet.publish([make_tab(rows=[["a", "b" * 500]] * 1000), overview()])
    assert [method for method, _ in google.requests] == ["GET"] * 5 + ["POST"]


def test_hundreds_of_tabs_with_long_names_are_read(serve):
    names = [f"{number} {'问' * 25}" for number in range(200)]
    sheet = opened(serve({name: [[name]] for name in names}).url)
    assert [tab.name for tab in sheet.tabs()] == names
    assert [grid.rows[0][0] for grid in sheet.read(names)] == names


def test_dates_errors_and_merges_read_as_in_a_workbook(serve):
    date = {
        "formattedValue": "1/2/2026",
        "effectiveValue": {"numberValue": 46054},
        "effectiveFormat": {"numberFormat": {"type": "DATE"}},
    }
    broken = {"formattedValue": "#N/A", "effectiveValue": {"errorValue": {"type": "N_A"}}}
    padded = {"formattedValue": "007", "effectiveValue": {"numberValue": 7}}
    google = serve({"Cases": [["Be brief.", date], ["", padded], ["", broken]]})
    google.book.titled("Cases")["merges"] = [{"endRowIndex": 3, "endColumnIndex": 1}]
    [grid] = opened(google.url).read(["Cases"])
    assert grid.rows == [["Be brief.", "2026-02-01"], ["Be brief.", "007"], ["Be brief.", "#N/A"]]
    assert grid.faulty == {(2, 1): "#N/A"}


def test_a_chart_tab_is_not_listed_but_its_name_is_taken(google):
    google.book.addSheet({"sheetId": 5, "title": "Run 1", "sheetType": "OBJECT"})
    assert [tab.name for tab in opened(google.url).tabs()] == ["Cases"]
    assert opened(google.url).publish([make_tab()]) == ["Run 1 (2)"]


@pytest.mark.parametrize("credentials", [True, False])
def test_a_link_names_its_tab(serve, credentials):
    tabs = {"Cases": BANK, "More - Cases": BANK, "问题 2": BANK, "Run 1": [["[casebook run a1]"]]}
    google = serve(tabs, credentials)
    assert [opened(google.link_to(name)).linked_tab for name in tabs] == [*list(tabs)[:3], None]
    assert opened(google.url).linked_tab is None
    with pytest.raises(CasebookError, match="gid=9"):
        _ = opened(google.url + "#gid=9").linked_tab


def test_a_public_sheet_is_read_whole_with_no_credentials(serve):
    google = serve({"Cases": BANK, "Prompts": [AWKWARD[:7]]}, credentials=False)
    sheet = opened(google.url)
    assert (rows_of(sheet, "Cases"), rows_of(sheet, "Prompts")) == (BANK, [AWKWARD[:7]])
    assert (sheet.writable, sheet.name, len(google.requests)) == (False, 'Google sheet "Team bank"', 1)
    with pytest.raises(Unwritable, match="credentials"):
        sheet.publish([make_tab()])
    with pytest.raises(CasebookError, match=r'^Google sheet "Team bank" has no tab'):
        sheet.read(["Nowhere"])
    google.is_public = False
    with pytest.raises(CasebookError, match="is not public"):
        opened(google.url).tabs()


def test_a_tab_arrives_with_its_formats_and_is_sized_exactly(google):
    plain, loud = Style(border=True, wrap=True), Style(bold=True, fill="FF0000", percent=True)
    dropdown = Dropdown(Span(2, 1, 3, 1), ("Pass", "Fail"))
    tab = make_tab(
        rows=[], widths=[10, 40], heights={0: 30}, header_row=1, frozen_columns=1, dropdowns=[dropdown]
    )
    tab.rows += [[Cell("a", plain), Cell("b")], [Cell("c", plain), Cell("")], [Cell(0.5, loud), Cell("")]]
    opened(google.url).publish([tab])
    sheet = google.book.titled("Run 1")
    size = {"rowCount": 4, "columnCount": 2, "frozenRowCount": 2, "frozenColumnCount": 1}
    assert sheet["properties"]["gridProperties"] == size
    assert sheet["sizes"] == {("Column", 0): 75, ("Column", 1): 285, ("Row", 0): 40}
    assert sheet["basicFilter"]["range"]["startRowIndex"] == 1
    assert sheet["cells"][3, 1]["dataValidation"]["condition"]["values"][1] == {"userEnteredValue": "Fail"}
    looks = [sheet["cells"][row, 0]["userEnteredFormat"] for row in range(4)]
    assert ["borders" in look for look in looks] == [False, True, True, False]
    assert looks[3]["backgroundColorStyle"]["rgbColor"] == {"red": 1, "green": 0, "blue": 0}
    assert (looks[3]["textFormat"]["bold"], google.rows("Run 1")[3]) == (True, ["50%"])


def test_a_title_merged_across_the_frozen_column_and_an_empty_table_are_accepted(google):
    tab = make_tab(rows=[["Case", "Result"]], header_row=1, frozen_columns=1, merges=[Span(0, 0, 0, 1)])
    opened(google.url).publish([tab])
    assert google.book.titled("Run 1")["properties"]["gridProperties"]["frozenRowCount"] == 2


@pytest.mark.parametrize("rows", [[["a", "b"]], LARGE], ids=["small", "large"])
def test_a_rewritten_tab_keeps_its_id_and_has_one_chart(google, rows):
    sheet = opened(google.url)
    sheet.publish([overview()])
    link = google.link_to("Overview")
    sheet.publish([overview(rows)])
    assert (google.titles(), google.link_to("Overview")) == (["Cases", "Overview"], link)
    assert google.rows("Overview")[1:] == rows
    assert len(google.book.titled("Overview")["charts"]) == 1


def test_a_tab_whose_mark_was_just_removed_is_never_rewritten(google):
    sheet = opened(google.url)
    sheet.publish([overview()])
    sheet.tabs()
    google.type_in("Overview", 0, 0, "Mine now")
    assert sheet.publish([overview()]) == ["Overview (2)"]


def test_a_large_tab_is_out_of_sight_until_it_is_whole(google):
    seen = []
    google.before_write = lambda: seen.append(
        [
            sheet["properties"]["title"]
            for sheet in google.book.sheets
            if not sheet["properties"].get("hidden")
        ]
    )
    rows = [*LARGE, ["问" * 50_000] * 16, ["end"]]
    opened(google.url).publish([make_tab(rows=rows), overview()])
    assert len(seen) > 3
    assert all(titles == ["Cases"] for titles in seen)
    assert [(tab.name, tab.hidden) for tab in opened(google.url).tabs()][1:] == [
        ("Run 1", False),
        ("Overview", False),
    ]
    assert google.rows("Run 1")[1:] == rows


def test_a_large_tab_that_fails_half_way_leaves_nothing(google):
    google.write_faults += [None, *[503] * 8]
    with pytest.raises(Unwritable, match="Try again later"):
        opened(google.url).publish([make_tab(rows=LARGE)])
    assert google.titles() == ["Cases"]


def test_drafts_are_not_listed_and_old_ones_are_cleared(google):
    old, recent = (f"casebook is writing {int(time.time()) - age}-1" for age in (7200, 5))
    for number, title in enumerate((old, recent), 1):
        grid = {"rowCount": 1, "columnCount": 1}
        google.book.addSheet({"sheetId": number, "title": title, "hidden": True, "gridProperties": grid})
    assert [tab.name for tab in opened(google.url).tabs()] == ["Cases"]
    opened(google.url).publish([make_tab()])
    assert google.titles() == ["Cases", recent, "Run 1"]


@pytest.mark.parametrize(
    ("rows", "faults"),
    [
        *(([["a"]], [fault]) for fault in (LOST_REPLY, SLOW_REPLY, DROPPED)),
        ([["a"]], [429, 502, 500]),
        *((LARGE, [None] * step + [LOST_REPLY]) for step in range(4)),
    ],
    ids=range(8),
)
def test_a_lost_request_or_reply_never_doubles_a_tab(google, rows, faults, monkeypatch):
    if SLOW_REPLY in faults:
        monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 1)
    google.write_faults += faults
    assert opened(google.url).publish([make_tab(rows=rows), overview()]) == ["Run 1", "Overview"]
    assert not google.write_faults
    assert google.titles() == ["Cases", "Run 1", "Overview"]
    assert google.rows("Run 1")[1:] == rows
    assert len(google.book.titled("Overview")["charts"]) == 1


def test_a_name_that_is_taken_at_the_last_moment_is_given_up(google):
    def colleague():
        google.before_write = lambda: None
        google.book.addSheet(
            {"sheetId": 7, "title": "Run 1", "gridProperties": {"rowCount": 1, "columnCount": 1}}
        )

    google.before_write = colleague
    assert opened(google.url).publish([make_tab()]) == ["Run 1 (2)"]


@pytest.mark.parametrize(
    ("fault", "words", "tries"),
    [(429, "a minute", 8), (502, "keeps failing", 8), (DROPPED, "did not answer", 3)],
)
def test_retries_are_bounded(google, fault, words, tries):
    google.faults += [fault] * 50
    with pytest.raises(CasebookError, match=words):
        opened(google.url).tabs()
    assert len(google.requests) == tries


def test_an_expired_token_is_renewed(google):
    sheet = opened(google.url)
    sheet.tabs()
    google.tokens.clear()
    assert rows_of(sheet, "Cases") == BANK


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"role": None}, f"not shared with {ADDRESS}"),
        ({"is_excel_file": True}, "Save as Google Sheets"),
        ({"accepts_credentials": False}, "turned down the key"),
        ({"url": f"https://docs.google.com/spreadsheets/d/{SHEET_ID[:-1]}"}, "not found"),
    ],
)
def test_a_sheet_that_cannot_be_read_names_the_fix(google, change, words):
    vars(google).update(change)
    with pytest.raises(CasebookError, match=words):
        opened(google.url).tabs()


def test_an_api_that_is_switched_off_names_the_fix(google):
    google.faults.append(
        Rejected("Google Sheets API has not been used in project 1 before or it is disabled.", 403)
    )
    with pytest.raises(CasebookError, match="Enable it"):
        opened(google.url).tabs()


def test_a_sheet_that_cannot_be_changed_names_the_fix_and_stays_as_it_was(google):
    sheet = opened(google.url)
    google.role = "viewer"
    with pytest.raises(Unwritable, match="make it an Editor"):
        sheet.publish([make_tab()])
    google.role, google.book.cell_limit = "editor", 20
    with pytest.raises(Unwritable, match="Delete old score tabs"):
        sheet.publish([make_tab(), overview()])
    google.book.titled("Cases")["protectedRanges"] = [{}]
    with pytest.raises(Unwritable, match="Protect sheets"):
        sheet.fill(sheet.read(["Cases"])[0], {(2, 0): "008"}, 0)
    assert (google.titles(), google.rows("Cases")) == (["Cases"], BANK)


def test_fill_extends_formats_validation_tables_and_the_filter(google):
    cases = google.book.titled("Cases")
    bold, wrapped, rule = {"textFormat": {"bold": True}}, {"wrapStrategy": "WRAP"}, {"strict": True}
    cases["cells"][0, 1] |= {"userEnteredFormat": bold}
    cases["cells"][2, 1] |= {"userEnteredFormat": wrapped, "dataValidation": rule}
    area, specs = {"endRowIndex": 3, "endColumnIndex": 2}, [{"columnIndex": 1}]
    cases["basicFilter"] = {"range": area, "filterSpecs": specs, "sortSpecs": [{"dimensionIndex": 0}]}
    cases["tables"] = [{"tableId": "t", "range": area}]
    sheet = opened(google.url)
    sheet.fill(sheet.read(["Cases"])[0], {(0, 2): "expected", (4, 1): "New?", (4, 2): "Yes"}, 0)
    cases, grown = google.book.titled("Cases"), {"endRowIndex": 5, "endColumnIndex": 3}
    assert [cases["cells"][at]["userEnteredFormat"] for at in [(0, 2), (4, 1), (4, 2)]] == [
        bold,
        wrapped,
        wrapped,
    ]
    assert [cases["cells"][at].get("dataValidation") for at in [(4, 1), (4, 2)]] == [rule, None]
    assert (cases["basicFilter"], cases["tables"][0]["range"]) == (
        {"range": grown, "filterSpecs": specs},
        grown,
    )


def test_fill_leaves_validation_and_number_formats_to_a_tables_typed_column(google):
    cases = google.book.titled("Cases")
    look = {"wrapStrategy": "WRAP", "numberFormat": {"type": "TEXT"}}
    cases["cells"][2, 1] |= {"userEnteredFormat": look, "dataValidation": {"strict": True}}
    area = {"startColumnIndex": 1, "endRowIndex": 4, "endColumnIndex": 2}
    cases["tables"] = [{"tableId": "t", "range": area, "columnProperties": [{"columnType": "DROPDOWN"}]}]
    sheet = opened(google.url)
    sheet.fill(sheet.read(["Cases"])[0], {(3, 1): "New?", (4, 1): "Newer?"}, 0)
    cases = google.book.titled("Cases")
    assert cases["cells"][3, 1]["userEnteredFormat"] == {"wrapStrategy": "WRAP"}
    assert "dataValidation" not in cases["cells"][4, 1] and cases["tables"][0]["range"]["endRowIndex"] == 5


def test_fill_spares_a_formula_that_shows_nothing_and_cuts_no_text(google):
    google.type_in("Cases", 2, 0, {"userEnteredValue": {"formulaValue": '=""'}})
    sheet = opened(google.url)
    [grid] = sheet.read(["Cases"])
    with pytest.raises(Unwritable, match="A3: it looks blank"):
        sheet.fill(grid, {(2, 0): "008"}, 0)
    with pytest.raises(Unwritable, match="50,000"):
        sheet.fill(grid, {(3, 1): "x" * 50_001}, 0)


@pytest.mark.parametrize("faults", [[], [None] * 3 + [LOST_REPLY]])
def test_a_large_fill_arrives_whole(google, faults):
    google.write_faults += faults
    cells = {(row, column): text for row, texts in enumerate(LARGE, 3) for column, text in enumerate(texts)}
    sheet = opened(google.url)
    sheet.fill(sheet.read(["Cases"])[0], cells, 0)
    assert (google.titles(), google.rows("Cases")) == (["Cases"], BANK + LARGE)
    assert not google.write_faults


@pytest.mark.live
@pytest.mark.skipif(
    "CASEBOOK_LIVE_SHEET" not in os.environ, reason="CASEBOOK_LIVE_SHEET names no scratch sheet"
)
def test_a_live_sheet_takes_tabs_rewrites_and_fills():
    sheet, mark = opened(os.environ["CASEBOOK_LIVE_SHEET"]), f"run live{time.time_ns()}"
    dropdowns = [Dropdown(Span(2, 1, 2, 1), ("Pass", "Fail"))]
    tab = make_tab("Live", mark, [AWKWARD, ["x"]], header_row=1, frozen_columns=1, dropdowns=dropdowns)
    name, large, _ = sheet.publish([tab, make_tab("Live large", f"{mark}-large", LARGE), overview()])
    assert sheet.publish([tab]) == [name]
    assert rows_of(sheet, large)[1:] == LARGE
    assert rows_of(sheet, sheet.publish([overview([AWKWARD, *LARGE])])[0])[1:] == [AWKWARD, *LARGE]
    sheet.fill(sheet.read([name])[0], {(3, 0): "=1+1"}, 1)
    assert rows_of(sheet, name)[1:] == [AWKWARD, ["x"], ["=1+1"]]
