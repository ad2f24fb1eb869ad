"""`casebook generate`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, destination_flag, dry_run_flag, flags, json_flag
from casebook.options import GenerateOptions, MapOptions


@click.command("generate")
@bank_argument
@click.option(
    "--model", required=True, metavar="NAME", help="The writer: a stronger model than those under test."
)
@click.option(
    "--count",
    type=click.IntRange(1, 100),
    default=3,
    metavar="N",
    help="How many variants each case should have in all. Default: 3.",
)
@flags(GenerateOptions)
@destination_flag
@flags(MapOptions)
@dry_run_flag
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Have a stronger model draft variants of cases.

    They are tagged synthetic, name their parent, and stay disabled until you enable them.
    """
    from casebook.cli.render.new_rows import show_added

    return show_added(workspace(bank).generate(**options), as_json)
