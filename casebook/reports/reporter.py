"""From history to results."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from casebook.analysis.baselines import baseline_of, find_run
from casebook.analysis.flips import as_now_named, find_flips, known_flaky, likely_cause
from casebook.analysis.marked_verdicts import apply_marks, in_conflict
from casebook.analysis.metrics import peer_score_of, run_figures
from casebook.analysis.pass_rates import headline, tally
from casebook.analysis.peers import Bias, self_bias
from casebook.analysis.statistics import detectable_change, difference_interval, mcnemar
from casebook.history.ledger import TabAdded
from casebook.history.records import RunHeader, SampleKey
from casebook.history.run import Run
from casebook.history.store import History
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.reports.gates import damage_failures, gate_failures, gate_warnings
from casebook.reports.results import (
    CaseResult,
    Change,
    Comparison,
    Flip,
    Review,
    RuleFlip,
    RuleResult,
    RunReport,
)
from casebook.reports.sentences import Sentences
from casebook.reports.transcripts import RetrievalFailures, call_results, listed, turn_results
from casebook.rubrics.judge import Retrieval
from casebook.rubrics.transcript import calls_of
from casebook.runner.peers import rules_by_id
from casebook.targets.spec import SuppliedSpec
from casebook.text import tidy_number


class Reporter:
    """A bank's history as it stands now, with colleagues' marks applied. `loaded` runs are not read again."""

    def __init__(self, history: History, loaded: Sequence[Run] = ()) -> None:
        self.history = history
        self._runs = {run.header.number: run for run in loaded}

    @cached_property
    def summaries(self) -> list[RunSummary]:
        return apply_marks(self.history.summaries(), self.history.marks())

    @cached_property
    def _marks_damaged(self) -> bool:
        return self.history.marks_damage() is not None

    def damaged(self, *runs: RunSummary | None) -> list[str]:
        """Which of the records that these runs' figures rest on are not as they were written."""
        journals = [f"the journal of run {run.number}" for run in runs if run and run.damage]
        return journals + ["marks.jsonl"] * self._marks_damaged

    def find(self, reference: int | str | None) -> RunSummary:
        return find_run(self.summaries, reference)

    def load(self, summary: RunSummary) -> Run:
        if summary.number not in self._runs:
            self._runs[summary.number] = self.history.load(summary.number)
        return self._runs[summary.number]

    def report(self, summary: RunSummary) -> RunReport:
        header, run = summary.header, self.load(summary)
        baseline = baseline_of(header, self.summaries)
        comparison = self.compare(baseline, summary) if baseline else None
        own = headline(summary.outcomes)
        counts = tally(own)
        apart = (
            tally([each for each in summary.outcomes if each.synthetic])
            if len(own) < len(summary.outcomes)
            else None
        )
        changes = _changes(comparison)
        report = RunReport(
            run=header.number,
            model=header.model,
            prompt_version=header.answering.prompt_version,
            environment=header.answering.environment,
            mode=header.answering.mode,
            passed=counts.passed,
            failed=counts.failed,
            ungraded=counts.ungraded + (apart.ungraded if apart else 0),
            undecided=counts.undecided,
            excluded=counts.excluded,
            cases=counts.cases,
            pass_rate=counts.pass_rate,
            graded_pass_rate=tally([_unmarked(each) for each in own]).pass_rate,
            interval=counts.interval,
            categories=counts.categories,
            cost_usd=summary.cost_usd,
            judge_cost_usd=summary.judge_cost_usd,
            id=header.id,
            digest=summary.digest,
            started_at=header.started_at,
            casebook_version=header.casebook_version,
            bank_version=header.bank_version,
            frozen=header.frozen,
            regrade_of=header.regrade_of,
            sampling=header.answering.sampling,
            template_hash=header.answering.template_hash,
            judges=[judge.name for judge in header.grading.judges],
            screening_only=header.grading.screening_only,
            self_judged=self_judged(header),
            unblinded=header.answering.unblinded,
            relay=header.answering.relay,
            batched=any(answer.batched for answer in run.answers.values()),
            key_seen=isinstance(target := header.answering.target, SuppliedSpec) and target.key_seen,
            synthetic=apart,
            left_out=header.left_out,
            figures=run_figures(run, own),
            retrieval=_retrieval_failures(run, own),
            peer_score=peer_score_of(run, own),
            self_bias=self._self_bias(header),
            results=[case_result(run, outcome, changes.get(outcome.id)) for outcome in summary.outcomes],
            comparison=comparison,
        )
        report.marks_damaged = self._marks_damaged
        report.warnings = Sentences("en").cautions(report)
        if summary.damage:
            report.warnings.insert(0, f"This run is unsound. Its journal was changed: {summary.damage}.")
        report.gate_failures = gate_failures(header.controls, report.pass_rate, comparison, header)
        report.gate_failures += damage_failures(header.controls, self.damaged(summary, baseline))
        report.warnings += gate_warnings(header.controls, comparison, header)
        self.locate_tab(report, summary)
        return report

    def _self_bias(self, header: RunHeader) -> Bias | None:
        """A model's leniency shows in the other runs of the same command."""
        if not header.grading.peers:
            return None
        runs = [self.load(each) for each in self.summaries if each.header.command == header.command]
        return next((bias for bias in self_bias(runs) if bias.model == header.model), None)

    def locate_tab(self, report: RunReport, summary: RunSummary) -> None:
        """A finished run needs a tab that shows it finished. For an unfinished one, any tab will do."""
        current = [
            entry
            for entry in self.history.ledger()
            if isinstance(entry, TabAdded)
            and entry.run_id == summary.header.id
            and (entry.head == summary.digest or not summary.complete)
        ]
        own = next((entry for entry in reversed(current) if not entry.stand_in), None)
        report.tab, report.workbook = (own.tab, own.workbook) if own else (None, None)
        report.tab_pending = own is None and not summary.header.controls.no_tab
        report.stand_in = current[-1].workbook if current and own is None else None

    def compare(self, baseline: RunSummary, summary: RunSummary) -> Comparison:
        flips = find_flips(baseline, summary)
        comparison = Comparison(
            baseline=baseline.number,
            changed=flips.changed,
            fixed=flips.fixed,
            broke=flips.broke,
            flaky=flips.flaky,
            not_comparable=flips.not_comparable,
            p_value=mcnemar(len(flips.fixed), len(flips.broke)),
            run=summary.number,
            comparable=flips.comparable,
            baseline_model=baseline.header.model,
            baseline_pass_rate=tally(headline(baseline.outcomes)).pass_rate,
            pass_rate=tally(headline(summary.outcomes)).pass_rate,
            flips=[],
        )
        if cases := flips.comparable:
            fixed, broke = len(flips.fixed), len(flips.broke)
            comparison.difference = round((fixed - broke) / cases, 4)
            comparison.difference_interval = difference_interval(fixed, broke, cases)
            comparison.detectable_change = detectable_change(cases, 2 * min(fixed, broke) / cases)
        if flips.fixed or flips.broke:
            comparison.flips = self._explain(comparison, baseline, summary)
        return comparison

    def _explain(self, comparison: Comparison, baseline: RunSummary, summary: RunSummary) -> list[Flip]:
        before, after = as_now_named(baseline, summary), by_case(summary.outcomes)
        old, new = self.load(baseline), self.load(summary)
        earlier = (each for each in self.summaries if each.number < summary.number)
        flaky = known_flaky(earlier, {*comparison.fixed, *comparison.broke})
        changes = _changes(comparison)
        first, second = baseline.header.answering, summary.header.answering
        # An edit to one case's own system prompt is no cause of another case's flip.
        shared = (first.prompt_text, first.template) != (second.prompt_text, second.template)
        changed = [name for name in comparison.changed if shared or name != "system_prompt"]
        return [
            Flip(
                id=case_id,
                change=changes[case_id],
                question=new.cases[case_id].case.user_input,
                cause=likely_cause(
                    before[case_id],
                    after[case_id],
                    changed,
                    flaky=case_id in flaky,
                    supplied=summary.header.answering.supplied,
                ),
                reason=after[case_id][0].failure_reason or before[case_id][0].failure_reason,
                answer_before=old.answers[before[case_id][0].id, 1].attempt.text,
                answer_after=new.answers[case_id, 1].attempt.text,
                rules=_rule_flips(_rules(old, (before[case_id][0].id, 1)), _rules(new, (case_id, 1))),
            )
            for case_id in comparison.broke + comparison.fixed
        ]


