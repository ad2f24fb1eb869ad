"""Coding cases through the command, beside prose cases."""

import pytest

from tests.support.banks import make_bank, score_table, write_answers
from tests.support.programs import HALF_RIGHT, HEADERS, RIGHT, coding, fenced, prose, task_of
from tests.support.sandboxes import require

pytestmark = pytest.mark.sandbox


@pytest.fixture(autouse=True)
def _sandbox():
    require("bubblewrap")


def test_the_starters_code_suite_gets_each_verdict_and_shows_why(casebook, tmp_path):
    casebook("init", "--coding")
    problems = tmp_path / "cases" / "problems"
    given = {
        "CASE-001": "A prose case, which the suite leaves out.",
        "CASE-025": fenced("def days_in_february(year)\n    return 28"),
        "CASE-026": fenced("print(sorted(set(map(int, input().split())))[-2])"),
        "CASE-030": fenced(
            (problems / "merge-bookings/submissions/wrong_answer/forgets_nested.py").read_text()
        ),
        "CASE-031": fenced(
            (problems / "longest-calm-stretch/submissions/accepted/two_queues.py").read_text()
        ),
        "CASE-032": "I cannot do that.",
    }
    answers = write_answers(tmp_path / "answers.jsonl", given.items())
    run = casebook("run", "--suite", "code", "--answers", answers, "--json").run

    assert [result["verdict"] for result in run["results"]] == ["CE", "RE", "WA", "AC", "NO_CODE"]
    figures, accepted = run["figures"], run["results"][3]
    assert figures["verdicts"] == {"AC": 1, "WA": 1, "RE": 1, "CE": 1, "NO_CODE": 1}
    assert (figures["pass_at_1"], figures["compile_rate"]) == (0.2, 0.6)
    assert figures["test_pass_ratio"] == pytest.approx((5 / 7 + 4 / 7 + 1) / 5)
    assert (figures["median_cpu_ms"], figures["median_memory_kb"]) == (
        accepted["cpu_ms"],
        accepted["memory_kb"],
    )
    assert figures["repair_success"] is figures["attempts_to_ac"] is None
    summary, rows = score_table(tmp_path / "bank.xlsx", run["tab"])
    rows = {row["Case"]: row for row in rows}
    assert "compile rate 60%" in summary
    assert rows["CASE-025"]["Verdict"] == "CE"
    assert "SyntaxError" in rows["CASE-025"]["Why"]
    assert "on test private/3" in rows["CASE-030"]["Why"]
    assert rows["CASE-030"]["Rules"] == "Tests passed: 4 of 7"


def test_rules_are_judged_only_once_the_tests_pass(casebook, server, tmp_path):
    rows = [coding("good", "Uses print"), coding("plain", "Has a docstring"), coding("wrong", "Uses print")]
    bank = make_bank(tmp_path, [*rows, prose("prose", "Says yes")], HEADERS)
    replies = {"good": RIGHT, "plain": RIGHT, "wrong": HALF_RIGHT, "prose": "yes"}
    server.answer = lambda request: replies[task_of(request)]
    done = casebook("run", bank, *server.flags(), "--json")

    assert done.statuses == {"good": "pass", "plain": "fail", "wrong": "fail", "prose": "pass"}
    assert [result["verdict"] for result in done.run["results"]] == ["AC", "AC", "WA", None]
    assert sorted(map(task_of, server.judged)) == ["good", "plain", "prose"]
    assert done.run["figures"]["by_domain"]["prose"]["compile_rate"] is None


def test_with_no_sandbox_the_rest_goes_on_and_resume_finishes(casebook, server, tmp_path):
    bank = make_bank(tmp_path, [coding("code"), prose("prose")], HEADERS)
    server.answer = lambda request: RIGHT if task_of(request) == "code" else "yes"
    bare = {"PATH": str(tmp_path / "nothing"), "DOCKER_HOST": f"unix://{tmp_path}/no-engine"}
    done = casebook("run", bank, *server.flags(judges=()), "--json", env=bare, code=3)

    assert done.statuses == {"code": "ungraded", "prose": "pass"}
    assert "apt install bubblewrap" in done.stderr
    assert "apt install bubblewrap" in score_table(bank, "Run 1 model")[1][0]["Why"]
    assert (done.run["figures"]["verdicts"], done.run["figures"]["compile_rate"]) == ({}, None)

    resumed = casebook("resume", bank, "--json")
    assert resumed.statuses == {"code": "pass", "prose": "pass"}
    assert (resumed.run["tab"], len(server.asked)) == ("Run 1 completed", 2)
