"""A case's attachments: the pictures in or over its cells, and the files that it names."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from casebook.attachments import contents, paths
from casebook.bank.bank import Bank, CaseTable
from casebook.bank.repeats import REMEMBER
from casebook.bank.roles import map_flags
from casebook.cases.attachment import TEXT, Attachment, Crop
from casebook.cases.case import Case
from casebook.cases.ids import id_with_attachments
from casebook.cases.values import plain, trimmed
from casebook.errors import CasebookError
from casebook.sheets.cells import WPS_PICTURE, lost_wps_picture
from casebook.sheets.protocol import Picture, Position, cell_name
from casebook.text import excerpt

_SENDING = ("user_input", "attachments")
_NOTHING = ("", "-", "--", "—", "/", "n/a", "na", "none", "no", "null", "无", "没有", "暂无")
_MARKDOWN = re.compile(r"!?\[[^\]]*\]\((.+)\)")
_SEPARATOR = re.compile("[;；,，、|]")
_CELLS_NAMED = 30


class AttachmentReader:
    """Checks each file once and lets its bytes go. The bank keeps only a way to read them again."""

    def __init__(self, bank: Bank, root: Path) -> None:
        self._bank, self._root = bank, root
        self._known: dict[object, Attachment] = {}

    def for_row(self, case: Case, table: CaseTable, row: int, has_id: bool) -> Case:
        if not (table.grid.pictures or "attachments" in table.columns or "DISPIMG" in case.user_input):
            return case
        found: list[Attachment] = []
        for column in _SENDING:
            for index in table.columns.get(column, ()):
                text = table.text(row, index)
                pictures = table.grid.pictures.get((row, index), [])
                if "DISPIMG" in text and WPS_PICTURE.fullmatch(text):
                    pictures, text = [lost_wps_picture()], ""
                for picture in pictures:
                    name = f"the picture in {cell_name(row, index)}"
                    read = partial(self._picture, picture, name)
                    found += self._try(read, f"{table.cell(row, index)}: the picture", case)
                for path in self._paths_in(text) if column == "attachments" else ():
                    read = partial(self._file, Attachment(path))
                    found += self._try(read, f'{table.cell(row, index)}: "{excerpt(path)}"', case)
        return self._with(case, found, f"{table.place}, row {row + 1}", has_id) if found else case

    def for_json(self, case: Case, place: str, has_id: bool) -> Case:
        if not case.attachments:
            return case
        found: list[Attachment] = []
        for each in case.attachments:
            start = f'{place}, input.attachments: "{excerpt(each.path)}"'
            found += self._try(partial(self._file, each), start, case)
        return self._with(case, found, place, has_id)

    def _with(self, case: Case, found: list[Attachment], place: str, has_id: bool) -> Case:
        if len(found) > contents.MOST_IN_A_CASE:
            self._bank.errors.append(
                f"{place} has {len(found)} attachments, and the limit is {contents.MOST_IN_A_CASE}. "
                "Split the case, or join them in one PDF."
            )
        case_id = case.id if has_id else id_with_attachments(case.id, found)
        return replace(case, id=case_id, attachments=tuple(found))

    def _try(self, read: Callable[[], Attachment], start: str, case: Case) -> list[Attachment]:
        """A case is never asked without its picture, since the model would take the blame."""
        try:
            return [read()]
        except CasebookError as error:
            (self._bank.errors if case.enabled else self._bank.warnings).append(f"{start} {error}")
            return []

    def _picture(self, picture: Picture, name: str) -> Attachment:
        if picture.read is None:
            raise CasebookError(picture.problem)
        contents.check_size(picture.size, contents.MOST_BYTES)
        attachment = self._read(picture.read, name, picture.crop, picture.rotation)
        if not attachment.is_picture:
            raise CasebookError("is in a format that models do not take. Insert it as PNG or JPEG.")
        return attachment

    def _file(self, named: Attachment) -> Attachment:
        if named not in self._known:
            if named.path.startswith("data:") and (data := contents.from_base64(named.path)):
                self._known[named] = self._read(lambda: data, "a pasted file", None, 0)
            else:
                read = partial(paths.read, self._root, named.path, self._bank.name)
                name = named.name or PurePosixPath(named.path.replace("\\", "/")).name
                self._known[named] = self._read(read, name, named.crop, named.rotation)
        return self._known[named]

    def _read(self, read: Callable[[], bytes], name: str, crop: Crop | None, rotation: int) -> Attachment:
        new = contents.attachment_of(read(), name, crop, rotation)
        is_text = new.media_type == TEXT
        self._bank.attachment_sources[new.sha256] = lambda: contents.plain_text(read()) if is_text else read()
        return new.without_data()

    def _paths_in(self, cell: str) -> Iterator[str]:
        """One a line, though a list in JSON or with commas is understood where each part is a file."""
        lines = cell.splitlines()
        if cell.lstrip().startswith("["):
            with suppress(msgspec.DecodeError):
                lines = msgspec.json.decode(cell.replace("'", '"'), type=list[str])
        for line in map(_bare, lines):
            parts = [_bare(part) for part in _SEPARATOR.split(line) if part.strip()]
            if len(parts) > 1 and not paths.find(self._root, line) and paths.find(self._root, parts[0]):
                yield from parts
            elif plain(line) not in _NOTHING:
                yield line


def _bare(path: str) -> str:
    """Windows' "Copy as path" adds quotes."""
    path = trimmed(path).strip('"“”').removeprefix("file://")
    return linked[1] if (linked := _MARKDOWN.fullmatch(path)) else path


