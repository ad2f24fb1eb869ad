"""What people read, in their language. Messages are written in English, and one catalogue has the Chinese."""

from casebook.i18n.choice import LANGUAGES, language_for, language_in
from casebook.i18n.translator import (
    Translator,
    page_catalog,
    translatable,
    translate,
    translate_reason,
    translate_rule,
)

__all__ = [
    "LANGUAGES",
    "Translator",
    "language_for",
    "language_in",
    "page_catalog",
    "translatable",
    "translate",
    "translate_reason",
    "translate_rule",
]
