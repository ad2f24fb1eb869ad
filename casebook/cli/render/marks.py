"""The marks that were recorded, as the terminal shows them."""

from casebook.cli.render.terminal import _, say
from casebook.commands.triage import MarkRead, TriageResult
from casebook.reports.sentences import percent
from casebook.text import excerpt

_MOST_MARKS_SHOWN = 20


def print_triage(triaged: TriageResult) -> None:
    say(
        _(
            "Read {score_tabs}: {new_marks}.",
            score_tabs=_.counted(triaged.tabs, "score tab"),
            new_marks=_.counted(triaged.added, "new mark"),
        )
        if triaged.tabs
        else _("Read {new_marks}.", new_marks=_.counted(triaged.added, "new mark")),
        bold=True,
    )
    for mark in triaged.marks[:_MOST_MARKS_SHOWN]:
        say("  " + _("Run {run}  {id}  {said}", run=mark.run, id=mark.id, said=_said(mark)))
    if triaged.added > _MOST_MARKS_SHOWN:
        say("  " + _("… and {added:,} more", added=triaged.added - _MOST_MARKS_SHOWN))
    for change in triaged.rates:
        say(
            _(
                "Run {run}: pass rate from {before} to {after}.",
                run=change.run,
                before=percent(change.before),
                after=percent(change.after),
            )
        )
    for conflict in triaged.conflicts:
        marks = _.listed(["", _("then") + " "]).join(_said(mark) for mark in conflict.marks if mark.verdict)
        say(
            _("Marks conflict on {id}: {marks}. The last one counts.", id=conflict.id, marks=marks),
            fg="yellow",
        )
    if triaged.conflicts:
        say(_("To have the last word, write your verdict on a score tab, with your name under Reviewer."))


def _said(mark: MarkRead) -> str:
    parts = [
        _.message(mark.verdict or ""),
        mark.own_category or _.message(mark.category or ""),
        mark.note and _('"{text}"', text=excerpt(mark.note, 60)),
    ]
    said = _.listed([part for part in parts if part])
    return _("{said} ({reviewer})", said=said, reviewer=excerpt(mark.reviewer, 30)) if mark.reviewer else said
