"""A stateful stand-in for Google Sheets on loopback, for the real gspread to talk to.

    with google_sheet({"Cases": rows}) as google:
        subprocess.run(["casebook", "run", google.url, ...], env=os.environ | google.environment)
        assert google.rows("Run 1 x")

With `credentials=False` the sheet is public, and the environment holds no key.
"""

import copy
import functools
import json
import re
import tempfile
import threading
import time
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from tests.support.google_book import Book
from tests.support.google_discovery import Rejected, check_body, check_query, masked, parse_mask
from tests.support.workbooks import undated

SHEET_ID = "1TestSheet_abcdefghijklmnopqrstuvwxyz-012345"
ADDRESS = "casebook@test-project.iam.gserviceaccount.com"
LARGEST_REQUEST = 2_000_000
LONGEST_ADDRESS = 16_384
REQUESTS_A_MINUTE = 60

# Beside an HTTP status and None, which lets a request through, `faults` and `write_faults` take these.
LOST_REPLY = "the request is applied, and the connection drops"
SLOW_REPLY = "the request is applied, and no reply comes"
DROPPED = "the connection drops before the request is applied"

_GRANTS = {"code": "code", "refresh_token": "refresh", "subject_token": "workload"}


@functools.cache
def _key_pair():
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    return private.decode(), public


