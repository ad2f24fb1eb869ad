"""`casebook verify`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import print_json, say
from casebook.text import counted


@click.command("verify")
@bank_argument
@json_flag
def command(bank: str | None, as_json: bool) -> int:
    """Check that history is unchanged. Exits with 1 if it is not."""
    verified = workspace(bank).verify()
    for change in verified.changes:
        say(f"Changed: {change}", fg="red", err=as_json)
    if as_json:
        print_json(verified)
    elif verified.ok:
        say(f"History is unchanged: {counted(verified.runs, 'run')} checked.")
    return verified.exit_code
