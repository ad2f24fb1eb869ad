"""The other copy that `--from` names: a folder, a zip of one, or a workbook."""

import os
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath

from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.store import History
from casebook.merging.other_copy import OtherCopy, are_related, is_inside, workbooks_of
from casebook.settings import FILE_NAME, find_root
from casebook.sheets.locations import is_url
from casebook.text import digest, storable

_UNNEEDED = {".git", ".casebook", ".venv", "node_modules", "__MACOSX"}
_DEEPEST_WORKSPACE = 3
_UTF8_NAMES = 0x800


def copy_at(context: Context, path: Path, scratch: Path) -> OtherCopy:
    if not path.exists():
        raise CasebookError(f"There is nothing at {path}. Name the other copy's folder, or a zip of it.")
    label = f"{storable(path.name)} #{digest(os.fsencode(path))[:4]}"
    if path.is_file() and path.suffix.lower() != ".zip":
        return _copy_of_bank(context, path, label, scratch)
    top = path if path.is_dir() else _unzipped(path, scratch)
    root = _workspace_in(top, context)
    if root is None:
        raise CasebookError(
            f"{path} holds no casebook workspace. Name the folder that has {FILE_NAME} or runs/ in it."
        )
    if root.resolve() == context.root.resolve():
        raise CasebookError(f"{path} is this workspace. Name the other copy, or leave --from out.")
    bank = _bank_in(root, context)
    history = _history_in(root, bank, context)
    if bank is None and not history.numbers():
        names = ", ".join(sorted(each.name for each in (root / "runs").glob("*/"))) or "no bank"
        raise CasebookError(
            f"{path} has neither the bank {context.name} nor its runs: it has runs of {names}. "
            "Name the bank that you mean after `casebook merge`."
        )
    return OtherCopy(label, history, bank, workbooks_of(history, bank))


def _copy_of_bank(context: Context, bank: Path, label: str, scratch: Path) -> OtherCopy:
    """With its history, if it lies in another workspace."""
    if os.path.exists(context.location) and bank.samefile(context.location):
        raise CasebookError(f"{bank} is this bank. Name the other copy, or leave --from out.")
    root = find_root(bank.parent) or bank.parent
    is_ours = root.resolve() == context.root.resolve()
    history = History(scratch, context.history.name) if is_ours else _history_in(root, bank, context)
    return OtherCopy(label, history, bank, workbooks_of(history, bank))


def _workspace_in(top: Path, context: Context) -> Path | None:
    """A zip usually has the workspace one folder down."""
    level = [top]
    for _ in range(_DEEPEST_WORKSPACE + 1):
        found = [each for each in level if (each / FILE_NAME).is_file() or (each / "runs").is_dir()]
        found = found or [each for each in level if (each / Path(context.location).name).is_file()]
        if len(found) > 1:
            listed = ", ".join(each.relative_to(top).as_posix() for each in found)
            raise CasebookError(f"The other copy holds several workspaces: {listed}. Name one of them.")
        if found:
            return found[0]
        level = [sub for each in level for sub in sorted(each.glob("*/")) if sub.name not in _UNNEEDED]
    return None


def _bank_in(root: Path, context: Context) -> Path | None:
    """The one in the same place, or else the one that was renamed there and has our runs."""
    if is_url(context.location):
        return None
    place = context.relative(context.location)
    same = root / (place if is_inside(place) else Path(place).name)
    if same.is_file():
        return same
    with suppress(CasebookError):
        theirs = Context(root, notify=lambda message: None)
        named = Path(theirs.location)
        if named.is_file() and named.is_relative_to(root) and are_related(theirs.history, context.history):
            return named
    # A workbook that came by mail lies in another folder than it did there.
    alike = [each for each in root.glob(f"*/{Path(place).name}") if each.parent.name not in _UNNEEDED]
    return alike[0] if len(alike) == 1 and "/" not in place else None


def _history_in(root: Path, bank: Path | None, context: Context) -> History:
    histories = [History(root, each.name) for each in sorted((root / "runs").glob("*/"))]
    related = [each for each in histories if are_related(each, context.history)]
    if related:
        return next((each for each in related if each.name == context.history.name), related[0])
    if bank:
        with suppress(CasebookError):
            theirs = Context(bank, notify=lambda message: None)
            if theirs.root == root:
                return History(root, theirs.history.name)
    return History(root, context.history.name)


def _unzipped(path: Path, scratch: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [(each, _name_of(each)) for each in archive.infolist()]
            members = [
                (each, name)
                for each, name in members
                if not name.endswith("/") and _UNNEEDED.isdisjoint(PurePosixPath(name).parts)
            ]
            if outside := [name for _, name in members if not is_inside(name)]:
                raise CasebookError(
                    f"{path} holds {outside[0]}, which lies outside its folder. Zip the workspace again."
                )
            if sum(each.file_size for each, _ in members) > shutil.disk_usage(scratch).free // 2:
                raise CasebookError(f"There is too little free space to unpack {path}. Free some space.")
            for member, name in members:
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, (scratch / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError):
        raise CasebookError(
            f"{path} cannot be unpacked: it is damaged, has a password, or is no zip file. Unpack it "
            "yourself and name the folder, or ask for it again."
        ) from None
    except OSError as error:
        raise CasebookError(
            f"{path} could not be unpacked: {error.strerror}. Unpack it yourself and name the folder."
        ) from None
    return scratch


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, Chinese Windows writes GBK, and PowerShell backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAMES:
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                name = member.filename.encode("cp437").decode(encoding)
                break
    return name.replace("\\", "/")
