"""`casebook triage`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import show, warn


@click.command("triage")
@bank_argument
@click.option(
    "--from",
    "source",
    metavar="FILE",
    help="A copy of the workbook that a colleague sent back, or the marks that they saved from a dashboard.",
)
@json_flag
def command(bank: str | None, source: str | None, as_json: bool) -> int:
    """Read colleagues' marks from the score tabs into history."""
    from casebook.cli.render.marks import print_triage

    triaged = workspace(bank).triage(source)
    for problem in triaged.problems:
        warn(problem)
    return show(triaged, as_json, print_triage)
