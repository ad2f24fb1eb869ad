"""An app behind an address: what it is sent, and how its reply is read."""

import json

import pytest

from casebook import CasebookError
from tests.support.app_server import Sent, as_json, stream

TRICKY = 'Say "hi" \\ {{env.HOME}} {{id}}\n第二行 & more?'


def test_placeholders_are_filled_into_parsed_values_once(shop, app, table):
    shop.bank({"question": TRICKY, "system_prompt": "Be brief.", "Tier": 'gold", "admin": "yes'})
    body = {
        "q": "{{ question }}",
        "all": "{{messages}}",
        "deep": [{"t": "{{Tier}}!", "n": 3}],
        "id": "{{id}}",
    }
    assert shop.result(table | {"body": body | {"system": "{{system_prompt}}"}}).status == "pass"
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": TRICKY}]
    deep = [{"t": 'gold", "admin": "yes!', "n": 3}]
    assert app.requests[0].body == {
        "q": TRICKY,
        "all": messages,
        "deep": deep,
        "id": "C1",
        "system": "Be brief.",
    }


@pytest.mark.parametrize(
    ("keys", "method", "raw"),
    [
        ({"body": "{{question}}"}, "POST", 'a "b" & c'),
        ({"body": '{"q": "{{question}}", "s": null}'}, "POST", '{"q":"a \\"b\\" & c","s":null}'),
        (
            {"body": {"q": "{{question}}"}, "headers": {"content-type": "application/x-www-form-urlencoded"}},
            "POST",
            "q=a+%22b%22+%26+c",
        ),
        ({}, "GET", ""),
    ],
)
def test_the_question_goes_as_text_json_a_form_or_in_the_address(shop, app, keys, method, raw):
    shop.bank({"question": 'a "b" & c'})
    shop.run({"url": app.url + "/ask?q={{question}}", "answer": "answer", **keys})
    assert [(each.method, each.raw, each.fields) for each in app.requests] == [
        (method, raw, {"q": 'a "b" & c'})
    ]


@pytest.mark.parametrize(
    ("sent", "keys", "answer"),
    [
        (Sent("It is Paris.\n", "text/html"), {}, "It is Paris."),
        (Sent("巴黎".encode("gbk"), "text/plain; charset=GBK"), {}, "巴黎"),
        (as_json("Paris"), {}, "Paris"),
        (as_json({"a": {"city": "Paris"}}), {"answer": "a"}, '{"city": "Paris"}'),
        (as_json({"a": [{"t": "One"}, {"t": "Two"}]}), {"answer": "a[].t"}, "One\nTwo"),
        (as_json({"a": "<think>Rome?</think>Paris"}), {"answer": "a"}, "Paris"),
        (stream("It is", " 42", "[DONE]"), {}, "It is 42"),
        (
            stream(("metadata", {"id": 1}), ("data", '"It "'), ("data", '"is\\n"'), ("end", None)),
            {"end": "end"},
            "It is\n",
        ),
        (
            stream({"d": "Pa"}, {"other": 1}, {"d": "ris"}, "[DONE]"),
            {"answer": "d", "end": "[DONE]"},
            "Paris",
        ),
        (stream({"d": "Pa"}, {"d": "Paris"}), {"answer": "d", "cumulative": True}, "Paris"),
        (
            stream({"type": "think", "d": "Hm"}, {"type": "say", "d": "Paris"}),
            {"answer": "d", "event": "say"},
            "Paris",
        ),
        (Sent('{"d": "Pa"}\n{"d": "ris"}\n', "application/x-ndjson"), {"answer": "d"}, "Paris"),
    ],
)
def test_a_reply_is_json_plain_text_or_a_stream(shop, app, sent, keys, answer):
    app.reply = lambda request: sent
    assert shop.result({"url": app.url, "body": "{{question}}", **keys}).answer == answer


