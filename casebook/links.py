"""Which online spreadsheet a link names. Nothing here uses the network."""

import re
from typing import Literal

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.text import excerpt

_GOOGLE = re.compile(
    r"https?://docs\.google\.com/(?:a/[^/]+/)?spreadsheets/(?:u/\d+/)?d/([\w-]+)", re.A | re.I
)
_GOOGLE_HOST = re.compile(r"https?://(?:docs|drive)\.google\.com/", re.I)
_LARK_HOST = re.compile(
    r"https?://((?:[a-z\d-]+\.)*(feishu\.cn|larkoffice\.com|larksuite\.com))(?=[/?#]|$)", re.A | re.I
)
_LARK_PATH = re.compile(
    r"/(sheets|base|wiki)/(?!(?:space|settings|workspace)/)([A-Za-z\d]{1,100})/?(?=[?#]|$)"
)
_LARK_TAB = re.compile(r"[?&](sheet|table)=([A-Za-z\d]+)")
_NOTION = re.compile(r"https?://(?:[\w-]+\.)*notion\.(?:so|site|com)/", re.I)


class GoogleLink(Struct, frozen=True):
    id: str


class LarkLink(Struct, frozen=True):
    id: str
    kind: Literal["sheets", "base", "wiki"]
    host: str  # the team's own, which is never sent a request
    api_host: str
    sheet: str | None = None
    table: str | None = None


def parse_link(url: str) -> GoogleLink | LarkLink:
    """A link that casebook cannot read is refused, with the way to export what it names."""
    url = url.strip()
    if _GOOGLE_HOST.match(url):
        return _google_link(url)
    if host := _LARK_HOST.match(url):
        return _lark_link(url, host)
    if _NOTION.match(url):
        raise CasebookError(
            f"{excerpt(url)} is a Notion link, and casebook does not read Notion. Open the database, choose "
            "••• > Export > Markdown & CSV, unzip the download, and give casebook the .csv file."
        )
    raise CasebookError(
        f"{excerpt(url)} is not a link to a Google sheet, a Lark sheet or a Lark Base. If it is one, copy "
        "the link from the browser's address bar. Otherwise export or download the table as .xlsx or .csv, "
        "and give casebook that file."
    )


def _google_link(url: str) -> GoogleLink:
    found = _GOOGLE.match(url)
    if found and found[1] == "e":
        raise CasebookError(
            f"{excerpt(url)} is a link from File > Share > Publish to web, which does not name the "
            "spreadsheet. Open the sheet and copy the link from the browser's address bar."
        )
    if not found:
        raise CasebookError(
            f"{excerpt(url)} is not a link to a Google spreadsheet. Open the sheet and copy the link from "
            "the browser's address bar. It starts with https://docs.google.com/spreadsheets/d/."
        )
    return GoogleLink(found[1])


def _lark_link(url: str, host: re.Match[str]) -> LarkLink:
    found = _LARK_PATH.match(url, host.end())
    if not found:
        raise CasebookError(
            f"{excerpt(url)} is not a link to a Lark sheet or Base. Open the table and copy the link from "
            "the browser's address bar: it has /sheets/, /base/ or /wiki/ in it. Or download the table as "
            ".xlsx, and give casebook that file."
        )
    tabs = dict(_LARK_TAB.findall(url))
    return LarkLink(
        id=found[2],
        kind="sheets" if found[1] == "sheets" else "base" if found[1] == "base" else "wiki",
        host=host[1].lower(),
        api_host="open.larksuite.com" if host[2].lower() == "larksuite.com" else "open.feishu.cn",
        sheet=tabs.get("sheet"),
        table=tabs.get("table"),
    )
