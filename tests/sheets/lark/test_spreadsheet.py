import os
import time

import pytest

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.cells import NO_STORED_VALUE
from casebook.sheets.lark import limits
from casebook.sheets.locations import open_spreadsheet as opened
from casebook.sheets.protocol import Cell, Chart, Dropdown, Link, Span, Style
from tests.sheets.conformance import AWKWARD, BANK, SpreadsheetConformance, make_tab, rows_of
from tests.support.lark_book import Refused, date, embedded, formula
from tests.support.lark_server import DROPPED, LOST_REPLY, TOO_OFTEN

RUN = [["[casebook run a1]"], ["Case", "Result"], ["007", "Pass"]]


def overview(rows=(["Run", "Rate"], ["1", "50%"]), **options):
    return make_tab("Overview", "overview", rows, rewrite=True, **options)


def writes(lark):
    return sum(method != "GET" and path.startswith("sheets/") for method, path in lark.requests)


class TestLark(SpreadsheetConformance):
    @pytest.fixture
    def make(self, serve):
        return lambda tabs: opened(serve(tabs).url)


def test_segments_dates_and_formulas_read_as_they_show_or_are_named(serve):
    struck = {"type": "text", "text": "old ", "segmentStyle": {"strikeThrough": True}}
    link = {"type": "url", "text": "this page", "link": "https://example.com"}
    imported = '=IMPORTRANGE("x","A1")'
    cells = [
        ([{"type": "text", "text": "See "}, link], "See this page", None),
        ({"type": "mention", "text": "@Ann"}, "@Ann", None),
        ([struck, {"type": "text", "text": "new"}], "new", None),
        ({"type": "multipleValue", "values": ["a", 2]}, "a, 2", None),
        (True, "TRUE", None),
        (date("2025/3/1", 45717), "2025-03-01", None),
        (date("3月1日", 45717), "2025-03-01", None),
        (date("2025/03/01 12:00", 45717.5), "2025-03-01T12:00:00", None),
        (date("12:00", 0.5), "12:00", None),
        (date("50%", 0.5), "50%", None),
        (date("555-1234", 5551234), "555-1234", None),
        ("2025/3/1", "2025/3/1", None),
        (formula("=1+1", 2), "2", None),
        (formula("=NA()", "#N/A"), "#N/A", "#N/A"),
        ("#N/A", "#N/A", None),
        (formula(imported, None), "", NO_STORED_VALUE),
        (formula(imported, imported), imported, NO_STORED_VALUE),
        ([{"type": "attachment", "text": "a.pdf", "fileToken": "x"}], "a.pdf", 'an attached file ("a.pdf")'),
        ({"type": "hologram"}, "", "a kind of content that casebook cannot read"),
        ([struck], "old ", None),
    ]
    [grid] = opened(serve({"Cases": [[cell for cell, _, _ in cells]]}).url).read(["Cases"])
    assert grid.rows == [[text for _, text, _ in cells]]
    assert grid.faulty == {(0, at): fault for at, (_, _, fault) in enumerate(cells) if fault}
    assert grid.struck == {(0, len(cells) - 1)}


def test_a_merged_cell_is_repeated_down_its_rows(serve):
    lark = serve({"Cases": [["a", "1"], ["", "2"], ["", "3"]]})
    lark.book.titled("Cases").merges = [(0, 0, 1, 0)]
    assert rows_of(opened(lark.url), "Cases") == [["a", "1"], ["a", "2"], ["", "3"]]


def test_a_picture_in_a_cell_is_downloaded_and_a_floating_one_is_named(serve):
    lark = serve({"Cases": [["question"], [embedded("boxOne")], [embedded("boxGone")]]})
    lark.media["boxOne"] = b"picture"
    tab = lark.book.titled("Cases")
    tab.floating = [{"range": f"{tab.id}!B5:B5", "float_image_token": "boxOne"}]
    [grid] = opened(lark.url).read(["Cases"])
    assert (grid.pictures[1, 0][0].read(), grid.faulty, len(grid.rows)) == (b"picture", {}, 5)
    assert "floats over the cells" in grid.pictures[4, 1][0].problem
    with pytest.raises(CasebookError, match="could not be downloaded"):
        grid.pictures[2, 0][0].read()


def test_a_tab_over_the_size_of_a_reply_is_read_in_parts(serve):
    rows = [[f"{number}", "问" * 3000, "答" * 3000] for number in range(3)]
    lark = serve({"Cases": rows})
    lark.book.largest_reply, lark.book.tabs[0].columns = 15_000, 3
    sheet = opened(lark.url)
    assert (sheet.tabs()[0].signature, rows_of(sheet, "Cases")) == (None, rows)


def test_a_tab_that_is_edited_during_the_read_is_read_again_but_not_for_ever(lark):
    edits = ["new"]
    lark.after_request = lambda path: "values" in path and edits and lark.type_in("Cases", 1, 0, edits.pop())
    assert rows_of(opened(lark.url), "Cases")[1][0] == "new"
    edits += ["again"] * 100
    with pytest.raises(CasebookError, match="kept changing"):
        opened(lark.url).read(["Cases"])


