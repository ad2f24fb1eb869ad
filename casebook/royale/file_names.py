"""Case ids and model names as file names that every system, and git, can hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from casebook.text import digest

_LONGEST = 50
_KEPT_BY_WINDOWS = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)\d)(?:\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    safe = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFKC", name))[:_LONGEST].strip(".-")
    return f"_{safe}" if _KEPT_BY_WINDOWS.match(safe) else safe or digest(name)[:8]


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """Names that would share a file, also where capitals are ignored, each get a digest."""
    safe = {name: safe_name(name) for name in names}
    uses = Counter(each.casefold() for each in safe.values())
    return {
        name: each if uses[each.casefold()] == 1 else f"{each}+{digest(name)[:8]}"
        for name, each in safe.items()
    }
