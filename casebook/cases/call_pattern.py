"""What a `calls:` rule names: a tool, and the arguments that a call must at least have."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.prompts import ToolUse
from casebook.text import excerpt

TOOL_NAME = r"[\w.:/-]+"
_CALL = re.compile(rf"({TOOL_NAME})\s*(?:[(（](.*)[)）][.。]?)?", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*["']?([\w.-]+)["']?\s*[=:＝：]\s*(\S.*?)\s*""", re.DOTALL)
# A quote opens a text only where a value starts, so that O'Brien needs none.
_TOKEN = re.compile(r"""(?<!\w)(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|“[^”]*”|‘[^’]*’)|.""", re.DOTALL)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_FIX = 'Write a tool and any of its arguments, such as calls: refund(order_id=123, reason="late").'


class CallPattern(Struct, frozen=True):
    name: str
    arguments: dict[str, Any]

    def matches(self, call: ToolUse) -> bool:
        if call.name != self.name or not self.arguments:
            return call.name == self.name
        try:
            return _holds(json.loads(call.arguments, strict=False), self.arguments)
        except (ValueError, RecursionError):
            return False


def parse_call(text: str) -> CallPattern:
    """`refund`, `refund(order_id=123)` or `refund({"order_id": 123})`."""
    try:
        if not (found := _CALL.fullmatch(text)):
            raise ValueError("its brackets are not closed, or words follow them")
        name, listed = found[1].rstrip("."), (found[2] or "").strip()
        whole = _value(listed) if listed.startswith("{") else None
        return CallPattern(name, whole if isinstance(whole, dict) else _arguments(listed))
    except ValueError as error:
        raise CasebookError(f'The rule "calls: {excerpt(text)}" cannot be read: {error}. {_FIX}') from None


def _arguments(listed: str) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for part in filter(str.strip, _parts(listed)):
        found = _ARGUMENT.fullmatch(part)
        if not found or found[2].startswith("="):
            raise ValueError(f'"{excerpt(part, 40)}" is not a name, an equals sign and a value')
        if found[1] in arguments:
            raise ValueError(f"it gives {found[1]} twice")
        arguments[found[1]] = _value(found[2])
    return arguments


def _parts(listed: str) -> Iterator[str]:
    """Split at the commas that are outside quotes and brackets."""
    depth = start = 0
    for token in _TOKEN.finditer(listed):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth < 0:
            break
        if not depth and token[0] in (",", "，"):
            yield listed[start : token.start()]
            start = token.end()
    if depth:
        raise ValueError("its brackets do not pair up")
    yield listed[start:]


def _value(text: str) -> Any:
    """JSON, Python's spelling of it, or else bare text."""
    if text[0] + text[-1] in ("“”", "‘’"):
        return text[1:-1]
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    if text.lower() in ("true", "false", "none"):
        return {"true": True, "false": False, "none": None}[text.lower()]
    if text[0] not in "\"'[{“‘":
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(f"the quotes or brackets of {excerpt(text, 40)} do not pair up") from None


def _holds(given: Any, wanted: Any) -> bool:
    """An object may have more keys. 123 and "123" are one value, since a cell's author cannot tell which."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(k in given and _holds(given[k], v) for k, v in wanted.items())
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(_holds, given, wanted))
    if type(given) is type(wanted):
        return bool(given == wanted)
    number = _number(wanted)
    return number is not None and number == _number(given)


def _number(value: Any) -> Decimal | None:
    with suppress(InvalidOperation):
        return Decimal(str(value)) if _NUMBER.fullmatch(str(value)) else None
    return None
