"""`{{Header}}` in a text, and filling it from a row's cells."""

import json
import re
from collections.abc import Callable, Mapping

from casebook.cases.values import plain

_PLACEHOLDER = re.compile(r"\{\{([^{}\n]{1,120})\}\}")


def name_key(name: str) -> str:
    """The same for `Order ID`, `order_id` and `ＯＲＤＥＲ  id`."""
    return " ".join(plain(name).replace("_", " ").split())


def names_in(text: str) -> list[str]:
    return [name.strip() for name in _PLACEHOLDER.findall(text)] if "{{" in text else []


def lookup(variables: Mapping[str, str]) -> Callable[[str], str | None]:
    """Finds a value by its exact header, or else in any case and spacing."""
    alike = {name_key(header): value for header, value in variables.items()}
    return lambda name: variables.get(name, alike.get(name_key(name)))


def filled(text: str, variables: Mapping[str, str]) -> str:
    """In one pass, so that a value's own braces stay. A name with no value stays as typed."""
    if not variables or "{{" not in text:
        return text
    find = lookup(variables)
    return _PLACEHOLDER.sub(lambda at: at[0] if (value := find(at[1].strip())) is None else value, text)


def columns_named_in(app: Mapping[str, object]) -> list[str]:
    """The placeholders of an app's table that are not casebook's own."""
    own = ("question", "messages", "system_prompt", "session", "id")
    names = names_in(json.dumps(app, ensure_ascii=False, default=str))
    return [name for name in names if name not in own and not name.startswith("env.")]
