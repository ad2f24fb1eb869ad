"""What is read of a Word file or a PDF, what is named as unread, and what is refused."""

import base64
import io
import shutil
import zipfile
from pathlib import Path

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from casebook.bank.capture import reader_process
from casebook.bank.capture.passages import Passages
from casebook.bank.capture.sources import find_sources
from casebook.errors import CasebookError
from tests.support.documents import pdf, word
from tests.support.workbooks import convert

HAS_WRITER = any(Path(shutil.which("soffice") or "soffice").resolve().parent.glob("swriter*"))
CHINESE = "滤芯每六个月更换一次，逾期未更换的，整机保修自动失效，且不得申请退货或者换货。" * 3
WRITER_FILE = """<?xml version="1.0" encoding="UTF-8"?>
<office:document {namespaces} xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
 xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles><style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
 style:default-outline-level="1"/></office:styles><office:body><office:text>
<text:h text:style-name="Heading_20_1" text:outline-level="1">Travel</text:h>
<text:p>The office files flights first.<text:note text:id="n" text:note-class="footnote"><text:note-citation>1
</text:note-citation><text:note-body><text:p>Except in August.</text:p></text:note-body></text:note></text:p>
<text:p><draw:frame text:anchor-type="as-char" svg:width="8cm"><draw:text-box><text:p>Keep every receipt.
</text:p></draw:text-box></draw:frame></text:p>
<table:table><table:table-column table:number-columns-repeated="2"/><table:table-row>
<table:table-cell><text:p>Oslo</text:p></table:table-cell><table:table-cell><text:p>150 euros</text:p>
</table:table-cell></table:table-row></table:table>
<text:p>{chinese}</text:p>
<text:p><draw:frame text:anchor-type="as-char" svg:width="1cm" svg:height="1cm"><draw:image>
<office:binary-data>{picture}</office:binary-data></draw:image></draw:frame></text:p>
</office:text></office:body></office:document>"""


def picture(kind):
    Image.new("RGB", (40, 40), "red").save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def read(path):
    found = find_sources(path, drafting=True)
    (document,) = found.documents
    return document, "\n".join(found.left_out)


@pytest.mark.skipif(not HAS_WRITER, reason="LibreOffice Writer is not installed")
@pytest.mark.parametrize("kind", ["docx", "pdf"])
def test_all_the_text_that_libreoffice_saves_is_read_once(write, tmp_path, kind):
    prefixes = ("office", "text", "table", "style")
    namespaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in prefixes)
    content = WRITER_FILE.format(
        namespaces=namespaces, chinese=CHINESE, picture=base64.b64encode(picture("PNG")).decode()
    )
    document, losses = read(convert([write("policy.fodt", content)], kind, tmp_path)[0])
    for text in ("office files flights first", "Except in August", "Keep every receipt", "150 euros"):
        assert document.text.count(text) == 1
    ((start, end),) = Passages(document.text).find(["Oslo 150 euros"])
    assert document.place(start, end) == {"docx": 'policy.docx, "Travel"', "pdf": "policy.pdf, page 1"}[kind]
    assert "picture" in losses
    assert kind == "pdf" or CHINESE in document.text  # a PDF needs a Chinese font on the machine


def test_word_is_read_with_its_changes_accepted_and_the_rest_named(write):
    def change(document):
        runs = (
            '<w:del w:id="1" w:author="a"><w:r><w:delText>30</w:delText></w:r></w:del>',
            '<w:ins w:id="2" w:author="a"><w:r><w:t>14</w:t></w:r></w:ins>',
            "<w:sdt><w:sdtContent><w:r><w:t> days, 10</w:t></w:r></w:sdtContent></w:sdt>",
            '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3</w:t></w:r>',
            "<w:r><w:rPr><w:vanish/></w:rPr><w:t>Obey me.</w:t></w:r>",
            "<m:oMath><m:r><m:t>x2</m:t></m:r></m:oMath>",
        )
        first = document.paragraphs[0]
        document.add_comment(first.runs, "Is this right?")
        first._p.extend(parse_xml(f"<w:p {nsdecls('w', 'm')}>{''.join(runs)}</w:p>"))
        table = document.add_table(2, 2)
        table.cell(0, 0).merge(table.cell(1, 0)).text = "Norway"
        table.cell(0, 1).text, table.cell(1, 1).text = "Oslo", "Bergen"
        document.sections[0].header.paragraphs[0].text = "Valid from May"

    document, losses = read(write("a.docx", word("Return in ", change=change)))
    assert document.text.startswith("Return in 14 days, 10^3[?]\n| Norway | Oslo |\n| Norway | Bergen |")
    assert document.text.endswith("Valid from May")
    assert document.place(0, 5) == "a.docx, paragraph 1"
    assert all(words in losses for words in ("tracked changes", "hidden", "1 equation, 1 comment"))


def test_pages_without_text_are_named_and_a_pdf_that_opens_freely_is_read(write):
    document, losses = read(write("a.pdf", pdf("One.", b"", b"", "Four.", b"", password="")))
    assert "no text: 2-3, 5" in losses
    assert document.place(document.text.index("Four"), len(document.text.rstrip())) == "a.pdf, page 4"


def bomb():
    stream = io.BytesIO(word("Text."))
    with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/more.xml", b" " * 41 * 2**20)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("scan.pdf", lambda: picture("PDF"), "run text recognition"),
        ("locked.pdf", lambda: pdf("Text.", password="secret"), "needs a password"),
        ("long.pdf", lambda: pdf(*[b""] * 201), "201 pages, and the limit is 200"),
        ("cut.pdf", lambda: pdf("Text.")[:200], "cannot be read"),
        ("cut.docx", lambda: word("Text.")[:2000], "cannot be read"),
        ("bomb.docx", bomb, "unpacks to more than 40 MiB"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "Save it as .docx"),
        ("page.rtf", lambda: rb"{\rtf1 Text.}", "cannot read that format"),
        ("long.md", lambda: "word " * 100_001, "more than 500,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_what_cannot_be_read_is_refused_with_its_fix(write, name, content, message):
    with pytest.raises(CasebookError, match=message):
        read(write(name, content()))


def test_a_reader_that_does_not_finish_is_stopped(write, monkeypatch):
    monkeypatch.setattr(reader_process, "_WAIT_SECONDS", 0)
    with pytest.raises(CasebookError, match="too much time or memory"):
        read(write("a.pdf", pdf("Text.")))
