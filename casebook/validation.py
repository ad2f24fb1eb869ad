"""Settings as their declared types, with mistakes told in plain words."""

import re
from typing import TypeVar

import msgspec

from casebook.errors import CasebookError

Checked = TypeVar("Checked")

_PLAIN_WORDS = {
    r"Invalid RFC3339 encoded date": "expected a date, such as 2025-06-30",
    r" \| null": "",
    r"\bstr\b": "text in quotes",
    r"\bint\b": "a whole number",
    r"\bfloat\b": "a number",
    r"\bbool\b": "true or false",
    r"\barray\b": "a list",
    r"\bobject\b": "a table",
    r" \| ": " or ",
    "`": "",
    "^Expected": "expected",
}


def convert(data: object, kind: type[Checked], place: str) -> Checked:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$.")
        where = f"{place}, at {key.rstrip('`').replace('[...]', '.NAME')}" if key else place
        if "unknown field `api_key`" in cause:
            raise CasebookError(
                f"{where}: a key does not belong in a file. Put it in an environment variable, "
                "and name that variable with api_key_env."
            ) from None
        raise CasebookError(f"{where}: {_in_plain_words(cause)}. See docs/reference.md.") from error


def _in_plain_words(cause: str) -> str:
    if field := re.fullmatch(r"Object (contains unknown|missing required) field `(.*)`", cause):
        name = field[2]
        return f'"{name}" is not known' if field[1] == "contains unknown" else f'"{name}" is missing'
    if cause.startswith("Invalid enum value "):
        value = cause.removeprefix("Invalid enum value ")
        return f"{value} is not one of the choices"
    if types := re.fullmatch(r"Expected (.*), got (.*)", cause):
        wanted_noun, given_noun = _reworded(types[1]), _reworded(types[2])
        return f"expected {wanted_noun}, got {given_noun}"
    return _reworded(cause)


def _reworded(cause: str) -> str:
    for pattern, words in _PLAIN_WORDS.items():
        cause = re.sub(pattern, words, cause)
    return cause
