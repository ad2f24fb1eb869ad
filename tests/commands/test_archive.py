"""`archive` and `keep_tabs`."""

import os
import shutil
import signal
import subprocess
import sys

import openpyxl
import pytest

from casebook import CasebookError, Workspace
from casebook.reports import publisher
from tests.support.banks import make_bank, mark, score_table
from tests.support.command import REPOSITORY
from tests.support.google_server import google_sheet
from tests.support.workbooks import read_tab, tab_names, tab_of

HEADERS = ["id", "question", "must_include", "metadata: m"]
ROWS = [
    ["FR", "Capital of France?", "literal: Paris", "Lyon"],
    ["PE", "Capital of Peru?", "literal: Lima", "Lima"],
]
# Kills itself just before the Nth file is put in place, or the Nth write is made to last.
DOOMED = """
import os, signal, sys
from casebook import Workspace
left = int(sys.argv[2])
def doomed(call):
    def stand_in(*arguments):
        global left
        left -= 1
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*arguments)
    return stand_in
os.replace = doomed(os.replace)
Workspace(sys.argv[1]).archive(1)
"""


@pytest.fixture
def bank(tmp_path):
    return make_bank(tmp_path, ROWS, HEADERS)


def bench_after(bank, runs, warnings=None):
    bench = Workspace(bank, on_warning=([] if warnings is None else warnings).append)
    for _ in range(runs):
        bench.run(answers_column="m")
    return bench


def test_marks_are_read_then_old_tabs_move_and_nothing_brings_them_back(casebook, bank, tmp_path):
    warnings, archive = [], tmp_path / "bank.archive-1.xlsx"
    bench = bench_after(bank, 3, warnings)
    mark(bank, "Run 1 m", "FR", verdict="Pass", note="Close enough")
    table = score_table(bank, "Run 1 m")
    done = casebook("archive", "bank.xlsx", "--keep", 1)
    assert "Read 1 new mark" in done.stdout and "Archived 2 tabs" in done.stdout
    assert (tab_names(archive), score_table(archive, "Run 1 m")) == (["Run 1 m", "Run 2 m"], table)
    assert "Archived in bank.archive-1.xlsx" in str(read_tab(bank, "Overview"))

    settled, resumed = bank.read_bytes(), bench.resume(1)
    assert (resumed.exit_code, resumed.runs[0].workbook, resumed.runs[0].passed) == (0, archive.name, 2)
    assert bench.verify().ok and bench.archive(1).archived == [] and bench.triage().added == 0
    assert (bank.read_bytes(), tab_names(bank), warnings) == (settled, ["Cases", "Overview", "Run 3 m"], [])

    mark(archive, "Run 2 m", "PE", verdict="Fail")
    assert bench.run(answers_column="m").runs[0].failed == 1
    archive.unlink()
    assert bench.resume(1).exit_code == 0 and "Run 1 m" not in tab_names(bank)


def test_a_merge_does_not_bring_archived_tabs_back(bank, tmp_path_factory):
    bench, other = bench_after(bank, 2), tmp_path_factory.mktemp("clone") / "copy"
    shutil.copytree(bank.parent, other)
    bench_after(other / "bank.xlsx", 1)
    bench.archive(1)
    bench.merge(other)
    assert tab_names(bank) == ["Cases", "Overview", "Run 2 m", "Run 3 m"] and bench.verify().ok


def test_only_its_own_tabs_go_and_none_with_a_mark_that_cannot_be_read(bank):
    warnings = []
    bench = bench_after(bank, 3, warnings)
    mark(bank, "Run 2 m", "FR", verdict="maybe")
    book = openpyxl.load_workbook(bank)
    book.copy_worksheet(tab_of(book, "Run 1 m")).title = "My copy"
    book.create_sheet("Run 9 notes")["A1"] = "mine"
    book.create_sheet("Theirs")["A1"] = "[casebook run v1 1 0123456789ab 0123]"
    book.save(bank)
    for _ in range(2):
        assert [each.reason for each in bench.archive(0).held] == ["a mark on it cannot be read"]
        assert tab_names(bank) == ["Cases", "Overview", "Run 2 m", "My copy", "Run 9 notes", "Theirs"]
    assert any('"maybe"' in warning for warning in warnings)


