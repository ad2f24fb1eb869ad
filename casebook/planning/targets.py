"""What a mode or an outside agent adds to the planning of a run."""

from collections.abc import Sequence

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import AnswerConfig, RunHeader
from casebook.models.model import ModelSpec
from casebook.prompts import Sampling
from casebook.settings import FILE_NAME, RunOptions, suggestion
from casebook.sheets.locations import is_url
from casebook.targets.agents.spec import AgentBudget, AgentSpec

READY_OPTIONS = ("answers", "answers_column", "work_trees")
_MODE_OF = {"attempts": "repair"} | dict.fromkeys(
    ("agent", "work_trees", "budget_steps", "budget_cost", "budget_seconds"), "agent"
)
_USUAL = AgentBudget()


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def is_ready(options: RunOptions) -> bool:
    """Whether the answers are handed in, so that nothing is asked."""
    return any(option in options for option in READY_OPTIONS)


def with_mode_settled(context: Context, flags: RunOptions, stored: RunOptions) -> RunOptions:
    """Flags over `stored`, less what that holds for another way of answering."""
    stored = stored.copy()
    if is_ready(flags) or flags.get("mode", "agent") != "agent":
        stored.pop("agent", None)
    if is_ready(flags) or "agent" in flags:
        stored.pop("mode", None)
    options = stored | flags
    if "agent" in options or "work_trees" in options:
        options["mode"] = flags.get("mode", "agent")
    mode = options.get("mode", "model")
    if astray := [option for option, needed in _MODE_OF.items() if option in flags and needed != mode]:
        raise CasebookError(
            *(
                f"{flag(option)} is for {_MODE_OF[option]} mode, and this run is in {mode} mode. "
                f"Give --mode {_MODE_OF[option]}, or leave it out."
                for option in astray
            )
        )
    if "agent" in options and is_ready(options):
        raise CasebookError("Ready answers need no agent. Leave out --agent, or the answers.")
    agent = context.settings.agents.get(options.get("agent", ""))
    if agent and not agent.takes_model and "model" not in flags:
        options.pop("model", None)
    return options


def agent_named(context: Context, name: str) -> AgentSpec:
    agents = context.settings.agents
    if name not in agents:
        raise CasebookError(
            f'{FILE_NAME} has no agent "{name}".{suggestion(name, agents)} Describe it there under '
            f"[agents.{name}], as docs/agents.md shows, or use the built-in one with --mode agent."
        )
    return agents[name]


def agent_alone(context: Context, name: str) -> str:
    """The run's name where an outside agent is given no model."""
    if agent_named(context, name).takes_model:
        raise CasebookError(f"The agent {name} has {{model}} in its command. Add --model to fill it in.")
    return name


def agent_as_model(context: Context, agent: str, name: str) -> ModelSpec:
    """The agent makes the calls, so the model's name and key are not checked."""
    described = context.described(name)
    label = name if name == agent else f"{name} via {agent}"
    if name != agent and not agent_named(context, agent).takes_model:
        context.notify(f"The agent {agent} has no {{model}} in its command, so --model is only a label.")
    if described.api_base or described.parameters:
        context.notify(f"The agent {agent} gets only the name of {name}, not its endpoint or its parameters.")
    return ModelSpec(label, described.model, cutoff=described.cutoff)


def in_mode(
    context: Context, asking: AnswerConfig, cases: Sequence[Case], options: RunOptions
) -> AnswerConfig:
    """`asking` with its mode's settings, all of which can be kept."""
    if asking.ready or asking.mode == "model":
        return asking
    if "agent" in options:
        return _for_outside_agent(context, asking, options["agent"], options)
    coding = any(case.coding for case in cases)
    if not coding:
        context.notify(f"No chosen case is a coding case, so each gets one reply in {asking.mode} mode too.")
    # With no sandbox, the model's code can read the key and print it back to the model.
    asking = replace(asking, unblinded=coding and options.get("sandbox") == "none")
    if asking.mode == "repair":
        return replace(asking, attempts=options.get("attempts", asking.attempts))
    if "budget_cost" in options and asking.model.price is None:
        raise CasebookError(
            f"--budget-cost needs the price of {asking.model.name}, which casebook does not know. "
            f"Give it under [models.NAME] in {FILE_NAME}, or use --budget-steps."
        )
    budget = AgentBudget(
        options.get("budget_steps", _USUAL.steps),
        options.get("budget_cost"),
        options.get("budget_seconds", _USUAL.seconds),
    )
    return replace(asking, budget=budget)


def _for_outside_agent(
    context: Context, asking: AnswerConfig, name: str, options: RunOptions
) -> AnswerConfig:
    from casebook.targets.agents.external import check_agent

    agent = agent_named(context, name)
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
    if unused := [flag(each) for each in ("budget_steps", "temperature", "max_tokens") if each in options]:
        context.notify(f"The agent {name} makes its own calls, and is not bound by {', '.join(unused)}.")
    return replace(
        asking,
        sampling=Sampling(),
        budget=AgentBudget(seconds=options.get("budget_seconds", _USUAL.seconds)),
        agent=agent,
        unblinded=not agent.confined,
        private=private,
    )


def refuse_cap_on_resume(header: RunHeader, options: RunOptions) -> None:
    if "max_cost" in options and header.asking.agent and header.regrade_of is None:
        raise CasebookError(_no_cap("max_cost"))


def _no_cap(option: str) -> str:
    return (
        f"{flag(option)} cannot be promised for an outside agent, which makes its own calls. Leave it out, "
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
