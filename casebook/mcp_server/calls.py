"""Doing a tool's work: in a thread, with progress and cancelling, and with its messages kept from the key."""

import asyncio
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import anyio
import msgspec
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ContentBlock, TextContent

from casebook import CasebookError, Progress, Workspace
from casebook.errors import Fault, Unwritable

ToolContext = Context[Any, Any]
_SECONDS_BETWEEN_REPORTS = 0.25
_PLACE = re.compile(r"(?:\btab [^,\n]{1,100}, |(?<=, ))(?:cell|row|record) [A-Z]*\d+|(?<=\.json, )case \d+")
_WITHHELD = "Its wording may quote the key, so it is withheld. `casebook check` shows it, as do details."
_AS_TOOLS = (
    (re.compile(r"run `casebook relay --give-up`|add --give-up"), "call give_up"),
    (re.compile(r"`casebook relay[^`]*`"), "next_batch"),
    (re.compile(r"`casebook resume[^`]*`"), "resume"),
    (re.compile(r"--(max-cost|judge|limit|sample|run)\b(?!-)"), lambda found: found[1].replace("-", "_")),
)


class Call:
    """One tool call's workspace, and what it gathers on the way."""

    def __init__(self, bank: str | None) -> None:
        self.warnings: list[str] = []
        self.bench = Workspace(bank, on_warning=self.warnings.append)
        self.cancel = threading.Event()
        self.progress = Progress()
        self.pictures: list[ContentBlock] = []
        self._bank = bank
        self._shows_key = False

    def show(self, progress: Progress) -> None:
        self.progress = progress

    def reveal(self) -> None:
        """Call it before giving anything that may quote a key, a judge's reason or an earlier answer."""
        if number := self.bench.open_relay():
            raise ToolError(
                f"Run {number} has open questions, and details would give their key. Leave out details, "
                "or first answer them all (next_batch) or call give_up."
            )
        self.bench.note_key_shown()
        self._shows_key = True

    def told(self, messages: Iterable[str]) -> list[str]:
        """What is said of the bank's cells may quote them, so of such a message only the place is given."""
        distinct = list(dict.fromkeys(messages))
        if not distinct or self._shows_key:
            return distinct
        of_bank = self._said_of_bank()
        said = (
            withheld(each) if each in of_bank or _PLACE.search(each) else _for_tools(each)
            for each in distinct
        )
        return list(dict.fromkeys(said))

    def _said_of_bank(self) -> Sequence[str]:
        quiet = Workspace(self._bank, on_warning=lambda message: None)
        try:
            quiet.describe()
        except CasebookError:  # there is no bank to quote
            return ()
        try:
            checked = quiet.check()
        except CasebookError as error:
            return error.problems
        return [*checked.errors, *checked.warnings]


class Calls:
    def __init__(self, bank: str | None) -> None:
        self._bank = bank

    async def do(
        self, work: Callable[[Call], dict[str, Any]], context: ToolContext | None = None
    ) -> CallToolResult:
        call = Call(self._bank)
        task = asyncio.ensure_future(asyncio.to_thread(_carry_out, call, work))
        reported = 0
        try:
            while not (await asyncio.wait([task], timeout=_SECONDS_BETWEEN_REPORTS))[0]:
                now = call.progress
                if context and now.answered + now.done > reported:
                    reported = now.answered + now.done
                    words = f"{now.done} of {now.total} graded, ${now.cost_usd:.2f} spent"
                    await context.report_progress(reported, 2 * now.total, words)
            return task.result()
        finally:
            if not task.done():
                call.cancel.set()
                with anyio.CancelScope(shield=True):  # so that the journal is closed before the server ends
                    await asyncio.gather(task, return_exceptions=True)


def withheld(message: str) -> str:
    place = _PLACE.search(message.partition(": ")[0])
    return f"There is a problem in {place[0] if place else 'the bank'}. {_WITHHELD}"


def _carry_out(call: Call, work: Callable[[Call], dict[str, Any]]) -> CallToolResult:
    try:
        found = msgspec.to_builtins(work(call), enc_hook=str)
    except CasebookError as error:
        raise ToolError("\n".join(call.told(error.problems))) from None
    except (Fault, Unwritable, OSError) as error:
        raise ToolError("\n".join(call.told([str(error)]))) from None
    if warnings := call.told(call.warnings):
        found["warnings"] = [*found.get("warnings", ()), *warnings]
    text = TextContent(type="text", text=msgspec.json.encode(found).decode())
    return CallToolResult(content=[text, *call.pictures], structured_content=found)


def _for_tools(message: str) -> str:
    for pattern, name in _AS_TOOLS:
        message = pattern.sub(name, message)
    return message
