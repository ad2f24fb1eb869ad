"""What a bank makes of the pictures and paths in its cells."""

import json
import struct
import zlib

import pytest

from casebook.attachments.messages import as_sent
from casebook.context import Context
from tests.support.pictures import between, opened, picture, rewrite, workbook_with

RED, BLUE = picture("red"), picture("blue")
HEADERS = ["id", "question", "image", "expected", "notes"]
ROWS = [HEADERS, ["a", "What colour?", None, "Red"], ["b", "And this?", None, "Blue"]]
WAYS = ["floating", "excel", "wps"]


def read(path):
    return Context(path).read_bank()


def sent(path):
    context = Context(path)
    bank = context.accept(context.read_bank())
    return {case.id: [as_sent(context.root, each)[1] for each in case.attachments] for case in bank.cases}


def by_path(write, cell, **files):
    for name, data in files.items():
        write(name.replace("_", "."), data)
    return write("bank.csv", f'id,question,attachments,expected\na,What is it?,"{cell}",Red\n')


@pytest.mark.parametrize("way", WAYS)
def test_a_picture_goes_with_its_row_from_its_own_column_or_the_questions_cell(tmp_path, way):
    rows = [*ROWS[:2], ["b", None, None, "Blue"]]
    path = workbook_with(tmp_path / "bank.xlsx", rows, [("C2", RED), ("B3", BLUE)], way)
    bank = read(path)
    assert (bank.errors, bank.warnings, bank.cases[1].user_input) == ([], [], "")
    assert not (tmp_path / "cases").exists()
    assert sent(path) == {"a": [RED], "b": [BLUE]}


@pytest.mark.parametrize("way", WAYS)
def test_a_picture_elsewhere_is_never_sent_and_is_named_by_its_cell(tmp_path, way):
    rows = [[*row, "literal: x"] for row in ([*HEADERS[:4]], *ROWS[1:])]
    rows[0][4:] = ["must_include", "notes"]
    path = workbook_with(tmp_path / "bank.xlsx", rows, [("D2", RED), ("F3", BLUE), ("C9", RED)], way)
    assert sent(path) == {"a": [], "b": []}
    warnings = "\n".join(read(path).warnings)
    assert all(f"cell {cell}: a picture" in warnings for cell in ("D2", "F3", "C9"))


def test_a_floating_picture_belongs_to_the_row_under_its_centre(tmp_path):
    strays = between((2, 2, 1, 75), (2, 50, 2, 70))
    path = workbook_with(tmp_path / "bank.xlsx", ROWS, [(strays, BLUE)], heights={2: 60, 3: 60})
    assert (sent(path), read(path).warnings) == ({"a": [], "b": [BLUE]}, [])


def test_a_large_picture_that_a_program_pinned_to_a_cell_stays_with_it(tmp_path):
    large = picture(size=(400, 300))
    assert sent(workbook_with(tmp_path / "bank.xlsx", ROWS, [("C2", large)])) == {"a": [large], "b": []}


def test_a_picture_that_no_row_holds_most_of_draws_a_warning(tmp_path):
    path = workbook_with(tmp_path / "bank.xlsx", ROWS, [(between((2, 2, 1, 3), (2, 50, 3, 17)), RED)])
    assert "cell C3: a picture lies over several rows" in read(path).warnings[0]


def test_a_picture_in_a_merged_cell_goes_with_each_of_its_rows(tmp_path):
    path = workbook_with(tmp_path / "bank.xlsx", ROWS, [("C3", RED)], merged=["C2:C3"])
    assert sent(path) == {"a": [RED], "b": [RED]}


def test_what_the_workbook_crops_away_is_not_sent(tmp_path):
    half = opened(picture("red", (40, 16)))
    half.paste("blue", (20, 0, 40, 16))
    half.save(tmp_path / "half.png")
    path = workbook_with(tmp_path / "bank.xlsx", ROWS, [("C2", (tmp_path / "half.png").read_bytes())])
    whole = read(path).cases[0]

    def crop(parts):
        drawing = parts["xl/drawings/drawing1.xml"]
        cut = b'<srcRect r="50000"/><a:stretch'
        parts["xl/drawings/drawing1.xml"] = drawing.replace(b"<a:stretch", cut)

    rewrite(path, crop)
    assert opened(sent(path)["a"][0]).getcolors() == [(20 * 16, (255, 0, 0))]
    assert read(path).cases[0].question_hash != whole.question_hash


