"""`casebook merge`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import show


@click.command("merge")
@bank_argument
@click.option("--from", "source", metavar="PATH", help="The other copy: its folder, or a zip of it.")
@json_flag
def command(bank: str | None, source: str | None, as_json: bool) -> int:
    """Take in the runs and marks of another copy of the workspace.

    With no --from, settle a git merge that stopped, or the conflicted copies that a sync service left.
    """
    from casebook.cli.render.merge import print_merge

    return show(workspace(bank).merge(source), as_json, print_merge)
