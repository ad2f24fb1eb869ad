"""LiveCodeBench's code generation problems, one JSON object a line."""

import base64
import hashlib
import json
import pickletools
import zlib
from datetime import date
from typing import Any

from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.fields import Losses, decoded, text_of
from casebook.bank.importers.problem_folders import stage_problem
from casebook.bank.importers.records import read_records
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case
from casebook.text import counted

_LARGEST_TESTS = 2**30
_TEXT_OPCODES = ("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8")
_FRAMING_OPCODES = ("PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "STOP")
# From upstream's ERRATA.md, which names LeetCode's problems by title and the others by id.
_ERRATA = {
    "several outputs are right, and only one is accepted": (
        *("abc311_c", "abc326_d", "abc327_b", "abc333_e", "abc343_a", "abc343_e", "abc362_c", "arc185_c"),
        *(
            "find-words-containing-character",
            "find-the-peaks",
            "generate-binary-strings-without-adjacent-zeros",
        ),
    ),
    "it is interactive, and its tests are not": ("abc337_e", "abc355_e"),
    "some of its tests are wrong": (
        *("abc350_c", "arc189_a", "apply-operations-to-make-string-empty", "most-frequent-ids"),
    ),
}


def recognises(preview: Preview) -> bool:
    return {"question_id", "question_content", "public_test_cases"} <= preview.keys


def read(request: ImportRequest) -> Imported:
    with request.source.open("rb") as stream:
        source_hash = hashlib.file_digest(stream, "sha256").hexdigest()
    cases: list[Case] = []
    losses = Losses()
    for place, fields in read_records(request.source):
        try:
            published = _date(fields)
            if request.in_window(published):
                cases.append(_case(request, fields, published, source_hash))
        except Unusable as error:
            losses.add(place, f"left out, because {error}.")
        if request.is_full(cases):
            break
    notes = losses.lines()
    if flagged := sum("errata" in case.tags for case in cases):
        notes.append(
            f"{request.source.name}: LiveCodeBench lists {counted(flagged, 'problem')} here as unreliable. "
            "They are kept, as in its own scores, and tagged errata."
        )
    return Imported(cases, notes)


def _date(fields: dict[str, Any]) -> date | None:
    text = text_of(fields.get("contest_date")).strip()
    try:
        return date.fromisoformat(text[:10].replace("/", "-")) if text else None
    except ValueError as error:
        raise Unusable("its contest_date is not a date such as 2025-02-01") from error


def _case(request: ImportRequest, fields: dict[str, Any], published: date | None, source_hash: str) -> Case:
    question_id, title, statement, platform, starter = (
        text_of(fields.get(key))
        for key in ("question_id", "question_title", "question_content", "platform", "starter_code")
    )
    if not question_id.strip() or not statement.strip():
        raise Unusable("it has no question_id or no question_content")
    metadata = decoded(fields.get("metadata")) or {}
    if not isinstance(metadata, dict):
        raise Unusable("its metadata is not a JSON object")
    files = {"problem.md": statement, **({"starter.py": starter} if starter.strip() else {})}
    for kind in ("public", "private"):
        for number, (given, wanted) in enumerate(_tests(fields.get(f"{kind}_test_cases")), 1):
            files |= {f"tests/{kind}/{number}.in": given, f"tests/{kind}/{number}.out": wanted}
    settings = {
        "id": question_id,
        "title": title,
        "source": platform,
        "rules": "livecodebench",
        "time_limit_ms": 6000,
        "memory_limit_mb": 4096,
        "function": metadata.get("func_name"),
        "starter": starter.strip() and "starter.py",
    }
    flaw = next((flaw for flaw, names in _ERRATA.items() if question_id in names or title in names), "")
    notes = {"question_id": question_id, "title": title, "platform": platform, "errata": flaw}
    return Case(
        question_id,
        statement,
        coding=stage_problem(request, "livecodebench", question_id, settings, files),
        domain="coding",
        tags=tuple(filter(None, ("livecodebench", platform, flaw and "errata"))),
        difficulty=text_of(fields.get("difficulty")) or None,
        private=False,
        published_at=published,
        metadata={key: text for key, text in notes.items() if text} | {"source_sha256": source_hash},
    )


def _tests(field: Any) -> list[tuple[str, str]]:
    try:
        if isinstance(field, str) and field.strip():
            field = json.loads(field if field.lstrip().startswith("[") else _unpacked(field))
        tests = [(test["input"], test["output"]) for test in field or ()]
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error) as error:
        raise Unusable("its tests cannot be read") from error
    if not all(isinstance(text, str) for test in tests for text in test):
        raise Unusable("its tests' inputs and outputs are not text")
    return tests


def _unpacked(text: str) -> str:
    """The one string in a pickle. Unpickling could run code, so its opcodes are only read."""
    unpacker = zlib.decompressobj()
    pickled = unpacker.decompress(base64.b64decode(text), _LARGEST_TESTS)
    if not unpacker.eof:
        raise Unusable("its private tests are cut short, or unpack to over 1 GiB")
    held = [
        (code.name, value)
        for code, value, _ in pickletools.genops(pickled)
        if code.name not in _FRAMING_OPCODES
    ]
    if len(held) != 1 or held[0][0] not in _TEXT_OPCODES:
        raise Unusable("its private tests hold something other than text, which could be harmful")
    return str(held[0][1])
