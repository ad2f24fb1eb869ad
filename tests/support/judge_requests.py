"""Reading a judge's request back, for loopback judges."""

import re

from casebook.rubrics.request import unescaped

_REQUEST = re.compile(
    r"\A# Conversation\n\n<\w+-(?P<code>\w+)>\n.*\n<answer-(?P=code)>\n(?P<answer>.*)\n</answer-(?P=code)>"
    r"\n\n# Rules\n(?P<rules>.*)",
    re.DOTALL,
)


def parse_request(messages):
    """`(answer, {rule id: text})`, or None if this is no judge's request. Takes dicts or `Message`s."""
    last = messages[-1]
    content = last["content"] if isinstance(last, dict) else last.content
    found = _REQUEST.match(content) if isinstance(content, str) else None
    if not found:
        return None
    return unescaped(found["answer"]), dict(re.findall(r"^\[([IN]\d+)\] (.*)$", found["rules"], re.MULTILINE))
