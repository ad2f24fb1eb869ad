"""A calibration, as the terminal shows it."""

from collections.abc import Callable

from casebook.audit.calibration import Disagreement, JudgeMetrics
from casebook.cli.render.comparison import room
from casebook.cli.render.terminal import print_table, say
from casebook.commands.calibrate import Calibration
from casebook.reports.sentences import dollars, percent
from casebook.text import counted, excerpt

_MOST_DISAGREEMENTS = 5


def print_calibration(calibration: Calibration) -> None:
    judges = calibration.judges
    people = counted(calibration.rows, "label" if calibration.source == "labels" else "marked answer")
    say(f"{'Fresh' if calibration.fresh else 'Recorded'} verdicts against {people}\n", bold=True)
    columns = [_column(judge) for judge in judges]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["", *(judge.judge for judge in judges)], [row for row in rows if any(row[1:])])
    say("\nIn brackets: 95% intervals. A false pass is an answer that people failed and the judge passed.")
    for judge in judges:
        if wrong := judge.disagreements:
            shown = wrong[:_MOST_DISAGREEMENTS]
            say(f"\nWorst disagreements of {judge.judge} ({len(shown)} of {len(wrong):,})", bold=True)
            for disagreement in shown:
                _print_disagreement(disagreement)
    for sentence in calibration.advice:
        say(f"\n{sentence}", bold=True)


def _column(judge: JudgeMetrics) -> dict[str, str]:
    decimal = "{:.2f}".format
    return {
        "From runs": ", ".join(map(str, judge.runs)),
        "Compared": f"{judge.compared:,}",
        "Agreement": _figure(judge.agreement, judge.agreement_interval, percent),
        "Cohen's kappa": _figure(judge.kappa, judge.kappa_interval, decimal),
        "Macro F1": _figure(judge.macro_f1, judge.macro_f1_interval, decimal),
        "False passes": f"{judge.false_passes:,} of {judge.people_failed:,}: "
        + _figure(judge.false_pass_rate, judge.false_pass_interval, percent),
        "False fails": f"{judge.false_fails:,} of {judge.people_passed:,}: "
        + _figure(judge.false_fail_rate, judge.false_fail_interval, percent),
        "Ungraded": f"{judge.ungraded:,}" if judge.ungraded else "",
        "Undecided": f"{judge.undecided:,}" if judge.undecided else "",
        "Cost": dollars(judge.cost_usd),
    }


def _figure(value: float | None, interval: tuple[float, float] | None, show: Callable[[float], str]) -> str:
    if value is None or interval is None:
        return "–"
    return f"{show(value)} ({show(interval[0])} to {show(interval[1])})"


def _print_disagreement(wrong: Disagreement) -> None:
    where = f" (run {wrong.run})" if wrong.run else ""
    say(
        f"  {wrong.kind}  {excerpt(wrong.id, 40)}{where}",
        fg="red" if wrong.kind == "false pass" else "yellow",
    )
    details = {
        "Question": wrong.question,
        "Rules": "; ".join(wrong.rules),
        "Answer": wrong.answer,
        "Judge": wrong.reason,
        "Note": wrong.note,
    }
    for name, text in details.items():
        if text:
            say(f"    {name:<9}{excerpt(text, room(14))}")
