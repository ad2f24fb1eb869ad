"""The half of the page that may be shown to anyone, and all that a redacted page holds.

This is an allow-list. A field is a number, a word of casebook's own, or one of these names: a case's id, a
domain, a model, a judge, a prompt version, an environment, a frozen version. Other text goes in `traces`.
"""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.baselines import short_name
from casebook.analysis.flips import Cause
from casebook.analysis.pass_rates import CaseState, case_state, headline, tally
from casebook.history.records import Stage
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary, Status, by_case
from casebook.prompts import Usage
from casebook.reports.results import CaseResult, Change, Comparison, Confirmation, RunReport
from casebook.reports.review_priority import certainty
from casebook.reports.sentences import Sentences, dollars, percent
from casebook.text import printable

Wording = tuple[str, str]  # in English and in Chinese

_FAULTS: dict[Stage | None, Wording] = {
    "answer": ("the model gave no answer.", "模型没有给出回答。"),
    "test": ("the tests could not be run.", "测试无法运行。"),
    "judge": ("the judge gave no verdict.", "评委没有给出判定。"),
    None: ("the run stopped before it got there.", "运行提前停止。"),
}


class Rate(Struct):
    """Worded here, so that the page rounds as the terminal and the score tab do."""

    value: float
    low: float
    high: float
    text: str
    interval: str


class DomainRate(Struct):
    domain: str
    rate: Rate | None
    cases: int


class Sample(Struct, omit_defaults=True, gc=False):
    status: Status
    graders: Status | None = None  # their own verdict, where a mark overruled it
    score: float | None = None
    category: str | None = None
    marked: bool = False
    conflict: bool = False
    needs_review: bool = False
    cut_off: bool = False
    verdict: str | None = None
    tests_passed: int | None = None
    tests_total: int | None = None
    cpu_ms: int | None = None
    memory_kb: int | None = None
    attempts: int | None = 1
    usage: Usage | None = None
    judge_usage: Usage | None = None


class GridCell(Struct, omit_defaults=True, gc=False):
    """One case in one run."""

    state: CaseState
    samples: list[Sample]
    change: Change | None = None
    not_comparable: str | None = None


class FlipView(Struct):
    place: int
    change: Change
    cause: Cause
    confirmation: Confirmation | None


class ComparisonView(Struct):
    baseline: int
    broke: int
    fixed: int
    summary: Wording
    noise: Wording
    flips: list[FlipView]


class Cost(Struct):
    total: str
    thousand: float  # for 1,000 answers, since runs differ in size
    thousand_text: str


class RunView(Struct, kw_only=True):
    number: int
    place_in_time: tuple[int, int]
    started_at: str
    model: str
    short_name: str
    prompt_version: str
    mode: str
    regrade_of: int | None
    selection: bool
    screening_only: bool
    damaged: bool
    title: Wording
    summary: Wording
    clusters: Wording
    cautions: list[Wording]
    rate: Rate | None
    counts: dict[Status, int]
    categories: dict[str, int]
    domains: list[DomainRate]
    cost: Cost | None
    judge_cost: str | None
    comparison: ComparisonView | None
    cells: dict[int, GridCell]  # by the case's place


class CaseView(Struct):
    id: str
    domain: str
    synthetic: bool


def worded(sentence: Callable[[Sentences], str]) -> Wording:
    return printable(sentence(Sentences("en"))), printable(sentence(Sentences("zh")))


def rate_of(value: float | None, interval: tuple[float, float] | None) -> Rate | None:
    if value is None or interval is None:
        return None
    return Rate(value, *interval, percent(value), "–".join(map(percent, interval)))


def case_views(runs: Sequence[Run]) -> dict[str, CaseView]:
    """Every case that ever ran, as its latest run had it, in the order of the latest whole run."""
    cases: dict[str, CaseView] = {}
    spellings: dict[str, str] = {}  # `Law` and `law` are one domain, as they are to --domain
    for run in sorted(runs, key=lambda run: (run.header.selection, -run.header.number)):
        for case_id, snapshot in run.cases.items():
            if case_id not in cases:
                domain = printable(snapshot.case.domain or "")
                domain = spellings.setdefault(domain.casefold(), domain)
                cases[case_id] = CaseView(printable(case_id), domain, snapshot.case.synthetic)
    return cases


