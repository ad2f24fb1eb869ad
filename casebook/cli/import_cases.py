"""`casebook import`."""

from datetime import datetime
from typing import Any

import click

from casebook.cli.common import workspace
from casebook.cli.flags import destination_flag, dry_run_flag, flags, json_flag
from casebook.options import SCENARIOS, MapOptions

_DAY = click.DateTime(["%Y-%m-%d"])


@click.command("import")
@click.argument("source")
@click.option("--into", metavar="BANK", help="The bank that gets the cases. It is made if need be.")
@click.option("--format", metavar="NAME", help="The source's format, where casebook tells it wrong.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Only cases published on or after this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Only cases published on or before this day.")
@click.option(
    "--clone",
    metavar="FOLDER",
    help="For SWE-bench: a git clone, or a folder of clones. For LiveCodeBench Pro: the folder of zips.",
)
@click.option("--scenario", type=click.Choice(SCENARIOS), help="For LiveCodeBench. Default: the file's own.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N cases.")
@destination_flag
@flags(MapOptions)
@dry_run_flag
@json_flag
def command(
    source: str,
    into: str | None,
    since: datetime | None,
    until: datetime | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Add cases from another format.

    Reads promptfoo, Inspect, DeepEval, HealthBench, MT-Bench, LiveCodeBench, HumanEval, MBPP, SWE-bench,
    open-bench, problem packages and other casebook banks. No code in SOURCE is run.
    """
    from casebook.cli.render.new_rows import show_added

    options |= {"since": since and since.date(), "until": until and until.date()}
    return show_added(workspace(into).import_cases(source, **options), as_json)
