"""Exports for LiveCodeBench, LiveCodeBench Pro and SWE-bench."""

import json

import pytest

from tests.support.banks import make_bank, write_answers
from tests.support.model_server import error
from tests.support.programs import BROKEN, HEADERS, RIGHT, WRONG, coding, fenced, prose, task_of
from tests.support.sandboxes import require


def exported(casebook, bank, format, *flags, name="out.json"):
    done = casebook("export", bank, "--format", format, "--out", name, *flags)
    return (casebook.folder / name).read_text("ascii"), done.stderr


@pytest.mark.sandbox
def test_both_livecodebench_formats_leave_faults_out(casebook, server, tmp_path):
    require("bubblewrap")
    replies = {"AC": RIGHT, "WA": WRONG, "CE": BROKEN, "NONE": "不会。", "FAULT": error(400), "PROSE": "yes"}
    rows = [[*coding(id, difficulty="easy"), f"q-{id}"] for id in list(replies)[:-1]]
    bank = make_bank(tmp_path, [*rows, prose("PROSE")], [*HEADERS, "question_id"])
    server.answer = lambda request: replies[task_of(request)]
    casebook("run", bank, *server.flags(judges=()), "--repeat", "2", "--no-tab", code=3)

    text, warnings = exported(casebook, bank, "livecodebench")
    records = {record["question_id"]: record["code_list"] for record in json.loads(text)}
    assert list(records) == ["q-AC", "q-WA", "q-CE", "q-NONE"]
    assert ([code.strip() for code in records["q-WA"]], records["q-NONE"]) == (["print(0)"] * 2, ["", ""])
    assert f"`casebook resume {bank} --run 1`: 1 case (FAULT)" in warnings
    assert "only Python programs: 1 case (PROSE)" in warnings

    text, warnings = exported(casebook, bank, "livecodebench-pro")
    records = json.loads(text)
    assert [r["judge_result"] for r in records] == [
        "Accepted",
        "Wrong Answer",
        "Compile Error",
        "Judge Failed",
    ]
    assert records[3] | {"response_meta": None} == {
        "problem_id": "q-NONE",
        "problem_title": "NONE",
        "difficulty": "easy",
        "platform": "unknown",
        "text_response": "不会。",
        "code": None,
        "judge_result": "Judge Failed",
        "response_meta": None,
    }
    assert "only the first" in warnings
    assert len(json.loads(exported(casebook, bank, "livecodebench", "--case", "WA")[0])) == 1
    refusal = casebook("export", bank, "--format", "swebench", "--out", "p.jsonl", code=2).stderr
    assert "no repository tasks" in refusal
    assert not (tmp_path / "p.jsonl").exists()


def test_answers_that_no_sandbox_tested_go_only_to_readers_that_test_them(casebook, tmp_path):
    casebook("init", "--coding")
    rows = [["bill", "", "", "cases/repositories/split-bill"], [*coding("double")[:3], ""]]
    bank = make_bank(tmp_path, rows, ["id", "question", "tests", "problem"], name="tasks.xlsx")
    patch = (tmp_path / "cases/repositories/split-bill/reference.patch").read_text()
    answers = write_answers(
        tmp_path / "a.jsonl", [("bill", fenced(patch.rstrip("\n"), "diff")), ("double", RIGHT)]
    )
    bare = {"PATH": str(tmp_path / "nothing"), "DOCKER_HOST": f"unix://{tmp_path}/no-engine"}
    casebook("run", bank, "--answers", answers, "--model", "m", "--no-tab", env=bare, code=3)

    prediction = {"instance_id": "bill", "model_name_or_path": "m", "model_patch": patch}
    assert json.loads(exported(casebook, bank, "swebench", name="p.jsonl")[0]) == prediction
    assert json.loads(exported(casebook, bank, "swebench")[0]) == [prediction]
    (record,) = json.loads(exported(casebook, bank, "livecodebench")[0])
    assert record["code_list"][0].strip() == "print(2 * int(input()))"
    refusal = casebook("export", bank, "--format", "livecodebench-pro", "--out", "pro.json", code=2).stderr
    assert "ungraded" in refusal


def test_work_trees_are_a_folder_for_each_chosen_case(casebook, tmp_path):
    bank = make_bank(tmp_path, [coding("A"), coding("B")], HEADERS)
    done = casebook("export", bank, "--format", "worktrees", "--out", "trees", "--case", "B")
    assert "Wrote 1 work tree to trees" in done.stdout
    assert [path.name for path in (tmp_path / "trees").iterdir() if path.is_dir()] == ["B"]
