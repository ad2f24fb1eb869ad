"""The `casebook` command: find the subcommand, and turn whatever stops it into a message and an exit code."""

import gc
import os
import sys
from importlib import import_module
from typing import NoReturn, cast

import click

from casebook.cli.help import TranslatedHelp, show_usage_error, summary_of
from casebook.cli.render.terminal import _, choose_language, for_this_bank, print_json, say
from casebook.cli.streams import guard_streams, lost_output
from casebook.errors import CasebookError, Fault, Unwritable
from casebook.exit_codes import BAD_INPUT, DONE, INTERRUPTED
from casebook.i18n import translatable
from casebook.text import storable
from casebook.version import __version__

SECTIONS = {
    translatable("Set up"): ["app", "init", "connect", "doctor"],
    translatable("Keep the bank"): ["check", "sync", "capture", "import", "generate", "freeze"],
    translatable("Run"): ["run", "resume", "regrade", "royale"],
    translatable("Use an assistant"): ["relay", "mcp"],
    translatable("Read the results"): ["report", "compare", "history", "leaderboard", "export", "verify"],
    translatable("Review"): ["triage", "mark", "calibrate", "archive"],
    translatable("Work as a team"): ["merge"],
}
_ONLY_PRINT = ("doctor", "check", "report", "compare", "history", "leaderboard", "verify", "calibrate")


class _Commands(click.Group):
    """Each is `command` in the module of its name, which is loaded only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_cases" if cmd_name == "import" else cmd_name
        return cast(click.Command, import_module(f"casebook.cli.{module}").command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in section]
            with formatter.section(title):
                formatter.write_dl([(f"{name:<11}", summary_of(each)) for name, each in commands if each])


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="casebook")
def casebook() -> None:
    """Keep a private LLM benchmark in a spreadsheet.

    Start with `casebook init`. BANK is an .xlsx, .csv or .json file or a Google Sheets or Lark link, and may
    be left out where casebook.toml names it.

    Exit codes: 0 done; 1 a gate failed; 2 bad input; 3 incomplete, so run `casebook resume`; 130 interrupted.
    """


def main() -> NoReturn:
    # A run makes millions of small objects and next to no cycles.
    gc.set_threshold(50_000, 50, 100)
    guard_streams()
    try:
        choose_language()
        if _.language != "en":
            click.Context.formatter_class = TranslatedHelp
        code = casebook.main(prog_name="casebook", standalone_mode=False)
    except click.ClickException as error:
        show_usage_error(error)
        _stop([error.format_message()], error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        say(_("Interrupted. What was recorded is safe, and `casebook resume` finishes a run."), err=True)
        sys.exit(INTERRUPTED)
    except Exception as error:
        _refuse(error)
    if lost := lost_output():
        say(
            _("The output could not be written: {strerror}.", strerror=_.message(lost.strerror or "")),
            err=True,
            fg="yellow",
        )
        code = code or (BAD_INPUT if sys.argv[1] in _ONLY_PRINT else DONE)
    gc.freeze()  # or Python would walk every object once more as it exits
    sys.exit(code or DONE)


def _refuse(error: Exception) -> NoReturn:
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
        say(_("Error: {problem}", problem=for_this_bank(problem)), err=True, fg="red")
    _stop(problems, BAD_INPUT)


def _stop(problems: list[str], code: int) -> NoReturn:
    if "--json" in sys.argv:
        print_json({"errors": [storable(problem) for problem in problems]})
    sys.exit(code)
