"""Wall time as it would have been on an idle machine."""

from __future__ import annotations

import time

# A longer gap between samples means that the supervisor was itself kept waiting.
_LONGEST_SAMPLE_SECONDS = 0.1
_LONGEST_RELAY_SECONDS = 0.25


class FairClock:
    """Counts time on a CPU and time asleep, but not time in the queue for a CPU."""

    def __init__(self) -> None:
        self._started = self._sampled = time.monotonic()
        self._asleep = 0.0
        self._asleep_when_asked: float | None = None
        self._runnable = 0.0
        self._stalled = 0.0

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def since_sample(self) -> float:
        return time.monotonic() - self._sampled

    def counted(self, cpu_seconds: float) -> float:
        return min(self.elapsed(), self._asleep + cpu_seconds)

    def sample(self, runnable: bool, cpu_seconds: float) -> float:
        """Note what the command is doing, and give the time that it has newly lost in the queue."""
        passed = self.since_sample()
        self._sampled += passed
        if runnable:
            self._runnable += passed
        else:
            self._asleep += min(passed, _LONGEST_SAMPLE_SECONDS)
        lost = max(0.0, self._runnable - cpu_seconds - self._stalled)
        self._stalled += lost
        return lost

    def excuse(self, seconds: float) -> None:
        """Leave out time that the other side of a dialogue lost."""
        self._asleep -= min(seconds, self._asleep)

    def asked(self) -> None:
        self._asleep_when_asked = self._asleep

    def answered(self) -> None:
        """Leave out the time that a question and its answer took to travel between two boxes."""
        if self._asleep_when_asked is not None:
            self.excuse(min(max(0.0, self._asleep - self._asleep_when_asked), _LONGEST_RELAY_SECONDS))
            self._asleep_when_asked = None
