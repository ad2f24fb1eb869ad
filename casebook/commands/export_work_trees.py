"""Writing out a folder for each case, to be filled by a person or any tool and graded by `--work-trees`."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from casebook.bank.exporters.portable import unasked_parts
from casebook.cases.case import Case
from casebook.context import Context, Location, absolute
from casebook.errors import CasebookError
from casebook.options import RunOptions, one_version
from casebook.planning.coding_terms import template_for, with_limits
from casebook.planning.run_plan import bank_for, chosen_cases
from casebook.planning.targets import prompt_text_for
from casebook.runner.assignments import assignment_for
from casebook.runner.prompt_builder import prompt_for
from casebook.runner.work_trees import FORMAT, INDEX, Index, Tree, start_hash
from casebook.targets.agents.work_tree import TASK_FILE, refuse_if_used, write_out
from casebook.text import digest, excerpt

_README = "README.txt"
_INSTRUCTIONS = f"""\
Each folder here is one case. Its task is in {TASK_FILE} within it.
Do the task by changing that folder's files, then grade them all:

    casebook run BANK --work-trees THIS_FOLDER --model A_NAME_FOR_THE_RUN

A folder that is left as it is fails. Remove a folder to leave its case out. Keep {INDEX}.
"""


def write_work_trees(context: Context, out: Location, options: RunOptions) -> int:
    """Write a work tree for each case, chosen as for `run`, into a new or empty folder. Gives their count."""
    folder = Path(absolute(out))
    if folder.resolve().is_relative_to(context.root.resolve() / "runs"):
        raise CasebookError(f"{folder} is a part of the workspace's history. Name another folder.")
    refuse_if_used(folder)
    bank, files = bank_for(context, options)
    cases = chosen_cases(context, context.accept(bank).cases, options)
    cases = with_limits(context, cases, options, files)
    root, version = context.root / files, one_version(options)
    text, template = prompt_text_for(bank, version), template_for(context, cases, options, files)
    for line in unasked_parts(cases):
        context.notify(line)
    if attached := [case.id for case in cases if case.attachments]:
        context.notify(f"Left out, as a work tree holds no attachments: {excerpt(', '.join(attached))}.")
        cases = [case for case in cases if not case.attachments]
    trees = {}
    for case, name in zip(cases, _folder_names(cases), strict=True):
        assignment = assignment_for(case, template, root)
        prompt = prompt_for(case, prompt_text=text, template=template, files=root)
        write_out(prompt, assignment.job, folder / name)
        trees[case.id] = Tree(name, start_hash(case, assignment))
    (folder / _README).write_text(_INSTRUCTIONS)
    (folder / INDEX).write_bytes(msgspec.json.format(msgspec.json.encode(Index(FORMAT, trees, version))))
    if folder.resolve().is_relative_to(context.root.resolve()):
        context.notify(
            f"{folder} is in the workspace, where a tool that looks around would find the bank and the "
            "hidden tests. Move it elsewhere before a tool works in it."
        )
    return len(trees)


def _folder_names(cases: Sequence[Case]) -> list[str]:
    """An id where it is safe as a name, and distinct even on a disk that ignores capitals."""
    taken = {INDEX.casefold(), _README.casefold()}
    chosen = []
    for case in cases:
        name = re.sub(r"[^\w.-]", "_", case.id)[:50].strip(".-")
        if name != case.id or name.casefold() in taken:
            name = f"{name or 'case'}-{digest(case.id)[:8]}"
        taken.add(name.casefold())
        chosen.append(name)
    return chosen
