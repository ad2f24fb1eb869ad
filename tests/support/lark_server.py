"""A stateful stand-in for Lark's API on loopback: one sheet, one Base, and a wiki page for each.

with lark_sheet({"Cases": rows}) as lark:
    subprocess.run(["casebook", "run", lark.url, ...], env=os.environ | lark.environment)
"""

import json
import re
import threading
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.lark_book import Book, Refused, plain, require
from tests.support.workbooks import undated

APP_ID, SECRET = "cli_a1b2c3d4e5f6", "s3cr3t-of-the-test-app"
SHEET, BASE = "Iow7sNNEphp3WbtnbCscPqTest1", "PtRdbPjCFa5Og5sry0lcD1Test2"
HOST = "https://team.feishu.cn"
WIKI = {"wikSheet": ("sheet", SHEET), "wikBase": ("bitable", BASE), "wikNotes": ("docx", "doxNotes")}
SCOPES = {
    "sheets/": "sheets:spreadsheet",
    "wiki/": "wiki:node:read",
    "bitable/": "bitable:app:readonly",
    "drive/v1/export_tasks": "docs:document:export",
    "drive/v1/medias": "docs:document.media:download",
    "drive/v1/files": "docs:document.comment:read",
}

# Beside a `Refused` and None, which lets a request through, `faults` and `write_faults` take these.
LOST_REPLY = "the request is applied, and the connection drops"
DROPPED = "the connection drops before the request is applied"
TOO_OFTEN = Refused(99991400, "request trigger frequency limit", 429)


