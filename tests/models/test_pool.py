import asyncio
import gzip
import random
from email.utils import formatdate

import pytest

from casebook.errors import CasebookError, CostCapReached, Fault, Outage, Refused
from casebook.models.failures import Kind, failure_of
from casebook.models.model import ModelSpec, Price
from casebook.prompts import Reply, Sampling
from tests.models.calls import ask, ask_many, closed_address, in_pool, outcome, question, spec_for
from tests.support.providers import HALF_JSON, HALF_SENT, HANG, HTML, RESET, Raw, Say, error

PRICE = Price(1000, 1000)  # a call of 10 and 5 tokens costs $0.015


def asked(request):
    return request.body["messages"][0]["content"]


def kinds(outcomes):
    return {type(each) for each in outcomes}


async def until_in_flight(provider, count, models):
    """Call a server that hangs, until it holds `count` requests and has had a moment to get more."""
    calls = [asyncio.create_task(outcome(model)) for model in models]
    async with asyncio.timeout(20):
        while provider.in_flight < count:
            await asyncio.sleep(0.01)
    await asyncio.sleep(0.1)
    for call in calls:
        call.cancel()


def test_concurrency_bounds_all_models_together(provider):
    provider.respond = lambda request: HANG

    def work(pool):
        models = [pool.open(spec_for(provider, name)) for name in ("openai/model", "openai/judge")]
        return until_in_flight(provider, 4, models * 12)

    in_pool(work, concurrency=4)
    assert provider.most_in_flight == 4


def test_calls_are_served_in_order_across_endpoints(provider):
    def work(pool):
        models = [pool.open(ModelSpec("m", "m", f"{provider.url}/{path}")) for path in "aaaabbab"]
        return asyncio.gather(*(outcome(model, question(str(n))) for n, model in enumerate(models)))

    in_pool(work, concurrency=1)
    assert "".join(map(asked, provider.requests)) == "01234567"


def test_retry_after_is_honoured_and_its_slot_is_free_meanwhile(provider):
    provider.script.append(error(429, Retry_After="1"))
    assert kinds(ask_many(spec_for(provider), 3, concurrency=1)) == {Reply}
    assert "".join(map(asked, provider.requests)) == "0120"
    assert provider.requests[-1].time - provider.requests[0].time >= 1


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "2.5"}, b"", 2.5),
        ({"retry-after-ms": "20", "retry-after": "1"}, b"", 0.02),
        ({"retry-after": formatdate(1030, usegmt=True), "date": formatdate(1000, usegmt=True)}, b"", 30),
        ({"retry-after": formatdate(1030, usegmt=True)}, b"", 0),
        ({}, b'{"error": {"details": [{"retryDelay": "17s"}]}}', 17),
        *(({"retry-after": text}, b"", None) for text in ("soon", "-1", "nan", "inf")),
    ],
)
def test_retry_after_is_read_in_each_of_its_forms(headers, body, seconds):
    assert failure_of(429, headers, body).retry_after == seconds


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (429, "You exceeded your current quota, please check your plan and billing. PerMinute", Kind.LIMITED),
        (429, "GenerateRequestsPerDayPerProjectPerModel", Kind.QUOTA),
        (400, "The model `x` does not exist", Kind.MODEL),
        (400, "This model's maximum context length is 4096 tokens", Kind.REQUEST),
        (400, "Unsupported value: 'temperature' does not support 0", Kind.SETTING),
        (403, "Your input was flagged by moderation", Kind.REQUEST),
    ],
)
def test_errors_that_share_a_status_are_told_apart(status, message, kind):
    assert failure_of(status, {}, message.encode()).kind is kind


def test_a_server_that_fails_three_calls_in_ten_loses_nothing(provider):
    chance = random.Random(1)
    faults = [error(429), error(500), error(503), RESET, HTML, HALF_SENT, HALF_JSON] * 8 + [HANG]
    provider.respond = lambda request: chance.choice(faults) if chance.random() < 0.3 else Say(asked(request))
    replies = ask_many(spec_for(provider), 300, concurrency=16, timeout=1)
    assert [getattr(reply, "text", reply) for reply in replies] == [str(number) for number in range(300)]


def test_concurrency_backs_off_under_a_rate_limit_and_recovers(provider):
    async def work(pool):
        model = pool.open(spec_for(provider))
        provider.respond = lambda request: error(429) if provider.in_flight > 3 else Say(delay=0.01)
        assert kinds(await asyncio.gather(*(outcome(model) for _ in range(100)))) == {Reply}
        assert len(provider.requests) < 170
        provider.respond = lambda request: Say()
        await asyncio.gather(*(outcome(model) for _ in range(120)))
        provider.respond = lambda request: HANG
        await until_in_flight(provider, 16, [model] * 20)

    in_pool(work, concurrency=16)
    assert provider.most_in_flight == 16


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (error(429), Outage, "not clearing"),
        (error(429, Retry_After="3600"), Outage, "60 minutes"),
        (error(503), Outage, "keeps failing"),
        (HANG, Outage, "--timeout"),
        (error(401), Refused, "--api-key-env"),
    ],
)
def test_a_lasting_failure_stops_every_call_after_few_requests(provider, reply, kind, words):
    provider.respond = lambda request: reply
    faults = ask_many(spec_for(provider), 200, concurrency=4, timeout=0.2 if reply == HANG else 30)
    assert words in str(faults[-1])
    assert sum(type(fault) is kind for fault in faults) >= 198
    assert len(provider.requests) <= 16


