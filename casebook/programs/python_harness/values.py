"""Plain Python values as JSON and back. Decoding builds only standard types, whatever the JSON says."""

from __future__ import annotations

import collections
import importlib
import operator
from collections.abc import Callable
from typing import Any

Convert = Callable[[Any], Any]

_SEQUENCES: dict[str, Any] = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, collections.deque)
}
_MAPPINGS: dict[str, Any] = {
    kind.__name__: kind for kind in (dict, collections.Counter, collections.OrderedDict)
}
_FACTORIES: dict[str, Any] = {kind.__name__: kind for kind in (int, float, str, list, set, dict)}
_CLOCK = ("hour", "minute", "second", "microsecond")
# Types that are rebuilt from a few of their own attributes.
_RECORDS = {
    "builtins.complex": ("real", "imag"),
    "builtins.range": ("start", "stop", "step"),
    "builtins.slice": ("start", "stop", "step"),
    "fractions.Fraction": ("numerator", "denominator"),
    "datetime.date": ("year", "month", "day"),
    "datetime.time": (*_CLOCK, "tzinfo"),
    "datetime.datetime": ("year", "month", "day", *_CLOCK, "tzinfo"),
    "datetime.timedelta": ("days", "seconds", "microseconds"),
}


def encode(value: Any, foreign: Convert) -> Any:
    """`foreign` encodes whatever is not plain."""
    kind = type(value)
    if value is None or kind in (bool, float, str):
        return value
    if kind is int:
        return value if value.bit_length() < 256 else ["int", hex(value)]
    name = kind.__name__
    if _SEQUENCES.get(name) is kind:
        return [name, [encode(item, foreign) for item in value]]
    if _MAPPINGS.get(name) is kind or kind is collections.defaultdict:
        pairs = [[encode(key, foreign), encode(item, foreign)] for key, item in value.items()]
        return [name, pairs, getattr(getattr(value, "default_factory", None), "__name__", None)]
    if kind in (bytes, bytearray):
        return [name, value.hex()]
    path = f"{kind.__module__}.{name}"
    if path in _RECORDS:
        return [path, [encode(getattr(value, field), foreign) for field in _RECORDS[path]]]
    if path == "datetime.timezone":
        return [path, [encode(value.utcoffset(None), foreign)]]
    if path == "decimal.Decimal":
        return [path, [str(value)]]
    if kind.__module__ == "numpy" and getattr(value, "ndim", None) == 0 and type(value.item()) is not kind:
        return encode(value.item(), foreign)
    return foreign(value)


def decode(data: Any, foreign: Convert) -> Any:
    if not isinstance(data, list):
        return data
    tag = data[0]
    if tag == "int":
        return int(data[1], 16)
    if tag in _SEQUENCES:
        return _SEQUENCES[tag]([decode(item, foreign) for item in data[1]])
    if tag in _MAPPINGS or tag == "defaultdict":
        items = {decode(key, foreign): decode(item, foreign) for key, item in data[1]}
        if tag in _MAPPINGS:
            return _MAPPINGS[tag](items)
        return collections.defaultdict(_FACTORIES.get(data[2]), items)
    if tag in ("bytes", "bytearray"):
        return bytes.fromhex(data[1]) if tag == "bytes" else bytearray.fromhex(data[1])
    return foreign(data)


def decode_record(data: list[Any], foreign: Convert) -> Any:
    """A date, a fraction or the like, else None. A forged one can be costly, so only a sandbox builds it."""
    if data[0] not in (*_RECORDS, "datetime.timezone", "decimal.Decimal"):
        return None
    module, name = data[0].split(".")
    return getattr(importlib.import_module(module), name)(*[decode(item, foreign) for item in data[1]])


def plain(value: Any) -> Any:
    """The plain value inside a subclass, a view or an array; else `value` itself."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return operator.index(value)
    kinds: list[Any] = [float, bytes, dict, *_SEQUENCES.values()]
    for kind in kinds:
        if isinstance(value, kind):
            return kind(value)
    if type(value).__name__ in ("dict_keys", "dict_items"):
        return set(value)
    return value.tolist() if type(value).__module__ == "numpy" and hasattr(value, "tolist") else value
