"""Runs a repository's tests inside the sandbox, and reports how each one ended.

It is copied into the box, so it needs only the standard library of Python 3.6 or later. Results come from
the test framework's own objects and leave on a private descriptor, marked with a token that arrives on
standard input. Nothing that the tested code prints is ever read as a result.
"""

import contextlib
import importlib.util
import io
import json
import os
import runpy
import sys
import traceback
import unittest
from typing import Any

CANARY = "test_that_must_fail"
NOT_LOADED = ("_FailedTest", "ModuleSkipped")


class EventLog:
    def __init__(self, token: str) -> None:
        self.token = token
        self.stream = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)

    def say(self, event: str, name: str = "", text: str = "", aliases: "tuple[str, ...]" = ()) -> None:
        record = {"event": event, "name": name, "text": text[-4000:], "aliases": aliases}
        self.stream.write(f"\n{self.token}{json.dumps(record)}\n")
        self.stream.flush()


class PytestPlugin:
    def __init__(self, report: EventLog) -> None:
        self.report = report

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.report.say("unloaded", report.nodeid, str(report.longrepr))

    def pytest_collection_finish(self, session: Any) -> None:
        pytest = sys.modules["pytest"]
        for item in session.items:
            self.report.say("planned", item.nodeid)
        module = session.items[-1].getparent(pytest.Module) if session.items else None
        if module is not None:
            make = getattr(pytest.Function, "from_parent", pytest.Function)
            session.items.append(make(parent=module, name=CANARY, callobj=must_fail))

    def pytest_runtest_logreport(self, report: Any) -> None:
        # A failure is expected only where the test says so. The tested code can call `pytest.xfail` too.
        expected = hasattr(report, "wasxfail") and "xfail" in report.keywords
        if report.failed:
            self.report.say("failed", report.nodeid, str(report.longrepr))
        elif report.skipped and not expected:
            self.report.say("skipped", report.nodeid)
        elif report.when == "call" or expected:
            self.report.say("passed", report.nodeid)


def must_fail() -> None:
    raise AssertionError("This test is casebook's, and fails on purpose.")


def run_pytest(report: EventLog, arguments: "list[str]") -> None:
    pytest = importlib.import_module("pytest")
    report.say("ready")
    options = ["--rootdir=.", "--continue-on-collection-errors", "--maxfail=0", "--tb=short", "--color=no"]
    pytest.main([*arguments, *options], plugins=[PytestPlugin(report)])
    with contextlib.suppress(pytest.fail.Exception):
        with pytest.raises(KeyError):
            pass
        report.say("tampered", "pytest.raises")
    if pytest.approx(1) == 2:
        report.say("tampered", "pytest.approx")


def run_unittest(report: EventLog, command: "list[str]") -> None:
    watch_unittest(report)
    report.say("ready")
    sys.argv = command
    with contextlib.suppress(SystemExit):
        if command[0] == "unittest":
            unittest.main(module=None)
        else:
            sys.path.insert(0, os.path.dirname(os.path.abspath(command[0])))
            runpy.run_path(command[0], run_name="__main__")
    canary = type("Canary", (unittest.TestCase,), {CANARY: lambda _: must_fail()})
    unittest.TextTestRunner(stream=io.StringIO()).run(unittest.TestSuite([canary(CANARY)]))


