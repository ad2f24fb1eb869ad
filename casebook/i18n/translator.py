"""Putting text into a language. English needs no catalogue, so none is read for it."""

import re
from typing import Literal

from casebook.i18n.choice import LANGUAGES
from casebook.text import counted

PAGES = {"dashboard": "casebook/reports/dashboard/", "app": "casebook/web/"}
_GRADERS = (
    "casebook/rubrics/",
    "casebook/programs/",
    "casebook/problems/repository/",
    "casebook/analysis/marked_verdicts.py",
)
_RULE_MAKERS = ("casebook/cases/case.py",)
# "Too slow" and "Wrong answer" are what anyone might write. A program's verdict has its code beside them.
_VERDICT_WORDS = "casebook/programs/explanations.py"
_VERDICT_CODE = r"[(（](?:AC|WA|[TMO]LE|[RC]E|NO_CODE|PASS|FAIL)[)）]"


class Translator:
    """For text that is made to be shown. Name it `say` or `_`, which is how the extractor finds its calls."""

    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, english: str, /, **values: object) -> str:
        """A whole English sentence, with named values as `str.format` takes them."""
        if not _is_translated(self.language):
            return english.format(**values)
        from casebook.i18n.catalog import translations

        return translations(self.language).get(english, english).format(**values)

    def plural(self, one: str, many: str, n: int, /, **values: object) -> str:
        return self(one if n == 1 else many, n=n, **values)

    def counted(self, number: int, noun: str, plural: str | None = None) -> str:
        return self.message(counted(number, noun, plural))

    def message(self, text: str) -> str:
        """An error, a warning, a fault or a reason, which was made in English. Never a user's text."""
        return translate(text, self.language)

    def listed(self, parts: list[str]) -> str:
        return ("，" if self.language == "zh" else ", ").join(parts)

    def clauses(self, parts: list[str]) -> str:
        return ("；" if self.language == "zh" else "; ").join(parts)

    def sentences(self, *sentences: str) -> str:
        return ("" if self.language == "zh" else " ").join(filter(None, sentences))


def translatable(english: str) -> str:
    """Marks a text for the catalogue where it is defined, to be translated where it is used."""
    return english


def translate(text: str, language: str) -> str:
    """A message that was made in English. One that the catalogue does not know is given back as it is."""
    return _recognized(text, language, ("casebook/",))


def translate_reason(text: str, language: str) -> str:
    """Why an answer failed. It may be a judge's or a colleague's words, so only the graders' are known."""
    is_verdict = _is_translated(language) and re.search(_VERDICT_CODE, text)
    return _recognized(text, language, _GRADERS, but="" if is_verdict else _VERDICT_WORDS)


def translate_rule(text: str, language: str) -> str:
    """A rule is the user's text, but for the words that casebook puts before an expected answer."""
    if not _is_translated(language):
        return text
    from casebook.i18n.recognizer import recognizer

    turn = re.match(r"turn ([0-9]+): ", text)
    rule = text[turn.end() :] if turn else text
    for english, translation in recognizer(language, _RULE_MAKERS).whole.items():
        if english.endswith(":") and rule.startswith(f"{english} "):
            rule = translation + rule[len(english) + 1 :]
            break
    if not turn:
        return rule
    # A turn that was written in Chinese is stored in English.
    if re.search("[\u4e00-\u9fff]", rule):
        return Translator(language)("Turn {number}: {text}", number=turn[1], text=rule)
    return text


def _recognized(text: str, language: str, sources: tuple[str, ...], but: str = "") -> str:
    if not _is_translated(language):
        return text
    from casebook.i18n.recognizer import recognizer

    return recognizer(language, sources, but).translate(text)


def page_catalog(language: str, page: Literal["dashboard", "app"] | None = None) -> dict[str, str]:
    """The messages of one page's scripts, or of both. The singular and the plural are each a key."""
    if not _is_translated(language):
        return {}
    from casebook.i18n.catalog import entries

    folders = PAGES[page] if page else tuple(PAGES.values())
    return {
        english: entry.translation
        for entry in entries(language)
        if any(file.startswith(folders) and file.endswith(".js") for file in entry.files)
        for english in entry.english
    }


def _is_translated(language: str) -> bool:
    return language != "en" and language in LANGUAGES
