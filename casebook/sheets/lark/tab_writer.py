"""Adding and rewriting tabs. Lark has no transactions, so a new tab is a hidden draft until it is whole."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.lark import layout
from casebook.sheets.lark.book import Book, Sheet
from casebook.sheets.lark.limits import TABS
from casebook.sheets.online.drafts import draft_title, is_abandoned_title
from casebook.sheets.online.layout import size_for
from casebook.sheets.protocol import Span, Tab
from casebook.sheets.tab_names import unique_name


def publish(book: Book, tabs: Sequence[Tab]) -> list[str]:
    wanted = {tab.signature: tab for tab in reversed(tabs)}
    present = _present(book, wanted)
    titles = {
        tab.signature: draft_title(secrets.randbelow(2**31)) for tab in tabs if tab.signature not in present
    }
    try:
        drafts = _open_drafts(book, titles) if titles else {}
        link = f"https://{book.connection.link.host}/sheets/{book.token}"
        addresses = {signature: f"{link}?sheet={sheet.id}" for signature, sheet in (present | drafts).items()}
        for signature, draft in drafts.items():
            _write(book, draft, wanted[signature], addresses)
        # Before the new tabs show: if this fails they are still missing, and the next try does both.
        for signature, tab in wanted.items():
            if tab.rewrite and signature in present:
                _rewrite(book, present[signature], tab, addresses)
        names = {signature: sheet.title for signature, sheet in present.items()}
        names |= _reveal(book, drafts, wanted) if drafts else {}
    except Exception:
        with suppress(CasebookError):
            # Looked up afresh, since a request that seemed to fail may have made a draft a real tab.
            for sheet in book.refresh() if titles else ():
                if sheet.title in titles.values():
                    book.delete(sheet)
        raise
    return [names[tab.signature] for tab in tabs]


def _present(book: Book, doubted: Iterable[str]) -> dict[str, Sheet]:
    """The first tab with each signature."""
    book.refresh()
    found = book.signatures(set(doubted))
    return {signature: sheet for sheet, signature in reversed(found.items()) if signature}


def _open_drafts(book: Book, titles: Mapping[str, str]) -> dict[str, Sheet]:
    abandoned = [sheet for sheet in book.sheets if is_abandoned_title(sheet.title)]
    count = len(book.sheets) - len(abandoned)
    if count + len(titles) > TABS:
        raise Unwritable(
            f"{book.connection.name} has {count} tabs, and Lark allows {TABS}. Move the old score tabs out "
            "with `casebook archive --keep 20`, or send scores to a workbook with --scores."
        )
    for sheet in abandoned:
        book.delete(sheet)
    drafts = {}
    for index, (signature, title) in enumerate(titles.items(), count):
        drafts[signature] = _add(book, title, index)
        book.change_tabs([layout.properties(drafts[signature], hidden=True)])
    return drafts


def _add(book: Book, title: str, index: int) -> Sheet:
    def is_there() -> bool:
        return any(sheet.title == title for sheet in book.refresh())

    book.change_tabs([{"addSheet": {"properties": {"title": title, "index": index}}}], is_there)
    return {sheet.title: sheet for sheet in book.refresh()}[title]


def _write(book: Book, draft: Sheet, tab: Tab, addresses: Mapping[str, str]) -> None:
    rows, columns = size_for(tab)
    draft = book.grow(draft, rows, columns)
    _send(book, layout.values(draft, tab, Span(0, 0, rows - 1, columns - 1), addresses))
    _send(book, [*layout.formats(draft, tab), *layout.furniture(draft, tab)])


def _rewrite(book: Book, sheet: Sheet, tab: Tab, addresses: Mapping[str, str]) -> None:
    """In place, so that links and formulas that point at it still work.

    Its colours go first, so that an old one is never on a new value. It is hidden while its values change,
    if they take more than one request.
    """
    sheet = book.grow(sheet, *size_for(tab))
    values = list(layout.values(sheet, tab, sheet.whole, addresses))
    _send(book, layout.cleared(sheet))
    if len(values) > 1:
        book.change_tabs([layout.properties(sheet, hidden=True)])
    _send(book, values)
    if len(values) > 1:
        book.change_tabs([layout.properties(sheet, hidden=False)])
    _send(book, [*layout.formats(sheet, tab), *layout.furniture(sheet, tab)])


def _reveal(book: Book, drafts: Mapping[str, Sheet], tabs: Mapping[str, Tab]) -> dict[str, str]:
    """Name and show the drafts. Someone else may have taken a name, or added the same tab, meanwhile."""
    present = _present(book, ())
    names: dict[str, str] = {}
    changes = []
    for signature, draft in drafts.items():
        if signature in present:
            names[signature] = present[signature].title
            book.delete(draft)
            continue
        names[signature] = unique_name(
            tabs[signature].name, [*(each.title for each in book.sheets), *names.values()]
        )
        changes.append(layout.properties(draft, title=names[signature], hidden=False))

    def is_shown() -> bool:
        unnamed = {draft.title for draft in drafts.values()}
        return unnamed.isdisjoint(sheet.title for sheet in book.refresh())

    if changes:
        book.change_tabs(changes, is_shown)
    return names


def _send(book: Book, requests: Iterable[layout.Request]) -> None:
    for method, call, body in requests:
        book.change(method, call, body)
