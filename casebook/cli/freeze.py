"""`casebook freeze`."""

from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.terminal import _, print_table, say, show
from casebook.errors import CasebookError
from casebook.options import LayoutOptions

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
        say(
            _(
                "Froze {cases} as {name}, in {path}.",
                cases=_.counted(frozen.cases, "case"),
                name=frozen.name,
                path=frozen.path,
            ),
            bold=True,
        )
    else:
        say(_("{name} already holds exactly this, in {path}.", name=frozen.name, path=frozen.path), bold=True)
    say(_("To repeat it, add --frozen {name} to `casebook run`.", name=frozen.name))


def _print_versions(found: "Versions") -> None:
    if not found.versions:
        say(_("Nothing is frozen yet. Freeze the bank with `casebook freeze --name NAME`."))
        return
    rows = [(each.name, each.frozen_at[:10], each.cases, each.digest, each.path) for each in found.versions]
    print_table([_("Version"), _("Frozen"), _("Cases"), _("Digest"), _("Folder")], rows, right=[_("Cases")])
