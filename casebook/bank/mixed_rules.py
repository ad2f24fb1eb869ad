"""One cell that holds several rules, of one kind or of both: where it splits, and which side each is on."""

import re
from functools import lru_cache

from msgspec import Struct

from casebook.bank.list_cells import literal_of
from casebook.bank.rule_cells import unmarked
from casebook.cases.case import APP_PREFIXES, MECHANICAL_PREFIXES
from casebook.cases.rule_text import split_weight
from casebook.cases.values import format_number

_BY_CODE = MECHANICAL_PREFIXES + APP_PREFIXES
_TURN = re.compile(r"turn ?\d+ ?[:：] ?|第 ?\w{1,2} ?轮 ?[:：] ?", re.I)
_NUMBER = re.compile(r"(?:^|(?<=[\s;；。，,:：.]))[(（]?(\d{1,2})(?:[)）、]|[.．](?!\d))\s*|([①-⑳])\s*")
_BRACKETED = r"""\([^()]*\)|（[^（）]*）|"[^"]*"|“[^“”]*”|`[^`]*`|「[^「」]*」"""
_BAN = (
    r"(?:(?:must|should|shall|may|can|does|do|will)(?: not|n['’]t| never)|cannot|can['’]t|never|avoids?)\b"
    r"|(?:绝|一定|千万)?(?:不得|不能|不可以|不可|不应该|不应当|不应|不要|不允许|不许|不准|禁止|严禁|切勿"
    r"|避免)"
)
_SUBJECT = (
    r"(?:(?:the )?(?:answer|response|reply|model|assistant|bot|agent|output|it) |回答中?|回复中?|答案中?"
    r"|模型)?"
)
# A comma or a full stop ends a rule only where the next one opens as a rule does.
_NEXT_RULE = (
    rf"(?:[,，]\s*(?:(?:and|but) |但是?|且|并且?)?|(?<=[a-z)])\.\s+|。| (?:and|but) )"
    rf"(?={_SUBJECT}(?:{_BAN}|must\b|should\b|missing\b|必须|需要|应当|应该|缺少))"
)
_BREAK = re.compile(rf"{_BRACKETED}|(?P<at>[;；]|{_NEXT_RULE})", re.I)
_SENTENCE_END = re.compile(r"。|(?<=[\w)]{2}[a-z)0-9])\. +(?=[A-Z])|(?<= [A-Z])\. +(?=Missing|Never|Must)")
_FORBIDDING = re.compile(rf"{_SUBJECT}(?:{_BAN})\s*[:：]?\s*(.*)", re.I)
_FAILING = re.compile(
    r"(?:if )?(.+?),? (?:(?:counts?|is counted|is treated|is considered|is scored) as|is|are|means|="
    r"|results in)"
    r" (?:an? )?(?:automatic |instant )?fail(?:ure|ed|ing)?"
    r"|(?:automatic |auto[- ])?fails?(?: if| when| on|:) (.+)"
    r"|(?:如果|若|如)?(.+?)[，,]?(?:则|即|就|均|都|一律|直接)*"
    r"(?:(?:算作?|视为|判定?为?|记为?)(?:失败|不通过|不合格|不及格|错误?|[0零]分)|不得分|不给分|一票否决"
    r"|(?<=[则即])(?:失败|不通过|不合格))",
    re.I,
)
_LACKING = re.compile(
    rf"{_SUBJECT}(?:(?:is )?missing|omit(?:s|ting)?|omission of|lack(?:s|ing)?(?: of)?|leav(?:es?|ing) out"
    r"|fail(?:s|ing|ure) to|without|no|not|(?:does not|doesn['’]t))\b\s*(.+)"
    rf"|{_SUBJECT}(?:缺少|缺失|缺乏|遗漏|漏掉|漏答|没有|没|未能|未|不(?=[提说给包含]))了?(.+)"
    r"|(.+?)(?: is missing| is omitted|缺失|遗漏)",
    re.I,
)
_HEADING = re.compile(
    r"(?:(?P<ban>must not(?: include| mention)?|forbidden|don['’]ts?|red lines?|禁止项?|红线|扣分[项点]"
    r"|不得|不能包含)"
    r"|must(?: include| mention)?|required|dos?|得分点|要点|必须(?:包含|提到)?)\s*[:：]\s*(?P<rest>.*)",
    re.I,
)
_GRADE = re.compile(
    r"\W*(?:score\s*)?(?:\d{1,3}(?:[-–~]\d{1,3})?\s*(?:分|points?|pts?)?|excellent|good|fair|poor|pass"
    r"|partial"
    r"|优秀?|良好?|合格|差)\s*(?:[:：=]|[-–—] )",
    re.I,
)
_UNSURE = re.compile(
    r"\b(?:fails?|failure|unacceptable|forbidden|prohibited|not allowed|penali[sz]e\w*|deduct\w*|optional\w*"
    r"|bonus|acceptable|nice to have|need not|not required|either way|is (?:fine|ok|okay|wrong))\b|^may\b"
    r"|算失败|判错|扣\d*分|加分|可选|可以不|允许|也可|亦可|均可|不要求|不必|不扣分|不算",
    re.I,
)
# Chinese has no spaces within a phrase.
_BETWEEN_KEYWORDS = r"[|｜／、，]|,(?!\d{3}\b)|(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])"
_NAMING = re.compile(r"(?:^|[_ ])(?:id|type|category|kind|axis|source|importance|severity)$|Id$")
_NEGATING = re.compile(r"(?:must[-_ ]?)?not[-_ ]|forbid|exclude", re.I)
_WORDINGS = ("aliases", "synonyms", "any_of", "any", "alternatives", "variants")
_EXCEPTION = re.compile(r"\b(?:unless|except|but|instead)\b|除非|但|而[应要是]", re.I)


