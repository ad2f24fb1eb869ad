"""A Google sheet as a `Spreadsheet`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from casebook.errors import CasebookError, Unwritable
from casebook.links import parse_link
from casebook.sheets.google import cell_writer, tab_writer
from casebook.sheets.google.access import (
    SET_UP_PAGE,
    GoogleAccess,
    endpoint_of,
    identity_of,
    linked_tab_id,
)
from casebook.sheets.google.cell_reader import CELL_FIELDS, Survey, fetch_tabs, grid_of, id_of, title_of
from casebook.sheets.google.connection import Connection
from casebook.sheets.google.pictures import add_pictures
from casebook.sheets.google.public import PublicCopy
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Grid, Position, Tab, TabInfo


class GoogleSpreadsheet:
    """Making one uses no network."""

    def __init__(self, url: str, access: GoogleAccess) -> None:
        sheet_id, identity = parse_link(url).id, identity_of(access)
        self._linked_id = linked_tab_id(url)
        self._connection = Connection(sheet_id, identity, endpoint_of(access))
        self._survey = Survey(self._connection)
        self._identity = identity
        self._anonymous = Connection(sheet_id, None, endpoint_of(access)) if identity else self._connection

    @cached_property
    def _public(self) -> PublicCopy | None:
        """Credentials that were set up for other programs must not keep a public sheet from being read."""
        if self._identity is None:
            return PublicCopy(self._anonymous)
        if self._identity.is_keyless:
            try:
                self._survey.refresh()
            except CasebookError as refusal:
                public = PublicCopy(self._anonymous)
                try:
                    public.tabs()
                except CasebookError:
                    raise refusal from None
                return public
        return None

    @property
    def name(self) -> str:
        return self._connection.name

    @property
    def writable(self) -> bool:
        """False with no credentials, when a public sheet can only be read."""
        return self._public is None

    @cached_property
    def linked_tab(self) -> str | None:
        """The tab that the link's `gid` names. A link copied while a score tab was on show names none."""
        if self._linked_id is None:
            return None
        if self._public:
            tab = self._public.tab_with_id(self._linked_id)
        else:
            if not self._survey.sheets:
                self._survey.refresh()
            linked = (sheet for sheet in self._survey.grids if id_of(sheet) == self._linked_id)
            tab = next(map(self._info, linked), None)
        if tab is None:
            raise CasebookError(
                f"{self.name}: the tab that the link names (gid={self._linked_id}) was not found. "
                "Copy the link again, or end it at /edit to use every tab."
            )
        return None if tab.signature else tab.name

    def tabs(self) -> list[TabInfo]:
        if self._public:
            return self._public.tabs()
        self._survey.refresh()
        return [self._info(sheet) for sheet in self._survey.grids]

    def read(self, names: Sequence[str]) -> list[Grid]:
        if self._public:
            return self._public.read(names)
        sheets = fetch_tabs(self._connection, names, CELL_FIELDS)
        grids = [grid_of(sheet, self.name) for sheet in sheets]
        add_pictures(self._connection, grids, [sheet["properties"].get("index", 0) for sheet in sheets])
        return grids

    def publish(self, tabs: Sequence[Tab]) -> list[str]:
        with self._writing():
            return tab_writer.publish(self._connection, self._survey, tabs) if tabs else []

    def archive(
        self, grids: Sequence[Grid], stem: Path, copied: Callable[[Mapping[str, Path]], None]
    ) -> dict[str, str]:
        from casebook.sheets.google.tab_remover import archive_tabs

        with self._writing():
            return archive_tabs(self._connection, grids, stem, copied) if grids else {}

    def fill(self, grid: Grid, cells: Mapping[Position, str], header_row: int) -> None:
        with self._writing():
            if cells:
                cell_writer.fill(self._connection, grid, cells, header_row)

    def _info(self, sheet: Json) -> TabInfo:
        return TabInfo(
            title_of(sheet), sheet["properties"].get("hidden", False), self._survey.signature_of(sheet)
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if not self.writable:
            raise Unwritable(f"{self.name} cannot be changed without Google credentials. See {SET_UP_PAGE}.")
        try:
            yield
        except CasebookError as error:
            raise Unwritable(str(error)) from None
