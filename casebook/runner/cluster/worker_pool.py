"""The workers that are fit to test programs, kept up to date as they come and go."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from casebook.errors import Fault, Outage
from casebook.history.records import GradingConfig
from casebook.runner.cluster import sessions
from casebook.runner.cluster.payloads import Payload
from casebook.runner.cluster.worker import Lost, Unfit, Worker

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_FOR_A_FITTER_WORKER = 5
_SILENCE_SECONDS = 60
_GOODBYE_SECONDS = 5
_ADMISSIONS = 3  # of one address that keeps dropping out


class WorkerPool:
    def __init__(
        self,
        client: Any,
        grading: GradingConfig,
        files: Mapping[str, bytes],
        patience: float,
        warn: Callable[[str], None],
    ) -> None:
        self._client, self._grading, self._files = client, grading, files
        self._patience = patience
        self._warn = warn
        self._visit = os.urandom(8).hex()
        self._known: dict[str, Worker] = {}  # all that the scheduler lists
        self._fit: set[Worker] = set()
        self._unfit: dict[str, str] = {}
        self._admissions: dict[str, int] = {}
        self._outage: str | None = None
        self._changed = asyncio.Condition()
        self._tasks: set[asyncio.Task[None]] = set()
        self._start(self._watch())

    @asynccontextmanager
    async def turn(self, parcel: Payload) -> AsyncIterator[Worker]:
        """A worker with a free thread, and for choice one that holds the parcel."""
        async with self._changed:
            while not (free := [worker for worker in self._fit if worker.busy < worker.threads]):
                if self._outage:
                    raise Outage(self._outage)
                await self._changed.wait()
            worker = max(free, key=lambda worker: (worker.holds(parcel), -worker.busy))
            worker.busy += 1
        try:
            yield worker
        except Lost as loss:
            self._drop(worker, loss)
            raise
        finally:
            worker.busy -= 1
            async with self._changed:
                self._changed.notify()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self._tell_all(sessions.end, _GOODBYE_SECONDS)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _watch(self) -> None:
        renewed = manned = time.monotonic()
        while (listed := await self._listed()) is not None:
            self._update(listed)
            now = time.monotonic()
            manned = now if len(self._known) > len(self._unfit) else manned
            await self._announce(self._why_nobody_can_test(now - manned))
            if now - renewed > sessions.LEASE_SECONDS / 5:
                renewed = now
                self._start(self._tell_all(sessions.renew, _SILENCE_SECONDS))
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        self._update({})
        await self._announce("The cluster's scheduler stopped answering. Start it again.")

    async def _listed(self) -> dict[str, int] | None:
        """Each worker's threads, or None if the scheduler has gone."""
        with suppress(Exception):
            async with asyncio.timeout(_SILENCE_SECONDS):
                threads = await self._client.nthreads()
            if self._client.status == "running":
                return dict(threads)
        return None

    def _update(self, listed: Mapping[str, int]) -> None:
        for address in self._known.keys() - listed.keys():
            self._unfit.pop(address, None)
            self._drop(self._known[address], Lost())
            self._admissions.pop(address, None)
        for address in listed.keys() - self._known.keys():
            self._known[address] = Worker(self._client, address, self._visit, listed[address])
            self._admissions[address] = self._admissions.get(address, 0) + 1
            self._start(self._admit(self._known[address]))

    async def _admit(self, worker: Worker) -> None:
        try:
            if self._admissions.get(worker.address, 0) > _ADMISSIONS:
                raise Unfit("It keeps dropping out. Check that the scheduler can reach its port.")
            await worker.admit(self._grading, self._files)
        except (Lost, Fault) as error:
            self._drop(worker, error if isinstance(error, Lost) else Unfit(str(error)))
        else:
            if self._known.get(worker.address) is worker:
                self._fit.add(worker)
                await self._announce(None)

    def _drop(self, worker: Worker, loss: Lost) -> None:
        """A worker that is only lost is admitted afresh if the scheduler goes on listing it."""
        worker.give_up()
        self._fit.discard(worker)
        if self._known.get(worker.address) is not worker or worker.address in self._unfit:
            return
        if isinstance(loss, Unfit):
            self._unfit[worker.address] = f"The worker {worker.address} cannot test programs. {loss}"
            self._warn(self._unfit[worker.address])
        else:
            del self._known[worker.address]

    def _why_nobody_can_test(self, waited: float) -> str | None:
        if waited < (min(self._patience, _SECONDS_FOR_A_FITTER_WORKER) if self._unfit else self._patience):
            return None
        return next(iter(self._unfit.values()), "The cluster has no workers. Start some with `dask worker`.")

    async def _announce(self, outage: str | None) -> None:
        async with self._changed:
            self._outage = outage
            free = sum(worker.threads - worker.busy for worker in self._fit)
            self._changed.notify_all() if outage else self._changed.notify(free)

    async def _tell_all(self, function: object, seconds: float) -> None:
        """A worker that misses the message is left to its lease."""
        with suppress(Exception):
            async with asyncio.timeout(seconds):
                if self._known:
                    await self._client.run(function, self._visit, workers=[*self._known], on_error="ignore")
