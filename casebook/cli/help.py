"""Help and usage errors in the reader's language. click makes them in English, and wraps only at spaces."""

import inspect
import re
from collections.abc import Iterable, Iterator

import click

from casebook.cli.render.terminal import _, columns_in
from casebook.i18n import translatable

# Those of click's own messages that casebook's commands can give.
_CLICKS = (
    translatable("Options"),
    translatable("Show this message and exit."),
    translatable("Show the version and exit."),
    translatable("Missing command."),
    translatable("Missing argument {name}."),
    translatable("Missing option {name}."),
    translatable("Missing option {name}. Choose from:\n\t{choices}"),
    translatable("No such command {name}."),
    translatable("No such option {name}."),
    translatable("No such option: {name}"),
    translatable("Did you mean {name}?"),
    translatable("(Did you mean one of: {names}?)"),
    translatable("Got unexpected extra argument ({arguments})"),
    translatable("Got unexpected extra arguments ({arguments})"),
    translatable("Option {name} does not take a value."),
    translatable("Option {name} requires an argument."),
    translatable("Invalid value: {problem}"),
    translatable("Invalid value for {name}: {problem}"),
    translatable("{value} is not one of {choices}."),
    translatable("{value} is not in the range {range}."),
    translatable("{value} is not a valid integer."),
    translatable("{value} is not a valid integer range."),
    translatable("{value} is not a valid float."),
    translatable("{value} is not a valid float range."),
    translatable("[required]"),
    translatable("[{range}; required]"),
)
_WIDEST_TERM = 30
# A line may break after a space or a wide character, but not before closing punctuation.
_PIECE = re.compile(r"[（“]*(?:[!-~]+|\S)[，。；：、）”？]*\s*")


class TranslatedHelp(click.HelpFormatter):
    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        self.write(_("Usage: {command} {arguments}", command=prog, arguments=args) + "\n")

    def write_heading(self, heading: str) -> None:
        self.write(" " * self.current_indent + _("{heading}:", heading=_.message(heading)) + "\n")

    def write_text(self, text: str) -> None:
        indent = " " * self.current_indent
        for index, paragraph in enumerate(text.split("\n\n")):
            self.write("\n" * bool(index))
            for given in _translated(paragraph).lstrip("\b ").split("\n"):
                for line in _wrapped(given, self.width - len(indent)):
                    self.write(f"{indent}{line}\n")

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        rows, indent = list(rows), " " * self.current_indent
        first = min(max(len(term) for term, _text in rows), _WIDEST_TERM) + col_spacing
        for term, text in rows:
            if len(term) + col_spacing > first:
                self.write(f"{indent}{term}\n")
                term = ""
            described = " ".join(map(_translated, text.split("  ")))
            for line in _wrapped(described, max(self.width - first - len(indent), 20)):
                self.write(f"{indent}{term:<{first}}{line}".rstrip() + "\n")
                term = ""


def summary_of(command: click.Command) -> str:
    """The first sentence of its help."""
    if _.language == "en":
        return command.get_short_help_str(90)
    return _translated(inspect.cleandoc(command.help or "").partition("\n\n")[0]).partition("。")[0]


def show_usage_error(error: click.ClickException) -> None:
    if _.language == "en" or isinstance(error, click.exceptions.NoArgsIsHelpError):
        error.show()
        return
    if isinstance(error, click.UsageError) and error.ctx:
        hint = _("Try '{command} --help' for help.", command=error.ctx.command_path)
        click.echo(f"{error.ctx.get_usage()}\n{hint}\n", err=True)
    click.echo(_("Error: {problem}", problem=_.message(error.format_message())), err=True)


def _translated(paragraph: str) -> str:
    return _.message(" ".join(paragraph.split()))


def _wrapped(text: str, width: int) -> Iterator[str]:
    line = ""
    for piece in _PIECE.findall(text):
        if line and columns_in(line + piece.rstrip()) > width:
            yield line.rstrip()
            line = ""
        line += piece
    yield line
