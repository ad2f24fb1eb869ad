"""`leaderboard`."""

import click

from casebook.cli.common import bank_argument, json_option, open_context, print_json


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
@json_option
def leaderboard_command(
    bank: str | None, suite: str | None, by: tuple[str, ...], everything: bool, as_json: bool
) -> None:
    """Rank models side by side.

    The order is by correctness, then peer score, cost and wall time. Only runs on the same cases and settings
    share a board.
    """
    from casebook.cli.render.leaderboard import print_leaderboard
    from casebook.commands import leaderboard as ranking

    ranked = ranking.leaderboard(open_context(bank), suite)
    if as_json:
        print_json(ranked)
    else:
        print_leaderboard(ranked, by, everything=everything)
