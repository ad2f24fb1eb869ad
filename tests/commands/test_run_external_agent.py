import json

import pytest

from casebook import Workspace
from casebook.errors import CasebookError
from tests.support.banks import journal_path, make_bank
from tests.support.code_bank import RIGHT_DIFF, attempts, leaks

SCRIPT = """\
grep -rs . . "$2" --exclude-dir=.git; cat .casebook/task.md; env
[ "$1" = openai/good ] || exit 0
[ "$STATE" = down ] && exit 1
[ -f calc.py ] && sed -i 's/a - b/a + b/' calc.py
[ -f solution.py ] && echo 'print(int(input()) * 2)' > solution.py
[ -f answer.md ] && echo Paris > answer.md
echo "Cost: 0.25"
"""


def describe(folder, more="", script=SCRIPT):
    command = json.dumps(["sh", "-c", script, "sh", "{model}", str(folder)])
    with (folder / "casebook.toml").open("a") as settings:
        settings.write(f"[agents.tool]\ncommand = {command}\ncost_pattern = 'Cost: ([0-9.]+)'\n{more}\n")


def test_each_model_gets_a_blind_run_with_the_agent(casebook, coding_bank, tmp_path):
    describe(tmp_path)
    flags = ["--agent", "tool", "--model", "openai/good", "--model", "openai/idle", "--json"]
    good, idle = casebook("run", *flags, env={"OTHER_API_KEY": "KEY-MARKER"}).json["runs"]
    assert (good["model"], good["mode"], good["unblinded"]) == ("openai/good via tool", "agent", False)
    assert (good["passed"], good["cost_usd"]) == (3, 0.75)
    assert (idle["model"], idle["failed"], idle["cost_usd"]) == ("openai/idle via tool", 3, None)
    assert attempts(tmp_path)["add"]["text"] == RIGHT_DIFF
    seen = json.dumps(attempts(tmp_path))
    assert "examples/1.in:21" in seen and not leaks(seen)


def test_an_agent_that_breaks_is_ungraded_until_resumed(casebook, coding_bank, tmp_path):
    describe(tmp_path, 'env = ["STATE"]')
    flags = ["--agent", "tool", "--model", "openai/good", "--case", "double", "--json"]
    assert casebook("run", *flags, env={"STATE": "down"}, code=3).statuses == {"double": "ungraded"}
    assert "STATE, which is not set" in casebook("resume", code=2).stderr
    assert "cannot be promised" in casebook("resume", "--max-cost", 1, code=2).stderr
    assert casebook("resume", "--json", env={"STATE": "up"}).statuses == {"double": "pass"}


def test_an_unconfined_agent_needs_the_flag_and_is_labelled(casebook, coding_bank, tmp_path):
    describe(tmp_path, "confined = false", script="echo Paris")
    flags = ["--agent", "tool", "--model", "any", "--case", "prose"]
    assert "--allow-unconfined" in casebook("run", *flags, code=2).stderr
    assert not journal_path(tmp_path).exists()
    outcome = casebook("run", *flags, "--allow-unconfined", "--json")
    assert outcome.run["unblinded"] and "unblinded" in outcome.stderr
    assert outcome.statuses == {"prose": "pass"}


AGENT = {"agent": "tool", "model": "any"}


@pytest.mark.parametrize(
    ("options", "more", "words"),
    [
        ({"agent": "tol"}, "", 'Did you mean "tool"'),
        ({"agent": "tool"}, "", "Add --model"),
        (AGENT | {"mode": "repair"}, "", "--agent is for agent mode"),
        ({"model": "openai/x", "attempts": 2}, "", "--attempts is for repair mode"),
        ({"model": "openai/x", "budget_steps": 2}, "", "--budget-steps is for agent mode"),
        (AGENT | {"max_cost": 1}, "", "--max-cost cannot be promised"),
        (AGENT | {"api_base": "http://127.0.0.1"}, "", "does not reach the agent"),
        (AGENT | {"sandbox": "none"}, "", "could read the bank"),
        (AGENT | {"answers_column": "id"}, "", "need no agent"),
        (AGENT, 'mounts = ["."]', "could read keys"),
        (AGENT, "confined = false\n[run]\nallow_unconfined = true", "without anyone asking"),
    ],
)
def test_what_cannot_be_kept_is_refused_beforehand(bank, tmp_path, options, more, words):
    describe(tmp_path, more)
    with pytest.raises(CasebookError, match=words):
        Workspace(tmp_path).dry_run(**options)


def test_no_mount_may_hold_a_bank_that_is_outside_the_workspace(tmp_path):
    for name in ("tools", "work"):
        (tmp_path / name).mkdir()
    make_bank(tmp_path / "tools")
    (tmp_path / "work" / "casebook.toml").write_text('bank = "../tools/bank.xlsx"\n')
    describe(tmp_path / "work", 'mounts = ["../tools"]')
    with pytest.raises(CasebookError, match=r"holds .*bank\.xlsx"):
        Workspace(tmp_path / "work").dry_run(**AGENT)


def test_flags_beat_the_stored_way_of_answering(coding_bank, tmp_path, server):
    (tmp_path / "casebook.toml").write_text('bank = "bank.xlsx"\n[run]\nagent = "tool"\nmodel = "openai/x"\n')
    describe(tmp_path)
    (outside,) = Workspace(tmp_path).dry_run().estimates
    assert (outside.model, outside.model_calls, outside.cost_usd) == ("openai/x via tool", None, None)
    (repair,) = Workspace(tmp_path).dry_run(mode="repair", attempts=5, api_base=server.url).estimates
    assert (repair.model, repair.model_calls) == ("openai/x", 11)
