"""`compare --confirm`, and the causes and gates round it."""

import shutil

import pytest
from msgspec.structs import replace

from casebook.analysis.flips import known_flaky, likely_cause
from casebook.history.store import History
from casebook.history.summary import Outcome
from tests.support.banks import answers, case_json, edit, make_bank, mark, write_answers
from tests.support.model_server import ModelServer, error

PROMPTS = [["version", "system_prompt"], ["v1", "Be exact."], ["v2", "Be vague."]]


@pytest.fixture
def flipped(casebook, server, bank, tmp_path):
    """Under v2, FR breaks for good and IT broke once."""
    make_bank(tmp_path, Prompts=PROMPTS)
    casebook("run", *server.flags(), "--prompt-version", "v1")
    server.answers = answers("FR", "IT")
    casebook("run", *server.flags(judges=["openai/second"]), "--prompt-version", "v2")
    server.answer = lambda request: answers(*["FR"] * ("vague" in request.system))[request.question]
    server.requests.clear()


def confirmations(done):
    return {
        flip["id"]: flip["confirmation"] and tuple(flip["confirmation"].values())
        for flip in done.json["flips"]
    }


def test_a_flip_is_confirmed_or_noise_and_never_paid_for_twice(casebook, server, bank, flipped, tmp_path):
    edit(bank, "Prompts", B2="Be vague now.")
    workbook, cases = bank.read_bytes(), case_json(tmp_path)
    done = casebook("compare", "--confirm", 3, "--fail-on-regression", "--json", code=1)
    assert confirmations(done) == {"FR": ("confirmed", 3, 3, 0, 3), "IT": ("noise", 3, 3, 3, 3)}
    assert done.json["broke"] == ["FR", "IT"] and done.json["gate_failures"] == [
        "1 case broke since run 1: FR."
    ]
    assert sorted(request.system for request in server.asked) == ["Be exact."] * 6 + ["Be vague."] * 6
    assert sorted(request.model for request in server.judged) == ["judge"] * 6 + ["second"] * 6
    assert not any("Names" in request.raw for request in server.asked)
    assert (bank.read_bytes(), case_json(tmp_path)) == (workbook, cases)

    server.requests.clear()
    assert confirmations(casebook("compare", "--confirm", 3, "--json")) == confirmations(done)
    assert "1 confirmed, 1 noise" in casebook("compare").stdout and not server.requests
    assert confirmations(casebook("compare", "--confirm", 4, "--json"))["FR"] == ("confirmed", 4, 4, 0, 4)
    assert len(server.asked) == 4
    casebook("verify")
    third = casebook("run", *server.flags(), "--json").run
    assert (third["run"], third["comparison"]["baseline"]) == (3, 2)


def test_faults_leave_a_flip_unsettled_until_the_command_is_repeated(casebook, server, flipped):
    judge = server.judge
    server.judge = lambda request: error(400) if request.model == "second" else judge(request)
    done = casebook("compare", "--confirm", 2, "--fail-on-regression", "--json", code=3)
    assert set(confirmations(done).values()) == {("unsettled", 2, 2, 0, 0)}
    assert "2 cases broke" in done.json["gate_failures"][0]

    server.judge = judge
    server.requests.clear()
    done = casebook("compare", "--confirm", 3, "--json")
    assert confirmations(done) == {"FR": ("confirmed", 3, 3, 0, 3), "IT": ("noise", 3, 3, 3, 3)}
    assert (len(server.asked), len(server.judged)) == (4, 8)


def test_each_run_is_asked_at_its_own_endpoint_and_marks_count(casebook, server, bank):
    casebook("run", *server.flags())
    with ModelServer() as other:
        other.answer = lambda request: "The city of light."
        flags = ["--model", "openai/model", "--api-base", other.url, *server.judge_flags("openai/judge")]
        casebook("run", *flags, "--case", "FR")
        mark(bank, "Run 2 model", "FR", verdict="Pass")
        other.answer = lambda request: "Lyon."
        casebook("run", *flags, "--case", "FR")
        other.answer = lambda request: "The city of light."
        done = casebook("compare", "--confirm", 2, "--fail-on-regression", "--json")
    assert confirmations(done) == {"FR": ("noise", 2, 2, 2, 2)}
    assert (len(server.asked), len(other.asked), other.judged) == (5, 4, [])


def test_a_change_behind_the_endpoint_is_not_waved_through_as_noise(casebook, server, bank, tmp_path):
    casebook("run", *server.flags(), "--environment", "old")
    server.answers = answers("FR")
    casebook("run", *server.flags(), "--environment", "new", "--baseline", 1)
    done = casebook("compare", "--confirm", 3, "--fail-on-regression", "--json", code=1)
    assert confirmations(done) == {"FR": ("confirmed", 0, 3, 0, 3)} and "same request" in done.stderr

    assert "names run 2" in casebook("compare", "--baseline", "openai/model", code=2).stderr
    shutil.rmtree(tmp_path / "runs" / "bank" / "1")
    assert "run 1, cannot be read" in casebook("compare", "--fail-on-regression", code=1).stdout


def test_the_overruled_judge_cannot_call_a_colleagues_regression_noise(casebook, server, bank):
    casebook("run", *server.flags())
    server.answer = lambda request: "Not Paris, not Rome, not Lima."
    casebook("run", *server.flags("openai/new"), "--baseline", 1)
    for case in ("FR", "IT"):
        mark(bank, "Run 2 new", case, verdict="Fail")
    casebook("triage")
    new = {"Capital of France?": "Not Paris, not Rome, not Lima.", "Capital of Italy?": "Anywhere but Rome."}
    server.answer = lambda request: (new if request.model == "new" else answers())[request.question]
    done = casebook("compare", "--confirm", 2, "--fail-on-regression", "--json", code=1)
    assert confirmations(done) == {"FR": ("confirmed", 2, 2, 0, 2), "IT": None}
    assert "2 cases broke" in done.json["gate_failures"][0] and "overruled" in done.stderr


def test_ready_answers_cannot_be_asked_again(casebook, server, bank, tmp_path):
    for answer in ("Paris", "Lyon"):
        ready = write_answers(tmp_path / "answers.jsonl", [("FR", answer)])
        casebook("run", "--answers", ready, *server.judge_flags("openai/judge"), "--no-tab")
    assert "cannot be asked again" in casebook("compare", "--confirm", 3, code=2).stderr
    assert not (tmp_path / "runs" / "bank" / "confirmations").exists()

    summary = History(tmp_path, "bank").summaries()[0]
    (passed,) = summary.outcomes
    unsteady = replace(summary, outcomes=[passed, replace(passed, status="fail", graded_status="fail")])
    assert known_flaky([unsteady, summary]) == {"FR"}
    assert not known_flaky([unsteady, replace(summary, outcomes=[replace(passed, key_hash="edited")])])


@pytest.mark.parametrize(
    ("changed", "before", "after", "cause"),
    [
        (["model", "judge"], {}, {}, "several"),
        (["model", "judge"], {"verdict": "AC"}, {"verdict": "WA"}, "model"),
        (["sampling"], {}, {"answer_hash": "a", "failure_reason": "The answer was cut off"}, "sampling"),
        (["model"], {}, {"answer_hash": "a"}, "judge"),
    ],
)
def test_the_likely_cause(changed, before, after, cause):
    passed = Outcome("FR", 1, "q", "k", "", "a", False, None, None, "pass", "pass")
    failed = replace(passed, answer_hash="b", status="fail", graded_status="fail")
    sides = [replace(passed, **before)], [replace(failed, **after)]
    assert likely_cause(*sides, changed, flaky=False, supplied=False) == cause
