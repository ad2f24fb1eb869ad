"""`casebook verify`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import _, print_json, say


@click.command("verify")
@bank_argument
@json_flag
def command(bank: str | None, as_json: bool) -> int:
    """Check that history is unchanged. Exits with 1 if it is not."""
    verified = workspace(bank).verify()
    for change in verified.changes:
        say(_("Changed: {change}", change=_.message(change)), fg="red", err=as_json)
    if as_json:
        print_json(verified)
    elif verified.ok:
        say(_("History is unchanged: {runs} checked.", runs=_.counted(verified.runs, "run")))
    return verified.exit_code
