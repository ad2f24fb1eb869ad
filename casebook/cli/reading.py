"""`report`, `history` and `verify`."""

from typing import TYPE_CHECKING

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    print_json,
    print_table,
    run_option,
    say,
)

if TYPE_CHECKING:
    from casebook.commands.history import RunLine, Timeline


@click.command("report")
@bank_argument
@run_option
@click.option("--html", metavar="FILE", help="Write the dashboard of all runs to this file.")
@click.option("--redact", is_flag=True, help="Leave questions, answers and rules out of the dashboard.")
@click.option(
    "--lang", type=click.Choice(["en", "zh"]), help="The dashboard's language. Default: the bank's."
)
@json_option
def report_command(
    bank: str | None, run: str | None, html: str | None, redact: bool, lang: str | None, as_json: bool
) -> None:
    """Show one run, or write the dashboard of all runs."""
    from casebook.cli.render.report import print_report
    from casebook.commands import history as reading
    from casebook.commands.report_html import dashboard
    from casebook.text import counted

    if html is None and (redact or lang):
        flag = "--redact" if redact else "--lang"
        raise click.UsageError(f"{flag} applies only to the dashboard. Add --html FILE.")
    context = open_context(bank)
    if html is not None:
        page = dashboard(context, html, redact=redact, lang=lang, run=run)
        holds = "no questions, answers or rules" if redact else "the questions, answers and rules"
        say(
            f"Wrote the dashboard of {counted(page.runs, 'run')} to {page.path}. It holds {holds}.",
            err=as_json,
        )
        if redact and as_json:
            context.notify("Only the page is redacted. The JSON holds answers and rules.")
    if as_json:
        print_json(reading.report(context, run))
    elif html is None:
        print_report(reading.report(context, run), bank)


@click.command("history")
@bank_argument
@click.option("--case", metavar="ID", help="Follow this case through the runs.")
@json_option
def history_command(bank: str | None, case: str | None, as_json: bool) -> None:
    """List all runs, or follow one case through them."""
    from casebook.commands import history as reading

    timeline = reading.history(open_context(bank), case)
    if as_json:
        print_json(timeline)
    elif not timeline.runs:
        say("This bank has no runs yet. Start one with `casebook run`.")
    else:
        (_print_case if case else _print_runs)(timeline)
        if any("local" in line.judges for line in timeline.runs):
            say("\n* Graded by the local judge, which is for screening only.", fg="yellow")


@click.command("verify")
@bank_argument
@json_option
def verify_command(bank: str | None, as_json: bool) -> int:
    """Check that history is unchanged. Exits with 1 if it is not."""
    from casebook.commands import history as reading
    from casebook.text import counted

    verified = reading.verify(open_context(bank))
    for change in verified.changes:
        say(f"Changed: {change}", fg="red", err=as_json)
    if as_json:
        print_json(verified)
    elif verified.ok:
        say(f"History is unchanged: {counted(verified.runs, 'run')} checked.")
    return 0 if verified.ok else 1


def _identity(line: "RunLine") -> list[object]:
    number = f"{line.run}{'*' if 'local' in line.judges else ''}"
    return [number, line.started_at[:16].replace("T", " "), line.model, line.prompt_version]


def _print_runs(timeline: "Timeline") -> None:
    from casebook.reports.sentences import dollars, percent

    rows = []
    for line in timeline.runs:
        notes = [
            line.environment,
            line.mode != "model" and f"{line.mode} mode",
            line.regrade_of and f"regrade of {line.regrade_of}",
            line.selection and "some cases",
            line.ungraded and f"{line.ungraded} ungraded",
        ]
        figures = [
            percent(line.pass_rate),
            f"{line.passed}/{line.passed + line.failed}",
            dollars(line.cost_usd),
        ]
        rows.append([*_identity(line), *figures, ", ".join(note for note in notes if isinstance(note, str))])
    headers = ["Run", "Started (UTC)", "Model", "Prompt", "Pass rate", "Passed", "Cost", "Notes"]
    print_table(headers, rows, right=headers[4:7])


def _print_case(timeline: "Timeline") -> None:
    from casebook.text import excerpt

    rows = []
    for line in timeline.runs:
        for result in line.results:
            overruled = f" (graders: {result.graded_status})" if result.status != result.graded_status else ""
            why = "(case edited) " * result.edited + excerpt(result.failure_reason or "", 160)
            rows.append([*_identity(line), result.status + overruled, result.score, why])
    say(f"{timeline.case}\n", bold=True)
    print_table(["Run", "Started (UTC)", "Model", "Prompt", "Result", "Score", "Why"], rows, right=["Score"])
