"""The reasons that code gives, in the language of the case."""

import re

from msgspec import Struct

from casebook.cases.case import Case

_HAN = "[\u4e00-\u9fff]"  # compiled on first use, as so wide a range takes milliseconds


class Wording(Struct, frozen=True):
    contains: str
    lacks: str
    matches: str
    no_match: str
    words: str
    characters: str
    missed: str
    hit: str
    tied: str
    more: str
    separator: str


ENGLISH = Wording(
    contains="contains “{}”",
    lacks="does not contain “{}”",
    matches="matches the pattern {}",
    no_match="does not match the pattern {}",
    words="word count is {:,}, and the limit is {:,}",
    characters="character count is {:,}, and the limit is {:,}",
    missed="misses “{}”",
    hit="breaks the must-not rule “{}”",
    tied="the judges are tied on “{}”",
    more="and {} more",
    separator="; ",
)
CHINESE = Wording(
    contains="包含“{}”",
    lacks="没有包含“{}”",
    matches="匹配正则 {}",
    no_match="不匹配正则 {}",
    words="共 {:,} 字，上限 {:,} 字",
    characters="共 {:,} 个字符，上限 {:,} 个",
    missed="未做到“{}”",
    hit="触犯禁止项“{}”",
    tied="评委对“{}”意见持平",
    more="另有 {} 项",
    separator="；",
)


def wording_for(case: Case) -> Wording:
    """The rules' language, or the question's when no rule is in plain language."""
    texts = [rule.text for rule in case.must_include + case.must_not_include if not rule.mechanical]
    text = "".join(texts) or case.user_input
    return CHINESE if not text.isascii() and re.search(_HAN, text) else ENGLISH
