"""What a loop of several calls keeps: each step, and what was paid."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from casebook.errors import Fault
from casebook.prompts import Attempt, Prompt, Reply, Step, Usage, total_usage


class Trace:
    def __init__(self, prompt: Prompt) -> None:
        self.steps = [Step("saw", message.content) for message in prompt.messages]
        self.replies: list[Reply] = []

    @property
    def usage(self) -> Usage:
        return total_usage(reply.usage for reply in self.replies)

    def heard(self, reply: Reply) -> None:
        self.replies.append(reply)
        if reply.raw:
            self.steps.append(Step("said", reply.raw))

    def completed(self, attempt: Attempt) -> Attempt:
        return replace(attempt, usage=self.usage, steps=tuple(self.steps))

    @contextmanager
    def charging_faults(self) -> Iterator[None]:
        """A fault ends the loop, but the calls before it were paid for."""
        try:
            yield
        except Fault as fault:
            if not self.replies:
                raise
            raise charged(fault, self.usage, str(fault)) from fault


def charged(fault: Fault, paid: Usage, message: str) -> Fault:
    """A new fault, since an outage may be one object that is raised in every waiting call."""
    return type(fault)(message, fault.reply, total_usage([paid, *([fault.usage] if fault.usage else [])]))


def shortened(text: str, length: int) -> str:
    """The start and the end of a long output, where the command and its error are."""
    if len(text) <= length:
        return text
    half = length // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters are left out]\n{text[-half:]}"
