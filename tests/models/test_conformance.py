"""What every route must do, over real HTTP in each provider's own protocol, or on a real tiny model."""

import asyncio
import base64
import json
import logging
import traceback

import pytest
from msgspec.structs import replace

from casebook.errors import Fault, Outage, Refused
from casebook.models.model import ModelSpec, Price
from casebook.prompts import Media, Message, Prompt, Reply, Sampling, Tool
from tests.models.calls import ask, ask_many, in_pool, outcome, question, spec_for
from tests.support.providers import (
    HALF_JSON,
    HALF_SENT,
    HANG,
    HTML,
    RESET,
    SIGNATURE,
    ProviderServer,
    Raw,
    Say,
    error,
)

DIRECT = ["openai/m", "openai/responses/m", "anthropic/claude-haiku-4-5", "gemini/gemini-2.5-pro", "ollama/m"]
# litellm reaches the first through its own HTTP handler, and the second through OpenAI's SDK.
THROUGH_LITELLM = ["hosted_vllm/m", "lm_studio/m"]
HOSTED = [*DIRECT, *THROUGH_LITELLM]
WAYS = [*((model, False) for model in HOSTED), *((model, True) for model in [*DIRECT, THROUGH_LITELLM[0]])]
TOOLS = (Tool("read_file", "Reads a file.", {"type": "object", "properties": {"path": {"type": "string"}}}),)
PICTURE = Media("a.png", "image/png", b"\x89PNG and so on", "1")
DOCUMENT = Media("b.pdf", "application/pdf", b"%PDF and so on", "2")
KEY = "sk-0123456789/secret"
CONVERSATION = Prompt(
    (
        Message("system", "Be brief."),
        Message("user", "First 问题"),
        Message("assistant", "An answer"),
        Message("user", "Second"),
    )
)


@pytest.mark.parametrize("model", [*HOSTED, "local"])
class TestEveryRoute:
    @pytest.fixture
    def spec(self, model, provider, request):
        if model == "local":
            return ModelSpec("mine", f"local/{request.getfixturevalue('tiny_model')}")
        return ModelSpec("mine", model, provider.url, price=Price(0, 0))

    def test_a_conversation_gets_a_reply_with_its_trace(self, spec):
        reply = ask(spec, CONVERSATION, Sampling(max_tokens=5))
        assert reply.text == reply.raw != ""
        assert reply.finish_reason in ("stop", "length")
        assert reply.usage.input_tokens > 0
        assert 0 < reply.usage.output_tokens <= 5
        assert reply.usage.latency_ms >= 0
        assert reply.usage.cost_usd == 0

    def test_calls_made_together_are_all_answered(self, spec):
        replies = ask_many(spec, 7, Sampling(max_tokens=3), concurrency=3)
        assert [type(reply) for reply in replies] == [Reply] * 7

    def test_a_model_keeps_its_name_and_outlives_a_cancelled_call(self, spec):
        async def work(pool):
            model = pool.open(spec)
            task = asyncio.create_task(outcome(model))
            await asyncio.sleep(0)
            task.cancel()
            return model.name, await outcome(model, sampling=Sampling(max_tokens=2))

        name, reply = in_pool(work, concurrency=1)
        assert (name, type(reply)) == ("mine", Reply)


def showing(*media):
    return Prompt((Message("user", "What is this?", media=media),))


