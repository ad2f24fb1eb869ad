"""Holding journals open while their missing work is done, for any job that is made of runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.journal import Journal
from casebook.history.records import RunControls
from casebook.history.run import Run
from casebook.history.store import History, RunPlan
from casebook.runner.executor import CallLimits, ExecutionResult, execute
from casebook.settings import RunOptions


def plain_controls(options: RunOptions) -> RunControls:
    """For work that has no tab and no gates."""
    usual = RunControls()
    return RunControls(
        concurrency=options.get("concurrency", usual.concurrency),
        timeout=options.get("timeout", usual.timeout),
    )


def limits_for(context: Context, controls: RunControls, options: RunOptions) -> CallLimits:
    """A cost cap and a cluster belong to a command, so they are not stored with its runs."""
    return CallLimits(
        controls.concurrency,
        controls.timeout,
        options.get("max_cost"),
        options.get("cluster"),
        context.settings.cluster,
    )


def perform(
    context: Context,
    history: History,
    plans: Sequence[RunPlan],
    bounds: CallLimits,
    taken: Sequence[int] = (),
) -> list[Run]:
    """Record and carry out new runs. If a provider refuses them from the start, none is kept."""
    with _holding(context, history) as journals:
        try:
            _begin(history, plans, taken, journals)
            ending = _execute(context, journals, bounds)
            if ending.refusals and not ending.recorded_work:
                raise CasebookError(*ending.refusals)
        except CasebookError:
            while journals:
                history.discard(journals.pop())
            raise
    return [journal.run for journal in journals]


def finish(context: Context, history: History, numbers: Sequence[int], bounds: CallLimits) -> list[Run]:
    """Do the missing work of recorded runs."""
    with _holding(context, history) as journals:
        journals.extend(history.reopen(number) for number in numbers)
        _execute(context, journals, bounds)
    return [journal.run for journal in journals]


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


def _begin(history: History, plans: Sequence[RunPlan], taken: Sequence[int], journals: list[Journal]) -> None:
    try:
        journals.extend(history.begin(plan, taken) for plan in plans)
    except OSError as error:
        raise CasebookError(
            f"{history.folder} cannot be written: {error.strerror}. No model was asked. "
            "Free some space, or allow writing there, and run the command again."
        ) from error


def _execute(context: Context, journals: Sequence[Journal], bounds: CallLimits) -> ExecutionResult:
    ending = execute(context.root, journals, bounds, context.watch, context.notify)
    if ending.cannot_record:
        context.notify(ending.cannot_record)
    return ending


@contextmanager
def _holding(context: Context, history: History) -> Iterator[list[Journal]]:
    journals: list[Journal] = []
    try:
        yield journals
    finally:
        for journal in journals:
            with despite_disk_errors(context):
                history.close(journal)
