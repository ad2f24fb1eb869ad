"""`freeze`."""

from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    print_json,
    print_table,
    reading_options,
    say,
)

if TYPE_CHECKING:
    from casebook.commands.freeze import FreezeResult, Versions


@click.command("freeze")
@bank_argument
@click.option("--name", metavar="NAME", help="The version's name, such as 2026-q1. It is never overwritten.")
@click.option("--list", "listing", is_flag=True, help="Show the versions that there are.")
@reading_options
@json_option
def freeze_command(bank: str | None, name: str | None, listing: bool, as_json: bool, **options: Any) -> None:
    """Pin the bank and its tests as a named version.

    `casebook run --frozen NAME` then repeats it, whatever has happened to the sheet.
    """
    from casebook.commands import freeze as freezing
    from casebook.errors import CasebookError

    if listing == (name is not None):
        raise CasebookError("Give either --name to freeze the bank, as in --name 2026-q1, or --list.")
    if name is None:
        (print_json if as_json else _print_versions)(freezing.frozen_versions(open_context(bank)))
    else:
        (print_json if as_json else _print_frozen)(freezing.freeze(open_context(bank), name, **options))


def _print_frozen(frozen: "FreezeResult") -> None:
    from casebook.text import counted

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
