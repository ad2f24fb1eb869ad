"""`run`, `resume` and `regrade`: open the journals, do their missing work, then show it."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Unpack

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.baselines import find_run
from casebook.bank.contents import Bank
from casebook.errors import CasebookError
from casebook.history.run import Run
from casebook.history.score_tabs import numbers_in_use
from casebook.history.store import Plan
from casebook.reports.building import Reporter
from casebook.reports.results import Report
from casebook.runner.estimate import Estimate, estimate
from casebook.settings import RunOptions, check_options
from casebook.workspace.home import Home
from casebook.workspace.modes import refuse_cap_on_resume
from casebook.workspace.performing import bounds_for, despite_disk_errors, finish, perform
from casebook.workspace.planning import merged_options, plan_runs
from casebook.workspace.publishing import place_for_lost_bank, publish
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
    return start(home, bank, plans, merged)


def dry_run(home: Home, **options: Unpack[RunOptions]) -> DryRun:
    """The calls that `run` would make and their likely cost. Nothing is asked or written."""
    _, plans = plan_runs(home, merged_options(home, options))
    return DryRun([estimate(plan, home.root) for plan in plans])


def regrade(home: Home, run: int | str | None = None, **options: Unpack[RunOptions]) -> Report:
    """Grade a run's stored answers by today's rules or another judge, as a new run."""
    source = home.history.load(find_run(home.history.outlines(), run).number)
    merged = regrade_options(home, source, options)
    bank, plan = plan_regrade(home, source, merged)
    return start(home, bank, [plan], merged)


def resume(
    home: Home,
    run: int | str | None = None,
    *,
    concurrency: int | None = None,
    timeout: float | None = None,
    max_cost: float | None = None,
    cluster: str | None = None,
) -> Report:
    """Finish a run from its own snapshot and settings. The default is all the runs of the latest command."""
    given = check_options(
        {"concurrency": concurrency, "timeout": timeout, "max_cost": max_cost, "cluster": cluster}
    )
    outlines = home.history.outlines()
    named = find_run(outlines, run)
    chosen = [named] if run is not None else [o for o in outlines if o.header.command == named.header.command]
    options = home.settings.run | given
    refuse_cap_on_resume(named.header, options)
    conduct = replace(
        named.header.conduct,
        concurrency=given.get("concurrency", named.header.conduct.concurrency),
        timeout=given.get("timeout", named.header.conduct.timeout),
    )
    bounds = bounds_for(home, conduct, options)
    read_marks_first(home)
    runs = finish(home, home.history, [outline.number for outline in chosen], bounds)
    if others := [str(each.number) for each in outlines if not each.complete and each not in chosen]:
        home.notify(f"Also unfinished: run {', '.join(others)}. To finish one, add --run {others[-1]}.")
    home.read_like(conduct)
    return conclude(home, runs, bank_if_sound(home))


def start(home: Home, bank: Bank, plans: Sequence[Plan], options: RunOptions) -> Report:
    frozen, conduct = plans[0].header.frozen is not None, plans[0].header.conduct
    beside = place_for_lost_bank(home) if frozen else None
    if beside:
        conduct = replace(conduct, scores=conduct.scores or beside)
        plans = [replace(plan, header=replace(plan.header, conduct=conduct)) for plan in plans]
    workbook = home.spreadsheet(home.scores_location(conduct.scores))
    taken = sorted(numbers_in_use(workbook.tabs()))
    bounds = bounds_for(home, conduct, options)
    with suppress(CasebookError) if beside else nullcontext():  # a Google sheet that is gone has no marks
        read_marks_first(home)
    runs = perform(home, home.history, plans, bounds, taken)
    # cases/<bank>.json shows today's bank, never a frozen one.
    return conclude(home, runs, bank_if_sound(home) if frozen else bank)


def conclude(home: Home, runs: Sequence[Run], bank: Bank | None) -> Report:
    """Under the bank's lock, so that of two commands the later one's Overview and JSON hold both."""
    numbers = {run.header.number for run in runs}
    with home.history.lock():
        reporter = Reporter(home.history, runs)
        outlines = [outline for outline in reporter.outlines if outline.number in numbers]
        report = Report([reporter.report(outline) for outline in outlines])
        with despite_disk_errors(home):
            publish(home, reporter, report.runs)
        if bank:
            with despite_disk_errors(home):
                write_cases(home, bank)
    return report
