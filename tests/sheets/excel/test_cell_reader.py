import random
import zipfile
from contextlib import suppress
from datetime import date, datetime, time

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from casebook.errors import CasebookError, Unwritable
from casebook.sheets import limits
from casebook.sheets.cells import NO_STORED_VALUE
from casebook.sheets.locations import is_url, open_spreadsheet, takes_tabs
from casebook.sheets.number_formats import shown
from tests.sheets.conformance import BANK
from tests.sheets.excel.packages import MAIN, SHEET, change_parts, overview, parts, raw_workbook, score_tab
from tests.support.workbooks import convert, make_workbook

ROUNDS = 100
FORMATTED = [
    (7, "000", "007"),
    (5.1, "0.00", "5.10"),
    (0.8, "0%", "80%"),
    (0.125, "0.0%", "12.5%"),
    (2.675, "0.00", "2.68"),
    (0.1 + 0.2, "General", "0.3"),
    (100000, "General", "100000"),
    (1234567.891, "#,##0.00", "1,234,567.89"),
    (1234567, '0.0,,"M"', "1.2M"),
    (-1234, "#,##0;(#,##0)", "(1,234)"),
    (-5, "0.0", "-5.0"),
    (0, '0;-0;"none"', "none"),
    (12, '"CASE-"000', "CASE-012"),
    (12, '"days: "0', "days: 12"),
    (5551234, "000\\-0000", "555-1234"),
    (0.5, "#.##", ".5"),
    (12345, "0.00E+00", "1.23E+04"),
    (99999, "0.0E+00", "1.0E+05"),
    (1.5, "# ?/?", "1 1/2"),
    (9.5, "[$€-407]0.00", "€9.50"),
    (150, '[>100]"high";[Red]0', "high"),
    (42, "@", "42"),
    (True, "General", "TRUE"),
    (date(2026, 1, 2), "dd/mm/yyyy", "2026-01-02"),
    (date(2026, 1, 2), 'yyyy"年"m"月"d"日"', "2026-01-02"),
    (datetime(2026, 1, 2, 9, 30), "m/d/yy h:mm", "2026-01-02T09:30:00"),
    (time(9, 30), "h:mm AM/PM", "09:30:00"),
    (1.5, "[h]:mm:ss", "36:00:00"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bank.xlsx"


def read(path):
    return open_spreadsheet(str(path)).read(["Cases"])[0]


def formatted_workbook(path, epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    sheet = book.active
    sheet.title = "Cases"
    for row, (value, code, _) in enumerate(FORMATTED, 1):
        sheet.cell(row, 1, value).number_format = code
    sheet.row_dimensions[2].hidden = True
    other = book.create_sheet("Other")
    for row in (["merged", "None", "=NA()"], [], [None, "two  spaces\nand a line", "=1+1"]):
        other.append(row)
    other.merge_cells("A1:A3")
    other.sheet_state = "hidden"
    book.save(path)
    return path


@pytest.mark.parametrize("epoch", [None, CALENDAR_MAC_1904])
def test_numbers_and_dates_read_as_they_show_in_hidden_rows_too(path, epoch):
    assert read(formatted_workbook(path, epoch)).rows == [[text] for *_, text in FORMATTED]
    assert [tab.hidden for tab in open_spreadsheet(str(path)).tabs()] == [False, True]


@pytest.mark.libreoffice
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_open_formats_read_the_same_and_are_never_changed(path, tmp_path, kind):
    [converted] = convert([formatted_workbook(path)], kind, tmp_path)
    sheet = open_spreadsheet(str(converted))
    assert [(tab.name, tab.hidden) for tab in sheet.tabs()] == [("Cases", False), ("Other", True)]
    cases, other = sheet.read(["Cases", "Other"])
    assert cases.rows == [[text] for *_, text in FORMATTED]
    assert other.rows == [["merged", "None", "#N/A"], ["merged"], ["merged", "two  spaces\nand a line", "2"]]
    assert other.faulty == {(0, 2): "#N/A"}
    with pytest.raises(Unwritable, match=r"Save it as \.xlsx"):
        sheet.fill(cases, {(0, 1): "x"}, 0)
    converted.write_bytes(converted.read_bytes()[:2000])
    with pytest.raises(CasebookError, match="damaged"):
        sheet.tabs()


def test_no_number_format_can_break_the_reader():
    chance = random.Random(1)
    for _ in range(5000):
        code = "".join(
            chance.choices([*'0#?.,%/ ;@"\\_*[]ymdhs19', "E+", "[>1]", "[$"], k=chance.randrange(9))
        )
        assert shown(chance.choice([0, -1.5, 1e308, 5e-324, 45000.25, float("inf")]), code), code


def test_text_that_looks_like_something_else_stays_text(path):
    rows = [["None", "NA", "007", "5.10", "1e5"]]
    assert read(make_workbook(path, {"Cases": rows})).rows == rows


def test_errors_and_formulas_with_no_value_are_faulty(path):
    cells = (
        '<c t="e"><f>NA()</f><v>#N/A</v></c><c><f>1+1</f><v/></c><c t="str"><f>""</f><v/></c>'
        '<c t="str"><f>A2</f><v>worked out</v></c>'
    )
    grid = read(raw_workbook(path, f'<row>{cells}</row><row r="3"><c r="B3"><f>1</f></c></row>'))
    assert grid.rows == [["#N/A", "", "", "worked out"], [], []]
    assert grid.faulty == {(0, 0): "#N/A", (0, 1): NO_STORED_VALUE, (2, 1): NO_STORED_VALUE}


def test_shared_text_in_all_its_forms_and_past_a_wrong_dimension(path):
    forms = {
        "<si><t>a_x000D_\nb</t></si>": "a\nb",
        "<si/>": "",
        "<si><r><rPr><b/></rPr><t>a</t></r><r><t> &amp; b</t></r><rPh><t>ふり</t></rPh></si >": "a & b",
        "<!-- </si> --><si><t><![CDATA[</si>&]]></t></si>": "</si>&",
        "\n  <si>\n<t>_xD83D__xDE00_ _x005F_x000D_ &#x4E2D; _xD800_</t>\n</si>": "😀 _x000D_ 中 \ufffd",
    }
    rows = "".join(f'<row><c t="s"><v>{index}</v></c></row>' for index in range(len(forms)))
    grid = read(raw_workbook(path, rows, strings="".join(forms)))
    assert grid.rows == [[text] if text else [] for text in forms.values()]


def test_rows_read_the_same_before_and_after_one_in_an_unusual_form(path):
    def row(number, attributes=""):
        inline = f'<c r="B{number}"{attributes} t="inlineStr"><is><t>a&amp;\r\n_x001B_{number}</t></is></c>'
        return f'<row r="{number}">{inline}<c r="C{number}"/><c r="D{number}"><f>1</f><v>1.50</v></c></row>'

    rows = "".join(row(number, ' cm="1"' * (number == 1500)) for number in range(2, 3000))
    grid = read(raw_workbook(path, f'<row r="1"/>{rows}'))
    assert grid.rows == [[], *(["", f"a&\n\x1b{number}", "", "1.5"] for number in range(2, 3000))]


def test_a_fingerprint_sees_an_edit_to_shared_text_alone(path):
    prints = set()
    for text in ("Pass", "Fail"):
        raw_workbook(path, '<row><c t="s"><v>0</v></c></row>', strings=f"<si><t>{text}</t></si>")
        prints.add(open_spreadsheet(str(path)).tabs()[0].fingerprint)
    assert len(prints) == 2


def test_a_merged_cell_fills_its_rows_and_hides_what_is_under_it(path):
    rows = "<row><c><v>1</v></c><c><v>9</v></c></row>" + '<row><c r="C2"><v>2</v></c></row>' * 4
    grid = read(raw_workbook(path, rows, '<mergeCells><mergeCell ref="A1:B1048576"/></mergeCells>'))
    assert grid.rows == [["1"]] + [["1", "", "2"]] * 4


def test_iso_dates_and_long_ids_are_kept(path):
    cells = '<c t="d"><v>2026-01-02T00:00:00Z</v></c><c><v>50000000000000001</v></c><c><v>3.0</v></c>'
    assert read(raw_workbook(path, f"<row>{cells}</row>")).rows == [["2026-01-02", "50000000000000001", "3"]]


def test_a_hundred_thousand_rows_are_read(path):
    rows = "".join(f'<row><c t="s"><v>{number}</v></c></row>' for number in range(100_000))
    strings = "".join(f"<si><t>Question {number}</t></si>" for number in range(100_000))
    assert read(raw_workbook(path, rows, strings=strings)).rows == [[f"Question {n}"] for n in range(100_000)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bank.xlsx", b"id,question\n1,Why?\n", r"rename it to end in \.csv"),
        ("bank.xlsx", b"", "is empty"),
        ("bank.xlsx", b"<!DOCTYPE html><title>Sign in</title>", "web page"),
        ("bank.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600), "97-2003"),
        ("bank.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        ("bank.xlsx", b"PK\x05\x06" + bytes(18), "no workbook in it"),
        ("bank.xls", b"PK\x03\x04", r"end in \.xlsx"),
        ("bank.csv", b"PK\x03\x04", r"end in \.xlsx"),
        ("bank.ods", b"%PDF-1.7", "a PDF"),
        ("bank.numbers", b"", r"export it as \.xlsx"),
    ],
)
def test_a_file_that_is_not_what_it_seems_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CasebookError, match=message):
        open_spreadsheet(str(tmp_path / name)).tabs()


def test_a_missing_file_and_a_folder_are_named(path):
    with pytest.raises(CasebookError, match="No such file"):
        read(path)
    path.mkdir()
    with pytest.raises(CasebookError, match="is a folder"):
        open_spreadsheet(str(path)).tabs()


def test_locations_are_told_apart():
    link = "https://docs.google.com/spreadsheets/d/x/edit"
    assert [is_url(location) for location in (link, "http.xlsx")] == [True, False]
    assert [takes_tabs(name) for name in (link, "a.XLSX", "a.xlsm", "a.csv", "a.ods")] == [True] * 3 + [
        False
    ] * 2


def test_a_zip_bomb_is_refused_by_its_stated_size(path):
    change_parts(make_workbook(path, {"Cases": BANK}), {SHEET: None})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive, archive.open(SHEET, "w") as part:
        part.write(f'<worksheet xmlns="{MAIN}"><sheetData><row>'.encode())
        for _ in range(65):
            part.write(b"<c/>" * 2**18)
    for action in (read, lambda path: open_spreadsheet(str(path)).tabs()):
        with pytest.raises(CasebookError, match="over the limit"):
            action(path)


@pytest.mark.parametrize("part", [SHEET, "xl/workbook.xml"])
def test_entities_are_refused(path, part):
    make_workbook(path, {"Cases": BANK})
    body = parts(path)[part].split(b"?>")[-1]
    change_parts(path, {part: b'<!DOCTYPE x [<!ENTITY a "aaaa">]>' + body})
    with pytest.raises(CasebookError, match="entities"):
        read(path)


@pytest.mark.parametrize(
    "limit", ["ROWS", "COLUMNS", "CELLS", "CELL_CHARACTERS", "TAB_CHARACTERS", "FILE_BYTES"]
)
def test_each_limit_is_enforced(path, monkeypatch, limit):
    make_workbook(path, {"Cases": BANK})
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(CasebookError, match="over the limit"):
        read(path)


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        other = chance.randrange(len(data))
        junk = [chance.randbytes(1), b"\xff" * 4, b"0", b"-1", b"9" * 12, b"", data[other : other + 30]]
        piece = chance.choice(junk)
        data[at : at + chance.choice([len(piece), len(piece), 0, 8])] = piece
    return bytes(data)


def test_fuzzed_workbooks_are_read_or_refused_and_a_refusal_changes_nothing(path):
    open_spreadsheet(str(formatted_workbook(path))).publish([score_tab(), overview()])
    whole, names, chance = path.read_bytes(), list(parts(path)), random.Random(7)
    refusals = 0
    for attempt in range(ROUNDS):
        path.write_bytes(whole if attempt % 2 else mutated(whole, chance))
        if attempt % 2:
            name = chance.choice(names)
            change_parts(path, {name: mutated(parts(path)[name], chance)})
        sheet, before = open_spreadsheet(str(path)), path.read_bytes()
        try:
            sheet.publish([score_tab(2), overview([1])])
        except Unwritable:
            refusals += 1
            assert path.read_bytes() == before
        with suppress(CasebookError, Unwritable):
            grids = sheet.read([tab.name for tab in sheet.tabs()])
            sheet.fill(grids[0], {(40, 0): "new", (0, 1): "column"}, 0)
    assert 0 < refusals < ROUNDS
