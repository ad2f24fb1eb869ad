"""The results that commands return. Their fields are the keys of `--json`, so each one is a promise."""

from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from casebook.analysis.flips import Cause
from casebook.analysis.metrics import RunMetrics
from casebook.analysis.pass_rates import Tally
from casebook.analysis.peers import Bias
from casebook.exit_codes import DONE, GATE_FAILED, INCOMPLETE, INTERRUPTED, CommandResult
from casebook.history.summary import Status
from casebook.prompts import Sampling, Usage
from casebook.reports.transcripts import CallResult, RetrievalFailures, TurnResult
from casebook.rubrics.judge import Retrieval
from casebook.targets.spec import Relay

if TYPE_CHECKING:
    import pandas

Change = Literal["fixed", "broke", "flaky"]


class RuleResult(Struct, gc=False):
    """`met` is whether the answer keeps the rule. It is None while a panel is tied."""

    id: str
    text: str
    met: bool | None
    reason: str
    quote: str
    unverified_quote: bool
    unsure: bool
    split: bool


class Review(Struct):
    verdict: str | None
    category: str | None
    note: str
    reviewer: str
    run: int
    reviewed_at: str
    own_category: str | None = None  # the team's name for the cause


class CaseResult(Struct, kw_only=True):
    """One sample of one case. `status` is after triage, and `graded_status` is the graders' own."""

    id: str
    sample: int
    status: Status
    score: float | None
    category: str | None
    failure_reason: str | None
    verdict: str | None
    needs_review: bool
    answer: str | None
    graded_status: Status
    fault: str | None
    change: Change | None
    domain: str | None
    synthetic: bool
    rules: list[RuleResult]
    reviews: list[Review]
    reviews_conflict: bool
    tests_passed: int | None
    tests_total: int | None
    cpu_ms: int | None
    memory_kb: int | None
    time_limit_ms: int | None = None
    attempts: int | None
    cut_off: bool
    finish_reason: str | None
    prompt_hash: str | None
    usage: Usage | None
    judge_usage: Usage | None
    sources: list[str] | None = None  # None if the target reports none, found or not
    tool_calls: list[CallResult] = []
    turns: list[TurnResult] = []  # only where there were several
    retrieval: Retrieval | None = None

    @property
    def own_category(self) -> str | None:
        """The team's name for a failure's cause, if the latest mark with a category gave one."""
        named = (review.own_category for review in reversed(self.reviews) if review.category)
        return next(named, None) if self.status == "fail" else None


class RuleFlip(Struct):
    id: str
    text: str
    met_before: bool | None
    met_after: bool | None


class Confirmation(Struct):
    """A flipped case, asked again under both runs' settings. The counts are of the new samples."""

    verdict: Literal["confirmed", "noise", "unsettled"]
    baseline_passed: int
    baseline_graded: int
    run_passed: int
    run_graded: int


class Flip(Struct):
    id: str
    change: Change
    cause: Cause
    reason: str | None  # why the failing side failed
    answer_before: str
    answer_after: str
    rules: list[RuleFlip]
    confirmation: Confirmation | None = None
    question: str = ""


class GatedResult(CommandResult, kw_only=True, dict=True):
    gate_failures: list[str] = msgspec.field(default_factory=list)
    incomplete = False  # ungraded answers could change a gate or a confirmation. No key of the JSON

    @property
    def exit_code(self) -> int:
        return INCOMPLETE if self.incomplete else GATE_FAILED if self.gate_failures else DONE


class Comparison(GatedResult, kw_only=True):
    baseline: int
    changed: list[str]
    fixed: list[str]
    broke: list[str]
    flaky: list[str]
    not_comparable: dict[str, str]
    p_value: float
    run: int
    comparable: int
    baseline_model: str
    baseline_pass_rate: float | None
    pass_rate: float | None
    flips: list[Flip]
    difference: float | None = None  # fixed less broke, as a share of the comparable cases
    difference_interval: tuple[float, float] | None = None
    detectable_change: float | None = None  # the smallest that so many cases show 4 times in 5


class RunReport(Struct, kw_only=True):
    run: int
    model: str
    prompt_version: str | None
    environment: str | None
    mode: str
    tab: str | None = None
    passed: int
    failed: int
    ungraded: int
    undecided: int
    excluded: int
    cases: int
    pass_rate: float | None
    graded_pass_rate: float | None  # before triage
    interval: tuple[float, float] | None
    categories: dict[str, int]
    cost_usd: float | None
    judge_cost_usd: float | None
    id: str
    digest: str
    started_at: str
    casebook_version: str
    bank_version: str
    frozen: str | None
    regrade_of: int | None
    sampling: Sampling
    template_hash: str | None
    judges: list[str]
    screening_only: bool
    self_judged: bool
    unblinded: bool
    relay: Relay | None = None  # who carried the questions, where casebook handed them out
    batched: bool = False  # some were asked together in one session, and not each afresh
    key_seen: bool = False  # the assistant had been shown some of the key shortly before
    synthetic: Tally | None
    left_out: dict[str, int] = {}  # the bank's cases that are not in the run, by reason
    figures: RunMetrics
    retrieval: RetrievalFailures | None = None  # None if no case has a `retrieved:` rule
    peer_score: float | None = None
    self_bias: Bias | None = None
    workbook: str | None = None  # where the tab is
    tab_pending: bool = False
    stand_in: str | None = None  # the workbook that has the tab until its own can take it
    marks_damaged: bool = False
    warnings: list[str] = []
    gate_failures: list[str] = []
    results: list[CaseResult]
    comparison: Comparison | None


class Report(CommandResult, dict=True):
    runs: list[RunReport]
    cancelled = False  # no key of the JSON, as the command is interrupted instead

    @property
    def exit_code(self) -> int:
        """What `casebook run` exits with: 130 if cancelled, 3 if incomplete, 1 if a gate failed, else 0."""
        if self.cancelled:
            return INTERRUPTED
        if any(run.ungraded or run.tab_pending for run in self.runs):
            return INCOMPLETE
        return GATE_FAILED if any(run.gate_failures for run in self.runs) else DONE

    def rows(self) -> list[dict[str, object]]:
        """One flat record for each sample of each run."""
        return [_row(run, result) for run in self.runs for result in run.results]

    def outline(self, language: str = "en") -> str:
        """A Markdown table of the pass rate, the clusters and the flips. It holds no rule and no answer."""
        from casebook.reports.outline import outline

        return "\n\n".join(outline(run, language) for run in self.runs)

    def to_dataframe(self) -> "pandas.DataFrame":
        """`rows` as a pandas table."""
        from casebook.reports.exports.tables import to_dataframe

        return to_dataframe(self.rows())


def _row(run: RunReport, result: CaseResult) -> dict[str, object]:
    variables = {
        name: getattr(run, name) for name in ("run", "model", "prompt_version", "environment", "mode")
    }
    fields = msgspec.structs.asdict(result)
    for nested in ("rules", "reviews", "usage", "judge_usage"):
        del fields[nested]
    for nested in ("sources", "tool_calls", "turns"):
        fields[nested] = msgspec.json.encode(fields[nested]).decode() if fields[nested] else None
    judge_cost = result.judge_usage.cost_usd if result.judge_usage else None
    return (
        variables | fields | msgspec.structs.asdict(result.usage or Usage()) | {"judge_cost_usd": judge_cost}
    )
