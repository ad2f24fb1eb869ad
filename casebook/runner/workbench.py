"""A case's visible tests and its work tree, lent to a target that never gets the case itself."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from casebook.cases.case import Case
from casebook.history.records import RunHeader
from casebook.programs.explanations import explain
from casebook.runner.services import Services
from casebook.sandbox.protocol import Sandbox

if TYPE_CHECKING:
    from casebook.targets.agents.work_tree import WorkTree


class CaseWorkbench:
    def __init__(self, case: Case, header: RunHeader, services: Services) -> None:
        self._case, self._header, self._services = case, header, services
        self.coding = case.coding is not None

    async def try_visible(self, reply: str) -> str | None:
        result = await self._services.tester(self._header.grading).test(self._case, reply, visible_only=True)
        return None if result.accepted else explain(result)

    async def work_tree(self) -> "tuple[Sandbox, WorkTree]":
        from casebook.runner.assignments import assignment_for

        if self.coding:
            await self.try_visible("")  # a problem that has changed shows before any work is paid for
        grading, template = self._header.grading, self._header.answering.template
        sandbox, _ = await asyncio.to_thread(self._services.local_tester(grading).open)
        files = self._services.root / grading.files
        self._assignment = await asyncio.to_thread(assignment_for, self._case, template, files, sandbox)
        return sandbox, self._assignment.job

    def answer_in(self, files: Mapping[str, bytes]) -> str:
        return self._assignment.answer_in(files)
