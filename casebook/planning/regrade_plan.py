"""A new run from an earlier one's answers and today's rules."""

from collections.abc import Sequence

from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.journal import RESTORE
from casebook.history.records import Answer, RunHeader
from casebook.history.run import Run
from casebook.history.store import RunPlan
from casebook.models.model import ModelSpec
from casebook.models.resolver import prepare
from casebook.options import JudgeOptions, LayoutOptions, RunOptions, names
from casebook.planning.coding_terms import under_terms
from casebook.planning.judges import PEERS, grading_for, peers_of
from casebook.planning.run_plan import controls_for, new_header, new_id, snapshots_of
from casebook.planning.selection import select_cases
from casebook.rubrics.judge_spec import EXTERNAL, ExternalJudgeSpec, JudgeSpec
from casebook.targets.supplied import SuppliedAnswers
from casebook.text import counted, excerpt


def stored_options(context: Context, source: RunHeader, flags: JudgeOptions) -> dict[str, object]:
    """The source's layout, judging and workbook, so that only what is asked for changes."""
    grading, scores = source.grading, source.controls.scores
    stored = {**source.controls.options(LayoutOptions), "judge_calls": grading.judge_calls, "baseline": None}
    if grading.peers:
        stored["judge"] = PEERS
    elif grading.judges:  # they serve as they are stored, unless they are to be reached elsewhere
        named = [EXTERNAL if judge is grading.external else judge.name for judge in grading.judges]
        stored["judge"] = named if "judge_api_base" in flags else None
    if scores and "scores" not in context.settings.run:
        stored["scores"] = context.scores_location(scores)
    return stored


def plan_regrade(context: Context, source: Run, options: RunOptions) -> tuple[Bank, RunPlan]:
    old = source.header
    if source.chain.damage:
        raise CasebookError(f"{context.history.path_of(old.number)}: {source.chain.damage}. {RESTORE}")
    bank = _todays_bank(context, old, options)
    stored: dict[str, list[Answer]] = {}
    for key in sorted(source.answers):
        stored.setdefault(key[0], []).append(source.answers[key])
    chosen = select_cases(bank.cases, options, context.settings.suites, [old.answering.target])
    cases = _still_answered(context, source, [case for case in chosen if case.id in stored])
    if missing := [case.id for case in chosen if case.id in source.cases and case.id not in stored]:
        context.notify(
            f"Left out, as run {old.number} is unfinished and has no answer to them: "
            f"{counted(len(missing), 'case')} ({excerpt(', '.join(missing))}). `casebook resume` asks them."
        )
    cases = under_terms(context, cases, options, answered={c.id: source.cases[c.id].case for c in cases})
    snapshots = snapshots_of(
        cases, 1, SuppliedAnswers({case.id: [each.attempt for each in stored[case.id]] for case in cases})
    )
    grading = grading_for(context, cases, options, usual=_usual_judges(context, old, options))
    controls = controls_for(context, options, old.answering.mode)
    header = replace(
        new_header(bank, snapshots, new_id(), old.answering, grading, controls),
        regrade_of=old.number,
        origin=old.place_in_time[0],
        selection=old.selection or len(chosen) < sum(case.enabled for case in bank.cases),
    )
    answers = [
        replace(each, sample=sample) for case in cases for sample, each in enumerate(stored[case.id], 1)
    ]
    return bank, RunPlan(header, snapshots, answers)


def _todays_bank(context: Context, source: RunHeader, options: RunOptions) -> Bank:
    try:
        return context.accept(context.read_bank(options))
    except CasebookError as error:
        kept = [
            f"--{name}"
            for name, value in source.controls.options(LayoutOptions).items()
            if options.get(name) == value
        ]
        if not kept:
            raise
        raise CasebookError(
            *error.problems,
            f"The bank was read with run {source.number}'s own {' and '.join(kept)}. If its tabs or "
            "headers have been renamed since, give that again with today's names.",
        ) from error


def _usual_judges(context: Context, source: RunHeader, options: RunOptions) -> Sequence[JudgeSpec]:
    """The source's own, or for new peers the models of the command that first got its answers."""
    own = [
        ExternalJudgeSpec() if judge is source.grading.external else judge for judge in source.grading.judges
    ]
    if not names(options.get("judge")) and (variable := options.get("judge_api_key_env")):
        # Each keeps its endpoint, or the rules and that key would go to the provider's own.
        return [
            prepare(replace(judge, api_key_env=variable)) if isinstance(judge, ModelSpec) else judge
            for judge in own
        ]
    if source.grading.peers or PEERS not in names(options.get("judge")):
        return own
    headers = [summary.header for summary in context.history.summaries()]
    origin = next((header for header in headers if header.number == source.origin), source)
    return peers_of([header for header in headers if header.command == origin.command])


def _still_answered(context: Context, source: Run, cases: list[Case]) -> list[Case]:
    """Today's keys, with the system prompts that the answers were given under."""
    changed = {case.id: None for case in cases if case.question_hash != source.cases[case.id].question_hash}
    if len(changed) == len(cases):
        raise CasebookError(
            f"Run {source.header.number} has no answer to any of the bank's questions as they are now. "
            "Start a new run with `casebook run`."
        )
    if changed:
        context.notify(
            f"Skipped {counted(len(changed), 'case')} whose question changed: {excerpt(', '.join(changed))}."
        )
    return [
        replace(case, system_prompt=source.cases[case.id].case.system_prompt)
        for case in cases
        if case.id not in changed
    ]
