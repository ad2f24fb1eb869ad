import asyncio
import threading

import pytest

from casebook.errors import Fault, Refused
from casebook.models.model import ModelSpec
from casebook.prompts import Media, Message, Prompt, Reply, Sampling, Tool
from tests.models.calls import ask, ask_many, in_pool, outcome, question


@pytest.fixture
def spec(tiny_model):
    return ModelSpec("tiny", f"local/{tiny_model}")


@pytest.fixture
def batches(spec, monkeypatch):
    """The size of each batch, as it starts."""
    from casebook.models.local_generation import Generator

    sizes, generate = [], Generator.generate

    def watched(self, prompts, *arguments, **options):
        sizes.append(len(prompts))
        generate(self, prompts, *arguments, **options)

    monkeypatch.setattr(Generator, "generate", watched)
    return sizes


def test_a_batch_gives_the_same_greedy_replies_as_single_calls(spec, batches):
    together = [reply.text for reply in ask_many(spec, 12, Sampling(max_tokens=8), concurrency=6)]
    assert batches == [6, 6]
    assert together == [reply.text for reply in ask_many(spec, 12, Sampling(max_tokens=8), concurrency=1)]
    assert len(set(together)) > 1


def test_a_temperature_samples(spec):
    def work(pool):
        return asyncio.gather(*(outcome(pool.open(spec), sampling=Sampling(5, 12)) for _ in range(4)))

    assert len({reply.text for reply in in_pool(work)}) > 1


def test_an_endless_reply_is_cut_off_at_the_default_limit(spec):
    reply = ask(spec)
    assert (reply.cut_off, reply.usage.output_tokens) == (True, 512)


def test_a_long_prompt_does_not_harm_its_neighbours(spec):
    def work(pool):
        prompts = map(question, ["a", "b" * 595, "c" * 700])
        return asyncio.gather(
            *(outcome(pool.open(spec), prompt, Sampling(max_tokens=9)) for prompt in prompts)
        )

    short, long, too_long = in_pool(work)
    assert (short.usage.output_tokens, long.usage.output_tokens) == (9, 5)
    assert type(too_long) is Fault
    assert "700 tokens" in str(too_long)


def test_a_picture_is_a_fault_for_a_model_that_reads_only_text(spec):
    media = (Media("attachment-1.png", "image/png", b"", "0" * 64),)
    prompt = Prompt((Message("user", "abc", media=media),))
    fault = in_pool(lambda pool: outcome(pool.open(spec), prompt))
    assert type(fault) is Fault and "reads only text" in str(fault)


def test_a_system_prompt_survives_a_template_with_no_system_role(spec):
    prompt = Prompt((Message("system", "abc"), Message("user", "de")))
    assert ask(spec, prompt, Sampling(max_tokens=1)).usage.input_tokens == len("abc\n\nde")


def test_an_interruption_ends_the_work(spec, batches):
    async def work(pool):
        calls = [asyncio.create_task(outcome(pool.open(spec))) for _ in range(5)]
        while not batches:
            await asyncio.sleep(0.005)
        for call in calls:
            call.cancel()

    in_pool(work, concurrency=1)
    for thread in threading.enumerate():
        if thread.name == "casebook-local-models":
            thread.join(30)
            assert not thread.is_alive()
    assert len(batches) < 5


def test_a_model_that_cannot_load_is_refused(spec, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    faults = ask_many(ModelSpec("broken", f"local/{tmp_path}"), 3)
    assert all(type(fault) is Refused and "could not be loaded" in str(fault) for fault in faults)


def test_tools_are_refused_and_never_dropped(spec):
    with pytest.raises(Refused, match="tools"):
        ask(spec, Prompt(question().messages, (Tool("run", "Runs.", {}),)))


@pytest.mark.real_model
def test_a_pretrained_model_answers_a_batch(spec):
    def work(pool):
        model = pool.open(ModelSpec("small", "local/HuggingFaceTB/SmolLM2-135M-Instruct"))
        prompts = map(
            question, ["What is the capital of France?", "Tell me, what is the capital city of Japan?"]
        )
        return asyncio.gather(*(outcome(model, prompt, Sampling(max_tokens=12)) for prompt in prompts))

    france, japan = in_pool(work)
    assert isinstance(france, Reply), france
    assert "Paris" in france.text
    assert "Tokyo" in japan.text
    assert france.usage.cost_usd == 0
