"""`casebook run`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.doubts import settle_doubts
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.notes import notes_shown
from casebook.cli.render.progress import progress_shown
from casebook.cli.render.terminal import show
from casebook.options import RunOptions


@click.command("run")
@bank_argument
@flags(RunOptions)
@click.option("--dry-run", is_flag=True, help="Show the calls and their likely cost, and make none.")
@json_flag
def command(bank: str | None, dry_run: bool, as_json: bool, **options: Any) -> int:
    """Ask the models blind, grade, record and add a score tab.

    Each --model and --prompt-version gets a run and a tab of its own.
    Several judges make a panel, which goes by the majority.
    """
    from casebook.cli.render.report import show_report

    settle_doubts(bank, options, as_json=as_json)
    if dry_run:
        from casebook.cli.render.estimate import print_estimates

        with notes_shown(as_json):
            return show(workspace(bank).dry_run(**options), as_json, print_estimates)
    with notes_shown(as_json), progress_shown() as on_progress:
        report = workspace(bank).run(on_progress=on_progress, **options)
    return show_report(report, bank, as_json)
