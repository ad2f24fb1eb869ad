"""Who judges a run, and how."""

from collections.abc import Sequence

import msgspec

from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import GradingConfig, RunHeader
from casebook.models.model import ModelSpec
from casebook.models.pool import check_cap
from casebook.options import RunOptions, has_supplied_answers, names
from casebook.planning.apps import command_judge
from casebook.rubrics.judge_spec import (
    EXTERNAL,
    LOCAL,
    CommandJudgeSpec,
    ExternalJudgeSpec,
    JudgeSpec,
    LocalJudgeSpec,
)
from casebook.rubrics.request import load_instructions
from casebook.runner.peers import with_quality_rules
from casebook.text import counted

PEERS = "peers"
FEWEST_PEERS = 3
_INSTEAD = "name a judge in place of peers, as in --judge openai/JUDGE"


def grading_for(
    context: Context,
    cases: Sequence[Case],
    options: RunOptions,
    files: str = "",
    usual: Sequence[JudgeSpec] = (),
) -> GradingConfig:
    """`usual` judges serve when the options name none, and are the peers if they name peers."""
    peers = _peers(context, options, usual) if PEERS in names(options.get("judge")) else []
    judged = [case for case in cases if case.needs_judge or (peers and case.coding)]
    # A choice needs no judge, but one that is named reads the answers whose choice is unclear.
    wanted = judged or any(case.choice for case in cases)
    judges = (peers or _named_judges(context, options) or list(usual)) if wanted else []
    if judged and not judges:
        raise CasebookError(
            f"No judge was named, and {counted(len(judged), 'case')} (first: {judged[0].id}) cannot be "
            "graded without one. Add --judge with a strong model's name, or --judge local to screen "
            "with a small model on this machine."
        )
    for judge in judges:
        if isinstance(judge, LocalJudgeSpec):
            from casebook.rubrics.local.judge import LocalJudge

            LocalJudge.check(judged)
        elif isinstance(judge, ModelSpec):
            check_cap(judge, options.get("max_cost"))
    instructions = (
        load_instructions(context.root / files)
        if any(isinstance(judge, ModelSpec | CommandJudgeSpec | ExternalJudgeSpec) for judge in judges)
        else ""
    )
    if peers and wanted:
        instructions = with_quality_rules(instructions, context.root / files, cases)
    return GradingConfig(
        stored_judges=tuple(map(msgspec.to_builtins, judges)),
        peers=bool(peers and wanted),
        judge_calls=options["judge_calls"],
        instructions=instructions,
        sandbox=options["sandbox"],
        sandbox_image=context.settings.sandbox.image,
        files=files,
    )


def refuse_external(grading: GradingConfig, job: str) -> None:
    """For a job that keeps no run to which verdicts could come back."""
    if grading.external:
        raise CasebookError(
            f"`casebook {job}` cannot wait for an external judge. It needs one that casebook calls."
        )


def _named_judges(context: Context, options: RunOptions) -> list[JudgeSpec]:
    endpoint = options.get("judge_api_base"), options.get("judge_api_key_env")
    return [
        LocalJudgeSpec()
        if name == LOCAL
        else command_judge(context, name, options)
        if name in context.settings.apps
        else ExternalJudgeSpec()
        if name == EXTERNAL and name not in context.settings.models
        else context.model_spec(name, *endpoint)
        for name in names(options.get("judge"))
    ]


def _peers(context: Context, options: RunOptions, usual: Sequence[JudgeSpec]) -> list[JudgeSpec]:
    """The command's own models, each at its own endpoint."""
    if len(names(options.get("judge"))) > 1:
        raise CasebookError(
            "--judge peers cannot be mixed with other judges. Give it alone, or leave it out."
        )
    if "judge_api_base" in options or "judge_api_key_env" in options:
        raise CasebookError(
            "Peers judge at their own endpoints. Leave out --judge-api-base and --judge-api-key-env."
        )
    if usual:
        return list(usual)
    if has_supplied_answers(options):
        raise _not_callable("Supplied answers have only a label")
    models = names(options.get("model"))
    if "agent" in options:
        raise _not_callable(f"{options['agent']} is an external agent")
    if app := next((name for name in models if name in context.settings.apps), None):
        raise _not_callable(f"{app} is an app")
    if len(models) < FEWEST_PEERS:
        raise CasebookError(
            f"Peer judging needs at least {FEWEST_PEERS} models, so that each answer has two judges besides "
            f"its author, and this command has {len(models)}. Give --model for each, or {_INSTEAD}."
        )
    return [context.model_spec(name, options.get("api_base"), options.get("api_key_env")) for name in models]


def peers_of(commanded: Sequence[RunHeader]) -> list[ModelSpec]:
    """The models that answered in the runs of one command, to judge them now."""
    for header in commanded:
        if header.answering.agent:
            raise _not_callable(f"Run {header.number} was answered by an external agent")
        if header.answering.app:
            raise _not_callable(f"Run {header.number} was answered by an app")
        if header.answering.supplied:
            raise _not_callable(f"Run {header.number} holds supplied answers, with only a label")
    if len(commanded) < FEWEST_PEERS:
        raise CasebookError(
            f"Peer judging needs at least {FEWEST_PEERS} models, and the command that got these answers had "
            f"{len(commanded)}. Start `casebook run` with --model for each, or {_INSTEAD}."
        )
    return [target for header in commanded if isinstance(target := header.answering.target, ModelSpec)]


def _not_callable(what: str) -> CasebookError:
    return CasebookError(
        f"{what}, which cannot be asked to judge. Use peers among models that casebook calls itself, "
        f"or {_INSTEAD}."
    )
