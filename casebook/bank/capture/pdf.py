"""A PDF as a document. `reader_process.py` runs this, under limits."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pypdf import PageObject, PdfReader

from casebook.bank.capture.document import MOST_PAGES, Document, check_length, joined
from casebook.errors import CasebookError
from casebook.text import counted, storable

# What a font with no table of its characters comes out as.
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
_EDGE_LINES = 3
_NOT_REMARKS = ("/Link", "/Popup", "/Widget")


def read_pdf(data: bytes, name: str) -> Document:
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise CasebookError(f"{name} needs a password. Open it, and save a copy that has none.")
    if len(reader.pages) > MOST_PAGES:
        raise CasebookError(
            f"{name} has {counted(len(reader.pages), 'page')}, and the limit is {MOST_PAGES}. Split it."
        )
    texts: list[str] = []
    unreadable, textless, pictured, remarked = (list[int]() for _ in range(4))
    for number, page in enumerate(reader.pages, 1):
        try:
            text, has_picture = _read_page(page)
            annotations = [each.get_object() for each in page.annotations or ()]
            text = "\n".join([text, *_filled_fields(annotations)]).strip()
        except MemoryError:
            raise
        except Exception:  # a damaged page raises whatever its parser trips on
            text, has_picture, annotations = "\ufffd", False, []
        if 4 * len(_NOT_TEXT.findall(text)) > len("".join(text.split())):
            unreadable.append(number)
            text = ""
        elif not text:
            textless.append(number)
        elif has_picture:
            pictured.append(number)
        if any(each and each.get("/Subtype") not in _NOT_REMARKS for each in annotations):
            remarked.append(number)
        texts.append(_CONTROL.sub(" ", storable(text).translate(_LIGATURES)))
        check_length(name, sum(map(len, texts)))
    if unreadable and not any(texts):
        raise CasebookError(
            f"{name} has no page that can be read. Export it again, or run text recognition (OCR) on it."
        )
    if not any(texts):
        raise CasebookError(
            f"{name} has no text that can be read. If it is a scan, run text recognition (OCR) on it first."
        )
    text, starts = joined(texts, "\n\n")
    document = Document(name, text, "page", starts, running_lines=_running_lines(texts, starts))
    losses = document.losses
    if textless:
        losses.append(
            f"{name}: these pages have no text: {_ranges(textless)}. "
            "If they are scans, run text recognition (OCR) on them first."
        )
    if unreadable:
        losses.append(
            f"{name}: the text of these pages cannot be read: {_ranges(unreadable)}. "
            "Export the PDF again, or run text recognition (OCR) on them."
        )
    if pictured:
        losses.append(f"{name}: the pictures on these pages were not read: {_ranges(pictured)}.")
    if remarked:
        losses.append(f"{name}: the comments and marks on these pages were not read: {_ranges(remarked)}.")
    if "/EmbeddedFiles" in _entry(reader.root_object, "/Names"):
        losses.append(f"{name}: the files that are attached to it were not read.")
    return document


def _running_lines(texts: list[str], starts: list[int]) -> list[tuple[int, int]]:
    """The lines at a page's edge that another page has too, numbers aside, or that are only a number."""
    edges = {}
    for text, start in zip(texts, starts, strict=True):
        lines = list(re.finditer(r"\S.*", text))
        for line in lines[:_EDGE_LINES] + lines[-_EDGE_LINES:]:
            edges[start + line.start(), start + line.end()] = re.sub(r"[\d\W]+", "", line[0])
    counts = Counter(edges.values())
    return [span for span, words in edges.items() if counts[words] > 1 or not words]


def _read_page(page: PageObject) -> tuple[str, bool]:
    """Its text, and whether it draws a picture. No picture is unpacked."""
    drawn: set[str] = set()

    def note(operator: bytes, operands: Sequence[Any], *_: object) -> None:
        if operator == b"INLINE IMAGE":
            drawn.add("")
        elif operator == b"Do" and operands:
            drawn.add(operands[0])

    text = page.extract_text(visitor_operand_before=note)
    return text, "" in drawn or _has_picture(page, drawn, set())


def _has_picture(holder: Any, drawn: set[str], seen: set[int]) -> bool:
    """Pages may share one list of resources, so only those that were drawn count."""
    objects = _entry(_entry(holder, "/Resources"), "/XObject")
    for each in (objects[key] for key in drawn if key in objects):
        if id(each) not in seen:
            seen.add(id(each))
            if _entry(each, "/Subtype") == "/Image" or _has_picture(each, drawn, seen):
                return True
    return False


def _filled_fields(annotations: Sequence[Any]) -> Iterator[str]:
    for each in annotations:
        if _entry(each, "/Subtype") == "/Widget":
            field = each if "/T" in each else _entry(each, "/Parent")
            value = _entry(field, "/V")
            if isinstance(value, str) and value.strip() and value != "/Off":
                yield f"{_entry(field, '/TU') or _entry(field, '/T') or ''}: {value.removeprefix('/')}"


def _entry(holder: Any, key: str) -> Any:
    """Indexing follows a reference, where `get` does not."""
    return (holder[key] or {}) if isinstance(holder, dict) and key in holder else {}


def _ranges(numbers: list[int]) -> str:
    """`1-3, 7`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
