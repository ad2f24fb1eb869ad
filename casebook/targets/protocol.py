"""What every target offers: whatever answers a prompt. Nothing that it is handed holds an answer key."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from casebook.prompts import Attempt, Prompt
from casebook.sandbox.protocol import Sandbox

if TYPE_CHECKING:
    from casebook.targets.agents.work_tree import WorkTree


class Workbench(Protocol):
    """What a target may use while it works on one case: the visible tests, and a folder."""

    @property
    def coding(self) -> bool: ...

    async def try_visible(self, reply: str) -> str | None:
        """Feedback from the visible tests, or None if the reply passes them."""
        ...

    async def work_tree(self) -> "tuple[Sandbox, WorkTree]": ...

    def answer_in(self, files: Mapping[str, bytes]) -> str:
        """The answer that the work tree holds, once it has been left with these files."""
        ...


class TargetInput(Struct, frozen=True):
    case_id: str
    sample: int
    prompt: Prompt
    workbench: Workbench
    next_turns: tuple[str, ...] = ()  # each is asked after the reply to the last
    variables: Mapping[str, str] = {}  # cells that are no part of the answer key, by header
    tool_results: Mapping[str, str] = {}  # what a call of each of the prompt's tools gets


class Target(Protocol):
    async def answer(self, asked: TargetInput) -> Attempt:
        """A fresh answer, which shares nothing with any other. Whatever goes wrong is raised as a `Fault`."""
        ...
