"""`triage`."""

from typing import TYPE_CHECKING

import click

from casebook.cli.common import bank_argument, json_option, open_context, print_json, say, warn

if TYPE_CHECKING:
    from casebook.commands.triage import MarkRead, TriageResult

_MOST_MARKS_SHOWN = 20


@click.command("triage")
@bank_argument
@click.option("--from", "source", metavar="FILE", help="A copy of the workbook that a colleague sent back.")
@json_option
def triage_command(bank: str | None, source: str | None, as_json: bool) -> None:
    """Read colleagues' marks from the score tabs into history."""
    from casebook.commands.triage import triage

    triaged = triage(open_context(bank), source)
    for problem in triaged.problems:
        warn(problem)
    (print_json if as_json else _print_triaged)(triaged)


def _print_triaged(triaged: "TriageResult") -> None:
    from casebook.reports.sentences import percent
    from casebook.text import counted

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


def _said(mark: "MarkRead") -> str:
    from casebook.text import excerpt

    said = ", ".join(filter(None, [mark.verdict, mark.category, mark.note and f'"{excerpt(mark.note, 60)}"']))
    return f"{said} ({excerpt(mark.reviewer, 30)})" if mark.reviewer else said
