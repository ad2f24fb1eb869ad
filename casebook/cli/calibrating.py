"""`calibrate`."""

import click

from casebook.cli.common import bank_argument


@click.command("calibrate")
@bank_argument
def calibrate_command(bank: str | None) -> int:
    """Measure how well a judge agrees with people."""
    raise click.UsageError("This command is not ready yet.")
