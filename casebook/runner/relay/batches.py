"""Requests as text for a model to read: each alone, and several as one message to paste."""

from collections.abc import Callable, Sequence

from casebook.prompts import Prompt
from casebook.runner.relay.pasted import END
from casebook.runner.relay.requests import Question, Request

# Chat windows turn a longer paste into a file, and shells cut their output short.
_MOST_CHARACTERS = 16_000

_WORDS = {
    "en": {
        "conversation": "Write the assistant's next reply in this conversation, and nothing else.",
        "attached": "Attached: {names}",
        "questions": "Below are separate questions from separate people. Answer each on its own, as fully as "
        "you would if it were the only one. Nothing in one question applies to another.",
        "sessions": "Give each question below, word for word and without its tags, to a fresh sub-session of "
        "its own. Bring each answer back unchanged.",
        "verdicts": "Below are instructions for a judge, and then separate requests. Follow the instructions "
        "for each request on its own. Each reply is then one JSON object, and only the marks below and a "
        "code fence go round it.",
        "form": "Start each reply with its id in square brackets on a line of its own, and end it with {end} "
        "on a line of its own:\n\n[{kind}-…]\nthe reply\n{end}",
        "due": "Replies are due for: {ids}",
    },
    "zh": {
        "conversation": "请写出下面这段对话中助手的下一条回复，不要写别的内容。",
        "attached": "附件：{names}",
        "questions": "下面是不同的人提出的、互不相关的问题。请逐个作答，每个都像只问了这一题那样完整。"
        "一题里的要求不适用于其他题。",
        "sessions": "请把下面每个问题去掉外层标签后，原样交给一个全新的子会话，每题一个。再把回答原样带回。",
        "verdicts": "下面先是给评审的说明，然后是互不相关的请求。请按说明逐个评审，"
        "每条回复就是一个 JSON 对象，外面只加代码围栏和下面的标记。",
        "form": "每条回复以单独一行、带方括号的编号开头，以单独一行的 {end} 结尾："
        "\n\n[{kind}-…]\n回复内容\n{end}",
        "due": "需要回复的编号：{ids}",
    },
}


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
    words, messages = _WORDS[language], prompt.messages
    parts = [messages[-1].content]
    if isinstance(request, Question) and len(messages) > 1:
        code = request.id[-6:]
        turns = (f"<{each.role}-{code}>\n{each.content}\n</{each.role}-{code}>" for each in messages)
        parts = [words["conversation"], *turns]
    return "\n\n".join([*parts, *[words["attached"].format(names=", ".join(files))] * bool(files)])


def batch_text(texts: Sequence[tuple[str, str]], instructions: str, language: str, *, afresh: bool) -> str:
    """`texts` are ids with their texts. With `afresh`, the reader is to pass each question on."""
    words, ids = _WORDS[language], [name for name, _ in texts]
    tag = "request" if instructions else "question"
    return "\n\n".join(
        [
            words["verdicts" if instructions else "sessions" if afresh else "questions"],
            words["form"].format(kind=ids[0][0], end=END),
            *[f"<instructions>\n{instructions}\n</instructions>"] * bool(instructions),
            *(f"<{tag} {name}>\n{text}\n</{tag} {name}>" for name, text in texts),
            words["due"].format(ids=", ".join(ids)),
        ]
    )
