"""How far a command has got."""

from msgspec import Struct


class Progress(Struct):
    """Of all the runs of a command, in samples. `cost_usd` leaves out models with no price."""

    runs: tuple[int, ...] = ()  # their numbers, which are known before any model is asked
    total: int = 0
    answered: int = 0
    passed: int = 0
    failed: int = 0
    unsettled: int = 0  # ungraded or undecided
    cost_usd: float = 0

    @property
    def done(self) -> int:
        return self.passed + self.failed + self.unsettled


class Notice(str):
    """A message that says what is being done, and warns of nothing."""
