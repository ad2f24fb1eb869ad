"""Where the web app finds workbooks and makes workspaces, and how it hands a workbook to the desktop."""

import itertools
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_desktop_path, user_documents_path, user_downloads_path

from casebook.errors import CasebookError
from casebook.links import LarkLink, parse_link

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".json", ".jsonl")
_SETTINGS = "casebook.toml"
_MOST_LISTED = 2000


def banks_folder() -> Path:
    return user_documents_path() / "casebook"


def new_folder(name: str) -> Path:
    """One that was not there, so that nothing is overwritten."""
    banks_folder().mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = banks_folder() / (name if number == 1 else f"{name} {number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def require_workbook(name: str) -> None:
    if Path(name).suffix.lower() not in SUFFIXES:
        raise CasebookError(f"{name} is not a spreadsheet that casebook reads. Save it as .xlsx or .csv.")


def safe_name(name: str) -> str:
    """An uploaded file's name, as one that any system takes and that leads to no other folder."""
    return re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).lstrip(". ")[-80:]


def keep_upload(name: str, content: bytes) -> Path:
    """A browser does not tell where a dropped file lies, so its copy gets a workspace of its own."""
    name = safe_name(name)
    require_workbook(name)
    path = new_folder(Path(name).stem.rstrip(". ")) / name
    path.write_bytes(content)
    _name_bank(path.parent, name)
    return path


def workspace_for_link(link: str) -> str:
    """What to give `Workspace`. Started in a workspace, the web app uses that one and its Google access."""
    found = parse_link(link)
    if not re.fullmatch(r"https://\S+", link) or not link.isprintable():
        raise CasebookError(
            "That is not a whole link. Copy the address from the browser while the sheet is open. "
            "It starts with https://."
        )
    if any((folder / _SETTINGS).is_file() for folder in (Path.cwd(), *Path.cwd().parents)):
        return link
    folder = banks_folder() / f"{'Lark' if isinstance(found, LarkLink) else 'Google'} sheet {found.id}"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _SETTINGS).exists():
        _name_bank(folder, link)
    return str(folder)


def listing(folder: Path | None) -> dict[str, object]:
    """A folder's own folders and spreadsheets, for choosing one where it lies."""
    usual = [Path.home(), user_desktop_path(), user_documents_path(), user_downloads_path()]
    usual = [each for each in dict.fromkeys(usual) if each.is_dir()]
    folder = Path(os.path.abspath(os.path.expanduser(folder or Path.home())))
    entries = [
        {"name": path.name, "path": str(path), "is_folder": is_folder}
        for path in sorted(folder.iterdir(), key=lambda path: path.name.casefold())
        if not path.name.startswith((".", "~$"))
        and ((is_folder := os.path.isdir(path)) or path.suffix.lower() in SUFFIXES)
    ]
    entries.sort(key=lambda entry: bool(entry["is_folder"]))
    return {
        "folder": str(folder),
        "parent": None if folder.parent == folder else str(folder.parent),
        "usual": [{"name": each.name or str(each), "path": str(each)} for each in usual],
        "entries": entries[:_MOST_LISTED],
        "more": max(0, len(entries) - _MOST_LISTED),
    }


def show_on_desktop(path: str) -> None:
    """Only a spreadsheet, since the desktop would run a program."""
    require_workbook(path)
    try:
        if sys.platform == "win32":
            os.startfile(path)
        else:
            opener, quiet = "open" if sys.platform == "darwin" else "xdg-open", subprocess.DEVNULL
            process = subprocess.Popen(
                [opener, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
            )
            # Some openers stay for as long as the spreadsheet is open.
            with suppress(subprocess.TimeoutExpired):
                if process.wait(2):
                    raise OSError(opener)
    except OSError as error:
        raise CasebookError(f"No program here opens spreadsheets. The file is {path}.") from error


def _name_bank(folder: Path, bank: str) -> None:
    (folder / _SETTINGS).write_text(f"bank = {json.dumps(bank, ensure_ascii=False)}\n", encoding="utf-8")
