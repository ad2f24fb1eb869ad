"""Telling which encoding a spreadsheet program saved its text in."""

import codecs
import re

from msgspec import Struct

from casebook.errors import CasebookError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAMPLE_BYTES = 2**18
_NOT_ASCII = re.compile("[^\x00-\x7f]")
# Letters of Western languages, and the punctuation that Word and Excel put in as people type.
_WESTERN = re.compile("[À-ÖØ-öø-ÿœŒ‘’“”„–—…•€£¥°±×÷§©®™«»¿¡ªº²³µ½¼¾·\xa0]")
_UNLIKE_WESTERN = re.compile("[a-z][À-ÖØ-Þ]|[a-z][„…•][a-z]|[^\x00-\x7f]{4}")
_KANA = re.compile("[ぁ-ヶ]")
_OTHER_ENCODINGS = ["gb18030", "cp950", "cp932", "cp949", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254"]


class Encoding(Struct, frozen=True):
    name: str
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.name)


def decode_table(data: bytes, name: str) -> tuple[str, Encoding]:
    """The text, and the encoding to write it back in."""
    encoding = next((Encoding(codec, bom) for bom, codec in _BOMS if data.startswith(bom)), None)
    encoding = encoding or Encoding(_unmarked_encoding(data))
    body = data[len(encoding.bom) :]
    try:
        text = body.decode(encoding.name)
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(encoding.name, "ignore").count("\n") + 1
        raise CasebookError(
            f"{name}, line {line}: the text is damaged, or in an encoding that casebook cannot tell. "
            "Open the file, check that line, and save it as CSV UTF-8."
        ) from None
    return text, encoding


def _unmarked_encoding(data: bytes) -> str:
    start = data[:4096]
    if start.count(0) > len(start) // 16:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    if _is_mostly_utf8(data):
        return "utf-8"
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE_BYTES]
    if _is_simplified_chinese(sample):
        return "gb18030"
    if _is_japanese(sample.decode("cp932", "replace")):
        return "cp932"
    for codec in ("cp1252", "mac_roman"):
        if _is_western(sample.decode(codec, "replace")):
            return codec
    from charset_normalizer import from_bytes

    guess = from_bytes(data, cp_isolation=_OTHER_ENCODINGS).best()
    return guess.encoding if guess else "utf-8"


def _is_mostly_utf8(data: bytes) -> bool:
    """A few stray bytes in UTF-8 are damage to report, and no reason to read it all as something else."""
    text = data.decode("utf-8", "replace")
    stray = text.count("\ufffd") - data.count("\ufffd".encode())
    return not stray or len(text) - len(text.encode("ascii", "ignore")) >= 2 * stray


def _is_simplified_chinese(sample: bytes) -> bool:
    """Much else also decodes as GBK, but into rare characters. These are the 3,755 common ones."""
    characters = _NOT_ASCII.findall(sample.decode("gb18030", "replace"))
    codes = [character.encode("gb2312", "ignore") for character in characters]
    common = [code for code in codes if b"\xa1" <= code < b"\xa4" or b"\xb0" <= code < b"\xd8"]
    # Korean takes up only the first part of that range.
    korean = len(common) > 30 and max(common) < b"\xc9"
    return len(common) >= 0.85 * len(characters) and characters.count("\ufffd") <= 1 and not korean


def _is_japanese(text: str) -> bool:
    return text.count("\ufffd") <= 1 and len(_KANA.findall(text)) > max(2, len(_NOT_ASCII.findall(text)) / 4)


def _is_western(text: str) -> bool:
    odd = len(_NOT_ASCII.findall(_WESTERN.sub("", text))) + len(_UNLIKE_WESTERN.findall(text))
    return odd <= 0.03 * len(_NOT_ASCII.findall(text))
