import shutil

import pytest

from tests.support.banks import make_bank
from tests.support.command import REPOSITORY
from tests.support.model_server import error
from tests.support.sandboxes import require

HEADERS = ["id", "question", "expected", "must_include", "must_not_include", "bad_answer"]
ROWS = [
    ["SOUND", "Capital of France?", "It is Paris.", "Names Paris", "", "It is Lyon."],
    ["STRICT", "Largest city of Italy?", "It is Rome.", "Names Milan", "", ""],
    ["LAX", "Where is Lima?", "In Peru.", "Names Peru", "", "Not in Peru."],
    ["EMPTY", "Who wrote Hamlet?", "", "Names Shakespeare", "", ""],
]


def causes(outcome):
    return {each["id"]: each["cause"] for each in outcome.json["deep"]["not_tried"]}


def test_a_judge_finds_the_broken_cases_and_nothing_is_written(casebook, server, tmp_path):
    bank = make_bank(tmp_path, ROWS, HEADERS)
    before = bank.read_bytes()
    found = casebook("check", bank, "--deep", *server.judge_flags("openai/judge"), "--json", code=2)
    assert (found.json["deep"]["sound"], found.json["deep"]["broken"]) == (["SOUND"], ["STRICT", "LAX"])
    assert causes(found) == {"EMPTY": "nothing_to_try"}
    strict, lax = found.json["errors"]
    assert "tab Cases, row 3 (STRICT)" in strict and "If it only describes" in strict
    assert "tab Cases, row 4 (LAX): its bad_answer passes" in lax
    assert (len(server.judged), server.asked) == (5, [])
    assert bank.read_bytes() == before and list(tmp_path.iterdir()) == [bank]


def test_only_the_chosen_cases_are_tried(casebook, server, tmp_path):
    bank = make_bank(tmp_path, ROWS, HEADERS)
    found = casebook("check", bank, "--deep", "--case", "SOUND", *server.judge_flags("openai/judge"))
    assert "1 sound, 0 broken, 0 not tried" in found.stdout and len(server.judged) == 2


def test_a_judge_that_is_down_breaks_no_case(casebook, server, tmp_path):
    server.judge = lambda request: error(500)
    bank = make_bank(tmp_path, ROWS[:3], HEADERS)
    found = casebook("check", bank, "--deep", *server.judge_flags("openai/judge"), "--json", code=3)
    assert found.json["errors"] == [] and set(causes(found).values()) == {"fault"}


def test_the_cost_cap_stops_the_judge(casebook, server, tmp_path):
    (tmp_path / "casebook.toml").write_text(
        f'[run]\njudge = "dear"\n[models.dear]\nmodel = "openai/judge"\napi_base = "{server.url}"\n'
        "price = { input = 1000, output = 1000 }\n"
    )
    found = casebook("check", make_bank(tmp_path, ROWS[:3], HEADERS), "--deep", "--max-cost", 0, code=3)
    assert "0 sound, 0 broken, 3 not tried" in found.stdout and server.requests == []
    assert "the cap of $0" in found.stdout and "resume" not in found.stdout


def test_with_no_judge_only_what_code_can_settle_is_settled(casebook, tmp_path):
    rows = [
        ["CODE", "Two and two?", "It is 4.", "literal: 4", "", "Five."],
        ["LONG", "Describe Rome.", "An old and large city.", "Names Rome\nmax_words: 2", "", ""],
        ["OPEN", "Describe Oslo.", "A cold city.", "Says that it is cold\nmax_words: 9", "", "Hot."],
        ["LAX", "Three and three?", "6", "literal: 6", "", "16"],
    ]
    found = casebook("check", make_bank(tmp_path, rows, HEADERS), "--deep", "--json", code=2)
    assert (found.json["deep"]["sound"], found.json["deep"]["broken"]) == (["CODE"], ["LONG", "LAX"])
    assert causes(found) == {"OPEN": "needs_judge"}


def test_a_judge_without_deep_is_refused(casebook, bank):
    assert "Add --deep" in casebook("check", "--judge", "openai/judge", code=2).stderr


@pytest.mark.sandbox
def test_solutions_are_tried_against_the_tests(casebook, tmp_path):
    require("bubblewrap")
    for name in ("fair", "weak"):
        shutil.copytree(REPOSITORY / "cases/problems/fair-split", tmp_path / name)
    submissions = tmp_path / "weak/submissions"
    shutil.copy(submissions / "accepted/subset_sums.py", submissions / "wrong_answer/lucky.py")
    right, wrong = "def add(a, b):\n    return a + b", "def add(a, b):\n    return a * b"
    rows = [
        ["SOUND", "Write add.", right, wrong, "assert add(1, 2) == 3"],
        ["WEAK", "Add two numbers.", right, wrong, "assert add(2, 2) == 4"],
        ["WRONG", "Sum a and b.", right, "", "assert add(1, 2) == 4"],
        ["RULED", "Give a sum.", wrong, "", "assert add(1, 2) == 3", "", "", "Explains itself"],
        ["OTHER", "Split them in C++.", "", "", "", "fair", "cpp", "Explains itself"],
        ["LUCKY", "", "", "", "", "weak"],
    ]
    headers = ["id", "question", "expected", "bad_answer", "tests", "problem", "language", "must_include"]
    found = casebook("check", make_bank(tmp_path, rows, headers), "--deep", "--json", code=2)
    assert found.json["deep"]["sound"] == ["SOUND", "OTHER"]
    assert found.json["deep"]["broken"] == ["WEAK", "WRONG", "RULED", "LUCKY"]
    assert "wrong_answer/lucky.py passes every test" in found.json["errors"][-1]


@pytest.mark.sandbox
def test_a_task_must_fail_before_its_patch_and_pass_after(casebook, tmp_path):
    require("bubblewrap")
    shipped = min((REPOSITORY / "cases/repositories").glob("*/task.toml")).parent
    for name in ("sound", "stale", "bare"):
        shutil.copytree(shipped, tmp_path / name)
    (tmp_path / "stale/reference.patch").write_text("--- a/gone.py\n+++ b/gone.py\n@@ -1 +1 @@\n-a\n+b\n")
    (tmp_path / "bare/reference.patch").unlink()
    bank = make_bank(tmp_path, [[name, name] for name in ("sound", "stale", "bare")], ["id", "problem"])
    found = casebook("check", bank, "--deep", "--json", code=2)
    assert (found.json["deep"]["sound"], found.json["deep"]["broken"]) == (["sound"], ["stale"])
    assert causes(found) == {"bare": "nothing_to_try"}


def test_a_missing_sandbox_breaks_no_case(casebook, tmp_path):
    shutil.copytree(min((REPOSITORY / "cases/repositories").glob("*/task.toml")).parent, tmp_path / "task")
    rows = [["CODE", "Write f.", "def f():\n    return 2", "assert f() == 1"], ["TASK", "", "", "", "task"]]
    bank = make_bank(tmp_path, rows, ["id", "question", "expected", "tests", "problem"])
    nowhere = {"DOCKER_HOST": f"unix://{tmp_path}/absent"}
    found = casebook("check", bank, "--deep", "--sandbox", "docker", "--json", env=nowhere, code=3)
    assert causes(found) == {"CODE": "fault", "TASK": "fault"}
