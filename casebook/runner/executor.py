"""Holding journals open while their missing work is done, for any job that is made of runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.event_loop import wait_for
from casebook.history.journal import Journal
from casebook.history.records import CaseSnapshot
from casebook.history.run import Run
from casebook.history.store import History, RunPlan
from casebook.options import LimitOptions
from casebook.runner.scheduler import work_through


def execute(
    context: Context,
    history: History,
    plans: Sequence[RunPlan],
    limits: LimitOptions,
    taken: Sequence[int] = (),
) -> list[Run]:
    """Record and carry out new runs. If a provider refuses them from the start, none is kept."""
    plans = [_with_limits(context, plan, limits) for plan in plans]
    with _holding(context, history) as journals:
        try:
            _begin(history, plans, taken, journals)
            done = wait_for(work_through(context, journals, limits))
            if done.refusals and not done.recorded_work:
                raise CasebookError(*done.refusals)
        except CasebookError:
            while journals:
                history.discard(journals.pop())
            raise
    return [journal.run for journal in journals]


def execute_missing(
    context: Context, history: History, numbers: Sequence[int], limits: LimitOptions, *, asking: bool = True
) -> list[Run]:
    """Do the missing work of recorded runs. Unless `asking`, only grade the answers that are in."""
    with reopened(context, history, numbers) as journals:
        for run in (journal.run for journal in journals):
            if any(_names_problem(run.cases[key[0]]) for key in run.unfinished()):
                from casebook.runner.limit_timing import measure_for_resume

                measure_for_resume(context, run, limits)
        wait_for(work_through(context, journals, limits, asking=asking))
    return [journal.run for journal in journals]


@contextmanager
def reopened(context: Context, history: History, numbers: Sequence[int]) -> Iterator[list[Journal]]:
    with _holding(context, history) as journals:
        journals.extend(history.reopen(number) for number in numbers)
        yield journals


@contextmanager
def despite_disk_errors(context: Context) -> Iterator[None]:
    """What was paid for is in the journal by now, so the command must still end with its results."""
    try:
        yield
    except OSError as error:
        context.notify(
            f"{error.filename or context.root} cannot be written: {error.strerror}. The results are safe in "
            "history. Mend that, then run `casebook resume`."
        )


def _with_limits(context: Context, plan: RunPlan, limits: LimitOptions) -> RunPlan:
    """Before the run is recorded, so that its journal holds the limits."""
    if not any(map(_names_problem, plan.cases)):
        return plan
    from casebook.runner.limit_timing import measured

    cases = measured(context, [snapshot.case for snapshot in plan.cases], plan.header.grading, limits)
    return replace(plan, cases=[replace(one, case=case) for one, case in zip(plan.cases, cases, strict=True)])


def _names_problem(snapshot: CaseSnapshot) -> bool:
    return bool(snapshot.case.coding and snapshot.case.coding.problem)


def _begin(history: History, plans: Sequence[RunPlan], taken: Sequence[int], journals: list[Journal]) -> None:
    try:
        journals.extend(history.begin(plan, taken) for plan in plans)
    except OSError as error:
        raise CasebookError(
            f"{history.folder} cannot be written: {error.strerror}. No model was asked. "
            "Free some space, or allow writing there, and run the command again."
        ) from error


@contextmanager
def _holding(context: Context, history: History) -> Iterator[list[Journal]]:
    journals: list[Journal] = []
    try:
        yield journals
    finally:
        for journal in journals:
            with despite_disk_errors(context):
                history.close(journal)
