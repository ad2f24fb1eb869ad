"""A run and a comparison, as the terminal shows them."""

import shutil
from collections import Counter
from collections.abc import Sequence

import click

from casebook.cli.common import say, styled
from casebook.reports.results import Comparison, Flip, Report, RunReport
from casebook.reports.sentences import Sentences, dollars
from casebook.text import counted, excerpt

_ENGLISH = Sentences("en")
_MOST_LINES = 10
_COLOURS = {"broke": "red", "fixed": "green"}


def print_report(report: Report, *, err: bool = False) -> None:
    for index, run in enumerate(report.runs):
        for line in [""] * bool(index) + _run_lines(run):
            click.echo(line, err=err)


def print_comparison(comparison: Comparison) -> None:
    say(f"Run {comparison.run} against run {comparison.baseline}", bold=True)
    say(_ENGLISH.flips(comparison))
    say(_ENGLISH.noise(comparison))
    for flip in comparison.flips:
        click.echo("\n" + "\n".join(_flip_in_full(flip, comparison)))
    lines = _set_aside(comparison, limit=None)
    click.echo("".join(f"\n{line}" for line in lines), nl=bool(lines))
    for warning in _ENGLISH.several_changes(comparison):
        say(f"! {warning}", fg="yellow")
    for failure in comparison.gate_failures:
        say(f"Gate failed: {failure}", fg="red", bold=True)


def _run_lines(run: RunReport) -> list[str]:
    lines = [styled(_ENGLISH.title(run), bold=True), styled(_ENGLISH.pass_rate(run))]
    lines += _ENGLISH.synthetic(run)
    if run.failed:
        failures = {each.id: each.failure_reason or "" for each in run.results if each.status == "fail"}
        lines += [
            "",
            _ENGLISH.clusters(run),
            *_listed([_case_line(*failure) for failure in failures.items()]),
        ]
    if comparison := run.comparison:
        lines += ["", _ENGLISH.flips(comparison), *_listed([_flip_line(flip) for flip in comparison.flips])]
        lines += [*_set_aside(comparison, limit=3), _ENGLISH.noise(comparison)]
    notes = [styled(f"! {warning}", fg="yellow") for warning in run.warnings]
    notes += [styled(f"Gate failed: {failure}", fg="red", bold=True) for failure in run.gate_failures]
    return [*lines, "", *notes, *map(styled, _closing(run))] if notes or _closing(run) else lines


def _closing(run: RunReport) -> list[str]:
    lines = []
    if run.cost_usd or run.judge_cost_usd:
        earlier = f" (paid in run {run.regrade_of})" if run.regrade_of else ""
        judge = f", judge {dollars(run.judge_cost_usd)}" if run.judges else ""
        lines.append(f"Cost: model {dollars(run.cost_usd)}{earlier}{judge}.")
    if looks := sum(result.needs_review for result in run.results):
        lines.append(f"{counted(looks, 'result')} could use a person's look.")
    if run.tab:
        lines.append(f'The scores are on the tab "{run.tab}" of {run.workbook}.')
    elif run.stand_in:
        lines.append(f"For now the scores are in {run.stand_in}.")
    if run.ungraded or run.tab_pending:
        what = "finish it" if run.ungraded else "add its tab"
        lines.append(f"Run {run.run} is incomplete. To {what}: casebook resume --run {run.run}")
    return lines


def _listed(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"  … and {rest:,} more"] if rest > 1 else list(lines)


def _room(used: int) -> int:
    return max(40, shutil.get_terminal_size((120, 24)).columns - used)


def _case_line(case_id: str, text: str) -> str:
    name = excerpt(case_id, 30)
    return styled(f"  {name}  {excerpt(text, _room(len(name) + 5))}")


def _flip_line(flip: Flip) -> str:
    change = styled(flip.change, fg=_COLOURS[flip.change], bold=True)
    return f"  {change} {styled(excerpt(flip.id, 30))}  {_ENGLISH.cause(flip.cause)}"


def _flip_in_full(flip: Flip, comparison: Comparison) -> list[str]:
    met = {True: "kept", False: "not kept", None: "not there"}
    details = [
        *([f"Why: {flip.reason}"] if flip.reason else []),
        *(
            f"Rule {rule.id}, {met[rule.met_before]} → {met[rule.met_after]}: {rule.text}"
            for rule in flip.rules
        ),
        f"Run {comparison.baseline}: {flip.answer_before}",
        f"Run {comparison.run}: {flip.answer_after}",
    ]
    return [_flip_line(flip), *(styled(f"    {excerpt(line, 2 * _room(4))}") for line in details)]


def _set_aside(comparison: Comparison, limit: int | None) -> list[str]:
    groups = {"flaky": comparison.flaky} if comparison.flaky else {}
    for reason, _ in Counter(comparison.not_comparable.values()).most_common(limit):
        ids = [case_id for case_id, why in comparison.not_comparable.items() if why == reason]
        groups[f"not comparable ({reason})"] = ids
    return [
        styled(f"  {name}: {excerpt(', '.join(ids), _room(len(name) + 5))}") for name, ids in groups.items()
    ]
