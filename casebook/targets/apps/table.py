"""`[apps.NAME]` in casebook.toml. pydantic is slow to import, so this loads only when an app is used."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, Self

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from casebook.errors import CasebookError
from casebook.targets.apps import safety
from casebook.targets.apps.exchange import parsed
from casebook.targets.apps.template import ENV, is_column, placeholders_in
from casebook.text import excerpt, suggestion

Builder = Literal["dify", "coze", "fastgpt", "ragflow"]
Part = Literal["conversation", "system_prompt", "attachments"]
_PART_SPELLINGS = {
    "conversation": ("earlier_turns", "next_turns", "turns", "history"),
    "system_prompt": ("system",),
    "attachments": ("attachment", "picture", "pictures", "image", "images"),
}
_PATHS = ("answer", "sources", "tool_calls", "session", "error")
_OF_OWN_APPS = ("body", "attachments", *_PATHS)
_KEYS = {
    "url": ("url", "method", "headers", "api_key_env", *_OF_OWN_APPS, "event", "end", "cumulative"),
    "command": ("command", *_OF_OWN_APPS),
    "python": ("python", *_OF_OWN_APPS),
    "dify": ("inputs", "output"),
    "coze": ("inputs", "bot_id"),
    "fastgpt": ("inputs", "app_id"),
    "ragflow": ("chat_id",),
}
_OF_BUILDERS = ("kind", "url", "headers", "api_key_env")
_NEEDED = {"coze": ("bot_id",), "ragflow": ("chat_id",)}
_EXPECTED = {
    "string_type": "text in quotes",
    "list_type": "a list in square brackets",
    "dict_type": "a table in braces",
    "bool_type": "true or false",
}


class AppTable(BaseModel):
    """Your own app, which [Test your own app](apps.md) explains. Give one of `url`, `command` and `python`.

    The table is stored with each run, so it names a secret's variable, never a secret.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    url: str | None = Field(None, description="Its address.")
    method: Literal["GET", "POST", "PUT", "PATCH"] | None = Field(
        None, description="Default: POST, or GET if there is no `body`."
    )
    headers: dict[str, str] = Field({}, description="Sent with every request.")
    api_key_env: str | None = Field(None, description="The variable that holds its Bearer key.")
    body: Any = Field(None, description="What it is sent, with placeholders: a table, a list or text.")
    attachments: bool = Field(
        False, description="True if its messages may hold pictures and PDFs, as OpenAI's content parts."
    )
    command: list[str] | None = Field(None, description="A program and its arguments.")
    python: str | None = Field(None, description="A function, as `module:function`.")
    answer: str | None = Field(None, description="The JMESPath to the answer. Default: the reply's text.")
    sources: str | None = Field(None, description="The path to the texts that it retrieved.")
    tool_calls: str | None = Field(None, description="The path to a list of `{name, arguments}`.")
    session: str | None = Field(None, description="The path to the id that it gives a conversation.")
    error: str | None = Field(None, description="The path to its error. Any value there is a fault.")
    event: str | None = Field(None, description="In a stream, the type of the events that hold the answer.")
    end: str | None = Field(None, description="The type or text of the event that a whole stream has last.")
    cumulative: bool = Field(False, description="True if each event holds the whole answer so far.")
    kind: Builder | None = Field(None, description="`dify`, `coze`, `fastgpt` or `ragflow`, at `url`.")
    inputs: dict[str, Any] = Field({}, description="A Dify, Coze or FastGPT app's own variables.")
    output: str | None = Field(None, description="The output of a Dify workflow that is the answer.")
    bot_id: str | None = Field(None, description="Coze's bot.")
    app_id: str | None = Field(None, description="FastGPT's app, where the key does not say which.")
    chat_id: str | None = Field(None, description="RAGFlow's chat assistant.")
    ignore: list[Part] = Field(
        [], description="What it may be asked without: `conversation`, `system_prompt`, `attachments`."
    )

    @property
    def way(self) -> str:
        """`url`, `command`, `python`, or a builder's name."""
        return self.kind or ("command" if self.command else "python" if self.python else "url")

    @property
    def runs_here(self) -> bool:
        return self.url is None

    @property
    def gets_messages(self) -> bool:
        """Whether it is sent the list of messages, by the table's own choice."""
        return "messages" in self.placeholders or (self.runs_here and self.body is None)

    @cached_property
    def payload(self) -> Any:
        """The body. JSON that is written as text is parsed first, since TOML has no null."""
        is_json = isinstance(self.body, str) and isinstance(parsed(self.body), dict | list)
        return parsed(self.body) if is_json else self.body

    @cached_property
    def placeholders(self) -> tuple[str, ...]:
        texts = [self.url, self.headers, self.payload, self.command, self.inputs]
        return tuple(dict.fromkeys(placeholders_in(texts)))

    @property
    def columns(self) -> list[str]:
        return list(filter(is_column, self.placeholders))

    @property
    def variables(self) -> list[str]:
        named = [name.removeprefix(ENV) for name in self.placeholders if name.startswith(ENV)]
        return [*named, self.api_key_env] if self.api_key_env else named

    @field_validator("bot_id", "app_id", "chat_id", mode="before")
    @classmethod
    def _id_as_text(cls, value: object) -> object:
        return str(value) if type(value) is int else value

    @field_validator("method", "kind", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        return value.lower() if value.lower() in _KEYS else value.upper()

    @field_validator("ignore", mode="before")
    @classmethod
    def _parts(cls, value: object) -> object:
        meant = {word: part for part, words in _PART_SPELLINGS.items() for word in words}
        listed = value if isinstance(value, list) else [value]
        return [meant.get(word, word) for word in (str(one).lower().replace(" ", "_") for one in listed)]

    @field_validator("body", "inputs")
    @classmethod
    def _is_json(cls, value: object) -> object:
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("it holds a date or another value that JSON lacks. Put that in quotes") from None
        return value

    @field_validator(*_PATHS)
    @classmethod
    def _is_a_path(cls, path: str) -> str:
        try:
            jmespath.compile(path)
        except (JMESPathError, RecursionError):
            raise ValueError(
                f"{excerpt(path)} is not a JMESPath expression. Write it as data.answer or choices[0].text, "
                "with double quotes round a key that has other than letters a to z, digits and _"
            ) from None
        return path

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if problem := next(self._problems(), None):
            raise ValueError(problem)
        return self

    def _problems(self) -> Iterator[str]:
        if sum(bool(way) for way in (self.url, self.command, self.python)) != 1:
            yield "give exactly one of url, command and python"
        allowed = {"ignore", *_KEYS[self.way], *(_OF_BUILDERS if self.kind else ())}
        what = f'kind = "{self.kind}"' if self.kind else self.way
        for key in sorted(self.model_fields_set - allowed):
            yield f"{key} does not go with {what}. Take it out"
        for key in ("url", "api_key_env", *_NEEDED.get(self.way, ())) if self.kind else ():
            if not getattr(self, key):
                yield f"{what} needs {key}"
        if self.python and not re.fullmatch(r"[^:{}]+:[\w.]+", self.python):
            yield 'write python as "module:function"'
        yield from safety.variable_problems(self.variables)
        yield from safety.address_problems(self.url) if self.url else ()
        yield from safety.header_problems(self.headers)
        yield from safety.body_problems([self.payload, self.inputs])
        yield from safety.command_problems(self.command or [])
        if self.way == "dify" and (self.url or "").rstrip("/").endswith("/workflows/run") and not self.output:
            yield 'a workflow needs the name of the output that holds its answer, as in output = "text"'
        if self.attachments and not self.gets_messages:
            yield "attachments travel within the messages. Add {{messages}} to body, or take attachments out"
        asks = {"question", "messages"}.intersection(self.placeholders)
        if not asks and (self.way == "url" or self.body is not None or self.output):
            where = "inputs" if self.output else "body"
            yield f'nothing gives it the question. Add that, as in {where} = {{ query = "{{{{question}}}}" }}'


def check_table(name: str, table: Mapping[str, Any]) -> AppTable:
    try:
        return AppTable.model_validate(table)
    except ValidationError as error:
        raise CasebookError(*(_in_plain_words(name, each) for each in error.errors())) from None


def _in_plain_words(name: str, error: Mapping[str, Any]) -> str:
    """No value is quoted, since a mistaken one may be a secret."""
    place, key = f"casebook.toml, under [apps.{name}]", ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        if key in ("api_key", "key", "token"):
            return f"{place}: a key does not belong in a file. Name its variable with api_key_env."
        return f'{place}: "{key}" is not known.{suggestion(key, AppTable.model_fields)}'
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
    else:
        noun = _EXPECTED.get(error["type"]) or error.get("ctx", {}).get("expected", "something else")
        cause = f"expected {noun}"
    return f"{place}{key and f', at {key}'}: {cause}. See docs/apps.md."
