"""The hosted builders, against loopback servers that follow their documents."""

import json

import pytest

from casebook import CasebookError
from tests.support import builders
from tests.support.app_server import as_json, stream

WORKFLOW = {"kind": "dify", "inputs": {"ask": "{{question}}"}, "output": "reply"}
TABLES = {
    builders.dify_chat: {"kind": "dify"},
    builders.dify_agent: {"kind": "dify"},
    builders.dify_workflow: WORKFLOW,
    builders.coze: {"kind": "coze", "bot_id": 73},
    builders.fastgpt: {"kind": "fastgpt"},
    builders.ragflow: {"kind": "ragflow", "chat_id": "c7"},
    builders.older_ragflow: {"kind": "ragflow", "chat_id": "c7"},
}
WITH_TOOLS = (builders.dify_agent, builders.dify_workflow, builders.coze, builders.fastgpt)


@pytest.fixture
def hosted(app, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", builders.KEY)

    def table_for(builder, path=""):
        app.reply = builder
        return TABLES[builder] | {"url": app.url + path, "api_key_env": "SHOP_KEY"}

    return table_for


@pytest.mark.parametrize("builder", TABLES)
def test_its_answer_sources_and_calls_are_read(shop, hosted, builder):
    result = shop.result(hosted(builder))
    assert (result.answer, list(result.sources)) == ("It is Paris.", [builders.SOURCE])
    (answer,) = (
        json.loads(line)["attempt"] for line in shop.stored().split("\n") if '"type":"answer"' in line
    )
    calls = [
        (call["name"], json.loads(call["arguments"]), "Paris" in call["result"])
        for call in answer.get("tool_calls", ())
    ]
    assert calls == [("atlas", builders.ARGUMENTS, True)] * (builder in WITH_TOOLS)
    # A placeholder of 1 is no count.
    assert answer["usage"].get("input_tokens") in (30, None)


@pytest.mark.parametrize("builder", TABLES)
def test_a_wrong_key_is_refused_under_any_status(shop, hosted, builder, monkeypatch):
    table = hosted(builder)
    monkeypatch.setenv("SHOP_KEY", "wrong")
    with pytest.raises(CasebookError, match=r"refused the key.*SHOP_KEY"):
        shop.run(table)


@pytest.mark.parametrize(
    ("builder", "path"),
    [
        (builders.dify_chat, "/v1/"),
        (builders.dify_workflow, "/v1/workflows/run"),
        (builders.coze, "/v3/chat"),
        (builders.fastgpt, "/api"),
        (builders.ragflow, "/api/v1"),
    ],
)
def test_the_address_may_be_the_apis_or_the_whole_route(shop, hosted, builder, path):
    assert shop.result(hosted(builder, path)).status == "pass"


def test_dify_gets_a_new_user_for_each_sample_and_its_own_conversation_back(shop, app, hosted):
    shop.bank({"next_turns": "Sure?"}, {"question": "Again?", "conversation": "User: Hi\nAssistant: Hello"})
    run = shop.run(hosted(builders.dify_chat), repeat=2, concurrency=1)
    assert (run.passed, run.ungraded) == (2, 2)
    first, second, third, _ = (request.body for request in app.requests)
    assert (first["conversation_id"], second["conversation_id"]) == ("", f"talk-{first['user']}")
    assert first["user"] == second["user"] != third["user"]


def test_coze_gets_earlier_turns_once(shop, app, hosted):
    shop.bank({"conversation": "User: Hi\nAssistant: Hello", "next_turns": "Sure?"})
    assert shop.result(hosted(builders.coze)).status == "pass"
    first, second = app.requests
    assert [each["content"] for each in first.body["additional_messages"]] == [
        "Hi",
        "Hello",
        "Capital of France?",
    ]
    assert [each["content"] for each in second.body["additional_messages"]] == ["Sure?"]
    assert (first.fields, second.fields) == ({}, {"conversation_id": f"talk-{first.body['user_id']}"})


SAID = {"event": "message", "answer": "Paris"}


def test_what_difys_moderation_takes_back_is_not_graded(shop, app, hosted):
    table = hosted(builders.dify_chat)
    app.reply = lambda request: stream(
        SAID, {"event": "message_replace", "answer": "No."}, {"event": "message_end"}
    )
    result = shop.result(table)
    assert (result.answer, result.sources) == ("No.", None)


def test_the_whole_answer_that_closes_a_dify_agents_stream_is_not_added_to_its_pieces(shop, app, hosted):
    table = hosted(builders.dify_agent)
    pieces = ({"event": "agent_message", "answer": piece} for piece in ("Pa", "ris"))
    reply = stream(*pieces, SAID, {"event": "message_end"})
    app.reply = lambda request: reply
    assert shop.result(table).answer == "Paris"


def test_a_dify_flow_that_waits_for_a_person_is_not_asked_again(shop, app, hosted):
    table = hosted(builders.dify_chat)
    app.reply = lambda request: stream(SAID, {"event": "human_input_required"}, {"event": "workflow_paused"})
    assert "wait for a person" in shop.fault(table) and len(app.requests) == 1


def test_the_end_of_dify_clouds_quota_is_not_waited_out(shop, app, hosted):
    table = hosted(builders.dify_chat)
    app.reply = lambda request: as_json({"code": "rate_limit_error", "message": "Quota reached"}, 429)
    assert "quota" in shop.fault(table) and len(app.requests) == 1


@pytest.mark.parametrize(
    ("builder", "reply", "said"),
    [
        (builders.dify_chat, stream(SAID), "ended early"),
        (
            builders.dify_chat,
            stream(SAID, {"event": "error", "code": "completion_request_error", "message": "Broke"}),
            "Broke",
        ),
        (builders.dify_chat, as_json({"code": "provider_quota_exceeded", "message": "Spent"}, 400), "quota"),
        (builders.dify_chat, {"hello": 1}, "not what dify sends"),
        (
            builders.dify_workflow,
            stream({"event": "workflow_finished", "data": {"status": "failed", "error": "Broke"}}),
            "Broke",
        ),
        (
            builders.dify_workflow,
            stream({"event": "workflow_finished", "data": {"outputs": {"text": "Paris"}}}),
            "it gave text",
        ),
        (
            builders.coze,
            stream(("conversation.chat.failed", {"last_error": {"code": 1, "msg": "Broke"}})),
            "Broke",
        ),
        (
            builders.coze,
            stream(("conversation.message.completed", {"type": "answer", "content": "Paris"})),
            "ended early",
        ),
        (
            builders.fastgpt,
            {"choices": [{"message": {"content": ""}}], "responseData": [{"errorText": "Broke"}]},
            "Broke",
        ),
        (builders.coze, stream(("error", "Broke")), "Broke"),
        (builders.coze, stream(("error", '"Broke"')), "Broke"),
        (builders.ragflow, {"code": 102, "message": "Broke"}, "Broke"),
        (builders.ragflow, {"choices": [{"message": {"content": "**ERROR**: Broke"}}]}, "Broke"),
    ],
)
def test_an_error_or_a_cut_stream_is_a_fault(shop, app, hosted, builder, reply, said):
    table = hosted(builder)
    app.reply = lambda request: reply
    assert said in shop.fault(table)
