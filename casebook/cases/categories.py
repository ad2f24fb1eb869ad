"""Bloom categories as people and judges spell them."""

import re
import unicodedata

from casebook.cases.case import Category

CHINESE_NAMES: dict[Category, str] = {
    "Facts": "事实",
    "Relations": "关系",
    "Procedures": "步骤",
    "Meta": "元认知",
}

_SPELLINGS: dict[Category, str] = {
    "Facts": "facts fact factual 事实",
    "Relations": "relations relation relational conceptual concept concepts 关系 概念",
    "Procedures": "procedures procedure procedural 程序 流程 步骤 过程",
    "Meta": "meta metacognitive metacognition 元认知",
}
_CATEGORY = {word: category for category, words in _SPELLINGS.items() for word in words.split()}
_SUBTYPE = {"semantic": "semantic", "logical": "logical", "temporal": "temporal"} | {
    "语义": "semantic",
    "逻辑": "logical",
    "时序": "temporal",
    "时间": "temporal",
}
_FILLER = re.compile(r"knowledge|errors?|知识|错误|[性类型]")


def parse_category(text: str) -> str | None:
    """`Facts`, `Relations`, `Relations/temporal`, `Procedures` or `Meta`; None for anything else."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("meta-", "meta")
    words = re.findall(r"[a-z0-9]+|[^\W_a-z0-9]+", _FILLER.sub(" ", plain))
    categories = {_CATEGORY[word] for word in words if word in _CATEGORY}
    subtypes = {_SUBTYPE[word] for word in words if word in _SUBTYPE}
    if len(categories) != 1 or any(word not in _CATEGORY and word not in _SUBTYPE for word in words):
        return None
    (category,) = categories
    if not subtypes:
        return category
    return f"Relations/{subtypes.pop()}" if category == "Relations" and len(subtypes) == 1 else None


def main_category(text: str | None) -> Category | None:
    """One of the four, without its subtype."""
    parsed = parse_category(text) if text else None
    return _CATEGORY[parsed.partition("/")[0].lower()] if parsed else None