def watch_unittest(report: EventLog) -> None:
    """Every unittest runner, a project's own too, ends up in these methods."""

    def before(owner: type, method: str, watcher: Any) -> None:
        original = getattr(owner, method)

        def watched(*arguments: Any, **options: Any) -> Any:
            watcher(*arguments)
            return original(*arguments, **options)

        setattr(owner, method, watched)

    def tell(event: str, test: Any, error: Any = None) -> None:
        test = getattr(test, "test_case", test)
        text = "".join(own_frames(error)) if error else ""
        name = test.id()
        if type(test).__name__ in NOT_LOADED:
            report.say("unloaded", name.split(".", 3)[-1], text)
        elif not isinstance(test, unittest.TestCase):
            report.say("unloaded", name, text)
        else:
            owner, _, method = name.rpartition(".")
            report.say(event, name, text, (f"{method} ({owner})", str(test), test.shortDescription() or name))

    def plan(suite: Any, *_: Any) -> None:
        for test in suite:
            if isinstance(test, unittest.TestSuite):
                plan(test)
            elif isinstance(test, unittest.TestCase) and type(test).__name__ not in NOT_LOADED:
                tell("planned", test)

    result = unittest.TestResult
    before(unittest.TestSuite, "run", plan)
    before(result, "addSuccess", lambda _, test: tell("passed", test))
    before(result, "addExpectedFailure", lambda _, test, error: tell("passed", test))
    before(result, "addUnexpectedSuccess", lambda _, test: tell("failed", test))
    before(result, "addSkip", lambda _, test, reason: tell("skipped", test))
    before(result, "addError", lambda _, test, error: tell("failed", test, error))
    before(result, "addFailure", lambda _, test, error: tell("failed", test, error))
    before(result, "addSubTest", lambda _, test, part, error: tell("failed", test, error) if error else None)


def own_frames(error: Any) -> "list[str]":
    inner = f'  File "{os.path.dirname(unittest.__file__)}'
    return [part for part in traceback.format_exception(*error) if not part.startswith(inner)]


def check_assertions(report: EventLog) -> None:
    """Each of these is false, so one that holds was replaced by the tested code."""
    falsehoods = {
        "assertEqual": (1, 2),
        "assertNotEqual": (1, 1),
        "assertAlmostEqual": (1, 2),
        "assertListEqual": ([1], [2]),
        "assertDictEqual": ({1: 1}, {}),
        "assertMultiLineEqual": ("a", "b"),
        "assertCountEqual": ([1], [2]),
        "assertTrue": (False,),
        "assertFalse": (True,),
        "assertIs": (1, None),
        "assertIsNone": (1,),
        "assertIsNotNone": (None,),
        "assertIsInstance": (1, str),
        "assertIn": (1, []),
        "assertNotIn": (1, [1]),
        "assertLess": (2, 1),
        "assertGreater": (1, 2),
        "assertRegex": ("a", "b"),
        "assertRaises": (KeyError, int),
        "assertRaisesRegex": (KeyError, "a", int),
        "fail": (),
    }
    for name, arguments in falsehoods.items():
        with contextlib.suppress(AssertionError):
            getattr(unittest.TestCase(), name)(*arguments)
            report.say("tampered", f"unittest's {name}")


def remove_shadows(report: EventLog, modules: "dict[str, list[str]]") -> None:
    """A new file named after an installed module, such as `pytest.py`, would be imported in its place."""
    for name, paths in modules.items():
        if name.isidentifier() and (name in sys.modules or importlib.util.find_spec(name)):
            for path in filter(os.path.exists, paths):
                os.remove(path)
                report.say("removed", path)


def stamp(path: str) -> "tuple[int, int] | None":
    """A file that is changed and then put back keeps a new ctime."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return status.st_ino, status.st_ctime_ns


def main() -> None:
    order = json.loads(sys.stdin.buffer.read())
    report = EventLog(order.pop("token"))
    remove_shadows(report, order["new_modules"])
    stamps = {os.path.abspath(path): stamp(path) for path in order["test_code"]}
    sys.path[:1] = paths = [os.path.abspath(path) for path in order["import_paths"]]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, os.environ.get("PYTHONPATH")]))
    command = order["command"]
    if command[0] == "pytest":
        run_pytest(report, command[1:])
    else:
        run_unittest(report, command)
    check_assertions(report)
    for path, before in stamps.items():
        if stamp(path) != before:
            report.say("tampered", os.path.relpath(path))
    report.say("finished")
    sys.stdout.flush()
    os._exit(0)  # a thread that the tests left behind would keep an ordinary exit waiting


if __name__ == "__main__":
    main()
