"""The bound on requests in flight: one for the whole pool, and a moving one for each endpoint."""

import asyncio
import itertools
from collections import deque


class Lane:
    """One endpoint's share of the slots. It halves under rate limits, and grows back with each answer."""

    def __init__(self, widest: int) -> None:
        self.width = float(widest)
        self.in_flight = 0
        self.narrowings = 0
        self.waiting: deque[tuple[int, asyncio.Future[None]]] = deque()
        self._widest = widest

    @property
    def has_room(self) -> bool:
        return self.in_flight < int(self.width)

    def narrow(self, narrowings_when_sent: int) -> None:
        # Requests that were sent together and refused together are one signal.
        if narrowings_when_sent == self.narrowings:
            self.narrowings += 1
            self.width = max(1.0, self.width / 2)

    def widen(self) -> None:
        self.width = min(self._widest, self.width + min(1.0, 2 / self.width))


class Slots:
    """First come, first served, except that a full lane holds up no other."""

    def __init__(self, concurrency: int) -> None:
        self._concurrency = self._free = concurrency
        self._lanes: dict[str, Lane] = {}
        self._tickets = itertools.count()

    def lane(self, endpoint: str) -> Lane:
        return self._lanes.setdefault(endpoint, Lane(self._concurrency))

    async def acquire(self, lane: Lane) -> None:
        if self._free and lane.has_room and not lane.waiting:
            self._free -= 1
            lane.in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        lane.waiting.append((next(self._tickets), turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release(lane)
            raise

    def release(self, lane: Lane) -> None:
        self._free += 1
        lane.in_flight -= 1
        self._admit()

    def _admit(self) -> None:
        while self._free and (
            ready := [lane for lane in self._lanes.values() if lane.waiting and lane.has_room]
        ):
            lane = min(ready, key=lambda lane: lane.waiting[0][0])
            _, turn = lane.waiting.popleft()
            if not turn.cancelled():
                self._free -= 1
                lane.in_flight += 1
                turn.set_result(None)
