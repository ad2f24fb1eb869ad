"""Reading an app's reply by the paths of its table. What cannot be read is a failure, never an answer."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from casebook.models.failures import Failure, Kind
from casebook.prompts import ToolUse
from casebook.targets.apps import shapes
from casebook.targets.apps.exchange import AppReply, Received, StreamEvent, as_text, parsed
from casebook.targets.apps.table import AppTable
from casebook.text import excerpt

_LIMITED = re.compile(r"rate[_ -]?limit|too[_ ]many[_ ]requests|限流|请求过于频繁", re.I)
_PROJECTION = re.compile(r"\[(\*?\]|\?)")
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)", re.I)
_NO_ANSWER_EVENTS = ("ping", "metadata", "start", "end", "done")
_MOST_SHAPES = 4


class PathReader:
    def __init__(self, table: AppTable) -> None:
        self._table = table
        paths = (table.answer, table.sources, table.tool_calls, table.session, table.error)
        self._compiled = {path: jmespath.compile(path) for path in paths if path}

    def read(self, received: Received) -> AppReply:
        events = received.events
        if events is not None:
            replies = [event.value for event in events if event.value is not None]
        else:
            reply = parsed(received.text) if self._compiled or received.is_json else None
            replies = [] if reply is None else [reply]
        if errors := [error for error in self._found(self._table.error, replies) if error]:
            raise reported(errors[0])
        self._refuse_plain_error(replies, events)
        calls = self._listed("tool_calls", replies, shapes.likely_calls) or []
        text = self._whole(received, replies) if events is None else self._streamed(events)
        if text is None and not calls:
            raise self._no_answer(received, replies)
        sources = self._listed("sources", replies, shapes.likely_sources)
        sessions = [as_text(each) for each in self._found(self._table.session, replies) if each != ""]
        return AppReply(
            text or "",
            None if sources is None else tuple(map(source_text, sources)),
            _calls(calls),
            sessions[-1] if sessions else None,
        )

    def _refuse_plain_error(self, replies: list[Any], events: Sequence[StreamEvent] | None) -> None:
        """A good reply seldom shows where an error would go, so many tables have no path for one."""
        table = self._table
        if table.error or (events is None and table.answer in (None, "@")):
            return
        if events is not None:
            # The error in an event of another type may be a tool's, which the app got over.
            replies = [event.value for event in events if type_of(event) in ("", "message", table.event)]
        for reply in (reply for reply in replies if isinstance(reply, dict)):
            for key in (key for key in shapes.error_keys(reply) if key != table.answer):
                raise reported(reply[key] if key.startswith("error") else reply)

    def _found(self, path: str | None, replies: Iterable[Any]) -> list[Any]:
        if path is None:
            return []
        try:
            return [value for value in map(self._compiled[path].search, replies) if value is not None]
        except JMESPathError as error:
            raise Failure(Kind.REQUEST, f"the path {path} does not fit its reply", str(error)) from None

    def _listed(self, key: str, replies: list[Any], likely: Callable[..., str | None]) -> list[Any] | None:
        """An app may leave out a list that would be empty. If the list is elsewhere, the path is wrong."""
        path: str | None = getattr(self._table, key)
        found = self._found(path, replies)
        items = [item for value in found for item in (value if isinstance(value, list) else [value])]
        if path and not items:
            for reply in replies:
                other = likely(reply, filled=True)
                # A filter, or a list that is there and empty, finds nothing by the table's own choice.
                if (
                    other
                    and "[?" not in path
                    and (not found or path.startswith(other.partition("[]")[0] + "["))
                ):
                    raise _nothing_at(key, path, [reply], other)
        return items if found else None

    def _whole(self, received: Received, replies: list[Any]) -> str | None:
        if self._table.answer:
            pieces = self._pieces(replies)
            return pieces[0] if pieces else None
        if received.is_json:
            return replies[0] if replies and isinstance(replies[0], str) else None
        is_page = self._table.url and _WEB_PAGE.match(received.text)
        return None if is_page else received.text.strip() or None

    def _pieces(self, replies: list[Any]) -> list[str]:
        found = self._found(self._table.answer, replies)
        if _PROJECTION.search(self._table.answer or ""):
            return [
                "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
                for value in found
                if value != []
            ]
        return list(map(as_text, found))

    def _streamed(self, events: Sequence[StreamEvent]) -> str | None:
        table = self._table
        for event in events:
            if type_of(event) == "error":
                raise reported(event.value or event.text)
        was_cut = events and events[-1].value is None and events[-1].text.startswith('{"')
        if was_cut or (table.end and not any(table.end in (type_of(e), e.text.strip()) for e in events)):
            raise ended_early()
        wanted = [
            event
            for event in events
            if (type_of(event) == table.event if table.event else event.name not in _NO_ANSWER_EVENTS)
            and event.text.strip() not in ("[DONE]", table.end)
        ]
        if table.answer:
            pieces = self._pieces([event.value for event in wanted if event.value is not None])
        else:
            texts = [event for event in wanted if not isinstance(event.value, dict) or not event.value]
            are_quoted = all(isinstance(event.value, str) for event in texts)
            pieces = (
                [event.value if are_quoted else event.text for event in texts]
                if any(e.text for e in texts)
                else []
            )
        return None if not pieces else pieces[-1] if table.cumulative else "".join(pieces)

    def _no_answer(self, received: Received, replies: list[Any]) -> Failure:
        if replies:
            likely = next(filter(None, map(shapes.likely_answer, replies)), None)
            return _nothing_at("answer", self._table.answer, replies, likely)
        text = received.text or " ".join(event.text for event in received.events or ())
        if not text.strip():
            return Failure(Kind.REQUEST, "its reply was empty")
        what = "a web page" if _WEB_PAGE.match(text) else "not JSON, so no path finds the answer in it"
        return Failure(Kind.REQUEST, f"its reply is {what}", text)


def type_of(event: StreamEvent) -> str:
    """Many apps put an event's type in its JSON."""
    inner = event.value.get("event") or event.value.get("type") if isinstance(event.value, dict) else None
    return inner if isinstance(inner, str) and event.name in ("", "message") else event.name


