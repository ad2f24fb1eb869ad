"""What code can tell is wrong with a case that a model drafted from a document."""

import re

from casebook.bank.headers import is_chinese
from casebook.bank.key_leaks import comparable, leaked_part
from casebook.cases.case import APP_PREFIXES, MECHANICAL_PREFIXES, Case
from casebook.cases.placeholders import names_in

_POINTING = re.compile(
    r"\b(?:according to|based on|in|from|does|per) (?:the|this) (?:(?:above|given|provided) )?"
    r"(?:passage|text|excerpt|document|section|paragraph)\b(?=[,?.]| (?:say|state|mention|describe|above))"
    r"|\b(?:this|the above|the given|the provided) (?:passage|excerpt|document|section|paragraph)\b"
    r"|\b(?:mentioned|described|stated|listed|shown) above\b"
    r"|(?<![以线网马加])上文(?![件档字本])|(?<![文版样副脚日基])本文(?![件本字])|本手册|本制度|该文档"
    r"|(?:根据|按照|依据)(?:上述|以上|本|该|这[份段篇])?(?:文档|材料|原文|文本|段落|文章)[，,中]",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\b(?:or|vs|versus)\b|还是|或|是否|能否|(.)[不没]\1|吗")
_YES_OR_NO = ("yes", "no", "是", "否")


def flaw_of(case: Case, chinese: bool) -> str | None:
    """`chinese` says that its document is."""
    if not case.user_input or not case.gradable:
        return "It lacks a question or an answer."
    if chinese and not is_chinese(case.user_input):
        return "Its question is not in the document's language."
    if _POINTING.search(case.user_input):
        return "Its question points at the document, which a model under test does not see."
    if _gives_away(case):
        return "Its question gives away its answer."
    # A document must not be able to make a row that reads a file, or sends one of its own cells.
    rules = case.must_include + case.must_not_include
    if names_in(case.user_input) or any(
        rule.text.casefold().startswith(MECHANICAL_PREFIXES + APP_PREFIXES) for rule in rules
    ):
        return "It holds a placeholder or an exact rule, which only a person may write."
    return None


def _gives_away(case: Case) -> bool:
    question, answer = comparable(case.user_input), comparable(case.expected)
    if leaked_part(case, question) or comparable(case.background) in question:
        return True
    if len(answer) < 2 or answer in _YES_OR_NO or _CHOICE.search(question):
        return False
    return bool(re.search(rf"(?<![a-z\d.]){re.escape(answer)}(?![a-z\d])", question))
