"""The answers that a command is handed, in a file, a column of the bank or work trees."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from casebook.bank.bank import Bank
from casebook.cases.case import Case
from casebook.context import Context
from casebook.errors import CasebookError
from casebook.options import RunOptions, SuppliedOptions, names
from casebook.planning.coding_terms import template_for
from casebook.prompts import Attempt
from casebook.targets.supplied import SuppliedAnswers, read_answers, supplied_attempt
from casebook.text import counted, excerpt

Value = TypeVar("Value")
Answers = Mapping[str, Sequence[Attempt]]


def read_supplied(context: Context, bank: Bank, options: SuppliedOptions) -> SuppliedAnswers | None:
    """From a file or a column."""
    if "answers" in options:
        ids = {case.id for case in bank.cases + bank.drafts}
        return SuppliedAnswers(read_answers(Path(options["answers"]), ids))
    if "answers_column" in options:
        column = bank.column(options["answers_column"])
        return SuppliedAnswers({case_id: [supplied_attempt(text)] for case_id, text in column.items()})
    return None


def read_work_trees(
    context: Context, cases: Sequence[Case], options: RunOptions, files: str
) -> tuple[SuppliedAnswers, RunOptions]:
    """Their answers, and the options with the prompt version that they were written out under."""
    from casebook.runner.work_trees import read_index, read_trees

    folder, root = Path(os.path.expanduser(options["work_trees"])), context.root / files
    if version := read_index(folder).prompt_version:
        if names(options.get("prompt_version")) not in ([], [version]):
            context.notify(
                f"The work trees were written under prompt version {version}, so the run has that."
            )
        options = options | RunOptions(prompt_version=version)
    return SuppliedAnswers(
        read_trees(folder, cases, template_for(context, cases, options, files), root, context.notify)
    ), options


def answered_cases(context: Context, cases: Sequence[Case], supplied: SuppliedAnswers) -> list[Case]:
    missing = [case.id for case in cases if case.id not in supplied.samples]
    if len(missing) == len(cases):
        raise CasebookError(
            "None of the chosen cases has an answer. Add their answers, or choose other cases."
        )
    if missing:
        context.notify(
            f"Left out, having no answer: {counted(len(missing), 'case')} ({excerpt(', '.join(missing))})."
        )
    return [case for case in cases if case.id in supplied.samples]
