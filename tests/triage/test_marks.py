"""Colleagues correct verdicts in the spreadsheet, and it counts."""

import re
import shutil

import openpyxl
import pytest

from casebook.triage.mark_spellings import parse_verdict
from tests.support.banks import answers, case_json, edit, journal_path, mark, score_table
from tests.support.model_server import error, verdict
from tests.support.workbooks import read_tab, resave_in_libreoffice, tab_names, tab_of

TAB = "Run 1 model"


@pytest.fixture
def failed_once(casebook, server, bank):
    server.answers = answers("FR")
    casebook("run", *server.flags())
    return bank


def result(casebook, case, *flags):
    return next(each for each in casebook("report", *flags, "--json").run["results"] if each["id"] == case)


def test_a_mark_is_a_new_record_that_figures_follow(casebook, failed_once, tmp_path):
    journal = journal_path(tmp_path).read_bytes()
    mark(failed_once, TAB, "FR", verdict="Pass", note="Honest is fine", reviewer="R1")
    triaged = casebook("triage", "--json").json
    assert (triaged["added"], triaged["rates"][0]["after"]) == (1, 1)

    overruled = result(casebook, "FR")
    assert (overruled["status"], overruled["graded_status"], overruled["category"]) == ("pass", "fail", None)
    assert "The graders alone gave 67%" in casebook("report").stdout
    assert journal_path(tmp_path).read_bytes() == journal
    case = case_json(tmp_path)["FR"]
    assert case["execution_history"][0]["passed"] is False and case["reviews"][0]["note"] == "Honest is fine"
    assert next(row for row in read_tab(failed_once, "Overview") if row[0] == "1 · model")[1] == 1
    shutil.rmtree(tmp_path / ".casebook")
    assert casebook("triage", "--json").json["added"] == 0


def test_run_reads_marks_first_and_they_carry_over_to_the_same_answer_only(casebook, server, failed_once):
    mark(failed_once, TAB, "FR", verdict="pass", reviewer="R1")
    done = casebook("run", *server.flags(), "--json")
    assert done.statuses["FR"] == "pass" and done.run["comparison"]["flips"] == []
    row = next(row for row in score_table(failed_once, "Run 2 model")[1] if row["Case"] == "FR")
    assert "R1: pass" in row["Why"] and "graders said: fail" in row["Why"] and row["Your verdict"] is None

    server.answers["Capital of France?"] = "Lyon."
    assert casebook("run", *server.flags(), "--json").run["comparison"]["broke"] == ["FR"]
    server.answers = answers("FR")
    edit(failed_once, "Cases", C2="Clearly names Paris")
    assert casebook("run", *server.flags(), "--json").statuses["FR"] == "fail"


def test_a_bad_case_is_excluded_until_it_is_edited(casebook, server, failed_once):
    mark(failed_once, TAB, "FR", verdict="Bad case")
    server.answers["Capital of France?"] = "Lyon."
    done = casebook("run", *server.flags(), "--json")
    assert (done.statuses["FR"], done.run["pass_rate"], done.run["excluded"]) == ("excluded", 1, 1)
    edit(failed_once, "Cases", C2="Names Lyon")
    assert casebook("run", *server.flags(), "--json").statuses["FR"] == "pass"


def test_a_blank_never_takes_a_mark_back_and_a_later_mark_does(casebook, failed_once):
    for written, added, status in [
        ("Pass", 1, "pass"),
        (None, 0, "pass"),
        ("Fail", 1, "fail"),
        ("Pass", 1, "pass"),
    ]:
        mark(failed_once, TAB, "FR", verdict=written)
        triaged = casebook("triage", "--json").json
        assert (triaged["added"], triaged["conflicts"], result(casebook, "FR")["status"]) == (
            added,
            [],
            status,
        )


def test_a_colleagues_category_beats_the_judges(casebook, failed_once):
    mark(failed_once, TAB, "FR", category="元认知")
    casebook("triage")
    run = casebook("report", "--json").run
    assert (run["categories"]["Meta"], run["categories"]["Facts"]) == (1, 0)


def test_a_mailed_copy_is_read_once_and_its_conflict_is_shown(casebook, failed_once, tmp_path):
    mark(failed_once, TAB, "IT", verdict="Fail", reviewer="R1")
    copy = shutil.copy(failed_once, tmp_path / "from mail.xlsx")
    mark(failed_once, TAB, "FR", verdict="Fail", reviewer="R1")
    mark(copy, TAB, "FR", verdict="Pass", reviewer="R2")
    casebook("triage")
    done = casebook("triage", "--from", copy)
    assert "1 new mark" in done.stdout and "conflict on FR: fail (R1), then pass (R2)" in done.stdout
    for flags in ([], ["--from", shutil.copy(copy, tmp_path / "again.xlsx")]):
        assert casebook("triage", *flags, "--json").json["added"] == 0
    marked = result(casebook, "FR")
    assert (marked["status"], marked["reviews_conflict"], marked["needs_review"]) == ("pass", True, True)


