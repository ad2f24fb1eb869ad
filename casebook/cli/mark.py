"""`casebook mark`."""

from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import bank_argument, json_flag, run_flag
from casebook.cli.render.terminal import _, say, show


@click.command("mark")
@bank_argument
@run_flag
@click.option("--case", required=True, metavar="ID", help="The case whose answer is marked.")
@click.option("--verdict", metavar="VERDICT", help='Pass, Fail, "Bad case", or Agree to confirm the graders.')
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Which answer, where the run has repeats."
)
@click.option(
    "--category", metavar="NAME", help="The cause of the failure: a Bloom category, or one of [categories]."
)
@click.option("--note", metavar="TEXT", help="Why, in your own words.")
@click.option("--reviewer", metavar="NAME", help="Who says so.")
@json_flag
def command(bank: str | None, as_json: bool, **options: Any) -> int:
    """Record one mark, as a row of the score tab would."""
    marked = workspace(bank).mark(**options)
    done = _("Recorded the mark.") if marked.added else _("That mark is recorded already.")
    line = _.sentences(
        done,
        _(
            "In run {run}, {id} counts as: {status}.",
            run=marked.run,
            id=marked.id,
            status=_.message(marked.status),
        ),
    )
    return show(marked, as_json, lambda _result: say(line))
