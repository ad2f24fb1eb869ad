"""`casebook freeze`."""

from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.terminal import print_table, say, show
from casebook.errors import CasebookError
from casebook.options import LayoutOptions
from casebook.text import counted

if TYPE_CHECKING:
    from casebook.commands.freeze import FreezeResult, Versions


@click.command("freeze")
@bank_argument
@click.option("--name", metavar="NAME", help="The version's name, such as 2026-q1. It is never overwritten.")
@click.option("--list", "listing", is_flag=True, help="Show the versions that there are.")
@flags(LayoutOptions)
@json_flag
def command(bank: str | None, name: str | None, listing: bool, as_json: bool, **options: Any) -> int:
    """Pin the bank and its tests as a named version.

    `casebook run --frozen NAME` then repeats it, whatever has happened to the sheet.
    """
    if listing == (name is not None):
        raise CasebookError("Give either --name to freeze the bank, as in --name 2026-q1, or --list.")
    if name is None:
        return show(workspace(bank).frozen_versions(), as_json, _print_versions)
    return show(workspace(bank).freeze(name, **options), as_json, _print_frozen)


def _print_frozen(frozen: "FreezeResult") -> None:
    if frozen.created:
        say(f"Froze {counted(frozen.cases, 'case')} as {frozen.name}, in {frozen.path}.", bold=True)
    else:
        say(f"{frozen.name} already holds exactly this, in {frozen.path}.", bold=True)
    say(f"To repeat it, add --frozen {frozen.name} to `casebook run`.")


def _print_versions(found: "Versions") -> None:
    if not found.versions:
        say("Nothing is frozen yet. Freeze the bank with `casebook freeze --name NAME`.")
        return
    rows = [(each.name, each.frozen_at[:10], each.cases, each.digest, each.path) for each in found.versions]
    print_table(["Version", "Frozen", "Cases", "Digest", "Folder"], rows, right=["Cases"])
