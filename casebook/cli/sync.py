"""`casebook sync`."""

from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.terminal import _, say, show
from casebook.errors import CasebookError
from casebook.options import LayoutOptions

if TYPE_CHECKING:
    from casebook.commands.sync import IdsToWrite


@click.command("sync")
@bank_argument
@click.option("--out", metavar="FILE", help="The file to write. Default: cases/<bank>.json in the workspace.")
@click.option("--write-ids", is_flag=True, help="Write ids into the rows of the sheet that have none.")
@click.option("--dry-run", is_flag=True, help="With --write-ids: show the rows and ids, and write nothing.")
@flags(LayoutOptions)
@json_flag
def command(
    bank: str | None, out: str | None, write_ids: bool, dry_run: bool, as_json: bool, **options: Any
) -> int:
    """Write the bank as JSON, with each case's history."""
    if dry_run and not write_ids:
        raise CasebookError("--dry-run shows the ids that --write-ids would write. Add --write-ids.")
    if dry_run:
        return show(workspace(bank).ids_to_write(**options), as_json, _print_ids)
    synced = workspace(bank).sync(out, write_ids=write_ids, **options)
    if write_ids and not as_json:
        say(_("Wrote {ids} into the bank.", ids=_.counted(synced.ids_written, "id")))
    return show(
        synced,
        as_json,
        lambda _result: say(
            _("Wrote {cases} to {path}.", cases=_.counted(synced.cases, "case"), path=synced.path)
        ),
    )


def _print_ids(found: "IdsToWrite") -> None:
    say(_("Would write {ids} into {bank}.", ids=_.counted(len(found.ids), "id"), bank=found.bank), bold=True)
    for case_id, place in found.ids.items():
        say(f"  {case_id}  {_.message(place)}")