def run_view(report: RunReport, summary: RunSummary, run: Run, cases: Mapping[str, CaseView]) -> RunView:
    places = {case_id: place for place, case_id in enumerate(cases)}
    return RunView(
        number=report.run,
        place_in_time=summary.header.place_in_time,
        started_at=report.started_at,
        model=printable(report.model),
        short_name=printable(short_name(summary.header)),
        prompt_version=printable(report.prompt_version or ""),
        mode=report.mode,
        regrade_of=report.regrade_of,
        selection=summary.header.selection,
        screening_only=report.screening_only,
        damaged=bool(summary.damage),
        title=worded(lambda say: say.title(report)),
        summary=worded(
            lambda say: " ".join([say.pass_rate(report), *say.overruled(report), *say.synthetic(report)])
        ),
        clusters=worded(lambda say: " ".join([say.clusters(report), *say.retrieval(report)])),
        cautions=list(zip(*(_cautions(report, run, Sentences(each)) for each in ("en", "zh")), strict=True)),
        rate=rate_of(report.pass_rate, report.interval),
        counts={
            "pass": report.passed,
            "fail": report.failed,
            "undecided": report.undecided,
            "ungraded": report.ungraded,
            "excluded": report.excluded,
        },
        categories=report.categories,
        domains=_domain_rates(summary, cases),
        cost=_cost(report.cost_usd, len(run.answers)),
        judge_cost=None if report.judge_cost_usd is None else dollars(report.judge_cost_usd),
        comparison=_comparison(report.comparison, places) if report.comparison else None,
        cells=_cells(report, summary, places),
    )


def _cautions(report: RunReport, run: Run, say: Sentences) -> list[str]:
    """A fault's own words may quote an answer or an endpoint, so only its stage is named."""
    results = list(report.results)
    for index, result in enumerate(results):
        if result.status == "ungraded":
            fault = run.faults.get((result.id, result.sample))
            results[index] = replace(result, fault=say(*_FAULTS[fault.stage if fault else None]))
    cautions = say.cautions(replace(report, results=results))
    if run.chain.damage:
        cautions.insert(
            0,
            say(
                "This run's journal has been changed, so its figures are unsound. Run `casebook verify`.",
                "本次运行的记录被改动过，数据不可信。请运行 `casebook verify`。",
            ),
        )
    if run.header.selection:
        cautions.append(say("This run covered only some of the cases.", "本次只运行了部分用例。"))
    return cautions


def _cost(total: float | None, answers: int) -> Cost | None:
    if total is None or not answers:
        return None
    thousand = 1000 * total / answers
    return Cost(dollars(total), thousand, dollars(thousand))


def _domain_rates(summary: RunSummary, cases: Mapping[str, CaseView]) -> list[DomainRate]:
    grouped: dict[str, list[Outcome]] = {}
    for outcome in headline(summary.outcomes):
        grouped.setdefault(cases[outcome.id].domain, []).append(outcome)
    tallies = {domain: tally(outcomes) for domain, outcomes in grouped.items()}
    return [
        DomainRate(domain, rate_of(each.pass_rate, each.interval), each.cases)
        for domain, each in tallies.items()
    ]


def _comparison(comparison: Comparison, places: Mapping[str, int]) -> ComparisonView:
    return ComparisonView(
        baseline=comparison.baseline,
        broke=len(comparison.broke),
        fixed=len(comparison.fixed),
        summary=worded(lambda say: say.flips(comparison)),
        noise=worded(lambda say: certainty(comparison, say)),
        flips=[
            FlipView(places[flip.id], flip.change, flip.cause, flip.confirmation) for flip in comparison.flips
        ],
    )


def _cells(report: RunReport, summary: RunSummary, places: Mapping[str, int]) -> dict[int, GridCell]:
    apart = report.comparison.not_comparable if report.comparison else {}
    cells = {
        places[case_id]: GridCell(case_state(outcomes), [], not_comparable=apart.get(case_id))
        for case_id, outcomes in by_case(summary.outcomes).items()
    }
    for result in report.results:
        cell = cells[places[result.id]]
        cell.change = result.change
        cell.samples.append(_sample(result))
    return cells


def _sample(result: CaseResult) -> Sample:
    return Sample(
        status=result.status,
        graders=None if result.graded_status == result.status else result.graded_status,
        score=result.score,
        category=result.category,
        marked=bool(result.reviews),
        conflict=result.reviews_conflict,
        needs_review=result.needs_review,
        cut_off=result.cut_off,
        verdict=result.verdict,
        tests_passed=result.tests_passed,
        tests_total=result.tests_total,
        cpu_ms=result.cpu_ms,
        memory_kb=result.memory_kb,
        attempts=result.attempts,
        usage=result.usage,
        judge_usage=result.judge_usage,
    )
