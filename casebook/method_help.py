"""Spelling out a method's `**options` for `help()`, from the same declarations that give the flags."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, get_args

from casebook.options import options_of

Method = TypeVar("Method", bound=Callable[..., Any])

_SHARED = {
    "on_progress": "Gets a `Progress` as the work goes on. The first comes before any model is asked.",
    "cancel": "Set it, from any thread, to stop. What is recorded stays, and `resume` finishes the run.",
}


def spelled_out(method: Method) -> Method:
    """Show a last parameter `**options: Unpack[Group]` as one named parameter for each option."""
    signature = inspect.signature(method)
    *own, rest = signature.parameters.values()
    options = options_of(*get_args(rest.annotation))
    keywords = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option.plain_type | None
        )
        for name, option in options.items()
    ]
    described = {each.name: _SHARED[each.name] for each in own if each.name in _SHARED}
    described |= {name: option.described for name, option in options.items()}
    text = inspect.cleandoc(method.__doc__ or "")
    lines = [
        text if "Args:" in text else f"{text}\n\nArgs:",
        *(f"    {n}: {d}" for n, d in described.items()),
    ]
    method.__doc__ = "\n".join(lines)
    method.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
    return method
