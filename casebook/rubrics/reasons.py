"""The language of the reasons that code gives, which are stored in it."""

import re

from casebook.cases.case import Case
from casebook.i18n import Translator

_HAN = "[\u4e00-\u9fff]"  # compiled on first use, as so wide a range takes milliseconds


def wording_for(case: Case) -> Translator:
    """The rules' language, or the question's when no rule is in plain language."""
    texts = [rule.text for rule in case.must_include + case.must_not_include if not rule.mechanical]
    text = "".join(texts) or case.user_input
    return Translator("zh" if not text.isascii() and re.search(_HAN, text) else "en")
