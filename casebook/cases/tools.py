"""A case's tools, from the cells or the JSON that define them."""

import json
import re
from collections.abc import Sequence
from typing import Any

from casebook.cases.json_schemas import checked_schema, parse_json
from casebook.errors import CasebookError
from casebook.prompts import ScriptedTool
from casebook.text import excerpt, storable

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_PARAMETER = re.compile(
    rf"([\w.-]+)(?:\s*[(（]\s*({'|'.join(_TYPES)})\s*[)）])?(?:\s*[:：]\s*(?:({'|'.join(_TYPES)})|(.*)))?"
)
_PARAMETERS_FIX = (
    'List one a line, such as "order_id (integer): the number on the receipt", or write a JSON Schema, '
    'such as {"type": "object", "properties": {"order_id": {"type": "integer"}}}.'
)
_JSON_FIX = 'Write [{"name": "refund", "description": "…", "parameters": {…}, "result": "…"}].'


def parse_tool_name(text: str) -> str:
    if not _NAME.fullmatch(text):
        raise CasebookError(
            f'Providers refuse the tool name "{excerpt(text)}". '
            "Use up to 64 English letters, digits, hyphens and underscores, such as look_up_order."
        )
    return text


def parse_parameters(text: str) -> dict[str, Any]:
    """A JSON Schema, or a list of names, which are all required."""
    if not text.startswith(("{", "[")):
        return _listed(text)
    try:
        checked_schema(text)
    except CasebookError as error:
        raise CasebookError(f"The schema of the parameters {error}") from None
    schema: dict[str, Any] = json.loads(storable(json.dumps(parse_json(text), ensure_ascii=False)))
    if schema.get("type") == "object":
        return schema
    if schema and ("type" in schema or "properties" not in schema):
        raise CasebookError(f"The parameters are not the schema of an object. {_PARAMETERS_FIX}")
    return {"type": "object", "properties": {}} | schema


def _listed(text: str) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        several = [_PARAMETER.fullmatch(part.strip()) for part in re.split("[,，、]", line)]
        undescribed = all(found and not found[4] for found in several)
        for found in several if undescribed else [_PARAMETER.fullmatch(line)]:
            if found is None:
                raise CasebookError(f'"{excerpt(line)}" is not a parameter. {_PARAMETERS_FIX}')
            kind = found[2] or found[3] or "string"
            properties[found[1]] = {"type": kind} | ({"description": found[4]} if found[4] else {})
            if kind == "array":  # providers refuse one without
                properties[found[1]]["items"] = {"type": "string"}
    required = {"required": list(properties)} if properties else {}
    return {"type": "object", "properties": properties, **required}


def tools_from_json(definitions: Any) -> tuple[ScriptedTool, ...]:
    """Each may be wrapped as OpenAI's API has it, or name its parameters as Anthropic's does."""
    tools: dict[str, ScriptedTool] = {}
    for each in definitions if isinstance(definitions, list) else [definitions]:
        inner = each.get("function") if isinstance(each, dict) else None
        fields = each | inner if isinstance(inner, dict) else each
        if not isinstance(fields, dict) or not isinstance(fields.get("name"), str):
            raise CasebookError(f"A tool has no name. {_JSON_FIX}")
        name = parse_tool_name(fields["name"])
        if name in tools:
            raise CasebookError(f'Two tools are named "{name}". Give each a name of its own.')
        parameters = parse_parameters(_text(fields.get("parameters") or fields.get("input_schema")))
        description, result = (_text(fields.get(key)) for key in ("description", "result"))
        tools[name] = ScriptedTool(name, description, parameters, result)
    return tuple(tools.values())


def tools_to_json(tools: Sequence[ScriptedTool]) -> list[dict[str, Any]]:
    return [{field: getattr(tool, field) for field in ScriptedTool.__struct_fields__} for tool in tools]


def _text(value: Any) -> str:
    return storable(value or "" if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False))
