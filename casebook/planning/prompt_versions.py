"""The prompt versions that a command asks for, and what to say when they cannot be what was meant."""

from casebook.bank.bank import Bank, quoted
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.options import RunOptions, has_supplied_answers, names
from casebook.text import excerpt


def each_version(context: Context, bank: Bank, options: RunOptions) -> list[RunOptions]:
    """The options of each run of one model."""
    versions = names(options.get("prompt_version"))
    if has_supplied_answers(options):
        if len(versions) > 1:
            raise CasebookError("Supplied answers were given under one prompt. Give one --prompt-version.")
    elif bank.prompts and not versions:
        context.notify(
            f"{bank.name} has prompt versions ({quoted(list(bank.prompts), 10)}), and none was chosen, so "
            "none "
            f'is sent. Add --prompt-version "{excerpt(next(iter(bank.prompts)), 40)}" to send that one.'
        )
    elif versions and not bank.prompts and bank.unread_prompts:
        context.notify(
            f"--prompt-version is only a label here, and no prompt is sent. {bank.unread_prompts[0]} looks "
            "like "
            'prompt versions. To send them, name the tab Prompts, with the headers "version" and '
            '"system_prompt".'
        )
    elif len(versions) > 1 and not bank.prompts:
        context.notify(
            f"{bank.name} has no Prompts tab, so the versions are only labels, and each run asks the same."
        )
    return [options | RunOptions(prompt_version=version) for version in versions] or [options]
