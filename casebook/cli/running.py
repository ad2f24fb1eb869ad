"""`run`, `resume` and `regrade`."""

from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    print_json,
    print_table,
    reading_options,
    run_option,
    say,
    selection_options,
)
from casebook.cli.mode_options import mode_options
from casebook.cli.options import (
    bound_options,
    cluster_option,
    gate_options,
    judge_options,
    sampling_options,
    sandbox_option,
    tab_options,
)
from casebook.cli.render.progress import progress_shown

if TYPE_CHECKING:
    from casebook.commands.run import DryRun
    from casebook.planning.estimate import Estimate
    from casebook.reports.results import Report


@click.command("run")
@bank_argument
@click.option(
    "--model", multiple=True, metavar="NAME", help="Such as openai/gpt-4o-mini, or an alias. Repeatable."
)
@click.option("--api-base", metavar="URL", help="The models' endpoint. Judges never use it.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds that endpoint's API key.")
@judge_options
@click.option("--prompt-version", metavar="VERSION", help="A version on the Prompts tab, or else a label.")
@click.option("--environment", metavar="LABEL", help="Where the model runs, as a label for comparisons.")
@click.option("--answers", metavar="FILE", help='Grade ready answers: JSON Lines of {"id", "answer"}.')
@click.option("--answers-column", metavar="NAME", help="Grade ready answers from this column of the bank.")
@click.option("--work-trees", metavar="DIR", help="Grade the folders of `export --format worktrees`.")
@mode_options
@sampling_options
@selection_options
@click.option("--frozen", metavar="NAME", help="Run a version that `casebook freeze` made.")
@reading_options
@sandbox_option
@cluster_option
@tab_options
@bound_options
@click.option("--dry-run", is_flag=True, help="Show the calls and their likely cost, and make none.")
@gate_options
@json_option
def run_command(bank: str | None, dry_run: bool, as_json: bool, **options: Any) -> int:
    """Ask the models blind, grade, record and add a score tab.

    Each --model gets a run and a tab of its own. Several judges make a panel, which goes by the majority.
    """
    from casebook.commands import run as running

    if dry_run:
        estimates = running.dry_run(open_context(bank), **options)
        (print_json if as_json else _print_estimates)(estimates)
        return 0
    with progress_shown() as watch:
        report = running.run(open_context(bank, watch), **options)
    return _conclude(report, bank, as_json)


@click.command("resume")
@bank_argument
@click.option(
    "--run", metavar="RUN", help="A run's number, or a model's name. Default: the latest command's runs."
)
@cluster_option
@bound_options
@json_option
def resume_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Finish a run: missing answers, ungraded cases, an unwritten tab.

    It uses the run's own cases, settings and endpoints, and pays for nothing twice.
    """
    from casebook.commands import run as running

    with progress_shown() as watch:
        report = running.resume(open_context(bank, watch), **options)
    return _conclude(report, bank, as_json)


@click.command("regrade")
@bank_argument
@run_option
@judge_options
@selection_options
@reading_options
@sandbox_option
@cluster_option
@tab_options
@bound_options
@gate_options
@json_option
def regrade_command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Grade stored answers again, by today's rules or another judge.

    The result is a new run. No model under test is asked. With no --judge, the run's own judges serve.
    """
    from casebook.commands import run as running

    with progress_shown() as watch:
        report = running.regrade(open_context(bank, watch), **options)
    return _conclude(report, bank, as_json)


def _conclude(report: "Report", bank: str | None, as_json: bool) -> int:
    from casebook.cli.render.report import print_report

    print_report(report, bank, err=as_json)
    if as_json:
        print_json(report)
    return report.exit_code


def _print_estimates(dry_run: "DryRun") -> None:
    from casebook.planning.estimate import ANSWER_TOKENS
    from casebook.reports.sentences import dollars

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
        say("An outside agent makes its own calls, so their number and cost cannot be told beforehand.")


def _calls(estimate: "Estimate") -> str:
    if estimate.model_calls is None:
        return "unknown"
    return f"{'up to ' if estimate.at_most else ''}{estimate.model_calls}"