@pytest.mark.parametrize(("height", "width"), [(5100, 7), (3, 130)])
def test_a_tab_over_the_limits_of_a_write_arrives_whole(lark, height, width):
    rows = [[f"{row}.{column}" for column in range(width)] for row in range(height)]
    tab = make_tab(rows=[], dropdowns=[Dropdown(Span(1, 0, height, 0), ("Pass",))])
    tab.rows = [*tab.rows, *([Cell(text, Style(border=True)) for text in row] for row in rows)]
    sheet = opened(lark.url)
    assert rows_of(sheet, *sheet.publish([tab]))[1:] == rows
    assert lark.book.titled("Run 1").dropdowns[height, 0] == ["Pass"]


def test_a_tab_gets_its_formats_dropdowns_links_and_frozen_header(lark):
    choices = Dropdown(Span(2, 1, 2, 1), ("Pass", "Slow, but right", "Fail"))
    tab = make_tab(widths=[10], header_row=1, frozen_columns=1, dropdowns=[choices])
    tab.rows = [*tab.rows, [Cell(0.5, Style(size=8, fill="FF0000", percent=True))]]
    chart = Chart("Rate", Span(1, 0, 1, 0), (), Span(2, 0, 3, 1))
    opened(lark.url).publish(
        [overview([["Run 1"], [], []], links={(1, 0): Link("run a1")}, chart=chart), tab]
    )
    made, first = lark.book.titled("Run 1"), lark.book.titled("Overview")
    assert (made.frozen, made.dropdowns, made.hidden) == ((2, 1), {(2, 1): ["Pass", "Fail"]}, False)
    assert made.sizes["COLUMNS", 0] == {"fixedSize": 75}
    assert made.styles[3, 0].items() >= {"backColor": "#FF0000", "formatter": "0%"}.items()
    assert first.cells[1, 0]["link"] == lark.link_to("Run 1")
    assert [at for (kind, at), size in first.sizes.items() if size == {"visible": False}] == [2, 3]


@pytest.mark.parametrize("fault", [LOST_REPLY, DROPPED, TOO_OFTEN, Refused(90204, "wrong request body")])
def test_whichever_write_fails_a_tab_shows_whole_and_once_or_not_at_all(lark, fault):
    tab, sheet = make_tab(rows=[*RUN[1:], *[["x"]] * 200], header_row=1), opened(lark.url)
    sheet.publish([tab])
    whole, count, shown = lark.rows("Run 1"), writes(lark), []

    def look(path):
        shown.extend(lark.rows(each.title) for each in lark.book.tabs[1:] if each.cells and not each.hidden)

    lark.after_request = look
    for moment in range(count):
        del lark.book.tabs[1:]
        lark.write_faults.extend([*[None] * moment, fault])
        if isinstance(fault, Refused) and fault is not TOO_OFTEN:
            with pytest.raises(Unwritable, match="90204"):
                sheet.publish([tab])
            assert lark.titles() == ["Cases"]
        else:
            assert sheet.publish([tab]) == ["Run 1"]
            assert (lark.titles(), lark.book.tabs[1].rows, lark.rows("Run 1")) == (
                ["Cases", "Run 1"],
                203,
                whole,
            )
    assert count > 5 and all(rows == whole for rows in shown)


def test_a_rewrite_in_several_requests_never_shows_a_mixture(lark, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 4000)
    sheet, seen = opened(lark.url), set()
    sheet.publish([overview([["old"]] * 150)])
    tab = lark.book.titled("Overview")
    lark.after_request = lambda path: (
        tab.hidden or seen.add(frozenset(tab.cells.values()) - {"[casebook overview]"})
    )
    sheet.publish([overview([["new"]] * 100)])
    assert (seen, lark.book.tabs[1], tab.hidden) == ({frozenset(["old"]), frozenset(["new"])}, tab, False)


def test_a_draft_that_a_killed_command_left_is_ignored_and_later_removed(serve):
    old, new = (f"casebook is writing {int(time.time()) - age}-1" for age in (4000, 0))
    lark = serve({"Cases": BANK, old: RUN, new: RUN})
    sheet = opened(lark.url)
    assert [tab.name for tab in sheet.tabs()] == ["Cases"]
    sheet.publish([make_tab()])
    assert lark.titles() == ["Cases", new, "Run 1"]


def test_a_tab_that_another_command_adds_meanwhile_is_not_doubled(serve):
    lark = serve({"Cases": BANK, "Theirs": RUN})
    theirs = [lark.book.tabs.pop()]
    lark.after_request = lambda path: (
        path.endswith("/values") and theirs and lark.book.tabs.append(theirs.pop())
    )
    assert (opened(lark.url).publish([make_tab()]), lark.titles()) == (["Theirs"], ["Cases", "Theirs"])


