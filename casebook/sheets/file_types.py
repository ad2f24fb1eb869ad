"""Opening a file only if it is what its name says, and saying what it is otherwise."""

import os
import stat
from pathlib import Path
from typing import BinaryIO, Literal

from casebook.errors import CasebookError
from casebook.files import patiently, unreadable
from casebook.sheets import limits

Kind = Literal["zip", "ods", "ole", "pdf", "markup", "text"]

_EXPECTED: dict[str, tuple[Kind, ...]] = {
    ".xlsx": ("zip",),
    ".xlsm": ("zip",),
    ".xls": ("ole",),
    ".ods": ("ods", "zip"),
}
_REALLY: dict[Kind, str] = {
    "zip": "an Excel workbook or a zip file. If it is a workbook, rename it to end in .xlsx",
    "ods": "an OpenDocument spreadsheet. Rename it to end in .ods",
    "ole": "an Excel 97-2003 workbook, or one with a password. Rename it to end in .xls, or save it as .xlsx",
    "pdf": "a PDF. Use the spreadsheet that it was made from",
    "markup": "a web page or XML. Open it in Excel or LibreOffice and save it as .xlsx, or download it again",
    "text": "plain text, or damaged. If it is a CSV file, rename it to end in .csv",
}
_ENCRYPTED = ("EncryptedPackage".encode("utf-16-le"), "EncryptionInfo".encode("utf-16-le"))
_SNIFFED_BYTES = 64 * 1024


def open_checked(path: Path) -> BinaryIO:
    limit = limits.FILE_BYTES if path.suffix.lower() in _EXPECTED else limits.CSV_BYTES
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise CasebookError(f"{path} is a folder or a device, not a file. Name the spreadsheet itself.")
        if status.st_size > limit:
            raise CasebookError(f"{path} is over the limit of {limit // limits.MIB:,} MiB. Split it up.")
        stream = patiently(lambda: path.open("rb"))
    except OSError as error:
        raise unreadable(path, error) from error
    if problem := _mismatch(stream, path.suffix.lower()):
        stream.close()
        raise CasebookError(f"{path} {problem}.")
    stream.seek(0)
    return stream


def _mismatch(stream: BinaryIO, suffix: str) -> str | None:
    start = stream.read(_SNIFFED_BYTES)
    kind = _kind_of(start)
    if kind == "ole":
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _SNIFFED_BYTES))
        ends = start + stream.read()
        if any(name in ends for name in _ENCRYPTED):
            return "is encrypted. Open it, remove its password or sensitivity label, and save it again"
    if kind in _EXPECTED.get(suffix, ("text",)):
        return None
    if not start:
        return "is empty. If it is still being downloaded or synced, wait; otherwise restore or delete it"
    return f"is named {suffix}, but it is {_REALLY[kind]}"


def _kind_of(start: bytes) -> Kind:
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "ods" if b"opendocument.spreadsheet" in start[:128] else "zip"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "ole"
    if start.startswith(b"%PDF-"):
        return "pdf"
    opening = start[:256].lstrip(b"\xef\xbb\xbf \r\n\t").lower()
    return "markup" if opening.startswith((b"<!doctype", b"<html", b"<?xml", b"<table")) else "text"
