"""Changing a JSON bank. All that it holds stays, keys that casebook does not know included."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.cases.case_json import to_json
from casebook.errors import Unwritable
from casebook.files import read_text
from casebook.sheets.atomic_save import changing


def append_cases(path: Path, cases: Sequence[Case], known: Bank, backups: Path | None) -> None:
    def append(items: list[Any]) -> None:
        held = {str(item.get("id")) for item in items if isinstance(item, dict)} - known.places.keys()
        if taken := held & {case.id for case in cases}:
            raise Unwritable(f"{path.name} has another case with the id {min(taken)}. Run `casebook check`.")
        items += map(to_json, cases)

    _change(path, append, backups)


def pin_ids(path: Path, bank: Bank, backups: Path | None, dry_run: bool) -> list[str]:
    by_place = {place: case_id for case_id, place in bank.places.items()}
    pinned = []

    def pin(items: list[Any]) -> None:
        for number, item in enumerate(items, 1):
            case_id = by_place.get(f"{bank.name}, case {number}")
            if case_id and item.get("id") in (None, ""):
                pinned.append(case_id)
                items[number - 1] = item if dry_run else {"id": ""} | item | {"id": case_id}

    _change(path, pin, backups)
    return pinned


def _change(path: Path, edit: Callable[[list[Any]], None], backups: Path | None) -> None:
    with changing(path, backups) as change:
        text = read_text(path) if path.exists() else "[]"
        document = json.loads(text, strict=False)
        if isinstance(document, dict) and "input" in document:
            document = [document]
        items = document["cases"] if isinstance(document, dict) else document
        before = list(items)
        edit(items)
        if items == before:
            return
        indent = re.match(r"\s*[\[{]\n([ \t]+)", text)
        content = json.dumps(document, ensure_ascii=False, indent=indent[1] if indent else 2) + "\n"
        # A lone surrogate can only be inside a string, where this is its JSON escape.
        data = content.encode(errors="backslashreplace")
        change.save(lambda stream: stream.write(data), lambda written: json.loads(written.read_bytes()))
