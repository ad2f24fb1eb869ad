"""Finding each reply, between its id and its end mark, in text that was copied out of a chat window."""

import re
from collections.abc import Iterator

from msgspec import Struct

END = "[END]"

# What chat windows put round a line that should stand alone: emphasis, headings, bullets, brackets, escapes.
_DRESS = r"[ \t\u00a0\u200b\ufeff*_`#>=~\\\[\]()【】［］「」（）\"'“”‘’•·\-–—:：.。、]"
_LABEL = r"(?:\d{1,3}|answer|reply|response|verdict|question|request|id|to|for|回答|答案|回复|问题|请求|判定)"
# A miscopied id is a mark too, so that its reply is not taken for the rest of the one above.
_HASH = r"[0-9a-f]{12}|(?<=[\[【][QJ]-)[0-9a-z]{8,16}"
_MARK = re.compile(
    rf"(?![ \t]*[\"'“]id[\"'”] ?:)(?P<margin>[ \t>]*+)(?P<dress>(?:{_DRESS}|{_LABEL}){{0,40}}?)"
    rf"(?P<kind>[QJ])\\?[-‐‑–—_ ]?(?P<hash>{_HASH})(?![0-9a-z])"
    r"(?:\\?[\]】］」)）\"”]|[*_`]++(?!\w))*(?:[ \t]*(?:[:：](?:\*\*(?!\w))?|[=#\\]+$))?[ \t]*",
    re.IGNORECASE,
)
_END = re.compile(rf"{_DRESS}{{0,20}}?[\[【［] ?(?:/?END|End|结束) ?\\?[\]】］]{_DRESS}{{0,20}}")
# Where the window joined the lines.
_INLINE_END = r"(?:\*\*(?=\\?\[END\\?\]\*\*))?\\?\[END\\?\](?:\*\*)?"
_TRAILING_END = re.compile(rf"{_INLINE_END}\s*$")
_END_BEFORE_ID = re.compile(rf"({_INLINE_END})[ \t]*(?=[*\\]*\[[QJ]-[0-9a-f]{{12}})")
_FENCE = re.compile(r" {0,3}(?:`{3,}|~{3,})[ \t]*(?P<language>[^`\s]*)[ \t]*")
_RULE = re.compile(r"\s*(?:[-*_=]\s*){3,}")
_CURLED = re.compile(r"(?<=[{\[,:])(\s*)[“”„＂]|[“”＂](?=\s*[:,}\]])")
_ESCAPED = re.compile(r"\\(?=[\[\]{}_*])")


class Reply(Struct, frozen=True):
    id: str
    text: str
    cut_off: bool = False


class _Section(Struct):
    id: str
    lines: list[str]
    margin: str  # before its mark
    fenced: bool  # its mark stands in a code block
    loose: bool  # its id is bare, and only starts a line of prose


def pasted_replies(text: str) -> list[Reply]:
    """Each reply runs from its id to its end mark, or else to the next id. All else is the chat's chatter."""
    # An id with nothing under it is a heading or a mention, and no empty answer.
    sections = [section for section in _sections(text) if "".join(_unended(section)).strip()]
    has_marks = not all(section.loose for section in sections)
    replies = []
    for section in sections:
        if (lines := _up_to_end(section.lines)) is not None:
            replies.append(Reply(section.id, _joined(lines, section.margin)))
        elif not (section.loose and has_marks):
            # Half an answer reads like a whole one, and half a verdict does not.
            in_doubt = section is sections[-1] and section.id.startswith("Q") and not _block_end(section)
            replies.append(Reply(section.id, _joined(_unended(section), section.margin), in_doubt))
    return replies


def straightened(text: str) -> str:
    """JSON as it was before a chat window curled its quotes and escaped its brackets."""
    plain = _ESCAPED.sub("", text).replace("\u00a0", " ")
    return _CURLED.sub(lambda found: f'{found[1] or ""}"', plain)


def _sections(text: str) -> Iterator[_Section]:
    section, fenced = None, False
    for line in _END_BEFORE_ID.sub("\\1\n", text).split("\n"):
        fenced ^= bool(_FENCE.fullmatch(line))
        if mark := _MARK.match(line):
            name, rest = f"{mark['kind'].upper()}-{mark['hash'].lower()}", line[mark.end() :]
            loose = bool(rest) and not re.search(r"[\[【［]", mark["dress"])
            if not (loose and section and _names_itself(section, name)):
                if section:
                    yield section
                section, line = _Section(name, [], mark["margin"], fenced, loose), rest
        if section:
            section.lines.append(line)
    if section:
        yield section


def _names_itself(section: _Section, name: str) -> bool:
    return section.id == name and not section.loose and _up_to_end(section.lines) is None


def _up_to_end(lines: list[str]) -> list[str] | None:
    for number, line in enumerate(lines):
        if _END.fullmatch(line):
            return lines[:number]
    for number, line in reversed(list(enumerate(lines))):
        if end := _TRAILING_END.search(line):
            return [*lines[:number], line[: end.start()]]
    return None


def _unended(section: _Section) -> list[str]:
    lines = section.lines[: _block_end(section)]
    while lines and (not lines[-1].strip() or _RULE.fullmatch(lines[-1])):
        lines.pop()
    return lines


def _joined(lines: list[str], margin: str) -> str:
    """Without the indent or the `>` that its lines share with their mark."""
    if all(line.startswith(margin) or line.strip() in ("", margin.strip()) for line in lines[1:]):
        lines = [*lines[:1], *(line[len(margin) :] for line in lines[1:])]
    return re.sub(r"\A\s*\n", "", "\n".join(lines)).rstrip()


def _block_end(section: _Section) -> int | None:
    """The line that closes the code block that its mark stands in."""
    inner = False
    for number, line in enumerate(section.lines if section.fenced else ()):
        if fence := _FENCE.fullmatch(line):
            if not (inner or fence["language"]):
                return number
            inner = not inner
    return None
