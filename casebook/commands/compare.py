"""`compare`: the flips between two runs, whether they hold, and the files that a build shows."""

from pathlib import Path

from casebook.analysis.baselines import baseline_of
from casebook.analysis.pass_rates import headline, tally
from casebook.audit.confirmation import MOST_SAMPLES
from casebook.commands.compare_confirm import Confirmations
from casebook.commands.triage import warn_of_unread_marks
from casebook.context import Context, Location
from casebook.errors import CasebookError
from casebook.files import replacing
from casebook.history.records import RunControls
from casebook.history.summary import RunSummary
from casebook.options import RunOptions
from casebook.reports.gates import damage_failures, gate_failures, gate_warnings
from casebook.reports.hints import faults_of, finishing_commands
from casebook.reports.reporter import Reporter
from casebook.reports.results import Comparison, GatedResult, RunReport
from casebook.reports.sentences import Sentences
from casebook.text import counted


class Uncompared(GatedResult, kw_only=True):
    """Stands in for a comparison when a run with no baseline has gates to pass or files to write."""

    baseline: None = None
    run: int
    pass_rate: float | None


def compare(
    context: Context,
    baseline: int | str | None,
    run: int | str | None,
    flags: RunOptions,
    *,
    confirm: int | None,
    markdown: Location | None,
    junit: Location | None,
) -> Comparison | Uncompared:
    confirm = _checked_count(confirm)
    markdown, junit = _outputs(context, markdown, junit)
    reporter = Reporter(context.history)
    if not reporter.summaries:
        context.require_bank()
    later = reporter.find(run)
    earlier = _baseline_for(reporter, later, baseline)
    gates = RunControls(
        baseline=earlier.number if earlier and baseline is not None else later.header.controls.baseline,
        min_pass_rate=flags.get("min_pass_rate"),
        fail_on_regression=flags.get("fail_on_regression", False),
    )
    gated = gates.fail_on_regression or gates.min_pass_rate is not None
    if earlier is None and not (gated or markdown or junit):
        raise CasebookError(
            f"Run {later.number} has no earlier run to compare with. Name one with --baseline."
        )
    warn_of_unread_marks(context)
    comparison = _confirmed(context, reporter, earlier, later, confirm, flags) if earlier else None
    result = comparison or Uncompared(run=later.number, pass_rate=tally(headline(later.outcomes)).pass_rate)
    result.gate_failures = gate_failures(gates, result.pass_rate, comparison, later.header)
    result.gate_failures += damage_failures(gates, reporter.damaged(later, earlier))
    for warning in gate_warnings(gates, comparison, later.header):
        context.notify(warning)
    if markdown or junit:
        _write(context, _report(reporter, later, comparison, result.gate_failures), markdown, junit)

    if ungraded := sum(outcome.status == "ungraded" for outcome in later.outcomes):
        commands = finishing_commands(later.number, faults_of(reporter.load(later)))
        context.notify(
            f"Run {later.number} has {counted(ungraded, 'ungraded answer')}, which could hide a regression. "
            f"Finish it with `{'`, then `'.join(commands)}`."
        )
    result.incomplete = bool((gated and ungraded) or (confirm and comparison and _unsettled(comparison)))
    return result


def _checked_count(confirm: object) -> int | None:
    if confirm is None or (isinstance(confirm, int) and 1 <= confirm <= MOST_SAMPLES):
        return confirm
    raise CasebookError(f"--confirm is {confirm}. Give a whole number from 1 to {MOST_SAMPLES}, such as 3.")


def _outputs(context: Context, *locations: Location | None) -> list[Path | None]:
    paths = [None if location is None else context.output_path(location) for location in locations]
    real = [path.resolve() for path in paths if path]
    if len(set(real)) < len(real):
        raise CasebookError(f"--markdown and --junit both name {real[0]}. Give each a file of its own.")
    return paths


def _baseline_for(reporter: Reporter, later: RunSummary, named: int | str | None) -> RunSummary | None:
    earlier = baseline_of(later.header, reporter.summaries) if named is None else reporter.find(named)
    if earlier is later:
        raise CasebookError(
            f"--baseline names run {later.number}, which is the run to be compared. Give another run's "
            "number, or leave --baseline out for the model's run before."
        )
    return earlier


def _confirmed(
    context: Context,
    reporter: Reporter,
    earlier: RunSummary,
    later: RunSummary,
    count: int | None,
    flags: RunOptions,
) -> Comparison:
    comparison = reporter.compare(earlier, later)
    if comparison.flips:
        confirmations = Confirmations(context, reporter, earlier, later)
        if count:
            confirmations.ask(comparison.flips, count, flags)
        confirmations.show(comparison.flips)
    return comparison


def _unsettled(comparison: Comparison) -> bool:
    return any(flip.confirmation and flip.confirmation.verdict == "unsettled" for flip in comparison.flips)


def _report(
    reporter: Reporter, later: RunSummary, comparison: Comparison | None, failures: list[str]
) -> RunReport:
    """The run with this command's baseline and gates, in place of those that it was started with."""
    report = reporter.report(later)
    report.comparison, report.gate_failures = comparison, failures
    report.warnings = Sentences("en").cautions(report)
    return report


def _write(context: Context, report: RunReport, markdown: Path | None, junit: Path | None) -> None:
    from casebook.reports.junit import junit_xml
    from casebook.reports.markdown import markdown_summary

    if markdown:
        with replacing(markdown) as stream:
            stream.write(markdown_summary(report).encode())
    if junit:
        with replacing(junit) as stream:
            stream.write(junit_xml(report, context.name))
