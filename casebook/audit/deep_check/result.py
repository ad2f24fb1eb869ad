"""What a deep check returns."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Cause = Literal["fault", "needs_judge", "undecided", "not_run", "nothing_to_try"]
_CAUSES: tuple[Cause, ...] = ("fault", "needs_judge", "undecided", "not_run", "nothing_to_try")


class Note(Struct, frozen=True):
    kind: Cause | Literal["error", "warning"]
    text: str


class NotTried(Struct):
    """A case that was not tried in full, which says nothing against it."""

    id: str
    place: str
    cause: Cause
    reason: str


class SubmissionVerdict(Struct):
    """A jury's submission to the case `id`. With no `verdict` it was not run, and `reason` says why."""

    id: str
    submission: str
    folder: str
    verdict: str | None
    agrees: bool | None  # with its folder
    score: float | None = None
    reason: str = ""


class DeepCheck(Struct):
    """Every chosen case is in just one of the three lists."""

    judges: list[str]
    judge_cost_usd: float | None
    sound: list[str] = []
    broken: list[str] = []
    not_tried: list[NotTried] = []
    submissions: list[SubmissionVerdict] = []

    def add(self, case_id: str, place: str, notes: Sequence[Note]) -> None:
        reasons = {note.kind: note.text for note in reversed(notes)}
        if "not_run" in reasons:
            reasons["not_run"] = "Some of its jury's submissions were not run. The warnings name them."
        if "error" in reasons:
            self.broken.append(case_id)
        elif cause := next((cause for cause in _CAUSES if cause in reasons), None):
            self.not_tried.append(NotTried(case_id, place, cause, reasons[cause]))
        else:
            self.sound.append(case_id)
