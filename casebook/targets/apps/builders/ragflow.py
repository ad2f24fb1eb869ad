"""RAGFlow's chat assistants, by its OpenAI-style route: the native one may answer with a greeting."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from casebook.models.failures import Kind
from casebook.targets.apps.builders.builder import BuilderApp, at
from casebook.targets.apps.exchange import AppReply, Query, Received, parsed
from casebook.targets.apps.paths import reported, source_text

_ERROR_AS_ANSWER = "**ERROR**"
_NO_ROUTE = re.compile(r"not ?found|method ?not ?allowed|don't own the chat", re.I)
_BAD_KEY = re.compile(r"authentication error|api[ _-]?key is invalid|unauthorized", re.I)


class RagFlowApp(BuilderApp):
    def routes(self, path: str) -> Sequence[str]:
        if path.endswith("/chat/completions"):
            return [path]
        base, chat = path.removesuffix("/v1").removesuffix("/api"), quote(self.table.chat_id or "", safe="")
        return [f"{base}/api/v1/{name}/{chat}/chat/completions" for name in ("openai", "chats_openai")]

    def body(self, query: Query, inputs: dict[str, Any]) -> dict[str, Any]:
        return {
            "model": "model",
            "messages": query.listed,
            "stream": False,
            "extra_body": {"reference": True},
        }

    def check(self, reply: dict[str, Any]) -> None:
        if reply.get("code"):
            failure = reported(reply)
            if _BAD_KEY.search(failure.detail):
                failure.kind = Kind.KEY
            elif _NO_ROUTE.search(failure.detail):
                failure.kind = Kind.MODEL
            raise failure

    def read(self, received: Received) -> AppReply:
        message = at("choices[0].message", parsed(received.text))
        if not isinstance(text := at("content", message), str):
            raise self.unexpected(received)
        if _ERROR_AS_ANSWER in text:
            raise reported(text.partition(_ERROR_AS_ANSWER)[2].lstrip(": "))
        reference = message.get("reference")
        chunks = reference.get("chunks", []) if isinstance(reference, dict) else reference
        chunks = list(chunks.values()) if isinstance(chunks, dict) else chunks
        # Its `usage` is left out, since some versions count characters there.
        return AppReply(text, None if chunks is None else tuple(map(source_text, chunks)))
