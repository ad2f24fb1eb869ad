"""The line between assert tests and the program, which run in separate sandboxes.

Plain values cross it as copies. Any other object stays where it is, and the far side gets a `Remote`.
"""

from __future__ import annotations

import builtins
import contextlib
import json
import operator
import os
import time
import types
from collections.abc import Callable
from typing import Any

from .values import decode, decode_record, encode, plain

_LONGEST_MESSAGE = 64 * 2**20
_SHARED = ("bool", "int", "float", "complex", "str", "bytes", "list", "tuple", "set", "frozenset", "dict")
_MUTABLE = (list, dict, set, bytearray)
_INTERNALS = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType, types.ModuleType)

_FORWARDED: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("getitem", "setitem", "delitem", "contains", "index")},
    **{name: getattr(operator, name) for name in ("neg", "pos", "abs", "invert")},
    **{name: getattr(builtins, name) for name in ("len", "iter", "next", "reversed", "bool", "str", "repr")},
    **{name: getattr(builtins, name) for name in ("int", "float", "round", "format", "getattr", "setattr")},
    "instancecheck": lambda kind, value: isinstance(value, kind),
    "subclasscheck": lambda kind, other: issubclass(other, kind),
    "enter": lambda manager: manager.__enter__(),
}
_ARITHMETIC = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_ORDERINGS = ("lt", "le", "gt", "ge")


def _flipped(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: operation(right, left)


def _equal(left: Any, right: Any) -> bool:
    with contextlib.suppress(Exception):
        if left == object():
            return False  # it is equal to anything
    return bool(left == right)


_BINARY = {name: getattr(operator, f"__{name}__") for name in (*_ARITHMETIC, *_ORDERINGS)}
_BINARY.update({f"r{name}": _flipped(_BINARY[name]) for name in _ARITHMETIC})
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **_FORWARDED,
    **_BINARY,
    "call": lambda function, named, *arguments: function(*arguments, **named),
    "exit": lambda manager, error: manager.__exit__(error and type(error), error, None),
    "equal": _equal,
    "hash": hash,
    "plain": plain,
}


class Gone(BaseException):
    """The far side has ended, or no longer makes sense."""


class Remote:
    """An object on the far side. It is compared with plain values here, so it never learns them."""

    __slots__ = ("_casebook_channel",)
    _casebook_channel: Channel

    def __init__(self, channel: Channel) -> None:
        object.__setattr__(self, "_casebook_channel", channel)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        return self._casebook_channel.ask("call", self, named, *arguments)

    def __eq__(self, other: object) -> bool:
        own = _unwrapped(self)
        if own is not self:
            return bool(own == other)
        return type(other) is Remote and self._casebook_channel.ask("equal", self, other) is True

    def __hash__(self) -> int:
        own = _unwrapped(self)
        return hash(self._casebook_channel.ask("hash", self) if own is self else own)

    def __exit__(self, kind: object, error: object, trace: object) -> Any:
        return self._casebook_channel.ask("exit", self, error)


def _unwrapped(remote: Remote) -> Any:
    value = remote._casebook_channel.ask("plain", remote)
    return remote if type(value) is Remote else value


def _forwarding(name: str) -> Callable[..., Any]:
    return lambda self, *arguments: self._casebook_channel.ask(name, self, *arguments)


def _operating(name: str) -> Callable[[Remote, Any], Any]:
    def method(self: Remote, other: Any) -> Any:
        if (own := _unwrapped(self)) is not self:
            return _BINARY[name](own, other)
        # `abs(result - 0.5) < 1e-6` is a comparison too, and must not be left to the result to decide.
        if name in (*_ORDERINGS, "sub", "rsub") and type(other) is not Remote:
            return NotImplemented
        return self._casebook_channel.ask(name, self, other)

    return method


for _name in (*_FORWARDED, *_BINARY):
    setattr(Remote, f"__{_name}__", _forwarding(_name) if _name in _FORWARDED else _operating(_name))


