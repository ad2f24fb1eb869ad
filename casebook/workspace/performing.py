"""Holding journals open while their missing work is done, for any job that is made of runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from casebook.errors import CasebookError
from casebook.history.journal import Journal
from casebook.history.records import Conduct
from casebook.history.run import Run
from casebook.history.store import History, Plan
from casebook.runner.executing import Bounds, Ending, execute
from casebook.settings import RunOptions
from casebook.workspace.home import Home


def plain_conduct(options: RunOptions) -> Conduct:
    """For work that has no tab and no gates."""
    usual = Conduct()
    return Conduct(
        concurrency=options.get("concurrency", usual.concurrency),
        timeout=options.get("timeout", usual.timeout),
    )


def bounds_for(home: Home, conduct: Conduct, options: RunOptions) -> Bounds:
    """A cost cap and a cluster belong to a command, so they are not stored with its runs."""
    return Bounds(
        conduct.concurrency,
        conduct.timeout,
        options.get("max_cost"),
        options.get("cluster"),
        home.settings.cluster,
    )


def perform(
    home: Home, history: History, plans: Sequence[Plan], bounds: Bounds, taken: Sequence[int] = ()
) -> list[Run]:
    """Record and carry out new runs. If a provider refuses them from the start, none is kept."""
    with _holding(home, history) as journals:
        try:
            _begin(history, plans, taken, journals)
            ending = _execute(home, journals, bounds)
            if ending.refusals and not ending.recorded_work:
                raise CasebookError(*ending.refusals)
        except CasebookError:
            while journals:
                history.discard(journals.pop())
            raise
    return [journal.run for journal in journals]


def finish(home: Home, history: History, numbers: Sequence[int], bounds: Bounds) -> list[Run]:
    """Do the missing work of recorded runs."""
    with _holding(home, history) as journals:
        journals.extend(history.reopen(number) for number in numbers)
        _execute(home, journals, bounds)
    return [journal.run for journal in journals]


@contextmanager
def despite_disk_errors(home: Home) -> Iterator[None]:
    """What was paid for is in the journal by now, so the command must still end with its results."""
    try:
        yield
    except OSError as error:
        home.notify(
            f"{error.filename or home.root} cannot be written: {error.strerror}. The results are safe in "
            "history. Mend that, then run `casebook resume`."
        )


def _begin(history: History, plans: Sequence[Plan], taken: Sequence[int], journals: list[Journal]) -> None:
    try:
        journals.extend(history.begin(plan, taken) for plan in plans)
    except OSError as error:
        raise CasebookError(
            f"{history.folder} cannot be written: {error.strerror}. No model was asked. "
            "Free some space, or allow writing there, and run the command again."
        ) from error


def _execute(home: Home, journals: Sequence[Journal], bounds: Bounds) -> Ending:
    ending = execute(home.root, journals, bounds, home.watch, home.notify)
    if ending.cannot_record:
        home.notify(ending.cannot_record)
    return ending


@contextmanager
def _holding(home: Home, history: History) -> Iterator[list[Journal]]:
    journals: list[Journal] = []
    try:
        yield journals
    finally:
        for journal in journals:
            with despite_disk_errors(home):
                history.close(journal)
