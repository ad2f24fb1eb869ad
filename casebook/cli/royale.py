"""`casebook royale`."""

import shlex
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.progress import progress_shown
from casebook.cli.render.terminal import print_json
from casebook.options import RoyaleOptions


@click.command("royale")
@bank_argument
@click.option("--name", metavar="NAME", help="Start or go on with this tournament. Default: the latest.")
@click.option("--restart", is_flag=True, help="Start again from round 1. Earlier rounds stay in history.")
@flags(RoyaleOptions)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Play one round of a tournament, and eliminate the last model.

    Unless a judge is named, the models judge each other, so each is sent the cases' rules after answering.
    Call it again to finish an open round or to play the next. It remembers the models and how they are asked.
    """
    from casebook.cli.render.royale import print_standings

    with progress_shown() as on_progress:
        result = workspace(bank).royale(on_progress=on_progress, **options)
    words = [
        "casebook",
        "royale",
        *([bank] if bank else []),
        *(["--name", result.name] if result.name else []),
    ]
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        print_standings(result, shlex.join(words))
    if as_json:
        print_json(result)
    return result.exit_code
