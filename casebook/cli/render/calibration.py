"""A calibration, as the terminal shows it."""

from collections.abc import Callable

from casebook.audit.calibration import Disagreement, JudgeMetrics
from casebook.cli.render.comparison import room, sentences
from casebook.cli.render.terminal import _, padded, print_table, say
from casebook.commands.calibrate import Calibration
from casebook.reports.sentences import dollars, percent
from casebook.text import excerpt

_MOST_DISAGREEMENTS = 5


def print_calibration(calibration: Calibration) -> None:
    judges = calibration.judges
    people = (
        _.counted(calibration.rows, "label")
        if calibration.source == "labels"
        else _.counted(calibration.rows, "marked answer")
    )
    say(
        (
            _("Fresh verdicts against {people}", people=people)
            if calibration.fresh
            else _("Recorded verdicts against {people}", people=people)
        )
        + "\n",
        bold=True,
    )
    columns = [_column(judge) for judge in judges]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["", *(judge.judge for judge in judges)], [row for row in rows if any(row[1:])])
    say(
        "\n"
        + _("In brackets: 95% intervals. A false pass is an answer that people failed and the judge passed.")
    )
    for judge in judges:
        if wrong := judge.disagreements:
            shown = wrong[:_MOST_DISAGREEMENTS]
            say(
                "\n"
                + _(
                    "Worst disagreements of {judge} ({count:d} of {count2:,})",
                    judge=judge.judge,
                    count=len(shown),
                    count2=len(wrong),
                ),
                bold=True,
            )
            for disagreement in shown:
                _print_disagreement(disagreement)
    for sentence in calibration.advice:
        say(f"\n{_.message(sentence)}", bold=True)


def _column(judge: JudgeMetrics) -> dict[str, str]:
    decimal = "{:.2f}".format
    return {
        _("From runs"): ", ".join(map(str, judge.runs)),
        _("Compared"): f"{judge.compared:,}",
        _("Agreement"): _figure(judge.agreement, judge.agreement_interval, percent),
        _("Cohen's kappa"): _figure(judge.kappa, judge.kappa_interval, decimal),
        _("Macro F1"): _figure(judge.macro_f1, judge.macro_f1_interval, decimal),
        _("False passes"): _(
            "{wrong:,} of {all:,}: {rate}",
            wrong=judge.false_passes,
            all=judge.people_failed,
            rate=_figure(judge.false_pass_rate, judge.false_pass_interval, percent),
        ),
        _("False fails"): _(
            "{wrong:,} of {all:,}: {rate}",
            wrong=judge.false_fails,
            all=judge.people_passed,
            rate=_figure(judge.false_fail_rate, judge.false_fail_interval, percent),
        ),
        _("Ungraded"): f"{judge.ungraded:,}" if judge.ungraded else "",
        _("Undecided"): f"{judge.undecided:,}" if judge.undecided else "",
        _("Cost"): _.message(dollars(judge.cost_usd)),
    }


def _figure(value: float | None, interval: tuple[float, float] | None, show: Callable[[float], str]) -> str:
    if value is None or interval is None:
        return "–"
    return _("{value} ({low} to {high})", value=show(value), low=show(interval[0]), high=show(interval[1]))


def _rule(labelled: str) -> str:
    """What follows the label is the user's text."""
    label, _colon, text = labelled.partition(": ")
    text = sentences().rule(text)
    if label == "Must include":
        return _("Must include: {text}", text=text)
    return _("Must not include: {text}", text=text) if label == "Must not include" else labelled


def _print_disagreement(wrong: Disagreement) -> None:
    where = " " + _("(run {run})", run=wrong.run) if wrong.run else ""
    say(
        f"  {_.message(wrong.kind)}  {excerpt(wrong.id, 40)}{where}",
        fg="red" if wrong.kind == "false pass" else "yellow",
    )
    details = {
        _("Question"): wrong.question,
        _("Rules"): _.clauses(list(map(_rule, wrong.rules))),
        _("Answer"): wrong.answer,
        _("Judge"): sentences().reason(wrong.reason),
        _("Note"): wrong.note,
    }
    for name, text in details.items():
        if text:
            say(f"    {padded(name, 9)}{excerpt(text, room(14))}")
