"""The half of the page that may be shown to anyone, and all that a redacted page holds.

This is an allow-list. A field is a number, a word of casebook's own, or one of these names: a case's id, a
domain, a model, a judge, a prompt version, an environment, a frozen version. Other text goes in `traces`.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from casebook.analysis.baselines import baseline_of, distinct_names
from casebook.analysis.flips import sampling_of, trial_settings
from casebook.analysis.marked_verdicts import in_conflict
from casebook.analysis.pass_rates import CaseState, Tally, case_state, headline, tally
from casebook.history.records import RunHeader
from casebook.history.run import Run
from casebook.history.summary import Outcome, RunSummary, Status, by_case
from casebook.prompts import Usage
from casebook.reports.reporter import Reporter, self_judged
from casebook.reports.results import CaseResult
from casebook.reports.sentences import dollars, percent
from casebook.rubrics.scoring import CUT_OFF
from casebook.targets.spec import Relay, SuppliedSpec
from casebook.text import digest, printable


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
    answer: int = 0  # alike for a question's alike answers
    graders: Status | None = None  # their own verdict, where a mark overruled it
    score: float | None = None
    category: str | None = None
    marked: bool = False
    conflict: bool = False
    needs_review: bool = False
    cut_off: bool = False
    verdict: str | None = None
    # The rest is in the journal alone, so only runs in full have it.
    fault_stage: str | None = None
    retrieval: str | None = None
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
    version: tuple[int, int, int]  # of the question, the key and the system prompt
    samples: list[Sample]
    synthetic: bool = False
    terms: tuple[int, int | None, int] | None = None  # the language, the time limit, and the whole


class Setup(Struct, kw_only=True):
    """What comparing needs of a run's settings. Equal numbers stand for equal settings, and 0 for none."""

    model: int
    prompt_text: int
    template: int
    judge: int
    sampling: int
    trial: int
    supplied: bool


class Cost(Struct):
    total: str
    thousand: float  # for 1,000 answers, since runs differ in size
    thousand_text: str


class RunView(Struct, kw_only=True):
    number: int
    place_in_time: tuple[int, int]
    command: int
    baseline: int | None
    started_at: str
    model: str
    short_name: str
    prompt_version: str
    environment: str
    frozen: str
    judges: list[str]
    peers: bool
    mode: str
    regrade_of: int | None
    selection: bool
    screening_only: bool
    self_judged: bool
    unblinded: bool
    relay: Relay | None
    key_seen: bool
    batched: bool = False  # known only of a run in full
    damaged: bool
    blank_answers: int
    in_full: bool = False
    setup: Setup
    rate: Rate | None
    graders_rate: str  # before colleagues' marks
    cases: int
    counts: dict[Status, int]
    synthetic: tuple[int, int] | None  # passed and graded
    categories: dict[str, int]
    domains: list[DomainRate]
    cost: Cost | None
    judge_cost: str | None
    cells: dict[int, GridCell]  # by the case's place


class CaseView(Struct):
    id: str
    domain: str
    synthetic: bool


def rate_of(value: float | None, interval: tuple[float, float] | None) -> Rate | None:
    if value is None or interval is None:
        return None
    return Rate(value, *interval, percent(value), "–".join(map(percent, interval)))


def case_views(reporter: Reporter) -> dict[str, CaseView]:
    """Every case that ever ran, as its latest run had it, in the order of the latest whole run."""
    cases: dict[str, CaseView] = {}
    spellings: dict[str, str] = {}  # `Law` and `law` are one domain, as they are to --domain
    for summary in sorted(reporter.summaries, key=lambda each: (each.header.selection, -each.number)):
        if all(outcome.id in cases for outcome in summary.outcomes):
            continue
        for case_id, snapshot in reporter.history.load(summary.number).cases.items():
            if case_id not in cases:
                domain = printable(snapshot.case.domain or "")
                domain = spellings.setdefault(domain.casefold(), domain)
                cases[case_id] = CaseView(printable(case_id), domain, snapshot.case.synthetic)
    return cases


