"""Finding the question and the session in a pasted request, and putting placeholders there."""

import re
from typing import Any
from urllib.parse import unquote_plus, urlsplit

from casebook.errors import CasebookError
from casebook.targets.apps.shapes import SESSION_KEY, key_of, places_in

QUESTION = "{{question}}"
_QUESTION_KEYS = (
    *("question", "query", "message", "prompt", "userinput", "usermessage", "chatinput", "input", "text"),
    *("q", "msg", "content", "inputs", "data", "问题"),
)


def with_question(body: Any, question: str | None) -> Any:
    """The body with a placeholder for its question, or None if it shows none."""
    places = list(places_in(body))
    for steps, value in places:
        is_chat = isinstance(value, list) and value and all(isinstance(m, dict) for m in value)
        if (
            is_chat
            and all(set(m) == {"role", "content"} and m["role"] != "system" for m in value)
            and key_of(steps) not in ("history", "chat_history")
        ):
            return _replaced(body, steps, "{{messages}}")
    texts = [(steps, value) for steps, value in places if isinstance(value, str) and "{{" not in value]
    if question:
        marked = (
            _replaced(body, at, text.replace(question, QUESTION)) for at, text in texts if question in text
        )
        return next(marked, None)
    best = _likeliest([(key_of(steps), value) for steps, value in texts])
    return None if best is None else _replaced(body, texts[best][0], QUESTION)


def _likeliest(fields: list[tuple[str, str]]) -> int | None:
    """By its name, or else the one text that there is, or else the longest that reads as a sentence."""
    keys = [re.sub("[_-]", "", key.lower()) for key, _ in fields]
    if known := next((key for key in _QUESTION_KEYS if key in keys), None):
        return keys.index(known)
    sentences = [
        n for n, (_, text) in enumerate(fields) if len(fields) == 1 or " " in text or not text.isascii()
    ]
    return max(sentences, key=lambda n: len(fields[n][1]), default=None)


def address_with_question(url: str, question: str | None) -> str:
    pairs = [
        pair.partition("=") for pair in urlsplit(url).query.split("&") if "{{" not in pair and "=" in pair
    ]
    fields = [(name, unquote_plus(value)) for name, _, value in pairs]
    best = (
        next((n for n, (_, text) in enumerate(fields) if text == question), None)
        if question
        else _likeliest(fields)
    )
    if best is None:
        raise CasebookError(
            "casebook cannot tell where the question is in that request. Give its text with --question, "
            "or write {{question}} in its place."
        )
    return re.sub(
        rf"(?<=[?&]){re.escape(''.join(pairs[best]))}(?=&|$)", lambda _: f"{pairs[best][0]}={QUESTION}", url
    )


def with_session(body: Any) -> Any:
    for steps, value in list(places_in(body)):
        if steps and isinstance(value, str | None) and SESSION_KEY.fullmatch(str(steps[-1])):
            body = _replaced(body, steps, "{{session}}")
    return body


def _replaced(value: Any, steps: tuple[str | int, ...], new: str) -> Any:
    if not steps:
        return new
    copy = value.copy()
    copy[steps[0]] = _replaced(value[steps[0]], steps[1:], new)
    return copy
