"""Settling the columns in doubt with whoever is at the terminal."""

import sys
from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.render.terminal import _, say
from casebook.text import excerpt


def settle_doubts(bank: str | None, options: dict[str, Any], *, as_json: bool) -> None:
    """Adds the answers to the `map` of `options`. Nothing is asked of a script."""
    if as_json or options.get("frozen") or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    from casebook.bank.roles import purpose_of

    layout = {name: options[name] for name in ("map", "tab") if options.get(name)}
    groups: dict[str, list[Any]] = {}
    for column in workspace(bank).columns(**layout).columns:
        if column.doubt and column.header != options.get("answers_column"):
            groups.setdefault(column.doubt, []).append(column)
    answers: dict[str, str] = {}
    for doubt, columns in groups.items():
        if all(column.name in answers for column in columns):
            continue
        choices = columns[0].choices
        say(f"\n{_.message(doubt)}", bold=True, err=True)
        for sample in [sample for column in columns for sample in column.samples[: 2 // len(columns) or 1]]:
            say(f"    “{excerpt(sample, 100)}”", err=True)
        for number, choice in enumerate(choices, 1):
            say(f"  {number}. {_.message(purpose_of(choice)).capitalize()} ({choice})", err=True)
        say("  " + _("0. Decide later"), err=True)
        if number := click.prompt(_("Which"), type=click.IntRange(0, len(choices)), default=0, err=True):
            answers |= dict.fromkeys((column.name for column in columns), choices[number - 1])
    if answers:
        options["map"] = {**layout.get("map", {}), **answers}
        if not options.get("remember") and click.confirm(
            _("Remember this in casebook.toml?"), True, err=True
        ):
            workspace(bank).set_columns(answers)
