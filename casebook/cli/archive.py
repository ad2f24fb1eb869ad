"""`casebook archive`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import show


@click.command("archive")
@bank_argument
@click.option("--keep", required=True, type=click.IntRange(0), metavar="N", help="How many score tabs stay.")
@json_flag
def command(bank: str | None, keep: int, as_json: bool) -> int:
    """Move old score tabs to workbooks beside the bank.

    Their marks are read first. A tab that a formula, a name or a chart points to stays.
    """
    from casebook.cli.render.archive import print_archive

    return show(workspace(bank).archive(keep), as_json, print_archive)