class Clause(Struct, frozen=True):
    text: str
    forbids: bool = False
    doubt: str | None = None  # the end of a sentence that starts with the clause


@lru_cache(maxsize=1024)
def split_rules(cell: str) -> tuple[Clause, ...]:
    pieces = [sentence for piece in _pieces(cell) for sentence in _sentences(piece)]
    if sum(bool(_GRADE.match(piece)) for piece in re.split(r"[\n;；。]|\. ", cell)) > 1:
        text = "Earns the top grade of this scale: " + " ".join(cell.split())
        return (Clause(text, doubt="is a scale of grades, so only its top grade passes"),)
    clauses, under_ban = [], False
    for piece in pieces:
        if heading := _HEADING.fullmatch(piece):
            under_ban, piece = bool(heading["ban"]), unmarked(heading["rest"]) if heading["rest"] else ""
        if piece:
            clauses.append(_clause(piece, under_ban))
    return tuple(clauses)


def split_list(cell: str, *, keywords: bool) -> list[str]:
    """Rules of one kind. A list of `keywords` splits at commas too."""
    pieces = _pieces(cell, semicolons_only=True)
    if len(pieces) != 1 or cell.startswith("[") or pieces[0].startswith(_BY_CODE):
        return pieces
    marks = _BETWEEN_KEYWORDS if keywords else r"[|｜／]"
    return [part.strip() for part in re.split(marks, pieces[0]) if part.strip()]


def split_choices(cell: str) -> list[str]:
    """One rule that any of the keywords meets, or one for each of several lists of them."""
    listed, parts = literal_of(cell), split_list(cell, keywords=True)
    if isinstance(listed, list) and any(isinstance(each, list) for each in listed):
        return parts
    return [_item(parts)] if parts else []


