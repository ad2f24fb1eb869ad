"""A step of a relay. Only what is to be carried goes to stdout, so that it can be piped to the clipboard."""

from casebook.cli.render.terminal import _, say, warn
from casebook.commands.relay import Relay
from casebook.reports.hints import with_bank
from casebook.reports.sentences import Sentences


def print_relay(step: Relay, bank: str | None) -> None:
    for problem in step.problems:
        warn(problem)
    if step.taken:
        say(_("Replies taken: {count:,}.", count=step.taken), err=True)
    if step.report:
        say(step.report.outline(_.language))
        for run in step.report.runs:
            shown = Sentences("en").doubts(run)
            for warning in (each for each in run.warnings if each not in shown):
                warn(warning)
        return
    figures = {"runs": ", ".join(map(str, step.runs)), "count": len(step.items), "waiting": step.waiting}
    title = (
        _("Run {runs}: questions, {count:,} of the {waiting:,} left.", **figures)
        if step.stage == "questions"
        else _("Run {runs}: the judge's requests, {count:,} of the {waiting:,} left.", **figures)
    )
    say(f"{title}\n", err=True, bold=True)
    say(step.text)
    say("\n" + with_bank(_next_move(step), bank), err=True, bold=True)
    for path in (path for item in step.items for path in item.files if not step.assistant):
        say(_("Attach this file: {path}", path=path), err=True)


def _next_move(step: Relay) -> str:
    run = f" --run {step.runs[0]}" * (len(step.runs) == 1)
    name = " --judge-name NAME" * (step.stage == "verdicts" and not (step.assistant or step.judge_name))
    command = f"casebook relay{run} --replies FILE{name}"
    if step.assistant and step.stage == "questions":
        return _(
            "Write the answers to a file in that form, then run `{command}`. Add --batched unless each was "
            "given in a fresh sub-session.",
            command=command,
        )
    if step.assistant:
        return _("Write the replies to a file in that form, then run `{command}`.", command=command)
    return _(
        "Paste that into a new chat. Save its whole reply in a file, then run `{command}`.", command=command
    )
