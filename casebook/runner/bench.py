"""Where programs are tested: on every core of this machine, while model calls go on."""

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from casebook.cases.case import Case
from casebook.errors import Outage
from casebook.history.records import Grading
from casebook.programs.result import ProgramResult
from casebook.sandbox.protocol import Sandbox

if TYPE_CHECKING:
    from casebook.programs.testing import Tester


class Bench(Protocol):
    @property
    def capacity(self) -> int:
        """How many tests are worth having under way at once."""
        ...

    async def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult: ...

    def close(self) -> None: ...


class LocalBench:
    """Opens its sandbox when the first program comes, so that a bank of prose never needs one."""

    def __init__(self, root: Path, grading: Grading) -> None:
        self.capacity = (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        )
        self._root = root
        self._grading = grading
        self._threads = ThreadPoolExecutor(self.capacity, "casebook-test")
        self._opening = threading.Lock()
        self._opened: tuple[Sandbox, Tester] | None = None
        self._unavailable: str | None = None

    async def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult:
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, lambda: self.open()[1].test(case, answer, visible_only=visible_only)
        )

    def open(self) -> "tuple[Sandbox, Tester]":
        """Blocks, and raises `Outage` if there is no sandbox."""
        from casebook.programs.testing import Tester
        from casebook.sandbox.choosing import open_sandbox

        with self._opening:
            if self._unavailable:
                raise Outage(self._unavailable)
            if self._opened is None:
                try:
                    grading = self._grading
                    sandbox = open_sandbox(grading.sandbox, root=self._root, image=grading.sandbox_image)
                except Outage as outage:
                    self._unavailable = str(outage)
                    raise
                self._opened = sandbox, Tester(self._root / grading.files, sandbox)
            return self._opened

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._unavailable = "The run has ended."
        if self._opened:
            self._opened[0].close()
