"""Runs a Python answer as a script, for one call, or for assert tests in another sandbox."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import types
from typing import Any

from .channel import Channel, Gone, take_standard_streams
from .values import encode, plain

# LiveCodeBench star-imports these in this order, then imports the first sixteen, so answers rely on both.
_USUAL_MODULES = (
    *("string", "re", "datetime", "collections", "heapq", "bisect", "copy", "math", "random", "statistics"),
    *("itertools", "functools", "operator", "io", "sys", "json", "builtins", "typing"),
)


def describe(error: BaseException) -> str:
    """The traceback, without the lines that are casebook's own."""
    import traceback

    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "_casebook" not in frame.filename and "runpy" not in frame.filename
    ]
    return "".join(traceback.format_list(frames[-5:]) + traceback.format_exception_only(type(error), error))


def report(kind: object, error: BaseException, trace: object) -> None:
    # What was printed may share the stream, and the error must come last.
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    sys.stderr.write(describe(error))


def load(name: str, source: str, livecodebench: bool) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = source
    if livecodebench:
        exec("\n".join(f"from {usual} import *" for usual in _USUAL_MODULES), vars(module))
        exec(f"import {', '.join(_USUAL_MODULES[:16])}", vars(module))
        sys.setrecursionlimit(50_000)
        getattr(sys, "set_int_max_str_digits", bool)(50_000)
    for path in filter(os.path.exists, ("_casebook/starter.py", source)):
        with open(path, "rb") as stream:
            exec(compile(stream.read(), path, "exec", dont_inherit=True), vars(module))
    return module


def call(source: str, function: str, livecodebench: bool) -> None:
    def foreign(value: Any) -> Any:
        inner = plain(value)
        return ["object", repr(value)[:200]] if inner is value else encode(inner, foreign)

    reader, writer = take_standard_streams()
    arguments = [json.loads(line) for line in reader if line.strip()]
    module = load("solution", source, livecodebench)
    owner = module.Solution() if hasattr(getattr(module, "Solution", None), function) else module
    writer.write(json.dumps([encode(getattr(owner, function)(*arguments), foreign)]).encode())
    writer.flush()
    os._exit(0)


def serve(source: str, livecodebench: bool) -> None:
    channel = Channel(describe, guarded=False)
    module = load("solution", source, livecodebench)
    with contextlib.suppress(Gone):
        channel.offer(module)
        channel.wait()
    os._exit(0)


def main(mode: str, source: str, function: str, rules: str) -> None:
    sys.excepthook = report
    del sys.argv[1:]
    livecodebench = rules == "livecodebench"
    if mode == "call":
        call(source, function, livecodebench)
    elif mode == "serve":
        serve(source, livecodebench)
    else:
        # LiveCodeBench takes no notice of a script's exit code.
        with contextlib.suppress(SystemExit):
            load("__main__", source, livecodebench)


if __name__ == "__main__":
    main(*sys.argv[1:])
