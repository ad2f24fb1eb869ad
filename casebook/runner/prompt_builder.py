"""The one place where a case becomes a prompt. Nothing of the key may be read here."""

from pathlib import Path

from casebook.attachments.messages import with_attachments
from casebook.cases.case import Case
from casebook.cases.placeholders import filled
from casebook.prompts import Message, Prompt, Tool


def prompt_for(case: Case, *, prompt_text: str, template: str, files: Path) -> Prompt:
    """`prompt_text` is that of the prompt version. `files` is the folder of problems and attachments."""
    question, task_system = case.user_input, ""
    if case.coding:
        from casebook.programs.instructions import render_task, task_system_text

        question = render_task(files, case, template)
        task_system = task_system_text(files, case, template)
    system = "\n\n".join(
        text for text in (filled(prompt_text, case.variables), case.system_prompt, task_system) if text
    )
    opening = (Message("system", system),) if system else ()
    tools = tuple(Tool(tool.name, tool.description, tool.parameters) for tool in case.tools)
    return Prompt(
        with_attachments((*opening, *case.conversation, Message("user", question)), case, files), tools
    )