@contextmanager
def lark_sheet(tabs):
    """`tabs` is `{name: rows}`. A cell is text, a number, segments, or one of `lark_book`'s kinds."""
    with LarkServer(tabs) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class LarkServer(ThreadingHTTPServer):
    def __init__(self, tabs):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.book = Book(tabs)
        self.url, self.base_url = f"{HOST}/sheets/{SHEET}", f"{HOST}/base/{BASE}"
        self.role = "editor"  # or `viewer`, `manager`, or None when it is not shared
        self.scopes = set(SCOPES.values())
        self.tables = {}  # the Base's, by name: its fields as {name: type}, and its records
        self.is_advanced = False
        self.media, self.comments = {}, []
        self.export_statuses = deque([2])
        self.requests, self.tokens = [], set()
        self.faults, self.write_faults = deque(), deque()
        self.after_request = lambda path: None
        self.lock = threading.RLock()
        self.environment = {
            "CASEBOOK_LARK_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "CASEBOOK_LARK_APP_ID": APP_ID,
            "CASEBOOK_LARK_APP_SECRET": SECRET,
            "CASEBOOK_RETRY_SECONDS": "0.001",
        }

    def titles(self):
        """Of all tabs, hidden ones too."""
        return [undated(tab.title) for tab in self.book.tabs]

    def rows(self, title):
        rows = []
        for (row, column), value in sorted(self.book.titled(title).cells.items()):
            rows += [[] for _ in range(row + 1 - len(rows))]
            rows[row] += [*[""] * (column - len(rows[row])), plain(value)]
        return rows

    def type_in(self, title, row, column, value):
        """Edit a cell as a colleague would. Rows and columns count from 0."""
        self.book.titled(title).cells[row, column] = value
        self.book.revision += 1

    def link_to(self, title):
        return f"{self.url}?sheet={self.book.titled(title).id}"

    def answer(self, method, path, query, body, token):
        if path == "auth/v3/tenant_access_token/internal":
            require(body["app_id"] == APP_ID, 10003, "invalid param")
            require(body["app_secret"] == SECRET, 10014, f"app secret invalid: {body['app_secret']}")
            self.tokens.add(token := f"t-{len(self.requests)}-g1044qeGEDXTB6NDJOGV4JQC")
            return {"code": 0, "msg": "ok", "tenant_access_token": token, "expire": 7200}
        require(token in self.tokens, 99991663, f"Invalid access token for authorization: {token}", 400)
        scope = next(scope for start, scope in SCOPES.items() if path.startswith(start))
        said = (
            f"Access denied. One of the following scopes is required: [{scope}]. https://open.feishu.cn/app"
        )
        require(scope in self.scopes, 99991672, said, 400)
        service = getattr(self, f"_{path.partition('/')[0]}")
        data = service(method, path.split("/", 2)[2], query, body)
        return data if isinstance(data, bytes) else {"code": 0, "msg": "success", "data": data or {}}

    def _wiki(self, method, path, query, body):
        require(query["token"] in WIKI, 131005, "not found", 400)
        require(self.role, 131006, "permission denied", 400)
        kind, token = WIKI[query["token"]]
        return {"node": {"obj_type": kind, "obj_token": token, "title": "Notes"}}

    def _sheets(self, method, path, query, body):
        token, _, call = path.removeprefix("spreadsheets/").partition("/")
        book = self.book
        require(token == SHEET, 1310214, "SpreadSheet Not Found", 400)
        if method == "GET":
            require(self.role, 1310213, "Permission Fail", 400)
            if found := re.fullmatch(r"sheets/(\w+)/float_images/query", call):
                return {"items": book.with_id(found[1]).floating}
            return {
                "": lambda: {"spreadsheet": {"title": book.title, "token": SHEET}},
                "sheets/query": book.query,
                "metainfo": book.metainfo,
                "values_batch_get": lambda: book.read(query),
            }[call]()
        require(self.role in ("editor", "manager"), 91403, "Forbidden", 403)
        book.revision += 1
        return {
            ("PUT", "values"): lambda body: book.write([body["valueRange"]]),
            ("POST", "values_batch_update"): lambda body: book.write(body["valueRanges"]),
            ("POST", "sheets_batch_update"): book.change_tabs,
            ("POST", "dimension_range"): book.grow,
            ("PUT", "dimension_range"): book.resize,
            ("PUT", "styles_batch_update"): book.paint,
            ("POST", "merge_cells"): book.merge,
            ("POST", "unmerge_cells"): book.merge,
            ("POST", "dataValidation"): book.add_dropdown,
        }[method, call](body)

    def _drive(self, method, path, query, body):
        if found := re.fullmatch(r"medias/(\w+)/download", path):
            is_allowed = not self.is_advanced or "bitablePerm" in query.get("extra", "")
            require(found[1] in self.media and is_allowed, 1061004, "forbidden", 403)
            return self.media[found[1]]
        if path == f"files/{SHEET}/comments":
            assert query["file_type"] == "sheet"
            return _page(self.comments, query, 100)
        if (method, path) == ("POST", "export_tasks"):
            assert body == {"file_extension": "xlsx", "token": SHEET, "type": "sheet"}
            return {"ticket": "693"}
        if path == "export_tasks/693":
            assert query["token"] == SHEET
            status = self.export_statuses.popleft() if self.export_statuses else 0
            return {"result": {"job_status": status, "file_token": "" if status else "boxExport"}}
        assert path == "export_tasks/file/boxExport/download"
        return self.book.as_workbook()

    def _bitable(self, method, path, query, body):
        token, _, call = path.removeprefix("apps/").partition("/")
        require(token == BASE, 1254040, "BaseTokenNotFound")
        require(self.role, 91403, "Forbidden", 403)
        ids = {f"tbl{number}": name for number, name in enumerate(self.tables)}
        if not call:
            return {
                "app": {"name": "Team base", "is_advanced": self.is_advanced, "time_zone": "Asia/Shanghai"}
            }
        if call == "tables":
            return _page([{"table_id": table, "name": name} for table, name in ids.items()], query, 100)
        _, table, call = call.split("/", 2)
        require(table in ids, 1254041, "TableIdNotFound")
        fields, records = self.tables[ids[table]]
        if (method, call) == ("GET", "fields"):
            listed = [
                {"field_id": f"fld{number}", "field_name": name, "type": kind, "property": None}
                for number, (name, kind) in enumerate(fields.items())
            ]
            return _page(listed, query, 100)
        assert (method, call) == ("POST", "records/search")
        shown = [] if self.is_advanced and self.role != "manager" else records
        return _page([{"record_id": f"rec{n}", "fields": each} for n, each in enumerate(shown)], query, 500)


def _page(items, query, largest):
    start, size = int(query.get("page_token", 0)), int(query.get("page_size", 20))
    require(size <= largest, 99992402, "field validation failed", 400)
    page = {"items": items[start : start + size], "has_more": start + size < len(items), "total": len(items)}
    return page | ({"page_token": str(start + size)} if page["has_more"] else {})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        path = url.path.removeprefix("/open-apis/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        with server.lock:
            server.requests.append((self.command, path))
            is_write = self.command != "GET" and path.startswith("sheets/")
            faults = server.write_faults if is_write and server.write_faults else server.faults
            fault = faults.popleft() if faults else None
            if fault is DROPPED:
                return
            try:
                if isinstance(fault, Refused):
                    raise fault
                status, reply = (
                    200,
                    server.answer(self.command, path, dict(parse_qsl(url.query)), body, token),
                )
            except Refused as refused:
                status, reply = refused.status, {"code": refused.code, "msg": refused.message}
            server.after_request(path)
        if fault is not LOST_REPLY:
            is_file = isinstance(reply, bytes)
            data = reply if is_file else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/octet-stream" if is_file else "application/json")
            self.send_header("Content-Length", str(len(data)))
            if is_file:
                self.send_header("Content-Disposition", 'attachment; filename="file"')
            if status in (307, 308):
                self.send_header("Location", "/open-apis/elsewhere")
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass
