"""Checking that a judge's quote is really in the answer."""

import re

from casebook.rubrics.request import RULE_ID

_ASIDE = "\\s\u200b\ufeff\"'`´‘’‚‛“”„‟«»‹›「」『』＂＇"
_IGNORED = re.compile(f"[{_ASIDE}]+")
_KEPT = re.compile(f"[^{_ASIDE}]")
# The request shows a backslash before a line like a rule, and a faithful judge copies it.
_ESCAPE = re.compile(rf"\\(?={RULE_ID.pattern})")


def find_quote(quote: str, answer: str) -> str | None:
    """The answer's own passage that the quote stands for, spacing and quote marks aside.

    It is "" when nothing is quoted, and None when the answer holds no such passage.
    """
    if quote in answer:
        return quote.strip()
    bare_answer = _IGNORED.sub("", answer)
    for spelling in (quote, _ESCAPE.sub("", quote)):
        bare = _IGNORED.sub("", spelling)
        if not bare:
            return ""
        if (start := bare_answer.find(bare)) >= 0:
            places = [found.start() for found in _KEPT.finditer(answer)]
            return answer[places[start] : places[start + len(bare) - 1] + 1]
    return None
