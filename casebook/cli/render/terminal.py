"""Lines, tables and JSON on the terminal."""

import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from casebook.exit_codes import CommandResult
from casebook.i18n import Translator, language_in
from casebook.progress import Notice
from casebook.text import printable

Result = TypeVar("Result", bound=CommandResult)
_typed: dict[str, str | None] = {}
_ = Translator("en")  # in the reader's language, once that is chosen


def choose_language(bank: str | None = None) -> None:
    """By the workspace of the bank, or else of the current folder."""
    _.language = language_in(Path(os.path.abspath(bank if bank and "://" not in bank else ".")))


def columns_in(text: str) -> int:
    """How wide a text is on a terminal, where a Chinese character takes two columns."""
    return len(text) + (0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text))


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - columns_in(text))


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line. Whatever it quotes is shown as text, and never obeyed by the terminal."""
    click.echo(styled(text, **style), err=err)


def styled(text: str, **style: Any) -> str:
    return click.style(printable(text), **style) if style else printable(text)


def name_bank(bank: str | None) -> None:
    """The bank as the user typed it, which the commands in hints then need too."""
    _typed["bank"] = bank
    choose_language(bank)


def for_this_bank(message: str) -> str:
    """An English message as it is shown."""
    from casebook.reports.hints import with_bank

    return with_bank(_.message(message), _typed.get("bank"))


@cache
def warn(message: str) -> None:
    """Once, though a command may call several methods."""
    if isinstance(message, Notice):
        say(_.message(message), err=True)
        return
    say(_("Warning: {message}", message=for_this_bank(message)), err=True, fg="yellow")


def print_json(result: object) -> None:
    """Always UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(result, enc_hook=str))
    sys.stdout.buffer.write(b"\n")
    sys.stdout.buffer.flush()


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = ()
) -> None:
    """`right` names the columns of numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(
            Text(styled(header)), justify="right" if header in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text("" if cell is None else styled(str(cell))) for cell in row))
    # A pipe has no width to fit, and folded cells would defeat grep.
    Console(width=None if sys.stdout.isatty() else 400, highlight=False).print(table)


def show(result: Result, as_json: bool, render: Callable[[Result], None]) -> int:
    """Print a result, and give its exit code."""
    (print_json if as_json else render)(result)
    return result.exit_code
