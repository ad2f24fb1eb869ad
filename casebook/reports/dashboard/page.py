"""Putting the page together: its data, its script and its style, under a policy that allows nothing else."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

import msgspec
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from msgspec import Struct

from casebook.history.hash_chain import now
from casebook.reports.dashboard.public_data import CaseView, RunView, Wording, case_views, run_view
from casebook.reports.dashboard.standings import BoardView, board_views
from casebook.reports.dashboard.traces import TEXTS_PER_BLOCK, Traces
from casebook.reports.reporter import Reporter
from casebook.reports.results import RunReport
from casebook.reports.sentences import CATEGORY_HELP, CAUSES, CHINESE_WORDS, Sentences
from casebook.settings import Settings
from casebook.text import printable
from casebook.version import __version__

_SCRIPTS = (
    "state_and_dom",
    "charts",
    "summary",
    "standings",
    "highlights",
    "flips",
    "grid",
    "transcript",
    "trace",
    "main",
)
_STYLES = ("page", "sections", "narrow_and_print")


class PageData(Struct, kw_only=True):
    name: str
    made_at: str
    version: str
    language: str
    redacted: bool
    opening_run: int
    cases: list[CaseView]
    runs: list[RunView]
    boards: list[BoardView]
    texts_per_block: int
    chinese_words: dict[str, str]
    causes: dict[str, Wording]
    category_help: dict[str, Wording]


def render(
    reporter: Reporter,
    reports: Iterable[RunReport],
    settings: Settings,
    *,
    root: Path,
    name: str,
    opening_run: int,
    language: str,
    redact: bool,
) -> Iterator[str]:
    """The page, piece by piece, from a report for each run. A redacted page shows `name` too."""
    runs = [reporter.load(summary) for summary in reporter.summaries]
    cases = case_views(runs)
    traces = None if redact else Traces({case_id: place for place, case_id in enumerate(cases)}, root)
    figures = PageData(
        name=printable(name),
        made_at=now(),
        version=__version__,
        language=language,
        redacted=redact,
        opening_run=opening_run,
        cases=list(cases.values()),
        runs=[],
        boards=board_views(reporter, settings),
        texts_per_block=TEXTS_PER_BLOCK,
        chinese_words=CHINESE_WORDS,
        causes={str(cause): wording for cause, wording in CAUSES.items()},
        category_help={str(category): wording for category, wording in CATEGORY_HELP.items()},
    )
    for report, summary, run in zip(reports, reporter.summaries, runs, strict=True):
        figures.runs.append(run_view(report, summary, run, cases))
        if traces:
            traces.add(report, run)
    script = "\n".join(_asset(f"{part}.js") for part in _SCRIPTS)
    style = "\n".join(_asset(f"{part}.css") for part in _STYLES)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["data"] = _data
    return environment.from_string(_asset("page.html")).generate(
        say=Sentences(language),
        figures=figures,
        blocks=traces.blocks() if traces else (),
        script=Markup(script),
        style=Markup(style),
        script_hash=_hash(script),
        style_hash=_hash(style),
    )


def _asset(name: str) -> str:
    return (files("casebook.reports.dashboard") / "assets" / name).read_text(encoding="utf-8")


def _data(value: object) -> Markup:
    """JSON with no `<`, so that nothing in it can end its element or open a comment.

    Jinja's own `tojson` spells each Chinese character in six bytes, and is slow at this size.
    """
    return Markup(msgspec.json.encode(value).replace(b"<", b"\\u003c").decode())


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
