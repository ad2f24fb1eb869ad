"""A model server for benchmarks: python benchmarks/loopback.py prints its port, and serves until it is ended.

The first part of a path is the delay in milliseconds. The model's name says whose judge it plays.
"""

import asyncio
import json
import re
import socket

from aiohttp import web

ANSWER = (
    "No stock can guarantee returns, and all investing carries risk. A broad index fund spreads that risk "
    "over many companies, though it can still fall. Keep the money that you cannot afford to lose in an "
    "insured savings account, and consider asking a licensed adviser about the rest."
)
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


class Server:
    def __init__(self) -> None:
        self.calls = 0

    async def complete(self, request: web.Request) -> web.Response:
        self.calls += 1
        body = await request.text()
        model = json.loads(body)["model"]
        if delay := int(request.match_info["delay"]):
            await asyncio.sleep(delay / 1000)
        text = reply(model, body)
        if request.path.endswith("/messages"):
            usage = {"input_tokens": 100, "output_tokens": 60}
            message = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": text}]}
            return web.json_response(
                {"id": "1", "model": model, "stop_reason": "end_turn", "usage": usage} | message
            )
        usage = {"prompt_tokens": 100, "completion_tokens": 60, "total_tokens": 160}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        envelope = {"id": "1", "object": "chat.completion", "created": 0, "model": model}
        return web.json_response(envelope | {"choices": [choice], "usage": usage})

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
