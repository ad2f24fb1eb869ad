"""A reply's shape, and the paths in it that look like an answer, sources, calls or a session."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

_ANSWER_KEYS = ("answer", "reply", "response", "output", "content", "text", "delta", "token", "result")
_WEAKER_ANSWER_KEYS = ("completion", "chunk", "message", "data")
SOURCE_TEXT_KEYS = ("text", "content", "page_content", "snippet", "chunk", "passage", "quote", "body")
_SOURCES = re.compile(r"source|doc(ument)?s$|context|citation|reference|chunks|passages|retriev", re.I)
_CALLS = re.compile(r"call|tool|action", re.I)
SESSION_KEY = re.compile(r"(conversation|session|thread)([_-]?id)?", re.I)
_DEEPEST = 7
_MOST_KEYS = 25

Place = tuple[tuple[str | int, ...], Any]


def shape_of(value: Any, depth: int = 0) -> str:
    """Keys and types with no values, as `{data: {answer: text}}`."""
    if isinstance(value, dict | list) and value and depth >= _DEEPEST:
        return "…"
    if isinstance(value, dict):
        keys = [f"{key}: {shape_of(inner, depth + 1)}" for key, inner in list(value.items())[:_MOST_KEYS]]
        return f"{{{', '.join(keys + ['…'] * (len(value) > _MOST_KEYS))}}}"
    if isinstance(value, list):
        return f"[{shape_of(value[0], depth + 1)}]" if value else "[]"
    return {str: "text", bool: "true/false", type(None): "null"}.get(type(value), "number")


def places_in(value: Any, steps: tuple[str | int, ...] = ()) -> Iterator[Place]:
    """Each value and the steps to it. A list's last item stands for all, as a chat ends in its reply."""
    yield steps, value
    if len(steps) >= _DEEPEST:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from places_in(inner, (*steps, key))
    elif isinstance(value, list) and value:
        yield from places_in(value[-1], (*steps, 0 if len(value) == 1 else -1))


def path_of(steps: Sequence[str | int]) -> str:
    def spelled(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        is_plain = step.isascii() and step.isidentifier()
        return f".{step if is_plain else json.dumps(step, ensure_ascii=False)}"

    return "".join(map(spelled, steps)).removeprefix(".") or "@"


def key_of(steps: Sequence[str | int]) -> str:
    return next((step for step in reversed(steps) if isinstance(step, str)), "")


def likely_answer(reply: Any, *, named_only: bool = False) -> str | None:
    """By its key, and failing that the longest sentence."""

    def merit(place: Place) -> tuple[int, int]:
        key = key_of(place[0]).lower()
        rank = 3 if key == "answer" else 2 if key in _ANSWER_KEYS else key in _WEAKER_ANSWER_KEYS
        return rank, len(place[1])

    texts = [
        (steps, value)
        for steps, value in places_in(reply)
        if isinstance(value, str) and value and not any(map(_is_aside, steps))
    ]
    best = max(texts, key=merit, default=None)
    if best is None or not (merit(best)[0] or (not named_only and (" " in best[1] or len(texts) == 1))):
        return None
    return path_of(best[0])


def likely_sources(reply: Any, *, filled: bool = False) -> str | None:
    for steps, value in _lists(reply, _SOURCES, filled):
        if not value or isinstance(value[0], str):
            return path_of(steps)
        if isinstance(value[0], dict):
            key = next((key for key in SOURCE_TEXT_KEYS if isinstance(value[0].get(key), str)), None)
            return f"{path_of(steps)}[].{key}" if key else path_of(steps)
    return None


def likely_calls(reply: Any, *, filled: bool = False) -> str | None:
    for steps, value in _lists(reply, _CALLS, filled):
        if not value or (isinstance(value[0], dict) and {"arguments", "args", "function"} & set(value[0])):
            return path_of(steps)
    return None


def likely_session(reply: Any) -> str | None:
    for steps, value in places_in(reply):
        if value and isinstance(value, str | int) and SESSION_KEY.fullmatch(key_of(steps)):
            return path_of(steps)
    return None


def likely_error(reply: Any) -> str | None:
    """A good reply shows where an error would be only if it leaves that place empty."""
    empty = (steps for steps, value in places_in(reply) if key_of(steps) in ("error", "errors") and not value)
    return next(map(path_of, empty), None)


def error_keys(reply: dict[str, Any]) -> Iterator[str]:
    """The keys at its top that say, in the usual words, that it is no answer."""
    for key in ("error", "errors"):
        value = reply.get(key)
        if any(value.values()) if isinstance(value, dict) else value:
            yield key
    yield from (key for key in ("ok", "success") if reply.get(key) is False)


def _is_aside(step: str | int) -> bool:
    return isinstance(step, str) and bool(_SOURCES.search(step) or _CALLS.search(step) or "error" in step)


def _lists(reply: Any, name: re.Pattern[str], filled: bool) -> Iterator[Place]:
    for steps, value in places_in(reply):
        if isinstance(value, list) and name.search(key_of(steps)) and (value or not filled):
            yield steps, value
