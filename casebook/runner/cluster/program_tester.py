"""Programs tested by a cluster's workers, each in its own sandbox."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from casebook.cases.case import Case, Coding
from casebook.errors import CasebookError, Fault
from casebook.history.records import GradingConfig
from casebook.programs.result import ProgramResult
from casebook.runner.cluster.payloads import Payload, common_files, parcel_of
from casebook.runner.cluster.worker import Lost, Unfit
from casebook.runner.cluster.worker_pool import WorkerPool
from casebook.text import storable

_LOSSES = 3  # so that a program which brings workers down cannot bring down all of them
_DELIVERIES = 8


class ClusterTester:
    # Workers may join at any time, and a test that waits for its turn costs next to nothing.
    capacity = 4096

    def __init__(
        self, client: Any, root: Path, grading: GradingConfig, patience: float, warn: Callable[[str], None]
    ) -> None:
        self._files = root / grading.files
        self._roster = WorkerPool(client, grading, common_files(root, grading.files), patience, warn)
        self._parcels: dict[tuple[str, Coding | None], asyncio.Future[Payload]] = {}
        self._lanes = asyncio.Semaphore(_DELIVERIES)

    async def test(self, case: Case, answer: str, *, visible_only: bool = False) -> ProgramResult:
        parcel = await self._parcel(case)
        losses = 0
        while losses < _LOSSES:
            try:
                with suppress(Unfit):
                    async with self._roster.turn(parcel) as worker:
                        await worker.deliver(parcel, self._lanes)
                        return await worker.test(parcel, storable(answer), visible_only)
            except Lost:
                losses += 1
        raise Fault(f"{_LOSSES} workers in a row stopped while they tested this answer. Check their memory.")

    async def close(self) -> None:
        await self._roster.close()

    async def _parcel(self, case: Case) -> Payload:
        key = (case.id, case.coding)
        if key not in self._parcels:
            self._parcels[key] = asyncio.ensure_future(asyncio.to_thread(parcel_of, self._files, case))
        try:
            return await asyncio.shield(self._parcels[key])
        except (CasebookError, OSError) as error:
            raise Fault(str(error)) from error
