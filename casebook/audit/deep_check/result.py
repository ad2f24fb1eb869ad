"""What a deep check returns."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Cause = Literal["fault", "needs_judge", "undecided", "nothing_to_try"]
_CAUSES: tuple[Cause, ...] = ("fault", "needs_judge", "undecided", "nothing_to_try")


class Note(Struct, frozen=True):
    kind: Cause | Literal["error", "warning"]
    text: str


class NotTried(Struct):
    """A case that was not tried in full, which says nothing against it."""

    id: str
    place: str
    cause: Cause
    reason: str


class DeepCheck(Struct):
    """Every chosen case is in just one of the three lists."""

    judges: list[str]
    judge_cost_usd: float | None
    sound: list[str] = []
    broken: list[str] = []
    not_tried: list[NotTried] = []

    def add(self, case_id: str, place: str, notes: Sequence[Note]) -> None:
        reasons = {note.kind: note.text for note in reversed(notes)}
        if "error" in reasons:
            self.broken.append(case_id)
        elif cause := next((cause for cause in _CAUSES if cause in reasons), None):
            self.not_tried.append(NotTried(case_id, place, cause, reasons[cause]))
        else:
            self.sound.append(case_id)
