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
    chose: str
    more: str
    separator: str
    in_turn: str
    called: str
    called_none: str
    called_other: str
    in_a_source: str
    in_no_source: str
    json: str
    not_json: str
    fits: str
    misfits: str
    search_missed: str
    model_misread: str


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
    chose="chooses {}, and the key is {}",
    more="and {} more",
    separator="; ",
    in_turn="in turn {}, {}",
    called="called {}",
    called_none="called no tool, so not {}",
    called_other="did not call {}, but {}",
    in_a_source="a source holds “{}”",
    in_no_source="no source holds “{}”",
    json="is JSON",
    not_json="is not JSON ({})",
    fits="is JSON that fits the schema",
    misfits="does not fit the schema ({})",
    search_missed="the search missed: {}",
    model_misread="the model misread the right sources: {}",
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
    chose="选了 {}，正确答案是 {}",
    more="另有 {} 项",
    separator="；",
    in_turn="第 {} 轮{}",
    called="调用了 {}",
    called_none="没有调用任何工具，包括 {}",
    called_other="没有调用 {}，而是调用了 {}",
    in_a_source="检索结果包含“{}”",
    in_no_source="检索结果没有“{}”",
    json="是 JSON",
    not_json="不是 JSON（{}）",
    fits="是符合 schema 的 JSON",
    misfits="不符合 schema（{}）",
    search_missed="检索未命中：{}",
    model_misread="检索正确，模型误读：{}",
)


def wording_for(case: Case) -> Wording:
    """The rules' language, or the question's when no rule is in plain language."""
    texts = [rule.text for rule in case.must_include + case.must_not_include if not rule.mechanical]
    text = "".join(texts) or case.user_input
    return CHINESE if not text.isascii() and re.search(_HAN, text) else ENGLISH
