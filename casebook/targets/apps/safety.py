"""What an app's table may not hold: a secret, or a way for a cell to steer the request."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import parse_qsl, urlsplit

from casebook.targets.apps.template import ENV, PLACEHOLDER, placeholders_in

_SECRET_NAME = re.compile(
    r"(?:^|[-_])(?:key|auth|sig|jwt|pwd)$|(?:apikey|accesskey|token|secret|password|passwd|signature"
    r"|authorization|cookie|credentials?)$",
    re.I,
)
_SHORTEST_SECRET = 8  # in a body, where `key = "faq"` is no secret
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_ROUTING_HEADERS = ("host", "forwarded", "x-forwarded-host", "content-length", "transfer-encoding")
_MOVE_IT = "and the table is stored with each run. Put it in an environment variable, and write {{env.NAME}}"
_STAND_IN = "\0"


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def is_secret_field(name: str, value: object) -> bool:
    is_literal = isinstance(value, str) and len(value) >= _SHORTEST_SECRET and not PLACEHOLDER.search(value)
    return is_literal and is_secret_name(name)


def variable_problems(names: Iterable[str]) -> Iterator[str]:
    # Some keys are valid names too, but a name of that length has no mixed case.
    if not all(_VARIABLE.fullmatch(name) and (len(name) <= 30 or name.isupper()) for name in names):
        yield "api_key_env and {{env.…}} take the name of a variable, such as SUPPORT_KEY, and not the key"


def address_problems(url: str) -> Iterator[str]:
    if whole := PLACEHOLDER.match(url):
        url = f"http://host{url[whole.end() :]}" if whole[1].strip().startswith(ENV) else url
    marked = PLACEHOLDER.sub(lambda at: "1" if at[1].strip().startswith(ENV) else _STAND_IN, url)
    if _STAND_IN in marked and not re.match(r"https?://[^/?#\0]+[/?]", marked, re.I):
        yield "only {{env.…}} may stand in the host of url, so that no cell can choose where a request goes"
    if not is_address(marked.replace(_STAND_IN, "1")):
        yield "url is not a web address. Write it as in https://example.com/api/chat"
        return
    fields = parse_qsl(url.partition("?")[2])
    if "@" in urlsplit(marked).netloc or any(is_secret_field(name, value) for name, value in fields):
        yield f"url holds a password or a key, {_MOVE_IT}"


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def header_problems(headers: Mapping[str, str]) -> Iterator[str]:
    for name, value in headers.items():
        named = list(placeholders_in(value))
        if not _HEADER_NAME.fullmatch(name):
            yield "a header's name is letters, digits and hyphens, with no placeholder"
        elif name.lower() in _ROUTING_HEADERS and not all(each.startswith(ENV) for each in named):
            yield f"only {{{{env.…}}}} may stand in the header {name}, which steers the request"
        elif value and not named and is_secret_name(name):
            yield f"the header {name} holds a secret, {_MOVE_IT}"


def body_problems(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for inner in value:
            yield from body_problems(inner)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if PLACEHOLDER.search(name):
                yield "a placeholder goes in a value, and not in a key"
            if is_secret_field(name, inner):
                yield f"{name} holds a secret, {_MOVE_IT}"
            yield from body_problems(inner)


def command_problems(command: Sequence[str]) -> Iterator[str]:
    """An argument may be a script, an option or a file to run, so none comes from a cell or a reply."""
    if any(not name.startswith(ENV) for name in placeholders_in(list(command))):
        yield (
            "only {{env.…}} may stand in command, so that no cell can choose what runs. The question comes "
            'on standard input. To send more there, add body, as in body = { query = "{{question}}" }'
        )
    for word, following in zip(command, [*command[1:], ""], strict=False):
        option, equals, value = word.partition("=")
        if (equals or word.startswith("--")) and is_secret_field(option, value if equals else following):
            yield f"command holds a secret after {option}, {_MOVE_IT}"
