"""The paths that one real reply suggests."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import jmespath

from casebook.targets.apps import shapes
from casebook.targets.apps.exchange import Received, StreamEvent, parsed
from casebook.targets.apps.paths import type_of
from casebook.targets.apps.table import AppTable

_ENDINGS = ("[DONE]", "end", "done", "complete", "completed", "finish", "stop", "message_end", "message_stop")


def propose(table: AppTable, received: Received) -> dict[str, Any]:
    if table.kind:
        return _workflow_output(table.output, received.events or ()) if table.output else {}
    if received.events is None:
        replies = [reply] if isinstance(reply := parsed(received.text), dict | list) else []
        keys: dict[str, Any] = {"answer": shapes.likely_answer(reply) if replies else None}
    else:
        replies = [event.value for event in received.events if isinstance(event.value, dict)]
        keys = _of_stream(received.events)
    finders = {
        "sources": shapes.likely_sources,
        "tool_calls": shapes.likely_calls,
        "error": shapes.likely_error,
    }
    # The question went with no session, so one that comes back is of the app's own making.
    if "session" in table.placeholders:
        finders["session"] = shapes.likely_session
    for key, likely in finders.items():
        keys[key] = next(filter(None, map(likely, replies)), None)
    return {key: value for key, value in keys.items() if value}


def _of_stream(events: Sequence[StreamEvent]) -> dict[str, Any]:
    last = events[-1] if events else StreamEvent("", "", None)
    end = next((mark for mark in (last.text.strip(), type_of(last)) if mark in _ENDINGS), None)
    places: Counter[tuple[str, str | None]] = Counter()
    for event in events[: -1 if end and len(events) > 1 else None]:
        if not isinstance(event.value, dict | list):
            places[type_of(event), None] += bool(event.text)
        elif path := shapes.likely_answer(event.value, named_only=True):
            places[type_of(event), path] += 1
    if not +places:
        return {"answer": shapes.likely_answer(last.value), "end": end}
    (kind, path), _ = places.most_common(1)[0]
    chosen = [event for event in events if type_of(event) == kind]
    texts = [jmespath.search(path, e.value) if path else e.value or e.text for e in chosen]
    texts = [text for text in texts if text and isinstance(text, str) and text != end]
    grows = (
        len(texts) > 1 and texts[0] != texts[-1] and all(new.startswith(old) for old, new in pairwise(texts))
    )
    return {"answer": path, "event": kind, "end": end, "cumulative": grows}


def _workflow_output(named: str, events: Sequence[StreamEvent]) -> dict[str, Any]:
    ends = (event.value for event in events if type_of(event) == "workflow_finished")
    outputs = jmespath.search("data.outputs", next(ends, None)) or {}
    if named in outputs or not outputs:
        return {}
    return {
        "output": max(outputs, key=lambda name: (isinstance(outputs[name], str), len(str(outputs[name]))))
    }
