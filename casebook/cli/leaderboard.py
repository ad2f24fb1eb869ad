"""`casebook leaderboard`."""

from functools import partial

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag
from casebook.cli.render.terminal import show


@click.command("leaderboard")
@bank_argument
@click.option(
    "--suite",
    metavar="NAME",
    help="Rank on a freshness view, such as fresh-90d, or a suite of casebook.toml.",
)
@click.option(
    "--by",
    multiple=True,
    type=click.Choice(["difficulty", "topic", "domain"]),
    help="Break the figures down. Repeatable.",
)
@click.option("--all", "everything", is_flag=True, help="Show every board in full.")
@json_flag
def command(bank: str | None, suite: str | None, by: tuple[str, ...], everything: bool, as_json: bool) -> int:
    """Rank models side by side.

    The order is by correctness, then peer score, cost and wall time. Only runs on the same cases and settings
    share a board.
    """
    from casebook.cli.render.leaderboard import print_leaderboard

    return show(
        workspace(bank).leaderboard(suite), as_json, partial(print_leaderboard, by=by, everything=everything)
    )
