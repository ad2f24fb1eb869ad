"""Repository tasks: their tests must fail before the reference patch, and pass after it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from casebook.audit.deep_check.result import Note
from casebook.cases.case import Case
from casebook.errors import CasebookError, Fault
from casebook.history.records import GradingConfig
from casebook.runner.program_tester import LocalTester


def notes_on_tasks(
    root: Path, grading: GradingConfig, cases: Sequence[Case], jobs: int | None
) -> dict[str, list[Note]]:
    """By case id, for the cases that are repository tasks."""
    tasks = [case for case in cases if case.coding and case.coding.repository]
    bench = LocalTester(root, grading, jobs)
    # The bench closes first, so that an interruption does not wait for the tests.
    with ThreadPoolExecutor(bench.capacity) as threads, closing(bench):
        found = threads.map(lambda case: _notes_on_task(root, bench, case), tasks)
        return {case.id: notes for case, notes in zip(tasks, found, strict=True)}


def _notes_on_task(root: Path, bench: LocalTester, case: Case) -> list[Note]:
    from casebook.programs.repository.patch_tester import check_task
    from casebook.programs.repository.trees import task_of

    try:
        problems = check_task(root, bench.open()[0], case)
        has_patch = task_of(root, case).reference_patch is not None
    except (Fault, CasebookError) as error:
        return [Note("fault", str(error))]
    if has_patch:
        return [Note("error", problem) for problem in problems]
    # Having no reference patch does not make a task broken, and the row's expected may hold one.
    *problems, no_patch = problems
    notes = [Note("error", problem) for problem in problems]
    return notes if case.expected else [*notes, Note("nothing_to_try", no_patch)]
