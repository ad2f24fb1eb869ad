"""Testing a patch: a clean copy, a fresh box, the hidden tests laid over it, and a verdict by name."""

import re
import secrets
from pathlib import Path

import msgspec
from msgspec import Struct

from casebook.cases.case import Case
from casebook.errors import CasebookError, Fault
from casebook.problems.repository.diffs import PatchError
from casebook.problems.repository.patches import apply_diff
from casebook.problems.repository.task import REFERENCE, Task
from casebook.programs.repository.diff_extraction import extract_diff
from casebook.programs.repository.environments import prepare
from casebook.programs.repository.outcomes import Outcomes
from casebook.programs.repository.overlay import lay_over
from casebook.programs.repository.trees import executables, task_of
from casebook.programs.result import ProgramResult
from casebook.sandbox.protocol import Command, Execution, Limits, Sandbox
from casebook.text import counted, storable

_DRIVER = ".casebook/driver.py"
_NO_DIFF = "The answer holds no diff. A diff names each file in a `--- a/path` and a `+++ b/path` line."
_LIMITS = {"cpu": "time", "wall": "time", "memory": "memory", "output": "room for their output"}

# Tasks whose environment has been seen to work, by hash, reference patch, sandbox and which tests.
_proven: set[tuple[str, str | None, str, bool]] = set()
# By the same, less the last: the tests in each file, class or folder that a task names.
_members: dict[tuple[str, str | None, str], dict[str, tuple[str, ...]]] = {}


class TestSession(Struct, frozen=True):
    """One run of the tests. `upset` is a reason to distrust even those that passed."""

    execution: Execution
    outcomes: Outcomes
    undone: list[str]

    @property
    def upset(self) -> str | None:
        if self.execution.exceeded:
            return f"The tests ran out of {_LIMITS[self.execution.exceeded]}."
        if self.outcomes.tampered:
            return f"While the tests ran, the code changed {', '.join(self.outcomes.tampered[:3])}."
        if not self.outcomes.names("finished"):
            return f"The tests ended before they were finished.\n{self.output}".strip()
        return None

    @property
    def output(self) -> str:
        return self.execution.stderr[-1500:].decode(errors="replace").strip()

    def failures(self, names: tuple[str, ...]) -> dict[str, str]:
        found = {name: self.outcomes.failure(name) for name in names}
        return {name: why for name, why in found.items() if why}

    def complaint(self, names: tuple[str, ...]) -> str | None:
        """Why this is not a pass, with the first few failures in full."""
        reasons = list(dict.fromkeys(self.failures(names).values()))
        if self.upset or not reasons:
            return self.upset
        if not self.outcomes.names("planned") and not self.outcomes.names("unloaded"):
            return f"No test ran.\n{self.output}"
        return "\n\n".join(reasons[:3] + [f"And {len(reasons) - 3:,} more."] * (len(reasons) > 3))


def test_patch(
    root: Path, sandbox: Sandbox, case: Case, answer: str, *, visible_only: bool = False
) -> ProgramResult:
    """PASS or FAIL. A blank answer is the empty patch. A broken environment is a `Fault`."""
    task = task_of(root, case)
    if case.coding and case.coding.problem_hash not in (None, task.hash):
        raise CasebookError(
            f"The task {case.coding.problem} has changed since this run began. "
            "Restore it, or use `casebook regrade` to grade by its new tests."
        )
    names = _names(task, visible_only)
    diff = extract_diff(storable(answer))
    if not diff and (answer.strip() or visible_only):
        return ProgramResult("FAIL", total=len(names), message=_NO_DIFF)
    try:
        if not names:
            apply_diff(task.snapshot(), diff)
            return ProgramResult("PASS", code=diff)
        session = _run(task, sandbox, diff, visible_only)
    except PatchError as error:
        return ProgramResult("FAIL", total=len(names), message=f"The diff does not apply. {error}", code=diff)
    failures, message = session.failures(names), session.complaint(names)
    if message:
        _prove_environment(task, sandbox, visible_only)
    elif not visible_only and (failures := _dropped(task, sandbox, session, names)):
        message = next(iter(failures.values()))
    notes = [message] if message else []
    if session.undone:
        notes.append(f"Changes to tests and what runs them do not count: {', '.join(session.undone[:10])}.")
    return ProgramResult(
        "FAIL" if message else "PASS",
        passed=0 if session.outcomes.tampered else len(names) - len(failures),
        total=len(names),
        first_failure=next(iter(failures), None),
        message="\n\n".join(notes),
        cpu_ms=session.execution.cpu_ms,
        memory_kb=session.execution.memory_kb,
        code=diff,
        sandbox=sandbox.description,
    )


