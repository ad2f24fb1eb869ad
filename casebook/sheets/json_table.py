"""A flat JSON list, or JSON Lines, as a tab: a column for each key and a row for each record."""

import json
import re
from pathlib import Path
from typing import Any

from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.sheets import limits
from casebook.sheets.json_records import flattened, is_plain, lists_in
from casebook.sheets.protocol import Grid
from casebook.text import storable

_OPENING_BYTES = 64 * 1024
_CASE_FORM = re.compile(rb'"(?:evaluation|coding)"\s*:\s*\{|"execution_history"|"input"\s*:\s*\{\s*"user_')


def is_flat(path: Path) -> bool:
    """Whether a .json file holds plain records, and not cases in casebook's own form."""
    try:
        with path.open("rb") as stream:
            if _CASE_FORM.search(stream.read(_OPENING_BYTES)):
                return False
        lists = lists_in(json.loads(read_text(path), strict=False))
    except json.JSONDecodeError as error:
        return error.msg == "Extra data" and error.doc.lstrip().startswith("{")
    except (OSError, CasebookError, ValueError, RecursionError):
        return False
    records = [record for listed in lists.values() for record in listed]
    return all(map(is_plain, records)) and any(
        len(record.keys() - {"id", "format"}) > 1 for record in flattened(records)
    )


def read_json_tables(path: Path, name: str) -> list[Grid]:
    """A tab for each list of records. Their names keep clear of those that a workbook reserves."""
    values = _values(read_text(path, limits.CSV_BYTES), name)
    whole = len(values) == 1 and (isinstance(values[0], list) or path.suffix.lower() == ".json")
    lists = (lists_in(values[0]) if whole else None) or {"": values}
    return [
        _table(records, storable(f"list {key}" if len(lists) > 1 else path.stem), name)
        for key, records in lists.items()
    ]


def _table(records: list[Any], tab: str, name: str) -> Grid:
    for number, record in enumerate(records, 1):
        if not is_plain(record):
            raise CasebookError(
                f'{name}, record {number} is not a flat object such as {{"question": "…", "expected": "…"}}. '
                f"If another tool wrote the file, bring it in with: casebook import {name} --into bank.xlsx"
            )
    records = flattened(records)
    columns = dict.fromkeys(key for record in records for key in record)
    if len(columns) > limits.COLUMNS or len(columns) * len(records) > limits.CELLS:
        raise CasebookError(f"{name} has too many keys or records for one table. Split it.")
    rows = [[_text(record.get(key)) for key in columns] for record in records]
    return Grid(tab, [[storable(key) for key in columns], *rows])


def _values(text: str, name: str) -> list[Any]:
    decoder = json.JSONDecoder(strict=False, parse_float=_Decimal, parse_constant=lambda _: None)
    space, records, at = re.compile(r"\s*"), [], len(text) - len(text.lstrip())
    try:
        while at < len(text):
            record, at = decoder.raw_decode(text, at)
            records.append(record)
            at = found.end() if (found := space.match(text, at)) else at
    except json.JSONDecodeError as error:
        raise CasebookError(
            f"{name}, line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "Look there for a stray comma, quote or bracket."
        ) from None
    except (ValueError, RecursionError):
        raise CasebookError(f"{name} nests too deeply or has too large a number. Mend the file.") from None
    return records


class _Decimal(float):
    """A number that keeps its digits: a key of 1.10 is not 1.1."""

    def __init__(self, text: str) -> None:
        self.text = text


def _text(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    if value is None or value in ([], {}):
        return ""
    if isinstance(value, _Decimal):
        return value.text
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else storable(text)
