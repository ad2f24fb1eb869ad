"""A tournament, as the terminal shows it."""

from casebook.cli.render.terminal import print_table, say
from casebook.reports.rounds import (
    RoundTable,
    RoyaleResult,
    bias_table,
    ranking_table,
    shown,
    title_of,
    verdict_of,
)
from casebook.reports.sentences import Sentences


def print_standings(result: RoyaleResult, again: str) -> None:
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


def _print(table: RoundTable) -> None:
    say(f"\n{table.title}", bold=True)
    print_table(table.headers, [list(map(shown, row)) for row in table.rows], right=table.headers[1:])
    say(table.note, dim=True)
