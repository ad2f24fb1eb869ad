"""Numbers, dates, yes and no, and lists as people type them.

Each parser raises a `CasebookError` that holds only the fix. The caller knows the place.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date

import msgspec

from casebook.cases.categories import parse_category
from casebook.errors import CasebookError
from casebook.text import tidy_number

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f\u00ad"))
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]{1,3})?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,.' ’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,]0+)?")
_YES = "yes y true t 1 on enabled checked ✓ ✔ ☑ ✅ √ 是 真 对 启用 开 开启 wahr vrai verdadero ja oui sí"
_NO = "no n false f 0 off disabled unchecked ✗ ✘ ☐ ❌ × 否 假 不 禁用 停用 关 关闭 falsch faux falso nein non"
_SWITCH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_MILLISECONDS = {"": 1, "ms": 1, "毫秒": 1, "s": 1000, "sec": 1000, "seconds": 1000, "秒": 1000}
_MEGABYTES = {"": 1, "m": 1, "mb": 1, "mib": 1, "g": 1024, "gb": 1024, "gib": 1024}
_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_CLOCK = re.compile(r"[t ,](?:at )?(?:[上下]午 ?)?[0-9]{1,2}:[0-9]{2}.*", re.DOTALL)
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:星期|周).")
_DATE_FIX = "Write a date as year-month-day, such as 2026-03-31."


def plain(text: str) -> str:
    """Lower case and half width, without invisible characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE).replace("−", "-")
    return text.strip().casefold()


def trimmed(text: str) -> str:
    """A name without the spaces and invisible characters that pasting leaves around it."""
    return text.strip().strip("\u200b\u200e\u200f\u2060\ufeff").strip()


def format_number(number: float) -> str:
    return str(tidy_number(number))


def parse_decimal(text: str, fix: str) -> float:
    """A number with a decimal point or a decimal comma."""
    digits = plain(text)
    if not _DECIMAL.fullmatch(digits):
        raise CasebookError(fix)
    if "," in digits and _THOUSANDS.fullmatch(digits):
        whole, fraction = digits.replace(",", ""), digits.replace(",", ".")
        raise CasebookError(f"That could be {whole} or {fraction}. Write the one that you mean.")
    number = float(digits.replace(",", "."))
    if not math.isfinite(number):
        raise CasebookError(fix)
    return number


def parse_count(text: str, fix: str, scale: int = 1) -> int:
    """A whole number above 0, in which `2,000` and `2.000` can only be thousands."""
    digits = plain(text)
    grouped = _THOUSANDS.fullmatch(digits) if scale == 1 else None
    if grouped:
        digits = re.split("[.,]", digits.replace(grouped[1], ""))[0]
    number = round(parse_decimal(digits, fix) * scale, 6)
    if not 1 <= number <= 10**9 or number != int(number):
        raise CasebookError(fix)
    return int(number)


def parse_time_limit(text: str) -> int:
    return _with_unit(text, _MILLISECONDS, "Write a whole number of milliseconds, such as 2000.")


def parse_memory_limit(text: str) -> int:
    return _with_unit(text, _MEGABYTES, "Write a whole number of megabytes, such as 256.")


def _with_unit(text: str, units: dict[str, int], fix: str) -> int:
    spelled = plain(text)
    unit = max((unit for unit in units if spelled.endswith(unit)), key=len)
    return parse_count(spelled.removesuffix(unit), fix, units[unit])


def parse_tolerance(text: str) -> float:
    fix = "Write a small number, such as 0.001 or 1e-6."
    number = parse_decimal(text, fix)
    if not 0 <= number <= 1e9:
        raise CasebookError(fix)
    return number


def parse_pass_score(text: str) -> float:
    """`80`, `80%` and `0.8` are all 80."""
    spelled = plain(text)
    digits = spelled.removesuffix("%").removesuffix("分").removesuffix("/100")
    number = parse_decimal(digits, "Write a number, such as 80 or 80%.")
    if not 0 <= number <= 100:
        raise CasebookError("Write a number from 0 to 100, such as 80.")
    return round(number * 100, 10) if number <= 1 and digits == spelled else number


