"""The messages in the pages' JavaScript and templates. Babel's own reader loses its way in nested `${}`."""

import json
import re
from collections.abc import Iterator

from casebook.i18n.extraction.python import Found

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`$\\]*`"""
_TEXT = rf"(?:{_STRING})(?:\s*\+\s*(?:{_STRING}))*"
_CALL = re.compile(
    rf"(?<![\w$])(?:(?:_|say|translatable)\(\s*({_TEXT})|ngettext\(\s*({_TEXT})\s*,\s*({_TEXT}))\s*[,)]"
)


def script_messages(script: str) -> Iterator[Found]:
    for call in _CALL.finditer(script):
        texts = filter(None, call.groups())
        yield Found(tuple("".join(map(_value, re.findall(_STRING, text))) for text in texts), {})


def _value(literal: str) -> str:
    inner = literal[1:-1] if literal[0] == '"' else literal[1:-1].replace("\\'", "'").replace('"', '\\"')
    return str(json.loads(f'"{inner}"', strict=False))