@pytest.mark.parametrize(("model", "stream"), WAYS)
class TestEveryHostedRoute:
    @pytest.fixture(autouse=True)
    def spec(self, model, stream, provider, monkeypatch):
        monkeypatch.setenv("MY_KEY", KEY)
        return spec_for(provider, model, api_key_env="MY_KEY", price=Price(1, 10, 0.1), stream=stream)

    def test_one_call_is_one_plain_request_with_the_whole_conversation(self, spec, provider, capsys):
        reply = ask(spec, CONVERSATION)
        assert (reply.text, reply.finish_reason, reply.served_model[-6:]) == ("Hello.", "stop", "served")
        assert (reply.usage.first_token_ms is not None) == spec.stream
        [request] = provider.requests
        assert all(message.content in request.text for message in CONVERSATION.messages)
        assert KEY in request.text
        assert "temperature" not in request.text
        assert request.streamed == spec.stream
        assert capsys.readouterr().out == ""

    def test_sampling_is_sent_when_asked_for(self, spec, provider):
        ask(spec, sampling=Sampling(0.25, 77))
        sent = json.dumps(provider.requests[0].body)
        assert '"temperature": 0.25' in sent
        assert ": 77" in sent

    def test_repeats_are_fresh_requests_with_no_cookie(self, spec, provider):
        provider.script += [Raw(503, headers={"Set-Cookie": "user=1"}), Say("A"), Say("B"), Say("C")]

        async def work(pool):
            return [(await outcome(pool.open(spec))).text for _ in range(3)]

        assert in_pool(work) == ["A", "B", "C"]
        assert len({request.text for request in provider.requests}) == 1

    def test_a_named_endpoint_never_gets_a_providers_key(self, model, provider, monkeypatch):
        for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OLLAMA", "HOSTED_VLLM", "LM_STUDIO"):
            monkeypatch.setenv(f"{name}_API_KEY", KEY)
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
        assert ask(spec_for(provider, model)).usage.cost_usd == (0 if "ollama" in model else None)
        assert KEY not in provider.requests[0].text

    def test_reasoning_is_kept_apart_from_the_answer(self, spec, provider):
        provider.script += [
            Say("<think>I could promise. No.</think>All is risk."),
            Say("Yes.", reasoning="Hm."),
        ]
        first, second = ask(spec), ask(spec)
        assert (first.text, first.reasoning) == ("All is risk.", "I could promise. No.")
        assert (second.text, second.reasoning) == ("Yes.", "Hm.")

    @pytest.mark.parametrize("say", [Say(None, "length"), Say("<think>Let me see")])
    def test_a_reply_that_ran_out_is_cut_off(self, spec, provider, say):
        provider.script.append(say)
        reply = ask(spec)
        assert (reply.text, reply.cut_off) == ("", True)

    def test_an_empty_answer_is_an_answer(self, spec, provider):
        provider.script.append(Say(""))
        assert ask(spec).text == ""

    def test_awkward_and_long_text_arrives_whole_and_storable(self, spec, provider):
        provider.script.append(Say("=1+1 \x1b \ufffe \ud800 问" + "x" * 60_000))
        assert ask(spec).text == "=1+1 \x1b \ufffe \ufffd 问" + "x" * 60_000

    def test_a_block_is_a_fault_and_a_written_refusal_is_an_answer(self, model, spec, provider):
        ending = "content_filter" if "ollama" in model else "blocked"
        provider.script += [Say(None, ending), Say("Half an ans", ending), Say("I will not.")]
        for _ in range(2):
            with pytest.raises(Fault, match="content filter") as caught:
                ask(spec)
            assert caught.value.usage.input_tokens == 10
        assert ask(spec).text == "I will not."

    @pytest.mark.parametrize("ending", ["sensitive", "never_heard_of"])
    def test_any_other_ending_is_a_fault_in_the_providers_words(self, spec, provider, ending):
        provider.script.append(Say("Half an ans", ending))
        with pytest.raises(Fault, match=ending) as caught:
            ask(spec)
        assert (type(caught.value), caught.value.reply, len(provider.requests)) == (Fault, "Half an ans", 1)

    def test_a_reply_that_the_server_gave_up_is_asked_for_again(self, spec, provider):
        provider.script += [Say("Half an ans", "network_error"), Say("", None)]
        assert (ask(spec).text, len(provider.requests)) == ("Hello.", 3)

    def test_attachments_are_sent(self, model, spec, provider):
        attached = [PICTURE] if model in ("ollama/m", *THROUGH_LITELLM) else [PICTURE, DOCUMENT]
        assert ask(spec, showing(*attached)).text == "Hello."
        assert all(base64.b64encode(each.data).decode() in provider.requests[-1].text for each in attached)

    @pytest.mark.parametrize(
        "refusal",
        [
            error(400, "Unsupported value: image_url is only supported by certain models."),
            error(404, "No endpoints found that support image input"),
            error(500, "image input is not supported"),
        ],
    )
    def test_a_refused_attachment_costs_only_its_own_call(self, spec, provider, refusal):
        provider.respond = lambda request: refusal if "What is this?" in request.text else Say()

        async def work(pool):
            return [
                await outcome(pool.open(spec), prompt) for prompt in [*[showing(PICTURE)] * 5, question()]
            ]

        *faults, reply = in_pool(work)
        assert all(type(fault) is Fault and "Ask a model that takes" in str(fault) for fault in faults)
        assert reply.text == "Hello."

    def test_extra_body_and_headers_are_merged_into_the_request(self, spec, provider):
        parameters = {"extra_body": {"enable_thinking": True}, "extra_headers": {"X-Team": "blue"}}
        ask(replace(spec, parameters=parameters))
        [request] = provider.requests
        assert (request.body["enable_thinking"], request.headers["x-team"]) == (True, "blue")
        assert "extra_" not in request.text

    def test_cached_tokens_have_their_own_price(self, model, spec, provider):
        provider.script.append(Say(tokens=(1000, 10), cached=800))
        dollars = (1000 + 100 if "ollama" in model else 200 + 80 + 100) / 1e6
        assert ask(spec).usage.cost_usd == pytest.approx(dollars)

    def test_missing_usage_is_unknown(self, spec, provider):
        provider.script.append(Say(tokens=None))
        usage = ask(spec).usage
        assert (usage.input_tokens, usage.output_tokens, usage.cost_usd) == (None, None, None)

    def test_a_tool_is_called_and_its_result_sent_back(self, spec, provider):
        tools = TOOLS
        provider.script.append(Say(None, tool=("read_file", {"path": "a.py"})))
        [call] = ask(spec, Prompt(question().messages, tools)).tool_calls
        assert (call.name, json.loads(call.arguments)) == ("read_file", {"path": "a.py"})
        turns = Message("assistant", "", (call,)), Message("tool", "its contents", tool_call_id=call.id)
        assert ask(spec, Prompt(question().messages + turns, tools)).text == "Hello."
        assert all(text in provider.requests[1].text for text in ("Reads a file.", "a.py", "its contents"))

    def test_a_tool_loop_replays_the_providers_own_reasoning(self, model, spec, provider):
        provider.script.append(
            Say("Looking.", reasoning="Let me ponder.", tool=("read_file", {"path": "a.py"}))
        )
        reply = ask(spec, Prompt(question().messages, TOOLS))
        result = Message("tool", "its contents", tool_call_id=reply.tool_calls[0].id)
        ask(spec, Prompt((*question().messages, reply.as_message(), result), TOOLS))
        sent = provider.requests[1].text
        assert sent.count("Let me ponder.") == sent.count("Looking.") == sent.count("a.py") == 1
        assert (SIGNATURE in sent) == any(word in model for word in ("responses", "anthropic", "gemini"))
        assert SIGNATURE not in repr(reply)

    def test_each_passing_fault_is_retried_once(self, spec, provider):
        faults = [
            error(429),
            error(500),
            error(529),
            RESET,
            HTML,
            HALF_SENT,
            HALF_JSON,
            Raw(200, {}),
            Raw(200, []),
        ]

        async def work(pool):
            for fault in faults:
                provider.script.append(fault)
                assert (await pool.open(spec).complete(question(), Sampling())).text == "Hello.", fault

        in_pool(work)
        assert len(provider.requests) == 2 * len(faults)

    def test_a_hang_is_retried(self, spec, provider):
        provider.script.append(HANG)
        assert ask(spec, timeout=0.5).text == "Hello."

    @pytest.mark.parametrize(
        ("reply", "kind", "words"),
        [
            (error(401), Refused, "Check the key in MY_KEY"),
            (error(400, "API key not valid. Please pass a valid API key."), Refused, "MY_KEY"),
            (error(404), Refused, "Check the model's name"),
            (error(429, code="insufficient_quota"), Outage, "quota"),
            (error(400, "Your credit balance is too low."), Outage, "quota"),
            (error(400, "The prompt is too long for this model."), Fault, "too long"),
            (Raw(200, b" " * (9 * 2**20)), Fault, "8 MiB"),
        ],
    )
    def test_a_lasting_fault_takes_one_request(self, spec, provider, reply, kind, words):
        provider.script.append(reply)
        with pytest.raises(Fault, match=words) as caught:
            ask(spec)
        assert (type(caught.value), len(provider.requests)) == (kind, 1)

    def test_a_redirect_is_not_followed(self, spec, provider):
        with ProviderServer() as other:
            provider.script.append(Raw(307, headers={"Location": other.url + "/chat/completions"}))
            with pytest.raises(Refused, match="redirect"):
                ask(spec)
            assert other.requests == []

    def test_an_echoed_key_appears_nowhere(self, spec, provider, caplog, capsys):
        caplog.set_level(logging.INFO)
        provider.script += [Say(f"You sent {KEY}", reasoning=KEY), error(401, "x" * 285 + KEY)]
        seen = repr(ask(spec))
        with pytest.raises(Refused) as caught:
            ask(spec)
        seen += "".join([*traceback.format_exception(caught.value), caplog.text, *capsys.readouterr()])
        assert "You sent [key hidden]" in seen
        assert KEY[:8] not in seen

    def test_a_proxy_is_used_for_all_but_this_machine(self, spec, provider, monkeypatch):
        monkeypatch.delenv("no_proxy")
        monkeypatch.delenv("NO_PROXY", raising=False)
        with ProviderServer() as proxy:
            monkeypatch.setenv("http_proxy", proxy.url)
            ask(spec)
            ask(replace(spec, api_base="http://model.invalid"))
            assert (len(provider.requests), len(proxy.requests)) == (1, 1)
            assert proxy.requests[0].path.startswith("http://model.invalid")


