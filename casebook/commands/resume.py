"""`resume`: a run's missing work, by its own cases and settings."""

from collections.abc import Sequence

from casebook.analysis.baselines import find_run
from casebook.commands.run import publish
from casebook.commands.sync import bank_if_valid
from casebook.commands.triage import read_marks_first
from casebook.context import Context
from casebook.history.records import RunHeader
from casebook.options import LimitOptions, RunOptions, only
from casebook.planning.option_precedence import resolve
from casebook.planning.targets import refuse_cap_on_resume
from casebook.reports.results import Report
from casebook.runner.executor import execute_missing


def resume(context: Context, run: int | str | None, flags: RunOptions) -> Report:
    summaries = context.history.summaries()
    named = find_run(summaries, run)
    chosen = (
        [named] if run is not None else [s for s in summaries if s.header.command == named.header.command]
    )
    report = resume_runs(context, named.header, [summary.number for summary in chosen], flags)
    if others := [str(each.number) for each in summaries if not each.complete and each not in chosen]:
        context.notify(f"Also unfinished: run {', '.join(others)}. To finish one, add --run {others[-1]}.")
    return report


def resume_runs(context: Context, header: RunHeader, numbers: Sequence[int], flags: RunOptions) -> Report:
    """`header` is that of any of them. Only the limits are this command's."""
    limits = resolve(
        context.settings, only(flags, LimitOptions), header.controls.options(LimitOptions), group=LimitOptions
    )
    refuse_cap_on_resume(header, limits)
    read_marks_first(context)
    runs = execute_missing(context, context.history, numbers, limits)
    return publish(context, runs, bank_if_valid(context, header.controls))
