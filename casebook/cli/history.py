"""`casebook history`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import show


@click.command("history")
@bank_argument
@click.option("--case", metavar="ID", help="Follow this case through the runs.")
@json_flag
def command(bank: str | None, case: str | None, as_json: bool) -> int:
    """List all runs, or follow one case through them."""
    from casebook.cli.render.history import print_timeline

    return show(workspace(bank).history(case), as_json, print_timeline)
