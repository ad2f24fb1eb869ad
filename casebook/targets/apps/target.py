"""An app as what is tested. Each sample is a new user with a new session."""

import uuid

from casebook.errors import Fault
from casebook.models.replies import split_reasoning
from casebook.prompts import Attempt, Message
from casebook.targets.apps.app import App
from casebook.targets.apps.exchange import Query
from casebook.targets.apps.parts import lack_of, lacking, sendable
from casebook.targets.conversation import converse
from casebook.targets.protocol import TargetInput


class AppTarget:
    def __init__(self, app: App) -> None:
        self._app = app

    async def answer(self, asked: TargetInput) -> Attempt:
        for part in lacking(self._app.table, asked.prompt.messages, bool(asked.next_turns)):
            what, fix = lack_of(self._app.name, self._app.table, part)
            raise Fault(f"{what}, so this case was not asked. {fix}")
        return await converse(asked, _Sample(self._app, asked).ask)


class _Sample:
    def __init__(self, app: App, asked: TargetInput) -> None:
        self._app, self._asked = app, asked
        table = app.table
        self._is_named_by_app = (
            bool(table.session) or table.kind == "coze" or (table.kind == "dify" and not table.output)
        )
        self._has_begun = False
        self._id = self._session = ""

    async def ask(self, messages: tuple[Message, ...]) -> Attempt:
        table = self._app.table
        if self._has_begun and not self._session and (table.kind or "session" in table.placeholders):
            where = f" at session = '{table.session}'" if table.session else ""
            raise Fault(f"The app {self._app.name} named no session{where}, so its next turn was not asked.")
        messages = sendable(table, messages)
        reply = await self._app.ask(lambda: self._query(messages))
        self._has_begun, self._session = True, reply.session or self._session
        text, reasoning, unclosed = split_reasoning(reply.text)
        return Attempt(
            text,
            raw=None if text == reply.text else reply.text,
            reasoning=reasoning,
            cut_off=unclosed,
            usage=reply.usage,
            sources=reply.sources,
            tool_calls=reply.tool_calls,
            calls_seen=bool(table.tool_calls) or table.kind not in (None, "ragflow"),
        )

    def _query(self, messages: tuple[Message, ...]) -> Query:
        if not self._has_begun:  # a try that failed may have left its question in the app's memory
            self._id = str(uuid.uuid4())
            self._session = "" if self._is_named_by_app else self._id
        return Query(messages, self._id, self._session, self._asked.case_id, self._asked.variables)
