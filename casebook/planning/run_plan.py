"""From a bank and the options to the runs that they ask for. Every refusal comes here, before any call."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from casebook.analysis.baselines import find_run
from casebook.analysis.flips import refuse_other_mode
from casebook.bank.bank import Bank
from casebook.bank.roles import columns_of
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.hash_chain import FORMAT, now
from casebook.history.records import Answer, AnswerConfig, CaseSnapshot, GradingConfig, RunControls, RunHeader
from casebook.history.store import RunPlan
from casebook.options import Mode, RunOptions, SelectionOptions, SuppliedOptions, flag, names, options_of
from casebook.planning.apps import with_app_variables
from casebook.planning.coding_terms import under_terms
from casebook.planning.frozen_versions import thaw
from casebook.planning.judges import grading_for
from casebook.planning.prompt_versions import each_version
from casebook.planning.selection import select_cases
from casebook.planning.supplied_answers import answered_cases, read_supplied, read_work_trees
from casebook.planning.targets import answer_config, target_names
from casebook.sheets.locations import takes_tabs
from casebook.targets.supplied import SuppliedAnswers
from casebook.text import digest
from casebook.version import __version__

Value = TypeVar("Value")


def plan_runs(context: Context, options: RunOptions, *, dry_run: bool = False) -> tuple[Bank, list[RunPlan]]:
    """One run for each model and prompt version."""
    if len(sources := [flag(option) for option in options_of(SuppliedOptions) if option in options]) > 1:
        raise CasebookError(f"Give {sources[0]} or {sources[1]}, not both.")
    bank, files = bank_for(context, options)
    supplied = None if bank.errors else read_supplied(context, bank, options)
    context.accept(bank, dry_run=dry_run)
    labels = target_names(context, options)
    cases = select_cases(
        bank.cases, options, context.settings.suites, [context.described(name) for name in labels]
    )
    cases = under_terms(context, cases, options, files)
    if "work_trees" in options:
        supplied, options = read_work_trees(context, cases, options, files)
    chosen = len(cases)
    if supplied is not None:
        cases = answered_cases(context, cases, supplied)
    problems: list[str] = []
    versions = each_version(context, bank, options)
    answer_configs = [
        _gathering(problems, answer_config, context, bank, cases, each, name, files)
        for name in labels
        for each in versions
    ]
    cases_by_run = [
        _gathering(problems, with_app_variables, context, bank, cases, each, name)
        for name in labels
        for each in versions
    ]
    grading = _gathering(problems, grading_for, context, cases, options, files)
    controls = _gathering(problems, controls_for, context, options, options["mode"])
    if grading is None or controls is None or problems:
        raise CasebookError(*dict.fromkeys(problems))
    snapshots = snapshots_of(cases, options["repeat"], supplied)
    command = new_id()
    return bank, [
        RunPlan(
            replace(
                new_header(bank, snapshots, command, answering, grading, controls, chosen - len(cases)),
                frozen=options.get("frozen"),
            ),
            snapshots if own is cases else snapshots_of(own, options["repeat"]),
            answer_records(snapshots, supplied),
        )
        for answering, own in zip(answer_configs, cases_by_run, strict=True)
        if answering and own is not None
    ]


def new_id() -> str:
    return os.urandom(6).hex()


def new_header(
    bank: Bank,
    snapshots: Sequence[CaseSnapshot],
    command: str,
    answering: AnswerConfig,
    grading: GradingConfig,
    controls: RunControls,
    unanswered: int = 0,
) -> RunHeader:
    enabled = sum(case.enabled for case in bank.cases)
    left_out = {
        "no answer": unanswered,
        "not chosen": enabled - len(snapshots) - unanswered,
        "switched off": len(bank.cases) - enabled,
        "no answer key": len(bank.drafts),
    }
    return RunHeader(
        format=FORMAT,
        id=new_id(),
        number=0,
        command=command,
        started_at=now(),
        casebook_version=__version__,
        bank=bank.name,
        bank_version=digest(
            sorted((s.case.id, s.question_hash, s.key_hash, s.case.system_prompt) for s in snapshots)
        ),
        language=bank.language,
        columns=tuple(columns_of(bank)),
        cases=len(snapshots),
        selection=len(snapshots) < enabled,
        left_out={reason: count for reason, count in left_out.items() if count > 0},
        answering=answering,
        grading=grading,
        controls=controls,
    )


def snapshots_of(
    cases: Sequence[Case], repeat: int, supplied: SuppliedAnswers | None = None
) -> list[CaseSnapshot]:
    return [
        CaseSnapshot(
            case,
            case.question_hash,
            case.key_hash,
            repeat if supplied is None else len(supplied.samples[case.id]),
        )
        for case in cases
    ]


def answer_records(snapshots: Sequence[CaseSnapshot], supplied: SuppliedAnswers | None) -> list[Answer]:
    at = now()
    return [
        Answer(snapshot.case.id, sample, at, attempt)
        for snapshot in snapshots
        for sample, attempt in enumerate(supplied.samples[snapshot.case.id] if supplied else (), 1)
    ]


def controls_for(context: Context, options: RunOptions, mode: Mode) -> RunControls:
    baseline = find_run(context.history.summaries(), options["baseline"]) if "baseline" in options else None
    if baseline:
        refuse_other_mode(baseline.header, mode)
    scores = context.relative(options["scores"]) if "scores" in options else None
    if scores and not takes_tabs(scores):
        raise CasebookError(
            f"--scores is {scores}, which cannot take a tab. Name an .xlsx file or a Google or Lark sheet."
        )
    controls = RunControls.of(
        {**options, "baseline": baseline and baseline.number, "tab": names(options.get("tab"))}
    )
    usual = context.settings.run
    return replace(
        controls,
        scores=None if scores == context.relative(context.location) else scores,
        tab=() if list(controls.tab) == names(usual.get("tab")) else controls.tab,
        map={} if controls.map == usual.get("map") else controls.map,
    )


def bank_for(context: Context, options: SelectionOptions) -> tuple[Bank, str]:
    """The bank, and the folder of the workspace that holds its problems and instructions."""
    return thaw(context, options["frozen"]) if "frozen" in options else (context.read_bank(options), "")


def chosen_cases(context: Context, cases: Sequence[Case], options: RunOptions) -> list[Case]:
    models = [context.described(name) for name in names(options.get("model"))]
    return select_cases(cases, options, context.settings.suites, models)


def _gathering(problems: list[str], build: Callable[..., Value], *arguments: object) -> Value | None:
    """So that one command reports all that is wrong with it."""
    try:
        return build(*arguments)
    except CasebookError as error:
        problems += error.problems
        return None