def self_judged(header: RunHeader) -> bool:
    """By name too, since the label of supplied answers is not spelt out with its provider."""
    grading, model = header.grading, header.answering.target
    if {_bare(model.name), _bare(model.model)} & set(map(_bare, grading.stated_judges)):
        return True
    return not grading.peers and any(model.model in (judge.model, judge.name) for judge in grading.judges)


def _bare(name: str) -> str:
    """A name that somebody typed, without its provider, case and punctuation."""
    return "".join(filter(str.isalnum, name.rpartition("/")[2].casefold())) or name


def case_result(run: Run, outcome: Outcome, change: Change | None = None) -> CaseResult:
    key = outcome.key
    answer, program = run.answers.get(key), run.programs.get(key)
    attempt = answer.attempt if answer else None
    return CaseResult(
        id=outcome.id,
        sample=outcome.sample,
        status=outcome.status,
        score=tidy_number(outcome.score),
        category=outcome.category,
        failure_reason=outcome.failure_reason,
        verdict=outcome.verdict,
        needs_review=outcome.needs_review,
        answer=attempt.text if attempt else None,
        graded_status=outcome.graded_status,
        fault=run.why_ungraded(key) if outcome.graded_status == "ungraded" else None,
        change=change,
        domain=run.cases[outcome.id].case.domain,
        synthetic=outcome.synthetic,
        rules=_rules(run, key),
        reviews=[
            Review(m.verdict, m.category, m.note, m.reviewer, m.run, m.at, m.own_category or None)
            for m in outcome.marks
        ],
        reviews_conflict=bool(outcome.marks) and in_conflict(outcome.marks),
        tests_passed=program.passed if program else None,
        tests_total=program.total if program else None,
        cpu_ms=program.cpu_ms if program else None,
        memory_kb=program.memory_kb if program else None,
        time_limit_ms=outcome.terms.time_limit_ms if outcome.terms else None,
        attempts=attempt.attempts if attempt else None,
        cut_off=bool(attempt and attempt.cut_off),
        finish_reason=attempt.finish_reason if attempt else None,
        prompt_hash=answer.prompt_hash if answer else None,
        usage=attempt.usage if attempt else None,
        judge_usage=run.judge_usage.get(key),
        sources=listed(attempt.sources) if attempt else None,
        tool_calls=call_results(calls_of(attempt)) if attempt else [],
        turns=turn_results(attempt.turns) if attempt else [],
        retrieval=_retrieval(run, outcome),
    )


