import signal
import threading

from tests.support.code_bank import (
    RIGHT,
    RIGHT_DIFF,
    WRONG,
    asked,
    attempts,
    block,
    in_turn,
    leaks,
    tool,
)
from tests.support.model_server import error

FENCES = f'"""An example:\n```python\nprint(1)\n```\n"""\n{RIGHT}'
MEND = tool("edit_file", path="calc.py", old="a - b", new="a + b")


def test_the_files_left_are_the_answer_and_no_key_is_in_reach(casebook, server, coding_bank, tmp_path):
    look = tool("shell", command=f"grep -r . . --exclude-dir=.git; git log -p --all; grep -r . {tmp_path}")
    write = tool("write_file", path="solution.py", content=FENCES)
    server.answer = in_turn(double=[look, write, block(WRONG)], add=[look, MEND, "Done."])
    outcome = casebook("run", *server.flags(judges=()), "--mode", "agent", "--json")
    assert outcome.run["mode"] == "agent" and not outcome.run["unblinded"]
    assert outcome.statuses == {"double": "pass", "add": "pass", "prose": "pass"}
    kept = attempts(tmp_path)
    assert kept["double"]["text"] == f"````python\n{FENCES}````"
    assert kept["add"]["text"] == RIGHT_DIFF
    assert {step["kind"] for step in kept["add"]["steps"]} == {"saw", "said", "called", "got", "changed"}
    assert "examples/1.in:21" in asked(server, "double")[1].question
    assert "End your reply" not in asked(server, "double")[0].question
    assert "test_one" in asked(server, "add")[1].question
    assert not leaks("".join(request.raw for request in server.requests))

    calls = len(server.requests)
    regraded = casebook("regrade", "--json")
    assert (regraded.run["mode"], regraded.statuses, len(server.requests)) == (
        "agent",
        outcome.statuses,
        calls,
    )


def test_budgets_end_the_loop_and_what_is_there_is_graded(casebook, server, coding_bank, tmp_path):
    with (tmp_path / "casebook.toml").open("a") as settings:
        settings.write('[models.plain]\nmodel = "openai/plain"\ntool_calling = false\n')
        settings.write("price = {input = 1e4, output = 0}\n")
    server.answer = in_turn(double=[f"FILE: solution.py\n{block(RIGHT)}"], add=["```bash\nls\n```"])
    flags = [*server.flags("plain", "openai/tools", judges=()), "--mode", "agent", "--budget-steps", 3]
    assert "price of openai/tools" in casebook("run", *flags, "--budget-cost", 2, code=2).stderr
    flags = [*server.flags("plain", judges=()), "--mode", "agent", "--budget-steps", 3, "--json"]
    (estimate,) = casebook("run", *flags, "--dry-run").json["estimates"]
    assert (estimate["model_calls"], estimate["at_most"], server.requests) == (7, True, [])
    assert casebook("run", *flags).statuses == {"double": "pass", "add": "fail", "prose": "pass"}
    assert len(server.requests) == 7 and "tools" not in server.requests[0].body
    assert attempts(tmp_path)["add"]["finish_reason"] == "step_budget"
    casebook("run", *flags, "--case", "double", "--budget-cost", 2)
    assert (attempts(tmp_path, 2)["double"]["finish_reason"], len(server.requests)) == ("cost_budget", 9)


def test_a_missing_sandbox_costs_nothing_and_a_fault_is_resumed(casebook, server, coding_bank):
    flags = [*server.flags(judges=()), "--case", "add", "--sandbox", "bubblewrap", "--json"]
    for mode in ("repair", "agent"):
        outcome = casebook("run", *flags, "--mode", mode, env={"PATH": ""}, code=3)
        assert (outcome.statuses, server.requests) == ({"add": "ungraded"}, [])
    server.answer = in_turn(add=[MEND, error(500)])
    assert casebook("resume", "--json", code=3).statuses == {"add": "ungraded"}
    server.answer = in_turn(add=[MEND, "Done."])
    assert casebook("resume", "--json").statuses == {"add": "pass"}


def test_ctrl_c_does_not_wait_for_a_command(casebook, server, coding_bank):
    replied = threading.Event()
    server.answer = lambda request: replied.set() or tool("shell", command="sleep 600")
    with casebook.start("run", *server.flags(judges=()), "--mode", "agent", "--case", "double") as process:
        try:
            assert replied.wait(100)
            server.closing.wait(1)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and "Traceback" not in errors


def test_modes_never_flip_against_each_other(casebook, server, bank):
    flags = [*server.flags(), "--no-tab", "--json"]
    for mode in ("model", "repair", "agent"):
        assert casebook("run", *flags, "--mode", mode).run["comparison"] is None
        server.answers = {}
    comparison = casebook("run", *flags).run["comparison"]
    assert (comparison["baseline"], len(comparison["broke"])) == (1, 3)
    assert "repair mode" in casebook("run", *flags, "--mode", "agent", "--baseline", 2, code=2).stderr
    assert "agent mode" in casebook("compare", "--baseline", 3, code=2).stderr
