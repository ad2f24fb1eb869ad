"""`compare`: the flips between two runs."""

from casebook.analysis.baselines import baseline_of
from casebook.errors import CasebookError
from casebook.history.records import Conduct
from casebook.reports.building import Reporter
from casebook.reports.gates import gate_failures
from casebook.reports.results import Comparison
from casebook.workspace.home import Home


def compare(
    home: Home,
    baseline: int | str | None = None,
    run: int | str | None = None,
    *,
    min_pass_rate: float | None = None,
    fail_on_regression: bool = False,
) -> Comparison:
    """What flipped between `baseline` and `run`. The defaults are the latest run and its own baseline."""
    reporter = Reporter(home.history)
    later = reporter.find(run)
    earlier = baseline_of(later.header, reporter.outlines) if baseline is None else reporter.find(baseline)
    if earlier is None:
        raise CasebookError(
            f"Run {later.number} has no earlier run to compare with. Name one with --baseline."
        )
    comparison = reporter.compare(earlier, later)
    gates = Conduct(
        baseline=later.header.conduct.baseline if baseline is None else earlier.number,
        min_pass_rate=min_pass_rate,
        fail_on_regression=fail_on_regression,
    )
    comparison.gate_failures = gate_failures(gates, comparison.pass_rate, comparison, later.header)
    return comparison