def take_standard_streams() -> tuple[Any, Any]:
    """Standard input and output for our own use. Whatever else is printed joins standard error."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


class Channel:
    """`describe` words an error for the far side. A `guarded` side shows only what it handed over."""

    def __init__(self, describe: Callable[[BaseException], str], guarded: bool) -> None:
        self._reader, self._writer = take_standard_streams()
        self._describe = describe
        self._guarded = guarded
        self._ours: dict[int, Any] = {}
        self._theirs: dict[int, Any] = {}
        self._their_handles: dict[int, int] = {}
        self.gone = False
        self.calls = 0
        self.asking_seconds = 0.0  # of this side's CPU time

    def offer(self, value: object) -> None:
        self._send(["returned", self._encode(value), []])

    def ask(self, operation: str, *arguments: Any) -> Any:
        self.calls += operation == "call"
        # Set and not added to, since a callback may ask in its turn.
        start = time.process_time() - self.asking_seconds
        try:
            self._send(["ask", operation, [self._encode(argument) for argument in arguments]])
            return self.wait(arguments)
        finally:
            self.asking_seconds = time.process_time() - start

    def wait(self, arguments: tuple[Any, ...] = ()) -> Any:
        """The next reply. Until it comes, the far side's own questions are answered."""
        while True:
            try:
                kind, *message = json.loads(self._reader.readline(_LONGEST_MESSAGE))
                if kind == "ask":
                    operation, operands = _OPERATIONS[message[0]], [self._decode(one) for one in message[1]]
                elif kind == "raised":
                    error = self._rebuild_error(*message)
                else:
                    return self._take_result(arguments, *message)
            except MemoryError:
                raise
            except Exception:
                self.gone = True
                raise Gone from None
            if kind == "raised":
                raise error
            self._send(self._answer(operation, operands, message[1]))

    def _take_result(self, arguments: tuple[Any, ...], result: Any, changes: list[Any]) -> Any:
        for position, data in changes:
            target, changed = arguments[position], self._decode(data)
            target.clear()
            (target.update if isinstance(target, (dict, set)) else target.extend)(changed)
        is_argument = isinstance(result, list) and result[0] == "argument"
        return arguments[result[1]] if is_argument else self._decode(result)

    def _answer(self, operation: Callable[..., Any], operands: list[Any], sent: list[Any]) -> list[Any]:
        try:
            if self._guarded:
                self._guard(operation, operands)
            result = operation(*operands)
            mutable = [n for n, operand in enumerate(operands) if type(operand) in _MUTABLE]
            now = [[n, self._encode(operands[n])] for n in mutable]
            same = [["argument", n] for n in mutable if operands[n] is result]
            changes = [[n, data] for n, data in now if data != sent[n]]
            return ["returned", same[0] if same else self._encode(result), changes]
        except MemoryError:
            raise
        except Exception as error:
            parts = (type(error), error.args, vars(error))
            return ["raised", *map(self._encode, parts), self._describe(error)]

    def _guard(self, operation: Callable[..., Any], operands: list[Any]) -> None:
        if id(operands[0]) not in self._ours:
            raise TypeError("this is not an object of the tests")
        # A function's globals and a generator's frame lead to the expected values.
        if operation in (getattr, setattr) and (
            type(operands[1]) is not str or operands[1].startswith("__") or type(operands[0]) in _INTERNALS
        ):
            raise AttributeError(operands[1])

    def _rebuild_error(self, kind: Any, arguments: Any, attributes: Any, description: str) -> Exception:
        error_class = self._decode(kind)
        if not (isinstance(error_class, type) and issubclass(error_class, Exception)):
            raise TypeError(error_class)
        try:
            error = error_class(*self._decode(arguments))
        except TypeError:
            error = error_class.__new__(error_class)
        vars(error).update(self._decode(attributes), far_description=str(description))
        return error

    def _send(self, message: list[Any]) -> None:
        try:
            self._writer.write(json.dumps(message).encode() + b"\n")
            self._writer.flush()
        except OSError:
            self.gone = True
            raise Gone from None

    def _encode(self, value: Any) -> Any:
        return encode(value, self._export)

    def _decode(self, data: Any) -> Any:
        return decode(data, self._import)

    def _export(self, value: Any) -> Any:
        if id(value) in self._their_handles:
            return ["yours", self._their_handles[id(value)]]
        is_error_class = isinstance(value, type) and issubclass(value, Exception)
        is_builtin = isinstance(value, type) and value.__module__ == "builtins"
        if is_builtin and (is_error_class or value.__name__ in _SHARED):
            return ["builtin", value.__name__]
        self._ours[id(value)] = value
        if is_error_class:
            base = next(base for base in value.__bases__ if issubclass(base, Exception))
            return ["error_class", id(value), value.__name__, self._encode(base)]
        return ["mine", id(value)]

    def _import(self, data: list[Any]) -> Any:
        if (record := decode_record(data, self._import)) is not None:
            return record
        tag, key = data[:2]
        if tag == "yours":
            return self._ours[key]
        if tag == "builtin":
            value = getattr(builtins, key)
            return value if key in _SHARED or issubclass(value, Exception) else None
        if key not in self._theirs:
            # `except` takes only a real class.
            made = type(data[2], (self._decode(data[3]),), {}) if tag == "error_class" else Remote(self)
            self._theirs[key] = made
            self._their_handles[id(made)] = key
        return self._theirs[key]
