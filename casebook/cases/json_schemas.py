"""The JSON Schemas that users write, for `json_schema:` rules and tools. No reference is ever fetched."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NoReturn

from casebook.errors import CasebookError
from casebook.text import excerpt, storable

_PATTERN_SECONDS = 2


def parse_json(text: str) -> Any:
    """Raises `ValueError` with the cause in plain words. Python's own NaN and Infinity are not JSON."""
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").lower()
        raise ValueError(f"{cause} at line {error.lineno}, character {error.colno}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


@lru_cache(maxsize=256)
def checked_schema(text: str) -> str:
    """The schema in one spelling, so that laying it out again changes no hash."""
    from jsonschema import SchemaError

    try:
        schema = parse_json(text)
    except ValueError as error:
        raise CasebookError(f"is not valid JSON ({error}). Mend it.") from None
    if not isinstance(schema, dict):
        raise CasebookError('is not a JSON Schema. Write one in braces, such as {"type": "object"}.')
    try:
        _dialect(schema).check_schema(schema)
        _check_references(schema)
    except SchemaError as error:
        cause = f"at {error.json_path}, {excerpt(error.message, 120)}"
        raise CasebookError(f"is not a valid JSON Schema: {cause}. Mend it.") from None
    except RecursionError:
        raise CasebookError("is nested too deeply. Simplify it.") from None
    return storable(json.dumps(schema, ensure_ascii=False, sort_keys=True, separators=(",", ":")))


def misfit(value: Any, schema: str) -> str | None:
    """Where and how a value breaks a `checked_schema`. Raises `CasebookError` if that cannot be told."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(_validator(schema).iter_errors(value))
    except Unresolvable as unresolvable:
        raise CasebookError(_outside(unresolvable.ref)) from None
    except TimeoutError:
        raise CasebookError("has a pattern that was too slow on this answer. Simplify it.") from None
    except RecursionError:
        raise CasebookError("refers to itself without end, or the answer is nested too deeply.") from None
    if error is None:
        return None
    place = error.json_path.removeprefix("$").removeprefix(".")
    message = error.message.replace(repr(error.instance), excerpt(repr(error.instance), 40), 1)
    return storable(f"{place}: {message}" if place else message)


def _dialect(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    named = schema if isinstance(schema.get("$schema"), str) else {}
    return validators.validator_for(named, default=Draft202012Validator)


@lru_cache(maxsize=256)
def _validator(text: str) -> Any:
    import jsonschema
    from referencing import Registry

    schema = json.loads(text)
    extend: Any = jsonschema.validators.extend
    timed = extend(_dialect(schema), {"pattern": _timed_pattern})
    # A reference back to the top would otherwise return to the dialect's own validator.
    schema.pop("$schema", None)
    # Without a registry of its own, jsonschema downloads what a reference names.
    return timed(schema, registry=Registry())


def _timed_pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Exception]:
    import regex
    from jsonschema import ValidationError

    if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _check_references(schema: dict[str, Any]) -> None:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    waiting: list[tuple[Any, Any]] = [(root, Registry().resolver_with_root(root))]
    while waiting:
        resource, resolver = waiting.pop()
        contents = resource.contents if isinstance(resource.contents, dict) else {}
        for reference in (contents[key] for key in ("$ref", "$dynamicRef") if key in contents):
            try:
                resolver.lookup(reference)
            except (Unresolvable, ValueError, AttributeError, TypeError):
                raise CasebookError(_outside(str(reference))) from None
        waiting += ((each, resolver.in_subresource(each)) for each in resource.subresources())


def _outside(reference: str) -> str:
    return (
        f'refers to "{excerpt(reference)}", which is not in the schema itself, and nothing is ever fetched. '
        'Copy that part under "$defs", and refer to it as "#/$defs/NAME".'
    )
