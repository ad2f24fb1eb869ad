"""A number as its cell shows it. Dates and times come out as ISO 8601, whatever their format."""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

# Formats that a workbook may use without spelling them out. Dates vary by country, and all read alike here.
BUILT_IN = (
    {1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"}
    | {12: "# ?/?", 13: "# ??/??", 22: "y-m-d h:m", 46: "[h]:mm:ss", 48: "##0.0E+0"}
    | dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)")
    | dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)")
    | dict.fromkeys((14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58), "y-m-d")
    | dict.fromkeys((18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56), "h:m:s")
)
_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]?|[\\_*].|general|am/pm|a/p|e[+-]|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.I)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_LONGEST_CODE = 255
_EXACT = Context(prec=1200, rounding=ROUND_HALF_UP)
_DAY = 86_400


class _Section(Struct, frozen=True):
    tokens: tuple[str, ...]
    condition: tuple[str, float] | None
    date: bool
    time: bool
    elapsed: bool


def general(number: float) -> str:
    """To the 15 digits that spreadsheets keep, so that 0.1 + 0.2 reads as 0.3."""
    return "0" if number == 0 else f"{number:.15g}".upper()


def shown(number: float, code: str, dates_from_1904: bool = False) -> str:
    if code == "General" or not math.isfinite(number) or len(code) > _LONGEST_CODE:
        return general(number)
    section, signed = _section_for(number, _sections(code))
    if section.date or section.time or section.elapsed:
        return _moment(number, section, dates_from_1904)
    text = _number(abs(number), list(section.tokens)).strip()
    # A format that hides its number must not make a filled cell pass for a blank one.
    return ("-" if signed and number < 0 else "") + text if text else general(number)


def iso_text(stored: str) -> str:
    """A date that is stored as ISO 8601, in the same spelling as one that is stored as a number."""
    try:
        return _iso_moment(datetime.fromisoformat(stored).replace(tzinfo=None))
    except ValueError:
        return stored


def _iso_moment(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").removesuffix("T00:00:00")


def _duration(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@lru_cache(maxsize=512)
def _sections(code: str) -> list[_Section]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_section(group) for group in groups[:3] if "@" not in group] or [_section(["General"])]


def _section(tokens: list[str]) -> _Section:
    letters = {token.lower() for token in tokens}
    elapsed = any(map(_ELAPSED.fullmatch, tokens))
    time = bool(letters & {"h", "s"})
    date = bool(letters & {"y", "d"}) or ("m" in letters and not time and not elapsed)
    conditions = [(found[1], float(found[2])) for found in map(_CONDITION.fullmatch, tokens) if found]
    return _Section(tuple(tokens), conditions[0] if conditions else None, date, time, elapsed)


def _section_for(number: float, sections: list[_Section]) -> tuple[_Section, bool]:
    """The section that applies, and whether a minus sign is ours to add."""
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition or _COMPARISONS[section.condition[0]](number, section.condition[1]):
                return section, "-" not in map(_literal, section.tokens)
    if number < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2 if number == 0 and len(sections) > 2 else 0], True


def _moment(number: float, section: _Section, dates_from_1904: bool) -> str:
    if not 0 <= number < 2_957_000:
        return general(number)
    seconds = round(number * _DAY)
    if not section.date:
        return _duration(seconds if section.elapsed else seconds % _DAY)
    # Excel counts a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if dates_from_1904 else datetime(1899, 12, 30 if number >= 60 else 31)
    moment = epoch + timedelta(seconds=seconds)
    return _iso_moment(moment) if section.time else moment.date().isoformat()


def _number(number: float, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(general(number) if token.lower() == "general" else _literal(token) for token in tokens)
    if "/" in tokens[places[0] : places[-1] + 2]:
        return _fraction(number, tokens)
    value = Decimal(general(number)).scaleb(2 * tokens.count("%"))
    for index, token in enumerate(tokens):
        if token.lower() in ("e+", "e-"):
            return _scientific(value, tokens[:index], token, tokens[index + 1 :])
    after = "".join(tokens[places[-1] + 1 :])
    thousands = len(after) - len(after.lstrip(","))
    return _fixed(value.scaleb(-3 * thousands), tokens, grouped="," in tokens[places[0] : places[-1]])


def _split_at_point(tokens: list[str]) -> tuple[list[str], list[str]]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point:]


def _rounded(value: Decimal, tokens: list[str]) -> Decimal:
    decimals = sum(token in _DIGITS for token in _split_at_point(tokens)[1])
    return value.quantize(Decimal(1).scaleb(-decimals), context=_EXACT)


def _fixed(value: Decimal, tokens: list[str], grouped: bool = False) -> str:
    before, after = _split_at_point(tokens)
    whole, _, decimals = f"{_rounded(value, tokens):f}".partition(".")
    digits = iter(decimals.rstrip("0"))
    rest = (next(digits, "0" * (token == "0")) if token in _DIGITS else _literal(token) for token in after)
    return _whole(whole.lstrip("0"), before, grouped) + "".join(rest)


def _whole(digits: str, tokens: list[str], grouped: bool) -> str:
    """Digits fill the places from the right, and the first place takes all that are left over."""
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    parts = ["" if token in _DIGITS else _literal(token) for token in tokens]
    if not places:
        return "".join(parts) + digits
    digits = digits.zfill(tokens.count("0"))
    if grouped:
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    else:
        for index in reversed(places[1:]):
            digits, parts[index] = digits[:-1], digits[-1:]
    parts[places[0]] = digits
    return "".join(parts)


def _scientific(value: Decimal, mantissa: list[str], marker: str, exponent: list[str]) -> str:
    step = max(1, sum(token in _DIGITS for token in _split_at_point(mantissa)[0]))
    power = value.adjusted() // step * step if value else 0
    if _rounded(value.scaleb(-power), mantissa) >= 10**step:
        power += step
    sign = "-" if power < 0 else marker[1].strip("-")
    return (
        _fixed(value.scaleb(-power), mantissa) + marker[0] + sign + _whole(str(abs(power)), exponent, False)
    )


def _fraction(number: float, tokens: list[str]) -> str:
    above, _, below = "".join(tokens).partition("/")
    mixed = re.search(r"[0#?][^0#?]+[0#?]", above)
    whole, rest = divmod(Fraction(number), 1) if mixed else (0, Fraction(number))
    if given := re.match(r"[1-9]\d*", below):
        denominator = int(given[0])
    else:
        places = max(1, sum(map(below.count, _DIGITS)))
        denominator = rest.limit_denominator(10**places - 1).denominator
    numerator = round(rest * denominator)
    if mixed and numerator in (0, denominator):
        return str(whole + numerator // denominator)
    return f"{whole or ''} {numerator}/{denominator}"


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*,":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")
