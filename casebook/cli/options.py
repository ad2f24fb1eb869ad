"""The options that the commands which run, grade and compare have in common."""

import click

from casebook.cli.common import together


def _rate(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    rate = round(number / 100, 12) if text.endswith("%") or number > 1 else number
    if not 0 <= rate <= 1:
        raise ValueError(f'"{text}" is not a rate. Write it as 0.8, 80 or 80%.')
    return rate


COUNT = click.IntRange(1)
POSITIVE = click.FloatRange(0, min_open=True)

sampling_options = together(
    click.option("--repeat", type=COUNT, metavar="N", help="Ask each case N times."),
    click.option(
        "--temperature",
        type=click.FloatRange(0),
        metavar="T",
        help="For answers, not for judging. Default: none is sent.",
    ),
    click.option("--max-tokens", type=COUNT, metavar="N", help="The longest answer. Default: none is sent."),
)
judge_options = together(
    click.option(
        "--judge", multiple=True, metavar="NAME", help="A model, `local`, or in a run `peers`. Repeatable."
    ),
    click.option("--judge-api-base", metavar="URL", help="The judges' endpoint. Models never use it."),
    click.option(
        "--judge-api-key-env", metavar="VARIABLE", help="The variable that holds that endpoint's API key."
    ),
    click.option(
        "--judge-calls",
        type=click.Choice(["per-answer", "per-rule"]),
        help="One judge call for each answer (the default), or for each rule.",
    ),
)
sandbox_option = click.option(
    "--sandbox",
    type=click.Choice(["auto", "bubblewrap", "docker", "none"]),
    help="Where code runs. `auto`, the default, never picks `none`.",
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Test programs on a Dask cluster. `local` starts one here."
)
bound_options = together(
    click.option(
        "--concurrency", type=COUNT, metavar="N", help="Requests in flight, judges' included. Default: 8."
    ),
    click.option(
        "--timeout", type=POSITIVE, metavar="SECONDS", help="The wait for one request. Default: 300."
    ),
    click.option(
        "--max-cost", type=click.FloatRange(0), metavar="USD", help="Stop before spending more than this."
    ),
)
tab_options = together(
    click.option(
        "--scores",
        metavar="FILE",
        help="The workbook that gets the score tab. Default: the bank, or else <bank>.scores.xlsx.",
    ),
    click.option("--no-tab", is_flag=True, default=None, help="Add no score tab."),
)
gate_options = together(
    click.option(
        "--baseline", metavar="RUN", help="The run to compare with. Default: the model's run before."
    ),
    click.option(
        "--min-pass-rate", type=_rate, metavar="R", help="Exit with 1 below this pass rate: 0.8, 80 or 80%."
    ),
    click.option("--fail-on-regression", is_flag=True, default=None, help="Exit with 1 if a case broke."),
)
