"""`casebook init`."""

import shlex
from typing import Literal

import click

from casebook.cli.flags import json_flag
from casebook.cli.render.terminal import _, choose_language, print_json, say
from casebook.text import excerpt


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".")
@click.option("--lang", type=click.Choice(["en", "zh"]), default="en", help="The starter bank's language.")
@click.option("--coding", is_flag=True, help="Add example programming problems and repository tasks.")
@click.option("--skill", is_flag=True, help="Add the skill that tells an AI assistant how to run the bank.")
@json_flag
def command(folder: str, lang: Literal["en", "zh"], coding: bool, skill: bool, as_json: bool) -> int:
    """Make a starter workspace. It never overwrites a file."""
    from casebook.workspace import Workspace

    made = Workspace.init(folder, lang, coding=coding, skill=skill)
    choose_language(made.folder)
    if as_json:
        print_json(made)
        return made.exit_code
    if made.kept:
        say(
            _(
                "Kept {files} already there: {kept}",
                files=_.counted(len(made.kept), "file"),
                kept=excerpt(", ".join(made.kept)),
            )
        )
    say(
        _("Made a workspace in {folder}.", folder=made.folder)
        if len(made.created) > skill
        else _("The workspace is in {folder}.", folder=made.folder),
        bold=True,
    )
    if made.bank:
        say(_("Its bank is {bank}.", bank=made.bank))
    if made.sentence:
        say(_("Open your assistant in that folder, and paste this:") + f"\n\n  {made.sentence}")
        return made.exit_code
    say(_("Open bank.xlsx to see the cases and add your own. Then:") + "\n")
    if folder != ".":
        say(f"  cd {shlex.quote(folder)}")
    say("  casebook check")
    say("  casebook run --model openai/gpt-6-luna --judge openai/gpt-6.2-sol")
    say("\n" + _("Those models need OPENAI_API_KEY. `casebook doctor` shows what works here."))
    return made.exit_code
