"""A dry run, as the terminal shows it."""

from casebook.cli.render.terminal import _, print_table, say
from casebook.commands.run import DryRun
from casebook.planning.estimate import ANSWER_TOKENS, Estimate
from casebook.reports.sentences import dollars


def print_estimates(dry_run: DryRun) -> None:
    headers = [_("Model"), _("Cases"), _("Model calls"), _("Judge calls"), _("Model cost"), _("Judge cost")]
    rows = [
        (
            each.model,
            each.cases,
            _calls(each),
            each.judge_calls,
            _.message(dollars(each.cost_usd)),
            _.message(dollars(each.judge_cost_usd)),
        )
        for each in dry_run.estimates
    ]
    print_table(headers, rows, right=headers[1:])
    say(
        "\n"
        + _(
            "Nothing was asked or written. Costs assume {answer_tokens} tokens an answer, with no reasoning.",
            answer_tokens=ANSWER_TOKENS,
        )
    )
    if any(each.at_most for each in dry_run.estimates):
        say(_("They also assume that every attempt or step is used. A case may take fewer."))
    if any(each.model_calls is None for each in dry_run.estimates):
        say(_("An external agent makes its own calls, so their number and cost cannot be told beforehand."))


def _calls(estimate: Estimate) -> str:
    if estimate.model_calls is None:
        return _("unknown")
    return _("up to {calls}", calls=estimate.model_calls) if estimate.at_most else str(estimate.model_calls)
