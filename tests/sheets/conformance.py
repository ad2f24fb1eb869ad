"""What every spreadsheet that takes tabs must do. A subclass supplies the fixture `make`."""

import pytest

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.cells import CUT
from casebook.sheets.locations import open_spreadsheet
from casebook.sheets.protocol import Cell, Chart, Dropdown, Link, Span, Style, Tab

BANK = [["id", "question"], ["007", "Which stock can't lose?"], ["", "What is 2 + 2?"]]
AWKWARD = [
    "=1+1",
    "- point",
    "@x",
    "'quoted",
    "007",
    "1e5",
    "TRUE",
    " padded ",
    "a\nb",
    "_x000D_",
    "<&>",
    "问😀",
]


def make_tab(name="Run 1", mark="run a1", rows=(["Case", "Result"], ["007", "Pass"]), **options):
    cells = [[Cell(f"[casebook {mark}]")], *([Cell(value) for value in row] for row in rows)]
    return Tab(name, mark, cells, **options)


def trimmed(grid):
    """Rows without their trailing blanks, which a spreadsheet may or may not keep."""
    rows = [list(row) for row in grid.rows]
    for row in [*rows, rows]:
        while row and not row[-1]:
            row.pop()
    return rows


def rows_of(sheet, name):
    return trimmed(sheet.read([name])[0])


