"""A loopback server that speaks each provider's protocol, whole or streamed, and can misbehave."""

import json
import socket
import struct
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from tests.support import provider_streams as streams
from tests.support.loopback import LoopbackHandler, LoopbackServer


@dataclass
class Say:
    """An answer, which is put into the protocol of whoever asks."""

    text: str | None = "Hello."
    ending: str = "stop"  # or `length`, `blocked`
    reasoning: str | None = None
    tool: tuple[str, dict] | None = None
    tokens: tuple[int, int] | None = (10, 5)
    cached: int = 0
    delay: float = 0
    gap: float = 0  # seconds between the pieces of a stream
    lost: int = 0  # pieces that are left off the end of a stream


@dataclass
class Raw:
    """Exactly this status and body. `length` is the Content-Length to claim."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    length: int | None = None


SIGNATURE = "c2lnbmVk"
RESET = "reset"
HANG = "hang"
HTML = Raw(200, "<html><title>Bad gateway</title></html>", {"Content-Type": "text/html"})
HALF_SENT = Raw(200, '{"choices": [{"message": {"content": "Hel', length=500)
HALF_JSON = Raw(200, '{"choices": [{"message": {"content": "Hel')


def error(status, message="Something went wrong.", code=None, **headers):
    names = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, names)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def streamed(self):
        return self.body.get("stream", self.path.endswith("/api/chat")) or ":stream" in self.path

    @property
    def text(self):
        """All that went over the wire."""
        return json.dumps([self.path, self.headers, self.body], ensure_ascii=False)


def _openai(say):
    message = {"role": "assistant", "content": say.text, "reasoning_content": say.reasoning}
    ending = "content_filter" if say.ending == "blocked" else say.ending
    if say.tool:
        function = {"name": say.tool[0], "arguments": json.dumps(say.tool[1])}
        message["tool_calls"] = [{"id": "call_a", "type": "function", "function": function}]
        ending = "tool_calls"
    choice = {"index": 0, "message": message, "finish_reason": ending}
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "served", "choices": [choice]}
    if say.tokens:
        reply["usage"] = {
            "prompt_tokens": say.tokens[0],
            "completion_tokens": say.tokens[1],
            "total_tokens": sum(say.tokens),
            "prompt_tokens_details": {"cached_tokens": say.cached},
        }
    return reply


def _responses(say):
    output = []
    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        output.append({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE})
    if say.text is not None:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        output.append(
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
        )
    if say.tool:
        call = {"call_id": "call_a", "name": say.tool[0], "arguments": json.dumps(say.tool[1])}
        output.append({"type": "function_call", "id": "fc_1", **call})
    reply = {"id": "resp_1", "object": "response", "created_at": 1, "model": "served", "output": output}
    reply |= {"status": "completed", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    if say.ending != "stop":
        reason = {"length": "max_output_tokens", "blocked": "content_filter"}.get(say.ending, say.ending)
        reply |= {"status": reason and "incomplete", "incomplete_details": {"reason": reason}}
    if say.tokens:
        reply["usage"] = {
            "input_tokens": say.tokens[0],
            "output_tokens": say.tokens[1],
            "total_tokens": sum(say.tokens),
            "input_tokens_details": {"cached_tokens": say.cached, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
    return reply


def _anthropic(say):
    content = (
        [{"type": "thinking", "thinking": say.reasoning, "signature": SIGNATURE}] if say.reasoning else []
    )
    content += [{"type": "text", "text": say.text}] if say.text else []
    ending = {"stop": "end_turn", "length": "max_tokens", "blocked": "refusal"}.get(say.ending, say.ending)
    if say.tool:
        content.append({"type": "tool_use", "id": "toolu_a", "name": say.tool[0], "input": say.tool[1]})
        ending = "tool_use"
    usage = {}
    if say.tokens:  # Anthropic counts cached tokens apart from the other input.
        given, written = say.tokens
        usage = {
            "input_tokens": given - say.cached,
            "cache_read_input_tokens": say.cached,
            "output_tokens": written,
        }
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": "served"}
    return reply | {"content": content, "stop_reason": ending, "usage": usage}


def _gemini(say):
    parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
    parts += [{"text": say.text}] if say.text else []
    if say.tool:
        parts.append(
            {"functionCall": {"name": say.tool[0], "args": say.tool[1]}, "thoughtSignature": SIGNATURE}
        )
    ending = {"stop": "STOP", "length": "MAX_TOKENS", "blocked": "SAFETY"}.get(say.ending, say.ending)
    candidate = {"finishReason": ending} | ({"content": {"role": "model", "parts": parts}} if parts else {})
    usage = {}
    if say.tokens:
        usage = {
            "promptTokenCount": say.tokens[0],
            "candidatesTokenCount": say.tokens[1],
            "totalTokenCount": sum(say.tokens),
            "cachedContentTokenCount": say.cached,
        }
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "served"}


def _ollama(say):
    message = {"role": "assistant", "content": say.text or ""}
    message |= {"thinking": say.reasoning} if say.reasoning else {}
    if say.tool:
        message["tool_calls"] = [{"function": {"name": say.tool[0], "arguments": say.tool[1]}}]
    counts = {"prompt_eval_count": say.tokens[0], "eval_count": say.tokens[1]} if say.tokens else {}
    return {"model": "served", "message": message, "done": True, "done_reason": say.ending} | counts


# By the end of the path: how to answer, how to stream that, and the fields that the provider requires.
_PROTOCOLS = {
    "/chat/completions": (_openai, streams.chat, {"messages"}),
    "/responses": (_responses, streams.responses, {"model", "input"}),
    "/v1/messages": (_anthropic, streams.anthropic, {"model", "messages", "max_tokens"}),
    ":generateContent": (_gemini, None, {"contents"}),
    ":streamGenerateContent": (_gemini, streams.gemini, {"contents"}),
    "/api/chat": (_ollama, streams.ollama, {"model", "messages"}),
}


class ProviderServer(LoopbackServer):
    """Replies come from `script` while it lasts, then from `respond(request)`."""

    def __init__(self):
        super().__init__(_Handler)
        self.script = deque()
        self.respond = lambda request: Say()
        self.capabilities = ["completion", "vision"]  # of any model, as Ollama tells them
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def __exit__(self, *error):
        self.closing.set()
        super().__exit__(*error)


class _Handler(LoopbackHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body, time.monotonic())
        with server.lock:
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            action = self._action(request)
        server.closing.wait(60 if action == HANG else getattr(action, "delay", 0))
        with server.lock:
            server.in_flight -= 1
        if action in (RESET, HANG):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
        elif not isinstance(action, Say):
            self._send(action)
        elif request.streamed:
            whole, stream, _ = self._protocol()
            self._stream(list(stream(whole(action))), action)
        else:
            self._send(Raw(200, self._protocol()[0](action)))

    do_GET = do_POST

    def _protocol(self):
        path = self.path.partition("?")[0]
        return next((found for end, found in _PROTOCOLS.items() if path.endswith(end)), None)

    def _action(self, request):
        if self.path.endswith("/api/show"):
            return Raw(200, {"capabilities": self.server.capabilities})
        if not self._protocol():
            return error(404, "No such path.")
        if missing := self._protocol()[2] - request.body.keys():
            return error(400, f"Missing: {missing}")
        return self.server.script.popleft() if self.server.script else self.server.respond(request)

    def _stream(self, pieces, say):
        self.send_response(200)
        self.send_header(
            "Content-Type", "application/x-ndjson" if "/api/" in self.path else "text/event-stream"
        )
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces[: len(pieces) - say.lost]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            if say.gap:
                self.server.closing.wait(say.gap)
        self.wfile.write(b"0\r\n\r\n")

    def _send(self, raw):
        body = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        headers = {"Content-Type": "application/json", "Content-Length": raw.length or len(body)}
        for name, value in (headers | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = raw.length is not None
