"""A model that says what a test tells it to."""

import json

from casebook.prompts import Message, Prompt, Reply, ToolCall, Usage

PROMPT = Prompt((Message("system", "Be brief."), Message("user", "The question")))
USAGE = Usage(10, 5, 0, 0.25, 100)


def says(text, **fields):
    return Reply(text, text, **({"usage": USAGE} | fields))


def calls(name, **arguments):
    return says("", tool_calls=(ToolCall("call-1", name, json.dumps(arguments)),))


class Scripted:
    """Gives its replies in turn, and the last one ever after. An exception among them is raised."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies = replies
        self.prompts = []

    async def complete(self, prompt, sampling):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(prompt)
        if isinstance(reply, Exception):
            raise reply
        return reply


def texts(attempt, kind):
    return [step.text for step in attempt.steps if step.kind == kind]
