"""The gates that fail a build."""

from casebook.history.records import RunControls, RunHeader
from casebook.reports.results import Comparison
from casebook.text import counted, excerpt


def gate_failures(
    gates: RunControls, pass_rate: float | None, comparison: Comparison | None, run: RunHeader
) -> list[str]:
    failures = []
    if gates.min_pass_rate is not None and (pass_rate is None or pass_rate < gates.min_pass_rate):
        found = "No case was graded" if pass_rate is None else f"The pass rate is {pass_rate * 100:.4g}%"
        failures.append(f"{found}, and --min-pass-rate asks for {gates.min_pass_rate * 100:.4g}%.")
    if gates.fail_on_regression and not comparison and (lost := gates.baseline or run.regrade_of):
        failures.append(f"The baseline, run {lost}, cannot be read, so a regression would not show.")
    # Another model is a yardstick, not a past to regress from, unless it was named as the baseline.
    if gates.fail_on_regression and comparison and (gates.baseline or comparison.baseline_model == run.model):
        if broke := regressions(comparison):
            listed = excerpt(", ".join(broke), 200)
            failures.append(f"{counted(len(broke), 'case')} broke since run {comparison.baseline}: {listed}.")
        elif not comparison.comparable:
            failures.append(
                f"No case can be compared with run {comparison.baseline}, so a regression would not show."
            )
    return failures


def gate_warnings(gates: RunControls, comparison: Comparison | None, run: RunHeader) -> list[str]:
    """Supplied answers are named for their column, so a new column each week is a new model each week."""
    if (
        not gates.fail_on_regression
        or gates.baseline
        or not comparison
        or comparison.baseline_model == run.model
    ):
        return []
    earlier = comparison.baseline_model
    rename = (
        f' If both are one model\'s answers, give --model "{earlier}" every time.' * run.answering.supplied
    )
    return [
        f'--fail-on-regression cannot trip, as this is the first run of "{run.model}", and run '
        f'{comparison.baseline} is of "{earlier}".{rename} To hold this run to that one, use '
        f"`casebook compare --run {run.number} --baseline {comparison.baseline} --fail-on-regression`."
    ]


def damage_failures(gates: RunControls, damaged: list[str]) -> list[str]:
    """No gate passes on records that were edited."""
    if gates.min_pass_rate is None and not gates.fail_on_regression:
        return []
    return [f"The gate cannot trust {each}, which was changed. See `casebook verify`." for each in damaged]


def regressions(comparison: Comparison) -> list[str]:
    """The cases that broke, less those that were asked again and shown to be noise."""
    noise = {
        flip.id for flip in comparison.flips if flip.confirmation and flip.confirmation.verdict == "noise"
    }
    return [case_id for case_id in comparison.broke if case_id not in noise]
