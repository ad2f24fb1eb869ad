"""Coze's bots. It is always asked to stream, since an unstreamed call returns no answer."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from msgspec.structs import replace

from casebook.models.failures import Failure, Kind
from casebook.prompts import ToolUse, Usage
from casebook.targets.apps.builders.builder import BuilderApp, at, count
from casebook.targets.apps.exchange import AppReply, Query, Received, as_text, parsed
from casebook.targets.apps.paths import ended_early, reported, source_text, tool_use

_KINDS = {
    **dict.fromkeys((4100, 4101), Kind.KEY),
    **dict.fromkeys((4011, 4028), Kind.QUOTA),
    **dict.fromkeys((4015, 4200), Kind.MODEL),
    4013: Kind.LIMITED,
    5000: Kind.BROKEN,
}


class CozeApp(BuilderApp):
    def routes(self, path: str) -> Sequence[str]:
        return [path.removesuffix("/chat").removesuffix("/v3") + "/v3/chat"]

    def fields(self, query: Query) -> str:
        return urlencode({"conversation_id": query.session}) if query.session else ""

    def body(self, query: Query, inputs: dict[str, Any]) -> dict[str, Any]:
        new = query.listed[-1:] if query.session else [m for m in query.listed if m["role"] != "system"]
        return {
            "bot_id": self.table.bot_id,
            "user_id": query.sample_id,
            "stream": True,
            "additional_messages": [
                each | {"type": "question" if each["role"] == "user" else "answer", "content_type": "text"}
                for each in new
            ],
            "custom_variables": {name: as_text(value) for name, value in inputs.items()},
        }

    def check(self, reply: dict[str, Any]) -> None:
        if reply.get("code"):
            raise _failure(reply)

    def read(self, received: Received) -> AppReply:
        if received.events is None:
            raise self.unexpected(received)
        last = {event.name: event.value for event in received.events}
        if "error" in last or "conversation.chat.failed" in last:
            errors = (event.value or event.text for event in received.events if event.name == "error")
            raise _failure(next(errors, None) or at("last_error", last.get("conversation.chat.failed")) or {})
        end = last.get("conversation.chat.completed") or last.get("conversation.chat.requires_action")
        if end is None:
            raise ended_early()
        messages = [
            e.value for e in received.events if e.name == "conversation.message.completed" and e.value
        ]
        answers = [each.get("content") or "" for each in messages if each.get("type") == "answer"]
        awaited = at("required_action.submit_tool_outputs.tool_calls[].function", end) or ()
        calls = _calls(messages) or tuple(tool_use(each["name"], each.get("arguments")) for each in awaited)
        if not answers and not calls:
            raise Failure(Kind.REQUEST, "its stream held no answer", ", ".join(last))
        usage = Usage(count(at("usage.input_count", end)), count(at("usage.output_count", end)))
        return AppReply("\n\n".join(answers), _sources(messages), calls, end.get("conversation_id"), usage)


def _failure(error: object) -> Failure:
    if not isinstance(error, dict):  # Coze's own client leaves the form of an error event open
        return reported(error)
    failure = reported(f"{error.get('code', '')} {error.get('msg', '')}".strip())
    failure.kind = _KINDS.get(error.get("code", 0), failure.kind)
    return failure


def _calls(messages: list[dict[str, Any]]) -> tuple[ToolUse, ...]:
    calls: list[ToolUse] = []
    for message in messages:
        waiting = next((index for index, call in enumerate(calls) if call.result is None), None)
        if message.get("type") == "function_call":
            call = parsed(message["content"])
            calls.append(tool_use(at("api_name || name", call) or "tool", at("arguments", call)))
        elif message.get("type") == "tool_response" and waiting is not None:
            calls[waiting] = replace(calls[waiting], result=message.get("content") or "")
    return tuple(calls)


def _sources(messages: list[dict[str, Any]]) -> tuple[str, ...] | None:
    """Coze does not document this message, so one that is laid out otherwise is kept whole."""
    contents = (parsed(each.get("content") or "") for each in messages if each.get("type") != "answer")
    recalls = [each.get("data") for each in contents if at("msg_type", each) == "knowledge_recall"]
    found: list[object] = []
    for recall in recalls:
        chunks = at("chunks", parsed(recall) if isinstance(recall, str) else recall)
        found += [at("slice", each) or each for each in chunks] if isinstance(chunks, list) else [recall]
    return tuple(map(source_text, found)) if recalls else None
