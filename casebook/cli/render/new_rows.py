"""The rows that were added to a bank, as the terminal shows them."""

from casebook.bank.writer.destination import Added
from casebook.cli.render.terminal import _, columns_in, padded, print_json, say
from casebook.i18n import translatable
from casebook.text import excerpt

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
        say("\n" + _("Not carried over as it was:"), err=as_json, fg="yellow")
        for line in added.left_out:
            say(f"  {_.message(line)}", err=as_json)
    if added.incomplete:
        say(_("Run the same command again to draft the rest."), err=True)
    return added.exit_code


def _headline(added: Added) -> str:
    if not added.rows:
        return _("Nothing new for {bank}.", bank=added.bank)
    place = [_("{bank} (a new file)", bank=added.bank) if added.created else added.bank]
    place += [_("tab {tab}", tab=added.tab)] if added.tab else []
    place += [_("from row {row}", row=added.first_row)] if added.first_row else []
    cases = _.counted(len(added.rows), "case")
    if added.format:
        cases = _("{cases} in {format} format", cases=cases, format=added.format)
    if added.dry_run:
        return _("Would add {cases} to {place}.", cases=cases, place=_.listed(place))
    return _("Added {cases} to {place}.", cases=cases, place=_.listed(place))


def _show_rows(added: Added) -> None:
    if added.dry_run:
        for case_id, row in zip(added.added, added.rows, strict=True):
            _show_cells(case_id, row)
        return
    width = max(map(columns_in, added.added[:_LISTED]), default=0)
    for case_id, row in zip(added.added[:_LISTED], added.rows, strict=False):
        say(f"  {padded(case_id, width)}  {excerpt(row.get('user_input') or row.get('problem', ''), 60)}")
    if len(added.rows) > _LISTED:
        say("  " + _("and {count:,} more", count=len(added.rows) - _LISTED))


def _show_cells(case_id: str, row: dict[str, str]) -> None:
    say(f"\n{case_id}", fg="cyan")
    width = max(map(columns_in, row))
    for column, text in row.items():
        lines = [excerpt(line, 200) for line in text.splitlines() if line.strip() and column != "id"]
        for number, line in enumerate(lines[:_SHOWN_LINES] + ["…"] * (len(lines) > _SHOWN_LINES)):
            say(f"  {padded('' if number else column, width)}  {line}")


def _notes(added: Added) -> list[str]:
    notes = [
        (added.new_columns, translatable("New columns at the end: {names}.")),
        (
            added.apps,
            translatable(
                "Apps for casebook.toml: {names}. Read each table there, then name it with --model."
            ),
        ),
        (added.already, translatable("Already in the bank, and left alone: {names}.")),
        (
            added.drafts,
            translatable(
                "Nothing to grade by yet: {names}. Write what you wanted under expected, and each will run."
            ),
        ),
        (
            added.disabled,
            translatable("Disabled: {names}. Read each, mend it, then write yes under enabled."),
        ),
    ]
    lines = [_(sentence, names=_named(items)) for items, sentence in notes if items]
    return [""] * bool(lines and added.rows) + lines


def _named(items: list[str]) -> str:
    more = len(items) - _NAMED
    return (
        _("{items} and {more:,} more", items=", ".join(items[:_NAMED]), more=more)
        if more > 1
        else ", ".join(items)
    )
