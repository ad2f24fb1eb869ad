"""A box with a job laid out in it, driven from the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from casebook.errors import Fault
from casebook.prompts import Step
from casebook.sandbox.protocol import Box, Command, Limits, Sandbox
from casebook.targets.agents.work_tree import MAX_LISTED, Changes, Listing, WorkTree

Result = TypeVar("Result")


class AgentBox:
    """`box` blocks, so use it only within `call`."""

    def __init__(self, box: Box, job: WorkTree, ignore: Sequence[str], thread: ThreadPoolExecutor) -> None:
        self.box = box
        self.job = job
        self._thread = thread
        self._changes = Changes(job, ignore)
        files = job.laid_out()
        box.write({path: data for path, data in files.items() if path not in job.executable})
        box.write({path: files[path] for path in job.executable}, executable=True)
        self._changes.begin(self._list())

    @property
    def files(self) -> dict[str, bytes]:
        """The work tree at the last `look`."""
        return self._changes.files

    async def call(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

    async def look(self) -> list[Step]:
        """What has changed since the last look."""
        notes = await self.call(lambda: self._changes.update(self._list(), self.box.read))
        return [Step("changed", note) for note in notes]

    def _list(self) -> Listing:
        # Isolated, so that no file of the work tree is imported.
        argv = ["python3", "-I", "-S", "-", str(MAX_LISTED), *self._changes.ignore]
        script = Path(__file__).with_name("list_files.py").read_bytes()
        ran = self.box.run(Command(argv, Limits(60_000, 120_000, 1024), script))
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(ran.stdout, type=dict[str, tuple[int, int, int]])
        raise Fault(f"The agent's files cannot be listed: {ran.stderr[-500:].decode(errors='replace')}")


@asynccontextmanager
async def open_agent_box(
    sandbox: Sandbox, job: WorkTree, ignore: Sequence[str] = ()
) -> AsyncIterator[AgentBox]:
    # A thread of its own: in the loop's small shared pool, a few long commands would hold up everything else.
    thread = ThreadPoolExecutor(1, "agent")
    stack = ExitStack()
    cancelled = False
    try:
        yield await asyncio.wrap_future(
            thread.submit(lambda: AgentBox(stack.enter_context(sandbox.box(job.box)), job, ignore, thread))
        )
    except asyncio.CancelledError:
        cancelled = True  # a command may still be running, and closing the sandbox is what ends it
        raise
    finally:
        closing = thread.submit(stack.close)
        thread.shutdown(wait=False)
        if not cancelled:
            await asyncio.wrap_future(closing)
