"""What each run of a command tests, and how it is asked: a model, an app, an agent or supplied answers."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import AnswerConfig, RunHeader
from casebook.models.model import ModelSpec
from casebook.models.pool import check_cap
from casebook.options import (
    LimitOptions,
    RunOptions,
    flag,
    has_supplied_answers,
    names,
    one_version,
    options_of,
)
from casebook.planning.apps import app_config, is_app
from casebook.planning.coding_terms import template_for
from casebook.prompts import Sampling
from casebook.settings import FILE_NAME
from casebook.sheets.locations import is_url
from casebook.targets.agents.spec import AgentBudget, AgentSpec
from casebook.targets.spec import ExternalAgentSpec, SuppliedSpec, TargetSpec
from casebook.text import suggestion


def target_names(context: Context, options: RunOptions) -> list[str]:
    """One name for each run."""
    named = names(options.get("model"))
    if "agent" in options:
        if not named and _agent_named(context, options["agent"]).takes_model:
            raise CasebookError(
                f"The agent {options['agent']} has {{model}} in its command. Add --model to fill it in."
            )
        return named or [options["agent"]]
    if not has_supplied_answers(options):
        if not named:
            raise CasebookError(
                "No model was named. Add --model, as in --model openai/MODEL, or grade answers "
                "that you already have with --answers or --answers-column."
            )
        return named
    if len(named) > 1 or options["repeat"] > 1:
        raise CasebookError(
            "Supplied answers are one model's, so give at most one --model, as their label, and no --repeat. "
            "Lines that share an id are its repeats."
        )
    if "work_trees" in options:
        return named or [Path(options["work_trees"]).resolve().name]
    return named or [options.get("answers_column", "answers")]


def answer_config(
    context: Context, bank: Bank, cases: Sequence[Case], options: RunOptions, name: str, files: str
) -> AnswerConfig:
    if is_app(context, name, options):
        return app_config(context, bank, cases, options, name, files)
    answering = replace(
        AnswerConfig.of(_target(context, options, name)),
        mode=options["mode"],
        prompt_version=one_version(options),
        prompt_text=prompt_text_for(bank, one_version(options)),
        environment=options.get("environment"),
        sampling=msgspec.convert(options, Sampling),
        template=template_for(context, cases, options, files),
    )
    if answering.supplied or answering.mode == "model":
        return answering
    if "agent" in options:
        return _for_external_agent(context, answering, options["agent"], options)
    return _for_loop(context, answering, cases, options)


def prompt_text_for(bank: Bank, version: str | None) -> str:
    if version is None or not bank.prompts:
        return ""
    if version not in bank.prompts:
        raise CasebookError(
            f'The Prompts tab of {bank.name} has no version "{version}".{suggestion(version, bank.prompts)} '
            f"Add a row for it, or use one of: {', '.join(bank.prompts)}."
        )
    return bank.prompts[version]


def refuse_cap_on_resume(header: RunHeader, options: LimitOptions) -> None:
    if "max_cost" in options and header.answering.agent and header.regrade_of is None:
        raise CasebookError(_no_cap("max_cost"))


def _target(context: Context, options: RunOptions, name: str) -> TargetSpec:
    described = context.described(name)
    if has_supplied_answers(options):
        return SuppliedSpec(name, described.model, described.cutoff)
    if "agent" not in options:
        model = context.model_spec(name, options.get("api_base"), options.get("api_key_env"))
        check_cap(model, options.get("max_cost"))
        return model
    # The agent makes the calls, so the model's name and key are not checked.
    agent = options["agent"]
    if name != agent and not _agent_named(context, agent).takes_model:
        context.notify(f"The agent {agent} has no {{model}} in its command, so --model is only a label.")
    if described.api_base or described.parameters:
        context.notify(f"The agent {agent} gets only the name of {name}, not its endpoint or its parameters.")
    return ExternalAgentSpec(
        name if name == agent else f"{name} via {agent}", described.model, described.cutoff
    )


def _agent_named(context: Context, name: str) -> AgentSpec:
    agents = context.settings.agents
    if name not in agents:
        raise CasebookError(
            f'{FILE_NAME} has no agent "{name}".{suggestion(name, agents)} Describe it there under '
            f"[agents.{name}], as docs/agents.md shows, or use the built-in one with --mode agent."
        )
    return agents[name]


def _for_loop(
    context: Context, answering: AnswerConfig, cases: Sequence[Case], options: RunOptions
) -> AnswerConfig:
    """Repair mode, or the built-in agent."""
    coding = any(case.coding for case in cases)
    if not coding:
        context.notify(
            f"No chosen case is a coding case, so each gets one reply in {answering.mode} mode too."
        )
    # With no sandbox, the model's code can read the key and print it back to the model.
    answering = replace(answering, unblinded=coding and options.get("sandbox") == "none")
    if answering.mode == "repair":
        return replace(answering, attempts=options["attempts"])
    if "budget_cost" in options and isinstance(answering.target, ModelSpec) and not answering.target.price:
        raise CasebookError(
            f"--budget-cost needs the price of {answering.target.name}, which casebook does not know. "
            f"Give it under [models.NAME] in {FILE_NAME}, or use --budget-steps."
        )
    budget = AgentBudget(options["budget_steps"], options.get("budget_cost"), options["budget_seconds"])
    return replace(answering, budget=budget)


def _for_external_agent(
    context: Context, answering: AnswerConfig, name: str, options: RunOptions
) -> AnswerConfig:
    from casebook.targets.agents.external import check_agent

    agent = _agent_named(context, name)
    problems = _refusals(name, agent, options)
    places = [
        context.location,
        context.scores_location(options.get("scores") and context.relative(options["scores"])),
    ]
    private = tuple(dict.fromkeys(context.relative(place) for place in places if not is_url(place)))
    try:
        check_agent(agent, context.root, [context.root / path for path in private])
    except CasebookError as error:
        problems += error.problems
    if problems:
        raise CasebookError(*problems)
    declared = options_of(RunOptions)
    bounds = ("budget_steps", *Sampling.__struct_fields__)
    if unused := [flag(each) for each in bounds if options.get(each) != declared[each].default]:
        context.notify(f"The agent {name} makes its own calls, and is not bound by {', '.join(unused)}.")
    return replace(
        answering,
        sampling=Sampling(),
        budget=AgentBudget(seconds=options["budget_seconds"]),
        agent=agent,
        unblinded=not agent.confined,
        private=private,
    )


def _no_cap(option: str) -> str:
    return (
        f"{flag(option)} cannot be promised for an external agent, which makes its own calls. Leave it out, "
        f"of {FILE_NAME} too, and put the agent's own limit in its command."
    )


def _refusals(name: str, agent: AgentSpec, options: RunOptions) -> list[str]:
    problems = [_no_cap(option) for option in ("max_cost", "budget_cost") if option in options]
    problems += [
        f"{flag(option)} does not reach the agent {name}, which makes its own calls. "
        f"Leave it out, and use env or set_env under [agents.{name}]."
        for option in ("api_base", "api_key_env")
        if option in options
    ]
    if not agent.confined and not options.get("allow_unconfined"):
        problems.append(
            f"The agent {name} has confined = false, so it would run on this machine with your permissions, "
            "and could read the bank. Add --allow-unconfined if you mean it. The run is then unblinded."
        )
    if agent.confined and options.get("sandbox") == "none":
        problems.append(
            f"With --sandbox none the agent {name} could read the bank. Choose another sandbox, or give it "
            f"confined = false in {FILE_NAME} and add --allow-unconfined."
        )
    return problems
