"""What a header means, in any case, spacing and width, in English, Chinese or both."""

import re
from functools import lru_cache
from typing import Literal

from casebook.cases.values import plain

# The first Chinese spelling is the one that casebook writes.
_SPELLINGS = {
    "id": "case id, question id, 编号, 用例编号, 用例id, 问题id, 题目id, 问题编号, 题目编号",
    "user_input": "question, prompt, input, questions, user prompt, 问题, 题目, 用户输入, 用户问题, 提问",
    "system_prompt": "system, system message, 系统提示词, 系统提示",
    "conversation": "conversation history, earlier turns, 对话, 对话历史, 历史对话",
    "passage": "material, 材料, 阅读材料",
    "options": "choices, 选项",
    "attachments": "attachment, image, images, picture, pictures, 图片, 附件",
    "next_turns": "next turn, 后续提问",
    "tools": "工具",
    "expected": "reference, best answer, ground truth, expected answer, expected output, expected response, "
    "reference answer, 参考答案, 参考回答, 期望回答, 期望答案, 期望输出, 预期回答, 标准答案",
    "must_include": "must mention, must includes, must contain, 必须包含, 必须提到, 必须提及",
    "must_not_include": "must not, must not mention, must not contain, mustn't include, "
    "不能包含, 禁止包含, 不得包含, 不能提到",
    "rules": "evaluation rules, rubric, criteria, 评测规则, 评分标准",
    "background": "evidence, ground truth context, 评分依据",
    "score_weights": "weights, weight, score weight, 权重, 评分权重",
    "pass_score": "passing score, pass mark, 及格分, 及格线, 及格分数",
    "failure_category": "bloom, bloom category, 失败类别, 错误类型, 失败类型",
    "domain": "category, 领域, 任务类型",
    "tags": "tag, 标签",
    "difficulty": "难度",
    "enabled": "启用, 是否启用",
    "private": "私有, 是否私有",
    "published_at": "发布日期, 发布时间",
    "tests": "测试, 测试代码",
    "problem": "题目路径, 题目包",
    "language": "语言, 编程语言",
    "time_limit_ms": "时间限制毫秒",
    "memory_limit_mb": "内存限制mb",
    "tolerance": "容差, 允许误差",
    "bad_answer": "错误回答",
    "parent": "来源用例",
}
COLUMNS = tuple(_SPELLINGS)
KEY_COLUMNS = ("expected", "must_include", "must_not_include", "rules", "tests", "problem")
# A header alone does not settle these: they may be someone's notes, so their cells are looked at too.
WEIGHED_COLUMNS = ("passage", "options", "attachments", "next_turns", "tools", "rules", "background")
METADATA, VARIABLE = "metadata", "variable"  # what `--map` takes besides the columns
REPEATABLE_COLUMNS = (
    "must_include", "must_not_include", "tags", "attachments", "passage", "options", "rules", "background",
    "next_turns", VARIABLE,
)  # fmt: skip
TEMPLATES = ("user_input", "system_prompt", "conversation", "next_turns")  # where `{{Header}}` is filled
Role = Literal["sent", "key", "label", "unused"]
_ROLES: dict[str, Role] = {
    **dict.fromkeys((*TEMPLATES, "passage", "options", "attachments", "tools", "language", VARIABLE), "sent"),
    **dict.fromkeys((*KEY_COLUMNS, "background", "score_weights", "pass_score"), "key"),
    **dict.fromkeys(("tolerance", "time_limit_ms", "memory_limit_mb"), "key"),
    METADATA: "unused",
}
METADATA_PREFIX = "metadata:"
PROMPTFOO_PREFIX = "__"  # its `__expected` holds assertions, not an answer

_LONGEST_HEADER = 120
_CHINESE = re.compile("[\u3400-\u9fff]")
_NOTED = re.compile(r"([^(\[【]*)[(\[【](.*)[)\]】]\W*", re.DOTALL)
_RULE_WORDS = re.compile(
    r"must|should|rule|rubric|criteri|requir|expect|assert|check(?!ed)|forbid|avoid|prohibit|banned|includ"
    r"|exclud|contain|mention|key ?word|key ?point|correct|gold|ideal|target|solution|grading|don ?ts"
    r"|^answers?$|必须|不能|不得|不应|应该|禁止|规则|标准|要点|要求|答案|期望|预期|关键词|得分点|评分点|包含"
)


def squeezed(header: str) -> str:
    """Only the letters and digits of a header or a tab's name, for comparing."""
    return re.sub(r"[\W_]+", "", plain(header))


_COLUMN = {
    squeezed(spelling): column
    for column, spellings in _SPELLINGS.items()
    for spelling in (column, *spellings.split(", "))
}


def role_of(column: str) -> Role:
    return _ROLES.get(column, "label")


def is_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


def column_of(header: str) -> str | None:
    """The column that a header names. `category` gives `domain`, though its cells may say otherwise."""
    return _column_of(header) if len(header) <= _LONGEST_HEADER else None


@lru_cache(maxsize=4096)
def _column_of(header: str) -> str | None:
    text = plain(header)
    if text.startswith((METADATA_PREFIX, PROMPTFOO_PREFIX)):
        return None
    whole = squeezed(text)
    unnumbered = _COLUMN.get(whole.rstrip("0123456789"))
    if whole in _COLUMN or (unnumbered in REPEATABLE_COLUMNS and unnumbered != "options"):
        return _COLUMN.get(whole, unnumbered)
    noted = _NOTED.fullmatch(text)
    if noted:
        return _with_note(noted[1], noted[2])
    english, chinese = _CHINESE.sub("", whole), "".join(_CHINESE.findall(whole))
    if english == "category" and _COLUMN.get(chinese) == "failure_category":
        return "failure_category"
    return _COLUMN.get(english) if _COLUMN.get(english) == _COLUMN.get(chinese) else None


def _with_note(name: str, note: str) -> str | None:
    """`question(问题)`, `Must include (one a line)`."""
    named, noted = column_of(name), _COLUMN.get(squeezed(note))
    translated = is_chinese(name) != is_chinese(note)
    if noted and translated and (named is None or squeezed(name) == "category"):
        return noted
    return named if noted in (None, named) else None


def is_category(header: str) -> bool:
    """A header that holds Bloom categories in some banks and domains in others."""
    return _CHINESE.sub("", squeezed(header)) == "category" and "领域" not in header


def header_for(column: str, language: str) -> str:
    """The header to write for a column in a bank of that language. Any other name stays as it is."""
    if language != "zh" or column not in _SPELLINGS:
        return column
    return next(filter(is_chinese, _SPELLINGS[column].split(", ")))


def closest_column(header: str) -> str | None:
    """The column that an unknown header is probably a slip for."""
    from difflib import get_close_matches

    if len(header) > _LONGEST_HEADER or plain(header).startswith(METADATA_PREFIX):
        return None
    chinese = is_chinese(header)
    close = get_close_matches(squeezed(header), _COLUMN, n=1, cutoff=0.74 if chinese else 0.82)
    return _COLUMN[close[0]] if close else None


def looks_like_rules(header: str) -> bool:
    words = re.sub(r"[\W_]+", " ", plain(header)).strip()
    return not plain(header).startswith(METADATA_PREFIX) and bool(_RULE_WORDS.search(words))


def guess_key_column(header: str) -> str:
    text = plain(header)
    if re.search(r"not(?!e)|n't|incorrect|wrong|avoid|forbid|prohibit|ban|exclud|outdated|不|禁|错", text):
        return "must_not_include"
    if re.search(r"answer|output|target|gold|ideal|solution|答", text):
        return "expected"
    return "rules"
