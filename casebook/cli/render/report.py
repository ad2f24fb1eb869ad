"""A run, as the terminal shows it."""

from collections.abc import Mapping, Sequence

import click

from casebook.analysis.metrics import Metrics
from casebook.cli.render.comparison import flip_line, room, set_aside
from casebook.cli.render.terminal import print_json, styled
from casebook.reports import metric_sentences
from casebook.reports.hints import finishing_commands, with_bank
from casebook.reports.results import Report, RunReport
from casebook.reports.sentences import Sentences, dollars, percent
from casebook.text import counted, excerpt

_ENGLISH = Sentences("en")
_MOST_LINES = 10


def print_report(report: Report, bank: str | None, *, err: bool = False) -> None:
    """`bank` is as it was typed, for the command that finishes a run."""
    for index, run in enumerate(report.runs):
        for line in [""] * bool(index) + _run_lines(run, bank):
            click.echo(line, err=err)


def _run_lines(run: RunReport, bank: str | None) -> list[str]:
    lines = [styled(_ENGLISH.title(run), bold=True), styled(_ENGLISH.pass_rate(run))]
    lines += [*_ENGLISH.overruled(run), *_ENGLISH.synthetic(run), *map(styled, _figure_lines(run))]
    if run.failed:
        failures = {each.id: each.failure_reason or "" for each in run.results if each.status == "fail"}
        lines += [
            "",
            _ENGLISH.clusters(run),
            *map(styled, _ENGLISH.own_categories(run)),
            *_ENGLISH.retrieval(run),
            *_listed([_case_line(*failure) for failure in failures.items()]),
        ]
    if comparison := run.comparison:
        lines += ["", _ENGLISH.flips(comparison), *_listed([flip_line(flip) for flip in comparison.flips])]
        lines += [*set_aside(comparison, limit=3), _ENGLISH.noise(comparison)]
    notes = [styled(f"! {with_bank(warning, bank)}", fg="yellow") for warning in run.warnings]
    notes += [styled(f"Gate failed: {failure}", fg="red", bold=True) for failure in run.gate_failures]
    notes += map(styled, _closing(run, bank))
    return [*lines, "", *notes] if notes else lines


def _figure_lines(run: RunReport) -> list[str]:
    figures = run.figures
    return [
        *metric_sentences.peer_lines(run, _ENGLISH),
        *metric_sentences.tries_lines(figures, _ENGLISH),
        *metric_sentences.code_lines(figures, _ENGLISH),
        *metric_sentences.effort_lines(figures, _ENGLISH),
        *_breakdown("difficulty", figures.by_difficulty),
        *_breakdown("domain", _weakest_first(figures.by_domain)),
        *_breakdown("topic", _weakest_first(figures.by_topic) if figures.verdicts else {}),
    ]


def _weakest_first(groups: Mapping[str, Metrics]) -> dict[str, Metrics]:
    return dict(sorted(groups.items(), key=lambda group: (group[1].pass_at_1, -group[1].cases)))


def _breakdown(name: str, groups: Mapping[str, Metrics]) -> list[str]:
    """One line, of as many groups as fit."""
    if len(groups) < 2:
        return []
    parts: list[str] = []
    space = room(len(f"By {name}: , and {len(groups):,} more."))
    for label, figures in groups.items():
        part = f"{excerpt(label, 24)} {percent(figures.pass_at_1)} of {figures.cases:,}"
        if len(", ".join([*parts, part])) > space:
            parts.append(f"and {len(groups) - len(parts):,} more")
            break
        parts.append(part)
    return [f"By {name}: {', '.join(parts)}."]


def _closing(run: RunReport, bank: str | None) -> list[str]:
    lines = []
    if run.cost_usd or run.judge_cost_usd:
        earlier = f" (paid in run {run.regrade_of})" if run.regrade_of else ""
        judge = f", judge {dollars(run.judge_cost_usd)}" if run.judges else ""
        each = run.figures.cost_per_solved_usd
        solved = f" The model took {dollars(each)} per solved task." if each else ""
        lines.append(f"Cost: model {dollars(run.cost_usd)}{earlier}{judge}.{solved}")
    if looks := sum(result.needs_review for result in run.results):
        lines.append(f"{counted(looks, 'result')} could use a person's look.")
    if run.tab:
        lines.append(f'The scores are on the tab "{run.tab}" of {run.workbook}.')
    elif run.stand_in:
        lines.append(f"For now the scores are in {run.stand_in}.")
    if run.ungraded or run.tab_pending:
        what = "finish it" if run.ungraded else "add its tab"
        faults = [result.fault for result in run.results if result.fault]
        command = with_bank(", then: ".join(finishing_commands(run.run, faults)), bank)
        lines.append(f"Run {run.run} is incomplete. To {what}: {command}")
    return lines


def _listed(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"  … and {rest:,} more"] if rest > 1 else list(lines)


def _case_line(case_id: str, text: str) -> str:
    name = excerpt(case_id, 30)
    return styled(f"  {name}  {excerpt(text, room(len(name) + 5))}")


def show_report(report: Report, bank: str | None, as_json: bool) -> int:
    """Whoever waits for a run gets its summary, also beside JSON."""
    print_report(report, bank, err=as_json)
    if as_json:
        print_json(report)
    return report.exit_code
