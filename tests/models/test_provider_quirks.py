"""What single providers need, beyond the conformance suite."""

import asyncio
import itertools
import json

import pytest

from casebook import Workspace
from casebook.errors import Fault, Outage, Refused
from casebook.models import quota
from casebook.models.model import ModelSpec, Price
from casebook.models.providers import PROVIDERS
from casebook.models.resolver import address_of, prepare
from casebook.prompts import Media, Message, Prompt, Sampling, Tool
from tests.models.calls import ask, ask_many, in_pool, outcome, question, spec_for
from tests.support.banks import make_bank
from tests.support.model_server import verdict
from tests.support.providers import HANG, Raw, Say, error

PICTURE = Prompt((Message("user", "What?", media=(Media("a.png", "image/png", b"PNG", "1"),)),))
BUDGET = {"type": "enabled", "budget_tokens": 3000}


@pytest.mark.parametrize(
    ("model", "parameters", "sent"),
    [
        ("anthropic/claude-haiku-4-5", {"thinking": BUDGET}, {"thinking": BUDGET, "max_tokens": 64000}),
        (
            "anthropic/claude-haiku-4-5",
            {"reasoning_effort": "high"},
            {"thinking": BUDGET | {"budget_tokens": 4096}},
        ),
        ("anthropic/claude-sonnet-5", {"reasoning_effort": "minimal"}, {"output_config": {"effort": "low"}}),
        ("anthropic/claude-sonnet-5", {"thinking": BUDGET}, {"thinking": {"type": "adaptive"}}),
        (
            "anthropic/m",
            {"stop": "x", "max_completion_tokens": 9},
            {"stop_sequences": ["x"], "max_tokens": 9},
        ),
        (
            "gemini/gemini-2.5-flash",
            {"reasoning_effort": "low", "top_p": 0.5},
            {
                "generationConfig": {
                    "thinkingConfig": {"thinkingBudget": 1024, "includeThoughts": True},
                    "topP": 0.5,
                }
            },
        ),
        (
            "gemini/gemini-3.5-flash",
            {"reasoning_effort": "none"},
            {"generationConfig": {"thinkingConfig": {"thinkingLevel": "minimal", "includeThoughts": False}}},
        ),
        ("ollama/m", {"reasoning_effort": "low", "num_ctx": 9}, {"think": True, "options": {"num_ctx": 9}}),
        ("openai/responses/m", {"reasoning_effort": "low"}, {"reasoning": {"effort": "low"}, "store": False}),
        (
            "deepseek/m",
            {"reasoning_effort": "none"},
            {"thinking": {"type": "disabled"}, "reasoning_effort": None},
        ),
        ("mistral/m", {"seed": 1}, {"random_seed": 1, "seed": None}),
        ("moonshot/kimi-k3", {"temperature": 0}, {"temperature": 0}),
    ],
)
def test_parameters_are_put_in_each_providers_terms(provider, model, parameters, sent):
    ask(spec_for(provider, model, parameters=parameters))
    assert {name: provider.requests[0].body.get(name) for name in sent} == sent


def test_a_flag_beats_extra_body(provider):
    ask(spec_for(provider, parameters={"extra_body": {"temperature": 1}}), sampling=Sampling(0))
    assert provider.requests[0].body["temperature"] == 0


@pytest.mark.parametrize("name", [name for name in PROVIDERS if name not in ("openai", "azure")])
def test_a_providers_own_address_is_not_stored_so_its_judges_keep_their_identity(name, monkeypatch):
    for variable in PROVIDERS[name].keys:
        monkeypatch.setenv(variable, "sk-123456")
    spec = prepare(ModelSpec("m", f"{name}/m"))
    assert (spec.model, spec.api_base, address_of(spec)) == (f"{name}/m", None, PROVIDERS[name].address)


def test_a_regional_prefix_is_part_of_the_models_name_at_a_gateway(provider):
    ask(spec_for(provider, "zai_cn/glm"))
    assert provider.requests[0].body["model"] == "zai_cn/glm"


