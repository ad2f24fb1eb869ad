"""`casebook init`."""

import shlex
from typing import Literal

import click

from casebook.cli.flags import json_flag
from casebook.cli.render.terminal import print_json, say
from casebook.text import counted, excerpt


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".")
@click.option("--lang", type=click.Choice(["en", "zh"]), default="en", help="The starter bank's language.")
@click.option("--coding", is_flag=True, help="Add example programming problems and repository tasks.")
@json_flag
def command(folder: str, lang: Literal["en", "zh"], coding: bool, as_json: bool) -> int:
    """Make a starter workspace. It never overwrites a file."""
    from casebook.workspace import Workspace

    made = Workspace.init(folder, lang, coding=coding)
    if as_json:
        print_json(made)
        return made.exit_code
    if made.kept:
        say(f"Kept {counted(len(made.kept), 'file')} already there: {excerpt(', '.join(made.kept))}")
    say(f"{'Made a workspace' if made.created else 'The workspace is'} in {made.folder}.", bold=True)
    say("Open bank.xlsx to see the cases and add your own. Then:\n")
    if folder != ".":
        say(f"  cd {shlex.quote(folder)}")
    say("  casebook check")
    say("  casebook run --model openai/gpt-6-luna --judge openai/gpt-6.2-sol")
    say("\nThose models need OPENAI_API_KEY. `casebook doctor` shows what works here.")
    return made.exit_code
