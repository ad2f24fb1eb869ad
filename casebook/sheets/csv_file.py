"""CSV and TSV files, as spreadsheet programs save them and as people type them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from msgspec import Struct

from casebook.errors import CasebookError, Unwritable
from casebook.files import replacing
from casebook.sheets import limits
from casebook.sheets.atomic_save import changing
from casebook.sheets.cells import check_fill, missing_tab
from casebook.sheets.encodings import Encoding, decode_table
from casebook.sheets.file_types import open_checked
from casebook.sheets.protocol import Grid, Position, Tab, TabInfo
from casebook.text import storable

_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\r|\n)', re.I)
# Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first. A plain number is
# harmless, and an apostrophe that opens a quotation, as in '-' or '@name', belongs to the text.
_FORMULA_LIKE = re.compile(r"(?![+-]\d+(?:\.\d+)?\Z|'[=+@-][^\s']*'(?!\w))'*[=+@\t\r-]")
_LINE = re.compile(r"(?!\Z)[^\r\n]*+\r?\n?")
_SAMPLE_ROWS = 200


class _RowTooLong(Exception):
    pass


class _CsvTable(Struct):
    rows: list[list[str]]
    records: list[str]  # each row as it stands in the file
    preamble: str
    separator: str
    encoding: Encoding


def read_rows(path: Path) -> list[list[str]]:
    """Every row, blank ones included, whatever the encoding and the separator."""
    return _load(path).rows


def rows_in(data: bytes, name: str) -> list[list[str]]:
    """The same, for bytes that are in no file of their own."""
    return _parse(data, Path(name)).rows


def write_rows(path: Path, rows: Iterable[Sequence[str | float | None]], *, bom: bool = True) -> None:
    """Write UTF-8, which Excel recognises only by its BOM. Text that looks like a formula stays text."""
    separator = _usual_separator(path)
    try:
        with replacing(path) as stream:
            stream.write("\ufeff".encode() if bom else b"")
            for row in rows:
                fields = (_field("" if value is None else str(value), separator) for value in row)
                stream.write(f"{separator.join(fields)}\r\n".encode())
    except OSError as error:
        raise CasebookError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error


class DelimitedSpreadsheet:
    """One tab, named by the file's stem."""

    writable = True
    linked_tab = None

    def __init__(self, path: Path, backups: Path | None = None) -> None:
        self._path = path
        self._backups = backups
        self._tab = storable(path.stem)

    @property
    def name(self) -> str:
        return storable(self._path.name)

    def tabs(self) -> list[TabInfo]:
        open_checked(self._path).close()
        return [TabInfo(self._tab)]

    def read(self, names: Sequence[str]) -> list[Grid]:
        for name in names:
            if name != self._tab:
                raise missing_tab(self.name, name, [self._tab])
        return [Grid(name, read_rows(self._path)) for name in names]

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        raise Unwritable(f"{self.name} cannot hold more tabs. Name an .xlsx file with --scores.")

    def archive(
        self, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
    ) -> dict[str, str]:
        raise Unwritable(f"{self.name} has only one tab, which cannot be archived.")

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        if not cells:
            return
        with changing(self._path, self._backups) as change:
            table = _load(self._path)
            check_fill(self.name, grid, Grid(self._tab, table.rows), cells)
            records = _filled_records(table, cells, header_row)
            try:
                content = table.encoding.encode(table.preamble + "".join(records))
            except UnicodeEncodeError as error:
                raise Unwritable(
                    f"{self.name} is saved in the encoding {table.encoding.name}, which has no "
                    f'"{error.object[error.start]}". Save it as CSV UTF-8, then run the command again.'
                ) from None

            def check(written: Path) -> None:
                again = _parse(written.read_bytes(), self._path)
                if (again.separator, len(again.rows)) != (table.separator, len(records)):
                    raise Unwritable(f"{self.name} would not read back with these rows. Save it as .xlsx.")

            change.save(lambda stream: stream.write(content), check)


def _usual_separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _load(path: Path) -> _CsvTable:
    with open_checked(path) as stream:
        return _parse(stream.read(), path)