@pytest.mark.parametrize(
    ("sent", "keys", "said"),
    [
        (
            as_json({"data": {"reply": "Paris", "n": 1}}),
            {"answer": "answer"},
            "{data: {reply: text, n: number}}. Try answer = 'data.reply'",
        ),
        (as_json({"answer": "Paris"}), {}, "gives no path to the answer"),
        (as_json({"a": []}), {"answer": "a[].text"}, "finds nothing"),
        (
            as_json({"a": "Paris", "error": {"message": "Index is down"}}),
            {"answer": "a", "error": "error.message"},
            "Index is down",
        ),
        (
            as_json({"a": "Paris", "calls": [{"name": "f", "args": {}}]}),
            {"answer": "a", "tool_calls": "cals"},
            "Try tool_calls = 'calls'",
        ),
        (
            as_json({"a": "Paris", "docs": [{"text": "x"}]}),
            {"answer": "a", "sources": "docs[].txt"},
            "Try sources = 'docs[].text'",
        ),
        (Sent("<!DOCTYPE html><title>Sign in to Paris</title>", "text/html"), {}, "a web page"),
        (Sent("Paris"), {"answer": "answer"}, "not JSON"),
        (Sent(""), {}, "empty"),
        (stream({"d": "Paris"}), {"answer": "d", "end": "[DONE]"}, "ended early"),
        (stream({"d": "Paris"}, '{"d": "cu'), {"answer": "d"}, "ended early"),
        (stream({"d": "Paris"}, ("error", {"message": "Out of memory"})), {"answer": "d"}, "Out of memory"),
        (stream({"token": "Paris"}), {"answer": "d"}, "{token: text}"),
    ],
)
def test_what_cannot_be_read_is_a_fault_and_never_an_answer(shop, app, sent, keys, said):
    app.reply = lambda request: sent
    assert said in shop.fault({"url": app.url, "body": "{{question}}", **keys})


def test_sources_and_calls_are_kept_and_a_call_alone_is_an_answer(shop, app, table):
    shop.bank({"must_include": "calls: refund(order_id=7)\nretrieved: 30 days"})
    call = {"function": {"name": "refund", "arguments": '{"order_id": 7}'}}
    app.reply = lambda request: {"docs": [{"page_content": "Within 30 days."}], "calls": [call]}
    result = shop.result(table | {"sources": "docs", "tool_calls": "calls"})
    assert (result.status, list(result.sources)) == ("pass", ["Within 30 days."])


def test_a_rule_about_calls_is_ungraded_where_the_table_does_not_watch_them(shop, table):
    shop.bank({"must_not_include": "calls: refund"})
    assert "no path under tool_calls" in shop.fault(table)
    assert shop.result(table | {"tool_calls": "calls"}).status == "pass"


def test_a_busy_app_is_asked_again_in_a_fresh_session(shop, app, table):
    replies = iter([as_json({}, 503), as_json({}, 429), {"error": "Rate limit reached"}, {"answer": "Paris"}])
    app.reply = lambda request: next(replies)
    body = {"q": "{{question}}", "s": "{{session}}"}
    assert shop.result(table | {"body": body, "error": "error"}).status == "pass"
    assert len({request.body["s"] for request in app.requests}) == 4


@pytest.mark.parametrize(
    ("status", "said"), [(401, "wants a key"), (404, "Check [apps.shop]"), (302, "redirect")]
)
def test_a_refused_set_up_records_nothing(shop, app, table, status, said):
    app.reply = lambda request: Sent("", status=status, headers={"Location": f"{app.url}/elsewhere"})
    with pytest.raises(CasebookError) as refusal:
        shop.run(table)
    assert said in str(refusal.value)
    assert len(app.requests) == 1 and not shop.workspace.history().runs


@pytest.mark.parametrize("path", [{}, {"session": "talk"}])
def test_each_sample_has_a_session_of_its_own_for_all_its_turns(shop, app, table, path):
    shop.bank({"next_turns": "Sure?\nReally?"})
    app.reply = lambda request: {"answer": "Paris", "talk": request.body["s"] or f"talk-{request.body['u']}"}
    body = {"q": "{{question}}", "s": "{{session}}", "u": "{{sample_id}}"}
    assert shop.run(table | {"body": body, **path}, repeat=2).passed == 2
    users = {}
    for request in app.requests:
        users.setdefault(request.body["u"], []).append(request.body["s"])
    assert len(users) == 2
    for user, sessions in users.items():
        assert sessions == (["", f"talk-{user}", f"talk-{user}"] if path else [user] * 3)


