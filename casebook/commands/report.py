"""`report`: one run, or the dashboard of all runs, as one file."""

from itertools import permutations
from pathlib import Path

from casebook.analysis.pass_rates import headline, tally
from casebook.audit.confirmation import pair_name
from casebook.commands.compare_confirm import Confirmations
from casebook.commands.triage import warn_of_unread_marks
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.exit_codes import CommandResult
from casebook.files import replacing
from casebook.history.summary import RunSummary
from casebook.reports.reporter import Reporter
from casebook.reports.results import Comparison, Report
from casebook.sheets.locations import is_url


class Dashboard(CommandResult):
    path: Path
    runs: int
    redacted: bool
    language: str
    runs_in_full: int = 0  # the others have their results alone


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
    all_runs: bool = False,
) -> Dashboard:
    """Write the page. It opens on `run`, and in `lang`, by default the bank's."""
    from casebook.reports.dashboard.page import PageOptions, render

    if lang not in (None, "en", "zh"):
        raise CasebookError(f'The dashboard has no language "{lang}". Choose en or zh.')
    path = context.output_path(out)
    if path.suffix.lower() in (".csv", ".tsv", ".json", ".jsonl", ".toml"):
        raise CasebookError(f"{path} is named as data, and the dashboard is a web page. End it in .html.")
    reporter = Reporter(context.history)
    if not reporter.summaries:
        context.require_bank()
    opening = _best_of_latest(reporter) if run is None else reporter.find(run)
    warn_of_unread_marks(context)
    language = lang or opening.header.language
    # A Google bank is named by its id, which is the link to its questions.
    name = "" if is_url(context.location) else context.name
    options = PageOptions(name=name, opening=opening, language=language, redact=redact, every_run=all_runs)
    page = render(reporter, _confirmed(context, reporter), context.settings, context.root, options)
    try:
        with replacing(path) as stream:
            stream.writelines(piece.encode() for piece in page.pieces)
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}. Name another file.") from error
    return Dashboard(path, len(reporter.summaries), redact, language, page.runs_in_full)


def _best_of_latest(reporter: Reporter) -> RunSummary:
    """Of models that were run together, the last is only the last to be named."""
    latest = reporter.find(None)
    together = (each for each in reporter.summaries[::-1] if each.header.command == latest.header.command)
    return max(together, key=lambda each: (each.complete, tally(headline(each.outcomes)).pass_rate or 0))


def _confirmed(context: Context, reporter: Reporter) -> list[Comparison]:
    """Each pair of runs that `compare --confirm` has asked again, with what it found."""
    runs = {summary.number: summary for summary in reporter.summaries}
    sources: dict[str, set[int]] = {}
    for header in context.history.side("confirmations").headers():
        if header.origin is not None and header.origin in runs:
            sources.setdefault(header.command, set()).add(header.origin)
    comparisons = []
    for pair, numbers in sources.items():
        for baseline, run in permutations([runs[number] for number in numbers], 2):
            if pair_name(baseline.header, run.header) == pair:
                comparisons.append(reporter.compare(baseline, run))
                Confirmations(context, reporter, baseline, run).show(comparisons[-1].flips)
    return comparisons
