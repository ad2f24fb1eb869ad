"""The flat records in a JSON value, however its author wrapped, grouped or nested them."""

import re
from typing import Any

Record = dict[str, Any]

_ASKING = re.compile(r"question|query|prompt|input|message|问题|题目|题干", re.I)
_GROUPED = re.compile(
    r"(?:\w+_)?(?:cases|data|questions|queries|items|examples|records|tests|samples|qas|pairs|sections"
    r"|paragraphs)",
    re.I,
)
_SIDES = ("input", "inputs", "outputs", "vars")
_KEYS = re.compile(r"expect(?:ed|s|ations?)?|assertions|checks|grading|rubric")
_RULE = re.compile(r"must|should|contain|includ|keyword|forbid|^answer$|behaviou?r|criteria|rubric", re.I)
_FOR_EVERY_RECORD = ("system_prompt", "system", "context", "passage")
_DEEPEST = 5


def lists_in(found: Any) -> dict[str, list[Any]]:
    """The lists of records, by the key that each is under. A bare list is under none."""
    if not isinstance(found, dict):
        return {"": found} if isinstance(found, list) else {}
    if ("input" in found or _asks(found)) and not any(_is_group(*item) for item in found.items()):
        return {}  # it is one record
    shared = {key: found[key] for key in _FOR_EVERY_RECORD if isinstance(found.get(key), str)}
    lists = {key: value for key, value in found.items() if _are_records(value)}
    return {key: [shared | record for record in records] for key, records in lists.items()}


def flattened(records: list[Record], depth: int = 0) -> list[Record]:
    """The members of a group each get what the group says, such as its topic or its passage."""
    flat = []
    for record in records:
        groups = [key for key, value in record.items() if _is_group(key, value)]
        if len(groups) != 1 or _asks(record) or depth == _DEEPEST:
            flat.append(_opened(record))
            continue
        shared = {"group id" if key == "id" else key: record[key] for key in record if key not in groups}
        flat += flattened([shared | member for member in record[groups[0]]], depth + 1)
    return flat


def is_plain(record: Any) -> bool:
    """A case in casebook's own form is not, and nor is one whose inputs hold no question."""
    if not isinstance(record, dict):
        return False
    given = record.get("input")
    return not isinstance(given, dict) or ("user_input" not in given and _asks(given))


def _opened(record: Record) -> Record:
    """`inputs.question` and `expected.must_include`. An expected object with no rule in it is an answer."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and (
            key in _SIDES or (_KEYS.fullmatch(key) and any(map(_RULE.search, value)))
        ):
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[key] = value
    return flat


def _asks(record: Record) -> bool:
    return any(
        isinstance(value, str) and _ASKING.fullmatch(key.removeprefix("user_"))
        for key, value in record.items()
    )


def _is_group(key: str, value: Any) -> bool:
    return _are_records(value) and _GROUPED.fullmatch(key) is not None


def _are_records(value: Any) -> bool:
    """Chat messages are not."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(each, dict) and not ("role" in each and "content" in each) for each in value)
    )
