"""`check --deep`: grade the answers whose fate is known, as a run that is not kept."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from casebook.audit.deep_check.known_answers import KnownAnswer, case_to_run, fate_of, trials_of
from casebook.audit.deep_check.notes import NOTHING_TO_TRY, note_on, verdict_of
from casebook.audit.deep_check.repository_tasks import notes_on_tasks
from casebook.audit.deep_check.result import DeepCheck, Note, SubmissionVerdict
from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import AnswerConfig, GradingConfig, RunControls
from casebook.history.run import Run
from casebook.history.store import History, RunPlan
from casebook.history.summary import summary_of
from casebook.options import CheckOptions, ModelOptions, RunOptions, names, only
from casebook.planning.coding_terms import under_terms
from casebook.planning.judges import PEERS, grading_for, refuse_external
from casebook.planning.option_precedence import resolve
from casebook.planning.run_plan import answer_records, chosen_cases, new_header, new_id, snapshots_of
from casebook.runner.executor import execute
from casebook.targets.spec import SuppliedSpec
from casebook.targets.supplied import SuppliedAnswers

_LABEL = "known answers"


def check_deeply(context: Context, bank: Bank, flags: RunOptions) -> tuple[DeepCheck, dict[str, list[Note]]]:
    """The outcome, and what was found in each case. Only flags choose cases, never casebook.toml."""
    options = _with_judges(context, flags)
    context.store_attachments(bank)
    cases = chosen_cases(context, bank.cases, only(context.settings.run, ModelOptions) | flags)
    cases = under_terms(context, cases, {})
    trials = [trial for case in cases for trial in trials_of(context.root, case)]
    grading = grading_for(context, [trial.case for trial in trials] if options["judge"] else [], options)
    refuse_external(grading, "check --deep")
    run = _graded(context, bank, trials, grading, options)
    notes = notes_on_tasks(context.root, grading, cases, options.get("jobs"))
    verdicts: list[SubmissionVerdict] = []
    for number, trial in enumerate(trials):
        fate = fate_of(trial, number, run, bool(grading.judges))
        note = note_on(trial, fate)
        verdicts += [verdict_of(trial, trial.submission, fate)] if trial.submission else []
        notes.setdefault(trial.case.id, []).extend([note] if note else [])
    deep = DeepCheck(
        [judge.name for judge in grading.judges], summary_of(run).judge_cost_usd if run else None
    )
    deep.submissions = verdicts
    for case in cases:
        deep.add(case.id, bank.places.get(case.id, bank.name), notes.get(case.id, [NOTHING_TO_TRY]))
    return deep, notes


def _with_judges(context: Context, flags: RunOptions) -> RunOptions:
    if PEERS in names(flags.get("judge")):
        raise CasebookError("A deep check asks no models, so it has no peers. Give --judge a model's name.")
    options = resolve(context.settings, flags, group=CheckOptions)
    return options | RunOptions(judge=[name for name in names(options.get("judge")) if name != PEERS])


def _graded(
    context: Context, bank: Bank, trials: Sequence[KnownAnswer], grading: GradingConfig, options: RunOptions
) -> Run | None:
    cases: list[Case] = []
    attempts = {}
    for number, trial in enumerate(trials):
        if case := case_to_run(trial, number, bool(grading.judges)):
            cases.append(case)
            attempts[case.id] = [trial.attempt]
    if not cases:
        return None
    supplied = SuppliedAnswers(attempts)
    snapshots = snapshots_of(cases, 1, supplied)
    answering = AnswerConfig.of(SuppliedSpec(_LABEL, _LABEL))
    header = new_header(bank, snapshots, new_id(), answering, grading, RunControls())
    plan = RunPlan(header, snapshots, answer_records(snapshots, supplied))
    with tempfile.TemporaryDirectory(prefix="casebook-check-") as folder:
        return execute(context, History(Path(folder), "check"), [plan], options)[0]
