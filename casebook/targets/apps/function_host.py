"""The child process that calls an app's function: a line of JSON in, and a word and a line of JSON out.

It is run as a script, and imports nothing of casebook, so that it starts quickly.
"""

import importlib
import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import cache, reduce
from typing import Any


def load(root: str, name: str) -> Callable[[Any], Any]:
    module, _, attribute = name.rpartition(":")
    folder, module = os.path.split(module.removesuffix(".py"))
    sys.path[:0] = dict.fromkeys([os.path.join(root, folder), os.path.join(root, "")])
    function = reduce(getattr, attribute.split("."), importlib.import_module(module))
    if not callable(function):
        raise TypeError(f"{attribute} is not a function")
    return function


@cache
def event_loop() -> Any:
    """One for all calls, since an app's clients are bound to the loop that made them."""
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


async def gathered(pieces: AsyncIterator[str]) -> str:
    return "".join([piece async for piece in pieces])


def finished(value: Any) -> Any:
    if isinstance(value, AsyncIterator):
        value = gathered(value)
    if isinstance(value, Awaitable):
        value = event_loop().run_until_complete(value)
    return "".join(value) if isinstance(value, Iterator) else value


def plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump()
    return vars(value) if hasattr(value, "__dict__") else str(value)


def described(error: BaseException) -> str:
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    file = place.tb_frame.f_code.co_filename if place else "<"
    is_own = file == __file__ or file.startswith("<")
    where = "" if is_own or not place else f", at line {place.tb_lineno} of {os.path.basename(file)}"
    return json.dumps(f"{type(error).__name__}: {error}{where}")


def main() -> None:
    # What the function prints or reads must not touch the pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    root, name = sys.argv[1:]
    del sys.argv[1:]

    def reply(outcome: str, text: str) -> None:
        replies.write(f"{outcome} {text}\n".encode())
        replies.flush()

    try:
        function = load(root, name)
    except (Exception, SystemExit) as error:
        reply("unloadable", described(error))
        return
    for line in requests:
        try:
            reply("returned", json.dumps(finished(function(json.loads(line))), default=plain))
        except Exception as error:
            reply("raised", described(error))


if __name__ == "__main__":
    main()
