"""The workbooks that old tabs are put away in: `bank.archive-1.xlsx`, then the next when it is full."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.excel.cell_reader import Reader
from casebook.sheets.excel.editing import editing
from casebook.sheets.excel.references import ties
from casebook.sheets.excel.tab_copier import TabCopier, attachments, why_not_portable
from casebook.sheets.excel.workbook import Sheet, Workbook, opened
from casebook.sheets.file_types import open_checked
from casebook.sheets.limits import MIB

MOST_TABS, MOST_BYTES = 50, 8 * MIB


def obstacles(book: Workbook, sheets: Sequence[Sheet]) -> dict[str, str]:
    """By name, why each tab that cannot leave the workbook must stay."""
    tied = ties(book, sheets)
    held = {sheet.name: why for sheet in sheets if (why := tied.get(sheet) or why_not_portable(book, sheet))}
    if all(each.hidden or (each in sheets and each.name not in held) for each in book.sheets):
        held[next(each.name for each in reversed(sheets) if not each.hidden)] = "it is the last visible tab"
    return held


def copy_to_archives(book: Workbook, sheets: Sequence[Sheet], stem: Path) -> dict[str, Path]:
    """Copy the tabs, read each copy back from the disk, and return where each one is."""
    left, places = list(sheets), dict[str, Path]()
    paths = _from_the_latest(stem)
    while left:
        path = next(paths)
        taken = _copy_some(book, left, path)
        if taken:
            _check(book, taken, path)
        places |= {sheet.name: path for sheet in taken}
        left = left[len(taken) :]
    return places


def _from_the_latest(stem: Path) -> Iterator[Path]:
    """Files that casebook cannot read, or did not make, are passed over."""

    def numbered(number: int) -> Path:
        return stem.with_name(f"{stem.name}.archive-{number}.xlsx")

    latest = next(number for number in count(1) if not os.path.lexists(numbered(number + 1)))
    return (path for path in map(numbered, count(latest)) if not os.path.lexists(path) or _is_archive(path))


def _is_archive(path: Path) -> bool:
    with suppress(CasebookError), opened(open_checked(path), path.name) as book:
        return any(map(Reader(book).signature, book.sheets))
    return False


def _copy_some(book: Workbook, sheets: Sequence[Sheet], path: Path) -> list[Sheet]:
    """The first of the tabs, as many as it takes. A new file takes at least one."""
    taken: list[Sheet] = []
    with editing(path, None, like=book) as target:
        copier = TabCopier(book, target)
        for sheet in sheets:
            if not copier.is_there(sheet):
                is_full = len(target.sheets) >= MOST_TABS or target.archive.packed_size >= MOST_BYTES
                if target.sheets and (is_full or not copier.fits(sheet)):
                    break
                copier.copy(sheet)
            taken.append(sheet)
    return taken


def _check(book: Workbook, sheets: Sequence[Sheet], path: Path) -> None:
    with opened(open_checked(path), path.name) as archive:
        before, after = Reader(book), Reader(archive)
        for sheet in sheets:
            copy = archive.sheet(sheet.name)
            if before.grid(sheet).rows != after.grid(copy).rows or attachments(book, sheet) != attachments(
                archive, copy
            ):
                raise Unwritable(
                    f'No tab was removed, as the copy of "{sheet.name}" in {path.name} did not read back the '
                    "same. Save the workbook again in Excel or LibreOffice, then try again."
                )
    # A power cut must not keep the workbook's new state and lose the archive's. Windows has no such call.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
