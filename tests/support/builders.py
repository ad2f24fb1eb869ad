"""Hosted builders, as their documents describe them. Each is a `reply` for an `AppServer`."""

import json

from tests.support.app_server import as_json, stream

KEY = "app-5eCr3t-key-0001"
SOURCE = "Paris is the capital of France."
ARGUMENTS = {"country": "France"}


def _has_key(request):
    return {name.lower(): value for name, value in request.headers.items()}.get(
        "authorization"
    ) == f"Bearer {KEY}"


def dify_chat(request, *, agent=False):
    if not _has_key(request):
        return as_json({"code": "unauthorized", "message": "Access token is invalid", "status": 401}, 401)
    if request.path != "/v1/chat-messages":
        return as_json(
            {"code": "not_workflow_app", "message": "Please check your app mode.", "status": 400}, 400
        )
    body = request.body
    if body["response_mode"] != "streaming" or not body["user"] or "inputs" not in body or not body["query"]:
        return as_json(
            {"code": "invalid_param", "message": "Blocking mode is not supported", "status": 400}, 400
        )
    about = {"conversation_id": body.get("conversation_id") or f"talk-{body['user']}", "message_id": "m1"}
    thought = {
        "event": "agent_thought",
        "id": "t1",
        "tool": "atlas",
        "tool_input": json.dumps({"atlas": ARGUMENTS}),
    }
    thoughts = [thought | {"observation": ""}, thought | {"observation": json.dumps({"atlas": "Paris"})}]
    usage = {"prompt_tokens": 30, "completion_tokens": 4, "total_price": "0.0012", "currency": "USD"}
    return stream(
        ("ping", None),
        *(each | about for each in thoughts * agent),
        *(
            {"event": "agent_message" if agent else "message", "answer": text} | about
            for text in ("It is ", "Paris.")
        ),
        {"event": "message_end", "metadata": {"usage": usage, "retriever_resources": [{"content": SOURCE}]}}
        | about,
    )


def dify_agent(request):
    return dify_chat(request, agent=True)


def dify_workflow(request):
    if not _has_key(request):
        return dify_chat(request)
    if request.path != "/v1/workflows/run":
        return as_json({"code": "not_chat_app", "message": "Please check your app mode.", "status": 400}, 400)
    assert request.body["user"] and request.body["inputs"]["ask"]
    search = {
        "node_type": "knowledge-retrieval",
        "outputs": {"result": [{"content": SOURCE, "title": "Atlas"}]},
    }
    tool = {"node_type": "tool", "title": "atlas", "inputs": ARGUMENTS, "outputs": {"text": "Paris"}}
    return stream(
        {"event": "workflow_started", "data": {"id": "r1"}},
        *({"event": "node_finished", "data": node} for node in (search, tool)),
        {
            "event": "workflow_finished",
            "data": {"status": "succeeded", "outputs": {"n": 1, "reply": "It is Paris."}},
        },
    )


def coze(request):
    if not _has_key(request):
        return {"code": 4100, "msg": "authentication is invalid"}
    body = request.body
    assert request.path == "/v3/chat" and body["stream"] and body["bot_id"] == "73" and body["user_id"]
    ids = {
        "conversation_id": request.fields.get("conversation_id") or f"talk-{body['user_id']}",
        "bot_id": "73",
    }

    def message(kind, content, event="completed"):
        fields = {"id": kind, "chat_id": "c1", "role": "assistant", "type": kind, "content_type": "text"}
        return f"conversation.message.{event}", fields | ids | {"content": content}

    recall = {"msg_type": "knowledge_recall", "data": json.dumps({"chunks": [{"slice": SOURCE}]})}
    usage = {"token_count": 34, "input_count": 30, "output_count": 4}
    return stream(
        ("conversation.chat.created", {"id": "c1", "status": "created"} | ids),
        message("verbose", json.dumps(recall)),
        message(
            "function_call", json.dumps({"name": "maps-atlas", "api_name": "atlas", "arguments": ARGUMENTS})
        ),
        message("tool_response", "Paris"),
        message("answer", "It is ", "delta"),
        message("answer", "It is Paris."),
        message("follow_up", "And Atlantis?"),
        ("conversation.chat.completed", {"id": "c1", "status": "completed", "usage": usage} | ids),
        ("done", '"[DONE]"'),
    )


def _completion(**message):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": "It is Paris.", **message},
    }
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 1}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "",
        "choices": [choice],
        "usage": usage,
    }


def fastgpt(request):
    if not _has_key(request):
        return as_json({"code": 514, "statusText": "unAuthApiKey", "message": "Api Key is not valid"}, 500)
    assert (
        request.path == "/api/v1/chat/completions"
        and request.body["detail"]
        and not request.body.get("stream")
    )
    tool = {"moduleName": "atlas", "toolInput": ARGUMENTS, "toolRes": "Paris"}
    nodes = [
        {"moduleType": "datasetSearchNode", "quoteList": [{"q": SOURCE, "a": ""}]},
        {"moduleType": "tools", "toolCallInputTokens": 30, "toolCallOutputTokens": 4, "toolDetail": [tool]},
    ]
    return _completion() | {"responseData": nodes}


def ragflow(request, route="openai"):
    if request.path != f"/api/v1/{route}/c7/chat/completions":
        return {"code": 100, "data": None, "message": "<NotFound '404: Not Found'>"}
    if not _has_key(request):
        return {"code": 109, "data": False, "message": "Authentication error: API key is invalid!"}
    assert request.body["stream"] is False and request.body["extra_body"] == {"reference": True}
    chunk = {"id": "k1", "content": SOURCE}
    return _completion(reference={"chunks": {"20": chunk}} if route == "openai" else [chunk])


def older_ragflow(request):
    return ragflow(request, "chats_openai")
