import asyncio
import shutil

import pytest

from casebook.cases.case import Case, Coding
from casebook.errors import Outage
from casebook.package_data import shipped
from casebook.programs.repository import instructions, patch_tester, trees
from casebook.prompts import Sampling, ToolCall
from casebook.sandbox.backends import open_sandbox
from casebook.targets.agents.builtin import run_agent
from casebook.targets.agents.spec import AgentBudget
from casebook.targets.agents.text_tool_calls import calls_in
from casebook.targets.agents.work_tree import WorkTree
from tests.targets.scripts import PROMPT, Scripted, calls, says, texts

pytestmark = pytest.mark.sandbox

JOB = WorkTree("The task", {"a.txt": b"one\r\ntwo\r\n", "b.txt": b"bye\n"})
DONE = says("Done.")


def run(sandbox, model, job=JOB, tool_calling=True, **budget):
    return asyncio.run(
        run_agent(PROMPT, job, model, Sampling(), sandbox, AgentBudget(**budget), tool_calling=tool_calling)
    )


def test_tools_change_files_and_the_trace_keeps_every_step(sandbox):
    model = Scripted(
        calls("read_file", path="a.txt", first_line=2),
        calls("edit_file", path="a.txt", old="one\ntwo", new="1\n2"),
        calls("write_file", path="new/$(c).txt", content="é"),
        calls("shell", command="rm b.txt; echo gone >&2; exit 3"),
        DONE,
    )
    attempt, files = run(sandbox, model)
    assert files == {"a.txt": b"1\r\n2\r\n", "new/$(c).txt": "é".encode()}
    assert texts(attempt, "changed") == ["edited a.txt", "added new/$(c).txt", "deleted b.txt"]
    assert texts(attempt, "got")[::3] == ["two\r\n", "gone\n[exit code 3]"]
    assert (attempt.text, attempt.finish_reason, attempt.usage.cost_usd) == ("Done.", "done", 1.25)
    system, task, asked, result = model.prompts[1].messages
    assert system.content.startswith("Be brief.") and task.content == "The task"
    assert result.tool_call_id == asked.tool_calls[0].id


def test_a_model_without_tool_calling_works_in_plain_text(bubblewrap):
    model = Scripted(
        says("FILE: x.py\n```python\nprint(6 * 7)\n```\n```bash\npython3 x.py\n```"), says("DONE")
    )
    _, files = run(bubblewrap, model, tool_calling=False)
    assert files["x.py"] == b"print(6 * 7)\n"
    assert model.prompts[1].tools == () and "42" in model.prompts[1].messages[-1].content


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("**FILE: `x.py`**\n\n```\nx\n```", ["write_file"]),
        ("FILE: x.md\n````\n```bash\nls\n```\n````", ["write_file"]),
        ("1. Run\n   ```sh\r\n   ls\r\n   ```", ["shell"]),
        ("```python\nprint(1)\n```", []),
        ("```bash\nrm -r", []),
    ],
)
def test_plain_calls_are_read_as_models_write_them(text, names):
    assert [call.name for call in calls_in(text)] == names


def test_a_wrong_call_is_answered_and_the_loop_goes_on(bubblewrap):
    wrong = [
        calls("browse"),
        calls("shell"),
        says("", tool_calls=(ToolCall("1", "shell", '{"command": "\\ud800'),)),
        says("", tool_calls=(ToolCall("1", "shell", '{"command": "\\ud800"}'),)),
        calls("shell", command="a\0b"),
        calls("read_file", path="none.txt"),
        calls("write_file", path="/usr/x", content=""),
        calls("edit_file", path="a.txt", old="o", new="0"),
    ]
    attempt, files = run(bubblewrap, Scripted(*wrong, says("half a", cut_off=True), DONE))
    assert (files, attempt.finish_reason, attempt.cut_off) == (JOB.files, "done", False)
    assert len(texts(attempt, "got")) == len(wrong) and "occurs 2 times" in texts(attempt, "got")[-1]


@pytest.mark.parametrize(
    ("budget", "then", "reason", "replies"),
    [
        ({"steps": 3}, "true", "step_budget", 3),
        ({"cost_usd": 0.5}, "true", "cost_budget", 2),
        ({"seconds": 0.6}, "sleep 600", "time_budget", 1),
    ],
)
def test_a_spent_budget_ends_the_loop_and_keeps_the_work(bubblewrap, budget, then, reason, replies):
    model = Scripted(calls("shell", command=f"echo x >> log; {then}"))
    attempt, files = run(bubblewrap, model, **budget)
    assert (attempt.finish_reason, len(model.prompts), files["log"]) == (reason, replies, b"x\n" * replies)


def test_links_by_products_and_huge_files_are_not_collected(bubblewrap):
    command = (
        "ln -s /etc/passwd link; ln -s /etc folder; mkfifo pipe; head -c 3000000 /dev/zero > huge; "
        "mkdir __pycache__; touch __pycache__/x json.py; yes | head -c 100000"
    )
    attempt, files = run(bubblewrap, Scripted(calls("shell", command=command), DONE))
    assert files == {**JOB.files, "json.py": b""}
    assert "too large or too many: huge" in texts(attempt, "changed")[-1]
    assert len(texts(attempt, "got")[0]) < 11_000


def test_a_provider_fault_is_no_answer(bubblewrap):
    with pytest.raises(Outage) as raised:
        run(bubblewrap, Scripted(calls("shell", command="true"), Outage("down")))
    assert raised.value.usage.cost_usd == 0.25


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("backend", ["bubblewrap", "none"])
def test_an_agent_solves_a_repository_task_with_no_history_to_peek_at(bubblewrap, backend):
    root = shipped("cases")
    sandbox = bubblewrap if backend == "bubblewrap" else open_sandbox("none", root=root)
    case = Case("cache", "", coding=Coding(problem="repositories/stale-cache", repository=True))
    start = trees.starting_files(root, case)
    box, env = trees.box_spec(root, case, sandbox), trees.box_env(root, case, sandbox)
    job = WorkTree(instructions.render_job(root, case), start, box, env, git=True)
    fix = trees.task_of(root, case).reference_patch
    model = Scripted(
        calls("shell", command="git log --all --format=%s; git status --short; git fsck; ls tests"),
        calls("shell", command=f"git apply <<'END'\n{fix}END\ngit commit -qam Fix"),
        calls("shell", command="python3 -m unittest discover -s tests"),
        DONE,
    )
    attempt, files = run(sandbox, model, job)
    looked, committed, tested = texts(attempt, "got")
    assert looked == "Starting point\ntest_cache.py\n[exit code 0]"
    assert committed == "[exit code 0]" and tested.endswith("OK\n[exit code 0]")
    assert patch_tester.test_patch(root, sandbox, case, trees.diff_of(start, files)).verdict == "PASS"
    if backend == "none":
        sandbox.close()


def test_an_agent_that_got_nothing_done_for_its_token_limit_is_cut_off(bubblewrap):
    attempt, files = run(bubblewrap, Scripted(says("half a", cut_off=True)), steps=1)
    assert (files, attempt.finish_reason, attempt.cut_off) == (JOB.files, "step_budget", True)
