"""What `merge` prints."""

from casebook.cli.render.terminal import say
from casebook.merging.result import DifferingRow, KeptWorkbook, MergeResult
from casebook.text import counted

_MOST_ROWS_SHOWN = 50


def print_merge(merged: MergeResult) -> None:
    counts = (
        (len(merged.runs), "run"),
        (merged.marks, "mark"),
        (merged.confirmations, "run of confirmations", "runs of confirmations"),
        (len(merged.tournaments), "tournament"),
        (len(merged.frozen), "frozen version"),
        (merged.attachments, "attachment"),
    )
    if taken := [counted(*each) for each in counts if each[0]]:
        say(f"Took in {', '.join(taken)}.", bold=True)
    elif merged.sources:
        say("Nothing new: this workspace already has every run and mark of the other copy.")
    else:
        say("No git merge has stopped here, and there is no conflicted copy. Name another copy with --from.")
    for run in merged.runs:
        was = f", was run {run.was} there" if run.was != run.run else ""
        say(f"  Run {run.run}  {run.model}{was}{', got further there' * (run.change == 'finished')}")
    if merged.frozen:
        say(f"  Frozen: {', '.join(merged.frozen)}")
    if merged.tabs:
        say(f"Restored {counted(len(merged.tabs), 'score tab')}.")
    for kept in merged.kept:
        _print_kept(kept)
    if not merged.complete:
        say("Some tabs are still missing. Close the workbook, then run the same command again.", fg="yellow")
    if merged.unmerged:
        say(f"git still has other files in conflict: {', '.join(merged.unmerged)}.", fg="yellow")
    elif merged.git:
        say("The merge is settled and staged. Finish it with `git commit`, or `git rebase --continue`.")


def _print_kept(kept: KeptWorkbook) -> None:
    if not kept.rows:
        say(f"The other copy's workbook is kept as {kept.path}.")
        return
    say(f"\nThe two banks differ in {counted(len(kept.rows), 'row')}. Yours keeps its own:", fg="yellow")
    for row in kept.rows[:_MOST_ROWS_SHOWN]:
        say(f"  {_place(row)}: {row.difference}")
    if len(kept.rows) > _MOST_ROWS_SHOWN:
        say(f"  … and {len(kept.rows) - _MOST_ROWS_SHOWN} more, which --json lists")
    say(f"The other is kept as {kept.path}. Copy what you want from it, then delete it.")


def _place(row: DifferingRow) -> str:
    number = row.row or row.their_row
    parts = [row.tab and f"tab {row.tab}", number and f"row {number}", row.id]
    return ", ".join(str(part) for part in parts if part) or "the bank"
