import pytest

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.locations import open_spreadsheet as opened
from tests.sheets.conformance import BANK, make_tab, rows_of
from tests.support.lark_server import BASE, HOST


def test_each_kind_of_field_is_read_or_named(lark):
    text = [{"type": "text", "text": "Ask "}, {"type": "mention", "text": "@Ann"}]
    fields = {
        "text": (1, text, "Ask @Ann"),
        "number": (2, 62.5, "62.5"),
        "choice": (3, "hard", "hard"),
        "choices": (4, ["a", "b"], "a\nb"),
        "date": (5, 1675440000000, "2023-02-04"),
        "ticked": (7, True, "TRUE"),
        "never ticked": (7, None, "FALSE"),
        "people": (11, [{"name": "Ann", "id": "ou_1"}, {"name": "Bo"}], "Ann\nBo"),
        "address": (15, {"text": "Home", "link": "https://example.com"}, "Home"),
        "picture": (17, [{"file_token": "boxOne", "type": "image/png", "name": "a.png", "size": 7}], ""),
        "file": (17, [{"file_token": "boxTwo", "type": "application/pdf", "name": "a.pdf"}], ""),
        "related": (18, {"link_record_ids": ["rec9"]}, ""),
        "unrelated": (18, {}, ""),
        "looked up": (19, {"type": 2, "value": [1, 2]}, "1\n2"),
        "texts": (19, {"type": 1, "value": [text[0], text[0]]}, "Ask \nAsk "),
        "formula": (20, {"type": 1, "value": text}, "Ask @Ann"),
    }
    record = {name: value for name, (_, value, _) in fields.items() if value is not None}
    lark.tables["Cases"] = {name: kind for name, (kind, _, _) in fields.items()}, [record, {}]
    lark.media["boxOne"], lark.is_advanced, lark.role = b"picture", True, "manager"
    [grid] = opened(lark.base_url).read(["Cases"])
    assert grid.rows == [list(fields), [shown for _, _, shown in fields.values()]]
    assert grid.pictures[1, 9][0].read() == b"picture"
    assert grid.faulty == {
        (1, 10): 'an attached file ("a.pdf")',
        (1, 11): "links to other records, which have no text",
    }


def test_every_page_is_read_and_nothing_is_written(lark):
    lark.tables = {"Notes": ({"note": 1}, []), "Cases": ({"id": 2}, [{"id": n} for n in range(1100)])}
    base = opened(f"{HOST}/wiki/wikBase?table=tbl1&view=vew1")
    assert (base.writable, base.linked_tab, base.name) == (False, "Cases", 'Lark Base "Team base"')
    assert rows_of(base, "Cases") == [["id"], *([str(n)] for n in range(1100))]
    with pytest.raises(Unwritable, match="never changes it"):
        base.publish([make_tab()])
    with pytest.raises(CasebookError, match="Nowhere"):
        base.read(["Nowhere"])


def test_no_rows_under_advanced_permissions_is_a_message(lark):
    lark.tables["Cases"], lark.is_advanced = ({"id": 2}, [{"id": 1}]), True
    with pytest.raises(CasebookError, match=r"advanced permissions.*let the app manage it"):
        opened(lark.base_url).read(["Cases"])


def test_a_base_that_is_a_tab_of_a_sheet_is_read(serve):
    lark = serve({"Cases": BANK, "More": []})
    lark.tables["Table"] = {"id": 2}, [{"id": 1}]
    lark.book.titled("More").base = f"{BASE}_tbl0"
    sheet = opened(lark.url)
    assert ([tab.name for tab in sheet.tabs()], rows_of(sheet, "More")) == (
        ["Cases", "More"],
        [["id"], ["1"]],
    )
    with pytest.raises(Unwritable, match="never changes it"):
        sheet.fill(sheet.read(["More"])[0], {(2, 0): "2"}, 0)
