"""`royale`."""

import click

from casebook.cli.common import bank_argument


@click.command("royale")
@bank_argument
def royale_command(bank: str | None) -> int:
    """Play one round of an elimination tournament among peers."""
    raise click.UsageError("This command is not ready yet.")
