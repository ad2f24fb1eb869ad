"""`report`: one run, or the dashboard of all runs, as one file."""

from pathlib import Path

from casebook.commands.compare_confirm import Confirmations
from casebook.commands.triage import warn_of_unread_marks
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.files import replacing
from casebook.history.summary import RunSummary
from casebook.reports.reporter import Reporter
from casebook.reports.results import Report, RunReport
from casebook.sheets.locations import is_url


class Dashboard(CommandResult):
    path: Path
    runs: int
    redacted: bool
    language: str


def report(context: Context, run: int | str | None) -> Report:
    reporter = Reporter(context.history)
    summary = reporter.find(run)
    warn_of_unread_marks(context)
    return Report([reporter.report(summary)])


def dashboard(
    context: Context,
    out: Location,
    *,
    redact: bool = False,
    lang: str | None = None,
    run: int | str | None = None,
) -> Dashboard:
    """Write the page. It opens on `run`, by default the latest, and in `lang`, by default the bank's."""
    from casebook.reports.dashboard.page import render

    if lang not in (None, "en", "zh"):
        raise CasebookError(f'The dashboard has no language "{lang}". Choose en or zh.')
    path = context.output_path(out)
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".toml"):
        raise CasebookError(f"{path} is named as data, and the dashboard is a web page. End it in .html.")
    reporter = Reporter(context.history)
    if not reporter.summaries:
        context.require_bank()
    opening = reporter.find(run)
    warn_of_unread_marks(context)
    language = lang or opening.header.language
    # A Google bank is named by its id, which is the link to its questions.
    name = "" if is_url(context.location) else context.name
    reports = (_report(context, reporter, summary) for summary in reporter.summaries)
    pieces = render(
        reporter,
        reports,
        context.settings,
        root=context.root,
        name=name,
        opening_run=opening.number,
        language=language,
        redact=redact,
    )
    try:
        with replacing(path) as stream:
            stream.writelines(piece.encode() for piece in pieces)
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}. Name another file.") from error
    return Dashboard(path, len(reporter.summaries), redact, language)


def _report(context: Context, reporter: Reporter, summary: RunSummary) -> RunReport:
    """With whatever `compare --confirm` has found of its flips."""
    report = reporter.report(summary)
    if report.comparison and report.comparison.flips:
        baseline = reporter.find(report.comparison.baseline)
        Confirmations(context, reporter, baseline, summary).show(report.comparison.flips)
    return report
