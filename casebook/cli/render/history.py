"""History, as the terminal shows it."""

from casebook.cli.render.comparison import sentences
from casebook.cli.render.terminal import _, print_table, say
from casebook.commands.history import RunLine, Timeline
from casebook.reports.sentences import dollars, percent
from casebook.text import excerpt


def print_timeline(timeline: Timeline) -> None:
    if not timeline.runs:
        say(_("This bank has no runs yet. Start one with `casebook run`."))
        return
    (_print_case if timeline.case else _print_runs)(timeline)
    if any("local" in line.judges for line in timeline.runs):
        say("\n" + _("* Graded by the local judge, which is for screening only."), fg="yellow")


def _identity(line: RunLine) -> list[object]:
    number = f"{line.run}{'*' if 'local' in line.judges else ''}"
    return [number, line.started_at[:16].replace("T", " "), line.model, line.prompt_version]


def _print_runs(timeline: Timeline) -> None:
    rows = []
    for line in timeline.runs:
        notes = [
            line.environment,
            line.mode != "model" and _("{word} mode", word=_.message(line.mode)),
            line.regrade_of and _("regrade of {regrade_of}", regrade_of=line.regrade_of),
            line.selection and _("some cases"),
            line.ungraded and _("{ungraded} ungraded", ungraded=line.ungraded),
        ]
        figures = [
            percent(line.pass_rate),
            f"{line.passed}/{line.passed + line.failed}",
            _.message(dollars(line.cost_usd)),
        ]
        rows.append([*_identity(line), *figures, ", ".join(note for note in notes if isinstance(note, str))])
    headers = [
        _("Run"),
        _("Started (UTC)"),
        _("Model"),
        _("Prompt"),
        _("Pass rate"),
        _("Passed"),
        _("Cost"),
        _("Notes"),
    ]
    print_table(headers, rows, right=headers[4:7])


def _print_case(timeline: Timeline) -> None:
    rows = []
    for line in timeline.runs:
        for result in line.results:
            status, why = (
                _.message(result.status),
                excerpt(sentences().reason(result.failure_reason or ""), 160),
            )
            if result.status != result.graded_status:
                status = _(
                    "{status} (graders: {graded})", status=status, graded=_.message(result.graded_status)
                )
            rows.append(
                [
                    *_identity(line),
                    status,
                    result.score,
                    _("(case edited) {why}", why=why) if result.edited else why,
                ]
            )
    say(f"{timeline.case}\n", bold=True)
    print_table(
        [_("Run"), _("Started (UTC)"), _("Model"), _("Prompt"), _("Result"), _("Score"), _("Why")],
        rows,
        right=[_("Score")],
    )
