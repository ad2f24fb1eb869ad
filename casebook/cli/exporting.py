"""`export`."""

from typing import Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_home,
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
@click.option("--out", required=True, metavar="FILE", help="The file to write.")
@run_option
@click.option("--prompt-version", metavar="VERSION", help="For `prompts`: a version on the Prompts tab.")
@selection_options
@reading_options
@json_option
def export_command(bank: str | None, as_json: bool, **options: Any) -> None:
    """Write cases or results in another format.

    \b
    Cases:    prompts (the blinded questions, for --answers), promptfoo, inspect
    Results:  csv, jsonl
    """
    from casebook.text import counted
    from casebook.workspace import exporting

    exported = exporting.export(open_home(bank), **options)
    for message in exported.left_out:
        warn(message)
    if as_json:
        print_json(exported)
    else:
        say(
            f"Wrote {counted(exported.records, 'record')} to {exported.path}.",
            err=exported.path == "/dev/stdout",
        )