def picture_warnings(table: CaseTable) -> Iterator[str]:
    """Of a table whose rows have been read. A picture above the first case is taken for a logo."""
    grid = table.grid
    if grid.unread_pictures:
        yield f"{table.place}: its pictures were not read, so no model will see them. {grid.unread_pictures}"
    sending = {index for column in _SENDING for index in table.columns.get(column, ())}
    unsent: dict[int, list[Position]] = {}
    sent: dict[Position, list[Picture]] = {}
    for (row, index), pictures in sorted(grid.pictures.items()):
        if row in table.ids and index in sending:
            sent[row, index] = pictures
        elif row > table.header_row or (row == table.header_row and index in sending):
            unsent.setdefault(index if row in table.ids else -1, []).append((row, index))
    for index, cells in unsent.items():
        yield f"{_listed(table, cells)}: {_why_unsent(table, index)}"
    if cells := [at for at, pictures in sent.items() if any(each.between_rows for each in pictures)]:
        yield (
            f"{_listed(table, cells)}: a picture lies over several rows, and goes with the one under its "
            "centre. Make that row taller, or the picture smaller."
        )
    if cells := [at for at, pictures in sent.items() if any(each.drawn_over for each in pictures)]:
        yield (
            f"{_listed(table, cells)}: a shape is drawn over a picture, which is sent without it. If the "
            "shape points at something or hides it, insert a screenshot of the two instead."
        )


def struck_warnings(table: CaseTable) -> Iterator[str]:
    read = {index for column, indexes in table.columns.items() if column != "id" for index in indexes}
    if cells := sorted(
        (row, index) for row, index in table.grid.struck if row in table.ids and index in read
    ):
        yield (
            f"{_listed(table, cells)}: all of the text is struck through, and it is still used. "
            "Clear the cell, or write no under enabled, if it should not be."
        )


def _why_unsent(table: CaseTable, index: int) -> str:
    if index < 0:
        return "a picture is on a row with no case, so no model sees it. Move it onto its case's row."
    header = excerpt(table.text(table.header_row, index).strip(), 40)
    fix = 'move it into the question\'s cell, or into a column headed "attachments"'
    if header and table.column_at(index) is None:
        fix = f"add {map_flags(table, (index,), 'attachments')}"
    why = f"a picture there is seen by no model and no judge. If it is part of the question, {fix}."
    return f"{why} {REMEMBER}" if any(index in doubt.indexes for doubt in table.doubts) else why


def _listed(table: CaseTable, cells: list[Position]) -> str:
    names = ", ".join(cell_name(*cell) for cell in cells[:_CELLS_NAMED])
    more = f" and {len(cells) - _CELLS_NAMED:,} more" if len(cells) > _CELLS_NAMED else ""
    return f"{table.place}, cell{'s' * (len(cells) > 1)} {names}{more}"
