"""The per-user cache. Everything in it can be made again, so it may be deleted at any time."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path | None:
    """A folder of the cache, or None where the user has nowhere to write."""
    try:
        base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        folder = Path(base).absolute() / "casebook" / name
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None
