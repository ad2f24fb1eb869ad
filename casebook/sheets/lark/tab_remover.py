"""Archiving a Lark sheet's tabs. The copies are made from its export."""

import io
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from casebook.errors import CasebookError
from casebook.sheets.cells import EDITED, same_cells
from casebook.sheets.lark.book import Book
from casebook.sheets.lark.cell_reader import read_sheet
from casebook.sheets.online.exports import copy_from_export
from casebook.sheets.online.transport import first_wait
from casebook.sheets.protocol import Grid

_POLLS = 60
_DONE, _WAITING = 0, (1, 2)


def archive_tabs(
    book: Book, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
) -> dict[str, str]:
    known = {
        each["title"]: "it is protected" for each in book.details().values() if each.get("protectedRange")
    }
    export = _export(book)
    if _loses_comments(book, export):
        why = "the sheet has comments, which Lark's export lacks, so copy the tab out and delete it yourself"
        return dict.fromkeys((grid.name for grid in grids), why)
    places, held = copy_from_export(export, book.connection.name, grids, known, stem)
    # Lark cannot make a deletion wait on a condition, so the last look comes just before it.
    book.refresh()
    leaving = []
    for grid in grids:
        if grid.name in places:
            sheet = book.titled(grid.name)
            if same_cells(read_sheet(book, sheet).grid, grid):
                leaving.append(sheet)
            else:
                held[grid.name] = EDITED
    if leaving:
        copied({sheet.title: places[sheet.title] for sheet in leaving})
        book.delete(*leaving)
    return held


def _export(book: Book) -> bytes:
    connection, tasks = book.connection, "drive/v1/export_tasks"
    ticket = connection.ask(tasks, {"file_extension": "xlsx", "token": book.token, "type": "sheet"})["ticket"]
    for poll in range(_POLLS):
        result = connection.ask(f"{tasks}/{quote(ticket, safe='')}", token=book.token)["result"]
        status = result.get("job_status", _DONE)
        if status == _DONE and result.get("file_token"):
            return connection.download(f"{tasks}/file/{quote(result['file_token'], safe='')}/download")
        if status not in (_DONE, *_WAITING):
            break
        time.sleep(first_wait() * min(poll + 1, 6))
    raise CasebookError(
        f"{connection.name}: Lark gave no export to make the archive from (job status {status}). Check that "
        "the sheet's permission settings allow downloads, then try again."
    )


def _loses_comments(book: Book, export: bytes) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(export)) as package:
        if any("comment" in name.lower() for name in package.namelist()):
            return False
    path = f"drive/v1/files/{quote(book.token, safe='')}/comments"
    return any(
        not each.get("is_whole") for each in book.connection.pages(path, file_type="sheet", page_size=100)
    )
