"""The language of the page, and its texts in that language."""

import os


def default_language() -> str:
    variables = ("CASEBOOK_LANG", "LC_ALL", "LC_MESSAGES", "LANG")
    return "zh" if next(filter(None, map(os.environ.get, variables)), "").startswith("zh") else "en"


def page_catalog(language: str) -> dict[str, str]:
    """English to translation. A text that is not in it shows in English."""
    return {}


def translate(text: str, language: str) -> str:
    return page_catalog(language).get(text, text)
