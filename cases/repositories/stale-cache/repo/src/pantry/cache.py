import time


class Cache:
    """Holds up to `size` entries, each for `lifetime` seconds."""

    def __init__(self, size, lifetime, clock=time.monotonic):
        self.size = size
        self.lifetime = lifetime
        self._clock = clock
        self._entries = {}

    def get(self, key, default=None):
        if key not in self._entries:
            return default
        value, expires = self._entries[key]
        if expires <= self._clock():
            del self._entries[key]
            return default
        return value

    def put(self, key, value):
        self._entries[key] = (value, self._clock() + self.lifetime)
        if len(self._entries) > self.size:
            del self._entries[next(iter(self._entries))]

    def __len__(self):
        return len(self._entries)
