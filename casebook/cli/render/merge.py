"""What `merge` prints."""

from casebook.cli.render.terminal import _, say
from casebook.merging.result import DifferingRow, KeptWorkbook, MergeResult

_MOST_ROWS_SHOWN = 50


def print_merge(merged: MergeResult) -> None:
    counts = (
        merged.runs and _.counted(len(merged.runs), "run"),
        merged.marks and _.counted(merged.marks, "mark"),
        merged.confirmations
        and _.counted(merged.confirmations, "run of confirmations", "runs of confirmations"),
        merged.tournaments and _.counted(len(merged.tournaments), "tournament"),
        merged.frozen and _.counted(len(merged.frozen), "frozen version"),
        merged.attachments and _.counted(merged.attachments, "attachment"),
    )
    if taken := [count for count in counts if isinstance(count, str)]:
        say(_("Took in {taken}.", taken=_.listed(taken)), bold=True)
    elif merged.sources:
        say(_("Nothing new: this workspace already has every run and mark of the other copy."))
    else:
        say(
            _(
                "No git merge has stopped here, and there is no conflicted copy. "
                "Name another copy with --from."
            )
        )
    for run in merged.runs:
        notes = [_("Run {run}", run=run.run) + f"  {run.model}"]
        notes += [_("was run {was} there", was=run.was)] * (run.was != run.run)
        notes += [_("got further there")] * (run.change == "finished")
        say(f"  {_.listed(notes)}")
    if merged.frozen:
        say("  " + _("Frozen: {frozen}", frozen=", ".join(merged.frozen)))
    if merged.tabs:
        say(_("Restored {score_tabs}.", score_tabs=_.counted(len(merged.tabs), "score tab")))
    for kept in merged.kept:
        _print_kept(kept)
    if not merged.complete:
        say(
            _("Some tabs are still missing. Close the workbook, then run the same command again."),
            fg="yellow",
        )
    if merged.unmerged:
        say(
            _("git still has other files in conflict: {unmerged}.", unmerged=", ".join(merged.unmerged)),
            fg="yellow",
        )
    elif merged.git:
        say(_("The merge is settled and staged. Finish it with `git commit`, or `git rebase --continue`."))


def _print_kept(kept: KeptWorkbook) -> None:
    if not kept.rows:
        say(_("The other copy's workbook is kept as {path}.", path=kept.path))
        return
    say(
        "\n"
        + _("The two banks differ in {rows}. Yours keeps its own:", rows=_.counted(len(kept.rows), "row")),
        fg="yellow",
    )
    for row in kept.rows[:_MOST_ROWS_SHOWN]:
        say(f"  {_place(row)}: {_.message(row.difference)}")
    if len(kept.rows) > _MOST_ROWS_SHOWN:
        say("  " + _("… and {count} more, which --json lists", count=len(kept.rows) - _MOST_ROWS_SHOWN))
    say(_("The other is kept as {path}. Copy what you want from it, then delete it.", path=kept.path))


def _place(row: DifferingRow) -> str:
    number = row.row or row.their_row
    parts = [row.tab and _("tab {tab}", tab=row.tab), number and _("row {number}", number=number), row.id]
    return ", ".join(str(part) for part in parts if part) or _("the bank")
