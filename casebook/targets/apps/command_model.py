"""A command that stands in for a chat model, so that a command-line assistant can judge."""

from casebook.errors import Fault
from casebook.models.replies import split_reasoning
from casebook.prompts import Message, Prompt, Reply, Sampling
from casebook.targets.apps.app import App
from casebook.targets.apps.exchange import Query


class CommandModel:
    def __init__(self, app: App) -> None:
        self._app = app

    @property
    def name(self) -> str:
        return self._app.name

    async def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        if any(each.media for each in prompt.messages) and "attachments" not in self._app.table.ignore:
            raise Fault(
                f"The judge {self.name} is a command, which cannot be shown a picture or a PDF. Choose "
                f'a model, or write ignore = ["attachments"] under [apps.{self.name}] and regrade.'
            )
        # As one text, since an assistant would read a JSON list with its escapes, and misquote the answer.
        question = Message("user", "\n\n".join(each.content for each in prompt.messages))
        reply = await self._app.ask(lambda: Query((question,), ""))
        text, reasoning, unclosed = split_reasoning(reply.text)
        return Reply(text, reply.text, reasoning, cut_off=unclosed, usage=reply.usage)
