"""Runs of the user's own apps, and commands that judge. An app's modules load only when one is named."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from casebook.bank.bank import Bank
from casebook.bank.variables import with_variables
from casebook.cases.attachment import TEXT
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.history.records import AnswerConfig
from casebook.options import RunOptions, flag, has_supplied_answers, names, one_version
from casebook.planning.coding_terms import template_for
from casebook.prompts import Media, Sampling
from casebook.rubrics.judge_spec import CommandJudgeSpec
from casebook.runner.prompt_builder import prompt_for
from casebook.settings import FILE_NAME
from casebook.targets.spec import AppSpec
from casebook.text import counted, excerpt

if TYPE_CHECKING:
    from casebook.targets.apps.table import AppTable


def is_app(context: Context, name: str, options: RunOptions) -> bool:
    """Beside supplied answers or an agent, a name is only a label."""
    return name in context.settings.apps and not has_supplied_answers(options) and "agent" not in options


def table_named(context: Context, name: str) -> "AppTable":
    from casebook.targets.apps.table import check_table

    if name in context.settings.models:
        raise CasebookError(f"{FILE_NAME} has both [apps.{name}] and [models.{name}]. Rename one of them.")
    return check_table(name, context.settings.apps[name])


def ready_table(context: Context, name: str, max_cost: float | None = None) -> "AppTable":
    """Checked as far as that can be without a call, and without running anything."""
    from casebook.targets.apps.app import refuse_cap, variables_for

    table = table_named(context, name)
    refuse_cap(name, max_cost)
    variables = variables_for(name, table)
    if table.command:
        from casebook.targets.apps.command import find_command

        find_command(name, table, variables, context.root)
    return table


def command_judge(context: Context, name: str, options: RunOptions) -> CommandJudgeSpec:
    table = table_named(context, name)
    if not table.command:
        raise CasebookError(
            f"The app {name} cannot judge: a judge reads the answer key, and of apps only a command may. "
            "Name a model, or an app with command in its table."
        )
    if table.columns:
        raise CasebookError(
            f"The judge {name} gets no cells. Take {{{{{table.columns[0]}}}}} out of its table."
        )
    ready_table(context, name, options.get("max_cost"))
    return CommandJudgeSpec(name, name, context.settings.apps[name])


def with_app_variables(
    context: Context, bank: Bank, cases: Sequence[Case], options: RunOptions, name: str
) -> Sequence[Case]:
    """The cases with the cells that the app's table names. It cannot name a part of the answer key."""
    if not is_app(context, name, options) or not (columns := table_named(context, name).columns):
        return cases
    return with_variables(bank, cases, columns, f"[apps.{name}]")


def check_apps(context: Context, bank: Bank) -> list[str]:
    """What is wrong with each app's table. The columns that they name then count as sent."""
    problems: list[str] = []
    for name in context.settings.apps if not bank.errors else ():
        try:
            with_app_variables(context, bank, bank.cases, {}, name)
        except CasebookError as error:
            problems += error.problems
    return problems


def app_config(
    context: Context, bank: Bank, cases: Sequence[Case], options: RunOptions, name: str, files: str
) -> AnswerConfig:
    from casebook.planning.targets import prompt_text_for
    from casebook.targets.apps.parts import takes

    table = ready_table(context, name, options.get("max_cost"))
    if options["mode"] != "model":
        raise CasebookError(f"The app {name} runs its own loop. Leave out --mode {options['mode']}.")
    unused = [each for each in Sampling.__struct_fields__ if each in options]
    if all(is_app(context, each, options) for each in names(options.get("model"))):
        unused += [each for each in ("api_base", "api_key_env") if each in options]
    if unused:
        context.notify(f"The app {name} is asked as its table says, without {', '.join(map(flag, unused))}.")
    version = one_version(options)
    is_label = version not in bank.prompts and (not takes(table, "system_prompt") or not bank.prompts)
    answering = replace(
        AnswerConfig.of(AppSpec(name, name, context.settings.apps[name])),
        prompt_version=version,
        prompt_text="" if is_label else prompt_text_for(bank, version),
        environment=options.get("environment"),
        template=template_for(context, cases, options, files),
    )
    _name_unaskable(context, table, answering, cases, files)
    return answering


def _name_unaskable(
    context: Context, table: "AppTable", answering: AnswerConfig, cases: Sequence[Case], files: str
) -> None:
    from casebook.targets.apps.parts import lack_of, lacking

    lacks: dict[tuple[str, str], list[str]] = {}
    for case in cases:
        prompt = prompt_for(
            replace(case, coding=None, attachments=()),
            prompt_text=answering.prompt_text,
            template="",
            files=context.root / files,
        )
        # Only that there are pictures matters here, so their bytes are not loaded.
        media = tuple(
            Media(a.name, a.media_type, b"", a.sha256) for a in case.attachments if a.media_type != TEXT
        )
        messages = (*prompt.messages[:-1], replace(prompt.messages[-1], media=media))
        for part in lacking(table, messages, bool(case.next_turns)):
            lacks.setdefault(lack_of(answering.target.name, table, part), []).append(case.id)
    for (what, fix), ids in lacks.items():
        context.notify(
            f"{what}, so {counted(len(ids), 'case')} will be ungraded: {excerpt(', '.join(ids), 200)}. {fix}"
        )
