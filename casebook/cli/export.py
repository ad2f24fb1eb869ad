"""`casebook export`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag, run_flag
from casebook.cli.render.terminal import _, say, show, warn
from casebook.options import ExportOptions


@click.command("export")
@bank_argument
@click.option("--format", required=True, metavar="FORMAT", help="One of those above.")
@click.option(
    "--out", required=True, metavar="PATH", help="The file to write, or the folder for `worktrees`."
)
@run_flag
@flags(ExportOptions)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Write cases or results in another format.

    \b
    Cases:    prompts (the blinded questions, for --answers), promptfoo, inspect,
              worktrees (a folder for each case, for --work-trees)
    Results:  csv, jsonl, xlsx, livecodebench, livecodebench-pro, swebench
    Judging:  judge-requests (what --judge external waits for, for resume --verdicts)
    """
    exported = workspace(bank).export(**options)
    for message in exported.left_out:
        warn(message)
    records = (
        _.counted(exported.records, "work tree")
        if exported.format == "worktrees"
        else _.counted(exported.records, "record")
    )
    wrote = _("Wrote {records} to {path}.", records=records, path=exported.path)
    return show(exported, as_json, lambda _result: say(wrote, err=exported.path == "/dev/stdout"))
