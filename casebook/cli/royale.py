"""`royale`."""

import shlex
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    print_json,
    print_table,
    reading_options,
    say,
    selection_options,
)
from casebook.cli.mode_options import mode_options
from casebook.cli.options import (
    bound_options,
    cluster_option,
    judge_options,
    sampling_options,
    sandbox_option,
    tab_options,
)
from casebook.cli.render.progress import progress_shown

if TYPE_CHECKING:
    from casebook.reports.rounds import RoundTable, RoyaleResult


@click.command("royale")
@bank_argument
@click.option("--model", multiple=True, metavar="NAME", help="A model of the first lineup. Repeatable.")
@click.option("--name", metavar="NAME", help="Start or go on with this tournament. Default: the latest.")
@click.option("--restart", is_flag=True, help="Start again from round 1. Earlier rounds stay in history.")
@click.option("--api-base", metavar="URL", help="The models' endpoint, also when they judge as peers.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds that endpoint's API key.")
@judge_options
@mode_options
@click.option("--prompt-version", metavar="VERSION", help="A version on the Prompts tab, or else a label.")
@sampling_options
@selection_options
@click.option("--frozen", metavar="NAME", help="Play a version that `casebook freeze` made.")
@reading_options
@sandbox_option
@cluster_option
@tab_options
@bound_options
@json_option
def royale_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Play one round of a tournament, and eliminate the last model.

    Unless a judge is named, the models judge each other, so each is sent the cases' rules after answering.
    Call it again to finish an open round or to play the next. It remembers the models and how they are asked.
    """
    from casebook.commands.royale import royale

    with progress_shown() as watch:
        result = royale(open_context(bank, watch), **options)
    words = [
        "casebook",
        "royale",
        *([bank] if bank else []),
        *(["--name", result.name] if result.name else []),
    ]
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        _print_standings(result, shlex.join(words))
    if as_json:
        print_json(result)
    return result.exit_code


def _print_standings(result: "RoyaleResult", again: str) -> None:
    from casebook.reports.rounds import bias_table, ranking_table, title_of, verdict_of
    from casebook.reports.sentences import Sentences

    english = Sentences("en")
    say(title_of(result.tournament, result.name, result.round, english), bold=True)
    for each in result.rounds:
        say(f"Round {each.round}: {verdict_of(each, english)}")
    if result.round and result.round > len(result.rounds):
        for fault in result.faults:
            say(f"! {fault}", fg="yellow")
        say(f"Round {result.round} is incomplete, so nobody is eliminated. To finish it: {again}")
        return
    last = result.rounds[-1]
    _print(ranking_table(last, english))
    if result.self_bias:
        _print(bias_table(result.self_bias, english))
    say()
    if not result.complete:
        say(f"Round {last.round} is decided, but a tab or a file of it is not written. To add it: {again}")
        return
    say(f"The review is in {last.review}.")
    if last.tab:
        say(f'The ranking is on the tab "{last.tab}" of {last.workbook}.')
    if result.winner:
        say(f"The winner is {result.winner}. To play again: {again} --restart")
    else:
        say(f"Still in: {', '.join(result.survivors)}. For the next round: {again}")


def _print(table: "RoundTable") -> None:
    from casebook.reports.rounds import shown

    say(f"\n{table.title}", bold=True)
    print_table(table.headers, [list(map(shown, row)) for row in table.rows], right=table.headers[1:])
    say(table.note, dim=True)
