"""From a run's stored settings to the target that answers its prompts."""

from casebook.history.records import AnswerConfig
from casebook.runner.services import Services
from casebook.targets.agents.spec import AgentBudget
from casebook.targets.model import ModelTarget
from casebook.targets.protocol import Target
from casebook.targets.repair import RepairTarget
from casebook.targets.spec import ExternalAgentSpec, SuppliedSpec
from casebook.targets.supplied import SuppliedAnswers


def open_target(asking: AnswerConfig, services: Services) -> Target:
    """Makes no request. Raises `CasebookError` if the target cannot be used as it is set up."""
    spec, budget = asking.target, asking.budget or AgentBudget()
    if isinstance(spec, SuppliedSpec):
        return SuppliedAnswers({})  # all that were supplied are recorded with the run's cases
    if isinstance(spec, ExternalAgentSpec):
        from casebook.targets.agents.external import ExternalAgent

        assert asking.agent
        private = [services.root / path for path in asking.private]
        return ExternalAgent(asking.agent, spec.model, budget, services.root, private, services.agent_slots)
    model = services.pool.open(spec)
    if asking.mode == "agent":
        from casebook.targets.agents.builtin import BuiltInAgent

        return BuiltInAgent(model, asking.sampling, budget, tool_calling=spec.tool_calling)
    if asking.mode == "repair":
        return RepairTarget(model, asking.sampling, asking.attempts)
    return ModelTarget(model, asking.sampling)
