"""`check --deep`: grade the answers whose fate is known, as a run that is not kept."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from casebook.audit.deep_findings import NOTHING_TO_TRY, note_on
from casebook.audit.deep_results import Deep, Note
from casebook.audit.deep_tasks import notes_on_tasks
from casebook.audit.deep_trials import Trial, case_to_run, fate_of, trials_of
from casebook.bank.contents import Bank
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.history.outline import outline_of
from casebook.history.records import Asking, Grading
from casebook.history.run import Run
from casebook.history.store import History, Plan
from casebook.models.model import ModelSpec
from casebook.runner.selection import select_cases
from casebook.settings import RunOptions, names
from casebook.workspace.home import Home
from casebook.workspace.judging import PEERS, grading_for
from casebook.workspace.performing import bounds_for, perform, plain_conduct
from casebook.workspace.planning import answer_records, new_header, new_id, snapshots_of

_LABEL = "known answers"


def check_deeply(home: Home, bank: Bank, flags: RunOptions) -> tuple[Deep, dict[str, list[Note]]]:
    """The outcome, and what was found in each case. Only flags choose cases, never casebook.toml."""
    options = _with_judges(home, flags)
    models = [home.described(name) for name in names(options.get("model"))]
    cases = select_cases(bank.cases, flags, home.settings.suites, models)
    trials = [trial for case in cases for trial in trials_of(home.root, case)]
    grading = grading_for(home, [trial.case for trial in trials] if options["judge"] else [], options)
    run = _graded(home, bank, trials, grading, options)
    notes = notes_on_tasks(home.root, grading, cases)
    for number, trial in enumerate(trials):
        note = note_on(trial, fate_of(trial, number, run, bool(grading.judges)))
        notes.setdefault(trial.case.id, []).extend([note] if note else [])
    deep = Deep([judge.name for judge in grading.judges], outline_of(run).judge_cost_usd if run else None)
    for case in cases:
        deep.add(case.id, bank.places.get(case.id, bank.name), notes.get(case.id, [NOTHING_TO_TRY]))
    return deep, notes


def _with_judges(home: Home, flags: RunOptions) -> RunOptions:
    if PEERS in names(flags.get("judge")):
        raise CasebookError("A deep check asks no models, so it has no peers. Give --judge a model's name.")
    options = home.settings.run | flags
    options["judge"] = [name for name in names(options.get("judge")) if name != PEERS]
    return options


def _graded(
    home: Home, bank: Bank, trials: Sequence[Trial], grading: Grading, options: RunOptions
) -> Run | None:
    cases: list[Case] = []
    ready = {}
    for number, trial in enumerate(trials):
        if case := case_to_run(trial, number, bool(grading.judges)):
            cases.append(case)
            ready[case.id] = [trial.attempt]
    if not cases:
        return None
    conduct = plain_conduct(options)
    snapshots = snapshots_of(cases, 1, ready)
    asking = Asking(model=ModelSpec(_LABEL, _LABEL), ready=True)
    header = new_header(bank, snapshots, new_id(), asking, grading, conduct)
    plan = Plan(header, snapshots, answer_records(snapshots, ready))
    with tempfile.TemporaryDirectory(prefix="casebook-check-") as folder:
        return perform(home, History(Path(folder), "check"), [plan], bounds_for(home, conduct, options))[0]
