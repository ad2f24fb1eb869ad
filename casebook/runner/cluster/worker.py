"""One worker, as the driver sees it. No call to it outlasts it."""

import asyncio
import pkgutil
from collections.abc import Awaitable, Mapping
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import msgspec

from casebook.errors import Fault
from casebook.history.records import GradingConfig
from casebook.programs.result import ProgramResult
from casebook.runner.cluster import sessions
from casebook.runner.cluster.payloads import Payload, shipments
from casebook.text import excerpt
from casebook.version import __version__

Value = TypeVar("Value")


class Lost(Exception):
    """The worker has gone, or has forgotten this command. Another can do its job."""


class Unfit(Lost):
    """The worker is there, and can test nothing."""


async def version_problem(asked: Awaitable[object]) -> str | None:
    """`asked` is the other side's reply to `VERSION_QUESTION`."""
    try:
        version = await asked
    except ImportError:
        version = None
    if version == __version__:
        return None
    has = f"casebook {excerpt(str(version))}" if version else "no casebook"
    return f"It has {has}, and this machine has {__version__}. Install the same version there."


# Only the standard library, so that a machine with any casebook, or none, can answer.
VERSION_QUESTION = (pkgutil.resolve_name, "casebook.version:__version__")


class Worker:
    def __init__(self, client: Any, address: str, visit: str, threads: int) -> None:
        self.address = address
        self.threads = threads
        self.busy = 0
        self._client = client
        self._visit = visit
        self._gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._delivering = asyncio.Lock()
        self._stored: set[str] = set()
        self._placed: dict[str, str] = {}

    def holds(self, parcel: Payload) -> bool:
        return parcel.case in self._placed

    def give_up(self) -> None:
        if not self._gone.done():
            self._gone.set_result(None)

    async def admit(self, grading: GradingConfig, files: Mapping[str, bytes]) -> None:
        if problem := await self._outliving(version_problem(self._run(*VERSION_QUESTION))):
            raise Unfit(problem)
        await self._ask(self._run(sessions.begin, self._visit, grading.sandbox, grading.sandbox_image, files))

    async def deliver(self, parcel: Payload, lanes: asyncio.Semaphore) -> None:
        """Send what the worker lacks of a parcel."""
        if self.holds(parcel):
            return
        async with self._delivering, lanes:
            lacking = {name: each for name, each in parcel.sources.items() if name not in self._stored}
            lots = shipments(lacking)
            while lot := await asyncio.to_thread(next, lots, None):
                await self._ask(self._run(sessions.store, self._visit, lot))
            new = {path: each for path, each in parcel.digests.items() if self._placed.get(path) != each}
            if new:
                await self._ask(self._run(sessions.place, self._visit, new))
            self._stored.update(lacking)
            self._placed |= new

    async def test(self, parcel: Payload, answer: str, visible_only: bool) -> ProgramResult:
        job = sessions.TestRequest(self._visit, parcel.case, answer, visible_only)
        result = await self._ask(self._submit(msgspec.json.encode(job)))
        assert result is not None
        return result

    async def _submit(self, job: bytes) -> Any:
        # As a task, so that a test takes one of the worker's threads, whoever else uses the cluster.
        future = self._client.submit(sessions.perform, job, workers=[self.address], pure=False)
        try:
            return await future
        finally:
            future.release()

    async def _run(self, function: object, *arguments: object) -> Any:
        return (await self._client.run(function, *arguments, workers=[self.address]))[self.address]

    async def _ask(self, call: Awaitable[bytes]) -> ProgramResult | None:
        reply = msgspec.json.decode(await self._outliving(call), type=sessions.TestResponse)
        if reply.trouble:
            raise {"fault": Fault, "unfit": Unfit, "stranger": Lost}[reply.trouble](reply.message)
        return reply.result

    async def _outliving(self, call: Awaitable[Value]) -> Value:
        from distributed import KilledWorker

        task = asyncio.ensure_future(call)
        try:
            ends: list[asyncio.Future[Any]] = [task, self._gone]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if not task.done() or task.cancelled():
                raise Lost
        finally:
            task.cancel()
        try:
            return task.result()
        except Exception as error:
            if isinstance(error, OSError | CancelledError | KilledWorker) or self._client.status != "running":
                raise Lost from error
            raise Unfit(f"Dask could not run casebook there: {excerpt(repr(error), 300)}.") from error
