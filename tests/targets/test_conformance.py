"""What every target does, shown through a run of a bank that has a case of each kind."""

import json
import sys
from dataclasses import dataclass

import pytest

from casebook import Workspace
from tests.support.banks import journal, write_answers
from tests.support.code_bank import RIGHT, RIGHT_DIFF, block, case_of, in_turn, leaks, tool
from tests.support.model_server import error

pytestmark = pytest.mark.sandbox

RIGHT_ANSWERS = {"double": block(RIGHT), "add": RIGHT_DIFF, "prose": "Paris"}
SOLVE = """\
[ -f calc.py ] && sed -i 's/a - b/a + b/' calc.py
[ -f solution.py ] && echo 'print(int(input()) * 2)' > solution.py
[ -f answer.md ] && echo Paris > answer.md
true
"""
ANSWER_PATH = 'answer = "choices[0].message.content"'
# It passes all that it is given on to the server, where the test looks for a key.
RELAY = """\
import json, socket, sys

def relay(messages):
    body = json.dumps({"model": "shop", "messages": messages}).encode()
    with socket.create_connection(("127.0.0.1", PORT)) as server:
        server.sendall(b"POST / HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%b" % (len(body), body))
        server.shutdown(socket.SHUT_WR)
        head, _, reply = server.makefile().read().partition("\\n\\n")
    assert " 200 " in head
    return reply

if __name__ == "__main__":
    print(relay([{"role": "user", "content": sys.stdin.read()}]))
"""


@dataclass
class SetUp:
    """`options` run a target that answers rightly. `switch(up)` mends or breaks what is behind it."""

    options: dict
    switch: object = None


def served(server, answer, **options):
    def switch(up):
        server.answer = answer if up else lambda request: error(500)

    switch(True)
    return SetUp({"model": "openai/model", "api_base": server.url, **options}, switch)


def model(server, folder, monkeypatch):
    return served(server, lambda request: RIGHT_ANSWERS[case_of(request)])


def repair(server, folder, monkeypatch):
    return served(
        server, in_turn(double=[block("print(0)\n"), block(RIGHT)], add=[RIGHT_DIFF]), mode="repair"
    )


def built_in_agent(server, folder, monkeypatch):
    steps = [tool("shell", command=SOLVE), "Done."]
    return served(server, in_turn(double=steps, add=steps), mode="agent")


def external_agent(server, folder, monkeypatch):
    script = f'grep -rs . . --exclude-dir=.git >&2; [ "$STATE" = up ] || exit 1\n{SOLVE}'
    with (folder / "casebook.toml").open("a") as settings:
        settings.write(f'[agents.tool]\ncommand = {json.dumps(["sh", "-c", script])}\nenv = ["STATE"]\n')
    monkeypatch.setenv("STATE", "up")
    return SetUp({"agent": "tool"}, lambda up: monkeypatch.setenv("STATE", "up" if up else "down"))


def web_app(server, folder, monkeypatch):
    table = f'url = "{server.url}"\nbody = {{model = "shop", messages = "{{{{messages}}}}"}}\n{ANSWER_PATH}'
    return _app(server, folder, monkeypatch, table)


def command_app(server, folder, monkeypatch):
    table = f"command = {json.dumps([sys.executable, '-S', 'relay.py'])}\n{ANSWER_PATH}"
    return _app(server, folder, monkeypatch, table)


def function_app(server, folder, monkeypatch):
    return _app(server, folder, monkeypatch, f'python = "relay:relay"\n{ANSWER_PATH}')


def _app(server, folder, monkeypatch, table):
    (folder / "relay.py").write_text(RELAY.replace("PORT", server.url.split(":")[2].split("/")[0]))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder.parent / "state"))
    with (folder / "casebook.toml").open("a") as settings:
        settings.write(f"[apps.shop]\n{table}\n")
    return SetUp({"model": "shop", "allow_unconfined": True}, model(server, folder, monkeypatch).switch)


def supplied_answers(server, folder, monkeypatch):
    return SetUp({"answers": write_answers(folder / "answers.jsonl", RIGHT_ANSWERS.items())})


ASKED = [model, repair, built_in_agent, external_agent, web_app, command_app, function_app]


@pytest.fixture
def target(request, server, coding_bank, tmp_path, monkeypatch):
    monkeypatch.setenv("CASEBOOK_RETRY_SECONDS", "0.001")
    return request.param(server, tmp_path, monkeypatch)


@pytest.mark.parametrize("target", [*ASKED, supplied_answers], indirect=True)
def test_it_answers_each_kind_of_case_and_never_sees_a_key(target, server, coding_bank, tmp_path):
    (run,) = Workspace(coding_bank).run(**target.options).runs
    assert {result.id: result.status for result in run.results} == dict.fromkeys(RIGHT_ANSWERS, "pass")
    seen = [request.raw for request in server.requests] + [json.dumps(journal(tmp_path, kind="answer"))]
    assert leaks("".join(seen)) == []


@pytest.mark.parametrize("target", ASKED, indirect=True)
def test_its_fault_is_no_verdict_and_resume_asks_for_each_sample(target, coding_bank, tmp_path):
    target.switch(False)
    report = Workspace(coding_bank).run(**target.options, case="double", repeat=2)
    assert (report.exit_code, report.runs[0].ungraded, report.runs[0].pass_rate) == (3, 2, None)
    target.switch(True)
    assert Workspace(coding_bank).resume().runs[0].passed == 2
    assert sorted(answer["sample"] for answer in journal(tmp_path, kind="answer")) == [1, 2]
