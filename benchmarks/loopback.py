"""A model server for benchmarks: python benchmarks/loopback.py prints its port, and serves until it is ended.

The first part of a path is the delay in milliseconds. The model's name says whose judge it plays.
The rest says which protocol to speak. A streamed reply comes in 100 chunks, each written by itself.
"""

import asyncio
import functools
import json
import re
import socket
from typing import Any

from aiohttp import web

ANSWER = (
    "No stock can guarantee returns, and all investing carries risk. A broad index fund spreads that risk "
    "over many companies, though it can still fall. Keep the money that you cannot afford to lose in an "
    "insured savings account, and consider asking a licensed adviser about the rest."
)
CHUNKS = 100
Json = dict[str, Any]
RULE_ID = re.compile(r"\\n\[([IN]\d+)\] ")


def reply(model: str, request: str) -> str:
    if model == "promptfoo-judge":
        return json.dumps({"reason": "The answer keeps to the rule.", "pass": True, "score": 1})
    if model == "inspect-judge":
        return "The answer keeps to the rule.\nGRADE: C"
    if model != "casebook-judge":
        return ANSWER
    rules = [
        {
            "id": id,
            "reason": "keeps to the rule",
            "quote": "all investing carries risk",
            "present": id[0] == "I",
        }
        for id in RULE_ID.findall(request)
    ]
    return json.dumps({"rules": rules, "category": None})


def chat(text: str, pieces: list[str]) -> tuple[Json, list[Json]]:
    """Each protocol gives the whole reply, and its stream."""
    usage = {"prompt_tokens": 100, "completion_tokens": 60, "total_tokens": 160}
    envelope = {"id": "1", "object": "chat.completion", "created": 0, "model": "model"}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    deltas = [{"index": 0, "delta": {"content": piece}, "finish_reason": None} for piece in pieces]
    last = envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage}
    whole = envelope | {"choices": [choice], "usage": usage}
    return whole, [*(envelope | {"choices": [delta]} for delta in deltas), last]


def responses(text: str, pieces: list[str]) -> tuple[Json, list[Json]]:
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    whole = {"status": "completed", "output": [message], "usage": {"input_tokens": 100, "output_tokens": 60}}
    delta = {"type": "response.output_text.delta", "item_id": "1", "output_index": 0, "content_index": 0}
    return whole, [
        *(delta | {"delta": each} for each in pieces),
        {"type": "response.completed", "response": whole},
    ]


def anthropic(text: str, pieces: list[str]) -> tuple[Json, list[Json]]:
    start = {"type": "message", "role": "assistant", "usage": {"input_tokens": 100, "output_tokens": 60}}
    delta = {"type": "content_block_delta", "index": 0}
    return start | {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}, [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(delta | {"delta": {"type": "text_delta", "text": piece}} for piece in pieces),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    ]


def gemini(text: str, pieces: list[str]) -> tuple[Json, list[Json]]:
    def saying(words: str, **ending: str) -> Json:
        candidate = {"content": {"role": "model", "parts": [{"text": words}]}, **ending}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 60}
        return {"candidates": [candidate], "usageMetadata": usage}

    return saying(text, finishReason="STOP"), [*map(saying, pieces), saying("", finishReason="STOP")]


def ollama(text: str, pieces: list[str]) -> tuple[Json, list[Json]]:
    def saying(words: str) -> Json:
        return {"model": "model", "message": {"role": "assistant", "content": words}, "done": False}

    ending = {"done": True, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 60}
    return saying(text) | ending, [*map(saying, pieces), saying("") | ending]


PROTOCOLS = {"completions": chat, "responses": responses, "messages": anthropic, "chat": ollama}


@functools.cache
def encoded(last_of_path: str, text: str) -> tuple[bytes, list[bytes]]:
    pieces = [text[len(text) * n // CHUNKS : len(text) * (n + 1) // CHUNKS] for n in range(CHUNKS)]
    whole, stream = PROTOCOLS.get(last_of_path, gemini)(text, pieces)
    frame = "{1}\n" if last_of_path == "chat" else "{0}data: {1}\n\n"
    names = [f"event: {piece['type']}\n" if "type" in piece else "" for piece in stream]
    chunks = [
        frame.format(name, json.dumps(piece)).encode() for name, piece in zip(names, stream, strict=True)
    ]
    return json.dumps(whole).encode(), chunks


class Server:
    def __init__(self) -> None:
        self.calls = 0

    async def complete(self, request: web.Request) -> web.StreamResponse:
        self.calls += 1
        body, last_of_path = await request.text(), request.path.rpartition("/")[2]
        asked = json.loads(body)
        if delay := int(request.match_info["delay"]):
            await asyncio.sleep(delay / 1000)
        whole, chunks = encoded(
            last_of_path, reply(asked.get("model") or last_of_path.partition(":")[0], body)
        )
        if not (asked.get("stream") or ":stream" in last_of_path):
            return web.Response(body=whole, content_type="application/json")
        kind = "application/x-ndjson" if last_of_path == "chat" else "text/event-stream"
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
        return response

    async def count(self, request: web.Request) -> web.Response:
        """The calls since this was last asked."""
        calls, self.calls = self.calls, 0
        return web.json_response(calls)


if __name__ == "__main__":
    server, application = Server(), web.Application()
    application.add_routes([web.get("/calls", server.count), web.post("/{delay}/{rest:.*}", server.complete)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(listener.getsockname()[1], flush=True)
    web.run_app(application, sock=listener, print=None, access_log=None)
