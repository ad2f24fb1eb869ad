"""A conversation as people paste it: plain text or Markdown, with a label where each speaker starts."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from casebook.bank.capture.chat import Chat
from casebook.bank.capture.speakers import side_of, sides_of
from casebook.bank.capture.support_chat import openings_in
from casebook.prompts import Message

Speaker = Literal["system", "user", "assistant", "wanted", "notice"]

_PRODUCTS = (
    r"(?:chat)?gpt|claude|gemini|copilot|deepseek|kimi|grok|qwen|llama|mistral|glm|perplexity"
    "|豆包|通义千问|通义|千问|文心一言|元宝|智谱清言"
)
# Surest first. Only a speaker's surest kind of label in a text counts, so `A:` in a list of choices is text.
_LABELS: dict[Speaker, tuple[str, ...]] = {
    "user": ("user|human|you said|用户|[你您]说", "you|me|prompt|我", "q|question|问|问题|提问"),
    "assistant": (
        rf"assistant|ai ?助手|助手|助理|(?:{_PRODUCTS}) ?(?:said|说)",
        rf"ai|bot|response|(?:{_PRODUCTS})(?:[ -]?(?:[a-z]?\d[\w.]*|sonnet|opus|haiku|pro|flash|mini))*",
        "a|answer|model|答|回答|回复|模型|机器人",
    ),
    "system": ("system|system prompt|系统|系统提示词?",),
    "wanted": ("wanted|期望的?回答|想要的回答", "期望|希望|想要"),
}
_LONGEST_PREFACE = 500  # in characters, above a conversation's first turn
_VAGUE = 2  # the rank of labels that are as often part of a message
_RANKED = [
    (speaker, rank, re.compile(pattern, re.IGNORECASE))
    for speaker, patterns in _LABELS.items()
    for rank, pattern in enumerate(patterns)
]
_LINE = re.compile(
    r"""[ \u3000]{0,3} (?P<heading>\#{1,6}[ ]+)?
    (?:[\U0001f300-\U0001faff][\u200d\ufe0f\U0001f300-\U0001faff]*[ ]?)?  # an emoji
    (?P<bold>\*\*|__)? (?P<bracket>[\[【])? (?P<name>\w[\w .-]{0,30}?) (?(bracket)[\]】])
    (?:[ ]?[(（][^()（）]{1,40}[)）])?  # a time, or a model's name
    (?: [ \u00a0]?[:：](?(bold)(?P=bold))
      | (?(bold)(?P=bold))[ \u00a0]?[:：]
      | (?(bold)(?P=bold))(?P<bare>\s*$)
      | (?<=[\]】]) )
    [ \t\u00a0\u3000]* (?P<rest>.*)""",
    re.VERBOSE,
)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_RULER = re.compile(r"\n\s*\n(?:-{3,}|\*{3,}|_{3,})\s*\Z")


class _Label(NamedTuple):
    line: int
    speaker: Speaker
    rank: int
    heading: bool
    rest: str


def read_transcript(text: str, place: str, title: str = "") -> Chat:
    """A chat with no messages, if no line starts with a speaker."""
    lines = re.split(r"\r\n?|\n", text)
    chat, found = Chat(place, [], title), _labels(lines)
    labels = _trusted(found, lines)
    by_name = _of_support_chat(found, labels, lines, chat)
    labels = by_name or _unlabelled_question(labels, lines) + labels
    if labels and any(line.strip(" \t-*_=") and line[0] != "#" for line in lines[: labels[0].line]):
        chat.dropped.append("text above the first turn")
    for label, end in zip(labels, [*(label.line for label in labels[1:]), len(lines)], strict=False):
        body = _RULER.sub("", "\n".join([label.rest, *lines[label.line + 1 : end]]))
        body = re.sub(r"\A\s*\n", "", body).rstrip()
        if body and label.speaker == "wanted":
            earlier = chat.wanted.get(len(chat.messages))
            chat.wanted[len(chat.messages)] = f"{earlier}\n{body}" if earlier else body
        elif label.speaker == "notice":
            chat.dropped.append("the system's notices")
        elif body and label.speaker != "wanted":
            chat.messages.append(Message(label.speaker, body))
    if labels and not any(label.speaker == "wanted" and label.rank == 0 for label in labels):
        chat.likeness = _likeness(chat, labels, lines, bool(by_name))
    return chat


def _likeness(
    chat: Chat, labels: list[_Label], lines: list[str], by_name: bool
) -> Literal["plain", "labelled", "doubtful"]:
    preface = sum(map(len, lines[: labels[0].line]))
    if preface > max(_LONGEST_PREFACE, sum(map(len, lines)) // 2):
        return "doubtful"
    turns = [message for message in chat.messages if message.role != "system"]
    if by_name:
        asks = any(
            turn.role == "user" and re.search("[?？吗呢]|怎么|什么", turn.content[:300]) for turn in turns
        )
        named = {side_of(each.name) for each in openings_in(lines, [label.line for label in labels])}
        has_roles = {"user", "assistant"} <= named
        if preface > _LONGEST_PREFACE or not (asks or has_roles):
            return "doubtful"
        return "plain" if has_roles or len(turns) > 3 else "labelled"
    is_sure = any(label.rank < _VAGUE for label in labels) or (len(turns) == 2 and not preface)
    has_both = len({turn.role for turn in turns}) == 2
    return "plain" if is_sure and has_both and preface <= _LONGEST_PREFACE else "labelled"


def _of_support_chat(found: list[_Label], usual: list[_Label], lines: list[str], chat: Chat) -> list[_Label]:
    """The turns by any steady names, where the `usual` labels do not account for the conversation."""
    turns = [label for label in usual if label.speaker in ("user", "assistant")]
    speakers = [label.speaker for label in turns]
    is_whole = speakers == ["user", "assistant"] * (len(turns) // 2)
    if is_whole and any(label.rank < _VAGUE for label in turns):
        return []
    openings = openings_in(lines, _outside_code(lines))
    starts = {each.line for each in openings}
    sure = [label for label in turns if label.rank == 0]
    sides, guess = sides_of(
        [(each.name, each.rest or "".join(lines[each.line + 1 : each.line + 2])) for each in openings]
    )
    spoken = [each for each in openings if sides[each.name] != "system"]
    # A chat that someone quoted in their question is a part of it.
    if len(spoken) <= len(turns) or any(label.line not in starts for label in sure):
        return []
    if not {"user", "assistant"} <= set(sides.values()):
        return []
    chat.guesses = [guess] if guess else []
    first, last = spoken[0].line, max(number for number, line in enumerate(lines) if line.strip())
    others = {
        label.line: label
        for label in found
        if (label.speaker in ("system", "wanted") and label.line < first)
        or (label.speaker == "wanted" and (label.rank == 0 or label.line == last))
    }
    labels = {
        line: _Label(line, "notice" if side_of(name) == "system" else sides[name], 0, False, rest)
        for line, name, rest in openings
    }
    return sorted((labels | others).values())


def _unlabelled_question(labels: list[_Label], lines: list[str]) -> list[_Label]:
    """Text that is copied from a chat page often starts just after the first speaker's name."""
    if not labels or labels[0].speaker != "assistant" or labels[0].rank > 0:
        return []
    above = enumerate(lines[: labels[0].line])
    start = next((number for number, line in above if line.strip() and not line.startswith("#")), None)
    return [] if start is None else [_Label(start, "user", 0, False, lines[start])]


