"""Finding a bank's frozen versions, and reading one back for a run."""

import os
from contextlib import suppress
from pathlib import Path

from casebook.bank.bank import Bank
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history import frozen
from casebook.history.store import History
from casebook.sheets.locations import is_url
from casebook.text import excerpt, suggestion


def thaw(context: Context, name: str) -> tuple[Bank, str]:
    """A version's bank, and its folder from the workspace. Every hash is checked."""
    folders = version_folders(context)
    folder = next((folder for folder in folders if folder.name == name), None)
    if folder is None:
        known = list(dict.fromkeys(folder.name for folder in folders))
        fix = f"Use one of: {', '.join(known)}." if known else "Make one with `casebook freeze --name NAME`."
        raise CasebookError(
            f'{context.name} has no frozen version "{excerpt(name)}".{suggestion(name, known)} {fix}'
        )
    manifest, pinned = frozen.read_version(folder)
    if folder.parent.name != context.history.name:
        context.notify(f"{name} was frozen from {manifest.bank}, which is no longer in the workspace.")
    bank = Bank(manifest.bank, pinned.cases, pinned.drafts, pinned.prompts, pinned.language)
    return bank, folder.relative_to(context.root).as_posix()


def version_folders(context: Context) -> list[Path]:
    """The bank's own versions, then those whose bank is gone, since this may be that bank renamed."""
    try:
        own_name = context.history.name
    except CasebookError:
        # An earlier name is looked for in the bank's score tabs, and a broken bank shows none.
        own_name = context.name
        context.history = History(context.root, own_name, context.notify)
    others = (folder for folder in frozen.version_folders(context.root) if folder.parent.name != own_name)
    return frozen.version_folders(context.root, own_name) + [
        each for each in others if _is_orphan(context, each)
    ]


def _is_orphan(context: Context, folder: Path) -> bool:
    with suppress(CasebookError):
        location = frozen.read_manifest(folder).location
        return not is_url(location) and not os.path.exists(context.root / location)
    return False
