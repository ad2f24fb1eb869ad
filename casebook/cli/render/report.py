"""A run, as the terminal shows it."""

from collections.abc import Mapping, Sequence

import click

from casebook.analysis.metrics import Metrics
from casebook.cli.render.comparison import flip_line, room, sentences, set_aside
from casebook.cli.render.terminal import _, columns_in, print_json, styled
from casebook.reports import metric_sentences
from casebook.reports.hints import finishing_commands, needs_new_run, with_bank
from casebook.reports.results import Report, RunReport
from casebook.reports.sentences import dollars, percent
from casebook.text import excerpt

_MOST_LINES = 10


def print_report(report: Report, bank: str | None, *, err: bool = False) -> None:
    """`bank` is as it was typed, for the command that finishes a run."""
    for index, run in enumerate(report.runs):
        for line in [""] * bool(index) + _run_lines(run, bank):
            click.echo(line, err=err)


def _run_lines(run: RunReport, bank: str | None) -> list[str]:
    lines = [styled(sentences().title(run), bold=True), styled(sentences().pass_rate(run))]
    lines += [*sentences().overruled(run), *sentences().synthetic(run), *map(styled, _figure_lines(run))]
    if run.failed:
        failures = {
            each.id: sentences().reason(each.failure_reason or "")
            for each in run.results
            if each.status == "fail"
        }
        lines += [
            "",
            sentences().clusters(run),
            *map(styled, sentences().own_categories(run)),
            *sentences().retrieval(run),
            *_listed([_case_line(*failure) for failure in failures.items()]),
        ]
    if comparison := run.comparison:
        lines += ["", sentences().flips(comparison), *_listed([flip_line(flip) for flip in comparison.flips])]
        lines += [*set_aside(comparison, limit=3), sentences().noise(comparison)]
    notes = [styled(f"! {with_bank(_.message(warning), bank)}", fg="yellow") for warning in run.warnings]
    notes += [
        styled(_("Gate failed: {failure}", failure=failure), fg="red", bold=True)
        for failure in run.gate_failures
    ]
    notes += map(styled, _closing(run, bank))
    return [*lines, "", *notes] if notes else lines


def _figure_lines(run: RunReport) -> list[str]:
    figures = run.figures
    return [
        *metric_sentences.peer_lines(run, sentences()),
        *metric_sentences.tries_lines(figures, sentences()),
        *metric_sentences.code_lines(figures, sentences()),
        *metric_sentences.effort_lines(figures, sentences()),
        *_breakdown(_("difficulty"), figures.by_difficulty),
        *_breakdown(_("domain"), _weakest_first(figures.by_domain)),
        *_breakdown(_("topic"), _weakest_first(figures.by_topic) if figures.verdicts else {}),
    ]


def _weakest_first(groups: Mapping[str, Metrics]) -> dict[str, Metrics]:
    return dict(sorted(groups.items(), key=lambda group: (group[1].pass_at_1, -group[1].cases)))


def _breakdown(name: str, groups: Mapping[str, Metrics]) -> list[str]:
    """One line, of as many groups as fit."""
    if len(groups) < 2:
        return []
    parts: list[str] = []
    space = room(
        columns_in(
            _(
                "By {name}: {parts}.",
                name=name,
                parts=_.listed(["", _("and {count:,} more", count=len(groups))]),
            )
        )
    )
    for label, figures in groups.items():
        part = _(
            "{label} {rate} of {cases:,}",
            label=excerpt(label, 24),
            rate=percent(figures.pass_at_1),
            cases=figures.cases,
        )
        if columns_in(_.listed([*parts, part])) > space:
            parts.append(_("and {count:,} more", count=len(groups) - len(parts)))
            break
        parts.append(part)
    return [_("By {name}: {parts}.", name=name, parts=_.listed(parts))]


def _closing(run: RunReport, bank: str | None) -> list[str]:
    lines = []
    if run.cost_usd or run.judge_cost_usd:
        model, each = dollars(run.cost_usd), run.figures.cost_per_solved_usd
        paid = [
            _("model {cost} (paid in run {run})", cost=model, run=run.regrade_of)
            if run.regrade_of
            else _("model {cost}", cost=model)
        ]
        paid += [_("judge {cost}", cost=dollars(run.judge_cost_usd))] if run.judges else []
        solved = _("The model took {cost} per solved task.", cost=dollars(each)) if each else ""
        lines.append(_.sentences(_("Cost: {costs}.", costs=_.listed(paid)), solved))
    if looks := sum(result.needs_review for result in run.results):
        lines.append(_("{results} could use a person's look.", results=_.counted(looks, "result")))
    if run.tab:
        lines.append(
            _('The scores are on the tab "{tab}" of {workbook}.', tab=run.tab, workbook=run.workbook)
        )
    elif run.stand_in:
        lines.append(_("For now the scores are in {stand_in}.", stand_in=run.stand_in))
    if run.ungraded or run.tab_pending:
        faults = [result.fault for result in run.results if result.fault]
        if faults and all(map(needs_new_run, faults)) and not run.tab_pending:
            return [*lines, _("Run {run} cannot be finished. Mend the cause, and run again.", run=run.run)]
        command = with_bank(_.listed(["", _("then:") + " "]).join(finishing_commands(run.run, faults)), bank)
        lines.append(
            _("Run {run} is incomplete. To finish it: {command}", run=run.run, command=command)
            if run.ungraded
            else _("Run {run} is incomplete. To add its tab: {command}", run=run.run, command=command)
        )
    return lines


def _listed(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], "  " + _("… and {rest:,} more", rest=rest)] if rest > 1 else list(lines)


def _case_line(case_id: str, text: str) -> str:
    name = excerpt(case_id, 30)
    return styled(f"  {name}  {excerpt(text, room(columns_in(name) + 5))}")


def show_report(report: Report, bank: str | None, as_json: bool) -> int:
    """Whoever waits for a run gets its summary, also beside JSON."""
    print_report(report, bank, err=as_json)
    if as_json:
        print_json(report)
    return report.exit_code
