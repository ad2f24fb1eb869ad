"""`run`, `resume` and `regrade`: open the journals, do their missing work, then show it."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Unpack

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.baselines import find_run
from casebook.bank.bank import Bank
from casebook.commands.sync import bank_if_sound, write_cases
from casebook.commands.triage import read_marks_first
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.run import Run
from casebook.history.score_tab_format import numbers_in_use
from casebook.history.store import RunPlan
from casebook.planning.estimate import Estimate, estimate
from casebook.planning.regrade_plan import plan_regrade, regrade_options
from casebook.planning.run_plan import merged_options, plan_runs
from casebook.planning.targets import refuse_cap_on_resume
from casebook.reports.publisher import place_for_lost_bank, publish
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report
from casebook.runner.journals import despite_disk_errors, finish, limits_for, perform
from casebook.settings import RunOptions, check_options


class DryRun(Struct):
    estimates: list[Estimate]
    dry_run: bool = True


def run(context: Context, **options: Unpack[RunOptions]) -> Report:
    """Sync, answer, grade, record and add the score tab, for each model."""
    merged = merged_options(context, options)
    bank, plans = plan_runs(context, merged)
    return start(context, bank, plans, merged)


def dry_run(context: Context, **options: Unpack[RunOptions]) -> DryRun:
    """The calls that `run` would make and their likely cost. Nothing is asked or written."""
    _, plans = plan_runs(context, merged_options(context, options))
    return DryRun([estimate(plan, context.root) for plan in plans])


def regrade(context: Context, run: int | str | None = None, **options: Unpack[RunOptions]) -> Report:
    """Grade a run's stored answers by today's rules or another judge, as a new run."""
    source = context.history.load(find_run(context.history.summaries(), run).number)
    merged = regrade_options(context, source, options)
    bank, plan = plan_regrade(context, source, merged)
    return start(context, bank, [plan], merged)


def resume(
    context: Context,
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
    summaries = context.history.summaries()
    named = find_run(summaries, run)
    chosen = (
        [named] if run is not None else [o for o in summaries if o.header.command == named.header.command]
    )
    options = context.settings.run | given
    refuse_cap_on_resume(named.header, options)
    controls = replace(
        named.header.controls,
        concurrency=given.get("concurrency", named.header.controls.concurrency),
        timeout=given.get("timeout", named.header.controls.timeout),
    )
    bounds = limits_for(context, controls, options)
    read_marks_first(context)
    runs = finish(context, context.history, [summary.number for summary in chosen], bounds)
    if others := [str(each.number) for each in summaries if not each.complete and each not in chosen]:
        context.notify(f"Also unfinished: run {', '.join(others)}. To finish one, add --run {others[-1]}.")
    context.read_like(controls)
    return conclude(context, runs, bank_if_sound(context))


def start(context: Context, bank: Bank, plans: Sequence[RunPlan], options: RunOptions) -> Report:
    frozen, controls = plans[0].header.frozen is not None, plans[0].header.controls
    beside = place_for_lost_bank(context) if frozen else None
    if beside:
        controls = replace(controls, scores=controls.scores or beside)
        plans = [replace(plan, header=replace(plan.header, controls=controls)) for plan in plans]
    workbook = context.spreadsheet(context.scores_location(controls.scores))
    taken = sorted(numbers_in_use(workbook.tabs()))
    bounds = limits_for(context, controls, options)
    with suppress(CasebookError) if beside else nullcontext():  # a Google sheet that is gone has no marks
        read_marks_first(context)
    runs = perform(context, context.history, plans, bounds, taken)
    # cases/<bank>.json shows today's bank, never a frozen one.
    return conclude(context, runs, bank_if_sound(context) if frozen else bank)


def conclude(context: Context, runs: Sequence[Run], bank: Bank | None) -> Report:
    """Under the bank's lock, so that of two commands the later one's Overview and JSON hold both."""
    numbers = {run.header.number for run in runs}
    with context.history.lock():
        reporter = Reporter(context.history, runs)
        summaries = [summary for summary in reporter.summaries if summary.number in numbers]
        report = Report([reporter.report(summary) for summary in summaries])
        with despite_disk_errors(context):
            publish(context, reporter, report.runs)
        if bank:
            with despite_disk_errors(context):
                write_cases(context, bank)
    return report
