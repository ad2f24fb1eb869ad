"""`compare --confirm`: more samples of the flipped cases, kept beside the bank's numbered runs."""

from collections.abc import Sequence

from casebook.analysis.marked_verdicts import apply_marks
from casebook.audit.confirmation import (
    faults_in,
    is_beyond_asking,
    pair_name,
    repeat_plan,
    same_requests,
    samples_of,
    verdict_on,
)
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.journal import RESTORE
from casebook.history.store import RunPlan
from casebook.history.summary import Outcome, RunSummary, by_case
from casebook.options import LimitOptions, RunOptions, only
from casebook.planning.judges import refuse_external
from casebook.planning.option_precedence import resolve
from casebook.planning.run_plan import new_id
from casebook.reports.reporter import Reporter
from casebook.reports.results import Confirmation, Flip
from casebook.runner.executor import execute, execute_missing
from casebook.text import excerpt

_ByCase = dict[str, list[Outcome]]


class Confirmations:
    """The new samples for the flips between two runs."""

    def __init__(self, context: Context, reporter: Reporter, baseline: RunSummary, run: RunSummary) -> None:
        self._context, self._reporter = context, reporter
        self._sources = (baseline, run)
        self._pair = pair_name(baseline.header, run.header)
        self._history = context.history.side("confirmations")

    def ask(self, flips: Sequence[Flip], count: int, flags: RunOptions) -> None:
        """Bring each flip up to `count` new samples under each run's settings. None is paid for twice."""
        self._refuse_unrepeatable()
        stored = self._sources[1].header.controls.options(LimitOptions)
        limits = resolve(self._context.settings, only(flags, LimitOptions), stored, group=LimitOptions)
        ids = dict.fromkeys(flip.id for flip in flips)
        # Held throughout, so that a second command waits and then finds the samples recorded.
        with self._history.lock():
            recorded = self._recorded()
            plans = [plan for source in self._sources for plan in self._plan(source, recorded, [*ids], count)]
            unfinished = [
                summary.number
                for summary in recorded
                if any(each.id in ids and each.graded_status == "ungraded" for each in summary.outcomes)
            ]
            if unfinished:
                # Old and new work go together, under one cost cap.
                runs = execute_missing(
                    self._context, self._history, [*unfinished, *map(self._record, plans)], limits
                )
            else:
                runs = execute(self._context, self._history, plans, limits) if plans else []
        for fault in faults_in(runs):
            self._context.notify(f"Of the new samples, {fault} Give the same command again to ask for those.")

    def show(self, flips: Sequence[Flip]) -> None:
        """Give each flip that was asked again its confirmation, with colleagues' marks applied."""
        recorded = apply_marks(self._recorded(), self._context.history.marks())
        if not recorded:
            return
        new_samples = [_samples_for(source, recorded) for source in self._sources]
        old, new = (by_case(source.outcomes) for source in self._sources)
        first, second = (source.header.answering for source in self._sources)
        alike = same_requests(first, second)
        for flip in flips:
            if flip.id not in old or not any(flip.id in side for side in new_samples):
                continue
            before, after = (samples_of(side.get(flip.id, ())) for side in new_samples)
            same_request = alike and old[flip.id][0].system_hash == new[flip.id][0].system_hash
            verdict = verdict_on(before, after, broke=flip.change == "broke", same_request=same_request)
            if verdict == "noise" and flip.cause == "mark" and _unseen(flip.id, (old, new), new_samples):
                self._context.notify(
                    f"The flip of {excerpt(flip.id)} rests on a colleague's mark, and its new answers have "
                    "only the verdicts of the judge that was overruled. It stands, unconfirmed."
                )
                continue
            has_one_endpoint = same_request and flip.cause not in ("judge", "rules")
            is_fix_in_doubt = has_one_endpoint and flip.change == "fixed" and verdict == "noise"
            if is_fix_in_doubt and is_beyond_asking(first, second, before, after):
                self._context.notify(
                    f"casebook cannot tell whether the fix of {excerpt(flip.id)} is real. It passed "
                    f"{before.passed + after.passed} of {before.graded + after.graded} new samples, but both "
                    "runs send the same request to the same place, so the earlier release could not be asked "
                    "again. The fix stands, unconfirmed."
                )
                continue
            flip.confirmation = Confirmation(
                verdict, before.passed, before.graded, after.passed, after.graded
            )
            if has_one_endpoint:
                self._context.notify(
                    "Both runs send the same request for a flipped case. If something changed behind the "
                    "endpoint, the earlier state cannot be asked again: a case that broke and keeps failing "
                    "counts as confirmed, and a fix cannot be told from noise."
                )

    def _recorded(self) -> list[RunSummary]:
        return [
            summary
            for summary in self._history.summaries()
            if summary.header.command == self._pair and not summary.damage
        ]

    def _plan(
        self, source: RunSummary, recorded: Sequence[RunSummary], ids: list[str], count: int
    ) -> list[RunPlan]:
        planned = _samples_for(source, recorded)
        held = by_case(source.outcomes)  # a case that was renamed since is not asked again
        ids = [case_id for case_id in ids if case_id in held]
        wanted = {case_id: more for case_id in ids if (more := count - len(planned.get(case_id, ()))) > 0}
        return [repeat_plan(self._reporter.load(source), self._pair, new_id(), wanted)] if wanted else []

    def _record(self, plan: RunPlan) -> int:
        journal = self._history.begin(plan)
        self._history.close(journal)
        return journal.run.header.number

    def _refuse_unrepeatable(self) -> None:
        for source in self._sources:
            if source.header.answering.supplied:
                raise CasebookError(
                    f"Run {source.number} graded supplied answers, which cannot be asked again. Leave out "
                    "--confirm. To see how steady a case is, hand in several answers with its id."
                )
            refuse_external(source.header.grading, "compare --confirm")
            if source.damage:
                raise CasebookError(
                    f"{self._context.history.path_of(source.number)}: {source.damage}. {RESTORE}"
                )


def _unseen(case_id: str, sources: Sequence[_ByCase], new_samples: Sequence[_ByCase]) -> bool:
    """Whether the side on which a colleague overruled the graders has new answers that nobody marked."""
    return any(
        any(each.status != each.graded_status for each in source[case_id])
        and any(not each.marks for each in samples.get(case_id, ()))
        for source, samples in zip(sources, new_samples, strict=True)
    )


def _samples_for(source: RunSummary, recorded: Sequence[RunSummary]) -> _ByCase:
    return by_case(
        outcome for each in recorded if each.header.origin == source.number for outcome in each.outcomes
    )
