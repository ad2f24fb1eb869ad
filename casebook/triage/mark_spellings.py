"""What colleagues type, in English or Chinese and however loosely, as verdicts."""

import re

from casebook.history.marks import MarkVerdict
from casebook.history.score_tab_format import loosely

_VERDICTS: dict[MarkVerdict, str] = {
    "pass": "pass passed passes pas p ok okay yes y true correct good ✓ ✔ √ ✅ 👍 "
    "通过 合格 及格 正确 对 是 过",
    "fail": "fail failed fails failure f no n false wrong incorrect notpass notok ✗ ✘ × ❌ 👎 "
    "不通过 未通过 没通过 不合格 不及格 失败 错误 错 不对 否 不过",
    "bad case": "badcase badquestion badtest brokencase invalid invalidcase exclude excluded "
    "用例有误 用例错误 用例无效 无效用例 坏用例 坏例 坏案例 题目有误 题目有问题 用例有问题 无效 排除 已排除",
}
_VERDICT = {word: verdict for verdict, words in _VERDICTS.items() for word in words.split()}
_AGREES = {"agree", "agreed", "iagree", "confirm", "同意", "认同", "确认", "agree同意", "同意agree"}
# Beside a failure, these may praise the answer or the verdict.
_EITHER_WAY = {"对", "正确"}
_TICKS = "✓✔√✅👍✗✘×❌👎"


def is_agreement(text: str) -> bool:
    return loosely(text) in _AGREES


def is_ambiguous_on_a_failure(text: str) -> bool:
    return loosely(text) in _EITHER_WAY


def parse_verdict(text: str) -> MarkVerdict | None:
    """None for anything that could be taken two ways, such as `bad` or `x`."""
    whole = loosely(text)
    if whole in _VERDICT:
        return _VERDICT[whole]
    parts = re.findall(rf"[a-z]+|[{_TICKS}]|[^a-z{_TICKS}]+", whole)  # as in `Pass 通过` or `✓ pass`
    verdicts = {_VERDICT.get(part) for part in parts}
    return verdicts.pop() if len(verdicts) == 1 else None
