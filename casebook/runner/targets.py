"""From a run's stored settings to the target that answers its prompts."""

from casebook.history.records import AnswerConfig
from casebook.runner.services import Services
from casebook.targets.agents.spec import AgentBudget
from casebook.targets.model import ModelTarget
from casebook.targets.protocol import Target
from casebook.targets.repair import RepairTarget
from casebook.targets.spec import AppSpec, ExternalAgentSpec, SuppliedSpec
from casebook.targets.supplied import SuppliedAnswers


def open_target(answering: AnswerConfig, services: Services) -> Target:
    """Makes no request. Raises `CasebookError` if the target cannot be used as it is set up."""
    spec, budget = answering.target, answering.budget or AgentBudget()
    if isinstance(spec, SuppliedSpec):
        return SuppliedAnswers({})  # all that were supplied are recorded with the run's cases
    if isinstance(spec, AppSpec):
        from casebook.targets.apps.target import AppTarget

        return AppTarget(services.apps.open(spec.name, spec.app))
    if isinstance(spec, ExternalAgentSpec):
        from casebook.targets.agents.external import ExternalAgent

        assert answering.agent
        private = [services.root / path for path in answering.private]
        return ExternalAgent(
            answering.agent, spec.model, budget, services.root, private, services.agent_slots
        )
    model = services.pool.open(spec)
    if answering.mode == "agent":
        from casebook.targets.agents.builtin import BuiltInAgent

        return BuiltInAgent(model, answering.sampling, budget, tool_calling=spec.tool_calling)
    if answering.mode == "repair":
        return RepairTarget(model, answering.sampling, answering.attempts, tool_calling=spec.tool_calling)
    return ModelTarget(model, answering.sampling, tool_calling=spec.tool_calling)
