"""`casebook compare`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag, run_flag
from casebook.cli.render.progress import progress_shown
from casebook.cli.render.terminal import show
from casebook.options import CompareOptions, GateOptions


@click.command("compare")
@bank_argument
@run_flag
@flags(GateOptions, CompareOptions)
@click.option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
@click.option("--junit", metavar="FILE", help="Write the run's results as JUnit XML.")
@click.option(
    "--confirm",
    type=click.IntRange(1),
    metavar="N",
    help="Ask each flipped case N more times under both runs' settings.",
)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Show what flipped between two runs, and why.

    Only --confirm makes calls. It keeps its samples, so the same command again asks only for what is missing.
    """
    from casebook.cli.render.comparison import print_comparison

    with progress_shown() as on_progress:
        comparison = workspace(bank).compare(on_progress=on_progress, **options)
    return show(comparison, as_json, print_comparison)