def reported(error: object) -> Failure:
    """An error that came inside a reply."""
    text = as_text(error.get("message") or error if isinstance(error, dict) else error)
    return Failure(
        Kind.LIMITED if _LIMITED.search(as_text(error)) else Kind.REQUEST, "it reported an error", text
    )


def ended_early() -> Failure:
    return Failure(Kind.BROKEN, "a stream that ended early")


def source_text(source: object) -> str:
    if isinstance(source, dict):
        texts = (source[key] for key in shapes.SOURCE_TEXT_KEYS if isinstance(source.get(key), str))
        return next(texts, None) or as_text(source)
    return as_text(source)


def tool_use(name: str, arguments: object, result: object = None) -> ToolUse:
    return ToolUse(name, as_text(arguments or {}), None if result is None else as_text(result))


def _calls(calls: list[Any]) -> tuple[ToolUse, ...]:
    """`{name, arguments}`, and OpenAI's, Anthropic's and LangChain's spellings of that."""
    uses = []
    for call in calls:
        fields = call.get("function", call) if isinstance(call, dict) else call
        fields = fields if isinstance(fields, dict) else {"name": fields}
        if not isinstance(name := fields.get("name") or fields.get("tool"), str):
            raise Failure(
                Kind.REQUEST,
                f"tool_calls finds {shapes.shape_of(call)}, and each call needs a name. Reshape it, as in "
                "steps[].{name: action, arguments: input}",
            )
        arguments = next(filter(None, map(fields.get, ("arguments", "args", "input", "parameters"))), None)
        uses.append(tool_use(name, arguments, fields.get("result", fields.get("output"))))
    return tuple(uses)


def _nothing_at(key: str, path: str | None, replies: list[Any], likely: str | None) -> Failure:
    shown = list(dict.fromkeys(map(shapes.shape_of, replies)))[:_MOST_SHAPES]
    what = f"{key} = '{path}' finds nothing in its reply" if path else f"its table gives no path to the {key}"
    advice = f"Try {key} = '{likely}'" if likely else "Mend the path"
    return Failure(
        Kind.REQUEST,
        f"{what}. The reply's shape is {excerpt(' or '.join(shown), 600)}. {advice} in casebook.toml, "
        "and start a new run",
    )