class SpreadsheetConformance:
    @pytest.fixture
    def make(self):
        """A function from `{tab: rows}` to a Spreadsheet that holds them."""
        raise NotImplementedError

    def test_tabs_are_listed_in_order(self, make):
        sheet = make({"Cases": BANK, "笔记": [["note"]]})
        assert sheet.name
        assert [(tab.name, tab.hidden, tab.signature) for tab in sheet.tabs()] == [
            ("Cases", False, None),
            ("笔记", False, None),
        ]

    def test_the_named_tabs_are_read_in_the_order_asked(self, make):
        sheet = make({"A": [["a"]], "B": [["b"]], "It's C": [["c"]]})
        assert [(grid.name, trimmed(grid)) for grid in sheet.read(["It's C", "A"])] == [
            ("It's C", [["c"]]),
            ("A", [["a"]]),
        ]
        assert sheet.read([]) == []

    def test_blank_rows_and_cells_keep_their_places(self, make):
        rows = [[], ["", "title"], [], ["a", "", "c"]]
        assert rows_of(make({"Cases": rows}), "Cases") == rows

    def test_a_missing_tab_is_named(self, make):
        with pytest.raises(CasebookError, match="Nowhere"):
            make({"Cases": BANK}).read(["Nowhere"])

    def test_tabs_are_added_last_and_leave_the_others_alone(self, make):
        sheet = make({"Cases": BANK})
        assert sheet.publish([make_tab(), make_tab("Run 2", "run b2")]) == ["Run 1", "Run 2"]
        assert [(tab.name, tab.signature) for tab in sheet.tabs()] == [
            ("Cases", None),
            ("Run 1", "run a1"),
            ("Run 2", "run b2"),
        ]
        assert rows_of(sheet, "Cases") == BANK
        assert rows_of(sheet, "Run 1") == [["[casebook run a1]"], ["Case", "Result"], ["007", "Pass"]]

    def test_text_stays_text(self, make):
        sheet = make({"Cases": BANK})
        sheet.publish([make_tab(rows=[AWKWARD])])
        assert rows_of(sheet, "Run 1")[1] == AWKWARD

    def test_numbers_read_as_they_show(self, make):
        sheet = make({"Cases": BANK})
        sheet.publish([make_tab(rows=[[100, None, 62.5, 0]])])
        assert rows_of(sheet, "Run 1")[1] == ["100", "", "62.5", "0"]

    def test_a_long_text_is_cut_with_a_mark(self, make):
        sheet = make({"Cases": BANK})
        sheet.publish([make_tab(rows=[["😀" * 60_000, "lone \ud800"]])])
        long, lone = rows_of(sheet, "Run 1")[1]
        assert long.startswith("😀" * 16_000)
        assert long.endswith(CUT)
        assert lone == "lone \ufffd"

    def test_names_are_made_valid_and_unique(self, make):
        sheet = make({"RUN 1": BANK})
        names = sheet.publish([make_tab(), make_tab("Run 2 openai/gpt:[x]" + "y" * 200, "run b2")])
        assert names[0] == "Run 1 (2)"
        assert names[1].startswith("Run 2 openai-gpt")
        assert [tab.name for tab in sheet.tabs()] == ["RUN 1", *names]

    def test_publishing_twice_adds_nothing(self, make):
        sheet = make({"Cases": BANK})
        sheet.publish([make_tab()])
        assert sheet.publish([make_tab("Another name", rows=[["changed"]])]) == ["Run 1"]
        assert len(sheet.tabs()) == 2
        assert rows_of(sheet, "Run 1")[1] == ["Case", "Result"]

    def test_a_rewritten_tab_keeps_its_place_and_none_of_its_old_cells(self, make):
        sheet = make({"Cases": BANK})
        chart = Chart("Pass rate", Span(1, 0, 3, 0), (Span(1, 1, 3, 1),), Span(1, 3, 12, 9))
        rows = [["Run", "Rate"], ["1", 0.5], ["2", 0.75]]
        sheet.publish([make_tab("Overview", "overview", rows, chart=chart, rewrite=True), make_tab()])
        assert sheet.publish([make_tab("Overview", "overview", [["new"]], rewrite=True)]) == ["Overview"]
        assert [tab.name for tab in sheet.tabs()] == ["Cases", "Overview", "Run 1"]
        assert rows_of(sheet, "Overview") == [["[casebook overview]"], ["new"]]

    def test_a_users_tab_of_the_same_name_is_never_rewritten(self, make):
        sheet = make({"Overview": BANK})
        assert sheet.publish([make_tab("Overview", "overview", rewrite=True)]) == ["Overview (2)"]
        assert rows_of(sheet, "Overview") == BANK

    def test_a_mark_is_found_in_any_column_of_the_top_rows(self, make):
        sheet = make(
            {
                "Renamed": [["title"], [], ["", "", "[casebook run a1] Do not edit."]],
                "Quotes it": [["see [casebook run a1]"]],
                "Too low": [["x"]] * 25 + [["[casebook run a1]"]],
            }
        )
        assert [tab.signature for tab in sheet.tabs()] == ["run a1", None, None]

    def test_a_formatted_tab_reads_back(self, make):
        sheet = make({"Cases": BANK})
        tab = make_tab(
            widths=[12, 40],
            heights={0: 30},
            header_row=1,
            frozen_columns=1,
            merges=[Span(0, 1, 0, 2)],
            dropdowns=[Dropdown(Span(2, 1, 2, 1), ("Pass", "Fail", "Bad case"))],
        )
        loud = Style(bold=True, color="FFFFFF", fill="1F3864", wrap=True, border=True, align="center")
        tab.rows = [*tab.rows, [Cell("loud", loud), Cell(None, loud), Cell("end")]]
        sheet.publish([tab])
        assert rows_of(sheet, "Run 1")[1:] == [["Case", "Result"], ["007", "Pass"], ["loud", "", "end"]]

    def test_a_tab_may_link_to_one_that_comes_with_it_or_is_gone(self, make):
        sheet = make({"Cases": BANK})
        links = {(1, 0): Link("run a1"), (1, 1): Link("run gone")}
        sheet.publish([make_tab("Overview", "overview", links=links, rewrite=True), make_tab()])
        assert rows_of(sheet, "Overview")[1] == ["Case", "Result"]

    def test_archived_tabs_are_copied_whole_before_they_are_removed(self, make, tmp_path):
        sheet, archive = make({"Cases": BANK}), tmp_path / "old.archive-1.xlsx"
        sheet.publish([make_tab(f"Run {n}", f"run a{n}", [AWKWARD[:9]], header_row=1) for n in (1, 2, 3)])
        told = []

        def copied(places):
            told.append(
                (places, [tab.name for tab in sheet.tabs()], open_spreadsheet(str(archive)).tabs()[-1].name)
            )

        for name in ("Run 1", "Run 2"):
            before = [tab.name for tab in sheet.tabs()]
            assert sheet.archive(sheet.read([name]), tmp_path / "old", copied) == {}
            assert told.pop() == ({name: archive}, before, name)
            assert rows_of(open_spreadsheet(str(archive)), name)[1] == AWKWARD[:9]
        assert [tab.name for tab in sheet.tabs()] == ["Cases", "Run 3"] and rows_of(sheet, "Cases") == BANK

    def test_a_tab_that_changed_since_it_was_read_is_not_archived(self, make, tmp_path):
        sheet = make({"Cases": BANK})
        sheet.publish([make_tab()])
        [grid] = sheet.read(["Run 1"])
        sheet.fill(grid, {(2, 2): "a late mark"}, 1)
        assert "edited" in sheet.archive([grid], tmp_path / "old", pytest.fail)["Run 1"]
        assert rows_of(sheet, "Run 1")[2][2] == "a late mark"

    def test_nothing_is_removed_if_the_archive_cannot_be_written(self, make, tmp_path):
        sheet = make({"Cases": BANK})
        sheet.publish([make_tab()])
        (tmp_path / "file").touch()
        with pytest.raises(Unwritable):
            sheet.archive(sheet.read(["Run 1"]), tmp_path / "file" / "old", pytest.fail)
        assert [tab.name for tab in sheet.tabs()] == ["Cases", "Run 1"]

    def test_the_last_tab_is_never_archived(self, make, tmp_path):
        sheet = make({"Run 1": [["[casebook run a1]"]]})
        assert "last" in sheet.archive(sheet.read(["Run 1"]), tmp_path / "old", pytest.fail)["Run 1"]

    def test_fill_writes_blank_cells_new_rows_and_a_new_column(self, make):
        sheet = make({"Cases": BANK, "Notes": [["mine"]]})
        [grid] = sheet.read(["Cases"])
        sheet.fill(grid, {(2, 0): "008", (0, 2): "expected", (3, 1): "=1+1", (3, 2): "a\nb"}, 0)
        assert rows_of(sheet, "Cases") == [
            ["id", "question", "expected"],
            ["007", "Which stock can't lose?"],
            ["008", "What is 2 + 2?"],
            ["", "=1+1", "a\nb"],
        ]
        assert rows_of(sheet, "Notes") == [["mine"]]

    def test_fill_is_refused_once_the_tab_has_changed(self, make):
        sheet = make({"Cases": BANK})
        [grid] = sheet.read(["Cases"])
        sheet.fill(grid, {(3, 1): "first"}, 0)
        with pytest.raises(Unwritable):
            sheet.fill(grid, {(4, 1): "second"}, 0)
        assert rows_of(sheet, "Cases") == [*BANK, ["", "first"]]

    def test_fill_never_writes_over_a_cell(self, make):
        sheet = make({"Cases": BANK})
        with pytest.raises(Unwritable, match="A2"):
            sheet.fill(sheet.read(["Cases"])[0], {(2, 0): "008", (1, 0): "other"}, 0)
        assert rows_of(sheet, "Cases") == BANK

    def test_a_fingerprint_changes_with_its_tab(self, make):
        sheet = make({"Cases": BANK})
        before = sheet.tabs()[0].fingerprint
        sheet.fill(sheet.read(["Cases"])[0], {(2, 0): "008"}, 0)
        assert before is None or sheet.tabs()[0].fingerprint != before
