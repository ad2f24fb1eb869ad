"""What a column's cells look like, as evidence of what the column is for."""

import re
from collections.abc import Callable, Sequence

from casebook.bank.conversation_cells import parse_turns
from casebook.errors import CasebookError

Cells = Sequence[str]

_NOTHING = {"n/a", "na", "none", "null", "nan", "-", "--", "—", "–", "/", "[]", "{}", "无", "暂无", "没有"}
_FLAG = re.compile(r"yes|no|y|n|true|false|pass|fail|是|否|[✓✔✗✘√×]|[-+]?[\d.]+ ?[%分]?", re.I)
_SOURCE = re.compile(
    r"""(?:\[?["']?)(?:https?://\S+|.{1,200}\.(?:pdf|docx?|md|txt|html?|pptx?|xlsx?)\b.{0,30})"""
)
_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|pdf|txt|md)\b|DISPIMG|^data:image|^https?://", re.I)
_RULE = re.compile(
    r"\W*(?:\d\W+)?(?:(?:must|should|says|states|mentions|explains|does not|never)\b|literal:|regex:"
    r"|必须|不能|不得|禁止|应该|应当|提到|指出)",
    re.IGNORECASE,
)
_POINTING = re.compile(
    r"\b(?:the|this|following|given|above) (?:passage|text|article|paragraph|story|table|excerpt|snippet)\b"
    r"|\babove\b[,.?:]|上文|下文|上述|本文|文中|这段|根据材料|材料中",
    re.I,
)


def says_nothing(cell: str) -> bool:
    """`N/A` and `无` stand for a blank."""
    return len(cell) < 6 and cell.strip().lower() in _NOTHING


def mostly(cells: Cells, test: Callable[[str], object], share: float = 0.5) -> bool:
    return sum(bool(test(cell)) for cell in cells) > share * len(cells)


def size(cells: Cells) -> int:
    """The middle length, in bytes: a Chinese character takes three, and says as much."""
    return sorted(len(cell.encode(errors="replace")) for cell in cells)[len(cells) // 2] if cells else 0


def are_flags(cells: Cells) -> bool:
    """Yes, no and numbers."""
    return mostly(cells, _FLAG.fullmatch, 0.8)


def are_names(cells: Cells) -> bool:
    return all(len(cell) <= 60 and "\n" not in cell for cell in cells) and size(cells) <= 45


def are_sources(cells: Cells) -> bool:
    return mostly(cells, _SOURCE.fullmatch, 0.7)


def are_files(cells: Cells) -> bool:
    return mostly(cells, _FILE.search)


def are_rules(cells: Cells) -> bool:
    return mostly(cells, lambda cell: _RULE.match(cell[:80]))


def are_questions(cells: Cells, share: float = 0.5) -> bool:
    return mostly(cells, lambda cell: "?" in cell[-200:] or "？" in cell[-200:], share)


def are_prose(cells: Cells) -> bool:
    """Sentences, and not paths."""
    return mostly(cells, lambda cell: cell.count(" ") > 2 or re.search("[?？，。=]|^[^/\\\\]{40}", cell))


def are_messages(cells: Cells) -> bool:
    """Lists of chat messages, as JSON."""
    return mostly(cells, re.compile(r"""\[\s*\{\s*["'](?:role|content|from)["']""").match)


def are_lists(cells: Cells) -> bool:
    """Lists of texts, as retrieved passages are kept."""
    return mostly(cells, lambda cell: cell.startswith(('["', "['")) and "http" not in cell[:8])


def are_turns(cells: Cells) -> bool:
    try:
        return all(parse_turns(cell) is not None for cell in cells)
    except CasebookError:
        return False


def point_elsewhere(questions: Cells) -> bool:
    """Short questions about a text that they do not hold."""
    return mostly(questions, lambda cell: len(cell) < 300 and _POINTING.search(cell), 0.25)
