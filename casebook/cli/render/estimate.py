"""A dry run, as the terminal shows it."""

from casebook.cli.render.terminal import print_table, say
from casebook.commands.run import DryRun
from casebook.planning.estimate import ANSWER_TOKENS, Estimate
from casebook.reports.sentences import dollars


def print_estimates(dry_run: DryRun) -> None:
    headers = ["Model", "Cases", "Model calls", "Judge calls", "Model cost", "Judge cost"]
    rows = [
        (
            each.model,
            each.cases,
            _calls(each),
            each.judge_calls,
            dollars(each.cost_usd),
            dollars(each.judge_cost_usd),
        )
        for each in dry_run.estimates
    ]
    print_table(headers, rows, right=headers[1:])
    say(f"\nNothing was asked or written. Costs assume {ANSWER_TOKENS} tokens an answer, with no reasoning.")
    if any(each.at_most for each in dry_run.estimates):
        say("They also assume that every attempt or step is used. A case may take fewer.")
    if any(each.model_calls is None for each in dry_run.estimates):
        say("An external agent makes its own calls, so their number and cost cannot be told beforehand.")


def _calls(estimate: Estimate) -> str:
    if estimate.model_calls is None:
        return "unknown"
    return f"{'up to ' if estimate.at_most else ''}{estimate.model_calls}"
