"""Agent mode's answers: what the built-in agent, or an outside one, leaves in a case's folder."""

import asyncio
from collections.abc import Awaitable, Callable
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from casebook.cases.case import Case
from casebook.history.records import RunHeader
from casebook.models.model import Model
from casebook.prompts import Attempt, Prompt
from casebook.runner.assignments import Assignment, assignment_for
from casebook.runner.services import Services
from casebook.sandbox.protocol import Sandbox
from casebook.targets.agents.builtin import run_agent
from casebook.targets.agents.external import check_agent, run_outside
from casebook.targets.agents.spec import AgentBudget, AgentSpec

# An outside agent's requests pass the pool by, so `--concurrency` bounds the agents of a command instead.
_places: WeakKeyDictionary[Services, asyncio.Semaphore] = WeakKeyDictionary()


class Agents:
    def __init__(self, header: RunHeader, services: Services) -> None:
        self._asking, self._grading, self._services = header.asking, header.grading, services
        self._budget = header.asking.budget or AgentBudget()

    async def built_in(self, model: Model, case: Case, prompt: Prompt) -> Attempt:
        sandbox, assignment = await self._prepare(case)
        attempt, left = await run_agent(
            prompt,
            assignment.job,
            model,
            self._asking.sampling,
            sandbox,
            self._budget,
            tool_calling=self._asking.model.tool_calling,
        )
        return replace(attempt, text=assignment.answer_in(left))

    def outside(self, agent: AgentSpec) -> Callable[[Case, Prompt], Awaitable[Attempt]]:
        """Raises `CasebookError` if the agent cannot run now, which may be long after its run began."""
        services, root = self._services, self._services.root
        private = [root / path for path in self._asking.private]
        check_agent(agent, root, private)
        places = _places.setdefault(services, asyncio.Semaphore(services.concurrency))

        async def answer(case: Case, prompt: Prompt) -> Attempt:
            async with places:
                sandbox, assignment = await self._prepare(case)
                attempt, left = await run_outside(
                    agent,
                    prompt,
                    assignment.job,
                    sandbox,
                    self._budget,
                    model=self._asking.model.model,
                    root=root,
                    private=private,
                )
            printed = attempt.text if not case.coding and attempt.finish_reason == "done" else ""
            return replace(attempt, text=assignment.answer_in(left) or printed)

        return answer

    async def _prepare(self, case: Case) -> tuple[Sandbox, Assignment]:
        if case.coding:  # a problem that has changed shows before any work is paid for
            await self._services.bench(self._grading).test(case, "", visible_only=True)
        sandbox, _ = await asyncio.to_thread(self._services.local_bench(self._grading).open)
        files = self._services.root / self._grading.files
        return sandbox, await asyncio.to_thread(assignment_for, case, self._asking.template, files, sandbox)
