"""Formatting that changes what a cell says: raised, lowered and struck-through text."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal

Effect = Literal["", "superscript", "subscript", "struck"]
Run = tuple[str, Effect]

_NO_POWER = re.compile(r"st|nd|rd|th|TM|\[\d+\]|[^\w+−-]+|[⁰¹²³⁴⁵⁶⁷⁸⁹ºª]+")
_ONE_TERM = re.compile(r"[-−+]?(?:\d+(?:\.\d+)?|[^\W\d]+)|\d*[-−+]|\([^()]*\)")
_ELEMENT = re.compile(r"(?:[A-Z][a-z]?|[)\]])\Z")


def is_all_struck(runs: Iterable[Run]) -> bool:
    return {effect for text, effect in runs if text.strip()} == {"struck"}


def spelled_out(runs: list[Run]) -> str:
    """As someone would type it: `2^10`, `x_i`, `H2O`, and nothing for what is struck through.

    A cell that has one format all through is left as it is: people also strike a row to tick it off.
    """
    if len({effect for text, effect in runs if text.strip()}) < 2:
        return "".join(text for text, _ in runs)
    grouped = groupby((run for run in runs if run[0]), key=lambda run: run[1])
    joined = [("".join(text for text, _ in group), effect) for effect, group in grouped]
    said, after_struck = "", False
    for index, (text, effect) in enumerate(joined):
        if effect == "struck":
            after_struck = True
            continue
        if after_struck and said[-1:] in ("", " ", "\n"):
            text = text.lstrip(" " if said.endswith(" ") else " \n")
        following = joined[index + 1][0][0] if index + 1 < len(joined) else ""
        said += _script(said, text, effect, following) if effect and text.strip() else text
        after_struck = False
    return said.rstrip() if after_struck else said


def _script(before: str, text: str, effect: Effect, following: str) -> str:
    term, space = text.strip(), text[len(text.rstrip()) :]
    if effect == "superscript" and _NO_POWER.fullmatch(term):
        return text
    if effect == "subscript" and term.isdecimal() and _ELEMENT.search(before[-2:]):
        return text
    runs_on = not space and following.isascii() and following.isalnum()
    if runs_on or not _ONE_TERM.fullmatch(term):
        term = f"({term})"
    return f"{'^' if effect == 'superscript' else '_'}{term}{space}"