@contextmanager
def google_sheet(tabs, credentials=True):
    """`tabs` is `{name: rows}`. A cell is text, a number, or Google's own CellData as a dict."""
    with tempfile.TemporaryDirectory() as folder, GoogleServer(tabs, Path(folder), credentials) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class GoogleServer(ThreadingHTTPServer):
    def __init__(self, tabs, folder, credentials):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.book = Book(tabs)
        self.url = f"https://docs.google.com/spreadsheets/d/{SHEET_ID}/edit"
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.role = "editor"  # or `viewer`, or None when it is not shared
        self.is_public = not credentials
        self.is_excel_file = False
        self.accepts_credentials = True
        self.requests = []  # the method and path of each, but for tokens
        self.faults, self.write_faults = deque(), deque()
        self.before_write = lambda: None
        self.tokens = set()
        self.lock, self.closing = threading.RLock(), threading.Event()
        self._times = {"GET": [], "POST": []}
        self.key_file, self.client_file = folder / "service-account.json", folder / "client.json"
        token_uri = {"token_uri": f"{self.endpoint}/token"}
        account = {"type": "service_account", "client_email": ADDRESS, "private_key": _key_pair()[0]}
        self.key_file.write_text(json.dumps(account | token_uri))
        client = {"client_id": "id", "client_secret": "secret", "auth_uri": f"{self.endpoint}/auth"}
        self.client_file.write_text(json.dumps({"installed": client | token_uri}))
        self.environment = {
            "CASEBOOK_GOOGLE_ENDPOINT": self.endpoint,
            "CASEBOOK_GOOGLE_SERVICE_ACCOUNT": str(self.key_file) if credentials else "",
            "CASEBOOK_GOOGLE_CLIENT_SECRET": "",
            "GOOGLE_APPLICATION_CREDENTIALS": "",
            "CASEBOOK_RETRY_SECONDS": "0.001",
            "no_proxy": "127.0.0.1,localhost",
        }

    def titles(self):
        """Of all tabs, hidden ones too."""
        return [undated(sheet["properties"]["title"]) for sheet in self.book.sheets]

    def rows(self, title):
        return self.book.shown(self.book.titled(title))

    def type_in(self, title, row, column, value):
        """Edit a cell as a colleague would. Rows and columns count from 0."""
        self.book.type_in(self.book.titled(title), row, column, value)

    def link_to(self, title):
        return f"{self.url}#gid={self.book.titled(title)['properties']['sheetId']}"

    def grant_token(self, form):
        if "assertion" in form:
            assert (
                jwt.decode(form["assertion"][0], _key_pair()[1], clock_skew_in_seconds=60)["iss"] == ADDRESS
            )
        elif not any(form.get(name) == [value] for name, value in _GRANTS.items()):
            return 400, {"error": "invalid_grant"}
        if not self.accepts_credentials:
            return 400, {"error": "invalid_grant"}
        self.tokens.add(token := f"token-{time.monotonic_ns()}")
        return 200, {
            "access_token": token,
            "refresh_token": "refresh",
            "expires_in": 3600,
            "token_type": "Bearer",
        }

    def export(self, path, query, headers):
        if SHEET_ID not in path:
            return 404, b"<html>Sorry, the file does not exist.</html>", {"Content-Type": "text/html"}
        signed_in = headers.get("Authorization", "").removeprefix("Bearer ") in self.tokens
        if not (self.is_public or signed_in):
            return 200, b"<html><title>Sign in</title></html>", {"Content-Type": "text/html"}
        gid = int(query["gid"][0]) if query["format"] == ["csv"] else None
        name, data = self.book.as_workbook() if gid is None else self.book.as_csv(gid)
        disposition = f"attachment; filename=\"{re.sub('[^!-~]', '', name)}\"; filename*=UTF-8''{quote(name)}"
        return 200, data, {"Content-Type": "application/octet-stream", "Content-Disposition": disposition}

    def call(self, method, path, query, headers, body):
        found = re.fullmatch(r"/v4/spreadsheets/([\w-]+)(|:batchUpdate|/values:batchGet)", path)
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            raise Rejected("Request had invalid authentication credentials.", 401)
        self._times[method] = [at for at in self._times[method] if at > time.monotonic() - 60]
        if len(self._times[method]) >= REQUESTS_A_MINUTE:
            raise Rejected("Quota exceeded.", 429)
        self._times[method].append(time.monotonic())
        if not found or found[1] != SHEET_ID:
            raise Rejected("Requested entity was not found.", 404)
        if self.role is None or (method == "POST" and self.role != "editor"):
            raise Rejected("The caller does not have permission", 403)
        if self.is_excel_file:
            raise Rejected("This operation is not supported for this document")
        check_query(method, found[2], query)
        if found[2] == "/values:batchGet":
            return {"valueRanges": [self.book.values(each) for each in query["ranges"]]}
        if method == "GET":
            return masked(
                self.book.describe(query.get("ranges", [])), parse_mask(query["fields"][0], "Spreadsheet")
            )
        if len(body) > LARGEST_REQUEST:
            raise Rejected("Request payload size exceeds the limit.")
        check_body(request := json.loads(body), "BatchUpdateSpreadsheetRequest")
        self.before_write()
        changed = copy.copy(self.book)
        changed.apply(request["requests"])
        self.book = changed
        return {"spreadsheetId": SHEET_ID, "replies": [{} for _ in request["requests"]]}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server, parts = self.server, urlsplit(self.path)
        query = parse_qs(parts.query)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if parts.path == "/token":
            return self._send(*server.grant_token(parse_qs(body.decode())))
        if parts.path == "/auth":
            back = urlencode({"code": "code", "state": query["state"][0]})
            return self._send(302, b"", {"Location": f"{query['redirect_uri'][0]}?{back}"})
        with server.lock:
            server.requests.append((self.command, parts.path))
            planned = server.write_faults if self.command == "POST" and server.write_faults else server.faults
            fault = planned.popleft() if planned else None
            reply = None if fault == DROPPED else self._reply(fault, parts.path, query, body)
        if fault == SLOW_REPLY:
            server.closing.wait(60)
        return None if fault in (DROPPED, LOST_REPLY, SLOW_REPLY) else self._send(*reply)

    do_POST = do_GET

    def _reply(self, fault, path, query, body):
        if fault == 502:
            return 502, b"<html>Bad gateway</html>", {"Content-Type": "text/html"}
        try:
            if isinstance(fault, int | Rejected):
                raise fault if isinstance(fault, Rejected) else Rejected("Try again later.", fault)
            if len(self.path) > LONGEST_ADDRESS:
                raise Rejected("The address is too long.")
            if path.endswith("/export"):
                return self.server.export(path, query, self.headers)
            return 200, self.server.call(self.command, path, query, self.headers, body)
        except Rejected as rejected:
            return rejected.status, {"error": {"code": rejected.status, "message": rejected.message}}

    def _send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
