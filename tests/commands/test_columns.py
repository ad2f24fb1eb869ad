"""Columns, from the sheet to the wire: what is sent, what is shown, and what is remembered."""

import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from casebook import CasebookError, Workspace
from casebook.history.store import History, RunPlan
from tests.support.model_server import verdict
from tests.support.workbooks import make_workbook

DOUBTFUL = "context,question,expected\nThe ferry leaves at nine.,When?,nine\n"
QUIZ = "id,question,A,B,C,answer\n" + "".join(f"{n},Question {n}?,Rome,Paris,Oslo,B\n" for n in (1, 2, 3))


def statuses(run):
    return [result.status for result in run.results]


def test_no_key_and_no_column_in_doubt_is_on_the_wire(tmp_path, server):
    sent = {
        "question": "Q {{Tier}}",
        "material": "SENT-passage text",
        "Tier": "SENT-tier",
        "Plan": "SENT-plan",
    }
    sent |= {"A": "SENT-a", "B": "SENT-b", "next_turns": "SENT-turn"}
    kept = [
        "evidence",
        "评分标准",
        "expected_behavior",
        "context",
        "retrieved docs",
        "截图",
        "file",
        "解析",
        "场景",
    ]
    kept += [
        "follow_up",
        "bad_answer",
        "model_answer",
        "metadata: material",
        "metadata: Plan 2",
        "Incorrect Answers",
    ]
    rows = [
        [*sent, "answer", "正确答案", *kept],
        [*sent.values(), "KEPT-answer", "B", *(f"KEPT-{k}" for k in kept)],
    ]
    points = [["客户提问", "标准回答", "得分要点", "红线"], ["Hi", "KEPT-1", "KEPT-2", "KEPT-3"]]
    prompts = [["version", "system_prompt"], ["v1", "Plan: {{Plan}} {{Plan 2}}"]]
    bank = make_workbook(tmp_path / "bank.xlsx", {"Cases": rows, "More": points, "Prompts": prompts})
    Workspace(bank).run(prompt_version="v1", **server.options())
    asked, judged = ("".join(each.raw for each in side) for side in (server.asked, server.judged))
    assert "KEPT" not in asked
    assert all(text in asked for text in sent.values() if text.startswith("SENT"))
    assert "KEPT-evidence" in judged and "KEPT-context" not in judged and "KEPT-metadata" not in judged


def test_a_plain_choice_is_graded_by_code_and_an_unclear_one_by_the_judge(write, server):
    replies = {"1": "B", "2": "The answer is A.", "3": "I lean to the French one"}
    server.answer = lambda request: replies[request.question.split()[1][0]]
    server.judge = lambda request: verdict({"I1": True})
    workspace = Workspace(write("quiz.csv", QUIZ))
    alone = workspace.run(model="openai/model", api_base=server.url)
    assert (statuses(alone.runs[0]), alone.exit_code) == (["pass", "fail", "ungraded"], 3)
    judged = workspace.regrade(judge="openai/judge", judge_api_base=server.url)
    assert statuses(judged.runs[0]) == ["pass", "fail", "pass"]
    [request] = server.judged
    assert "B. Paris" in request.judging[1]["I1"]


def test_roles_are_printed_on_the_first_run_and_when_they_change(casebook, write, server):
    write("bank.csv", DOUBTFUL)
    run = ("run", "bank.csv", "--no-tab", *server.flags())
    assert "Not used:          context" in casebook(*run).stdout
    assert "Sent to the model" not in casebook(*run).output
    assert "context (passage)" in casebook(*run, "--map", "context=passage", "--json").stderr


def test_remember_saves_flags_for_one_bank_and_keeps_comments(write, tmp_path):
    settings = write("casebook.toml", '# ours\n[run]\nmap = { context = "metadata" }  # usually\n')
    one, other = Workspace(write("one.csv", DOUBTFUL)), Workspace(write("other.csv", DOUBTFUL))
    before = settings.read_text()
    with pytest.raises(CasebookError, match="no header"):
        one.check(map={"contxt": "passage"}, remember=True)
    assert settings.read_text() == before
    one.check(map={"Context": "background"}, remember=True)
    assert one.set_columns({"context": "passage"}).columns[0].role == "sent"
    assert settings.read_text().startswith(before) and "background" not in settings.read_text()
    shown = msgspec.to_builtins(one.check().columns[0])
    assert shown == {"tab": "one", "header": "context", "column": "passage", "role": "sent"}
    assert other.check().columns[0].role == "unused"


def test_a_doubt_is_listed_with_its_cells_and_choices(write):
    column = Workspace(write("bank.csv", DOUBTFUL)).columns().columns[0]
    assert (column.samples, column.choices) == (
        ["The ferry leaves at nine."],
        ["passage", "background", "metadata"],
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_asked_to_settle_a_doubt(casebook, write, tmp_path):
    bank = write("bank.csv", DOUBTFUL)
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"1\ny\n")
    command = [sys.executable, "-m", "casebook", "check", str(bank)]
    streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
    done = subprocess.run(command, env=casebook.env, cwd=tmp_path, timeout=120, check=True, **streams)
    os.close(keyboard)
    os.close(terminal)
    assert b"context (passage)" in done.stdout and Workspace(bank).check().warnings == []


