"""A chat whose speakers go by any steady names, with or without the time of each message."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from casebook.bank.capture.speakers import side_of

_DATE = (
    r"(?:\d{1,4}[-/.年]\d{1,2}(?:[-/.月]\d{1,4})?日?"
    r"|today|yesterday|今天|昨天|[a-z]{3,9} \d{1,2},?(?: \d{4})?)"
)
_CLOCK = (
    r"(?:[上下中]午|晚上)? ?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?+(?:\s?[ap]\.?m\.?)?"
    r"(?:Z|[+-]\d\d:?\d\d| UTC)?(?!\d)"
)
_TIME = rf"[\[(（【]?(?:{_DATE}(?:,? ?|T| at ))?{_CLOCK}[\])）】]?"
_NAME = r"[\[【<]?(?P<name>\w[\w .'@·-]{0,39}?(?: ?[(（<][^()（）<>]{1,40}[)）>])??)[\]】>]?"
_SAID = r" ?[:：]\s*(?P<rest>.*)"
_TIMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_TIME}\s*(?:[-–|]\s*)?{_NAME}{_SAID}",
        rf"{_NAME}(?:\s+|(?=[\[(（【])){_TIME}{_SAID}",
        rf"{_NAME}(?:\s*[,—–|·-]\s+|\s+|(?=[\[(（【])){_TIME}(?P<rest>)",
        rf"{_TIME}\s+{_NAME}(?P<rest>)",
    )
]
_PLAIN = [
    re.compile(rf"{_NAME} ?[:：](?!//|\d\d)\s*(?P<rest>.*)"),
    re.compile(r"[\[【](?P<name>\w[\w .-]{0,39})[\]】]\s*(?P<rest>.*)"),
]
_BOLD = re.compile(r"\A(?:#{1,6} +)?(?:\*\*([^*]{1,80})\*\*)?")
_LONGEST_NAME = 4  # in words
# What starts a line of a message, or of the heading above a chat.
_FIELD = re.compile(
    r"[a-z]|[\d\W]+|(?:step|option|步骤) ?\d+|(?:.* )?(?:id|no\.?|number|name|date|time|code)"
    r"|subject|from|to|title"
    r"|notes?|tips?|order|ticket|status|error|warning|example|os|version|e-?mail|phone|address|channel|url|link"
    r"|summary|total|price|input|output|image|photo|picture|file|wanted|.*(?:号|时间|日期|地址|电话|金额|如下)"
    r"|主题|标题|备注|注意?|提示|温馨提示|状态|订单|渠道|例如|图片|文件|语音|视频|表情|期望.*|希望|想要.*",
    re.IGNORECASE,
)


class Opening(NamedTuple):
    """The line where someone starts to speak."""

    line: int
    name: str
    rest: str


def openings_in(lines: Sequence[str], numbers: Iterable[int]) -> list[Opening]:
    """Among the lines with these numbers. Empty unless at least two people speak."""
    plain: list[Opening] = []
    timed: list[Opening] = []
    for number in numbers:
        line = _BOLD.sub(r"\1", lines[number].strip("\ufeff\u200e\u200f \t\u3000"), count=1)
        for patterns, found in ((_TIMED, timed), (_PLAIN, plain)):
            match = next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None)
            if match and _may_be_name(name := match["name"].strip()):
                found.append(Opening(number, name, match["rest"]))
                break
    # `See you at 10:30` has the shape of a name and a time, so an untimed chat may seem to have some.
    if len({each.name for each in timed}) > 1 and (not plain or len(timed) >= len(_steady(plain))):
        return _with_names_that_recur(timed)
    return _steady(plain)


def _may_be_name(name: str) -> bool:
    ends_sentence = name.lower().endswith((" at", " by", " until", " before", " after", " is", " around"))
    return len(name.split()) <= _LONGEST_NAME and not ends_sentence and not _FIELD.fullmatch(name)


def _with_names_that_recur(timed: list[Opening]) -> list[Opening]:
    """A third speaker needs more than a clock time to show for it: a date, a known role, or a second turn."""
    counts = Counter(each.name for each in timed)
    first = list(counts)[:2]
    return [
        each
        for each in timed
        if each.name in first or counts[each.name] > 1 or side_of(each.name) or each.rest
    ]


def _steady(found: list[Opening]) -> list[Opening]:
    """Those who are named for their role. Where a side has nobody, whoever else speaks most."""
    counts = Counter(each.name for each in found)
    sides = {name: side_of(name) for name in counts}
    askers = [name for name, _ in counts.most_common() if sides[name] == "user"]
    names = askers[:1] + [name for name in counts if sides[name] == "assistant"]
    others = [name for name, _ in counts.most_common() if sides[name] is None]
    missing = (not askers) + ("assistant" not in sides.values())
    if missing > len(others) or (
        missing and others[missing:] and counts[others[missing]] == counts[others[missing - 1]]
    ):
        return []
    names += others[:missing]
    return [each for each in found if each.name in names or sides[each.name] == "system"]
