"""The `casebook` command: find the subcommand, and turn whatever stops it into a message and an exit code."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from casebook.cli.common import print_json, say
from casebook.version import __version__

# Each is loaded only when it is used.
SECTIONS = {
    "Set up": {"init": "starting", "doctor": "starting"},
    "Keep the bank": {
        "check": "checking",
        "sync": "checking",
        "capture": "growing",
        "import": "growing",
        "generate": "growing",
        "freeze": "freezing",
    },
    "Run": {"run": "running", "resume": "running", "regrade": "running", "royale": "royale"},
    "Read the results": {
        "report": "reading",
        "compare": "comparing",
        "history": "reading",
        "leaderboard": "ranking",
        "triage": "triaging",
        "calibrate": "calibrating",
        "export": "exporting",
        "verify": "reading",
    },
}
_MODULES = {command: module for section in SECTIONS.values() for command, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"casebook.cli.{_MODULES[cmd_name]}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in section]
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:<11}", each.get_short_help_str(90)) for name, each in commands if each]
                )


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="casebook")
def casebook() -> None:
    """Keep a private LLM benchmark in a spreadsheet.

    Start with `casebook init`. BANK is an .xlsx, .csv or .json file or a Google Sheets link, and may be left
    out where casebook.toml names it.

    Exit codes: 0 done; 1 a gate failed; 2 bad input; 3 incomplete, so run `casebook resume`; 130 interrupted.
    """


def main() -> NoReturn:
    # A run makes millions of small objects and next to no cycles.
    gc.set_threshold(50_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = casebook.main(prog_name="casebook", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        _stop([error.format_message()], error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted. What was recorded is safe, and `casebook resume` finishes a run.", err=True)
        sys.exit(130)
    except Exception as error:
        _refuse(error)
    sys.exit(code if isinstance(code, int) else 0)


def _refuse(error: Exception) -> NoReturn:
    from casebook.errors import CasebookError, Fault, Unwritable

    if isinstance(error, CasebookError):
        problems = list(error.problems)
    elif isinstance(error, Fault | Unwritable):
        problems = [str(error)]
    elif isinstance(error, MemoryError):
        problems = ["There is not enough memory. Split the bank or the answers into smaller files."]
    elif isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        problems = [
            f"{place}{error.strerror or error}. Check the path, its permissions and the disk's free space."
        ]
    elif os.environ.get("CASEBOOK_DEBUG"):
        raise error
    else:
        problems = [f"casebook itself failed: {error!r}. Set CASEBOOK_DEBUG=1 to see where, and report it."]
    for problem in problems:
        say(f"Error: {problem}", err=True, fg="red")
    _stop(problems, 2)


def _stop(problems: list[str], code: int) -> NoReturn:
    if "--json" in sys.argv:
        from casebook.text import storable

        print_json({"errors": [storable(problem) for problem in problems]})
    sys.exit(code)
