"""`casebook report`."""

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag, run_flag
from casebook.cli.render.terminal import _, print_json, say, warn
from casebook.exit_codes import DONE
from casebook.text import counted


@click.command("report")
@bank_argument
@run_flag
@click.option("--html", metavar="FILE", help="Write the dashboard of all runs to this file.")
@click.option("--redact", is_flag=True, help="Leave questions, answers and rules out of the dashboard.")
@click.option(
    "--lang", type=click.Choice(["en", "zh"]), help="The dashboard's language. Default: the bank's."
)
@click.option(
    "--all",
    "all_runs",
    is_flag=True,
    help="Keep every run's answers in the dashboard, however large it gets.",
)
@json_flag
def command(
    bank: str | None,
    run: str | None,
    html: str | None,
    redact: bool,
    lang: str | None,
    all_runs: bool,
    as_json: bool,
) -> int:
    """Show one run, or write the dashboard of all runs."""
    from casebook.cli.render.report import print_report

    if html is None and (redact or lang or all_runs):
        flag = "--redact" if redact else "--lang" if lang else "--all"
        raise click.UsageError(f"{flag} applies only to the dashboard. Add --html FILE.")
    if html is not None:
        page = workspace(bank).dashboard(html, redact=redact, lang=lang, run=run, all_runs=all_runs)
        holds = "no questions, answers or rules" if redact else "the questions, answers and rules"
        say(
            _.message(
                f"Wrote the dashboard of {counted(page.runs, 'run')} to {page.path}. It holds {holds}."
            ),
            err=as_json,
        )
        if page.runs_in_full < page.runs:
            say(
                _(
                    "To stay small enough to mail, it has {runs_in_full} of {runs} runs in full, and "
                    "only the results of the rest. Add --all to keep everything.",
                    runs_in_full=page.runs_in_full,
                    runs=page.runs,
                ),
                err=as_json,
            )
        if redact and as_json:
            warn("Only the page is redacted. The JSON holds answers and rules.")
    if as_json:
        print_json(workspace(bank).report(run))
    elif html is None:
        print_report(workspace(bank).report(run), bank)
    return DONE  # the run's own gates and faults are not this command's