def _retrieval(run: Run, outcome: Outcome) -> Retrieval | None:
    """A failure that a colleague overruled is nobody's fault."""
    grade = run.grades.get(outcome.key)
    return grade.assessment.retrieval if grade and outcome.status == "fail" else None


def _retrieval_failures(run: Run, outcomes: Sequence[Outcome]) -> RetrievalFailures | None:
    cases = (snapshot.case for snapshot in run.cases.values())
    rules = (rule for case in cases for rule in case.must_include + case.must_not_include)
    if not any(rule.extended and rule.kind == "retrieved" for rule in rules):
        return None
    causes = [_retrieval(run, outcome) for outcome in outcomes]
    return RetrievalFailures(causes.count("search_missed"), causes.count("model_misread"))


def _unmarked(outcome: Outcome) -> Outcome:
    return replace(outcome, status=outcome.graded_status) if outcome.marks else outcome


def _changes(comparison: Comparison | None) -> Mapping[str, Change]:
    kinds: tuple[Change, ...] = ("fixed", "broke", "flaky")
    return {case_id: kind for kind in kinds for case_id in getattr(comparison, kind, ())}


def _rules(run: Run, key: SampleKey) -> list[RuleResult]:
    grade = run.grades.get(key)
    rules = rules_by_id(run.cases[key[0]].case, run.header.grading)
    return [
        RuleResult(
            each.id,
            rule.text,
            None if each.present is None else each.present != rule.forbids,
            each.reason,
            each.quote,
            each.unverified_quote,
            each.unsure,
            each.split,
        )
        for each in (grade.assessment.rules if grade else ())
        if (rule := rules.get(each.id))
    ]


def _rule_flips(before: list[RuleResult], after: list[RuleResult]) -> list[RuleFlip]:
    """Rules are matched by their text too, since a regrade may have added, edited or removed some."""
    old, new = ({(rule.id[0], rule.text): rule for rule in rules} for rules in (before, after))
    flips = []
    for name, rule in (old | new).items():
        met_before, met_after = (side[name].met if name in side else None for side in (old, new))
        if met_before != met_after and False in (met_before, met_after):
            flips.append(RuleFlip(rule.id, rule.text, met_before, met_after))
    return flips
