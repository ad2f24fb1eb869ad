"""Lines, tables and JSON on the terminal."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

import click
import msgspec

from casebook.exit_codes import CommandResult
from casebook.progress import Notice
from casebook.text import printable

Result = TypeVar("Result", bound=CommandResult)
_typed: dict[str, str | None] = {}


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line. Whatever it quotes is shown as text, and never obeyed by the terminal."""
    click.echo(styled(text, **style), err=err)


def styled(text: str, **style: Any) -> str:
    return click.style(printable(text), **style) if style else printable(text)


def name_bank(bank: str | None) -> None:
    """The bank as the user typed it, which the commands in hints then need too."""
    _typed["bank"] = bank


def for_this_bank(message: str) -> str:
    from casebook.reports.hints import with_bank

    return with_bank(message, _typed.get("bank"))


@cache
def warn(message: str) -> None:
    """Once, though a command may call several methods."""
    if isinstance(message, Notice):
        say(message, err=True)
        return
    say(f"Warning: {for_this_bank(message)}", err=True, fg="yellow")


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
