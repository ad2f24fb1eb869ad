"""Rows and ids go into the user's own tab, in its own ways."""

import json

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from tests.support.google_server import google_sheet
from tests.support.workbooks import make_workbook, read_tab

CHAT = b"User: Is 91 prime?\nAssistant: Yes.\nWanted: No"


def rows_of(path, tab):
    return [[cell or "" for cell in row] for row in read_tab(path, tab)]


def test_a_chinese_tab_gets_its_own_headers_numbering_and_words(tmp_path, write):
    path = tmp_path / "bank.xlsx"
    rows = [
        ["我的题库"],
        ["编号", "问题", "参考答案", "启用"],
        ["题07", "一加一", "二", "是", None, "无标题"],
    ]
    make_workbook(path, {"说明": [["读我"]], "题库": rows})
    off = {"input": {"user_input": "二加二"}, "id": "x", "expected": "四", "enabled": False}
    Workspace(path).capture(CHAT)
    Workspace(path).import_cases(write("more.json", [off]))
    assert rows_of(path, "题库")[1:] == [
        ["编号", "问题", "参考答案", "启用", "", "", "错误回答"],
        ["题07", "一加一", "二", "是", "", "无标题", ""],
        ["题08", "Is 91 prime?", "No", "是", "", "", "Yes."],
        ["x", "二加二", "四", "否", "", "", ""],
    ]


def test_a_csv_keeps_its_separator_and_gets_no_id_column_that_it_does_not_need(write, cases_of):
    path = write("bank.csv", "question;expected\r\n1,5 + 1?;2,5\r\n")
    added = Workspace(path).capture(CHAT)
    assert path.read_bytes() == b"question;expected;bad_answer\r\n1,5 + 1?;2,5;\r\nIs 91 prime?;No;Yes.\r\n"
    assert list(cases_of("bank.csv"))[1:] == added.added


def test_a_new_row_never_changes_the_derived_id_of_an_old_one(write, cases_of):
    path = write("bank.csv", "question,expected\nIs 91 prime?,No\n")
    (old,) = cases_of("bank.csv")
    added = Workspace(path).capture(b"System: Be brief.\n" + CHAT)
    assert list(cases_of("bank.csv")) == [old, *added.added]


def test_tab_chooses_where_rows_go_and_other_tabs_still_count(tmp_path):
    path = tmp_path / "bank.xlsx"
    headers = ["id", "question", "expected"]
    make_workbook(path, {"A": [headers, ["K-2", "a", "b"]], "B": [headers, ["K-1", "c", "d"]], "Empty": []})
    assert Workspace(path).capture(CHAT, tab="B").added == ["K-3"]
    assert Workspace(path).capture(CHAT, tab="A").already == ["K-3"]
    Workspace(path).capture(b"User: e\nWanted: f", tab="Empty")
    assert [row[1] for row in rows_of(path, "Empty")] == ["user_input", "e"]
    with pytest.raises(CasebookError, match='Choose from "A", "B"'):
        Workspace(path).capture(CHAT, tab="C")


def test_a_sheet_that_is_no_bank_is_not_written_to(write):
    path = write("prices.csv", "item,price\ntea,3\n")
    with pytest.raises(CasebookError, match="has no question column"):
        Workspace(path).capture(CHAT)
    assert path.read_text() == "item,price\ntea,3\n"


def test_a_taken_id_is_changed_and_told(small_bank, write):
    source = write("more.jsonl", [{"id": "CASE-009", "input": "Another?", "target": "Yes"}])
    added = Workspace(small_bank).import_cases(source)
    assert added.added == ["CASE-009-2"] and "taken" in added.left_out[0]
    assert Workspace(small_bank).import_cases(source).already == ["CASE-009-2"]


def test_long_text_is_cut_only_where_it_decides_nothing_and_never_silently(small_bank, write, cases_of):
    long = "字" * 40_000
    write("fails/a.txt", f"User: Short?\nAssistant: {long}\nWanted: x")
    folder = write("fails/b.txt", f"User: {long}\nAssistant: y\nWanted: x").parent
    added = Workspace(small_bank).capture(folder)
    assert added.added == ["CASE-010"] and cases_of("bank.xlsx")["CASE-010"].bad_answer.endswith("[cut]")
    assert "bad_answer was cut" in added.left_out[0] and "has 40,000 characters" in added.left_out[1]
    Workspace(small_bank.with_name("roomy.csv")).capture(folder)
    assert [len(case.user_input + case.bad_answer) for case in cases_of("roomy.csv").values()] == [
        40_006,
        40_001,
    ]


def test_a_row_that_could_not_be_read_back_is_left_out(small_bank, write, cases_of):
    source = write("more.jsonl", [{"id": "a\nb", "input": "x", "target": "y"}, {"input": "z", "target": "y"}])
    assert "Write an id on one line" in Workspace(small_bank).import_cases(source).left_out[0]
    assert len(cases_of("bank.xlsx")) == 3


