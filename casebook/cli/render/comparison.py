"""A comparison, as the terminal shows it."""

import shutil
from collections import Counter
from typing import TYPE_CHECKING

import click

from casebook.cli.render.terminal import _, columns_in, say, styled
from casebook.reports.markdown import confirmation_sentence, rule_change
from casebook.reports.results import Comparison, Flip, RuleFlip
from casebook.reports.review_priority import certainty
from casebook.reports.sentences import Sentences, percent
from casebook.text import excerpt

if TYPE_CHECKING:
    from casebook.commands.compare import Uncompared

_COLOURS = {"broke": "red", "fixed": "green"}


def print_comparison(comparison: "Comparison | Uncompared") -> None:
    if isinstance(comparison, Comparison):
        _print_flips(comparison)
    else:
        say(
            _(
                "Run {run}: pass rate {pass_rate}",
                run=comparison.run,
                pass_rate=percent(comparison.pass_rate),
            ),
            bold=True,
        )
        say(sentences().flips(None))
    for failure in comparison.gate_failures:
        say(_("Gate failed: {failure}", failure=failure), fg="red", bold=True)


def _print_flips(comparison: Comparison) -> None:
    rate = percent(comparison.pass_rate)
    say(
        _(
            "Run {run} against run {baseline}: pass rate {rate}",
            run=comparison.run,
            baseline=comparison.baseline,
            rate=rate,
        ),
        bold=True,
    )
    say(sentences().flips(comparison))
    say(certainty(comparison, sentences()))
    for sentence in sentences().difference(comparison):
        say(sentence)
    for flip in comparison.flips:
        click.echo("\n" + "\n".join(_flip_in_full(flip, comparison)))
    lines = set_aside(comparison, limit=None)
    click.echo("".join(f"\n{line}" for line in lines), nl=bool(lines))
    for warning in sentences().several_changes(comparison):
        say(f"! {warning}", fg="yellow")


def sentences() -> Sentences:
    return Sentences(_.language)


def room(used: int) -> int:
    return max(40, shutil.get_terminal_size((120, 24)).columns - used)


def flip_line(flip: Flip) -> str:
    change = styled(sentences().word(flip.change), fg=_COLOURS[flip.change], bold=True)
    name, cause = excerpt(flip.id, 30), sentences().cause(flip.cause)
    question = excerpt(flip.question, room(columns_in(name + cause) + 14))
    return f"  {change} " + styled(f"{name}  “{question}”  {cause}")


def _rule_line(rule: RuleFlip) -> str:
    """Without its label, a must-not rule that was kept reads as if the answer had done it."""
    text = sentences().rule(rule.text)
    shown = _("must not: {text}", text=text) if rule.id.startswith("N") else text
    return _("{heading}: {listed}", heading=_.message(rule_change(rule)), listed=shown)


def _flip_in_full(flip: Flip, comparison: Comparison) -> list[str]:
    details = [
        *([_.message(confirmation_sentence(flip.confirmation, comparison))] if flip.confirmation else []),
        *([_("Why: {reason}", reason=sentences().reason(flip.reason))] if flip.reason else []),
        *map(_rule_line, flip.rules),
        _("Run {baseline}: {answer_before}", baseline=comparison.baseline, answer_before=flip.answer_before),
        _("Run {run}: {answer_after}", run=comparison.run, answer_after=flip.answer_after),
    ]
    return [flip_line(flip), *(styled(f"    {excerpt(line, 2 * room(4))}") for line in details)]


def set_aside(comparison: Comparison, limit: int | None) -> list[str]:
    groups = {_("flaky"): comparison.flaky} if comparison.flaky else {}
    for reason, _other in Counter(comparison.not_comparable.values()).most_common(limit):
        ids = [case_id for case_id, why in comparison.not_comparable.items() if why == reason]
        groups[_("not comparable ({reason})", reason=_.message(reason))] = ids
    return [
        styled(
            "  "
            + _(
                "{heading}: {listed}",
                heading=name,
                listed=excerpt(", ".join(ids), room(columns_in(name) + 5)),
            )
        )
        for name, ids in groups.items()
    ]
