"""The colours and cell styles that casebook's tabs share. Colour always comes with a word."""

from msgspec.structs import replace

from casebook.sheets.protocol import Style

TITLE = Style(bold=True, size=14, color="1F2A44")
LEAD = Style(bold=True, size=11, color="1F2A44")
LINE = Style(color="1F2A44")
CAUTION = Style(color="9A5B00", italic=True)
FAINT = Style(color="6B7280", size=9)
GUIDE = Style(bold=True, color="2563A8")
LINK = Style(color="1D5FB0", underline=True)
HEADER = Style(bold=True, color="FFFFFF", fill="1F2A44", wrap=True, border=True)
INPUT_HEADER = replace(HEADER, fill="2563A8")
TEXT = Style(wrap=True, border=True)
NAME = replace(TEXT, bold=True)
MUTED = replace(TEXT, color="6B7280")
NUMBER = Style(border=True, align="center")
RATE = replace(NUMBER, percent=True, bold=True)
ATTENTION = replace(TEXT, color="7A4A00", fill="FFF4D6")
INPUT = replace(TEXT, fill="EEF5FD")

_GOOD = Style(bold=True, color="14632F", fill="DCF3E3", wrap=True, border=True, align="center")
_BAD = replace(_GOOD, color="A31D1D", fill="FBE0E0")
_OPEN = replace(_GOOD, color="7A4A00", fill="FFF4D6")
_ASIDE = replace(_GOOD, color="4B5563", fill="ECEEF1")
BADGES = {
    "pass": _GOOD,
    "fail": _BAD,
    "undecided": _OPEN,
    "flaky": _OPEN,
    "ungraded": _ASIDE,
    "excluded": _ASIDE,
    "fixed": replace(_GOOD, color="FFFFFF", fill="1E7B3C"),
    "broke": replace(_BAD, color="FFFFFF", fill="B42323"),
}
