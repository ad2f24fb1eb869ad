"""`capture`, `import` and `generate`."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from casebook.cli.common import (
    bank_argument,
    json_option,
    open_context,
    parse_map,
    print_json,
    say,
    selection_options,
    together,
)

if TYPE_CHECKING:
    from casebook.bank.writer.destination import Added

_LISTED, _NAMED, _SHOWN_LINES = 10, 5, 12
_DAY = click.DateTime(["%Y-%m-%d"])

_writing_options = together(
    click.option(
        "--tab",
        metavar="NAME",
        help="The tab that gets the rows. Default: the first tab of cases, or for variants their parent's.",
    ),
    click.option(
        "--map",
        multiple=True,
        metavar='"HEADER=column"',
        callback=parse_map,
        help="Say what a header means. Repeatable.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the rows, and write nothing."),
    json_option,
)
_model_options = together(
    click.option("--api-base", metavar="URL", help="The model's endpoint."),
    click.option(
        "--api-key-env", metavar="VARIABLE", help="The variable that holds that endpoint's API key."
    ),
    click.option("--concurrency", type=int, metavar="N", help="Requests in flight. Default: 8."),
    click.option("--timeout", type=float, metavar="SECONDS", help="The wait for one request. Default: 600."),
    click.option("--max-cost", type=float, metavar="USD", help="Stop before spending more than this."),
)


@click.command()
@bank_argument
@click.option("--from", "source", metavar="PATH", help="A file, a folder or a data export; - for stdin.")
@click.option("--wanted", default="", metavar="SENTENCE", help="How it should have answered.")
@click.option("--title", multiple=True, help="The conversation to take from an export. Repeatable.")
@click.option("--turn", type=int, metavar="N", help="Which question went wrong. Default: the last answered.")
@click.option("--domain", metavar="NAME", help="The domain of the new rows.")
@click.option("--tag", multiple=True, metavar="NAME", help="A tag for the new rows. Repeatable.")
@click.option("--model", metavar="NAME", help="Have this model draft rules, domain and category.")
@_model_options
@_writing_options
def capture(bank: str | None, source: str | None, as_json: bool, **options: Any) -> None:
    """Turn saved conversations into rows.

    Reads text or Markdown with "User:" and "Assistant:" lines, in English or Chinese, message JSON, and
    ChatGPT and Claude data exports. A line "Wanted: …" in a file does what --wanted does.
    """
    from casebook.commands import capture as growing

    context = open_context(bank)
    if sys.stdin and sys.stdin.isatty() and source in (None, "-"):
        end = "Ctrl+Z and Enter" if sys.platform == "win32" else "Ctrl+D"
        say(f"Paste the conversation, then press Enter and {end}. (--from PATH reads a file.)", err=True)
    pasted = sys.stdin.buffer.read() if sys.stdin and source in (None, "-") else b""
    _finish(growing.capture(context, source if source and source != "-" else pasted, **options), as_json)


@click.command("import")
@click.argument("source")
@click.option("--into", metavar="BANK", help="The bank that gets the cases. It is made if need be.")
@click.option("--format", metavar="NAME", help="The source's format, where casebook tells it wrong.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Only cases published on or after this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Only cases published on or before this day.")
@click.option("--clone", metavar="FOLDER", help="For SWE-bench: a git clone, or a folder of clones.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N cases.")
@_writing_options
def import_cases(
    source: str,
    into: str | None,
    since: datetime | None,
    until: datetime | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Add cases from another format.

    Reads promptfoo, Inspect, DeepEval, HealthBench, MT-Bench, LiveCodeBench, HumanEval, MBPP, SWE-bench,
    open-bench, problem packages and other casebook banks. No code in SOURCE is run.
    """
    from casebook.commands import capture as growing
    from casebook.errors import CasebookError

    context = open_context(into)
    if not context.has_bank:
        raise CasebookError("Name the bank that gets the cases, as in --into bank.xlsx.")
    options |= {"since": since and since.date(), "until": until and until.date()}
    _finish(growing.import_cases(context, source, **options), as_json)


@click.command()
@bank_argument
@click.option(
    "--model", required=True, metavar="NAME", help="The writer: a stronger model than those under test."
)
@click.option(
    "--count",
    type=click.IntRange(1, 100),
    default=3,
    metavar="N",
    help="How many variants each case should have in all. Default: 3.",
)
@selection_options
@_model_options
@_writing_options
def generate(bank: str | None, as_json: bool, **options: Any) -> None:
    """Have a stronger model draft variants of cases.

    They are tagged synthetic, name their parent, and stay disabled until you enable them.
    """
    from casebook.commands import capture as growing

    _finish(growing.generate(open_context(bank), **options), as_json)


def _finish(added: "Added", as_json: bool) -> None:
    if as_json:
        print_json(added)
    else:
        say(_headline(added), bold=True)
        _show_rows(added)
        for line in _notes(added):
            say(line)
    if added.left_out:
        say("\nNot carried over as it was:", err=as_json, fg="yellow")
        for line in added.left_out:
            say(f"  {line}", err=as_json)
    if added.incomplete:
        say("Run the same command again to draft the rest.", err=True)
        click.get_current_context().exit(3)


def _headline(added: "Added") -> str:
    from casebook.text import counted

    if not added.rows:
        return f"Nothing new for {added.bank}."
    place = added.bank + " (a new file)" * added.created + (f", tab {added.tab}" if added.tab else "")
    origin = f" in {added.format} format" if added.format else ""
    start = f", from row {added.first_row}" if added.first_row else ""
    verb = "Would add" if added.dry_run else "Added"
    return f"{verb} {counted(len(added.rows), 'case')}{origin} to {place}{start}."


def _show_rows(added: "Added") -> None:
    from casebook.text import excerpt

    if added.dry_run:
        for case_id, row in zip(added.added, added.rows, strict=True):
            _show_cells(case_id, row)
        return
    width = max(map(len, added.added[:_LISTED]), default=0)
    for case_id, row in zip(added.added[:_LISTED], added.rows, strict=False):
        say(f"  {case_id:<{width}}  {excerpt(row.get('user_input') or row.get('problem', ''), 60)}")
    if len(added.rows) > _LISTED:
        say(f"  and {len(added.rows) - _LISTED:,} more")


def _show_cells(case_id: str, row: dict[str, str]) -> None:
    from casebook.text import excerpt

    say(f"\n{case_id}", fg="cyan")
    width = max(map(len, row))
    for column, text in row.items():
        lines = [excerpt(line, 200) for line in text.splitlines() if line.strip() and column != "id"]
        for number, line in enumerate(lines[:_SHOWN_LINES] + ["…"] * (len(lines) > _SHOWN_LINES)):
            say(f"  {'' if number else column:<{width}}  {line}")


def _notes(added: "Added") -> list[str]:
    notes = [
        (added.new_columns, "New columns at the end: {}."),
        (added.already, "Already in the bank, and left alone: {}."),
        (
            added.drafts,
            "Nothing to grade by yet: {}. Write what you wanted under expected, and each will run.",
        ),
        (added.disabled, "Disabled: {}. Read each, mend it, then write yes under enabled."),
    ]
    lines = [sentence.format(_named(items)) for items, sentence in notes if items]
    return [""] * bool(lines and added.rows) + lines


def _named(items: list[str]) -> str:
    more = len(items) - _NAMED
    return f"{', '.join(items[:_NAMED])} and {more:,} more" if more > 1 else ", ".join(items)