def as_if_from_the_release(root, name):
    """Record run 1 again, with a header that lists no columns."""
    history = History(root, name)
    run = history.load(1)
    (root / "runs").rename(root / "newer runs")
    history.close(
        history.begin(RunPlan(msgspec.structs.replace(run.header, columns=None), [*run.cases.values()]))
    )


def test_what_the_release_kept_back_takes_a_role_only_once_confirmed(write, server, tmp_path):
    rows = "序号,question,expected,material,criteria,Tier\n"
    rows += "7,When {{Tier}}?,nine,The key is nine,never lies,gold\n"
    workspace = Workspace(write("bank.csv", rows))
    notes = dict.fromkeys(("序号", "material", "criteria", "Tier"), "metadata")
    [old] = workspace.run(map=notes, no_tab=True, **server.options()).runs
    as_if_from_the_release(tmp_path, "bank")
    for _ in range(2):  # a run that knows roles does not lift the rule
        [new] = workspace.run(no_tab=True, **server.options()).runs
        assert (server.asked[-1].question, new.results[0].id) == ("When {{Tier}}?", old.results[0].id)
    warnings = "".join(workspace.check().warnings)
    assert all(
        flag in warnings for flag in ("序号=id", "material=passage", "criteria=rules", "Tier=variable")
    )
    workspace.run(map={"material": "passage", "Tier": "variable"}, no_tab=True, **server.options())
    assert server.asked[-1].question == "The key is nine\n\nWhen gold?"


def prompted(tmp_path, tier="gold", tab="提示词", headers=("版本", "提示词内容")):
    cases = [["id", "question", "must_include", "Tier"], ["A", "Hi", "literal: gold", tier]]
    tabs = {"Cases": cases, tab: [headers, ["v1", "Be brief"], ["v2", "They are {{Tier}}"]]}
    warnings = []
    return Workspace(make_workbook(tmp_path / "bank.xlsx", tabs), on_warning=warnings.append), warnings


def test_each_prompt_version_gets_a_run_and_they_stay_comparable(tmp_path, server):
    server.answer = lambda request: request.system
    options = {"no_tab": True, **server.options()}
    first, second = prompted(tmp_path)[0].run(prompt_version=["v1", "v2"], **options).runs
    assert (first.prompt_version, second.comparison.changed, second.comparison.fixed) == (
        "v1",
        ["prompt_version"],
        ["A"],
    )
    [third] = prompted(tmp_path, "tin")[0].run(prompt_version="v2", **options).runs
    assert (third.comparison.changed, third.comparison.broke) == (["system_prompt"], ["A"])


def test_prompts_that_would_not_be_sent_draw_a_warning(tmp_path, server):
    workspace, warnings = prompted(tmp_path)
    workspace.dry_run(**server.options())
    assert any("none was chosen" in warning for warning in warnings)
    workspace, warnings = prompted(tmp_path, tab="Our prompt ideas", headers=("Draft", "Wording"))
    workspace.dry_run(prompt_version="v1", **server.options())
    assert any("only a label" in warning and "Our prompt ideas" in warning for warning in warnings)
    with pytest.raises(CasebookError, match="one --prompt-version"):
        workspace.export(format="prompts", out=tmp_path / "out.jsonl", prompt_version=["v1", "v2"])


@pytest.mark.parametrize("name", ["flat.json", "flat.jsonl"])
def test_flat_json_is_a_table(write, server, name):
    records = [
        {"question": "Which?", "choices": ["x", "y"], "answer": "y"},
        {"question": "Sum?", "answer": 4},
    ]
    bank = write(name, records)
    before = bank.read_bytes()
    server.answer = lambda request: "B" if "B. y" in request.question else "4"
    assert statuses(Workspace(bank).run(**server.options()).runs[0]) == ["pass", "pass"]
    assert bank.read_bytes() == before


def test_a_case_whose_id_alone_changes_keeps_its_history(write, server, tmp_path):
    for case_id, answer in (("OLD", "no"), ("NEW", "yes")):
        workspace = Workspace(write("bank.csv", f"id,question,must_include\n{case_id},Well?,literal: yes\n"))
        server.answers = {"Well?": answer}
        [run] = workspace.run(**server.options()).runs
    assert (run.comparison.fixed, run.comparison.not_comparable) == (["NEW"], {})
    [stored] = json.loads(Path(tmp_path, "cases/bank.json").read_text())
    assert [entry["passed"] for entry in stored["execution_history"]] == [False, True]
    assert len(workspace.history(case="NEW").runs) == 2


def test_a_chinese_key_in_the_settings_is_told_to_get_quotes(write):
    write("casebook.toml", '[run]\nmap = { 客户提问 = "question" }\n')
    with pytest.raises(CasebookError, match="The key 客户提问 needs quotes"):
        Workspace(write("bank.csv", DOUBTFUL)).check()
