"""`casebook calibrate`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, flags, json_flag
from casebook.cli.render.progress import progress_shown
from casebook.cli.render.terminal import show, warn
from casebook.options import CalibrateOptions


@click.command("calibrate")
@bank_argument
@click.option(
    "--judge", multiple=True, metavar="NAME", help="A judge to measure: a model, or `local`. Repeatable."
)
@click.option("--labels", metavar="FILE", help="JSON Lines of people's labels, in place of a bank's marks.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N marks or labels.")
@flags(CalibrateOptions)
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Measure how well a judge agrees with people.

    With no --judge, the recorded verdicts are held against colleagues' marks, and no call is made. Here
    several judges make no panel: each is measured alone, on the same answers.
    """
    from casebook.cli.render.calibration import print_calibration

    with progress_shown() as on_progress:
        calibration = workspace(bank).calibrate(on_progress=on_progress, **options)
    for warning in calibration.warnings:
        warn(warning)
    return show(calibration, as_json, print_calibration)