def format_pass_score(score: float) -> str:
    """A bare 1 would read back as 100."""
    return format_number(score) + ("%" if 0 < score <= 1 else "")


def parse_switch(text: str) -> bool:
    switch = _SWITCH.get(re.sub(r"(?<=[01])[.,]0+$", "", plain(text)))
    if switch is None:
        raise CasebookError("Write yes or no.")
    return switch


def parse_failure_category(text: str) -> str:
    category = parse_category(text)
    if category is None:
        raise CasebookError("Write Facts, Relations, Procedures or Meta, or leave it blank.")
    return category


def parse_tags(text: str) -> tuple[str, ...]:
    """Tags between commas, semicolons or line breaks, or a JSON list."""
    if text.isalnum():
        return (text,)
    parts = re.split(r"[,;|，；、\n]", text)
    if text.startswith("["):
        try:
            parts = msgspec.json.decode(text, type=list[str])
        except msgspec.MsgspecError:
            parts = [part.strip(" []'\"") for part in parts]
    return tuple(dict.fromkeys(filter(None, map(trimmed, parts))))


def parse_date(text: str, day_first: bool | None = None) -> date:
    """A date in any usual spelling. `03/04/2026` is read only when `day_first` is known."""
    words = _date_words(text)
    try:
        year, month, day = _named_month(words) or _numbered_month(words, text, day_first)
        return date(year, month, day)
    except (ValueError, OverflowError):
        raise CasebookError(_DATE_FIX) from None


def day_comes_first(column: Iterable[str]) -> bool | None:
    """What a column's other dates, such as 31/03/2026, show of its order. None if they do not agree."""
    orders = set()
    for text in column:
        found = re.match(r"([0-9]{1,2})[/.-]([0-9]{1,2})[/.-][0-9]{2}", plain(text))
        if found and max(int(found[1]), int(found[2])) > 12:
            orders.add(int(found[1]) > 12)
    return orders.pop() if len(orders) == 1 else None


def _date_words(text: str) -> list[str]:
    spelled = _WEEKDAY.sub("", _CLOCK.sub("", plain(text)))
    if re.fullmatch("[0-9]{8}", spelled):
        return [spelled[:4], spelled[4:6], spelled[6:]]
    if re.fullmatch(r"[3-6][0-9]{4}(?:[.,][0-9]+)?", spelled):
        raise CasebookError("That looks like a date that lost its format. Format the cell as a date.")
    words = re.findall("[0-9]+|[a-z]+", spelled)
    return [word for word in words if word not in ("st", "nd", "rd", "th", "of")]


def _named_month(words: list[str]) -> tuple[int, int, int] | None:
    names = [word for word in words if word in _MONTH]
    if len(names) != 1:
        return None
    day, year = (word for word in words if word not in names)
    if len(day) == 4:
        day, year = year, day
    return _year(year), _MONTH[names[0]], int(day)


def _numbered_month(words: list[str], text: str, day_first: bool | None) -> tuple[int, int, int]:
    first, second, third = map(int, words)
    if len(words[0]) == 4 or "年" in text:
        return _year(words[0]), second, third
    if len(words[2]) != 4 and day_first is None and max(first, second) <= 12:
        raise CasebookError(f"The order of its day, month and year is unclear. {_DATE_FIX}")
    year = _year(words[2])
    if first > 12 or first == second:
        return year, second, first
    if second > 12:
        return year, first, second
    if day_first is None and "." not in text:  # with dots, the day comes first wherever they are usual
        readings = date(year, first, second), date(year, second, first)
        raise CasebookError("That could be {} or {}. Write the one that you mean.".format(*readings))
    return (year, first, second) if day_first is False else (year, second, first)


def _year(word: str) -> int:
    if len(word) == 2:
        return int(word) + (2000 if int(word) < 70 else 1900)
    if len(word) != 4:
        raise CasebookError(_DATE_FIX)
    return int(word)
