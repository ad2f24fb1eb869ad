"""Putting the page together: its data, its script and its style, under a policy that allows nothing else."""

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from msgspec import Struct

from casebook.analysis.baselines import baseline_of
from casebook.history.hash_chain import now
from casebook.history.summary import RunSummary
from casebook.i18n import Translator, page_catalog, translate
from casebook.reports.dashboard.blocks import Blocks
from casebook.reports.dashboard.public_data import CaseView, RunView, RunViews, case_views
from casebook.reports.dashboard.standings import BoardView, board_views
from casebook.reports.dashboard.traces import TEXTS_PER_BLOCK, Traces
from casebook.reports.reporter import Reporter, case_result
from casebook.reports.results import Comparison, Confirmation
from casebook.settings import Settings
from casebook.text import digest, printable
from casebook.version import __version__

_SCRIPTS = (
    "data", "words", "state_and_dom", "comparison", "findings", "conclusion", "charts", "summary",
    "standings", "highlights", "rules", "flips", "grid", "transcript", "marks", "trace", "address", "main",
)  # fmt: skip
_STYLES = ("page", "sections", "narrow_and_print")
# With the figures and the pictures, these keep a page under 15 MiB and quick to write.
MOST_TRACE_BYTES, MOST_TRACED_SAMPLES = 7 * 2**20, 10_000


class PageOptions(Struct, kw_only=True):
    name: str  # a redacted page shows it too
    opening: RunSummary
    language: str
    redact: bool
    every_run: bool


class Page(Struct):
    pieces: Iterator[str]
    runs_in_full: int


class PageData(Struct, kw_only=True):
    name: str
    history: str  # under which a browser keeps a reader's marks
    made_at: str
    version: str
    language: str
    redacted: bool
    marks_damaged: bool
    opening_run: int
    cases: list[CaseView]
    runs: list[RunView]
    boards: list[BoardView]
    confirmations: dict[str, dict[int, Confirmation]]  # by "baseline-run", and the case's place
    texts_per_block: int
    chinese: Mapping[str, str]


def render(
    reporter: Reporter, confirmed: Sequence[Comparison], settings: Settings, root: Path, options: PageOptions
) -> Page:
    """`confirmed` are the comparisons whose flips were asked again."""
    cases, blocks = case_views(reporter), Blocks()
    views = RunViews(reporter.summaries, cases)
    traces = None if options.redact else Traces(views.places, root, blocks)
    in_full = _fill_in(reporter, views, traces, blocks, options)
    if traces:
        traces.finish(settings.categories)
    script = "\n".join(_asset(f"{part}.js") for part in _SCRIPTS)
    style = "\n".join(_asset(f"{part}.css") for part in _STYLES)
    boards = board_views(reporter, settings, in_full)
    figures = PageData(
        name=printable(options.name),
        history=digest(reporter.summaries[0].header.id),
        made_at=now(),
        version=__version__,
        language=options.language,
        redacted=options.redact,
        marks_damaged=bool(reporter.damaged()),
        opening_run=options.opening.number,
        cases=list(cases.values()),
        runs=list(views.by_number.values()),
        boards=boards,
        confirmations={
            f"{each.baseline}-{each.run}": {
                views.places[flip.id]: flip.confirmation for flip in each.flips if flip.confirmation
            }
            for each in confirmed
        },
        texts_per_block=TEXTS_PER_BLOCK,
        chinese=_chinese(boards),
    )
    blocks.add("figures", figures)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pieces = environment.from_string(_asset("page.html")).generate(
        plain=_without_scripts(figures),
        figures=figures,
        blocks=blocks.elements,
        script=Markup(script),
        style=Markup(style),
        script_hash=_hash(script),
        style_hash=_hash(style),
    )
    return Page(pieces, len(in_full))


def _fill_in(
    reporter: Reporter, views: RunViews, traces: Traces | None, blocks: Blocks, options: PageOptions
) -> list[RunSummary]:
    """Read journals until the page is full. The opening run and its baseline are always read."""
    newest = reporter.summaries[::-1]
    needed = [options.opening, baseline_of(options.opening.header, reporter.summaries)]
    last = [each for each in newest if each.header.command == newest[0].header.command]
    wanted = [
        *needed,
        *(each for run in last for each in (run, baseline_of(run.header, reporter.summaries))),
        *reversed({each.header.model: each for each in reporter.summaries}.values()),
        *newest,
    ]
    read, samples = [], 0
    for summary in {each.number: each for each in wanted if each}.values():
        samples += len(summary.outcomes)
        is_full = blocks.size > MOST_TRACE_BYTES or samples > MOST_TRACED_SAMPLES
        if is_full and not options.every_run and not any(summary is each for each in needed):
            break
        run = reporter.history.load(summary.number)
        results = [case_result(run, outcome) for outcome in summary.outcomes]
        views.fill_in(run, results)
        if traces:
            traces.add(summary, run, results)
        read.append(summary)
    return read


def _chinese(boards: Sequence[BoardView]) -> dict[str, str]:
    """The part of the catalogue that this page uses, so that its language switch needs no network."""
    table = page_catalog("zh", "dashboard")
    stored = (text for board in boards for text in (*board.settings, *board.differences.values()))
    return table | {text: translate(text, "zh") for text in stored}


def _without_scripts(figures: PageData) -> dict[str, str]:
    _ = Translator(figures.language)
    return {
        "advice": _("Open this file in a browser with JavaScript to see the charts and the cases."),
        "run": _("Run"),
        "model": _("Model"),
        "rate": _("Pass rate"),
        "interval": _("95% interval"),
        "ungraded": _("Ungraded"),
        "screening": _("* Graded by the local judge, which is for screening only."),
        "damaged": _("journal changed"),
    }


def _asset(name: str) -> str:
    return (files("casebook.reports.dashboard") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
