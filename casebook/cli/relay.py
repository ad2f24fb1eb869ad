"""`casebook relay`."""

import sys
from pathlib import Path
from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.progress import progress_shown
from casebook.cli.render.terminal import show
from casebook.errors import CasebookError
from casebook.options import LimitOptions, RelayOptions, flag, options_of


@click.command("relay")
@bank_argument
@click.option("--model", metavar="NAME", help="Start a run that this assistant answers. It is only a label.")
@click.option("--assistant", is_flag=True, help="With --model: the assistant runs these commands itself.")
@click.option("--replies", metavar="FILE", help="Take the replies to a batch, as pasted. `-` reads stdin.")
@click.option("--batched", is_flag=True, help="These answers were not each given in a fresh session.")
@click.option("--judge-name", metavar="NAME", help="Who gave these verdicts, for the record.")
@click.option("--batch", type=click.IntRange(1), metavar="N", help="Requests in a batch. Default: 10.")
@click.option(
    "--run", metavar="RUN", help="Default: the run with open questions, or the latest command's runs."
)
@click.option("--give-up", is_flag=True, help="Leave ungraded what still lacks its answer, or its verdict.")
@flags(RelayOptions)
@json_flag
def command(bank: str | None, model: str | None, batch: int | None, as_json: bool, **given: Any) -> int:
    """Run the bank through a chat window or an assistant, with no API key.

    Each call prints the next batch: the blind questions first, then the judge's requests, and last the
    results. It exits with 3 until then. It also serves a run that has --judge external.
    """
    from casebook.cli.render.relay import print_relay

    given = {name: value for name, value in given.items() if value is not None and value is not False}
    only_at_start = {"assistant", *options_of(RelayOptions)} - options_of(LimitOptions).keys()
    if model is None and (astray := given.keys() & only_at_start):
        raise CasebookError(f"{flag(min(astray))} serves only to start a run. Add --model, or leave it out.")
    if model is not None and (astray := given.keys() - only_at_start - options_of(LimitOptions).keys()):
        raise CasebookError(
            f"--model starts a new run, and {flag(min(astray))} goes on with one. Give only one."
        )
    if "replies" in given:
        given["replies"] = _read(given["replies"])
    with progress_shown() as on_progress:
        if model is None:
            step = workspace(bank).relay(batch=batch, on_progress=on_progress, **given)
        else:
            step = workspace(bank).start_relay(model, batch=batch, **given)
    return show(step, as_json, lambda _step: print_relay(step, bank))


def _read(name: str) -> str:
    from casebook.files import decode, read_text

    return decode(sys.stdin.buffer.read(), "stdin") if name == "-" else read_text(Path(name).expanduser())
