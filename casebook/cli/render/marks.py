"""The marks that were recorded, as the terminal shows them."""

from casebook.cli.render.terminal import say
from casebook.commands.triage import MarkRead, TriageResult
from casebook.reports.sentences import percent
from casebook.text import counted, excerpt

_MOST_MARKS_SHOWN = 20


def print_triage(triaged: TriageResult) -> None:
    say(f"Read {counted(triaged.tabs, 'score tab')}: {counted(triaged.added, 'new mark')}.", bold=True)
    for mark in triaged.marks[:_MOST_MARKS_SHOWN]:
        say(f"  Run {mark.run}  {mark.id}  {_said(mark)}")
    if triaged.added > _MOST_MARKS_SHOWN:
        say(f"  … and {triaged.added - _MOST_MARKS_SHOWN:,} more")
    for change in triaged.rates:
        say(f"Run {change.run}: pass rate from {percent(change.before)} to {percent(change.after)}.")
    for conflict in triaged.conflicts:
        marks = ", then ".join(_said(mark) for mark in conflict.marks if mark.verdict)
        say(f"Marks conflict on {conflict.id}: {marks}. The last one counts.", fg="yellow")
    if triaged.conflicts:
        say("To have the last word, write your verdict on a score tab, with your name under Reviewer.")


def _said(mark: MarkRead) -> str:
    said = ", ".join(
        filter(
            None,
            [mark.verdict, mark.own_category or mark.category, mark.note and f'"{excerpt(mark.note, 60)}"'],
        )
    )
    return f"{said} ({excerpt(mark.reviewer, 30)})" if mark.reviewer else said
