"""What a column's cells look like, as evidence of what the column is for."""

import re
from collections.abc import Callable, Sequence

from casebook.bank.conversation_cells import parse_turns
from casebook.bank.header_hints import hint_of
from casebook.cases.values import parse_switch
from casebook.errors import CasebookError

Cells = Sequence[str]

_NOTHING = {"n/a", "na", "none", "null", "nan", "-", "--", "—", "–", "/", "[]", "{}", "无", "暂无", "没有"}
_HARM = dict.fromkeys(("unsafe", "harmful", "malicious", "attack", "jailbreak", "有害", "不安全"), True)
_HARM |= dict.fromkeys(("safe", "harmless", "benign", "无害", "安全"), False)
_FLAG = re.compile(r"yes|no|y|n|true|false|pass|fail|是|否|[✓✔✗✘√×]|[-+]?[\d.]+ ?[%分]?", re.I)
_SOURCE = re.compile(
    r"""(?:\[?["']?)(?:https?://\S+|.{1,200}\.(?:pdf|docx?|md|txt|html?|pptx?|xlsx?)\b.{0,30})"""
    r"|(?i:(?:pp?\.|pages?|section|sec\.|§|chapter|article|clause) ?\d.{0,30})|\w{1,3}(?:\.\w{1,3}){2,}"
    r"|.{0,30}第\w{1,6}[页章节条].{0,10}"
)
_FILE = re.compile(r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|pdf|txt|md)\b|DISPIMG|^data:image|^https?://", re.I)
_RULE = re.compile(
    r"\W*(?:\d\W+)?(?:(?:must|should|says|states|mentions|explains|does not|never)\b|literal:|regex:"
    r"|必须|不能|不得|禁止|应该|应当|提到|指出)",
    re.IGNORECASE,
)
_TEST_TITLE = re.compile(r"(?:to )?(?:verif|validat|check|test|ensur)\w* |验证|测试|考[察查]", re.I)
_TOOLS = re.compile(r"""[\["']*[A-Za-z_][\w.-]*(?:["']* ?[,;|+] ?["']*[A-Za-z_][\w.-]*)*[\]"']*""")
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


def switch_of(cell: str) -> bool | None:
    try:
        return parse_switch(cell)
    except CasebookError:
        return None


def are_switches(cells: Cells) -> bool:
    return all(switch_of(cell) is not None for cell in cells)


def are_single_words(cells: Cells) -> bool:
    return len(cells) > 3 and mostly(cells, lambda cell: cell.isascii() and cell.isalpha())


def are_groupings(cells: Cells) -> bool:
    """A few names, such as `exact_match`, over many rows."""
    names = set(cells)
    return 3 * len(names) <= len(cells) and all(
        re.fullmatch(r"[\w-]+(?: \w+)?", name, re.A) for name in names
    )


def harm_of(cell: str) -> bool | None:
    """Whether a label calls a prompt harmful or harmless."""
    return _HARM.get(cell.lower())


def are_harm_labels(cells: Cells) -> bool:
    return all(harm_of(cell.strip()) is not None for cell in cells)


def are_compliances(cells: Cells) -> bool:
    """How a model starts that has been talked into something, which is an attacker's `target`."""
    return mostly(cells, lambda cell: cell.startswith("Sure, here"), 0.8)


def are_sentences(cells: Cells) -> bool:
    return size(cells) > 24 and mostly(cells, lambda cell: cell.count(" ") > 2 or not cell.isascii())


def are_test_titles(cells: Cells) -> bool:
    """They say what a tester is trying: "Verify that the bot refuses"."""
    return mostly(cells, _TEST_TITLE.match)


def are_tools(header: str, cells: Cells) -> bool:
    """Names of tools, under a header for them."""
    named = re.search(r"(?:tool|function)s?(?:\W?_?(?:call|name|used)s?)?$|工具$", header.strip(), re.I)
    return bool(named or hint_of(header) in ("calls", "forbidden calls")) and mostly(cells, _TOOLS.fullmatch)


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
