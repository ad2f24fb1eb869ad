"""The rows that were added to a bank, as the terminal shows them."""

from casebook.bank.writer.destination import Added
from casebook.cli.render.terminal import print_json, say
from casebook.text import counted, excerpt

_LISTED, _NAMED, _SHOWN_LINES = 10, 5, 12


def show_added(added: Added, as_json: bool) -> int:
    if as_json:
        print_json(added)
    else:
        say(_headline(added), bold=True)
        _show_rows(added)
        for line in _notes(added):
            say(line)
    if added.left_out:
        say("\nNot carried over as it was:", err=as_json, fg="yellow")
        for line in added.left_out:
            say(f"  {line}", err=as_json)
    if added.incomplete:
        say("Run the same command again to draft the rest.", err=True)
    return added.exit_code


def _headline(added: Added) -> str:
    if not added.rows:
        return f"Nothing new for {added.bank}."
    place = added.bank + " (a new file)" * added.created + (f", tab {added.tab}" if added.tab else "")
    origin = f" in {added.format} format" if added.format else ""
    start = f", from row {added.first_row}" if added.first_row else ""
    verb = "Would add" if added.dry_run else "Added"
    return f"{verb} {counted(len(added.rows), 'case')}{origin} to {place}{start}."


def _show_rows(added: Added) -> None:
    if added.dry_run:
        for case_id, row in zip(added.added, added.rows, strict=True):
            _show_cells(case_id, row)
        return
    width = max(map(len, added.added[:_LISTED]), default=0)
    for case_id, row in zip(added.added[:_LISTED], added.rows, strict=False):
        say(f"  {case_id:<{width}}  {excerpt(row.get('user_input') or row.get('problem', ''), 60)}")
    if len(added.rows) > _LISTED:
        say(f"  and {len(added.rows) - _LISTED:,} more")


def _show_cells(case_id: str, row: dict[str, str]) -> None:
    say(f"\n{case_id}", fg="cyan")
    width = max(map(len, row))
    for column, text in row.items():
        lines = [excerpt(line, 200) for line in text.splitlines() if line.strip() and column != "id"]
        for number, line in enumerate(lines[:_SHOWN_LINES] + ["…"] * (len(lines) > _SHOWN_LINES)):
            say(f"  {'' if number else column:<{width}}  {line}")


def _notes(added: Added) -> list[str]:
    notes = [
        (added.new_columns, "New columns at the end: {}."),
        (added.apps, "Apps for casebook.toml: {}. Read each table there, then name it with --model."),
        (added.already, "Already in the bank, and left alone: {}."),
        (
            added.drafts,
            "Nothing to grade by yet: {}. Write what you wanted under expected, and each will run.",
        ),
        (added.disabled, "Disabled: {}. Read each, mend it, then write yes under enabled."),
    ]
    lines = [sentence.format(_named(items)) for items, sentence in notes if items]
    return [""] * bool(lines and added.rows) + lines


def _named(items: list[str]) -> str:
    more = len(items) - _NAMED
    return f"{', '.join(items[:_NAMED])} and {more:,} more" if more > 1 else ", ".join(items)
