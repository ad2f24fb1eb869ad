"""Tabs leave a workbook whole, and leave it whole."""

import io
import random
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table
from PIL.Image import new as new_picture

from casebook.errors import Unwritable
from casebook.sheets.excel import tab_archives
from casebook.sheets.locations import open_spreadsheet
from tests.sheets.conformance import make_tab, rows_of
from tests.sheets.excel.packages import LINKS, MAIN, add_part, change_parts, loose_ends, parts, score_tab
from tests.support.workbooks import make_workbook, resave_in_libreoffice, tab_names


@pytest.fixture
def path(tmp_path):
    path = make_workbook(tmp_path / "bank.xlsx", {"Cases": [["id", "question"], ["C-0", "Why?"]]})
    open_spreadsheet(str(path)).publish([score_tab(number) for number in (1, 2, 3)])
    return path


def edited(path, change):
    book = openpyxl.load_workbook(path, rich_text=True)
    change(book)
    book.save(path)


def archived(path, *names, copied=lambda places: None):
    sheet = open_spreadsheet(str(path))
    return sheet.archive(sheet.read(names), path.with_suffix(""), copied)


def archive_of(path, number=1):
    return path.with_name(f"bank.archive-{number}.xlsx")


def chart_of(tab):
    chart = BarChart()
    chart.add_data(Reference(tab, 2, 3, 2, 5))
    return chart


def table_on(tab, name="Checked"):
    tab["H1"], tab["H2"] = "Seen", 1
    tab.add_table(Table(displayName=name, ref="H1:H2"))


def test_what_colleagues_added_goes_with_the_tab(path):
    picture = io.BytesIO()
    new_picture("RGB", (4, 4), "red").save(picture, "PNG")

    def work(book):
        for name, colour in (("Run 1", "FFFF00"), ("Run 2", "00FF00")):
            tab = book[name]
            tab["F3"], tab["F4"], tab["F5"] = 0.125, "=F3*2", 's="1" dxfId="7" tabSelected="1" <b>'
            tab["F3"].number_format, tab["F3"].fill = f'0.0"{name}"', PatternFill("solid", colour)
            tab["F6"] = CellRichText("plain ", TextBlock(InlineFont(b=True), "bold"))
            tab["A3"].comment = Comment(f"On {name}", "R1")
            tab["A4"].hyperlink = "https://example.com/ticket"
            tab.conditional_formatting.add("F3", CellIsRule("equal", ["1"], font=Font(color=colour)))
            tab.add_chart(chart_of(tab))
            tab.add_image(Image(io.BytesIO(picture.getvalue())), "J1")
            table_on(tab, f"Checked{colour}")

    edited(path, work)
    assert archived(path, "Run 1") == archived(path, "Run 2") == {}
    book = openpyxl.load_workbook(archive_of(path), rich_text=True)
    for name, colour in (("Run 1", "FFFF00"), ("Run 2", "00FF00")):
        tab = book[name]
        assert (tab["F3"].number_format, tab["F3"].fill.fgColor.rgb) == (f'0.0"{name}"', f"00{colour}")
        assert (tab["F4"].value, tab["F5"].value) == ("=F3*2", 's="1" dxfId="7" tabSelected="1" <b>')
        assert tab["F6"].value[1].font.b and tab["A2"].font.b and tab["A3"].comment.text == f"On {name}"
        assert tab["A4"].hyperlink.target == "https://example.com/ticket"
        assert next(iter(tab.conditional_formatting)).rules[0].dxf.font.color.rgb == f"00{colour}"
        assert (len(tab._charts), len(tab._images), list(tab.tables)) == (1, 1, [f"Checked{colour}"])
    assert len({table.id for tab in book for table in tab.tables.values()}) == 2
    assert loose_ends(path) == loose_ends(archive_of(path)) == set()
    assert not [name for name in parts(path) if any(kind in name for kind in ("comment", "media", "chart"))]


def formula(text, **cells):
    def change(book):
        for place, value in (cells | {"D1": text}).items():
            book["Cases"][place] = value

    return change


def validation(book):
    book["Cases"].add_data_validation(DataValidation("list", formula1="'Run 2'!$A$3:$A$5", sqref="D1"))


def by_table(book):
    table_on(book["Run 2"])
    book["Cases"]["D1"] = "=SUM(Checked[Seen])"


def by_link(book):
    book["Cases"]["D1"].hyperlink = "#'Run 2'!A1"


def looks_up(book):
    book["Run 2"]["F3"] = "=VLOOKUP(A3,Cases!A:B,2,0)"


@pytest.mark.parametrize(
    ("change", "held", "why"),
    [
        (formula("=IF(A1=\"it's\",'run 2'!B3)"), ["Run 2"], "a formula"),
        (formula("=SUM('Run 1:Run 3'!B3)"), ["Run 1", "Run 2"], "a formula"),
        (formula('=INDIRECT("\'"&E1&"\'!B3")', E1="Run 2"), ["Run 2"], "a formula"),
        (formula('=INDIRECT("\'Run "&E1&"\'!B3")', E1=2), ["Run 1", "Run 2"], "a formula"),
        (formula("see 'Run 2'!B3"), [], ""),
        (
            lambda book: book.defined_names.add(DefinedName("Best", attr_text="'Run 2'!$B$3")),
            ["Run 2"],
            "Best",
        ),
        (lambda book: book["Cases"].add_chart(chart_of(book["Run 2"])), ["Run 2"], "a chart"),
        (lambda book: book.create_chartsheet().add_chart(chart_of(book["Run 2"])), ["Run 2"], "a chart"),
        (validation, ["Run 2"], "a rule"),
        (by_table, ["Run 2"], "a formula"),
        (by_link, ["Run 2"], "link"),
        (looks_up, ["Run 2"], "the rest of the workbook"),
    ],
)
def test_a_tab_that_is_tied_to_the_workbook_stays(path, change, held, why):
    edited(path, change)
    reasons = archived(path, "Run 1", "Run 2")
    assert sorted(reasons) == held and all(why in reason for reason in reasons.values())
    assert [name for name in tab_names(path) if name in ("Run 1", "Run 2")] == held


