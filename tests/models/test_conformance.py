"""What every route must do, over real HTTP in each provider's own protocol, or on a real tiny model."""

import asyncio
import json
import logging
import traceback

import pytest

from casebook.errors import Fault, Outage, Refused
from casebook.models.model import ModelSpec, Price
from casebook.prompts import Message, Prompt, Reply, Sampling, Tool
from tests.models.calls import ask, ask_many, in_pool, outcome, question, spec_for
from tests.support.providers import HALF_JSON, HALF_SENT, HANG, HTML, RESET, ProviderServer, Raw, Say, error

# moonshot stands for the many providers that litellm reaches through OpenAI's SDK.
HOSTED = ["openai/m", "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-pro", "ollama/m", "moonshot/m"]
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


@pytest.mark.parametrize("model", HOSTED)
class TestEveryHostedRoute:
    @pytest.fixture
    def spec(self, model, provider, monkeypatch):
        monkeypatch.setenv("MY_KEY", KEY)
        return spec_for(provider, model, api_key_env="MY_KEY", price=Price(1, 10, 0.1))

    def test_one_call_is_one_plain_request_with_the_whole_conversation(self, spec, provider, capsys):
        assert ask(spec, CONVERSATION).text == "Hello."
        [request] = provider.requests
        assert all(message.content in request.text for message in CONVERSATION.messages)
        assert KEY in request.text
        assert "temperature" not in request.text
        assert not request.body.get("stream")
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
        for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OLLAMA", "MOONSHOT"):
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
        if "ollama" in model:
            pytest.skip("Ollama has no content filter")
        # Gemini's block also withdraws whatever had been written.
        provider.script += [
            Say(None, "blocked"),
            Say("I will not.", "stop" if "gemini" in model else "blocked"),
        ]
        with pytest.raises(Fault, match="content filter") as caught:
            ask(spec)
        assert caught.value.usage.input_tokens == 10
        assert ask(spec).text == "I will not."

    def test_cached_tokens_have_their_own_price(self, model, spec, provider):
        provider.script.append(Say(tokens=(1000, 10), cached=800))
        dollars = (1000 + 100 if "ollama" in model else 200 + 80 + 100) / 1e6
        assert ask(spec).usage.cost_usd == pytest.approx(dollars)

    def test_missing_usage_is_unknown(self, spec, provider):
        provider.script.append(Say(tokens=None))
        usage = ask(spec).usage
        assert (usage.input_tokens, usage.output_tokens, usage.cost_usd) == (None, None, None)

    def test_a_tool_is_called_and_its_result_sent_back(self, spec, provider):
        schema = {"type": "object", "properties": {"path": {"type": "string"}}}
        tools = (Tool("read_file", "Reads a file.", schema),)
        provider.script.append(Say(None, tool=("read_file", {"path": "a.py"})))
        [call] = ask(spec, Prompt(question().messages, tools)).tool_calls
        assert (call.name, json.loads(call.arguments)) == ("read_file", {"path": "a.py"})
        turns = Message("assistant", "", (call,)), Message("tool", "its contents", tool_call_id=call.id)
        assert ask(spec, Prompt(question().messages + turns, tools)).text == "Hello."
        assert all(text in provider.requests[1].text for text in ("Reads a file.", "a.py", "its contents"))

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

    def test_a_proxy_variable_is_honoured(self, spec, provider, monkeypatch):
        with ProviderServer() as proxy:
            monkeypatch.setenv("http_proxy", proxy.url)
            ask(spec)
            monkeypatch.setenv("no_proxy", "")
            ask(spec)
            assert (len(provider.requests), len(proxy.requests)) == (1, 1)
            assert proxy.requests[0].path.startswith(provider.url)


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