def test_no_next_turn_is_asked_outside_its_session(shop, app, table):
    shop.bank({"next_turns": "Sure?"})
    assert "named no session" in shop.fault(table | {"body": "{{session}} {{question}}", "session": "talk"})
    assert len(app.requests) == 1


PARTS = {
    "conversation": {"conversation": "User: Hi\nAssistant: Hello"},
    "system_prompt": {"system_prompt": "Be brief."},
    "attachments": {"attachments": "map.png"},
}


@pytest.mark.parametrize(("part", "cells"), [*PARTS.items(), ("conversation", {"next_turns": "Sure?"})])
def test_a_case_that_cannot_be_given_whole_is_named_and_ungraded_unless_ignored(
    shop, app, table, part, cells
):
    from PIL import Image

    Image.new("RGB", (8, 8)).save(shop.folder / "map.png")
    shop.bank({}, {"question": "And here?", **cells})
    shop.describe(shop=table)
    shop.workspace.dry_run(model="shop")
    assert any("C2" in warning and f'ignore = ["{part}"]' in warning for warning in shop.warnings)
    assert [result.status for result in shop.run().results] == ["pass", "ungraded"]
    assert len(app.requests) == 1
    assert shop.run(table | {"ignore": [part]}).passed == 2


def test_an_app_stands_beside_a_model_and_is_marked_on_the_leaderboard(shop, app, table, server, casebook):
    server.answer = lambda request: "Rome"
    shop.describe(shop=table)
    options = {"model": ["shop", "openai/model"], "api_base": server.url}
    estimate, _ = shop.workspace.dry_run(**options, repeat=2).estimates
    assert (estimate.model_calls, estimate.cost_usd, app.requests) == (2, None, [])
    assert [run.passed for run in shop.workspace.run(**options).runs] == [1, 0]
    (board,) = shop.workspace.leaderboard().boards
    assert [(row.model, row.app) for row in board.rows] == [("shop", True), ("openai/model", False)]
    assert "shop (app)" in casebook("leaderboard").stdout


def test_a_flip_is_confirmed_under_each_runs_own_table(shop, app, table):
    app.reply = lambda request: {"answer": "Paris" if request.path == "/chat" else "Rome"}
    shop.run(table, prompt_version="v1")
    shop.run(table | {"url": f"{app.url}/new"}, prompt_version="v2")
    comparison = shop.workspace.compare(confirm=3)
    assert comparison.changed == ["model", "prompt_version"]
    assert [flip.confirmation.verdict for flip in comparison.flips] == ["confirmed"]
    assert sorted(request.path for request in app.requests) == ["/chat"] * 4 + ["/new"] * 4


def test_a_version_that_is_not_on_the_prompts_tab_labels_a_release(shop, table):
    shop.bank({}, Prompts=[["version", "prompt"], ["v1", "Be brief."]])
    assert shop.run(table, prompt_version="2026.3").passed == 1
    assert "a system prompt" in shop.fault(prompt_version="v1")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"max_cost": 1}, "cannot be promised"),
        ({"mode": "agent"}, "own loop"),
        ({"judge": "shop"}, "only a command"),
        ({"judge": "peers"}, "is an app"),
    ],
)
def test_what_an_app_cannot_do_is_refused_before_any_call(shop, app, table, options, said):
    shop.bank({"must_include": "Names Paris"})
    with pytest.raises(CasebookError, match=said):
        shop.run(table, **options)
    assert not app.requests


def test_doctor_checks_each_app_without_asking_it(shop, app, table):
    shop.describe(
        shop=table, keyed=table | {"api_key_env": "NOT_SET"}, tool={"command": ["cat"]}, odd={"ulr": "x"}
    )
    checks = {check.name: check for check in shop.workspace.doctor().checks if check.name.startswith("App")}
    assert [check.ok for check in checks.values()] == [True, False, False, False]
    assert "NOT_SET" in checks["App: keyed"].detail and "--allow-unconfined" in checks["App: tool"].detail
    assert 'Did you mean "url"' in checks["App: odd"].detail and not app.requests


def test_the_stored_run_holds_the_table(shop, table):
    shop.run(table)
    header = json.loads((shop.folder / "runs/bank/1/journal.jsonl").read_text().split("\n")[0])
    assert header["asking"]["model"] == {"name": "shop", "model": "shop", "app": table}


