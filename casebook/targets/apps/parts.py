"""The parts of a case that an app has no place for. Asked without one, it would be blamed unfairly."""

from collections.abc import Sequence

from msgspec.structs import replace

from casebook.prompts import Message
from casebook.targets.apps.table import AppTable, Part

_WORDS: dict[Part, str] = {
    "conversation": "earlier turns",
    "system_prompt": "a system prompt",
    "attachments": "a picture or a PDF",
}
_PLACEHOLDERS: dict[Part, str] = {"conversation": "{{messages}}", "system_prompt": "{{system_prompt}}"}
_MOST_COZE_MESSAGES = 100


def takes(table: AppTable, part: Part) -> bool:
    if part == "attachments":
        return table.attachments
    if table.gets_messages or table.kind == "fastgpt":
        return True
    return (
        "system_prompt" in table.placeholders
        if part == "system_prompt"
        else table.kind in ("coze", "ragflow")
    )


def lacking(table: AppTable, messages: Sequence[Message], has_next_turns: bool) -> list[Part]:
    """Less those that the table says to ignore."""
    remembers = "session" in table.placeholders or (table.kind == "dify" and not table.output)
    turns = sum(each.role != "system" for each in messages)
    held: dict[Part, bool] = {
        "conversation": turns > 1 or (has_next_turns and not remembers),
        "system_prompt": turns < len(messages),
        "attachments": any(each.media for each in messages),
    }
    too_long = {"conversation"} if table.kind == "coze" and turns > _MOST_COZE_MESSAGES else set()
    return [
        part
        for part, is_held in held.items()
        if is_held and part not in table.ignore and (part in too_long or not takes(table, part))
    ]


def sendable(table: AppTable, messages: Sequence[Message]) -> tuple[Message, ...]:
    """`ignore` leaves a part out even where there is a place for it, as a command may not read JSON."""
    left_out = {"system"} if "system_prompt" in table.ignore else set()
    left_out |= {"user", "assistant", "tool"} if "conversation" in table.ignore else set()
    kept = [*(each for each in messages[:-1] if each.role not in left_out), messages[-1]]
    if table.attachments and "attachments" not in table.ignore:
        return tuple(kept)
    return tuple(replace(each, media=()) if each.media else each for each in kept)


def lack_of(name: str, table: AppTable, part: Part) -> tuple[str, str]:
    """What the app cannot be given, and the fix."""
    if part == "attachments" and not table.kind:
        return (
            f"The app {name} cannot be given {_WORDS[part]}",
            f"If it reads OpenAI's content parts in its messages, write attachments = true under "
            f'[apps.{name}]. To ask without them, write ignore = ["attachments"]. Then start a new run.',
        )
    place = f"add {_PLACEHOLDERS[part]} to its body, or " if part in _PLACEHOLDERS and not table.kind else ""
    return (
        f"The app {name} cannot be given {_WORDS[part]}",
        f'Under [apps.{name}], {place}write ignore = ["{part}"] to ask without. Then start a new run.',
    )
