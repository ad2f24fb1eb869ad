"""The cases of a JSON bank."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.bank.case_collector import MAX_CASES, CaseCollector, Entry
from casebook.bank.headers import closest_column, column_of, looks_like_rules, squeezed
from casebook.bank.imported_history import NEEDED, mend_entries
from casebook.cases.case import Case
from casebook.cases.case_json import HISTORY_KEYS, from_json
from casebook.cases.case_schema import CaseJson
from casebook.errors import CasebookError
from casebook.files import read_text
from casebook.text import counted, digest, excerpt, storable


def read_json_bank(path: Path, collector: CaseCollector) -> None:
    bank = collector.bank
    entries, histories = [], []
    unknown: dict[str, str] = {}
    known = set(CaseJson.model_fields)
    ignored: dict[tuple[str, str], list[str]] = {}
    for number, data in enumerate(_items(path), 1):
        place = f"{bank.name}, case {number}"
        strays: list[tuple[str, str]] = []
        try:
            entries.append(_entry(from_json(data, place, strays), data, place, collector))
        except CasebookError as error:
            bank.errors += error.problems
            continue
        histories.append(_history(data, entries[-1], bank))
        for key in data.keys() - known:
            unknown.setdefault(key, place)
        for stray in dict.fromkeys(strays):
            ignored.setdefault(stray, []).append(place)
    for (within, key), places in ignored.items():
        more = f" (and {counted(len(places) - 1, 'more case')})" if places[1:] else ""
        bank.warnings.append(
            f'{places[0]}{more}: "{excerpt(key, 40)}" means nothing in {within}, so it is ignored. '
            "Check its spelling against cases/case.schema.json."
        )
    _warn_of_unknown_keys(unknown, bank)
    collector.collect(entries)
    for entry, history in zip(entries, histories, strict=True):
        if any(history.values()):
            bank.imported_history[entry.case.id] = history


def _history(data: dict[str, Any], entry: Entry, bank: Bank) -> dict[str, list[dict[str, Any]]]:
    """The case's history. Entries that cannot be made to fit the schema go into its metadata."""
    history = {}
    for key in HISTORY_KEYS:
        history[key], unfit = mend_entries(key, data.get(key) or [])
        if unfit:
            text = msgspec.json.encode(unfit).decode()
            name = f"{key} {digest(text)[:6]}"  # so that it replaces none that was set aside before
            entry.case = replace(entry.case, metadata=entry.case.metadata | {name: text})
            bank.warnings.append(
                f"{entry.place}: {counted(len(unfit), 'entry', 'entries')} of {key} will be kept as the "
                f'metadata "{name}". To count as history, an entry needs {", ".join(NEEDED)}; '
                "see cases/case.schema.json."
            )
    return history


def _entry(case: Case, data: Any, place: str, collector: CaseCollector) -> Entry:
    if case.coding and not (case.coding.tests or case.coding.asserts or case.coding.problem):
        raise CasebookError(f'{place}: coding has nothing to test by. Add "tests", "asserts" or "problem".')
    case = collector.complete_coding(case, lambda key: f"{place}, coding.{key}")
    has_id = data.get("id") not in (None, "")
    return Entry(collector.attachments.for_json(case, place, has_id), place, place if has_id else None)


def _items(path: Path) -> list[Any]:
    text = _unfenced(read_text(path))
    too_many = CasebookError(f"{path.name} has more than {MAX_CASES:,} cases. Split it into several banks.")
    if _lists_too_many_objects(text):
        raise too_many
    found = _decode(text, path.name)
    if isinstance(found, dict):
        found = [found] if "input" in found else found.get("cases")
    if not isinstance(found, list):
        raise CasebookError(
            f"{path.name} is not a list of cases. If another tool wrote it, "
            f"bring it in with: casebook import {path.name} --into bank.xlsx"
        )
    if len(found) > MAX_CASES:
        raise too_many
    return found


def _lists_too_many_objects(text: str) -> bool:
    """Counts the cases without building them, which for millions would fill memory."""
    if text.count("{") <= MAX_CASES:
        return False
    seen = 0

    class Counted(msgspec.Struct, gc=False):
        def __post_init__(self) -> None:
            nonlocal seen
            seen += 1
            if seen > MAX_CASES:
                raise ValueError

    wrapped = msgspec.defstruct("Wrapped", [("cases", list[Counted])])
    with suppress(ValueError, RecursionError):  # any other fault is named when the text is decoded
        msgspec.json.decode(text, type=list[Counted] | wrapped)
    return seen > MAX_CASES


def _unfenced(text: str) -> str:
    """A chat model wraps JSON in a code fence. The line numbers stay as they were."""
    fence = re.match(r"\s*```(?:json)?", text, re.IGNORECASE)
    return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```") if fence else text


def _decode(text: str, name: str) -> Any:
    if not text.strip():
        return []
    try:
        return msgspec.json.decode(text)
    except (msgspec.MsgspecError, RecursionError):
        pass
    # The slower parser names the line, and accepts the lone surrogates and NaN that Python's own JSON has.
    try:
        found = json.loads(text, strict=False, parse_constant=str)
        return msgspec.json.decode(storable(json.dumps(found, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        raise CasebookError(
            f"{name}, line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "A bank is one list of cases: [{…}, {…}]. Look there for a stray comma, quote or bracket."
        ) from None
    except (ValueError, RecursionError):
        raise CasebookError(f"{name} nests too deeply or has too large a number. Mend the file.") from None


def _warn_of_unknown_keys(unknown: dict[str, str], bank: Bank) -> None:
    for key, place in sorted(unknown.items()):
        warning = (
            f'{place}: "{excerpt(key, 40)}" means nothing at this level, so it is only kept as metadata. '
        )
        if column_of(key) or closest_column(key) or looks_like_rules(key) or squeezed(key).startswith("eval"):
            warning += 'Rules go inside "evaluation" and prompts inside "input"; see cases/case.schema.json.'
        else:
            warning += 'If that is what you meant, move it inside "metadata".'
        bank.warnings.append(warning)
        bank.unread.setdefault(squeezed(key), []).append(warning)
