"""What every command shares. It imports little, so that `--help` is instant."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from casebook.context import Context
    from casebook.runner.services import Progress

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]


def together(*decorators: Callable[[Any], Any]) -> Decorator[Function]:
    """Several options as one decorator, listed in the order given."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def parse_map(
    context: click.Context, parameter: click.Parameter, pairs: Sequence[str]
) -> dict[str, str] | None:
    mapping = {}
    for pair in pairs:
        header, _, column = pair.rpartition("=")
        if not header.strip() or not column.strip():
            raise click.BadParameter('Write it as "HEADER=column", such as "Criteria=must_include".')
        mapping[header.strip()] = column.strip()
    return mapping or None


bank_argument = click.argument("bank", required=False)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and all else on stderr."
)
run_option = click.option(
    "--run", metavar="RUN", help="A run's number, or a model's name. Default: the latest run."
)
reading_options = together(
    click.option("--tab", multiple=True, metavar="NAME", help="Read cases from this tab only. Repeatable."),
    click.option(
        "--map",
        multiple=True,
        metavar='"HEADER=column"',
        callback=parse_map,
        help="Say what a header means. Repeatable.",
    ),
)
selection_options = together(
    click.option("--case", multiple=True, metavar="ID", help="Only this case. Repeatable."),
    click.option("--domain", multiple=True, metavar="NAME", help="Only cases of this domain. Repeatable."),
    click.option("--tag", multiple=True, metavar="NAME", help="Only cases with this tag. Repeatable."),
    click.option(
        "--suite", metavar="NAME", help="A freshness view, such as fresh-90d, or a suite of casebook.toml."
    ),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N cases."),
)


def open_context(bank: str | None, watch: "Callable[[Progress], None] | None" = None) -> "Context":
    from casebook.context import Context

    return Context(bank, notify=warn, watch=watch)


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line. Whatever it quotes is shown as text, and never obeyed by the terminal."""
    click.echo(styled(text, **style), err=err)


def styled(text: str, **style: Any) -> str:
    from casebook.text import printable

    return click.style(printable(text), **style) if style else printable(text)


def warn(message: str) -> None:
    say(f"Warning: {message}", err=True, fg="yellow")


def print_json(result: object) -> None:
    """Always UTF-8, whatever the terminal's encoding."""
    import msgspec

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
