"""`resume`: a run's missing work, by its own cases and settings."""

from collections.abc import Sequence

from casebook.commands.run import publish
from casebook.commands.sync import bank_if_valid
from casebook.commands.triage import read_marks_first
from casebook.commands.verdicts import refuse_while_open, require_external, runs_named, take_verdicts
from casebook.context import Context, Location, user_path
from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.history.records import RunHeader
from casebook.options import LimitOptions, RunOptions, only
from casebook.planning.option_precedence import resolve
from casebook.planning.targets import refuse_cap_on_resume
from casebook.reports.results import Report
from casebook.runner.executor import execute_missing
from casebook.runner.relay.replies import read_replies


def resume(
    context: Context,
    run: int | str | None,
    flags: RunOptions,
    verdicts: Location | None = None,
    judge_name: str | None = None,
) -> Report:
    summaries = context.history.summaries()
    chosen = runs_named(summaries, run)
    numbers = [summary.number for summary in chosen]
    refuse_while_open(context, numbers)
    if verdicts is not None:
        require_external(chosen)
        replies = read_replies(read_text(user_path(verdicts)))
        for problem in take_verdicts(context, numbers, replies, judge_name).problems:
            context.notify(problem)
    elif judge_name is not None:
        raise CasebookError("--judge-name says who gave the verdicts. Add --verdicts, or leave it out.")
    report = resume_runs(context, chosen[-1].header, numbers, flags)
    if others := [str(each.number) for each in summaries if not each.complete and each not in chosen]:
        context.notify(f"Also unfinished: run {', '.join(others)}. To finish one, add --run {others[-1]}.")
    return report


def limits_for(context: Context, header: RunHeader, flags: RunOptions) -> RunOptions:
    return resolve(
        context.settings, only(flags, LimitOptions), header.controls.options(LimitOptions), group=LimitOptions
    )


def resume_runs(
    context: Context, header: RunHeader, numbers: Sequence[int], flags: RunOptions, *, asking: bool = True
) -> Report:
    """`header` is that of any of them. Only the limits are this command's."""
    limits = limits_for(context, header, flags)
    if asking:
        refuse_cap_on_resume(header, limits)
    read_marks_first(context)
    runs = execute_missing(context, context.history, numbers, limits, asking=asking)
    return publish(context, runs, bank_if_valid(context, header.controls))
