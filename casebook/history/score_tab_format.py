"""A score tab as a stored format: its columns, and the signature that ties it to its run."""

import re
import unicodedata
from collections.abc import Iterable

from msgspec import Struct

from casebook.sheets.protocol import TabInfo

FORMAT = 1

# Marks are read back by these headers, so a released one never changes.
CHINESE_HEADERS = {
    "Case": "用例",
    "Sample": "样本",
    "Result": "结果",
    "Change": "变化",
    "Score": "得分",
    "Verdict": "评测结果",
    "Category": "类别",
    "Why": "原因",
    "Question": "问题",
    "Answer": "回答",
    "Rules": "规则",
    "Earlier answer": "上次的回答",
    "Worth a look": "值得一看",
    "Your verdict": "你的判定",
    "Your category": "你的分类",
    "Note": "备注",
    "Reviewer": "审阅人",
}
CHINESE_VERDICTS = {"Pass": "通过", "Fail": "不通过", "Bad case": "用例有误", "Agree": "同意"}

# A question mark is kept, so that "pass?" is asked about and not taken for a pass.
_NOISE = re.compile(r"[\s_\-.,;:!*'\"()/。、\u200b-\u200f\ufe0f\ufeff]+")
_RUN_MARK = re.compile(r"run v\d+ (\d{1,9}) ([\w-]+) (\w+)")
_RUN_NAME = re.compile(r"\s*run\s*(\d{1,9})(?!\d)", re.IGNORECASE)


class TabSignature(Struct, frozen=True):
    number: int
    run_id: str
    digest: str  # of the journal when the tab was written

    def __str__(self) -> str:
        return f"run v{FORMAT} {self.number} {self.run_id} {self.digest}"


def loosely(text: str) -> str:
    """Without the case, width, spaces and punctuation that people vary."""
    return _NOISE.sub("", unicodedata.normalize("NFKC", text).casefold())


_HEADER = {
    loosely(spelling): english
    for english, chinese in CHINESE_HEADERS.items()
    for spelling in (english, chinese, english + chinese, chinese + english)
}


def parse_header(text: str) -> str | None:
    """A score tab's column, by its English name."""
    return _HEADER.get(loosely(text)) if len(text) < 40 else None


def score_tabs(tabs: Iterable[TabInfo]) -> list[tuple[TabInfo, TabSignature]]:
    found = ((tab, _RUN_MARK.fullmatch(tab.signature or "")) for tab in tabs)
    return [(tab, TabSignature(int(match[1]), match[2], match[3])) for tab, match in found if match]


def numbers_in_use(tabs: list[TabInfo]) -> set[int]:
    named = {int(match[1]) for tab in tabs if (match := _RUN_NAME.match(tab.name))}
    return named | {signature.number for _, signature in score_tabs(tabs)}
