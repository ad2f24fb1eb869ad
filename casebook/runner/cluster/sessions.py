"""The worker's side: a command's visit brings a private folder and a sandbox, and takes both away."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from casebook.cases.case import Case
from casebook.errors import CasebookError, Fault, Outage
from casebook.programs.result import ProgramResult
from casebook.programs.tester import Tester
from casebook.runner.cluster.payloads import Piece, digest_of
from casebook.sandbox.backends import open_sandbox
from casebook.sandbox.protocol import Backend

# A driver that was killed cannot say goodbye, so a visit that is not renewed ends by itself.
LEASE_SECONDS = 600


class TestRequest(Struct, frozen=True):
    visit: str
    case: str
    answer: str
    visible_only: bool


class TestResponse(Struct, frozen=True):
    """Trouble is returned and not raised, since Dask would log the job's arguments with it.

    A `fault` is the job's own. A worker that is `unfit` can test nothing, and a `stranger` has no such visit.
    """

    result: ProgramResult | None = None
    trouble: Literal["fault", "unfit", "stranger"] | None = None
    message: str = ""


class _WorkerSession:
    def __init__(self, parent: str, backend: Backend, image: str | None, files: Mapping[str, bytes]) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="casebook-", dir=parent))
        self._root = self._folder / "workspace"
        self._store = self._root / ".store"  # inside the workspace, which no box shows
        try:
            for name, data in files.items():
                self._fresh_path(name).write_bytes(data)
            self._make(self._store)
            self._sandbox = open_sandbox(backend, root=self._root, image=image)
        except BaseException:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise
        self._tester = Tester(self._root, self._sandbox)

    def store(self, pieces: Sequence[Piece]) -> None:
        for digest, offset, data in pieces:
            with (self._store / digest).open("ab" if offset else "wb") as stream:
                stream.write(data)

    def place(self, digests: Mapping[str, str]) -> None:
        for name, digest in digests.items():
            if digest_of(self._store / digest) != digest:
                raise Fault(f"{name} changed during the run. Put it back as it was.")
            path = self._fresh_path(name)
            try:
                os.link(self._store / digest, path)
            except OSError:
                shutil.copyfile(self._store / digest, path)

    def test(self, job: TestRequest) -> ProgramResult:
        case = msgspec.json.decode((self._root / job.case).read_bytes(), type=Case)
        return self._tester.test(case, job.answer, visible_only=job.visible_only)

    def close(self) -> None:
        self._sandbox.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _fresh_path(self, name: str) -> Path:
        path = self._root / name
        self._make(path.parent)
        path.unlink(missing_ok=True)
        return path

    @staticmethod
    def _make(folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        return folder


_visits: dict[str, _WorkerSession] = {}
_leases: dict[str, asyncio.TimerHandle] = {}


async def begin(
    visit: str, backend: Backend, image: str | None, files: Mapping[str, bytes], dask_worker: Any
) -> bytes:
    """Dask supplies `dask_worker`."""

    def enter() -> None:
        _visits[visit] = _WorkerSession(dask_worker.local_directory, backend, image, files)

    await end(visit)
    reply = await asyncio.to_thread(_reply, enter)
    await renew(visit)
    return reply


async def renew(visit: str) -> None:
    if lease := _leases.pop(visit, None):
        lease.cancel()
    loop = asyncio.get_running_loop()
    _leases[visit] = loop.call_later(LEASE_SECONDS, lambda: loop.create_task(end(visit)))


async def end(visit: str) -> None:
    with suppress(KeyError):
        _leases.pop(visit).cancel()
    if found := _visits.pop(visit, None):
        await asyncio.to_thread(found.close)


async def store(visit: str, pieces: Sequence[Piece]) -> bytes:
    return await asyncio.to_thread(_during, visit, lambda found: found.store(pieces))


async def place(visit: str, digests: Mapping[str, str]) -> bytes:
    return await asyncio.to_thread(_during, visit, lambda found: found.place(digests))


def perform(encoded: bytes) -> bytes:
    job = msgspec.json.decode(encoded, type=TestRequest)
    return _during(job.visit, lambda found: found.test(job))


def _during(visit: str, work: Callable[[_WorkerSession], ProgramResult | None]) -> bytes:
    if found := _visits.get(visit):
        reply = _reply(lambda: work(found))
        # A visit that ended meanwhile took its files with it, so what the work found means nothing.
        if _visits.get(visit) is found:
            return reply
    return msgspec.json.encode(TestResponse(trouble="stranger"))


def _reply(work: Callable[[], ProgramResult | None]) -> bytes:
    try:
        reply = TestResponse(work())
    except (Outage, OSError) as error:
        reply = TestResponse(trouble="unfit", message=str(error))
    except (Fault, CasebookError) as error:
        reply = TestResponse(trouble="fault", message=str(error))
    except Exception as error:
        reply = TestResponse(trouble="fault", message=f"casebook itself failed here: {error!r}")
    return msgspec.json.encode(reply)
