"""A fault is never a verdict, and `resume` finishes what it left."""

import shlex

import openpyxl

from tests.support.banks import HEADERS, ROWS, answers, case_json, edit, journal, make_bank, mark, score_table
from tests.support.model_server import error, judge_by_last_word
from tests.support.workbooks import read_tab, tab_names, tab_of, undated


def test_a_judge_outage_is_ungraded_and_never_a_flip(casebook, server, bank, tmp_path):
    casebook("run", *server.flags())
    server.judge = lambda request: (
        "Looks right to me." if "Rome" in request.raw else judge_by_last_word(request)
    )
    done = casebook("run", *server.flags(), "--json", code=3)
    assert (done.statuses["IT"], done.run["pass_rate"], done.run["ungraded"]) == ("ungraded", 1, 1)
    assert done.run["comparison"]["broke"] == []
    assert journal(tmp_path, 2, "fault")[0]["reply"] == "Looks right to me."
    assert len(case_json(tmp_path)["IT"]["execution_history"]) == 1
    casebook("resume", code=3)

    mark(bank, "Run 2 model", "FR", verdict="Fail")
    edit(bank, "Cases", C3="Names Milan")
    earlier = score_table(bank, "Run 2 model")
    server.judge = judge_by_last_word
    server.requests.clear()
    done = casebook("resume", "--json")
    assert (len(server.asked), len(server.judged)) == (0, 1)
    assert done.statuses == {"FR": "fail", "IT": "pass", "PE": "pass"}
    assert tab_names(bank)[-2:] == ["Run 2 model", "Run 2 completed"] and done.run["tab"] == "Run 2 completed"
    assert score_table(bank, "Run 2 model") == earlier
    before = bank.read_bytes()
    casebook("resume")
    assert bank.read_bytes() == before
    casebook("verify")


def test_a_limit_that_never_clears_stops_early_and_keeps_what_is_done(casebook, server, tmp_path):
    make_bank(tmp_path, [[f"c{n}", f"{n} yes", "literal:yes", ""] for n in range(200)])
    server.answer = lambda request: "yes" if len(server.requests) <= 5 else error(429, "Slow down")
    done = casebook("run", "bank.xlsx", *server.flags(), "--concurrency", 1, "--json", code=3)
    assert (done.run["passed"], done.run["failed"], done.run["ungraded"]) == (5, 0, 195)
    assert len(server.requests) < 60 and "Slow down" in done.stderr
    server.answer = lambda request: "yes"
    server.requests.clear()
    assert casebook("resume", "bank.xlsx", "--json").run["passed"] == 200
    assert len(server.requests) == 195


def test_one_judge_of_a_panel_is_not_paid_again_for_anothers_fault(casebook, server, bank):
    server.judge = lambda request: error(400) if request.model == "down" else judge_by_last_word(request)
    assert (
        casebook("run", *server.flags(judges=["openai/up", "openai/down"]), "--json", code=3).run["ungraded"]
        == 3
    )
    server.judge = judge_by_last_word
    server.requests.clear()
    assert casebook("resume", "--json").run["passed"] == 3
    assert [request.model for request in server.requests] == ["down"] * 3


def test_a_cost_cap_leaves_the_run_resumable(casebook, server, tmp_path):
    make_bank(tmp_path, [[f"c{n}", f"{n} yes", "literal:yes", ""] for n in range(30)])
    (tmp_path / "casebook.toml").write_text('[models."openai/model"]\nprice = {input = 100, output = 100}\n')
    run = casebook(
        "run", "bank.xlsx", *server.flags(), "--max-cost", 0.2, "--concurrency", 2, "--json", code=3
    ).run
    assert 0 < run["cost_usd"] <= 0.2 and run["failed"] == 0
    assert casebook("resume", "bank.xlsx", "--json").run["passed"] == 30
    assert len(server.requests) == 30


def test_an_open_workbook_gets_its_tab_later(casebook, server, bank, tmp_path):
    before, lock = bank.read_bytes(), tmp_path / "~$bank.xlsx"
    lock.write_bytes(b"\x05owner")
    run = casebook("run", *server.flags(), "--json", code=3).run
    assert (run["tab"], run["passed"], run["stand_in"]) == (None, 3, "bank.results.xlsx")
    assert bank.read_bytes() == before and tab_names(tmp_path / "bank.results.xlsx") == ["Run 1 model"]
    lock.unlink()
    server.requests.clear()
    assert undated(casebook("resume", "--json").run["tab"]) == "Run 1 model"
    assert not server.requests


def test_resume_restores_a_deleted_tab(casebook, server, bank):
    casebook("run", *server.flags())
    table, book = score_table(bank, "Run 1 model"), openpyxl.load_workbook(bank)
    book.remove(tab_of(book, "Run 1 model"))
    book.save(bank)
    casebook("resume")
    assert score_table(bank, "Run 1 model") == table


def test_the_command_that_the_summary_gives_finishes_the_run(casebook, server, tmp_path):
    make_bank(tmp_path, name="my bank.xlsx")
    server.judge = lambda request: error(400)
    advice = casebook("run", "my bank.xlsx", *server.flags(), code=3).stdout.splitlines()[-1]
    server.judge = judge_by_last_word
    casebook(*shlex.split(advice.partition(": casebook ")[2]))


def test_resume_and_regrade_read_the_bank_as_their_run_did(casebook, server, tmp_path):
    rows, headers = [["a", "Atlantis, Paris", "Names Paris", "Names Atlantis"]], [*HEADERS[:3], "Avoid"]
    bank = make_bank(tmp_path, rows, headers, Other=[HEADERS, *ROWS])
    server.judge = lambda request: error(400)
    casebook("run", bank, *server.flags(), "--tab", "Cases", "--map", "Avoid=must_not_include", code=3)
    server.judge = judge_by_last_word
    casebook("resume", bank)
    rules = {id: case["evaluation"]["must_not_include"] for id, case in case_json(tmp_path).items()}
    assert rules == {"a": ["Names Atlantis"]}
    done = casebook("regrade", bank, "--json")
    assert (done.statuses, done.run["comparison"]["changed"]) == ({"a": "fail"}, [])
    edit(bank, "Cases", D1="Never")
    assert "run 2's own --tab and --map" in casebook("regrade", bank, code=2).stderr


def test_a_regrade_of_an_unfinished_run_says_what_it_leaves_out(casebook, server, bank):
    server.answer = lambda request: error(400) if "Peru" in request.question else "Paris and Rome"
    casebook("run", *server.flags(), code=3)
    assert "1 case (PE)" in casebook("regrade").stderr


def test_an_edit_saved_during_the_run_survives(casebook, server, bank):
    server.answer = lambda request: edit(bank, "Cases", H1="typed meanwhile") or answers()[request.question]
    casebook("run", *server.flags(), "--case", "FR")
    assert read_tab(bank, "Cases")[0][7] == "typed meanwhile" and "Run 1 model" in tab_names(bank)


def test_a_bank_moved_during_the_run_is_not_made_anew(casebook, server, bank, tmp_path):
    server.answer = lambda request: str(bank.rename(tmp_path / "moved.xlsx"))
    assert casebook("run", *server.flags(), "--case", "FR", "--json", code=3).run["stand_in"]
    assert not bank.exists()
