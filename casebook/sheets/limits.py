"""How large a spreadsheet may be. Each limit is far above a real bank, and stops a file that never ends."""

from casebook.errors import CasebookError
from casebook.sheets.protocol import cell_name

MIB = 2**20
FILE_BYTES = 1024 * MIB
CSV_BYTES = 256 * MIB  # it is read whole
UNPACKED_BYTES = 1024 * MIB  # of one tab
INDEX_BYTES = 64 * MIB  # of a part that is not cells, such as the styles
# A part that is both this large and packed this tightly is a zip bomb: real text shrinks some 5 to 50 times.
BOMB_BYTES = 64 * MIB
BOMB_RATIO = 300
ROWS = 1_048_576
COLUMNS = 16_384
CELLS = 20_000_000
CELL_CHARACTERS = 10_000_000
ROW_CHARACTERS = 20_000_000  # of a CSV file, whose rows are parsed whole
TAB_CHARACTERS = 1_000_000_000
EXCEL_CELL_UNITS = 32_767
GOOGLE_CELL_UNITS = 50_000


def check_unpacked(name: str, packed: int, unpacked: int, limit: int = UNPACKED_BYTES) -> None:
    if unpacked > limit or (unpacked > BOMB_BYTES and unpacked > packed * BOMB_RATIO):
        raise CasebookError(
            f"{name} holds a part that unpacks from {packed / MIB:,.1f} MiB to {unpacked / MIB:,.0f} MiB, "
            "which is over the limit. Copy the cases into a new workbook, or split them over several tabs."
        )


class Allowance:
    """Counts a tab's cells as they are read, to refuse one past the limits before it fills memory."""

    def __init__(self, place: str) -> None:
        self._place = place
        self._cells = 0
        self._characters = 0

    def count_row(self, row: int, texts: list[str]) -> None:
        characters = sum(map(len, texts))
        if row >= ROWS:
            raise self._over(f"{ROWS:,} rows")
        if len(texts) > COLUMNS:
            raise self._over(f"{COLUMNS:,} columns")
        if characters > CELL_CHARACTERS and len(longest := max(texts, key=len)) > CELL_CHARACTERS:
            raise CasebookError(
                f"{self._place}, cell {cell_name(row, texts.index(longest))}: the text is over the limit of "
                f"{CELL_CHARACTERS:,} characters. Shorten it."
            )
        self.count(len(texts), characters)

    def count(self, cells: int, characters: int = 0) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > CELLS:
            raise self._over(f"{CELLS:,} cells")
        if self._characters > TAB_CHARACTERS:
            raise self._over(f"{TAB_CHARACTERS:,} characters")

    def _over(self, limit: str) -> CasebookError:
        return CasebookError(
            f"{self._place} is over the limit of {limit}. Delete what is not needed, or split it up."
        )
