"""Comparing what a program gave with what was wanted. Each function returns the first difference, or None."""

import json
import math
import re
import reprlib
from decimal import Decimal, InvalidOperation
from itertools import zip_longest
from typing import Any

from casebook.problems.problem import OutputComparison
from casebook.programs.outcomes import head
from casebook.programs.python_harness.values import decode
from casebook.text import storable

_INTEGER = re.compile(rb"[-+]?[0-9]+")
_NUMBER = re.compile(rb"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,9})?")


def token_difference(output: bytes, answer: bytes, comparison: OutputComparison) -> str | None:
    """Token by token, as contest judges do."""
    if output == answer:
        return None
    wanted = answer.split()
    # A program may print millions of tokens, and one more than is wanted settles it.
    given = output.split(None, len(wanted))
    for position, (token, expected) in enumerate(zip_longest(given, wanted), 1):
        if (
            token is None
            or expected is None
            or not (token == expected or _alike(token, expected, comparison))
        ):
            return _contrast(output, answer, f"word {position:,}", token, expected)
    if comparison.exact_spaces and re.split(rb"\S+", output) != re.split(rb"\S+", answer):
        return _contrast(output, answer) + "\nThey differ in spaces or line breaks."
    return None


def line_difference(output: bytes, answer: bytes) -> str | None:
    """LiveCodeBench's rule: stripped lines that are the same text, or the same exact decimals."""
    wanted = answer.decode(errors="replace").strip().split("\n")
    given = output.decode(errors="replace").strip().split("\n", len(wanted))
    for number, (line, expected) in enumerate(zip_longest(given, wanted), 1):
        if line is None or expected is None or not _same_line(line.strip(), expected.strip()):
            shown = [None if one is None else one.encode() for one in (line, expected)]
            return _contrast(output, answer, f"line {number:,}", *shown)
    return None


class _Foreign:
    """An object that is not plain data, and so equals nothing."""

    def __init__(self, data: list[Any]) -> None:
        self._text = str(data[1]) if data[0] == "object" else f"a {data[0]}"

    def __repr__(self) -> str:
        return self._text


def returned(output: bytes) -> list[Any] | None:
    """The value that a called function returned, in a list; None if it never did."""
    try:
        (data,) = json.loads(output)
        return [decode(data, _Foreign)]
    except (ValueError, TypeError, LookupError, RecursionError):
        return None


def value_difference(
    value: Any, expected: Any, comparison: OutputComparison, *, livecodebench: bool
) -> str | None:
    if livecodebench:
        same = (list(value) if isinstance(value, tuple) else value) == expected
    else:
        same = _same_value(value, expected, comparison)
    return None if same else f"Expected: {_brief(expected)}\nReturned: {_brief(value)}"


def _same_value(value: Any, expected: Any, comparison: OutputComparison) -> bool:
    """JSON has no tuples and only text keys, so those differences are let pass."""
    if isinstance(expected, list):
        fits = isinstance(value, list | tuple) and len(value) == len(expected)
        return fits and all(_same_value(*pair, comparison) for pair in zip(value, expected, strict=True))
    if isinstance(expected, dict):
        if not isinstance(value, dict) or len(value) != len(expected):
            return False
        named = {
            str(key) if type(key) is int and abs(key) < 2**256 else key: one for key, one in value.items()
        }
        return all(key in named and _same_value(named[key], one, comparison) for key, one in expected.items())
    if value == expected:
        return True
    numbers = type(value) in (int, float) and type(expected) in (int, float) and abs(value) < 1e308
    return numbers and _alike(repr(value).encode(), repr(expected).encode(), comparison)


def _alike(token: bytes, expected: bytes, comparison: OutputComparison) -> bool:
    if comparison.ignore_case and token.lower() == expected.lower():
        return True
    if comparison.absolute is None and comparison.relative is None:
        return False
    if not (_NUMBER.fullmatch(token) and _NUMBER.fullmatch(expected)):
        return False
    whole = comparison.exact_integers and _INTEGER.fullmatch(expected)
    number, wanted = Decimal(token.decode()), Decimal(expected.decode())
    if (whole and _INTEGER.fullmatch(token)) or not (math.isfinite(number) and math.isfinite(wanted)):
        return number == wanted
    error = abs(number - wanted)
    absolute, relative = (Decimal(str(bound or 0)) for bound in (comparison.absolute, comparison.relative))
    # A relative tolerance must not let 50000000000000001.0 stand for 50000000000000000.
    return error <= absolute or (error <= relative * abs(wanted) and not (whole and error >= Decimal("0.5")))


def _same_line(line: str, expected: str) -> bool:
    try:
        return line == expected or list(map(Decimal, line.split())) == list(map(Decimal, expected.split()))
    except InvalidOperation:
        return False


def _contrast(
    output: bytes, answer: bytes, place: str = "", given: bytes | None = None, wanted: bytes | None = None
) -> str:
    text = f"{labelled('Expected', answer)}\n{labelled('Printed', output)}"
    if not place or max(len(output), len(answer)) < 60:
        return text
    printed, expected = ("nothing" if one is None else f'"{head(one, 60)}"' for one in (given, wanted))
    return f"{text}\nThe first difference is at {place}: {printed} instead of {expected}."


def labelled(label: str, data: bytes) -> str:
    text = head(data).rstrip()
    return f"{label}:\n{text}" if "\n" in text else f"{label}: {text or '(nothing)'}"


def _brief(value: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxlist = shortener.maxtuple = shortener.maxdict = 30
    shortener.maxstring = shortener.maxother = 200
    try:
        return head(storable(shortener.repr(value)).encode())
    except ValueError:
        return "a number too long to show"
