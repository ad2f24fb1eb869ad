"""`run`, `resume` and `regrade`: open the journals, do their missing work, then show it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Unpack

from msgspec import Struct

from casebook.analysis.baselines import find_run
from casebook.bank.contents import Bank
from casebook.errors import CasebookError
from casebook.history.journal import Journal
from casebook.history.run import Run
from casebook.history.score_tabs import numbers_in_use
from casebook.history.store import History, Plan
from casebook.reports.building import Reporter
from casebook.reports.results import Report
from casebook.runner.estimate import Estimate, estimate
from casebook.runner.executing import Bounds, execute
from casebook.settings import RunOptions, check_options
from casebook.workspace.home import Home
from casebook.workspace.planning import merged_options, plan_runs
from casebook.workspace.publishing import publish
from casebook.workspace.regrading import plan_regrade, regrade_options
from casebook.workspace.syncing import bank_if_sound, write_cases
from casebook.workspace.triaging import read_marks_first


class DryRun(Struct):
    estimates: list[Estimate]
    dry_run: bool = True


def run(home: Home, **options: Unpack[RunOptions]) -> Report:
    """Sync, answer, grade, record and add the score tab, for each model."""
    merged = merged_options(home, options)
    bank, plans = plan_runs(home, merged)
    return _start(home, bank, plans, merged)


def dry_run(home: Home, **options: Unpack[RunOptions]) -> DryRun:
    """The calls that `run` would make and their likely cost. Nothing is asked or written."""
    _, plans = plan_runs(home, merged_options(home, options))
    return DryRun([estimate(plan, home.root) for plan in plans])


def regrade(home: Home, run: int | str | None = None, **options: Unpack[RunOptions]) -> Report:
    """Grade a run's stored answers by today's rules or another judge, as a new run."""
    source = home.history.load(find_run(home.history.outlines(), run).number)
    merged = regrade_options(home, source, options)
    bank, plan = plan_regrade(home, source, merged)
    return _start(home, bank, [plan], merged)


def resume(
    home: Home,
    run: int | str | None = None,
    *,
    concurrency: int | None = None,
    timeout: float | None = None,
    max_cost: float | None = None,
) -> Report:
    """Finish a run from its own snapshot and settings. The default is all the runs of the latest command."""
    options = check_options({"concurrency": concurrency, "timeout": timeout, "max_cost": max_cost})
    outlines = home.history.outlines()
    named = find_run(outlines, run)
    chosen = [named] if run is not None else [o for o in outlines if o.header.command == named.header.command]
    conduct = named.header.conduct
    bounds = Bounds(
        options.get("concurrency", conduct.concurrency),
        options.get("timeout", conduct.timeout),
        options.get("max_cost", home.settings.run.get("max_cost")),
    )
    read_marks_first(home)
    with _holding(home, home.history) as journals:
        journals.extend(home.history.reopen(outline.number) for outline in chosen)
        ending = execute(home.root, journals, bounds, home.watch)
        if ending.cannot_record:
            home.notify(ending.cannot_record)
    if others := [str(each.number) for each in outlines if not each.complete and each not in chosen]:
        home.notify(
            f"Also unfinished: run {', '.join(others)}. Finish one with `casebook resume --run {others[-1]}`."
        )
    return _conclude(home, [journal.run for journal in journals], bank_if_sound(home))


def perform(
    home: Home, history: History, plans: Sequence[Plan], max_cost: float | None, taken: Sequence[int] = ()
) -> list[Run]:
    """Record and carry out new runs. If a provider refuses them from the start, none is kept."""
    conduct = plans[0].header.conduct
    with _holding(home, history) as journals:
        journals.extend(history.begin(plan, taken) for plan in plans)
        try:
            ending = execute(
                home.root, journals, Bounds(conduct.concurrency, conduct.timeout, max_cost), home.watch
            )
            if ending.refusals and not ending.recorded_work:
                raise CasebookError(*ending.refusals)
        except CasebookError:
            while journals:
                history.discard(journals.pop())
            raise
        if ending.cannot_record:
            home.notify(ending.cannot_record)
    return [journal.run for journal in journals]


def _start(home: Home, bank: Bank, plans: Sequence[Plan], options: RunOptions) -> Report:
    workbook = home.spreadsheet(home.scores_location(plans[0].header.conduct.scores))
    taken = sorted(numbers_in_use(workbook.tabs()))
    read_marks_first(home)
    return _conclude(home, perform(home, home.history, plans, options.get("max_cost"), taken), bank)


@contextmanager
def _holding(home: Home, history: History) -> Iterator[list[Journal]]:
    journals: list[Journal] = []
    try:
        yield journals
    finally:
        for journal in journals:
            with _despite_disk_errors(home):
                history.close(journal)


def _conclude(home: Home, runs: Sequence[Run], bank: Bank | None) -> Report:
    """Under the bank's lock, so that of two commands the later one's Overview and JSON hold both."""
    numbers = {run.header.number for run in runs}
    with home.history.lock():
        reporter = Reporter(home.history, runs)
        outlines = [outline for outline in reporter.outlines if outline.number in numbers]
        report = Report([reporter.report(outline) for outline in outlines])
        with _despite_disk_errors(home):
            publish(home, reporter, report.runs)
        if bank:
            with _despite_disk_errors(home):
                write_cases(home, bank)
    return report


@contextmanager
def _despite_disk_errors(home: Home) -> Iterator[None]:
    """What was paid for is in the journal by now, so the command must still end with its results."""
    try:
        yield
    except OSError as error:
        home.notify(
            f"{error.filename or home.root} cannot be written: {error.strerror}. The results are safe in "
            "history. Mend that, then run `casebook resume`."
        )