def _parse(data: bytes, path: Path) -> _CsvTable:
    text, encoding = decode_table(data, str(path))
    csv.field_size_limit(max(csv.field_size_limit(), limits.CSV_BYTES))
    declared = _SEPARATOR_LINE.match(text)
    preamble = declared[0] if declared else "\ufeff" * text.startswith("\ufeff")
    text = text[len(preamble) :]
    separator = declared[1] if declared else _likeliest_separator(text, _usual_separator(path))
    table = _CsvTable([], [], preamble, separator, encoding)
    allowance = limits.Allowance(str(path))
    try:
        for fields, record in _records(text, separator):
            allowance.count_row(len(table.rows), fields)
            table.rows.append([_text(field) for field in fields])
            table.records.append(record)
    except _RowTooLong:
        raise CasebookError(
            f"{path}, row {len(table.rows) + 1} is over the limit of {limits.ROW_CHARACTERS:,} characters. "
            'Shorten it, or close the quote mark (") that opens one of its cells.'
        ) from None
    except csv.Error:
        raise CasebookError(
            f'{path}, row {len(table.rows) + 1}: a cell opens with a quote mark (") that does not close at '
            'its end. Put quote marks around the whole cell and double each one inside it ("").'
        ) from None
    return table


def _records(text: str, separator: str) -> Iterator[tuple[list[str], str]]:
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text):
            end = line.end()
            if end - start > limits.ROW_CHARACTERS:
                raise _RowTooLong
            yield line[0]

    # People who type a space after each separator do so in the header too.
    first_line = re.split("[\r\n]", text[:4096], maxsplit=1)[0]
    spaced = 0 < first_line.count(separator) == first_line.count(f"{separator} ")
    for fields in csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=spaced):
        yield fields, text[start:end]
        start = end


def _likeliest_separator(text: str, usual: str) -> str:
    """The one that splits the greatest share of rows, and into the same number of cells."""
    sample = text[: limits.MIB]

    def likelihood(separator: str) -> tuple[float, int]:
        widths: Counter[int] = Counter()
        try:
            for fields, _ in islice(_records(sample, separator), _SAMPLE_ROWS):
                widths[len(fields)] += bool(fields)
        except csv.Error:
            widths[1] += 1
        split = Counter({width: rows for width, rows in widths.items() if width > 1})
        if not split:
            return 0, 0
        [(width, rows)] = split.most_common(1)
        return (split.total() + rows) / widths.total(), width

    return max([usual, ",", ";", "\t", "|"], key=likelihood)


def _text(field: str) -> str:
    if field.startswith("'") and _FORMULA_LIKE.match(field) and _FORMULA_LIKE.match(field, 1):
        field = field[1:]
    return field.replace("\r\n", "\n")


def _field(text: str, separator: str) -> str:
    text = "'" + storable(text) if _FORMULA_LIKE.match(text) else storable(text)
    # Every separator is quoted, since a program that splits on another could find a formula after it.
    if re.search(r'[",;\t|\r\n]|\A ', text) or separator in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _filled_records(table: _CsvTable, cells: Mapping[Position, str], header_row: int) -> list[str]:
    """The file's records with the cells written in. Every other field keeps its very characters."""
    endings = (record[len(record.rstrip("\r\n")) :] for record in table.records)
    ending = next(endings, "") or "\r\n"
    by_row: dict[int, dict[int, str]] = {}
    for (row, column), text in cells.items():
        by_row.setdefault(row, {})[column] = text
    old_width = len(table.rows[header_row]) if header_row < len(table.rows) else 0
    width = max(old_width, *(column + 1 for _, column in cells))
    records = table.records + [""] * (max(by_row) + 1 - len(table.records))
    for row, record in enumerate(records):
        body = record.rstrip("\r\n")
        own_ending = record[len(body) :] or ending
        if row in by_row or (width > old_width and row >= header_row and body):
            fields = _raw_fields(body, table.separator)
            fields += [""] * (width - len(fields))
            for column, text in by_row.get(row, {}).items():
                fields[column] = _field(text, table.separator)
            body = table.separator.join(fields)
        records[row] = body + own_ending
    return records


def _raw_fields(record: str, separator: str) -> list[str]:
    escaped = re.escape(separator)
    return re.findall(rf'( *"(?:[^"]++|"")*+"|[^{escaped}]*){escaped}', record + separator)
