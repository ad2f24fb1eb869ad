"""The apps that an import brings, checked and added to casebook.toml."""

import json
import re
from collections.abc import Mapping
from typing import Any

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.settings import FILE_NAME


def add_apps(
    context: Context, tables: Mapping[str, dict[str, Any]], dry_run: bool
) -> tuple[list[str], list[str]]:
    """The names that were added, and what was left out. A table that is there already is never changed."""
    from casebook.settings_writer import editing_settings, table_at
    from casebook.targets.apps.table import check_table

    added: list[str] = []
    left_out: list[str] = []
    for name, given in tables.items():
        moved: list[str] = []
        table = _without_secrets(given, name, moved)
        if "null" in json.dumps(table.get("body", "")) and not isinstance(table["body"], str):
            table["body"] = json.dumps(table["body"], ensure_ascii=False)  # TOML has no null
        try:
            check_table(name, table)
            if context.settings.apps.get(name) == table:
                continue
            if name in context.settings.apps or name in context.settings.models:
                raise CasebookError(f"{FILE_NAME} has that name already. Give the provider another label.")
            if not dry_run:
                with editing_settings(context.root) as settings:
                    table_at(settings, "apps", name).update(table)
        except CasebookError as error:
            left_out.append(f"The app {name} was left out. {error}")
            continue
        added.append(name)
        left_out += [f"The app {name}: a secret was not copied. Set {each} to it." for each in moved]
    return added, left_out


def _without_secrets(value: Any, app: str, moved: list[str], in_headers: bool = False) -> Any:
    from casebook.targets.apps.safety import is_secret_field, is_secret_name

    if isinstance(value, list):
        return [_without_secrets(inner, app, moved) for inner in value]
    if not isinstance(value, dict):
        return value
    cleaned = {}
    for key, inner in value.items():
        if is_secret_field(key, inner) or (in_headers and is_secret_name(key) and "{{" not in inner):
            scheme = re.match(r"(?:Bearer|Basic|Token) |", inner, re.I)
            moved.append(re.sub(r"\W+|^(?=\d)", "_", f"{app}_{key}", flags=re.A).upper()[:64])
            cleaned[key] = f"{scheme[0] if scheme else ''}{{{{env.{moved[-1]}}}}}"
        else:
            cleaned[key] = _without_secrets(inner, app, moved, key == "headers")
    return cleaned
