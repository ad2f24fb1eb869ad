"""`run`: plan, execute and publish."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress

from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.commands.archive import apply_keep_tabs
from casebook.commands.columns import remember, show_new_roles
from casebook.commands.sync import bank_if_valid, write_cases
from casebook.commands.triage import read_marks_first
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.history.records import RunControls
from casebook.history.run import Run
from casebook.history.score_tab_format import numbers_in_use
from casebook.history.store import RunPlan
from casebook.options import LimitOptions, RunOptions
from casebook.planning.estimate import Estimate, estimate
from casebook.planning.option_precedence import resolve
from casebook.planning.run_plan import plan_runs
from casebook.reports.overview import remembered_runs
from casebook.reports.publisher import add_score_tabs, place_for_lost_bank
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report
from casebook.runner.executor import despite_disk_errors, execute


class DryRun(CommandResult):
    estimates: list[Estimate]
    dry_run: bool = True


def run(context: Context, flags: RunOptions) -> Report:
    if flags.get("remember"):
        remember(context, flags)
    options = resolve(context.settings, flags)
    bank, plans = plan_runs(context, options)
    show_new_roles(context, bank)
    return execute_and_publish(context, bank, plans, options)


def dry_run(context: Context, flags: RunOptions) -> DryRun:
    if flags.get("remember"):
        remember(context, flags)
    bank, plans = plan_runs(context, resolve(context.settings, flags), dry_run=True)
    show_new_roles(context, bank)
    return DryRun([estimate(plan, context.root) for plan in plans])


def execute_and_publish(
    context: Context, bank: Bank, plans: Sequence[RunPlan], limits: LimitOptions
) -> Report:
    frozen, controls = plans[0].header.frozen is not None, plans[0].header.controls
    beside = place_for_lost_bank(context) if frozen else None
    if beside:
        controls = replace(controls, scores=controls.scores or beside)
        plans = [replace(plan, header=replace(plan.header, controls=controls)) for plan in plans]
    taken = numbers_taken(context, controls)
    with suppress(CasebookError) if beside else nullcontext():  # a Google sheet that is gone has no marks
        read_marks_first(context)
    runs = execute(context, context.history, plans, limits, taken)
    # cases/<bank>.json shows today's bank, never a frozen one.
    return publish(context, runs, bank_if_valid(context) if frozen else bank)


def numbers_taken(context: Context, controls: RunControls) -> list[int]:
    """By the runs that the workbook shows, whose history may be elsewhere."""
    workbook = context.spreadsheet(context.scores_location(controls.scores))
    present = workbook.tabs()
    remembered = remembered_runs(Reporter(context.history), workbook, present).runs
    return sorted(numbers_in_use(present) | {run.number for run in remembered})


def publish(context: Context, runs: Sequence[Run], bank: Bank | None) -> Report:
    """Under the bank's lock, so that of two commands the later one's Overview and JSON hold both."""
    numbers = {run.header.number for run in runs}
    with context.history.lock():
        reporter = Reporter(context.history, runs)
        summaries = [summary for summary in reporter.summaries if summary.number in numbers]
        report = Report([reporter.report(summary) for summary in summaries])
        if context.cancelled and not all(summary.complete for summary in summaries):
            report.cancelled = True
            return report
        with despite_disk_errors(context):
            add_score_tabs(context, reporter, report.runs, context.settings.keep_tabs)
            if context.settings.keep_tabs and report.runs[0].tab:
                apply_keep_tabs(
                    context, reporter, context.scores_location(summaries[0].header.controls.scores)
                )
                for run, summary in zip(report.runs, summaries, strict=True):
                    reporter.locate_tab(run, summary)
        if bank:
            with despite_disk_errors(context):
                write_cases(context, bank)
    return report