def test_sorting_new_columns_renaming_and_copying_a_tab_change_nothing(casebook, failed_once):
    mark(failed_once, TAB, "PE", verdict=" FAILED. ")
    book = openpyxl.load_workbook(failed_once)
    sheet = tab_of(book, TAB)
    rows = [[cell.value for cell in row] for row in sheet.iter_rows(min_row=sheet.max_row - 2)]
    for row, values in zip(sheet.iter_rows(min_row=sheet.max_row - 2), reversed(rows), strict=True):
        for cell, value in zip(row, values, strict=True):
            cell.value = value
    sheet.insert_cols(1, 2)
    sheet.insert_rows(1)
    sheet.title = "Checked"
    book.copy_worksheet(sheet)
    book.save(failed_once)
    assert [(each["id"], each["verdict"]) for each in casebook("triage", "--json").json["marks"]] == [
        ("PE", "fail")
    ]
    assert casebook("check", "--json").json["cases"] == 3


def test_an_unreadable_mark_is_named_by_cell_and_the_rest_count(casebook, failed_once):
    cell = mark(failed_once, TAB, "FR", verdict="maybe")
    mark(failed_once, TAB, "IT", verdict="不通过")
    for added in (1, 0):
        done = casebook("triage", "--json")
        assert re.search(rf"tab {TAB} \S+, cell {cell}", done.stderr) and done.json["added"] == added


def test_a_mark_settles_a_tie_and_belongs_to_one_sample(casebook, server, bank):
    replies = iter(["one", "two"])
    server.answer = lambda request: next(replies)
    server.judge = lambda request: verdict({"I1": request.model == "yes", "N1": False})
    casebook("run", *server.flags(judges=["openai/yes", "openai/no"]), "--case", "FR", "--repeat", 2)
    mark(bank, TAB, "FR", sample=2, verdict="Pass")
    casebook("triage")
    assert [each["status"] for each in casebook("report", "--json").run["results"]] == ["undecided", "pass"]


def test_a_row_with_no_answer_cannot_be_passed_or_failed(casebook, server, bank):
    working, server.answer = server.answer, lambda request: error(400)
    casebook("run", *server.flags(), code=3)
    mark(bank, TAB, "FR", verdict="Fail")
    server.answer = working
    assert "no answer" in casebook("resume").stderr
    casebook("triage")
    assert result(casebook, "FR")["status"] == "pass"


def test_an_overview_that_an_open_workbook_missed_follows_at_the_next_triage(casebook, failed_once):
    mark(failed_once, TAB, "FR", verdict="Pass")
    lock = failed_once.with_name(".~lock.bank.xlsx#")
    lock.touch()
    assert "the Overview waits" in casebook("triage").stderr
    lock.unlink()
    casebook("triage")
    assert next(row for row in read_tab(failed_once, "Overview") if row[0] == "1 · model")[1] == 1
    settled = failed_once.read_bytes()
    casebook("triage")
    assert failed_once.read_bytes() == settled


def test_marks_on_a_tab_that_lost_its_top_lines_are_not_dropped_in_silence(casebook, failed_once):
    mark(failed_once, TAB, "FR", verdict="Pass")
    book = openpyxl.load_workbook(failed_once)
    sheet = tab_of(book, TAB)
    sheet.merged_cells.ranges.clear()
    sheet.delete_rows(1, [cell.value for cell in sheet["A"]].index("Case"))
    book.save(failed_once)
    advice = casebook("triage", code=2).stderr
    sheet.insert_rows(1)
    sheet["A1"] = re.search(r"\[casebook .*\]", advice)[0]
    book.save(failed_once)
    assert casebook("triage", "--json").json["added"] == 1


def test_a_bank_that_cannot_be_read_is_an_error_and_its_recorded_marks_still_serve(casebook, failed_once):
    mark(failed_once, TAB, "FR", verdict="Pass")
    casebook("triage")
    failed_once.write_text("damaged")
    assert "Marks were not read" in casebook("triage", code=2).stderr
    assert casebook("calibrate", "--json").json["rows"] == 1
    failed_once.unlink()
    for command in (["triage"], ["triage", "typo.xlsx"], ["compare", "typo.xlsx"]):
        assert "There is no bank at" in casebook(*command, code=2).stderr


def test_build_files_show_the_graders_verdict_beside_a_mark(casebook, failed_once, tmp_path):
    mark(failed_once, TAB, "IT", verdict="Fail")
    casebook("triage")
    casebook("compare", "--markdown", "pr.md", "--junit", "junit.xml")
    assert "changed 1 result. The graders alone gave 67%." in (tmp_path / "pr.md").read_text("utf-8")
    assert (tmp_path / "junit.xml").read_text("utf-8").count("The graders said: pass") == 1


@pytest.mark.libreoffice
def test_marks_survive_a_save_in_libreoffice(casebook, server, failed_once):
    mark(failed_once, TAB, "FR", verdict="Pass")
    resave_in_libreoffice(failed_once)
    assert casebook("run", *server.flags(), "--json").run["pass_rate"] == 1
    assert tab_names(failed_once) == ["Cases", "Overview", TAB, "Run 2 model"]


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    [
        ("pass", ["Pass", "ＰＡＳＳ", "ok!", "✓", "✔️ pass", "通过", "Pass（通过）"]),
        ("fail", ["Fail", "not pass", "❌", "不通过", "未通过。"]),
        ("bad case", ["Bad case", "bad_case", "用例有误"]),
        (None, ["pass?", "pass/fail", "bad", "x", "pass 不通过", "-", "1"]),
    ],
)
def test_loose_spellings(meaning, spellings):
    assert [parse_verdict(text) for text in spellings] == [meaning] * len(spellings)
