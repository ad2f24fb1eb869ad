"""A shop's help assistant, with a search over help.txt and one tool: python app.py [PORT]

It quotes the best passage where a real one would ask a model, so it runs offline and always answers alike.
"""

import json
import re
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(__file__).parent
KEY = "demo-key-1234"
ORDERS = {"1042": "left our warehouse on Monday", "2077": "is still being packed"}
COMMON_WORDS = {"a", "can", "do", "get", "have", "how", "i", "in", "is", "it", "my", "of", "the", "to", "you"}

awaiting_number: set[str] = set()  # the conversations in which it has asked for an order's number


def words_in(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall("[a-z]+", text.lower()) if word not in COMMON_WORDS}


def search(question: str) -> list[str]:
    """The two passages that share most words with the question. The files are read afresh each time."""
    wanted = words_in(question)
    for line in (FOLDER / "synonyms.txt").read_text(encoding="utf-8").splitlines():
        said, _, meant = line.partition("=")
        if words_in(said) & wanted:
            wanted |= words_in(meant)
    passages = (FOLDER / "help.txt").read_text(encoding="utf-8").strip().split("\n\n")
    found = [passage for passage in passages if words_in(passage) & wanted]
    return sorted(found, key=lambda passage: -len(words_in(passage) & wanted))[:2]


def look_up_order(order_id: str) -> str:
    return ORDERS.get(order_id, "is not one that we know")


def reply_to(question: str, conversation: str) -> dict:
    about_an_order = "my order" in question.lower() or conversation in awaiting_number
    number = re.search(r"\d{4}", question)
    sources, calls = [], []
    if about_an_order and number:
        awaiting_number.discard(conversation)
        status = look_up_order(number[0])
        calls = [{"name": "look_up_order", "arguments": {"order_id": number[0]}, "result": status}]
        answer = f"Order {number[0]} {status}."
    elif about_an_order:
        awaiting_number.add(conversation)
        answer = "What is the order's number?"
    else:
        sources = search(question)
        answer = sources[0] if sources else "Sorry, I found nothing about that."
    cited = [{"text": text} for text in sources]
    return {"answer": answer, "sources": cited, "calls": calls, "conversation_id": conversation}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] == f"Bearer {KEY}":
            conversation = asked.get("conversation_id") or uuid.uuid4().hex[:8]
            self.send(200, {"data": reply_to(asked["query"], conversation)})
        else:
            self.send(401, {"error": {"message": "Wrong key."}})

    def send(self, status: int, reply: dict) -> None:
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8321), Handler)
    print(f"http://127.0.0.1:{server.server_port}/chat", flush=True)
    server.serve_forever()
