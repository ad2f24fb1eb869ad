"""What all protocols share on the wire: JSON, token counts, attachments and errors inside a reply."""

import base64
import json
from typing import Any

import msgspec

from casebook.models.failures import Failure, Kind, failure_of
from casebook.prompts import Media, Message, ToolCall

Json = dict[str, Any]
PDF = "application/pdf"
NO_ANSWER = "(no answer)"  # for the providers that refuse an empty turn

_STATUS_OF_TYPE = {"rate_limit_error": 429, "rate_limit_exceeded": 429, "invalid_request_error": 400}
_STATUS_OF_TYPE |= dict.fromkeys(("context_length_exceeded", "data_inspection_failed", "invalid_prompt"), 400)
_NUMBER = int | float
_decode = msgspec.json.Decoder().decode


def parse_json(body: bytes) -> Any:
    try:
        try:
            return _decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Unlike msgspec, this takes a lone surrogate or a raw control character inside a string.
            return json.loads(body.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        raise Failure(Kind.BROKEN, "a reply that is not JSON", failure_of(200, {}, body).detail) from None


def encode_json(request: Json) -> bytes:
    try:
        return msgspec.json.encode(request)
    except UnicodeEncodeError:  # a lone surrogate, in a provider's own message
        return json.dumps(request, default=str).encode()


def failure_inside(error: Any) -> Failure:
    """An error that came under the status 200, as it does in streams and from some gateways."""
    if not error:
        return Failure(Kind.BROKEN, "a reply with no answer in it")
    code, kind = (error.get("code"), error.get("type")) if isinstance(error, dict) else (None, None)
    if not (isinstance(code, int) and 400 <= code < 600):
        code = _STATUS_OF_TYPE.get(str(code)) or _STATUS_OF_TYPE.get(str(kind), 502)
    failure = failure_of(code, {}, json.dumps(error).encode())
    failure.what = "an error in place of the reply"
    return failure


def unsupported(parameter: str, value: object = None) -> Failure:
    setting = parameter if value is None else f"{parameter} = {json.dumps(value, default=str)}"
    return Failure(Kind.SETTING, "not supported", f"the model does not take {setting}")


def token_count(counts: Any, name: str) -> int | None:
    value = counts.get(name) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, _NUMBER) and 0 <= value < 2**40 else None


def optional_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise TypeError(f"Expected text, got {type(value).__name__}")


def merged(base: Json, over: Json) -> Json:
    """Tables within both are merged too."""
    result = dict(base)
    for name, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(name), dict)
        result[name] = merged(base[name], value) if both else value
    return result


def effort_of(value: Any) -> Any:
    """`reasoning_effort` is a word, or a table that holds one."""
    return value.get("effort") if isinstance(value, dict) else value


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def base64_of(media: Media) -> str:
    return base64.b64encode(media.data).decode()


def data_url(media: Media) -> str:
    return f"data:{media.media_type};base64,{base64_of(media)}"


def original_of(message: Message, protocol: str) -> Any:
    """The provider's own form of an earlier reply, if it came by this protocol."""
    return message.original.content if message.original and message.original.protocol == protocol else None


def tool_call_of(number: int, call_id: Any, name: Any, arguments: Any) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {}, ensure_ascii=False)
    return ToolCall(str(call_id or f"call_{number}"), msgspec.convert(name, str), text)


def arguments_of(call: ToolCall) -> Json:
    """For the protocols that take a call's arguments only as an object."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
