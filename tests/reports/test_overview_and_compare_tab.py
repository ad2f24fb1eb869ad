"""The tabs that show several runs."""

import shutil

import openpyxl
import pytest

from casebook import Workspace
from tests.support.banks import make_bank, mark, score_table
from tests.support.command import REPOSITORY
from tests.support.workbooks import read_tab, tab_names

HEADERS = ["id", "question", "must_include", "metadata: a", "metadata: b"]
ROWS = [
    ["FR", "France?", "literal: Paris", "Paris", "Paris"],
    ["PE", "Peru?", "literal: Lima", "Quito", "Lima"],
]


def test_the_compare_tab_puts_disagreements_first(server, tmp_path):
    bank = make_bank(tmp_path, ROWS, HEADERS)
    server.answer = lambda request: "Paris, Lima" if request.model == "b" else "Paris"
    Workspace(bank).run(**server.options() | {"model": ["openai/a", "openai/b"]})
    summary, rows = score_table(bank, "Compare 1-2")
    assert "differ: 1 of 2" in summary and rows[1]["Outcome"] == "All pass"
    assert list(rows[0].values())[:7] == ["PE", "Differ", "Peru?", "Fail", "Paris", "Pass", "Paris, Lima"]
    assert Workspace(bank).check().cases == 2


def test_the_overview_has_a_line_for_each_model_and_links_to_the_tabs(tmp_path):
    bank = make_bank(tmp_path, ROWS, HEADERS)
    newest = [Workspace(bank).run(answers_column=column).runs[0].tab for column in "aba"][-1]
    sheet = openpyxl.load_workbook(bank)["Overview"]
    lines = [[(each.idx, each.v) for each in line.val.numRef.numCache.pt] for line in sheet._charts[0].series]
    assert lines == [[(0, 0.5), (2, 0.5)], [(1, 1)]]
    assert sheet["A4"].hyperlink.location.startswith(f"'{newest}'!")


def test_a_workbook_alone_in_a_new_folder_keeps_its_runs_and_their_numbers(tmp_path, tmp_path_factory):
    bank = make_bank(tmp_path, ROWS, HEADERS)
    for column in "ab":
        Workspace(bank).run(answers_column=column)
    mark(bank, "Run 2 b", "FR", verdict="Fail")
    Workspace(bank).archive(0)
    mailed = shutil.copy(bank, tmp_path_factory.mktemp("mail"))
    for _ in range(2):
        Workspace(mailed).run(answers_column="a")
    rows = read_tab(mailed, "Overview")
    rates = [row[:2] for row in rows if str(row[0])[0].isdigit()]
    assert rates == [["1 · a", 0], ["2 · b", 0.5], ["3 · a", 0.5], ["4 · a", 0.5]]
    assert ["Peru?", "PE", "Fail", "Fail", "Pass", "Fail"] in [row[:6] for row in rows]
    assert tab_names(mailed) == ["Cases", "Overview", "Run 3 a", "Run 4 a"]


def test_the_overview_of_the_first_release_keeps_its_runs_in_a_new_folder(tmp_path):
    bank = shutil.copy(REPOSITORY / "tests/samples/format-1/bank.xlsx", tmp_path)
    before = [row[:6] for row in read_tab(bank, "Overview") if str(row[0])[0].isdigit()]
    book = openpyxl.load_workbook(bank)
    book.remove(book["Cases"])
    cases = book.create_sheet("Cases", 0)
    for row in (HEADERS, *ROWS):
        cases.append(row)
    book.save(bank)
    for _ in range(2):  # the second reads what the first wrote
        Workspace(bank).run(answers_column="a", prompt_version="v1")
    rows = read_tab(bank, "Overview")
    *kept, _, newest = [row[:6] for row in rows if str(row[0])[0].isdigit()]
    assert len(before) == 5 and newest[0].startswith("7 · a")
    assert kept == [[label, pytest.approx(rate), *rest] for label, rate, *rest in before]
    assert ["PE", "Fail", "Fail", "Pass", "Pass", "Fail", "Ungraded", "Pass"] in [row[1:9] for row in rows]
