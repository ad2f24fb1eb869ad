"""`mark`: one mark, as a row of the score tab gives it, with no spreadsheet to fill in."""

from casebook.commands.sync import bank_if_valid, write_cases
from casebook.commands.triage import read_marks_first, refresh_overviews
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.reports.reporter import Reporter
from casebook.text import counted, excerpt, storable
from casebook.triage.collector import record_mark
from casebook.triage.mark_reader import parse_mark


class MarkResult(CommandResult):
    run: int
    id: str
    sample: int
    added: int  # 0 if the latest mark on this answer said the same
    status: str  # the answer's, with every mark applied


def mark(
    context: Context,
    *,
    run: int | str | None = None,
    case: str,
    verdict: str | None = None,
    sample: int | None = None,
    category: str | None = None,
    note: str | None = None,
    reviewer: str | None = None,
) -> MarkResult:
    """Record a verdict, a category or a note on one answer. The default run is the latest."""
    history = context.history
    if not history.numbers():
        context.require_bank()
    summary = Reporter(history).find(run)
    outcome = find_outcome(summary, _text(case), sample)
    written, problems = parse_mark(
        summary,
        outcome,
        verdict=_text(verdict),
        category=_text(category),
        note=_text(note),
        reviewer=_text(reviewer),
        if_unanswered="there is no answer to pass or fail. Get one with `casebook resume`.",
        categories=context.settings.categories,
    )
    place = f"Run {summary.number}, case {outcome.id}"
    if problems:
        raise CasebookError(*(f"{place}: {problem}" for problem in problems.values()))
    if written is None:
        raise CasebookError(f"{place}: the mark says nothing. Give a verdict, a category or a note.")
    known = len(history.marks())
    # What waits on a score tab was written before this mark, and would overrule it if it were read later.
    read_marks_first(context)
    with history.lock():
        added = record_mark(history, written)
        after, changed = Reporter(history), len(history.marks()) > known
        refresh_overviews(context, after, changed=changed)
        if changed and (bank := bank_if_valid(context, after.find(None).header.controls)):
            write_cases(context, bank)
        status = find_outcome(after.find(summary.number), outcome.id, outcome.sample).status
    if status == "excluded" and written.verdict in ("pass", "fail"):
        context.notify(
            f"{place} stays excluded, as another of its answers is marked Bad case. "
            "Mark that one Pass or Fail, or edit the case."
        )
    return MarkResult(summary.number, outcome.id, outcome.sample, int(added), status)


def _text(value: str | None) -> str:
    return "" if value is None else storable(str(value).strip())


def find_outcome(summary: RunSummary, case: str, sample: int | None) -> Outcome:
    samples = by_case(summary.outcomes).get(case)
    if not samples:
        raise CasebookError(
            f'Run {summary.number} has no case "{excerpt(case)}". Give an id as its score tab shows it, '
            f'such as "{excerpt(summary.outcomes[0].id)}".'
        )
    if sample is None and len(samples) == 1:
        return samples[0]
    if found := next((each for each in samples if each.sample == sample), None):
        return found
    fix = f"Say which with --sample, from 1 to {len(samples)}." if len(samples) > 1 else "Leave --sample out."
    unknown = "" if sample is None else f", and no sample {sample}"
    raise CasebookError(
        f"Run {summary.number} has {counted(len(samples), 'sample')} of {case}{unknown}. {fix}"
    )