def check_task(root: Path, sandbox: Sandbox, case: Case) -> list[str]:
    """What is wrong with a task: the right tests must fail before its reference patch, and all pass after."""
    task = task_of(root, case)
    before = _run(task, sandbox, "", visible_only=False)
    failing = before.failures(task.tests.fail_to_pass)
    problems = []
    if early := [name for name in task.tests.fail_to_pass if name not in failing]:
        problems.append(
            f"{counted(len(early), 'test')} of fail_to_pass would pass with no patch, such as {early[0]}. "
            "Move them to pass_to_pass."
        )
    if broken := before.failures(task.tests.pass_to_pass):
        problems.append(
            f"{counted(len(broken), 'test')} of pass_to_pass cannot pass with no patch. "
            f"Mend the environment, or move them to fail_to_pass.\n{before.complaint(tuple(broken))}"
        )
    if task.reference_patch is None:
        return [*problems, f"There is no {REFERENCE}, so nothing shows that the tests can pass. Add one."]
    kinds = (False, True) if task.tests.visible else (False,)
    return problems + [why for visible in kinds if (why := _reference_failure(task, sandbox, visible))]


def _names(task: Task, visible_only: bool) -> tuple[str, ...]:
    tests = task.tests
    return tuple(dict.fromkeys(tests.visible if visible_only else tests.fail_to_pass + tests.pass_to_pass))


def _run(task: Task, sandbox: Sandbox, diff: str, visible_only: bool) -> TestSession:
    snapshot = task.snapshot()
    overlay = lay_over(task, snapshot, apply_diff(snapshot, diff), hidden=not visible_only)
    runtime = prepare(task.environment, sandbox)
    token = secrets.token_hex(16)
    order = {
        "token": token,
        "command": task.tests.shown_command if visible_only else task.tests.command,
        "import_paths": task.environment.import_paths,
        "new_modules": overlay.new_modules,
        "test_code": overlay.test_code,
    }
    time_ms = task.tests.seconds * 1000
    limits = Limits(time_ms, time_ms, task.tests.memory_mb, processes=256)
    programs = executables(overlay.files)
    with sandbox.box(runtime.box) as box:
        box.write({path: data for path, data in overlay.files.items() if path not in programs})
        box.write({path: overlay.files[path] for path in programs}, executable=True)
        box.write({_DRIVER: Path(__file__).with_name("driver.py").read_bytes()})
        ran = box.run(Command([runtime.python, _DRIVER], limits, msgspec.json.encode(order), runtime.env))
    outcomes = Outcomes(ran.stdout, token)
    return TestSession(ran, outcomes, overlay.undone + outcomes.names("removed"))


def _dropped(task: Task, sandbox: Sandbox, session: TestSession, names: tuple[str, ...]) -> dict[str, str]:
    """The named files, classes and folders that passed only in part, since a test of theirs never ran."""
    if task.reference_patch is None or not any(map(session.outcomes.held_by, names)):
        return {}
    key = (task.hash, task.reference_patch, sandbox.description)
    if key not in _members:
        _members[key] = _members_under_reference(task, sandbox, names)
    return {name: why for name in names if (why := session.complaint(_members[key].get(name, ())))}


def _members_under_reference(
    task: Task, sandbox: Sandbox, names: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    """Only those that the task's own files define: a doctest, or a test in the reference, is not owed."""
    try:
        outcomes = _run(task, sandbox, task.reference_patch or "", visible_only=False).outcomes
    except PatchError:
        return {}
    files = (task.snapshot() | task.hidden).values()
    defined = {found.decode() for data in files for found in re.findall(rb"def (test\w*)", data)}
    return {
        name: tuple(test for test in outcomes.held_by(name) if re.split(r"[.:]", test)[-1] in defined)
        for name in names
    }


def _reference_failure(task: Task, sandbox: Sandbox, visible_only: bool) -> str | None:
    try:
        session = _run(task, sandbox, task.reference_patch or "", visible_only)
    except PatchError as error:
        return f"{REFERENCE} does not apply. Make it again with git diff. {error}"
    why = session.complaint(_names(task, visible_only))
    which = "visible tests" if visible_only else "tests"
    return why and f"The {which} fail even with {REFERENCE}. Mend the task or its environment.\n{why}"


def _prove_environment(task: Task, sandbox: Sandbox, visible_only: bool) -> None:
    """A failure counts against a patch only where tests that should pass do pass."""
    key = (task.hash, task.reference_patch, sandbox.description, visible_only)
    if key in _proven:
        return
    if task.reference_patch is not None:
        why = _reference_failure(task, sandbox, visible_only)
    else:
        why = _untouched_failure(task, sandbox)
    if why:
        raise Fault(f"The task {task.folder.name} cannot be graded here. {why}")
    _proven.add(key)


def _untouched_failure(task: Task, sandbox: Sandbox) -> str | None:
    session = _run(task, sandbox, "", visible_only=False)
    outcomes = session.outcomes
    if not outcomes.names("ready"):
        return f"Its test runner does not start. Add it to the requirements in task.toml.\n{session.output}"
    if session.failures(task.tests.pass_to_pass):
        return f"Tests that should pass with no patch do not.\n{session.complaint(task.tests.pass_to_pass)}"
    if not session.upset and not any(map(outcomes.names, ("passed", "failed", "unloaded"))):
        return f"None of its tests runs in this environment.\n{session.output}"
    return None
