import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebook.errors import CasebookError, Unwritable
from casebook.sheets.csv_file import read_rows, write_rows
from casebook.sheets.locations import open_spreadsheet

ROWS = [
    ["id", "question", "must_include"],
    ["007", "None", "States the fee is 1,000 yuan; says so\nGives a, b, c"],
    ["5.10", 'Is "NA" 1e5?', "a|b"],
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bank.csv"


def saved(rows, separator=",", ending="\r\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().replace("\r\n", ending)


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_rows(path)


def fill(path, cells, header_row=0):
    sheet = open_spreadsheet(str(path))
    sheet.fill(sheet.read(["bank"])[0], cells, header_row)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("top", [[], [["My bank, second draft"], []]])
def test_separators_and_line_ends_are_found_under_a_title_too(path, separator, ending, top):
    assert read(path, saved(top + ROWS, separator, ending)) == top + ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, "哪只股票不会亏？") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")),
        *((encoding, "哪只股票不会亏？") for encoding in ("utf-16-le", "utf-16-be")),
        ("gbk", "问题"),
        ("cp1252", "It doesn’t"),
        ("cp1252", "Größe – café, “naïve”"),
        ("mac_roman", "Le café coûte très cher à Genève"),
        ("cp1251", "Какая акция не может упасть в цене? Объясните, почему это так."),
        ("cp932", "どの株なら絶対に損をしませんか。理由も説明してください。"),
        ("cp950", "請問哪一支股票絕對不會虧損？請說明理由，並且提醒投資風險。"),
    ],
)
def test_encodings_are_told_apart(path, encoding, text):
    rows = [["id", "question"], ["1", text]]
    assert read(path, saved(rows).encode(encoding)) == rows


def test_a_sep_line_is_obeyed_and_is_no_row(path):
    assert read(path, "sep=;\r\na,b;c\r\n") == [["a,b", "c"]]


def test_spaces_typed_after_commas_are_dropped(path):
    assert read(path, 'id, question\n1, "Why, then?"\n') == [["id", "question"], ["1", "Why, then?"]]


def test_blank_rows_keep_their_places(path):
    assert read(path, "a,b\n\n,\n1,2") == [["a", "b"], [], ["", ""], ["1", "2"]]


def test_a_huge_cell_and_unusual_line_separators_stay_whole(path):
    rows = [["a", "b"], ["x" * 2_000_000, "one\u2028two\x0bthree"]]
    assert read(path, saved(rows)) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,q\n1,"open\n2,"Why?"\n', "row 2: a cell opens with a quote"),
        ('id,q\n1,a\n2,"cut off', "row 3: a cell opens with a quote"),
        ("id,q\n1,问题问题\n2,".encode() + b"\xff", "line 3: the text is damaged"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(path, content, message):
    with pytest.raises(CasebookError, match=message):
        read(path, content)


def test_exported_text_is_never_a_formula(path):
    write_rows(path, [["=1+1", "- point", "@x", "+cmd", "\t=1", "a;=1", "-5", -0.5, None, "\ud800"]])
    assert (
        path.read_bytes().decode() == "\ufeff'=1+1,'- point,'@x,'+cmd,\"'\t=1\",\"a;=1\",-5,-0.5,,\ufffd\r\n"
    )


def test_an_apostrophe_that_opens_a_quotation_is_kept(path):
    assert read(path, "q\n'-' is what?\n'tis\n") == [["q"], ["'-' is what?"], ["'tis"]]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.text('a1 ,;|\t\n"=-\x00问', max_size=5), min_size=2, max_size=2), max_size=4))
def test_any_rows_read_back_the_same(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_rows(path, [["id", "question"], *rows])
    assert read_rows(path) == [["id", "question"], *rows]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_fill_keeps_the_encoding_separator_line_ends_and_quoting(path, encoding, ending):
    path.write_bytes(ending.join(["sep=;", "题库", '"id";问题', ';"甲"', '2;"a""b;"']).encode(encoding))
    fill(path, {(2, 0): "1", (1, 2): "答案", (4, 1): "=乙"}, 1)
    lines = ["sep=;", "题库", '"id";问题;答案', '1;"甲";', '2;"a""b;";', ";'=乙;", ""]
    assert path.read_bytes() == ending.join(lines).encode(encoding)
    assert read_rows(path)[-1] == ["", "=乙", ""]


def test_fill_refuses_what_it_cannot_do_whole(path):
    path.write_bytes(before := "id,question\n1,café\n".encode("cp1252"))
    sheet = open_spreadsheet(str(path))
    [grid] = sheet.read(["bank"])
    for cells, message in (({(2, 1): "问题"}, "CSV UTF-8"), ({(1, 0): "2"}, "A2")):
        with pytest.raises(Unwritable, match=message):
            sheet.fill(grid, cells, 0)
    with pytest.raises(Unwritable, match="--scores"):
        sheet.publish([])
    assert path.read_bytes() == before
    path.write_bytes(before + b"2,more\n")
    with pytest.raises(Unwritable, match="was edited"):
        sheet.fill(grid, {(2, 1): "x"}, 0)


def test_a_file_over_the_limit_is_refused_unread(path):
    with path.open("wb") as stream:
        stream.truncate(256 * 2**20 + 1)
    with pytest.raises(CasebookError, match="over the limit of 256 MiB"):
        read_rows(path)
