"""Tool calls as plain text, for models that have no tool calling: a `bash` block, or `FILE:` and a block."""

import re
import textwrap

import msgspec

from casebook.prompts import ToolCall

INSTRUCTIONS = """\
To run a shell command, reply with a block like this one, and wait for its output:

```bash
ls
```

To write a whole file, reply with its name and its content:

FILE: example.py
```
print("hello")
```

When you are finished, reply with your answer or with DONE, and no block."""

_BLOCK = re.compile(
    r"(?:^[ *#]*FILE:[ *`]*(?P<path>[^\n*`]+)[ *`]*\n\s*?)?"
    r"^(?P<indent> *)(?P<fence>`{3,})(?P<language>[^\n`]*)\n(?P<body>.*?)^(?P=indent)(?P=fence) *$",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


def calls_in(text: str) -> tuple[ToolCall, ...]:
    calls = []
    for number, block in enumerate(_BLOCK.finditer(text.replace("\r\n", "\n"))):
        body = textwrap.dedent(block["body"]) if block["indent"] else block["body"]
        if block["path"]:
            name, arguments = "write_file", {"path": block["path"].strip(), "content": body}
        elif block["language"].strip().lower() in ("bash", "sh", "shell"):
            name, arguments = "shell", {"command": body.strip()}
        else:
            continue
        calls.append(ToolCall(str(number), name, msgspec.json.encode(arguments).decode()))
    return tuple(calls)