def test_a_pivot_tables_source_stays(path):
    cache = f'<pivotCacheDefinition xmlns="{MAIN}"><worksheetSource sheet="Run 1"/></pivotCacheDefinition>'
    add_part(path, "pivotCache.xml", cache, f"{LINKS}/pivotCacheDefinition", "application/xml")
    assert "pivot table" in archived(path, "Run 1")["Run 1"]


@pytest.mark.parametrize(("active", "then"), [("Notes", "Notes"), ("Run 1", "Cases")])
def test_later_tabs_keep_their_names_and_settings_and_their_bytes(path, active, then):
    def work(book):
        notes = book.create_sheet("Notes")
        notes["A1"], notes.print_area, book["Run 1"]["F3"] = "=1+1", "A1:B2", "=2+2"
        notes.defined_names.add(DefinedName("Mine", attr_text="Notes!$A$1"))
        book.active = book[active]

    edited(path, work)
    chain = f'<calcChain xmlns="{MAIN}"><c r="F3" i="2"/></calcChain>'
    add_part(path, "calcChain.xml", chain, f"{LINKS}/calcChain", "application/xml")
    before = parts(path)
    assert archived(path, "Run 1", "Run 2") == {}
    book, after = openpyxl.load_workbook(path), parts(path)
    assert (book.active.title, list(book["Notes"].defined_names)) == (then, ["Mine"])
    assert book["Notes"].print_area == "'Notes'!$A$1:$B$2" and not loose_ends(path)
    assert all(after[name] == before[name] for name in after if "worksheets/" in name)
    assert not any("calcChain" in name for name in after) and b"Run 1" not in after["xl/workbook.xml"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda path: edited(path, lambda book: None),
        pytest.param(resave_in_libreoffice, marks=pytest.mark.libreoffice),
    ],
)
def test_a_workbook_whose_text_is_shared_shrinks(path, resave):
    chance, sheet = random.Random(1), open_spreadsheet(str(path))
    sheet.publish([make_tab("Run 4", "run r4", [["Why?", chance.randbytes(2000).hex()] for _ in range(50)])])
    resave(path)
    size, rows = path.stat().st_size, {name: rows_of(sheet, name) for name in ("Cases", "Run 3", "Run 4")}
    assert archived(path, "Run 4") == {} and path.stat().st_size < size / 4
    assert rows_of(open_spreadsheet(str(archive_of(path))), "Run 4") == rows.pop("Run 4")
    assert {name: rows_of(sheet, name) for name in rows} == rows


def test_threaded_comments_keep_their_authors(path):
    office = "http://schemas.microsoft.com/office/2017/10/relationships"
    people = '<personList xmlns="urn:x"><person displayName="R1" id="{1}"/></personList>'
    add_part(path, "persons.xml", people, f"{office}/person", "application/vnd.ms-excel.person+xml")
    link = f'<Relationship Id="rId1" Type="{office}/threadedComment" Target="../thread1.xml"/>'
    with ZipFile(path, "a") as book:
        book.writestr(
            "xl/thread1.xml", '<ThreadedComments xmlns="urn:x"><c personId="{1}"/></ThreadedComments>'
        )
        book.writestr(
            "xl/worksheets/_rels/sheet2.xml.rels", f'<Relationships xmlns="urn:x">{link}</Relationships>'
        )
    assert archived(path, "Run 1") == {}
    copy = parts(archive_of(path))
    assert b'personId="{1}"' in copy["xl/thread1.xml"] and b"R1" in copy["xl/persons/person1.xml"]


def test_a_copy_left_by_a_stopped_command_is_used_only_if_it_is_still_the_same(path):
    def stop(places):
        raise KeyboardInterrupt

    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        archived(path, "Run 1", "Run 2", copied=stop)
    assert path.read_bytes() == before
    archived(path, "Run 1")
    assert tab_names(archive_of(path)) == ["Run 1", "Run 2"] and not archive_of(path, 2).exists()
    edited(path, lambda book: setattr(book["Run 2"]["A3"], "comment", Comment("Since then", "")))
    archived(path, "Run 2")
    assert openpyxl.load_workbook(archive_of(path, 2))["Run 2"]["A3"].comment.text == "Since then"


def test_archives_roll_over_and_pass_a_file_that_is_not_one(path, monkeypatch):
    monkeypatch.setattr(tab_archives, "MOST_TABS", 2)
    archive_of(path).write_text("mine")
    archived(path, "Run 1", "Run 2", "Run 3")
    assert [tab_names(archive_of(path, number)) for number in (2, 3)] == [["Run 1", "Run 2"], ["Run 3"]]
    assert archive_of(path).read_text() == "mine"


def test_a_locked_structure_is_refused_before_any_copy(path):
    change_parts(
        path, {"xl/workbook.xml": ("<bookViews>", '<workbookProtection lockStructure="1"/><bookViews>')}
    )
    with pytest.raises(Unwritable, match="structure locked"):
        archived(path, "Run 1")
    assert not archive_of(path).exists()
