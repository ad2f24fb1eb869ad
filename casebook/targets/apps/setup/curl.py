"""Reading a pasted curl command, as documents, browsers and Postman write them. Nothing in it is run."""

import base64
import re
import shlex
from collections.abc import Iterator
from urllib.parse import quote

from msgspec import Struct

from casebook.errors import CasebookError
from casebook.text import excerpt

_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_AS_HEADER = {"-b": "Cookie", "--cookie": "Cookie", "-A": "User-Agent", "--user-agent": "User-Agent"}
_AS_HEADER |= {"-e": "Referer", "--referer": "Referer"}
_IDLE_WITH_VALUE = ("-o", "--output", "-m", "--max-time", "--connect-timeout", "-w", "--write-out", "--retry")
_LEFT_OUT_WITH_VALUE = (
    "-x",
    "--proxy",
    "--cacert",
    "-E",
    "--cert",
    "--key",
    "--resolve",
    "-c",
    "--cookie-jar",
)
_FORMS = ("-F", "--form", "--form-string", "-T", "--upload-file")
_WITH_VALUE = {
    *("-X", "--request", "-H", "--header", "--url", "-u", "--user", "--oauth2-bearer"),
    *(*_DATA, *_AS_HEADER, *_IDLE_WITH_VALUE, *_LEFT_OUT_WITH_VALUE, *_FORMS),
}
_IDLE = {
    *("-s", "--silent", "-S", "--show-error", "-i", "--include", "-v", "--verbose", "-N", "--no-buffer"),
    *("-f", "--fail", "--fail-with-body", "--compressed", "-g", "--globoff", "-L", "--location", "--http1.1"),
}
# Quoted parts are matched too, so that a `$'` inside one is left alone.
_QUOTED = re.compile(r"""\$'((?:[^'\\]|\\.)*)'|'[^']*'|"(?:[^"\\]|\\.)*"|\\\r?\n|\\.""", re.S)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.S)


class CurlRequest(Struct):
    url: str = ""
    method: str | None = None
    headers: dict[str, str] = {}
    body: str | None = None
    left_out: list[str] = []  # the options that a table has no key for


def is_whole(text: str) -> bool:
    """Whether what has been pasted so far ends the command."""
    try:
        return bool(_words(text)) and not text.rstrip().endswith(("\\", "^", "`"))
    except ValueError:
        return False


def read_curl(text: str) -> CurlRequest:
    try:
        words = _words(text)
    except ValueError:
        raise CasebookError("The curl command has a quote that is never closed. Paste all of it.") from None
    if not words or words[0].lower() not in ("curl", "curl.exe"):
        raise CasebookError(
            "That is not a curl command. Paste one that asks your app a question, such as a browser's "
            '"Copy as cURL", or give --kind and --url.'
        )
    request, data, in_address = CurlRequest(), [], False
    for option, value in _options(iter(words[1:])):
        if option in _DATA:
            data.append(_data(option, value))
        if option in _FORMS:
            raise CasebookError(
                f"casebook cannot send the form of curl's {option}. Call the app from a command."
            )
        if option in ("", "--url"):
            request.url = request.url or (value if re.match(r"\w+://|\$", value) else f"http://{value}")
        elif option in ("-X", "--request"):
            request.method = value.upper()
        elif option in ("-G", "--get"):
            in_address = True
        elif header := _header(option, value):
            request.headers[header[0]] = header[1]
        elif option not in (*_DATA, *_IDLE, *_IDLE_WITH_VALUE):
            request.left_out.append(option)
    if not request.url:
        raise CasebookError("The curl command has no address. Paste all of it.")
    if data and in_address:
        request.url += ("&" if "?" in request.url else "?") + "&".join(data)
    elif data:
        request.body = "&".join(data)
    return request


def _words(text: str) -> list[str]:
    text = re.sub(r"^\s*(```\w*\s*)?([$>] )?|```\s*$", "", text)
    if '^"' in text or re.search(r"\^\r?\n", text):  # Windows' command prompt
        text = re.sub(r"\^(.)", r"\1", re.sub(r"\^\r?\n", " ", text), flags=re.S)

    def plain(found: re.Match[str]) -> str:
        if found[1] is not None:
            return shlex.quote(_ESCAPE.sub(_unescaped, found[1]))
        return " " if found[0] in ("\\\n", "\\\r\n") else found[0]

    return shlex.split(_QUOTED.sub(plain, re.sub(r" `\r?\n", " ", text)))


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Each option with its value. An address has the option ""."""
    for word in words:
        if word in ("|", ";", "&&", ">"):
            return
        if word.startswith("--"):
            option, equals, value = word.partition("=")
            yield option, next(words, "") if option in _WITH_VALUE and not equals else value
        elif word.startswith("-"):
            for index, letter in enumerate(word[1:], 2):
                if f"-{letter}" in _WITH_VALUE:
                    yield f"-{letter}", word[index:] or next(words, "")
                    break
                yield f"-{letter}", ""
        elif word.strip():
            yield "", word


def _data(option: str, value: str) -> str:
    if value.startswith("@") and option != "--data-raw":
        raise CasebookError(
            f"The curl command reads its body from {excerpt(value)}. Paste the body in its place."
        )
    name, equals, text = value.partition("=")
    return name + equals + quote(text, safe="") if option == "--data-urlencode" else value


def _header(option: str, value: str) -> tuple[str, str] | None:
    if option in ("-H", "--header"):
        name, _, text = value.partition(":")
        return name.strip().removesuffix(";"), text.strip()
    if option in ("-u", "--user"):
        if value.startswith("$") or ":$" in value:
            raise CasebookError(
                "curl's --user names a variable. Paste the name and the password in its place."
            )
        return "Authorization", f"Basic {base64.b64encode(value.encode()).decode()}"
    if option == "--oauth2-bearer":
        return "Authorization", f"Bearer {value}"
    return (_AS_HEADER[option], value) if option in _AS_HEADER else None
