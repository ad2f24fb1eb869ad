"""The vendors' own clients, as readers of the test server and as the shape of a request."""

import base64

import pytest

from casebook.prompts import Media, Message, Prompt, Sampling, Tool
from tests.models.calls import ask, spec_for
from tests.support.providers import Say

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
FUNCTION = {"name": "read", "description": "Reads.", "parameters": SCHEMA}
PICTURE = Media("a.png", "image/png", b"a picture", "1")
DATA = base64.b64encode(PICTURE.data).decode()
SYSTEM = {"role": "system", "content": "Be brief."}
PROMPT = Prompt((Message(**SYSTEM), Message("user", "Hi?", media=(PICTURE,))), (Tool(**FUNCTION),))
pytestmark = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture
def compare(provider, stream):
    provider.respond = lambda request: Say("Let me look.", reasoning="Hm.", tool=("read", {"path": "a.py"}))

    def with_casebook(model, text, tokens, **only_ours):
        theirs = provider.requests[-1]
        reply = ask(spec_for(provider, model, stream=stream), PROMPT, Sampling(max_tokens=50))
        ours = provider.requests[-1]
        assert (reply.text, reply.usage.output_tokens) == (text, tokens) == ("Let me look.", 5)
        assert (ours.path, ours.body) == (theirs.path, theirs.body | only_ours)

    return with_casebook


def test_openais_chat(provider, compare, stream):
    client = pytest.importorskip("openai").OpenAI(base_url=provider.url, api_key="none")
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{DATA}"}}
    messages = [SYSTEM, {"role": "user", "content": [image, {"type": "text", "text": "Hi?"}]}]
    call = {
        "model": "m",
        "max_tokens": 50,
        "messages": messages,
        "tools": [{"type": "function", "function": FUNCTION}],
    }
    if stream:
        *chunks, reply = client.chat.completions.create(
            **call, stream=True, stream_options={"include_usage": True}
        )
        text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    else:
        reply = client.chat.completions.create(**call)
        text = reply.choices[0].message.content
    compare("openai/m", text, reply.usage.completion_tokens)


def test_openais_responses(provider, compare, stream):
    client = pytest.importorskip("openai").OpenAI(base_url=provider.url, api_key="none")
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{DATA}", "detail": "auto"}
    call = {
        "model": "m",
        "max_output_tokens": 50,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "input": [SYSTEM, {"role": "user", "content": [image, {"type": "input_text", "text": "Hi?"}]}],
        "tools": [{"type": "function", **FUNCTION, "strict": False}],
    }
    if stream:
        with client.responses.stream(**call) as events:
            reply = events.get_final_response()
    else:
        reply = client.responses.create(**call)
    compare("openai/responses/m", reply.output_text, reply.usage.output_tokens)


def test_anthropics(provider, compare, stream):
    client = pytest.importorskip("anthropic").Anthropic(base_url=provider.url, api_key="none")
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
    call = {
        "model": "m",
        "max_tokens": 50,
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [{"role": "user", "content": [image, {"type": "text", "text": "Hi?"}]}],
        "tools": [{"name": "read", "description": "Reads.", "input_schema": SCHEMA}],
    }
    if stream:
        with client.messages.stream(**call) as events:
            reply = events.get_final_message()
    else:
        reply = client.messages.create(**call)
    assert reply.content[2].input == {"path": "a.py"}
    compare("anthropic/m", reply.content[1].text, reply.usage.output_tokens)


def test_geminis(provider, compare, stream):
    genai = pytest.importorskip("google.genai")
    client = genai.Client(
        api_key="none", vertexai=False, http_options={"base_url": provider.url, "api_version": ""}
    )
    declaration = {"name": "read", "description": "Reads.", "parameters_json_schema": SCHEMA}
    call = {
        "model": "m",
        "contents": [genai.types.Part.from_bytes(data=PICTURE.data, mime_type="image/png"), "Hi?"],
        "config": {
            "system_instruction": "Be brief.",
            "max_output_tokens": 50,
            "tools": [{"function_declarations": [declaration]}],
        },
    }
    replies = (
        list(client.models.generate_content_stream(**call))
        if stream
        else [client.models.generate_content(**call)]
    )
    sent = provider.requests[-1]
    del sent.body["systemInstruction"]["role"]  # which is optional, and means nothing there
    sent.body = in_camel_case(sent.body)
    text = "".join(part.text or "" for reply in replies for part in reply.parts or () if not part.thought)
    compare("gemini/m", text, replies[-1].usage_metadata.candidates_token_count)


def in_camel_case(value):
    """Gemini takes either spelling of a name, and its client mixes them."""
    if isinstance(value, list):
        return list(map(in_camel_case, value))
    if not isinstance(value, dict):
        return value
    spelled = {"mime_type": "mimeType", "parameters_json_schema": "parametersJsonSchema"}
    return {spelled.get(name, name): in_camel_case(each) for name, each in value.items()}


def test_ollamas(provider, compare, stream):
    client = pytest.importorskip("ollama").Client(provider.url)
    messages = [SYSTEM, {"role": "user", "content": "Hi?", "images": [PICTURE.data]}]
    tools = [{"type": "function", "function": FUNCTION}]
    got = client.chat("m", messages, tools=tools, stream=stream, options={"num_predict": 50})
    replies = list(got) if stream else [got]
    text = "".join(reply.message.content for reply in replies)
    compare("ollama/m", text, replies[-1].eval_count, truncate=False, shift=False)