class _Numbering(dict[Hashable, int]):
    """Numbers in place of hashes, against which a reader could test a guess at an answer."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self) + 1 if value else 0
        return self[value]


class RunViews:
    """Made from summaries, since reading every journal of a long history takes too long."""

    def __init__(self, summaries: Sequence[RunSummary], cases: Mapping[str, CaseView]) -> None:
        self._summaries, self._cases = summaries, cases
        self.places = {case_id: place for place, case_id in enumerate(cases)}
        self._names = distinct_names(summaries)
        self._numbers = _Numbering()
        self._answers = defaultdict[str, _Numbering](_Numbering)  # by question, as an id may change
        self.by_number = {summary.number: self._view(summary) for summary in summaries}

    def fill_in(self, run: Run, results: Sequence[CaseResult]) -> None:
        view = self.by_number[run.header.number]
        view.in_full = True
        view.batched = any(answer.batched for answer in run.answers.values())
        for result in results:
            sample = view.cells[self.places[result.id]].samples[result.sample - 1]
            fault = run.faults.get((result.id, result.sample))
            # A fault's own words may quote an answer or an endpoint, so only its stage is named.
            sample.fault_stage = (fault.stage if fault else "stopped") if result.fault else None
            sample.cut_off, sample.retrieval = result.cut_off, result.retrieval
            sample.tests_passed, sample.tests_total = result.tests_passed, result.tests_total
            sample.cpu_ms, sample.memory_kb = result.cpu_ms, result.memory_kb
            sample.attempts = result.attempts
            sample.usage, sample.judge_usage = result.usage, result.judge_usage

    def _view(self, summary: RunSummary) -> RunView:
        header, own = summary.header, headline(summary.outcomes)
        counts, baseline = tally(own), baseline_of(header, self._summaries)
        apart = tally([each for each in summary.outcomes if each.synthetic])
        graders = counts
        if any(each.marks for each in own):
            graders = tally([replace(each, status=each.graded_status) for each in own])
        has_apart = len(own) < len(summary.outcomes)
        return RunView(
            number=summary.number,
            place_in_time=header.place_in_time,
            command=self._numbers[header.command],
            baseline=baseline.number if baseline else None,
            started_at=header.started_at,
            model=printable(header.model),
            short_name=printable(self._names[header.model]),
            prompt_version=printable(header.answering.prompt_version or ""),
            environment=printable(header.answering.environment or ""),
            frozen=printable(header.frozen or ""),
            judges=[printable(judge.name) for judge in header.grading.judges],
            peers=bool(header.grading.peers),
            mode=header.answering.mode,
            regrade_of=header.regrade_of,
            selection=header.selection,
            screening_only=header.grading.screening_only,
            self_judged=self_judged(header),
            unblinded=header.answering.unblinded,
            relay=header.answering.relay,
            key_seen=isinstance(target := header.answering.target, SuppliedSpec) and target.key_seen,
            damaged=bool(summary.damage),
            blank_answers=header.left_out.get("no answer", 0),
            setup=self._setup(header),
            rate=rate_of(counts.pass_rate, counts.interval),
            graders_rate=percent(graders.pass_rate),
            cases=counts.cases,
            counts=_counts(counts, apart.ungraded if has_apart else 0),
            synthetic=(apart.passed, apart.passed + apart.failed) if has_apart else None,
            categories=counts.categories,
            domains=self._domain_rates(own),
            cost=_cost(summary),
            judge_cost=None if summary.judge_cost_usd is None else dollars(summary.judge_cost_usd),
            cells={self.places[name]: self._cell(each) for name, each in by_case(summary.outcomes).items()},
        )

    def _setup(self, header: RunHeader) -> Setup:
        answering, numbers = header.answering, self._numbers
        return Setup(
            model=numbers[
                digest(answering.target.name, answering.target.model, answering.agent, answering.app)
            ],
            prompt_text=numbers[answering.prompt_text],
            template=numbers[answering.template],
            judge=numbers[header.grading.identity] if header.grading.judges else 0,
            sampling=numbers[digest(sampling_of(answering))],
            trial=numbers[trial_settings(header)],
            supplied=bool(answering.supplied),
        )

    def _cell(self, outcomes: Sequence[Outcome]) -> GridCell:
        first, numbers = outcomes[0], self._numbers
        terms = first.terms
        return GridCell(
            case_state(outcomes),
            (numbers[first.question_hash], numbers[first.key_hash], numbers[first.system_hash]),
            [self._sample(outcome) for outcome in outcomes],
            first.synthetic,
            (numbers[terms.language], terms.time_limit_ms, numbers[repr(terms)]) if terms else None,
        )

    def _sample(self, outcome: Outcome) -> Sample:
        cut_off, answers = outcome.failure_reason == CUT_OFF, self._answers[outcome.question_hash]
        return Sample(
            status=outcome.status,
            answer=answers[outcome.answer_hash and (outcome.answer_hash, cut_off)],
            graders=None if outcome.graded_status == outcome.status else outcome.graded_status,
            score=outcome.score,
            category=outcome.category,
            marked=bool(outcome.marks),
            conflict=bool(outcome.marks) and in_conflict(outcome.marks),
            needs_review=outcome.needs_review,
            cut_off=cut_off,
            verdict=outcome.verdict,
        )

    def _domain_rates(self, outcomes: Sequence[Outcome]) -> list[DomainRate]:
        grouped: dict[str, list[Outcome]] = {}
        for outcome in outcomes:
            grouped.setdefault(self._cases[outcome.id].domain, []).append(outcome)
        tallies = {domain: tally(each) for domain, each in grouped.items()}
        return [
            DomainRate(domain, rate_of(each.pass_rate, each.interval), each.cases)
            for domain, each in tallies.items()
        ]


def _counts(counts: Tally, ungraded_apart: int) -> dict[Status, int]:
    return {
        "pass": counts.passed,
        "fail": counts.failed,
        "undecided": counts.undecided,
        "ungraded": counts.ungraded + ungraded_apart,
        "excluded": counts.excluded,
    }


def _cost(summary: RunSummary) -> Cost | None:
    answers = sum(outcome.answer_hash is not None for outcome in summary.outcomes)
    if summary.cost_usd is None or not answers:
        return None
    thousand = 1000 * summary.cost_usd / answers
    return Cost(dollars(summary.cost_usd), thousand, dollars(thousand))