def test_a_full_spreadsheet_says_to_archive(serve):
    lark = serve({f"Tab {number}": [] for number in range(300)})
    with pytest.raises(Unwritable, match=r"allows 300.*casebook archive"):
        opened(lark.url).publish([make_tab()])
    assert writes(lark) == 0


def test_retries_are_bounded(lark):
    sheet = opened(lark.url)
    sheet.tabs()
    for fault, tries, words in [
        (TOO_OFTEN, 8, "Wait a minute"),
        (Refused(90217, "too many request"), 8, "Wait a minute"),
        (Refused(1315201, "Server Error", 500), 8, "keeps failing"),
        (DROPPED, 3, "did not answer"),
    ]:
        lark.faults.extend([fault] * tries)
        with pytest.raises(CasebookError, match=words):
            sheet.tabs()
        assert not lark.faults
    lark.tokens.clear()
    assert sheet.tabs()[0].name == "Cases"


def test_a_fill_whose_reply_is_lost_is_not_sent_again(lark):
    sheet = opened(lark.url)
    lark.write_faults.extend([LOST_REPLY, LOST_REPLY])
    sheet.fill(sheet.read(["Cases"])[0], {(200, 0): "far"}, 0)
    assert (writes(lark), lark.book.tabs[0].rows, lark.rows("Cases")[200]) == (2, 201, ["far"])


def test_a_fill_is_not_retried_over_what_someone_typed_meanwhile(lark):
    sheet = opened(lark.url)
    lark.write_faults.append(TOO_OFTEN)
    lark.after_request = lambda path: "batch_update" in path and lark.type_in("Cases", 2, 0, "theirs")
    with pytest.raises(Unwritable, match="edited"):
        sheet.fill(sheet.read(["Cases"])[0], {(2, 0): "ours"}, 0)
    assert lark.rows("Cases")[2][0] == "theirs"


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({(1, 0): "x"}, "A2: it looks blank but holds a formula"),
        ({(1, 1): "x"}, "B2: it is not blank"),
        ({(2, 0): "x" * 40_001}, "40,000 characters"),
        ({(row, 0): "x" for row in range(2, 5003)}, "5,000 rows"),
    ],
)
def test_a_fill_that_cannot_be_whole_and_harmless_writes_nothing(serve, cells, words):
    lark = serve({"Cases": [["id", "question"], [formula('=""', ""), embedded("boxOne")]]})
    sheet = opened(lark.url)
    with pytest.raises(Unwritable, match=words):
        sheet.fill(sheet.read(["Cases"])[0], cells, 0)
    assert writes(lark) == 0


def test_a_tab_stays_if_it_is_protected_or_its_archive_would_lose_something(serve, tmp_path):
    lark = serve({"Cases": BANK, "Run 1": RUN})
    sheet = opened(lark.url)

    def archive():
        return sheet.archive(sheet.read(["Run 1"]), tmp_path / "old", pytest.fail)["Run 1"]

    lark.comments.append({"is_whole": False, "quote": "B3"})
    assert "comments" in archive()
    lark.comments.clear()
    lark.book.titled("Run 1").protected = True
    assert "protected" in archive()
    for statuses in ([110], [2] * 60):
        lark.export_statuses.extend(statuses)
        with pytest.raises(Unwritable, match="no export"):
            archive()
    assert lark.titles() == ["Cases", "Run 1"]


@pytest.mark.live
@pytest.mark.skipif(
    "CASEBOOK_LIVE_LARK" not in os.environ, reason="CASEBOOK_LIVE_LARK names no scratch sheet"
)
def test_a_live_sheet_takes_tabs_rewrites_fills_and_archives(tmp_path):
    sheet, mark = opened(os.environ["CASEBOOK_LIVE_LARK"]), f"run live{time.time_ns()}"
    rows = [AWKWARD, ["x"]]
    large = [["问" * 40_000], *([f"{number}", "问" * 3000] for number in range(450))]
    dropdowns = [Dropdown(Span(2, 1, 2, 1), ("Pass", "Fail"))]
    tab = make_tab("Live", mark, rows, header_row=1, frozen_columns=1, dropdowns=dropdowns)
    name, long, _ = sheet.publish([tab, make_tab("Live large", f"{mark}-large", large), overview()])
    assert sheet.publish([tab]) == [name]
    assert rows_of(sheet, long)[1:] == large
    assert rows_of(sheet, *sheet.publish([overview([["new"]])]))[1:] == [["new"]]
    sheet.fill(sheet.read([name])[0], {(3, 0): "=1+1"}, 1)
    assert rows_of(sheet, name)[1:] == [*rows, ["=1+1"]]
    small = sheet.publish([make_tab("Live archived", f"{mark}-small")])
    assert sheet.archive(sheet.read(small), tmp_path / "live", lambda places: None) == {}
