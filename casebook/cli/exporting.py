"""`export`."""

from typing import Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    print_json,
    reading_options,
    run_option,
    say,
    selection_options,
    warn,
)


@click.command("export")
@bank_argument
@click.option("--format", required=True, metavar="FORMAT", help="One of those above.")
@click.option(
    "--out", required=True, metavar="PATH", help="The file to write, or the folder for `worktrees`."
)
@run_option
@click.option(
    "--prompt-version", metavar="VERSION", help="For `prompts` and `worktrees`: a version on the Prompts tab."
)
@selection_options
@reading_options
@json_option
def export_command(bank: str | None, as_json: bool, **options: Any) -> None:
    """Write cases or results in another format.

    \b
    Cases:    prompts (the blinded questions, for --answers), promptfoo, inspect,
              worktrees (a folder for each case, for --work-trees)
    Results:  csv, jsonl, livecodebench, livecodebench-pro, swebench
    """
    from casebook.commands import export as exporting
    from casebook.text import counted

    exported = exporting.export(open_context(bank), **options)
    for message in exported.left_out:
        warn(message)
    if as_json:
        print_json(exported)
    else:
        noun = "work tree" if exported.format == "worktrees" else "record"
        say(
            f"Wrote {counted(exported.records, noun)} to {exported.path}.",
            err=exported.path == "/dev/stdout",
        )
