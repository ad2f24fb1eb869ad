"""Cells that name a case's tools, or define them in place."""

import json
import re
from collections.abc import Mapping, Sequence

from casebook.cases.json_schemas import parse_json
from casebook.cases.tools import tools_from_json, tools_to_json
from casebook.errors import CasebookError
from casebook.prompts import ScriptedTool
from casebook.text import excerpt, suggestion

_DEFINITION = re.compile(r'\s*\[\s*\{\s*"(?:name|type|function)"\s*:')


def defines_tools(cell: str) -> bool:
    """A bank with no Tools tab, such as a CSV file, holds the definitions as JSON."""
    return bool(_DEFINITION.match(cell))


def parse_tools(cell: str, known: Mapping[str, ScriptedTool]) -> tuple[ScriptedTool, ...]:
    if re.match(r"(?:\[\s*)?\{", cell):
        try:
            return tools_from_json(parse_json(cell))
        except ValueError as error:
            raise CasebookError(f"That is not valid JSON ({error}). Mend it.") from None
    names = dict.fromkeys(filter(None, re.split(r"""[\s,，、;；\[\]"']+""", cell)))
    for name in names:
        if name not in known:
            raise CasebookError(
                f'The Tools tab has no tool "{excerpt(name)}".{suggestion(name, known)} '
                "Add a row for it there, or mend the name."
            )
    return tuple(known[name] for name in names)


def format_tools(tools: Sequence[ScriptedTool]) -> str:
    """In full, since the bank that gets the cell may have no Tools tab."""
    return json.dumps(tools_to_json(tools), ensure_ascii=False) if tools else ""
