"""What `--map` says of a bank's columns, by header or by letter."""

import re
from collections.abc import Callable, Mapping, Sequence

from casebook.bank.headers import COLUMNS, METADATA, VARIABLE, closest_column, column_of, squeezed
from casebook.cases.values import plain
from casebook.errors import CasebookError
from casebook.sheets.protocol import column_name

_LETTER = re.compile(r"(?:column|col)?([a-z]{1,2})列?")


class HeaderMap:
    """What headers mean in one bank: `--map` first, then the usual spellings.

    `was_metadata` tells whether runs that know no roles kept a header's column as a note. It is asked with
    None for a column whose cells such a run could not have recorded.
    """

    def __init__(
        self, mapping: Mapping[str, str], was_metadata: Callable[[str | None], bool] = lambda name: False
    ) -> None:
        self.was_metadata = was_metadata
        self.has_tools_tab = False  # without one, a column headed `tools` is someone's own note
        self.prompts: Sequence[str] = ()
        self.ids: set[str] = set()  # of the tabs so far. Row numbers that start again on each are no ids
        self.unused = {map_key(header): header for header in mapping}
        self._mapped = {map_key(header): _target(header, column) for header, column in mapping.items()}

    def column(self, header: str) -> str | None:
        """For finding the header row. A letter is left out, since a quiz has `A` in many a row."""
        key = map_key(header)
        column = (not _LETTER.fullmatch(key) and self._mapped.get(key)) or column_of(header)
        return None if column == METADATA else column

    def letters_asking(self) -> list[str]:
        """The short names, which may be letters or headers, that are mapped to the question."""
        asking = (key for key, column in self._mapped.items() if column in ("user_input", "problem"))
        return [key for key in asking if _LETTER.fullmatch(key)]

    def by_index(self, headers: Sequence[str], width: int, *, letters: bool) -> dict[int, str]:
        """The mapped columns. A name is a letter only where no header has it."""
        keys = [map_key(header) for header in headers]
        found = {index: key for index, key in enumerate(keys) if key and key in self._mapped}
        places = {column_name(index).lower(): index for index in range(width)}
        for key in self._mapped if letters else ():
            if key not in keys and (letter := _LETTER.fullmatch(key)) and letter[1] in places:
                found[places[letter[1]]] = key
        for key in found.values():
            self.unused.pop(key, None)
        return {index: self._mapped[key] for index, key in found.items()}


def map_key(header: str) -> str:
    return squeezed(header) or header.strip()


def _target(header: str, column: str) -> str:
    own = {
        METADATA: METADATA,
        "ignore": METADATA,
        "unused": METADATA,
        VARIABLE: VARIABLE,
        "answer": "expected",
    }
    target = own.get(plain(column)) or column_of(column)
    if target is None:
        close = closest_column(column)
        choices = ", ".join([*COLUMNS, VARIABLE])
        fix = f"Did you mean {close}?" if close else f"Choose from {choices} and {METADATA}."
        raise CasebookError(f'--map "{header}={column}": there is no column {column}. {fix}')
    return target
