"""An app's own process: started in an empty folder, and ended with all that it started."""

import asyncio
import os
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import IO

from casebook.models.failures import Failure, Kind

LARGEST_OUTPUT = 8 * 2**20
_LAST_BYTES = 2**16
_LAST_LINES = 3


@dataclass
class AppProcess:
    process: asyncio.subprocess.Process
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: IO[bytes]

    def last_words(self) -> str:
        """The end of what it wrote on stderr, where programs say why they stopped."""
        self.stderr.seek(max(0, self.stderr.seek(0, os.SEEK_END) - _LAST_BYTES))
        return " ".join(self.stderr.read().decode(errors="replace").strip().splitlines()[-_LAST_LINES:])

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)


def too_much() -> Failure:
    return Failure(Kind.REQUEST, f"a reply over the limit of {LARGEST_OUTPUT // 2**20} MiB")


@asynccontextmanager
async def started(command: Sequence[str]) -> AsyncIterator[AppProcess]:
    with (
        tempfile.TemporaryDirectory(prefix="casebook-app-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile("a+b") as stderr,
    ):
        # On Windows, Python would read and write its pipes in the system's old code page.
        environment = {"PYTHONIOENCODING": "utf-8", **os.environ, "PWD": folder, "OLDPWD": folder}
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=folder,
                env=environment,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=stderr,
                limit=LARGEST_OUTPUT,
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(Kind.MODEL, "it could not be started", error.strerror or "") from None
        assert process.stdin and process.stdout
        running = AppProcess(process, process.stdin, process.stdout, stderr)
        try:
            yield running
        finally:
            running.kill()
            process.stdin.close()
            # Until its pipe is read to the end, asyncio holds the process open.
            with suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await process.stdout.read()
                    await process.wait()
