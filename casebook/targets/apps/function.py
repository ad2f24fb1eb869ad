"""An app that is a Python function. Each worker has one process, which serves case after case."""

import asyncio
import json
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from casebook.models.failures import Failure, Kind
from casebook.targets.apps.exchange import AppReply, Query, Received
from casebook.targets.apps.paths import PathReader
from casebook.targets.apps.processes import AppProcess, started, too_much
from casebook.targets.apps.table import AppTable
from casebook.targets.apps.template import fill, lookup_for

_HOST = Path(__file__).with_name("function_host.py")
_SECONDS_TO_LEAVE = 2


class FunctionApp:
    """Call `close` at the end."""

    def __init__(self, table: AppTable, environment: Mapping[str, str], root: Path) -> None:
        self._table, self._environment = table, environment
        # -B, since bytecode would be left in the workspace. -P keeps the host's own folder off the path.
        self._command = [sys.executable, "-B", "-P", str(_HOST), str(root), table.python or ""]
        self._reader = PathReader(table)
        self._idle: list[tuple[AppProcess, AsyncExitStack]] = []

    async def fetch(self, query: Query) -> Received:
        given = query.listed
        if self._table.body is not None:
            given = fill(self._table.payload, lookup_for(query, self._environment))
        running, held = self._idle.pop() if self._idle else await self._start()
        # A process that failed or was interrupted is ended, since its late reply would pass for the next.
        async with held:
            running.stdin.write(json.dumps(given).encode() + b"\n")
            try:
                line = await running.stdout.readline()
            except ValueError:
                raise too_much() from None
            if not line.endswith(b"\n"):
                raise Failure(Kind.BROKEN, "its process ended", running.last_words())
            outcome, _, text = line.decode().partition(" ")
            if outcome == "unloadable":
                raise Failure(Kind.MODEL, f"{self._table.python} could not be loaded", json.loads(text))
            self._idle.append((running, held.pop_all()))
        if outcome == "raised":
            raise Failure(Kind.BROKEN, "it raised an error", json.loads(text))
        if text.strip() == "null":
            raise Failure(Kind.REQUEST, "it returned None")
        is_json_text = self._table.answer and text.startswith('"')
        return Received(json.loads(text) if is_json_text else text, is_json=True)

    def read(self, received: Received) -> AppReply:
        return self._reader.read(received)

    async def _start(self) -> tuple[AppProcess, AsyncExitStack]:
        held = AsyncExitStack()
        return await held.enter_async_context(started(self._command)), held

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(_let_go(running, held) for running, held in idle))


async def _let_go(running: AppProcess, held: AsyncExitStack) -> None:
    """It gets a moment to leave by itself, since an app may have logs to flush."""
    async with held:
        running.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(running.process.wait(), _SECONDS_TO_LEAVE)