@pytest.mark.parametrize("model", [*DIRECT, THROUGH_LITELLM[0]])
class TestEveryStream:
    def test_text_with_no_finish_reason_is_complete_only_if_it_came_whole(self, model, provider):
        provider.script += [Say("Whole.", None), Say("Half an answer, and", lost=4)]
        assert ask(spec_for(provider, model)).text == "Whole."
        assert ask(spec_for(provider, model, stream=True)).text == "Hello."
        assert len(provider.requests) == 3

    def test_a_model_that_only_streams_is_streamed_from_then_on(self, model, provider):
        refusal = error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
        provider.respond = lambda request: Say() if request.streamed else refusal
        replies = ask_many(spec_for(provider, model), 3, concurrency=1)
        assert [reply.text for reply in replies] == ["Hello."] * 3
        assert [request.streamed for request in provider.requests] == [False, True, True, True]

    def test_a_stream_may_outlast_the_timeout_while_it_keeps_coming(self, model, provider):
        ask(spec_for(provider, model))  # so that no first import is timed
        provider.script.append(Say("Slow. " * 5, gap=0.1))
        reply = ask(spec_for(provider, model, stream=True), timeout=0.6)
        assert (reply.text, len(provider.requests)) == ("Slow. " * 5, 2)
        assert reply.usage.first_token_ms < reply.usage.latency_ms - 400

    def test_an_error_inside_a_stream_is_never_an_answer(self, model, provider):
        line = json.dumps(
            {"type": "error", "error": {"type": "invalid_request_error", "message": "Too rude."}}
        )
        provider.script.append(
            Raw(200, f"event: error\ndata: {line}\n\n", {"Content-Type": "text/event-stream"})
        )
        with pytest.raises(Fault, match="Too rude"):
            ask(spec_for(provider, model, stream=True))


def test_a_setting_that_the_provider_lacks_is_refused_and_never_dropped(provider):
    with pytest.raises(Refused, match="presence_penalty"):
        ask(spec_for(provider, "anthropic/claude-sonnet-4-5", parameters={"presence_penalty": 1}))
    assert provider.requests == []


@pytest.mark.parametrize(
    "reply", [Say(None, "OTHER"), Raw(200, {"promptFeedback": {"blockReason": "OTHER"}})]
)
def test_geminis_other_blocks_are_faults_too(provider, reply):
    provider.script.append(reply)
    with pytest.raises(Fault, match="content filter"):
        ask(spec_for(provider, "gemini/gemini-2.5-pro"))


def test_a_key_that_litellm_finds_is_hidden_too_and_a_missing_one_is_refused(provider, monkeypatch):
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", provider.url)
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", KEY)
    provider.script.append(Say(KEY))
    assert ask(ModelSpec("m", "hosted_vllm/m")).text == "[key hidden]"
    monkeypatch.setenv("CEREBRAS_API_BASE", provider.url)
    with pytest.raises(Refused):
        ask(ModelSpec("m", "cerebras/m"))
