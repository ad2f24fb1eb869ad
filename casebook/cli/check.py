"""`casebook check`."""

from contextlib import nullcontext
from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.doubts import settle_doubts
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.notes import notes_shown
from casebook.cli.render.progress import progress_shown
from casebook.cli.render.terminal import _, say, show
from casebook.options import CheckOptions


@click.command("check")
@bank_argument
@click.option("--deep", is_flag=True, help="Try each case: its right answers must pass, its wrong ones fail.")
@flags(CheckOptions)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """List every problem in the bank, by tab and cell.

    No model is called, unless --deep has a judge. Every option but --tab, --map and --remember goes with
    --deep, which records nothing, and so cannot be resumed.
    """
    from casebook.cli.render.check import print_check

    settle_doubts(bank, options, as_json=as_json)
    with notes_shown(as_json), progress_shown() if options["deep"] else nullcontext() as on_progress:
        checked = workspace(bank).check(on_progress=on_progress, **options)
    for error in checked.errors:
        say(_("Error: {problem}", problem=_.message(error)), fg="red", err=True)
    for warning in checked.warnings:
        say(_("Warning: {message}", message=_.message(warning)), fg="yellow", err=True)
    return show(checked, as_json, print_check)
