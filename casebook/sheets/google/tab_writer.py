"""Adding and rewriting tabs. All that people can see changes in one request, which Google applies whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

import msgspec
from msgspec import Struct

from casebook.sheets.google import layout
from casebook.sheets.google.cell_reader import Survey, id_of, title_of
from casebook.sheets.google.connection import Connection, OutOfDate
from casebook.sheets.google.staging_tabs import (
    REQUEST_BYTES,
    Drafts,
    add_sheet,
    delete_sheet,
    encoded,
    is_abandoned,
    new_id,
)
from casebook.sheets.online.layout import size_for
from casebook.sheets.online.transport import Json
from casebook.sheets.protocol import Span, Tab
from casebook.sheets.tab_names import unique_name

_FRESH_STARTS = 3
_ROOM_FOR_FINISHING = 100_000


class _TabUpload(Struct):
    tab: Tab
    name: str
    old: Json | None  # the tab that it replaces
    id: int


def publish(connection: Connection, survey: Survey, tabs: Sequence[Tab]) -> list[str]:
    # Out of date means that someone else changed the tabs, or that a request which timed out did arrive.
    # Either way a fresh look shows what is left to do.
    for _ in range(_FRESH_STARTS):
        with suppress(OutOfDate):
            return _publish(connection, survey, tabs)
    return _publish(connection, survey, tabs)


def _publish(connection: Connection, survey: Survey, tabs: Sequence[Tab]) -> list[str]:
    survey.refresh({tab.signature for tab in tabs})
    names, jobs = _plan(survey, tabs)
    if not jobs:
        return names
    final = encoded(delete_sheet(id_of(sheet)) for sheet in survey.sheets if is_abandoned(sheet))
    ids = {survey.signature_of(sheet) or "": id_of(sheet) for sheet in reversed(survey.grids)}
    ids |= {job.tab.signature: job.id for job in jobs}
    links = encoded(link for job in jobs for link in layout.links(job.id, job.tab, ids))
    with Drafts(connection) as drafts:
        for job in jobs:
            room = REQUEST_BYTES - _ROOM_FOR_FINISHING - sum(map(len, final + links))
            final += _within(room, _directly(job)) or encoded(_by_draft(job, drafts))
        connection.change(final + links)
    return names


def _plan(survey: Survey, tabs: Sequence[Tab]) -> tuple[list[str], list[_TabUpload]]:
    taken = [title_of(sheet) for sheet in survey.sheets]
    names: dict[str, str] = {}
    jobs = []
    for tab in tabs:
        if tab.signature in names:
            continue
        old = next((sheet for sheet in survey.grids if survey.signature_of(sheet) == tab.signature), None)
        names[tab.signature] = title_of(old) if old else unique_name(tab.name, [*taken, *names.values()])
        if old is None or tab.rewrite:
            jobs.append(_TabUpload(tab, names[tab.signature], old, id_of(old) if old else new_id()))
    return [names[tab.signature] for tab in tabs], jobs


def _within(room: int, changes: Iterator[Json]) -> list[bytes] | None:
    found = []
    for change in map(msgspec.json.encode, changes):
        room -= len(change) + 1
        if room < 0:
            return None
        found.append(change)
    return found


def _directly(job: _TabUpload) -> Iterator[Json]:
    sheet_id, size = job.id, size_for(job.tab)
    yield from _emptied(job.old, size) if job.old else [add_sheet(sheet_id, job.name, size)]
    for part in (layout.contents, layout.sizes, layout.furniture):
        yield from part(sheet_id, job.tab)


def _by_draft(job: _TabUpload, drafts: Drafts) -> Iterator[Json]:
    """Write the bulk now, out of sight, and give the requests that will bring it into view."""
    draft_id, size = new_id() if job.old else job.id, size_for(job.tab)
    if job.old is None:
        drafts.write(
            draft_id, size, chain(layout.contents(draft_id, job.tab), layout.sizes(draft_id, job.tab))
        )
        yield layout.set_properties(draft_id, "title,hidden", title=job.name, hidden=False)
        yield from layout.furniture(draft_id, job.tab)
        return
    # The old tab is refilled, not replaced, so that links and formulas that point at it still work.
    sheet_id = id_of(job.old)
    drafts.write(draft_id, size, layout.contents(draft_id, job.tab))
    yield from _emptied(job.old, size)
    yield layout.copy(draft_id, sheet_id, Span(0, 0, size[0] - 1, size[1] - 1), "PASTE_NORMAL")
    yield delete_sheet(draft_id)
    yield from layout.sizes(sheet_id, job.tab)
    yield from layout.furniture(sheet_id, job.tab)


def _emptied(sheet: Json, size: tuple[int, int]) -> Iterator[Json]:
    sheet_id = id_of(sheet)
    for chart in sheet.get("charts", []):
        yield {"deleteEmbeddedObject": {"objectId": chart["chartId"]}}
    if "basicFilter" in sheet:
        yield {"clearBasicFilter": {"sheetId": sheet_id}}
    if sheet.get("merges"):
        yield {"unmergeCells": {"range": {"sheetId": sheet_id}}}
    yield {"updateCells": {"range": {"sheetId": sheet_id}, "fields": "*"}}
    yield layout.set_properties(
        sheet_id, "gridProperties(frozenRowCount,frozenColumnCount)", gridProperties={}
    )
    grid = {"rowCount": size[0], "columnCount": size[1]}
    yield layout.set_properties(sheet_id, "gridProperties(rowCount,columnCount)", gridProperties=grid)
    yield {"autoResizeDimensions": {"dimensions": {"sheetId": sheet_id, "dimension": "ROWS"}}}
