"""`casebook capture`."""

import sys
from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, destination_flag, dry_run_flag, flags, json_flag
from casebook.cli.render.terminal import _, say
from casebook.options import DraftOptions, MapOptions


@click.command("capture")
@bank_argument
@click.option("--from", "source", metavar="PATH", help="A file, a folder or a data export; - for stdin.")
@click.option("--wanted", default="", metavar="SENTENCE", help="How it should have answered.")
@click.option(
    "--title", multiple=True, metavar="TITLE", help="The conversation to take from an export. Repeatable."
)
@click.option("--turn", type=int, metavar="N", help="Which question went wrong. Default: the last answered.")
@click.option("--domain", metavar="NAME", help="The domain of the new rows.")
@click.option("--tag", multiple=True, metavar="NAME", help="A tag for the new rows. Repeatable.")
@click.option(
    "--model", metavar="NAME", help="Have this model draft a conversation's rules, and a document's cases."
)
@click.option(
    "--as",
    "read_as",
    type=click.Choice(["conversation", "document"]),
    help="What a text, Word or PDF file is. Default: told from its text.",
)
@flags(DraftOptions)
@destination_flag
@flags(MapOptions)
@dry_run_flag
@json_flag
def command(bank: str | None, source: str | None, as_json: bool, **options: Any) -> int:
    """Turn saved conversations and documents into rows.

    Reads text or Markdown with a name before each turn, a CSV of messages, message JSON, the exports of
    ChatGPT, Claude and Google AI Studio, or a screenshot.
    A line "Wanted: …" in a file does what --wanted does.

    With --model, it also drafts cases from notes, Markdown, Word and PDF.
    """
    from casebook.cli.render.new_rows import show_added
    from casebook.cli.render.notes import notes_shown

    if sys.stdin and sys.stdin.isatty() and source in (None, "-"):
        end = "Ctrl+Z and Enter" if sys.platform == "win32" else "Ctrl+D"
        say(
            _.message(f"Paste the conversation, then press Enter and {end}. (--from PATH reads a file.)"),
            err=True,
        )
    pasted = sys.stdin.buffer.read() if sys.stdin and source in (None, "-") else b""
    with notes_shown(as_json):
        added = workspace(bank).capture(source if source and source != "-" else pasted, **options)
    return show_added(added, as_json)
