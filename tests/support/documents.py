"""Word files and PDFs for tests."""

import io

import docx
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def word(*paragraphs, change=None):
    """A paragraph that starts with `# ` is a heading. `change` is given the document before it is saved."""
    document = docx.Document()
    for text in paragraphs:
        document.add_heading(text[2:]) if text.startswith("# ") else document.add_paragraph(text)
    if change:
        change(document)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def pdf(*pages, password=None):
    """A page is its lines of text, or bytes that are its drawing commands."""
    writer = PdfWriter()
    font = _names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for content in pages:
        page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
        if isinstance(content, str):
            lines = "".join(f"({line}) Tj T* " for line in content.splitlines())
            content = f"BT /F 10 Tf 12 TL 50 800 Td {lines}ET".encode()
        stream.set_data(content)
        page[NameObject("/Resources")] = _names(Font=_names(F=font))
        page.replace_contents(stream.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def _names(**entries):
    return DictionaryObject(
        {NameObject(f"/{key}"): NameObject(v) if isinstance(v, str) else v for key, v in entries.items()}
    )
