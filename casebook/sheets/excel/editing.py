"""One change to a workbook's file: open it under its lock, and save it only if it reads back right."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from casebook.errors import Unwritable
from casebook.sheets.atomic_save import changing
from casebook.sheets.excel.workbook import Workbook, blank_workbook, opened
from casebook.sheets.excel.xml_editor import check_well_formed
from casebook.sheets.file_types import open_checked
from casebook.text import storable


def is_yet_to_be_made(path: Path) -> bool:
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


@contextmanager
def editing(path: Path, backups: Path | None, like: Workbook | None = None) -> Iterator[Workbook]:
    """A workbook that has to be made counts dates and spells namespaces as `like` does."""
    with changing(path, backups) as change:
        new = is_yet_to_be_made(path)
        source = blank_workbook(path.suffix.lower() == ".xlsm", like) if new else open_checked(path)
        with opened(source, storable(path.name)) as book:
            yield book
            book.package.store_edits()
            if not book.archive.changed:
                return
            book.refuse_if_sealed()

            def check(written: Path) -> None:
                source.close()  # Windows cannot replace a file that is open.
                _check(written, book)

            change.save(book.archive.write, check)


def _check(written: Path, meant: Workbook) -> None:
    with opened(written.open("rb"), f"The new copy of {meant.name}") as book:
        for part in meant.archive.changed:
            if part.endswith((".xml", ".rels")):
                check_well_formed(book.archive.chunks(part))
        parts = (sheet.part for sheet in book.sheets if sheet.part)
        if book.sheets != meant.sheets or not all(part in book.archive for part in parts):
            raise Unwritable(
                f"{meant.name} was left as it is, since its new copy did not read back the same. Open it, "
                "save it again as .xlsx and close it."
            )
