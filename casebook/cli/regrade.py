"""`casebook regrade`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag, run_flag
from casebook.cli.render.progress import progress_shown
from casebook.options import RegradeOptions


@click.command("regrade")
@bank_argument
@run_flag
@flags(RegradeOptions)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Grade stored answers again, by today's rules or another judge.

    The result is a new run. No model under test is asked. With no --judge, the run's own judges serve.
    """
    from casebook.cli.render.report import show_report

    with progress_shown() as on_progress:
        report = workspace(bank).regrade(on_progress=on_progress, **options)
    return show_report(report, bank, as_json)
