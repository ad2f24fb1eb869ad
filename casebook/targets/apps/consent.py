"""Consent to run a workspace's command or function. It is kept outside, so no workspace can bring its own."""

import hashlib
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from casebook.errors import CasebookError


def has_consent(root: Path, name: str, table: Mapping[str, Any]) -> bool:
    return _note(root, name, table).is_file()


def require_consent(root: Path, name: str, table: Mapping[str, Any], *, given: bool) -> str | None:
    """Raise unless it was `given` now or before. Returns a warning if it cannot be remembered."""
    if has_consent(root, name, table):
        return None
    if not given:
        raise CasebookError(asking_for_consent(name, table))
    note = _note(root, name, table)
    try:
        note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        note.write_bytes(msgspec.json.encode({"workspace": str(root), "app": name, "table": table}))
    except OSError as error:
        return (
            f"{note.parent} cannot be written: {error.strerror}. {name} will need --allow-unconfined again."
        )
    return None


def asking_for_consent(name: str, table: Mapping[str, Any]) -> str:
    return (
        f"The app {name} would run `{table.get('python') or shlex.join(table['command'])}` on this machine, "
        "with your permissions. If you trust it, add --allow-unconfined. That is remembered for this "
        f"workspace until [apps.{name}] changes."
    )


def _note(root: Path, name: str, table: Mapping[str, Any]) -> Path:
    homes = (os.environ.get(variable, "") for variable in ("XDG_STATE_HOME", "LOCALAPPDATA"))
    home = next(map(Path, filter(os.path.isabs, homes)), None) or Path.home() / ".local" / "state"
    subject = msgspec.json.encode([os.fsencode(root.resolve()), name, table], order="sorted")
    return home / "casebook" / "consent" / f"{hashlib.sha256(subject).hexdigest()}.json"