def _labels(lines: list[str]) -> list[_Label]:
    """Every line outside code blocks that looks like a label."""
    return [label for number in _outside_code(lines) if (label := _label(number, lines[number]))]


def _outside_code(lines: list[str]) -> Iterator[int]:
    number = 0
    while number < len(lines):
        yield number
        label = _label(number, lines[number])
        if fence := _FENCE.fullmatch(label.rest if label else lines[number]):
            number = _closing_line(lines, number, fence[1])
        number += 1


def _closing_line(lines: list[str], opening: int, fence: str) -> int:
    """The opening line itself if the block never closes, as in an answer that was cut off."""
    for number in range(opening + 1, len(lines)):
        label = _label(number, lines[number])
        found = _FENCE.fullmatch(label.rest if label else lines[number])
        if found and found[1].startswith(fence):
            return opening if label or found[2].strip() else number
    return opening


def _label(number: int, line: str) -> _Label | None:
    if not (found := _LINE.fullmatch(line)):
        return None
    if found["bare"] is not None and not (found["heading"] or found["bold"] or found["bracket"]):
        return None
    for speaker, rank, pattern in _RANKED:
        if pattern.fullmatch(found["name"].strip()):
            return _Label(number, speaker, rank, bool(found["heading"]), found["rest"])
    return None


def _trusted(labels: list[_Label], lines: list[str]) -> list[_Label]:
    """Drop the lines inside messages that only look like labels."""
    turns: list[_Label] = []
    for speaker in ("user", "assistant"):
        own = [label for label in labels if label.speaker == speaker]
        surest = min((label.rank for label in own), default=0)
        own = [label for label in own if label.rank == surest]
        turns += [label for label in own if label.heading == own[0].heading]
    turns += _in_gaps(sorted(turns), labels, len(lines))
    start = min((label.line for label in turns), default=0)
    last = max((number for number, line in enumerate(lines) if line.strip()), default=0)
    others = [
        label
        for label in labels
        if (label.speaker in ("system", "wanted") and label.line < start)
        or (label.speaker == "wanted" and (label.rank == 0 or label.line == last))
    ]
    return sorted(turns + others)


def _in_gaps(turns: list[_Label], labels: list[_Label], end: int) -> list[_Label]:
    """Where a speaker would speak twice running, a less sure label between is the other's turn."""
    # A conversation opens with the user and closes with the assistant.
    edges = [_Label(-1, "assistant", 0, False, ""), *turns, _Label(end, "user", 0, False, "")]
    gaps = [(one, other) for one, other in pairwise(edges) if one.speaker == other.speaker]
    found = []
    for one, other in gaps:
        missing = "user" if one.speaker == "assistant" else "assistant"
        between = labels[bisect(labels, (one.line + 1,)) : bisect(labels, (other.line,))]
        found += [label for label in between if label.speaker == missing and label.rank < _VAGUE][:1]
    return found
