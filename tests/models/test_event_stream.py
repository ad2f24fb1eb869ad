import pytest

from casebook.models.event_stream import Event, EventReader

LINES = [
    "\ufeffdata: one",
    "",
    ": a comment",
    "event:ping",
    "",
    "event: said",
    "id: 7",
    "data:二",
    "data:  three",
]
EVENTS = [Event("", b"one"), Event("ping", b""), Event("said", "二\n three".encode())]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last_endings", [0, 1, 2])
def test_events_are_the_same_however_the_stream_is_split(ending, last_endings):
    stream = (ending.join(LINES) + ending * last_endings).encode()
    for size in range(1, len(stream) + 1):
        reader = EventReader()
        chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
        assert [event for chunk in chunks for event in reader.feed(chunk)] + reader.close() == EVENTS