def _pieces(cell: str, *, semicolons_only: bool = False) -> list[str]:
    listed = literal_of(cell)
    if isinstance(listed, list):
        return [text for each in listed if (text := _item(each))]
    pieces = []
    for line in filter(None, map(str.strip, cell.splitlines())):
        if unmarked(line).startswith(_BY_CODE):  # a pattern may hold a semicolon
            pieces.append(unmarked(line))
            continue
        for part in _numbered(line):
            start = 0
            for found in _BREAK.finditer(part):
                if found["at"] and (not semicolons_only or found["at"] in ";；"):
                    pieces.append(part[start : found.start()])
                    start = found.end()
            pieces.append(part[start:])
    tidy = (piece if piece.startswith(_BY_CODE) else piece.strip(" \t,，。") for piece in pieces)
    return [unmarked(piece) for piece in tidy if any(map(str.isalnum, piece))]


def _sentences(piece: str) -> list[str]:
    """Sentences stay together as one rule, unless one of them forbids something."""
    parts = [part for part in _SENTENCE_END.split(piece) if part.strip()]
    mixed = any(_FAILING.fullmatch(part.rstrip(". ")) or _FORBIDDING.match(part) for part in parts[:200])
    return parts if mixed and not piece.startswith(_BY_CODE) else [piece]


def _item(item: object) -> str:
    """A list's item may be a list of other wordings, or an object with the rule's words and its points."""
    if isinstance(item, list):
        wordings = list(dict.fromkeys(filter(None, (str(each).strip() for each in item))))
        return "Says at least one of: " + " / ".join(wordings) if wordings[1:] else "".join(wordings)
    if not isinstance(item, dict):
        return "" if item is None else str(item).strip()
    texts = (value for key, value in item.items() if isinstance(value, str) and not _NAMING.search(str(key)))
    others = [each for key in _WORDINGS if isinstance(item.get(key), list) for each in item[key]]
    text = _item([max(texts, key=len, default=""), *others])
    text = text or ", ".join(f"{key}: {value}" for key, value in item.items())
    points = item.get("points", item.get("weight"))
    if not isinstance(points, int | float):
        return f"Never: {text}" if _NEGATING.match(str(item.get("type"))) else text
    return f"{'Never: ' if points < 0 else ''}{text} (weight {format_number(abs(points))})"


def _numbered(line: str) -> list[str]:
    """Only 1, 2, 3 in order are numbering: `within 2. Then` is not."""
    marks: list[re.Match[str]] = []
    for mark in _NUMBER.finditer(line):
        if (int(mark[1]) if mark[1] else ord(mark[2]) - ord("①") + 1) == len(marks) + 1:
            marks.append(mark)
    edges = [0, *(at for mark in marks for at in mark.span()), len(line)]
    parts = [line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return parts if len(marks) > 1 and all(len(part.strip()) > 1 for part in parts[1:]) else [line]


def _clause(piece: str, under_ban: bool) -> Clause:
    if (turn := _TURN.match(piece)) and not _TURN.match(piece, turn.end()):
        clause = _clause(piece[turn.end() :], under_ban)
        return Clause(turn[0] + clause.text, clause.forbids, clause.doubt)
    if piece.startswith(_BY_CODE):
        return Clause(piece, under_ban)
    text, weight = split_weight(piece)
    note = "" if weight is None else f" (weight {format_number(weight)})"
    text = text.rstrip(". ")
    if failing := _FAILING.fullmatch(text):
        cause = _said(failing)
        lacking = _LACKING.fullmatch(cause)
        if lacking:
            return Clause(_said(lacking) + note)
        doubt = (
            "may be several rules, and is read as one must-not rule" if re.search("[,，]", cause) else None
        )
        return Clause(cause + note, forbids=True, doubt=doubt)
    if (ban := _FORBIDDING.fullmatch(text)) and ban[1]:
        doubt = "has an exception, and is read as one must-not rule" if _EXCEPTION.search(ban[1]) else None
        return Clause(ban[1] + note, forbids=True, doubt=doubt)
    if under_ban and not re.match(rf"{_SUBJECT}(?:must\b|should\b|必须|应|需)", text, re.I):
        return Clause(text + note, forbids=True)
    doubt = "is read as something that every answer must do" if _UNSURE.search(text) else None
    return Clause(text + note, doubt=doubt)


def _said(found: re.Match[str]) -> str:
    return next(filter(None, found.groups())).strip(" :：")
