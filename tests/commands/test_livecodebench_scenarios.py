"""LiveCodeBench's scenarios and its prompts, from import to the leaderboard. The records are made up."""

import json

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from tests.support.problems import ADD, PRO, write_files, write_zip
from tests.support.programs import fenced

HIDDEN = [{"input": "40000 2", "output": "40002"}, {"input": "777000 1", "output": "777001"}]
PROBLEM = {
    "question_id": "p1",
    "question_content": "Add two numbers.",
    "public_test_cases": json.dumps([{"input": "1 2", "output": "3"}]),
    "private_test_cases": json.dumps(HIDDEN),
}
TEST_OUTPUT = {
    "question_id": "7",
    "question_content": "Repeat an item.",
    "starter_code": "class Solution:\n    def repeat(self, item, times):\n        ",
    "function_name": "repeat",
    "test": json.dumps([{"input": "true\n2", "output": "[true, true]"}]),
    "test_id": 1,
    "contest_date": 1693094400000,
}
EXECUTION = {
    "question_id": 8,
    "id": "sample_3",
    "code": "def f(s):\n    return s + '==' + str(31 * 31)",
    "input": "f(s='a==b')",
    "output": "'a==b==961'",
}
# Only the names and the arguments are upstream's.
UPSTREAM = {
    "code_generation.py": """from anthropic import HUMAN_PROMPT
from lcb_runner.lm_styles import LMStyle
def format_prompt_generation(question, style):
    assert style == LMStyle.OpenAIChat
    asked = {"role": "user", "content": "Q " + question.question_content}
    return [{"role": "system", "content": "Be good."}, asked]
""",
    "self_repair.py": """import json
def format_prompt_self_repair(question, style, code, result, metadata):
    failed = json.loads(metadata)
    text = f"R{failed['error_code']} {code} {failed['inputs']} {failed['output']}"
    return [{"role": "user", "content": text}]
""",
}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "bank.xlsx", on_warning=lambda message: None)


def add(workspace, folder, record, **options):
    write_files(folder, {"data.jsonl": json.dumps(record)})
    return workspace.import_cases(folder / "data.jsonl", **options)


def run(workspace, server, **options):
    return workspace.run(model="openai/a", api_base=server.url, no_tab=True, **options).runs[0]


@pytest.mark.sandbox
def test_each_scenario_has_its_board_and_shows_only_what_its_protocol_does(workspace, server, tmp_path):
    add(workspace, tmp_path, PROBLEM)
    add(workspace, tmp_path, PROBLEM, scenario="self-repair")
    add(workspace, tmp_path, TEST_OUTPUT, scenario="test-output")
    add(workspace, tmp_path, EXECUTION)
    assert workspace.check().warnings == []
    replies = {
        "wrong answer": fenced(ADD),
        "Add two": fenced("print(3)"),
        "assert repeat(true, 2) == ??": fenced("assert repeat(True, 2) == [True] * 2  # twice"),
        "assert f(s='a==b') == ??": "[ANSWER]\nassert f(s='a==b') == \"a==b==961\"\n[/ANSWER]",
    }
    server.answer = lambda request: next(text for cue, text in replies.items() if cue in request.question)
    assert [(one.id, one.verdict, one.attempts) for one in run(workspace, server).results] == [
        ("p1", "WA", 1),
        ("p1-repair", "AC", 2),
        ("7-output-1", "AC", 1),
        ("8-execution-sample_3", "AC", 1),
    ]
    (repair,) = [request for request in server.asked if "40000" in request.raw]
    assert all(part in repair.question for part in ("print(3)", "40000 2", "40002"))
    assert not any(hidden in r.raw for r in server.asked for hidden in ("777", "961", "true, true"))
    boards = workspace.leaderboard().boards
    assert {board.settings.get("scenario"): board.rows[0].pass_rate for board in boards} == {
        "code-generation": 0,
        "self-repair": 1,
        "test-output": 1,
        "code-execution": 1,
    }


@pytest.mark.sandbox
def test_a_program_that_passes_is_not_repaired(workspace, server, tmp_path):
    add(workspace, tmp_path, PROBLEM, scenario="self-repair")
    server.answer = lambda request: fenced(ADD)
    assert (run(workspace, server).passed, len(server.asked)) == (1, 1)


@pytest.mark.sandbox
def test_a_prediction_is_a_value_and_cannot_call_the_function(workspace, tmp_path):
    add(workspace, tmp_path, EXECUTION)
    replies = {
        "'a==b==961'": "AC",
        "So `assert f(s='a==b') == 'a==b==961'` holds.": "AC",
        "assert f(s='a==b') == 'a'\nNo, wait:\nassert f(s='a==b') == (\n'a==b==961')": "AC",
        "assert f(s='a==b') == f(s='a==b')": "WA",
        "assert f(s='a==b') == 'a==b==962'": "WA",
        "I cannot tell.": "NO_CODE",
    }
    lines = (json.dumps({"id": "8-execution-sample_3", "answer": reply}) for reply in replies)
    write_files(tmp_path, {"answers.jsonl": "\n".join(lines)})
    results = workspace.run(answers=tmp_path / "answers.jsonl", no_tab=True).runs[0].results
    assert [one.verdict for one in results] == list(replies.values())


@pytest.mark.sandbox
def test_a_run_takes_upstreams_prompts_from_a_checkout(workspace, server, tmp_path):
    add(workspace, tmp_path, PROBLEM, scenario="self-repair")
    prompts = write_files(tmp_path / "checkout/lcb_runner/prompts", UPSTREAM)
    server.answer = lambda request: fenced("print(3)")
    run(workspace, server, upstream_prompt=tmp_path / "checkout")
    assert [(request.system, request.question) for request in server.asked] == [
        ("Be good.", "Q Add two numbers."),
        ("", "R-2 print(3) 40000 2 3\n"),
    ]
    run(workspace, server)
    assert len(workspace.leaderboard().boards) == 2
    with pytest.raises(CasebookError, match="no prompt for self-repair"):
        run(workspace, server, upstream_prompt=prompts / "code_generation.py")
    with pytest.raises(CasebookError, match="none of LiveCodeBench's prompts"):
        run(workspace, server, upstream_prompt=tmp_path / "problems")


def test_a_scenario_needs_its_own_data(workspace, tmp_path):
    with pytest.raises(CasebookError, match="holds LiveCodeBench's code-generation data"):
        add(workspace, tmp_path, PROBLEM, scenario="test-output")


@pytest.mark.parametrize("source", ["pro/data.jsonl", "pro"])
def test_pro_statements_come_from_the_data_sets_file(workspace, tmp_path, source):
    write_zip(
        tmp_path / "pro/zips/2000A.zip", {name: text for name, text in PRO.items() if "statem" not in name}
    )
    records = [
        {"problem_id": id, "problem_statement": f"Solve {id}.", "difficulty": "easy"}
        for id in ("2000A", "9Z")
    ]
    write_files(tmp_path, {"pro/data.jsonl": "\n".join(map(json.dumps, records))})
    added = workspace.import_cases(tmp_path / source)
    assert [(row["id"], row["user_input"], row["language"]) for row in added.rows] == [
        ("2000A", "Solve 2000A.", "cpp")
    ]
    assert (added.disabled, "9Z" in str(added.left_out)) == ([], source != "pro")