def test_a_workbook_that_is_open_is_left_as_it_was_and_so_is_the_workspace(
    casebook, small_bank, write, tmp_path
):
    write("~$bank.xlsx", "someone")
    task = {
        "task_id": "T/0",
        "prompt": "def f():\n",
        "canonical_solution": "    return 1\n",
        "entry_point": "f",
    }
    source = write(
        "tasks.jsonl", [task | {"test": "def check(f):\n    assert f() == 1\n" + "# padding\n" * 4000}]
    )
    before = small_bank.read_bytes()
    assert "Nothing was added" in casebook("import", source, "--into", small_bank, code=2).stderr
    assert small_bank.read_bytes() == before and not (tmp_path / "problems").exists()
    (tmp_path / "~$bank.xlsx").unlink()
    assert casebook("import", source, "--into", small_bank, "--dry-run", "--json").json["rows"][0]["problem"]
    assert not (tmp_path / "problems").exists()
    (row,) = casebook("import", source, "--into", small_bank, "--json").json["rows"]
    assert (tmp_path / row["problem"]).is_dir()


def test_a_json_bank_keeps_all_that_it_held(write):
    old = {
        "input": {"user_input": "a"},
        "expected": "b",
        "mine": {"x": [1.5]},
        "execution_history": [{"score": 0}],
    }
    path = write("bank.json", {"name": "Mine", "cases": [old]})
    Workspace(path).capture(CHAT)
    document = json.loads(path.read_text())
    assert (document["name"], document["cases"][0], document["cases"][1]["bad_answer"]) == (
        "Mine",
        old,
        "Yes.",
    )


@pytest.mark.parametrize("name", ["bank.xlsx", "bank.csv", "bank.json"])
def test_written_ids_outlast_an_edit_of_the_question(casebook, tmp_path, write, cases_of, name):
    path = tmp_path / name
    if name.endswith("xlsx"):
        make_workbook(path, {"Cases": [["question", "expected"], ["First?", "x"], [], ["A draft?"]]})
    else:
        listed = [{"input": {"user_input": "First?"}, "expected": "x"}, {"input": {"user_input": "A draft?"}}]
        write(name, "question,expected\nFirst?,x\n,\nA draft?,\n" if name.endswith("csv") else listed)
    ids = list(cases_of(name))
    casebook("sync", name, "--write-ids")
    pinned = path.read_bytes()
    assert Workspace(path).sync(write_ids=True).ids_written == 0 and path.read_bytes() == pinned
    if name.endswith("xlsx"):
        rows = read_tab(path, "Cases")
        make_workbook(path, {"Cases": [rows[0], ["Edited?", *rows[1][1:]], rows[3]]})
    else:
        path.write_bytes(pinned.replace(b"First?", b"Edited?"))
    assert list(cases_of(name)) == ids and cases_of(name)[ids[0]].user_input == "Edited?"


def test_a_google_sheet_gets_its_rows_and_ids_once_on_the_linked_tab(casebook):
    tabs = {name: [["question", "expected"], [f"{name}?", "x"]] for name in ("First", "Second")}
    chat = "User: =1+1\nAssistant: 3\nWanted: 2"
    with google_sheet(tabs) as google:
        link, options = google.link_to("Second"), {"input": chat, "env": google.environment}
        google.role = "viewer"
        assert "Nothing was added" in casebook("capture", link, code=2, **options).stderr
        google.role = "editor"
        (case_id,) = casebook("capture", link, "--json", **options).json["added"]
        assert casebook("capture", google.url, "--json", **options).json["already"] == [case_id]
        casebook("sync", link, "--write-ids", **options)
        assert google.rows("First") == tabs["First"]
        assert google.rows("Second")[::2] == [
            ["question", "expected", "bad_answer", "id"],
            ["=1+1", "2", "3", case_id],
        ]


def test_a_new_key_for_a_known_question_is_added_whichever_comes_first(small_bank, write, cases_of):
    folder = write("fails/b.txt", CHAT).parent
    Workspace(small_bank).capture(folder)
    write("fails/a.txt", CHAT + b", it is 7 times 13")
    assert Workspace(small_bank).capture(folder).already == ["CASE-010"]
    assert [case.expected for case in cases_of("bank.xlsx").values()][2:] == ["No", "No, it is 7 times 13"]


def test_a_sentence_that_comes_too_late_for_its_row_is_not_dropped_in_silence(small_bank):
    Workspace(small_bank).capture(b"User: Is 91 prime?\nAssistant: Yes.")
    (line,) = Workspace(small_bank).capture(CHAT).left_out
    assert line.startswith("CASE-010: it is in the bank with nothing to grade by")


def test_an_answer_under_an_unknown_name_is_captured_and_one_with_no_name_is_pointed_out(small_bank):
    workspace = Workspace(small_bank)
    (row,) = workspace.capture(b"User: Is 91 prime?\nLe Chat: Yes.", dry_run=True).rows
    assert "Is 91 prime?" in row.values() and row["bad_answer"] == "Yes."
    (line,) = workspace.capture(b"User: Is 91 prime?\nYes.", dry_run=True).left_out
    assert "no answer was found" in line


def test_a_dry_run_shows_the_ids_and_writes_nothing(casebook, write, cases_of):
    path = write("bank.csv", "id,question,expected\nA,First?,x\n,Second?,y\n")
    before = path.read_bytes()
    shown = casebook("sync", path, "--write-ids", "--dry-run", "--json").json
    assert shown["ids"] == {list(cases_of("bank.csv"))[1]: "bank.csv, row 3"}
    assert path.read_bytes() == before and not (path.parent / "cases").exists()