def test_check_counts_a_column_that_an_app_names_as_sent(shop, table):
    shop.bank({"Tier": "gold", "expected": "Paris"})
    shop.describe(
        shop=table | {"body": "{{question}} {{Tier}}"}, bad=table | {"body": "{{question}} {{expected}}"}
    )
    checked = shop.workspace.check()
    assert [column.role for column in checked.columns if column.header == "Tier"] == ["sent"]
    assert any("[apps.bad] names {{expected}}" in warning for warning in checked.warnings)


@pytest.mark.parametrize("sent", [as_json({}, 404), as_json({}, 422), as_json({"answer": "Hi"}), Sent("Hi")])
def test_an_app_that_is_taken_for_a_models_endpoint_points_to_connect(shop, app, sent):
    app.reply = lambda request: sent
    try:
        said = shop.fault(model="openai/model", api_base=app.url)
    except CasebookError as refusal:
        said = str(refusal)
    assert "casebook connect" in said


@pytest.mark.parametrize(
    "reply",
    [
        {"answer": "Sorry.", "error": {"message": "Broke"}},
        {"answer": "Sorry.", "errors": ["Broke"]},
        {"answer": "Sorry.", "success": False, "message": "Broke"},
        stream({"answer": "It is"}, {"error": "Broke"}),
    ],
)
def test_a_plain_error_under_http_200_is_a_fault_even_with_no_path_to_it(shop, app, table, reply):
    app.reply = lambda request: reply
    assert "Broke" in shop.fault(table)


@pytest.mark.parametrize(
    ("reply", "keys"),
    [
        ({"answer": "Paris", "error": None, "errors": [], "ok": True}, {}),
        ({"answer": "Paris", "error": {"code": 0, "message": ""}}, {}),
        ({"answer": "Paris", "error": "none"}, {"error": "failure"}),
        ({"city": "Paris", "ok": False}, {"answer": "@"}),
        (stream(("tool", {"error": "No map"}), {"answer": "Paris"}), {}),
    ],
)
def test_what_only_looks_like_an_error_is_graded(shop, app, table, reply, keys):
    app.reply = lambda request: reply
    assert shop.result(table | keys).status == "pass"


def test_a_picture_goes_within_the_messages_where_the_table_asks_for_it(shop, app, table):
    from PIL import Image

    Image.new("RGB", (8, 8)).save(shop.folder / "map.png")
    shop.bank({"attachments": "map.png", "next_turns": "Sure?"})
    with pytest.raises(CasebookError, match=r"Add \{\{messages\}\} to body"):
        shop.run(table | {"attachments": True})
    table |= {"body": {"messages": "{{messages}}"}}
    assert "attachments = true" in shop.fault(table)
    assert shop.result(table | {"attachments": True}).status == "pass"
    (picture, text), _, later = (each["content"] for each in app.requests[-1].body["messages"])
    assert picture["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
    assert (text, later) == ({"type": "text", "text": "Capital of France?"}, "Sure?")
    assert "iVBOR" not in shop.stored()
    shop.run(table | {"attachments": True, "ignore": ["attachments"]})
    assert "image" not in app.requests[-1].raw


def test_a_fix_behind_one_address_is_not_called_noise(shop, app, table):
    app.reply = lambda request: {"answer": "Rome"}
    shop.run(table, environment="v1")
    app.reply = lambda request: {"answer": "Paris"}
    shop.run(table | {"error": "fault"}, environment="v2")
    compared = shop.workspace.compare(confirm=2)
    (flip,) = compared.flips
    assert (flip.change, flip.confirmation, compared.exit_code) == ("fixed", None, 0)
    assert any("cannot tell whether the fix of C1 is real. It passed 4 of 4" in w for w in shop.warnings)
    app.reply = lambda request: {"answer": "Rome"}
    assert shop.workspace.compare(confirm=4).flips[0].confirmation.verdict == "noise"


def test_an_app_that_has_a_path_to_its_sources_is_not_told_to_add_one(shop, table):
    shop.bank({"must_include": "retrieved: Paris"})
    assert "a path under sources" in shop.fault(table)
    assert "had no list of them" in shop.fault(table | {"sources": "documents"})
