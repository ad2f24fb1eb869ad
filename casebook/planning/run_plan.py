"""From a bank and the options to the runs that they ask for. Every refusal comes here, before any call."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from casebook.analysis.baselines import find_run
from casebook.analysis.flips import refuse_other_mode
from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.hash_chain import FORMAT, now
from casebook.history.records import Answer, AnswerConfig, CaseSnapshot, GradingConfig, RunControls, RunHeader
from casebook.history.store import RunPlan
from casebook.models.model import ModelSpec
from casebook.models.pool import check_cap
from casebook.planning.judges import grading_for
from casebook.planning.selection import select_cases
from casebook.planning.targets import (
    READY_OPTIONS,
    agent_alone,
    agent_as_model,
    flag,
    in_mode,
    is_ready,
    with_mode_settled,
)
from casebook.prompts import Attempt, Sampling
from casebook.settings import RunOptions, check_options, names, suggestion
from casebook.sheets.locations import takes_tabs
from casebook.targets.supplied import read_answers, ready_attempt
from casebook.text import counted, digest, excerpt
from casebook.version import __version__

Value = TypeVar("Value")
Answers = Mapping[str, Sequence[Attempt]]
_DEFAULTS = RunControls()


def merged_options(context: Context, given: Mapping[str, object]) -> RunOptions:
    """Flags over casebook.toml."""
    flags, options = check_options(given), context.settings.run.copy()
    if is_ready(flags):
        options.pop("model", None)
        options.pop("repeat", None)
        options.pop("answers", None)
        options.pop("answers_column", None)
        options.pop("work_trees", None)
    if "scores" in flags:
        options.pop("no_tab", None)
    return with_mode_settled(context, flags, options)


def plan_runs(context: Context, options: RunOptions) -> tuple[Bank, list[RunPlan]]:
    """One run for each model."""
    if len(sources := [flag(option) for option in READY_OPTIONS if option in options]) > 1:
        raise CasebookError(f"Give {sources[0]} or {sources[1]}, not both.")
    bank, files = bank_for(context, options)
    ready = None if bank.errors else _ready_answers(context, bank, options)
    context.accept(bank)
    labels = model_names(context, options)
    cases = select_cases(
        bank.cases, options, context.settings.suites, [context.described(name) for name in labels]
    )
    if "work_trees" in options:
        ready, options = _work_trees(context, cases, options, files)
    if ready is not None:
        cases = _answered(context, cases, ready)
    problems: list[str] = []
    askings = [
        _gathering(problems, asking_for, context, bank, cases, options, name, files) for name in labels
    ]
    grading = _gathering(problems, grading_for, context, cases, options, files)
    controls = _gathering(problems, controls_for, context, options)
    if grading is None or controls is None or problems:
        raise CasebookError(*dict.fromkeys(problems))
    snapshots = snapshots_of(cases, options.get("repeat", 1), ready)
    command = new_id()
    return bank, [
        RunPlan(
            replace(
                new_header(bank, snapshots, command, asking, grading, controls), frozen=options.get("frozen")
            ),
            snapshots,
            answer_records(snapshots, ready),
        )
        for asking in askings
        if asking
    ]


def new_id() -> str:
    return os.urandom(6).hex()


def new_header(
    bank: Bank,
    snapshots: Sequence[CaseSnapshot],
    command: str,
    asking: AnswerConfig,
    grading: GradingConfig,
    controls: RunControls,
) -> RunHeader:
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
        cases=len(snapshots),
        selection=len(snapshots) < sum(case.enabled for case in bank.cases),
        asking=asking,
        grading=grading,
        controls=controls,
    )


def snapshots_of(cases: Sequence[Case], repeat: int, ready: Answers | None = None) -> list[CaseSnapshot]:
    return [
        CaseSnapshot(
            case, case.question_hash, case.key_hash, repeat if ready is None else len(ready[case.id])
        )
        for case in cases
    ]


def answer_records(snapshots: Sequence[CaseSnapshot], ready: Answers | None) -> list[Answer]:
    at = now()
    return [
        Answer(snapshot.case.id, sample, at, attempt)
        for snapshot in snapshots
        for sample, attempt in enumerate(ready[snapshot.case.id] if ready else (), 1)
    ]


def asking_for(
    context: Context, bank: Bank, cases: Sequence[Case], options: RunOptions, name: str, files: str = ""
) -> AnswerConfig:
    ready = is_ready(options)
    if ready:
        model = ModelSpec(name, context.described(name).model, cutoff=context.described(name).cutoff)
    elif "agent" in options:
        model = agent_as_model(context, options["agent"], name)
    else:
        model = context.model_spec(name, options.get("api_base"), options.get("api_key_env"))
        check_cap(model, options.get("max_cost"))
    asking = AnswerConfig(
        model=model,
        ready=ready,
        mode=options.get("mode", "model"),
        prompt_version=options.get("prompt_version"),
        prompt_text=prompt_text_for(bank, options.get("prompt_version")),
        environment=options.get("environment"),
        sampling=Sampling(options.get("temperature"), options.get("max_tokens")),
        template=template_for(context.root / files, cases),
    )
    return in_mode(context, asking, cases, options)


def prompt_text_for(bank: Bank, version: str | None) -> str:
    if version is None or not bank.prompts:
        return ""
    if version not in bank.prompts:
        raise CasebookError(
            f'The Prompts tab of {bank.name} has no version "{version}".{suggestion(version, bank.prompts)} '
            f"Add a row for it, or use one of: {', '.join(bank.prompts)}."
        )
    return bank.prompts[version]


def template_for(root: Path, cases: Sequence[Case]) -> str:
    if not any(case.coding for case in cases):
        return ""
    from casebook.programs.instructions import load_template

    return load_template(root)


def controls_for(context: Context, options: RunOptions) -> RunControls:
    baseline = find_run(context.history.summaries(), options["baseline"]) if "baseline" in options else None
    if baseline:
        refuse_other_mode(baseline.header, options.get("mode", "model"))
    scores = context.relative(options["scores"]) if "scores" in options else None
    if scores and not takes_tabs(scores):
        raise CasebookError(
            f"--scores is {scores}, which cannot take a tab. Name an .xlsx file or a Google sheet."
        )
    tabs, mapping, stored = names(options.get("tab")), options.get("map", {}), context.settings.run
    return RunControls(
        concurrency=options.get("concurrency", _DEFAULTS.concurrency),
        timeout=options.get("timeout", _DEFAULTS.timeout),
        scores=None if scores == context.relative(context.location) else scores,
        no_tab=options.get("no_tab", False),
        baseline=baseline.number if baseline else None,
        min_pass_rate=options.get("min_pass_rate"),
        fail_on_regression=options.get("fail_on_regression", False),
        tab=() if tabs == names(stored.get("tab")) else tuple(tabs),
        map={} if mapping == stored.get("map") else mapping,
    )


def bank_for(context: Context, options: RunOptions) -> tuple[Bank, str]:
    """The bank, and the folder of the workspace that holds its problems and instructions."""
    if "frozen" in options:
        from casebook.commands.freeze import thaw

        return thaw(context, options["frozen"])
    return context.read_bank(names(options.get("tab")), options.get("map")), ""


def _gathering(problems: list[str], build: Callable[..., Value], *arguments: object) -> Value | None:
    """So that one command reports all that is wrong with it."""
    try:
        return build(*arguments)
    except CasebookError as error:
        problems += error.problems
        return None


def model_names(context: Context, options: RunOptions) -> list[str]:
    """One name for each run, as `asking_for` takes it."""
    named = names(options.get("model"))
    if "agent" in options:
        return named or [agent_alone(context, options["agent"])]
    if not is_ready(options):
        if not named:
            raise CasebookError(
                "No model was named. Add --model, as in --model openai/gpt-4o-mini, or grade answers "
                "that you already have with --answers or --answers-column."
            )
        return named
    if len(named) > 1 or options.get("repeat", 1) > 1:
        raise CasebookError(
            "Ready answers are one model's, so give at most one --model, as their label, and no --repeat. "
            "Lines that share an id are its repeats."
        )
    if "work_trees" in options:
        return named or [Path(options["work_trees"]).resolve().name]
    return named or [options.get("answers_column", "answers")]


def _work_trees(
    context: Context, cases: Sequence[Case], options: RunOptions, files: str
) -> tuple[Answers, RunOptions]:
    """Their answers, and the options with the prompt version that they were written out under."""
    from casebook.runner.work_trees import read_index, read_trees

    folder, root = Path(os.path.expanduser(options["work_trees"])), context.root / files
    if version := read_index(folder).prompt_version:
        if options.get("prompt_version", version) != version:
            context.notify(
                f"The work trees were written under prompt version {version}, so the run has that."
            )
        options = options | RunOptions(prompt_version=version)
    return read_trees(folder, cases, template_for(root, cases), root, context.notify), options


def _ready_answers(context: Context, bank: Bank, options: RunOptions) -> Answers | None:
    if "answers" in options:
        return read_answers(Path(options["answers"]), {case.id for case in bank.cases + bank.drafts})
    if "answers_column" in options:
        return {
            case_id: [ready_attempt(text)] for case_id, text in bank.column(options["answers_column"]).items()
        }
    return None


def _answered(context: Context, cases: Sequence[Case], ready: Answers) -> list[Case]:
    missing = [case.id for case in cases if case.id not in ready]
    if len(missing) == len(cases):
        raise CasebookError(
            "None of the chosen cases has an answer. Add their answers, or choose other cases."
        )
    if missing:
        context.notify(
            f"Left out, having no answer: {counted(len(missing), 'case')} ({excerpt(', '.join(missing))})."
        )
    return [case for case in cases if case.id in ready]
