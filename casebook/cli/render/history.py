"""History, as the terminal shows it."""

from casebook.cli.render.terminal import print_table, say
from casebook.commands.history import RunLine, Timeline
from casebook.reports.sentences import dollars, percent
from casebook.text import excerpt


def print_timeline(timeline: Timeline) -> None:
    if not timeline.runs:
        say("This bank has no runs yet. Start one with `casebook run`.")
        return
    (_print_case if timeline.case else _print_runs)(timeline)
    if any("local" in line.judges for line in timeline.runs):
        say("\n* Graded by the local judge, which is for screening only.", fg="yellow")


def _identity(line: RunLine) -> list[object]:
    number = f"{line.run}{'*' if 'local' in line.judges else ''}"
    return [number, line.started_at[:16].replace("T", " "), line.model, line.prompt_version]


def _print_runs(timeline: Timeline) -> None:
    rows = []
    for line in timeline.runs:
        notes = [
            line.environment,
            line.mode != "model" and f"{line.mode} mode",
            line.regrade_of and f"regrade of {line.regrade_of}",
            line.selection and "some cases",
            line.ungraded and f"{line.ungraded} ungraded",
        ]
        figures = [
            percent(line.pass_rate),
            f"{line.passed}/{line.passed + line.failed}",
            dollars(line.cost_usd),
        ]
        rows.append([*_identity(line), *figures, ", ".join(note for note in notes if isinstance(note, str))])
    headers = ["Run", "Started (UTC)", "Model", "Prompt", "Pass rate", "Passed", "Cost", "Notes"]
    print_table(headers, rows, right=headers[4:7])


def _print_case(timeline: Timeline) -> None:
    rows = []
    for line in timeline.runs:
        for result in line.results:
            overruled = f" (graders: {result.graded_status})" if result.status != result.graded_status else ""
            why = "(case edited) " * result.edited + excerpt(result.failure_reason or "", 160)
            rows.append([*_identity(line), result.status + overruled, result.score, why])
    say(f"{timeline.case}\n", bold=True)
    print_table(["Run", "Started (UTC)", "Model", "Prompt", "Result", "Score", "Why"], rows, right=["Score"])
