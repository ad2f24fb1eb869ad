"""What the web app holds while it runs: the open bank, its run, the keys and what is half typed."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from aiohttp import web

from casebook import CasebookError, Report, Workspace
from casebook.i18n import language_in
from casebook.web.job import Job
from casebook.web.key_store import KeyStore
from casebook.web.preferences import Preferences

Value = TypeVar("Value")


class OpenBank:
    """`source` is what `Workspace` was given, which for a Google sheet may be its workspace's folder."""

    def __init__(self, source: str | None) -> None:
        self.info = Workspace(source).describe()
        self.source = source or (str(self.info.folder) if self.info.is_link else self.info.location)
        self.id = secrets.token_hex(8)
        self.job: Job | None = None
        self.drafts: dict[str, Any] = {}
        self.results_page: Path | None = None

    @property
    def stamp(self) -> str:
        """Changes when the bank or its settings are saved."""
        stamps = []
        for path in (self.info.location, self.info.folder / "casebook.toml"):
            with suppress(OSError, ValueError):
                status = os.stat(path)
                stamps.append(f"{status.st_mtime_ns}-{status.st_size}")
        return " ".join(stamps)


class Session:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.keys = KeyStore()
        self.preferences = Preferences.load()
        self.quit = asyncio.Event()
        self.writing = asyncio.Lock()
        self.opened: OpenBank | None = None

    @property
    def language(self) -> str:
        return self.preferences.language or language_in(
            self.opened.info.folder if self.opened else Path.home()
        )

    @property
    def bank(self) -> OpenBank:
        if self.opened is None:
            raise CasebookError("No bank is open. Choose one on the Start screen.")
        return self.opened

    def require_idle(self) -> None:
        if self.opened and self.opened.job and self.opened.job.active:
            raise CasebookError("A run is going on. Wait for it, or stop it first.")

    def open(self, source: str | None) -> None:
        opened = OpenBank(source)
        self.require_idle()
        self.opened = opened
        self.preferences.note_opened(opened.source)

    async def call(self, work: Callable[[Workspace], Value], warnings: list[str] | None = None) -> Value:
        """Off the event loop, and with the keys that were entered."""
        return await asyncio.to_thread(self._with_keys, self.bank, work, [] if warnings is None else warnings)

    def start(self, work: Callable[[Workspace, Job], Report]) -> None:
        self.require_idle()
        bank = self.bank
        bank.job = Job(lambda job: self._with_keys(bank, lambda bench: work(bench, job), job.warnings))

    def _with_keys(self, bank: OpenBank, work: Callable[[Workspace], Value], warnings: list[str]) -> Value:
        with Workspace.using_keys(self.keys.find):
            return work(Workspace(bank.source, on_warning=warnings.append))


SESSION = web.AppKey("session", Session)
