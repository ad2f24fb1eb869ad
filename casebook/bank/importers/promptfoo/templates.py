"""The part of Nunjucks that only fills in text. A template that computes is refused, never run."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.fields import text_of
from casebook.text import excerpt

_TAG = re.compile(
    r"\{%-?\s*raw\s*-?%\}(?P<raw>.*?)\{%-?\s*endraw\s*-?%\}|\{#.*?#\}|\{\{-?(?P<value>.*?)-?\}\}|(?P<logic>\{%.*?%\})",
    re.DOTALL,
)
_QUOTED = re.compile(r"""(["'])([^"'\\]*)\1""")
_FILTERS: dict[str, Callable[[Any], Any]] = {
    "dump": lambda value: json.dumps(value, ensure_ascii=False),
    "safe": lambda value: value,
    "trim": lambda value: text_of(value).strip(),
    "lower": lambda value: text_of(value).lower(),
    "upper": lambda value: text_of(value).upper(),
}


def render(template: str, variables: Mapping[str, Any]) -> str:
    def fill(tag: re.Match[str]) -> str:
        if tag["logic"]:
            raise Unusable(f"its template has logic, {excerpt(tag[0], 40)}, which casebook does not run")
        return tag["raw"] or "" if tag["value"] is None else text_of(_value(tag["value"], variables))

    return _TAG.sub(fill, template)


def render_within(value: Any, variables: Mapping[str, Any]) -> Any:
    """Render every text in a list or a mapping."""
    if isinstance(value, list):
        return [render_within(item, variables) for item in value]
    if isinstance(value, dict):
        return {key: render_within(item, variables) for key, item in value.items()}
    return render(value, variables) if isinstance(value, str) and "{" in value else value


def _value(expression: str, variables: Mapping[str, Any]) -> Any:
    name, *filters = (part.strip() for part in expression.split("|"))
    quoted = _QUOTED.fullmatch(name)
    if not (quoted or re.fullmatch(r"[\w.]+", name)) or not _FILTERS.keys() >= set(filters):
        raise Unusable(
            f"its template computes {{{{{excerpt(expression, 40)}}}}}, which casebook does not run"
        )
    value: Any = quoted[2] if quoted else variables
    for key in () if quoted else name.split("."):
        if not isinstance(value, Mapping) or key not in value:
            raise Unusable(f"its template needs the variable `{name}`, which the test does not give")
        value = value[key]
    for applied in filters:
        value = _FILTERS[applied](value)
    return value
