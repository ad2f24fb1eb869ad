"""Checking requests against Google's own description of the Sheets API."""

import functools
import json
import re
from importlib.util import find_spec
from pathlib import Path

_TYPES = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": int | float,
    "array": list,
    "object": dict,
}


class Rejected(Exception):
    def __init__(self, message, status=400):
        self.message, self.status = message, status


@functools.cache
def _document():
    folder = Path(find_spec("googleapiclient").origin).parent
    return json.loads((folder / "discovery_cache/documents/sheets.v4.json").read_bytes())


def check_query(verb, ending, query):
    spreadsheets = _document()["resources"]["spreadsheets"]
    methods = [*spreadsheets["methods"].values(), *spreadsheets["resources"]["values"]["methods"].values()]
    path = "v4/spreadsheets/{spreadsheetId}" + ending
    [method] = [method for method in methods if (method["httpMethod"], method["path"]) == (verb, path)]
    if unknown := query.keys() - method["parameters"].keys() - _document()["parameters"].keys():
        raise Rejected(f"Unknown parameters: {unknown}")


def check_body(value, schema, where=""):
    if isinstance(schema, str) or "$ref" in schema:
        schema = _document()["schemas"][schema if isinstance(schema, str) else schema["$ref"]]
    kind = schema["type"]
    if not isinstance(value, _TYPES[kind]) or (isinstance(value, bool) and kind != "boolean"):
        raise Rejected(f"Invalid value at '{where}': expected {kind}")
    if ("enum" in schema and value not in schema["enum"]) or (kind == "integer" and abs(value) >= 2**31):
        raise Rejected(f"Invalid value at '{where}': {value}")
    for item in value if kind == "array" else ():
        check_body(item, schema["items"], where)
    for name, item in value.items() if kind == "object" else ():
        inner = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
        if inner is None:
            raise Rejected(f"Invalid JSON payload received. Unknown name \"{name}\" at '{where}'")
        check_body(item, inner, name)


@functools.cache
def parse_mask(text, schema):
    """`a(b,c),d` is `{"a": {"b": {}, "c": {}}, "d": {}}`. Each name must be in the schema."""
    schemas = _document()["schemas"]
    if text == "*":
        return {name: {} for name in schemas[schema]["properties"]}
    mask = {}
    stack, last = [(mask, schema)], None
    for token in re.findall(r"[^(),]+|[()]", text):
        if token == "(":
            stack.append(last)
        elif token == ")":
            stack.pop()
        else:
            level, name = stack[-1]
            field = schemas[name]["properties"].get(token) if name else None
            if field is None:
                raise Rejected(f"Invalid field: {token}")
            last = level.setdefault(token, {}), field.get("items", field).get("$ref")
    if len(stack) != 1 or not mask:
        raise Rejected(f"Invalid field mask: {text}")
    return mask


def masked(value, mask):
    """What a read returns. Like Google, it leaves out what is empty."""
    if isinstance(value, list):
        return [masked(item, mask) for item in value]
    if not mask:
        return value
    found = {name: masked(value[name], inner) for name, inner in mask.items() if name in value}
    return {name: item for name, item in found.items() if item not in ({}, [])}


def updated(old, new, mask):
    """What a write leaves: the fields in the mask are set, or cleared if `new` lacks them."""
    result = dict(old)
    for name, inner in mask.items():
        result.pop(name, None)
        value = updated(old.get(name, {}), new.get(name, {}), inner) if inner else new.get(name)
        if value not in (None, {}):
            result[name] = value
    return result
