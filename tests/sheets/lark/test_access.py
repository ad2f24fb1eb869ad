import pytest

from casebook.errors import CasebookError, Unwritable
from casebook.links import parse_link
from casebook.sheets.lark.access import check_access
from casebook.sheets.locations import open_spreadsheet as opened
from tests.sheets.conformance import BANK, make_tab, rows_of
from tests.support.lark_book import Refused
from tests.support.lark_server import APP_ID, HOST, SECRET


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        (" https://a-b.feishu.cn/sheets/Ab1?from=copy&sheet=9f ", ("sheets", "open.feishu.cn", "9f", None)),
        ("https://x.sg.larksuite.com/wiki/Ab1#part", ("wiki", "open.larksuite.com", None, None)),
        ("https://x.larkoffice.com/base/Ab1/?table=tbl2&view=v", ("base", "open.feishu.cn", None, "tbl2")),
    ],
)
def test_links_are_read_as_people_copy_them(url, parts):
    link = parse_link(url)
    assert (link.id, link.kind, link.api_host, link.sheet, link.table) == ("Ab1", *parts)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://www.notion.so/team/0123abcd?v=1", "Export > Markdown & CSV"),
        ("https://docs.qq.com/sheet/DAb1", "export or download the table"),
        ("https://feishu.cn.example.invalid/sheets/Ab1", "export or download the table"),
        ("https://feishu.cn@example.invalid/sheets/Ab1", "export or download the table"),
        ("https://team.feishu.cn/docx/Ab1", "not a link to a Lark sheet or Base"),
        ("https://team.feishu.cn/wiki/space/123", "not a link to a Lark sheet or Base"),
        ("https://team.feishu.cn/sheets/../x", "not a link to a Lark sheet or Base"),
    ],
)
def test_other_links_say_how_to_export(url, words):
    with pytest.raises(CasebookError, match=words):
        parse_link(url)


def test_a_wiki_page_leads_to_its_sheet_and_a_link_to_its_tab(lark):
    sheet = opened(f"{HOST}/wiki/wikSheet?sheet={lark.book.tabs[0].id}")
    assert not lark.requests
    assert (sheet.linked_tab, sheet.name, rows_of(sheet, "Cases")) == (
        "Cases",
        'Lark sheet "Team bank"',
        BANK,
    )
    sheet.publish([make_tab()])
    assert opened(lark.link_to("Run 1")).linked_tab is None
    for link, words in [
        (f"{HOST}/wiki/wikNotes", '"Notes" is not a sheet or a Base'),
        (f"{HOST}/wiki/wikGone", "was not found"),
        (f"{HOST}/sheets/Gone?sheet=a", "was not found"),
        (f"{lark.url}?sheet=gone", "the tab that the link names"),
    ]:
        with pytest.raises(CasebookError, match=words):
            _ = opened(link).linked_tab


def test_each_lack_of_access_names_its_fix(lark):
    lark.role = None
    for link in (lark.url, lark.base_url, f"{HOST}/wiki/wikSheet"):
        with pytest.raises(CasebookError, match=f"not shared with the app {APP_ID}.*Add Applications"):
            opened(link).tabs()
    lark.role = "viewer"
    with pytest.raises(Unwritable, match="read but not changed"):
        opened(lark.url).publish([make_tab()])
    lark.scopes.remove("wiki:node:read")
    with pytest.raises(CasebookError, match=r"lacks a scope.*new version.*: wiki:node:read$"):
        opened(f"{HOST}/wiki/wikSheet").tabs()


def test_no_message_holds_the_secret_or_the_token(lark, monkeypatch):
    sheet = opened(lark.url)
    sheet.tabs()
    lark.faults.append(Refused(1, f"saw {SECRET} and {min(lark.tokens)}."))
    with pytest.raises(CasebookError, match="saw … and …"):
        sheet.tabs()
    monkeypatch.setenv("CASEBOOK_LARK_APP_SECRET", "wrong-secret")
    with pytest.raises(CasebookError, match="refused the id or the secret") as refused:
        opened(lark.url).tabs()
    assert "wrong-secret" not in str(refused.value)
    monkeypatch.setenv("CASEBOOK_LARK_APP_ID", SECRET)
    assert "starts with cli_" in check_access()[1] and SECRET not in check_access()[1]


def test_the_secret_follows_no_redirect_and_no_other_endpoint(lark, monkeypatch):
    lark.faults.append(Refused(1, "moved", 307))
    with pytest.raises(CasebookError):
        opened(lark.url).tabs()
    assert len(lark.requests) == 1
    for endpoint in ("https://example.invalid", "http://127.0.0.1:80@example.invalid"):
        monkeypatch.setenv("CASEBOOK_LARK_ENDPOINT", endpoint)
        works, words = check_access()
        assert not works and "may only be http://127.0.0.1" in words


def test_a_reply_in_an_unknown_form_is_a_message(lark):
    lark.book.query = lambda: {"sheets": [{"name": "Cases"}]}
    with pytest.raises(CasebookError, match="form that casebook does not know"):
        opened(lark.url).tabs()
