"""Dify's chat, agent and workflow apps. It is always asked to stream, since agent apps refuse otherwise."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from casebook.models.failures import Failure, Kind
from casebook.prompts import ToolUse, Usage
from casebook.targets.apps.builders.builder import BuilderApp, at, count
from casebook.targets.apps.exchange import AppReply, Query, Received, as_text, parsed
from casebook.targets.apps.paths import ended_early, reported, source_text, tool_use

_KINDS = {
    "provider_quota_exceeded": Kind.QUOTA,
    "unauthorized": Kind.KEY,
    "too_many_requests": Kind.LIMITED,
    "rate_limit_error": Kind.LIMITED,
    "internal_server_error": Kind.BROKEN,
    **dict.fromkeys(("not_chat_app", "not_workflow_app", "agent_not_published"), Kind.MODEL),
}
_ANSWER_EVENTS = ("message", "agent_message", "message_replace")
Events = list[dict[str, Any]]


class DifyApp(BuilderApp):
    def routes(self, path: str) -> Sequence[str]:
        base = re.sub("/(chat-messages|workflows/run)$", "", path)
        route = "/workflows/run" if self.table.output else "/chat-messages"
        return [base + route] if path else [f"/v1{route}", route]

    def body(self, query: Query, inputs: dict[str, Any]) -> dict[str, Any]:
        body = {"inputs": inputs, "response_mode": "streaming", "user": query.sample_id}
        return (
            body if self.table.output else body | {"query": query.question, "conversation_id": query.session}
        )

    def refusal(self, status: int, headers: Mapping[str, str], body: bytes) -> Failure:
        failure = super().refusal(status, headers, body)
        code = str(at("code", parsed(body.decode(errors="replace"))))
        _classify(failure, code)
        if code.endswith("_app"):
            failure.what += (
                ". A workflow needs output and inputs in its table, and a chat app takes no output"
            )
        return failure

    def read(self, received: Received) -> AppReply:
        if received.events is None:
            raise self.unexpected(received)
        events = [each.value for each in received.events if isinstance(each.value, dict)]
        last = {str(event.get("event")): event for event in events}
        if error := last.get("error"):
            raise _classify(reported(error), str(error.get("code")))
        if "workflow_paused" in last:  # asking again would only send its people another form
            raise Failure(Kind.REQUEST, "its flow paused to wait for a person")
        flow = last.get("workflow_finished")
        if at("data.status", flow) in ("failed", "stopped"):
            raise reported(at("data.error || data.status", flow))
        end = flow if self.table.output else last.get("message_end")
        if end is None:
            raise ended_early()
        text = self._output(end) if self.table.output else _joined(events)
        calls = (*_agent_calls(events), *_node_calls(events))
        if text is None and not calls:
            raise Failure(Kind.REQUEST, "its stream held no answer", ", ".join(last))
        return AppReply(text or "", _sources(events, end), calls, end.get("conversation_id"), _usage(end))

    def _output(self, end: dict[str, Any]) -> str:
        outputs = at("data.outputs", end) or {}
        if outputs.get(self.table.output) is None:
            what = f"its workflow gave no output named {self.table.output}"
            raise Failure(Kind.REQUEST, what, f"it gave {', '.join(outputs) or 'none'}")
        return as_text(outputs[self.table.output])


def _classify(failure: Failure, code: str) -> Failure:
    # One code stands for a provider's rate limit and for the end of Dify Cloud's own quota.
    is_spent = code == "rate_limit_error" and "quota" in failure.detail.lower()
    failure.kind = Kind.QUOTA if is_spent else _KINDS.get(code, failure.kind)
    return failure


def _joined(events: Events) -> str | None:
    pieces: list[str] = []
    before = ""
    for event in (each for each in events if each.get("event") in _ANSWER_EVENTS):
        kind, piece = event["event"], event.get("answer") or ""
        # Moderation takes back all that was said, and the newer agents close with their whole answer.
        if kind == "message_replace" or (piece and (before, kind) == ("agent_message", "message")):
            pieces.clear()
        pieces.append(piece)
        before = kind
    return "".join(pieces) if pieces else None


def _nodes(events: Events, node_type: str) -> list[dict[str, Any]]:
    finished = (event["data"] for event in events if event.get("event") == "node_finished")
    return [node for node in finished if node.get("node_type") == node_type]


def _sources(events: Events, end: dict[str, Any]) -> tuple[str, ...] | None:
    """Citations come only where they are switched on. A flow's search nodes report in any case."""
    cited, searches = at("metadata.retriever_resources", end), _nodes(events, "knowledge-retrieval")
    if cited is None and not searches:
        return None
    found = [*(cited or ()), *(each for node in searches for each in at("outputs.result", node) or ())]
    return tuple(dict.fromkeys(map(source_text, found)))


def _agent_calls(events: Events) -> Iterator[ToolUse]:
    """A thought is sent again as it grows. Its tools have `;` between them, and are the keys of its input."""
    thoughts = {
        e.get("id", n): e for n, e in enumerate(events) if e.get("event") == "agent_thought" and e.get("tool")
    }
    for thought in thoughts.values():
        for name in thought["tool"].split(";"):
            yield tool_use(
                name, _of_tool(thought.get("tool_input"), name), _of_tool(thought.get("observation"), name)
            )


def _of_tool(field: object, name: str) -> object:
    value = parsed(field) if isinstance(field, str) else field
    return value[name] if isinstance(value, dict) and name in value else field or None


def _node_calls(events: Events) -> Iterator[ToolUse]:
    for node in _nodes(events, "tool"):
        yield tool_use(node.get("title") or "tool", node.get("inputs"), node.get("outputs"))


def _usage(end: dict[str, Any]) -> Usage:
    usage = at("metadata.usage", end) or {}
    price = parsed(str(usage.get("total_price"))) if usage.get("currency") == "USD" else None
    return Usage(
        count(usage.get("prompt_tokens")),
        count(usage.get("completion_tokens")),
        # Dify writes 0 for a model whose price it does not know.
        cost_usd=price if isinstance(price, float) and price > 0 else None,
    )
