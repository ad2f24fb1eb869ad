"""Keeping keys out of all that comes back, since some servers echo them."""

import os
from urllib.parse import quote

from msgspec.structs import replace

from casebook.models.replies import Completion
from casebook.prompts import ToolCall
from casebook.text import storable

_HIDDEN = "[key hidden]"
# Servers that need no key are often given a plain word, and answers that use the word must stay as they are.
_SHORTEST_WORD = 16
_SHORTEST_KEY = 6


class Secrets:
    def __init__(self) -> None:
        self._spellings: list[str] = []

    def add(self, key: str) -> None:
        if len(key) >= (_SHORTEST_WORD if key.isalpha() else _SHORTEST_KEY):
            spellings = {*self._spellings, key, quote(key, safe=""), key.replace("/", "\\/")}
            self._spellings = sorted(spellings, key=len, reverse=True)

    def add_likely_keys(self) -> None:
        """For a provider whose key litellm finds by itself, in a variable that we cannot name."""
        for name, value in os.environ.items():
            if name.endswith(("_API_KEY", "_ACCESS_KEY", "_TOKEN")):
                self.add(value.strip())

    def clean(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, _HIDDEN)
        return storable(text)

    def clean_completion(self, completion: Completion) -> Completion:
        clean = self.clean
        return replace(
            completion,
            content=clean(completion.content),
            reasoning=clean(completion.reasoning),
            finish_reason=completion.finish_reason and clean(completion.finish_reason),
            served_model=completion.served_model and clean(completion.served_model),
            tool_calls=tuple(
                ToolCall(clean(call.id), clean(call.name), clean(call.arguments))
                for call in completion.tool_calls
            ),
        )
