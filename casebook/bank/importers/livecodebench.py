"""LiveCodeBench's data sets, one JSON object a line: problems to solve or repair, and values to predict."""

import base64
import hashlib
import json
import pickletools
import re
import zlib
from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import Any

from msgspec import Struct

from casebook.bank.importers.datasets import Unusable
from casebook.bank.importers.fields import Losses, decoded, text_of
from casebook.bank.importers.problem_folders import stage_problem
from casebook.bank.importers.records import read_records
from casebook.bank.importers.source import Imported, ImportRequest, Preview
from casebook.cases.case import Case
from casebook.errors import CasebookError
from casebook.problems.calls import call_of, literal
from casebook.text import counted, digest

_PROBLEM_FIELDS = {"question_id", "question_content", "public_test_cases"}
_FIELDS = {
    "code-generation": _PROBLEM_FIELDS,
    "self-repair": _PROBLEM_FIELDS,
    "test-output": {"question_id", "question_content", "starter_code", "test"},
    "code-execution": {"question_id", "code", "input", "output"},
}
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
    return _scenario_of(preview.keys) is not None


def _scenario_of(keys: Collection[str]) -> str | None:
    return next((scenario for scenario, needed in _FIELDS.items() if needed.issubset(keys)), None)


def _chosen_scenario(request: ImportRequest, fields: dict[str, Any]) -> str:
    found = _scenario_of(fields)
    chosen = request.scenario or found or "code-generation"
    if found and _FIELDS[chosen] != _FIELDS[found]:
        raise CasebookError(
            f"{request.source.name} holds LiveCodeBench's {found} data, and --scenario is {chosen}. "
            f"Leave --scenario out, or name a file whose records have {', '.join(sorted(_FIELDS[chosen]))}."
        )
    return chosen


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
        if text.isdigit() and len(text) > 8:  # Hugging Face's JSON has milliseconds, or seconds, since 1970
            return datetime.fromtimestamp(int(text[:10]), UTC).date()
        return date.fromisoformat(text[:10].replace("/", "-")) if text else None
    except ValueError as error:
        raise Unusable("its contest_date is not a date such as 2025-02-01") from error


class _Task(Struct):
    """What one record asks under one scenario."""

    id: str
    question: str
    files: dict[str, str]
    settings: dict[str, Any]


def _case(request: ImportRequest, fields: dict[str, Any], published: date | None, source_hash: str) -> Case:
    scenario = _chosen_scenario(request, fields)
    question_id, title, platform = (
        text_of(fields.get(k)) for k in ("question_id", "question_title", "platform")
    )
    if not question_id.strip():
        raise Unusable("it has no question_id or no question_content")
    make = {"test-output": _output_task, "code-execution": _execution_task}.get(scenario, _program_task)
    task = make(fields, question_id + "-repair" * (scenario == "self-repair"))
    other = None if scenario == "code-generation" else scenario
    settings = {
        "id": task.id,
        "title": title,
        "source": platform,
        "rules": "livecodebench",
        "scenario": other,
    }
    coding = stage_problem(request, "livecodebench", task.id, settings | task.settings, task.files)
    flaws = (flaw for flaw, names in _ERRATA.items() if question_id in names or title in names)
    flaw = next(flaws, "") if make is _program_task else ""
    notes = {"question_id": question_id, "title": title, "platform": platform, "errata": flaw}
    return Case(
        task.id,
        task.question,
        coding=coding,
        domain="coding",
        tags=tuple(filter(None, ("livecodebench", other, platform, flaw and "errata"))),
        difficulty=text_of(fields.get("difficulty")) or None,
        private=False,
        published_at=published,
        metadata={key: text for key, text in notes.items() if text} | {"source_sha256": source_hash},
    )


def _statement(fields: dict[str, Any]) -> tuple[str, str]:
    """With its starter code."""
    statement, starter = text_of(fields.get("question_content")), text_of(fields.get("starter_code"))
    if not statement.strip():
        raise Unusable("it has no question_id or no question_content")
    return statement, starter


def _program_task(fields: dict[str, Any], name: str) -> _Task:
    statement, starter = _statement(fields)
    metadata = decoded(fields.get("metadata")) or {}
    if not isinstance(metadata, dict):
        raise Unusable("its metadata is not a JSON object")
    files = {"problem.md": statement, **({"starter.py": starter} if starter.strip() else {})}
    for kind in ("public", "private"):
        for number, (given, wanted) in enumerate(_tests(fields.get(f"{kind}_test_cases")), 1):
            files |= {f"tests/{kind}/{number}.in": given, f"tests/{kind}/{number}.out": wanted}
    settings = {
        "time_limit_ms": 6000,
        "memory_limit_mb": 4096,
        "function": metadata.get("func_name"),
        "starter": starter.strip() and "starter.py",
    }
    return _Task(name, statement, files, settings)


def _output_task(fields: dict[str, Any], name: str) -> _Task:
    statement, starter = _statement(fields)
    defined = re.findall(r"(?m)^[ \t]*def (\w+)", starter)
    function, tests = (
        text_of(fields.get("function_name")) or "".join(defined[-1:]),
        _tests(fields.get("test")),
    )
    if not function or not tests:
        raise Unusable("it has no function_name or no test")
    given, wanted = tests[0]
    try:
        json.loads(wanted)
    except (ValueError, RecursionError) as error:
        raise Unusable("its test's output is not JSON") from error
    asked = _block(f"assert {call_of(function, given)} == ??")
    question = (
        f"{statement.strip()}\n\nA correct solution has this form:\n\n{_block(starter)}\n\n"
        f"Complete this test of it:\n\n{asked}"
    )
    files = {"problem.md": statement, "starter.py": starter, **_hidden_test(given, wanted)}
    settings = {"function": function, "starter": "starter.py"}
    return _Task(f"{name}-output-{text_of(fields.get('test_id')) or 0}", question, files, settings)


def _execution_task(fields: dict[str, Any], name: str) -> _Task:
    code, call, wanted = (text_of(fields.get(key)) for key in ("code", "input", "output"))
    if not code.strip() or not call.strip():
        raise Unusable("it has no code or no input")
    if literal(wanted) is None:
        raise Unusable("its output is not a Python literal")
    listing = _block(f"{code.rstrip()}\n\nassert {call.strip()} == ??")
    question = f"Follow this code exactly as it is written, right or wrong.\n\n{listing}"
    own = text_of(fields.get("id")) or digest(code, call)[:8]
    return _Task(f"{name}-execution-{own}", question, {"problem.md": code, **_hidden_test(call, wanted)}, {})


def _block(code: str) -> str:
    return f"```python\n{code.rstrip()}\n```"


def _hidden_test(given: str, wanted: str) -> dict[str, str]:
    return {"tests/private/1.in": given, "tests/private/1.out": wanted}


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
