"""A loopback server that plays someone's own app, and a workspace that names it."""

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

import tomlkit

from casebook import Workspace
from tests.support.banks import make_bank
from tests.support.loopback import LoopbackHandler, LoopbackServer


@dataclass
class AppRequest:
    method: str
    target: str
    headers: dict
    raw: str

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def fields(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def wire(self):
        return f"{self.target} {self.headers} {self.raw}"


@dataclass
class Sent:
    text: str | bytes
    content_type: str = "text/plain"
    status: int = 200
    headers: dict = field(default_factory=dict)


def as_json(value, status=200):
    return Sent(json.dumps(value), "application/json", status)


def stream(*events):
    """Each event is its data, or a pair of its name and its data."""
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else (None, event)
        lines += [f"event: {name}"] * bool(name)
        lines += [f"data: {data if isinstance(data, str) else json.dumps(data)}"] * (data is not None) + [""]
    return Sent("\n".join(lines) + "\n", "text/event-stream")


class AppServer(LoopbackServer):
    """Set `reply` to a function from an `AppRequest` to a `Sent`, or to a value that is sent as JSON."""

    def __init__(self):
        super().__init__(_Handler)
        self.requests = []
        self.reply = lambda request: {"answer": "It is Paris."}


class _Handler(LoopbackHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = AppRequest(self.command, self.path, dict(self.headers), raw)
        self.server.requests.append(request)
        sent = self.server.reply(request)
        sent = sent if isinstance(sent, Sent) else as_json(sent)
        body = sent.text.encode() if isinstance(sent.text, str) else sent.text
        self.send_response(sent.status)
        for name, value in {
            "Content-Type": sent.content_type,
            "Content-Length": len(body),
            **sent.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST


class AppWorkspace:
    """A workspace with the app `shop`. By default its bank has one case, which "Paris" passes."""

    def __init__(self, folder):
        self.folder, self.warnings = folder, []
        self.bank({})
        self.describe()

    def bank(self, *cases, **tabs):
        usual = {"question": "Capital of France?", "must_include": "literal: Paris"}
        rows = [{"id": f"C{number}", **usual, **case} for number, case in enumerate(cases, 1)]
        headers = list(dict.fromkeys(header for row in rows for header in row))
        make_bank(self.folder, [[row.get(header, "") for header in headers] for row in rows], headers, **tabs)

    def describe(self, **apps):
        (self.folder / "casebook.toml").write_text(
            tomlkit.dumps({"bank": "bank.xlsx", "apps": apps}), "utf-8"
        )

    @property
    def workspace(self):
        return Workspace(self.folder, on_warning=self.warnings.append)

    def run(self, table=None, **options):
        if table is not None:
            self.describe(shop=table)
        return self.workspace.run(**{"model": "shop", "no_tab": True} | options).runs[0]

    def result(self, table=None, **options):
        (result,) = self.run(table, **options).results
        return result

    def fault(self, table=None, **options):
        result = self.result(table, **options)
        assert result.status == "ungraded"
        return result.fault

    def stored(self):
        return "".join(path.read_text("utf-8") for path in self.folder.rglob("*.json*") if path.is_file())
