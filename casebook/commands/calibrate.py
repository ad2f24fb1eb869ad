"""`calibrate`: how well a judge agrees with people."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from casebook.analysis.judge_advice import advice_on
from casebook.audit.calibration import (
    JudgeMetrics,
    Verdicts,
    common_rows,
    figures_of,
    fresh_verdicts,
    judging_plan,
    recorded_verdicts,
)
from casebook.audit.confirmation import faults_in
from casebook.audit.labels import Labelled, marked_rows, read_labels
from casebook.commands.triage import triage
from casebook.context import Context, Location, user_path
from casebook.errors import CasebookError
from casebook.exit_codes import DONE, INCOMPLETE, CommandResult
from casebook.history.run import Run
from casebook.history.store import History
from casebook.options import CheckOptions, JudgeOptions, RunOptions, names, only
from casebook.planning.judges import grading_for, refuse_external
from casebook.planning.option_precedence import resolve
from casebook.reports.reporter import Reporter
from casebook.rubrics.scoring import unanswered
from casebook.runner.executor import execute
from casebook.text import counted

_FEW = 30


class Calibration(CommandResult, kw_only=True):
    source: Literal["marks", "labels"]
    fresh: bool  # the verdicts were asked for now, and not taken from history
    rows: int
    judges: list[JudgeMetrics]
    warnings: list[str]
    advice: list[str]  # for each judge, whether to trust it

    @property
    def exit_code(self) -> int:
        return INCOMPLETE if self.fresh and any(judge.ungraded for judge in self.judges) else DONE


def calibrate(context: Context, labels: Location | None, flags: RunOptions) -> Calibration:
    limit, fresh = flags.get("limit"), labels is not None or bool(flags.get("judge"))
    if not fresh and only(flags, JudgeOptions).keys() - {"judge"}:
        raise CasebookError("Those flags set up a judge, and none was named. Add --judge, or leave them out.")

    if labels is None:
        reporter = _with_marks(context)
        rows = _judgeable(context, marked_rows(reporter.summaries, reporter.load), "mark")[:limit]
    else:
        rows = _judgeable(context, read_labels(user_path(labels)), "label")[:limit]
    if fresh:
        runs = _judge_afresh(context, rows, resolve(context.settings, flags, group=CheckOptions))
        verdicts = [fresh_verdicts(run) for run in runs]
        chosen = common_rows(verdicts)
        faults = [
            f"{run.header.grading.judges[0].name}: {fault}" for run in runs for fault in faults_in([run])
        ]
    else:
        verdicts = recorded_verdicts(reporter.summaries, reporter.load, {row.name for row in rows})
        chosen, faults = [set(each.places) for each in verdicts], []
    judges = [
        figures_of(each, [row for row in rows if row.name in among])
        for each, among in zip(verdicts, chosen, strict=True)
    ]
    cautions = _cautions(rows, judges, verdicts, from_marks=labels is None)
    return Calibration(
        source="marks" if labels is None else "labels",
        fresh=fresh,
        rows=len(rows),
        judges=judges,
        warnings=[*cautions, *_unevenness(chosen, len(rows), fresh), *faults],
        advice=[
            advice_on(judge.judge, judge, from_marks=labels is None, screening_only=judge.screening_only)
            for judge in judges
        ],
    )


def _with_marks(context: Context) -> Reporter:
    if not context.has_bank:
        raise CasebookError(
            "There is nothing to measure a judge against. Name a bank whose score tabs colleagues have "
            "marked, or give a file of labels with --labels."
        )
    try:
        problems = triage(context).problems
    except CasebookError as error:
        if not context.history.numbers():
            raise
        problems = [str(error)]  # the marks that history has already can still be measured
    for problem in problems:
        context.notify(problem)
    return Reporter(context.history)


def _judgeable(context: Context, rows: list[Labelled], noun: str) -> list[Labelled]:
    kept = [row for row in rows if row.case.needs_judge and not unanswered(row.attempt)]
    if len(kept) < len(rows):
        context.notify(
            f"Left out {counted(len(rows) - len(kept), noun)}: no judge sees an empty answer, "
            "or a case that code decides."
        )
    if not kept:
        advice = "Fill in Your verdict on a score tab, for passes and failures alike, or give --labels."
        raise CasebookError(
            f"There is no {noun} on an answer that a judge decides. "
            + (advice if noun == "mark" else "Add lines whose rule is in plain language.")
        )
    return kept


def _judge_afresh(context: Context, rows: Sequence[Labelled], options: RunOptions) -> list[Run]:
    """One run for each judge, side by side, in a history that is thrown away."""
    judges, cases = names(options.get("judge")), [row.case for row in rows]
    if not judges or "peers" in judges:
        raise CasebookError("Name each judge to measure with --judge: a model's name, or local.")
    plans = [judging_plan(rows, grading_for(context, cases, options | {"judge": name})) for name in judges]
    for plan in plans:
        refuse_external(plan.header.grading, "calibrate --judge")
    with TemporaryDirectory(prefix="casebook-") as folder:
        return execute(context, History(Path(folder), "calibration"), plans, options)


def _cautions(
    rows: Sequence[Labelled],
    judges: Sequence[JudgeMetrics],
    verdicts: Sequence[Verdicts],
    *,
    from_marks: bool,
) -> list[str]:
    cautions = []
    given = [each.assessments() for each in verdicts]
    statuses = {each[row.name].status for each in given for row in rows if row.name in each}
    if not any(row.passed for row in rows):
        cautions.append(
            "Only failures were marked, so a harsh judge would not show. Mark some passes too."
            if from_marks
            else "Only failures were labelled, so a harsh judge would not show. Label some passes too."
        )
    elif all(row.passed for row in rows):
        cautions.append(
            "Only passes were marked, so a lenient judge would not show. Mark some failures too."
            if from_marks
            else "Only passes were labelled, so a lenient judge would not show. Label some failures too."
        )
    if from_marks and "fail" in statuses and "pass" not in statuses:
        cautions.append(
            "Only answers that the judge failed were marked, and failures alone cannot reveal a lenient "
            "judge. Mark some of its passes too, starting with the score tab's spot checks."
        )
    if from_marks and all(judge.agreement == 0 for judge in judges):
        cautions.append(
            "Every mark overrules the judge. Mark verdicts that you agree with too, by writing Agree."
        )
    if (fewest := min((judge.compared for judge in judges if judge.compared), default=_FEW)) < _FEW:
        cautions.append(
            f"With only {counted(fewest, 'marked answer')} the intervals are wide. "
            f"Mark {_FEW} or more before you trust or drop a judge."
            if from_marks
            else f"With only {counted(fewest, 'labelled answer')} the intervals are wide. "
            f"Label {_FEW} or more before you trust or drop a judge."
        )
    if any(judge.screening_only for judge in judges):
        cautions.append("The local judge is a small model, for screening only.")
    return cautions


def _unevenness(chosen: Sequence[set[str]], total: int, fresh: bool) -> list[str]:
    if any(among != chosen[0] for among in chosen):
        advice = "Mend the faults and try again." if fresh else "Name each with --judge to compare them."
        return [f"These judges were measured on different answers. {advice}"]
    if len(chosen) > 1 and len(chosen[0]) < total:
        return [f"The figures cover the {len(chosen[0]):,} of {total:,} answers that every judge graded."]
    return []
