"""The options of a multiple-choice row, from a column each or from one cell, and how keys name them."""

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS
from typing import Literal, NamedTuple

import msgspec

from casebook.bank.headers import squeezed
from casebook.bank.list_cells import literal_of
from casebook.cases.choices import named_by_letter, named_by_text, right_letters
from casebook.cases.values import plain
from casebook.errors import CasebookError

KeyStyle = Literal["letters", "texts", "from 0", "from 1"]

_WORD = (
    r"(?:options?|opt|op|choices?|answers?|ans|alternative|alternativa|opcion|opción|ending|选项|備選|备选"
    r"|答案|選項|選択肢|选择|备选答案|答案选项|选项内容|opção|opcao|вариант|보기|선택지"
    r"|answer ?(?:option|choice))"
)
_HEADER = re.compile(
    rf"(?:{_WORD}|q)?([a-z])(?:{_WORD}|项|text)??|{_WORD}(\d{{1,2}}|[一二三四五六七八九])(?:text)?"
)
_LABEL = re.compile(
    r"(?:(?<![A-Za-z0-9])[(（]?([A-ZＡ-Ｚ])[.．、:：)）]|(?:^|(?<=\s))[(（]?([a-z])[.)）])\s*"
)
_BEFORE_MARK = re.compile(rf"{_WORD}[ _]?(?=(?:[a-z]|[0-9]{{1,2}})$)", re.I)
_AGREEING = 0.8


class OptionMark(NamedTuple):
    mark: str
    stem: str  # the rest of the header


def option_mark(header: str) -> OptionMark | None:
    """The letter or number in a header such as `A`, `选项B` or `option 3 (optional)`."""
    name = squeezed(re.sub(r"[(（][^()（）]{2,}[)）]", "", header))
    found = _HEADER.fullmatch(name)
    if found is None or name in ("options", "choices", "answers", "alternatives", "opts", "ans"):
        return None
    start, end = found.span(1 if found[1] else 2)
    mark = name[start:end]
    number = "一二三四五六七八九".find(mark) + 1
    return OptionMark(str(number) if number else mark, name[:start] + name[end:])


def options_of(cells: Sequence[str]) -> tuple[str, ...]:
    """From one cell, or from a cell each. Letters that they were typed with are dropped."""
    options = _unlabelled(_listed(cells[0].strip()) if len(cells) == 1 else [cell.strip() for cell in cells])
    while options and not options[-1]:
        options.pop()
    if len(options) > len(LETTERS):
        raise CasebookError(f"There are {len(options)} options, and the limit is {len(LETTERS)}.")
    return tuple(options)


def _listed(cell: str) -> list[str]:
    found = literal_of(cell)
    if isinstance(found, dict):
        found = found.get("text", [found[key] for key in sorted(found, key=str)])
    if isinstance(found, list):
        return [str(each.get("text", each) if isinstance(each, dict) else each).strip() for each in found]
    labels = _labels_in(cell)
    if len(labels) > 1 and labels[0].start() == 0:
        ends = [label.start() for label in labels[1:]] + [len(cell)]
        return [cell[at.end() : end].strip().rstrip(";；|,， ") for at, end in zip(labels, ends, strict=True)]
    separator = next((each for each in ("\n", "|", "；", ";", " / ", "、", "，", ", ") if each in cell), "\n")
    return [part.strip() for part in cell.split(separator) if part.strip()]


def _labels_in(text: str) -> list[re.Match[str]]:
    labels: list[re.Match[str]] = []
    for label in _LABEL.finditer(text):
        if _letter(label) == LETTERS[len(labels) :][:1]:
            labels.append(label)
    return labels


def has_lettered_options(text: str) -> bool:
    return len(_labels_in(text)) > 1


def _letter(label: re.Match[str]) -> str:
    return plain(label[1] or label[2]).upper()


def _unlabelled(options: list[str]) -> list[str]:
    """Only if every one has its own letter: `C. elegans` alone is a worm."""
    bare = []
    for letter, option in zip(LETTERS, options, strict=False):
        label = _LABEL.match(option)
        if option and not (label and _letter(label) == letter and option[label.end() :]):
            return options
        bare.append(option[label.end() :] if label else option)
    return bare + options[len(bare) :]


def format_options(options: Sequence[str]) -> str:
    """The cell that reads back as these options."""
    lines = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, options, strict=False))
    return lines if options_of([lines]) == tuple(options) else msgspec.json.encode(options).decode()


def key_style(rows: Sequence[tuple[str, Sequence[str]]], first_mark: str | None) -> KeyStyle | None:
    """How a column's keys name their rows' options, or None if they do not, or could count from 0 or 1."""
    rows = [(key, options) for key, options in rows if key and len(options) > 1]
    letters = sum(bool(named_by_letter(_bare(key), options)) for key, options in rows)
    if rows and letters == len(rows):
        return "letters"
    texts = sum(bool(named_by_text(key, options)) for key, options in rows)
    if rows and texts == len(rows):
        return "texts"
    numbers = [(each, len(options)) for key, options in rows for each in _numbers(key) or [-1]]
    from_0 = all(0 <= number < count for number, count in numbers)
    from_1 = all(0 < number <= count for number, count in numbers)
    if from_0 and from_1:
        from_0, from_1 = first_mark == "0", first_mark == "1"
    if rows and (from_0 or from_1):
        return "from 0" if from_0 else "from 1"
    named = sum(bool(right_letters(key, options)) for key, options in rows)
    return None if not rows or named < _AGREEING * len(rows) else "texts" if texts > letters else "letters"


def _bare(key: str) -> str:
    """A key may repeat its option's header, as in `option_b` and `Option 2`."""
    word = _BEFORE_MARK.match(key)
    return key[word.end() :].upper() if word else key


def _numbers(key: str) -> list[int]:
    parts = re.split(r"[\s,，;、]+", _bare(key).strip("[] "))
    return [int(part) for part in parts] if all(re.fullmatch("[0-9]{1,2}", part) for part in parts) else []


def plain_key(key: str, options: Sequence[str], style: KeyStyle | None) -> str:
    """The key as it was typed, or as letters where only its column shows what it means."""
    if style == "texts":
        letters = named_by_text(key, options)
    elif style in ("from 0", "from 1"):
        indexes = sorted({number - (style == "from 1") for number in _numbers(key)})
        letters = "".join(LETTERS[at] for at in indexes if 0 <= at < len(options))
    elif style == "letters":
        letters = named_by_letter(_bare(key), options)
    else:
        return key
    return letters if letters and letters != right_letters(key, options) else key
