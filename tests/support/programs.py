"""Small coding cases, and answers to them with known verdicts."""

import json

HEADERS = ["id", "question", "tests", "must_include", "difficulty", "tags", "domain", "language"]
DOUBLE = json.dumps([{"input": str(n), "output": str(2 * n), "visible": n == 1} for n in (1, 2, 3, 4)])


def fenced(code, language="python"):
    return f"Here it is.\n```{language}\n{code}\n```"


RIGHT = fenced("print(2 * int(input()))")
HALF_RIGHT = fenced("print(2 ** int(input()))")  # for 1 and 2, the first of which is the visible test
WRONG = fenced("print(0)")
BROKEN = fenced("print(2 * int(input())")


def coding(id, rules="", difficulty="", tags="", language=""):
    return [id, f"Double a number, task {id}.", DOUBLE, rules, difficulty, tags, "coding", language]


def prose(id, rules="literal: yes", difficulty="", tags="", domain="prose"):
    return [id, f"Say yes, task {id}.", "", rules, difficulty, tags, domain, ""]


def task_of(request):
    return request.raw.partition(", task ")[2].partition(".")[0]
