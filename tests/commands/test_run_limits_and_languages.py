"""A run's terms: derived time limits, the language, and the bounds on testing."""

import json
import shutil
import threading
import time

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from casebook.programs.tester import Tester
from tests.support.banks import journal, make_bank, write_answers
from tests.support.problems import ADD, PACKAGE, write_files
from tests.support.programs import HEADERS, RIGHT, WRONG, coding, fenced

pytestmark = pytest.mark.sandbox

SLOW = f"import time\nwhile time.process_time() < 0.15: pass\n{ADD}"
UNLIMITED = PACKAGE | {"problem.yaml": "limits:\n  time_multiplier: 10", "submissions/accepted/slow.py": SLOW}
IN_JAVASCRIPT = fenced('console.log(2 * require("fs").readFileSync(0, "utf8"));', "js")


@pytest.fixture
def notices():
    return []


@pytest.fixture
def workspace(tmp_path, notices):
    write_files(tmp_path / "p", UNLIMITED)
    return Workspace(make_bank(tmp_path, [["add", "p"]], ["id", "problem"]), on_warning=notices.append)


def run(workspace, server, model="openai/a", **options):
    return workspace.run(model=model, api_base=server.url, no_tab=True, **options).runs[0]


def set_limit(folder, milliseconds):
    (path,) = folder.glob("sandbox/time_limits/*.json")
    path.write_text(json.dumps({"time_limit_ms": milliseconds}))


def test_a_derived_limit_is_measured_once_told_in_seconds_and_compared(workspace, server, tmp_path, notices):
    server.answer = lambda request: fenced(SLOW)
    first = run(workspace, server)
    assert first.results[0].time_limit_ms == 2000
    assert "2 s of CPU time" in server.asked[0].question
    assert ["Timing 1 submission" in notices[0], "gets 2 s" in notices[-1]] == [True, True]
    assert not list((tmp_path / "p").rglob("*.json"))

    notices.clear()
    assert run(workspace, server, "openai/b").comparison.changed == ["model"]
    assert not notices
    assert len(workspace.leaderboard().boards) == 1

    workspace.freeze("v1")
    set_limit(tmp_path, 100)
    third = run(workspace, server)
    assert (third.results[0].verdict, third.comparison.changed) == ("TLE", ["time_limit"])
    assert [(flip.change, flip.cause) for flip in third.comparison.flips] == [("broke", "time_limit")]
    assert [len(board.rows) for board in workspace.leaderboard().boards] == [1, 2]
    assert journal(tmp_path, 3, "case")[0]["key_hash"] == journal(tmp_path, 1, "case")[0]["key_hash"]
    assert run(workspace, server, frozen="v1").results[0].time_limit_ms == 2000

    set_limit(tmp_path, "soon")
    with pytest.raises(CasebookError, match="delete the file"):
        run(workspace, server)


def test_the_current_format_says_which_submissions_set_the_limit(workspace, tmp_path):
    files = {
        "problem.yaml": "problem_format_version: 2025-09\nlimits:\n  time_resolution: 0.25",
        "submissions/accepted/quick.py": ADD,
        "submissions/accepted/slow.py": SLOW.replace("0.15", "9"),
        "submissions/wrong_answer/slow.py": SLOW.replace("sum", "max"),
        "submissions/submissions.yaml": "accepted/{slow,slower}.py:\n  use_for_time_limit: false",
    }
    write_files(tmp_path / "p", files)
    workspace.export("prompts", tmp_path / "prompts.jsonl")
    assert "0.5 s of CPU time" in (tmp_path / "prompts.jsonl").read_text()


def test_no_model_is_asked_until_the_limit_can_be_measured(workspace, server, tmp_path):
    server.answer = lambda request: fenced(ADD)
    write_files(tmp_path, {"sandbox/languages.toml": '[python]\ncompile = ["false"]'})
    assert (run(workspace, server).ungraded, server.asked) == (1, [])
    shutil.rmtree(tmp_path / "sandbox")
    (result,) = workspace.resume().runs[0].results
    assert (result.verdict, result.time_limit_ms) == ("AC", 2000)
    assert "2 s of CPU time" in server.asked[0].question


def test_one_bank_compares_languages(server, tmp_path, notices):
    bank = make_bank(tmp_path, [coding("open"), coding("named", language="python")], HEADERS)
    write_files(tmp_path, {"sandbox/languages.toml": "[javascript]\ntime_factor = 1.5\nmemory_factor = 2"})
    server.answer = lambda request: IN_JAVASCRIPT if "JavaScript" in request.question else RIGHT
    workspace = Workspace(bank, on_warning=notices.append)
    run(workspace, server)
    second = run(workspace, server, language="JS")
    assert [(one.verdict, one.time_limit_ms) for one in second.results] == [("AC", 3000), ("AC", 2000)]
    assert (second.comparison.changed, second.comparison.comparable) == (["language", "time_limit"], 2)
    assert any("3 s of CPU time and 512 MB" in request.question for request in server.asked)
    assert "does not apply to 1 case (named)" in notices[-1]
    assert len(workspace.leaderboard().boards) == 2
    assert workspace.regrade(no_tab=True).runs[0].passed == 2
    with pytest.raises(CasebookError, match="cobol"):
        run(workspace, server, language="cobol")


def test_testing_can_stop_at_the_first_failure_and_keep_to_a_number_of_jobs(tmp_path, monkeypatch):
    test, busy, overlapped = Tester.test, threading.Lock(), []

    def watched(*arguments, **options):
        overlapped.append(busy.locked())
        with busy:
            time.sleep(0.05)
            return test(*arguments, **options)

    monkeypatch.setattr(Tester, "test", watched)
    bank = make_bank(tmp_path, [coding(id) for id in "abc"], HEADERS)
    answers = write_answers(tmp_path / "a.jsonl", [(id, WRONG) for id in "abc"])
    report = Workspace(bank).run(answers=answers, no_tab=True, stop_at_first_failure=True, jobs=1)
    assert all("3 not run" in one.failure_reason for one in report.runs[0].results)
    assert overlapped == [False] * 3