def test_azure_is_reached_by_its_variables(provider, monkeypatch):
    monkeypatch.setenv("AZURE_API_BASE", provider.url)
    monkeypatch.setenv("AZURE_API_KEY", "azure-123456")
    spec = ModelSpec("m", "azure/mine", parameters={"api_version": "2024-10-21"})
    ask(spec)
    [request] = provider.requests
    assert request.path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert (request.headers["api-key"], prepare(spec).api_base) == ("azure-123456", None)


@pytest.mark.parametrize(
    ("model", "refusal", "tools"),
    [
        ("openai/gpt-5.5-pro", error(404, "This is not a chat model."), ()),
        ("openai/m", error(400, "To use function tools, use /v1/responses."), (Tool("a", "b", {}),)),
    ],
)
def test_what_chat_refuses_goes_by_responses_from_then_on(provider, model, refusal, tools):
    provider.script.append(refusal)

    async def work(pool):
        return [
            await outcome(pool.open(spec_for(provider, model)), Prompt(question().messages, tools))
            for _ in "ab"
        ]

    assert [reply.text for reply in in_pool(work)] == ["Hello."] * 2
    assert [request.path for request in provider.requests] == [
        "/chat/completions",
        "/responses",
        "/responses",
    ]


def test_a_gateway_gets_the_name_for_the_limit_that_it_wants(provider):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    provider.respond = lambda request: refusal if "max_tokens" in request.body else Say()
    ask_many(spec_for(provider), 2, Sampling(max_tokens=9), concurrency=1)
    assert [request.body.get("max_completion_tokens") for request in provider.requests] == [None, 9, 9]


def test_anthropics_largest_limit_is_learned_but_the_users_own_is_not_changed(provider):
    provider.respond = lambda request: (
        error(400, "max_tokens: 64000 > 8192") if request.body["max_tokens"] > 8192 else Say()
    )
    assert ask(spec_for(provider, "anthropic/claude-unlisted")).text == "Hello."
    with pytest.raises(Refused, match="8192"):
        ask(spec_for(provider, "anthropic/claude-unlisted"), sampling=Sampling(max_tokens=64000))


def test_a_model_that_is_too_slow_whole_is_cut_off_only_once(provider):
    provider.respond = lambda request: Say("Slow. " * 5, gap=0.1) if request.streamed else HANG
    assert ask(spec_for(provider), timeout=0.6).text == "Slow. " * 5
    assert len(provider.requests) == 2


def test_an_untidy_stream_is_read(provider):
    deltas = [
        {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "read", "arguments": '{"pa'}}]},
        {"tool_calls": [{"index": 0, "id": "", "function": {"arguments": 'th": 1}'}}]},
    ]
    pieces = [{"choices": [{"delta": delta}]} for delta in deltas]
    pieces += [
        {"choices": [{"finish_reason": "tool_calls"}]},
        {"usage": {"prompt_tokens": 7, "completion_tokens": 2}},
    ]
    body = ": waiting\r\n\r\n" + "\r\n\r\n".join(f"data:{json.dumps(piece)}" for piece in pieces)
    provider.script.append(Raw(200, body, {"Content-Type": "text/event-stream"}))
    reply = ask(spec_for(provider, stream=True))
    assert (reply.tool_calls[0].arguments, reply.usage.input_tokens) == ('{"path": 1}', 7)


def test_dashscopes_limit_on_tokens_is_a_rate_limit(provider):
    provider.script.append(error(429, "See model-studio/error-code#token-limit", "insufficient_quota"))
    assert ask(spec_for(provider, "dashscope/m")).text == "Hello."


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 0,
                "prompt_tokens_details": {"cache_write_tokens": 100},
            },
            3e-4,
        ),
        ({"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 1}, None),
    ],
)
def test_cache_writes_are_priced_and_a_placeholder_is_not(provider, usage, dollars):
    provider.script.append(Raw(200, {"choices": [{"message": {"content": "A"}}], "usage": usage}))
    assert ask(spec_for(provider, price=Price(1, 1, cache_write=3))).usage.cost_usd == dollars


def test_ollama_is_given_a_context_that_fits_or_the_case_is_a_fault(provider):
    too_long = Raw(400, {"error": "the input length exceeds the context length"})
    provider.respond = lambda request: Say() if request.body["options"].get("num_ctx") == 8192 else too_long
    assert ask(spec_for(provider, "ollama/m")).text == "Hello."
    with pytest.raises(Fault, match="num_ctx"):
        ask(spec_for(provider, "ollama/m"), question("word " * 50_000))


