"""Making calls from a test, which is not itself asynchronous."""

import asyncio
import socket

from casebook.errors import Fault
from casebook.models.model import ModelSpec
from casebook.models.pool import ModelPool
from casebook.prompts import Message, Prompt, Sampling

UNSET = Sampling()


def question(text="Hi?"):
    return Prompt((Message("user", text),))


def spec_for(provider, model="openai/m", **options):
    return ModelSpec(model, model, provider.url, **options)


def closed_address():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{unused.getsockname()[1]}"


async def outcome(model, prompt=None, sampling=UNSET):
    try:
        return await model.complete(prompt or question(), sampling)
    except Fault as fault:
        return fault


def in_pool(work, concurrency=8, timeout=30, max_cost=None):
    async def run():
        async with asyncio.timeout(300), ModelPool(concurrency, timeout, max_cost) as pool:
            return await work(pool)

    return asyncio.run(run())


def ask(spec, prompt=None, sampling=UNSET, **limits):
    return in_pool(lambda pool: pool.open(spec).complete(prompt or question(), sampling), **limits)


def ask_many(spec, count, sampling=UNSET, **limits):
    """Each call's reply or fault."""

    def work(pool):
        model = pool.open(spec)
        return asyncio.gather(*(outcome(model, question(str(number)), sampling) for number in range(count)))

    return in_pool(work, **limits)
