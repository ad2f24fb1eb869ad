"""Requests as text for a model to read: each alone, and several as one message to paste."""

from collections.abc import Callable, Sequence

from casebook.i18n import Translator, translatable
from casebook.prompts import Prompt
from casebook.runner.relay.pasted import END
from casebook.runner.relay.requests import Question, Request

# Chat windows turn a longer paste into a file, and shells cut their output short.
_MOST_CHARACTERS = 16_000

_CONVERSATION = translatable("Write the assistant's next reply in this conversation, and nothing else.")
_QUESTIONS = translatable(
    "Below are separate questions from separate people. Answer each on its own, as fully as "
    "you would if it were the only one. Nothing in one question applies to another."
)
_SESSIONS = translatable(
    "Give each question below, word for word and without its tags, to a fresh sub-session of "
    "its own. Bring each answer back unchanged."
)
_VERDICTS = translatable(
    "Below are instructions for a judge, and then separate requests. Follow the instructions "
    "for each request on its own. Each reply is then one JSON object, and only the marks below and a "
    "code fence go round it."
)
_FORM = translatable(
    "Start each reply with its id in square brackets on a line of its own, and end it with {end} "
    "on a line of its own:\n\n[{kind}-…]\nthe reply\n{end}"
)


def first_batch(waiting: Sequence[Request], size: int, length_of: Callable[[Request], int]) -> list[Request]:
    """At least one, however long. Two samples of one question never share a batch."""
    batch: list[Request] = []
    length = 0
    for request in waiting:
        if isinstance(request, Question) and any(each.key[0] == request.key[0] for each in batch):
            continue
        length += length_of(request)
        if batch and (len(batch) == size or length > _MOST_CHARACTERS):
            break
        batch.append(request)
    return batch


def text_of(request: Request, prompt: Prompt, files: Sequence[str], language: str) -> str:
    """A judge's instructions are left out, as a batch gives them once."""
    say, messages = Translator(language), prompt.messages
    parts = [messages[-1].content]
    if isinstance(request, Question) and len(messages) > 1:
        code = request.id[-6:]
        turns = (f"<{each.role}-{code}>\n{each.content}\n</{each.role}-{code}>" for each in messages)
        parts = [say(_CONVERSATION), *turns]
    return "\n\n".join([*parts, *[say("Attached: {names}", names=", ".join(files))] * bool(files)])


def batch_text(texts: Sequence[tuple[str, str]], instructions: str, language: str, *, afresh: bool) -> str:
    """`texts` are ids with their texts. With `afresh`, the reader is to pass each question on."""
    say, ids = Translator(language), [name for name, _ in texts]
    tag = "request" if instructions else "question"
    return "\n\n".join(
        [
            say(_VERDICTS if instructions else _SESSIONS if afresh else _QUESTIONS),
            say(_FORM, kind=ids[0][0], end=END),
            *[f"<instructions>\n{instructions}\n</instructions>"] * bool(instructions),
            *(f"<{tag} {name}>\n{text}\n</{tag} {name}>" for name, text in texts),
            say("Replies are due for: {ids}", ids=", ".join(ids)),
        ]
    )