@pytest.mark.parametrize("model", ["ollama/m", "openai/o3-mini"])
def test_a_model_known_to_be_blind_is_not_sent_a_picture(provider, model):
    provider.capabilities = ["completion"]
    with pytest.raises(Fault, match="cannot see pictures"):
        ask(spec_for(provider, model), PICTURE)
    assert not any("What?" in request.text for request in provider.requests)


def test_a_socks_proxy_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("http_proxy", "socks5://me:SECRET@127.0.0.1:1")
    with pytest.raises(Outage, match="HTTP_PROXY names a socks5:// proxy") as caught:
        ask(ModelSpec("m", "m", "http://model.invalid"))
    assert "SECRET" not in str(caught.value)


def test_rpm_spaces_the_requests_and_holds_up_no_other_model(provider):
    async def work(pool):
        paced, free = pool.open(spec_for(provider, rpm=300)), pool.open(spec_for(provider, "free"))
        await asyncio.gather(*map(outcome, [paced, paced, paced, free]))

    in_pool(work, concurrency=1)
    assert provider.requests[-1].body["model"] == "m"
    assert provider.requests[-1].time - provider.requests[0].time > 0.3


def test_tpm_goes_by_the_tokens_that_replies_really_took(provider, monkeypatch):
    monkeypatch.setattr(quota, "WINDOW_SECONDS", 0.6)
    provider.respond = lambda request: Say(tokens=(900, 100))
    ask_many(spec_for(provider, tpm=2500), 4)
    times = [request.time for request in provider.requests]
    assert all(
        third - first > 0.4 for first, third in zip(times, itertools.islice(times, 2, None), strict=False)
    )


@pytest.mark.parametrize(("model", "is_cached"), [("claude-sonnet-5-5", True), ("claude-haiku-4-5", False)])
def test_the_judges_instructions_are_cached_where_they_are_long_enough(provider, tmp_path, model, is_cached):
    bank = make_bank(tmp_path, [["FR", "Capital of France?", "Names Paris", ""]])
    provider.script += [Say("Paris"), Say(verdict({"I1": True}, quotes={"I1": "Paris"}))]
    Workspace(bank).run(
        model="anthropic/m", judge=f"anthropic/{model}", api_base=provider.url, judge_api_base=provider.url
    )
    assert ["cache_control" in request.text for request in provider.requests] == [False, is_cached]


def test_doctor_makes_one_call_when_asked_and_warns_of_retirement(provider, tmp_path, caplog):
    provider.script += [Say("OK"), error(503, "Down for now.")]
    diagnosis = Workspace(tmp_path).doctor(model=["openai/gpt-4-0613", "other"], api_base=provider.url)
    works, fails = diagnosis.checks[-2:]
    assert (works.ok, fails.ok, len(provider.requests)) == (True, False, 2)
    assert "15 tokens" in works.detail and "Down for now" in fails.detail
    assert "gpt-4-0613 was to be retired on" in caplog.text


@pytest.mark.parametrize(
    "choice",
    [
        {"finish_reason": "stop"},
        {"finish_reason": "tool_calls", "message": {"content": None, "tool_calls": []}},
        {"finish_reason": "stop", "native_finish_reason": "RECITATION", "message": {"content": "It was"}},
    ],
)
def test_a_reply_that_the_server_lost_is_a_fault_though_it_claims_to_have_ended(provider, choice):
    provider.respond = lambda request: Raw(200, {"choices": [choice]})
    with pytest.raises(Fault):
        ask(spec_for(provider))


def test_doctor_tells_of_an_aliass_retirement_once(provider, tmp_path, caplog):
    alias = f'[models.old]\nmodel = "openai/gpt-4-0613"\napi_base = "{provider.url}"\n'
    (tmp_path / "casebook.toml").write_text(alias)
    told = [check for check in Workspace(tmp_path).doctor().checks if "retired" in check.detail]
    assert len(told) == 1 and "retired" not in caplog.text
