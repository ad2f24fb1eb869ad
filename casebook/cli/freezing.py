"""`freeze`."""

import click

from casebook.cli.common import bank_argument, json_option


@click.command("freeze")
@bank_argument
@json_option
def freeze_command(bank: str | None, as_json: bool) -> None:
    """Pin the bank as a named version that runs can repeat."""
