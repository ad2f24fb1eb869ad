"""The loopback builders, as their vendors' own clients read them. Each test needs that client installed."""

import json

import pytest

from tests.support import builders

MESSAGES = [{"role": "user", "content": "Capital of France?"}]


@pytest.mark.parametrize("builder", [builders.dify_chat, builders.dify_agent, builders.dify_workflow])
def test_difys_client_is_served(app, builder):
    dify = pytest.importorskip("dify_client")
    app.reply, client = builder, dify.ChatClient(builders.KEY)
    client.base_url = f"{app.url}/v1"
    if builder is builders.dify_workflow:  # for which the client has no method
        body = {"inputs": {"ask": "Capital?"}, "response_mode": "streaming", "user": "u"}
        response = client._send_request("POST", "/workflows/run", body, stream=True)
    else:
        response = client.create_chat_message({}, "Capital?", "u", "streaming")
    events = [json.loads(line[5:]) for line in response.iter_lines() if line.startswith(b"data:")]
    assert events[-1]["event"] in ("message_end", "workflow_finished") and "Paris." in str(events)


def test_cozes_client_reads_the_stream_and_sends_what_casebook_does(app, shop, monkeypatch):
    cozepy = pytest.importorskip("cozepy")
    app.reply = builders.coze
    chat = cozepy.Coze(auth=cozepy.TokenAuth(builders.KEY), base_url=app.url).chat
    question = cozepy.Message.build_user_question_text("Capital of France?")
    events = list(chat.stream(bot_id="73", user_id="u", additional_messages=[question]))
    completed = [each.message for each in events if each.event == "conversation.message.completed"]
    assert [each.content for each in completed if each.type == "answer"] == ["It is Paris."]
    assert events[-1].chat.usage.input_count == 30
    monkeypatch.setenv("SHOP_KEY", builders.KEY)
    shop.run({"kind": "coze", "url": app.url, "api_key_env": "SHOP_KEY", "bot_id": "73"})
    (theirs,), (ours,) = (request.body["additional_messages"] for request in app.requests)
    assert ours.items() <= theirs.items()


def test_ragflows_client_is_served(app):
    ragflow = pytest.importorskip("ragflow_sdk")
    app.reply = builders.ragflow
    body = {"model": "model", "messages": MESSAGES, "stream": False, "extra_body": {"reference": True}}
    reply = ragflow.RAGFlow(builders.KEY, app.url).post("/openai/c7/chat/completions", body).json()
    assert reply["choices"][0]["message"]["content"] == "It is Paris."


@pytest.mark.parametrize(
    ("builder", "path", "more"),
    [
        (builders.fastgpt, "/api/v1", {"detail": True}),
        (builders.ragflow, "/api/v1/openai/c7", {"extra_body": {"reference": True}}),
    ],
)
def test_openais_client_which_fastgpt_and_ragflow_recommend_is_served(app, builder, path, more):
    pytest.importorskip("ragflow_sdk")  # so that this slow import is made only with the other clients
    app.reply = builder
    client = pytest.importorskip("openai").OpenAI(api_key=builders.KEY, base_url=app.url + path)
    reply = client.chat.completions.create(model="model", messages=MESSAGES, stream=False, extra_body=more)
    assert reply.choices[0].message.content == "It is Paris."