def test_a_wps_formula_whose_picture_is_gone_is_never_the_question(write):
    bank = read(write("bank.csv", 'question,expected\n"=DISPIMG(""ID_1"",1)",Red\n'))
    assert "cell A2: the picture was placed by WPS" in bank.errors[0]


def test_the_picture_and_not_its_path_counts_in_the_question_and_its_id(write):
    for name, data in (("one.png", RED), ("same.png", RED), ("other.png", BLUE)):
        write(name, data)
    cases = [
        read(write("bank.csv", f"question,image,expected\nWhat is it?,{cell},Red\n")).cases[0]
        for cell in ("one.png", "same.png", "other.png", "N/A")
    ]
    for values in ([case.question_hash for case in cases], [case.id for case in cases]):
        assert values[0] == values[1] and len(set(values)) == 3


@pytest.mark.parametrize(
    "cell",
    ["a.png\nb.png", "a.png; b.png", "['a.png', 'b.png']", '""a.png""\n![](b.png)', ".\\a.png\n./b.png"],
)
def test_several_paths_are_read_as_people_list_them(write, cell):
    assert sent(by_path(write, cell, a_png=RED, b_png=BLUE)) == {"a": [RED, BLUE]}


def bomb():
    header = b"IHDR" + struct.pack(">2L5B", 10_000, 10_000, 1, 0, 0, 0, 0)
    return RED[:12] + header + struct.pack(">L", zlib.crc32(header)) + RED[33:]


@pytest.mark.parametrize(
    ("cell", "data", "cause"),
    [
        ("gone.png", RED, "is not a file in"),
        ("../a.png", RED, "is outside the workspace"),
        ("https://example.com/a.png", RED, "is a link"),
        ("bank.csv", RED, "may hold answer keys"),
        (".env", RED, "may hold answer keys or passwords"),
        ("a.png", RED[:60], "is damaged or cut short"),
        ("a.png", b"<html>Sign in</html>", "does not hold what its name says"),
        ("a.png", b"\0\0\0\x18ftypheic" + bytes(40), "format that models do not take"),
        ("a.png", bomb(), "more than 80 million pixels"),
        ("a.docx", b"PK\x03\x04\0\0", "is not a picture, a PDF or text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_sent_is_an_error_with_its_cell(write, cell, data, cause):
    (error,) = read(by_path(write, cell, a_png=data, a_docx=data, _env=b"KEY=1")).errors
    assert "cell C2" in error and cause in error


@pytest.mark.parametrize(
    ("data", "change", "size"),
    [
        (picture(kind="BMP"), "converted from BMP", (40, 18)),
        (picture(size=(16_000, 10)), "shrunk from 16,000×10 to 8,000×5 pixels", (8000, 5)),
        (
            picture(kind="JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"),
            "turned upright",
            (18, 40),
        ),
        (
            picture(size=(1200, 1200), compress_level=0),
            "compressed from 4.3 MB to under 3.75 MB",
            (1200, 1200),
        ),
    ],
    ids=["format", "pixels", "orientation", "bytes"],
)
def test_what_a_provider_would_refuse_is_changed_and_that_is_recorded(write, data, change, size):
    path = by_path(write, "a.img", a_img=data)
    (given,) = sent(path)["a"]
    assert read(path).cases[0].attachments[0].changes == (change,)
    assert opened(given).size == size and opened(given).format in ("PNG", "JPEG") and len(given) < 3_750_000


def test_a_json_bank_names_its_attachments_by_path(write):
    write("a.png", RED)
    case = {"id": "a", "input": {"user_input": "What?", "attachments": ["a.png"]}, "expected": "Red"}
    assert sent(write("bank.json", json.dumps([case]))) == {"a": [RED]}


def test_the_pictures_of_a_workbook_that_excel_saved_are_found(public_data):
    sheet = Context(public_data / "workbooks" / "picture_in_cell.xlsx").spreadsheet()
    (grid,) = sheet.read([sheet.tabs()[0].name])
    colours = {
        at: opened(found.read()).convert("RGB").getpixel((9, 9)) for at, (found,) in grid.pictures.items()
    }
    assert colours.keys() == {(0, 0), (2, 0), (8, 4)} and colours[0, 0] == colours[8, 4] != colours[2, 0]
    assert not grid.faulty
