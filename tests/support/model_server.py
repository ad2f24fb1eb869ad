"""A loopback server that speaks OpenAI's chat protocol, as a model and as a judge."""

import json
import threading
from dataclasses import dataclass, field

from tests.support.judge_requests import parse_request
from tests.support.loopback import LoopbackHandler, LoopbackServer


@dataclass
class Request:
    body: dict
    headers: dict
    raw: str

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def question(self):
        content = self.messages[-1]["content"]
        return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content

    @property
    def system(self):
        return self.messages[0]["content"] if self.messages[0]["role"] == "system" else ""

    @property
    def judging(self):
        """`(answer, {rule id: text})` if this is a request to a judge."""
        return parse_request(self.messages)


@dataclass
class Response:
    """Anything other than a plain completion. A `status` of None drops the connection."""

    status: int | None = 200
    body: str | dict = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Response(
        200, {"choices": [choice], "usage": usage or {"prompt_tokens": 100, "completion_tokens": 20}}
    )


def error(status, message="failed", **headers):
    return Response(
        status, {"error": {"message": message}}, {k.replace("_", "-"): v for k, v in headers.items()}
    )


def verdict(present, category="Facts", quotes=None):
    """A judge's reply, from `{rule id: bool}`."""
    rules = [
        {
            "id": id,
            "reason": f"{'has' if found else 'lacks'} {id}",
            "quote": (quotes or {}).get(id, ""),
            "present": found,
        }
        for id, found in present.items()
    ]
    return json.dumps({"rules": rules, "category": category})


def judge_by_last_word(request):
    """A rule is present when its last word is in the answer: `Mentions Paris` looks for `Paris`."""
    answer, rules = request.judging
    words = {id: text.split()[-1] for id, text in rules.items()}
    found = {id: word in answer for id, word in words.items()}
    return verdict(found, quotes={id: words[id] for id in found if found[id]})


class ModelServer(LoopbackServer):
    """Set `answer` and `judge` to functions from a `Request` to text or a `Response`.

    By default the model replies from `answers`, by question, or else repeats the question.
    """

    def __init__(self, port=0):
        super().__init__(_Handler, port)
        self.url += "/v1"
        self.requests = []
        self.answers = {}
        self.answer = lambda request: self.answers.get(request.question, request.question)
        self.judge = judge_by_last_word
        self.in_flight = self.most_in_flight = 0
        self.closing = threading.Event()  # a reply that must hang waits for this
        self._lock = threading.Lock()

    def __exit__(self, *error):
        self.closing.set()
        super().__exit__(*error)

    @property
    def asked(self):
        return [request for request in self.requests if not request.judging]

    @property
    def judged(self):
        return [request for request in self.requests if request.judging]

    def flags(self, *models, judges=("openai/judge",)):
        """The flags that send models and judges here."""
        named = [flag for model in models or ["openai/model"] for flag in ("--model", model)]
        return [*named, "--api-base", self.url, *self.judge_flags(*judges)]

    def options(self, model="openai/model", judge="openai/judge"):
        """The same, as keyword arguments of `Workspace`."""
        return {"model": model, "api_base": self.url, "judge": judge, "judge_api_base": self.url}

    def judge_flags(self, *judges):
        named = [flag for judge in judges for flag in ("--judge", judge)]
        return [*named, "--judge-api-base", self.url] if judges else []

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = (self.judge if request.judging else self.answer)(request)
            return reply if isinstance(reply, Response) else completion(reply)
        finally:
            with self._lock:
                self.in_flight -= 1


class _Handler(LoopbackHandler):
    def do_POST(self):
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        response = Response(None)
        if len(raw) == length:
            response = self.server.respond(Request(json.loads(raw), dict(self.headers), raw.decode()))
        if response.status is None:
            self.close_connection = True
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)} | response.headers
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = int(headers["Content-Length"]) != len(body)
