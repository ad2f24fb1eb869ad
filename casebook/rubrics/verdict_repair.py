"""Verdicts that are nearly JSON. json-repair makes something of any text, so its work is checked."""

import itertools
import re
from typing import Any

TRUTH = {"true": True, "yes": True, "false": False, "no": False}

_START = re.compile(r"""\{\s*["']?(rules|category)["']?\s*:""")
_END = re.compile(r"""\}[\s,]*\][\s,]*(?:["']?\w+["']?\s*:[^{}\[\]]{0,200})?\}""")
_RULES = re.compile(r"""[{,]\s*["']?rules["']?\s*:""")
# The group is empty where the value is not one plain word.
_PRESENT = re.compile(r"""(?:["']|[{,]\s*)present["']?\s*:(?:\s*["']?(\w+)["']?\s*(?=[,}]))?""")
_ID = re.compile(r"""[{,]\s*["']?id["']?\s*:\s*["']?([^"',}]{0,20})""")
_ENDS_TRIED = 3  # a quote may hold brackets that look like the end
_LONGEST = 100_000  # characters
# JSON reads the start of \frac, \times and their like as a control character.
_SWALLOWED = re.compile(
    r"[\b\f](?=[a-z])|\t(?=(?:imes|ext[a-z]*|heta|frac|an|au|ilde|riangle|o)\b)"
    r"|\r(?=(?:ight[a-z]*|ho|angle|floor|ceil)\b)|\n(?=(?:eq|abla|otin)\b)"
)
_LETTERS = dict(zip("\b\f\t\r\n", "bftrn", strict=True))


def repaired(text: str, start: int) -> tuple[dict[str, Any], int] | None:
    """The verdict that begins at `start`, and its end. None if it is unfinished, or in any doubt."""
    if not _START.match(text, start):
        return None
    for end in itertools.islice(_END.finditer(text, start, start + _LONGEST), _ENDS_TRIED):
        import json_repair

        written = text[start : end.end()]
        try:
            verdict = json_repair.loads(written, skip_json_loads=True)
        except (ValueError, RecursionError):
            return None
        if isinstance(verdict, dict) and _is_faithful(verdict, written):
            return verdict, end.end()
    return None


def with_latex_restored(text: str) -> str:
    return _SWALLOWED.sub(lambda found: "\\" + _LETTERS[found[0]], text)


def _is_faithful(verdict: dict[str, Any], written: str) -> bool:
    """Each rule's id and its true or false must stand in the text, plainly, once, and in that order."""
    entries = verdict.get("rules")
    if len(_RULES.findall(written)) != 1 or not isinstance(entries, list):
        return False
    if not all(isinstance(entry, dict) for entry in entries):
        return False
    said = [TRUTH.get(word.lower()) for word in _PRESENT.findall(written)]
    read = [TRUTH.get(str(entry.get("present")).lower()) for entry in entries]
    return (
        None not in said and said == read and _ID.findall(written) == [entry.get("id") for entry in entries]
    )
