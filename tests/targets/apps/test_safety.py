"""An app gets no key, a secret reaches no record, and a cell steers nothing."""

import zipfile

import pytest

from casebook import CasebookError
from tests.support.app_server import as_json

SECRET = "s3cret/Value-42"
KEY = {
    "expected": "MARK-expected",
    "must_include": "literal: MARK-include",
    "must_not_include": "literal: MARK-veto",
    "bad_answer": "MARK-bad",
    "follow_up": "MARK-follow",
}


def test_nothing_of_the_key_goes_over_the_wire(shop, app, table):
    shop.bank({**KEY, "Tier": "gold", "notes": "MARK-note", "next_turns": "Sure?"})
    everything = "{{question}} {{messages}} {{system_prompt}} {{session}} {{sample_id}} {{id}} {{Tier}}"
    shop.run(table | {"body": {"all": everything}, "headers": {"X-Tier": "{{Tier}}"}})
    wire = "".join(request.wire for request in app.requests)
    assert len(app.requests) == 2 and "gold" in wire and "MARK" not in wire


@pytest.mark.parametrize("name", [*KEY, "Must Include", "EXPECTED", "nowhere"])
@pytest.mark.parametrize("place", ["body", "url", "headers"])
def test_no_placeholder_can_name_a_key_column(shop, app, table, name, place):
    shop.bank(KEY)
    mark = f"{{{{{name}}}}}"
    keys = {"body": f"{{{{question}}}} {mark}", "url": f"{app.url}/?a={mark}", "headers": {"X-A": mark}}
    with pytest.raises(CasebookError, match="no such column" if name == "nowhere" else "answer key"):
        shop.run(table | {place: keys[place]})
    assert not app.requests


def test_a_secret_that_the_app_echoes_reaches_no_record_or_page(shop, app, table, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", SECRET)
    shop.bank(*({"question": question} for question in ("answer", "error", "status", "shape")))

    def echo(request):
        calls = [{"name": "log", "arguments": {"header": request.wire}, "result": request.wire}]
        return {
            "answer": {"answer": request.wire, "sources": [request.wire], "calls": calls},
            "error": {"error": request.wire},
            "status": as_json({"message": request.target + SECRET}, 400),
            "shape": {SECRET: 1},
        }[request.body["query"]]

    app.reply = echo
    keys = {
        "url": app.url + "/?key={{env.SHOP_KEY}}",
        "headers": {"Authorization": "Bearer {{env.SHOP_KEY}}"},
    }
    run = shop.run(
        table | keys | {"sources": "sources", "tool_calls": "calls", "error": "error"}, no_tab=False
    )
    shop.workspace.dashboard(shop.folder / "page.html")
    assert app.requests[0].headers["Authorization"] == f"Bearer {SECRET}" and run.ungraded == 3
    with zipfile.ZipFile(shop.folder / "bank.xlsx") as book:
        tabs = "".join(book.read(name).decode() for name in book.namelist())
    everything = (
        shop.stored()
        + tabs
        + (shop.folder / "page.html").read_text("utf-8")
        + repr(run)
        + repr(shop.warnings)
    )
    assert "[key hidden]" in everything and "s3cret" not in everything


def test_a_cell_adds_no_header_folder_or_field(shop, app, table):
    shop.bank(
        {"Tier": "a/b?admin=1#"},
        {"question": "Two?", "Tier": "x\nX-Admin: 1"},
        {"question": "Up?", "Tier": ".."},
    )
    run = shop.run(table | {"url": app.url + "/{{Tier}}/chat", "headers": {"X-Tier": "{{Tier}}"}})
    assert [result.status for result in run.results] == ["pass", "ungraded", "ungraded"]
    assert [request.target for request in app.requests] == ["/a%2Fb%3Fadmin%3D1%23/chat"]


ASKS = {"url": "http://127.0.0.1/chat", "body": "{{question}}"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (ASKS | {"url": "{{Tier}}"}, "no cell can choose"),
        (ASKS | {"url": "http://{{Tier}}/chat"}, "no cell can choose"),
        (ASKS | {"url": "http://127.0.0.1{{Tier}}"}, "no cell can choose"),
        (ASKS | {"url": "{{env.BASE}}{{question}}"}, "no cell can choose"),
        (ASKS | {"url": "file:///chat"}, "not a web address"),
        (ASKS | {"url": f"http://me:{SECRET[:6]}@127.0.0.1/"}, "holds a password"),
        (ASKS | {"url": f"http://127.0.0.1/?api_key={SECRET}"}, "holds a password"),
        (ASKS | {"headers": {"{{Tier}}": "1"}}, "no placeholder"),
        (ASKS | {"headers": {"Host": "{{Tier}}"}}, "steers the request"),
        (ASKS | {"headers": {"X-Api-Key": SECRET}}, "holds a secret"),
        (ASKS | {"body": {"q": "{{question}}", "auth": {"accessToken": SECRET}}}, "holds a secret"),
        (ASKS | {"api_key": SECRET}, "does not belong in a file"),
        (ASKS | {"api_key_env": SECRET}, "name of a variable"),
        (ASKS | {"body": {"q": "Hello"}}, "nothing gives it the question"),
        (ASKS | {"answer": "data..answer"}, "not a JMESPath"),
        (ASKS | {"command": ["cat"]}, "exactly one"),
        (ASKS | {"ignore": ["sound"]}, "'attachments'"),
        ({"command": ["{{Tier}}"]}, "no cell can choose"),
        ({"command": ["sh", "-c", "{{question}}"]}, "no cell can choose"),
        ({"command": ["cat", "--api-key", SECRET]}, "holds a secret"),
        ({"command": "cat"}, "a list"),
        ({"command": ["no-such-program"]}, "neither on the PATH"),
        ({"python": "shop"}, "module:function"),
        ({"kind": "coze", "url": "http://127.0.0.1", "api_key_env": "K"}, "needs bot_id"),
    ],
)
def test_an_unsafe_or_mistaken_table_is_refused_without_quoting_its_secret(shop, keys, said):
    with pytest.raises(CasebookError) as refusal:
        shop.run(keys, allow_unconfined=True)
    assert said in str(refusal.value) and "shop" in str(refusal.value) and "s3cret" not in str(refusal.value)
