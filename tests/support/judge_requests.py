"""Reading a judge's request back, for loopback judges."""

import re

_ESCAPE = re.compile(r"\A(\s*)\\(?=\\*\[[IN]\d+\])")
_REQUEST = re.compile(
    r"\A# Conversation\n\n<\w+-(?P<code>\w+)>\n.*\n<answer-(?P=code)>\n(?P<answer>.*)\n</answer-(?P=code)>"
    r"\n\n# Rules\n(?P<rules>.*)",
    re.DOTALL,
)


def parse_request(messages):
    """`(answer, {rule id: text})`, or None if this is no judge's request. Takes dicts or `Message`s."""
    last = messages[-1]
    content = last["content"] if isinstance(last, dict) else last.content
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    found = _REQUEST.match(content) if isinstance(content, str) else None
    if not found:
        return None
    answer = "".join(_ESCAPE.sub(r"\1", line) for line in found["answer"].splitlines(keepends=True))
    return answer, dict(re.findall(r"^\[([IN]\d+)\] (.*)$", found["rules"], re.MULTILINE))
