"""Where programs are tested: on every core of this machine, while model calls go on."""

import asyncio
import os
import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from casebook.cases.case import Case
from casebook.errors import Outage
from casebook.history.records import GradingConfig
from casebook.programs.result import ProgramResult
from casebook.sandbox.protocol import Sandbox

if TYPE_CHECKING:
    from casebook.programs.tester import Tester

_TIDYING_SECONDS = 3


class ProgramTester(Protocol):
    @property
    def capacity(self) -> int:
        """How many tests are worth having under way at once."""
        ...

    async def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class BoundedTester:
    """Another tester, with no more than so many answers under test at once."""

    def __init__(self, tester: ProgramTester, jobs: int) -> None:
        self.capacity = jobs
        self._tester = tester
        self._turns = asyncio.Semaphore(jobs)

    async def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult:
        async with self._turns:
            return await self._tester.test(case, answer, visible_only=visible_only)


class LocalTester:
    """Opens its sandbox when the first program comes, so that a bank of prose never needs one."""

    def __init__(self, root: Path, grading: GradingConfig, jobs: int | None = None) -> None:
        self.capacity = jobs or cores()
        self._root = root
        self._grading = grading
        self._turns = asyncio.Semaphore(self.capacity)
        self._threads: set[threading.Thread] = set()
        self._opening = threading.Lock()
        self._opened: tuple[Sandbox, Tester] | None = None
        self._unavailable: str | None = None

    async def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult:
        result: Future[ProgramResult] = Future()
        result.set_running_or_notify_cancel()

        def work() -> None:
            try:
                result.set_result(self.open()[1].test(case, answer, visible_only=visible_only))
            except BaseException as error:
                result.set_exception(error)
            finally:
                self._threads.discard(thread)

        async with self._turns:
            # Not a pool's thread, which Python waits for as it exits: Ctrl-C would wait out an image's build.
            thread = threading.Thread(target=work, name="casebook-test", daemon=True)
            self._threads.add(thread)
            thread.start()
            return await asyncio.wrap_future(result)

    def open(self) -> "tuple[Sandbox, Tester]":
        """Blocks, and raises `Outage` if there is no sandbox."""
        from casebook.programs.tester import Tester
        from casebook.sandbox.backends import open_sandbox

        with self._opening:
            if self._opened is None and not self._unavailable:
                try:
                    grading = self._grading
                    sandbox = open_sandbox(grading.sandbox, root=self._root, image=grading.sandbox_image)
                except Outage as outage:
                    self._unavailable = str(outage)
                    raise
                self._opened = sandbox, Tester(self._root / grading.files, sandbox)
                if self._unavailable:  # the run ended while it opened
                    sandbox.close()
            if self._unavailable or self._opened is None:
                raise Outage(str(self._unavailable))
            return self._opened

    def close(self) -> None:
        self._unavailable = "The run has ended."
        if self._opened:
            self._opened[0].close()
        deadline = time.monotonic() + _TIDYING_SECONDS
        for thread in list(self._threads):
            thread.join(max(0, deadline - time.monotonic()))
