"""Runs that a release stored read as they did then, and compare with the runs of today's code.

Release 0.1.0 wrote `format-1`, which test_released.py describes, and `format-1-targets`, whose runs are in
`STORED_RUNS`. Release 0.2.0 wrote `format-1-case-parts`: a choice, a passage, a picture, a variable, turns
and a JSON rule, asked of a model (its tab is archived), of an app, and of a model with an external judge.
Beside each, `<name>.printed.jsonl` holds what the release printed for it, less the leaderboard's `today`.
"""

import json
import shutil
from urllib.parse import urlsplit

import pytest

from casebook import Workspace
from tests.support.banks import answers, journal
from tests.support.code_bank import RIGHT, RIGHT_DIFF, WRONG, block, in_turn, tool
from tests.support.command import REPOSITORY
from tests.support.model_server import ModelServer, verdict
from tests.support.sandboxes import require

SAMPLES = REPOSITORY / "tests/samples"
PRINTED = [
    pytest.param(name, printed, id=f"{name}: {printed['command']}")
    for name in ("format-1", "format-1-targets", "format-1-case-parts")
    for printed in map(json.loads, (SAMPLES / f"{name}.printed.jsonl").read_bytes().splitlines())
]
MODEL = {"model": "openai/model"}
STORED_RUNS = {
    1: {"answers": "answers.jsonl"},
    2: {"agent": "editor", "model": "any"},
    3: MODEL | {"mode": "repair", "attempts": 2},
    4: MODEL | {"judge": ["strict", "lenient"], "judge_calls": "per-rule", "repeat": 2, "temperature": 0.5},
    # Run 5 is run 4, regraded by openai/judge.
    6: MODEL | {"mode": "agent", "budget_steps": 4},
    7: {"answers_column": "theirs", "case": "prose"},
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    def copy(name):
        monkeypatch.chdir(shutil.copytree(SAMPLES / name, tmp_path, dirs_exist_ok=True))
        return Workspace(tmp_path)

    return copy


def as_promised(found, promised):
    """`found` without the keys that were added since `promised` was printed."""
    if isinstance(found, dict) and isinstance(promised, dict) and promised:
        return {key: as_promised(found[key], promised[key]) for key in promised if key in found}
    if isinstance(found, list) and isinstance(promised, list) and len(found) == len(promised):
        return list(map(as_promised, found, promised))
    return found


def hashes(folder, run):
    cases = journal(folder, run, "case")
    return {each["case"]["id"]: (each["question_hash"], each["key_hash"]) for each in cases}


def check_nothing_moved(workspace, folder, run, baseline):
    before = hashes(folder, baseline)
    assert hashes(folder, run) == before
    comparison = workspace.compare(run=run, baseline=baseline)
    assert (comparison.comparable, comparison.not_comparable) == (len(before), {})
    assert comparison.fixed == comparison.broke == []
    # A judge is known by its server too, and a test's server has whatever port is free.
    servers = [
        [judge["api_base"] for judge in journal(folder, n)[0]["grading"]["judges"]] for n in (run, baseline)
    ]
    assert comparison.changed == ([] if servers[0] == servers[1] else ["judge"])
    assert workspace.verify().changes == []


@pytest.mark.parametrize(("name", "printed"), PRINTED)
def test_commands_print_the_values_that_the_release_printed(casebook, stored, name, printed):
    stored(name)
    found = casebook(*printed["command"].split(), "--json", code=printed["exit_code"]).json
    assert as_promised(found, printed["json"]) == printed["json"]


@pytest.mark.sandbox
@pytest.mark.parametrize("frozen", [{}, {"frozen": "first"}], ids=["sheet", "frozen"])
def test_every_stored_case_is_comparable_with_a_new_run(stored, server, tmp_path, frozen):
    require("bubblewrap")
    workspace, prose = stored("format-1"), answers()
    server.answer = lambda request: prose.get(request.question, block("def add(a, b):\n    return a + b\n"))
    judge = {"judge": "openai/judge", "judge_api_base": server.url}
    (run,) = workspace.run(model="ours", api_base=server.url, prompt_version="v1", **judge, **frozen).runs
    assert set(hashes(tmp_path, 1)) == {"FR", "IT", "PE", "SUM"} and run.passed == 4
    check_nothing_moved(workspace, tmp_path, run.run, 1)


def test_the_stored_unfinished_run_resumes_and_pays_only_for_what_it_lacks(stored, tmp_path):
    workspace = stored("format-1")
    before = journal(tmp_path, 2)
    # A run is resumed at its own endpoints.
    port = urlsplit(before[0]["grading"]["judges"][0]["api_base"]).port
    try:
        server = ModelServer(port)
    except OSError:
        pytest.skip(f"port {port}, which the stored run names, is in use")
    with server:
        report = workspace.resume(run=2)
        paid = [request.judging[0] for request in server.judged]
        (again,) = workspace.regrade(
            run=1, judge="openai/judge", judge_api_base=server.url, suite="capitals"
        ).runs
    assert again.comparison.changed == []
    statuses = {result.id: result.status for result in report.runs[0].results}
    assert (report.exit_code, statuses) == (0, {"FR": "fail", "IT": "pass", "PE": "pass", "SUM": "pass"})
    assert paid == ["It is Lima."] and not server.asked
    assert journal(tmp_path, 2)[: len(before)] == before and workspace.verify().changes == []
    assert workspace.compare(run=2).comparable == 4


@pytest.mark.sandbox
@pytest.mark.parametrize("number", STORED_RUNS)
def test_each_kind_of_stored_run_is_comparable_with_the_same_run_today(stored, server, tmp_path, number):
    require("bubblewrap")
    workspace, options = stored("format-1-targets"), STORED_RUNS[number]
    server.answer = in_turn(double=[block(WRONG), block(RIGHT)], add=[RIGHT_DIFF])
    if options.get("mode") == "agent":
        written = tool("write_file", path="solution.py", content=RIGHT)
        server.answer = in_turn(double=[written, "Done."], add=["Done."])
    if options.get("model") == MODEL["model"]:
        options = options | {"api_base": server.url}
    (run,) = workspace.run(**{"judge": "openai/judge", "judge_api_base": server.url} | options).runs
    check_nothing_moved(workspace, tmp_path, run.run, number)


@pytest.mark.sandbox
def test_stored_answers_regrade_as_the_release_regraded_them(stored, server, tmp_path):
    require("bubblewrap")
    workspace = stored("format-1-targets")
    (run,) = workspace.regrade(run=4, judge="openai/judge", judge_api_base=server.url).runs
    assert not server.asked
    check_nothing_moved(workspace, tmp_path, run.run, 5)


@pytest.mark.parametrize("frozen", [{}, {"frozen": "first"}], ids=["sheet", "frozen"])
def test_every_stored_part_of_a_case_hashes_as_it_did(stored, server, tmp_path, frozen):
    workspace = stored("format-1-case-parts")
    (run,) = workspace.run(**server.options(), **frozen).runs
    assert len(hashes(tmp_path, 1)) == 6 and hashes(tmp_path, run.run) == hashes(tmp_path, 1)
    comparison = workspace.compare(run=run.run, baseline=2)
    assert (comparison.comparable, comparison.not_comparable) == (6, {})
    assert workspace.verify().changes == []


def test_a_stored_run_still_takes_the_verdicts_that_it_waits_for(stored):
    workspace = stored("format-1-case-parts")
    reply = verdict({"I1": False, "N1": False})
    waiting = [json.dumps({"id": item.id, "reply": reply}) for item in workspace.relay(run=3).items]
    (run,) = workspace.relay(run=3, replies="\n".join(waiting), judge_name="chat").report.runs
    assert (len(waiting), run.passed, run.failed) == (4, 2, 4)
