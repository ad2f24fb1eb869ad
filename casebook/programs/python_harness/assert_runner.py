"""Runs assert tests against a program in another sandbox. Reads plan.json and writes report.json."""

from __future__ import annotations

import ast
import contextlib
import importlib
import json
import os
import random
import sys
import types
from typing import Any

from .channel import Channel, Gone

_FILE = "<tests>"


class _Watcher(ast.NodeTransformer):
    """Makes each `assert left == right` keep both sides, for the message."""

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        def watched(side: ast.expr, index: int) -> ast.expr:
            place = ast.Tuple([ast.Constant(node.lineno), ast.Constant(index)], ast.Load())
            return ast.Call(ast.Name("__watch__", ast.Load()), [place, side], [])

        if isinstance(node.test, ast.Compare) and len(node.test.ops) == 1:
            node.test.left = watched(node.test.left, 0)
            node.test.comparators = [watched(node.test.comparators[0], 1)]
        return node


class AssertSuite:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.channel = Channel(lambda error: type(error).__name__, guarded=True)
        self.namespace: dict[str, Any] = {"__name__": "__main__", "__watch__": self._watch}
        self.sides: dict[tuple[int, int], Any] = {}
        self.missing: list[str] = []

    def run(self) -> list[tuple[str, str]]:
        """How each test went, up to the first that leaves no way to go on."""
        results: list[tuple[str, str]] = []
        try:
            self._connect()
        except Gone:
            return [("gone", "")]
        tree = ast.fix_missing_locations(_Watcher().visit(ast.parse(self.plan["source"])))
        for position, statement in enumerate(tree.body[: max(self.plan["tests"]) + 1]):
            result = self._execute(statement)
            is_test = position in self.plan["tests"]
            if is_test or result[0] != "passed":
                results.append(result)
            if result[0] in ("gone", "broken") or (result[0] != "passed" and not is_test):
                break
        return results

    def _watch(self, place: tuple[int, int], value: Any) -> Any:
        self.sides[place] = value
        return value

    def _connect(self) -> None:
        random.seed(0)  # so that a verdict can be had again
        program = self.channel.wait()
        stand_in = sys.modules["solution"] = types.ModuleType("solution")
        vars(stand_in)["__getattr__"] = lambda name: getattr(None if name[:2] == "__" else program, name)
        if "unittest" in self.plan["source"]:
            # The plan runs each test case itself, so that it knows how each one went.
            vars(importlib.import_module("unittest"))["main"] = lambda *arguments, **named: None
        for name in self.plan["modules"]:
            self.namespace[name] = importlib.import_module(name)
        for name in self.plan["names"]:
            try:
                self.namespace[name] = getattr(program, name)
            except Exception:
                self.missing.append(name)

    def _execute(self, statement: ast.stmt) -> tuple[str, str]:
        self.sides.clear()
        result = ("passed", "")
        try:
            exec(compile(ast.Module([statement], []), _FILE, "exec", dont_inherit=True), self.namespace)
        except Gone:
            pass
        except (Exception, SystemExit) as error:
            result = self._failure(error, statement)
        # Looked at last, since a bare `except:` in a test swallows the news.
        return ("gone", self._quote(statement.lineno)) if self.channel.gone else result

    def _failure(self, error: BaseException, statement: ast.stmt) -> tuple[str, str]:
        line, trace = statement.lineno, error.__traceback__
        while trace:
            line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == _FILE else line
            trace = trace.tb_next
        quoted = self._quote(line)
        if description := getattr(error, "far_description", None):
            return "crashed", f"{quoted}\n{description}"
        if self.missing and isinstance(error, (NameError, ImportError)):
            return "crashed", f"The program does not define {', '.join(self.missing)}."
        if isinstance(error, AssertionError):
            if (line, 1) in self.sides:
                left, right = (_shown(self.sides.get((line, side))) for side in (0, 1))
                quoted += f"\nThe left side was {left}, and the right side {right}."
            elif "assert " not in quoted:
                quoted += f"\n{str(error)[:300]}"
            return "wrong", quoted
        reached = self.channel.calls or any(
            isinstance(node, ast.Name) and node.id in self.plan["names"] for node in ast.walk(statement)
        )
        ours = not reached or isinstance(error, (ImportError, NameError, SystemExit))
        return "broken" if ours else "wrong", f"{quoted}\n{_shown(error)}"

    def _quote(self, line: int) -> str:
        return str(self.plan["source"].split("\n")[line - 1].strip()[:300])


def _shown(value: Any) -> str:
    with contextlib.suppress(Exception, Gone):
        text = repr(value)
        return text if len(text) <= 200 else text[:199] + "…"
    return "something that cannot be shown"


if __name__ == "__main__":
    with open("plan.json", "rb") as plan_file:
        suite = AssertSuite(json.load(plan_file))
    outcomes = [(kind, text.encode(errors="replace").decode()[:4000]) for kind, text in suite.run()]
    with open("report.json", "w") as report_file:
        json.dump({"results": outcomes, "asking_ms": round(suite.channel.asking_seconds * 1000)}, report_file)
    os._exit(0)