def test_keep_tabs_archives_after_each_run_and_a_compare_tab_goes_with_its_runs(server, tmp_path):
    bank = make_bank(tmp_path, ROWS, HEADERS)
    (tmp_path / "casebook.toml").write_text("keep_tabs = 2\n")
    bench = Workspace(bank)
    bench.run(**server.options() | {"model": ["openai/a", "openai/b"]})
    bench.run(answers_column="m")
    assert tab_names(bank) == ["Cases", "Overview", "Run 2 b", "Compare 1-2", "Run 3 m"]
    bench.run(answers_column="m")
    assert tab_names(bank) == ["Cases", "Overview", "Run 3 m", "Run 4 m"]
    assert tab_names(tmp_path / "bank.archive-1.xlsx") == ["Run 1 a", "Run 2 b", "Compare 1-2"]


def test_an_open_archive_costs_no_run_and_an_open_workbook_is_refused(bank, tmp_path):
    (tmp_path / "casebook.toml").write_text("[run]\nkeep_tabs = 1\n")
    warnings = []
    bench = bench_after(bank, 2, warnings)
    (tmp_path / "~$bank.archive-1.xlsx").touch()
    assert bench.run(answers_column="m").exit_code == 0 and "wait for the next run" in warnings[0]
    (tmp_path / "~$bank.archive-1.xlsx").rename(tmp_path / "~$bank.xlsx")
    with pytest.raises(CasebookError, match="open"):
        bench.archive(1)
    assert tab_names(bank)[2:] == ["Run 2 m", "Run 3 m"]
    assert "3 · m" in [row[0] for row in read_tab(bank, "Overview")]


def test_a_heavy_workbook_draws_the_suggestion(bank, monkeypatch):
    monkeypatch.setattr(publisher, "_MANY_TABS", 2)
    warnings = []
    bench_after(bank, 2, warnings)
    assert len(warnings) == 1 and "`casebook archive --keep 1`" in warnings[0]


@pytest.mark.parametrize("step", [1, 3, 5])
def test_a_kill_loses_no_tab_and_the_next_try_finishes(bank, tmp_path, step):
    bench, archive = bench_after(bank, 2), tmp_path / "bank.archive-1.xlsx"
    table = score_table(bank, "Run 1 m")
    command = [sys.executable, "-c", DOOMED, str(bank), str(step)]
    killed = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(REPOSITORY)}, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert score_table(bank if "Run 1 m" in tab_names(bank) else archive, "Run 1 m") == table
    bench.archive(1)
    assert (tab_names(bank)[2:], tab_names(archive), bench.verify().ok) == (["Run 2 m"], ["Run 1 m"], True)
    assert "Archived in" in str(read_tab(bank, "Overview"))


def test_a_google_sheets_tabs_go_to_a_workbook_with_their_notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with google_sheet({"Cases": [HEADERS, *ROWS], "Mine": [["x"]]}) as google:
        for name, value in google.environment.items():
            monkeypatch.setenv(name, value)
        bench = bench_after(google.url, 3)
        cells = google.book.titled("Overview")["cells"].values()
        links = [
            cell["userEnteredFormat"]["textFormat"].get("link")
            for cell in cells
            if "userEnteredFormat" in cell
        ]
        assert {"uri": f"#gid={google.book.titled('Run 3 m')['properties']['sheetId']}&range=A1"} in links
        google.type_in("Run 1 m", 0, 3, {"note": "Seen on Monday"})
        second = google.book.titled("Run 2 m")["properties"]["title"]
        google.type_in("Mine", 0, 0, {"userEnteredValue": {"formulaValue": f"='{second}'!A2"}})
        done = bench.archive(1)
        assert google.titles() == ["Cases", "Mine", "Overview", "Run 2 m", "Run 3 m"]
        assert done.held[0].reason == 'a formula on "Mine" points to it'
        archive = openpyxl.load_workbook(tmp_path / done.archived[0].workbook)
        assert tab_of(archive, "Run 1 m")["D1"].comment.text == "Seen on Monday"
        assert bench.resume(1).exit_code == 0 and "Run 1 m" not in google.titles()
