"""A tournament, as the terminal shows it."""

from casebook.cli.render.comparison import sentences
from casebook.cli.render.terminal import _, print_table, say
from casebook.reports.rounds import (
    RoundTable,
    RoyaleResult,
    bias_table,
    ranking_table,
    shown,
    title_of,
    verdict_of,
)


def print_standings(result: RoyaleResult, again: str) -> None:
    words = sentences()
    say(title_of(result.tournament, result.name, result.round, words), bold=True)
    for each in result.rounds:
        say(_("Round {round}: {verdict_of}", round=each.round, verdict_of=verdict_of(each, words)))
    if result.round and result.round > len(result.rounds):
        for fault in result.faults:
            say(f"! {_.message(fault)}", fg="yellow")
        say(
            _(
                "Round {round} is incomplete, so nobody is eliminated. To finish it: {again}",
                round=result.round,
                again=again,
            )
        )
        return
    last = result.rounds[-1]
    _print(ranking_table(last, words))
    if result.self_bias:
        _print(bias_table(result.self_bias, words))
    say()
    if not result.complete:
        say(
            _(
                "Round {round} is decided, but a tab or a file of it is not written. To add it: {again}",
                round=last.round,
                again=again,
            )
        )
        return
    say(_("The review is in {review}.", review=last.review))
    if last.tab:
        say(_('The ranking is on the tab "{tab}" of {workbook}.', tab=last.tab, workbook=last.workbook))
    if result.winner:
        say(_("The winner is {winner}. To play again: {again} --restart", winner=result.winner, again=again))
    else:
        say(
            _(
                "Still in: {survivors}. For the next round: {again}",
                survivors=", ".join(result.survivors),
                again=again,
            )
        )


def _print(table: RoundTable) -> None:
    say(f"\n{table.title}", bold=True)
    print_table(table.headers, [list(map(shown, row)) for row in table.rows], right=table.headers[1:])
    say(table.note, dim=True)
