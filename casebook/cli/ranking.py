"""`leaderboard`."""

import click

from casebook.cli.common import bank_argument, json_option


@click.command("leaderboard")
@bank_argument
@json_option
def leaderboard_command(bank: str | None, as_json: bool) -> None:
    """Rank models side by side."""
