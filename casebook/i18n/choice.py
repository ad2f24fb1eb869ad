"""Which language people read: CASEBOOK_LANG, else `language` in casebook.toml, else the locale."""

import os
import sys
from pathlib import Path
from typing import Protocol

LANGUAGES = ("en", "zh")


class _Settings(Protocol):
    @property
    def language(self) -> str | None: ...


def language_for(settings: _Settings | None = None) -> str:
    return _chosen(settings.language if settings else None)


def language_in(folder: Path) -> str:
    """For a folder in a workspace whose settings are not loaded, and may be too wrong to load."""
    for each in (folder, *folder.parents):
        try:
            return _chosen(_written((each / "casebook.toml").read_bytes()))
        except OSError:
            continue
    return _chosen(None)


def _written(settings: bytes) -> str | None:
    if b"language" not in settings:
        return None
    import re

    line = re.search(rb"""(?m)^(?:\xef\xbb\xbf)?[ \t]*language[ \t]*=[ \t]*["'](en|zh)["']""", settings)
    return line[1].decode() if line else None


def _chosen(written: str | None) -> str:
    asked = os.environ.get("CASEBOOK_LANG", "")[:2].lower()
    if asked in LANGUAGES:
        return asked
    return written or ("zh" if _locale().lower().startswith("zh") else "en")


def _locale() -> str:
    named = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if sys.platform == "win32" and not named:
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    # As in gettext, LANGUAGE counts unless a script has asked for the plain locale.
    plain = named.partition(".")[0] in ("", "C", "POSIX")
    return named if plain else os.environ.get("LANGUAGE") or named
