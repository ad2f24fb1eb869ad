"""The built-in agent's tools. Each is a command in the box, so a path or a link can reach no further."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from casebook.prompts import Tool, ToolCall
from casebook.sandbox.protocol import Box, Command, Execution, Limits
from casebook.targets.trace import shortened

OUTPUT_CHARACTERS = 10_000
COMMAND_SECONDS = 120
_MEMORY_MB = 2048
_OUTPUT_BYTES = 8 * 2**20
MAX_ARGUMENT_BYTES = 100_000  # Linux takes 128 KiB in one argument
_BEST_SHELL = 'if command -v bash >/dev/null; then exec bash -c "$1" 2>&1; else exec sh -c "$1" 2>&1; fi'
_STOPPED = {"cpu": "time", "wall": "time", "memory": "memory", "output": "room for its output"}


class Shell(Struct):
    command: str


class ReadFile(Struct):
    path: str
    first_line: int = 1


class WriteFile(Struct):
    path: str
    content: str


class EditFile(Struct):
    path: str
    old: str
    new: str


Action = Shell | ReadFile | WriteFile | EditFile

_ACTIONS: dict[str, tuple[type[Action], str]] = {
    "shell": (Shell, "Run a shell command. Each one starts afresh in the work folder."),
    "read_file": (ReadFile, "Show a text file, from first_line on."),
    "write_file": (WriteFile, "Create a file, or replace all of its content."),
    "edit_file": (EditFile, "Replace the text `old`, which must occur once in the file, with `new`."),
}


def _parameters(action: type[Action]) -> dict[str, object]:
    fields = msgspec.structs.fields(action)
    return {
        "type": "object",
        "properties": {field.name: msgspec.json.schema(field.type) for field in fields},
        "required": [field.name for field in fields if field.required],
    }


TOOLS = tuple(Tool(name, text, _parameters(action)) for name, (action, text) in _ACTIONS.items())


class Toolbox:
    """A wrong call is the model's mistake, and it is told so. Only the sandbox's own faults are raised."""

    def __init__(self, box: Box, env: Mapping[str, str]) -> None:
        self._box = box
        self._env = env
        self.seconds = 0.0  # that commands have taken

    def use(self, call: ToolCall, seconds_left: float) -> str:
        if call.name not in _ACTIONS:
            return f"There is no tool {call.name}. The tools are {', '.join(_ACTIONS)}."
        try:
            action: Action = msgspec.json.decode(call.arguments, type=_ACTIONS[call.name][0], strict=False)
        except msgspec.DecodeError as error:
            return f"The arguments of {call.name} cannot be read: {error}."
        argument = action.command if isinstance(action, Shell) else action.path
        if "\0" in argument or len(argument.encode()) > MAX_ARGUMENT_BYTES:
            return "That is too long for a command or a path, or it holds a NUL character."
        match action:
            case Shell():
                return _shown(self._run(_BEST_SHELL, action.command, min(COMMAND_SECONDS, seconds_left)))
            case ReadFile():
                return self._read(action)
            case WriteFile():
                return self._write(action.path, action.content.encode())
            case EditFile():
                return self._edit(action)

    def _run(self, script: str, argument: str, seconds: float = 10, stdin: bytes = b"") -> Execution:
        time_ms = max(1, int(seconds * 1000))
        limits = Limits(time_ms, time_ms, _MEMORY_MB, processes=256, output_bytes=_OUTPUT_BYTES)
        ran = self._box.run(Command(["sh", "-c", script, "sh", argument], limits, stdin, self._env))
        self.seconds += ran.wall_ms / 1000
        return ran

    def _read(self, action: ReadFile) -> str:
        ran = self._run('cat < "$1"', action.path)
        if ran.exit_code or ran.exceeded:
            return _shown(ran)
        first = max(1, action.first_line)
        text = "\n".join(ran.stdout.decode(errors="replace").split("\n")[first - 1 :])
        if len(text) <= OUTPUT_CHARACTERS:
            return text or "(nothing)"
        start = text[: text.rfind("\n", 0, OUTPUT_CHARACTERS) + 1 or OUTPUT_CHARACTERS]
        following = first + max(1, start.count("\n"))
        return f"{start}[The file goes on at line {following}.]"

    def _write(self, path: str, data: bytes) -> str:
        ran = self._run('mkdir -p -- "$(dirname -- "$1")" && cat > "$1"', path, stdin=data)
        return _shown(ran) if ran.exit_code or ran.exceeded else f"Wrote {path}."

    def _edit(self, action: EditFile) -> str:
        ran = self._run('cat < "$1"', action.path)
        if ran.exit_code or ran.exceeded:
            return _shown(ran)
        old, new = action.old.encode(), action.new.encode()
        if b"\r\n" in ran.stdout and b"\r" not in old + new:
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if (count := ran.stdout.count(old)) != 1:
            return (
                f"The text occurs {count} times in {action.path}, and must occur once. Nothing was changed."
            )
        return self._write(action.path, ran.stdout.replace(old, new))


def _shown(ran: Execution) -> str:
    output = shortened((ran.stdout + ran.stderr).decode(errors="replace").rstrip(), OUTPUT_CHARACTERS)
    ending = f"stopped: out of {_STOPPED[ran.exceeded]}" if ran.exceeded else f"exit code {ran.exit_code}"
    return f"{output}\n[{ending}]".lstrip("\n")
