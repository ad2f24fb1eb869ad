"""Why one request failed, which decides whether it is worth making again."""

import json
import re
import time
from collections.abc import Mapping
from enum import Enum, auto


class Kind(Enum):
    LIMITED = auto()  # a rate limit
    BROKEN = auto()  # a server's error, a dropped connection, a reply that cannot be read
    HUNG = auto()
    UNREACHABLE = auto()
    QUOTA = auto()
    KEY = auto()
    MODEL = auto()  # no such model, or no such address
    SETTING = auto()  # a setting that every request carries
    REQUEST = auto()  # something about this one request


class Failure(Exception):
    """A route's report on one request. Its text is outside text, so it may echo a key."""

    def __init__(
        self,
        kind: Kind,
        what: str,
        detail: str = "",
        retry_after: float | None = None,
        *,
        status: int | None = None,
        fix: str | None = None,
    ) -> None:
        super().__init__(what)
        self.kind = kind
        self.what = what
        self.detail = detail
        self.retry_after = retry_after
        self.status = status
        self.fix = fix  # where the route knows better than the usual advice for the kind


_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits)|credit balance|billing_hard_limit|arrearage"
    r"|exceeded_current_quota|budget[_ ](has been )?exceeded|PerDay|余额不足",
    re.I,
)
_TOKENS_A_MINUTE = "error-code#token-limit"  # DashScope words this limit as if the account were empty
_KEY = re.compile(
    r"api[_ -]?key[_ ](is )?(not valid|invalid|expired)|(invalid|incorrect)[_ ](x-)?api[_ -]?key", re.I
)
_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|not a valid model|model not exist|provider not provided"
    r"|\bmodel \S{1,200} (does not exist|(was |is )?not found)",
    re.I,
)
_SETTING = re.compile(
    r"unsupported[_ ](parameter|value)|unknown_parameter|unrecognized request argument"
    r'|"\w+: Extra inputs are not permitted|Unknown name \W+\w+\W+at .generation_config'
    r"|invalid temperature|`(temperature|top_p|top_k|max_tokens)` (is deprecated|may only|must be)"
    r"|max_tokens: \d+ > \d+|does not support thinking",
    re.I,
)
_FLAGGED = re.compile(r"moderation|flagged|content[_ ](filter|policy)|guardrail", re.I)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_LONGEST_ERROR = 2**16


def failure_of(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    """Read an HTTP error. `headers` has lower-case names, or ignores case."""
    text = body[:_LONGEST_ERROR].decode(errors="replace")
    if 300 <= status < 400:
        return Failure(
            Kind.MODEL,
            f"HTTP {status}, a redirect, which casebook never follows",
            headers.get("location", ""),
        )
    return Failure(
        _kind(status, text), f"HTTP {status}", _message(text), _retry_after(headers, text), status=status
    )


def _kind(status: int, text: str) -> Kind:
    if status == 429 and _TOKENS_A_MINUTE in text:
        return Kind.LIMITED
    if status == 402 or (status in (400, 403, 429) and _QUOTA.search(text)):
        return Kind.QUOTA
    if status == 429:
        return Kind.LIMITED
    if status in (408, 409, 425) or (status >= 500 and status != 501):
        return Kind.BROKEN
    if status == 403 and _FLAGGED.search(text):
        return Kind.REQUEST
    if status in (401, 403, 407) or _KEY.search(text):
        return Kind.KEY
    if status in (404, 405, 410, 501) or _MODEL.search(text):
        return Kind.MODEL
    return Kind.SETTING if _SETTING.search(text) else Kind.REQUEST


def _message(text: str) -> str:
    """The sentence for people, wherever the provider nests it."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        title = re.search(r"<title>([^<]*)</title>", text, re.I)
        return title[1] if title else text
    while isinstance(found, dict | list) and found:
        inner = (
            found[0]
            if isinstance(found, list)
            else next(filter(None, map(found.get, ("message", "error", "detail"))), None)
        )
        if inner is None:
            break
        found = inner
    return str(found)


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    if (seconds := _number(value)) is not None:
        return seconds
    if (moment := _moment(value)) is not None:
        # By the server's own clock where it gives one, since ours may differ.
        return max(0.0, moment - (_moment(headers.get("date", "")) or time.time()))
    delay = _RETRY_DELAY.search(text)  # Gemini has it in the body
    return float(delay[1]) if delay else None


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"\d{1,12}(\.\d+)?", text.strip(), re.A) else None


def _moment(text: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parsed = parsedate_tz(text)
        return mktime_tz((*parsed[:9], parsed[9] or 0)) if parsed else None
    except (ValueError, OverflowError):
        return None
