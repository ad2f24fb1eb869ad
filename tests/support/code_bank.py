"""A bank with one case of each kind, whose every key holds `KEY-MARKER`, and replies to it."""

import json

from tests.support.banks import journal, make_bank
from tests.support.model_server import completion
from tests.support.repository_tasks import FIXED, make_task, patch

KEYS = ("KEY-MARKER", "test_secret", "987654", "1975308")
WRONG = "print(int(input()) + 2)\n"
RIGHT = "print(int(input()) * 2)\n"
ONLY_VISIBLE = "print(42)\n"
RIGHT_DIFF = patch({"calc.py": FIXED})
WRONG_DIFF = patch({"calc.py": "def add(a, b):\n    return a * b\n"})


def make_coding_bank(folder):
    make_task(folder)
    (folder / "casebook.toml").write_text('bank = "bank.xlsx"\n[run]\nno_tab = true\n')
    rows = [
        ["double", "Double the number.", f"# KEY-MARKER\n{RIGHT}", None, None, None],
        ["add", None, None, "task", None, None],
        ["prose", "Capital of France?", None, None, "literal: Paris", "literal: KEY-MARKER"],
    ]
    headers = ["id", "question", "expected", "problem", "must_include", "must_not_include"]
    tests = [["id", "input", "output", "visible"], ["double", "21", "42", "yes"]]
    return make_bank(folder, rows, headers, Tests=[*tests, ["double", "987654", "1975308", "no"]])


def case_of(request):
    opening = next(message["content"] for message in request.messages if message["role"] == "user")
    return "double" if "Double" in opening else "prose" if "France" in opening else "add"


def in_turn(**replies):
    """A model that gives each case's replies in turn, and the last one ever after."""

    def answer(request):
        listed = replies.get(case_of(request), ["Paris"])
        return listed[min(sum(m["role"] == "assistant" for m in request.messages), len(listed) - 1)]

    return answer


def block(code):
    return f"```python\n{code}```"


def tool(name, **arguments):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return completion(None, "tool_calls", tool_calls=[call])


def attempts(folder, run=1):
    return {record["case"]: record["attempt"] for record in journal(folder, run, "answer")}


def leaks(text):
    return [key for key in KEYS if key in text]


def asked(server, case):
    return [request for request in server.asked if case_of(request) == case]
