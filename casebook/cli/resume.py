"""`casebook resume`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.progress import progress_shown
from casebook.options import LimitOptions


@click.command("resume")
@bank_argument
@click.option(
    "--run", metavar="RUN", help="A run's number, or a model's name. Default: the latest command's runs."
)
@click.option(
    "--verdicts", metavar="FILE", help="""The external judge's replies: JSON Lines of {"id", "reply"}."""
)
@click.option("--judge-name", metavar="NAME", help="Who gave those verdicts, for the record.")
@flags(LimitOptions)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Finish a run: missing answers, ungraded cases, an unwritten tab.

    It uses the run's own cases, settings and endpoints, and pays for nothing twice.
    """
    from casebook.cli.render.report import show_report

    with progress_shown() as on_progress:
        report = workspace(bank).resume(on_progress=on_progress, **options)
    return show_report(report, bank, as_json)