def test_a_dead_endpoint_stops_its_models_and_no_others(provider):
    address = closed_address()

    async def work(pool):
        dead, also_dead = (pool.open(ModelSpec(name, name, address)) for name in "ab")
        return [await outcome(model) for model in (dead, also_dead, pool.open(spec_for(provider)))]

    first, second, reply = in_pool(work)
    assert (type(first), type(second), type(reply)) == (Outage, Outage, Reply)
    assert f"{address} cannot be reached" in str(second)


def test_a_judge_that_is_down_leaves_a_model_on_the_same_endpoint_alone(provider):
    provider.respond = lambda request: error(500) if request.body["model"] == "judge" else Say()

    async def work(pool):
        model, judge = (pool.open(spec_for(provider, name)) for name in ("model", "judge"))
        return await asyncio.gather(*(outcome(judge) for _ in range(5))), await outcome(model)

    faults, reply = in_pool(work)
    assert (kinds(faults), type(reply)) == ({Outage}, Reply)


def test_a_prompt_that_crashes_the_server_costs_only_its_own_call(provider):
    provider.respond = lambda request: error(500) if asked(request) in "03" else Say()

    async def work(pool):
        return [await outcome(pool.open(spec_for(provider)), question(text)) for text in "01234"]

    assert [type(each) for each in in_pool(work)] == [Fault, Reply, Reply, Fault, Reply]


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Upstream failed", "code": 502}},
        {"choices": []},
        {"choices": [{"message": {"content": None}}]},
        {"choices": [{"message": {"content": "Half an ans"}, "finish_reason": "error"}]},
        {"choices": [{"message": {"content": 5}}]},
        "[" * 100_000,
    ],
    ids=range(6),
)
def test_a_broken_reply_under_status_200_is_never_an_answer(provider, body):
    provider.script.append(Raw(200, body))
    assert ask(spec_for(provider)).text == "Hello."


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "refusal": "No."},
        {"content": [{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "No."}]},
    ],
)
def test_other_shapes_of_answer_are_read(provider, message):
    provider.script.append(Raw(200, {"choices": [{"message": message}], "usage": "none"}))
    assert ask(spec_for(provider)).text == "No."


def test_a_compressed_reply_is_capped_by_its_unpacked_size(provider):
    provider.script.append(Raw(200, gzip.compress(b" " * 2**25, 1), {"Content-Encoding": "gzip"}))
    with pytest.raises(Fault, match="8 MiB"):
        ask(spec_for(provider))


def test_a_request_holds_only_what_was_asked_for(provider):
    address = f"{provider.url}/v1/chat/completions/?api-version=2"
    ask(ModelSpec("m", "Qwen/Qwen3", address, parameters={"top_p": 0.5}))
    [request] = provider.requests
    assert request.body == {
        "model": "Qwen/Qwen3",
        "top_p": 0.5,
        "messages": [{"role": "user", "content": "Hi?"}],
    }
    assert request.path == "/v1/chat/completions?api-version=2"
    assert "authorization" not in request.headers


def test_a_plain_word_as_a_key_leaves_answers_as_they_are(provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", "anything")
    provider.script.append(Say("Ask me anything."))
    assert ask(spec_for(provider, api_key_env="MY_KEY")).text == "Ask me anything."


@pytest.mark.parametrize("sampling", [Sampling(), Sampling(max_tokens=5)])
def test_the_cost_cap_counts_calls_in_flight(provider, sampling):
    provider.respond = lambda request: Say(delay=0.03)

    async def work(pool):
        pool.spent = 0.5
        model = pool.open(spec_for(provider, price=PRICE))
        return await asyncio.gather(*(outcome(model, sampling=sampling) for _ in range(100))), pool.spent

    outcomes, spent = in_pool(work, concurrency=32, max_cost=1)
    assert kinds(outcomes) == {Reply, CostCapReached}
    assert 0.97 < spent <= 1
    assert spent == pytest.approx(0.5 + 0.015 * len(provider.requests))
    assert provider.most_in_flight > 1


def test_the_cap_holds_when_calls_cost_far_more_than_they_look(provider):
    provider.respond = lambda request: Say(tokens=(2000, 1000))
    ask_many(spec_for(provider, price=PRICE), 30, concurrency=32, max_cost=10)
    assert len(provider.requests) == 3


def test_a_server_with_no_token_counts_cannot_pass_the_cap(provider):
    provider.respond = lambda request: Say(tokens=None)
    assert CostCapReached in kinds(ask_many(spec_for(provider, price=PRICE), 30, max_cost=1))


def test_a_cap_needs_a_price(provider):
    with pytest.raises(CasebookError, match="price"):
        ask(spec_for(provider), max_cost=1)


def test_cancelled_calls_give_back_their_slots_turns_and_money(provider):
    chance = random.Random(2)

    async def work(pool):
        model = pool.open(spec_for(provider, price=Price(1, 1)))
        for _ in range(20):
            provider.script += [error(500)] * 5
            calls = [asyncio.create_task(outcome(model)) for _ in range(10)]
            await asyncio.sleep(chance.random() / 50)
            for call in calls:
                call.cancel()
            await asyncio.wait(calls)
            provider.script.clear()
            assert isinstance(await outcome(model), Reply)

    in_pool(work, concurrency=2, max_cost=1)
