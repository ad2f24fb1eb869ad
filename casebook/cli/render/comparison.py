"""A comparison, as the terminal shows it."""

import shutil
from collections import Counter
from typing import TYPE_CHECKING

import click

from casebook.cli.render.terminal import say, styled
from casebook.reports.markdown import confirmation_sentence, rule_change
from casebook.reports.results import Comparison, Flip
from casebook.reports.review_priority import certainty
from casebook.reports.sentences import Sentences, percent
from casebook.text import excerpt

if TYPE_CHECKING:
    from casebook.commands.compare import Uncompared

_ENGLISH = Sentences("en")
_COLOURS = {"broke": "red", "fixed": "green"}


def print_comparison(comparison: "Comparison | Uncompared") -> None:
    if isinstance(comparison, Comparison):
        _print_flips(comparison)
    else:
        say(f"Run {comparison.run}: pass rate {percent(comparison.pass_rate)}", bold=True)
        say(_ENGLISH.flips(None))
    for failure in comparison.gate_failures:
        say(f"Gate failed: {failure}", fg="red", bold=True)


def _print_flips(comparison: Comparison) -> None:
    rate = percent(comparison.pass_rate)
    say(f"Run {comparison.run} against run {comparison.baseline}: pass rate {rate}", bold=True)
    say(_ENGLISH.flips(comparison))
    say(certainty(comparison, _ENGLISH))
    for sentence in _ENGLISH.difference(comparison):
        say(sentence)
    for flip in comparison.flips:
        click.echo("\n" + "\n".join(_flip_in_full(flip, comparison)))
    lines = set_aside(comparison, limit=None)
    click.echo("".join(f"\n{line}" for line in lines), nl=bool(lines))
    for warning in _ENGLISH.several_changes(comparison):
        say(f"! {warning}", fg="yellow")


def room(used: int) -> int:
    return max(40, shutil.get_terminal_size((120, 24)).columns - used)


def flip_line(flip: Flip) -> str:
    change = styled(flip.change, fg=_COLOURS[flip.change], bold=True)
    name, cause = excerpt(flip.id, 30), _ENGLISH.cause(flip.cause)
    question = excerpt(flip.question, room(len(name) + len(cause) + 14))
    return f"  {change} " + styled(f"{name}  “{question}”  {cause}")


def _flip_in_full(flip: Flip, comparison: Comparison) -> list[str]:
    details = [
        *([confirmation_sentence(flip.confirmation, comparison)] if flip.confirmation else []),
        *([f"Why: {flip.reason}"] if flip.reason else []),
        *(f"{rule_change(rule)}: {rule.text}" for rule in flip.rules),
        f"Run {comparison.baseline}: {flip.answer_before}",
        f"Run {comparison.run}: {flip.answer_after}",
    ]
    return [flip_line(flip), *(styled(f"    {excerpt(line, 2 * room(4))}") for line in details)]


def set_aside(comparison: Comparison, limit: int | None) -> list[str]:
    groups = {"flaky": comparison.flaky} if comparison.flaky else {}
    for reason, _ in Counter(comparison.not_comparable.values()).most_common(limit):
        ids = [case_id for case_id, why in comparison.not_comparable.items() if why == reason]
        groups[f"not comparable ({reason})"] = ids
    return [
        styled(f"  {name}: {excerpt(', '.join(ids), room(len(name) + 5))}") for name, ids in groups.items()
    ]
