"""`init` and `doctor`."""

import shlex
from typing import Literal

import click

from casebook.cli.common import bank_argument, json_option, open_context, print_json, say, styled


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".")
@click.option("--lang", type=click.Choice(["en", "zh"]), default="en", help="The starter bank's language.")
@json_option
def init_command(folder: str, lang: Literal["en", "zh"], as_json: bool) -> None:
    """Make a starter workspace. It never overwrites a file."""
    from casebook.commands.init import init
    from casebook.text import counted, excerpt

    made = init(folder, lang)
    if as_json:
        print_json(made)
        return
    if made.kept:
        say(f"Kept {counted(len(made.kept), 'file')} already there: {excerpt(', '.join(made.kept))}")
    say(f"{'Made a workspace' if made.created else 'The workspace is'} in {made.folder}.", bold=True)
    say("Open bank.xlsx to see the cases and add your own. Then:\n")
    if folder != ".":
        say(f"  cd {shlex.quote(folder)}")
    say("  casebook check")
    say("  casebook run --model openai/gpt-4o-mini --judge openai/gpt-4.1")
    say("\nThose models need OPENAI_API_KEY. `casebook doctor` shows what works here.")


@click.command("doctor")
@bank_argument
@json_option
def doctor_command(bank: str | None, as_json: bool) -> None:
    """Show what works here, and how to mend the rest."""
    from casebook.commands.doctor import doctor

    diagnosis = doctor(open_context(bank))
    if as_json:
        print_json(diagnosis)
        return
    width = max(len(check.name) for check in diagnosis.checks)
    for check in diagnosis.checks:
        sign = styled("yes", fg="green") if check.ok else styled("no ", fg="yellow")
        click.echo(f"{sign}  {styled(f'{check.name:<{width}}  {check.detail}')}")
