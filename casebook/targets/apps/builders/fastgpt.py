"""FastGPT's apps. No `chatId` is sent, since with one it would read only the last message."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from casebook.models.failures import Failure, Kind
from casebook.prompts import Usage
from casebook.targets.apps.builders.builder import BuilderApp, at, count
from casebook.targets.apps.exchange import AppReply, Query, Received, parsed
from casebook.targets.apps.paths import reported, source_text, tool_use

_ROUTE = "/api/v1/chat/completions"
_INNER_NODES = ("toolDetail", "pluginDetail", "loopDetail", "childrenResponses")
_UNAUTHORIZED = re.compile(r"unAuth(orization|ApiKey|App)")


class FastGptApp(BuilderApp):
    def routes(self, path: str) -> Sequence[str]:
        is_whole = path.endswith("/chat/completions")
        return [path if is_whole else path.removesuffix("/v1").removesuffix("/api") + _ROUTE]

    def body(self, query: Query, inputs: dict[str, Any]) -> dict[str, Any]:
        body = {"messages": query.listed, "variables": inputs, "stream": False, "detail": True}
        return (
            body
            | {"customUid": query.sample_id}
            | ({"appId": self.table.app_id} if self.table.app_id else {})
        )

    def refusal(self, status: int, headers: Mapping[str, str], body: bytes) -> Failure:
        failure = super().refusal(status, headers, body)
        if _UNAUTHORIZED.search(body.decode(errors="replace")):  # it comes as a server's error
            failure.kind = Kind.KEY
        return failure

    def check(self, reply: dict[str, Any]) -> None:
        if reply.get("error") or ("choices" not in reply and reply.get("message")):
            raise reported(reply.get("error") or reply["message"])

    def read(self, received: Received) -> AppReply:
        reply = parsed(received.text)
        content = at("choices[0].message.content", reply)
        if content is None:
            raise self.unexpected(received)
        text = content if isinstance(content, str) else "\n".join(at("[].text.content", content) or ())
        nodes = list(_nodes(at("responseData", reply)))
        errors = [error for node in nodes if (error := node.get("errorText") or node.get("error"))]
        if errors and not text.strip():
            raise reported(errors[0])
        searches = [node["quoteList"] for node in nodes if isinstance(node.get("quoteList"), list)]
        quotes = (
            "\n".join(filter(None, [q.get("q"), q.get("a")])) or source_text(q) for s in searches for q in s
        )
        calls = [
            tool_use(tool.get("toolName") or tool["functionName"], tool.get("params"), tool.get("response"))
            for tool in at("[].tools[]", content) or ()
        ] or [
            tool_use(tool["moduleName"], tool.get("toolInput"), tool.get("toolRes"))
            for node in nodes
            for tool in node.get("toolDetail") or ()
        ]
        # The reply's own `usage` is a placeholder.
        usage = Usage(
            _tokens(nodes, "inputTokens", "toolCallInputTokens"),
            _tokens(nodes, "outputTokens", "toolCallOutputTokens"),
        )
        return AppReply(text, tuple(dict.fromkeys(quotes)) if searches else None, tuple(calls), usage=usage)


def _nodes(listed: object) -> Iterator[dict[str, Any]]:
    for node in listed if isinstance(listed, list) else ():
        yield node
        for key in _INNER_NODES:
            yield from _nodes(node.get(key))


def _tokens(nodes: list[dict[str, Any]], *keys: str) -> int | None:
    counts = [number for node in nodes for key in keys if (number := count(node.get(key))) is not None]
    return sum(counts) if counts else None
