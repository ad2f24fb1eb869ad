"""A whole reply, cut into the stream that each provider would send for it."""

import json


def _pieces(text):
    size = max(3, len(text or "") // 10)
    return [text[start : start + size] for start in range(0, len(text or ""), size)]


def _data(value):
    return f"data: {json.dumps(value)}\n\n".encode()


def _event(kind, **fields):
    return f"event: {kind}\n".encode() + _data({"type": kind, **fields})


def chat(reply):
    [choice] = reply["choices"]
    message = choice["message"]
    envelope = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": reply["model"]}

    def chunk(finish_reason=None, **delta):
        return _data(envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    yield chunk(role="assistant", content="")
    for name in ("reasoning_content", "content"):
        yield from (chunk(**{name: piece}) for piece in _pieces(message[name]))
    for index, call in enumerate(message.get("tool_calls", ())):
        yield chunk(tool_calls=[call | {"index": index, "function": call["function"] | {"arguments": ""}}])
        for piece in _pieces(call["function"]["arguments"]):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    yield chunk(choice["finish_reason"])
    yield _data(envelope | {"choices": [], "usage": reply.get("usage")})
    yield b"data: [DONE]\n\n"


def responses(reply):
    def events():
        yield "created", {"response": reply | {"status": "in_progress", "output": [], "usage": None}}
        for index, item in enumerate(reply["output"]):
            place = {"output_index": index, "item_id": item["id"]}
            empty = {name: type(item[name])() for name in ("content", "summary", "arguments") if name in item}
            yield "output_item.added", {"output_index": index, "item": item | empty}
            for part in item.get("content", ()):
                place["content_index"] = 0
                yield "content_part.added", place | {"part": part | {"text": ""}}
                for piece in _pieces(part["text"]):
                    yield "output_text.delta", place | {"delta": piece, "logprobs": []}
            for piece in _pieces(item.get("arguments")):
                yield "function_call_arguments.delta", place | {"delta": piece}
            yield "output_item.done", {"output_index": index, "item": item}
        if reply["status"]:
            yield reply["status"], {"response": reply}

    for number, (kind, fields) in enumerate(events()):
        yield _event(f"response.{kind}", sequence_number=number, **fields)


def anthropic(reply):
    usage = reply["usage"] and reply["usage"] | {"output_tokens": 1}
    yield _event("message_start", message=reply | {"content": [], "stop_reason": None, "usage": usage})
    yield _event("ping")
    for index, block in enumerate(reply["content"]):
        names = [name for name in ("text", "thinking", "signature", "input") if name in block]
        empty = {name: type(block[name])() for name in names}
        yield _event("content_block_start", index=index, content_block=block | empty)
        for name in names:
            kind, field = ("input_json", "partial_json") if name == "input" else (name, name)
            text = json.dumps(block[name]) if name == "input" else block[name]
            for piece in [text] if name == "signature" else _pieces(text):
                yield _event(
                    "content_block_delta", index=index, delta={"type": f"{kind}_delta", field: piece}
                )
        yield _event("content_block_stop", index=index)
    written = {"output_tokens": reply["usage"]["output_tokens"]} if usage else {}
    yield _event("message_delta", delta={"stop_reason": reply["stop_reason"]}, usage=written)
    yield _event("message_stop")


def gemini(reply):
    [candidate] = reply["candidates"]
    for part in candidate.get("content", {}).get("parts", ()):
        for piece in [part | {"text": text} for text in _pieces(part.get("text"))] or [part]:
            yield _data({"candidates": [{"content": {"role": "model", "parts": [piece]}}]})
    yield _data(reply | {"candidates": [{"finishReason": candidate["finishReason"]}]})


def ollama(reply):
    def line(**message):
        piece = {"model": reply["model"], "message": {"role": "assistant", "content": "", **message}}
        return json.dumps(piece | {"done": False}).encode() + b"\n"

    for name in ("thinking", "content"):
        yield from (line(**{name: piece}) for piece in _pieces(reply["message"].get(name)))
    yield from (line(tool_calls=[call]) for call in reply["message"].get("tool_calls", ()))
    yield json.dumps(reply | {"message": {"role": "assistant", "content": ""}}).encode() + b"\n"
